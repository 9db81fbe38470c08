//! `asfuzz reduce`: a failing module or a libFuzzer artifact, as a minimal test.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;

use super::Status;
use super::check::name_the_file;
use super::flags::{InputFile, Overrides, known_bugs};
use crate::campaign::reduce_first_failure;
use crate::checks::infer::{Checked, Infer, ModuleJudge};
use crate::checks::{Check, Setup, with_check};
use crate::findings::{CheckName, Finding, Folder, catalogue};
use crate::judge::Verdict;
use crate::report::describe_failure;
use crate::toolchain::{Patience, Toolchain, select};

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
    /// A folder of bugs to pass over if there is another; for an artifact, beside the built-in ones
    #[arg(long, value_name = "DIR")]
    known: Vec<PathBuf>,
    #[command(flatten)]
    overrides: Overrides,
}

pub fn run(args: &Args, out: &mut impl Write) -> Result<Status> {
    let (file, toolchain) = (InputFile::read(&args.file)?, select(args.llvm.as_deref())?);
    let setup = Setup { targets: args.overrides.target_files.targets()?, ..Setup::default() };
    let (Finding { record, reproducer }, is_known) = match fuzz_target_of(args, &file) {
        Some(target) => {
            ensure!(
                args.overrides.target.is_none(),
                "--target cannot be applied to an artifact, whose bytes choose the target"
            );
            let known = known_bugs(catalogue::bugs(), &args.known)?;
            let setup = Setup { passes: args.overrides.passes.iter().cloned().collect(), ..setup };
            let found = with_check!(target, C => C::new(&toolchain, &setup).and_then(|check| {
                let cases = check.cases_from(&file.bytes);
                reduce_first_failure(check, &toolchain, cases, &known)
            }))?;
            found.with_context(|| format!("{} does not fail on {toolchain}", file.name))?
        }
        None => reduce_module(args, &file, &toolchain, &setup)?,
    };
    Folder::replace_file(&args.out, &reproducer)?;
    let details = describe_failure(&record.expected, &record.actual, record.witness.as_ref());
    writeln!(out, "{}\n{details}\nWrote {} to {}", record.title, record.id, args.out.display())?;
    if is_known {
        writeln!(out, "The input shows no bug that is not known already.")?;
    }
    Ok(Status::Clean)
}

/// Reduces the gravest failure under the first of a module's `RUN:` lines that has one.
fn reduce_module(args: &Args, file: &InputFile, toolchain: &Toolchain, setup: &Setup) -> Result<(Finding, bool)> {
    let judge = ModuleJudge::new(toolchain, setup)?;
    let mut engine = toolchain.engine(judge.engine, Patience::Screening, Vec::new());
    let (runs, cannot): (Vec<_>, Vec<_>) = args.overrides.runs(file)?.into_iter().partition_result();
    let mut undecided = None;
    for settings in runs {
        let module = judge.judge(&mut *engine, &file.bytes, &settings).map_err(|error| name_the_file(file, error))?;
        let failing = module.failing();
        let Some(gravest) = failing.first().map(|index| &module.functions[*index]) else {
            let doubt = |it: &Checked| {
                if let Verdict::Undecided(doubt) = &it.judged.verdict {
                    Some(format!("@{}: {doubt}", it.name))
                } else {
                    None
                }
            };
            undecided = undecided.or(module.functions.iter().find_map(doubt));
            continue;
        };
        // A contested operation elsewhere in the module is not what was asked about.
        let is_contested = |function: &Checked| function.judged.verdict.name() == "contested";
        let wanted = failing.iter().filter(|index| is_contested(&module.functions[**index]) == is_contested(gravest));
        let (cases, known) =
            (wanted.filter_map(|index| module.case(*index)).collect(), known_bugs(Vec::new(), &args.known)?);
        let found = reduce_first_failure(Infer::of_given_cases(judge, engine), toolchain, cases, &known)?;
        return found.filter(|(it, _)| it.record.contested.is_none() || is_contested(gravest)).with_context(|| {
            format!(
                "{} fails, but not without its other functions, linkage, metadata, attributes or processor, which reduction \
                 drops; try llvm-reduce",
                file.name
            )
        });
    }
    if let Some(error) = cannot.into_iter().next() {
        return Err(error);
    }
    match undecided {
        Some(doubt) => bail!("{} shows no failure on {toolchain}, but could not be judged whole: {doubt}", file.name),
        None => bail!("{} does not fail on {toolchain}", file.name),
    }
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
