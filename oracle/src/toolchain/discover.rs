//! Finds builds of LLVM: on `PATH`, in Debian's and conda's layouts, where `scripts/install-llvm` puts them, or in a
//! folder that the user names.
//!
//! A name such as `opt-22` only decides which programs are worth starting. The release is what the program reports.

use std::cmp::Reverse;
use std::env;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;

use super::{Toolchain, process};
use crate::model::{OLDEST, Release};

const PROBE_LIMIT: Duration = Duration::from_secs(20);

/// The programs in one folder that seem to belong to one release.
struct Candidate {
    folder: PathBuf,
    release: Release,
    clang: Option<PathBuf>,
    opt: Option<PathBuf>,
}

/// Every usable release, newest first, each once.
pub fn discover() -> Vec<Toolchain> {
    let by_release = installed().into_iter().chunk_by(|candidate| candidate.release);
    let found = by_release.into_iter().filter_map(|(_, mut same)| same.find_map(|candidate| candidate.probe().ok()));
    found.unique_by(|toolchain| toolchain.release).collect()
}

/// The toolchain that `--llvm` means: a major version, an install prefix, a build folder or a program in one.
/// With `None`, the newest found.
pub fn select(wanted: Option<&str>) -> Result<Toolchain> {
    let Some(wanted) = wanted else {
        let newest = installed().into_iter().find_map(|candidate| candidate.probe().ok());
        return newest.with_context(|| {
            format!("found no LLVM {OLDEST} or later: run scripts/install-llvm 22, or name a build with --llvm")
        });
    };
    let Ok(release) = wanted.parse::<Release>() else {
        return in_folder(Path::new(wanted)).with_context(|| format!("cannot use {wanted} as a build of LLVM"));
    };
    ensure!(release >= OLDEST, "LLVM {release} is too old: the oldest supported is {OLDEST}");
    let named = installed().into_iter().filter(|candidate| candidate.release == release);
    let found = named.filter_map(|candidate| candidate.probe().ok()).find(|toolchain| toolchain.release == release);
    found.with_context(|| format!("found no LLVM {release}: run scripts/install-llvm {release}, or give its folder"))
}

/// As [`select`], for a libLLVM to load into this process; `wanted` may also be that file. No program is started, so the
/// release is the one in the file's name.
pub fn select_in_process(wanted: Option<&str>) -> Result<Toolchain> {
    let number = wanted.and_then(|wanted| wanted.parse::<Release>().ok());
    let libraries = match wanted.filter(|_| number.is_none()).map(std::path::absolute).transpose()? {
        None => program_folders().iter().flat_map(|folder| libraries_beside(folder)).collect(),
        Some(path) if path.is_dir() => libraries_beside(&path.join("bin")),
        Some(path) => Vec::from_iter(library_release(file_name(&path)).map(|release| (release, path))),
    };
    let fits = |release: Release| release >= OLDEST && number.is_none_or(|number| number == release);
    let newest = libraries.into_iter().filter(|(release, _)| fits(*release)).min_by_key(|(it, _)| Reverse(*it));
    let (release, library) = newest.with_context(|| {
        format!("found no libLLVM for {}: give the path of its file", wanted.unwrap_or("any supported release"))
    })?;
    let (build, library) = (format!("libLLVM {release}"), Some(library));
    Ok(Toolchain { release, build, clang: None, opt: None, library, in_process: true, startup: Duration::ZERO })
}

/// The toolchain's own `llvm-symbolizer`, or else any that is installed.
pub(super) fn symbolizer(toolchain: &Toolchain) -> Option<PathBuf> {
    let programs = toolchain.opt.iter().chain(&toolchain.clang).filter_map(|program| program.canonicalize().ok());
    let own = programs.filter_map(|program| Some(program.parent()?.to_owned()));
    own.chain(program_folders())
        .flat_map(|folder| entries(&folder))
        .find(|it| file_name(it).starts_with("llvm-symbolizer"))
}

fn in_folder(path: &Path) -> Result<Toolchain> {
    let path = std::path::absolute(path)?;
    let mut candidates = if path.metadata()?.is_dir() {
        [path.join("bin"), path].iter().flat_map(|folder| candidates_in(folder)).collect()
    } else {
        let mut beside = candidates_in(path.parent().unwrap_or(&path));
        beside.retain(|candidate| [&candidate.clang, &candidate.opt].contains(&&Some(path.clone())));
        beside
    };
    candidates.sort_by_key(Candidate::rank);
    match candidates.first() {
        Some(best) => best.probe(),
        None => bail!("found no clang or opt there that reports its version, and no libLLVM"),
    }
}

/// Candidates that are new enough, best first.
fn installed() -> Vec<Candidate> {
    let candidates = program_folders().into_iter().flat_map(|folder| candidates_in(&folder));
    candidates.filter(|candidate| candidate.release >= OLDEST).sorted_by_key(Candidate::rank).collect()
}

