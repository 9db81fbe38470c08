//! Decides which bug each failing case is, and makes a finding of one that is none of them.
//!
//! A failing case is a *hit*. Its pipeline is first cut down to the guilty pass. It is then an old bug if it has one of that
//! bug's signatures, holds the bug's trigger, and is judged right once the trigger is out. If it still fails, it is taken on
//! from there, so a known bug hides no new one beside it.
//!
//! Say that a volatile load moves to NVPTX's local space, in a case that also has a `ptrmask`. That signature is the
//! catalogue's `infer.miscompile.volatile`, so `volatile` is taken out. Now the case fails with `wrong value at ptrmask`, which
//! another entry has, and without the `ptrmask` it is right: two old hits. Had the load lost its `volatile` as well, no
//! entry would have had the signature, and the case would have been reduced and reported.
//!
//! When in doubt, a hit is new. One that is undecided without the trigger is reduced and tried again, and so is a small sample
//! of the old ones. What remains hidden is a bug with the pass, the signature and the whole trigger of a known one.

mod adopt;
mod bugs;
mod testbed;

use anyhow::Result;
use itertools::Itertools;

pub use self::adopt::reduce_first_failure;
pub use self::bugs::{Bug, Bugs};
pub use self::testbed::{Sessions, Testbed};
use crate::checks::{Check, Isolated};
use crate::findings::Triggered;
use crate::judge::baseline::OnBaseline;
use crate::judge::{Failure, Family, Judged, Kind, Verdict};

/// How many triggers are taken out of one case before it is given up. Taking one out can bring another in.
pub const MOST_EDITS: usize = 24;

/// About how many runs of the compiler it takes to find a guilty pass, and to reduce a case.
const RUNS_TO_ISOLATE: u64 = 12;
const RUNS_TO_REDUCE: u64 = 100;

pub struct Triage<C: Check> {
    pub testbed: Testbed<C>,
    pub bugs: Bugs,
    /// The failures that did not repeat alone.
    pub unrepeatable: u64,
}

pub struct Hit<C: Check> {
    pub case: C::Case,
    pub failure: Failure,
    on_baseline: OnBaseline,
    /// Its pipeline is cut down to the guilty pass.
    is_isolated: bool,
    /// It is reduced, so it is an old bug only if it needs that bug's trigger, and does not merely hold it.
    is_minimal: bool,
    /// It has an old bug's signature and trigger, but was not judged right without the trigger.
    pub is_in_doubt: bool,
    /// The work spent on it so far, in cases.
    cost: u64,
    /// The bugs whose triggers were taken out on the way here. They count once the case is right.
    cleared: Vec<OldHit>,
}

#[derive(Clone, Copy)]
pub struct OldHit {
    /// Its number in [`Bugs`].
    pub bug: usize,
    /// The work that it made, in cases.
    pub cost: u64,
}

/// Hits, sorted into the old and the rest.
pub struct Explanation<C: Check> {
    pub old: Vec<OldHit>,
    pub unexplained: Vec<Hit<C>>,
    /// The first hit of each old bug, with that bug's number.
    pub samples: Vec<(usize, Hit<C>)>,
}

struct Isolation<C: Check> {
    /// Each with its guilty pass as its pipeline.
    hits: Vec<Hit<C>>,
    /// The failures of the passes that came after the guilty ones.
    beyond: Vec<Hit<C>>,
}

/// A hit that has an old bug's signature and trigger, and the cases without that trigger that are left to try.
struct Trial<C: Check> {
    hit: Hit<C>,
    bug: usize,
    edited: std::vec::IntoIter<C::Case>,
}

impl<C: Check> Hit<C> {
    fn new(case: C::Case, failure: Failure) -> Self {
        let (on_baseline, cleared) = (OnBaseline::Yes, Vec::new());
        Self { case, failure, on_baseline, is_isolated: false, is_minimal: false, is_in_doubt: false, cost: 0, cleared }
    }

    /// Those of `cases` that failed.
    pub fn among(cases: Vec<C::Case>, verdicts: Vec<Judged>) -> Vec<Self> {
        let failed = |(case, judged): (_, Judged)| Some(Self::new(case, judged.verdict.into_failure()?));
        cases.into_iter().zip(verdicts).filter_map(failed).collect()
    }
}

impl<C: Check> Explanation<C> {
    fn new() -> Self {
        Self { old: Vec::new(), unexplained: Vec::new(), samples: Vec::new() }
    }

    fn add_old(&mut self, old: OldHit, mut hit: Hit<C>) {
        self.old.append(&mut hit.cleared);
        self.old.push(old);
        if self.samples.iter().all(|(bug, _)| *bug != old.bug) {
            self.samples.push((old.bug, hit));
        }
    }
}

impl<C: Check> Triage<C> {
    pub fn new(testbed: Testbed<C>, bugs: Bugs) -> Self {
        Self { testbed, bugs, unrepeatable: 0 }
    }

