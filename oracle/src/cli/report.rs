//! `asfuzz report`: campaigns merged, and their reports.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use itertools::Itertools;

use super::{Status, complain};
use crate::findings::Out;
use crate::report::{Merged, Overview, write_reports};

/// Merge campaigns, and write index.html, junit.xml and summary.md
#[derive(Debug, clap::Args)]
pub struct Args {
    /// A campaign's folder, a folder of findings, or one finding
    #[arg(required = true, value_name = "DIR")]
    dirs: Vec<PathBuf>,
    /// The campaign's folder to merge them into [default: the first DIR if it is one, or else asfuzz-report]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Let a contested finding or lost inference set the exit status
    #[arg(long)]
    strict: bool,
}

pub fn run(args: &Args, out: &mut impl Write) -> Result<Status> {
    let first = args.dirs.first().filter(|dir| Out(dir.into()).exists());
    let into = Out(args.out.as_ref().or(first).cloned().unwrap_or("asfuzz-report".into()));
    let mut merged = Merged::default();
    let sources = into.exists().then_some(&into.0).into_iter().chain(&args.dirs);
    sources.unique_by(|dir| dir.canonicalize().ok()).try_for_each(|dir| merged.add(dir))?;
    merged.damaged.iter().for_each(complain);
    merged.save(&into)?;
    let overview = Overview::of(&merged, args.strict);
    let index = write_reports(&overview, &into.0)?;
    for bug in overview.bugs.iter().filter(|bug| !bug.known) {
        writeln!(out, "{:<10} {}", bug.state(), bug.record().id)?;
    }
    writeln!(out, "{}. The report is {}", overview.headline(), index.display())?;
    Ok(Status::findings_if(overview.bugs.iter().any(|bug| overview.fails_ci(bug))))
}

/// Writes the reports of the folder that a run has just used, and returns the page's path. Damage that an earlier run
/// left is named in them.
pub fn refresh(folder: &Out, strict: bool) -> Result<PathBuf> {
    let mut merged = Merged::default();
    merged.add(&folder.0)?;
    write_reports(&Overview::of(&merged, strict), &folder.0)
}
