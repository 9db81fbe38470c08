//! Gathers and prints the verdicts on the functions of given files, for `check` and `compare`.

use std::io::Write;
use std::time::Instant;

use anyhow::Result;

use super::{Status, print_json};
use crate::campaign::{Seen, Summary};
use crate::checks::infer::Checked;
use crate::findings::CheckName;
use crate::judge::Verdict;
use crate::report::describe_failure;

#[derive(Debug, clap::Args)]
pub struct Output {
    /// Let a contested finding set the exit status
    #[arg(long)]
    strict: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub struct Verdicts {
    summary: Summary,
    started: Instant,
}

impl Verdicts {
    pub fn new() -> Self {
        Self { summary: Summary::default(), started: Instant::now() }
    }

    pub fn note(&mut self, note: Option<String>) {
        self.summary.notes.extend(note);
    }

    /// `on` says where it was judged, such as ` on LLVM 22`, or is empty.
    pub fn add(&mut self, check: CheckName, file: &str, on: &str, functions: Vec<Checked>) {
        self.summary.checks.entry(check).or_default();
        for Checked { name, instructions, judged } in functions {
            self.summary.checks.entry(check).or_default().count(&judged, instructions);
            let place = format!("@{name} in {file}{on}");
            let failure = match judged.verdict {
                Verdict::Agree => continue,
                Verdict::Undecided(reason) => {
                    self.summary.notes.push(format!("undecided: {place}: {reason}"));
                    continue;
                }
                Verdict::Fail(failure) => *failure,
            };
            // Real code is full of contested operations, so each kind is one finding.
            let (id, title) = match &failure.contested {
                Some(operation) => (
                    format!("{check}.{}.{operation}", failure.kind),
                    format!("contested ({operation}), first in {place}"),
                ),
                None => (format!("{check}.{}:{place}", failure.kind), format!("{} in {place}", failure.kind)),
            };
            let seen = Seen {
                id,
                check,
                kind: failure.kind,
                title,
                known: false,
                contested: failure.contested.is_some(),
                repro: file.into(),
                hits: 1,
                first_seen_s: self.started.elapsed().as_secs_f64(),
                expected: failure.expected,
                actual: failure.actual,
                witness: failure.witness,
            };
            if seen.contested { self.summary.see(seen) } else { self.summary.findings.push(seen) }
        }
    }

    pub fn print(mut self, output: &Output, out: &mut impl Write) -> Result<Status> {
        self.summary.finish(self.started.elapsed());
        let summary = self.summary;
        let status = Status::findings_if(summary.has_new_findings(output.strict));
        if output.json {
            return print_json(out, &summary).map(|()| status);
        }
        for seen in &summary.findings {
            if seen.contested && !output.strict {
                writeln!(out, "note: {}, of {} such functions; --strict shows its witness", seen.title, seen.hits)?;
            } else {
                let details = describe_failure(&seen.expected, &seen.actual, seen.witness.as_ref());
                writeln!(out, "{}\n  {}\n", seen.title, details.replace('\n', "\n  "))?;
            }
        }
        summary.notes.iter().try_for_each(|note| writeln!(out, "{note}"))?;
        let [cases, undecided] = [|it: &crate::campaign::Tally| it.cases, |it: &crate::campaign::Tally| it.undecided]
            .map(|field| summary.checks.values().map(field).sum::<u64>());
        let hits = |contested: bool| {
            summary.findings.iter().filter(|seen| seen.contested == contested).map(|seen| seen.hits).sum::<u64>()
        };
        let right = cases - undecided - hits(false) - hits(true);
        writeln!(
            out,
            "{cases} functions: {right} right, {} wrong, {} contested, {undecided} undecided",
            hits(false),
            hits(true)
        )?;
        Ok(status)
    }
}
