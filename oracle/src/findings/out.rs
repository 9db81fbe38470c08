//! Where things are in a campaign's folder.

use std::path::{Path, PathBuf};

use super::{Folder, folder};

/// A campaign's folder.
#[derive(Clone, Debug)]
pub struct Out(pub PathBuf);

impl Out {
    /// Where each run leaves its summary, as JSON.
    pub fn runs(&self) -> PathBuf {
        self.0.join("runs")
    }

    /// Where new findings go, or the known ones that were hit.
    pub fn folder(&self, known: bool) -> Folder {
        Folder(self.0.join(if known { "known" } else { "findings" }))
    }

    /// The new findings of a campaign's folder, or any other folder as it is.
    pub fn findings_in(path: &Path) -> Folder {
        let of_campaign = Self(path.to_owned()).folder(false);
        if of_campaign.0.is_dir() { of_campaign } else { Folder(path.to_owned()) }
    }

    /// Removes what a run was saving when it was killed.
    pub fn sweep(&self) {
        let [new, known] = [false, true].map(|known| self.folder(known));
        let findings = [&new, &known].into_iter().flat_map(|folder| folder.subfolders().unwrap_or_default());
        findings.chain([self.0.clone(), self.runs(), new.0.clone(), known.0.clone()]).for_each(|it| folder::sweep(&it));
    }

    /// Whether a campaign has used it.
    pub fn exists(&self) -> bool {
        [self.folder(false).0, self.folder(true).0, self.runs()].iter().any(|part| part.is_dir())
    }
}
