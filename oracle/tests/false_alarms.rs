//! Right rewrites that look wrong to a careless machine.

mod common;

use common::Scratch;

/// The verdict on a function once each of `edits` is made to it.
fn verdict(triple: &str, function: &str, edits: &[(&str, &str)]) -> String {
    let (scratch, module) = (Scratch::new(), format!("target triple = \"{triple}\"\n{function}"));
    assert!(edits.iter().all(|(old, _)| module.contains(old)));
    scratch.write("before.ll", &module);
    scratch.write("after.ll", edits.iter().fold(module.clone(), |text, (old, new)| text.replace(old, new)));
    scratch.asfuzz("compare before.ll after.ll --json").json()["functions"][0]["verdict"].as_str().unwrap().to_owned()
}

#[test]
fn a_volatile_memmove_may_become_a_memcpy_if_the_ranges_are_apart() {
    let function = |space: u32| {
        format!(
            "define void @f(ptr addrspace(3) %to, ptr addrspace({space}) %from) {{
  call void @llvm.memmove.p3.p{space}.i64(ptr addrspace(3) %to, ptr addrspace({space}) %from, i64 65536, i1 true)
  ret void
}}"
        )
    };
    assert_ne!(verdict("amdgcn", &function(4), &[("memmove", "memcpy")]), "wrong");
    assert_eq!(verdict("amdgcn", &function(3), &[("memmove", "memcpy")]), "wrong");
}

#[test]
fn a_pointer_that_was_partly_overwritten_has_no_home() {
    let function = "define i64 @f(i32 %n, ptr %p) {
  store i32 %n, ptr %p, align 1
  %q = load ptr, ptr %p, align 8
  %global = addrspacecast ptr %q to ptr addrspace(1)
  %back = addrspacecast ptr addrspace(1) %global to ptr
  %v = load i64, ptr %back, align 1
  ret i64 %v
}";
    assert_ne!(verdict("nvptx64", function, &[("i64, ptr %back", "i64, ptr %q")]), "wrong");
}

#[test]
fn an_address_may_be_taken_from_either_pointer_of_a_difference() {
    let function = "define ptr @f(ptr addrspace(3) %p, ptr %q) {
  %a = ptrtoint ptr addrspace(3) %p to i32
  %b = ptrtoint ptr %q to i32
  %distance = sub i32 %a, %b
  %moved = getelementptr i8, ptr %q, i32 %distance
  %sum = ptrtoint ptr %moved to i32
  %again = inttoptr i32 %sum to ptr
  %next = getelementptr inbounds i64, ptr %again, i32 1
  ret ptr %next
}";
    assert_ne!(verdict("nvptx", function, &[("inttoptr i32 %sum", "inttoptr i32 %a")]), "wrong");
}

#[test]
fn a_change_that_a_pipeline_may_make_does_not_turn_a_contested_one_into_a_miscompile() {
    let function = "define ptr @f(ptr addrspace(3) %p, ptr %q) {
  %unused = load atomic i32, ptr %q unordered, align 4
  %wide = addrspacecast ptr addrspace(3) %p to ptr
  %next = getelementptr i8, ptr %wide, i64 40
  ret ptr %next
}";
    let narrowed = "%narrow = getelementptr i8, ptr addrspace(3) %p, i64 40\n  %next = addrspacecast ptr addrspace(3) %narrow to ptr";
    let edits = [
        ("%unused = load atomic i32, ptr %q unordered, align 4", ""),
        ("%next = getelementptr i8, ptr %wide, i64 40", narrowed),
    ];
    assert_eq!(verdict("amdgcn", function, &edits), "contested");
}

#[test]
fn an_atomic_on_the_stack_may_become_plain() {
    let function = |pointer: &str| {
        format!(
            "define void @f(ptr addrspace(5) %p) {{
  {pointer}
  store atomic i32 1, ptr addrspace(5) %q monotonic, align 4
  ret void
}}"
        )
    };
    let plain = [("store atomic", "store"), (" monotonic", "")];
    assert_ne!(verdict("amdgcn", &function("%q = alloca i32, addrspace(5)"), &plain), "wrong");
    assert_eq!(verdict("amdgcn", &function("%q = getelementptr i8, ptr addrspace(5) %p, i32 0"), &plain), "wrong");
}

