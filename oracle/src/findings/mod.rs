//! A bug's identity, the catalogue of known bugs, and the folder on disk.

mod call;
pub mod catalogue;
mod folder;
mod identity;
mod ir;
mod migrate;
mod out;
mod probe;
mod record;

pub use folder::{Folder, read_small_file};
pub use identity::{CLANG, CheckName, Feature, Trigger, Triggered, hash_in_letters};
pub use out::Out;
pub use record::{Finding, Outcome, Record, Status};
