//! The features of a probe for clang. The relation between its spaces is taken from the newest release, so that a
//! bug has one id on all of them.

use super::{Feature, Trigger, Triggered};
use crate::judge::Failure;
use crate::model::NEWEST;
use crate::model::superset::Relation;
use crate::source::Probe;

/// Why one space contains the other. All targets' hooks are one feature, as they share their way into Sema.
fn relation(probe: &Probe) -> &'static str {
    match (Relation { triple: probe.mode.triple, release: NEWEST }).why(probe.to.space, probe.from.space) {
        Some(rule) if rule.targets.is_empty() => rule.name,
        Some(_) => "target-hook",
        None => "not-contained",
    }
}

impl Triggered for Probe {
    fn features(&self) -> Vec<Feature> {
        vec![relation(self).into()]
    }

    fn trigger(&self, _: &Failure) -> Trigger {
        Trigger::new(relation(self).into(), [])
    }

    fn without(&self, _: &str) -> Self {
        Self::of_pair(self.mode, self.from.space, self.from.space).unwrap_or(*self)
    }
}