#[test]
fn a_copy_that_is_split_has_to_stay_inline() {
    let function = "define void @f(ptr addrspace(3) %to, ptr addrspace(1) %from) {
  call void @llvm.memcpy.inline.p3.p1.i32(ptr addrspace(3) %to, ptr addrspace(1) %from, i32 16, i1 false)
  ret void
}";
    let second_half = "%t = getelementptr i8, ptr addrspace(3) %to, i32 8
  %f = getelementptr i8, ptr addrspace(1) %from, i32 8
  call void @llvm.memcpy.inline.p3.p1.i32(ptr addrspace(3) %t, ptr addrspace(1) %f, i32 8, i1 false)
  ret void";
    let split = [("i32 16", "i32 8"), ("ret void", second_half)];
    assert_eq!(verdict("amdgcn", function, &split), "right");
    assert_eq!(verdict("amdgcn", function, &[split[0], split[1], (".inline", "")]), "wrong");
}

#[test]
fn a_nan_keeps_its_payload() {
    let function = "define float @f(ptr %p) {\n  store i32 -1, ptr %p\n  %v = load float, ptr %p\n  ret float %v\n}";
    assert_eq!(verdict("nvptx64", function, &[("ret float %v", "ret float -nan(0x3FFFFF)")]), "right");
    assert_eq!(verdict("nvptx64", function, &[("ret float %v", "ret float -nan(0x1)")]), "wrong");
}

#[test]
fn a_bare_address_does_not_write_through_its_pointer() {
    let function = "define void @f(ptr %p) {
  %address = ptrtoaddr ptr %p to i64
  %q = inttoptr i64 %address to ptr
  store i8 1, ptr %q
  ret void
}";
    let read_only = [("ptr %p)", "ptr readonly %p)")];
    assert_ne!(verdict("nvptx64", function, &read_only), "wrong");
    assert_eq!(verdict("nvptx64", &function.replace("ptrtoaddr", "ptrtoint"), &read_only), "wrong");
}

#[test]
fn a_pass_answers_for_its_own_input_and_not_for_the_pipelines() {
    let Some(_) = common::llvm(22) else { return };
    let scratch = Scratch::new();
    let module = "target triple = \"amdgcn-amd-amdhsa\"
define i1 @f(ptr addrspace(3) %p, ptr addrspace(3) %q) {
  %a = addrspacecast ptr addrspace(3) %p to ptr
  %b = addrspacecast ptr addrspace(3) %q to ptr
  %i = ptrtoint ptr %a to i64
  %j = ptrtoint ptr %b to i64
  %less = icmp ult i64 %i, %j
  ret i1 %less
}";
    scratch.write("a.ll", module);
    let ran = scratch.asfuzz("check a.ll --llvm 22 --passes instcombine,infer-address-spaces --json");
    assert_eq!((ran.status, &ran.json()["functions"][0]["verdict"]), (0, &"contested".into()), "{}", ran.stdout);
}

#[test]
fn inference_may_delete_a_dead_unordered_load() {
    let Some(_) = common::llvm(22) else { return };
    let scratch = Scratch::new();
    scratch.write(
        "a.ll",
        "target triple = \"amdgcn-amd-amdhsa\"
define void @f(ptr %p) {
  %val = load atomic ptr addrspace(3), ptr %p unordered, align 4
  %cast = addrspacecast ptr addrspace(3) %val to ptr
  %back = addrspacecast ptr %cast to ptr addrspace(3)
  ret void
}",
    );
    let function = &scratch.asfuzz("check a.ll --llvm 22 --json").json()["functions"][0];
    assert!(function["changed"] == true && function["verdict"] != "wrong", "{function}");
}
