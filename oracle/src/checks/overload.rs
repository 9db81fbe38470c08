//! The `overload` check: does clang choose the function that the model does, and explain a failed call as it should?

use anyhow::Result;

use super::frontend::{self, Frontend};
use super::{Check, Reproducer, Setup};
use crate::findings::CheckName;
use crate::generate::source::Dialect;
use crate::judge::{Failure, Judged, Verdict};
use crate::model::overload::resolve;
use crate::source::{Call, LitTest, Resolution, Shown};
use crate::toolchain::{Patience, Toolchain};

const BATCH: u64 = 1024;

pub struct Overload(Frontend);

impl Check for Overload {
    const NAME: CheckName = CheckName::Overload;
    type Case = Call;
    type Session = Patience;

    fn new(toolchain: &Toolchain, setup: &Setup) -> Result<Self> {
        Frontend::new(toolchain, setup, |_| true).map(Self)
    }

    fn session(&self, patience: Patience) -> Patience {
        patience
    }

    fn batch_size(&self) -> u64 {
        BATCH
    }

    fn cost_of_a_run(&self) -> u64 {
        100
    }

    fn unanswered(&self) -> u64 {
        self.0.unanswered()
    }

    fn case(&self, seed: u64, index: u64) -> Call {
        self.0.case((seed, index), BATCH, Dialect::context, Dialect::call)
    }

    fn cases_from(&self, bytes: &[u8]) -> Vec<Call> {
        self.0.cases_from(bytes, Dialect::context, Dialect::call)
    }

    fn judge(&self, patience: &mut Patience, cases: &[Call]) -> Result<Vec<Judged>> {
        frontend::in_groups(
            cases,
            |index, call| (call.context, (call.context.shown == Shown::BestFirst).then_some(index)),
            |call, suffix| Ok(call.question(suffix, &resolve(call, self.0.release)?)),
            |(context, _), snippets| self.0.diagnose(&context.flags(), snippets, *patience),
        )
    }

    fn reproducer(&self, call: &Call, _: Option<&Failure>) -> Reproducer {
        let resolution = resolve(call, self.0.release).unwrap_or(Resolution::Refused);
        let reason = match resolution {
            Resolution::Candidate(_) => "Rule: a narrower space and fewer qualifiers make the better conversion.",
            Resolution::Ambiguous => "Rule: neither candidate's space and qualifiers include the other's.",
            Resolution::Returns(_) => "Rule: the specification has an overload for these arguments.",
            Resolution::NoMatch(_) | Resolution::Refused => {
                "Rule: no overload fits, and each note gives the true reason."
            }
        };
        let test = LitTest { flags: call.context.flags(), snippet: call.question("", &resolution) };
        frontend::reproducer(call.context.mode, &test, reason)
    }

    fn judge_reproducer(&self, patience: &mut Patience, text: &str) -> Result<Verdict> {
        self.0.judge_test(&LitTest::parse(text)?, *patience)
    }

    fn title(call: &Call, failure: &Failure) -> String {
        frontend::title(failure.kind, call)
    }
}
