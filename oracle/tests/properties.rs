//! Seeded properties of our own code. None needs an LLVM.

mod common;

use arbtest::arbtest;
use asfuzz::findings::Triggered;
use asfuzz::generate::Dice;
use asfuzz::generate::ir::generate;
use asfuzz::ir::{self, Inst, Op, Operand, Type};
use asfuzz::model::bounds::{Graph, May, Must};
use asfuzz::model::machine::{Effort, Outcome, Program, Rewrite, compare};
use asfuzz::reduce::Shrink;
use common::cases::cases;

const EFFORT: Effort = Effort { steps: 400, overtime: 2, witness: true };

/// Runs a property on a fixed series of inputs.
fn seeded(runs: u64, property: impl Fn(&mut arbitrary::Unstructured) -> arbitrary::Result<()> + Copy) {
    // The low half of an arbtest seed is the input's length.
    (0..runs).for_each(|run| arbtest(property).seed((run << 32) | (run % 500)).run());
}

#[test]
fn any_bytes_give_a_valid_function() {
    let configs: Vec<_> = cases(23, 0).take(6).map(|case| case.config).collect();
    seeded(3000, |input| {
        let (config, release) = (input.choose(&configs)?, input.int_in_range(16..=23)?);
        let function = generate(&mut Dice::new(input.bytes(input.len())?), config, release..=release);
        assert_eq!(ir::verify(&function), Ok(()));
        Ok(())
    });
}

#[test]
fn printing_what_was_parsed_gives_the_same_text() {
    for case in cases(16, 1).take(1000).chain(cases(23, 1).take(2000)) {
        let text = case.text();
        let parsed = ir::parse(&text).unwrap().definitions.remove(0).function.unwrap();
        assert_eq!(case.with(parsed).text(), text);
    }
}

#[test]
fn a_function_never_differs_from_itself() {
    let mut exercised = 0;
    for case in cases(23, 2).take(3000) {
        // An instruction that does nothing, since an identical function is not even run.
        let mut copy = case.function.clone();
        let idle = Inst::new(Type::Int(8), Op::Freeze, vec![Operand::zero(Type::Int(8))]);
        let result = Some(copy.new_local());
        copy.blocks[0].insts.insert(0, Inst { result, ..idle });
        for rewrite in [Rewrite::PointersOnly, Rewrite::Any] {
            let comparison =
                compare(&case.config.platform, case.program(), case.with(copy.clone()).program(), rewrite, EFFORT);
            assert!(
                !matches!(comparison.outcome, Outcome::Differs { .. }),
                "{:?}\n{}",
                comparison.outcome,
                case.text()
            );
            exercised += usize::from(comparison.exercised);
        }
    }
    assert!(exercised > 5000, "{exercised}");
}

#[test]
fn what_must_be_inferred_may_be() {
    let mut required = 0;
    for case in cases(23, 3).take(5000) {
        let graph = Graph::new(&case.config.platform, &case.function);
        let (must, may) = (Must::new(&graph, 23), May::new(&graph));
        for access in graph.accesses() {
            assert!(must.chain(access.pointer()).last().unwrap().reason.is_some());
            if let Ok(Some(space)) = must.of(&access) {
                assert!(may.allows(&access, space), "{}", case.text());
                required += 1;
            }
        }
    }
    assert!(required > 5000, "{required}");
}

#[test]
fn taking_a_feature_out_leaves_a_valid_case_without_it() {
    for case in cases(23, 4).take(600) {
        for feature in case.features() {
            let edited = case.without(&feature).remove(0);
            assert_eq!(ir::verify(&edited.function), Ok(()), "without {feature}:\n{}\n{}", case.text(), edited.text());
            assert!(!edited.features().contains(&feature), "without {feature}:\n{}\n{}", case.text(), edited.text());
        }
    }
}

#[test]
fn any_chain_of_reductions_ends() {
    for (seed, mut case) in (0..).zip(cases(23, 5).take(60)) {
        let mut rng = fastrand::Rng::with_seed(seed);
        let steps = std::iter::from_fn(|| {
            let mut edits = case.edits();
            rng.shuffle(&mut edits);
            case = edits.iter().find_map(|edit| case.edited(edit))?;
            Some(())
        });
        assert!(steps.take(2000).count() < 2000);
    }
}

#[test]
fn damaged_text_never_causes_a_panic() {
    let texts: Vec<String> = cases(23, 6).take(200).map(|case| case.text()).collect();
    let platform = cases(23, 0).next().unwrap().config;
    seeded(6000, |input| {
        let original = input.choose(&texts)?;
        let mut words: Vec<&str> = original.split_inclusive([' ', '(', '\n']).collect();
        for _ in 0..input.int_in_range(1..=3)? {
            let (at, other) = (input.choose_index(words.len())?, *input.choose(&words)?);
            words[at] = *input.choose(&[
                "",
                other,
                other,
                "i0 ",
                "i200 ",
                "0 ",
                "99999999999999999999 ",
                "<",
                "{",
                "\"",
                "é",
            ])?;
        }
        let text = words.concat();
        let (before, Ok(after)) = (
            ir::parse(original).unwrap(),
            ir::parse(&text).inspect_err(|error| assert!(error.located(&text).contains(':'))),
        ) else {
            return Ok(());
        };
        let valid = after.definitions.iter().flat_map(|it| &it.function).find(|function| ir::verify(function).is_ok());
        if let Some(function) = valid {
            let old = Program { function: before.definitions[0].function.as_ref().unwrap(), symbols: &before.symbols };
            let new = Program { function, symbols: &after.symbols };
            compare(&platform.platform, old, new, Rewrite::Any, EFFORT);
            compare(&platform.platform, new, old, Rewrite::Any, EFFORT);
        }
        Ok(())
    });
}
