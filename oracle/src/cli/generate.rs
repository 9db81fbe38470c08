//! `asfuzz gen`: the cases of a campaign, as files.

use std::fs;
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};

use super::Status;
use super::run::CaseFlags;
use crate::checks::{Check, with_check};
use crate::findings::CheckName;
use crate::toolchain::select;

/// Write the cases that a seed gives, each as a lit test
#[derive(Debug, clap::Args)]
pub struct Args {
    /// The check whose cases to write
    #[arg(long, value_name = "CHECK")]
    only: CheckName,
    /// The seed, as for run
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// How many to write
    #[arg(long, value_name = "N")]
    cases: u64,
    /// Where to write them
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// The LLVM whose syntax and targets to use [default: the newest found]
    #[arg(long, value_name = "L")]
    llvm: Option<String>,
    #[command(flatten)]
    cases_for: CaseFlags,
}

pub fn run(args: &Args, out: &mut impl Write) -> Result<Status> {
    let toolchain = select(args.llvm.as_deref())?;
    with_check!(args.only, C => write_cases(&C::new(&toolchain, &args.cases_for.setup()?)?, args))?;
    writeln!(out, "Wrote {} cases for {toolchain} to {}", args.cases, args.out.display())?;
    Ok(Status::Clean)
}

fn write_cases(check: &impl Check, args: &Args) -> Result<()> {
    fs::create_dir_all(&args.out).with_context(|| format!("cannot create {}", args.out.display()))?;
    (0..args.cases).try_for_each(|number| {
        let file = check.reproducer(&check.case(args.seed, number), None);
        let path = args.out.join(format!("{}-{number:06}.{}", args.only, file.extension));
        fs::write(&path, file.text).with_context(|| format!("cannot write {}", path.display()))
    })
}
