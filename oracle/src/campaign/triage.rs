//! Decides which bug each failing case is, and makes a finding of one that is none of them.
//!
//! A hit is an old bug if it holds that bug's trigger and passes without it. If it still fails, it is taken on from
//! there, so a case that holds a known bug and a new one reports the new one.

use std::collections::{BTreeMap, VecDeque};
use std::sync::OnceLock;

use anyhow::Result;
use itertools::Itertools;

use super::steering::Valve;
use super::{Options, Out, Seen, replay};
use crate::checks::{Check, Setup};
use crate::findings::{Finding, Outcome, Record, Triggered};
use crate::judge::{Failure, Family, Judged, Kind};
use crate::reduce::reduce;
use crate::report::draft_issue;
use crate::toolchain::{Patience, Toolchain};

/// How many triggers are taken out of one case before it is given up. Taking one out can bring another in.
pub const MOST_EDITS: usize = 24;

/// How often a failure gets to repeat in a fresh process. A use after free does not crash every time.
const CONFIRMATIONS: usize = 3;

pub struct Bug {
    pub finding: Finding,
    pub known: bool,
    /// The baseline has it too. Without a baseline, always.
    on_baseline: bool,
    /// Whether its reproducer fails on this toolchain. That is tried only when a hit first holds its trigger.
    is_present: OnceLock<bool>,
    pub hits: u64,
    pub first_seen_s: f64,
    pub valve: Valve,
}

pub struct Hit<C: Check> {
    pub case: C::Case,
    pub failure: Failure,
    on_baseline: bool,
}

/// One thread's ways to the toolchain and to the baseline.
pub struct Sessions<C: Check> {
    pub own: C::Session,
    baseline: Option<C::Session>,
}

/// Hits, sorted into the old and the rest.
pub struct Explanation<C: Check> {
    /// Each with the bug's number and the kind of failure that it showed as.
    pub old: Vec<(usize, Kind)>,
    pub unexplained: Vec<Hit<C>>,
}

pub struct Triage<C: Check> {
    pub check: C,
    baseline: Option<C>,
    pub toolchain: Toolchain,
    pub out: Out,
    /// Those that this toolchain has, or should have by their records.
    pub bugs: Vec<Bug>,
    /// The failures that did not repeat alone.
    pub unrepeatable: u64,
}

impl<C: Check> Hit<C> {
    fn new(case: C::Case, failure: Failure) -> Self {
        Self { case, failure, on_baseline: true }
    }

    /// Those of `cases` that failed.
    pub fn among(cases: Vec<C::Case>, verdicts: Vec<Judged>) -> Vec<Self> {
        cases
            .into_iter()
            .zip(failures(verdicts))
            .filter_map(|(case, failure)| Some(Self::new(case, failure?)))
            .collect()
    }
}

impl Bug {
    fn new(finding: Finding, known: bool, on_baseline: bool) -> Self {
        let (is_present, valve) = Default::default();
        Self { finding, known, on_baseline, is_present, hits: 0, first_seen_s: 0.0, valve }
    }

    /// The id of a bug that turned out to be fixed is free for a new one.
    fn goes_by(&self, id: &str) -> bool {
        self.finding.record.id == id && self.is_present.get() != Some(&false)
    }

    pub fn seen(&self, out: &Out) -> Seen {
        let record = &self.finding.record;
        Seen {
            id: record.id.clone(),
            check: record.check,
            kind: record.kind,
            title: record.title.clone(),
            known: self.known,
            contested: record.contested.is_some(),
            repro: out.folder(self.known).path_of(&record.id).join(&record.repro),
            hits: self.hits,
            first_seen_s: self.first_seen_s,
            expected: record.expected.clone(),
            actual: record.actual.clone(),
            witness: record.witness.clone(),
        }
    }
}

impl<C: Check> Triage<C> {
    fn new(check: C, baseline: Option<C>, toolchain: &Toolchain, out: Out) -> Self {
        Self { check, baseline, toolchain: toolchain.clone(), out, bugs: Vec::new(), unrepeatable: 0 }
    }

