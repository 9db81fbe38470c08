//! The known bugs: `corpus/regressions/`, which the binary carries.

use anyhow::Context;
use include_dir::{Dir, include_dir};

use super::Finding;

static CORPUS: Dir = include_dir!("$CARGO_MANIFEST_DIR/regressions");

pub fn built_in() -> Vec<Finding> {
    let read = |folder: &Dir| {
        let text = |name: &str| folder.get_file(folder.path().join(name)).and_then(|file| file.contents_utf8());
        Finding::read(|name| text(name).map(str::to_owned).context("a file is missing"))
            .expect("the catalogue is valid")
    };
    CORPUS.dirs().map(read).collect()
}
