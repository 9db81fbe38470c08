//! Where things are in a campaign's folder.

use std::path::PathBuf;

use super::Folder;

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

    /// Whether a campaign has used it.
    pub fn exists(&self) -> bool {
        [self.folder(false).0, self.folder(true).0, self.runs()].iter().any(|part| part.is_dir())
    }
}