    /// Starts from the known bugs. One whose reproducer fails here and should not, by the baseline or else by its
    /// record, is new.
    pub fn open(toolchain: &Toolchain, options: &Options) -> Result<(Self, Sessions<C>)> {
        let against =
            |other: Option<&Toolchain>| Setup { baseline: other.map(|other| other.release), ..options.setup.clone() };
        let check = C::new(toolchain, &against(options.baseline.as_ref()))?;
        let on_baseline = |baseline| C::new(baseline, &Setup { engine: None, ..against(Some(toolchain)) });
        let baseline = options.baseline.as_ref().map(on_baseline).transpose()?;
        let mut triage = Self::new(check, baseline, toolchain, options.out.clone());
        let mut sessions = triage.sessions(Patience::Screening);
        for finding in options.known.iter().filter(|finding| finding.record.check == C::NAME) {
            if triage.baseline.is_none() && finding.record.may_fail_on(toolchain.release) {
                triage.bugs.push(Bug::new(finding.clone(), true, true));
                continue;
            } else if replay::outcome(&triage.check, &mut sessions.own, finding)?.0 != Outcome::Fails {
                continue;
            }
            let on_baseline = match triage.baseline.as_ref().zip(sessions.baseline.as_mut()) {
                Some((baseline, session)) => Some(replay::outcome(baseline, session, finding)?.0 != Outcome::Passes),
                None => None,
            };
            triage.learn(finding.clone(), on_baseline.unwrap_or(false), on_baseline.unwrap_or(true));
        }
        Ok((triage, sessions))
    }

    pub fn sessions(&self, patience: Patience) -> Sessions<C> {
        Sessions {
            own: self.check.session(patience),
            baseline: self.baseline.as_ref().map(|check| check.session(patience)),
        }
    }

    /// Adds a bug that this toolchain was seen to have, unless it is there already.
    fn learn(&mut self, finding: Finding, known: bool, on_baseline: bool) -> usize {
        let is_it = |bug: &Bug| bug.goes_by(&finding.record.id) && bug.on_baseline == on_baseline;
        self.bugs.iter().position(is_it).unwrap_or_else(|| {
            self.bugs.push(Bug { is_present: true.into(), ..Bug::new(finding, known, on_baseline) });
            self.bugs.len() - 1
        })
    }

    /// Counts a hit, and saves the bug at its first. Returns the bug if it was the first.
    pub fn count(&mut self, bug: usize, kind: Kind, now_s: f64) -> Result<Option<&Bug>> {
        if self.bugs[bug].finding.record.contested.is_none() {
            self.bugs[bug].valve.charge(kind, self.check.batch_size());
        }
        let cause = self.bugs[bug].finding.record.cause();
        let original = self.bugs.iter().position(|other| other.goes_by(cause) && other.known == self.bugs[bug].known);
        let bug = &mut self.bugs[original.unwrap_or(bug)];
        bug.hits += 1;
        if bug.hits == 1 {
            bug.first_seen_s = now_s;
            self.out.folder(bug.known).add(&bug.finding, &draft_issue(&bug.finding))?;
        }
        Ok((bug.hits == 1).then_some(bug))
    }

    /// The bug whose trigger a hit holds, the most specific first.
    fn suspect(
        &self,
        session: &mut C::Session,
        case: &C::Case,
        family: &Family,
        on_baseline: bool,
    ) -> Result<Option<usize>> {
        let features = std::cell::LazyCell::new(|| case.features());
        let fits = |bug: &Bug| {
            let record = &bug.finding.record;
            bug.on_baseline == on_baseline
                && record.family() == *family
                && (record.contested.is_some() || record.trigger.matches(&features))
        };
        let suspects = self.bugs.iter().enumerate().filter(|(_, bug)| fits(bug));
        for (index, bug) in
            suspects.sorted_by_key(|(_, bug)| std::cmp::Reverse(bug.finding.record.trigger.pattern.len()))
        {
            if bug.is_present.get().is_none() {
                let fails = replay::outcome(&self.check, session, &bug.finding)?.0 == Outcome::Fails;
                bug.is_present.get_or_init(|| fails);
            }
            if bug.is_present.get() == Some(&true) {
                return Ok(Some(index));
            }
        }
        Ok(None)
    }

    /// For each case, whether it fails on the baseline as it does here.
    fn shared_with_baseline(&self, sessions: &mut Sessions<C>, failed: &[(&C::Case, Family)]) -> Result<Vec<bool>> {
        let Some((baseline, session)) = self.baseline.as_ref().zip(sessions.baseline.as_mut()) else {
            return Ok(vec![true; failed.len()]);
        };
        let theirs = failures(baseline.judge(session, &failed.iter().map(|(case, _)| (*case).clone()).collect_vec())?);
        Ok(theirs
            .into_iter()
            .zip(failed)
            .map(|(theirs, (_, ours))| theirs.is_some_and(|theirs| hides(&theirs.family(), ours)))
            .collect())
    }

