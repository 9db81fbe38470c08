//! Takes a hit that no old bug explains through reduction and confirmation, to a finding.

use std::collections::{BTreeMap, VecDeque};

use anyhow::Result;
use itertools::Itertools;
use smol_str::SmolStr;

use super::{Bugs, Explanation, Hit, Isolation, MOST_EDITS, OldHit, RUNS_TO_REDUCE, Sessions, Testbed, Triage};
use crate::checks::Check;
use crate::findings::{Finding, Outcome, Record, Triggered, catalogue};
use crate::judge::baseline::OnBaseline;
use crate::judge::{Failure, Family, Kind};
use crate::reduce::reduce;
use crate::toolchain::{Patience, Toolchain};

/// How often a failure gets to repeat in a fresh process. A use after free does not crash every time.
const CONFIRMATIONS: usize = 3;

/// What a hit turns out to be once it is minimal.
enum Reduced<C: Check> {
    Old(Vec<OldHit>),
    New(Box<Hit<C>>),
}

impl<C: Check> Triage<C> {
    /// The work, in cases, of reducing a failure.
    pub fn cost_to_reduce(&self, kind: Kind) -> u64 {
        RUNS_TO_REDUCE * self.testbed.check.cost_of_a_run().max(self.cost_of(kind) / 16)
    }

    /// Takes the first of `queue`, and makes a bug of it if it is new. Returns the hits that this explains.
    pub fn adopt(&mut self, sessions: &mut Sessions<C>, queue: &mut VecDeque<Hit<C>>) -> Result<Vec<OldHit>> {
        let Some(Hit { case, failure, cleared, .. }) = queue.pop_front() else { return Ok(Vec::new()) };
        // The functions of a module share constants, so a failure may have come from a neighbour.
        let Some(hit) = self.hit_of(sessions, case, &failure.family())? else {
            self.unrepeatable += 1;
            return Ok(Vec::new());
        };
        let Explanation { mut old, mut unexplained, .. } = self.explain(sessions, vec![Hit { cleared, ..hit }])?;
        let Some(hit) = unexplained.pop() else { return Ok(old) };
        queue.extend(unexplained);
        let bugs = self.bugs.iter().count();
        old.extend(self.settle(sessions, hit)?);
        if self.bugs.iter().count() > bugs {
            let rest = self.explain(sessions, std::mem::take(queue).into())?;
            *queue = rest.unexplained.into();
            old.extend(rest.old);
        }
        Ok(old)
    }

    /// Reduces a hit that counted as old. Returns the new bug that it turns out to be, if any.
    pub fn audit(&mut self, sessions: &mut Sessions<C>, hit: Hit<C>) -> Result<Vec<OldHit>> {
        let Some(hit) = self.hit_of(sessions, hit.case, &hit.failure.family())? else { return Ok(Vec::new()) };
        let bugs = self.bugs.iter().count();
        let mut found = self.settle(sessions, Hit { is_in_doubt: true, ..hit })?;
        found.retain(|hit| hit.bug >= bugs);
        Ok(found)
    }

    /// The guilty pass of a case that should fail as `family`, and the old bugs that it is. Nothing is learnt.
    pub fn identify(
        &self,
        sessions: &mut Sessions<C>,
        case: C::Case,
        family: &Family,
    ) -> Result<Option<(SmolStr, Vec<usize>)>> {
        let hit = self.hit_of(sessions, case, family)?.filter(|hit| hit.failure.family() == *family);
        let Isolation { hits, beyond: mut hits_beyond } = self.isolate(sessions, hit.into_iter().collect())?;
        let Some(pass) = hits.first().map(|hit| hit.case.pass().into()) else { return Ok(None) };
        let Explanation { mut old, mut unexplained, .. } = self.explain(sessions, hits)?;
        hits_beyond.retain(|hit| hit.failure.contested.is_none());
        let beyond = self.explain(sessions, hits_beyond)?;
        old.extend(beyond.old);
        unexplained.extend(beyond.unexplained);
        // A contested operation beside a failure does not change what that failure is.
        for hit in
            unexplained.into_iter().filter(|hit| hit.failure.contested.is_none() || hit.failure.family() == *family)
        {
            match hit.is_in_doubt.then(|| self.reduce_and_explain(sessions, hit)).transpose()? {
                Some(Reduced::Old(more)) => old.extend(more),
                _ => return Ok(Some((pass, Vec::new()))),
            }
        }
        old.retain(|hit| matches!(family, Family::Contested(_)) || self.bugs[hit.bug].record().contested.is_none());
        Ok(Some((pass, old.into_iter().map(|hit| hit.bug).collect())))
    }

