//! The `lower` check, and `asfuzz check` on source, against real clang. A wrapper script only injects faults.

mod common;

use asfuzz::checks::Check;
use asfuzz::checks::lower::Lower;
use asfuzz::findings::{CheckName, Outcome, catalogue};
use asfuzz::ir;
use asfuzz::judge::{Kind, Verdict};
use asfuzz::model::meaning::{lowerable, meaning};
use asfuzz::source::{Construct, Language, Mode, Object, Operand, Probe, Shape, Space, Triple};
use common::Scratch;
use common::clang::{open, passes_under_lit, replayed, verdicts, wrapped};
use itertools::Itertools;

const OPENCL: Mode = Mode::new(Language::OpenCl20, Triple::Amdgcn);

fn probe(construct: Construct, to: Space, from: Space) -> Probe {
    Probe::new(OPENCL, construct, Object::new(to, Shape::Int), Object::new(from, Shape::Int))
}

fn kinds(verdicts: &[Verdict]) -> Vec<Option<Kind>> {
    assert!(verdicts.iter().all(|verdict| !matches!(verdict, Verdict::Undecided(_))), "{verdicts:?}");
    verdicts.iter().map(|verdict| verdict.failure().map(|failure| failure.kind)).collect()
}

#[test]
fn every_meaning_is_valid_ir() {
    let Some(toolchain) = common::llvm(22) else { return };
    let check = open::<Lower>(&toolchain);
    let mut defined = Vec::new();
    for case in (0..200_000).step_by(23).map(|index| check.case(2, index)) {
        let Some(text) = meaning(&case, lowerable(&case, 22).unwrap(), "", 22) else { continue };
        let function = ir::parse(&text).unwrap().definitions.remove(0).function.unwrap();
        assert_eq!(ir::verify(&function), Ok(()), "{text}");
        defined.extend(text.contains("  ret ").then_some(case.construct));
    }
    // All but those that call a library, and the one that only declares functions.
    assert_eq!(defined.iter().unique().count(), <Construct as strum::VariantArray>::VARIANTS.len() - 4);
}

#[test]
fn a_void_pointer_that_is_null_has_its_own_space_in_cxx() {
    let Some(toolchain) = common::llvm(22) else { return };
    let [to, from] = [Space::Numbered(3), Space::Default].map(|space| Object::new(space, Shape::Void));
    let equal = Probe::new(Mode::new(Language::Cxx, Triple::Spirv64), Construct::Equal, to, from);
    assert_eq!(kinds(&verdicts(&open::<Lower>(&toolchain), &[Probe { operand: Operand::Null, ..equal }])), [None]);
}

#[test]
fn three_faults_in_casts_between_classes_have_three_signatures() {
    let Some(toolchain) = common::llvm(22) else { return };
    let cast = |to: (Space, Shape), from: (Space, Shape)| {
        let mode = Mode::new(Language::Cxx, Triple::Amdgcn);
        Probe::new(mode, Construct::CStyleCast, Object::new(to.0, to.1), Object::new(from.0, from.1))
    };
    let lds = Space::Numbered(3);
    let probes = [
        cast((lds, Shape::Second), (lds, Shape::Derived)),
        cast((Space::Numbered(4), Shape::Second), (Space::Numbered(1), Shape::Derived)),
        cast((lds, Shape::Derived), (Space::Default, Shape::Base)),
    ];
    let verdicts = verdicts(&open::<Lower>(&toolchain), &probes);
    let signatures = verdicts.iter().map(|verdict| verdict.failure().map(|failure| failure.signature())).collect_vec();
    assert!(signatures.iter().flatten().unique().count() == 3, "{verdicts:?}");
}

#[test]
fn a_fault_in_one_function_of_a_batch_is_laid_at_its_door() {
    let Some(real) = common::llvm(22) else { return };
    let cases = [
        probe(Construct::Initialize, Space::OpenclGeneric, Space::OpenclLocal),
        probe(Construct::Less, Space::OpenclGlobal, Space::OpenclGlobal),
        probe(Construct::Index, Space::OpenclConstant, Space::OpenclConstant),
    ];
    let with = |before: &str, filter: &str| {
        let (_scratch, faulty) = wrapped(&real, 22, before, filter);
        kinds(&verdicts(&open::<Lower>(&faulty), &cases))
    };
    assert_eq!(with("", "cat"), [None; 3]);
    assert_eq!(with("", "sed 's/icmp ult/icmp ule/'"), [None, Some(Kind::Miscompile), None]);
    assert_eq!(
        with("", "sed 's/addrspacecast ptr addrspace(3)/bitcast ptr addrspace(3)/'"),
        [Some(Kind::InvalidIr), None, None]
    );
    let in_a_helper = [probe(Construct::Return, Space::OpenclGeneric, Space::OpenclLocal), cases[1]];
    let (_scratch, faulty) = wrapped(&real, 22, "", "sed 's/addrspacecast ptr addrspace(3)/bitcast ptr addrspace(3)/'");
    assert_eq!(kinds(&verdicts(&open::<Lower>(&faulty), &in_a_helper)), [Some(Kind::InvalidIr), None]);
    assert_eq!(with("", "sed 's/addrspace(4)/addrspace(1)/g'"), [None, None, Some(Kind::WrongType)]);
    assert_eq!(
        with("[[ $* = *-emit-llvm* && $input = *'p + n'* ]] && kill -SEGV $$", "cat"),
        [None, None, Some(Kind::Crash)]
    );
}

