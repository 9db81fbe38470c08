//! Why a case could not be judged.
//!
//! Cases are counted by their reason, so a reason names nothing that is particular to one case. JSON has each variant's
//! name, so those keep their meaning.

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Reason {
    // The limits of the model.
    #[error("{0}")]
    NoRule(&'static str),
    #[error("the original is undefined on every input tried: {0}")]
    OriginalUndefined(&'static str),
    #[error("asfuzz does not know the function's syntax")]
    UnknownSyntax,
    #[error("no target file describes a space that it uses")]
    NoSuchSpace,
    #[error("null is accessed where it is valid")]
    NullIsValid,
    #[error("an address is based on more than one pointer")]
    MixedProvenance,
    #[error("memory holds a type that the machine does not know")]
    UnknownTypeInMemory,
    #[error("a GEP steps into a type that the machine does not know")]
    UnknownTypeInGep,
    #[error("an integer has more than 128 bits")]
    WideInteger,
    #[error("memory holds a vector of bits")]
    VectorOfBits,
    #[error("a `cmpxchg` is not of a scalar")]
    VectorCmpxchg,
    #[error("more than 64 KiB are copied or set")]
    LargeCopy,
    #[error("a value has more than 4096 scalars")]
    LargeValue,
    #[error("an object is too large for its window")]
    LargeObject,
    #[error("an object is outside its space")]
    ObjectOutsideSpace,
    #[error("a function uses too many variables")]
    TooManyVariables,
    #[error("a mask is poison or undef")]
    UndefinedMask,
    #[error("a divisor is not known")]
    UnknownDivisor,
    #[error("a dividend is not known")]
    UnknownDividend,
    #[error("a branch or an address depends on a value that the machine does not know")]
    UnknownCondition,
    #[error("the result depends on a value that the machine does not know")]
    UnknownResult,
    #[error("an attribute promises a value that the machine does not know")]
    UnknownPromisedValue,
    #[error("the function traps")]
    Trap,
    #[error("a lifetime marker is not on an `alloca`")]
    LifetimeOfOtherObject,
    #[error("it has a `va_arg`")]
    VaArg,
    #[error("it has a scalable vector")]
    ScalableVector,
    #[error("an aggregate has no such member")]
    NoSuchMember,
    #[error("a phi lacks an entry")]
    PhiLacksEntry,
    #[error("an internal variable, which a pipeline may change, is accessed")]
    InternalVariable,
    #[error("a pipeline may fit an internal function to its callers")]
    InternalFunction,
    #[error("an `alloca`, which a pipeline may split, has a volatile access")]
    VolatileAlloca,
    #[error("an attribute promises what the machine does not check")]
    UncheckedAttribute,
    #[error("metadata or a flag promises what the machine does not check")]
    UncheckedMetadata,
    #[error("an intrinsic has an operand bundle")]
    BundleOnIntrinsic,
    #[error("it calls a function that a pipeline may identify")]
    CalleeMayBeIdentified,
    #[error("it calls a function that a pipeline may inline")]
    CalleeMayBeInlined,
    #[error("it calls a function that a pipeline may replace")]
    CalleeMayBeReplaced,
    #[error("it unwinds, which a pipeline may leave to a plain call")]
    Unwinds,
    #[error("a difference rests on a value or an order that a pipeline may change")]
    PipelineMayDiffer,
    #[error("no input reaches the change")]
    ChangeNotReached,
    #[error("the function runs too long")]
    RunsTooLong,
    #[error("the function's signature changed")]
    SignatureChanged,
    #[error("it differs under only some of the choices that the target leaves open")]
    OpenChoice,
    #[error("under each choice that the target leaves open it differs at another null")]
    OpenNulls,

    // What a compiler gave.
    #[error("a pass refuses the input with an error")]
    Refused,
    #[error("the function is not in the compiler's output")]
    NotInOutput,
    #[error("the module defines no function")]
    NoFunction,
    #[error("clang dies on an empty file with these flags")]
    ClangDiesOnFlags,
    #[error("clang refuses the flags or its own headers")]
    ClangRefusesFlags,
    #[error("clang stopped before the end of the batch")]
    ClangStoppedEarly,
    #[error("clang refuses the declarations that the probe needs")]
    ClangRefusesPrelude,
    #[error("the lines before the probe did not go as planned")]
    SetupFailed,
    #[error("Sema refuses the probe, which is for `superset` to judge")]
    SemaRefuses,
    #[error("clang did not emit the function")]
    NotEmitted,
    #[error("it has a cast that the target lacks, which the source may ask for")]
    CastMayBeWanted,
    #[error("the function calls another")]
    CallsAnother,
    #[error("a variable is initialised at run time")]
    InitialisedAtRunTime,
    #[error("it differs only on contested inputs")]
    OnlyContested,

    // What a campaign could not finish.
    #[error("it could kill the process")]
    CouldKillProcess,
    #[error("it failed, but the run was interrupted before triage")]
    Interrupted,
    #[error("it failed, but not again alone in a fresh process")]
    NotRepeatable,

    // Faults of asfuzz itself.
    #[error("LLVM refuses a case that asfuzz made, even with no pass")]
    InvalidCase,
    #[error("asfuzz cannot read the compiler's output")]
    UnreadableOutput,
    #[error("the meaning cannot be read")]
    UnreadableMeaning,
}

impl Reason {
    pub fn at(self, place: impl Into<String>) -> Doubt {
        Doubt { reason: self, at: Some(place.into()) }
    }

    /// Whether it is an error of asfuzz, and no property of the case.
    pub fn is_our_fault(self) -> bool {
        matches!(self, Self::InvalidCase | Self::UnreadableOutput | Self::UnreadableMeaning | Self::PhiLacksEntry)
    }

    /// Whether the compiler ended by itself and gave nothing to judge.
    pub fn is_refusal(self) -> bool {
        matches!(
            self,
            Self::Refused
                | Self::InvalidCase
                | Self::NotInOutput
                | Self::ClangDiesOnFlags
                | Self::ClangRefusesFlags
                | Self::ClangStoppedEarly
                | Self::ClangRefusesPrelude
                | Self::NotEmitted
        )
    }

    /// Whether the compiler gave a valid result, so that only its behaviour is in doubt.
    pub fn has_valid_result(self) -> bool {
        let was_not_asked = matches!(
            self,
            Self::NoRule(_) | Self::NoFunction | Self::SetupFailed | Self::SemaRefuses | Self::CouldKillProcess
        );
        !was_not_asked && !self.is_refusal() && !self.is_our_fault()
    }
}

/// A reason, and where it arose.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Doubt {
    pub reason: Reason,
    /// The instruction that stopped the machine, or else the compiler's or the parser's words.
    pub at: Option<String>,
}

impl From<Reason> for Doubt {
    fn from(reason: Reason) -> Self {
        Self { reason, at: None }
    }
}

impl std::fmt::Display for Doubt {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{}", self.reason)?;
        self.at.iter().try_for_each(|place| write!(f, ": `{}`", place.trim()))
    }
}