    pub fn explain(&self, sessions: &mut Sessions<C>, mut hits: Vec<Hit<C>>) -> Result<Explanation<C>> {
        let mut explanation = Explanation { old: Vec::new(), unexplained: Vec::new() };
        for edits_left in (0..MOST_EDITS).rev() {
            if hits.is_empty() {
                break;
            }
            let shared = self.shared_with_baseline(
                sessions,
                &hits.iter().map(|hit| (&hit.case, hit.failure.family())).collect_vec(),
            )?;
            let (mut edited, mut suspects) = (Vec::new(), Vec::new());
            for (hit, on_baseline) in hits.drain(..).zip(shared) {
                match self.suspect(&mut sessions.own, &hit.case, &hit.failure.family(), on_baseline)? {
                    None => explanation.unexplained.push(Hit { on_baseline, ..hit }),
                    Some(bug) if hit.failure.contested.is_some() || edits_left == 0 => {
                        explanation.old.push((bug, hit.failure.kind))
                    }
                    Some(bug) => {
                        edited.push(hit.case.without(&self.bugs[bug].finding.record.trigger.edit));
                        suspects.push((bug, hit.failure));
                    }
                }
            }
            let after = failures(self.check.judge(&mut sessions.own, &edited)?);
            for ((case, after), (bug, before)) in edited.into_iter().zip(after).zip(suspects) {
                if after.as_ref().is_none_or(|after| after.family() != before.family()) {
                    explanation.old.push((bug, before.kind));
                }
                hits.extend(after.map(|failure| Hit::new(case, failure)));
            }
        }
        Ok(explanation)
    }

    /// Takes the first of `queue`, and makes a bug of it if it is new. Returns the hits that this explains.
    pub fn adopt(&mut self, sessions: &mut Sessions<C>, queue: &mut VecDeque<Hit<C>>) -> Result<Vec<(usize, Kind)>> {
        let Some(Hit { case, failure, .. }) = queue.pop_front() else { return Ok(Vec::new()) };
        // The functions of a module share constants, so a failure may have come from a neighbour.
        let Some(failure) =
            failures(self.check.judge_for(&mut sessions.own, std::slice::from_ref(&case), &failure.family())?)
                .pop()
                .flatten()
        else {
            self.unrepeatable += 1;
            return Ok(Vec::new());
        };
        let Explanation { mut old, mut unexplained } = self.explain(sessions, vec![Hit::new(case, failure)])?;
        let Some(mut hit) = unexplained.pop() else { return Ok(old) };
        if hit.failure.contested.is_some() {
            hit = self.minimize(sessions, &hit)?;
            // It was an ordinary miscompile beside a contested operation, and may well be a known one.
            if hit.failure.contested.is_none() {
                queue.push_front(hit);
                return Ok(old);
            }
        }
        let Some(finding) = self.distil(sessions, &hit)? else {
            self.unrepeatable += 1;
            return Ok(old);
        };
        let kind = finding.record.kind;
        old.push((self.learn(finding, hit.on_baseline && self.baseline.is_some(), hit.on_baseline), kind));
        let rest = self.explain(sessions, std::mem::take(queue).into())?;
        *queue = rest.unexplained.into();
        Ok([old, rest.old].concat())
    }

    /// The finding that a hit comes to, reduced and confirmed.
    fn distil(&self, sessions: &mut Sessions<C>, hit: &Hit<C>) -> Result<Option<Finding>> {
        match self.confirm(&self.minimize(sessions, hit)?)? {
            // The worker's heap is not a fresh process's, and a fault in memory can depend on that.
            None if self.confirm(hit)?.is_some() => {
                self.confirm(&self.minimize(&mut self.sessions(Patience::Confirming), hit)?)
            }
            finding => Ok(finding),
        }
    }

    /// Reduces a hit without letting it turn into an old bug, or change sides on the baseline.
    fn minimize(&self, sessions: &mut Sessions<C>, hit: &Hit<C>) -> Result<Hit<C>> {
        let family = hit.failure.family();
        let (case, failure) = reduce(hit.case.clone(), hit.failure.clone(), |candidates| {
            let (mut positions, mut fresh) = (Vec::new(), Vec::new());
            for (position, case) in candidates.iter().enumerate() {
                if self.suspect(&mut sessions.own, case, &family, hit.on_baseline)?.is_none() {
                    positions.push(position);
                    fresh.push(case.clone());
                }
            }
            let judged =
                positions.into_iter().zip(failures(self.check.judge_for(&mut sessions.own, &fresh, &family)?));
            let failed = judged.filter_map(|(position, failure)| Some((position, failure?))).collect_vec();
            let shared = self.shared_with_baseline(
                sessions,
                &failed.iter().map(|(position, it)| (&candidates[*position], it.family())).collect_vec(),
            )?;
            let mut outcomes = vec![None; candidates.len()];
            for ((position, failure), _) in
                failed.into_iter().zip(shared).filter(|(_, shared)| *shared == hit.on_baseline)
            {
                outcomes[position] = Some(failure);
            }
            Ok(outcomes)
        })?;
        Ok(Hit { case, failure, on_baseline: hit.on_baseline })
    }

