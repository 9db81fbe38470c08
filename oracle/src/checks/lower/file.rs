//! Judges what clang makes of a source file: a saved case by what it expects, and any other by its IR.

use std::path::Path;

use anyhow::{Result, bail};
use clap::ValueEnum;

use super::Lower;
use crate::checks::infer::Checked;
use crate::findings::CheckName;
use crate::judge::lowering::{Judge, Question};
use crate::source::{Expect, FUNCTION, IrTest, Language, LitTest, run_flags, without_actions};
use crate::toolchain::Patience;
use crate::toolchain::clang::{Answer, Lowered};

/// The value of `-x` for a file, if its extension is that of a source file.
pub fn language_of(path: &Path) -> Option<&'static str> {
    match path.extension()?.to_str()? {
        "cc" | "cxx" => Some(Language::Cxx.input_kind()),
        extension => Language::value_variants().iter().find(|it| it.extension() == extension).map(|it| it.input_kind()),
    }
}

impl Lower {
    /// One verdict for each function. `given` are flags for `clang -cc1`; without any, the `RUN:` line has them.
    pub fn judge_file(&self, path: &Path, text: &str, given: &[String]) -> Result<(CheckName, Vec<Checked>)> {
        let checked = |name: &str, judged| Checked { name: name.into(), instructions: 0, judged };
        if let Some(test) = LitTest::parse(text).ok().filter(|test| given.is_empty() && test.is_ours()) {
            let is_call = |expect: &Expect| matches!(expect, Expect::Chosen | Expect::Ambiguous | Expect::NoMatch(_));
            let calls = test.snippet.lines.iter().any(|line| is_call(&line.expect));
            let verdict = self.0.judge_test(&test, Patience::Confirming)?;
            return Ok((
                if calls { CheckName::Overload } else { CheckName::Superset },
                vec![checked(FUNCTION, verdict.into())],
            ));
        }
        // clang reads standard input, so it has to be told what the file's name would tell it.
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let implied = ["-x", language_of(path).unwrap_or("c"), "-iquote", &folder.to_string_lossy()].map(str::to_owned);
        let own = if given.is_empty() { run_flags(text)? } else { without_actions(given) };
        let test = IrTest::of_source([&implied[..], &own].concat(), text);
        let answer = self.0.clang.lower(&test.flags, &[&test.snippet], Patience::Confirming)?.remove(0);
        let names = match &answer {
            Answer::Unreached(_) | Answer::Given(Lowered::Refused) => {
                bail!("{}", self.0.clang.refusal(&test.flags, text)?)
            }
            Answer::Given(Lowered::Module(emitted)) => {
                emitted.module.definitions.iter().map(|it| it.name.clone()).collect()
            }
            _ => vec!["*".into()],
        };
        let mut judge = Judge::default();
        let functions = names.iter().map(|name| {
            let meaning = test.meaning.as_deref().filter(|_| name == FUNCTION);
            checked(name, judge.judge(&Question { name, meaning }, answer.clone()))
        });
        Ok((CheckName::Lower, functions.collect()))
    }
}
