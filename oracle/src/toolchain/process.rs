//! Runs one compiler process so that nothing it does can stop a campaign or outlive it.
//!
//! Input and output go through files in memory, which vanish however we end. On a disk that filled up, a compiler's
//! failure to write would look like a bug of its own.

use std::fs::File;
use std::io::{Read, Seek, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use bstr::ByteVec;
use itertools::Itertools;
use rustix::fs::{MemfdFlags, memfd_create};
use rustix::process::{Pid, Resource, Rlimit, Signal, kill_process_group, set_parent_process_death_signal, setrlimit};

use super::watchdog;

/// A compiler that writes more than this, beyond ten times its input, is stopped.
const OUTPUT_LIMIT: u64 = 128 << 20;

/// A sanitizer exits with 1, as a compiler does that refuses its input, or goes on. These make its report a crash. Leaks
/// are no findings, and symbolising can take longer than a compiler is given.
const SANITIZER_OPTIONS: &str = "abort_on_error=1:halt_on_error=1:detect_leaks=0:symbolize=0";

/// How a compiler failed to answer, with what it said.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Death {
    Crash(String),
    /// It passed the limit of time or of memory.
    Hang(String),
}

/// What a compiler that ended by itself left behind.
#[derive(Clone, Debug)]
pub struct Output {
    /// Whether it exited with 0 rather than 1. Any other status is a crash.
    pub success: bool,
    pub stdout: String,
    pub stderr: String,
}

/// Runs `command` on `input`. The outer error is ours, such as a missing program; the inner one is the compiler's.
pub fn run(command: &mut Command, input: &[u8], limit: Duration) -> Result<Result<Output, Death>> {
    let [mut stdin, stdout, stderr] = [scratch_file()?, scratch_file()?, scratch_file()?];
    stdin.write_all(input).and_then(|()| stdin.rewind()).context("cannot write a temporary file")?;
    command.stdin(stdin).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
    let mut child = spawn(command, OUTPUT_LIMIT + 10 * input.len() as u64)?;
    let (status, killed_for) = watchdog::guard(Pid::from_child(&child), limit, || child.wait());
    let status = status?;
    kill_group(&child);
    if let Some(reason) = killed_for {
        return Ok(Err(Death::Hang(reason)));
    }
    let stderr = read_back(&stderr)?;
    Ok(match status.code() {
        Some(code @ (0 | 1)) => Ok(Output { success: code == 0, stdout: read_back(&stdout)?, stderr }),
        // A shell wrapper's way to say that the compiler behind it is gone.
        Some(126 | 127) => bail!("cannot run {}: {}", command.get_program().display(), stderr.trim()),
        _ => Err(crash(status, &stderr)),
    })
}

/// What `opt` says after all its verifier's complaints, before it aborts.
pub(super) const BROKEN: &str = "LLVM ERROR: Broken ";

/// Describes a crash by its status, the start of what was printed, and the assertion that failed.
pub(super) fn crash(status: ExitStatus, stderr: &str) -> Death {
    if status.signal() == Some(Signal::XFSZ.as_raw()) {
        return Death::Crash(format!("wrote more than {} MiB", OUTPUT_LIMIT >> 20));
    }
    if let Some((complaints, _)) = stderr.split_once(BROKEN) {
        return Death::Crash(format!("{status}\n{complaints}{BROKEN}"));
    }
    // An assertion's text comes after a path and a signature, which can be long.
    let excerpt = |(number, line): (usize, &str)| {
        let is_assertion = line.contains("Assertion `") || line.starts_with("UNREACHABLE executed");
        (is_assertion || number < 40)
            .then(|| String::from_iter(line.chars().take(if is_assertion { 4000 } else { 300 })))
    };
    let said = stderr.lines().enumerate().filter_map(excerpt).take(44).join("\n");
    Death::Crash(format!("{status}\n{said}").trim_end().to_owned())
}

/// Starts a process in a group of its own, out of the reach of Ctrl-C, that dies with the calling thread.
pub(super) fn spawn(command: &mut Command, output_limit: u64) -> Result<Child> {
    command.process_group(0);
    for variable in ["ASAN_OPTIONS", "UBSAN_OPTIONS", "MSAN_OPTIONS"] {
        command.env(variable, format!("{}:{SANITIZER_OPTIONS}", std::env::var(variable).unwrap_or_default()));
    }
    let limit = |amount: u64| Rlimit { current: Some(amount), maximum: Some(amount) };
    // SAFETY: the closure makes system calls only, which is allowed between fork and exec.
    unsafe {
        command.pre_exec(move || {
            set_parent_process_death_signal(Some(Signal::KILL))?;
            setrlimit(Resource::Core, limit(0))?;
            // Fails only where the limit is lower already.
            let _ = setrlimit(Resource::Fsize, limit(output_limit));
            Ok(())
        });
    }
    command.spawn().with_context(|| format!("cannot run {}", command.get_program().display()))
}

/// Kills whatever is left of a child's process group.
pub(super) fn kill_group(child: &Child) {
    // Fails when nothing is left.
    let _ = kill_process_group(Pid::from_child(child), Signal::KILL);
}

pub(super) fn scratch_file() -> Result<File> {
    memfd_create("asfuzz", MemfdFlags::CLOEXEC).map(File::from).context("cannot create a file in memory")
}

pub(super) fn read_back(mut file: &File) -> Result<String> {
    let mut bytes = Vec::new();
    file.rewind().and_then(|()| file.read_to_end(&mut bytes)).context("cannot read a temporary file")?;
    Ok(bytes.into_string_lossy())
}

/// Ends this process without running the exit handlers of LLVM or of libFuzzer, which takes an exit for a crash.
pub fn exit_at_once(status: i32) -> ! {
    // SAFETY: `_exit` has no preconditions.
    unsafe { libc::_exit(status) }
}
