//! A few lines of source, each with what should become of it, and the same as a lit test.
//!
//! A test says all that it expects in clang's own `-verify` comments, so it keeps its meaning when the model and the
//! generator change.

use anyhow::{Context, Result, ensure};
use smol_str::SmolStr;

use super::run_line::{RUN, run_flags};

const VERIFY: [&str; 3] = ["-fsyntax-only", "-w", "-verify"];
const ANY_NOTES: &str = "-verify-ignore-unexpected=note";
const NO_MATCH: &str = " // expected-error {{no matching}}";
const NOTE: &str = " expected-note@*:* ";

/// How many notes have each text. A note counts for the first text that it has and that still lacks notes.
pub type Notes = Vec<(SmolStr, usize)>;

/// What should become of a line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Expect {
    /// It only prepares for other lines. If it does not compile, nothing can be judged.
    Setup,
    /// It prepares for other lines by failing.
    FailsFirst,
    Accepted,
    Refused,
    Ambiguous,
    /// No overload fits, and these are all the notes.
    NoMatch(Notes),
    /// It is valid, and asserts the type of an expression.
    Typed,
    /// It is valid, and asserts which overload is called.
    Chosen,
}

impl Expect {
    fn comment(&self) -> String {
        let fixed = match self {
            Self::Setup => "",
            Self::FailsFirst => " // expected-error {{}} expected-note 0+ {{}}",
            Self::Accepted => " // valid",
            Self::Refused => " // expected-error 1+ {{}}",
            Self::Ambiguous => " // expected-error {{ambiguous}}",
            Self::Typed => " // valid, and of this type",
            Self::Chosen => " // valid, and calls this overload",
            Self::NoMatch(notes) => {
                let notes: String = notes.iter().map(|(text, count)| format!("{NOTE}{count} {{{{{text}}}}}")).collect();
                return [NO_MATCH, &notes].concat();
            }
        };
        fixed.to_owned()
    }

    fn from_comment(comment: &str) -> Result<Self> {
        let Some(notes) = comment.strip_prefix(NO_MATCH) else {
            let fixed = [Self::FailsFirst, Self::Accepted, Self::Refused, Self::Ambiguous, Self::Typed, Self::Chosen];
            let known = fixed.into_iter().find(|expect| expect.comment() == comment);
            ensure!(known.is_some() || !comment.contains("expected-"), "cannot read the comment `{}`", comment.trim());
            return Ok(known.unwrap_or(Self::Setup));
        };
        let read = |note: &str| {
            let (count, text) = note.strip_suffix("}}")?.split_once(" {{")?;
            Some((text.into(), count.parse().ok()?))
        };
        let notes = notes.split(NOTE).skip(1).map(read).collect::<Option<_>>();
        notes.map(Self::NoMatch).with_context(|| format!("cannot read the notes in `{}`", comment.trim()))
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
        let counts_notes = lines.iter().any(|line| matches!(line.expect, Expect::NoMatch(_)));
        let verify = VERIFY.into_iter().chain((!counts_notes).then_some(ANY_NOTES)).collect::<Vec<_>>().join(" ");
        let mut program: String = prelude.iter().map(|declaration| format!("{declaration}\n")).collect();
        program.extend(lines.iter().map(|line| format!("{}{}\n", line.text, line.expect.comment())));
        let quiet = if program.contains("expected-error") { "" } else { "// expected-no-diagnostics\n" };
        format!("{RUN}{} {verify} %s\n// {reason}\n{quiet}{program}", self.flags.join(" "))
    }

    /// Whether a line that is valid says so, or one that is not expects an error, in the way that asfuzz writes it.
    pub fn is_ours(&self) -> bool {
        self.snippet.lines.iter().any(|line| line.expect != Expect::Setup && line.text.contains(super::FUNCTION))
    }

    pub fn parse(text: &str) -> Result<Self> {
        let flags = run_flags(text)?;
        let mut snippet = Snippet::default();
        for line in text.lines().map(str::trim_end).filter(|line| !line.starts_with("//")) {
            let (code, comment) = line.split_at(line.find(" // ").unwrap_or(line.len()));
            snippet.push(code.to_owned(), Expect::from_comment(comment)?);
        }
        ensure!(snippet.lines.iter().any(|line| line.expect != Expect::Setup), "no line of the test expects anything");
        Ok(Self { flags, snippet })
    }
}
