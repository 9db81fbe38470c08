#![allow(dead_code)]

pub mod clang;

pub mod cases;

pub mod faults;

use std::fs;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use asfuzz::toolchain::{Toolchain, select};

/// A release, or `None` and a line that names the skipped test. One that `ASFUZZ_REQUIRE_LLVM` lists has to be there.
pub fn llvm(release: u32) -> Option<Toolchain> {
    let found = select(Some(&release.to_string()));
    if let Err(error) = &found {
        let required = std::env::var("ASFUZZ_REQUIRE_LLVM").unwrap_or_default();
        assert!(!required.split_whitespace().any(|it| it == release.to_string()), "{error:#}");
        say_skipped(&format!("on LLVM {release}, which is not installed"));
    }
    found.ok()
}

/// Names the running test as skipped.
#[expect(clippy::explicit_write, reason = "the test harness hides `eprintln!` when a test passes")]
pub fn say_skipped(why: &str) {
    writeln!(std::io::stderr(), "skipped {} {why}", std::thread::current().name().unwrap_or("a test")).unwrap();
}

/// Every supported release that is installed.
pub fn every_llvm() -> Vec<Toolchain> {
    (asfuzz::model::OLDEST..=asfuzz::model::NEWEST).filter_map(llvm).collect()
}

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// A file of `tests/cases`.
pub fn case(name: &str) -> String {
    fs::read_to_string(repository().join("oracle/tests/cases").join(name)).unwrap()
}

pub struct Ran {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}\n{}{}", self.stdout, self.stderr))
    }

    /// The `findings` of the JSON that it printed.
    pub fn findings(&self) -> Vec<serde_json::Value> {
        self.json()["findings"].as_array().unwrap().clone()
    }
}

/// The ids of the known findings of a run, or of the new ones.
pub fn ids(ran: &Ran, known: bool) -> Vec<String> {
    ran.findings().iter().filter(|it| it["known"] == known).map(|it| it["id"].as_str().unwrap().to_owned()).collect()
}

pub fn finish(command: &mut Command, stdin: &[u8]) -> Ran {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    // It may end without reading.
    let _ = child.stdin.take().unwrap().write_all(stdin);
    let output = child.wait_with_output().unwrap();
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Ran { status: output.status.code().unwrap_or(-1), stdout: text(&output.stdout), stderr: text(&output.stderr) }
}

/// A scratch folder, with a space in its name, in which to run the command.
pub struct Scratch(tempfile::TempDir);

impl Scratch {
    pub fn new() -> Self {
        Self(tempfile::Builder::new().prefix("asfuzz test ").tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Writes a shell script. A child does it, as a file that any of our threads holds open cannot be executed.
    pub fn script(&self, name: &str, body: &str) -> PathBuf {
        let (source, path) = (self.write("script.txt", format!("#!/bin/bash\n{body}\n")), self.path(name));
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        assert!(Command::new("cp").arg(source).arg(&path).status().unwrap().success());
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        path
    }

    /// `asfuzz` with arguments that are split as a shell would.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_asfuzz"));
        command.args(shlex::split(arguments).unwrap()).current_dir(self.0.path());
        command
    }

    pub fn asfuzz(&self, arguments: &str) -> Ran {
        finish(&mut self.command(arguments), b"")
    }
}
