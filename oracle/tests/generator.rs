//! The generator writes what its documentation says, and all of it is valid.

mod common;

use asfuzz::checks::infer::Infer;
use asfuzz::checks::{Check, Setup};
use asfuzz::ir::{self, Cfg, Function, Op};
use asfuzz::toolchain::Patience;
use asfuzz::toolchain::engine::{Care, Reply, Settings};
use common::cases::cases;
use itertools::Itertools;

#[test]
fn every_documented_feature_is_generated() {
    let page = std::fs::read_to_string(common::repository().join("docs/generator.md")).unwrap();
    let table = page.split("## Generated").nth(1).unwrap().split("## Not generated").next().unwrap();
    let patterns = table
        .lines()
        .filter_map(|row| row.strip_suffix("` |")?.rsplit_once("| `"))
        .map(|(_, it)| it.replace(r"\|", "|"));
    let mut missing = patterns.map(|pattern| regex::Regex::new(&pattern).unwrap()).collect_vec();
    assert!(missing.len() > 80);
    missing.retain(|pattern| pattern.as_str() != "require<domtree>");
    for text in [16, 23].into_iter().flat_map(|release| cases(release, 1).take(12_000)).map(|case| case.text()) {
        missing.retain(|pattern| !pattern.is_match(&text));
    }
    assert!(missing.is_empty(), "not generated: {missing:?}");
}

#[test]
fn both_forms_of_the_pass_are_run() {
    let Some(toolchain) = common::llvm(22) else { return };
    let check = Infer::new(&toolchain, &Setup::default()).unwrap();
    let passes = (0..64).map(|index| check.case(1, index).passes).sorted().dedup().collect_vec();
    assert_eq!(passes, ["function(require<domtree>,infer-address-spaces)", "infer-address-spaces"]);
}

#[test]
fn every_shape_of_control_flow_is_generated() {
    fn back_edges(function: &Function, cfg: &Cfg) -> Vec<(u32, u32)> {
        let edges =
            (0..).zip(&function.blocks).flat_map(|(from, block)| block.successors().iter().map(move |to| (from, *to)));
        edges.filter(|(from, to)| cfg.is_retreating(*from, *to)).collect()
    }
    type Shape = (&'static str, fn(&Function, &Cfg) -> bool);
    let mut missing: Vec<Shape> = vec![
        ("one pointer twice", |f, _| {
            f.insts().any(|it| matches!(it.op, Op::CmpXchg(..)) && it.args.iter().all_equal())
        }),
        ("repeated edge", |f, _| f.insts().any(|it| it.op == Op::Phi && !it.labels.iter().all_unique())),
        ("irreducible loop", |f, cfg| back_edges(f, cfg).iter().any(|(from, to)| !cfg.dominates(*to, *from))),
        ("nested loops", |f, cfg| {
            let nests = |[outer, inner]: [&(u32, u32); 2]| {
                outer.1 < inner.1 && inner.0 < outer.0 && cfg.dominates(outer.1, inner.1)
            };
            cfg.order.is_sorted()
                && back_edges(f, cfg).iter().array_combinations().any(|[a, b]| nests([a, b]) || nests([b, a]))
        }),
        ("unreachable block", |f, cfg| cfg.order.len() < f.blocks.len()),
        ("use of its own result", |f, _| {
            f.insts().any(|it| it.op != Op::Phi && it.operand().is_some_and(|own| it.args.contains(&own)))
        }),
        ("block above its dominator", |f, cfg| {
            cfg.order.iter().any(|block| (block + 1..f.blocks.len() as u32).any(|later| cfg.dominates(later, *block)))
        }),
    ];
    for case in cases(23, 2).take(5000) {
        let cfg = Cfg::of(&case.function);
        missing.retain(|(_, holds)| !holds(&case.function, &cfg));
    }
    assert_eq!(missing.iter().map(|(name, _)| *name).collect_vec(), [""; 0]);
}

#[test]
fn llvms_verifier_accepts_every_case() {
    for toolchain in common::every_llvm() {
        let count = if toolchain.release == 22 { 100_000 } else { 10_000 };
        let mut engine = toolchain.engine(toolchain.engines()[0], Patience::Confirming, Vec::new());
        let check = Infer::new(&toolchain, &Setup::default()).unwrap();
        let all = (0..count).map(|index| check.case(3, index));
        for (_, run) in &all.chunk_by(|case| std::sync::Arc::as_ptr(&case.config)) {
            let run = run.collect_vec();
            let names = (0..run.len()).map(|index| format!("f{index}")).collect_vec();
            let functions = names.iter().zip(&run).map(|(name, case)| (&**name, &case.function, &case.config.symbols));
            let module = ir::print_module(run[0].config.platform.header(), &functions.collect_vec());
            let reply = engine.run(module.as_bytes(), &Settings::of_passes("verify"), Care::Exact).unwrap();
            let Reply::Rewritten { text, .. } = reply else { panic!("{toolchain}: {reply:?}") };
            let read = ir::parse(&text).unwrap().definitions;
            assert_eq!(
                read.iter().filter(|it| it.function.as_ref().is_ok_and(|it| ir::verify(it).is_ok())).count(),
                run.len()
            );
        }
    }
}
