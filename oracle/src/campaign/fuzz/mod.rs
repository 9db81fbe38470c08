//! A check as a libFuzzer target. It runs on past known bugs, and at a new one saves the finding and panics.
//!
//! An input always stands for the same cases, so nothing is steered: a known bug is recognised after it is hit. The
//! exception is LLVM in process, which must not be given what is known to kill it.

mod environment;
mod screen;

use std::collections::VecDeque;
use std::fmt;
use std::hash::BuildHasher;
use std::marker::PhantomData;
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result, bail};
use arbitrary::{Arbitrary, Unstructured};
use rustc_hash::FxBuildHasher;

use self::environment::Environment;
use self::screen::Screened;
use super::Options;
use super::health::ensure_still_works;
use super::triage::{Bugs, Explanation, Hit, Sessions, Testbed, Triage};
use crate::checks::Check;
use crate::findings::{Finding, hash_in_letters};
use crate::judge::Kind;
use crate::report::draft_issue;
use crate::toolchain::Patience;

/// After this many inputs in a row without one agreement, the toolchain is probed again.
const SUSPICIOUS_INPUTS: u32 = 100;

/// One input in this many has one of its old hits reduced, to see whether it is something else.
const INPUTS_TO_AN_AUDIT: u32 = 64;

/// The bytes of one input. Its `Debug` form, which `cargo fuzz fmt` prints, is the programs that it stands for.
pub struct Input<'a, C>(&'a [u8], PhantomData<C>);

pub struct FuzzTarget<C: Check>(Mutex<Option<Running<C>>>);

struct Running<C: Check> {
    options: Options,
    strict: bool,
    triage: Triage<Screened<C>>,
    sessions: Sessions<Screened<C>>,
    inputs_since_agreement: u32,
}

impl<'a, C> Arbitrary<'a> for Input<'a, C> {
    fn arbitrary(bytes: &mut Unstructured<'a>) -> arbitrary::Result<Self> {
        Ok(Self(bytes.bytes(bytes.len())?, PhantomData))
    }
}

impl<C: Check> fmt::Debug for Input<'_, C> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut running = or_exit(Running::<C>::open());
        let cases = or_exit(running.cases_to_show(self.0));
        cases.iter().try_for_each(|case| writeln!(f, "{}", running.triage.testbed.check.reproducer(case, None).text))
    }
}

impl<C: Check> FuzzTarget<C> {
    pub const fn new() -> Self {
        Self(Mutex::new(None))
    }

    /// Starts the compiler, so that the first input is not taken for a slow one.
    pub fn start(&self) {
        let running = or_exit(Running::open());
        let Options { toolchains, out, .. } = &running.options;
        eprintln!("INFO: asfuzz: fuzzing {}; findings go to {}", toolchains[0].build, out.0.display());
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = Some(running);
    }

    /// Panics at a new bug.
    pub fn run(&self, input: &Input<C>) {
        let mut state = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let running = or_exit(state.as_mut().context("the fuzz target was not started"));
        let Some(finding) = or_exit(running.first_new_bug(input.0)) else { return };
        let (id, folder) = (&finding.record.id, running.options.out.folder(false));
        // The report may quote a compiler's own token or assertion. libFuzzer goes by the first token, and ClusterFuzz by
        // the last assertion.
        eprintln!("\nDEDUP_TOKEN: {id}\n\n{}\nSaved in {}\n", draft_issue(&finding), folder.path_of(id).display());
        panic!("assertion failed: FuzzerHash={} {}", fuzzer_hash(id), finding.record.kind);
    }
}

impl<C: Check> Default for FuzzTarget<C> {
    fn default() -> Self {
        Self::new()
    }
}

impl<C: Check> Running<C> {
    fn open() -> Result<Self> {
        let environment = Environment::read()?;
        let mut options = environment.options()?;
        let fatal = screen::take_fatal_bugs::<C>(&mut options);
        let mut testbed = Testbed::<Screened<C>>::open(&options.toolchains[0], None, &options.setup)?;
        let mut sessions = testbed.sessions(Patience::Screening);
        let bugs = Bugs::open(&options.known, &testbed, &mut sessions)?;
        testbed.check.fatal = fatal;
        options.out.sweep();
        let (strict, triage) = (environment.is_set("ASFUZZ_STRICT"), Triage::new(testbed, bugs));
        Ok(Self { options, strict, triage, sessions, inputs_since_agreement: 0 })
    }

