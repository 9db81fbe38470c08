//! What a campaign or a check of files did, as `--json` prints it and as a person reads it.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};
use indicatif::HumanCount;
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use smol_str::{SmolStr, ToSmolStr};

use crate::checks::Changes;
use crate::findings::{CheckName, Record};
use crate::judge::{Judged, Kind, Verdict};
use crate::model::machine::Witness;
use crate::model::{Reason, Release};
use crate::toolchain::Toolchain;

/// What format 2 has added is absent from a summary of format 1, which has no `format` either.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Summary {
    #[serde(default)]
    format: u32,
    pub seconds: f64,
    pub seed: u64,
    #[serde(default)]
    pub toolchains: Vec<Build>,
    pub checks: BTreeMap<CheckName, Tally>,
    pub findings: Vec<Seen>,
    /// What was left out, and other notices.
    pub notes: Vec<String>,
    /// The pipelines that were named and changed no case.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub untested: Vec<SmolStr>,
}

/// A toolchain that was used.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Build {
    pub release: Release,
    pub build: String,
    pub baseline: bool,
    pub clang: Option<String>,
    pub opt: Option<String>,
    pub library: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tally {
    pub cases: u64,
    pub instructions: u64,
    pub undecided: u64,
    /// The cases of which only validity was judged.
    #[serde(default)]
    pub valid: u64,
    /// The cases that the compiler changed.
    pub rewritten: u64,
    /// Those of them that had a defined run which reached a change.
    pub exercised: u64,
    #[serde(default)]
    pub changed_by: Changes,
    /// The cases from which a known bug's trigger was taken out before they ran.
    pub steered: u64,
    /// The hits of old bugs that were reduced all the same.
    #[serde(default)]
    pub audited: u64,
    /// The cases that were drawn again, as the model has no rule for them. They are not among `cases`.
    #[serde(default)]
    pub unanswered: u64,
    pub undecided_because: BTreeMap<SmolStr, u64>,
    /// The first case of each reason that is a fault of asfuzz.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub errors: BTreeMap<SmolStr, String>,
}

/// A bug that was hit.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Seen {
    pub id: String,
    pub check: CheckName,
    pub kind: Kind,
    pub title: String,
    #[serde(default)]
    pub pass: SmolStr,
    #[serde(default)]
    pub target: SmolStr,
    #[serde(default)]
    pub signature: SmolStr,
    pub known: bool,
    pub contested: bool,
    pub repro: PathBuf,
    pub hits: u64,
    pub first_seen_s: f64,
    pub expected: String,
    pub actual: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub witness: Option<Witness>,
}

impl Seen {
    /// With no hits yet.
    pub fn of(record: &Record, known: bool, repro: PathBuf) -> Self {
        Self {
            id: record.id.clone(),
            check: record.check,
            kind: record.kind,
            title: record.title.clone(),
            pass: record.pass.clone(),
            target: record.target.clone(),
            signature: record.signatures.first().cloned().unwrap_or_default(),
            known,
            contested: record.contested.is_some(),
            repro,
            hits: 0,
            first_seen_s: 0.0,
            expected: record.expected.clone(),
            actual: record.actual.clone(),
            witness: record.witness.clone(),
        }
    }

    /// Whether it sets the exit status only with `--strict`.
    pub fn is_advisory(&self) -> bool {
        self.kind.is_advisory(self.contested)
    }
}

impl Tally {
    pub fn count(&mut self, judged: &Judged, instructions: u64) {
        self.cases += 1;
        self.instructions += instructions;
        self.valid += u64::from(judged.verdict == Verdict::Valid);
        self.rewritten += u64::from(judged.rewritten);
        self.exercised += u64::from(judged.exercised);
        if let Verdict::Undecided(doubt) = &judged.verdict {
            self.doubt(doubt.reason, 1);
        }
        if let Some(fault) = judged.verdict.own_fault() {
            self.errors.entry(fault.reason.to_smolstr()).or_insert_with(|| fault.at.clone().unwrap_or_default());
        }
    }

    pub fn doubt(&mut self, reason: Reason, cases: u64) {
        if cases > 0 {
            self.undecided += cases;
            *self.undecided_because.entry(reason.to_smolstr()).or_default() += cases;
        }
    }

    pub fn add_changes(&mut self, changes: &Changes) {
        changes.iter().for_each(|(pass, cases)| *self.changed_by.entry(pass.clone()).or_default() += cases);
    }

    pub fn add(&mut self, other: &Self) {
        self.cases += other.cases;
        self.instructions += other.instructions;
        self.undecided += other.undecided;
        self.valid += other.valid;
        self.rewritten += other.rewritten;
        self.exercised += other.exercised;
        self.steered += other.steered;
        self.audited += other.audited;
        self.unanswered += other.unanswered;
        self.add_changes(&other.changed_by);
        for (reason, cases) in &other.undecided_because {
            *self.undecided_because.entry(reason.clone()).or_default() += cases;
        }
        for (reason, example) in &other.errors {
            self.errors.entry(reason.clone()).or_insert_with(|| example.clone());
        }
    }
}

