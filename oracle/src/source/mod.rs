//! Probes for clang as data, and their text in each language.
//!
//! A probe says what is asked, never what the answer is. What can be spelled where is a fact about the languages'
//! syntax, so it is here and not in the model.

mod builtin;
mod call;
mod ir_test;
mod mode;
mod print;
mod probe;
mod run_line;
mod snippet;
mod space;
mod spelling;
mod types;

pub use builtin::{Argument, Builtin, Data, Library, Scalar};
pub use call::{Call, Callee, Context, MAX_CANDIDATES, OverloadSet, Passing, Resolution, Shown};
pub use ir_test::IrTest;
pub use mode::{Language, Mode, Triple};
pub use print::{FUNCTION, Parameter, Yield, function_of, suffix};
pub use probe::{Construct, Operand, Probe};
pub use run_line::{NO_RUN_LINE, RunLine, run_flags, safe_flags, without_actions};
pub use snippet::{Expect, Line, LitTest, Notes, Snippet};
pub use space::Space;
pub use spelling::Spelling;
pub use types::{Cv, Object, Shape};

/// A major version of clang.
type Release = u32;
