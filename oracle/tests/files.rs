//! `check`, `compare`, `explain` and `reduce` on users' files.

mod common;

use std::process::Command;

use common::{Scratch, llvm};

const VOLATILE: &str = include_str!("../../docs/examples/poll.ll");

fn flipped(bits: u64) -> String {
    format!(
        "target triple = \"nvptx64-nvidia-cuda\"
define i8 @flip(ptr addrspace(3) %p) {{
  %wide = addrspacecast ptr addrspace(3) %p to ptr
  %int = ptrtoint ptr %wide to i64
  %moved = xor i64 %int, {bits}
  %q = inttoptr i64 %moved to ptr
  %v = load i8, ptr %q
  ret i8 %v
}}
"
    )
}

#[test]
fn the_model_and_llvm_agree_on_the_preserved_mask() {
    let scratch = Scratch::new();
    for (release, bits, followed) in [(23, 4095, true), (22, 4095, false), (23, 4096, false), (22, 4096, false)] {
        scratch.write("a.ll", flipped(bits));
        let access = &scratch.asfuzz(&format!("explain a.ll --release {release} --json")).json()["accesses"][0];
        assert_eq!(access["must"] == 3, followed);
        assert_eq!(access["may"].as_array().unwrap().contains(&3.into()), bits == 4095);
        if llvm(release).is_some() {
            let ran = scratch.asfuzz(&format!("check a.ll --llvm {release} --json"));
            let tally = &ran.json()["checks"]["infer"];
            assert_eq!((ran.status, &tally["undecided"], tally["rewritten"] == 1), (0, &0.into(), followed));
        }
    }
}

#[test]
fn following_a_bit_outside_the_mask_is_over_inference() {
    let scratch = Scratch::new();
    let narrowed = "%s = addrspacecast ptr %q to ptr addrspace(3)\n  %v = load i8, ptr addrspace(3) %s";
    for (bits, kinds) in [(4095, vec![]), (4096, vec!["over-inference"])] {
        scratch.write("before.ll", flipped(bits));
        scratch.write("after.ll", flipped(bits).replace("%v = load i8, ptr %q", narrowed));
        let found = scratch.asfuzz("compare before.ll after.ll --json").findings();
        assert_eq!(found.iter().map(|it| it["kind"].as_str().unwrap()).collect::<Vec<_>>(), kinds);
    }
}

#[test]
fn a_vendors_target_is_judged_from_its_file() {
    let scratch = Scratch::new();
    for name in ["vendor.toml", "before.ll", "after.ll"] {
        std::fs::copy(common::repository().join("docs/examples").join(name), scratch.path(name)).unwrap();
    }
    let target = scratch.read("vendor.toml");
    let compare = |target: String| {
        scratch.write("vendor.toml", target);
        scratch.asfuzz("compare before.ll after.ll --target-file vendor.toml --json")
    };
    let right = compare(target.replace('\n', "\r\n"));
    assert_eq!((right.status, &right.json()["checks"]["infer"]["exercised"]), (0, &1.into()));
    let unmasked = target.replace("preserved_mask = { bits = 0xf }", "");
    assert_eq!(compare(unmasked.clone()).findings()[0]["kind"], "over-inference");
    let wrong = compare(unmasked.replace("0x1_0000_0000", "0x1_0000_0004"));
    assert!(
        wrong.findings()[0]["witness"]["original"].as_str().unwrap().contains("scratchpad offset"),
        "{}",
        wrong.stdout
    );
    for (old, new, reason) in [
        ("0x1_0000_0000", "0x1_0000_0004", "multiples of 0x10"),
        ("null =", "nul =", "unknown field `nul`"),
        ("format = 1", "format = 2", "format is 2"),
    ] {
        let refused = compare(target.replace(old, new));
        assert!(
            refused.status == 2 && refused.stderr.contains(reason) && refused.stderr.contains("vendor.toml"),
            "{}",
            refused.stderr
        );
    }
    assert!(scratch.asfuzz("compare before.ll after.ll").stderr.contains("--target-file"));
}

