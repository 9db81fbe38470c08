//! `asfuzz check`: runs LLVM on given files, and judges what it does.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};

use super::flags::{InputFile, Llvm, Overrides};
use super::verdicts::{Output, Verdicts};
use super::{Status, complain};
use crate::campaign::newer_than_model;
use crate::checks::infer::ModuleJudge;
use crate::checks::lower::{Lower, language_of};
use crate::checks::{Check, Refused, Setup};
use crate::findings::CheckName;
use crate::toolchain::Patience;
use crate::toolchain::engine::EngineKind;

/// Run passes on given IR, or clang on given source, and judge each function's result
#[derive(Debug, clap::Args)]
pub struct Args {
    /// IR as text or bitcode, a source file, a finding's folder, or - for standard input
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
    /// The flags for `clang -cc1`, for source files [default: those of the RUN line]
    #[arg(last = true, value_name = "FLAGS")]
    clang_flags: Vec<String>,
}

pub fn run(args: &Args, out: &mut impl Write) -> Result<Status> {
    let mut verdicts = Verdicts::new();
    let setup = Setup { targets: args.overrides.target_files.targets()?, engine: args.engine, ..Setup::default() };
    let files = args.files.iter().filter_map(|path| InputFile::read(path).inspect_err(complain).ok());
    let is_source = |file: &InputFile| {
        let is_ir = Path::new(&file.name).extension().is_some_and(|it| it == "ll") || file.is_bitcode();
        language_of(Path::new(&file.name)).is_some() || !is_ir && !args.clang_flags.is_empty()
    };
    let (sources, modules): (Vec<InputFile>, Vec<InputFile>) = files.partition(is_source);
    let with_settings = |file| Some((args.overrides.settings(&file).inspect_err(complain).ok()?, file));
    let modules: Vec<_> = modules.into_iter().filter_map(with_settings).collect();
    for toolchain in args.llvm.toolchains()? {
        verdicts.note(newer_than_model(&toolchain));
        let on = format!(" on {toolchain}");
        if !modules.is_empty() {
            let judge = ModuleJudge::new(&toolchain, &setup)?;
            let mut engine = toolchain.engine(judge.engine, Patience::Confirming, Vec::new());
            for (settings, file) in &modules {
                match judge.judge(&mut *engine, &file.bytes, settings) {
                    Ok(functions) => verdicts.add(CheckName::Infer, &file.name, &on, functions),
                    Err(error) => complain(&name_the_file(file, error)),
                }
            }
        }
        if !sources.is_empty() {
            let lower = Lower::new(&toolchain, &setup)?;
            for file in &sources {
                match lower.judge_file(Path::new(&file.name), &file.text(), &args.clang_flags) {
                    Ok((check, functions)) => verdicts.add(check, &file.name, &on, functions),
                    Err(error) => {
                        complain(&anyhow!("{}: {}", file.name, error.to_string().replace("<stdin>:", "line ")))
                    }
                }
            }
        }
    }
    verdicts.print(&args.output, out)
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
