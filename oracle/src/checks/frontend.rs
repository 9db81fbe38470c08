//! What the checks of clang share: the compiler, the dialects to ask it in, and the way from cases to batches.

use std::hash::Hash;

use anyhow::{Result, ensure};
use arbitrary::Unstructured;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{Reproducer, Setup, Unavailable, entropy};
use crate::generate::source::Dialect;
use crate::judge::{Judged, Kind, Verdict, diagnostics};
use crate::model::construct::Open;
use crate::model::{Reason, Release};
use crate::source::{Expect, LitTest, Mode, Snippet, Triple, suffix};
use crate::toolchain::clang::Clang;
use crate::toolchain::{Patience, Toolchain};

/// Enough input for any one case.
const CASE_BYTES: usize = 512;

/// Draws what the cases of a batch share.
type DrawFlags<F> = fn(&Dialect, &mut Unstructured) -> arbitrary::Result<F>;

type Draw<F, C> = fn(&Dialect, F, &mut Unstructured) -> arbitrary::Result<C>;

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
            verdict == Verdict::Right,
            "the clang of {toolchain} fails on an empty function in {mode}: {verdict:?}"
        );
        Ok(frontend)
    }

    /// A random case. Each run of `batch` indices shares a dialect and flags, so that it takes one process.
    pub fn case<F: Copy, C>(&self, (seed, index): (u64, u64), batch: u64, flags: DrawFlags<F>, draw: Draw<F, C>) -> C {
        let dialect = &self.dialects[((index / batch).wrapping_add(seed) % self.dialects.len() as u64) as usize];
        let (mut shared, mut own) = ([0; 8], [0; CASE_BYTES]);
        entropy(!seed, index / batch, &mut shared);
        entropy(seed, index, &mut own);
        let flags = flags(dialect, &mut Unstructured::new(&shared));
        flags.and_then(|flags| draw(dialect, flags, &mut Unstructured::new(&own))).expect("any bytes give a case")
    }

    /// The cases of one input from libFuzzer: a dialect and flags, then cases until the bytes run out.
    pub fn cases_from<F: Copy, C>(&self, bytes: &[u8], flags: DrawFlags<F>, draw: Draw<F, C>) -> Vec<C> {
        let mut input = Unstructured::new(bytes);
        let Ok(dialect) = input.choose(&self.dialects) else { return Vec::new() };
        let Ok(flags) = flags(dialect, &mut input) else { return Vec::new() };
        std::iter::from_fn(|| (!input.is_empty()).then(|| draw(dialect, flags, &mut input).ok())?).collect()
    }

    pub fn unanswered(&self) -> u64 {
        self.dialects.iter().map(Dialect::unanswered).sum()
    }

    /// Judges snippets by their diagnostics.
    pub fn diagnose(&self, flags: &[String], snippets: &[Snippet], patience: Patience) -> Result<Vec<Judged>> {
        let answers = self.clang.diagnose(flags, &snippets.iter().collect_vec(), patience)?;
        Ok(snippets.iter().zip(answers).map(|(snippet, answer)| diagnostics::judge(snippet, answer).into()).collect())
    }

    pub fn judge_test(&self, test: &LitTest, patience: Patience) -> Result<Verdict> {
        Ok(self.diagnose(&test.flags, std::slice::from_ref(&test.snippet), patience)?.remove(0).verdict)
    }
}

/// Judges together the cases that have the same `key`. `write` gives the question about a case, with names that end in
/// the given suffix, or the reason why there is none.
pub fn in_groups<C, K: Hash + Eq, Q>(
    cases: &[C],
    key: impl Fn(usize, &C) -> K,
    write: impl Fn(&C, &str) -> Result<Q, Open>,
    judge: impl Fn(K, &[Q]) -> Result<Vec<Judged>>,
) -> Result<Vec<Judged>> {
    let mut verdicts = vec![Judged::from(Verdict::Right); cases.len()];
    let mut groups: FxHashMap<K, (Vec<usize>, Vec<Q>)> = FxHashMap::default();
    for (index, case) in cases.iter().enumerate() {
        // A case alone reads as its reproducer does, and so does what clang says of it.
        match write(case, &if cases.len() == 1 { String::new() } else { suffix(index) }) {
            Ok(question) => groups.entry(key(index, case)).or_default().extend([(index, question)]),
            Err(reason) => verdicts[index] = Reason::NoRule(reason).into(),
        }
    }
    for (key, (indices, questions)) in groups {
        indices.into_iter().zip(judge(key, &questions)?).for_each(|(index, judged)| verdicts[index] = judged);
    }
    Ok(verdicts)
}

pub fn reproducer(mode: Mode, test: &LitTest, reason: &str) -> Reproducer {
    Reproducer { extension: mode.language.extension(), text: test.text(reason), command: test.command() }
}

pub fn title(kind: Kind, case: impl std::fmt::Display) -> String {
    let does = match kind {
        Kind::AcceptsInvalid => "accepts",
        Kind::RejectsValid => "refuses",
        Kind::WrongType => "gives the wrong type to",
        Kind::WrongOverload => "resolves wrongly",
        Kind::WrongNotes => "gives the wrong notes for",
        Kind::InvalidIr => "emits invalid IR for",
        Kind::Crash => "crashes on",
        Kind::Hang => "hangs on",
        _ => "miscompiles",
    };
    format!("clang {does} {case}")
}
