//! Puts text from compilers and users into Markdown so that it stays text.

use itertools::Itertools;

/// A code block that no text inside it can close.
pub fn fenced(language: &str, text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}", text.trim_end())
}

/// The parts of a sentence, each with whether it is code in backticks. Unless they pair up plainly, all of it is prose.
pub fn spans(text: &str) -> Vec<(&str, bool)> {
    let is_plain = text.matches('`').count().is_multiple_of(2) && !text.contains("``") && !text.contains('|');
    if is_plain { text.split('`').zip([false, true].into_iter().cycle()).collect() } else { vec![(text, false)] }
}

/// Text that stays text in a line of Markdown or a table's cell, with its code still set as code.
pub fn escaped(text: &str) -> String {
    let escape = |c: char| if r"\`*_[]<>|#&~$".contains(c) { format!("\\{c}") } else { c.to_string() };
    let span =
        |(text, is_code): (&str, bool)| if is_code { format!("`{text}`") } else { text.chars().map(escape).collect() };
    spans(&text.split_whitespace().join(" ")).into_iter().map(span).collect()
}

/// Whether `text` may become a link: it is a web address, and nothing in it can end one.
pub fn is_web_link(text: &str) -> bool {
    (text.starts_with("https://") || text.starts_with("http://"))
        && text.chars().all(|c| c.is_ascii_graphic() && !"<>\"`".contains(c))
}
