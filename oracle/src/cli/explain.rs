//! `asfuzz explain`: the space of each generic access by the model's rules, and why.

use std::borrow::Cow;
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::Serialize;

use super::check::name_the_file;
use super::flags::{InputFile, Overrides};
use super::{Status, print_json};
use crate::checks::Setup;
use crate::checks::infer::{ModuleJudge, platform_of};
use crate::ir::{Function, Op};
use crate::model::bounds::{Access, Graph, May, Must};
use crate::model::{NEWEST, OLDEST, Platform, Release};
use crate::toolchain::engine::Settings;
use crate::toolchain::{Patience, select};

/// A chain is shown up to this length, and then its end.
const LONGEST_CHAIN: usize = 12;

/// Show the space of each access through a generic pointer, and what keeps it generic if it stays so
#[derive(Debug, clap::Args)]
pub struct Args {
    /// IR as text or bitcode, a finding's folder, or - for standard input
    file: PathBuf,
    /// Whose rules to apply [default: that of --llvm, or else the newest]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(Release).range(i64::from(OLDEST)..))]
    release: Option<Release>,
    /// The LLVM that reads bitcode [default: the newest found]
    #[arg(long, value_name = "L")]
    llvm: Option<String>,
    #[command(flatten)]
    overrides: Overrides,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Explained<'a> {
    function: &'a str,
    line: usize,
    access: String,
    pointer: String,
    /// The space that the release has to infer.
    must: Option<u32>,
    /// The spaces that would be sound.
    may: Vec<u32>,
    /// The values from the pointer back to the one that decides.
    chain: Vec<String>,
    reason: String,
}

/// The file itself, or what a toolchain makes of its bitcode.
pub fn as_text<'a>(file: &'a InputFile, llvm: Option<&str>) -> Result<Cow<'a, str>> {
    if !file.is_bitcode() {
        return Ok(file.text());
    }
    let judge = ModuleJudge::new(&select(llvm).context("reading bitcode takes an LLVM")?, &Setup::default())?;
    let text = ModuleJudge::normalize(&mut *judge.engine(Patience::Confirming), &file.bytes, &Settings::default());
    text.map(Cow::Owned).map_err(|error| name_the_file(file, error))
}

pub fn run(args: &Args, out: &mut impl Write) -> Result<Status> {
    let file = InputFile::read(&args.file)?;
    let text = as_text(&file, args.llvm.as_deref())?;
    let module = file.parse(&text, true)?;
    let targets = args.overrides.target_files.targets()?;
    let platform =
        platform_of(&targets, &module, &args.overrides.settings(&file)?).with_context(|| file.name.clone())?;
    let of_llvm = args.llvm.as_deref().map(|name| select(Some(name))).transpose()?.map(|toolchain| toolchain.release);
    let release = args.release.or(of_llvm).unwrap_or(NEWEST);
    let line_ends: Vec<usize> = text.match_indices('\n').map(|(offset, _)| offset).collect();
    let mut accesses = Vec::new();
    for (name, function) in module.definitions.iter().filter_map(|it| Some((&it.name, it.function.as_ref().ok()?))) {
        let graph = Graph::new(&platform, function);
        let (must, may) = (Must::new(&graph, release), May::new(&graph));
        accesses.extend(graph.accesses().map(|access| {
            let line = 1 + line_ends.partition_point(|end| Some(*end) < function.offset(access.at));
            Explained { function: name, line, ..explain(&platform, function, &must, &may, &access) }
        }));
    }
    if args.json {
        print_json(out, &serde_json::json!({ "release": release, "accesses": accesses }))?;
    } else {
        accesses.iter().try_for_each(|access| print(&platform, &file.name, access, out))?;
        let generic = accesses.iter().filter(|access| access.must.is_none()).count();
        writeln!(
            out,
            "{} accesses through generic pointers: by the rules of LLVM {release}, {generic} stay generic",
            accesses.len()
        )?;
    }
    Ok(Status::Clean)
}

fn explain<'a>(
    platform: &Platform,
    function: &Function,
    must: &Must<'a>,
    may: &May<'a>,
    access: &Access<'a>,
) -> Explained<'static> {
    let required = must.of(access);
    // Either side of a comparison can keep it generic.
    let sides = if matches!(access.inst.op, Op::ICmp(_)) { &access.inst.args[..] } else { &[] };
    let pointer =
        sides.iter().find(|side| !side.is_constant() && must.space(side).is_none()).unwrap_or(access.pointer());
    let mut links = must.chain(pointer);
    let mut reason = links.last_mut().and_then(|link| link.reason.take()).unwrap_or_default();
    match (required, must.space(pointer)) {
        (Err(why), _) => reason = format!("{reason}; but {why}"),
        (Ok(None), Some(_)) => reason = format!("{reason}; but the other side is not known to be there too"),
        _ => {}
    }
    let skipped = links.drain(LONGEST_CHAIN.min(links.len() - 1)..links.len() - 1).count();
    let show = |link: &crate::model::bounds::Link| {
        link.inst.map_or_else(|| function.show_value(link.value), |inst| function.show(inst))
    };
    let mut chain: Vec<String> = links.iter().map(show).collect();
    if skipped > 0 {
        chain.insert(LONGEST_CHAIN, format!("({skipped} more)"));
    }
    let castable = platform.target.spaces.iter().filter(|space| space.casts_with_flat).map(|space| space.number);
    let may = castable.filter(|space| may.allows(access, *space)).collect();
    let (shown, must) = (function.show(access.inst), required.ok().flatten());
    Explained { function: "", line: 0, access: shown, pointer: function.show_value(pointer), must, may, chain, reason }
}

fn print(platform: &Platform, file: &str, it: &Explained, out: &mut impl Write) -> std::io::Result<()> {
    writeln!(out, "{file}:{}: in @{}: {}", it.line, it.function, it.access)?;
    let Some(space) = it.must else {
        let sound = it.may.first().map(|space| format!(", though {} would be sound", platform.name_space(*space)));
        writeln!(out, "  {} stays generic{}", it.pointer, sound.unwrap_or_default())?;
        it.chain.iter().try_for_each(|value| writeln!(out, "    from {value}"))?;
        return writeln!(out, "    because {}", it.reason);
    };
    writeln!(
        out,
        "  {} moves to {}, from {}",
        it.pointer,
        platform.name_space(space),
        it.chain.last().map_or("", |origin| origin)
    )
}