#[test]
fn a_file_is_read_however_it_was_saved() {
    let Some(toolchain) = llvm(22) else { return };
    let scratch = Scratch::new();
    let clean = scratch.write("clean.ll", VOLATILE);
    scratch.write("my kernel.ll", format!("\u{feff}{}", VOLATILE.replace('\n', "\r\n").trim_end()));
    let (triple, rest) = VOLATILE.split_once('\n').unwrap();
    scratch.write(
        "lit.ll",
        format!("; RUN: opt -S -mtriple=nvptx64 \\\n; RUN: -passes=infer-address-spaces %s | FileCheck %s\n{rest}"),
    );
    scratch.write("bare.ll", rest);
    scratch.write("one-line.ll", format!("{triple} {}", rest.replace('\n', " ")));
    assert!(
        Command::new(toolchain.opt.unwrap()).arg(clean).arg("-o").arg(scratch.path("a.bc")).status().unwrap().success()
    );
    let expected = scratch.asfuzz("check clean.ll --llvm 22 --json").findings()[0]["witness"].clone();
    assert!(expected["result"].as_str().unwrap().contains("no such volatile operation"));
    for file in ["'my kernel.ll'", "lit.ll", "bare.ll --target nvptx64", "one-line.ll", "a.bc", "-"] {
        for engine in ["library", "opt"] {
            let ran = common::finish(
                &mut scratch.command(&format!("check {file} --llvm 22 --engine {engine} --json")),
                VOLATILE.as_bytes(),
            );
            assert_eq!((ran.status, &ran.findings()[0]["witness"]), (1, &expected), "{file}");
        }
        let explained = common::finish(&mut scratch.command(&format!("explain {file}")), VOLATILE.as_bytes());
        assert!(explained.stdout.contains("no volatile form"), "{file}: {}", explained.stderr);
    }
    assert!(scratch.asfuzz("check bare.ll --llvm 22").stderr.contains("--target"));
    assert_eq!(scratch.asfuzz("check clean.ll --llvm 22 --passes instcombine").status, 0);
}

#[test]
fn broken_ir_gets_its_file_line_and_column() {
    let scratch = Scratch::new();
    scratch.write("good.ll", VOLATILE);
    let swapped =
        VOLATILE.replace("  %x = load volatile i32, ptr %a\n", "").replace("  %a =", "  %x = load i32, ptr %a\n  %a =");
    for (text, place) in [
        (VOLATILE.replace("load", "lood"), "bad.ll:4:8: "),
        (VOLATILE.replace("ptr %a", "ptr %b"), "bad.ll:4:31: "),
        (swapped, "bad.ll:3:3: "),
    ] {
        scratch.write("bad.ll", text);
        let commands =
            ["compare bad.ll good.ll", "explain bad.ll"].into_iter().chain(llvm(22).map(|_| "check bad.ll --llvm 22"));
        for ran in commands.map(|command| scratch.asfuzz(command)) {
            assert!(ran.status == 2 && ran.stderr.contains(place), "{place}{}", ran.stderr);
        }
    }
    scratch.write("deep.ll", format!("@g = external global {}i8{}", "[1 x ".repeat(100_000), "]".repeat(100_000)));
    for command in ["explain deep.ll"].into_iter().chain(llvm(22).map(|_| "check deep.ll --llvm 22")) {
        assert!(scratch.asfuzz(command).stderr.contains("nested at most"));
    }
}

#[test]
fn one_function_that_fails_or_cannot_be_judged_does_not_spoil_the_others() {
    let Some(_) = llvm(22) else { return };
    let scratch = Scratch::new();
    let functions = "
define i256 @wide(ptr addrspace(3) %p) {
  %a = addrspacecast ptr addrspace(3) %p to ptr
  %x = load i256, ptr %a
  ret i256 %x
}
define i1 @broken(ptr addrspace(3) %p, i1 %c) {
  %a = addrspacecast ptr addrspace(3) %p to ptr
  %none = select i1 %c, ptr null, ptr null
  %q = select i1 %c, ptr %a, ptr %none
  %z = icmp eq ptr %q, null
  ret i1 %z
}
define float @right(ptr addrspace(3) %p) {
  %a = addrspacecast ptr addrspace(3) %p to ptr
  %x = load float, ptr %a, !invariant.load !{}
  %y = fmul fast float %x, 2.5
  ret float %y
}";
    scratch.write("a.ll", format!("{VOLATILE}{functions}"));
    for engine in ["library", "opt"] {
        let said = scratch.asfuzz(&format!("check a.ll --llvm 22 --engine {engine}")).stdout;
        for line in [
            "miscompile in @poll",
            "invalid-ir in @broken",
            "undecided: @wide",
            "more than 128 bits",
            "1 right, 2 wrong",
        ] {
            assert!(said.contains(line), "{line}: {said}");
        }
    }
}

#[test]
fn what_other_passes_may_do_to_floats_and_allocas_is_no_miscompile() {
    let scratch = Scratch::new();
    let function =
        |body: &str| format!("target triple = \"nvptx64\"\ndefine float @f(float %x, ptr %out) {{\n{body}\n}}");
    let pairs = [
        ("%y = fadd float %x, -0.0\nret float %y", "ret float %x"),
        (
            "%a = alloca i64\n%b = alloca i64\n%i = ptrtoint ptr %b to i64\nstore i64 %i, ptr %out\nret float %x",
            "%b = alloca i64\n%i = ptrtoint ptr %b to i64\nstore i64 %i, ptr %out\nret float %x",
        ),
    ];
    for (before, after) in pairs {
        scratch.write("before.ll", function(before));
        scratch.write("after.ll", function(after));
        let ran = scratch.asfuzz("compare before.ll after.ll --json");
        assert_eq!(ran.json()["functions"][0]["verdict"], "undecided", "{}", ran.stdout);
    }
}

