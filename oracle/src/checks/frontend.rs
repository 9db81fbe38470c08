//! What the checks of clang share: the compiler, the dialects to ask it in, and the way from cases to batches.

use anyhow::{Result, ensure};
use arbitrary::Unstructured;
use itertools::Itertools;

use super::{Reproducer, Setup, Unavailable, entropy};
use crate::generate::source::Dialect;
use crate::judge::{Judged, Verdict, diagnostics};
use crate::model::Release;
use crate::source::{Expect, LitTest, Mode, Snippet, Triple};
use crate::toolchain::clang::Clang;
use crate::toolchain::{Patience, Toolchain};

/// Enough input for any one case.
const CASE_BYTES: usize = 48;

pub struct Frontend {
    pub clang: Clang,
    pub release: Release,
    pub dialects: Vec<Dialect>,
}

impl Frontend {
    pub fn new(toolchain: &Toolchain, setup: &Setup, suits: impl Fn(Mode) -> bool) -> Result<Self> {
        let clang = Clang::of(toolchain).ok_or_else(|| Unavailable(format!("{toolchain} has no clang")))?;
        let triples: Vec<Triple> = setup.triples.iter().filter_map(|triple| triple.parse().ok()).collect();
        let wanted = |mode: Mode| suits(mode) && (setup.triples.is_empty() || triples.contains(&mode.triple));
        let releases = setup.baseline.into_iter().chain([toolchain.release]).collect_vec();
        let frontend = Self { clang, release: toolchain.release, dialects: Dialect::all(&releases, wanted) };
        let first = frontend.dialects.first();
        let mode = first.ok_or_else(|| Unavailable(format!("it has no case for {}", setup.triples.join(" or "))))?.mode;
        let mut snippet = Snippet::default();
        snippet.push("void test(void) {}".into(), Expect::Accepted);
        let verdict = frontend.judge_test(&LitTest { flags: mode.flags(), snippet }, Patience::Confirming)?;
        ensure!(
            verdict == Verdict::Agree,
            "the clang of {toolchain} fails on an empty function in {mode}: {verdict:?}"
        );
        Ok(frontend)
    }

    /// A random case. Each run of `batch` indices has one dialect, so that it takes one process.
    pub fn case<C>(
        &self,
        (seed, index): (u64, u64),
        batch: u64,
        draw: impl Fn(&Dialect, &mut Unstructured) -> arbitrary::Result<C>,
    ) -> C {
        let turn = (index / batch).wrapping_add(seed) % self.dialects.len() as u64;
        let mut bytes = [0; CASE_BYTES];
        entropy(seed, index, &mut bytes);
        draw(&self.dialects[turn as usize], &mut Unstructured::new(&bytes)).expect("any bytes give a case")
    }

    /// The cases of one input from libFuzzer: a dialect, then cases in it until the bytes run out.
    pub fn cases_from<C>(
        &self,
        bytes: &[u8],
        draw: impl Fn(&Dialect, &mut Unstructured) -> arbitrary::Result<C>,
    ) -> Vec<C> {
        let mut input = Unstructured::new(bytes);
        let Ok(dialect) = input.choose(&self.dialects) else { return Vec::new() };
        std::iter::from_fn(|| (!input.is_empty()).then(|| draw(dialect, &mut input).ok())?).collect()
    }

    /// Judges cases by clang's diagnostics, in one process for each value of `flags`. `write` gives a case's snippet,
    /// with names that end in the given suffix, or the reason why it cannot be judged.
    pub fn judge<C>(
        &self,
        cases: &[C],
        patience: Patience,
        mode: impl Fn(&C) -> Mode,
        write: impl Fn(&C, &str) -> Result<Snippet, &'static str>,
    ) -> Result<Vec<Judged>> {
        let mut verdicts = vec![Judged::from(Verdict::Agree); cases.len()];
        for (mode, group) in cases.iter().enumerate().into_group_map_by(|(_, case)| mode(case)) {
            let mut asked = Vec::new();
            for (index, case) in group {
                match write(case, &index.to_string()) {
                    Ok(snippet) => asked.push((index, snippet)),
                    Err(reason) => verdicts[index] = Verdict::Undecided(reason.into()).into(),
                }
            }
            if asked.is_empty() {
                continue;
            }
            let snippets = asked.iter().map(|(_, snippet)| snippet).collect_vec();
            for ((index, snippet), answer) in
                asked.iter().zip(self.clang.diagnose(&mode.flags(), &snippets, patience)?)
            {
                verdicts[*index] = diagnostics::judge(snippet, answer).into();
            }
        }
        Ok(verdicts)
    }

    pub fn judge_test(&self, test: &LitTest, patience: Patience) -> Result<Verdict> {
        let answer = self.clang.diagnose(&test.flags, &[&test.snippet], patience)?.remove(0);
        Ok(diagnostics::judge(&test.snippet, answer))
    }
}

pub fn reproducer(mode: Mode, snippet: Snippet, reason: &str) -> Reproducer {
    let test = LitTest { flags: mode.flags(), snippet };
    Reproducer { extension: mode.language.extension(), text: test.text(reason), command: test.command() }
}
