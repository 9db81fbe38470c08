//! A folder of findings on disk, one subfolder each.
//!
//! A finding appears whole or not at all, whenever a run is killed, and two runs can share a folder. Whoever is saving
//! holds a shared lock on the folder, so what is half saved while nobody does is a dead run's.

use std::fs::{self, File, Permissions};
use std::io::{ErrorKind, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use itertools::Itertools;

use super::Finding;
use super::record::RECORD_FILE;

/// The most that is read of a finding's file or of a target file.
const SMALL_FILE_BYTES: u64 = 16 << 20;

/// Starts the name of what is being saved.
const STAGING: &str = ".saving-";

#[derive(Clone, Debug)]
pub struct Folder(pub PathBuf);

impl Folder {
    pub fn path_of(&self, id: &str) -> PathBuf {
        self.0.join(id)
    }

    /// The findings in it, or the one that it is, by id. A damaged one is an error that names it.
    pub fn load(&self) -> Result<Vec<Result<Finding>>> {
        if self.0.join(RECORD_FILE).exists() {
            return Ok(vec![Self::load_one(&self.0)]);
        }
        Ok(self.subfolders()?.iter().map(|path| Self::load_one(path)).collect())
    }

    pub(super) fn subfolders(&self) -> Result<Vec<PathBuf>> {
        let entries = fs::read_dir(&self.0).with_context(|| format!("cannot read {}", self.0.display()))?;
        let visible = entries.flatten().filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
        Ok(visible.map(|entry| entry.path()).filter(|path| path.is_dir()).sorted().collect())
    }

    pub fn load_one(path: &Path) -> Result<Finding> {
        let read = |name: &str| read_small_file(&path.join(name)).with_context(|| format!("cannot read {name}"));
        Finding::read(read).with_context(|| format!("{} is not a whole finding", path.display()))
    }

    /// Saves a finding with its report, unless that bug is there. If another bug has its id, it gets a longer one.
    pub fn add(&self, finding: &mut Finding, report: impl Fn(&Finding) -> String) -> Result<()> {
        loop {
            let destination = self.path_of(&finding.record.id);
            match Self::load_one(&destination) {
                Ok(there) if there.is_same_bug(finding) => return Ok(()),
                Ok(_) => finding.step_aside(),
                Err(_) => {
                    let saved = self.create(finding, &report(finding));
                    if saved.with_context(|| format!("cannot save {}", destination.display()))? {
                        return Ok(());
                    }
                }
            }
        }
    }

    /// False if another run has just saved a finding with this id.
    fn create(&self, finding: &Finding, report: &str) -> Result<bool> {
        let _saving = start_saving_in(&self.0)?;
        let staging =
            tempfile::Builder::new().prefix(STAGING).permissions(Permissions::from_mode(0o777)).tempdir_in(&self.0)?;
        for (name, text) in files(finding, report)? {
            let mut file = File::create(staging.path().join(name))?;
            file.write_all(text.as_bytes()).and_then(|()| file.sync_data())?;
        }
        let destination = self.path_of(&finding.record.id);
        match fs::rename(staging.path(), &destination) {
            Err(error) if error.kind() == ErrorKind::DirectoryNotEmpty => {
                if Self::load_one(&destination).is_ok() {
                    return Ok(false);
                }
                // What is there is damaged, but its reproducer may be whole, and another bug's.
                let reproducer = destination.join(&finding.record.repro);
                if read_small_file(&reproducer).is_ok_and(|text| !finding.has_program(&text)) {
                    fs::rename(&reproducer, destination.join(format!("earlier-{}", finding.record.repro)))?;
                }
                self.update(finding, report)?;
            }
            other => other?,
        }
        Ok(true)
    }

    /// Replaces the files of a finding that is there, and leaves any others in its folder.
    pub fn update(&self, finding: &Finding, report: &str) -> Result<()> {
        let folder = self.path_of(&finding.record.id);
        files(finding, report)?.iter().try_for_each(|(name, text)| Self::replace_file(&folder.join(name), text))
    }

    /// Writes a file so that it is never seen half written.
    pub fn replace_file(path: &Path, text: &str) -> Result<()> {
        let write = || -> Result<()> {
            let folder = path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
            let _saving = start_saving_in(folder)?;
            let mut file = tempfile::Builder::new()
                .prefix(STAGING)
                .permissions(Permissions::from_mode(0o666))
                .tempfile_in(folder)?;
            file.write_all(text.as_bytes())?;
            Ok(file.persist(path).map(drop).map_err(|error| error.error)?)
        };
        write().with_context(|| format!("cannot write {}", path.display()))
    }
}

pub fn read_small_file(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    File::open(path)?.take(SMALL_FILE_BYTES + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= SMALL_FILE_BYTES, "it is larger than {} MiB", SMALL_FILE_BYTES >> 20);
    Ok(String::from_utf8(bytes)?)
}

/// Keeps [`sweep`] out of a folder until the result is dropped.
fn start_saving_in(folder: &Path) -> Result<File> {
    fs::create_dir_all(folder)?;
    let lock = File::open(folder)?;
    // Where there are no locks, nothing is swept.
    let _ = lock.lock_shared();
    Ok(lock)
}

/// Removes what is half saved in a folder, unless someone is saving there. What stays is harmless, as no reader sees it.
pub(super) fn sweep(folder: &Path) {
    let Some(_lock) = File::open(folder).ok().filter(|lock| lock.try_lock().is_ok()) else { return };
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    for entry in entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(STAGING)) {
        let _ = if entry.path().is_dir() { fs::remove_dir_all(entry.path()) } else { fs::remove_file(entry.path()) };
    }
}

fn files<'a>(finding: &'a Finding, report: &str) -> Result<[(&'a str, String); 3]> {
    let record = serde_json::to_string_pretty(&finding.record)? + "\n";
    Ok([(&finding.record.repro, finding.reproducer.clone()), ("report.md", report.to_owned()), (RECORD_FILE, record)])
}
