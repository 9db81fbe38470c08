//! What the tests of clang's checks share.

use asfuzz::checks::{Check, Setup};
use asfuzz::judge::{Failure, Verdict};
use asfuzz::reduce::reduce;
use asfuzz::toolchain::{Patience, Toolchain, select};

use super::Scratch;

pub fn open<C: Check>(toolchain: &Toolchain) -> C {
    C::new(toolchain, &Setup::default()).unwrap()
}

pub fn verdicts<C: Check>(check: &C, cases: &[C::Case]) -> Vec<Verdict> {
    let judged = check.judge(&mut check.session(Patience::Screening), cases).unwrap();
    judged.into_iter().map(|judged| judged.verdict).collect()
}

pub fn replayed<C: Check>(check: &C, text: &str) -> Verdict {
    check.judge_reproducer(&mut check.session(Patience::Confirming), text).unwrap()
}

pub fn reduced<C: Check>(check: &C, case: C::Case, failure: Failure) -> (C::Case, Failure) {
    reduce(case, failure, |cases| Ok(verdicts(check, cases).into_iter().map(Verdict::into_failure).collect())).unwrap()
}

/// A clang that claims to be `release`. It runs `before` with its input in `$input`, and then `real` through `filter`,
/// which gets both of its outputs in turn.
pub fn wrapped(real: &Toolchain, release: u32, before: &str, filter: &str) -> (Scratch, Toolchain) {
    let (scratch, clang) = (Scratch::new(), real.clang.as_ref().unwrap().display());
    let body = format!(
        "[ \"$1\" = --version ] && echo 'clang version {release}.1.0' && exit\n\
         set -o pipefail\ninput=$(cat)\n{before}\n\
         {{ '{clang}' \"$@\" <<< \"$input\" 2>&3 | {filter}; }} 3>&1 1>&4 | {filter} >&2"
    );
    scratch.script("clang", &format!("exec 4>&1\n{body}"));
    let toolchain = select(scratch.path("").to_str()).unwrap();
    (scratch, toolchain)
}

/// Whether a test passes when a shell runs its `RUN:` line as lit would, unless it needs a FileCheck and there is none.
pub fn passes_under_lit(toolchain: &Toolchain, text: &str) -> Option<bool> {
    let scratch = Scratch::new();
    let (file, clang) = (scratch.write("test", text), toolchain.clang.as_ref().unwrap().display());
    let mut command = text.lines().next().unwrap().strip_prefix("// RUN: ").unwrap().to_owned();
    if command.contains("FileCheck") {
        let names = (16..=23).map(|release| format!("FileCheck-{release}")).chain(["FileCheck".into()]);
        command = command.replace("FileCheck", names.filter_map(|name| which::which(name).ok()).next()?.to_str()?);
    }
    let cc1 = format!("'{clang}' -cc1 -internal-isystem \"$('{clang}' -print-resource-dir)/include\"");
    let command = command.replace("%s", &format!("'{}'", file.display())).replace("%clang_cc1", &cc1);
    Some(super::finish(std::process::Command::new("bash").args(["-o", "pipefail", "-c", &command]), b"").status == 0)
}
