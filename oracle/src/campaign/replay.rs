//! Runs saved findings on toolchains, and compares what happens with their records.

use anyhow::{Context, Result};
use itertools::Itertools;
use rayon::prelude::*;
use serde::Serialize;

use crate::checks::{Check, Refused, Setup, Unavailable, with_check};
use crate::findings::{Finding, Outcome};
use crate::judge::{Failure, Kind, Verdict};
use crate::toolchain::{Patience, Toolchain};

/// How a finding stands on a toolchain, against its record.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
pub enum State {
    #[strum(to_string = "still failing")]
    StillFailing,
    /// The record says that it fails here.
    #[strum(to_string = "fixed")]
    Fixed,
    /// The record says that it passes here.
    #[strum(to_string = "BACK AGAIN")]
    BackAgain,
    #[strum(to_string = "passes")]
    Passes,
    #[strum(to_string = "cannot parse")]
    CannotParse,
    #[strum(to_string = "undecided")]
    Undecided,
}

impl State {
    pub fn of(recorded: Option<Outcome>, now: Outcome) -> Self {
        match (recorded, now) {
            (Some(Outcome::Passes), Outcome::Fails) => Self::BackAgain,
            (_, Outcome::Fails) => Self::StillFailing,
            (Some(Outcome::Fails), Outcome::Passes) => Self::Fixed,
            (_, Outcome::Passes) => Self::Passes,
            (_, Outcome::CannotParse) => Self::CannotParse,
            (_, Outcome::Undecided) => Self::Undecided,
        }
    }
}

/// The verdict on a reproducer, unless the toolchain cannot take it.
pub(super) fn verdict<C: Check>(check: &C, session: &mut C::Session, text: &str) -> Result<Option<Verdict>> {
    match check.judge_reproducer(session, text) {
        Err(error) if error.is::<Refused>() || error.is::<Unavailable>() => Ok(None),
        other => other.map(Some),
    }
}

/// A contested failure is not the failure of a finding that is not contested. Any other that is not the finding's leaves it
/// undecided.
pub(super) fn outcome<C: Check>(
    check: &C,
    session: &mut C::Session,
    finding: &Finding,
) -> Result<(Outcome, Option<Failure>)> {
    let verdict =
        verdict(check, session, &finding.reproducer).with_context(|| format!("cannot replay {}", finding.record.id))?;
    Ok(match verdict {
        None => (Outcome::CannotParse, None),
        Some(Verdict::Fail(failure)) if finding.record.is_shown_by(&failure) => (Outcome::Fails, Some(*failure)),
        Some(Verdict::Fail(failure)) if failure.contested.is_none() => (Outcome::Undecided, Some(*failure)),
        Some(Verdict::Undecided(doubt))
            if doubt.reason.is_refusal() && finding.record.kind == Kind::RejectsValid && finding.record.is_ir() =>
        {
            (Outcome::Fails, None)
        }
        Some(Verdict::Undecided(_)) => (Outcome::Undecided, None),
        Some(_) => (Outcome::Passes, None),
    })
}

/// What a toolchain does with a finding: `None` if it has no program for the check. The failure, if any, may be of
/// another kind than the finding's.
pub type Replayed = Option<(Outcome, Option<Failure>)>;

/// Replays each finding, in order.
pub fn replay(findings: &[Finding], toolchain: &Toolchain, setup: &Setup, patience: Patience) -> Result<Vec<Replayed>> {
    fn of_check<C: Check>(
        findings: &[&Finding],
        toolchain: &Toolchain,
        setup: &Setup,
        patience: Patience,
    ) -> Result<Vec<Replayed>> {
        let check = C::new(toolchain, setup)?;
        findings
            .par_iter()
            .with_min_len(8)
            .map_init(|| check.session(patience), |session, finding| outcome(&check, session, finding).map(Some))
            .collect()
    }
    let mut replayed = vec![None; findings.len()];
    for (name, group) in findings.iter().enumerate().into_group_map_by(|(_, finding)| finding.record.check) {
        let (positions, group): (Vec<usize>, Vec<&Finding>) = group.into_iter().unzip();
        match with_check!(name, C => of_check::<C>(&group, toolchain, setup, patience)) {
            Ok(outcomes) => {
                positions.into_iter().zip(outcomes).for_each(|(position, outcome)| replayed[position] = outcome)
            }
            Err(error) if error.is::<Unavailable>() => {}
            Err(error) => return Err(error.context(format!("cannot run {name} on {toolchain}"))),
        }
    }
    Ok(replayed)
}
