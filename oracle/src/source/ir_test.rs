//! A probe for code generation as a lit test. Comments carry the function's meaning as IR, so that the test can be
//! judged from its text alone.

use anyhow::Result;
use itertools::Itertools;

use super::run_line::{RUN, run_flags};
use super::{Expect, Snippet};

const MEANS: &str = "// MEANS: ";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct IrTest {
    /// For `clang -cc1`: the language and the target.
    pub flags: Vec<String>,
    pub snippet: Snippet,
    pub meaning: Option<String>,
}

impl IrTest {
    /// The flags that make clang print its IR. OpenCL is optimised unless it is told not to be.
    pub const EMIT: [&str; 4] = ["-O0", "-emit-llvm", "-o", "-"];

    /// The flags that make clang parse and verify IR.
    pub const READ_BACK: [&str; 4] = ["-x", "ir", "-O0", "-emit-llvm-only"];

    pub fn command(&self) -> String {
        format!("clang -cc1 {} {} %s", self.flags.join(" "), Self::EMIT.join(" "))
    }

    /// The test. It fails if clang does, or if its IR does not meet `checks`, which are directives for FileCheck.
    /// Without any, it fails if the IR cannot be read back.
    pub fn text(&self, reason: &str, checks: &[String]) -> String {
        let triple = self.flags.iter().skip_while(|flag| *flag != "-triple").take(2).join(" ");
        let read_back = format!("%clang_cc1 {triple} {} -", Self::READ_BACK.join(" "));
        let reader = if checks.is_empty() { &read_back } else { "FileCheck %s" };
        let mut text = format!("{RUN}{} {} %s | {reader}\n// {reason}\n", self.flags.join(" "), Self::EMIT.join(" "));
        let program = self.snippet.prelude.iter().copied().chain(self.snippet.lines.iter().map(|line| &*line.text));
        text.extend(program.map(|line| format!("{line}\n")));
        text.extend(checks.iter().map(|check| format!("// {check}\n")));
        text.extend(self.meaning.iter().flat_map(|meaning| meaning.lines()).map(|line| format!("{MEANS}{line}\n")));
        text
    }

    pub fn parse(text: &str) -> Result<Self> {
        Ok(Self::of_source(run_flags(text)?, text))
    }

    pub fn of_source(flags: Vec<String>, text: &str) -> Self {
        let mut snippet = Snippet::default();
        text.lines().for_each(|line| snippet.push(line.to_owned(), Expect::Accepted));
        let meaning: String =
            text.lines().filter_map(|line| line.strip_prefix(MEANS)).flat_map(|line| [line, "\n"]).collect();
        Self { flags, snippet, meaning: Some(meaning).filter(|meaning| !meaning.is_empty()) }
    }
}
