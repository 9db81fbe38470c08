//! `asfuzz run` on real compilers.

mod common;

use std::process::Command;

use common::faults::{SKIP_THE_PASS, wrapped_opt};
use common::{Scratch, ids, llvm};
use itertools::Itertools;

#[test]
fn a_short_run_on_22_saves_a_small_case_that_breaks_the_stock_opt() {
    let Some(toolchain) = llvm(22) else { return };
    let scratch = Scratch::new();
    let ran = scratch.asfuzz("run --llvm 22 --only infer --only superset --no-known --cases 3000 --seed 1 --json");
    assert_eq!((ran.status, &ran.json()["checks"]["superset"]["cases"]), (1, &3000.into()), "{}", ran.stderr);
    let broken = ran.findings().into_iter().filter(|it| it["kind"] == "invalid-ir").collect_vec();
    assert!(broken.len() >= 3);
    for finding in broken {
        let text = scratch.read(finding["repro"].as_str().unwrap());
        assert!(text.lines().filter(|line| line.starts_with("  ")).count() <= 12, "{text}");
        let run = |passes: &str| {
            common::finish(
                Command::new(toolchain.opt.as_ref().unwrap()).args(["-disable-output", passes]),
                text.as_bytes(),
            )
            .status
        };
        assert_eq!(run("-passes=verify"), 0);
        assert_ne!(run("-passes=function(require<domtree>,infer-address-spaces)"), 0, "{text}");
    }
}

#[test]
fn the_fuzzer_finds_the_sample_bugs_by_itself() {
    let expected: [(u32, &[&str]); 3] = [
        (19, &["invalid-ir.assume", "invalid-ir.ptrmask"]),
        (22, &["invalid-ir.constant-sources", "invalid-ir.loop-from-constant", "invalid-ir.ptrmask"]),
        (
            23,
            &[
                "invalid-ir.loop-from-constant",
                "miscompile.integer-constant",
                "miscompile.volatile",
                "miscompile.null-masking",
            ],
        ),
    ];
    for (release, bugs) in expected.into_iter().filter(|(release, _)| llvm(*release).is_some()) {
        let ran = Scratch::new()
            .asfuzz(&format!("run --llvm {release} --only infer --no-known --cases 30000 --seed 2 --json"));
        let found = ids(&ran, false);
        assert!(bugs.iter().all(|bug| found.contains(&format!("infer.{bug}"))), "{release}: {found:?}");
        let tally = &ran.json()["checks"]["infer"];
        let [cases, rewritten, exercised] =
            ["cases", "rewritten", "exercised"].map(|field| tally[field].as_u64().unwrap());
        assert!(rewritten * 2 >= cases && exercised * 10 >= rewritten * 9, "{release}: {tally}");
    }
}

#[test]
fn known_bugs_are_counted_and_steered_around() {
    for release in [19, 22, 23].into_iter().filter(|release| llvm(*release).is_some()) {
        let ran = Scratch::new().asfuzz(&format!("run --llvm {release} --only infer --cases 20000 --seed 3 --json"));
        assert_eq!((ran.status, ids(&ran, false)), (0, vec![]), "{release}");
        assert!(ids(&ran, true).len() > 8 && ran.json()["checks"]["infer"]["steered"].as_u64() > Some(0));
    }
}

#[test]
fn one_seed_gives_the_same_cases_and_findings_on_any_number_of_jobs() {
    let Some(_) = llvm(22) else { return };
    let outcome = |jobs: u32| {
        let scratch = Scratch::new();
        let ran = scratch
            .asfuzz(&format!("run --llvm 22 --only infer --no-known --cases 2500 --seed 4 --jobs {jobs} --json"));
        let findings =
            ran.findings().into_iter().map(|it| (it["hits"].clone(), scratch.read(it["repro"].as_str().unwrap())));
        (ran.json()["checks"].clone(), findings.collect_vec())
    };
    assert_eq!(outcome(1), outcome(3));
}

#[test]
fn shards_run_different_cases() {
    let Some(_) = llvm(22) else { return };
    let size = |shard: &str| {
        let ran =
            Scratch::new().asfuzz(&format!("run --llvm 22 --only infer --cases 200 --seed 5 --shard {shard} --json"));
        ran.json()["checks"]["infer"]["instructions"].clone()
    };
    assert_eq!(size("1/2"), size("1/1"));
    assert_ne!(size("1/2"), size("2/2"));
}

#[test]
fn the_opt_engine_hits_the_same_bugs_as_the_library() {
    let Some(_) = llvm(22) else { return };
    let known = |engine: &str| {
        let ran =
            Scratch::new().asfuzz(&format!("run --llvm 22 --only infer --cases 64 --seed 6 --engine {engine} --json"));
        assert_eq!(ran.status, 0, "{}", ran.stdout);
        ids(&ran, true)
    };
    let by_library = known("library");
    assert!(by_library.len() > 2);
    assert_eq!(known("opt"), by_library);
}

