//! A verdict says no more than was judged, and nothing that was asked for is passed over.

mod common;

use std::process::Command;

use common::faults::wrapped_opt;
use common::{Scratch, llvm};
use serde_json::json;

const MOVED: &str = "target triple = \"amdgcn-amd-amdhsa\"
define i8 @f(ptr addrspace(3) %p) {
  %wide = addrspacecast ptr addrspace(3) %p to ptr
  %v = load i8, ptr %wide
  ret i8 %v
}
";

#[test]
fn json_names_each_function_the_toolchain_and_what_changed() {
    let Some(_) = llvm(22) else { return };
    let scratch = Scratch::new();
    let wide = MOVED.replace("@f", "@wide").replace("i8", "i256");
    scratch.write("a.ll", format!("{MOVED}{}", wide.split_once('\n').unwrap().1));
    let said = scratch.asfuzz("check a.ll --llvm 22 --json").json();
    let functions = said["functions"].as_array().unwrap().iter().map(|it| json!([it["name"], it["verdict"], it["at"]]));
    assert_eq!(
        functions.collect::<Vec<_>>(),
        [json!(["f", "right", null]), json!(["wide", "undecided", "%v = load i256, ptr %wide, align 8"])]
    );
    assert_eq!(said["toolchains"][0]["release"], 22);
    assert_eq!(said["checks"]["infer"]["changed_by"], json!({ "infer-address-spaces": 2 }));
    assert!(scratch.asfuzz("check a.ll --llvm 22").stdout.contains("Ran infer-address-spaces on LLVM 22"));
}

#[test]
fn a_run_line_that_cannot_be_run_is_an_error() {
    let Some(_) = llvm(22) else { return };
    let scratch = Scratch::new();
    for (line, cause) in [("llc -mcpu=gfx900 < %s", "llc"), ("opt -S -instcombine %s", "-instcombine")] {
        scratch.write("a.ll", format!("; RUN: {line}\n{MOVED}"));
        let ran = scratch.asfuzz("check a.ll --llvm 22");
        assert!(
            ran.status == 2 && ran.stderr.contains(cause) && !ran.stdout.contains("1 right"),
            "{}{}",
            ran.stdout,
            ran.stderr
        );
        assert_eq!(scratch.asfuzz("check a.ll --llvm 22 --passes instcombine").status, 0);
    }
}

#[test]
fn source_that_was_only_compiled_is_valid_and_a_flag_without_effect_is_an_error() {
    let Some(_) = llvm(22) else { return };
    let scratch = Scratch::new();
    scratch.write("a.c", "int f(int *p) { return *p; }\n");
    scratch.write("a.ll", MOVED);
    let ran = scratch.asfuzz("check a.c --llvm 22 --json -- -triple x86_64");
    assert_eq!((ran.status, &ran.json()["functions"][0]["verdict"]), (0, &"valid".into()));
    for (arguments, cause) in [("a.c --passes nonsense -- -triple x86_64", "--passes"), ("a.ll -- -O2", "after `--`")] {
        let ran = scratch.asfuzz(&format!("check --llvm 22 {arguments}"));
        assert!(ran.status == 2 && ran.stderr.contains(cause), "{}", ran.stderr);
    }
}

#[test]
fn lower_counts_apart_what_it_did_not_run_and_what_the_model_left_open() {
    let Some(_) = llvm(22) else { return };
    let tally =
        Scratch::new().asfuzz("run --llvm 22 --only lower --cases 1024 --seed 1 --json").json()["checks"]["lower"]
            .take();
    assert!(tally["valid"].as_u64() > Some(0) && tally["unanswered"].as_u64() > Some(0), "{tally}");
}

#[test]
fn judging_nothing_is_an_error() {
    let scratch = Scratch::new();
    scratch.write("a.ll", MOVED);
    scratch.write("empty.ll", "target triple = \"amdgcn\"\n");
    let nested = format!("{}i8{}", "[1 x ".repeat(1000), "]".repeat(1000));
    scratch.write("deep.ll", MOVED.replace("  %v =", &format!("  %slot = alloca {nested}, addrspace(5)\n  %v =")));
    let with_llvm = llvm(22)
        .into_iter()
        .flat_map(|_| [("check empty.ll --llvm 22", "no function"), ("check deep.ll --llvm 22", "nested at most")]);
    for (command, cause) in [("compare a.ll empty.ll", "no function"), ("compare deep.ll deep.ll", "nested at most")]
        .into_iter()
        .chain(with_llvm)
    {
        let ran = scratch.asfuzz(command);
        assert!(ran.status == 2 && ran.stderr.contains(cause), "{command}: {}", ran.stderr);
    }
}

#[test]
fn a_gate_on_a_pass_that_changed_nothing_says_so() {
    let Some(_) = llvm(22) else { return };
    for passes in ["no-op-function", "amdgpu-promote-alloca"] {
        let ran = Scratch::new()
            .asfuzz(&format!("run --llvm 22 --only infer --passes {passes} --cases 2048 --seed 1 --json"));
        assert!(
            ran.status == 2 && ran.stderr.contains(&format!("`{passes}` changed no instruction")),
            "{}",
            ran.stderr
        );
        assert_eq!(ran.json()["checks"]["infer"]["rewritten"], 0);
    }
}

#[test]
fn output_that_asfuzz_cannot_read_is_an_error() {
    let scratch = Scratch::new();
    let Some(()) = wrapped_opt(&scratch, "$real \"$@\" <<<\"$input\" | sed 's/= load i8/= lood i8/'; exit") else {
        return;
    };
    let ran = scratch.asfuzz("run --llvm build --target amdgcn --cases 64 --seed 1");
    assert!(ran.status == 2 && ran.stderr.contains("lood"), "{}{}", ran.stdout, ran.stderr);
}

#[test]
fn a_closed_standard_error_loses_no_report() {
    let Some(_) = llvm(22) else { return };
    let scratch = Scratch::new();
    let script = "\"$0\" run --llvm 22 --only infer --no-known --cases 256 --seed 1 --out out 2>&1 >/dev/null | head -1; exit $PIPESTATUS";
    let ran = common::finish(
        Command::new("bash").args(["-c", script, env!("CARGO_BIN_EXE_asfuzz")]).current_dir(scratch.path("")),
        b"",
    );
    assert!(ran.status == 1 && scratch.read("out/summary.md").contains("| infer | 256 |"));
}

#[test]
fn both_engines_read_a_module_alike_and_take_an_error_for_no_crash() {
    let Some(_) = llvm(22) else { return };
    let scratch = Scratch::new();
    scratch.write("symbolic.ll", format!("{MOVED}@g = addrspace(\"G\") global i8 0\n"));
    scratch.write("error.ll", MOVED);
    for engine in ["library", "opt"] {
        let ran = scratch.asfuzz(&format!("check symbolic.ll --llvm 22 --engine {engine}"));
        assert_eq!(ran.status, 0, "{}", ran.stderr);
        // It has no profile to read.
        let ran = scratch.asfuzz(&format!("check error.ll --llvm 22 --passes pgo-instr-use --engine {engine}"));
        assert!(ran.status == 2 && !ran.stdout.contains("crash"), "{engine}: {}{}", ran.stdout, ran.stderr);
    }
}
