#![no_main]

use asfuzz::campaign::fuzz::{FuzzTarget, Input};
use asfuzz::checks::infer::Infer;

static TARGET: FuzzTarget<Infer> = FuzzTarget::new();

libfuzzer_sys::fuzz_target!(init: TARGET.start(), |input: Input<Infer>| TARGET.run(&input));
libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    asfuzz_fuzz::mutate_with_new_siblings(data, size, max_size, seed)
});

/// Stands in for libFuzzer's hooks: see `build.rs`.
#[unsafe(no_mangle)]
extern "C" fn asfuzz_ignore_comparison() {}
