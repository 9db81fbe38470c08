//! Turns a case, the model's answer and the compiler's answer into a verdict.

pub mod diagnostics;
mod verdict;

pub use verdict::{Failure, Family, Judged, Kind, Verdict, Witness};
