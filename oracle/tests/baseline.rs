//! A toolchain against a baseline: what is worse is reported, and only that.

mod common;

use common::faults::{planted_opt, wrapped_opt};
use common::{Scratch, ids, llvm};

/// The model asks for no fold of a test on a pointer that a kernel is given, and 22 does it.
const ASSUMED: &str = "target triple = \"amdgcn-amd-amdhsa\"
define amdgpu_kernel void @f(ptr %wide, ptr addrspace(1) %out) {
  %shared = call i1 @llvm.amdgcn.is.shared(ptr %wide)
  store i1 %shared, ptr addrspace(1) %out
  ret void
}";

#[test]
fn an_opt_that_refuses_or_drops_what_the_baseline_compiles_fails() {
    for fault in ["{ echo 'error: no' >&2; exit 1; }", "exit 0"] {
        let scratch = Scratch::new();
        let Some(()) = wrapped_opt(
            &scratch,
            &format!("[[ $* == *infer-address* && $input == *is.shared\\(ptr\\ %* ]] && {fault}"),
        ) else {
            return;
        };
        scratch.write("a.ll", ASSUMED);
        for command in ["run --target amdgcn --cases 256 --seed 1", "check a.ll"] {
            let ran = scratch.asfuzz(&format!("{command} --llvm build --baseline 22 --json"));
            let is_it = |it: &serde_json::Value| it["kind"] == "rejects-valid" && it["known"] == false;
            assert!(
                ran.status == 1 && ran.findings().iter().any(is_it),
                "{fault}, {command}: {}{}",
                ran.stdout,
                ran.stderr
            );
        }
    }
}

#[test]
fn a_space_test_that_is_no_longer_folded_is_lost_inference() {
    let scratch = Scratch::new();
    let skip = r#"[[ $input == *is.shared\(ptr\ %wide* ]] && set -- "${@/infer-address-spaces/verify}""#;
    let Some(()) = wrapped_opt(&scratch, skip) else { return };
    scratch.write("a.ll", ASSUMED);
    assert_eq!(scratch.asfuzz("check a.ll --llvm build --json").findings().len(), 0);
    for (strict, status) in [("", 0), ("--strict", 1)] {
        let ran = scratch.asfuzz(&format!("check a.ll --llvm build --baseline 22 {strict} --json"));
        assert_eq!((ran.status, &ran.findings()[0]["kind"]), (status, &"lost-inference".into()), "{}", ran.stdout);
    }
    assert_eq!(scratch.asfuzz("check a.ll --llvm 22 --baseline build --strict").status, 0);
}

#[test]
fn a_campaign_finds_lost_inference() {
    let scratch = Scratch::new();
    let rename = "input=$(sed 's/@llvm.amdgcn.is.shared/@is.shared/' <<<\"$input\")
                  set -o pipefail; $real \"$@\" <<<\"$input\" | sed 's/@is.shared/@llvm.amdgcn.is.shared/'; exit";
    let Some(()) = wrapped_opt(&scratch, rename) else { return };
    let ran = scratch.asfuzz("run --llvm build --baseline 22 --target amdgcn --cases 2048 --seed 1 --json");
    assert!(ran.findings().iter().any(|it| it["kind"] == "lost-inference" && it["known"] == false), "{}", ran.stdout);
}

#[test]
fn the_reproducers_of_other_passes_do_not_fail_a_gate_on_one_pass() {
    let (Some(_), Some(_)) = (llvm(19), llvm(22)) else { return };
    let ran = Scratch::new()
        .asfuzz("run --llvm 22 --baseline 19 --only infer --passes simplifycfg --cases 64 --seed 1 --json");
    assert_eq!((ran.status, ids(&ran, false)), (0, vec![]));
    assert!(ran.json()["notes"].to_string().contains("infer.invalid-ir.constant-sources fails on"), "{}", ran.stdout);
}

#[test]
fn check_excuses_what_the_baseline_or_a_known_folder_has() {
    let scratch = Scratch::new();
    let Some(()) = planted_opt(&scratch, "infer-address", "s/load volatile/load/") else { return };
    scratch.write("a.ll", include_str!("../../docs/examples/poll.ll"));
    let known = common::repository().join("corpus/regressions/infer.miscompile.volatile");
    let status = |flags: &str| scratch.asfuzz(&format!("check a.ll {flags}")).status;
    let folder = format!("--known '{}'", known.display());
    assert_eq!(
        [status("--llvm 22"), status("--llvm 22 --baseline 22"), status(&format!("--llvm 22 {folder}"))],
        [1, 0, 0]
    );
    assert_eq!([status("--llvm build --baseline 22"), status(&format!("--llvm build {folder}"))], [1, 1]);
}