    /// Those of an input's cases that fail in a new way, or else all. In process, judging them could be fatal.
    fn cases_to_show(&mut self, bytes: &[u8]) -> Result<Vec<C::Case>> {
        let cases = self.triage.testbed.check.cases_from(bytes);
        if self.triage.testbed.toolchain.in_process {
            return Ok(cases);
        }
        // A fixed bug that is back stops the target too.
        self.triage.bugs.take_out(|bug| !bug.known);
        let verdicts = self.triage.testbed.judge(&mut self.sessions, &cases, None)?;
        let mut new = self.triage.explain(&mut self.sessions, Hit::among(cases.clone(), verdicts))?.unexplained;
        // Reduction settles most doubts in favour of the old bug.
        if new.iter().any(|hit| !hit.is_in_doubt) {
            new.retain(|hit| !hit.is_in_doubt);
        }
        Ok(if new.is_empty() { cases } else { new.into_iter().map(|hit| hit.case).collect() })
    }

    /// Saves every new bug that the input shows, and returns the first that is a reason to stop.
    fn first_new_bug(&mut self, bytes: &[u8]) -> Result<Option<Finding>> {
        let Self { options, strict, triage, sessions, inputs_since_agreement } = self;
        let cases = triage.testbed.check.cases_from(bytes);
        let verdicts = triage.testbed.judge(sessions, &cases, None)?;
        let agrees = verdicts.iter().any(|judged| judged.verdict.passes());
        *inputs_since_agreement = if agrees { 0 } else { (*inputs_since_agreement + 1) % SUSPICIOUS_INPUTS };
        let own_fault = verdicts.iter().find_map(|judged| judged.verdict.own_fault()).cloned();
        let Explanation { old: mut hits, unexplained, mut samples } =
            triage.explain(sessions, Hit::among(cases, verdicts))?;
        let mut queue = VecDeque::from(unexplained);
        if !queue.is_empty() || own_fault.is_some() || *inputs_since_agreement == SUSPICIOUS_INPUTS - 1 {
            ensure_still_works::<C>(&options.toolchains[0], &options.setup)?;
        }
        while !queue.is_empty() {
            hits.extend(triage.adopt(sessions, &mut queue)?);
        }
        // By the input alone, so that an artifact shows the same again.
        let mut dice = fastrand::Rng::with_seed(FxBuildHasher.hash_one(bytes));
        samples.retain(|(_, hit)| !matches!(hit.failure.kind, Kind::Crash | Kind::Hang));
        if !samples.is_empty() && dice.u32(..INPUTS_TO_AN_AUDIT) == 0 {
            hits.extend(triage.audit(sessions, samples.swap_remove(dice.usize(..samples.len())).1)?);
        }
        hits.retain(|hit| !triage.bugs[hit.bug].known);
        for hit in &hits {
            triage.bugs.count(hit.bug, &options.out, 0.0)?;
        }
        let mut new = hits.iter().map(|hit| &triage.bugs[triage.bugs.root_of(hit.bug)].finding);
        match (new.find(|finding| !finding.record.is_advisory() || *strict), own_fault) {
            (None, Some(fault)) => bail!("{fault}"),
            (finding, _) => Ok(finding.cloned()),
        }
    }
}

/// A toolchain that cannot be used is no bug of the compiler's, and must not look like a crash.
fn or_exit<T>(result: Result<T>) -> T {
    result.unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        crate::toolchain::process::exit_at_once(2)
    })
}

/// ClusterFuzz ignores digits and cuts a line at 80 characters, so an id will not do.
fn fuzzer_hash(id: &str) -> String {
    hash_in_letters(id, 16)
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    #[test]
    fn each_catalogued_bug_has_a_signature_of_its_own_without_digits() {
        let hashes = crate::findings::catalogue::built_in().into_iter().map(|it| fuzzer_hash(&it.record.id));
        let hashes = hashes.collect_vec();
        assert!(hashes.iter().all_unique() && hashes.concat().bytes().all(|byte| byte.is_ascii_lowercase()));
    }
}
