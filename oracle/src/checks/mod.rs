//! The trait that ties a generator, the model and a compiler together, and one file for each check.
//!
//! Campaigns, reduction, identity, saving and replay are written once, against this trait.

mod frontend;
pub mod infer;
pub mod lower;
pub mod overload;
pub mod superset;

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use anyhow::Result;
use rustc_hash::FxBuildHasher;
use smol_str::SmolStr;

use crate::findings::{CheckName, Triggered};
use crate::judge::{Failure, Family, Judged, Verdict};
use crate::model::{Release, Targets};
use crate::reduce::Shrink;
use crate::toolchain::engine::EngineKind;
use crate::toolchain::{Patience, Toolchain};

/// Evaluates `$body` with `$check` as the type of the check that `$name` names.
macro_rules! with_check {
    ($name:expr, $check:ident => $body:expr) => {
        match $name {
            $crate::findings::CheckName::Superset => {
                type $check = $crate::checks::superset::Superset;
                $body
            }
            $crate::findings::CheckName::Infer => {
                type $check = $crate::checks::infer::Infer;
                $body
            }
            $crate::findings::CheckName::Overload => {
                type $check = $crate::checks::overload::Overload;
                $body
            }
            $crate::findings::CheckName::Lower => {
                type $check = $crate::checks::lower::Lower;
                $body
            }
        }
    };
}
pub(crate) use with_check;

/// What the user chose for all checks.
#[derive(Clone, Debug, Default)]
pub struct Setup {
    /// The triples to keep to, or their first components. Empty means all.
    pub triples: Vec<String>,
    /// The release of a baseline, which has to understand every case too.
    pub baseline: Option<Release>,
    pub targets: Targets,
    /// The pipelines for `infer`. Empty means the inference pass.
    pub passes: Vec<String>,
    /// The engine for `infer`, if not the fastest.
    pub engine: Option<EngineKind>,
}

/// The toolchain has no program or target for a check. The check is left out, with this reason.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Unavailable(pub String);

/// The compiler does not accept a file as input, with its words. An older release may not know the syntax.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Refused(pub String);

/// For each pass, the number of cases that it changed.
pub type Changes = BTreeMap<SmolStr, u64>;

/// A case as a lit test.
#[derive(Clone, Debug)]
pub struct Reproducer {
    pub extension: &'static str,
    /// The program under its `RUN:` line.
    pub text: String,
    /// The command that shows the compiler's answer, with `%s` for the file.
    pub command: String,
}

/// A failure of a pipeline, cut down to the guilty pass.
pub struct Isolated<Case> {
    pub case: Case,
    pub failure: Failure,
    /// The first case under the pipeline without that pass, where another bug may wait.
    pub rest: Option<Case>,
}

/// One check, bound to one toolchain.
pub trait Check: Sized + Send + Sync + 'static {
    const NAME: CheckName;

    type Case: Clone + Send + Sync + Shrink + Triggered;

    /// What one thread keeps between batches, such as a worker process.
    type Session: Send;

    /// Fails with [`Unavailable`] where the toolchain lacks what the check needs, and otherwise if it does not work.
    fn new(toolchain: &Toolchain, setup: &Setup) -> Result<Self>;

    /// With [`Patience::Confirming`], a session that uses the stock program, in a fresh process.
    fn session(&self, patience: Patience) -> Self::Session;

    /// How many consecutive cases are best judged together: a power of two, at most 16384.
    fn batch_size(&self) -> u64;

    /// How many cases of a batch take as long as asking about one alone.
    fn cost_of_a_run(&self) -> u64;

    /// How many consecutive cases around number `index` could share a batch, so that their hits are best triaged
    /// together. It is a power of two, at most 16384.
    fn run_length(&self, _index: u64) -> u64 {
        self.batch_size()
    }

    /// The share of a campaign's time that this check deserves after `done` cases, where 1 is the usual.
    fn weight(&self, _done: u64) -> f64 {
        1.0
    }

    /// Case number `index` of a campaign: a pure function of its arguments. See [`entropy`].
    fn case(&self, seed: u64, index: u64) -> Self::Case;

    /// The cases that one input from libFuzzer stands for.
    fn cases_from(&self, bytes: &[u8]) -> Vec<Self::Case>;

    /// The number of IR instructions in a case, if it is IR.
    fn instructions(_case: &Self::Case) -> u64 {
        0
    }

    /// One verdict for each case, in order. A case that kills the compiler does not affect the others' verdicts.
    fn judge(&self, session: &mut Self::Session, cases: &[Self::Case]) -> Result<Vec<Judged>>;

    /// As [`Self::judge`], for a caller that wants to know only which cases fail as `family`, and needs to be sure.
    fn judge_for(&self, session: &mut Self::Session, cases: &[Self::Case], _family: &Family) -> Result<Vec<Judged>> {
        self.judge(session, cases)
    }

    /// Whether `pass` may be among those that run on a case.
    fn runs_pass(&self, case: &Self::Case, pass: &str) -> bool {
        case.pass() == pass
    }

    /// Whether `pass` may run on any case.
    fn tests_pass(&self, _pass: &str) -> bool {
        true
    }

    /// Finds the guilty pass, if the case has more than one.
    fn isolate(&self, _: &mut Self::Session, _: &Self::Case, _: &Failure) -> Result<Option<Isolated<Self::Case>>> {
        Ok(None)
    }

    /// How many of `cases` each pipeline changed, and with `each_pass` also each pass that a pipeline lists. It takes
    /// `rewritten` from the verdicts on those that no pass changed.
    fn count_changes(
        &self,
        _: &mut Self::Session,
        _cases: &[Self::Case],
        _: &mut [Judged],
        _each_pass: bool,
    ) -> Result<Changes> {
        Ok(Changes::new())
    }

    /// How many cases were drawn again so far, as the model has no rule for them.
    fn unanswered(&self) -> u64 {
        0
    }

    /// The case as a file. With a failure, a test that fails while the bug lives and passes once it is fixed.
    fn reproducer(&self, case: &Self::Case, failure: Option<&Failure>) -> Reproducer;

    /// Judges the text of a [`Reproducer`] that any release of asfuzz saved, giving a failure in full detail.
    /// Fails with [`Refused`] or [`Unavailable`] where this toolchain cannot take it.
    fn judge_reproducer(&self, session: &mut Self::Session, text: &str) -> Result<Verdict>;

    /// A reproducer's text, changed if need be so that its test also fails where another release gives `failure`.
    fn also_forbid(reproducer: &str, _failure: &Failure) -> String {
        reproducer.to_owned()
    }

    /// A line that says what goes wrong in a minimal case.
    fn title(case: &Self::Case, failure: &Failure) -> String;
}

/// Fills `bytes` with the input for one case of a campaign, to be read through `arbitrary`.
pub fn entropy(seed: u64, index: u64, bytes: &mut [u8]) {
    fastrand::Rng::with_seed(FxBuildHasher.hash_one((fastrand::Rng::with_seed(seed).u64(..), index))).fill(bytes);
}