    /// A finding, if the hit repeats from its text, alone, in a fresh process of the stock tool.
    fn confirm(&self, Hit { case, failure, on_baseline }: &Hit<C>) -> Result<Option<Finding>> {
        let draft = self.check.reproducer(case, None).text;
        let repeats = |check: &C| -> Result<Option<Failure>> {
            let attempt = |_| {
                Ok(replay::verdict(check, &mut check.session(Patience::Confirming), &draft)?
                    .and_then(|it| it.into_failure()))
            };
            (0..CONFIRMATIONS)
                .map(attempt)
                .filter_map_ok(|again| again.filter(|again| again.family() == failure.family()))
                .next()
                .transpose()
        };
        let Some(failure) = repeats(&self.check)? else {
            return Ok(None);
        };
        if let Some(baseline) = self.baseline.as_ref().filter(|_| !on_baseline)
            && repeats(baseline)?.is_some()
        {
            return Ok(None);
        }
        Ok(Some(finding(&self.check, &self.toolchain, case, failure)))
    }
}

/// Reduces the first of `cases` that fails in a way that is not `known`, or else the first that fails. Says
/// whether it was the latter. Nothing is saved.
pub fn reduce_first_failure<C: Check>(
    check: C,
    toolchain: &Toolchain,
    cases: Vec<C::Case>,
    known: Vec<Finding>,
) -> Result<Option<(Finding, bool)>> {
    let mut triage = Triage::new(check, None, toolchain, Out(Default::default()));
    let expected =
        known.into_iter().filter(|it| it.record.check == C::NAME && it.record.may_fail_on(toolchain.release));
    triage.bugs.extend(expected.map(|finding| Bug::new(finding, true, true)));
    let mut sessions = triage.sessions(Patience::Screening);
    let verdicts = triage.check.judge_for(&mut sessions.own, &cases, &Family::Unsound)?;
    let new = triage.explain(&mut sessions, Hit::among(cases.clone(), verdicts.clone()))?.unexplained;
    for (mut hits, is_known) in [(new, false), (Hit::among(cases, verdicts), true)] {
        hits.sort_by_key(|hit| hit.failure.contested.is_some());
        if let Some(found) = hits.iter().find_map(|hit| triage.distil(&mut sessions, hit).transpose()) {
            return Ok(Some((found?, is_known)));
        }
        if std::mem::take(&mut triage.bugs).is_empty() {
            break;
        }
    }
    Ok(None)
}

fn failures(verdicts: Vec<Judged>) -> Vec<Option<Failure>> {
    verdicts.into_iter().map(|judged| judged.verdict.into_failure()).collect()
}

/// Whether a failure on the baseline means that one of `ours` is no news. A baseline that gives no valid result may
/// well have the same wrong one behind that, and any graver failure hides a contested one.
fn hides(theirs: &Family, ours: &Family) -> bool {
    let has_no_result = |family: &Family| matches!(family, Family::Broken | Family::Other(Kind::Hang));
    theirs == ours
        || has_no_result(theirs) && !has_no_result(ours)
        || matches!((theirs, ours), (Family::Unsound, Family::Contested(_)))
}

/// The finding that a minimal case and its confirmed failure make.
fn finding<C: Check>(check: &C, toolchain: &Toolchain, case: &C::Case, failure: Failure) -> Finding {
    let (trigger, reproducer) = (case.trigger(&failure), check.reproducer(case, Some(&failure)));
    let record = Record {
        format: Record::FORMAT,
        id: trigger.id(C::NAME, failure.kind),
        check: C::NAME,
        kind: failure.kind,
        title: C::title(case, &failure),
        contested: failure.contested,
        trigger,
        status: Default::default(),
        duplicate_of: None,
        culprit: None,
        note: None,
        upstream: Vec::new(),
        repro: format!("repro.{}", reproducer.extension),
        command: reproducer.command,
        build: toolchain.build.clone(),
        releases: BTreeMap::from([(toolchain.release, Outcome::Fails)]),
        expected: failure.expected,
        actual: failure.actual,
        witness: failure.witness,
        wrong_operation: failure.wrong_operation,
        output: failure.output,
    };
    Finding { record, reproducer: reproducer.text }
}
