//! Compares clang's diagnostics with what each line of a snippet expects. The first line that differs decides.

use itertools::Itertools;

use super::{Failure, Kind, Verdict};
use crate::model::Reason;
use crate::source::{Expect, Line, Notes, Snippet};
use crate::toolchain::clang::{Answer, Diagnostic};

pub fn judge(snippet: &Snippet, answer: Answer<Vec<Diagnostic>>) -> Verdict {
    answer.verdict(|diagnostics| {
        let error_on = |index| diagnostics.iter().find(|diagnostic| diagnostic.line == index);
        let difference = snippet.lines.iter().enumerate().find_map(|(index, line)| difference(line, error_on(index)));
        difference.unwrap_or(Verdict::Right)
    })
}

impl<T> Answer<T> {
    /// The verdict of `judge` if clang gave an answer.
    pub(super) fn verdict<V: From<Verdict>>(self, judge: impl FnOnce(T) -> V) -> V {
        match self {
            Self::Given(answer) => judge(answer),
            Self::Died(death) => Verdict::from(Failure::from(death)).into(),
            Self::Unreached(reason) => Verdict::from(reason).into(),
        }
    }
}

fn difference(line: &Line, error: Option<&Diagnostic>) -> Option<Verdict> {
    let says = |text| error.is_some_and(|error| error.message.contains(text));
    let (kind, expected) = match (&line.expect, error) {
        (Expect::Setup, Some(_)) | (Expect::FailsFirst, None) => {
            return Some(Reason::SetupFailed.into());
        }
        (Expect::Typed, _) if says("static assertion") => (Kind::WrongType, "the assertion holds".to_owned()),
        (Expect::Chosen, _) if says("static assertion") => (Kind::WrongOverload, "the assertion holds".to_owned()),
        (Expect::Accepted | Expect::Typed | Expect::Chosen, Some(_)) => {
            (if says("is ambiguous") { Kind::WrongOverload } else { Kind::RejectsValid }, "no error".to_owned())
        }
        (Expect::Refused | Expect::NoMatch(_), None) => (Kind::AcceptsInvalid, "an error".to_owned()),
        (Expect::Ambiguous, _) if !says("ambiguous") => (Kind::WrongOverload, "the call is ambiguous".to_owned()),
        (Expect::NoMatch(_), _) if says("ambiguous") => (Kind::WrongOverload, "no overload fits".to_owned()),
        (Expect::NoMatch(_), _) if !says("no matching") => (Kind::WrongNotes, "no overload fits".to_owned()),
        (Expect::NoMatch(notes), Some(error)) if !notes_agree(notes, error) => {
            let counts = notes.iter().map(|(text, count)| format!("{count} with `{text}`")).join(", ");
            (Kind::WrongNotes, format!("notes: {}", if notes.is_empty() { "none" } else { &counts }))
        }
        _ => return None,
    };
    let printed = |error: &Diagnostic| {
        let notes = error.notes.iter().map(|note| format!("\nnote: {note}"));
        format!("error: {}{}", error.message, notes.format(""))
    };
    Some(Failure::new(kind, expected, error.map_or_else(|| "no error".to_owned(), printed)).into())
}

/// As `-verify` matches them: each expectation in turn takes the first notes that have its text, and none may be left.
fn notes_agree(expected: &Notes, error: &Diagnostic) -> bool {
    let mut left = error.notes.iter().filter(|note| !note.starts_with("expanded from")).collect_vec();
    let mut take = |text: &str| left.iter().position(|note| note.contains(text)).map(|index| left.remove(index));
    expected.iter().all(|(text, count)| (0..*count).all(|_| take(text).is_some())) && left.is_empty()
}
