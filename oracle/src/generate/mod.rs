//! Turns bytes into cases.

pub mod source;
