//! A few lines of source, each with what should become of it, and the same as a lit test.
//!
//! A test says all that it expects in clang's own `-verify` comments, so it keeps its meaning when the model and the
//! generator change.

use anyhow::{Context, Result, ensure};

const RUN: &str = "// RUN: %clang_cc1 ";
const VERIFY: [&str; 4] = ["-fsyntax-only", "-w", "-verify", "-verify-ignore-unexpected=note"];

/// What should become of a line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Expect {
    /// It only prepares for other lines. If it does not compile, nothing can be judged.
    Setup,
    Accepted,
    Refused,
}

impl Expect {
    fn comment(&self) -> &'static str {
        match self {
            Self::Setup => "",
            Self::Accepted => " // valid",
            Self::Refused => " // expected-error 1+ {{}}",
        }
    }

    fn from_comment(comment: &str) -> Self {
        let known = [Self::Accepted, Self::Refused].into_iter().find(|expect| expect.comment() == comment);
        known.unwrap_or(Self::Setup)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    pub text: String,
    pub expect: Expect,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Snippet {
    /// Declarations that the snippets of a batch share, each on one line.
    pub prelude: Vec<&'static str>,
    pub lines: Vec<Line>,
}

impl Snippet {
    pub fn need(&mut self, declaration: &'static str) {
        if !self.prelude.contains(&declaration) {
            self.prelude.push(declaration);
        }
    }

    pub fn push(&mut self, text: String, expect: Expect) {
        self.lines.push(Line { text, expect });
    }
}

/// A snippet with the flags for `clang -cc1` that choose its language and target.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LitTest {
    pub flags: Vec<String>,
    pub snippet: Snippet,
}

impl LitTest {
    /// The command that shows clang's diagnostics.
    pub fn command(&self) -> String {
        format!("clang -cc1 {} -fsyntax-only %s", self.flags.join(" "))
    }

    /// The test, under a comment that gives the reason for what it expects.
    pub fn text(&self, reason: &str) -> String {
        let Snippet { prelude, lines } = &self.snippet;
        let mut text = format!("{RUN}{} {} %s\n// {reason}\n", self.flags.join(" "), VERIFY.join(" "));
        if lines.iter().all(|line| line.expect != Expect::Refused) {
            text += "// expected-no-diagnostics\n";
        }
        text.extend(prelude.iter().map(|declaration| format!("{declaration}\n")));
        text.extend(lines.iter().map(|line| format!("{}{}\n", line.text, line.expect.comment())));
        text
    }

    pub fn parse(text: &str) -> Result<Self> {
        let run = text.lines().find_map(|line| line.strip_prefix(RUN));
        let words = run.and_then(shlex::split).context("the test has no `RUN: %clang_cc1` line that can be read")?;
        let flags = words.into_iter().filter(|word| word != "%s" && !VERIFY.contains(&word.as_str())).collect();
        let mut snippet = Snippet::default();
        for line in text.lines().map(str::trim_end).filter(|line| !line.starts_with("//")) {
            let (code, comment) = line.split_at(line.find(" // ").unwrap_or(line.len()));
            snippet.push(code.to_owned(), Expect::from_comment(comment));
        }
        ensure!(snippet.lines.iter().any(|line| line.expect != Expect::Setup), "no line of the test expects anything");
        Ok(Self { flags, snippet })
    }
}
