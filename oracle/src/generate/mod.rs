//! Turns `Arbitrary` bytes into cases that are valid by construction.
//!
//! Any bytes will do, and too few give a small case. No generator holds a template of a known bug.

mod call;
mod dice;
pub mod ir;
pub mod source;

pub use dice::Dice;
