//! A finding's code for the page: the function before and after in matched rows, with the wrong operation marked.
//!
//! It works on text, since the compiler's output may be IR that does not parse.

use itertools::Itertools;
use similar::{Algorithm, DiffOp, DiffTag, DiffableStr, capture_diff_slices};

use crate::findings::Finding;

#[derive(Default)]
pub struct Line {
    /// Each with whether it differs from the line opposite.
    pub pieces: Vec<(String, bool)>,
    pub is_wrong: bool,
    pub is_comment: bool,
}

pub enum Listing {
    /// IR, before and after.
    Rewrite(Vec<[Line; 2]>),
    /// The program, and whatever the compiler made of it.
    Apart(Vec<Line>, Vec<Line>),
}

impl Listing {
    pub fn of(Finding { record, reproducer }: &Finding) -> Self {
        let before = if record.is_ir() { definitions(reproducer) } else { source(reproducer) };
        let mut after = record.output.iter().flat_map(|output| definitions(output)).collect_vec();
        if record.is_ir() && after.first().is_some_and(|line| line.starts_with("define ")) {
            // The output is the function alone, and the globals above it were not deleted.
            after.splice(..0, before.iter().copied().take_while(|line| !line.starts_with("define ")));
        }
        let parts_at = |side: usize| record.witness.as_ref().map(|witness| witness.parts_at[side].as_str());
        let wrong = [find(&before, parts_at(0)), find(&after, record.wrong_operation.as_deref().or(parts_at(1)))];
        let line = |side: usize, index: usize, opposite: Option<&str>| {
            let text = [&before, &after][side][index];
            let is_comment = text.starts_with(';') || text.starts_with("//");
            Line { pieces: pieces(text, opposite), is_wrong: wrong[side] == Some(index), is_comment }
        };
        if !record.is_ir() || after.is_empty() {
            let plain = |side, texts: &[&str]| (0..texts.len()).map(|at| line(side, at, Some(texts[at]))).collect();
            return Self::Apart(plain(0, &before), plain(1, &after));
        }
        let [old, new] = [&before, &after].map(|lines| lines.iter().map(|line| first_word(line)).collect_vec());
        let steps = capture_diff_slices(Algorithm::Myers, &old, &new);
        let pairs = steps.iter().flat_map(|step| step.old_range().zip_longest(step.new_range()));
        let row = |(old, new): (Option<usize>, Option<usize>)| {
            [old.map(|at| line(0, at, new.map(|at| after[at]))), new.map(|at| line(1, at, old.map(|at| before[at])))]
                .map(Option::unwrap_or_default)
        };
        Self::Rewrite(pairs.map(|pair| row(pair.left_and_right())).collect())
    }
}

/// A module's definitions, of functions and globals, without its header and metadata. All of it, if it has none.
fn definitions(module: &str) -> Vec<&str> {
    let lines = module.lines().collect_vec();
    let start = lines.iter().position(|line| line.starts_with("define ") || line.starts_with('@')).unwrap_or(0);
    let length = lines[start..].iter().rposition(|line| *line == "}").map_or(usize::MAX, |last| last + 1);
    lines.into_iter().skip(start).take(length).collect()
}

/// The program and the comments above it, without the lit test's lines around them.
fn source(test: &str) -> Vec<&str> {
    let mut lines = test.lines().filter(|line| !line.starts_with("// RUN:")).collect_vec();
    lines.truncate(lines.iter().rposition(|line| !line.starts_with("//")).map_or(lines.len(), |last| last + 1));
    lines
}

/// The result's name, or else the opcode: what an instruction keeps through a rewrite.
fn first_word(line: &str) -> &str {
    line.split_whitespace().next().unwrap_or_default()
}

/// The line of an operation. asfuzz and LLVM print some operands differently, so the only one like it also counts.
fn find(lines: &[&str], operation: Option<&str>) -> Option<usize> {
    let operation = operation.map(str::trim).filter(|operation| !operation.is_empty())?;
    let alike = lines.iter().positions(|line| first_word(line) == first_word(operation));
    lines.iter().position(|line| line.trim() == operation).or(alike.exactly_one().ok())
}

fn pieces(text: &str, opposite: Option<&str>) -> Vec<(String, bool)> {
    let (code, theirs) = (text.trim_start(), opposite.unwrap_or_default().trim_start().tokenize_words());
    let (indent, ours) = (&text[..text.len() - code.len()], code.tokenize_words());
    let piece = |step: DiffOp| (ours[step.old_range()].concat(), step.tag() != DiffTag::Equal);
    let pieces = capture_diff_slices(Algorithm::Myers, &ours, &theirs).into_iter().map(piece);
    [(indent.to_owned(), false)].into_iter().chain(pieces).filter(|(text, _)| !text.is_empty()).collect()
}
