//! What counts as one bug: its pass, its signature and its trigger.

mod common;

use asfuzz::campaign::triage::{Bugs, Hit, Testbed, Triage};
use asfuzz::checks::infer::{Infer, ModuleJudge, RunLines};
use asfuzz::checks::lower::Lower;
use asfuzz::checks::overload::Overload;
use asfuzz::checks::superset::Superset;
use asfuzz::checks::{Check, Setup};
use asfuzz::findings::{CheckName, Finding, Folder, Outcome, catalogue};
use asfuzz::toolchain::{Patience, Toolchain};
use common::clang::{open, reduced};
use common::faults::planted_opt;
use common::{Scratch, case, every_llvm, ids, llvm};
use itertools::Itertools;

const ADD_TO_SUB: &str = "s/atomicrmw add ptr addrspace/atomicrmw sub ptr addrspace/";

/// The root causes that a campaign would count a reproducer under, if it knew only `known`.
fn causes(finding: &Finding, toolchain: &Toolchain, known: &[Finding]) -> Vec<String> {
    let judge = ModuleJudge::new(toolchain, &Setup::default()).unwrap();
    let mut engine = toolchain.engine(judge.engine, Patience::Screening, Vec::new());
    let settings = RunLines::parse(&finding.reproducer).unwrap().first();
    let module = judge.judge(&mut *engine, finding.reproducer.as_bytes(), &settings).unwrap();
    let testbed = Testbed::without_baseline(Infer::of_given_cases(judge, engine), toolchain);
    let mut sessions = testbed.sessions(Patience::Screening);
    let triage = Triage::new(testbed, Bugs::expected::<Infer>(known, toolchain.release));
    let identified = triage.identify(&mut sessions, module.case(0).unwrap(), &finding.record.family()).unwrap();
    let (_, bugs) = identified.unwrap_or_else(|| panic!("{} does not fail on {toolchain}", finding.record.id));
    bugs.into_iter().map(|bug| triage.bugs[bug].record().cause().to_owned()).unique().collect()
}

#[test]
fn each_root_cause_in_a_pass_is_known_as_itself_and_new_without_itself() {
    let (all, toolchains) = (catalogue::bugs(), every_llvm());
    let mut wrong = Vec::new();
    for finding in all.iter().filter(|it| it.record.check == CheckName::Infer && it.record.duplicate_of.is_none()) {
        let (record, cause) = (&finding.record, finding.record.cause());
        let Some(toolchain) = toolchains.iter().rfind(|it| record.releases[&it.release] == Outcome::Fails) else {
            common::say_skipped(&format!("for {cause}, which no installed release has"));
            continue;
        };
        let others = all.iter().filter(|it| it.record.cause() != cause).cloned().collect_vec();
        let (with, without) = (causes(finding, toolchain, &all), causes(finding, toolchain, &others));
        if with != [cause] || !without.is_empty() {
            wrong.push(format!("{cause} on {toolchain} is {with:?}, and without itself {without:?}"));
        }
    }
    assert_eq!(wrong, [""; 0]);
}

/// A stored reproducer is text, and no probe. So each root cause that some seeded probes hit is reduced again. Returns their number.
fn causes_of_clang_that_stand_alone<C: Check>(toolchain: &Toolchain) -> usize {
    let all = catalogue::bugs();
    let knowing = |known: &[Finding]| {
        let testbed = Testbed::without_baseline(open::<C>(toolchain), toolchain);
        let sessions = testbed.sessions(Patience::Screening);
        (Triage::new(testbed, Bugs::expected::<C>(known, toolchain.release)), sessions)
    };
    let (triage, mut sessions) = knowing(&all);
    let check = &triage.testbed.check;
    let probes = (0..8192).map(|index| check.case(1, index * 16)).collect_vec();
    let judged = check.judge(&mut sessions.own, &probes).unwrap();
    let samples = triage.explain(&mut sessions, Hit::among(probes, judged)).unwrap().samples;
    let mut seen = Vec::new();
    for (_, hit) in samples {
        let (probe, failure) = reduced(check, hit.case, hit.failure);
        let (_, bugs) = triage.identify(&mut sessions, probe.clone(), &failure.family()).unwrap().unwrap();
        let text = check.reproducer(&probe, None).text;
        let cause = bugs.iter().map(|bug| triage.bugs[*bug].record().cause()).unique().exactly_one();
        let cause = cause.unwrap_or_else(|causes| panic!("{text} is {:?}", causes.collect_vec()));
        let (without, mut sessions) =
            knowing(&all.iter().filter(|it| it.record.cause() != cause).cloned().collect_vec());
        let (_, bugs) = without.identify(&mut sessions, probe, &failure.family()).unwrap().unwrap();
        assert!(bugs.is_empty(), "without {cause}, {text} is {}", without.bugs[bugs[0]].record().id);
        seen.push(cause);
    }
    seen.iter().unique().count()
}