    /// The work, in cases, of getting one more answer from a compiler that fails as `kind`. A death makes its batch run again.
    pub fn cost_of(&self, kind: Kind) -> u64 {
        let check = &self.testbed.check;
        match kind {
            Kind::Hang => 10_000 + check.batch_size() * 100,
            Kind::Crash => check.batch_size() * 2,
            Kind::InvalidIr => 5,
            _ => 2,
        }
    }

    pub fn explain(&self, sessions: &mut Sessions<C>, mut hits: Vec<Hit<C>>) -> Result<Explanation<C>> {
        let mut explanation = Explanation::new();
        for _ in 0..MOST_EDITS {
            if hits.is_empty() {
                break;
            }
            // Contested hits are too many to bisect each.
            let (contested, others): (Vec<_>, Vec<_>) = hits.into_iter().partition(|it| it.failure.contested.is_some());
            let Isolation { hits: mut isolated, beyond } = self.isolate(sessions, others)?;
            isolated.extend(contested);
            self.testbed.try_on_baseline(sessions, &mut isolated)?;
            let mut trials = Vec::new();
            for hit in isolated {
                match self.bugs.suspect(&self.testbed.check, &mut sessions.own, &hit.case, &hit)? {
                    None => explanation.unexplained.push(hit),
                    Some(bug) if hit.failure.contested.is_some() => explanation.add_old(OldHit { bug, cost: 0 }, hit),
                    Some(bug) => {
                        let edited = hit.case.without(&self.bugs[bug].record().trigger.edit).into_iter();
                        trials.push(Trial { hit, bug, edited });
                    }
                }
            }
            hits = beyond;
            while !trials.is_empty() {
                trials = self.try_without_triggers(sessions, trials, &mut explanation, &mut hits)?;
            }
        }
        explanation.unexplained.extend(hits);
        Ok(explanation)
    }

    /// Cuts each hit's pipeline down to its guilty pass.
    fn isolate(&self, sessions: &mut Sessions<C>, mut hits: Vec<Hit<C>>) -> Result<Isolation<C>> {
        let (check, mut rests) = (&self.testbed.check, Vec::new());
        for hit in hits.iter_mut().filter(|hit| !hit.is_isolated) {
            if let Some(Isolated { case, failure, rest }) = check.isolate(&mut sessions.own, &hit.case, &hit.failure)? {
                hit.cost += RUNS_TO_ISOLATE * check.cost_of_a_run().max(self.cost_of(failure.kind) / 4);
                (hit.case, hit.failure) = (case, failure);
                rests.extend(rest);
            }
            hit.is_isolated = true;
        }
        let verdicts = self.testbed.judge(sessions, &rests, None)?;
        Ok(Isolation { hits, beyond: Hit::among(rests, verdicts) })
    }

    /// Judges each trial's next case. Those that still fail go to `hits`. Returns the trials that showed nothing, and have
    /// another case to try.
    fn try_without_triggers(
        &self,
        sessions: &mut Sessions<C>,
        mut trials: Vec<Trial<C>>,
        explanation: &mut Explanation<C>,
        hits: &mut Vec<Hit<C>>,
    ) -> Result<Vec<Trial<C>>> {
        let cases = trials.iter_mut().filter_map(|trial| trial.edited.next()).collect_vec();
        let mut verdicts = self.testbed.judge(sessions, &cases, None)?.into_iter().map(|it| it.verdict).collect_vec();
        // A longer search may reach the change.
        let is_unsettled = |(trial, verdict): (&Trial<C>, &Verdict)| {
            matches!(verdict, Verdict::Undecided(_))
                && verdict.has_valid_result()
                && !verdict.rules_out(trial.hit.failure.kind)
        };
        let unsettled = trials.iter().zip(&verdicts).positions(is_unsettled).collect_vec();
        let again = unsettled.iter().map(|index| cases[*index].clone()).collect_vec();
        for (index, judged) in
            unsettled.into_iter().zip(self.testbed.judge(sessions, &again, Some(&Family::Unsound))?)
        {
            verdicts[index] = judged.verdict;
        }
        let mut left = Vec::new();
        for ((Trial { mut hit, bug, edited }, case), verdict) in trials.into_iter().zip(cases).zip(verdicts) {
            let old = OldHit { bug, cost: hit.cost + self.cost_of(hit.failure.kind) };
            if verdict.rules_out(hit.failure.kind) {
                explanation.add_old(old, hit);
                hits.extend(verdict.into_failure().map(|contested| Hit::new(case, contested)));
            } else if let Some(failure) = verdict.into_failure() {
                hit.cleared.extend((failure.signature() != hit.failure.signature()).then_some(old));
                hits.push(Hit { cleared: hit.cleared, ..Hit::new(case, failure) });
            } else if edited.len() > 0 {
                left.push(Trial { hit, bug, edited });
            } else {
                explanation.unexplained.push(Hit { is_in_doubt: true, ..hit });
            }
        }
        Ok(left)
    }
}
