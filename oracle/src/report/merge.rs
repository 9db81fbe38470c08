//! Several campaigns as one: each bug once, and each run once by the name of its file.
//!
//! A bug is known only if it is known in every folder that holds it. Merging never deletes a finding or puts another in its
//! place: of two bugs with one id, the one that comes later gets a longer id.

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
    /// The id that it has on disk, if another bug has that here.
    first_id: Option<String>,
}

/// The longer id that each finding of one campaign got, by its own id and whether it is known there.
type Renamed = BTreeMap<(String, bool), String>;

impl Merged {
    /// Adds a campaign's folder, a folder of findings or one finding. Outside a campaign, those that a person has
    /// decided on are known. The folder that is to hold them all has to come first, so that its findings keep their ids.
    pub fn add(&mut self, path: &Path) -> Result<()> {
        let campaign = Out(path.to_owned());
        if !campaign.exists() {
            return self.add_findings(&Folder(path.to_owned()), |status| status != Status::New).map(drop);
        }
        let mut renamed = Renamed::new();
        for known in [false, true].into_iter().filter(|known| campaign.folder(*known).0.is_dir()) {
            let ids = self.add_findings(&campaign.folder(known), |status| known || status == Status::NotABug)?;
            renamed.extend(ids.into_iter().map(|(old, new)| ((old, known), new)));
        }
        if campaign.runs().is_dir() { self.add_runs(&campaign.runs(), &renamed) } else { Ok(()) }
    }

    /// Returns the ids that had to change, each with what it became.
    fn add_findings(&mut self, folder: &Folder, is_known: impl Fn(Status) -> bool) -> Result<BTreeMap<String, String>> {
        let (mut findings, damaged): (Vec<Finding>, Vec<anyhow::Error>) = folder.load()?.into_iter().partition_result();
        self.damaged.extend(damaged);
        let mut renamed = BTreeMap::new();
        for finding in &mut findings {
            let id = finding.record.id.clone();
            while self.findings.get(&finding.record.id).is_some_and(|there| !there.finding.is_same_bug(finding)) {
                finding.step_aside();
                renamed.insert(id.clone(), finding.record.id.clone());
            }
        }
        for mut finding in findings {
            if let Some(original) = finding.record.duplicate_of.as_ref().and_then(|id| renamed.get(id)) {
                finding.record.duplicate_of = Some(original.clone());
            }
            let first_id = renamed.iter().find(|(_, new)| **new == finding.record.id).map(|(old, _)| old.clone());
            let filed = Filed { known: is_known(finding.record.status), finding, first_id };
            let filed = self.findings.remove(&filed.finding.record.id).into_iter().fold(filed, Filed::join);
            self.findings.insert(filed.finding.record.id.clone(), filed);
        }
        Ok(renamed)
    }

    fn add_runs(&mut self, folder: &Path, renamed: &Renamed) -> Result<()> {
        let entries = fs::read_dir(folder).with_context(|| format!("cannot read {}", folder.display()))?;
        for entry in entries.flatten().filter(|entry| entry.path().extension().is_some_and(|it| it == "json")) {
            let read = || Summary::read(&fs::read(entry.path())?);
            match read().with_context(|| format!("{} is not a run's summary", entry.path().display())) {
                Ok(mut summary) => {
                    for seen in &mut summary.findings {
                        if let Some(id) = renamed.get(&(seen.id.clone(), seen.known)) {
                            seen.id.clone_from(id);
                        }
                    }
                    self.runs.entry(entry.file_name()).or_insert(summary);
                }
                Err(error) => self.damaged.push(error),
            }
        }
        Ok(())
    }

    /// The finding with this id, or else with this alias.
    pub(super) fn find(&self, id: &str) -> Option<&Finding> {
        let by_alias = || self.findings.values().find(|filed| filed.finding.record.goes_by(id));
        self.findings.get(id).or_else(by_alias).map(|filed| &filed.finding)
    }

    /// Makes `out` a campaign's folder that holds all of this. A finding that is there keeps its reproducer.
    pub fn save(&self, out: &Out) -> Result<()> {
        for Filed { finding, known, first_id } in self.findings.values() {
            let folder = out.folder(*known);
            let load = |id: &str| Folder::load_one(&folder.path_of(id)).ok();
            if first_id.as_deref().and_then(load).is_some_and(|there| there.is_same_bug(finding)) {
                continue;
            }
            match load(&finding.record.id) {
                Some(there) if there != *finding && there.has_program(&finding.reproducer) => {
                    folder.update(finding, &draft_issue(finding))?
                }
                _ => folder.add(&mut finding.clone(), draft_issue)?,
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
    /// Of two copies of one bug, keeps the new one, or else the one that a person has decided on, or else the earlier.
    fn join(self, earlier: Self) -> Self {
        let mut copies = [earlier, self];
        copies.sort_by_key(|it| (it.known, it.finding.record.status == Status::New));
        let [mut kept, rest] = copies;
        // A failure on any build of a release must not be hidden by another build's answer.
        let weight = |outcome: &Outcome| (*outcome == Outcome::Fails, *outcome == Outcome::Passes);
        for (release, theirs) in rest.finding.record.releases {
            let ours = kept.finding.record.releases.entry(release).or_insert(theirs);
            *ours = std::cmp::max_by_key(theirs, *ours, weight);
        }
        kept
    }
}
