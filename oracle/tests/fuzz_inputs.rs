//! What an input from libFuzzer stands for in `infer`. These need no cargo-fuzz.

mod common;

use asfuzz::campaign::reduce_first_failure;
use asfuzz::checks::infer::{CHOICE_BYTES, Infer, SEED_BYTES};
use asfuzz::checks::{Check, Setup, entropy};
use asfuzz::findings::catalogue;
use common::llvm;
use itertools::Itertools;

fn input() -> [u8; 384] {
    let mut bytes = [0; 384];
    entropy(1, 0, &mut bytes);
    bytes
}

#[test]
fn the_first_case_follows_the_bytes_and_its_siblings_follow_their_seed() {
    let Some(toolchain) = llvm(22) else { return };
    let check = Infer::new(&toolchain, &Setup::default()).unwrap();
    let texts = |bytes: &[u8]| check.cases_from(bytes).iter().map(|case| case.text()).collect_vec();
    let (input, original) = (input(), texts(&input()));
    assert!(original.len() == 256 && original.iter().unique().count() > 250);

    let shortest = [&input[..CHOICE_BYTES], &input[input.len() - SEED_BYTES..]].concat();
    assert!(texts(&shortest)[0] != original[0] && texts(&shortest)[1..] == original[1..]);
    assert_eq!(texts(&shortest[1..]).len(), 1);

    let reseeded = texts(&[&input[..], &[1]].concat());
    assert_eq!(reseeded.iter().zip(&original).positions(|(new, old)| new == old).collect_vec(), [0]);
}

#[test]
fn an_input_reduces_to_the_bug_that_is_not_known() {
    let Some(toolchain) = llvm(22) else { return };
    for new in ["infer.miscompile.volatile", "infer.miscompile.inline-memset"] {
        let check = Infer::new(&toolchain, &Setup { triples: vec!["nvptx64".into()], ..Setup::default() }).unwrap();
        let known: Vec<_> = catalogue::bugs().into_iter().filter(|it| it.record.cause() != new).collect();
        let cases = check.cases_from(&input());
        let (found, is_known) = reduce_first_failure(check, &toolchain, cases, &known).unwrap().unwrap();
        assert_eq!((&*found.record.id, is_known), (new, false));
    }
}
