//! `asfuzz superset`: the model's table of which space contains which, or one answer with its rule.

use std::io::Write;

use anyhow::{Result, ensure};
use itertools::Itertools;
use serde_json::{Value, json};

use crate::model::superset::{EQUAL, RULES, Relation};
use crate::model::{NEWEST, OLDEST, Release};
use crate::source::{Language, Mode, Space, Triple};

/// Print which address spaces contain which, or say why one contains another
#[derive(Debug, clap::Args)]
pub struct Args {
    /// The source language
    #[arg(long)]
    lang: Language,
    /// The target's triple, or its architecture
    #[arg(long, value_name = "TRIPLE")]
    target: Triple,
    /// The major version of clang
    #[arg(long, value_name = "N", default_value_t = NEWEST)]
    release: Release,
    /// The space to convert to, such as default, opencl_generic or as0
    #[arg(value_name = "A", requires = "inner")]
    outer: Option<Space>,
    /// The space to convert from
    #[arg(value_name = "B")]
    inner: Option<Space>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args, out: &mut impl Write) -> Result<()> {
    let (mode, release) = (Mode { microsoft: true, ..Mode::new(args.lang, args.target) }, args.release);
    ensure!(release >= OLDEST, "clang {release} is too old: the oldest supported is {OLDEST}");
    let mut targets = Mode::all().filter(|other| other.language == mode.language && other.exists_in(release));
    ensure!(
        mode.exists_in(release),
        "clang {release} does not offer {mode}; it offers {} on {}",
        mode.language,
        targets.by_ref().map(|other| other.triple).join(", ")
    );
    if release > NEWEST {
        super::say(format_args!("note: the model ends at clang {NEWEST}, so these are that release's rules"));
    }
    let table = Table { mode, relation: Relation { triple: mode.triple, release } };
    let pair = args.outer.zip(args.inner);
    for space in args.outer.iter().chain(&args.inner) {
        ensure!(space.exists_in(release), "clang {release} has no address space {space}");
    }
    let text = match (pair, args.json) {
        (Some((outer, inner)), true) => table.pair_json(outer, inner).to_string(),
        (Some((outer, inner)), false) => table.pair_text(outer, inner),
        (None, true) => table.json().to_string(),
        (None, false) => table.text(),
    };
    Ok(writeln!(out, "{text}")?)
}

struct Table {
    mode: Mode,
    relation: Relation,
}

impl Table {
    fn can_spell(&self, space: Space) -> bool {
        self.mode.can_spell(space, self.relation.release)
    }

    fn spaces(&self) -> impl Iterator<Item = Space> + Clone {
        Space::all().filter(|space| space.exists_in(self.relation.release))
    }

    fn pair_json(&self, outer: Space, inner: Space) -> Value {
        let rule = self.relation.why(outer, inner);
        json!({
            "a": outer.to_string(),
            "b": inner.to_string(),
            "superset": rule.is_some(),
            "rule": rule.map(|rule| rule.name),
            "spellable": self.can_spell(outer) && self.can_spell(inner),
        })
    }

    fn json(&self) -> Value {
        let pairs = self.spaces().cartesian_product(self.spaces()).map(|(outer, inner)| self.pair_json(outer, inner));
        json!({
            "lang": self.mode.language.to_string(),
            "target": self.mode.triple.to_string(),
            "release": self.relation.release,
            "pairs": pairs.collect_vec(),
        })
    }

    fn pair_text(&self, outer: Space, inner: Space) -> String {
        let answer = match self.relation.why(outer, inner) {
            Some(rule) => format!("yes: {outer} contains {inner}\nrule {}: {} ({})", rule.name, rule.says, rule.source),
            None => {
                let newest = Relation { release: NEWEST, ..self.relation }.why(outer, inner);
                let later = newest.map(|rule| format!(" before clang {}, which adds {}", rule.since, rule.name));
                format!("no: {outer} does not contain {inner}\nno rule says so{}", later.unwrap_or_default())
            }
        };
        match [outer, inner].into_iter().dedup().filter(|space| !self.can_spell(*space)).join(" or ").as_str() {
            "" => answer,
            unspellable => format!("{answer}\nno source can ask: {} cannot spell {unspellable}", self.mode),
        }
    }

    fn text(&self) -> String {
        let (spaces, unspellable): (Vec<Space>, Vec<Space>) = self.spaces().partition(|space| self.can_spell(*space));
        let marks = std::iter::once(('=', &EQUAL)).chain(('a'..).zip(&RULES)).collect_vec();
        let mark = |outer, inner| {
            let rule = self.relation.why(outer, inner);
            marks.iter().find(|(_, marked)| Some(marked.name) == rule.map(|rule| rule.name)).map_or('.', |mark| mark.0)
        };
        let cells =
            spaces.iter().map(|outer| spaces.iter().map(|inner| mark(*outer, *inner)).collect_vec()).collect_vec();
        let mut lines = vec![
            format!("{}, clang {}: a mark means that the row contains the column.\n", self.mode, self.relation.release),
            format!("{:23}{:>3}", "", (1..=spaces.len()).format("")),
        ];
        for (index, (space, row)) in spaces.iter().zip(&cells).enumerate() {
            lines.push(format!("{:>2} {:20}{:>3}", index + 1, space.to_string(), row.iter().format("")));
        }
        lines.push(String::new());
        let used = marks.iter().filter(|(mark, _)| cells.iter().flatten().contains(mark));
        lines.extend(used.map(|(mark, rule)| format!("{mark}  {}: {} ({})", rule.name, rule.says, rule.source)));
        lines.push(format!("\nNo source can spell a pair that has one of: {}", unspellable.iter().join(", ")));
        lines.join("\n")
    }
}

#[cfg(test)]
mod tests {
    use clap::Parser;

    #[derive(Parser)]
    struct Command {
        #[command(flatten)]
        args: super::Args,
    }

    fn output(words: &str) -> anyhow::Result<String> {
        let mut out = Vec::new();
        super::run(&Command::try_parse_from(["superset"].into_iter().chain(words.split(' ')))?.args, &mut out)?;
        Ok(String::from_utf8(out)?)
    }

    #[test]
    fn an_answer_names_its_rule_and_the_release_that_adds_it() {
        let ask = |release| output(&format!("--lang c++ --target amdgcn --release {release} default as3")).unwrap();
        assert!(ask(20).starts_with("yes") && ask(20).contains("amdgpu-flat"));
        assert!(ask(19).starts_with("no") && ask(19).contains("before clang 20"));
    }

    #[test]
    fn pairs_that_cannot_be_spelled_are_listed() {
        let table = output("--lang sycl --target spir64").unwrap();
        assert!(table.lines().last().unwrap().contains("opencl_generic"));
        let answer = output("--lang c --target x86_64-pc-windows-msvc default cuda_shared --json").unwrap();
        let answer: serde_json::Value = serde_json::from_str(&answer).unwrap();
        assert_eq!((&answer["superset"], &answer["spellable"]), (&true.into(), &false.into()));
    }

    #[test]
    fn bad_arguments_name_their_cause() {
        for (words, cause) in [
            ("--lang hlsl --target avr", "dxil"),
            ("--lang c --target m68k", "no such target"),
            ("--lang c --target avr default nowhere", "no such address space"),
            ("--lang c --target avr default", "<B>"),
            ("--lang c --target avr --release 15", "too old"),
            ("--lang hlsl --target dxil --release 19 default hlsl_input", "no address space hlsl_input"),
        ] {
            assert!(output(words).unwrap_err().to_string().contains(cause), "{words}");
        }
    }
}
