//! The `superset` check against real clang. A wrapper script stands in only to inject a fault.

mod common;

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use asfuzz::checks::superset::Superset;
use asfuzz::checks::{Check, Setup};
use asfuzz::findings::Triggered;
use asfuzz::judge::{Failure, Kind, Verdict};
use asfuzz::model::{NEWEST, OLDEST};
use asfuzz::reduce::reduce;
use asfuzz::source::{Language, Mode, Probe, Space, Triple};
use asfuzz::toolchain::{Patience, Toolchain, select};
use itertools::Itertools;
use tempfile::TempDir;

fn check(toolchain: &Toolchain) -> Superset {
    Superset::new(toolchain, &Setup::default()).unwrap()
}

fn sweep(check: &Superset) -> Vec<Probe> {
    (0..check.sweep_len()).map(|index| check.case(0, index)).collect()
}

fn verdicts(check: &Superset, cases: &[Probe]) -> Vec<Verdict> {
    check.judge(&mut Patience::Screening, cases).unwrap().into_iter().map(|judged| judged.verdict).collect()
}

fn reduced(check: &Superset, case: Probe, failure: Failure) -> (Probe, Failure) {
    let test = |cases: &[Probe]| Ok(verdicts(check, cases).into_iter().map(Verdict::into_failure).collect());
    reduce(case, failure, test).unwrap()
}

/// A clang that runs `script` first, with its input in `$input`.
fn wrapped(real: &Toolchain, release: u32, script: &str) -> (TempDir, Toolchain) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("clang");
    let text = format!(
        "#!/bin/sh\n[ \"$1\" = --version ] && echo 'clang version {release}.1.0' && exit\ninput=$(cat)\n{script}\n\
         printf '%s\\n' \"$input\" | '{}' \"$@\"\n",
        real.clang.as_ref().unwrap().display()
    );
    // Written by another process, as a file that any thread of this one has open for writing cannot be run.
    assert!(
        Command::new("sh").args(["-c", "printf %s \"$1\" > \"$0\""]).arg(&path).arg(text).status().unwrap().success()
    );
    fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
    let toolchain = select(folder.path().to_str()).unwrap();
    (folder, toolchain)
}

fn in_c(outer: Space, inner: Space) -> Probe {
    Probe::of_pair(Mode::new(Language::C, Triple::Amdgcn), outer, inner).unwrap()
}

#[test]
fn the_whole_table_agrees_with_every_release() {
    for toolchain in (OLDEST..=NEWEST).filter_map(common::llvm) {
        let check = check(&toolchain);
        let cases = sweep(&check);
        assert!(cases.len() > 20_000);
        for (case, verdict) in cases.iter().zip(verdicts(&check, &cases)) {
            assert_eq!(verdict, Verdict::Agree, "{toolchain}:\n{}", check.reproducer(case, None).text);
        }
    }
}

#[test]
fn the_sweep_reaches_every_language_and_target_early_and_every_space_at_all() {
    let Some(toolchain) = common::llvm(23) else { return };
    let cases = sweep(&check(&toolchain));
    let early = || cases[..8192].iter().map(|case| case.mode);
    assert_eq!(early().map(|mode| mode.language).unique().count(), 11);
    assert_eq!(early().map(|mode| mode.triple).unique().count(), 15);
    assert_eq!(cases.iter().map(|case| case.from.space).collect::<BTreeSet<_>>(), Space::all().collect());
}

#[test]
fn a_clang_19_that_claims_to_be_22_is_one_finding() {
    let Some(real) = common::llvm(19) else { return };
    let (_folder, liar) = wrapped(&real, 22, "");
    let check = check(&liar);
    let cases = sweep(&check).into_iter().filter(|case| case.mode.language != Language::Hlsl).collect_vec();
    let failures = cases.iter().zip(verdicts(&check, &cases)).filter_map(|(case, v)| Some((*case, v.into_failure()?)));
    let failures = failures.collect_vec();
    assert!(failures.iter().map(|(case, _)| case.mode.triple).unique().count() >= 5);
    let sample = failures.iter().step_by(failures.len() / 4).map(|(case, f)| reduced(&check, *case, f.clone()));
    let (minimal, failure) = sample.dedup_by(|a, b| a.0.trigger(&a.1) == b.0.trigger(&b.1)).exactly_one().ok().unwrap();
    assert_eq!(failure.kind, Kind::RejectsValid);
    let trigger = minimal.trigger(&failure);
    assert!(failures.iter().all(|(case, _)| trigger.matches(&case.features())));
    let edited = failures.iter().map(|(case, _)| case.without(&trigger.edit)).collect_vec();
    assert!(verdicts(&check, &edited).iter().all(|verdict| *verdict == Verdict::Agree));
}

