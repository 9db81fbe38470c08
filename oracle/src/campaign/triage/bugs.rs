//! The bugs that triage knows of on one toolchain, and which of them a hit may be.

use std::cmp::Reverse;
use std::sync::OnceLock;

use anyhow::Result;
use itertools::Itertools;
use smol_str::SmolStr;

use super::adopt::other_bug_in;
use super::{Hit, Sessions, Testbed};
use crate::campaign::{Out, Seen, replay};
use crate::checks::Check;
use crate::findings::{Finding, Outcome, Record, Trigger, Triggered};
use crate::judge::Failure;
use crate::judge::baseline::OnBaseline;
use crate::model::Release;
use crate::report::draft_issue;

pub struct Bug {
    pub finding: Finding,
    pub known: bool,
    /// The baseline has it too. Without a baseline, always.
    on_baseline: bool,
    /// Those of its root cause in its pass: its own, and its duplicates'.
    signatures: Vec<SmolStr>,
    /// That is tried only when a hit first holds its trigger.
    presence: OnceLock<Presence>,
    pub hits: u64,
    first_seen_s: f64,
}

/// What a bug's reproducer does on this toolchain.
#[derive(PartialEq, Eq)]
enum Presence {
    Gone,
    /// With the signature that it has here, if that is to be taken for the bug's.
    Fails(Option<SmolStr>),
}

/// Those that this toolchain has, or should have by their records. A bug keeps its number.
#[derive(Default)]
pub struct Bugs(Vec<Bug>);

impl Presence {
    fn of(record: &Record, (outcome, failure): (Outcome, Option<Failure>)) -> Self {
        let Some(failure) = failure.filter(|failure| failure.family() == record.family()) else {
            return if outcome == Outcome::Fails { Self::Fails(None) } else { Self::Gone };
        };
        // Another fault may have changed what the reproducer of a finding without signatures does.
        let shows_the_same = || {
            let pair = record.wrong_operation.as_deref().zip(failure.output.as_deref());
            pair.is_none_or(|(wrong, output)| output.lines().any(|line| line.trim() == wrong))
        };
        Self::Fails((outcome == Outcome::Fails && shows_the_same()).then(|| failure.signature()))
    }
}

impl Bug {
    fn new(finding: Finding, signatures: Vec<SmolStr>, known: bool, on_baseline: bool) -> Self {
        Self { finding, known, on_baseline, signatures, presence: OnceLock::new(), hits: 0, first_seen_s: 0.0 }
    }

    pub fn record(&self) -> &Record {
        &self.finding.record
    }

    fn is_gone(&self) -> bool {
        self.presence.get() == Some(&Presence::Gone)
    }

    fn has_signature<C: Check>(&self, check: &C, session: &mut C::Session, failure: &Failure) -> Result<bool> {
        let (record, signature) = (self.record(), failure.signature());
        let is_recorded = self.signatures.contains(&signature);
        if !is_recorded && !record.is_shown_by(failure) {
            return Ok(false);
        }
        if self.presence.get().is_none() {
            let presence = Presence::of(record, replay::outcome(check, session, &self.finding)?);
            self.presence.get_or_init(|| presence);
        }
        Ok(matches!(self.presence.get(), Some(Presence::Fails(here)) if is_recorded || *here == Some(signature)))
    }

    pub fn seen(&self, out: &Out) -> Seen {
        let record = self.record();
        let repro = out.folder(self.known).path_of(&record.id).join(&record.repro);
        Seen { hits: self.hits, first_seen_s: self.first_seen_s, ..Seen::of(record, self.known, repro) }
    }
}

impl Bugs {
    /// Those of `known` that a release should have. Nothing is run yet.
    pub fn expected<C: Check>(known: &[Finding], release: Release) -> Self {
        let own = known.iter().filter(|finding| finding.record.check == C::NAME).collect_vec();
        let by_cause = own.iter().map(|it| &it.record).into_group_map_by(|record| (record.cause(), &record.pass));
        let bug = |finding: &&Finding| {
            let entries = &by_cause[&(finding.record.cause(), &finding.record.pass)];
            let signatures = entries.iter().flat_map(|entry| entry.signatures.clone()).unique().collect();
            Bug::new(Finding::clone(finding), signatures, true, true)
        };
        Self(own.iter().filter(|finding| finding.record.may_fail_on(release)).map(bug).collect())
    }