#[test]
fn a_reproducer_fails_while_the_bug_lives_and_passes_once_it_is_fixed() {
    let (Some(old), Some(new)) = (common::llvm(19), common::llvm(22)) else { return };
    let null = Probe::null_in(Mode::new(Language::C, Triple::Amdgcn), Space::Numbered(5));
    let check = open::<Lower>(&old);
    let failure = verdicts(&check, &[null]).remove(0).into_failure().unwrap();
    assert!(failure.kind == Kind::Miscompile && failure.witness.is_some());
    let text = check.reproducer(&null, Some(&failure)).text;
    for text in [text.clone(), text.replace('\n', "\r\n"), text.trim_end().to_owned()] {
        assert_eq!(kinds(&[&old, &new].map(|it| replayed(&open::<Lower>(it), &text))), [Some(Kind::Miscompile), None]);
    }
}

#[test]
fn each_catalogued_bug_fails_under_lit_where_its_record_says_so() {
    let findings = catalogue::built_in().into_iter().filter(|it| it.record.check != CheckName::Infer).collect_vec();
    assert!(findings.len() >= 15);
    for toolchain in [19, 22, 23].into_iter().filter_map(common::llvm) {
        for finding in &findings {
            let expected = match finding.record.releases[&toolchain.release] {
                Outcome::Fails => false,
                Outcome::Passes => true,
                Outcome::CannotParse | Outcome::Undecided => continue,
            };
            let Some(passes) = passes_under_lit(&toolchain, &finding.reproducer) else {
                return common::say_skipped("without FileCheck");
            };
            assert_eq!(passes, expected, "{} on {toolchain}", finding.record.id);
        }
    }
}

#[test]
fn check_judges_a_source_file() {
    if common::llvm(22).is_none() {
        return;
    }
    let scratch = Scratch::new();
    scratch.write("src/types.h", "typedef char *__ptr32 Narrow;\n");
    let program =
        "#include <stddef.h>\n#include \"types.h\"\nchar pick(int c, Narrow a, char *b) { return *(c ? a : b); }\n";
    scratch.write("src/pick.c", program);
    scratch.write(
        "src/run.c",
        format!("// RUN: %clang_cc1 -triple i386 -fms-extensions -emit-llvm -o - %s | FileCheck %s\n{program}"),
    );
    let broken = scratch.asfuzz("check src/pick.c --llvm 22 --json -- -triple x86_64 -fms-extensions");
    assert_eq!((broken.status, &broken.findings()[0]["kind"]), (1, &"invalid-ir".into()));
    let fine = scratch.asfuzz("check src/run.c --llvm 22 --json");
    assert_eq!((fine.status, &fine.json()["checks"]["lower"]["cases"]), (0, &1.into()));
    for (arguments, cause) in
        [("", "no `RUN: %clang_cc1` line"), ("-- -triple x86_64", "types.h"), ("-- -nonsense", "-nonsense")]
    {
        let ran = scratch.asfuzz(&format!("check src/pick.c --llvm 22 {arguments}"));
        assert!(ran.status == 2 && ran.stderr.contains(cause), "{}", ran.stderr);
    }
}

#[test]
fn check_judges_a_saved_case_by_what_it_expects() {
    if common::llvm(22).is_none() {
        return;
    }
    let scratch = Scratch::new();
    for check in [CheckName::Superset, CheckName::Overload, CheckName::Lower] {
        let fails =
            |it: &asfuzz::findings::Finding| it.record.check == check && it.record.releases[&22] == Outcome::Fails;
        let finding = catalogue::built_in().into_iter().rfind(fails).unwrap();
        scratch.write(&finding.record.repro, &finding.reproducer);
        let ran = scratch.asfuzz(&format!("check {} --llvm 22 --json", finding.record.repro));
        assert_eq!(ran.findings()[0]["kind"], finding.record.kind.to_string());
    }
}
