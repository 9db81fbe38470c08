//! A finding as it is stored: `finding.json` and the reproducer beside it. `docs/findings.md` describes the format.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use smol_str::SmolStr;

use super::{CheckName, Trigger};
use crate::judge::{Failure, Family, Kind};
use crate::model::Release;
use crate::model::machine::Witness;

pub const RECORD_FILE: &str = "finding.json";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Record {
    pub format: u32,
    pub id: String,
    /// Other ids that it has had.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub aliases: Vec<String>,
    pub check: CheckName,
    pub kind: Kind,
    pub title: String,
    /// The kind of contested operation that it needs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub contested: Option<SmolStr>,
    /// The guilty pass, to which the signatures and the trigger belong.
    #[serde(default)]
    pub pass: SmolStr,
    /// The reproducer's triple.
    #[serde(default)]
    pub target: SmolStr,
    /// What its failures look like at their origin. Empty if it was stored in format 1.
    #[serde(default)]
    pub signatures: Vec<SmolStr>,
    pub trigger: Trigger,
    #[serde(default)]
    pub status: Status,
    /// The id of the bug that this is another signature or trigger of.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub duplicate_of: Option<String>,
    /// The function of LLVM or clang that is at fault.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub culprit: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    /// Links to reports and fixes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub upstream: Vec<String>,
    /// The name of the reproducer's file.
    pub repro: String,
    /// With `%s` for that file.
    pub command: String,
    /// The build that it was found on.
    pub build: String,
    pub releases: BTreeMap<Release, Outcome>,
    pub expected: String,
    pub actual: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub witness: Option<Witness>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub wrong_operation: Option<String>,
    /// What the compiler made of the reproducer.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub output: Option<String>,
}

/// What a person decided about a finding.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Status {
    /// Nothing yet.
    #[default]
    New,
    Confirmed,
    Duplicate,
    NotABug,
}

/// What a release does with a reproducer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    #[strum(to_string = "fails")]
    Fails,
    #[strum(to_string = "passes")]
    Passes,
    /// It does not know the syntax or the target.
    #[strum(to_string = "cannot parse it")]
    CannotParse,
    #[strum(to_string = "undecided")]
    Undecided,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub record: Record,
    pub reproducer: String,
}

impl Record {
    pub const FORMAT: u32 = 2;

    pub fn family(&self) -> Family {
        Family::of(self.kind, self.contested.as_ref())
    }

    pub fn goes_by(&self, id: &str) -> bool {
        self.id == id || self.aliases.iter().any(|alias| alias == id)
    }

    /// Whether it sets the exit status only with `--strict`.
    pub fn is_advisory(&self) -> bool {
        self.kind.is_advisory(self.contested.is_some())
    }

    pub fn shares_a_signature(&self, other: &Self) -> bool {
        self.signatures.iter().any(|signature| other.signatures.contains(signature))
    }

    /// Whether a failure of the reproducer is this bug's, as far as the record can tell. A compiler's words and frames
    /// change from build to build, format 1 has no signature, and one function can hold two contested operations.
    pub fn is_shown_by(&self, failure: &Failure) -> bool {
        let cannot_tell = self.signatures.is_empty() || failure.kind.quotes_the_compiler();
        self.signatures.contains(&failure.signature())
            || cannot_tell && failure.family() == self.family()
            || self.contested.is_some() && failure.contested.is_some()
    }

    /// The outcome on record for `release`, or else for the nearest earlier release.
    pub fn expected_on(&self, release: Release) -> Option<Outcome> {
        self.releases.range(..=release).next_back().map(|(_, outcome)| *outcome)
    }

    /// Unless the record says that it passes there.
    pub fn may_fail_on(&self, release: Release) -> bool {
        self.expected_on(release) != Some(Outcome::Passes)
    }

    /// Whether the reproducer is LLVM IR, and not source for clang.
    pub fn is_ir(&self) -> bool {
        self.repro.ends_with(".ll")
    }

    /// The command, as it is typed in the finding's folder.
    pub fn command_line(&self) -> String {
        self.command.replace("%s", &self.repro)
    }

    /// The id of its root cause.
    pub fn cause(&self) -> &str {
        self.duplicate_of.as_deref().unwrap_or(&self.id)
    }
}

impl Finding {
    /// Reads a finding, given a way to read the files of its folder.
    pub fn read(file: impl Fn(&str) -> Result<String>) -> Result<Self> {
        #[derive(Deserialize)]
        struct Versioned {
            format: u32,
        }
        let text = file(RECORD_FILE)?;
        let text = text.trim_start_matches('\u{feff}');
        let Versioned { format } = serde_json::from_str(text).context(RECORD_FILE)?;
        ensure!(
            (1..=Record::FORMAT).contains(&format),
            "its format is {format}, and this asfuzz reads formats 1 to {}",
            Record::FORMAT
        );
        let record: Record = serde_json::from_str(text).context(RECORD_FILE)?;
        // Both become paths.
        for name in [&record.id, &record.repro] {
            let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte));
            ensure!(
                is_plain && name.starts_with(|c: char| c.is_ascii_alphanumeric()),
                "`{name}` is not a plain file name"
            );
        }
        ensure!(record.trigger.pattern.contains(&record.trigger.edit), "its trigger's edit is not in its pattern");
        let mut finding = Self { reproducer: file(&record.repro)?, record };
        if format == 1 {
            super::migrate::from_format_1(&mut finding);
        }
        ensure!(!finding.record.pass.is_empty(), "it names no pass");
        Ok(finding)
    }

    /// Whether two findings with one id are one bug. In format 1 two bugs could get one id, and only their programs tell.
    pub fn is_same_bug(&self, other: &Self) -> bool {
        let (ours, theirs) = (&self.record, &other.record);
        if ours.signatures.is_empty() || theirs.signatures.is_empty() {
            self.has_program(&other.reproducer)
        } else {
            ours.pass == theirs.pass && ours.shares_a_signature(theirs)
        }
    }

    /// Whether `text` is its reproducer, but for blanks and lines for FileCheck.
    pub fn has_program(&self, text: &str) -> bool {
        fn lines(text: &str) -> impl Iterator<Item = &str> {
            let is_check = |line: &str| line.trim_start_matches([';', '/', ' ']).starts_with("CHECK");
            text.lines()
                .map(|line| line.trim_matches(['\u{feff}', ' ', '\t']))
                .filter(move |it| !it.is_empty() && !is_check(it))
        }
        lines(&self.reproducer).eq(lines(text))
    }

    /// Gives it an id of its own, where another bug has the one that it had. Every copy of it gets the same.
    pub fn step_aside(&mut self) {
        let record = &mut self.record;
        let own = record.signatures.first().map_or(&*self.reproducer, |signature| signature);
        record.id = format!("{}.{}", record.id, super::hash_in_letters(own, 5));
    }
}