#[test]
fn a_root_cause_in_clang_is_known_as_itself_and_new_without_itself() {
    let Some(toolchain) = llvm(22) else { return };
    assert!(causes_of_clang_that_stand_alone::<Superset>(&toolchain) >= 5);
    assert!(causes_of_clang_that_stand_alone::<Lower>(&toolchain) >= 7);
    assert!(causes_of_clang_that_stand_alone::<Overload>(&toolchain) >= 2);
}

#[test]
fn a_failure_of_another_pass_is_not_counted_against_inference() {
    let Some(_) = llvm(22) else { return };
    let (scratch, id) = (Scratch::new(), "infer.invalid-ir.exception-pad.in-amdgpu-codegenprepare");
    scratch.write("pad.ll", case("codegenprepare-pad.ll"));
    let finding = &scratch.asfuzz("check pad.ll --llvm 22 --json").findings()[0];
    assert_eq!((&finding["id"], &finding["pass"]), (&id.into(), &"amdgpu-codegenprepare".into()));

    let others = Folder(scratch.path("others"));
    for mut finding in catalogue::bugs().into_iter().filter(|it| it.record.cause() != id) {
        others.add(&mut finding, |_| String::new()).unwrap();
    }
    let run = "run --llvm 22 --only infer --passes amdgpu-codegenprepare --cases 4096 --seed 1 --json";
    let (known, new) = (scratch.asfuzz(run), scratch.asfuzz(&format!("{run} --no-known --known others")));
    assert_eq!((known.status, ids(&known, true)), (0, vec![id.to_owned()]), "{}", known.stdout);
    assert!(
        new.status == 1 && ids(&new, true).is_empty() && ids(&new, false).contains(&id.to_owned()),
        "{}",
        new.stdout
    );
}

#[test]
fn two_causes_with_one_pass_and_trigger_are_two_bugs() {
    let Some(_) = llvm(19) else { return };
    let name = |id: &str| {
        let folder = common::repository().join("corpus/regressions").join(id);
        common::finish(Scratch::new().command("check --llvm 19 --json").arg(folder), b"").findings()[0]["id"].clone()
    };
    assert_eq!(name("infer.miscompile.cast.in-gvn"), "infer.miscompile.cast.in-instcombine");
    assert_eq!(name("infer.miscompile.kernel-argument-alias.in-gvn"), "infer.miscompile.kernel-argument-alias.in-gvn");
}

#[test]
fn another_form_of_a_catalogued_bug_is_named() {
    let Some(_) = llvm(22) else { return };
    let scratch = Scratch::new();
    scratch.write("a.ll", case("speculated-load.ll"));
    let ran = scratch.asfuzz("check a.ll --llvm 22");
    assert!(
        ran.status == 1 && ran.stdout.contains("Known as: infer.miscompile.speculated-load.in-instcombine"),
        "{}",
        ran.stdout
    );
    assert!(!scratch.asfuzz("check a.ll --llvm 22 --no-known").stdout.contains("Known as"));
}

#[test]
fn the_guilty_pass_is_cut_out_of_a_whole_pipeline() {
    let Some(_) = llvm(22) else { return };
    let scratch = Scratch::new();
    let module = "target triple = \"amdgcn-amd-amdhsa\"
define ptr addrspace(3) @f(ptr nonnull %p) {
  %narrow = addrspacecast ptr %p to ptr addrspace(3)
  ret ptr addrspace(3) %narrow
}";
    scratch.write("a.ll", module);
    for engine in ["library", "opt"] {
        let ran =
            scratch.asfuzz(&format!("check a.ll --llvm 22 --passes default<O2> --no-known --engine {engine} --json"));
        assert_eq!(ran.findings()[0]["pass"], "function-attrs", "{}", ran.stdout);
    }
}

#[test]
fn a_signature_is_taken_at_the_origin_whatever_shows_it() {
    let scratch = Scratch::new();
    let uses = [
        "ret i1 %c",
        "%s = select i1 %c, i8 1, i8 2\n  store i8 %s, ptr %a\n  ret i1 true",
        "br i1 %c, label %y, label %n\ny:\n  ret i1 true\nn:\n  ret i1 false",
    ];
    for (old, new, signature) in [
        ("icmp ult", "icmp ugt", "wrong value at icmp, which has another predicate"),
        ("getelementptr i32", "getelementptr i8", "wrong value at getelementptr, which has another stride"),
        ("getelementptr i32", "getelementptr nuw i32", "poison at getelementptr, which has another flag (nuw)"),
    ] {
        for shown_by in uses {
            let module = format!(
                "target triple = \"amdgcn\"\ndefine i1 @f(ptr %a, ptr %b) {{\n  %g = getelementptr i32, ptr %b, i64 -4096\n  \
                 %c = icmp ult ptr %a, %g\n  {shown_by}\n}}"
            );
            scratch.write("before.ll", &module);
            scratch.write("after.ll", module.replace(old, new));
            let ran = scratch.asfuzz("compare before.ll after.ll --json");
            assert_eq!(ran.findings().first().map(|it| &it["signature"]), Some(&signature.into()), "{shown_by}");
        }
    }
}