    fn hit_of(&self, sessions: &mut Sessions<C>, case: C::Case, family: &Family) -> Result<Option<Hit<C>>> {
        let verdicts = self.testbed.judge(sessions, std::slice::from_ref(&case), Some(family))?;
        Ok(Hit::among(vec![case], verdicts).pop())
    }

    /// Reduces a hit, and learns of a new bug if it is one. Returns the bugs that it is.
    fn settle(&mut self, sessions: &mut Sessions<C>, mut hit: Hit<C>) -> Result<Vec<OldHit>> {
        let (mut old, cost) = (std::mem::take(&mut hit.cleared), self.cost_to_reduce(hit.failure.kind));
        let whole = Hit { on_baseline: hit.on_baseline, ..Hit::new(hit.case.clone(), hit.failure.clone()) };
        match self.reduce_and_explain(sessions, hit)? {
            Reduced::Old(bugs) => old.extend(bugs.into_iter().map(|hit| OldHit { cost: hit.cost + cost, ..hit })),
            Reduced::New(minimal) => match self.confirm_or_reduce_again(&minimal, whole)? {
                Some((finding, on_baseline)) => {
                    let known = on_baseline.excuses() && self.testbed.baseline.is_some();
                    old.push(OldHit { bug: self.bugs.learn(finding, known, on_baseline.excuses()), cost: 0 });
                }
                None => self.unrepeatable += 1,
            },
        }
        Ok(old)
    }

    fn reduce_and_explain(&self, sessions: &mut Sessions<C>, mut hit: Hit<C>) -> Result<Reduced<C>> {
        for _ in 0..MOST_EDITS {
            hit = self.minimize(sessions, hit)?;
            let again = Hit { is_isolated: true, is_minimal: true, ..Hit::new(hit.case.clone(), hit.failure.clone()) };
            let Explanation { mut old, unexplained, .. } = self.explain(sessions, vec![again])?;
            let is_contested = |it: &Hit<C>| it.failure.contested.is_some();
            match unexplained.into_iter().find(|next| is_contested(&hit) || !is_contested(next)) {
                // A trigger was taken out, and another failure was behind it.
                Some(next) if next.case.features() != hit.case.features() => hit = next,
                Some(_) => break,
                None => {
                    old.retain(|old| self.bugs[old.bug].record().contested == hit.failure.contested);
                    if !old.is_empty() {
                        return Ok(Reduced::Old(old));
                    }
                    break;
                }
            }
        }
        let causes = self.bugs_behind(sessions, &hit)?;
        Ok(if causes.is_empty() { Reduced::New(Box::new(hit)) } else { Reduced::Old(causes) })
    }

    /// The old bugs of which a minimal miscompile is only an effect, where the machine did not trace it back that far. One of the
    /// case's pointers is wrong by such a bug, and the case is right without that bug's trigger.
    fn bugs_behind(&self, sessions: &mut Sessions<C>, hit: &Hit<C>) -> Result<Vec<OldHit>> {
        let shown = hit.case.with_values_shown().filter(|_| hit.failure.family() == Family::Unsound);
        let earlier = shown.map(|case| self.hit_of(sessions, case, &Family::Unsound)).transpose()?.flatten();
        let is_other =
            |it: &Hit<C>| it.failure.family() == Family::Unsound && it.failure.signature() != hit.failure.signature();
        let Some(Hit { failure, .. }) = earlier.filter(is_other) else { return Ok(Vec::new()) };
        let Explanation { old, unexplained, .. } =
            self.explain(sessions, vec![Hit { is_isolated: true, ..Hit::new(hit.case.clone(), failure) }])?;
        Ok(if unexplained.iter().all(|it| it.failure.contested.is_some()) { old } else { Vec::new() })
    }

