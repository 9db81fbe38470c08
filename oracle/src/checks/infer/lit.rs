//! IR cases as lit tests.

use itertools::Itertools;

use crate::checks::Reproducer;
use crate::generate::ir::IrCase;
use crate::judge::{Failure, Kind};

/// Starts the line by which a test of lost inference can be judged without its baseline.
const LOST_USE: &str = "; This has to be inferred: generic use number ";

/// The generic use of its first function that a test wants inferred, counted from 0.
pub fn lost_use(test: &str) -> Option<usize> {
    test.lines().find_map(|line| line.strip_prefix(LOST_USE)?.trim().parse::<usize>().ok()?.checked_sub(1))
}

pub fn test(case: &IrCase, failure: Option<&Failure>) -> Reproducer {
    let passes = if case.passes.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-,".contains(&byte)) {
        case.passes.to_string()
    } else {
        format!("'{}'", case.passes.replace('\'', r"'\''"))
    };
    let command = format!("opt -S -passes={passes} < %s");
    let header = match failure.and_then(forbidden) {
        Some(wrong) => format!("; RUN: {command} | FileCheck %s\n\n; CHECK-LABEL: define\n; CHECK-NOT: {wrong}\n"),
        None if failure.is_some_and(|failure| failure.kind == Kind::RejectsValid) => {
            format!("; RUN: {command} | FileCheck %s\n\n; CHECK: define\n")
        }
        None => format!("; RUN: opt -disable-output -passes={passes} < %s\n"),
    };
    let lost = failure.and_then(|failure| failure.lost_use).map(|index| format!("{LOST_USE}{}\n", index + 1));
    Reproducer { extension: "ll", text: format!("{header}{}\n{}", lost.unwrap_or_default(), case.text()), command }
}

/// Releases print one wrong operation in different ways, so a test may need a line for each.
pub fn also_forbid(test: &str, failure: &Failure) -> String {
    const LABEL: &str = "; CHECK-LABEL: define\n";
    let line = forbidden(failure).map(|wrong| format!("; CHECK-NOT: {wrong}\n"));
    line.filter(|line| !test.contains(line))
        .map_or(test.to_owned(), |line| test.replacen(LABEL, &format!("{LABEL}{line}"), 1))
}

/// The pattern that a right output lacks. Where a pass deleted or moved an operation no line is wrong by itself, so it is
/// the whole body.
fn forbidden(failure: &Failure) -> Option<String> {
    if let Some(wrong) = &failure.wrong_operation {
        return Some(pattern(wrong));
    }
    let output = failure.output.as_deref().filter(|_| failure.kind == Kind::Miscompile)?;
    let body = output.lines().skip_while(|line| !line.starts_with("define ")).skip(1);
    let lines = body.filter_map(|line| line.split("; preds").next()).map(str::trim).filter(|line| !line.is_empty());
    Some(lines.map(|line| line.replace("[[", r"{{\[}}[")).join("{{.*[[:space:]]+}}"))
}

/// A FileCheck pattern for a line of IR, whatever its values are called and whatever metadata or attributes follow.
pub fn pattern(line: &str) -> String {
    // The test's label has taken that word.
    let line = line.strip_prefix("define ").map_or(line, |header| header.trim_end_matches(" {"));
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
    fn a_pattern_ignores_names() {
        assert_eq!(
            pattern("%1 = load i8, ptr addrspace(3) %a.b, align 1, !tbaa !3"),
            "load i8, ptr addrspace(3) {{%[^ ,)]+}}, align 1"
        );
    }
}
