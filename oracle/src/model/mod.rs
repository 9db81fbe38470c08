//! What should happen, from the language specifications, LangRef and the targets' manuals.
//!
//! The model is not a copy of LLVM, and does no I/O. Where a release chose a behaviour on purpose, a rule names that
//! release. Where a release is wrong, the model stays right.

pub mod bounds;
pub mod builtins;
pub mod construct;
pub mod machine;
pub mod meaning;
pub mod numbering;
pub mod overload;
pub mod pipeline;
pub mod platform;
pub mod superset;
pub mod target;

pub use platform::Platform;
pub use target::{Target, Targets};

/// A major version of LLVM.
pub type Release = u32;

/// The oldest release that the model describes.
pub const OLDEST: Release = 16;

/// The newest release that the model describes. A later one gets this one's rules.
pub const NEWEST: Release = 23;