    /// As [`Self::expected`], with the reproducers tried that should pass: by the baseline, or else by their records. One that
    /// fails is new.
    pub fn open<C: Check>(known: &[Finding], testbed: &Testbed<C>, sessions: &mut Sessions<C>) -> Result<Self> {
        let release = testbed.toolchain.release;
        let mut bugs = Self::expected::<C>(known, release);
        let is_in_question = |it: &&Finding| testbed.baseline.is_some() || !it.record.may_fail_on(release);
        for finding in known.iter().filter(|it| it.record.check == C::NAME).filter(is_in_question) {
            let (outcome, failure) = replay::outcome(&testbed.check, &mut sessions.own, finding)?;
            let mut bug = match bugs.0.iter().position(|bug| bug.finding == *finding) {
                Some(index) => bugs.0.remove(index),
                None => Bug::new(finding.clone(), finding.record.signatures.clone(), true, true),
            };
            let presence = Presence::of(&finding.record, (outcome, failure.clone()));
            if presence == Presence::Gone && failure.is_none() {
                continue;
            }
            let theirs = testbed.baseline(sessions).map(|(check, session)| replay::outcome(check, session, finding));
            let should_pass = theirs.transpose()?.is_none_or(|(outcome, _)| outcome == Outcome::Passes);
            if let Some(failure) = failure.filter(|_| should_pass && outcome != Outcome::Fails) {
                bugs.learn(other_bug_in(testbed, finding, failure), false, testbed.baseline.is_none());
                continue;
            }
            (bug.known, bug.on_baseline) = (!should_pass, !should_pass || testbed.baseline.is_none());
            bug.presence = presence.into();
            bugs.0.push(bug);
        }
        Ok(bugs)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Bug> {
        self.0.iter()
    }

    /// Only before any number is in use.
    pub fn take_out(&mut self, unwanted: impl Fn(&Bug) -> bool) -> Vec<Bug> {
        self.0.extract_if(.., |bug| unwanted(bug)).collect()
    }

    /// Adds a bug that this toolchain was seen to have, unless it was found before.
    pub(super) fn learn(&mut self, mut finding: Finding, known: bool, on_baseline: bool) -> usize {
        loop {
            let has_the_id = |bug: &&Bug| bug.record().id == finding.record.id && !bug.is_gone();
            let is_it =
                |bug: &Bug| (bug.known, bug.on_baseline) == (known, on_baseline) && bug.finding.is_same_bug(&finding);
            if let Some(index) = self.0.iter().position(|bug| has_the_id(&bug) && is_it(bug)) {
                return index;
            } else if !self.0.iter().any(|bug| has_the_id(&bug)) {
                break;
            }
            finding.step_aside();
        }
        let signatures = finding.record.signatures.clone();
        self.0
            .push(Bug { presence: Presence::Fails(None).into(), ..Bug::new(finding, signatures, known, on_baseline) });
        self.0.len() - 1
    }

    /// The entry that a bug's hits count towards: its root cause's, if that is here.
    pub fn root_of(&self, bug: usize) -> usize {
        let (cause, known) = (self.0[bug].record().duplicate_of.as_deref(), self.0[bug].known);
        let is_root = |other: &Bug| {
            cause.is_some_and(|id| other.record().goes_by(id)) && other.known == known && !other.is_gone()
        };
        self.0.iter().position(is_root).unwrap_or(bug)
    }

    /// Counts a hit, and saves the bug at its first. Returns the bug if it was the first.
    pub fn count(&mut self, bug: usize, out: &Out, now_s: f64) -> Result<Option<&Bug>> {
        let root = self.root_of(bug);
        let bug = &mut self.0[root];
        bug.hits += 1;
        if bug.hits == 1 {
            bug.first_seen_s = now_s;
            out.folder(bug.known).add(&mut bug.finding, draft_issue)?;
        }
        Ok((bug.hits == 1).then_some(bug))
    }

    /// The bug that has the signature of `hit`, and whose trigger `case` holds. The most specific comes first, and then the newest.
    pub(super) fn suspect<C: Check>(
        &self,
        check: &C,
        session: &mut C::Session,
        case: &C::Case,
        hit: &Hit<C>,
    ) -> Result<Option<usize>> {
        let features =
            std::cell::LazyCell::new(|| if hit.is_minimal { case.needs(&hit.failure) } else { case.features() });
        let fits = |bug: &Bug| {
            let record = bug.record();
            let same_side = match hit.on_baseline {
                OnBaseline::Yes => bug.on_baseline,
                OnBaseline::No => !bug.on_baseline,
                OnBaseline::NoResult | OnBaseline::OtherFailure => true,
            };
            let same_pass =
                || if hit.is_isolated { case.pass() == record.pass } else { check.runs_pass(case, &record.pass) };
            same_side
                && record.contested == hit.failure.contested
                && same_pass()
                && (record.contested.is_some() || record.trigger.matches(&features))
        };
        let suspects = self.0.iter().enumerate().filter(|(_, bug)| fits(bug));
        let rank = |(index, bug): &(usize, &Bug)| {
            let Trigger { pattern, edit } = &bug.record().trigger;
            let place = bug.record().contested.is_none().then(|| features.iter().position(|feature| feature == edit));
            (Reverse(pattern.len()), place, Reverse(*index))
        };
        for (index, bug) in suspects.sorted_by_key(rank) {
            if bug.has_signature(check, session, &hit.failure)? {
                return Ok(Some(index));
            }
        }
        Ok(None)
    }
}

impl std::ops::Index<usize> for Bugs {
    type Output = Bug;

    fn index(&self, bug: usize) -> &Bug {
        &self.0[bug]
    }
}
