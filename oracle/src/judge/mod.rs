//! Turns a case, the model's answer and the compiler's answer into a verdict.

pub mod baseline;
pub mod diagnostics;
mod inference;
pub mod lowering;
mod rewrite;
mod symptom;
mod verdict;

pub use inference::generic_uses;
pub use rewrite::{Rewriter, judge_rewrite};
pub use verdict::{Failure, Family, GenericUse, Judged, Kind, Verdict};
