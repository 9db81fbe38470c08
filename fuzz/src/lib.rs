//! The mutator that the checks' targets share.
//!
//! Left alone, libFuzzer starts at four bytes and lengthens its inputs slowly. A function needs a few hundred, and a
//! run of clang for a single probe is nearly all start-up.

use asfuzz::checks::infer::{CHOICE_BYTES, SEED_BYTES};

/// The most random bytes that one mutation adds.
const LONGEST_TAIL: usize = 1024;

/// Mutates as libFuzzer does, or now and then gives the input a random tail. Returns its new size.
pub fn mutate(data: &mut [u8], size: usize, max_size: usize, seed: u32) -> usize {
    let mut random = fastrand::Rng::with_seed(seed.into());
    if size >= max_size || random.u8(..4) > 0 {
        return libfuzzer_sys::fuzzer_mutate(data, size, max_size);
    }
    // The first bytes choose the language and the target, which other mutations seldom change.
    let start = if random.bool() { 0 } else { random.usize(..=size) };
    let end = random.usize(start + 1..=max_size.min(start + LONGEST_TAIL));
    random.fill(&mut data[start..end]);
    end
}

/// As [`mutate`], for `infer`. It also gives the input's first case new siblings, unless the input is being minimised.
pub fn mutate_with_new_siblings(data: &mut [u8], size: usize, max_size: usize, seed: u32) -> usize {
    let mutated = mutate(data, size, max_size, seed);
    let end = mutated.max(CHOICE_BYTES + SEED_BYTES);
    if size.max(end) > max_size {
        return mutated;
    }
    fastrand::Rng::with_seed(!u64::from(seed)).fill(&mut data[end - SEED_BYTES..end]);
    end
}
