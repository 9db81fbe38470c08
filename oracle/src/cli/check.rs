//! `asfuzz check`: runs LLVM on given files, and judges what it does.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Result, anyhow};

use super::flags::{InputFile, Llvm, Overrides};
use super::verdicts::{Output, Verdicts};
use super::{Status, complain};
use crate::campaign::newer_than_model;
use crate::checks::infer::ModuleJudge;
use crate::checks::{Refused, Setup};
use crate::findings::CheckName;
use crate::toolchain::Patience;
use crate::toolchain::engine::EngineKind;

/// Run passes on given IR or a saved case, and judge each function's result
#[derive(Debug, clap::Args)]
pub struct Args {
    /// IR as text or bitcode, a finding's folder, or - for standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    llvm: Llvm,
    #[command(flatten)]
    overrides: Overrides,
    /// How to reach LLVM [default: the library, where that is what opt runs]
    #[arg(long)]
    engine: Option<EngineKind>,
    #[command(flatten)]
    output: Output,
}

pub fn run(args: &Args, out: &mut impl Write) -> Result<Status> {
    let (mut verdicts, mut status) = (Verdicts::new(), Status::Clean);
    let setup = Setup { targets: args.overrides.target_files.targets()?, engine: args.engine, ..Setup::default() };
    let mut judges = Vec::new();
    for toolchain in args.llvm.toolchains()? {
        verdicts.note(newer_than_model(&toolchain));
        let judge = ModuleJudge::new(&toolchain, &setup)?;
        judges.push((toolchain.engine(judge.engine, Patience::Confirming, Vec::new()), judge));
    }
    for path in &args.files {
        let input = InputFile::read(path).and_then(|file| Ok((args.overrides.settings(&file)?, file)));
        let Ok((settings, file)) = input.inspect_err(|error| status = complain(error)) else { continue };
        for (engine, judge) in &mut judges {
            match judge.judge(&mut **engine, &file.bytes, &settings) {
                Ok(functions) => {
                    verdicts.add(CheckName::Infer, &file.name, &format!(" on {}", judge.toolchain), functions)
                }
                Err(error) => status = complain(&name_the_file(&file, error)),
            }
        }
    }
    Ok(status.max(verdicts.print(&args.output, out)?))
}

/// LLVM reads from standard input, and its verifier gives no line. Ours does, where it sees the fault too.
pub fn name_the_file(file: &InputFile, error: anyhow::Error) -> anyhow::Error {
    let words = error.downcast_ref::<Refused>().map(|refused| refused.0.as_str());
    match words
        .and_then(|words| words.split_once("<stdin>:"))
        .filter(|(_, rest)| rest.starts_with(|c: char| c.is_ascii_digit()))
    {
        Some((_, located)) => anyhow!("{}:{}", file.name, located.replacen(" error:", "", 1)),
        None => {
            words.and_then(|_| file.parse(&file.text(), true).err()).unwrap_or_else(|| error.context(file.name.clone()))
        }
    }
}
