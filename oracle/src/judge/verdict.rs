//! The verdicts that all checks share. What could not be judged is undecided, never agreement.

use serde::{Deserialize, Serialize};
use smol_str::{SmolStr, format_smolstr};

use super::symptom;
use crate::model::machine::Witness;
use crate::model::{Doubt, Reason};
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
    /// A baseline infers what this toolchain leaves generic.
    LostInference,
}

impl Kind {
    /// Whether its symptoms are in the compiler's words, which change from build to build.
    pub fn quotes_the_compiler(self) -> bool {
        matches!(self, Self::Crash | Self::InvalidIr)
    }

    /// Whether a finding of this kind sets the exit status only with `--strict`.
    pub fn is_advisory(self, contested: bool) -> bool {
        contested || self == Self::LostInference
    }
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
    /// What went wrong at its origin, in words that are the same for every case of one fault. Empty if the kind says all.
    pub symptom: SmolStr,
    pub expected: String,
    pub actual: String,
    /// The program that the compiler produced.
    pub output: Option<String>,
    /// The line of the output that a right compiler does not print.
    pub wrong_operation: Option<String>,
    pub witness: Option<Witness>,
    /// For lost inference, which of the function's [generic uses](GenericUse) it is.
    pub lost_use: Option<usize>,
}

impl Failure {
    pub fn new(kind: Kind, expected: impl Into<String>, actual: impl Into<String>) -> Self {
        Self {
            kind,
            contested: None,
            symptom: SmolStr::default(),
            expected: expected.into(),
            actual: actual.into(),
            output: None,
            wrong_operation: None,
            witness: None,
            lost_use: None,
        }
    }

    /// With what a verifier or a parser said.
    pub fn invalid_ir(expected: &str, words: String) -> Self {
        Self { symptom: symptom::of_verifier(&words), ..Self::new(Kind::InvalidIr, expected, words) }
    }

    /// The signature, but for the pass.
    pub fn signature(&self) -> SmolStr {
        match (&self.contested, &*self.symptom) {
            (Some(operation), _) => format_smolstr!("contested: {operation}"),
            (None, "") => format_smolstr!("{}", self.kind),
            // Over-inference is the same fault without a witness.
            (None, _) if self.family() == Family::Unsound => self.symptom.clone(),
            (None, symptom) => format_smolstr!("{}: {symptom}", self.kind),
        }
    }

    pub fn family(&self) -> Family {
        Family::of(self.kind, self.contested.as_ref())
    }
}

impl From<Death> for Failure {
    fn from(death: Death) -> Self {
        match death {
            Death::Crash(said) => {
                Self { symptom: symptom::of_crash(&said), ..Self::new(Kind::Crash, "the compiler finishes", said) }
            }
            Death::Hang(reason) => Self::new(Kind::Hang, "the compiler finishes", format!("it {reason}")),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// It behaves as it should, as far as runs through the change show, or was not changed.
    Right,
    /// The result is valid IR. Its behaviour was not asked about.
    Valid,
    Undecided(Doubt),
    /// Wrong, or contested.
    Fail(Box<Failure>),
}

impl Verdict {
    /// Its name in JSON.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Right => "right",
            Self::Valid => "valid",
            Self::Undecided(_) => "undecided",
            Self::Fail(failure) if failure.contested.is_some() => "contested",
            Self::Fail(failure) if failure.kind == Kind::LostInference => "valid",
            Self::Fail(_) => "wrong",
        }
    }

    /// Whether it was judged, and nothing was wrong.
    pub fn passes(&self) -> bool {
        matches!(self, Self::Right | Self::Valid)
    }

    /// Whether the compiler gave a valid result, be that right or not.
    pub fn has_valid_result(&self) -> bool {
        match self {
            Self::Right | Self::Valid => true,
            Self::Undecided(doubt) => doubt.reason.has_valid_result(),
            Self::Fail(failure) => !matches!(failure.kind, Kind::Crash | Kind::InvalidIr | Kind::Hang),
        }
    }

    /// Whether it shows that the case has no failure of `kind`, contested ones aside. Only a run rules a miscompile out.
    pub fn rules_out(&self, kind: Kind) -> bool {
        match self {
            Self::Right => true,
            Self::Fail(failure) => failure.contested.is_some(),
            // A miscompile differs under every choice.
            Self::Undecided(doubt) if doubt.reason == Reason::OpenChoice => true,
            Self::Valid | Self::Undecided(_) => kind != Kind::Miscompile && self.has_valid_result(),
        }
    }

    /// The doubt, if it is an error of asfuzz.
    pub fn own_fault(&self) -> Option<&Doubt> {
        match self {
            Self::Undecided(doubt) if doubt.reason.is_our_fault() => Some(doubt),
            _ => None,
        }
    }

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

impl From<Reason> for Verdict {
    fn from(reason: Reason) -> Self {
        Self::Undecided(reason.into())
    }
}

/// A verdict, and how much the case tested.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Judged {
    pub verdict: Verdict,
    /// The compiler changed the IR.
    pub rewritten: bool,
    /// LLVM may have made that change as it read the case, by folding a constant or upgrading an intrinsic.
    pub maybe_by_reading: bool,
    /// A run in which the original was defined reached a changed operation.
    pub exercised: bool,
    /// What inference did with each generic use of the original, if there is a baseline to compare that with.
    pub generic_uses: Vec<GenericUse>,
}

/// An access, a comparison or an intrinsic whose pointer is generic in the original.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum GenericUse {
    /// It moved to a specific space, or was folded.
    Inferred,
    /// With the failure that this is, if a baseline infers it.
    Left(Box<Failure>),
    /// The result lacks it.
    Deleted,
}

impl From<Verdict> for Judged {
    fn from(verdict: Verdict) -> Self {
        Self { verdict, rewritten: false, maybe_by_reading: false, exercised: false, generic_uses: Vec::new() }
    }
}

impl From<Failure> for Judged {
    fn from(failure: Failure) -> Self {
        Verdict::from(failure).into()
    }
}

impl From<Reason> for Judged {
    fn from(reason: Reason) -> Self {
        Verdict::from(reason).into()
    }
}

impl From<Doubt> for Judged {
    fn from(doubt: Doubt) -> Self {
        Verdict::Undecided(doubt).into()
    }
}
