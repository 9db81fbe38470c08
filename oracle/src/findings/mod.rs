//! A bug's identity, the catalogue of known bugs, and the folder on disk.

mod identity;
mod probe;

pub use identity::{CheckName, Feature, Trigger, Triggered};
