//! The `asfuzz` command: one file for each subcommand.
//!
//! Results go to standard output, and progress and errors to standard error.

mod check;
mod compare;
mod corpus;
mod explain;
mod flags;
mod generate;
mod naming;
mod reduce;
mod replay;
mod report;
mod run;
mod superset;
mod toolchains;
mod verdicts;

use std::io::{self, Write};
use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Result;
use clap::Parser;

/// Finds address-space bugs in clang and LLVM, by comparing them with an independent model.
///
/// Exit status: 0, nothing to report; 1, findings; 2, could not run, could not do all that was asked, or judged nothing.
#[derive(Debug, Parser)]
#[command(name = "asfuzz", version, after_help = "Example:\n  asfuzz run --llvm 22 --time 60s")]
enum Command {
    #[command(
        after_help = "Examples:\n  asfuzz run --llvm 22 --time 10m\n  asfuzz run --llvm ~/llvm/build --baseline 22"
    )]
    Run(run::Args),
    #[command(after_help = "Example:\n  asfuzz check kernel.ll --llvm 22")]
    Check(check::Args),
    #[command(after_help = "Example:\n  asfuzz compare before.ll after.ll")]
    Compare(compare::Args),
    #[command(after_help = "Example:\n  asfuzz explain kernel.ll")]
    Explain(explain::Args),
    #[command(after_help = "Example:\n  asfuzz superset --lang c --target amdgcn default as3")]
    Superset(superset::Args),
    #[command(after_help = "Example:\n  asfuzz replay asfuzz-out --llvm 19 --llvm 22")]
    Replay(replay::Args),
    #[command(after_help = "Example:\n  asfuzz reduce kernel.ll --llvm 22 -o small.ll")]
    Reduce(reduce::Args),
    #[command(after_help = "Example:\n  asfuzz report shard-1 shard-2 --out merged")]
    Report(report::Args),
    #[command(after_help = "Example:\n  asfuzz promote asfuzz-out/findings/ID --to known --culprit updateAddressSpace")]
    Promote(corpus::Promote),
    #[command(
        after_help = "Example:\n  asfuzz mark asfuzz-out/findings/ID --to known --duplicate-of infer.miscompile.volatile"
    )]
    Mark(corpus::Mark),
    #[command(after_help = "Example:\n  asfuzz gen --only infer --cases 100 --out cases")]
    Gen(generate::Args),
    #[command(after_help = "Example:\n  asfuzz toolchains")]
    Toolchains(toolchains::Args),
}

/// How a command that could run ended.
#[derive(Clone, Copy, Debug)]
enum Status {
    Clean,
    Findings,
}

impl Status {
    fn findings_if(found: bool) -> Self {
        if found { Self::Findings } else { Self::Clean }
    }
}

/// Whether an error was printed. A command may go on past one, but must not then end as if all were well.
static COMPLAINED: AtomicBool = AtomicBool::new(false);

pub fn main() -> ExitCode {
    let out = &mut io::BufWriter::new(io::stdout());
    let status = match Command::parse() {
        Command::Run(args) => run::run(&args, out),
        Command::Check(args) => check::run(&args, out),
        Command::Compare(args) => compare::run(&args, out),
        Command::Explain(args) => explain::run(&args, out),
        Command::Superset(args) => superset::run(&args, out).map(|()| Status::Clean),
        Command::Replay(args) => replay::run(&args, out),
        Command::Reduce(args) => reduce::run(&args, out),
        Command::Report(args) => report::run(&args, out),
        Command::Promote(args) => corpus::promote(&args, out),
        Command::Mark(args) => corpus::mark(&args, out),
        Command::Gen(args) => generate::run(&args, out),
        Command::Toolchains(args) => toolchains::run(&args, out),
    };
    let flushed = out.flush();
    match status.and_then(|status| Ok(flushed.map(|()| status)?)).inspect_err(complain) {
        Ok(status) if !COMPLAINED.load(Ordering::Relaxed) => ExitCode::from(status as u8),
        _ => ExitCode::from(2),
    }
}

fn complain(error: &anyhow::Error) {
    COMPLAINED.store(true, Ordering::Relaxed);
    // A reader such as `head` that has seen enough.
    if error.downcast_ref::<io::Error>().is_none_or(|error| error.kind() != io::ErrorKind::BrokenPipe) {
        say(format_args!("error: {}", format!("{error:#}").trim_end()));
    }
}

/// Writes a line to standard error. Unlike `eprintln!` it does not panic if nobody reads that any more.
fn say(line: impl std::fmt::Display) {
    let _ = writeln!(io::stderr(), "{line}");
}

fn print_json(out: &mut impl Write, value: &impl serde::Serialize) -> Result<()> {
    Ok(writeln!(out, "{}", serde_json::to_string_pretty(value)?)?)
}
