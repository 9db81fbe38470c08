//! Says which pass and which known bug each failure in a given file is.

use anyhow::Result;
use smol_str::SmolStr;

use crate::campaign::triage::{Bugs, Sessions, Testbed, Triage};
use crate::checks::Setup;
use crate::checks::infer::{Examined, Infer, ModuleJudge};
use crate::findings::{CLANG, Finding, Record, catalogue};
use crate::judge::Failure;
use crate::model::pipeline;
use crate::toolchain::{Patience, Toolchain};

/// What is known of a failure beyond its verdict.
#[derive(Default)]
pub struct Identity {
    pub pass: SmolStr,
    /// The entry of the known bug that it is.
    pub bug: Option<Record>,
    /// The user has asked not to be failed for it: each of its bugs is in a `--known` folder.
    pub is_excused: bool,
}

pub struct Namer<'a> {
    toolchain: &'a Toolchain,
    setup: &'a Setup,
    uses_catalogue: bool,
    own: &'a [Finding],
    /// Started at the first failure, so that a right file pays nothing.
    triage: Option<(Triage<Infer>, Sessions<Infer>)>,
}

impl<'a> Namer<'a> {
    /// `own` are the bugs of the `--known` folders.
    pub fn new(toolchain: &'a Toolchain, setup: &'a Setup, uses_catalogue: bool, own: &'a [Finding]) -> Self {
        Self { toolchain, setup, uses_catalogue, own, triage: None }
    }

    /// The user's last, as triage prefers the later of two bugs that fit.
    fn known(&self) -> Vec<Finding> {
        [if self.uses_catalogue { catalogue::built_in() } else { Vec::new() }, self.own.to_vec()].concat()
    }

    /// Function number `index` of a module that `passes` ran on. A failure that does not show in that function alone is new.
    pub fn of_function(
        &mut self,
        module: &Examined,
        index: usize,
        passes: &str,
        failure: &Failure,
    ) -> Result<Identity> {
        let unknown =
            Identity { pass: pipeline::passes(passes).collect::<Vec<_>>().join(",").into(), ..Identity::default() };
        let Some(case) = module.case(index) else { return Ok(unknown) };
        let (triage, sessions) = match self.triage {
            Some(ref mut started) => started,
            None => {
                let judge = ModuleJudge::new(self.toolchain, self.setup)?;
                let engine = self.toolchain.engine(judge.engine, Patience::Screening, Vec::new());
                let testbed = Testbed::without_baseline(Infer::of_given_cases(judge, engine), self.toolchain);
                let (sessions, bugs) = (
                    testbed.sessions(Patience::Screening),
                    Bugs::expected::<Infer>(&self.known(), self.toolchain.release),
                );
                self.triage.insert((Triage::new(testbed, bugs), sessions))
            }
        };
        let Some((pass, bugs)) = triage.identify(sessions, case, &failure.family())? else { return Ok(unknown) };
        let is_own = |bug: &usize| self.own.contains(&triage.bugs[*bug].finding);
        let is_excused = !bugs.is_empty()
            && bugs.iter().filter(|bug| triage.bugs[**bug].record().contested == failure.contested).all(is_own);
        let entry = bugs.first().map(|bug| triage.bugs[*bug].record().clone());
        Ok(Identity { pass, bug: entry.map(|entry| self.root_of(entry)), is_excused })
    }

    fn root_of(&self, entry: Record) -> Record {
        let root = self.known().into_iter().rfind(|root| root.record.goes_by(entry.cause()));
        root.filter(|_| entry.duplicate_of.is_some()).map_or(entry, |root| root.record)
    }

    /// A trigger cannot be looked for in source, so only a known bug's own reproducer is named.
    pub fn of_source(&self, text: &str, failure: &Failure) -> Identity {
        let is_it = |known: &Finding| {
            known.has_program(text)
                && known.record.is_shown_by(failure)
                && known.record.may_fail_on(self.toolchain.release)
        };
        let entry = self.known().into_iter().rfind(is_it).map(|known| known.record);
        Identity {
            pass: CLANG.into(),
            bug: entry.map(|entry| self.root_of(entry)),
            is_excused: self.own.iter().any(is_it),
        }
    }
}
