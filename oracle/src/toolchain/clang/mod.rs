//! Asks clang about many snippets in one process, and gives each its own diagnostics.
//!
//! Diagnostics are told apart by line, as their ids change with every release. A snippet that kills clang is found and
//! set aside, and the others are asked again.

mod emit;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use anyhow::{Result, anyhow};
use itertools::Itertools;

pub use emit::{Emitted, Lowered};

use super::process::{self, Death, Output};
use super::{Patience, Toolchain};
use crate::model::Reason;
use crate::source::Snippet;

/// Every diagnostic, each on one line, and nothing that only costs time.
const PLAIN_DIAGNOSTICS: [&str; 8] = [
    "-disable-free",
    "-w",
    "-ferror-limit",
    "0",
    "-fno-caret-diagnostics",
    "-fno-diagnostics-fixit-info",
    "-fno-spell-checking",
    "-fno-show-column",
];

/// About the size of `opencl-c.h`.
const HEADER_BYTES: usize = 800_000;

/// Ends each batch, so that a clang that stops early does not seem to accept the rest.
const LAST_LINE: &str = "#error the batch ends here";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    /// Counted from 0 among the snippet's own lines.
    pub line: usize,
    pub message: String,
    pub notes: Vec<String>,
}

/// What clang made of one snippet.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer<T> {
    Given(T),
    Died(Death),
    /// It did not get as far as the snippet, for this reason.
    Unreached(Reason),
}

#[derive(Clone, Debug)]
pub struct Clang {
    program: PathBuf,
    toolchain: Toolchain,
    headers: OnceLock<PathBuf>,
}

/// The text of a batch.
struct Unit<'a> {
    text: String,
    prelude: Vec<&'a str>,
    /// The line on which each snippet starts, counted from 0, and then the line after them all.
    starts: Vec<usize>,
}

impl<'a> Unit<'a> {
    fn new(snippets: &[&'a Snippet]) -> Self {
        let prelude = snippets.iter().flat_map(|snippet| &snippet.prelude).copied().unique().collect_vec();
        let lines = snippets.iter().flat_map(|snippet| &snippet.lines).map(|line| line.text.as_str());
        let text = prelude.iter().copied().chain(lines).flat_map(|line| [line, "\n"]).collect();
        let mut starts = vec![prelude.len()];
        for snippet in snippets {
            starts.push(starts[starts.len() - 1] + snippet.lines.len());
        }
        Self { text, prelude, starts }
    }

    /// The snippet that a crash's stack dump points at.
    fn suspect(&self, death: &Death) -> Option<usize> {
        let Death::Crash(said) = death else { return None };
        said.lines().find_map(|line| self.snippet_at(location(line.split_once('\t')?.1)?.0))
    }

    fn snippet_at(&self, line: usize) -> Option<usize> {
        self.starts.partition_point(|start| *start <= line).checked_sub(1).filter(|index| index + 1 < self.starts.len())
    }
}

impl Clang {
    pub fn of(toolchain: &Toolchain) -> Option<Self> {
        Some(Self { program: toolchain.clang.clone()?, toolchain: toolchain.clone(), headers: OnceLock::new() })
    }

    /// The errors in each snippet.
    pub fn diagnose(
        &self,
        flags: &[String],
        snippets: &[&Snippet],
        patience: Patience,
    ) -> Result<Vec<Answer<Vec<Diagnostic>>>> {
        let unit = Unit::new(snippets);
        let run = |text: &str| self.run(flags, &["-fsyntax-only"], &format!("{text}{LAST_LINE}\n"), patience);
        let death = match run(&unit.text)? {
            Ok(output) => return Ok(share_out(&unit, snippets, &output.stderr)),
            Err(death) => death,
        };
        let suspect = unit.suspect(&death);
        if suspect.is_none() && snippets.len() > 1 && run("")?.is_err() {
            return Ok(vec![Answer::Unreached(Reason::ClangDiesOnFlags); snippets.len()]);
        }
        if snippets.len() <= 1 {
            return Ok(vec![Answer::Died(death); snippets.len()]);
        }
        split(snippets, suspect).map(|part| self.diagnose(flags, part, patience)).flatten_ok().collect()
    }

