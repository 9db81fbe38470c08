//! A finding as it is stored: `finding.json` and the reproducer beside it. `docs/findings.md` describes the format.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use smol_str::SmolStr;

use super::{CheckName, Trigger};
use crate::judge::{Family, Kind};
use crate::model::Release;
use crate::model::machine::Witness;

pub const RECORD_FILE: &str = "finding.json";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Record {
    pub format: u32,
    pub id: String,
    pub check: CheckName,
    pub kind: Kind,
    pub title: String,
    /// The kind of contested operation that it needs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub contested: Option<SmolStr>,
    pub trigger: Trigger,
    #[serde(default)]
    pub status: Status,
    /// The id of the bug that this is another trigger of.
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
    pub const FORMAT: u32 = 1;

    pub fn family(&self) -> Family {
        Family::of(self.kind, self.contested.as_ref())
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
        ensure!(format == Record::FORMAT, "its format is {format}, and this asfuzz reads format {}", Record::FORMAT);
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
        Ok(Self { reproducer: file(&record.repro)?, record })
    }
}
