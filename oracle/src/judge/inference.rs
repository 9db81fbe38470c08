//! Judges the space that inference gives each access, against the model's bounds or against a baseline.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{Failure, GenericUse, Kind};
use crate::ir::{Cfg, Function, Inst, Intrinsic, Op, Position};
use crate::model::bounds::{Access, Graph, May, Must};
use crate::model::machine::{MISPLACED, role};
use crate::model::{Platform, Release};

pub(super) fn check_bounds(
    platform: &Platform,
    before: &Function,
    after: &Function,
    text: &str,
    release: Option<Release>,
) -> Option<Failure> {
    let graph = Graph::new(platform, before);
    let must = release.map(|release| Must::new(&graph, release));
    let may = std::cell::LazyCell::new(|| May::new(&graph));
    let mut missed = None;
    for (block, accesses) in &graph.accesses().chunk_by(|access| access.at.block) {
        let counterparts = counterparts(before, after, block, is_access);
        for access in accesses {
            let Ok(index) = counterparts.binary_search_by_key(&access.at, |(at, _)| *at) else { continue };
            let rewritten = counterparts[index].1;
            let space = after[rewritten].args[access.operand].ty.space()?;
            let fail = |kind, expected: String| {
                let failure = Failure::new(
                    kind,
                    format!("{} {expected}", subject(before, &access)),
                    format!("it is in {}", platform.name_space(space)),
                );
                Some(Failure { wrong_operation: line(after, rewritten, text), ..failure })
            };
            if space != platform.flat() {
                // Nothing is wrong with a comparison whose result is not used.
                let matters = || {
                    !access.inst.addresses().is_empty()
                        || access.inst.result.is_some_and(|result| before.used_locals()[result as usize])
                };
                if !may.allows(&access, space) && matters() {
                    let failure =
                        fail(Kind::OverInference, "stays generic, as nothing keeps it in one space".to_owned());
                    return failure.map(|failure| Failure { symptom: MISPLACED.into(), ..failure });
                }
            } else if let Some(required) =
                must.as_ref().filter(|_| missed.is_none()).and_then(|must| must.of(&access).ok()?)
            {
                missed = fail(Kind::MissedInference, format!("moves to {}", platform.name_space(required)));
            }
        }
    }
    missed
}

/// The first line of an instruction, as the compiler printed it.
pub(super) fn line(function: &Function, at: Position, text: &str) -> Option<String> {
    text.get(function.offset(at)?..)?.lines().next().map(|line| line.trim().to_owned())
}

/// What became of each generic use in `before` that matters, in the order of the text.
pub fn generic_uses(platform: &Platform, before: &Function, after: &Function, text: &str) -> Vec<GenericUse> {
    let (cfg, used_before, used_after) = (Cfg::of(before), before.used_locals(), after.used_locals());
    let is_used = |used: &[bool], inst: &Inst| inst.result.is_none_or(|result| used[result as usize]);
    let blocks = (0..before.blocks.len() as u32).cartesian_product([is_access, is_other_intrinsic]);
    let paired: FxHashMap<_, _> = blocks.flat_map(|(block, sort)| counterparts(before, after, block, sort)).collect();
    let mut uses = Vec::new();
    for (at, inst) in before.positioned().filter(|(at, _)| cfg.is_reachable(at.block)) {
        let operands = match inst.addresses() {
            [] if !is_used(&used_before, inst) => continue,
            [] if is_access(inst) => vec![0],
            [] if is_other_intrinsic(inst) => (0..inst.arguments().len()).collect(),
            addresses => addresses.to_vec(),
        };
        let (role, rewritten) = (role(&platform.target, inst), paired.get(&at).copied());
        let is_folded = role == "space test" && rewritten.is_none_or(|at| !is_used(&used_after, &after[at]));
        let is_generic =
            |inst: &Inst, operand: usize| inst.args.get(operand).and_then(|it| it.ty.space()) == Some(platform.flat());
        for operand in operands.into_iter().filter(|operand| is_generic(inst, *operand)) {
            uses.push(match rewritten {
                _ if is_folded => GenericUse::Inferred,
                None => GenericUse::Deleted,
                Some(rewritten) if !is_generic(&after[rewritten], operand) => GenericUse::Inferred,
                Some(rewritten) => {
                    let expected =
                        format!("{} is inferred, as on the baseline", subject(before, &Access { at, inst, operand }));
                    GenericUse::Left(Box::new(Failure {
                        symptom: role.into(),
                        wrong_operation: line(after, rewritten, text),
                        lost_use: Some(uses.len()),
                        ..Failure::new(Kind::LostInference, expected, "it stays generic")
                    }))
                }
            });
        }
    }
    uses
}

fn is_access(inst: &Inst) -> bool {
    !inst.addresses().is_empty() || (matches!(inst.op, Op::ICmp(_)) && inst.args[0].ty.space().is_some())
}

/// One that takes a pointer, and neither accesses memory as far as the model knows nor only makes another pointer.
fn is_other_intrinsic(inst: &Inst) -> bool {
    let is_intrinsic =
        inst.call().is_some_and(|it| it.name().starts_with("llvm.") && it.intrinsic != Some(Intrinsic::PtrMask));
    is_intrinsic && inst.addresses().is_empty() && inst.arguments().iter().any(|operand| operand.ty.space().is_some())
}

fn subject(function: &Function, access: &Access) -> String {
    format!("the pointer {} in `{}`", function.show_value(access.pointer()), function.show(access.inst))
}

/// Each instruction of one `sort` in a block with what it became, in order. The pass keeps accesses and intrinsics in
/// their blocks and in their order, and keeps the names of those that have a result, which it may delete if nothing uses them.
fn counterparts(before: &Function, after: &Function, block: u32, sort: fn(&Inst) -> bool) -> Vec<(Position, Position)> {
    fn members(
        function: &Function,
        block: u32,
        sort: fn(&Inst) -> bool,
    ) -> impl Iterator<Item = (Position, &Inst)> + Clone {
        let insts = (0..).zip(function.blocks.get(block as usize).map_or(&[][..], |block| &block.insts));
        insts.filter(move |(_, inst)| sort(inst)).map(move |(index, inst)| (Position { block, index }, inst))
    }
    let (old, mut new) = (members(before, block, sort), members(after, block, sort).peekable());
    let none_deleted = old.clone().count() == new.clone().count();
    let name = |function: &Function, inst: &Inst| inst.result.map(|result| function.names[result as usize].clone());
    let is_counterpart = |old: &Inst, new: &Inst| {
        let same_name = || {
            name(before, old) == name(after, new) && name(before, old).is_none_or(|name| name.parse::<u64>().is_err())
        };
        old.op.keyword() == new.op.keyword() && old.addresses() == new.addresses() && (none_deleted || same_name())
    };
    old.filter_map(|(at, old)| Some((at, new.next_if(|(_, new)| is_counterpart(old, new))?.0))).collect()
}
