//! libLLVM in this very process, for infrastructure that forbids child processes.
//!
//! Nothing contains a crash or a hang here: it is the fuzz target's own, and libFuzzer reports it. A process loads one
//! library and keeps it, as LLVM cannot be unloaded.

use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result, ensure};

use super::Toolchain;
use super::engine::{Care, Engine, Reply, Settings};
use super::libllvm::Llvm;

pub struct InProcess(pub Toolchain);

struct Loaded(PathBuf, Llvm);

// SAFETY: LLVM's objects are tied to no thread, and the lock lets one thread at a time use them.
unsafe impl Send for Loaded {}

static LOADED: Mutex<Option<Loaded>> = Mutex::new(None);

impl InProcess {
    fn with_llvm<T>(&self, work: impl FnOnce(&mut Llvm) -> T) -> Result<T> {
        let wanted = self.0.library.as_ref().context("this toolchain has no libLLVM")?;
        let mut slot = LOADED.lock().unwrap_or_else(PoisonError::into_inner);
        let Loaded(path, llvm) = match &mut *slot {
            Some(loaded) => loaded,
            None => slot.insert(Loaded(wanted.clone(), Llvm::load(wanted)?)),
        };
        ensure!(path == wanted, "cannot load {} into a process that has {}", wanted.display(), path.display());
        Ok(work(llvm))
    }
}

impl Engine for InProcess {
    fn run(&mut self, module: &[u8], settings: &Settings, care: Care) -> Result<Reply> {
        self.with_llvm(|llvm| llvm.run(module, &settings.for_release(self.0.release), care))
    }

    fn has_target(&mut self, triple: &str) -> Result<bool> {
        self.with_llvm(|llvm| llvm.has_target(triple))
    }
}

/// LeakSanitizer asks this before each check. LLVM's leaks are no findings, and a check starts a process.
#[cfg(fuzzing)]
#[unsafe(no_mangle)]
extern "C" fn __lsan_is_turned_off() -> std::ffi::c_int {
    LOADED.try_lock().map_or(true, |loaded| loaded.is_some()).into()
}