fn program_folders() -> Vec<PathBuf> {
    let home = env::home_dir().unwrap_or_default();
    let data = env::var_os("XDG_DATA_HOME").map_or_else(|| home.join(".local/share"), PathBuf::from);
    let conda_roots = ["MAMBA_ROOT_PREFIX", "CONDA_ROOT"].into_iter().filter_map(env::var_os).map(PathBuf::from);
    let conda_list = fs::read_to_string(home.join(".conda/environments.txt")).unwrap_or_default();
    let prefixes = (entries(Path::new("/usr/lib")).into_iter().filter(|path| file_name(path).starts_with("llvm")))
        .chain(entries(&data.join("asfuzz")))
        .chain(env::var_os("CONDA_PREFIX").map(PathBuf::from))
        .chain(conda_roots.flat_map(|root| entries(&root.join("envs"))))
        .chain(conda_list.lines().map(PathBuf::from));
    let path = env::var_os("PATH").unwrap_or_default();
    let folders = env::split_paths(&path).chain(prefixes.map(|prefix| prefix.join("bin")));
    folders.filter(|folder| folder.is_absolute()).unique_by(|folder| folder.canonicalize().ok()).collect()
}

fn candidates_in(folder: &Path) -> Vec<Candidate> {
    let mut candidates: Vec<Candidate> = Vec::new();
    let blank = |release| Candidate { folder: folder.to_owned(), release, clang: None, opt: None };
    // Backwards, so that `opt-22` is taken before `opt`.
    for path in entries(folder).into_iter().rev() {
        let name = file_name(&path);
        let (tool, suffix) = name.split_once('-').unwrap_or((name, ""));
        if !matches!(tool, "clang" | "opt") || !suffix.bytes().all(|byte| byte.is_ascii_digit()) {
            continue;
        }
        let by_folder = || file_name(path.canonicalize().ok()?.parent()?.parent()?).strip_prefix("llvm-")?.parse().ok();
        let named = suffix.parse().ok().or_else(by_folder);
        let Some(release) = which::which(&path).ok().and_then(|_| named.or_else(|| Some(version(&path).ok()?.0)))
        else {
            continue;
        };
        let index = candidates.iter().position(|candidate| candidate.release == release).unwrap_or_else(|| {
            candidates.push(blank(release));
            candidates.len() - 1
        });
        let slot = if tool == "opt" { &mut candidates[index].opt } else { &mut candidates[index].clang };
        slot.get_or_insert_with(|| path.clone());
    }
    if candidates.is_empty() && file_name(folder) == "bin" {
        candidates.extend(libraries_beside(folder).into_iter().map(|(release, _)| blank(release)));
    }
    candidates
}

impl Candidate {
    fn rank(&self) -> (Reverse<Release>, bool, bool) {
        (Reverse(self.release), self.opt.is_none(), self.clang.is_none())
    }

    fn probe(&self) -> Result<Toolchain> {
        let program = self.opt.as_deref().or(self.clang.as_deref());
        let started = Instant::now();
        let (release, build) = match program {
            Some(program) => version(program)?,
            None => (self.release, format!("libLLVM {}", self.release)),
        };
        let startup = started.elapsed();
        ensure!(release >= OLDEST, "LLVM {release} is too old: the oldest supported is {OLDEST}");
        // A libLLVM beside a static `opt` can be stale, and testing it would hide the user's change.
        let unlinked = || {
            let beside = libraries_beside(&self.folder).into_iter().find(|(found, _)| *found == release);
            beside.filter(|_| self.opt.is_none()).map(|(_, path)| path)
        };
        let library = program.and_then(linked_library).or_else(unlinked);
        let (clang, opt) = (self.clang.clone(), self.opt.clone());
        Ok(Toolchain { release, build, clang, opt, library, in_process: false, startup })
    }
}

/// The release that a program reports, and the line in which it does.
fn version(program: &Path) -> Result<(Release, String)> {
    let said = process::run(Command::new(program).arg("--version"), b"", PROBE_LIMIT)?.map(|output| output.stdout);
    let parse = |line: &str| Some((leading_number(line.split_once(" version ")?.1)?, line.trim().to_owned()));
    let found = said.unwrap_or_default().lines().find_map(parse);
    found.with_context(|| format!("`{} --version` printed no version", program.display()))
}

fn linked_library(program: &Path) -> Option<PathBuf> {
    // This is how `ldd` asks the loader, without the cost of its shell.
    let listing =
        process::run(Command::new(program).arg("--version").env("LD_TRACE_LOADED_OBJECTS", "1"), b"", PROBE_LIMIT)
            .ok()?
            .ok()?
            .stdout;
    listing.lines().find_map(|line| {
        let (name, rest) = line.trim().split_once(" => ")?;
        library_release(name)?;
        Some(PathBuf::from(rest.rsplit_once(" (")?.0))
    })
}

fn libraries_beside(bin: &Path) -> Vec<(Release, PathBuf)> {
    let files = entries(&bin.with_file_name("lib")).into_iter().filter(|path| file_name(path).starts_with("libLLVM"));
    files.filter(|path| path.exists()).filter_map(|path| Some((library_release(file_name(&path))?, path))).collect()
}

/// The release in `libLLVM-17.so` or `libLLVM.so.21.1`.
fn library_release(name: &str) -> Option<Release> {
    leading_number(name.strip_prefix("libLLVM-").or(name.strip_prefix("libLLVM.so."))?)
}

fn leading_number(text: &str) -> Option<Release> {
    text.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).sorted().collect()
}

fn file_name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}