impl Summary {
    const FORMAT: u32 = 2;

    /// With nothing judged yet.
    pub fn of(toolchains: &[Toolchain], baseline: Option<&Toolchain>) -> Self {
        let build = |toolchain: &Toolchain, baseline| {
            let [clang, opt, library] = [&toolchain.clang, &toolchain.opt, &toolchain.library]
                .map(|it| Some(it.as_ref()?.display().to_string()));
            Build { release: toolchain.release, build: toolchain.build.clone(), baseline, clang, opt, library }
        };
        let toolchains =
            toolchains.iter().map(|it| build(it, false)).chain(baseline.map(|it| build(it, true))).collect();
        Self { format: Self::FORMAT, toolchains, ..Self::default() }
    }

    /// Reads a run's summary of any format.
    pub fn read(json: &[u8]) -> Result<Self> {
        let summary: Self = serde_json::from_slice(json)?;
        ensure!(
            summary.format <= Self::FORMAT,
            "its format is {}, and this asfuzz reads formats 1 to {}",
            summary.format,
            Self::FORMAT
        );
        Ok(Self { format: Self::FORMAT, ..summary })
    }

    /// Adds a bug, or its hits if it is there. It is known only if it is known wherever it was hit.
    pub fn see(&mut self, mut seen: Seen) {
        let Some(old) = self.findings.iter_mut().find(|old| old.id == seen.id) else { return self.findings.push(seen) };
        if old.known && !seen.known {
            std::mem::swap(old, &mut seen);
        }
        old.hits += seen.hits;
        old.first_seen_s = old.first_seen_s.min(seen.first_seen_s);
    }

    /// Ranks the findings: new before known, contested last, and by severity.
    pub fn finish(&mut self, elapsed: Duration) {
        self.seconds = elapsed.as_secs_f64();
        self.findings.sort_by(|a, b| (a.known, a.contested, a.kind, &a.id).cmp(&(b.known, b.contested, b.kind, &b.id)));
    }

    /// Whether there is something to report. A contested finding or lost inference counts only if `strict`.
    pub fn has_new_findings(&self, strict: bool) -> bool {
        self.findings.iter().any(|seen| !seen.known && (strict || !seen.is_advisory()))
    }

    /// The most frequent reason for doubt, if no case at all was decided.
    pub fn why_nothing_was_judged(&self) -> Option<String> {
        let reasons = self.checks.values().flat_map(|tally| &tally.undecided_because);
        let commonest = reasons.max_by_key(|(_, cases)| **cases).map_or("none was run", |(reason, _)| reason);
        self.checks.values().all(|tally| tally.cases == tally.undecided).then(|| commonest.to_owned())
    }
}

impl Display for Tally {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let share = |part: u64, whole: u64| format!("{:.1}%", 100.0 * part as f64 / whole.max(1) as f64);
        write!(f, "{} cases, {} undecided", HumanCount(self.cases), HumanCount(self.undecided))?;
        if self.valid > 0 {
            write!(f, ", {} judged only for validity", HumanCount(self.valid))?;
        }
        if self.unanswered > 0 {
            write!(f, "; {} more were not asked, as the model has no rule", HumanCount(self.unanswered))?;
        }
        if self.rewritten > 0 {
            let (rewritten, exercised) = (share(self.rewritten, self.cases), share(self.exercised, self.rewritten));
            write!(f, "; {rewritten} rewritten, and {exercised} of those ran through a change")?;
        }
        for (pass, cases) in &self.changed_by {
            write!(f, "\n{:>18}  changed by {pass}", HumanCount(*cases).to_string())?;
        }
        let reasons = self.undecided_because.iter().sorted_by_key(|(_, cases)| std::cmp::Reverse(**cases));
        reasons
            .take(4)
            .try_for_each(|(reason, cases)| write!(f, "\n{:>18}  undecided: {reason}", HumanCount(*cases).to_string()))
    }
}

impl Display for Summary {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        writeln!(f, "Ran for {:.1} s with seed {}.", self.seconds, self.seed)?;
        self.checks.iter().try_for_each(|(name, tally)| writeln!(f, "  {:<9} {tally}", name.to_string()))?;
        self.notes.iter().try_for_each(|note| writeln!(f, "  note: {note}"))?;
        let (known, new): (Vec<&Seen>, Vec<&Seen>) = self.findings.iter().partition(|seen| seen.known);
        let label = |seen: &Seen| if seen.contested { "contested".to_owned() } else { seen.kind.to_string() };
        if !known.is_empty() {
            writeln!(f, "\nKnown bugs that were hit: {}", known.len())?;
            known.iter().try_for_each(|seen| {
                writeln!(f, "  {:<16} {:>9} hits  {}", label(seen), HumanCount(seen.hits).to_string(), seen.id)
            })?;
        }
        writeln!(f, "\nNew findings: {}", new.len())?;
        new.iter().try_for_each(|seen| {
            writeln!(f, "  {:<16} {} ({} hits)", label(seen), seen.title, HumanCount(seen.hits))?;
            writeln!(f, "  {:<16} {}", "", seen.repro.with_file_name("report.md").display())
        })
    }
}
