//! What does happen: finding compilers and running them. Every process and all foreign calls are here.
//!
//! Linux only: compilers are watched through `/proc`.

pub mod batch;
pub mod clang;
mod discover;
pub mod engine;
mod expand;
mod in_process;
mod libllvm;
mod opt;
pub mod process;
mod watchdog;
mod worker;

use std::fmt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

pub use discover::{discover, select, select_in_process};

use crate::model::Release;

/// The programs of one build of LLVM. Any of them may be missing.
#[derive(Clone, Debug)]
pub struct Toolchain {
    pub release: Release,
    /// How the build describes itself, such as `Debian LLVM version 22.1.8`.
    pub build: String,
    pub clang: Option<PathBuf>,
    pub opt: Option<PathBuf>,
    /// libLLVM, only if it is the code that `opt` runs or there is no `opt`.
    pub library: Option<PathBuf>,
    /// libLLVM is loaded into this process, where nothing contains a crash or a hang.
    pub in_process: bool,
    /// How long a program took to print its version: the scale of this build's speed.
    startup: Duration,
}

/// How long to wait for a compiler.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Patience {
    /// Enough to suspect a hang.
    Screening,
    /// Enough to report one.
    Confirming,
    /// As for confirming, and a crash's stack is symbolised.
    Reporting,
}

impl Toolchain {
    /// The processor time that a compiler may spend on `bytes` of input.
    pub fn time_limit(&self, bytes: usize, patience: Patience) -> Duration {
        let screening = (self.startup * 10).max(Duration::from_millis(300)) + Duration::from_micros(5 * bytes as u64);
        match patience {
            Patience::Screening => screening,
            Patience::Confirming | Patience::Reporting => screening * 15,
        }
    }

    /// Symbolising a stack takes five times as long as the rest of a crash, so it is done only for a report. Without it,
    /// LLVM still names the functions that it exports.
    fn command(&self, program: &Path, patience: Patience) -> Command {
        let mut command = Command::new(program);
        match (patience == Patience::Reporting).then(|| discover::symbolizer(self)).flatten() {
            Some(symbolizer) => {
                command.env("LLVM_SYMBOLIZER_PATH", symbolizer).env_remove("LLVM_DISABLE_SYMBOLIZATION")
            }
            None => command.env("LLVM_DISABLE_SYMBOLIZATION", "1"),
        };
        command
    }
}

impl fmt::Display for Toolchain {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "LLVM {}", self.release)
    }
}
