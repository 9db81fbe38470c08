//! The known bugs: `corpus/regressions/`, which the binary carries. It also keeps ids apart, even where it is not used.

use std::sync::LazyLock;

use anyhow::Context;
use include_dir::{Dir, include_dir};

use super::{CLANG, Finding, Record, Status, hash_in_letters};
use crate::model::pipeline::INFERENCE;

static CORPUS: Dir = include_dir!("$CARGO_MANIFEST_DIR/regressions");

static BUILT_IN: LazyLock<Vec<Finding>> = LazyLock::new(|| {
    let read = |folder: &Dir| {
        let text = |name: &str| folder.get_file(folder.path().join(name)).and_then(|file| file.contents_utf8());
        Finding::read(|name| text(name).map(str::to_owned).context("a file is missing"))
            .expect("the catalogue is valid")
    };
    CORPUS.dirs().map(read).collect()
});

pub fn built_in() -> Vec<Finding> {
    BUILT_IN.clone()
}

/// The entries that take hits. What the catalogue calls no bug is a rule of the model, so a hit that looks like it is new.
pub fn bugs() -> Vec<Finding> {
    BUILT_IN.iter().filter(|finding| finding.record.status != Status::NotABug).cloned().collect()
}

/// The id for a bug that was just found. It is the catalogue's, if that has the same signature and trigger. Any other
/// is made of the trigger, the pass and the signature, so that it is the same in every run and no two bugs share it.
pub fn id_for(record: &Record) -> String {
    let is_it = |known: &&Record| {
        known.status != Status::NotABug
            && (known.check, &known.pass, &known.trigger.pattern)
                == (record.check, &record.pass, &record.trigger.pattern)
            && known.shares_a_signature(record)
    };
    let records = || BUILT_IN.iter().map(|finding| &finding.record);
    if let Some(known) = records().find(is_it) {
        return known.id.clone();
    }
    let mut id = format!("{}.{}.{}", record.check, record.kind, record.trigger.pattern.join("."));
    if ![INFERENCE, CLANG].contains(&&*record.pass) {
        let words = record.pass.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        id += &format!(".in-{}", words.collect::<Vec<_>>().join("-").to_lowercase());
    }
    let signature = record.signatures.first().map_or("", |signature| signature);
    let name_says_all = record.contested.is_some() || signature == record.kind.to_string();
    if !name_says_all || records().any(|known| known.goes_by(&id)) {
        id += &format!(".{}", hash_in_letters(signature, 5));
    }
    id
}
