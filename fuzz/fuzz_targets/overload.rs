#![no_main]

use asfuzz::campaign::fuzz::{FuzzTarget, Input};
use asfuzz::checks::overload::Overload;

static TARGET: FuzzTarget<Overload> = FuzzTarget::new();

libfuzzer_sys::fuzz_target!(init: TARGET.start(), |input: Input<Overload>| TARGET.run(&input));
