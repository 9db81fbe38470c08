//! A finding's `report.md`: a draft of the issue that LLVM's maintainers ask for. asfuzz never files it.

use itertools::Itertools;

use crate::findings::{Finding, Outcome, Record};
use crate::model::machine::Witness;

/// A code block that no text inside it can close.
fn fenced(language: &str, text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}", text.trim_end())
}

/// Text that stays text in a line of Markdown.
pub(super) fn escaped(text: &str) -> String {
    let escape = |c: char| if r"\`*_[]<>|#&".contains(c) { format!("\\{c}") } else { c.to_string() };
    text.split_whitespace().join(" ").chars().map(escape).collect()
}

/// What was expected and what happened, in plain lines.
pub fn describe_failure(expected: &str, actual: &str, witness: Option<&Witness>) -> String {
    let indented = |text: &str| text.trim_end().replace('\n', "\n          ");
    let mut lines = Vec::new();
    if let Some(Witness { inputs, .. }) = witness.filter(|witness| !witness.inputs.is_empty()) {
        lines.push(format!("Given:    {}", indented(&inputs.join("\n"))));
    }
    lines.extend([format!("Expected: {}", indented(expected)), format!("Actual:   {}", indented(actual))]);
    if let Some(Witness { parts_at: [before, after], .. }) = witness {
        lines.extend([format!("They part at: {before}"), format!("which became: {after}")]);
    }
    lines.join("\n")
}

/// Such as `Fails on 16 to 21; passes on 22 and 23.`
pub(super) fn releases(record: &Record) -> String {
    let runs = record.releases.iter().map(|(release, outcome)| (*release, *release, *outcome));
    let runs = runs.coalesce(|a, b| if (a.1 + 1, a.2) == (b.0, b.2) { Ok((a.0, b.1, a.2)) } else { Err((a, b)) });
    let tell = |(first, last, outcome): (u32, u32, Outcome)| {
        let which = match last - first {
            0 => first.to_string(),
            1 => format!("{first} and {last}"),
            _ => format!("{first} to {last}"),
        };
        format!("{which}: {outcome}")
    };
    runs.map(tell).join("; ")
}

pub fn draft_issue(Finding { record, reproducer }: &Finding) -> String {
    let language =
        record.repro.rsplit('.').next().map_or("", |extension| if extension == "ll" { "llvm" } else { "cpp" });
    let mut parts = vec![format!("# {}", escaped(&record.title))];
    parts.extend(record.note.iter().map(|note| escaped(note)));
    if let Some(operation) = &record.contested {
        parts.push(format!(
            "This is contested ({}): upstream has not settled whether such inputs have to work.",
            escaped(operation)
        ));
    }
    parts.extend([
        "## Reproducer".to_owned(),
        fenced(language, reproducer),
        fenced("sh", &record.command.replace("%s", &record.repro)),
        "## What goes wrong".to_owned(),
        fenced("text", &describe_failure(&record.expected, &record.actual, record.witness.as_ref())),
    ]);
    parts.extend(record.output.iter().map(|output| format!("The result:\n\n{}", fenced("llvm", output))));
    parts.extend(record.culprit.iter().map(|culprit| format!("The fault is in {}.", escaped(culprit))));
    parts.extend(["## Releases".to_owned(), format!("{}. Found on {}.", releases(record), escaped(&record.build))]);
    parts.extend(record.upstream.iter().map(|link| format!("Upstream: {}", escaped(link))));
    parts.push(format!("A fuzzer, asfuzz, found and reduced this as `{}`, and drafted this text.", record.id));
    parts.join("\n\n") + "\n"
}
