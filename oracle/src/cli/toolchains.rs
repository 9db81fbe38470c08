//! `asfuzz toolchains`: what was found, and what each can do.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use itertools::Itertools;
use rayon::prelude::*;
use serde::Serialize;

use super::flags::Llvm;
use super::{Status, print_json};
use crate::campaign::newer_than_model;
use crate::checks::{Check, Setup, with_check};
use crate::findings::CheckName;
use crate::model::Release;
use crate::toolchain::{Toolchain, discover};

/// List the builds of LLVM that were found, and the checks that each can run
#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(flatten)]
    llvm: Llvm,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Entry<'a> {
    release: Release,
    build: &'a str,
    clang: &'a Option<PathBuf>,
    opt: &'a Option<PathBuf>,
    library: &'a Option<PathBuf>,
    checks: Vec<CheckName>,
    notes: Vec<String>,
}

fn entry(toolchain: &Toolchain) -> Entry<'_> {
    let attempt = |&name: &CheckName| {
        let opened = with_check!(name, C => C::new(toolchain, &Setup::default()).map(drop));
        opened.map(|()| name).map_err(|error: anyhow::Error| format!("no {name}: {error:#}"))
    };
    let (checks, mut notes): (Vec<_>, Vec<_>) =
        <CheckName as clap::ValueEnum>::value_variants().iter().map(attempt).partition_result();
    notes.extend(newer_than_model(toolchain));
    let Toolchain { release, build, clang, opt, library, .. } = toolchain;
    Entry { release: *release, build, clang, opt, library, checks, notes }
}

pub fn run(args: &Args, out: &mut impl Write) -> Result<Status> {
    let mut toolchains = if args.llvm.llvm.is_empty() { discover() } else { Vec::new() };
    if toolchains.is_empty() {
        toolchains = args.llvm.toolchains()?;
    }
    let entries: Vec<Entry> = toolchains.par_iter().map(entry).collect();
    if args.json {
        return print_json(out, &serde_json::json!({ "toolchains": entries })).map(|()| Status::Clean);
    }
    for entry in entries {
        writeln!(out, "{}  {}", entry.release, entry.build)?;
        for (name, path) in [("clang", entry.clang), ("opt", entry.opt), ("libLLVM", entry.library)] {
            writeln!(out, "    {name:<8} {}", path.as_ref().map_or("none".into(), |path| path.display().to_string()))?;
        }
        writeln!(out, "    checks   {}", entry.checks.iter().join(", "))?;
        entry.notes.iter().try_for_each(|note| writeln!(out, "    note     {note}"))?;
    }
    Ok(Status::Clean)
}
