//! The `overload` check against real clang. A wrapper script stands in only to inject a fault.

mod common;

use asfuzz::checks::Check;
use asfuzz::checks::overload::Overload;
use asfuzz::judge::{Kind, Verdict};
use asfuzz::model::overload::resolve;
use asfuzz::source::{
    Argument, Builtin, Call, Callee, Context, Cv, Data, Language, Library, Mode, Object, OverloadSet, Passing,
    Resolution, Scalar, Shape, Shown, Space, Triple,
};
use common::clang::{open, passes_under_lit, replayed, verdicts, wrapped};
use itertools::Itertools;

const EVERYTHING: Library = Library { header: false, fp64: true, fp16: true, atomics64: true };

fn builtin(language: Language, library: Library, shown: Shown, name: Builtin, arguments: &[Argument]) -> Call {
    let context = Context { mode: Mode::new(language, Triple::Spir), library: Some(library), shown };
    Call { context, callee: Callee::Builtin(name, arguments.to_vec()) }
}

fn max_of_three(library: Library, shown: Shown) -> Call {
    builtin(Language::OpenCl20, library, shown, Builtin::Max, &[Argument::Value(Data::Number(Scalar::Int, 1)); 3])
}

fn atomic_init_twice(library: Library) -> Call {
    let atomic = Argument::Pointer(Space::OpenclGeneric, Cv::empty(), Data::Atomic(Scalar::Int));
    builtin(Language::OpenCl20, library, Shown::All, Builtin::AtomicInit, &[atomic; 2])
}

fn set(language: Language, candidates: &[Object], argument: Object) -> Call {
    let candidates = candidates.iter().map(|candidate| vec![*candidate]).collect();
    let context = Context { mode: Mode::new(language, Triple::Amdgcn), library: None, shown: Shown::All };
    Call {
        context,
        callee: Callee::Set(OverloadSet { passing: Passing::Pointer, candidates, arguments: vec![argument] }),
    }
}

#[test]
fn the_model_counts_the_notes_of_builtins_and_every_release_agrees() {
    let fract = |language| {
        let float = Data::Number(Scalar::Float, 1);
        let arguments = [Argument::Value(float), Argument::Pointer(Space::OpenclConstant, Cv::empty(), float)];
        builtin(language, EVERYTHING, Shown::All, Builtin::Fract, &arguments)
    };
    let header = Library { header: true, ..EVERYTHING };
    let (calls, counts): (Vec<Call>, Vec<usize>) = [
        (max_of_three(EVERYTHING, Shown::All), 0),
        (max_of_three(header, Shown::All), 121),
        // The last of these says how many were left out.
        (max_of_three(header, Shown::BestFirst), 33),
        (max_of_three(header, Shown::BestLater), 5),
        (atomic_init_twice(EVERYTHING), 6),
        (atomic_init_twice(Library { fp64: false, ..EVERYTHING }), 5),
        (atomic_init_twice(Library { atomics64: false, ..EVERYTHING }), 3),
        (fract(Language::OpenCl20), 18),
        (fract(Language::OpenCl12), 54),
    ]
    .into_iter()
    .unzip();
    for (call, count) in calls.iter().zip(counts) {
        let Ok(Resolution::NoMatch(notes)) = resolve(call, 22) else { panic!("{call} should fit no overload") };
        assert_eq!(notes.iter().map(|(_, count)| count).sum::<usize>(), count, "{call}");
    }
    for toolchain in common::every_llvm() {
        assert_eq!(verdicts(&open::<Overload>(&toolchain), &calls), vec![Verdict::Right; calls.len()], "{toolchain}");
    }
}

#[test]
fn a_narrower_space_wins_unless_qualifiers_pull_the_other_way() {
    let int = |space| Object::new(space, Shape::Int);
    let [generic, global, device] = [Space::OpenclGeneric, Space::OpenclGlobal, Space::OpenclGlobalDevice].map(int);
    let check = common::llvm(22).map(|toolchain| open::<Overload>(&toolchain));
    for language in [Language::OpenCl20, Language::OpenClCxx] {
        for (candidates, argument, expected) in [
            ([generic, global], global, Resolution::Candidate(1)),
            ([global, generic], device, Resolution::Candidate(0)),
            ([Object::new(global.space, Shape::Void), generic], global, Resolution::Candidate(1)),
            ([Object { cv: Cv::CONST, ..global }, generic], global, Resolution::Ambiguous),
        ] {
            let call = set(language, &candidates, argument);
            assert_eq!(resolve(&call, 22), Ok(expected));
            check.iter().for_each(|check| assert_eq!(verdicts(check, std::slice::from_ref(&call)), [Verdict::Right]));
        }
    }
}

#[test]
fn a_note_that_is_added_or_dropped_is_caught() {
    let Some(real) = common::llvm(22) else { return };
    let calls = [max_of_three(EVERYTHING, Shown::All), atomic_init_twice(EVERYTHING)];
    let kinds = |filter: &str| {
        let (_scratch, faulty) = wrapped(&real, 22, "", filter);
        let verdicts = verdicts(&open::<Overload>(&faulty), &calls);
        verdicts.iter().map(|verdict| verdict.failure().map(|failure| failure.kind)).collect_vec()
    };
    assert_eq!(kinds("cat"), [None, None]);
    assert_eq!(kinds("sed '/no matching/a note: candidate function not viable'"), [Some(Kind::WrongNotes); 2]);
    assert_eq!(kinds("sed '0,/note: /{/note: /d}'"), [None, Some(Kind::WrongNotes)]);
}

#[test]
fn a_reproducer_counts_notes_as_lit_does() {
    let Some(toolchain) = common::llvm(22) else { return };
    let check = open::<Overload>(&toolchain);
    let later = |call: Call| Call { context: Context { shown: Shown::BestLater, ..call.context }, ..call };
    for (call, right, wrong) in
        [(atomic_init_twice(EVERYTHING), "* 6 ", "* 5 "), (later(atomic_init_twice(EVERYTHING)), "* 4 ", "* 5 ")]
    {
        let text = check.reproducer(&call, None).text;
        assert_eq!(
            (replayed(&check, &text), passes_under_lit(&toolchain, &text)),
            (Verdict::Right, Some(true)),
            "{text}"
        );
        let text = text.replace(right, wrong);
        assert_eq!(replayed(&check, &text).failure().unwrap().kind, Kind::WrongNotes);
        assert_eq!(passes_under_lit(&toolchain, &text), Some(false));
    }
}

#[test]
fn the_generator_reaches_every_builtin_and_every_outcome() {
    let Some(toolchain) = common::llvm(22) else { return };
    let check = open::<Overload>(&toolchain);
    let calls = (0..200_000).step_by(17).map(|index| check.case(1, index)).collect_vec();
    let outcomes = calls.iter().map(|call| std::mem::discriminant(&resolve(call, 22).unwrap()));
    assert_eq!(outcomes.unique().count(), 5);
    let callees = calls.iter().map(|call| match &call.callee {
        Callee::Builtin(name, _) => Ok(*name),
        Callee::Set(set) => Err(set.passing),
    });
    assert_eq!(callees.unique().count(), <Builtin as strum::VariantArray>::VARIANTS.len() + 3);
    assert!(calls.iter().all(Call::is_well_formed));
}
