//! The `RUN:` lines of a lit test, and the flags for clang in them. A line is never run, and a file may come from anyone, so
//! only flags that choose a language or a target are taken from it.

use anyhow::{Context, Result, ensure};
use itertools::Itertools;

pub(super) const RUN: &str = "// RUN: %clang_cc1 ";

const BYSTANDERS: [&str; 13] =
    ["FileCheck", "llvm-as", "llvm-dis", "cat", "grep", "count", "diff", "cmp", "tee", "wc", "rm", "mkdir", "true"];

/// They take the next word as their value.
const WITH_VALUE: [&str; 9] =
    ["-triple", "-aux-triple", "-target-cpu", "-target-feature", "-target-abi", "-x", "-D", "-U", "-I"];

/// Flags for `clang -cc1` without those that say what it should produce.
pub fn without_actions(flags: &[String]) -> Vec<String> {
    let is_action = |flag: &str| {
        ["-emit-", "-verify", "-O", "-W"].iter().any(|start| flag.starts_with(start))
            || ["-cc1", "-o", "-S", "-w", "-fsyntax-only", "-disable-llvm-passes", "%s", "<", "-"].contains(&flag)
    };
    let is_output = |index: usize| index > 0 && flags[index - 1] == "-o";
    flags
        .iter()
        .enumerate()
        .filter(|(index, flag)| !is_action(flag) && !is_output(*index))
        .map(|it| it.1.clone())
        .collect()
}

/// A `RUN:` line, joined with the lines that continue it.
pub struct RunLine {
    pub text: String,
    /// The programs that it starts, with their arguments, but for those that only read, convert or compare a result.
    pub tools: Vec<(String, Vec<String>)>,
}

impl RunLine {
    /// Those of a test whose comments start with `marker`.
    pub fn all(test: &str, marker: char) -> Result<Vec<Self>> {
        let comments =
            test.lines().filter_map(|line| line.trim_start_matches(['\u{feff}', ' ', '\t']).strip_prefix(marker));
        let pieces = comments
            .filter_map(|line| Some(line.trim_start_matches([marker, ' ', '\t']).strip_prefix("RUN:")?.trim_end()));
        let joined: String =
            pieces.flat_map(|piece| piece.strip_suffix('\\').map_or([piece, "\n"], |start| [start, ""])).collect();
        joined.lines().map(Self::parse).filter_ok(|line| !line.tools.is_empty()).collect()
    }

    fn parse(text: &str) -> Result<Self> {
        let words = shlex::split(text).with_context(|| format!("a quote is not closed in `RUN:{text}`"))?;
        let tool = |stage: &[String]| {
            let mut words = stage.iter().skip_while(|word| ["not", "--crash"].contains(&word.as_str()));
            let name = words.next()?.rsplit('/').next()?;
            let name =
                name.rsplit_once('-').filter(|(_, version)| version.parse::<u32>().is_ok()).map_or(name, |it| it.0);
            (!BYSTANDERS.contains(&name)).then(|| (name.to_owned(), words.cloned().collect()))
        };
        let stages = words.split(|word| ["|", "&&", "||", ";"].contains(&word.as_str()));
        Ok(Self { text: text.to_owned(), tools: stages.filter_map(tool).collect() })
    }

    /// Says that the line cannot be done.
    pub fn needs(&self, what: &str) -> String {
        format!("`RUN:{}` needs {what}, which asfuzz cannot run", self.text)
    }

    /// The words after `%clang_cc1`, if that comes first.
    pub fn cc1_words(&self) -> Option<Vec<String>> {
        let (_, words) = self.tools.first().filter(|(tool, _)| tool == "%clang_cc1")?;
        Some(words.iter().take_while(|word| ![">", "2>&1"].contains(&word.as_str())).cloned().collect())
    }
}

pub const NO_RUN_LINE: &str = "it has no `RUN: %clang_cc1` line: give the flags for `clang -cc1` after `--`";

/// The flags of the first `RUN:` line that runs `%clang_cc1`.
pub fn run_flags(text: &str) -> Result<Vec<String>> {
    safe_flags(&RunLine::all(text, '/')?.iter().find_map(RunLine::cc1_words).context(NO_RUN_LINE)?)
}

/// Those of a `RUN:` line's words that choose a language or a target. Any other but an action is an error.
pub fn safe_flags(words: &[String]) -> Result<Vec<String>> {
    let flags = without_actions(words);
    let mut rest = flags.iter().map(String::as_str);
    while let Some(flag) = rest.next() {
        let has_own_value = ["-std=", "-cl-", "-D", "-U", "-I", "-fshow-overloads=", "-triple="]
            .iter()
            .any(|start| flag.starts_with(start));
        let is_switch = flag.starts_with("-f") && !flag.contains('=');
        let is_known = WITH_VALUE.contains(&flag) && rest.next().is_some() || has_own_value || is_switch;
        ensure!(is_known, "`{flag}` is not taken from a `RUN:` line: give the flags for `clang -cc1` after `--`");
    }
    Ok(flags)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_flags_for_the_language_and_target_are_taken() {
        let text = "// RUN: %clang_cc1 %s -triple spir -O2 \\\r\n// RUN:  -emit-llvm -o out.ll -cl-std=CL2.0 | FileCheck %s\r\n";
        assert_eq!(run_flags(text).unwrap(), ["-triple", "spir", "-cl-std=CL2.0"]);
        for flag in ["-load plugin.so", "-fpass-plugin=plugin.so", "-dependency-file deps", "@flags"] {
            let error = run_flags(&format!("// RUN: %clang_cc1 {flag} %s")).unwrap_err();
            assert!(error.to_string().contains("is not taken"), "{flag}");
        }
    }
}