/// What `compare` says of a function with this body against the same with `old` replaced: the kinds, or else why not.
fn compared(triple: &str, function: &str, (old, new): (&str, &str)) -> String {
    let (scratch, module) = (Scratch::new(), format!("target triple = \"{triple}\"\n{function}"));
    scratch.write("before.ll", &module);
    scratch.write("after.ll", module.replace(old, new));
    let ran = scratch.asfuzz("compare before.ll after.ll --json");
    let label = |it: &serde_json::Value| format!("{} {}", it["kind"], it["contested"]);
    ran.findings().first().map_or(ran.json()["checks"]["infer"]["undecided_because"].to_string(), label)
}

#[test]
fn an_access_that_wraps_around_the_address_space_is_undefined() {
    let function = |address: i32| {
        format!(
            "define i32 @f() {{
  %v = load i32, ptr addrspace(4) inttoptr (i64 {address} to ptr addrspace(4)), align 1
  ret i32 %v
}}"
        )
    };
    let change = ("ret i32 %v", "ret i32 -77");
    assert_eq!(compared("amdgcn", &function(-4), change), "\"miscompile\" false");
    assert!(compared("amdgcn", &function(-3), change).contains("outside the pointer's window"));
}

#[test]
fn a_cast_of_an_offset_past_its_window_proves_nothing() {
    let function = |offset: i32| {
        format!(
            "define i1 @f() {{
  %p = addrspacecast ptr addrspace(5) inttoptr (i64 {offset} to ptr addrspace(5)) to ptr
  %is = call i1 @llvm.nvvm.isspacep.local(ptr %p)
  ret i1 %is
}}"
        )
    };
    assert_eq!(compared("nvptx64", &function(8), ("ret i1 %is", "ret i1 false")), "\"miscompile\" false");
    assert!(!compared("nvptx64", &function(1 << 30), ("ret i1 %is", "ret i1 true")).contains("miscompile"));
}

#[test]
fn a_gep_is_not_blamed_for_a_pointer_that_was_outside_its_window_already() {
    let function = "define ptr @f(ptr addrspace(3) %p) {
  %wide = addrspacecast ptr addrspace(3) %p to ptr
  %masked = call ptr @llvm.ptrmask.p0.i64(ptr %wide, i64 65535)
  %narrow = addrspacecast ptr %masked to ptr addrspace(3)
  %back = addrspacecast ptr addrspace(3) %narrow to ptr
  %next = getelementptr i8, ptr %masked, i64 1
  ret ptr %next
}";
    assert_eq!(compared("amdgcn", function, ("i8, ptr %masked", "i8, ptr %back")), "\"miscompile\" false");
}

#[test]
fn passing_a_pointer_where_the_original_passed_poison_is_no_miscompile() {
    let function = |parameter: &str, first: &str| {
        format!(
            "declare void @use(ptr)
define i32 @f({parameter}) {{
  {first}
  %outside = getelementptr inbounds i8, ptr %p, i64 -1
  call void @use(ptr %outside)
  call void @use(ptr %q)
  %v = load i32, ptr %p
  ret i32 %v
}}"
        )
    };
    let copy = function("ptr byval(i64) %p, ptr %q", "");
    let slot = function("", "%p = alloca i64\n  %q = getelementptr i8, ptr %p, i64 4");
    for function in [copy, slot] {
        assert_eq!(compared("nvptx64", &function, ("inbounds ", "")), "{}");
    }
}

#[test]
fn explain_shows_the_chain_that_keeps_an_access_generic() {
    let scratch = Scratch::new();
    scratch.write("a.ll", include_str!("../../docs/examples/kernel.ll"));
    let expected = "a.ll:7: in @f: store i8 0, ptr %field
  %field stays generic
    from %field = getelementptr i8, ptr %either, i64 4
    from %either = select i1 %c, ptr %fg, ptr %fl
    because it joins 1 (global) and 3 (LDS)
a.ll:8: in @f: store i8 0, ptr %fl
  %fl moves to 3 (LDS), from %fl = addrspacecast ptr addrspace(3) %l to ptr
";
    let said = scratch.asfuzz("explain a.ll").stdout;
    assert!(said.starts_with(expected), "{said}");
}

