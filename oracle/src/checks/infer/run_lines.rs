//! What the `RUN:` lines of a lit test for IR ask for.
//!
//! A line is never run: only the flags that [`Settings`] has are read from it. Whatever else could change the result is
//! named, so that nobody takes a verdict on one thing for a verdict on another.

use anyhow::Result;

use crate::model::pipeline;
use crate::source::RunLine;
use crate::toolchain::engine::Settings;

/// The flags of `opt` that say only where the result goes, or how often it is verified.
const OUTPUT_FLAGS: [&str; 6] = ["S", "f", "q", "disable-output", "verify-each", "disable-verify"];

#[derive(Debug, Default)]
pub struct RunLines {
    /// For each line that can be done, without repeats.
    pub runnable: Vec<Settings>,
    /// Each line that cannot, with the settings that it has and the reason.
    pub others: Vec<(Settings, String)>,
}

impl RunLines {
    pub fn parse(text: &str) -> Result<Self> {
        let mut lines = Self::default();
        for line in RunLine::all(text, ';')? {
            let (tool, flags) = &line.tools[0];
            let (settings, unknown) = read_flags(flags);
            let obstacle = match (tool.as_str(), unknown, line.tools.get(1)) {
                ("opt", Some(flag), _) => Some(format!("`{flag}`, a legacy pass or an option of LLVM")),
                ("opt", None, Some((second, _))) => Some(format!("`{second}` after `opt`")),
                ("opt", None, None) => None,
                _ => Some(format!("`{tool}`")),
            };
            match obstacle {
                Some(what) => lines.others.push((settings, line.needs(&what))),
                None if lines.runnable.contains(&settings) => {}
                None => lines.runnable.push(settings),
            }
        }
        Ok(lines)
    }

    /// The settings of the first line that can be done, or else of the first of all, or else the inference pass.
    pub fn first(&self) -> Settings {
        let first = self.runnable.first().or(self.others.first().map(|(settings, _)| settings));
        first.cloned().unwrap_or(Settings::of_passes(pipeline::INFERENCE))
    }
}

/// Also gives the first flag that is neither read nor harmless. Without a pipeline, it is the inference pass.
fn read_flags(words: &[String]) -> (Settings, Option<&str>) {
    let (mut settings, mut unknown) = (Settings::of_passes(pipeline::INFERENCE), None);
    let mut words = words.iter();
    while let Some(word) = words.next() {
        let Some(flag) = word.strip_prefix('-').map(|flag| flag.trim_start_matches('-')).filter(|it| !it.is_empty())
        else {
            continue;
        };
        let (name, value) = flag.split_once('=').map_or((flag, None), |(name, value)| (name, Some(value)));
        let name = if name == "p" { "passes" } else { name };
        if let Some((_, field)) = settings.fields().into_iter().find(|(known, _)| *known == name) {
            *field = value.or_else(|| words.next().map(String::as_str)).unwrap_or_default().into();
        } else if matches!(name, "O0" | "O1" | "O2" | "O3" | "Os" | "Oz") {
            settings.passes = format!("default<{name}>").into();
        } else if name != "o" && !OUTPUT_FLAGS.contains(&name) {
            unknown = unknown.or(Some(word.as_str()));
        }
    }
    (settings, unknown)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_line_is_read_or_named() {
        let text = "; RUN: llc -mcpu=sm_70 < %s\r\n; RUN: opt-22 -S --mtriple nvptx64 \\\r\n; RUN:   -passes='sroa,gvn' %s -o - | FileCheck %s\r\n\
                    ; RUN: opt -instcombine %s\n; RUN: opt -O2 %s | opt -passes=dse\n; RUN: opt -load-pass-plugin=x.so -p x %s\n\
                    ; RUN: llvm-as < %s | not --crash opt -O2 2>&1";
        let lines = RunLines::parse(text).unwrap();
        let flags: Vec<_> = lines.runnable.iter().map(Settings::flags).collect();
        assert_eq!(flags, [vec!["-passes=sroa,gvn", "-mtriple=nvptx64"], vec!["-passes=default<O2>"]]);
        let needs = ["`llc`", "`-instcombine`", "`opt` after", "`-load-pass-plugin=x.so`"];
        assert_eq!(lines.others.len(), needs.len());
        assert!(lines.others.iter().zip(needs).all(|((_, why), what)| why.contains(&format!("needs {what}"))));
        assert_eq!(RunLines::parse("").unwrap().first().passes, pipeline::INFERENCE);
    }
}
