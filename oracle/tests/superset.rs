//! The `superset` check against real clang. A wrapper script stands in only to inject a fault.

mod common;

use std::collections::BTreeSet;

use asfuzz::checks::superset::Superset;
use asfuzz::checks::{Check, Setup};
use asfuzz::findings::Triggered;
use asfuzz::judge::{Kind, Verdict};
use asfuzz::model::construct::rule_on;
use asfuzz::reduce::Shrink;
use asfuzz::source::{Construct, Language, Mode, Object, Operand, Probe, Shape, Space, Triple};
use asfuzz::toolchain::{Patience, Toolchain};
use common::clang::{open, passes_under_lit, reduced, replayed, verdicts, wrapped};
use itertools::Itertools;
use strum::VariantArray;

fn check(toolchain: &Toolchain) -> Superset {
    open(toolchain)
}

fn sweep(check: &Superset) -> Vec<Probe> {
    (0..check.sweep_len()).map(|index| check.case(0, index)).collect()
}

fn in_c(outer: Space, inner: Space) -> Probe {
    Probe::of_pair(Mode::new(Language::C, Triple::Amdgcn), outer, inner).unwrap()
}

#[test]
fn the_whole_table_agrees_with_every_release() {
    for toolchain in common::every_llvm() {
        let check = check(&toolchain);
        let cases = sweep(&check);
        assert!(cases.len() > 20_000);
        for (case, verdict) in cases.iter().zip(verdicts(&check, &cases)) {
            assert_eq!(verdict, Verdict::Right, "{toolchain}:\n{}", check.reproducer(case, None).text);
        }
    }
}

#[test]
fn the_sweep_reaches_every_language_and_target_early_and_every_space_at_all() {
    let Some(toolchain) = common::llvm(23) else { return };
    let cases = sweep(&check(&toolchain));
    let early = || cases[..8192].iter().map(|case| case.mode);
    assert_eq!(early().map(|mode| mode.language).unique().count(), 11);
    assert_eq!(early().map(|mode| mode.triple).unique().count(), 15);
    assert_eq!(cases.iter().map(|case| case.from.space).collect::<BTreeSet<_>>(), Space::all().collect());
}

#[test]
fn a_clang_19_that_claims_to_be_22_is_one_finding() {
    let Some(real) = common::llvm(19) else { return };
    let (_folder, liar) = wrapped(&real, 22, "", "cat");
    let check = check(&liar);
    let cases = sweep(&check).into_iter().filter(|case| case.mode.language != Language::Hlsl).collect_vec();
    let failures = cases.iter().zip(verdicts(&check, &cases)).filter_map(|(case, v)| Some((*case, v.into_failure()?)));
    let failures = failures.collect_vec();
    assert!(failures.iter().map(|(case, _)| case.mode.triple).unique().count() >= 5);
    let sample = failures.iter().step_by(failures.len() / 4).map(|(case, f)| reduced(&check, *case, f.clone()));
    let (minimal, failure) = sample.dedup_by(|a, b| a.0.trigger(&a.1) == b.0.trigger(&b.1)).exactly_one().ok().unwrap();
    assert_eq!(failure.kind, Kind::RejectsValid);
    let trigger = minimal.trigger(&failure);
    assert!(failures.iter().all(|(case, _)| trigger.matches(&case.features())));
    let edited = failures.iter().map(|(case, _)| case.without(&trigger.edit).remove(0)).collect_vec();
    assert!(verdicts(&check, &edited).iter().all(|verdict| *verdict == Verdict::Right));
}

#[test]
fn a_reproducer_fails_while_the_bug_lives_under_lit_and_from_its_text() {
    let (Some(old), Some(new)) = (common::llvm(19), common::llvm(22)) else { return };
    let (on_old, on_new) = (check(&old), check(&new));
    let probe = in_c(Space::Default, Space::Numbered(3));
    // Each release's rules make the other look wrong.
    for (author, right, wrong, kind) in
        [(&on_new, &new, &old, Kind::RejectsValid), (&on_old, &old, &new, Kind::AcceptsInvalid)]
    {
        let text = author.reproducer(&probe, None).text;
        for text in [text.clone(), text.replace('\n', "\r\n"), text.trim_end().to_owned()] {
            let verdict = |toolchain| replayed(&check(toolchain), &text);
            assert_eq!(verdict(right), Verdict::Right);
            assert_eq!(verdict(wrong).failure().unwrap().kind, kind);
        }
        assert_eq!([right, wrong].map(|toolchain| passes_under_lit(toolchain, &text)), [Some(true), Some(false)]);
    }
    assert!(on_new.judge_reproducer(&mut Patience::Confirming, "int x;").is_err());
}

#[test]
fn a_crash_or_hang_fails_one_probe_and_the_rest_are_judged() {
    let Some(real) = common::llvm(22) else { return };
    let cases = (0..8).map(|number| in_c(Space::Default, Space::Numbered(number))).collect_vec();
    for (fault, kind) in [("kill -SEGV $$", Kind::Crash), ("while :; do :; done", Kind::Hang)] {
        let (_folder, faulty) = wrapped(&real, 22, &format!("case $input in *'space(5)'*) {fault};; esac"), "cat");
        let mut verdicts = verdicts(&check(&faulty), &cases);
        assert_eq!(verdicts.remove(5).failure().unwrap().kind, kind);
        assert_eq!(verdicts, vec![Verdict::Right; 7]);
    }
}

