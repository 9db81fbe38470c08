//! One check on one toolchain: which cases come next, and what came of them.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use anyhow::Result;
use itertools::Itertools;
use rayon::prelude::*;

use super::audit::Auditor;
use super::health::ensure_still_works;
use super::steering::Steering;
use super::triage::{Bug, Bugs, Explanation, Hit, OldHit, Sessions, Testbed, Triage};
use super::{Campaign, Out, Shard, Summary, Tally};
use crate::checks::Check;
use crate::findings::Record;
use crate::judge::Kind;
use crate::model::Reason;
use crate::toolchain::{Patience, Toolchain};

/// Shards take turns in runs of this many cases, which every batch size divides.
const SHARD_RUN: u64 = 16384;

/// A round is a quarter of all before it, within these numbers of tasks.
const ROUND_TASKS: (u64, u64) = (2, 256);

/// The first tasks are short even where a batch is many runs, so that the first findings do not wait.
const FIRST_TASK: u64 = 512;

/// In one batch of this many, each pass of a pipeline is run by itself, to count what it changes.
const BATCHES_TO_A_SAMPLE: u64 = 16;

/// A lane, whatever its check.
pub trait AnyLane {
    fn has_work(&self, campaign: &Campaign) -> bool;

    /// The time that it has had, in proportion to what it deserves.
    fn lead(&self) -> f64;

    fn round(&mut self, campaign: &Campaign) -> Result<()>;

    fn report(&self, summary: &mut Summary, out: &Out);
}

pub struct Lane<C: Check> {
    triage: Triage<C>,
    steering: Steering,
    auditor: Auditor,
    notes: Vec<String>,
    /// Those that no thread is using.
    idle: Mutex<Vec<Sessions<C>>>,
    /// The number of cases that were handed out.
    next: u64,
    lead: Duration,
    tally: Tally,
}

impl Shard {
    /// The number of this shard's `nth` case.
    pub fn case_number(self, nth: u64) -> u64 {
        (nth / SHARD_RUN * self.count + self.index) * SHARD_RUN + nth % SHARD_RUN
    }
}

/// A range, cut at each multiple of `size`.
fn pieces(range: Range<u64>, size: u64) -> impl Iterator<Item = Range<u64>> {
    (range.start / size..range.end.div_ceil(size))
        .map(move |nth| range.start.max(nth * size)..range.end.min((nth + 1) * size))
}

impl<C: Check> Lane<C> {
    pub fn open(campaign: &Campaign, toolchain: &Toolchain) -> Result<Self> {
        let options = campaign.options;
        let testbed = Testbed::<C>::open(toolchain, options.baseline.as_ref(), &options.setup)?;
        let mut sessions = testbed.sessions(Patience::Screening);
        let mut bugs = Bugs::open(&options.known, &testbed, &mut sessions)?;
        // Whoever names passes asks about those.
        let is_beside_the_point =
            |bug: &Record| !options.setup.passes.is_empty() && !testbed.check.tests_pass(&bug.pass);
        let apart = bugs.take_out(|bug| !bug.known && is_beside_the_point(bug.record()));
        let note = |id: &str, pass| {
            format!("{id} fails on {toolchain} and should not, but {pass} is not among the passes to test")
        };
        let returned = bugs.iter().positions(|bug| !bug.known).map(|bug| OldHit { bug, cost: 0 }).collect();
        let mut lane = Self {
            notes: apart.iter().map(|bug| note(&bug.record().id, &bug.record().pass)).collect(),
            triage: Triage::new(testbed, bugs),
            steering: Steering::default(),
            auditor: Auditor::default(),
            idle: Mutex::new(vec![sessions]),
            next: 0,
            lead: Duration::ZERO,
            tally: Tally::default(),
        };
        lane.count(campaign, returned)?;
        Ok(lane)
    }

    fn borrow_sessions(&self) -> Sessions<C> {
        let idle = self.idle.lock().ok().and_then(|mut idle| idle.pop());
        idle.unwrap_or_else(|| self.triage.testbed.sessions(Patience::Screening))
    }

    fn return_sessions(&self, sessions: Sessions<C>) {
        if let Ok(mut idle) = self.idle.lock() {
            idle.push(sessions);
        }
    }