#[test]
fn reduce_takes_a_large_module_and_a_libfuzzer_artifact() {
    let Some(_) = llvm(22) else { return };
    let scratch = Scratch::new();
    let filler: String = (0..2000).map(|n| format!("  %n{n} = add i32 %x, {n}\n  store i32 %n{n}, ptr %a\n")).collect();
    scratch.write("large.ll", VOLATILE.replace("  ret", &format!("{filler}  ret")));
    let ran = scratch.asfuzz("reduce large.ll --llvm 22 -o small.ll");
    assert!(ran.stdout.contains("infer.miscompile.volatile"), "{}", ran.stderr);
    assert_eq!(scratch.read("small.ll").lines().filter(|line| line.starts_with("  ")).count(), 3);
    assert_eq!(scratch.asfuzz("check small.ll --llvm 22").status, 1);
    assert_eq!(scratch.asfuzz("reduce small.ll --llvm 22 -o again.ll").status, 0);
    assert_eq!(scratch.read("again.ll"), scratch.read("small.ll"));

    scratch.write("right.ll", flipped(1));
    assert!(scratch.asfuzz("reduce right.ll --llvm 22 -o none.ll").stderr.contains("does not fail"));

    let mut bytes = [0; 384];
    asfuzz::checks::entropy(1, 0, &mut bytes);
    scratch.write("crash-1", bytes);
    let ran = scratch.asfuzz("reduce crash-1 --llvm 22 -o small.ll");
    assert!(ran.status == 0 && ran.stdout.ends_with("not known already.\n"), "{}", ran.stdout);
    assert_eq!(scratch.asfuzz("check small.ll --llvm 22 --strict").status, 1);

    scratch.write("notes.txt", "This is neither a module nor an artifact.\n");
    let ran = scratch.asfuzz("reduce notes.txt --llvm 22 -o none.ll");
    assert!(ran.status == 2 && ran.stderr.contains("notes.txt:1:1"), "{}", ran.stderr);
    scratch.write("artifacts/infer/crash-2", scratch.read("notes.txt"));
    assert_eq!(scratch.asfuzz("reduce artifacts/infer/crash-2 --llvm 22 -o small.ll").status, 0);
}

#[test]
fn a_bug_in_unreachable_code_gets_the_id_that_it_has_elsewhere() {
    let Some(_) = llvm(23) else { return };
    let scratch = Scratch::new();
    let module = "target triple = \"amdgcn\"
define void @f(ptr %p, i1 %c) {
  %shared = call i1 @llvm.amdgcn.is.shared(ptr %p)
  call void @llvm.assume(i1 %shared)
  ret void
twice:
  br i1 %c, label %join, label %join
join:
  %phi = phi ptr [ %p, %twice ], [ %p, %twice ]
  %v = load i8, ptr %phi
  ret void
}";
    scratch.write("a.ll", module);
    let ran = scratch.asfuzz("reduce a.ll --llvm 23 -o small.ll");
    assert!(ran.stdout.contains("Wrote infer.invalid-ir.assume.repeated-edge "), "{}{}", ran.stdout, ran.stderr);
    assert_eq!(scratch.read("small.ll").matches("  ret ").count(), 1);
}

#[test]
fn deleting_a_dead_alloca_is_no_miscompile() {
    let Some(_) = llvm(22) else { return };
    let scratch = Scratch::new();
    let module = "target triple = \"amdgcn\"
define ptr @f() {
  %dead = alloca i64, addrspace(5)
  %wide = addrspacecast ptr addrspace(5) %dead to ptr
  %narrow = addrspacecast ptr %wide to ptr addrspace(5)
  %live = alloca i64, addrspace(5)
  %result = addrspacecast ptr addrspace(5) %live to ptr
  ret ptr %result
}";
    scratch.write("a.ll", module);
    let ran = scratch.asfuzz("check a.ll --llvm 22 --json");
    assert_eq!((ran.findings().len(), &ran.json()["checks"]["infer"]["rewritten"]), (0, &1.into()), "{}", ran.stdout);
}

#[test]
fn a_bug_that_needs_no_fat_pointer_loses_it() {
    let Some(_) = llvm(22) else { return };
    let scratch = Scratch::new();
    let module = "target triple = \"amdgcn\"
define ptr @f(ptr addrspace(7) %p) {
  %wide = addrspacecast ptr addrspace(7) %p to ptr
  %masked = call ptr @llvm.ptrmask.p0.i64(ptr %wide, i64 -8)
  %next = getelementptr i8, ptr %masked, i64 1
  ret ptr %next
}";
    scratch.write("a.ll", module);
    let ran = scratch.asfuzz("reduce a.ll --llvm 22 -o small.ll");
    assert!(ran.stdout.contains("Wrote infer.invalid-ir.ptrmask "), "{}{}", ran.stdout, ran.stderr);
}

#[test]
fn a_variable_that_is_used_in_another_space_is_invalid() {
    let function = "@g = addrspace(3) global i8 undef
define i8 @f() {
  %v = load i8, ptr addrspace(3) @g
  ret i8 %v
}";
    assert_eq!(compared("amdgcn", function, ("ptr addrspace(3) @g", "ptr @g")), r#""invalid-ir" false"#);
}
