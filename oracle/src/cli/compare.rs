//! `asfuzz compare`: judges a rewrite that was already made.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use super::Status;
use super::explain::as_text;
use super::flags::{InputFile, Overrides};
use super::verdicts::{Output, Place, Verdicts};
use crate::checks::infer::compare_modules;
use crate::findings::CheckName;

/// Say whether AFTER is a right rewrite of BEFORE; text needs no LLVM
#[derive(Debug, clap::Args)]
pub struct Args {
    /// IR as text or bitcode, or - for standard input
    before: PathBuf,
    after: PathBuf,
    #[command(flatten)]
    overrides: Overrides,
    /// The LLVM that reads bitcode [default: the newest found]
    #[arg(long, value_name = "L")]
    llvm: Option<String>,
    #[command(flatten)]
    output: Output,
}

pub fn run(args: &Args, out: &mut impl Write) -> Result<Status> {
    let mut verdicts = Verdicts::new(&[], None);
    let (before, after) = (InputFile::read(&args.before)?, InputFile::read(&args.after)?);
    let (before_text, after_text) = (as_text(&before, args.llvm.as_deref())?, as_text(&after, args.llvm.as_deref())?);
    let (mut original, result) = (before.parse(&before_text, true)?, after.parse(&after_text, false)?);
    ensure!(!original.definitions.is_empty(), "{} defines no function", before.name);
    // A lit test leaves these to its RUN line, and `opt` then prints them.
    original.triple = original.triple.or(result.triple.clone());
    original.datalayout = original.datalayout.or(result.datalayout.clone());
    let (targets, settings) = (args.overrides.target_files.targets()?, args.overrides.settings(&before)?);
    let functions =
        compare_modules(&targets, &original, &result, &after_text, &settings).with_context(|| before.name.clone())?;
    let target = if settings.triple.is_empty() { original.triple.unwrap_or_default() } else { settings.triple };
    let place = Place { check: CheckName::Infer, file: &after.name, toolchain: None, ran: "", target: &target };
    verdicts.add(&place, &functions, &[], |_, _| Ok(Default::default()))?;
    verdicts.print(&args.output, out)
}
