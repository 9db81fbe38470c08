//! Probes for clang: a sweep of the whole superset table, and random ones of every construct.
//!
//! A random probe is drawn part by part, and drawn again if it cannot be written or the model leaves it open. The
//! latter are counted.

use std::sync::atomic::{AtomicU64, Ordering};

use arbitrary::{Result, Unstructured};
use itertools::Itertools;
use strum::VariantArray;

use crate::model::Release;
use crate::model::construct::Open;
use crate::model::superset::Relation;
use crate::source::{Construct, Cv, Mode, Object, Operand, Probe, Shape, Space, Spelling};

/// A mode in some releases, and what it can spell.
#[derive(Debug)]
pub struct Dialect {
    pub mode: Mode,
    releases: Vec<Release>,
    spaces: Vec<Space>,
    /// The spaces that programs in this language use.
    native: Vec<Space>,
    constructs: Vec<Construct>,
    unanswered: AtomicU64,
}

impl Dialect {
    /// The dialects that all of `releases` have, in an order that reaches each language and target early.
    pub fn all(releases: &[Release], wanted: impl Fn(Mode) -> bool) -> Vec<Self> {
        let shared = |mode: &Mode| wanted(*mode) && releases.iter().all(|release| mode.exists_in(*release));
        let mut rest = Mode::all().filter(shared).collect_vec();
        let mut ordered: Vec<Mode> = Vec::new();
        let seen = |ordered: &[Mode], mode: &Mode| {
            let languages = ordered.iter().filter(|other| other.language == mode.language).count();
            languages + ordered.iter().filter(|other| other.triple == mode.triple).count()
        };
        while let Some(freshest) = rest.iter().position_min_by_key(|mode| seen(&ordered, mode)) {
            ordered.push(rest.remove(freshest));
        }
        ordered.into_iter().map(|mode| Self::new(Mode { microsoft: true, ..mode }, releases)).collect()
    }

    fn new(mode: Mode, releases: &[Release]) -> Self {
        let spaces = mode.spaces(releases.iter().copied().min().unwrap_or_default()).collect_vec();
        let native = spaces.iter().copied().filter(|space| mode.is_native(*space)).collect();
        let constructs = Construct::VARIANTS.iter().copied().filter(|construct| construct.exists_in(mode)).collect();
        Self { mode, releases: releases.to_vec(), spaces, native, constructs, unanswered: AtomicU64::new(0) }
    }

    /// A probe for each ordered pair of spaces.
    pub fn sweep(&self) -> impl Iterator<Item = Probe> {
        let pairs = self.spaces.iter().cartesian_product(&self.spaces);
        pairs.filter_map(|(outer, inner)| Probe::of_pair(self.mode, *outer, *inner))
    }

    /// How many cases were drawn again because the model leaves them open.
    pub fn unanswered(&self) -> u64 {
        self.unanswered.load(Ordering::Relaxed)
    }

    /// Whether `suits` holds in each release. A case that the model leaves open is counted.
    pub(super) fn in_each_release(&self, suits: impl Fn(Release) -> Result<bool, Open>) -> bool {
        let answer = self.releases.iter().try_fold(true, |so_far, release| Ok::<_, Open>(so_far && suits(*release)?));
        answer.unwrap_or_else(|_| {
            self.unanswered.fetch_add(1, Ordering::Relaxed);
            false
        })
    }

    /// A probe that `suits` each release.
    pub fn probe(&self, input: &mut Unstructured, suits: fn(&Probe, Release) -> Result<bool, Open>) -> Result<Probe> {
        let construct = *input.choose(&self.constructs)?;
        while !input.is_empty() {
            let probe = self.draft(construct, input)?;
            if probe.is_well_formed() && self.in_each_release(|release| suits(&probe, release)) {
                return Ok(probe);
            }
        }
        let plain = Object::new(self.mode.language.pointee_space(), Shape::Int);
        Ok(Probe::new(self.mode, Construct::Initialize, plain, plain))
    }

    fn draft(&self, construct: Construct, input: &mut Unstructured) -> Result<Probe> {
        let operand = if input.arbitrary()? { *input.choose(Operand::VARIANTS)? } else { Operand::Variable };
        let from = match operand {
            // C's `NULL`.
            Operand::Null if input.ratio(1, 3)? => Object::new(self.mode.language.pointee_space(), Shape::Void),
            Operand::Local | Operand::Temporary => Object::new(self.mode.language.local_space(), Shape::Int),
            _ => self.object(self.space(input)?, input)?,
        };
        let one_type = construct.is_unary() || matches!(operand, Operand::Zero | Operand::Nullptr);
        let to = if one_type { from } else { self.near(from, input)? };
        let switches: u8 = input.arbitrary()?;
        let swapped = construct.is_meeting() && operand != Operand::Variable && switches & 1 != 0;
        let reference = self.mode.language.is_cxx() && switches % 3 == 1;
        Ok(Probe { mode: self.mode, construct, to, from, operand, reference, swapped })
    }

    /// A type that `from` is likely to convert to or from.
    pub fn near(&self, from: Object, input: &mut Unstructured) -> Result<Object> {
        let mut space = self.space(input)?;
        // Most pairs are unrelated, and nearly all of the language is about those that are not.
        if input.arbitrary()? {
            let relation = Relation { triple: self.mode.triple, release: self.releases[0] };
            let overlaps =
                |other: &Space| relation.contains(*other, from.space) || relation.contains(from.space, *other);
            let related = self.native.iter().copied().filter(overlaps).collect_vec();
            space = input.choose(&related).map_or(from.space, |space| *space);
        }
        let fresh = self.object(space, input)?;
        let shape = match (input.int_in_range(0..=7)?, from.shape) {
            _ if matches!(self.mode.spelling(space), Some(Spelling::Borrowed { .. })) => return Ok(fresh),
            (0..=3, same) => same,
            (4, _) => Shape::Void,
            (5 | 6, Shape::Derived) => *input.choose(&[Shape::Second, Shape::Base])?,
            (5 | 6, Shape::Base | Shape::Second) => Shape::Derived,
            (5 | 6, Shape::Virtual) => Shape::Base,
            (5 | 6, Shape::Pointer(_)) => Shape::Pointer(*input.choose(&self.native)?),
            _ => fresh.shape,
        };
        Ok(Object { space, shape, cv: if input.arbitrary()? { fresh.cv } else { fresh.cv | from.cv } })
    }

    pub fn object(&self, space: Space, input: &mut Unstructured) -> Result<Object> {
        use Shape::*;
        if let Some(Spelling::Borrowed { pointee, .. }) = self.mode.spelling(space) {
            return Ok(Object::new(space, pointee));
        }
        let shapes = [Int, Int, Int, Void, Short, Array, Pointer(*input.choose(&self.native)?), Base, Function];
        let classes = [Second, Derived, Derived, Virtual, Polymorphic];
        let is_class = self.mode.language.is_cxx() && input.int_in_range(0..=2)? == 2;
        let shape = *input.choose(if is_class { &classes[..] } else { &shapes })?;
        let cv = *input.choose(&[0, 0, 0, 0, 0, 0, 1, 1, 2, 3])?;
        Ok(Object { space, shape, cv: Cv::from_bits_truncate(cv) })
    }

    pub fn space(&self, input: &mut Unstructured) -> Result<Space> {
        Ok(match input.int_in_range(0..=15)? {
            0..=11 => *input.choose(&self.native)?,
            12..=14 => *input.choose(&self.spaces)?,
            // The sweep has the low numbers. A hook that tests a range could go wrong on any other.
            _ => Space::Numbered(input.int_in_range(0..=255)?),
        })
    }
}
