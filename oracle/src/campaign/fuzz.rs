//! A check as a libFuzzer target. It runs on past known bugs, and at a new one saves the finding and panics.
//!
//! It reads `ASFUZZ_LLVM`, `ASFUZZ_OUT`, `ASFUZZ_PASSES`, `ASFUZZ_KNOWN`, `ASFUZZ_NO_KNOWN` and `ASFUZZ_STRICT`. An input
//! always stands for the same cases, so nothing is steered: a known bug is recognised after it is hit.

use std::collections::VecDeque;
use std::marker::PhantomData;
use std::sync::{Mutex, PoisonError};
use std::{env, fmt};

use anyhow::{Context, Result};
use arbitrary::{Arbitrary, Unstructured};

use super::triage::{Hit, Sessions, Triage};
use super::{Options, Out, Shard};
use crate::checks::{Check, Setup};
use crate::findings::{Finding, Folder, catalogue};
use crate::report::draft_issue;
use crate::toolchain::select;

/// The bytes of one input. Its `Debug` form, which `cargo fuzz fmt` prints, is the program.
pub struct Input<'a, C>(&'a [u8], PhantomData<C>);

pub struct FuzzTarget<C: Check>(Mutex<Option<(Triage<C>, Sessions<C>)>>);

impl<'a, C> Arbitrary<'a> for Input<'a, C> {
    fn arbitrary(bytes: &mut Unstructured<'a>) -> arbitrary::Result<Self> {
        Ok(Self(bytes.bytes(bytes.len())?, PhantomData))
    }
}

impl<C: Check> fmt::Debug for Input<'_, C> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match options().and_then(|options| C::new(&options.toolchains[0], &options.setup)) {
            Ok(check) => check
                .cases_from(self.0)
                .iter()
                .try_for_each(|case| writeln!(f, "{}", check.reproducer(case, None).text)),
            Err(error) => write!(f, "{error:#}"),
        }
    }
}

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty() && value != "0")
}

fn options() -> Result<Options> {
    let mut known = if variable("ASFUZZ_NO_KNOWN").is_some() { Vec::new() } else { catalogue::built_in() };
    for folder in
        env::split_paths(&variable("ASFUZZ_KNOWN").unwrap_or_default()).filter(|path| !path.as_os_str().is_empty())
    {
        known.extend(Folder(folder).load()?.into_iter().collect::<Result<Vec<Finding>>>()?);
    }
    Ok(Options {
        toolchains: vec![select(variable("ASFUZZ_LLVM").as_deref())?],
        baseline: None,
        checks: Vec::new(),
        setup: Setup { passes: variable("ASFUZZ_PASSES").into_iter().collect(), ..Setup::default() },
        known,
        time: None,
        cases: None,
        seed: 0,
        jobs: 1,
        shard: Shard { index: 0, count: 1 },
        out: Out(variable("ASFUZZ_OUT").unwrap_or("asfuzz-out".into()).into()),
    })
}

impl<C: Check> FuzzTarget<C> {
    pub const fn new() -> Self {
        Self(Mutex::new(None))
    }

    /// Starts the compiler and tries the known bugs on it, so that the first input is not taken for a slow one.
    pub fn start(&self) {
        let opened = or_exit(options().and_then(|options| Triage::open(&options.toolchains[0], &options)));
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = Some(opened);
    }

    /// Panics at a new bug.
    pub fn run(&self, input: &Input<C>) {
        if let Some((finding, folder)) = or_exit(self.judge(input.0)) {
            eprintln!("\n{}\nSaved in {}\n", draft_issue(&finding), folder.path_of(&finding.record.id).display());
            // libFuzzer tells bugs apart by the first line, and ClusterFuzz by the second, in which it ignores digits.
            eprintln!("DEDUP_TOKEN: {}", finding.record.id);
            panic!("assertion failed: FuzzerHash={} {}", in_letters(&finding.record.id), finding.record.kind);
        }
    }

    /// The first new bug that the input shows, and where it is saved.
    fn judge(&self, bytes: &[u8]) -> Result<Option<(Finding, Folder)>> {
        let mut state = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let (triage, sessions) = state.as_mut().context("the fuzz target was not started")?;
        let cases = triage.check.cases_from(bytes);
        let verdicts = triage.check.judge(&mut sessions.own, &cases)?;
        let hits = cases
            .into_iter()
            .zip(verdicts)
            .filter_map(|(case, judged)| Some(Hit::new(case, judged.verdict.into_failure()?)));
        let explanation = triage.explain(sessions, hits.collect())?;
        let (mut bugs, mut queue) = (explanation.old, VecDeque::from(explanation.unexplained));
        while !queue.is_empty() {
            bugs.extend(triage.adopt(sessions, &mut queue)?);
        }
        bugs.retain(|(bug, _)| !triage.bugs[*bug].known);
        for (bug, kind) in &bugs {
            triage.count(*bug, *kind, 0.0)?;
        }
        let mut new = bugs.iter().map(|(bug, _)| &triage.bugs[*bug].finding);
        let stopping = new.find(|finding| finding.record.contested.is_none() || variable("ASFUZZ_STRICT").is_some());
        Ok(stopping.map(|finding| (finding.clone(), triage.out.folder(false))))
    }
}

impl<C: Check> Default for FuzzTarget<C> {
    fn default() -> Self {
        Self::new()
    }
}

/// A toolchain that cannot be used is no bug of the compiler's, and must not look like a crash.
fn or_exit<T>(result: Result<T>) -> T {
    result.unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        crate::toolchain::process::exit_at_once(2)
    })
}

/// An id with letters for its digits and nothing for its punctuation.
fn in_letters(id: &str) -> String {
    let letter = |c: char| c.to_digit(10).map_or(c, |digit| char::from(b'A' + digit as u8));
    id.chars().filter(char::is_ascii_alphanumeric).map(letter).collect()
}
