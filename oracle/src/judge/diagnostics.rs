//! Compares clang's diagnostics with what each line of a snippet expects. The first line that differs decides.

use super::{Failure, Kind, Verdict};
use crate::source::{Expect, Snippet};
use crate::toolchain::clang::{Answer, Diagnostic};

pub fn judge(snippet: &Snippet, answer: Answer<Vec<Diagnostic>>) -> Verdict {
    let diagnostics = match answer {
        Answer::Given(diagnostics) => diagnostics,
        Answer::Died(death) => return Failure::from(death).into(),
        Answer::Unreached(reason) => return Verdict::Undecided(reason.into()),
    };
    let differences = snippet.lines.iter().enumerate().filter_map(|(index, line)| {
        let error = diagnostics.iter().find(|diagnostic| diagnostic.line == index);
        let fail = |kind, expected: &str, actual: String| Some(Failure::new(kind, expected, actual).into());
        match (&line.expect, error) {
            (Expect::Setup | Expect::Accepted, None) | (Expect::Refused, Some(_)) => None,
            (Expect::Setup, Some(_)) => Some(Verdict::Undecided("clang refuses the lines before the probe".into())),
            (Expect::Accepted, Some(error)) => {
                fail(Kind::RejectsValid, "no error", format!("error: {}", error.message))
            }
            (Expect::Refused, None) => fail(Kind::AcceptsInvalid, "an error", "no error".into()),
        }
    });
    differences.into_iter().next().unwrap_or(Verdict::Agree)
}
