#![no_main]

use asfuzz::campaign::fuzz::{FuzzTarget, Input};
use asfuzz::checks::lower::Lower;

static TARGET: FuzzTarget<Lower> = FuzzTarget::new();

libfuzzer_sys::fuzz_target!(init: TARGET.start(), |input: Input<Lower>| TARGET.run(&input));
