//! `asfuzz check`: runs LLVM on given files, and judges what it does.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use itertools::Itertools;

use super::flags::{InputFile, Llvm, Overrides, known_bugs};
use super::naming::Namer;
use super::verdicts::{Output, Place, Verdicts};
use super::{Status, complain};
use crate::campaign::newer_than_model;
use crate::checks::infer::{Checked, Examined, ModuleJudge};
use crate::checks::lower::{Compile, Lower, language_of};
use crate::checks::{Check, Refused, Setup};
use crate::findings::CheckName;
use crate::model::Reason;
use crate::toolchain::engine::{EngineKind, Settings};
use crate::toolchain::{Patience, Toolchain, select};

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
    /// Let a failure pass if it also shows on this LLVM, and show what that infers and this does not
    #[arg(long, value_name = "L")]
    baseline: Option<String>,
    /// Let a failure pass if it is one of the bugs in this folder
    #[arg(long, value_name = "DIR")]
    known: Vec<PathBuf>,
    /// Do not look failures up in the built-in catalogue
    #[arg(long)]
    no_known: bool,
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
    let (toolchains, baseline) =
        (args.llvm.toolchains()?, args.baseline.as_deref().map(|it| select(Some(it))).transpose()?);
    let mut verdicts = Verdicts::new(&toolchains, baseline.as_ref());
    let setup = Setup { targets: args.overrides.target_files.targets()?, engine: args.engine, ..Setup::default() };
    let files = args.files.iter().filter_map(|path| InputFile::read(path).inspect_err(complain).ok());
    let is_source = |file: &InputFile| {
        let is_ir = Path::new(&file.name).extension().is_some_and(|it| it == "ll") || file.is_bitcode();
        language_of(Path::new(&file.name)).is_some() || !is_ir && !args.clang_flags.is_empty()
    };
    let (sources, modules): (Vec<InputFile>, Vec<InputFile>) = files.partition(is_source);
    verdicts.note(flags_without_files(args, &sources, &modules)?);
    let runs = each_way(&modules, |file| args.overrides.runs(file));
    let compiles = each_way(&sources, |file| {
        let named = |error: anyhow::Error| error.context(file.name.clone());
        Ok(Compile::all(&file.text(), &args.clang_flags)
            .map_err(named)?
            .into_iter()
            .map(|it| it.map_err(named))
            .collect())
    });
    for (file, compile) in compiles.iter().filter(|(_, compile)| !compile.ignored.is_empty()) {
        let flags = compile.ignored.join(" ");
        verdicts.note(Some(format!("note: {} is judged as IR at -O0, so `{flags}` has no effect", file.name)));
    }
    let own = known_bugs(Vec::new(), &args.known)?;
    for toolchain in &toolchains {
        verdicts.note(newer_than_model(toolchain));
        let namer = Namer::new(toolchain, &setup, !args.no_known, &own);
        let mut checker =
            Checker { toolchain, baseline: baseline.as_ref(), setup: &setup, namer, verdicts: &mut verdicts };
        if !runs.is_empty() {
            checker.modules(&runs)?;
        }
        if !compiles.is_empty() {
            checker.sources(&compiles)?;
        }
    }
    verdicts.print(&args.output, out)
}

/// Flags for one sort of file are an error if there is only the other sort, and get a note if there are both.
fn flags_without_files(args: &Args, sources: &[InputFile], modules: &[InputFile]) -> Result<Option<String>> {
    let for_ir = [
        ("--passes", args.overrides.passes.is_some()),
        ("--target", args.overrides.target.is_some()),
        ("--target-file", !args.overrides.target_files.target_file.is_empty()),
        ("--engine", args.engine.is_some()),
    ];
    let for_ir = for_ir.iter().filter(|(_, is_given)| *is_given).map(|(flag, _)| flag).join(" and ");
    let unused = [
        (!for_ir.is_empty(), format!("{for_ir} cannot be applied to source"), sources, modules),
        (
            !args.clang_flags.is_empty(),
            "the flags after `--` are clang's, and cannot be applied to IR".to_owned(),
            modules,
            sources,
        ),
    ];
    let mut notes = Vec::new();
    for (_, why, unfit, fit) in unused.into_iter().filter(|(is_given, _, unfit, _)| *is_given && !unfit.is_empty()) {
        ensure!(!fit.is_empty(), "{}: {why}", unfit[0].name);
        notes.push(format!("note: {why}"));
    }
    Ok((!notes.is_empty()).then(|| notes.join("\n")))
}

