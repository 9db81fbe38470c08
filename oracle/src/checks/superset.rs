//! The `superset` check: does clang's Sema let a pointer go exactly where the model says that it may?

use anyhow::Result;
use arbitrary::Unstructured;

use super::frontend::{self, Frontend};
use super::{Check, Reproducer, Setup};
use crate::findings::CheckName;
use crate::generate::source::Dialect;
use crate::judge::{Failure, Judged, Verdict};
use crate::model::construct::{Ruling, rule_on};
use crate::model::superset::Relation;
use crate::source::{LitTest, Probe};
use crate::toolchain::{Patience, Toolchain};

const BATCH: u64 = 16384;

pub struct Superset {
    frontend: Frontend,
    /// The first cases of every campaign: each pair of spaces in each dialect.
    sweep: Vec<Probe>,
}

impl Superset {
    /// The number of cases that ask about the whole table.
    pub fn sweep_len(&self) -> u64 {
        self.sweep.len() as u64
    }
}

fn draw(dialect: &Dialect, (): (), input: &mut Unstructured) -> arbitrary::Result<Probe> {
    dialect.probe(input, |probe, release| rule_on(probe, release).map(|_| true))
}

impl Check for Superset {
    const NAME: CheckName = CheckName::Superset;
    type Case = Probe;
    type Session = Patience;

    fn new(toolchain: &Toolchain, setup: &Setup) -> Result<Self> {
        let frontend = Frontend::new(toolchain, setup, |_| true)?;
        Ok(Self { sweep: frontend.dialects.iter().flat_map(Dialect::sweep).collect(), frontend })
    }

    fn session(&self, patience: Patience) -> Patience {
        patience
    }

    fn batch_size(&self) -> u64 {
        BATCH
    }

    fn cost_of_a_run(&self) -> u64 {
        400
    }

    fn unanswered(&self) -> u64 {
        self.frontend.unanswered()
    }

    fn case(&self, seed: u64, index: u64) -> Probe {
        let swept = usize::try_from(index).ok().and_then(|index| self.sweep.get(index));
        swept.copied().unwrap_or_else(|| self.frontend.case((seed, index), BATCH, |_, _| Ok(()), draw))
    }

    fn cases_from(&self, bytes: &[u8]) -> Vec<Probe> {
        self.frontend.cases_from(bytes, |_, _| Ok(()), draw)
    }

    fn judge(&self, patience: &mut Patience, cases: &[Probe]) -> Result<Vec<Judged>> {
        frontend::in_groups(
            cases,
            |_, probe| probe.mode,
            |probe, suffix| Ok(probe.question(suffix, rule_on(probe, self.frontend.release)?.valid)),
            |mode, snippets| self.frontend.diagnose(&mode.flags(), snippets, *patience),
        )
    }

    fn reproducer(&self, probe: &Probe, _: Option<&Failure>) -> Reproducer {
        let release = self.frontend.release;
        let ruling = rule_on(probe, release).unwrap_or_else(|reason| Ruling { valid: None, rule: reason });
        let relation = Relation { triple: probe.mode.triple, release };
        let reason = format!("Rule: {}. Here {}.", ruling.rule, relation.describe(probe.to.space, probe.from.space));
        let test = LitTest { flags: probe.mode.flags(), snippet: probe.question("", ruling.valid) };
        frontend::reproducer(probe.mode, &test, &reason)
    }

    fn judge_reproducer(&self, patience: &mut Patience, text: &str) -> Result<Verdict> {
        self.frontend.judge_test(&LitTest::parse(text)?, *patience)
    }

    fn title(probe: &Probe, failure: &Failure) -> String {
        frontend::title(failure.kind, probe)
    }
}