    /// Judges a range of cases batch by batch while there is time, and then explains their hits together.
    fn task(&self, campaign: &Campaign, range: Range<u64>) -> Result<(Tally, Explanation<C>)> {
        let (options, testbed) = (campaign.options, &self.triage.testbed);
        let (check, size) = (&testbed.check, testbed.check.batch_size());
        let (mut sessions, mut tally, mut hits) = (self.borrow_sessions(), Tally::default(), Vec::new());
        for batch in pieces(range, size).take_while(|batch| batch.start == 0 || !campaign.is_over()) {
            let counts_each_pass = (batch.start / size).is_multiple_of(BATCHES_TO_A_SAMPLE);
            let draw = |nth| {
                let number = options.shard.case_number(nth);
                let (case, steered) =
                    self.steering.steer(check, check.case(options.seed, number), options.seed, number);
                tally.steered += u64::from(steered);
                case
            };
            let cases: Vec<C::Case> = batch.map(draw).collect();
            let mut verdicts = testbed.judge(&mut sessions, &cases, None)?;
            if !verdicts.iter().any(|judged| judged.verdict.passes()) {
                ensure_still_works::<C>(&testbed.toolchain, &options.setup)?;
            }
            tally.add_changes(&check.count_changes(&mut sessions.own, &cases, &mut verdicts, counts_each_pass)?);
            cases.iter().zip(&verdicts).for_each(|(case, judged)| tally.count(judged, C::instructions(case)));
            hits.extend(Hit::among(cases, verdicts));
        }
        let explanation = self.triage.explain(&mut sessions, hits)?;
        self.return_sessions(sessions);
        campaign.observer.judged(tally.cases);
        Ok((tally, explanation))
    }

    fn count(&mut self, campaign: &Campaign, hits: Vec<OldHit>) -> Result<()> {
        let out = &campaign.options.out;
        for OldHit { bug, cost } in hits {
            self.steering.charge(self.triage.bugs[bug].record(), cost);
            if let Some(first) = self.triage.bugs.count(bug, out, campaign.started.elapsed().as_secs_f64())? {
                campaign.observer.found(&first.seen(out));
            }
        }
        Ok(())
    }

    /// Counts hits, among which may be the first of a bug. A compiler that has begun to die on everything is none.
    fn count_with_new(&mut self, campaign: &Campaign, hits: Vec<OldHit>) -> Result<()> {
        let is_new_death =
            |bug: &Bug| bug.hits == 0 && !bug.known && matches!(bug.record().kind, Kind::Crash | Kind::Hang);
        if hits.iter().any(|hit| is_new_death(&self.triage.bugs[hit.bug])) {
            ensure_still_works::<C>(&self.triage.testbed.toolchain, &campaign.options.setup)?;
        }
        self.count(campaign, hits)
    }
}

impl<C: Check> AnyLane for Lane<C> {
    fn has_work(&self, campaign: &Campaign) -> bool {
        let in_time = if self.next == 0 { !campaign.is_interrupted() } else { !campaign.is_over() };
        in_time && campaign.options.cases.is_none_or(|cases| self.next < cases)
    }

    fn lead(&self) -> f64 {
        self.lead.as_secs_f64()
    }

    fn round(&mut self, campaign: &Campaign) -> Result<()> {
        let (started, first) = (Instant::now(), self.next);
        let check = &self.triage.testbed.check;
        let size = check.run_length(first).max(check.batch_size().min(first.max(FIRST_TASK).next_power_of_two()));
        let tasks = (first / size / 4).clamp(ROUND_TASKS.0, ROUND_TASKS.1);
        self.next = ((first / size + tasks) * size).min(campaign.options.cases.unwrap_or(u64::MAX));
        let ranges = pieces(first..self.next, size).collect_vec().into_par_iter().with_max_len(1);
        let results: Vec<_> = ranges.map(|range| self.task(campaign, range)).collect::<Result<_>>()?;
        let (mut queue, mut samples) = (VecDeque::new(), Vec::new());
        for (tally, explanation) in results {
            self.tally.add(&tally);
            self.count(campaign, explanation.old)?;
            queue.extend(explanation.unexplained);
            samples.extend(explanation.samples);
        }
        // This may overrun the time, as a hit that is dropped could be a lost bug.
        let mut sessions = self.borrow_sessions();
        while !queue.is_empty() && !campaign.is_interrupted() {
            let explained = self.triage.adopt(&mut sessions, &mut queue)?;
            self.count_with_new(campaign, explained)?;
        }
        while !campaign.is_over() {
            let costs = samples.iter().map(|(bug, hit)| (*bug, self.triage.cost_to_reduce(hit.failure.kind)));
            let Some(chosen) = self.auditor.choose(self.next, costs) else { break };
            self.tally.audited += 1;
            let found = self.triage.audit(&mut sessions, samples.remove(chosen).1)?;
            self.count_with_new(campaign, found)?;
        }
        self.return_sessions(sessions);
        self.tally.doubt(Reason::Interrupted, queue.len() as u64);
        self.steering.adjust(self.next - first);
        self.lead += started.elapsed().div_f64(self.triage.testbed.check.weight(first));
        Ok(())
    }

    fn report(&self, summary: &mut Summary, out: &Out) {
        let tally = summary.checks.entry(C::NAME).or_default();
        tally.add(&self.tally);
        tally.doubt(Reason::NotRepeatable, self.triage.unrepeatable);
        tally.unanswered += self.triage.testbed.check.unanswered();
        summary.notes.extend(self.notes.clone());
        self.triage.bugs.iter().filter(|bug| bug.hits > 0).for_each(|bug| summary.see(bug.seen(out)));
    }
}