    /// Reduces a hit without letting it change its signature, take on an old bug's trigger, or come to fail on the baseline.
    fn minimize(&self, sessions: &mut Sessions<C>, hit: Hit<C>) -> Result<Hit<C>> {
        let mut hit = self.isolate(sessions, vec![hit])?.hits.remove(0);
        self.testbed.try_on_baseline(sessions, std::slice::from_mut(&mut hit))?;
        let (check, family) = (&self.testbed.check, hit.failure.family());
        let (case, failure) = reduce(hit.case.clone(), hit.failure.clone(), |candidates| {
            let mut fresh = Vec::new();
            for (position, case) in candidates.iter().enumerate() {
                if hit.is_in_doubt || self.bugs.suspect(check, &mut sessions.own, case, &hit)?.is_none() {
                    fresh.push(position);
                }
            }
            let cases = fresh.iter().map(|position| candidates[*position].clone()).collect_vec();
            let verdicts = self.testbed.judge(sessions, &cases, Some(&family))?;
            let failed = fresh.into_iter().zip(&verdicts).filter(|(_, it)| it.verdict.failure().is_some());
            let (positions, mut hits) =
                (failed.map(|(position, _)| position).collect_vec(), Hit::among(cases, verdicts));
            self.testbed.try_on_baseline(sessions, &mut hits)?;
            let mut outcomes = vec![None; candidates.len()];
            for (position, candidate) in positions.into_iter().zip(hits) {
                let is_settled = matches!(hit.on_baseline, OnBaseline::Yes | OnBaseline::No);
                // A contested hit gives way to a plain miscompile, but not to one that is old.
                let is_old = candidate.failure.signature() != hit.failure.signature()
                    && self.bugs.suspect(check, &mut sessions.own, &candidate.case, &candidate)?.is_some();
                if (!is_settled || candidate.on_baseline == hit.on_baseline)
                    && !(is_old && hit.failure.contested.is_some())
                {
                    outcomes[position] = Some(candidate.failure);
                }
            }
            Ok(outcomes)
        })?;
        // What is left of several passes may have another guilty one by now.
        Ok(self
            .isolate(sessions, vec![Hit { on_baseline: hit.on_baseline, ..Hit::new(case, failure) }])?
            .hits
            .remove(0))
    }

    /// The worker's heap is not a fresh process's, and a fault in memory can depend on that. So if only the `whole` case
    /// repeats, it is reduced again in fresh processes.
    fn confirm_or_reduce_again(&self, minimal: &Hit<C>, whole: Hit<C>) -> Result<Option<(Finding, OnBaseline)>> {
        if let Some(confirmed) = self.confirm(minimal)? {
            return Ok(Some(confirmed));
        }
        let sessions = &mut self.testbed.sessions(Patience::Confirming);
        match self.hit_of(sessions, whole.case, &whole.failure.family())? {
            Some(hit) if self.confirm(&hit)?.is_some() => self.confirm(&self.minimize(sessions, hit)?),
            _ => Ok(None),
        }
    }

    /// A finding, if the hit repeats from its text, alone, in a fresh process of the stock tool.
    fn confirm(&self, hit: &Hit<C>) -> Result<Option<(Finding, OnBaseline)>> {
        let draft = self.testbed.check.reproducer(&hit.case, Some(&hit.failure)).text;
        let is_the_same = |again: &Failure| {
            again.family() == hit.failure.family()
                && (again.kind.quotes_the_compiler() || again.signature() == hit.failure.signature())
        };
        let repeats = |patience| {
            let attempts = (0..CONFIRMATIONS).map(|_| self.testbed.judge_alone(&draft, patience));
            attempts.filter_map_ok(|again| again.filter(|(again, _)| is_the_same(again))).next().transpose()
        };
        let Some((mut failure, on_baseline)) = repeats(Patience::Confirming)? else { return Ok(None) };
        if failure.kind == Kind::Crash
            && let Some((symbolised, _)) = repeats(Patience::Reporting)?
        {
            failure.actual = symbolised.actual;
        }
        Ok(Some((finding(&self.testbed, hit, failure), on_baseline)))
    }
}

