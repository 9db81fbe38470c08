//! A finding's code for the page: the function before and after in matched rows, with the wrong operation marked.
//!
//! It works on text, since the compiler's output may be IR that does not parse.

use std::iter::repeat;

use itertools::Itertools;
use similar::{Algorithm, DiffOp, DiffTag, DiffableStr, capture_diff_slices};

use crate::findings::Finding;

#[derive(Default)]
pub struct Line<'a> {
    /// Each with whether it differs from the line opposite.
    pub pieces: Vec<(&'a str, bool)>,
    pub is_wrong: bool,
    pub is_comment: bool,
}

pub enum Listing<'a> {
    /// IR, before and after.
    Rewrite(Vec<[Line<'a>; 2]>),
    /// The program, and whatever the compiler made of it.
    Apart(Vec<Line<'a>>, Vec<Line<'a>>),
}

impl<'a> Listing<'a> {
    pub fn of(Finding { record, reproducer }: &'a Finding) -> Self {
        let before = if record.is_ir() { function(reproducer) } else { source(reproducer) };
        let after = record.output.iter().flat_map(|output| output.lines()).collect_vec();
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
        let keys = |lines: &[&'a str]| lines.iter().map(|line| first_word(line)).collect_vec();
        let steps = capture_diff_slices(Algorithm::Myers, &keys(&before), &keys(&after));
        let pairs = steps.iter().flat_map(|step| step.old_range().zip_longest(step.new_range()));
        let row = |(old, new): (Option<usize>, Option<usize>)| {
            [old.map(|at| line(0, at, new.map(|at| after[at]))), new.map(|at| line(1, at, old.map(|at| before[at])))]
                .map(Option::unwrap_or_default)
        };
        Self::Rewrite(pairs.map(|pair| row(pair.left_and_right())).collect())
    }
}

/// The lines from the first `define` to its closing brace, or all of them if there is none.
fn function(module: &str) -> Vec<&str> {
    let start = module.lines().position(|line| line.starts_with("define ")).unwrap_or(0);
    module.lines().skip(start).take_while_inclusive(|line| *line != "}").collect()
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

fn pieces<'a>(text: &'a str, opposite: Option<&str>) -> Vec<(&'a str, bool)> {
    let (ours, theirs) = (text.tokenize_words(), opposite.unwrap_or_default().tokenize_words());
    let steps = capture_diff_slices(Algorithm::Myers, &ours, &theirs);
    let words = |step: &DiffOp| ours[step.old_range()].iter().zip(repeat(step.tag() != DiffTag::Equal));
    steps.iter().flat_map(words).map(|(word, differs)| (*word, differs && !word.trim().is_empty())).collect()
}
