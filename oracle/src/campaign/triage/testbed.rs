//! A check on the toolchain under test, together with the same check on the baseline if there is one.

use anyhow::Result;
use itertools::Itertools;

use super::Hit;
use crate::campaign::replay;
use crate::checks::{Check, Setup};
use crate::judge::baseline::{OnBaseline, may_worsen, worsen};
use crate::judge::{Failure, Family, Judged};
use crate::model::Reason;
use crate::toolchain::{Patience, Toolchain};

pub struct Testbed<C: Check> {
    pub check: C,
    pub(super) baseline: Option<C>,
    pub toolchain: Toolchain,
}

/// One thread's ways to the toolchain and to the baseline.
pub struct Sessions<C: Check> {
    pub own: C::Session,
    baseline: Option<C::Session>,
}

fn judge_on<C: Check>(
    check: &C,
    session: &mut C::Session,
    cases: &[C::Case],
    focus: Option<&Family>,
) -> Result<Vec<Judged>> {
    match focus {
        Some(family) => check.judge_for(session, cases, family),
        None => check.judge(session, cases),
    }
}

impl<C: Check> Testbed<C> {
    pub fn open(toolchain: &Toolchain, baseline: Option<&Toolchain>, setup: &Setup) -> Result<Self> {
        let against = |other: Option<&Toolchain>| Setup { baseline: other.map(|other| other.release), ..setup.clone() };
        let check = C::new(toolchain, &against(baseline))?;
        let on_baseline = |baseline| C::new(baseline, &Setup { engine: None, ..against(Some(toolchain)) });
        Ok(Self { check, baseline: baseline.map(on_baseline).transpose()?, toolchain: toolchain.clone() })
    }

    pub fn without_baseline(check: C, toolchain: &Toolchain) -> Self {
        Self { check, baseline: None, toolchain: toolchain.clone() }
    }

    pub fn sessions(&self, patience: Patience) -> Sessions<C> {
        Sessions { own: self.check.session(patience), baseline: self.baseline.as_ref().map(|it| it.session(patience)) }
    }

    pub(super) fn baseline<'s>(&self, sessions: &'s mut Sessions<C>) -> Option<(&C, &'s mut C::Session)> {
        self.baseline.as_ref().zip(sessions.baseline.as_mut())
    }

    /// The verdicts, with the failures that only the baseline makes so. With a `focus`, as [`Check::judge_for`].
    pub fn judge(&self, sessions: &mut Sessions<C>, cases: &[C::Case], focus: Option<&Family>) -> Result<Vec<Judged>> {
        let mut verdicts = judge_on(&self.check, &mut sessions.own, cases, focus)?;
        if let Some((baseline, session)) = self.baseline(sessions) {
            let asked = verdicts.iter().positions(may_worsen).collect_vec();
            let theirs =
                judge_on(baseline, session, &asked.iter().map(|index| cases[*index].clone()).collect_vec(), focus)?;
            asked.into_iter().zip(theirs).for_each(|(index, theirs)| worsen(&mut verdicts[index], &theirs));
        }
        Ok(verdicts)
    }

    /// Notes for each hit whether the baseline fails as it does.
    pub(super) fn try_on_baseline(&self, sessions: &mut Sessions<C>, hits: &mut [Hit<C>]) -> Result<()> {
        let Some((baseline, session)) = self.baseline(sessions) else { return Ok(()) };
        let cases = hits.iter().map(|hit| hit.case.clone()).collect_vec();
        for (hit, theirs) in hits.iter_mut().zip(baseline.judge_for(session, &cases, &Family::Unsound)?) {
            hit.on_baseline = OnBaseline::of(&hit.failure, &theirs.verdict);
        }
        Ok(())
    }

    /// How a reproducer fails in fresh processes of the stock tools, if it does.
    pub(super) fn judge_alone(&self, text: &str, patience: Patience) -> Result<Option<(Failure, OnBaseline)>> {
        let judge = |check: &C| -> Result<Judged> {
            let verdict = replay::verdict(check, &mut check.session(patience), text)?;
            Ok(verdict.unwrap_or(Reason::InvalidCase.into()).into())
        };
        let (mut ours, theirs) = (judge(&self.check)?, self.baseline.as_ref().map(judge).transpose()?);
        theirs.iter().for_each(|theirs| worsen(&mut ours, theirs));
        Ok(ours.verdict.into_failure().map(|failure| {
            let on_baseline = theirs.map_or(OnBaseline::Yes, |theirs| OnBaseline::of(&failure, &theirs.verdict));
            (failure, on_baseline)
        }))
    }
}