    /// What clang says of a file that it does not compile.
    pub fn refusal(&self, flags: &[String], text: &str) -> Result<String> {
        Ok(match self.run(flags, &["-fsyntax-only"], text, Patience::Confirming)? {
            Ok(output) => output.stderr.lines().filter(|line| line.contains("error: ")).take(5).join("\n"),
            Err(Death::Crash(said) | Death::Hang(said)) => said,
        })
    }

    fn run(&self, flags: &[String], action: &[&str], text: &str, patience: Patience) -> Result<Result<Output, Death>> {
        let mut command = self.toolchain.command(&self.program, patience);
        command.arg("-cc1").args(flags).args(action).args(PLAIN_DIAGNOSTICS).arg("-");
        let mut bytes = text.len();
        if text.contains("#include") || flags.iter().any(|flag| flag == "-finclude-default-header") {
            command.arg("-internal-isystem").arg(self.headers()?);
            bytes += HEADER_BYTES;
        }
        process::run(&mut command, text.as_bytes(), self.toolchain.time_limit(bytes, patience))
    }

    /// The folder of clang's own headers, which lit's `%clang_cc1` names too.
    fn headers(&self) -> Result<&Path> {
        if let Some(folder) = self.headers.get() {
            return Ok(folder);
        }
        let limit = self.toolchain.time_limit(0, Patience::Confirming);
        let said = process::run(Command::new(&self.program).arg("-print-resource-dir"), b"", limit)?;
        let said = said.map_err(|death| anyhow!("`clang -print-resource-dir` failed: {death:?}"))?;
        Ok(self.headers.get_or_init(|| Path::new(said.stdout.trim()).join("include")))
    }
}

/// The parts of a batch that failed as a whole: the suspect and those on either side of it, or else the halves.
fn split<T>(batch: &[T], suspect: Option<usize>) -> impl Iterator<Item = &[T]> {
    let (start, end) = suspect.map_or((batch.len() / 2, batch.len()), |index| (index, index + 1));
    [&batch[..start], &batch[start..end], &batch[end..]].into_iter().filter(|part| !part.is_empty())
}

/// The line, counted from 0, that a message starts by naming, and the rest of the message.
fn location(message: &str) -> Option<(usize, &str)> {
    let (line, rest) = message.strip_prefix("<stdin>:")?.split_once(':')?;
    Some((line.parse::<usize>().ok()?.checked_sub(1)?, rest))
}

/// The errors that clang printed, with their lines in the whole text where they have one.
fn errors(stderr: &str) -> Vec<(Option<usize>, String, Vec<String>)> {
    let mut errors: Vec<(_, _, Vec<String>)> = Vec::new();
    for line in stderr.lines() {
        if let (Some((_, note)), Some((_, _, notes))) = (line.split_once("note: "), errors.last_mut()) {
            notes.push(note.to_owned());
        } else if let Some((_, message)) = line.split_once("error: ") {
            errors.push((location(line).map(|(line, _)| line), message.to_owned(), Vec::new()));
        }
    }
    errors
}

fn share_out(unit: &Unit, snippets: &[&Snippet], stderr: &str) -> Vec<Answer<Vec<Diagnostic>>> {
    let all_unreached = |reason| vec![Answer::Unreached(reason); snippets.len()];
    let mut found = vec![Vec::new(); snippets.len()];
    let (mut broken, mut ended) = (Vec::new(), false);
    for (line, message, notes) in errors(stderr) {
        let Some(line) = line else { return all_unreached(Reason::ClangRefusesFlags) };
        match (unit.prelude.get(line), unit.snippet_at(line)) {
            (Some(declaration), _) => broken.push(*declaration),
            (_, Some(index)) => found[index].push(Diagnostic { line: line - unit.starts[index], message, notes }),
            (None, None) => ended = true,
        }
    }
    if !ended {
        return all_unreached(Reason::ClangStoppedEarly);
    }
    let answer = |(snippet, diagnostics): (&&Snippet, _)| match snippet.prelude.iter().any(|d| broken.contains(d)) {
        true => Answer::Unreached(Reason::ClangRefusesPrelude),
        false => Answer::Given(diagnostics),
    };
    snippets.iter().zip(found).map(answer).collect()
}
