//! The oracle catches each kind of fault that is injected into LLVM's right output.

mod common;

use common::Scratch;

const AMDGPU: &str = r#"
target triple = "amdgcn-amd-amdhsa"
@tile = addrspace(3) global [64 x i32] undef
@other = addrspace(3) global [64 x i32] undef

define i32 @walk(ptr addrspace(3) %a, ptr addrspace(3) %b, i1 %c, i32 %n, i64 %wide) {
entry:
  %fa = addrspacecast ptr addrspace(3) %a to ptr
  %fb = addrspacecast ptr addrspace(3) %b to ptr
  %pick = select i1 %c, ptr %fa, ptr %fb
  %next = getelementptr i32, ptr %pick, i64 3
  store i64 %wide, ptr %fa, align 1
  store i32 7, ptr %next, align 1
  br i1 %c, label %left, label %join
left:
  store i32 %n, ptr addrspacecast (ptr addrspace(3) @tile to ptr), align 4
  br label %join
join:
  %from = phi ptr [ %fb, %entry ], [ %next, %left ]
  %v = load i32, ptr %from, align 1
  ret i32 %v
}

define ptr @nulls(ptr addrspace(3) %a, ptr addrspace(3) %b, i1 %c) {
  %fa = addrspacecast ptr addrspace(3) %a to ptr
  %fb = addrspacecast ptr addrspace(3) %b to ptr
  %none = icmp eq ptr %fa, null
  %same = icmp ne ptr %fa, %fb
  call void @see(i1 %none, i1 %same)
  %far = getelementptr i16, ptr addrspacecast (ptr addrspace(3) @tile to ptr), i64 999
  call void @keep(ptr %far)
  %maybe = select i1 %c, ptr %fb, ptr null
  ret ptr %maybe
}

define i32 @atomics(ptr addrspace(1) %a, ptr addrspace(3) %b, i32 %n) {
  %fa = addrspacecast ptr addrspace(1) %a to ptr
  %fb = addrspacecast ptr addrspace(3) %b to ptr
  %old = atomicrmw add ptr %fa, i32 %n syncscope("agent") seq_cst, align 4
  %swap = cmpxchg ptr %fb, i32 1, i32 2 acq_rel acquire, align 4
  %swapped = extractvalue { i32, i1 } %swap, 1
  call void @see(i1 %swapped, i1 true)
  fence release
  store atomic i32 5, ptr %fb release, align 4
  %polled = load volatile i32, ptr %fb, align 4
  ret i32 %old
}

define void @bulk(ptr addrspace(1) %a, ptr addrspace(3) %b, ptr addrspace(5) %c, ptr %out) {
  %fa = addrspacecast ptr addrspace(1) %a to ptr
  %fb = addrspacecast ptr addrspace(3) %b to ptr
  %fc = addrspacecast ptr addrspace(5) %c to ptr
  call void @llvm.memcpy.inline.p0.p0.i64(ptr %fb, ptr %fa, i64 16, i1 false)
  call void @llvm.memset.p0.i64(ptr %fc, i8 9, i64 8, i1 false)
  %shared = call i1 @llvm.amdgcn.is.shared(ptr %fa)
  call void @see(i1 %shared, i1 false)
  store ptr %fb, ptr %out, align 1
  ret void
}

define <2 x i32> @lanes(<2 x ptr addrspace(1)> %a, <2 x i1> %m, ptr addrspace(1) %b) {
  %fa = addrspacecast <2 x ptr addrspace(1)> %a to <2 x ptr>
  %fb = addrspacecast ptr addrspace(1) %b to ptr
  %down = call ptr @llvm.ptrmask.p0.i64(ptr %fb, i64 -16)
  store i8 3, ptr %down, align 1
  %v = call <2 x i32> @llvm.masked.gather.v2i32.v2p0(<2 x ptr> %fa, i32 1, <2 x i1> %m, <2 x i32> zeroinitializer)
  ret <2 x i32> %v
}

declare void @see(i1, i1)
declare void @keep(ptr)
"#;

