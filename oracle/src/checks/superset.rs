//! The `superset` check: does clang's Sema let a pointer go exactly where the model says that it may?

use anyhow::Result;

use super::frontend::{self, Frontend};
use super::{Check, Reproducer, Setup};
use crate::findings::CheckName;
use crate::generate::source::Dialect;
use crate::judge::{Failure, Judged, Kind, Verdict};
use crate::model::superset::{Relation, Rule};
use crate::source::{Expect, LitTest, Probe, Snippet};
use crate::toolchain::{Patience, Toolchain};

const BATCH: u64 = 4096;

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

    fn rule(&self, probe: &Probe) -> Option<&'static Rule> {
        Relation { triple: probe.mode.triple, release: self.frontend.release }.why(probe.to.space, probe.from.space)
    }

    fn snippet(&self, probe: &Probe, suffix: &str) -> Snippet {
        probe.snippet(suffix, if self.rule(probe).is_some() { Expect::Accepted } else { Expect::Refused })
    }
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

    fn weight(&self, done: u64) -> f64 {
        if done < self.sweep_len() { 1.0 } else { 0.1 }
    }

    fn case(&self, seed: u64, index: u64) -> Probe {
        let swept = usize::try_from(index).ok().and_then(|index| self.sweep.get(index));
        swept.copied().unwrap_or_else(|| self.frontend.case((seed, index), BATCH, Dialect::probe))
    }

    fn cases_from(&self, bytes: &[u8]) -> Vec<Probe> {
        self.frontend.cases_from(bytes, Dialect::probe)
    }

    fn judge(&self, patience: &mut Patience, cases: &[Probe]) -> Result<Vec<Judged>> {
        let write = |probe: &Probe, suffix: &str| match probe.exists_in(self.frontend.release) {
            true => Ok(self.snippet(probe, suffix)),
            false => Err("this release cannot spell the probe"),
        };
        self.frontend.judge(cases, *patience, |probe| probe.mode, write)
    }

    fn reproducer(&self, probe: &Probe, _: Option<&Failure>) -> Reproducer {
        let (outer, inner) = (probe.to.space, probe.from.space);
        let reason = match self.rule(probe) {
            Some(rule) => format!("{outer} contains {inner}: {} ({}).", rule.says, rule.source),
            None => format!("{outer} does not contain {inner}."),
        };
        frontend::reproducer(probe.mode, self.snippet(probe, ""), &reason)
    }

    fn judge_reproducer(&self, patience: &mut Patience, text: &str) -> Result<Verdict> {
        self.frontend.judge_test(&LitTest::parse(text)?, *patience)
    }

    fn title(probe: &Probe, failure: &Failure) -> String {
        let does = match failure.kind {
            Kind::AcceptsInvalid => "accepts",
            Kind::RejectsValid => "refuses",
            Kind::Hang => "hangs on",
            _ => "crashes on",
        };
        format!("clang {does} a conversion from {} to {} in {}", probe.from.space, probe.to.space, probe.mode)
    }
}
