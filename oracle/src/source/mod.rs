//! Probes for clang as data, and their text in each language.
//!
//! A probe says what is asked, never what the answer is. What can be spelled where is a fact about the languages'
//! syntax, so it is here and not in the model.

mod mode;
mod print;
mod probe;
mod snippet;
mod space;
mod spelling;
mod types;

pub use mode::{Language, Mode, Triple};
pub use probe::{Construct, Probe};
pub use snippet::{Expect, Line, LitTest, Snippet};
pub use space::Space;
pub use spelling::Spelling;
pub use types::{Object, Shape};

/// A major version of clang.
type Release = u32;
