//! The fuzz targets, under the real `cargo fuzz`. Their build takes minutes, so these run only with `--ignored`.

mod common;

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use asfuzz::findings::{Finding, Folder, Out};
use common::faults::{SKIP_THE_PASS, wrapped_opt};
use common::{Ran, Scratch, llvm};
use itertools::Itertools;

/// Runs `cargo fuzz`, with findings going to the scratch folder.
fn cargo_fuzz(scratch: &Scratch, variables: &[(&str, &str)], subcommand: &str, arguments: &[&str]) -> Ran {
    let mut cargo = Command::new("cargo");
    cargo.args(["fuzz", subcommand, "-O", "--sanitizer", "none"]).args(arguments).current_dir(common::repository());
    common::finish(cargo.env("ASFUZZ_OUT", scratch.path("out")).envs(variables.iter().copied()), b"")
}

/// Fuzzes from the seeds, with the corpus and the artifacts in the scratch folder.
fn fuzz(scratch: &Scratch, variables: &[(&str, &str)], target: &str, flags: &[&str]) -> Ran {
    let [corpus, artifacts] = ["corpus", "artifacts/"].map(|name| scratch.path(name).display().to_string());
    [&corpus, &artifacts].into_iter().try_for_each(fs::create_dir_all).unwrap();
    let (seeds, prefix) = (format!("corpus/seeds/{target}"), format!("-artifact_prefix={artifacts}"));
    cargo_fuzz(scratch, variables, "run", &[&[target, &corpus, &seeds, "--", &prefix, "-seed=1"], flags].concat())
}

fn files(scratch: &Scratch, folder: &str) -> Vec<PathBuf> {
    fs::read_dir(scratch.path(folder)).unwrap().map(|entry| entry.unwrap().path()).collect()
}

/// The saved finding that a target stopped at, once its output is seen to be right.
fn stopped_at(scratch: &Scratch, ran: &Ran) -> Finding {
    let id = ran.stderr.lines().find_map(|line| line.strip_prefix("DEDUP_TOKEN: "));
    let saved = Out(scratch.path("out")).folder(false).path_of(id.unwrap_or_else(|| panic!("{}", ran.stderr)));
    assert!(ran.status != 0 && ran.stderr.contains("\nassertion failed: FuzzerHash="), "{}", ran.stderr);
    assert!(ran.stderr.contains("## Reproducer") && ran.stderr.contains("Expected: "), "{}", ran.stderr);
    Folder::load_one(&saved).unwrap()
}

#[test]
#[ignore = "needs cargo-fuzz"]
fn each_target_runs_past_the_known_bugs_that_it_would_stop_at() {
    for (release, target) in ["22", "23"].into_iter().cartesian_product(["infer", "superset", "overload", "lower"]) {
        let Some(_) = llvm(release.parse().unwrap()) else { continue };
        let (scratch, variables) = (Scratch::new(), [("ASFUZZ_LLVM", release), ("ASFUZZ_NO_KNOWN", "1")]);
        stopped_at(&scratch, &fuzz(&scratch, &variables, target, &["-runs=2000"]));
        fs::rename(files(&scratch, "artifacts").remove(0), scratch.path("corpus/known")).unwrap();
        let ran = fuzz(&scratch, &variables[..1], target, &["-runs=0"]);
        assert!(ran.status == 0 && ran.stderr.contains("\nDone "), "{target} on {release}: {}", ran.stderr);
    }
}

#[test]
#[ignore = "needs cargo-fuzz"]
fn each_target_stops_at_a_fault_in_the_compiler() {
    let Some(real) = llvm(22) else { return };
    let opt = Scratch::new();
    wrapped_opt(&opt, SKIP_THE_PASS).unwrap();
    let clang = |filter: &str| common::clang::wrapped(&real, 22, "", filter).0;
    let faults = [
        ("infer", opt, "build", "missed-inference"),
        ("superset", clang("sed '/changes address space/d'"), "", "accepts-invalid"),
        ("overload", clang("sed '/no matching/a note: candidate function not viable'"), "", "wrong-notes"),
        ("lower", clang("sed 's/= addrspacecast /= bitcast /'"), "", "invalid-ir"),
    ];
    for (target, scratch, folder, kind) in faults {
        let build = scratch.path(folder);
        let ran = fuzz(&scratch, &[("ASFUZZ_LLVM", build.to_str().unwrap())], target, &["-runs=2000"]);
        assert_eq!(stopped_at(&scratch, &ran).record.kind.to_string(), kind, "{target}");
    }
}

