//! `asfuzz replay`: saved cases, run again.

use std::io::Write;
use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Result, ensure};
use itertools::Itertools;
use serde::Serialize;
use smol_str::SmolStr;

use super::flags::{Llvm, TargetFiles, load_findings};
use super::{Status, print_json};
use crate::campaign::replay::{State, replay};
use crate::checks::Setup;
use crate::findings::{CheckName, catalogue};
use crate::judge::Kind;
use crate::model::Release;
use crate::toolchain::Patience;

/// Run saved cases, and say which still fail, are fixed, or are back again
#[derive(Debug, clap::Args)]
pub struct Args {
    /// A campaign's folder for its new findings, a folder of findings, or one finding [default: the built-in catalogue]
    dir: Option<PathBuf>,
    #[command(flatten)]
    llvm: Llvm,
    #[command(flatten)]
    target_files: TargetFiles,
    /// Let a contested case or lost inference set the exit status
    #[arg(long)]
    strict: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Row<'a> {
    id: &'a str,
    check: CheckName,
    kind: Kind,
    title: &'a str,
    contested: bool,
    release: Release,
    state: State,
    /// The kind of failure, where that failure is not the finding's.
    #[serde(skip_serializing_if = "Option::is_none")]
    fails_as: Option<Kind>,
    /// Of the failure, be that the finding's or not.
    #[serde(skip_serializing_if = "Option::is_none")]
    signature: Option<SmolStr>,
}

pub fn run(args: &Args, out: &mut impl Write) -> Result<Status> {
    let started = Instant::now();
    let findings = args.dir.as_deref().map_or_else(|| Ok(catalogue::built_in()), load_findings)?;
    let setup = Setup { targets: args.target_files.targets()?, ..Setup::default() };
    let (mut rows, mut worse) = (Vec::new(), false);
    for toolchain in args.llvm.toolchains()? {
        for (finding, replayed) in findings.iter().zip(replay(&findings, &toolchain, &setup, Patience::Confirming)?) {
            let (record, release) = (&finding.record, toolchain.release);
            let Some((outcome, failure)) = replayed else { continue };
            let fails_as = failure.as_ref().filter(|failure| !record.is_shown_by(failure)).map(|failure| failure.kind);
            let (state, contested) = (State::of(record.expected_on(release), outcome), record.contested.is_some());
            let newly_broken = fails_as.is_some() && !record.may_fail_on(release);
            worse |= newly_broken || (state == State::BackAgain && (args.strict || !record.is_advisory()));
            rows.push(Row {
                id: &record.id,
                check: record.check,
                kind: record.kind,
                title: &record.title,
                contested,
                release,
                state,
                fails_as,
                signature: failure.map(|failure| failure.signature()),
            });
        }
    }
    ensure!(
        findings.is_empty() || !rows.is_empty(),
        "no case could be replayed: the toolchain has no program for them"
    );
    if args.json {
        print_json(out, &serde_json::json!({ "seconds": started.elapsed().as_secs_f64(), "findings": rows }))?;
    } else {
        for row in &rows {
            let instead = row
                .fails_as
                .and(row.signature.as_ref())
                .map(|signature| format!(" (fails as {signature})"))
                .unwrap_or_default();
            writeln!(out, "LLVM {}  {:<14} {}{instead}", row.release, row.state.to_string(), row.id)?;
        }
        let counts = rows.iter().map(|row| row.state.to_string().to_lowercase()).sorted().dedup_with_count();
        writeln!(out, "{} replayed{}", rows.len(), counts.map(|(count, state)| format!(", {count} {state}")).join(""))?;
    }
    Ok(Status::findings_if(worse))
}