#[test]
fn what_clang_never_reached_is_undecided() {
    let Some(real) = common::llvm(22) else { return };
    let hlsl = |inner| Probe::of_pair(Mode::new(Language::Hlsl, Triple::Dxil), Space::Default, inner).unwrap();
    let cases = [hlsl(Space::HlslDevice), hlsl(Space::HlslPrivate)];
    let decided = |script: &str| {
        let (_folder, faulty) = wrapped(&real, 22, script, "cat");
        let verdicts = verdicts(&check(&faulty), &cases);
        assert!(verdicts.iter().all(|verdict| verdict.failure().is_none()), "{verdicts:?}");
        verdicts.iter().map(|verdict| *verdict == Verdict::Right).collect_vec()
    };
    assert_eq!(decided("input=$(echo \"$input\" | sed s/RWStructuredBuffer/Missing/)"), [false, true]);
    assert_eq!(decided("case $* in *hlsl*) exit 0;; esac"), [false, false]);
    assert_eq!(decided("case $* in *hlsl*) set -- \"$@\" -no-such-flag;; esac"), [false, false]);
    assert_eq!(decided("case $* in *hlsl*) kill -SEGV $$;; esac"), [false, false]);
    let (_folder, mute) = wrapped(&real, 22, "exit 0", "cat");
    assert!(Superset::new(&mute, &Setup::default()).is_err());
}

#[test]
fn any_bytes_give_probes_that_the_release_can_spell() {
    let Some(toolchain) = common::llvm(19) else { return };
    let check = check(&toolchain);
    arbtest::arbtest(|input| {
        let cases = check.cases_from(input.bytes(input.len())?);
        assert!(cases.iter().all(|case| case.exists_in(19) && case.mode == cases[0].mode));
        Ok(())
    })
    .seed(0x5eed_0000_1000);
}

/// A batch has one mode, so the cases are spread over many.
fn random_cases(check: &Superset, count: usize) -> Vec<Probe> {
    let step = 150 * check.batch_size() as usize / count;
    (check.sweep_len()..).step_by(step).take(count).map(|index| check.case(3, index)).collect()
}

#[test]
fn the_generator_reaches_every_construct_and_operand() {
    let Some(toolchain) = common::llvm(22) else { return };
    let cases = random_cases(&check(&toolchain), 20_000);
    assert!(cases.iter().all(|case| case.is_well_formed() && rule_on(case, 22).is_ok()));
    assert_eq!(cases.iter().map(|case| case.construct).unique().count(), Construct::VARIANTS.len());
    assert_eq!(cases.iter().map(|case| case.operand).unique().count(), Operand::VARIANTS.len());
    assert_eq!(cases.iter().map(|case| std::mem::discriminant(&case.from.shape)).unique().count(), 11);
}

#[test]
fn the_model_is_consistent_where_the_specifications_are_silent() {
    let Some(toolchain) = common::llvm(22) else { return };
    let is_valid = |probe: Probe| Some(rule_on(&probe, 22).ok().filter(|_| probe.is_well_formed())?.valid.is_some());
    for case in random_cases(&check(&toolchain), 20_000) {
        let alike =
            |other: Probe| assert!(is_valid(other).is_none_or(|valid| Some(valid) == is_valid(case)), "{case:?}");
        if case.construct.is_implicit() && is_valid(case) == Some(true) {
            assert_ne!(is_valid(Probe { construct: Construct::CStyleCast, ..case }), Some(false), "{case:?}");
        }
        if case.operand == Operand::Variable && case.construct.is_meeting() {
            alike(Probe { to: case.from, from: case.to, ..case });
        } else if case.operand == Operand::Variable && case.construct != Construct::Overloads {
            alike(Probe { reference: !case.reference, ..case });
        }
    }
}

#[test]
fn taking_a_trigger_out_leaves_a_probe_without_it_and_reduction_adds_none() {
    let Some(toolchain) = common::llvm(22) else { return };
    let failure = asfuzz::judge::Failure::new(Kind::Crash, "", "");
    for case in random_cases(&check(&toolchain), 200) {
        let (trigger, features) = (case.trigger(&failure), case.features());
        assert!(
            trigger.matches(&features) && case.without(&trigger.edit).iter().all(|it| it.is_well_formed()),
            "{case:?}"
        );
        for smaller in case.edits().iter().filter_map(|edit| case.edited(edit)) {
            assert!(
                smaller.is_bare() || smaller.is_bare_null() || smaller.pattern().iter().all(|it| features.contains(it))
            );
        }
    }
}

#[test]
fn variants_of_a_wrong_type_reduce_to_one_case() {
    let Some(toolchain) = common::llvm(22) else { return };
    let check = check(&toolchain);
    let variants = [(Language::Cxx, Triple::Avr, Space::Numbered(9)), (Language::Sycl, Triple::Spir, Space::SyclLocal)];
    let minimal = variants.map(|(language, triple, space)| {
        let object = Object::new(space, Shape::Derived);
        let case = Probe::new(Mode::new(language, triple), Construct::MemberPointer, object, object);
        let failure = verdicts(&check, &[case]).remove(0).into_failure().unwrap();
        assert_eq!(failure.kind, Kind::WrongType);
        reduced(&check, case, failure).0
    });
    assert_eq!(minimal[0], minimal[1]);
}
