//! The fast engine: a long-lived process that has libLLVM loaded.
//!
//! The worker is this program started again. A constructor takes over before `main`, so that tests, fuzz targets and
//! users of the library need no second binary. It loads LLVM once and forks a child to serve requests. When the child
//! dies it reports that and forks another, which makes a crash cost a fork, not a start.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::{Child, ExitStatus};

use anyhow::{Context, Result, bail};
use rustix::process::{Pid, Signal, WaitOptions, set_parent_process_death_signal, waitpid};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use smol_str::SmolStr;

use super::engine::{Care, Engine, Reply, Settings};
use super::libllvm::Llvm;
use super::process::{self, Death};
use super::{Patience, Toolchain, watchdog};

const IS_WORKER: &str = "ASFUZZ_IS_WORKER";

/// Keeps the memory of one batch for the next, instead of returning it to the kernel.
const MALLOC_TUNING: &str = "glibc.malloc.trim_threshold=67108864:glibc.malloc.mmap_threshold=16777216";

#[derive(Serialize, Deserialize)]
struct Start {
    library: PathBuf,
    triples: Vec<SmolStr>,
}

#[derive(Serialize, Deserialize)]
enum Request {
    /// The module follows, in a frame of its own.
    Run(Settings, Care),
    HasTarget(SmolStr),
}

#[derive(Serialize, Deserialize)]
enum Response {
    Started(Result<(), String>),
    Replied(Reply),
    HasTarget(bool),
    /// With the child's raw wait status.
    ChildDied(i32),
}

fn frame(bytes: &[u8]) -> Vec<u8> {
    [&(bytes.len() as u64).to_le_bytes(), bytes].concat()
}

fn encode(message: &impl Serialize) -> io::Result<Vec<u8>> {
    postcard::to_stdvec(message).map(|bytes| frame(&bytes)).map_err(io::Error::other)
}

fn receive_frame(mut socket: &UnixStream) -> io::Result<Vec<u8>> {
    let mut len = [0; 8];
    socket.read_exact(&mut len)?;
    let len = u64::from_le_bytes(len);
    let mut bytes = Vec::with_capacity(len.min(1 << 28) as usize);
    if socket.take(len).read_to_end(&mut bytes)? as u64 == len {
        Ok(bytes)
    } else {
        Err(io::ErrorKind::UnexpectedEof.into())
    }
}

fn receive<T: DeserializeOwned>(socket: &UnixStream) -> io::Result<T> {
    postcard::from_bytes(&receive_frame(socket)?).map_err(io::Error::other)
}

pub struct Worker {
    toolchain: Toolchain,
    patience: Patience,
    triples: Vec<SmolStr>,
    process: Option<Process>,
}

struct Process {
    child: Child,
    socket: UnixStream,
    stderr: File,
}

impl Drop for Process {
    fn drop(&mut self) {
        process::kill_group(&self.child);
        let _ = self.child.wait();
    }
}

impl Worker {
    pub fn new(toolchain: Toolchain, patience: Patience, triples: Vec<SmolStr>) -> Self {
        Self { toolchain, patience, triples, process: None }
    }

    fn start(&self) -> Result<Process> {
        let library = self.toolchain.library.clone().context("this toolchain has no libLLVM")?;
        let ((socket, theirs), stderr) = (UnixStream::pair()?, process::scratch_file()?);
        let mut command = self.toolchain.command("/proc/self/exe".as_ref(), self.patience);
        command.env(IS_WORKER, "1").env("GLIBC_TUNABLES", MALLOC_TUNING);
        command.stdin(OwnedFd::from(theirs)).stdout(stderr.try_clone()?).stderr(stderr.try_clone()?);
        let mut started = Process { child: process::spawn(&mut command, 64 << 20)?, socket, stderr };
        drop(command);
        let start = encode(&Start { library: library.clone(), triples: self.triples.clone() })?;
        match started.exchange(&start, self.toolchain.time_limit(1 << 20, Patience::Confirming)) {
            Ok(Ok(Response::Started(Ok(())))) => Ok(started),
            Ok(Ok(Response::Started(Err(reason)))) => bail!(reason),
            _ => bail!("the worker died while loading {}: {}", library.display(), process::read_back(&started.stderr)?),
        }
    }