/// Reduces the first of `cases` that fails in a way that is not `known`, or else the first that fails. Says
/// whether it was the latter. Nothing is saved.
pub fn reduce_first_failure<C: Check>(
    check: C,
    toolchain: &Toolchain,
    cases: Vec<C::Case>,
    known: &[Finding],
) -> Result<Option<(Finding, bool)>> {
    let mut triage =
        Triage::new(Testbed::without_baseline(check, toolchain), Bugs::expected::<C>(known, toolchain.release));
    let sessions = &mut triage.testbed.sessions(Patience::Screening);
    let verdicts = triage.testbed.judge(sessions, &cases, Some(&Family::Unsound))?;
    let new = triage.explain(sessions, Hit::among(cases.clone(), verdicts.clone()))?.unexplained;
    for (mut hits, is_known) in [(new, false), (Hit::among(cases, verdicts), true)] {
        hits.sort_by_key(|hit| hit.failure.contested.is_some());
        for hit in hits {
            let whole = Hit::new(hit.case.clone(), hit.failure.clone());
            if let Reduced::New(minimal) = triage.reduce_and_explain(sessions, hit)?
                && let Some((finding, _)) = triage.confirm_or_reduce_again(&minimal, whole)?
            {
                return Ok(Some((finding, is_known)));
            }
        }
        if triage.bugs.take_out(|_| true).is_empty() {
            break;
        }
    }
    Ok(None)
}

/// The finding that a minimal hit and its confirmed failure make.
fn finding<C: Check>(testbed: &Testbed<C>, Hit { case, failure: screened, .. }: &Hit<C>, failure: Failure) -> Finding {
    let reproducer = testbed.check.reproducer(case, Some(&failure));
    let mut record = Record {
        format: Record::FORMAT,
        id: String::new(),
        aliases: Vec::new(),
        check: C::NAME,
        kind: failure.kind,
        title: C::title(case, &failure),
        pass: case.pass().into(),
        target: case.triple(),
        // The library and the stock tool can die in different places.
        signatures: [failure.signature(), screened.signature()].into_iter().dedup().collect(),
        trigger: case.trigger(&failure),
        contested: failure.contested,
        status: Default::default(),
        duplicate_of: None,
        culprit: None,
        note: None,
        upstream: Vec::new(),
        repro: format!("repro.{}", reproducer.extension),
        command: reproducer.command,
        build: testbed.toolchain.build.clone(),
        releases: BTreeMap::from([(testbed.toolchain.release, Outcome::Fails)]),
        expected: failure.expected,
        actual: failure.actual,
        witness: failure.witness,
        wrong_operation: failure.wrong_operation,
        output: failure.output,
    };
    record.id = catalogue::id_for(&record);
    Finding { record, reproducer: reproducer.text }
}

/// The finding that a known bug's reproducer makes where it should pass, and fails in another way than that bug does.
pub(super) fn other_bug_in<C: Check>(testbed: &Testbed<C>, known: &Finding, failure: Failure) -> Finding {
    let reproducer = C::also_forbid(&known.reproducer, &failure);
    let mut record = Record {
        aliases: Vec::new(),
        kind: failure.kind,
        title: format!("{} in {}, on the reproducer of {}", failure.kind, known.record.pass, known.record.id),
        signatures: vec![failure.signature()],
        contested: failure.contested,
        status: Default::default(),
        duplicate_of: None,
        culprit: None,
        note: None,
        upstream: Vec::new(),
        build: testbed.toolchain.build.clone(),
        releases: BTreeMap::from([(testbed.toolchain.release, Outcome::Fails)]),
        expected: failure.expected,
        actual: failure.actual,
        witness: failure.witness,
        wrong_operation: failure.wrong_operation,
        output: failure.output,
        ..known.record.clone()
    };
    record.id = catalogue::id_for(&record);
    Finding { record, reproducer }
}
