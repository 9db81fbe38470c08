//! IR cases as lit tests, and the settings in a lit test's `RUN:` line.
//!
//! A `RUN:` line is never run. Only the flags that [`Settings`] has are read from it.

use anyhow::{Context, Result};
use itertools::Itertools;

use crate::checks::Reproducer;
use crate::generate::ir::IrCase;
use crate::judge::Failure;
use crate::model::pipeline;
use crate::toolchain::engine::Settings;

/// The settings of the first `RUN:` line that runs `opt`. Without a pipeline there, the inference pass.
pub fn settings_in_run_line(text: &str) -> Result<Settings> {
    let mut settings = Settings::of_passes(pipeline::INFERENCE);
    let pieces = text.lines().filter_map(|line| {
        line.trim_start_matches('\u{feff}')
            .trim_start()
            .strip_prefix(';')?
            .trim_start_matches([';', ' ', '\t'])
            .strip_prefix("RUN:")
    });
    let joined = pieces
        .map(|piece| piece.trim_end().strip_suffix('\\').map_or_else(|| format!("{piece}\n"), str::to_owned))
        .join("");
    for command in joined.lines().filter(|command| command.contains("opt")) {
        let words = shlex::split(command).with_context(|| format!("a quote is not closed in `RUN:{command}`"))?;
        let is_opt =
            |word: &String| word.rsplit('/').next().is_some_and(|name| name == "opt" || name.starts_with("opt-"));
        let Some(start) = words.iter().position(is_opt) else { continue };
        let mut flags = words[start + 1..].iter().take_while(|word| !["|", "&&", ";"].contains(&word.as_str()));
        while let Some(word) = flags.next() {
            let flag = word.trim_start_matches('-');
            let (name, value) = flag.split_once('=').map_or((flag, None), |(name, value)| (name, Some(value)));
            if let ["O0" | "O1" | "O2" | "O3" | "Os" | "Oz"] = [name] {
                settings.passes = format!("default<{name}>").into();
            } else if let Some((_, field)) =
                settings.fields().into_iter().find(|(known, _)| *known == name || (name, *known) == ("p", "passes"))
            {
                *field = value.or_else(|| flags.next().map(String::as_str)).unwrap_or_default().into();
            }
        }
        break;
    }
    Ok(settings)
}

pub fn test(case: &IrCase, failure: Option<&Failure>) -> Reproducer {
    let passes = if case.passes.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-,".contains(&byte)) {
        case.passes.to_string()
    } else {
        format!("'{}'", case.passes.replace('\'', r"'\''"))
    };
    let command = format!("opt -S -passes={passes} < %s");
    let header = match failure.and_then(|failure| failure.wrong_operation.as_deref()) {
        Some(wrong) => {
            format!("; RUN: {command} | FileCheck %s\n\n; CHECK-LABEL: define\n; CHECK-NOT: {}\n", pattern(wrong))
        }
        None => format!("; RUN: opt -disable-output -passes={passes} < %s\n"),
    };
    Reproducer { extension: "ll", text: format!("{header}\n{}", case.text()), command }
}

/// Releases print one wrong operation in different ways, so a test may need a line for each.
pub fn also_forbid(test: &str, failure: &Failure) -> String {
    const LABEL: &str = "; CHECK-LABEL: define\n";
    let line = failure.wrong_operation.as_deref().map(|wrong| format!("; CHECK-NOT: {}\n", pattern(wrong)));
    line.filter(|line| !test.contains(line))
        .map_or(test.to_owned(), |line| test.replacen(LABEL, &format!("{LABEL}{line}"), 1))
}

/// A FileCheck pattern for a line of IR, whatever its values are called and whatever metadata or attributes follow.
pub fn pattern(line: &str) -> String {
    let operation =
        line.strip_prefix('%').and_then(|rest| rest.split_once(" = ")).map_or(line, |(_, operation)| operation);
    let operation = operation.split(", !").next().unwrap_or_default().split(" #").next().unwrap_or_default();
    let mut parts = operation.split('%');
    let first = parts.next().unwrap_or_default().to_owned();
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || "-$._".contains(c);
    let pattern = parts.fold(first, |pattern, part| pattern + "{{%[^ ,)]+}}" + part.trim_start_matches(is_in_name));
    // A call that only lost its bundle is the start of the right one.
    if operation.ends_with(')') && operation.contains("call ") { pattern + "{{( #[0-9]+)?$}}" } else { pattern }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_known_flags_are_read_from_a_run_line() {
        let text = "; RUN: llc < %s\r\n; RUN: opt -S -load-pass-plugin=x.so --mtriple nvptx64 \\\r\n; RUN:   -passes='sroa,gvn' %s | opt -passes=dse\r\n";
        assert_eq!(settings_in_run_line(text).unwrap().flags(), ["-passes=sroa,gvn", "-mtriple=nvptx64"]);
        assert_eq!(settings_in_run_line("; RUN: opt -O2 %s").unwrap().passes, "default<O2>");
        assert_eq!(settings_in_run_line("").unwrap().passes, pipeline::INFERENCE);
    }

    #[test]
    fn a_pattern_ignores_names() {
        assert_eq!(
            pattern("%1 = load i8, ptr addrspace(3) %a.b, align 1, !tbaa !3"),
            "load i8, ptr addrspace(3) {{%[^ ,)]+}}, align 1"
        );
    }
}
