//! Brings a finding of format 1 up to date as it is read. The file stays as it is until something else changes it.
//!
//! Format 1 has no signature, so one is taken from the reproducer when it is next run.

use super::{CLANG, Finding, Record};
use crate::ir;
use crate::model::pipeline;

pub(super) fn from_format_1(Finding { record, reproducer }: &mut Finding) {
    let words = shlex::split(&record.command).unwrap_or_default();
    if record.is_ir() {
        let passes = words.iter().find_map(|word| word.strip_prefix("-passes=")).unwrap_or(pipeline::INFERENCE);
        (record.pass, record.target) = (pipeline::last_pass(passes).into(), ir::parse_head(reproducer).triple.into());
    } else {
        let triple = words.iter().skip_while(|word| *word != "-triple").nth(1);
        (record.pass, record.target) = (CLANG.into(), triple.map(Into::into).unwrap_or_default());
    }
    // The pass was a feature, such as `in-gvn`.
    record.trigger.pattern.retain(|feature| !feature.starts_with("in-"));
    record.format = Record::FORMAT;
}