    fn ask(&mut self, request: &[u8]) -> Result<Result<Response, Death>> {
        let limit = self.toolchain.time_limit(request.len(), self.patience);
        // A worker can vanish for reasons of its own, such as the end of the thread that started it. That is no finding.
        for _ in 0..2 {
            let mut process = self.process.take().map_or_else(|| self.start(), Ok)?;
            let answer = match process.exchange(request, limit) {
                Ok(Ok(Response::ChildDied(status))) => {
                    let said = process::read_back(&process.stderr)?;
                    process.stderr.set_len(0).and_then(|()| process.stderr.rewind())?;
                    Err(process::crash(ExitStatus::from_raw(status), &said))
                }
                Ok(Ok(response)) => Ok(response),
                Ok(Err(hang)) => return Ok(Err(hang)),
                Err(_) => continue,
            };
            self.process = Some(process);
            return Ok(answer);
        }
        bail!("the worker process was killed twice in a row")
    }
}

impl Process {
    fn exchange(&mut self, request: &[u8], limit: std::time::Duration) -> io::Result<Result<Response, Death>> {
        let mut socket = &self.socket;
        match watchdog::guard(Pid::from_child(&self.child), limit, || {
            socket.write_all(request).and_then(|()| receive(socket))
        }) {
            (_, Some(reason)) => Ok(Err(Death::Hang(reason))),
            (response, None) => response.map(Ok),
        }
    }
}

impl Engine for Worker {
    fn run(&mut self, module: &[u8], settings: &Settings, care: Care) -> Result<Reply> {
        match self.ask(
            &[encode(&Request::Run(settings.for_release(self.toolchain.release).into_owned(), care))?, frame(module)]
                .concat(),
        )? {
            Ok(Response::Replied(reply)) => Ok(reply),
            Ok(_) => bail!("the worker answered another question"),
            Err(death) => Ok(Reply::Died(death)),
        }
    }

    fn has_target(&mut self, triple: &str) -> Result<bool> {
        Ok(matches!(self.ask(&encode(&Request::HasTarget(triple.into()))?)?, Ok(Response::HasTarget(true))))
    }
}

#[used]
#[unsafe(link_section = ".init_array")]
static TAKE_OVER: extern "C" fn() = take_over_if_worker;

extern "C" fn take_over_if_worker() {
    if std::env::var_os(IS_WORKER).is_some() {
        exit(supervise());
    }
}

fn exit(result: io::Result<()>) -> ! {
    process::exit_at_once(result.map_or(2, |()| 0))
}

/// Runs until the other end of the socket closes.
fn supervise() -> io::Result<()> {
    let mut socket = &UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    let Start { library, triples } = receive(socket)?;
    let mut llvm = match Llvm::load(&library) {
        Ok(llvm) => llvm,
        Err(error) => return socket.write_all(&encode(&Response::Started(Err(format!("{error:#}"))))?),
    };
    llvm.handle_crashes();
    for triple in triples {
        // A target builds most of its tables when a pass first asks about a function.
        let settings = Settings { triple, ..Settings::of_passes(crate::model::pipeline::INFERENCE) };
        llvm.run(b"define void @f() { ret void }", &settings, Care::Batch);
    }
    socket.write_all(&encode(&Response::Started(Ok(())))?)?;
    loop {
        // SAFETY: this process has one thread.
        let child = match unsafe { libc::fork() } {
            -1 => return Err(io::Error::last_os_error()),
            0 => exit(serve(&mut llvm, socket)),
            child => Pid::from_raw(child),
        };
        let Some((_, status)) = waitpid(child, WaitOptions::empty())? else { return Ok(()) };
        socket.write_all(&encode(&Response::ChildDied(status.as_raw()))?)?;
    }
}

fn serve(llvm: &mut Llvm, mut socket: &UnixStream) -> io::Result<()> {
    set_parent_process_death_signal(Some(Signal::KILL))?;
    loop {
        let response = match receive(socket)? {
            Request::Run(settings, care) => Response::Replied(llvm.run(&receive_frame(socket)?, &settings, care)),
            Request::HasTarget(triple) => Response::HasTarget(llvm.has_target(&triple)),
        };
        socket.write_all(&encode(&response)?)?;
    }
}
