//! What a campaign or a check of files did, as `--json` prints it and as a person reads it.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};
use std::path::PathBuf;
use std::time::Duration;

use indicatif::HumanCount;
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use smol_str::SmolStr;

use crate::findings::CheckName;
use crate::judge::{Judged, Kind, Verdict};
use crate::model::machine::Witness;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Summary {
    pub seconds: f64,
    pub seed: u64,
    pub checks: BTreeMap<CheckName, Tally>,
    pub findings: Vec<Seen>,
    /// What was left out, and other notices.
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tally {
    pub cases: u64,
    pub instructions: u64,
    pub undecided: u64,
    /// The cases that the compiler changed.
    pub rewritten: u64,
    /// Those of them that had a defined run which reached a change.
    pub exercised: u64,
    /// The cases from which a known bug's trigger was taken out before they ran.
    pub steered: u64,
    pub undecided_because: BTreeMap<SmolStr, u64>,
}

/// A bug that was hit.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Seen {
    pub id: String,
    pub check: CheckName,
    pub kind: Kind,
    pub title: String,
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

impl Tally {
    pub fn count(&mut self, judged: &Judged, instructions: u64) {
        self.cases += 1;
        self.instructions += instructions;
        self.rewritten += u64::from(judged.rewritten);
        self.exercised += u64::from(judged.exercised);
        if let Verdict::Undecided(reason) = &judged.verdict {
            self.doubt(reason, 1);
        }
    }

    pub fn doubt(&mut self, reason: &str, cases: u64) {
        self.undecided += cases;
        *self.undecided_because.entry(reason.into()).or_default() += cases;
    }

    pub fn add(&mut self, other: &Self) {
        self.cases += other.cases;
        self.instructions += other.instructions;
        self.rewritten += other.rewritten;
        self.exercised += other.exercised;
        self.steered += other.steered;
        other.undecided_because.iter().for_each(|(reason, cases)| self.doubt(reason, *cases));
    }
}

impl Summary {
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

    /// Whether there is something to report. A contested finding counts only if `strict`.
    pub fn has_new_findings(&self, strict: bool) -> bool {
        self.findings.iter().any(|seen| !seen.known && (strict || !seen.contested))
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
        if self.rewritten > 0 {
            let (rewritten, exercised) = (share(self.rewritten, self.cases), share(self.exercised, self.rewritten));
            write!(f, "; {rewritten} rewritten, and {exercised} of those ran through a change")?;
        }
        let reasons = self.undecided_because.iter().sorted_by_key(|(_, cases)| std::cmp::Reverse(**cases));
        reasons.take(4).try_for_each(|(reason, cases)| write!(f, "\n{:>18}  {reason}", HumanCount(*cases).to_string()))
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
