//! Strips a probe of its details, and moves it to the first language, target and spaces where it still fails.
//!
//! No step adds a feature, which keeps a reduction from sliding to another bug.

use itertools::{Itertools, iproduct};
use strum::VariantArray;

use super::Shrink;
use crate::findings::Triggered;
use crate::model::NEWEST;
use crate::source::{Cv, Language, Mode, Object, Operand, Probe, Shape, Space, Triple};

/// The modes to try in place of `mode`, most canonical first, and then `mode` itself.
pub(super) fn modes_up_to(mode: Mode) -> impl Iterator<Item = Mode> {
    let languages = [Language::OpenCl20, Language::OpenClCxx, Language::C, Language::Cxx, mode.language];
    let triples = [Triple::Amdgcn, Triple::X86_64, Triple::Spir64, Triple::Nvptx64, mode.triple];
    let modes = iproduct!([false, true], languages, triples);
    let modes = modes.map(|(microsoft, language, triple)| Mode { microsoft, language, triple });
    modes.filter(move |other| *other <= mode && other.exists_in(NEWEST)).sorted().dedup()
}

/// One space of each sort that `mode` has, and those of `own` that it can spell, most canonical first.
pub(super) fn spaces_to_try(mode: Mode, own: impl Iterator<Item = Space>) -> Vec<Space> {
    use Space::*;
    let sorts =
        [Default, Numbered(0), Numbered(1), Numbered(2), Numbered(3), SyclGlobal, SyclLocal, Ptr32Sptr, Ptr32Uptr];
    let opencl = [OpenclGlobal, OpenclLocal, OpenclPrivate, OpenclConstant];
    let spaces = sorts
        .into_iter()
        .chain(opencl)
        .filter(|space| mode.is_native(*space))
        .chain([OpenclGeneric, Numbered(1)])
        .chain(own);
    spaces.filter(|space| mode.can_spell(*space, NEWEST)).sorted_by_key(|space| rank(mode, *space)).dedup().collect()
}

pub(super) fn rank(mode: Mode, space: Space) -> (u8, Space) {
    // Those that are features come last, so that only a bug that needs them keeps them.
    let is_feature = space == Space::Numbered(0) || space.is_pointer_size();
    // Local memory has a width and a null of its own, which makes a bug plain to see.
    let is_preferred = matches!(space, Space::Default | Space::OpenclGeneric | Space::OpenclLocal | Space::Numbered(3));
    (
        if is_feature {
            3
        } else if mode.is_native(space) {
            u8::from(!is_preferred)
        } else {
            2
        },
        space,
    )
}

impl Probe {
    fn rank(&self) -> (Mode, Vec<(u8, Space)>) {
        (self.mode, self.spaces().map(|space| rank(self.mode, space)).collect())
    }

    /// The same probe in earlier modes and spaces.
    fn moved(&self) -> Vec<Self> {
        let mut moved = Vec::new();
        for mode in modes_up_to(self.mode) {
            let spaces = spaces_to_try(mode, self.spaces());
            let place = |side: Object| {
                let inner = |space: &Space| if side.spaces().count() > 1 { Shape::Pointer(*space) } else { side.shape };
                let shapes = spaces.iter().take(3).map(inner).chain([side.shape]).unique().collect_vec();
                iproduct!(&spaces, shapes).map(|(space, shape)| Object { space: *space, shape, ..side }).collect_vec()
            };
            moved.extend(iproduct!(place(self.to), place(self.from)).map(|(to, from)| Self {
                mode,
                to,
                from,
                ..*self
            }));
        }
        let own = self.rank();
        moved.retain(|probe| probe.rank() < own);
        moved
    }

    fn with_plainer_types(&self) -> impl Iterator<Item = Self> {
        use Shape::*;
        let Self { to, from, .. } = *self;
        let shapes = [Int, Void, Short, Base, Second, Derived, to.shape, from.shape];
        let size = |(a, b): (Shape, Shape)| (a.max(b), a != b, a, b);
        let pairs = iproduct!(shapes, shapes).filter(move |pair| size(*pair) < size((to.shape, from.shape)));
        let reshaped = pairs.map(move |(a, b)| (Object { shape: a, ..to }, Object { shape: b, ..from }));
        let qualifiers = [Cv::empty(), Cv::CONST, Cv::VOLATILE];
        let pairs = iproduct!(qualifiers, qualifiers).filter(move |pair| *pair < (to.cv, from.cv));
        let requalified = pairs.map(move |(a, b)| (Object { cv: a, ..to }, Object { cv: b, ..from }));
        reshaped.chain(requalified).map(|(to, from)| Self { to, from, ..*self })
    }
}

impl Shrink for Probe {
    type Edit = Self;

    fn edits(&self) -> Vec<Self> {
        let (to, from) = (self.to.space, self.from.space);
        let bare = [(to, from), (from, to)].into_iter().filter_map(|(a, b)| Self::of_pair(self.mode, a, b));
        let nulls =
            [to, from].map(|space| Self::null_in(self.mode, space)).into_iter().filter(|_| self.may_need_null());
        let bare = bare.filter(|_| !self.is_bare()).chain(nulls.filter(|_| !self.is_bare_null()));
        let constructs = self.simpler_constructs().iter().flat_map(|&construct| {
            let probe = Self { construct, swapped: self.swapped && construct.is_meeting(), ..*self };
            let reversed = Self { to: self.from, from: self.to, ..probe };
            [probe].into_iter().chain(self.construct.is_meeting().then_some(reversed))
        });
        let operands = Operand::VARIANTS.iter().take_while(|operand| **operand < self.operand).map(|operand| {
            let from = if operand.is_null() { self.to } else { self.from };
            Self { operand: *operand, from, ..*self }
        });
        let one_space = Self { from: Object { space: to, ..self.from }, ..*self };
        let inner = |side: Object| Object::new(side.spaces().last().unwrap_or(side.space), Shape::Int);
        let unnested = Self { to: inner(self.to), from: inner(self.from), ..*self };
        let unswapped = Self { to: self.from, from: self.to, swapped: false, operand: Operand::Variable, ..*self };
        let flatter =
            [unnested, one_space].into_iter().chain(self.swapped.then_some(unswapped)).filter(|probe| probe != self);
        let simpler =
            self.with_a_detail_less().chain(flatter).chain(constructs).chain(operands).chain(self.with_plainer_types());
        bare.chain(simpler).chain(self.moved()).filter(Self::is_well_formed).collect()
    }

    fn edited(&self, edit: &Self) -> Option<Self> {
        let features = self.features();
        (edit.is_bare() || edit.is_bare_null() || edit.pattern().iter().all(|feature| features.contains(feature)))
            .then_some(*edit)
    }
}
