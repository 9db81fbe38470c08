//! The flags in a lit test's `RUN:` line. The line is never run, and a file may come from anyone, so only flags that
//! choose a language or a target are taken from it.

use anyhow::{Context, Result, ensure};

pub(super) const RUN: &str = "// RUN: %clang_cc1 ";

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

/// The flags of the first `RUN:` line that runs `%clang_cc1`.
pub fn run_flags(text: &str) -> Result<Vec<String>> {
    let pieces = text
        .lines()
        .filter_map(|line| Some(line.trim_start().strip_prefix("//")?.trim_start().strip_prefix("RUN:")?.trim_end()));
    let joined: String =
        pieces.flat_map(|piece| piece.strip_suffix('\\').map_or([piece, "\n"], |start| [start, ""])).collect();
    let command = joined.lines().find_map(|command| Some(command.split_once("%clang_cc1 ")?.1));
    let words = command.context("it has no `RUN: %clang_cc1` line: give the flags for `clang -cc1` after `--`")?;
    let mut words = shlex::split(words).context("a quote is not closed in its `RUN:` line")?;
    words.truncate(
        words.iter().position(|word| ["|", "&&", ";", ">", "2>&1"].contains(&word.as_str())).unwrap_or(words.len()),
    );
    let flags = without_actions(&words);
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
