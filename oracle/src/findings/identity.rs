//! What counts as one bug.
//!
//! A case has features, each with an edit that takes it out. The features that survive reduction are the bug's trigger.
//! A later hit is the same bug if it has those features and the edit makes it pass. So a bug is hidden by a known one
//! of the same family whose pattern it always holds: features have to be specific.

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use smol_str::SmolStr;

use crate::judge::{Failure, Kind};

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

    /// The id of the bug of `kind` that this triggers. It is also the name of the finding's folder.
    pub fn id(&self, check: CheckName, kind: Kind) -> String {
        format!("{check}.{kind}.{}", self.pattern.join("."))
    }
}

/// A case in which triggers can be found and taken out.
pub trait Triggered: Sized {
    /// Every feature that the case has.
    fn features(&self) -> Vec<Feature>;

    /// The trigger of a minimal case. Its pattern is among [`Self::features`].
    fn trigger(&self, failure: &Failure) -> Trigger;

    /// A valid case that lacks `feature`, and is otherwise as close to this one as can be.
    fn without(&self, feature: &str) -> Self;
}
