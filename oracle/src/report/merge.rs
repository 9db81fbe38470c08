//! Several campaigns as one: each finding once by its id, and each run once by the name of its file.
//!
//! A bug is known only if it is known in every folder that holds it. Merging never deletes anything.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use itertools::Itertools;

use super::{Summary, draft_issue};
use crate::findings::{Finding, Folder, Out, Outcome, Status};

#[derive(Default)]
pub struct Merged {
    pub(super) findings: BTreeMap<String, Filed>,
    pub(super) runs: BTreeMap<OsString, Summary>,
    /// What could not be read, each named.
    pub damaged: Vec<anyhow::Error>,
}

pub(super) struct Filed {
    pub finding: Finding,
    pub known: bool,
}

impl Merged {
    /// Adds a campaign's folder, a folder of findings or one finding. Outside a campaign, those that a person has
    /// decided on are known.
    pub fn add(&mut self, path: &Path) -> Result<()> {
        let campaign = Out(path.to_owned());
        if !campaign.exists() {
            return self.add_findings(&Folder(path.to_owned()), |status| status != Status::New);
        }
        for known in [false, true].into_iter().filter(|known| campaign.folder(*known).0.is_dir()) {
            self.add_findings(&campaign.folder(known), |status| known || status == Status::NotABug)?;
        }
        if campaign.runs().is_dir() { self.add_runs(&campaign.runs()) } else { Ok(()) }
    }

    fn add_findings(&mut self, folder: &Folder, is_known: impl Fn(Status) -> bool) -> Result<()> {
        let (findings, damaged): (Vec<Finding>, Vec<anyhow::Error>) = folder.load()?.into_iter().partition_result();
        self.damaged.extend(damaged);
        for finding in findings {
            let filed = Filed { known: is_known(finding.record.status), finding };
            let filed = self.findings.remove(&filed.finding.record.id).into_iter().fold(filed, Filed::join);
            self.findings.insert(filed.finding.record.id.clone(), filed);
        }
        Ok(())
    }

    fn add_runs(&mut self, folder: &Path) -> Result<()> {
        let entries = fs::read_dir(folder).with_context(|| format!("cannot read {}", folder.display()))?;
        for entry in entries.flatten().filter(|entry| entry.path().extension().is_some_and(|it| it == "json")) {
            let read = || -> Result<Summary> { Ok(serde_json::from_slice(&fs::read(entry.path())?)?) };
            match read().with_context(|| format!("{} is not a run's summary", entry.path().display())) {
                Ok(summary) => drop(self.runs.insert(entry.file_name(), summary)),
                Err(error) => self.damaged.push(error),
            }
        }
        Ok(())
    }

    /// Makes `out` a campaign's folder that holds all of this. What is there and has not changed is left alone.
    pub fn save(&self, out: &Out) -> Result<()> {
        for Filed { finding, known } in self.findings.values() {
            let folder = out.folder(*known);
            match Folder::load_one(&folder.path_of(&finding.record.id)) {
                Ok(there) if there == *finding => {}
                Ok(_) => folder.update(finding, &draft_issue(finding))?,
                Err(_) => folder.add(finding, &draft_issue(finding))?,
            }
        }
        for (name, summary) in self.runs.iter().filter(|(name, _)| !out.runs().join(name).exists()) {
            Folder::replace_file(&out.runs().join(name), &serde_json::to_string_pretty(summary)?)?;
        }
        let findings = out.folder(false).0;
        fs::create_dir_all(&findings).with_context(|| format!("cannot create {}", findings.display()))
    }
}

impl Filed {
    /// Keeps the copy that a person has decided on, or else the new one, or else the shorter.
    fn join(self, other: Self) -> Self {
        let mut copies = [other, self];
        copies.sort_by_key(|it| (it.finding.record.status == Status::New, it.known, it.finding.reproducer.len()));
        let [mut kept, rest] = copies;
        kept.known &= rest.known;
        // A failure on any build of a release must not be hidden by another build's answer.
        let weight = |outcome: &Outcome| (*outcome == Outcome::Fails, *outcome == Outcome::Passes);
        for (release, theirs) in rest.finding.record.releases {
            let ours = kept.finding.record.releases.entry(release).or_insert(theirs);
            *ours = std::cmp::max_by_key(theirs, *ours, weight);
        }
        kept
    }
}
