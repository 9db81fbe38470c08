//! One question about a pair of pointers.

use super::{Mode, Object, Release, Shape, Space, Spelling};

/// A place in the language where a pointer converts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub enum Construct {
    Initialize,
    ReinterpretCast,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Probe {
    pub mode: Mode,
    pub construct: Construct,
    pub to: Object,
    pub from: Object,
}

impl Probe {
    /// The plainest probe that is valid exactly if `outer` contains `inner`, unless the mode cannot spell them.
    pub fn of_pair(mode: Mode, outer: Space, inner: Space) -> Option<Self> {
        let forced = |space| match mode.spelling(space)? {
            Spelling::Borrowed { pointee, .. } => Some(Some(pointee)),
            _ => Some(None),
        };
        let like = |shape| if shape == Shape::Function { Shape::Void } else { shape };
        let (to, from) = match (forced(outer)?, forced(inner)?) {
            (None, None) => (Shape::Int, Shape::Int),
            (Some(to), None) => (to, like(to)),
            (None, Some(from)) => (like(from), from),
            (Some(to), Some(from)) => (to, from),
        };
        // Where C++ would refuse the pointees, a cast that ignores them asks about the spaces alone.
        let construct =
            if mode.language.is_cxx() && to != from { Construct::ReinterpretCast } else { Construct::Initialize };
        Some(Self { mode, construct, to: Object::new(outer, to), from: Object::new(inner, from) })
    }

    pub fn exists_in(&self, release: Release) -> bool {
        self.mode.exists_in(release)
            && [self.to, self.from].iter().all(|object| self.mode.can_spell(object.space, release))
    }
}
