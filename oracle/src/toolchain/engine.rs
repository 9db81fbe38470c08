//! Two ways to run passes, behind one trait: text in, text out.

use std::borrow::Cow;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use smol_str::SmolStr;

use super::in_process::InProcess;
use super::opt::Opt;
use super::process::Death;
use super::worker::Worker;
use super::{Patience, Toolchain};
use crate::model::Release;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum EngineKind {
    /// A long-lived worker that loads libLLVM: the fast one.
    Library,
    /// An `opt` process for each batch.
    Opt,
}

/// What to do with a module, as `opt`'s flags would say it. An empty field leaves the module's own.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Settings {
    pub passes: SmolStr,
    pub triple: SmolStr,
    pub datalayout: SmolStr,
    pub cpu: SmolStr,
    pub features: SmolStr,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Care {
    /// The input is valid by construction and likely to hold a failure. Which functions break matters, but not how.
    Batch,
    /// Verify the input too, and report the verifier's words.
    Exact,
    /// Verify nothing, to see what a broken result looks like.
    Unverified,
    /// As `Exact`, and also print the input as this release reads it, with old forms upgraded.
    Echo,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Reply {
    Rewritten {
        echo: Option<String>,
        /// The result. The functions in `broken` may be missing from it, or garbled.
        text: String,
        /// Each name with the verifier's words, if the engine has them.
        broken: Vec<(String, Option<String>)>,
    },
    /// The result is invalid, with the verifier's words.
    Broken(String),
    /// The input or the pipeline is not valid for this release.
    Refused(String),
    Died(Death),
}

pub trait Engine: Send {
    /// Runs passes over a module, which may be text or bitcode.
    fn run(&mut self, module: &[u8], settings: &Settings, care: Care) -> Result<Reply>;

    fn has_target(&mut self, triple: &str) -> Result<bool>;
}

impl Settings {
    pub fn of_passes(passes: impl Into<SmolStr>) -> Self {
        Self { passes: passes.into(), ..Self::default() }
    }

    /// The settings as a release is given them. From 18 a bare `instcombine` aborts unless one sweep was enough, which
    /// is a check for its own tests and no failure.
    pub(super) fn for_release(&self, release: Release) -> Cow<'_, Self> {
        if release < 18 || !self.passes.contains("instcombine") {
            return Cow::Borrowed(self);
        }
        let is_bare = |piece: &str| piece.trim_end_matches([',', ')']) == "instcombine";
        let relax = |piece: &str| {
            if is_bare(piece) {
                piece.replace("instcombine", "instcombine<no-verify-fixpoint>")
            } else {
                piece.to_owned()
            }
        };
        Cow::Owned(Self { passes: self.passes.split_inclusive([',', '(', ')']).map(relax).collect(), ..self.clone() })
    }

    /// Each field with the name of its flag.
    pub fn fields(&mut self) -> [(&'static str, &mut SmolStr); 5] {
        let Self { passes, triple, datalayout, cpu, features } = self;
        [("passes", passes), ("mtriple", triple), ("data-layout", datalayout), ("mcpu", cpu), ("mattr", features)]
    }

    pub fn flags(&self) -> Vec<String> {
        let mut settings = self.clone();
        let given = settings.fields().into_iter().filter(|(_, value)| !value.is_empty());
        given.map(|(flag, value)| format!("-{flag}={value}")).collect()
    }
}

impl Toolchain {
    /// The engines that it has, fastest first.
    pub fn engines(&self) -> Vec<EngineKind> {
        let library = self.library.as_ref().map(|_| EngineKind::Library);
        library.into_iter().chain(self.opt.as_ref().map(|_| EngineKind::Opt)).collect()
    }

    /// An engine that starts nothing until it is used. A worker is made ready for `triples` once, not after each crash.
    pub fn engine(&self, kind: EngineKind, patience: Patience, triples: Vec<SmolStr>) -> Box<dyn Engine> {
        match kind {
            EngineKind::Library if self.in_process => Box::new(InProcess(self.clone())),
            EngineKind::Library => Box::new(Worker::new(self.clone(), patience, triples)),
            EngineKind::Opt => Box::new(Opt::new(self.clone(), patience)),
        }
    }
}
