//! Puts text from compilers and users into Markdown so that it stays text.

use itertools::Itertools;

/// A code block that no text inside it can close.
pub fn fenced(language: &str, text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}", text.trim_end())
}

/// Text that stays text in a line of Markdown.
pub fn escaped(text: &str) -> String {
    let escape = |c: char| if r"\`*_[]<>|#&~$".contains(c) { format!("\\{c}") } else { c.to_string() };
    text.split_whitespace().join(" ").chars().map(escape).collect()
}

/// Whether `text` may become a link: it is a web address, and nothing in it can end one.
pub fn is_web_link(text: &str) -> bool {
    (text.starts_with("https://") || text.starts_with("http://"))
        && text.chars().all(|c| c.is_ascii_graphic() && !"<>\"`".contains(c))
}
