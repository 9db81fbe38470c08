//! A finding's `report.md`: a draft of the issue that LLVM's maintainers ask for. asfuzz never files it.

use super::explorer::explorer_link;
use super::history::{history, outcomes};
use super::markdown::{escaped, fenced, is_web_link};
use crate::findings::Finding;
use crate::model::machine::Witness;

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

pub fn draft_issue(finding: &Finding) -> String {
    let Finding { record, reproducer } = finding;
    let mut parts = vec![format!("# {}", escaped(&record.title))];
    parts.extend(record.note.iter().map(|note| escaped(note)));
    parts.extend(record.contested.iter().map(|operation| {
        format!(
            "This is contested ({}): upstream has not settled whether such inputs have to work.",
            escaped(operation)
        )
    }));
    parts.extend([
        "## Reproducer".to_owned(),
        fenced(if record.is_ir() { "llvm" } else { "cpp" }, reproducer),
        format!(
            "It is a lit test that fails while the bug lives. To see the bug, save it as `{}` and run:",
            record.repro
        ),
        fenced("sh", &record.command_line()),
    ]);
    parts.extend(explorer_link(finding).map(|link| format!("Or open it in [Compiler Explorer]({link}).")));
    parts.extend([
        "## What goes wrong".to_owned(),
        fenced("text", &describe_failure(&record.expected, &record.actual, record.witness.as_ref())),
    ]);
    parts.extend(record.output.iter().map(|output| format!("The compiler's output:\n\n{}", fenced("llvm", output))));
    parts.extend(record.culprit.iter().map(|culprit| format!("The fault is in {}.", escaped(culprit))));
    parts.extend(["## Releases".to_owned(), history(&record.releases)]);
    let mut facts =
        vec![format!("- Tested: {}", outcomes(&record.releases)), format!("- Found on: {}", escaped(&record.build))];
    facts.extend(record.is_ir().then(|| format!("- Pass: {}", escaped(&record.pass))));
    facts.extend(
        record
            .upstream
            .iter()
            .map(|link| format!("- Upstream: {}", if is_web_link(link) { format!("<{link}>") } else { escaped(link) })),
    );
    parts.push(facts.join("\n"));
    parts.push(format!("A fuzzer, asfuzz, found and reduced this as `{}`, and drafted this text.", record.id));
    parts.join("\n\n") + "\n"
}
