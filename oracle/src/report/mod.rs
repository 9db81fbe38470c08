//! What people and CI read: a draft issue for each finding, a run's summary, and the reports of whole campaigns.

mod ci;
mod explorer;
mod history;
mod issue;
mod listing;
mod markdown;
mod merge;
mod overview;
mod page;
mod plot;
mod summary;

use std::path::{Path, PathBuf};

use anyhow::Result;

pub use self::issue::{describe_failure, draft_issue};
pub use self::merge::Merged;
pub use self::overview::{Bug, Overview};
pub use self::summary::{Seen, Summary, Tally};
use crate::findings::Folder;

/// Writes `index.html`, `junit.xml` and `summary.md`, and returns the path of the first.
pub fn write_reports(overview: &Overview, folder: &Path) -> Result<PathBuf> {
    let index = folder.join("index.html");
    Folder::replace_file(&index, &page::render(overview)?)?;
    Folder::replace_file(&folder.join("junit.xml"), &ci::junit(overview)?)?;
    Folder::replace_file(&folder.join("summary.md"), &ci::markdown(overview))?;
    Ok(index)
}
