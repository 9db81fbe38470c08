use std::sync::Arc;

use asfuzz::checks::entropy;
use asfuzz::generate::Dice;
use asfuzz::generate::ir::{Config, IrCase, generate};
use asfuzz::model::{Platform, Targets, pipeline};

/// Cases for a release, on each platform in turn. It needs no LLVM.
pub fn cases(release: u32, seed: u64) -> impl Iterator<Item = IrCase> {
    let targets = Targets::default();
    let variants = targets.variants().filter(|(target, _)| target.since <= release);
    let configs: Vec<_> = variants
        .map(|(target, variant)| Platform::new(target.clone(), &variant.triple, Some(&variant.datalayout)).unwrap())
        .map(|platform| Arc::new(Config::new(platform)))
        .collect();
    (0..).map(move |index| {
        let (config, mut bytes) = (configs[index as usize % configs.len()].clone(), [0; 384]);
        entropy(seed, index, &mut bytes);
        let function = generate(&mut Dice::new(&bytes), &config, release..=release);
        IrCase { config, passes: pipeline::INFERENCE.into(), function }
    })
}
