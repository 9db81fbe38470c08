//! The `lower` check: does clang emit valid IR for a valid probe, and does that IR compute what the language says?

mod file;
mod forbid;

use anyhow::Result;
use arbitrary::Unstructured;
use itertools::Itertools;

pub use self::file::{Compile, language_of};
use super::frontend::{self, Frontend};
use super::{Check, Reproducer, Setup};
use crate::findings::CheckName;
use crate::generate::source::Dialect;
use crate::judge::lowering::{Judge, Question};
use crate::judge::{Failure, Judged, Verdict};
use crate::model::construct::{Open, rule_on};
use crate::model::meaning::{lowerable, meaning};
use crate::source::{Construct, FUNCTION, IrTest, Language, Probe};
use crate::toolchain::{Patience, Toolchain};

const BATCH: u64 = 4096;

pub struct Lower(Frontend);

fn draw(dialect: &Dialect, (): (), input: &mut Unstructured) -> arbitrary::Result<Probe> {
    dialect.probe(input, |probe, release| match rule_on(probe, release)?.valid {
        Some(_) => lowerable(probe, release).map(|_| true),
        None => Ok(false),
    })
}

impl Lower {
    /// A test, and the name of its function.
    fn test(&self, probe: &Probe, suffix: &str) -> Result<(IrTest, String), Open> {
        let yields = lowerable(probe, self.0.release)?;
        let meaning = meaning(probe, yields, suffix, self.0.release);
        let test = IrTest { flags: Vec::new(), snippet: probe.function(suffix, yields), meaning };
        Ok((test, format!("{FUNCTION}{suffix}")))
    }

    fn judge_tests(&self, flags: &[String], tests: &[(IrTest, String)], patience: Patience) -> Result<Vec<Judged>> {
        let answers =
            self.0.clang.lower(flags, &tests.iter().map(|(test, _)| &test.snippet).collect_vec(), patience)?;
        let mut judge = Judge::default();
        let questions = tests.iter().map(|(test, name)| Question { name, meaning: test.meaning.as_deref() });
        Ok(questions.zip(answers).map(|(question, answer)| judge.judge(&question, answer)).collect())
    }
}

impl Check for Lower {
    const NAME: CheckName = CheckName::Lower;
    type Case = Probe;
    type Session = Patience;

    /// HLSL's pointers exist only for Sema.
    fn new(toolchain: &Toolchain, setup: &Setup) -> Result<Self> {
        Frontend::new(toolchain, setup, |mode| mode.language != Language::Hlsl).map(Self)
    }

    fn session(&self, patience: Patience) -> Patience {
        patience
    }

    fn batch_size(&self) -> u64 {
        BATCH
    }

    fn cost_of_a_run(&self) -> u64 {
        250
    }

    fn unanswered(&self) -> u64 {
        self.0.unanswered()
    }

    fn case(&self, seed: u64, index: u64) -> Probe {
        self.0.case((seed, index), BATCH, |_, _| Ok(()), draw)
    }

    fn cases_from(&self, bytes: &[u8]) -> Vec<Probe> {
        self.0.cases_from(bytes, |_, _| Ok(()), draw)
    }

    fn judge(&self, patience: &mut Patience, cases: &[Probe]) -> Result<Vec<Judged>> {
        frontend::in_groups(
            cases,
            // Two functions with one name fail their whole module, which is then emitted again.
            |_, probe| (probe.mode, probe.construct == Construct::Overloads),
            |probe, suffix| self.test(probe, suffix),
            |(mode, _), tests| self.judge_tests(&mode.flags(), tests, *patience),
        )
    }

    fn reproducer(&self, probe: &Probe, failure: Option<&Failure>) -> Reproducer {
        let (test, _) = self.test(probe, "").expect("a case of this check can be lowered");
        let test = IrTest { flags: probe.mode.flags(), ..test };
        let checks = failure.zip(test.meaning.as_ref()).map(|(failure, meaning)| forbid::checks(failure, meaning));
        let text = test
            .text("This is valid, so clang must emit valid IR that does what it means.", &checks.unwrap_or_default());
        Reproducer { extension: probe.mode.language.extension(), text, command: test.command() }
    }

    fn judge_reproducer(&self, patience: &mut Patience, text: &str) -> Result<Verdict> {
        let test = IrTest::parse(text)?;
        Ok(self.judge_tests(&test.flags.clone(), &[(test, FUNCTION.to_owned())], *patience)?.remove(0).verdict)
    }

    fn title(probe: &Probe, failure: &Failure) -> String {
        frontend::title(failure.kind, probe)
    }
}
