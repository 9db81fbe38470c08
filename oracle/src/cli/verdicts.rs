//! Gathers and prints the verdicts on the functions of given files, for `check` and `compare`.

use std::collections::BTreeMap;
use std::io::Write;
use std::time::Instant;

use anyhow::{Result, anyhow, bail};
use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::Serialize;
use smol_str::SmolStr;

use super::naming::Identity;
use super::{Status, complain, print_json};
use crate::campaign::{Seen, Summary};
use crate::checks::infer::{Checked, pipeline_label};
use crate::findings::{self, CheckName, Record};
use crate::judge::baseline::{OnBaseline, worsen};
use crate::judge::{Failure, Verdict};
use crate::model::Release;
use crate::report::describe_failure;
use crate::toolchain::Toolchain;

#[derive(Debug, clap::Args)]
pub struct Output {
    /// Let a contested finding or lost inference set the exit status
    #[arg(long)]
    strict: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

/// Where functions were judged.
pub struct Place<'a> {
    pub check: CheckName,
    pub file: &'a str,
    pub toolchain: Option<&'a Toolchain>,
    /// The pipeline, or the command of clang.
    pub ran: &'a str,
    pub target: &'a str,
}

#[derive(Serialize)]
struct Function {
    name: SmolStr,
    verdict: &'static str,
    file: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    release: Option<Release>,
    #[serde(skip_serializing_if = "str::is_empty")]
    passes: SmolStr,
    changed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    at: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    finding: Option<String>,
}

/// A failure, or all of one contested kind.
struct Found {
    seen: Seen,
    bug: Option<Record>,
    is_on_baseline: bool,
    is_excused: bool,
}

pub struct Verdicts {
    summary: Summary,
    functions: Vec<Function>,
    found: Vec<Found>,
    /// For each pipeline on each toolchain, how many functions it changed and how many it was given.
    ran: BTreeMap<String, (u64, u64)>,
    started: Instant,
}

impl Verdicts {
    pub fn new(toolchains: &[Toolchain], baseline: Option<&Toolchain>) -> Self {
        let (functions, found, ran) = Default::default();
        Self { summary: Summary::of(toolchains, baseline), functions, found, ran, started: Instant::now() }
    }

    pub fn note(&mut self, note: Option<String>) {
        self.summary.notes.extend(note);
    }

    /// `identify` is given a failure and the number of its function.
    pub fn add(
        &mut self,
        place: &Place,
        functions: &[Checked],
        on_baseline: &[Checked],
        mut identify: impl FnMut(usize, &Failure) -> Result<Identity>,
    ) -> Result<()> {
        let on_baseline: FxHashMap<_, _> = on_baseline.iter().map(|it| (&it.name, &it.judged)).collect();
        let on = place.toolchain.map(|toolchain| format!(" on {toolchain}")).unwrap_or_default();
        let changed = functions.iter().filter(|it| it.judged.rewritten).count() as u64;
        let tally = self.summary.checks.entry(place.check).or_default();
        if place.toolchain.is_some() {
            let counts = self.ran.entry(format!("{}{on}", place.ran)).or_default();
            *counts = (counts.0 + changed, counts.1 + functions.len() as u64);
            if place.check == CheckName::Infer {
                *tally.changed_by.entry(pipeline_label(place.ran).into()).or_default() += changed;
            }
        }
        for (index, Checked { name, instructions, judged }) in functions.iter().enumerate() {
            let (mut judged, theirs) = (judged.clone(), on_baseline.get(name));
            theirs.iter().for_each(|theirs| worsen(&mut judged, theirs));
            self.summary.checks.entry(place.check).or_default().count(&judged, *instructions);
            let whereabouts = format!("@{name} in {}{on}", place.file);
            let mut function = Function {
                name: name.clone(),
                verdict: judged.verdict.name(),
                file: place.file.to_owned(),
                release: place.toolchain.map(|toolchain| toolchain.release),
                passes: place.ran.into(),
                changed: judged.rewritten,
                reason: None,
                at: None,
                finding: None,
            };
            match judged.verdict {
                Verdict::Right | Verdict::Valid => {}
                Verdict::Undecided(doubt) => {
                    self.summary.notes.push(format!("undecided: {whereabouts}: {doubt}"));
                    if doubt.reason.is_our_fault() {
                        complain(&anyhow!("{whereabouts}: {doubt}"));
                    }
                    (function.reason, function.at) = (Some(doubt.reason.into()), doubt.at);
                }
                Verdict::Fail(failure) => {
                    let is_on_baseline = theirs.is_some_and(|it| OnBaseline::of(&failure, &it.verdict).excuses());
                    let found =
                        self.found(place, &whereabouts, *failure, is_on_baseline, |failure| identify(index, failure))?;
                    function.finding = Some(found.seen.id.clone());
                }
            }
            self.functions.push(function);
        }
        Ok(())
    }

