#![no_main]

use asfuzz::campaign::fuzz::{FuzzTarget, Input};
use asfuzz::checks::infer::Infer;

static TARGET: FuzzTarget<Infer> = FuzzTarget::new();

libfuzzer_sys::fuzz_target!(init: TARGET.start(), |input: Input<Infer>| TARGET.run(&input));
