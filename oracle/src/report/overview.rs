//! What every report shows of merged campaigns: one entry for each root cause, ranked, with its hits.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::Tally;
use super::merge::{Filed, Merged};
use crate::findings::{CheckName, Finding, Record};

pub struct Overview<'a> {
    /// New before known, contested last, and by severity.
    pub bugs: Vec<Bug<'a>>,
    pub(super) checks: BTreeMap<CheckName, Tally>,
    /// How long each run took.
    pub(super) seconds: Vec<f64>,
    pub(super) notes: Vec<String>,
    pub(super) damaged: Vec<String>,
    /// Whether a contested finding or lost inference fails CI.
    strict: bool,
}

pub struct Bug<'a> {
    pub finding: &'a Finding,
    pub known: bool,
    pub(super) hits: u64,
    /// The earliest in any run, from that run's start.
    pub(super) first_seen_s: Option<f64>,
    /// The ids of its other signatures and triggers.
    pub(super) duplicates: Vec<&'a str>,
}

impl<'a> Overview<'a> {
    pub fn of(merged: &'a Merged, strict: bool) -> Self {
        let mut bugs: BTreeMap<&str, Bug> = BTreeMap::new();
        for (id, Filed { known, .. }) in &merged.findings {
            let finding = root_cause(merged, id).unwrap_or(&merged.findings[id].finding);
            let unseen = Bug { finding, known: true, hits: 0, first_seen_s: None, duplicates: Vec::new() };
            let bug = bugs.entry(&finding.record.id).or_insert(unseen);
            bug.known &= known;
            bug.duplicates.extend((*id != finding.record.id).then_some(id.as_str()));
        }
        let (mut checks, mut gone) = (BTreeMap::<CheckName, Tally>::new(), Vec::new());
        for run in merged.runs.values() {
            run.checks.iter().for_each(|(name, tally)| checks.entry(*name).or_default().add(tally));
            for seen in &run.findings {
                let id = root_cause(merged, &seen.id).map_or(&seen.id, |cause| &cause.record.id);
                let Some(bug) = bugs.get_mut(id.as_str()) else {
                    gone.push(id);
                    continue;
                };
                bug.hits = bug.hits.saturating_add(seen.hits);
                bug.first_seen_s = Some(bug.first_seen_s.map_or(seen.first_seen_s, |it| it.min(seen.first_seen_s)));
            }
        }
        let mut notes = merged.runs.values().flat_map(|run| run.notes.clone()).unique().collect_vec();
        if !gone.is_empty() {
            notes.push(format!("Hit, but no longer in the folder: {}", gone.iter().sorted().dedup().join(", ")));
        }
        let rank = |bug: &Bug| (bug.record().contested.is_some(), bug.known, bug.record().kind);
        Self {
            bugs: bugs.into_values().sorted_by_key(rank).collect(),
            checks,
            seconds: merged.runs.values().map(|run| run.seconds).collect(),
            notes,
            damaged: merged.damaged.iter().map(|error| format!("{error:#}")).collect(),
            strict,
        }
    }

    /// Whether a bug sets the exit status.
    pub fn fails_ci(&self, bug: &Bug) -> bool {
        !bug.known && (self.strict || !bug.record().is_advisory())
    }

    /// The bugs whose [`Bug::state`] this is.
    pub(super) fn count(&self, state: &str) -> usize {
        self.bugs.iter().filter(|bug| bug.state() == state).count()
    }

    /// Such as `2 new, 5 known, 1 contested`.
    pub fn headline(&self) -> String {
        Bug::STATES.iter().map(|state| format!("{} {state}", self.count(state))).join(", ")
    }
}

/// The end of the chain of `duplicate_of` that starts at `id`, as far as it is here. None if that goes in a circle.
fn root_cause<'a>(merged: &'a Merged, id: &str) -> Option<&'a Finding> {
    let find = |id: &str| merged.find(id);
    let original = |finding: &Finding| find(finding.record.duplicate_of.as_deref()?);
    let chain = std::iter::successors(find(id), |finding| original(finding));
    chain.take(merged.findings.len()).find(|finding| original(finding).is_none())
}

impl Bug<'_> {
    pub(super) const STATES: [&'static str; 3] = ["new", "known", "contested"];

    pub fn record(&self) -> &Record {
        &self.finding.record
    }

    pub fn state(&self) -> &'static str {
        let [new, known, contested] = Self::STATES;
        match (&self.record().contested, self.known) {
            (Some(_), _) => contested,
            (None, true) => known,
            (None, false) => new,
        }
    }
}
