//! A fuzz target's settings. libFuzzer owns the command line, so they are variables, which `docs/fuzzing.md` lists.
//!
//! ClusterFuzz sets no variables of ours, so defaults can lie beside the target: a build of LLVM in `llvm/`, and lines
//! of `NAME=VALUE` in `asfuzz.env`.

use std::path::PathBuf;
use std::{env, fs};

use anyhow::{Context, Result, anyhow};
use clap::ValueEnum;

use crate::campaign::{Options, Out, Shard};
use crate::checks::Setup;
use crate::findings::{Finding, catalogue};
use crate::toolchain::engine::EngineKind;
use crate::toolchain::{Toolchain, select, select_in_process};

pub struct Environment {
    bundled_llvm: PathBuf,
    defaults: String,
}

impl Environment {
    pub fn read() -> Result<Self> {
        let target = env::current_exe().context("cannot find the fuzz target's own path")?;
        let defaults = fs::read_to_string(target.with_file_name("asfuzz.env")).unwrap_or_default();
        Ok(Self { bundled_llvm: target.with_file_name("llvm"), defaults })
    }

    fn get(&self, name: &str) -> Option<String> {
        let default = || self.defaults.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix('='));
        env::var(name).ok().or_else(|| default().map(str::to_owned)).filter(|value| !value.is_empty())
    }

    pub fn is_set(&self, name: &str) -> bool {
        self.get(name).is_some_and(|value| value != "0")
    }

    pub fn options(&self) -> Result<Options> {
        let engine = |name: String| {
            EngineKind::from_str(&name, false).map_err(|_| anyhow!("ASFUZZ_ENGINE is `{name}`, not `library` or `opt`"))
        };
        let setup = Setup {
            passes: self.get("ASFUZZ_PASSES").into_iter().collect(),
            engine: self.get("ASFUZZ_ENGINE").map(engine).transpose()?,
            ..Setup::default()
        };
        Ok(Options {
            toolchains: vec![self.toolchain()?],
            baseline: None,
            checks: Vec::new(),
            setup,
            known: self.known()?,
            time: None,
            cases: None,
            seed: 0,
            jobs: 1,
            shard: Shard { index: 0, count: 1 },
            out: Out(self.get("ASFUZZ_OUT").unwrap_or("asfuzz-out".into()).into()),
        })
    }

    fn toolchain(&self) -> Result<Toolchain> {
        let bundled = || self.bundled_llvm.is_dir().then(|| self.bundled_llvm.display().to_string());
        let wanted = self.get("ASFUZZ_LLVM").or_else(bundled);
        if self.is_set("ASFUZZ_IN_PROCESS") { select_in_process(wanted.as_deref()) } else { select(wanted.as_deref()) }
    }

    fn known(&self) -> Result<Vec<Finding>> {
        let mut known = if self.is_set("ASFUZZ_NO_KNOWN") { Vec::new() } else { catalogue::bugs() };
        let folders = self.get("ASFUZZ_KNOWN").unwrap_or_default();
        for folder in folders.split(':').filter(|folder| !folder.is_empty()) {
            let loaded = Out::findings_in(folder.as_ref()).load()?.into_iter();
            known.extend(loaded.filter_map(|it| it.inspect_err(|error| eprintln!("warning: {error:#}")).ok()));
        }
        Ok(known)
    }
}
