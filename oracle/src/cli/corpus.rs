//! `asfuzz promote` and `asfuzz mark`: what a person decides about a finding.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::Status;
use super::flags::TargetFiles;
use crate::campaign::releases::survey;
use crate::checks::Setup;
use crate::findings::{self, Finding, Folder, catalogue};
use crate::report::draft_issue;
use crate::toolchain::discover;

#[derive(Debug, clap::Args)]
struct Common {
    /// The finding's folder
    finding: PathBuf,
    /// The folder of known bugs
    #[arg(long, value_name = "DIR", default_value = "corpus/regressions")]
    to: PathBuf,
    /// A sentence on what is wrong, or on why nothing is
    #[arg(long, value_name = "TEXT")]
    note: Option<String>,
    #[command(flatten)]
    target_files: TargetFiles,
}

/// Move a finding into a folder of known bugs, as confirmed
#[derive(Debug, clap::Args)]
pub struct Promote {
    #[command(flatten)]
    common: Common,
    /// A better title
    #[arg(long, value_name = "TEXT")]
    title: Option<String>,
    /// The function of LLVM or clang that is at fault
    #[arg(long, value_name = "FUNCTION")]
    culprit: Option<String>,
    /// A link to its upstream report or fix; repeat it for several
    #[arg(long, value_name = "URL")]
    upstream: Vec<String>,
}

/// Move a finding into a folder of known bugs, as a duplicate or as no bug
#[derive(Debug, clap::Args)]
pub struct Mark {
    #[command(flatten)]
    common: Common,
    /// Count its hits towards the known bug with this id
    #[arg(long, value_name = "ID", required_unless_present = "not_a_bug", conflicts_with = "not_a_bug")]
    duplicate_of: Option<String>,
    /// Stop reporting it
    #[arg(long)]
    not_a_bug: bool,
}

pub fn promote(args: &Promote, out: &mut impl Write) -> Result<Status> {
    let mut finding = Folder::load_one(&args.common.finding)?;
    let record = &mut finding.record;
    (record.status, record.duplicate_of) = (findings::Status::Confirmed, None);
    record.title = args.title.clone().unwrap_or(record.title.clone());
    record.culprit = args.culprit.clone().or(record.culprit.take());
    record
        .upstream
        .extend(args.upstream.iter().filter(|link| !record.upstream.contains(link)).cloned().collect::<Vec<_>>());
    file(finding, &args.common, out)
}

pub fn mark(args: &Mark, out: &mut impl Write) -> Result<Status> {
    let mut finding = Folder::load_one(&args.common.finding)?;
    (finding.record.status, finding.record.duplicate_of) = (findings::Status::NotABug, None);
    if let Some(id) = &args.duplicate_of {
        let own = Folder(args.common.to.clone()).load().unwrap_or_default().into_iter().flatten();
        let original = own.chain(catalogue::built_in()).find(|known| known.record.goes_by(id));
        let original = original.with_context(|| format!("no known bug has the id {id}: promote it first"))?;
        ensure!(original.record.cause() != finding.record.id, "a finding cannot be a duplicate of itself");
        (finding.record.status, finding.record.duplicate_of) =
            (findings::Status::Duplicate, Some(original.record.cause().to_owned()));
    }
    file(finding, &args.common, out)
}

/// Moves the whole folder, so that notes which a person put there stay with it.
fn file(mut finding: Finding, args: &Common, out: &mut impl Write) -> Result<Status> {
    finding.record.note = args.note.clone().or(finding.record.note);
    let setup = Setup { targets: args.target_files.targets()?, ..Setup::default() };
    survey(std::slice::from_mut(&mut finding), &discover(), &setup)?;
    let folder = Folder(args.to.clone());
    if folder.path_of(&finding.record.id).canonicalize().ok() != args.finding.canonicalize().ok() {
        while Folder::load_one(&folder.path_of(&finding.record.id)).is_ok_and(|there| !there.is_same_bug(&finding)) {
            finding.step_aside();
        }
        let destination = folder.path_of(&finding.record.id);
        ensure!(!destination.exists(), "{} is there already: name that folder to change it", destination.display());
        folder.add(&mut finding, draft_issue)?;
        move_the_rest(&args.finding, &destination)
            .with_context(|| format!("cannot empty {}", args.finding.display()))?;
    }
    let destination = folder.path_of(&finding.record.id);
    folder.update(&finding, &draft_issue(&finding))?;
    writeln!(out, "{} is {}, in {}", finding.record.id, finding.record.status, destination.display())?;
    Ok(Status::Clean)
}

/// By copying, as the two folders may be on different disks. A subfolder is left where it is.
fn move_the_rest(from: &Path, to: &Path) -> std::io::Result<()> {
    for entry in std::fs::read_dir(from)?.flatten().filter(|entry| entry.path().is_file()) {
        std::fs::copy(entry.path(), to.join(entry.file_name()))?;
        std::fs::remove_file(entry.path())?;
    }
    std::fs::remove_dir(from).or(Ok(()))
}
