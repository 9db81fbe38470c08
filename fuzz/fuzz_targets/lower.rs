#![no_main]

use asfuzz::campaign::fuzz::{FuzzTarget, Input};
use asfuzz::checks::lower::Lower;

static TARGET: FuzzTarget<Lower> = FuzzTarget::new();

libfuzzer_sys::fuzz_target!(init: TARGET.start(), |input: Input<Lower>| TARGET.run(&input));
libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    asfuzz_fuzz::mutate(data, size, max_size, seed)
});