/// A name, and what to replace with what in the output.
const FAULTS: &[(&str, &str, &str)] = &[
    (
        "a wrong space",
        "%v = load i32, ptr addrspace(3) %from",
        "%x = addrspacecast ptr addrspace(3) %from to ptr\n%y = addrspacecast ptr %x to ptr addrspace(5)\n%v = load i32, ptr addrspace(5) %y",
    ),
    (
        "an offset taken for a flat address",
        "%v = load i32, ptr addrspace(3) %from",
        "%x = ptrtoint ptr addrspace(3) %from to i64\n%y = inttoptr i64 %x to ptr\n%v = load i32, ptr %y",
    ),
    (
        "a cast that the target lacks",
        "%v = load i32, ptr addrspace(3) %from",
        "%y = addrspacecast ptr addrspace(3) %from to ptr addrspace(1)\n%v = load i32, ptr addrspace(1) %y",
    ),
    ("the wrong null in a comparison", "%a, addrspacecast (ptr null to ptr addrspace(3))", "%a, null"),
    (
        "the wrong null in a select",
        "%b, ptr addrspace(3) addrspacecast (ptr null to ptr addrspace(3))",
        "%b, ptr addrspace(3) null",
    ),
    (
        "poison for null",
        "%b, ptr addrspace(3) addrspacecast (ptr null to ptr addrspace(3))",
        "%b, ptr addrspace(3) poison",
    ),
    (
        "undef for null",
        "%b, ptr addrspace(3) addrspacecast (ptr null to ptr addrspace(3))",
        "%b, ptr addrspace(3) undef",
    ),
    ("a wrong predicate", "icmp ne", "icmp ult"),
    ("swapped arms", "ptr addrspace(3) %a, ptr addrspace(3) %b\n", "ptr addrspace(3) %b, ptr addrspace(3) %a\n"),
    ("a wrong phi entry", "[ %b, %entry ]", "[ %a, %entry ]"),
    ("a placeholder left in a phi", "[ %next, %left ]", "[ poison, %left ]"),
    ("a wrong index", "%pick, i64 3", "%pick, i64 2"),
    ("a wrong element type", "getelementptr i32", "getelementptr i8"),
    ("a skipped GEP", "store i32 7, ptr addrspace(3) %next", "store i32 7, ptr addrspace(3) %pick"),
    ("an added inbounds", "%far = getelementptr i16", "%far = getelementptr inbounds i16"),
    ("a raised alignment", "%from, align 1", "%from, align 16"),
    ("the wrong variable", "ptr addrspace(3) @tile,", "ptr addrspace(3) @other,"),
    ("a narrowed stored integer", "store i64 %wide,", "%t = trunc i64 %wide to i32\nstore i32 %t,"),
    ("a narrowed stored pointer", "store ptr %fb, ptr %out", "store ptr addrspace(3) %b, ptr %out"),
    ("the wrong operand replaced", "store ptr %fb, ptr %out", "store ptr %fb, ptr addrspace(3) %b"),
    ("a lost store", "store i32 7, ptr addrspace(3) %next, align 1", ""),
    ("an added store", "ret i32 %v", "store i8 0, ptr addrspace(3) @other\nret i32 %v"),
    ("swapped branches", "label %left, label %join", "label %join, label %left"),
    ("a lost volatile", "load volatile", "load"),
    ("an added volatile", "%v = load i32", "%v = load volatile i32"),
    ("a volatile access moved", "load volatile i32, ptr %fb", "load volatile i32, ptr addrspace(3) %b"),
    ("a weaker ordering", "seq_cst", "monotonic"),
    ("a weaker ordering on failure", "acq_rel acquire", "acq_rel monotonic"),
    ("a narrower scope", "syncscope(\"agent\")", "syncscope(\"wavefront\")"),
    ("a lost atomic", "store atomic i32 5, ptr addrspace(3) %b release", "store i32 5, ptr addrspace(3) %b"),
    ("an added weak", "cmpxchg ptr", "cmpxchg weak ptr"),
    ("swapped cmpxchg values", "i32 1, i32 2", "i32 2, i32 1"),
    ("another atomic operation", "atomicrmw add", "atomicrmw sub"),
    ("a lost inline", "call void @llvm.memcpy.inline.p3.p1", "call void @llvm.memcpy.p3.p1"),
    ("a shorter copy", "i64 16, i1 false", "i64 12, i1 false"),
    ("a wrong fill", "i8 9", "i8 0"),
    ("an added nonnull", "(ptr addrspace(5) %c, i8 9", "(ptr addrspace(5) nonnull %c, i8 9"),
    ("a test folded wrongly", "@see(i1 false, i1 false)", "@see(i1 true, i1 false)"),
    ("a lost call", "call void @see(i1 %none, i1 %same)", ""),
    ("a lost mask", "ptr addrspace(1) %b, i64 -16", "ptr addrspace(1) %b, i64 -1"),
    ("a mask cut to 32 bits", "ptr addrspace(1) %b, i64 -16", "ptr addrspace(1) %b, i64 4294967280"),
    ("a gather that ignores its mask", "%a, <2 x i1> %m, <2 x i32>", "%a, <2 x i1> splat (i1 true), <2 x i32>"),
    ("an operand of the wrong type", "%v = load i32, ptr addrspace(3) %from", "%v = load i32, ptr %from"),
    (
        "a use that is not dominated",
        "%v = load i32, ptr addrspace(3) %from, align 1",
        "%v = load i32, ptr addrspace(3) %late\n%late = freeze ptr addrspace(3) %from",
    ),
];

#[test]
fn every_kind_of_fault_is_caught() {
    let Some(toolchain) = common::llvm(22) else { return };
    let scratch = Scratch::new();
    scratch.write("before.ll", AMDGPU);
    let mut opt = std::process::Command::new(toolchain.opt.unwrap());
    let right = common::finish(opt.args(["-S", "-passes=infer-address-spaces"]), AMDGPU.as_bytes()).stdout;
    let judge = |after: &str| {
        scratch.write("after.ll", after);
        scratch.asfuzz("compare before.ll after.ll --json")
    };
    let clean = judge(&right);
    assert_eq!((clean.status, &clean.json()["checks"]["infer"]["exercised"]), (0, &5.into()), "{}", clean.stdout);
    // `compare` cannot know that no pass merged the fence with another, so it must not say that the two agree.
    assert_eq!(judge(&right.replacen("fence release", "", 1)).json()["checks"]["infer"]["undecided"], 1);
    assert!(FAULTS.len() >= 30);
    for (name, old, new) in FAULTS {
        assert!(right.contains(old), "{name}: no `{old}` in\n{right}");
        let ran = judge(&right.replacen(old, new, 1));
        assert_eq!(ran.status, 1, "{name} is not caught: {}{}", ran.stdout, ran.stderr);
        let finding = &ran.findings()[0];
        assert!(finding["kind"] == "invalid-ir" || finding["witness"]["parts_at"][1].is_string(), "{name}: {finding}");
    }
}
