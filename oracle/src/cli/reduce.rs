//! `asfuzz reduce`: a failing module or a libFuzzer artifact, as a minimal test.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};

use super::Status;
use super::check::name_the_file;
use super::flags::{InputFile, Overrides, known_bugs};
use crate::campaign::reduce_first_failure;
use crate::checks::infer::{Infer, ModuleJudge};
use crate::checks::{Check, Setup, with_check};
use crate::findings::{CheckName, Finding, Folder, catalogue};
use crate::report::describe_failure;
use crate::toolchain::{Patience, select};

/// Reduce a failing module or a libFuzzer artifact to a minimal lit test
#[derive(Debug, clap::Args)]
pub struct Args {
    /// IR as text or bitcode, a finding's folder, a libFuzzer artifact, or - for standard input
    file: PathBuf,
    /// Where to write the test
    #[arg(short, long, value_name = "OUT")]
    out: PathBuf,
    /// A major version, an install prefix or a build folder [default: the newest found]
    #[arg(long, value_name = "L")]
    llvm: Option<String>,
    /// The fuzz target that an artifact is from [default: the name of its folder, or else infer if it is not text]
    #[arg(long, value_name = "CHECK")]
    only: Option<CheckName>,
    /// A folder of bugs that the fuzz target ran past, beside the built-in ones
    #[arg(long, value_name = "DIR")]
    known: Vec<PathBuf>,
    #[command(flatten)]
    overrides: Overrides,
}

pub fn run(args: &Args, out: &mut impl Write) -> Result<Status> {
    let (file, toolchain) = (InputFile::read(&args.file)?, select(args.llvm.as_deref())?);
    let setup = Setup { targets: args.overrides.target_files.targets()?, ..Setup::default() };
    let found = match fuzz_target_of(args, &file) {
        Some(target) => {
            let known = known_bugs(catalogue::built_in(), &args.known)?;
            let setup = Setup { passes: args.overrides.passes.iter().cloned().collect(), ..setup };
            with_check!(target, C => C::new(&toolchain, &setup).and_then(|check| {
                let cases = check.cases_from(&file.bytes);
                reduce_first_failure(check, &toolchain, cases, known)
            }))?
        }
        None => {
            let judge = ModuleJudge::new(&toolchain, &setup)?;
            let mut engine = toolchain.engine(judge.engine, Patience::Screening, Vec::new());
            let cases = judge.failing_cases(&mut *engine, &file.bytes, &args.overrides.settings(&file)?);
            let cases = cases.map_err(|error| name_the_file(&file, error))?;
            let count = cases.len();
            let found = reduce_first_failure(Infer::of_given_cases(judge, engine), &toolchain, cases, Vec::new())?;
            anyhow::ensure!(
                found.is_some() || count == 0,
                "{} fails, but not without its metadata, attributes or other functions, which reduction drops; try llvm-reduce",
                file.name
            );
            found
        }
    };
    let (Finding { record, reproducer }, is_known) =
        found.with_context(|| format!("{} does not fail on {toolchain}", file.name))?;
    Folder::replace_file(&args.out, &reproducer)?;
    let details = describe_failure(&record.expected, &record.actual, record.witness.as_ref());
    writeln!(out, "{}\n{details}\nWrote {} to {}", record.title, record.id, args.out.display())?;
    if is_known {
        writeln!(out, "The input shows no bug that is not known already.")?;
    }
    Ok(Status::Clean)
}

/// The target that a file is an input of, unless it is a module. Any bytes are an input, and most inputs of `infer` hit a
/// known bug, so other text is taken for one only by its folder.
fn fuzz_target_of(args: &Args, file: &InputFile) -> Option<CheckName> {
    let is_named_ir = args.file.extension().is_some_and(|extension| extension == "ll");
    let is_ir = is_named_ir || file.is_bitcode() || file.text().contains("define ");
    let by_folder = || clap::ValueEnum::from_str(args.file.parent()?.file_name()?.to_str()?, false).ok();
    let by_content = || str::from_utf8(&file.bytes).is_err().then_some(CheckName::Infer);
    args.only.or_else(|| by_folder().or_else(by_content).filter(|_| !is_ir))
}
