//! Turns a case, the model's answer and the compiler's answer into a verdict.

pub mod diagnostics;
pub mod lowering;
mod rewrite;
mod verdict;

pub use rewrite::{Rewriter, judge_rewrite};
pub use verdict::{Failure, Family, Judged, Kind, Verdict};
