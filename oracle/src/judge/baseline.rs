//! What a baseline's verdict on a case adds to ours.

use super::{Failure, GenericUse, Judged, Kind, Verdict};

/// Whether a failure also shows on the baseline.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnBaseline {
    Yes,
    No,
    /// The baseline gives no valid result, and may well have the same wrong one behind that.
    NoResult,
    /// The baseline is wrong in another way, which may hide this one.
    OtherFailure,
}

impl OnBaseline {
    pub fn of(ours: &Failure, theirs: &Verdict) -> Self {
        let Some(theirs) = theirs.failure() else { return Self::No };
        let is_same = match ours.kind.quotes_the_compiler() {
            true => ours.family() == theirs.family(),
            false => ours.signature() == theirs.signature(),
        };
        let has_result = |failure: &Failure| !failure.kind.quotes_the_compiler() && failure.kind != Kind::Hang;
        if is_same || (ours.contested.is_some() && theirs.kind == Kind::Miscompile) {
            Self::Yes
        } else if theirs.contested.is_some() || !has_result(ours) {
            Self::No
        } else if has_result(theirs) {
            Self::OtherFailure
        } else {
            Self::NoResult
        }
    }

    /// Whether a failure that cannot be reduced any further is no news.
    pub fn excuses(self) -> bool {
        matches!(self, Self::Yes | Self::NoResult)
    }
}

/// Whether [`worsen`] could make a failure of this verdict.
pub fn may_worsen(ours: &Judged) -> bool {
    match &ours.verdict {
        Verdict::Fail(failure) if failure.contested.is_none() => false,
        Verdict::Undecided(doubt) if doubt.reason.is_refusal() => true,
        _ => ours.generic_uses.iter().any(|it| matches!(it, GenericUse::Left(_))),
    }
}

/// Makes a failure of what is none by itself: a refusal of input that the baseline compiles, or a use that stays generic
/// where the baseline rightly infers it. A contested rewrite counts as right, as nearly every folded space test is one.
pub fn worsen(ours: &mut Judged, theirs: &Judged) {
    if !may_worsen(ours) {
        return;
    }
    if let Verdict::Undecided(doubt) = &ours.verdict
        && doubt.reason.is_refusal()
    {
        if theirs.verdict.has_valid_result() {
            let actual = doubt.at.clone().unwrap_or_else(|| doubt.reason.to_string());
            ours.verdict = Failure::new(Kind::RejectsValid, "it compiles, as it does on the baseline", actual).into();
        }
    } else if matches!(theirs.verdict.name(), "right" | "contested") {
        let lost = ours.generic_uses.iter().zip(&theirs.generic_uses).find_map(|pair| match pair {
            (GenericUse::Left(failure), GenericUse::Inferred) => Some(failure.clone()),
            _ => None,
        });
        if let Some(failure) = lost {
            ours.verdict = Verdict::Fail(failure);
        }
    }
}