#[test]
fn a_reproducer_fails_while_the_bug_lives_under_lit_and_from_its_text() {
    let (Some(old), Some(new)) = (common::llvm(19), common::llvm(22)) else { return };
    let (on_old, on_new) = (check(&old), check(&new));
    let probe = in_c(Space::Default, Space::Numbered(3));
    // Each release's rules make the other look wrong.
    for (author, right, wrong, kind) in
        [(&on_new, &new, &old, Kind::RejectsValid), (&on_old, &old, &new, Kind::AcceptsInvalid)]
    {
        let text = author.reproducer(&probe, None).text;
        for text in [text.clone(), text.replace('\n', "\r\n"), text.trim_end().to_owned()] {
            let verdict = |toolchain| check(toolchain).judge_reproducer(&mut Patience::Confirming, &text).unwrap();
            assert_eq!(verdict(right), Verdict::Agree);
            assert_eq!(verdict(wrong).failure().unwrap().kind, kind);
        }
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, &text).unwrap();
        let flags = text.lines().next().unwrap().split(' ').skip(3).filter(|word| *word != "%s");
        let passes = |toolchain: &Toolchain| {
            let mut command = Command::new(toolchain.clang.as_ref().unwrap());
            command.arg("-cc1").args(flags.clone()).arg(file.path()).output().unwrap().status.success()
        };
        assert!(passes(right) && !passes(wrong));
    }
    assert!(on_new.judge_reproducer(&mut Patience::Confirming, "int x;").is_err());
}

#[test]
fn a_crash_or_hang_fails_one_probe_and_the_rest_are_judged() {
    let Some(real) = common::llvm(22) else { return };
    let cases = (0..8).map(|number| in_c(Space::Default, Space::Numbered(number))).collect_vec();
    for (fault, kind) in [("kill -SEGV $$", Kind::Crash), ("while :; do :; done", Kind::Hang)] {
        let (_folder, faulty) = wrapped(&real, 22, &format!("case $input in *'space(5)'*) {fault};; esac"));
        let mut verdicts = verdicts(&check(&faulty), &cases);
        assert_eq!(verdicts.remove(5).failure().unwrap().kind, kind);
        assert_eq!(verdicts, vec![Verdict::Agree; 7]);
    }
}

#[test]
fn what_clang_never_reached_is_undecided() {
    let Some(real) = common::llvm(22) else { return };
    let hlsl = |inner| Probe::of_pair(Mode::new(Language::Hlsl, Triple::Dxil), Space::Default, inner).unwrap();
    let cases = [hlsl(Space::HlslDevice), hlsl(Space::HlslPrivate)];
    let decided = |script: &str| {
        let (_folder, faulty) = wrapped(&real, 22, script);
        let verdicts = verdicts(&check(&faulty), &cases);
        assert!(verdicts.iter().all(|verdict| verdict.failure().is_none()), "{verdicts:?}");
        verdicts.iter().map(|verdict| *verdict == Verdict::Agree).collect_vec()
    };
    assert_eq!(decided("input=$(echo \"$input\" | sed s/RWStructuredBuffer/Missing/)"), [false, true]);
    assert_eq!(decided("case $* in *hlsl*) exit 0;; esac"), [false, false]);
    assert_eq!(decided("case $* in *hlsl*) set -- \"$@\" -no-such-flag;; esac"), [false, false]);
    assert_eq!(decided("case $* in *hlsl*) kill -SEGV $$;; esac"), [false, false]);
    let (_folder, mute) = wrapped(&real, 22, "exit 0");
    assert!(Superset::new(&mute, &Setup::default()).is_err());
}

#[test]
fn any_bytes_give_probes_that_the_release_can_spell() {
    let Some(toolchain) = common::llvm(19) else { return };
    let check = check(&toolchain);
    arbtest::arbtest(|input| {
        let cases = check.cases_from(input.bytes(input.len())?);
        assert!(cases.iter().all(|case| case.exists_in(19) && case.mode == cases[0].mode));
        Ok(())
    })
    .seed(0x5eed_0000_1000);
}