/// Each file with each way to run it. Those that cannot be done are named on standard error.
fn each_way<T>(files: &[InputFile], ways: impl Fn(&InputFile) -> Result<Vec<Result<T>>>) -> Vec<(&InputFile, T)> {
    let of_file = |file| ways(file).unwrap_or_else(|error| vec![Err(error)]).into_iter().map_ok(move |way| (file, way));
    files.iter().flat_map(of_file).filter_map(|way| way.inspect_err(complain).ok()).collect()
}

/// Judges files on one toolchain.
struct Checker<'a> {
    toolchain: &'a Toolchain,
    baseline: Option<&'a Toolchain>,
    setup: &'a Setup,
    namer: Namer<'a>,
    verdicts: &'a mut Verdicts,
}

impl Checker<'_> {
    fn modules(&mut self, runs: &[(&InputFile, Settings)]) -> Result<()> {
        let open = |toolchain: &Toolchain, engine| -> Result<_> {
            let setup = Setup { baseline: self.baseline.map(|it| it.release), engine, ..self.setup.clone() };
            let judge = ModuleJudge::new(toolchain, &setup)?;
            let mut engine = toolchain.engine(judge.engine, Patience::Confirming, Vec::new());
            Ok(move |file: &InputFile, settings: &Settings| judge.judge(&mut *engine, &file.bytes, settings))
        };
        let mut ours = open(self.toolchain, self.setup.engine)?;
        let mut theirs = self.baseline.map(|baseline| open(baseline, None)).transpose()?;
        for (file, settings) in runs {
            let on_baseline: Option<Examined> = theirs.as_mut().and_then(|judge| {
                let why = |error| format!("note: the baseline excuses nothing in {:#}", name_the_file(file, error));
                judge(file, settings).map_err(|error| self.verdicts.note(Some(why(error)))).ok()
            });
            let theirs = on_baseline.as_ref().map_or(&[][..], |module| &module.functions);
            let place = |target| Place {
                check: CheckName::Infer,
                file: &file.name,
                toolchain: Some(self.toolchain),
                ran: &settings.passes,
                target,
            };
            match ours(file, settings) {
                Ok(module) if !module.functions.is_empty() || theirs.is_empty() => {
                    let name = |index, failure: &_| self.namer.of_function(&module, index, &settings.passes, failure);
                    self.verdicts.add(&place(&module.triple), &module.functions, theirs, name)?
                }
                Err(error) if theirs.is_empty() || !error.is::<Refused>() => complain(&name_the_file(file, error)),
                // The baseline compiles what this toolchain refuses, or prints nothing for.
                refused => {
                    let doubt =
                        refused.err().map_or(Reason::NotInOutput.into(), |error| Reason::Refused.at(error.to_string()));
                    let refusal = |function: &Checked| Checked { judged: doubt.clone().into(), ..function.clone() };
                    let functions = theirs.iter().map(refusal).collect_vec();
                    self.verdicts.add(&place(&settings.triple), &functions, theirs, |_, _| Ok(Default::default()))?
                }
            }
        }
        Ok(())
    }

    fn sources(&mut self, compiles: &[(&InputFile, Compile)]) -> Result<()> {
        let ours = Lower::new(self.toolchain, self.setup)?;
        let theirs = self.baseline.map(|baseline| Lower::new(baseline, self.setup)).transpose()?;
        for (file, compile) in compiles {
            let (path, text) = (Path::new(&file.name), file.text());
            let explain =
                |error: anyhow::Error| format!("{}: {}", file.name, error.to_string().replace("<stdin>:", "line "));
            let on_baseline = theirs.as_ref().and_then(|lower| {
                let why = |error| format!("note: the baseline excuses nothing in {}", explain(error));
                lower.judge_file(path, &text, compile).map_err(|error| self.verdicts.note(Some(why(error)))).ok()
            });
            let theirs = on_baseline.as_ref().map_or(&[][..], |(_, functions)| functions);
            match ours.judge_file(path, &text, compile) {
                Ok((check, functions)) => {
                    let target = compile.flags.iter().skip_while(|flag| *flag != "-triple").nth(1).map_or("", |it| it);
                    let ran = if check == CheckName::Lower { "clang -cc1 -O0" } else { "clang -cc1 -fsyntax-only" };
                    let place = Place { check, file: &file.name, toolchain: Some(self.toolchain), ran, target };
                    self.verdicts
                        .add(&place, &functions, theirs, |_, failure| Ok(self.namer.of_source(&text, failure)))?
                }
                Err(error) => complain(&anyhow!(explain(error))),
            }
        }
        Ok(())
    }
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
