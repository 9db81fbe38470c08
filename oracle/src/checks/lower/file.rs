//! Judges what clang makes of a source file: a saved case by what it expects, and any other by its IR.

use std::path::Path;

use anyhow::{Result, bail, ensure};
use clap::ValueEnum;

use super::Lower;
use crate::checks::infer::Checked;
use crate::findings::CheckName;
use crate::judge::lowering::{Judge, Question};
use crate::source::{Expect, FUNCTION, IrTest, Language, LitTest, NO_RUN_LINE, RunLine, safe_flags, without_actions};
use crate::toolchain::Patience;
use crate::toolchain::clang::{Answer, Lowered};

/// The value of `-x` for a file, if its extension is that of a source file.
pub fn language_of(path: &Path) -> Option<&'static str> {
    match path.extension()?.to_str()? {
        "cc" | "cxx" => Some(Language::Cxx.input_kind()),
        extension => Language::value_variants().iter().find(|it| it.extension() == extension).map(|it| it.input_kind()),
    }
}

/// One way to compile a source file.
pub struct Compile {
    /// For `clang -cc1`.
    pub flags: Vec<String>,
    /// The flags that asked for more than IR at `-O0`.
    pub ignored: Vec<String>,
    /// It is a saved case of `superset` or `overload`.
    saved: Option<LitTest>,
}

impl Compile {
    /// The one that `given` flags make, or else one for each `RUN:` line. An error is a line that cannot be done.
    pub fn all(text: &str, given: &[String]) -> Result<Vec<Result<Self>>> {
        let of_words = |flags: Vec<String>, words: &[String]| {
            let asks_for_more = |word: &&String| {
                let is_action =
                    ["-O", "-emit-", "-verify"].iter().any(|start| word.starts_with(start)) || *word == "-S";
                is_action && !IrTest::EMIT.contains(&word.as_str())
            };
            Self { flags, ignored: words.iter().filter(asks_for_more).cloned().collect(), saved: None }
        };
        if !given.is_empty() {
            return Ok(vec![Ok(of_words(without_actions(given), given))]);
        } else if let Some(test) = LitTest::parse(text).ok().filter(LitTest::is_ours) {
            return Ok(vec![Ok(Self { flags: test.flags.clone(), ignored: Vec::new(), saved: Some(test) })]);
        }
        let lines = RunLine::all(text, '/')?;
        ensure!(lines.iter().any(|line| line.cc1_words().is_some()), NO_RUN_LINE);
        let of_line = |line: &RunLine| {
            let reads_back = |words: &[String]| words.iter().any(|word| word == "-emit-llvm-only");
            let other = line.tools.iter().skip(1).find(|(_, words)| !reads_back(words));
            match (line.cc1_words(), other) {
                (Some(words), None) => Ok(of_words(safe_flags(&words)?, &words)),
                (None, _) => bail!(line.needs(&format!("`{}`", line.tools[0].0))),
                (_, Some((tool, _))) => bail!(line.needs(&format!("`{tool}` after clang"))),
            }
        };
        Ok(lines.iter().map(of_line).collect())
    }
}

impl Lower {
    /// One verdict for each function.
    pub fn judge_file(&self, path: &Path, text: &str, compile: &Compile) -> Result<(CheckName, Vec<Checked>)> {
        let checked = |name: &str, judged| Checked { name: name.into(), instructions: 0, judged };
        if let Some(test) = &compile.saved {
            let is_call = |expect: &Expect| matches!(expect, Expect::Chosen | Expect::Ambiguous | Expect::NoMatch(_));
            let calls = test.snippet.lines.iter().any(|line| is_call(&line.expect));
            let verdict = self.0.judge_test(test, Patience::Confirming)?;
            return Ok((
                if calls { CheckName::Overload } else { CheckName::Superset },
                vec![checked(FUNCTION, verdict.into())],
            ));
        }
        // clang reads standard input, so it has to be told what the file's name would tell it.
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let implied = ["-x", language_of(path).unwrap_or("c"), "-iquote", &folder.to_string_lossy()].map(str::to_owned);
        let test = IrTest::of_source([&implied[..], &compile.flags].concat(), text);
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