#[test]
fn an_opt_that_skips_the_pass_is_caught_with_and_without_a_baseline() {
    let scratch = Scratch::new();
    let Some(()) = wrapped_opt(&scratch, SKIP_THE_PASS) else { return };
    for baseline in ["", "--baseline 22"] {
        let ran = scratch
            .asfuzz(&format!("run --llvm build --only infer --target amdgcn --cases 12 --seed 7 --json {baseline}"));
        assert_eq!(ran.status, 1, "{}", ran.stderr);
        assert!(
            ran.findings().iter().all(|it| it["kind"] == "missed-inference" && it["known"] == false),
            "{}",
            ran.stdout
        );
    }
}

#[test]
fn a_release_against_itself_has_nothing_new() {
    let Some(_) = llvm(22) else { return };
    let ran = Scratch::new()
        .asfuzz("run --llvm 22 --baseline 22 --only infer --no-known --cases 2000 --seed 8 --strict --json");
    assert_eq!((ran.status, ids(&ran, false)), (0, vec![]));
    assert!(ids(&ran, true).len() > 5);
}

#[test]
fn a_miscompile_is_not_new_because_the_baseline_breaks_the_case_in_another_way() {
    let (Some(_), Some(_)) = (llvm(19), llvm(22)) else { return };
    let ran = Scratch::new().asfuzz("run --llvm 22 --baseline 19 --only infer --cases 2048 --seed 879286199 --json");
    assert!(ids(&ran, true).contains(&"infer.miscompile.atomic".to_owned()));
    assert_eq!(ids(&ran, false).iter().find(|id| id.contains("miscompile.assume")), None);
}

#[test]
fn a_catalogued_bug_that_the_baseline_lacks_is_new() {
    let (Some(_), Some(_)) = (llvm(22), llvm(19)) else { return };
    let ran = Scratch::new().asfuzz("run --llvm 22 --baseline 19 --only infer --cases 100 --seed 9 --json");
    assert!(ids(&ran, false).contains(&"infer.invalid-ir.constant-sources".to_owned()), "{}", ran.stdout);
    assert!(!ids(&ran, false).contains(&"infer.invalid-ir.ptrmask".to_owned()));
}

#[test]
fn instcombine_makes_invalid_ir_from_mixed_spaces_on_22() {
    let Some(_) = llvm(22) else { return };
    let ran = Scratch::new()
        .asfuzz("run --llvm 22 --only infer --passes instcombine --no-known --cases 600 --seed 11 --json");
    let is_it = |it: &serde_json::Value| {
        it["kind"] == "invalid-ir" && it["actual"].as_str().unwrap().contains("Invalid bitcast")
    };
    assert!(ran.findings().iter().any(is_it), "{}", ran.stdout);
}

#[test]
fn discovery_reads_build_folders_and_passes_over_old_releases() {
    let scratch = Scratch::new();
    scratch.script("old/bin/opt", "echo 'LLVM version 15.0.7'");
    let ran = scratch.asfuzz("toolchains --llvm old");
    assert!(ran.status == 2 && ran.stderr.contains("LLVM 15 is too old"), "{}", ran.stderr);

    let Some(real) = llvm(22) else { return };
    let opt = real.opt.unwrap();
    scratch.script(
        "trunk/bin/opt",
        &format!("[[ $1 == --version ]] && echo 'LLVM version 24.0.0git' && exit\nexec '{}' \"$@\"", opt.display()),
    );
    std::fs::create_dir(scratch.path("trunk/lib")).unwrap();
    std::os::unix::fs::symlink(real.library.unwrap(), scratch.path("trunk/lib/libLLVM.so.24.0git")).unwrap();
    let entry = &scratch.asfuzz("toolchains --llvm trunk --json").json()["toolchains"][0];
    assert_eq!((&entry["release"], &entry["checks"]), (&24.into(), &serde_json::json!(["infer"])));
    assert!(entry["library"].is_null(), "a library that opt is not linked against may be stale");
    assert!(entry["notes"].to_string().contains("newer than the model"));
}

#[test]
fn gen_writes_the_same_files_for_the_same_seed() {
    let Some(_) = llvm(22) else { return };
    let scratch = Scratch::new();
    for (seed, out) in [(1, "a"), (1, "b"), (2, "c")] {
        assert_eq!(
            scratch.asfuzz(&format!("gen --only infer --llvm 22 --seed {seed} --cases 3 --out {out}")).status,
            0
        );
    }
    let [a, b, c] = ["a", "b", "c"].map(|out| scratch.read(&format!("{out}/infer-000002.ll")));
    assert!(a == b && a != c);
    assert!(scratch.asfuzz("check --llvm 22 a/infer-000002.ll").stdout.contains("1 function"));
}