#[test]
#[ignore = "needs cargo-fuzz"]
fn fmt_shows_the_programs_that_fail_and_tmin_keeps_the_bug() {
    let Some(_) = llvm(22) else { return };
    let (scratch, variables) = (Scratch::new(), [("ASFUZZ_LLVM", "22"), ("ASFUZZ_NO_KNOWN", "1")]);
    let bug = stopped_at(&scratch, &fuzz(&scratch, &variables, "infer", &["-runs=2000"]));
    let (artifact, smaller) = (files(&scratch, "artifacts").remove(0), scratch.path("smaller"));
    let shown = cargo_fuzz(&scratch, &variables, "fmt", &["infer", artifact.to_str().unwrap()]);
    let programs = |shown: &Ran| shown.stderr.matches("target triple").count();
    let all = cargo_fuzz(&scratch, &variables[..1], "fmt", &["infer", artifact.to_str().unwrap()]);
    assert!(
        (1..programs(&all) / 2).contains(&programs(&shown)) && shown.stderr.contains("define "),
        "{}",
        shown.stderr
    );

    // libFuzzer hands this path to a shell as it is.
    let plain = tempfile::tempdir().unwrap();
    let (input, output) = (plain.path().join("input"), plain.path().join("output"));
    fs::write(&input, [fs::read(&artifact).unwrap(), vec![0; 64]].concat()).unwrap();
    let to_output = format!("-exact_artifact_path={}", output.display());
    let ran =
        cargo_fuzz(&scratch, &variables, "tmin", &["infer", input.to_str().unwrap(), "--", &to_output, "-seed=1"]);
    assert_eq!(ran.status, 0, "{}", ran.stderr);
    assert!(fs::copy(output, &smaller).unwrap() < input.metadata().unwrap().len());
    let again = cargo_fuzz(&scratch, &variables, "run", &["infer", smaller.to_str().unwrap()]);
    assert_eq!(stopped_at(&scratch, &again).record.id, bug.record.id);
}

#[test]
#[ignore = "needs cargo-fuzz"]
fn jobs_grow_a_corpus_and_cmin_shrinks_it() {
    let Some(_) = llvm(22) else { return };
    let (scratch, variables) = (Scratch::new(), [("ASFUZZ_LLVM", "22")]);
    // `cmin` renames the corpus into `fuzz/`, which takes one file system.
    let folder = tempfile::tempdir_in(common::repository().join("fuzz")).unwrap();
    let (corpus, size) = (folder.path().to_str().unwrap(), || fs::read_dir(folder.path()).unwrap().count());
    let ran = cargo_fuzz(&scratch, &variables, "run", &["--jobs", "2", "infer", corpus, "--", "-runs=30", "-seed=1"]);
    assert!(ran.status == 0 && ran.stderr.contains("-fork=2") && size() > 10, "{}", ran.stderr);
    for file in fs::read_dir(corpus).unwrap().map(|entry| entry.unwrap().path()).collect_vec() {
        fs::copy(&file, file.with_extension("copy")).unwrap();
    }
    let doubled = size();
    let ran = cargo_fuzz(&scratch, &variables, "cmin", &["infer", corpus]);
    assert!(ran.status == 0 && (10..=doubled / 2).contains(&size()), "{}", ran.stderr);
}

#[test]
#[ignore = "needs cargo-fuzz"]
fn in_process_infer_survives_known_crashes_and_stops_at_a_new_miscompile() {
    for release in ["22", "23"].into_iter().filter(|release| llvm(release.parse().unwrap()).is_some()) {
        let (scratch, variables) = (Scratch::new(), [("ASFUZZ_LLVM", release), ("ASFUZZ_IN_PROCESS", "1")]);
        let ran = fuzz(&scratch, &variables, "infer", &["-runs=100"]);
        assert!(ran.status == 0 && ran.stderr.contains("fuzzing libLLVM"), "{}", ran.stderr);

        let known = Folder(scratch.path("known"));
        let others =
            asfuzz::findings::catalogue::built_in().into_iter().filter(|it| !it.record.id.contains("volatile"));
        others.for_each(|mut finding| known.add(&mut finding, |_| String::new()).unwrap());
        let forgetful = [("ASFUZZ_NO_KNOWN", "1"), ("ASFUZZ_KNOWN", known.0.to_str().unwrap())];
        let ran = fuzz(&scratch, &[variables, forgetful].concat(), "infer", &["-runs=1000"]);
        assert_eq!(stopped_at(&scratch, &ran).record.id, "infer.miscompile.volatile");
        assert_eq!(files(&scratch, "artifacts").len(), 1, "libFuzzer has kept its signals");
    }
}

#[test]
#[ignore = "needs cargo-fuzz"]
fn a_toolchain_that_cannot_work_is_an_error_and_leaves_no_artifact() {
    let scratch = Scratch::new();
    let from_the_first_case_on = "[[ $input == *@case.* ]] && touch \"$0.broken\"\n[[ -e $0.broken ]] &&";
    let Some(()) = wrapped_opt(&scratch, &format!("{from_the_first_case_on} exec echo rubbish")) else { return };
    let build = scratch.path("build");
    let failures = [
        ("infer", &[("ASFUZZ_LLVM", build.to_str().unwrap())][..], "stopped working"),
        ("infer", &[("ASFUZZ_LLVM", "15")], "too old"),
        ("lower", &[("ASFUZZ_LLVM", "22"), ("ASFUZZ_IN_PROCESS", "1")], "child process"),
    ];
    for (target, variables, reason) in failures {
        let ran = fuzz(&scratch, variables, target, &["-runs=1000"]);
        assert!(ran.stderr.contains("exit status: 2") && ran.stderr.contains(reason), "{}", ran.stderr);
        assert!(files(&scratch, "artifacts").is_empty());
    }
}

#[test]
#[ignore = "needs cargo-fuzz"]
fn the_parsers_survive_their_fuzz_target() {
    let ran = fuzz(&Scratch::new(), &[], "parsers", &["-runs=50000"]);
    assert!(ran.status == 0 && ran.stderr.contains("Done 50000 runs"), "{}", ran.stderr);
}