#[test]
fn a_crash_has_llvms_frames() {
    let Some(_) = llvm(22) else { return };
    let scratch = Scratch::new();
    let folder = common::repository().join("corpus/regressions/infer.crash.terminator-result.in-attributor");
    let ran = common::finish(scratch.command("reduce --llvm 22 -o small.ll").arg(folder), b"");
    assert!(ran.stdout.contains("llvm::Attributor::"), "{}{}", ran.stdout, ran.stderr);
}

#[test]
fn reduction_stays_with_its_bug() {
    let (Some(_), Some(_)) = (llvm(19), llvm(22)) else { return };
    let scratch = Scratch::new();
    scratch.write("a.ll", case("attributor-private-null.ll"));
    assert_eq!(scratch.asfuzz("reduce a.ll --llvm 19 -o small.ll").status, 0);
    assert_eq!([19, 22].map(|release| scratch.asfuzz(&format!("check small.ll --llvm {release}")).status), [1, 0]);
}

#[test]
fn reduce_never_says_that_what_it_could_not_judge_does_not_fail() {
    let Some(_) = llvm(22) else { return };
    let scratch = Scratch::new();
    let wide = "target triple = \"amdgcn\"
define i256 @f(ptr addrspace(3) %p) {
  %a = addrspacecast ptr addrspace(3) %p to ptr
  %x = load i256, ptr %a
  ret i256 %x
}";
    scratch.write("wide.ll", wide);
    let ran = scratch.asfuzz("reduce wide.ll --llvm 22 -o small.ll");
    assert!(ran.status == 2 && ran.stderr.contains("could not be judged"), "{}", ran.stderr);

    let Some(_) = llvm(16) else { return };
    scratch.write("a.ll", case("globalopt-stored-once.ll"));
    let ran = scratch.asfuzz("reduce a.ll --llvm 16 -o small.ll");
    assert!(ran.status == 2 && ran.stderr.contains("a.ll fails, but not without"), "{}", ran.stderr);
}

#[test]
fn a_report_keeps_a_new_bug_beside_the_known_one_with_its_trigger() {
    let scratch = Scratch::new();
    let Some(()) = planted_opt(&scratch, "infer-address", ADD_TO_SUB) else { return };
    let ran = scratch.asfuzz("run --llvm build --baseline 22 --target amdgcn --cases 4096 --seed 1 --out out --json");
    let [new] = &ids(&ran, false)[..] else { panic!("{}", ran.stdout) };
    assert!(ids(&ran, true).contains(&"infer.miscompile.atomic".to_owned()));
    let files =
        || ["finding.json", "repro.ll", "report.md"].map(|name| scratch.read(&format!("out/findings/{new}/{name}")));
    let before = files();
    assert_eq!(scratch.asfuzz("report out").status, 1);
    assert!(files() == before && before[0].contains("atomicrmw sub"));
    assert!(
        ["index.html", "junit.xml", "summary.md"].iter().all(|page| scratch.read(&format!("out/{page}")).contains(new))
    );
}

#[test]
fn no_folder_replaces_a_finding_with_another_of_its_id() {
    let scratch = Scratch::new();
    let entry = |id: &str| catalogue::bugs().into_iter().find(|it| it.record.id == id).unwrap();
    let (mut first, mut second) = (entry("infer.miscompile.volatile"), entry("infer.miscompile.atomic"));
    second.record.id = first.record.id.clone();
    Folder(scratch.path("a/findings")).add(&mut first, |_| String::new()).unwrap();
    Folder(scratch.path("b/findings")).add(&mut second, |_| String::new()).unwrap();
    scratch.asfuzz("report a b");
    scratch.asfuzz("report a b");
    let kept =
        Folder(scratch.path("a/findings")).load().unwrap().into_iter().map(|it| it.unwrap().reproducer).collect_vec();
    assert_eq!(kept, [first.reproducer, second.reproducer]);
}

#[test]
fn the_audit_finds_what_a_trigger_that_is_too_wide_hides() {
    let Some(_) = llvm(22) else { return };
    let scratch = Scratch::new();
    // As if a person had promoted the null operand with the trigger that nearly every case has.
    for mut finding in catalogue::bugs().into_iter().filter(|it| it.record.id != "infer.invalid-ir.ptrmask") {
        if finding.record.id == "infer.invalid-ir.constant-sources" {
            finding.record.trigger = asfuzz::findings::Trigger::new("cast".into(), []);
        }
        Folder(scratch.path("ours")).add(&mut finding, |_| String::new()).unwrap();
    }
    let ran = scratch.asfuzz("run --llvm 22 --only infer --no-known --known ours --cases 100000 --seed 1 --json");
    assert!(ran.json()["checks"]["infer"]["audited"].as_u64() > Some(0));
    assert!(ids(&ran, false).iter().any(|id| id.starts_with("infer.invalid-ir.")), "{}", ran.stdout);
}