    fn found(
        &mut self,
        place: &Place,
        whereabouts: &str,
        failure: Failure,
        is_on_baseline: bool,
        identify: impl FnOnce(&Failure) -> Result<Identity>,
    ) -> Result<&Found> {
        // Real code is full of contested operations, so each kind is one finding.
        let is_its_kind = |it: &Found| it.seen.signature == failure.signature() && it.is_on_baseline == is_on_baseline;
        if let Some(index) = failure.contested.as_ref().and_then(|_| self.found.iter().position(is_its_kind)) {
            self.found[index].seen.hits += 1;
            return Ok(&self.found[index]);
        }
        let (Identity { pass, bug, is_excused }, check, kind) = (identify(&failure)?, place.check, failure.kind);
        let (id, title) = match &failure.contested {
            Some(operation) => {
                (format!("{check}.{kind}.{operation}"), format!("contested ({operation}), first in {whereabouts}"))
            }
            None => (format!("{check}.{kind}:{whereabouts}"), format!("{kind} in {whereabouts}")),
        };
        let seen = Seen {
            id: bug.as_ref().map_or(id, |bug| bug.id.clone()),
            check,
            kind,
            title,
            pass,
            target: place.target.into(),
            signature: failure.signature(),
            known: bug.is_some() || is_on_baseline,
            contested: failure.contested.is_some(),
            repro: place.file.into(),
            hits: 1,
            first_seen_s: self.started.elapsed().as_secs_f64(),
            expected: failure.expected,
            actual: failure.actual,
            witness: failure.witness,
        };
        let is_no_bug = bug.as_ref().is_some_and(|bug| bug.status == findings::Status::NotABug);
        Ok(self.found.push_mut(Found {
            seen,
            bug,
            is_on_baseline,
            is_excused: is_excused || is_on_baseline || is_no_bug,
        }))
    }

    pub fn print(mut self, output: &Output, out: &mut impl Write) -> Result<Status> {
        self.found.sort_by_key(|it| (it.is_excused, it.seen.contested, it.seen.kind));
        self.summary.finish(self.started.elapsed());
        self.summary.findings = self.found.iter().map(|it| it.seen.clone()).collect();
        if output.json {
            #[derive(Serialize)]
            struct Whole<'a> {
                #[serde(flatten)]
                summary: &'a Summary,
                functions: &'a [Function],
            }
            print_json(out, &Whole { summary: &self.summary, functions: &self.functions })?;
        } else {
            self.print_text(output.strict, out)?;
        }
        if self.functions.iter().all(|function| function.reason.is_some()) {
            bail!("no function was judged");
        }
        Ok(Status::findings_if(self.found.iter().any(|it| !it.is_excused && (output.strict || !it.seen.is_advisory()))))
    }

    fn print_text(&self, strict: bool, out: &mut impl Write) -> Result<()> {
        for found @ Found { seen, .. } in &self.found {
            if seen.contested && !strict {
                writeln!(out, "note: {}, of {} such functions; --strict shows its witness", seen.title, seen.hits)?;
            } else {
                let details = describe_failure(&seen.expected, &seen.actual, seen.witness.as_ref());
                writeln!(out, "{}\n  {}\n", seen.title, [details, found.standing()].concat().replace('\n', "\n  "))?;
            }
        }
        self.summary.notes.iter().try_for_each(|note| writeln!(out, "{note}"))?;
        for (what, (changed, all)) in &self.ran {
            let effect = if what.starts_with("clang") {
                String::new()
            } else {
                format!(": it changed {changed} of {all} functions")
            };
            writeln!(out, "Ran {what}{effect}.")?;
        }
        let counts = self.functions.iter().counts_by(|function| function.verdict);
        let shown =
            ["right", "wrong", "contested", "undecided"].into_iter().chain(counts.get("valid").map(|_| "valid"));
        let each = shown.map(|verdict| format!("{} {verdict}", counts.get(verdict).unwrap_or(&0))).join(", ");
        Ok(writeln!(out, "{} functions: {each}", self.functions.len())?)
    }
}

impl Found {
    /// The lines that say which pass and which bug it is, each after a line break.
    fn standing(&self) -> String {
        let mut lines = Vec::new();
        lines.extend((!self.seen.pass.is_empty()).then(|| format!("Pass:     {}", self.seen.pass)));
        if let Some(bug) = &self.bug {
            lines.push(format!("Known as: {} ({})", bug.id, bug.status));
            lines.extend([&bug.title].into_iter().chain(&bug.upstream).map(|line| format!("          {line}")));
        }
        lines.extend(self.is_on_baseline.then(|| "It fails on the baseline too.".to_owned()));
        lines.iter().map(|line| format!("\n{line}")).collect()
    }
}
