//! `asfuzz run`: a campaign.

use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use clap::ValueEnum;
use indicatif::{ProgressBar, ProgressStyle};
use itertools::Itertools;
use signal_hook::consts::{SIGINT, SIGTERM};

use super::flags::{Llvm, TargetFiles, known_bugs};
use super::{Status, complain, print_json, say};
use crate::campaign::{self, Observer, Options, Out, Seen, Shard};
use crate::checks::Setup;
use crate::findings::{CheckName, catalogue};
use crate::toolchain::engine::EngineKind;
use crate::toolchain::select;

/// Fuzz: generate cases, compare the compiler with the model, and save each new bug, reduced
#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(flatten)]
    llvm: Llvm,
    /// Run only this check; repeat it for several
    #[arg(long, value_name = "CHECK")]
    only: Vec<CheckName>,
    #[command(flatten)]
    cases_for: CaseFlags,
    /// How long to run, such as 90s, 10m or 2h [default: 60s, or no limit with --cases]
    #[arg(long, value_parser = parse_time)]
    time: Option<Duration>,
    /// Stop each check after this many cases
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    cases: Option<u64>,
    /// The seed that decides the cases [default: a random one]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// How many batches to judge at once [default: one for each processor]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    jobs: Option<u16>,
    /// Run share I of N, counted from 1; shares of one seed have no case in common
    #[arg(long, value_name = "I/N", value_parser = parse_shard, default_value = "1/1")]
    shard: Shard,
    /// Count a failure as known if it also shows on this LLVM, and as new if it does not
    #[arg(long, value_name = "L")]
    baseline: Option<String>,
    /// Start without the built-in catalogue of known bugs
    #[arg(long)]
    no_known: bool,
    /// Add a folder of findings to the known bugs
    #[arg(long, value_name = "DIR")]
    known: Vec<PathBuf>,
    /// Let a contested finding or lost inference set the exit status
    #[arg(long)]
    strict: bool,
    /// How infer reaches LLVM [default: the library, where that is what opt runs]
    #[arg(long)]
    engine: Option<EngineKind>,
    /// Where to save findings
    #[arg(long, value_name = "DIR", default_value = "asfuzz-out")]
    out: PathBuf,
    /// Print the summary as one JSON object
    #[arg(long)]
    json: bool,
}

/// What decides which cases there are.
#[derive(Debug, clap::Args)]
pub struct CaseFlags {
    /// Keep to this triple or architecture; repeat it for several
    #[arg(long, value_name = "TRIPLE")]
    target: Vec<String>,
    /// The pipeline for infer, as opt takes it, or `others` for the documented set; repeat it for several
    #[arg(long, value_name = "P")]
    passes: Vec<String>,
    #[command(flatten)]
    target_files: TargetFiles,
}

impl CaseFlags {
    pub fn setup(&self) -> Result<Setup> {
        let targets = self.target_files.targets()?;
        let is_known =
            |triple: &&String| targets.for_triple(triple).is_some() || triple.parse::<crate::source::Triple>().is_ok();
        if let Some(unknown) = self.target.iter().find(|triple| !is_known(triple)) {
            bail!("no check knows the target `{unknown}`: describe it with --target-file");
        }
        Ok(Setup { triples: self.target.clone(), passes: self.passes.clone(), targets, ..Setup::default() })
    }
}

fn parse_time(text: &str) -> Result<Duration> {
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    Ok(seconds.map_or_else(|| humantime::parse_duration(text), Ok)?)
}

fn parse_shard(text: &str) -> Result<Shard> {
    let (index, count) = text.split_once('/').context("write it as I/N, such as 1/4")?;
    let (index, count): (u64, u64) = (index.parse()?, count.parse()?);
    ensure!((1..=count).contains(&index) && count <= 1 << 20, "I counts from 1 to N, and N is at most 1048576");
    Ok(Shard { index: index - 1, count })
}

struct Progress {
    bar: ProgressBar,
    /// The numbers of new and of known bugs.
    bugs: [AtomicU64; 2],
}

impl Observer for Progress {
    fn judged(&self, cases: u64) {
        self.bar.inc(cases);
    }

    fn found(&self, seen: &Seen) {
        self.bugs[usize::from(seen.known)].fetch_add(1, Ordering::Relaxed);
        let [new, known] = self.bugs.each_ref().map(|count| count.load(Ordering::Relaxed));
        self.bar.set_message(format!("{new} new, {known} known"));
        if !seen.known {
            self.bar.suspend(|| say(format_args!("[{:>6.1} s] found {}", seen.first_seen_s, seen.id)));
        }
    }
}

pub fn run(args: &Args, out: &mut impl Write) -> Result<Status> {
    let known = known_bugs(if args.no_known { Vec::new() } else { catalogue::bugs() }, &args.known)?;
    let options = Options {
        toolchains: args.llvm.toolchains()?,
        baseline: args.baseline.as_deref().map(|name| select(Some(name))).transpose()?,
        checks: if args.only.is_empty() { CheckName::value_variants().to_vec() } else { args.only.clone() },
        setup: Setup { engine: args.engine, ..args.cases_for.setup()? },
        known,
        time: args.time.or(args.cases.is_none().then_some(Duration::from_secs(60))),
        cases: args.cases,
        seed: args.seed.unwrap_or_else(|| fastrand::u32(..).into()),
        jobs: args.jobs.map_or_else(|| std::thread::available_parallelism().map_or(1, usize::from), usize::from),
        shard: args.shard,
        out: Out(args.out.clone()),
    };
    ensure!(
        options.checks.contains(&CheckName::Infer) || (options.setup.passes.is_empty() && args.engine.is_none()),
        "--passes and --engine are for infer, which --only leaves out"
    );
    let interrupted = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        // The second signal ends it at once.
        signal_hook::flag::register_conditional_shutdown(signal, 2, interrupted.clone())?;
        signal_hook::flag::register(signal, interrupted.clone())?;
    }
    say(format_args!(
        "Fuzzing {} with seed {}.",
        options.toolchains.iter().map(|it| &it.build).join(" and "),
        options.seed
    ));
    let style = ProgressStyle::with_template("{spinner} {elapsed_precise}  {human_pos} cases, {per_sec:0}  {msg}")?;
    let progress = Progress { bar: ProgressBar::new_spinner().with_style(style), bugs: Default::default() };
    progress.bar.enable_steady_tick(Duration::from_millis(200));
    let summary = campaign::run(&options, &progress, &interrupted);
    progress.bar.finish_and_clear();
    let summary = summary?;
    // Neither the reports nor the summary may be lost because the other cannot be written.
    let index = super::report::refresh(&options.out, args.strict);
    if args.json {
        print_json(out, &summary)?;
    } else {
        writeln!(out, "{summary}\nFindings are in {}", options.out.folder(false).0.display())?;
    }
    let index = index?;
    if !args.json {
        writeln!(out, "The report is {}", index.display())?;
    }
    for (check, tally) in &summary.checks {
        tally.errors.iter().for_each(|(fault, example)| complain(&anyhow!("in {check}, {fault}:\n{example}")));
    }
    if summary.has_new_findings(args.strict) {
        Ok(Status::Findings)
    } else if let Some(reason) = summary.why_nothing_was_judged() {
        bail!("no case was judged: {reason}")
    } else if !summary.untested.is_empty() {
        bail!("`{}` changed no instruction of any case, so it was not tested", summary.untested.join("` and `"))
    } else {
        Ok(Status::Clean)
    }
}
