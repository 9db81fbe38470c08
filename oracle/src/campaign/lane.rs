//! One check on one toolchain: which cases come next, and what came of them.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use anyhow::Result;
use itertools::Itertools;
use rayon::prelude::*;

use super::health::ensure_still_works;
use super::triage::{Explanation, Hit, Sessions, Triage};
use super::{Campaign, Shard, Summary, Tally};
use crate::checks::{Check, entropy};
use crate::findings::Triggered;
use crate::judge::{Kind, Verdict};
use crate::toolchain::{Patience, Toolchain};

/// Shards take turns in runs of this many cases, which every batch size divides.
const SHARD_RUN: u64 = 16384;

/// A round is a quarter of all before it, within these numbers of tasks.
const ROUND_TASKS: (u64, u64) = (2, 256);

/// A lane, whatever its check.
pub trait AnyLane {
    fn has_work(&self, campaign: &Campaign) -> bool;

    /// The time that it has had, in proportion to what it deserves.
    fn lead(&self) -> f64;

    fn round(&mut self, campaign: &Campaign) -> Result<()>;

    fn report(&self, summary: &mut Summary);
}

pub struct Lane<C: Check> {
    triage: Triage<C>,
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
        let (triage, sessions) = Triage::<C>::open(toolchain, campaign.options)?;
        let mut lane =
            Self { triage, idle: Mutex::new(vec![sessions]), next: 0, lead: Duration::ZERO, tally: Tally::default() };
        let returned = lane.triage.bugs.iter().enumerate().filter(|(_, bug)| !bug.known);
        lane.count(campaign, returned.map(|(index, bug)| (index, bug.finding.record.kind)).collect())?;
        Ok(lane)
    }

    fn borrow_sessions(&self) -> Sessions<C> {
        self.idle
            .lock()
            .ok()
            .and_then(|mut idle| idle.pop())
            .unwrap_or_else(|| self.triage.sessions(Patience::Screening))
    }

    fn return_sessions(&self, sessions: Sessions<C>) {
        self.idle.lock().into_iter().zip([sessions]).for_each(|(mut idle, sessions)| idle.push(sessions));
    }

    /// A case, with the triggers taken out that its own dice say. Also says whether any was.
    fn case(&self, seed: u64, number: u64) -> (C::Case, bool) {
        let (mut case, mut steered) = (self.triage.check.case(seed, number), false);
        let mut features = None;
        for (index, bug) in (1..).zip(&self.triage.bugs).filter(|(_, bug)| bug.valve.rate < 1.0) {
            let (trigger, mut roll) = (&bug.finding.record.trigger, [0; 2]);
            if trigger.matches(features.get_or_insert_with(|| case.features())) {
                entropy(seed.wrapping_add(index), number, &mut roll);
                if f64::from(u16::from_le_bytes(roll)) >= bug.valve.rate * 65536.0 {
                    (case, features, steered) = (case.without(&trigger.edit), None, true);
                }
            }
        }
        (case, steered)
    }

    /// Judges a range of cases batch by batch while there is time, and then explains their hits together.
    fn task(&self, campaign: &Campaign, range: Range<u64>) -> Result<(Tally, Explanation<C>)> {
        let (options, check) = (campaign.options, &self.triage.check);
        let (mut sessions, mut tally, mut hits) = (self.borrow_sessions(), Tally::default(), Vec::new());
        for batch in pieces(range, check.batch_size()).take_while(|batch| batch.start == 0 || !campaign.is_over()) {
            let draw = |nth| {
                let (case, steered) = self.case(options.seed, options.shard.case_number(nth));
                tally.steered += u64::from(steered);
                case
            };
            let cases: Vec<C::Case> = batch.map(draw).collect();
            let verdicts = check.judge(&mut sessions.own, &cases)?;
            if verdicts.iter().all(|judged| judged.verdict != Verdict::Agree) {
                ensure_still_works::<C>(&self.triage.toolchain, &options.setup)?;
            }
            cases.iter().zip(&verdicts).for_each(|(case, judged)| tally.count(judged, C::instructions(case)));
            hits.extend(Hit::among(cases, verdicts));
        }
        let explanation = self.triage.explain(&mut sessions, hits)?;
        self.return_sessions(sessions);
        campaign.observer.judged(tally.cases);
        Ok((tally, explanation))
    }

    fn count(&mut self, campaign: &Campaign, hits: Vec<(usize, Kind)>) -> Result<()> {
        for (bug, kind) in hits {
            if let Some(first) = self.triage.count(bug, kind, campaign.started.elapsed().as_secs_f64())? {
                campaign.observer.found(&first.seen(&campaign.options.out));
            }
        }
        Ok(())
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
        let size = self.triage.check.run_length(first).max(self.triage.check.batch_size());
        let tasks = (first / size / 4).clamp(ROUND_TASKS.0, ROUND_TASKS.1);
        self.next = ((first / size + tasks) * size).min(campaign.options.cases.unwrap_or(u64::MAX));
        let ranges = pieces(first..self.next, size).collect_vec().into_par_iter().with_max_len(1);
        let results: Vec<_> = ranges.map(|range| self.task(campaign, range)).collect::<Result<_>>()?;
        let mut queue = VecDeque::new();
        for (tally, explanation) in results {
            self.tally.add(&tally);
            self.count(campaign, explanation.old)?;
            queue.extend(explanation.unexplained);
        }
        // This may overrun the time, as a hit that is dropped could be a lost bug.
        let mut sessions = self.borrow_sessions();
        while !queue.is_empty() && !campaign.is_interrupted() {
            let bugs = self.triage.bugs.len();
            let explained = self.triage.adopt(&mut sessions, &mut queue)?;
            if self.triage.bugs[bugs..].iter().any(|bug| matches!(bug.finding.record.kind, Kind::Crash | Kind::Hang)) {
                ensure_still_works::<C>(&self.triage.toolchain, &campaign.options.setup)?;
            }
            self.count(campaign, explained)?;
        }
        self.return_sessions(sessions);
        if !queue.is_empty() {
            self.tally.doubt("it failed, but the run was interrupted before triage", queue.len() as u64);
        }
        let cases = self.next - first;
        self.triage.bugs.iter_mut().for_each(|bug| bug.valve.adjust(cases));
        self.lead += started.elapsed().div_f64(self.triage.check.weight(first));
        Ok(())
    }

    fn report(&self, summary: &mut Summary) {
        let tally = summary.checks.entry(C::NAME).or_default();
        tally.add(&self.tally);
        if self.triage.unrepeatable > 0 {
            tally.doubt("it failed, but not again alone in a fresh process", self.triage.unrepeatable);
        }
        self.triage.bugs.iter().filter(|bug| bug.hits > 0).for_each(|bug| summary.see(bug.seen(&self.triage.out)));
    }
}
