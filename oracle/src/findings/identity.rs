//! What counts as one bug: an id, a signature and a trigger, each with a job of its own.
//!
//! - The *signature* is computed from a failure: the guilty pass, and [`Failure::signature`].
//! - The *trigger* is the features that survive reduction, and the edit that takes one out. It holds for that pass only.
//! - The *id* is a name for folders and links. Nothing is decided by it.

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use smol_str::SmolStr;

use crate::judge::Failure;

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, clap::ValueEnum, strum::Display,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum CheckName {
    Superset,
    Overload,
    Lower,
    Infer,
}

/// The name of a feature: lower-case letters, digits and hyphens. Findings store these, so a name keeps its meaning.
pub type Feature = SmolStr;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Trigger {
    /// The features that a case needs, sorted.
    pub pattern: Vec<Feature>,
    /// The one of them to take out.
    pub edit: Feature,
}

impl Trigger {
    pub fn new(edit: Feature, others: impl IntoIterator<Item = Feature>) -> Self {
        Self { pattern: others.into_iter().chain([edit.clone()]).sorted().dedup().collect(), edit }
    }

    pub fn matches(&self, features: &[Feature]) -> bool {
        self.pattern.iter().all(|feature| features.contains(feature))
    }
}

/// A case in which triggers can be found and taken out.
pub trait Triggered: Sized {
    /// The pass that answers for a failure, once the pipeline has been cut down to it.
    fn pass(&self) -> &str;

    fn triple(&self) -> SmolStr;

    /// Every feature that the case has, the more telling first.
    fn features(&self) -> Vec<Feature>;

    /// The trigger of a minimal case. Its pattern is among [`Self::features`].
    fn trigger(&self, failure: &Failure) -> Trigger;

    /// The features of a minimal case that it does not just happen to have.
    fn needs(&self, failure: &Failure) -> Vec<Feature> {
        self.trigger(failure).pattern
    }

    /// Valid cases that lack `feature`, the closest to this one first. There is at least one.
    fn without(&self, feature: &str) -> Vec<Self>;

    /// The case with the values that it computes on the way made observable, if it has such.
    fn with_values_shown(&self) -> Option<Self> {
        None
    }
}

/// The pass of every finding of clang.
pub const CLANG: &str = "clang";

/// `count` letters that stand for `text`. This is FNV-1a, which unlike the hashers of Rust and its crates stays the same
/// from build to build.
pub fn hash_in_letters(text: &str, count: usize) -> String {
    let step = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    let hash = text.bytes().fold(0xcbf2_9ce4_8422_2325, step);
    (16 - count..16).map(|nibble| char::from(b'g' + (hash >> (4 * nibble) & 15) as u8)).collect()
}
