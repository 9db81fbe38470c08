//! Keeps the triggers of known crashes and hangs away from an LLVM that runs in process.
//!
//! It goes by the records alone, as trying a reproducer would be fatal. Invalid IR counts as a crash, which it can
//! become. A trigger is wider than its bug, so whatever else needs one of these triggers stays unfound.

use anyhow::Result;
use itertools::Itertools;

use crate::campaign::Options;
use crate::campaign::triage::MOST_EDITS;
use crate::checks::{Check, Isolated, Reproducer, Setup};
use crate::findings::{CheckName, Finding, Outcome, Record, Trigger, Triggered};
use crate::judge::{Failure, Family, Judged, Kind, Verdict};
use crate::model::Reason;
use crate::toolchain::{Patience, Toolchain};

/// A check whose compiler never sees a case with the trigger of a `fatal` bug of its passes.
pub struct Screened<C> {
    check: C,
    pub fatal: Vec<Record>,
}

/// If LLVM is in process, takes the known bugs that could kill it out of `options`, so that none is replayed. Returns
/// their records.
pub fn take_fatal_bugs<C: Check>(options: &mut Options) -> Vec<Record> {
    let Toolchain { release, in_process: true, .. } = options.toolchains[0] else { return Vec::new() };
    let is_fatal = |Finding { record, .. }: &mut Finding| {
        matches!(record.kind, Kind::Crash | Kind::InvalidIr | Kind::Hang)
            && record.check == C::NAME
            && record.may_fail_on(release)
    };
    let fatal = options.known.extract_if(.., is_fatal).map(|finding| finding.record).collect();
    // That is also the outcome of a reproducer which fails in another way than its bug does.
    options.known.retain(|finding| finding.record.expected_on(release) != Some(Outcome::Undecided));
    fatal
}

impl<C: Check> Screened<C> {
    fn trigger_in(&self, case: &C::Case) -> Option<&Trigger> {
        let features = std::cell::LazyCell::new(|| case.features());
        self.fatal
            .iter()
            .find(|bug| bug.trigger.matches(&features) && self.check.runs_pass(case, &bug.pass))
            .map(|bug| &bug.trigger)
    }

    fn defused(&self, mut case: C::Case) -> C::Case {
        for _ in 0..MOST_EDITS {
            let Some(trigger) = self.trigger_in(&case) else { break };
            case = case.without(&trigger.edit).swap_remove(0);
        }
        case
    }

    /// Reduction and triage edit cases, and can bring a trigger back.
    fn judge_the_safe(
        &self,
        cases: &[C::Case],
        judge: impl FnOnce(&[C::Case]) -> Result<Vec<Judged>>,
    ) -> Result<Vec<Judged>> {
        if self.fatal.is_empty() {
            return judge(cases);
        }
        let safe = cases.iter().positions(|case| self.trigger_in(case).is_none()).collect_vec();
        let judged = judge(&safe.iter().map(|index| cases[*index].clone()).collect_vec())?;
        let mut verdicts = vec![Judged::from(Reason::CouldKillProcess); cases.len()];
        safe.into_iter().zip(judged).for_each(|(index, judged)| verdicts[index] = judged);
        Ok(verdicts)
    }
}

impl<C: Check> Check for Screened<C> {
    const NAME: CheckName = C::NAME;
    type Case = C::Case;
    type Session = C::Session;

    fn new(toolchain: &Toolchain, setup: &Setup) -> Result<Self> {
        anyhow::ensure!(
            !toolchain.in_process || C::NAME == CheckName::Infer,
            "{} runs clang as a child process, so it cannot run with ASFUZZ_IN_PROCESS",
            C::NAME
        );
        Ok(Self { check: C::new(toolchain, setup)?, fatal: Vec::new() })
    }

    fn case(&self, seed: u64, index: u64) -> C::Case {
        self.defused(self.check.case(seed, index))
    }

    fn cases_from(&self, bytes: &[u8]) -> Vec<C::Case> {
        self.check.cases_from(bytes).into_iter().map(|case| self.defused(case)).collect()
    }

    fn judge(&self, session: &mut C::Session, cases: &[C::Case]) -> Result<Vec<Judged>> {
        self.judge_the_safe(cases, |safe| self.check.judge(session, safe))
    }

    fn judge_for(&self, session: &mut C::Session, cases: &[C::Case], family: &Family) -> Result<Vec<Judged>> {
        self.judge_the_safe(cases, |safe| self.check.judge_for(session, safe, family))
    }

    fn judge_reproducer(&self, session: &mut C::Session, text: &str) -> Result<Verdict> {
        self.check.judge_reproducer(session, text)
    }

    fn session(&self, patience: Patience) -> C::Session {
        self.check.session(patience)
    }

    fn batch_size(&self) -> u64 {
        self.check.batch_size()
    }

    fn cost_of_a_run(&self) -> u64 {
        self.check.cost_of_a_run()
    }

    fn runs_pass(&self, case: &C::Case, pass: &str) -> bool {
        self.check.runs_pass(case, pass)
    }

    fn isolate(
        &self,
        session: &mut C::Session,
        case: &C::Case,
        failure: &Failure,
    ) -> Result<Option<Isolated<C::Case>>> {
        self.check.isolate(session, case, failure)
    }

    fn also_forbid(reproducer: &str, failure: &Failure) -> String {
        C::also_forbid(reproducer, failure)
    }

    fn reproducer(&self, case: &C::Case, failure: Option<&Failure>) -> Reproducer {
        self.check.reproducer(case, failure)
    }

    fn title(case: &C::Case, failure: &Failure) -> String {
        C::title(case, failure)
    }
}
