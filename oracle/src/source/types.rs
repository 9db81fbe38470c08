//! What a probe's pointers point to.

use super::Space;

/// A type without its qualifiers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Shape {
    Int,
    Void,
    /// `void (void)`.
    Function,
}

/// A qualified type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Object {
    pub space: Space,
    pub shape: Shape,
}

impl Object {
    pub fn new(space: Space, shape: Shape) -> Self {
        Self { space, shape }
    }
}
