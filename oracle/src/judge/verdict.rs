//! The verdicts that all checks share. What could not be judged is undecided, never agreement.

use serde::{Deserialize, Serialize};
use smol_str::SmolStr;

use crate::model::machine::Witness;
use crate::toolchain::process::Death;

/// The ways in which a compiler can be wrong, most severe first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Kind {
    Miscompile,
    InvalidIr,
    Crash,
    Hang,
    WrongOverload,
    WrongType,
    AcceptsInvalid,
    RejectsValid,
    OverInference,
    WrongNotes,
    MissedInference,
}

/// Failures that one bug can produce, depending on what surrounds it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Family {
    /// Broken IR, which the verifier reports unless it crashes the compiler first.
    Broken,
    /// An unsound rewrite, with or without a witness.
    Unsound,
    /// A miscompile that needs this kind of contested operation.
    Contested(SmolStr),
    Other(Kind),
}

impl Family {
    pub fn of(kind: Kind, contested: Option<&SmolStr>) -> Self {
        match (kind, contested) {
            (_, Some(operation)) => Self::Contested(operation.clone()),
            (Kind::Crash | Kind::InvalidIr, None) => Self::Broken,
            (Kind::Miscompile | Kind::OverInference, None) => Self::Unsound,
            (other, None) => Self::Other(other),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    pub kind: Kind,
    /// The kind of contested operation that every witness needs, if there is one.
    pub contested: Option<SmolStr>,
    pub expected: String,
    pub actual: String,
    /// The program that the compiler produced.
    pub output: Option<String>,
    /// The line of the output that a right compiler does not print.
    pub wrong_operation: Option<String>,
    pub witness: Option<Witness>,
}

impl Failure {
    pub fn new(kind: Kind, expected: impl Into<String>, actual: impl Into<String>) -> Self {
        Self {
            kind,
            contested: None,
            expected: expected.into(),
            actual: actual.into(),
            output: None,
            wrong_operation: None,
            witness: None,
        }
    }

    pub fn family(&self) -> Family {
        Family::of(self.kind, self.contested.as_ref())
    }
}

impl From<Death> for Failure {
    fn from(death: Death) -> Self {
        match death {
            Death::Crash(said) => Self::new(Kind::Crash, "the compiler finishes", said),
            Death::Hang(reason) => Self::new(Kind::Hang, "the compiler finishes", format!("it {reason}")),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Agree,
    /// With the reason, by which such cases are counted: it names nothing that is particular to one case.
    Undecided(SmolStr),
    Fail(Box<Failure>),
}

impl Verdict {
    pub fn failure(&self) -> Option<&Failure> {
        match self {
            Self::Fail(failure) => Some(failure),
            _ => None,
        }
    }

    pub fn into_failure(self) -> Option<Failure> {
        match self {
            Self::Fail(failure) => Some(*failure),
            _ => None,
        }
    }
}

impl From<Failure> for Verdict {
    fn from(failure: Failure) -> Self {
        Self::Fail(Box::new(failure))
    }
}

/// A verdict, and how much the case tested.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Judged {
    pub verdict: Verdict,
    /// The compiler changed the IR.
    pub rewritten: bool,
    /// A run in which the original was defined reached a changed operation.
    pub exercised: bool,
}

impl From<Verdict> for Judged {
    fn from(verdict: Verdict) -> Self {
        Self { verdict, rewritten: false, exercised: false }
    }
}

impl From<Failure> for Judged {
    fn from(failure: Failure) -> Self {
        Verdict::from(failure).into()
    }
}
