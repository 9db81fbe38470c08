//! Probes for clang: a sweep of the whole superset table, and random ones.

use arbitrary::{Result, Unstructured};
use itertools::Itertools;

use crate::model::Release;
use crate::source::{Mode, Probe, Space};

/// A mode, and the spaces that it can spell.
#[derive(Clone, Debug)]
pub struct Dialect {
    pub mode: Mode,
    spaces: Vec<Space>,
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
        let oldest = releases.iter().copied().min().unwrap_or_default();
        let dialect = |mode| Self { mode, spaces: mode.spaces(oldest).collect() };
        ordered.into_iter().map(|mode| dialect(Mode { microsoft: true, ..mode })).collect()
    }

    /// A probe for each ordered pair of spaces.
    pub fn sweep(&self) -> impl Iterator<Item = Probe> {
        let pairs = self.spaces.iter().cartesian_product(&self.spaces);
        pairs.filter_map(|(outer, inner)| Probe::of_pair(self.mode, *outer, *inner))
    }

    pub fn probe(&self, input: &mut Unstructured) -> Result<Probe> {
        let (outer, inner) = (self.space(input)?, self.space(input)?);
        Probe::of_pair(self.mode, outer, inner).ok_or(arbitrary::Error::IncorrectFormat)
    }

    fn space(&self, input: &mut Unstructured) -> Result<Space> {
        Ok(match *input.choose(&self.spaces)? {
            // The sweep has the low numbers. A hook that tests a range could go wrong on any other.
            Space::Numbered(_) if input.arbitrary()? => Space::Numbered(input.int_in_range(0..=300)?),
            space => space,
        })
    }
}
