//! Judges one function against what a pipeline made of it: its behaviour, and for inference each access's space.
//!
//! A contested miscompile ranks below every other failure, so that it hides none.

use std::collections::VecDeque;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::{Failure, Judged, Kind, Verdict};
use crate::ir::{Function, Inst, Op, Origin, Position};
use crate::model::bounds::{Access, Graph, May, Must};
use crate::model::machine::{self, Effort, Outcome, Program, Rewrite};
use crate::model::{Platform, Release};

/// What made the result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rewriter {
    /// The inference pass of this release.
    Inference(Release),
    /// Other passes: only behaviour is judged.
    Other,
    /// It is held to the upper bound as well, if it changed nothing but pointers.
    Unknown,
}

/// `text` is the module that `after` was parsed from.
pub fn judge_rewrite(
    platform: &Platform,
    before: Program,
    after: Program,
    text: &str,
    rewriter: Rewriter,
    effort: Effort,
) -> Judged {
    let pointers_only =
        matches!(rewriter, Rewriter::Inference(_)) || changes_only_pointers(before.function, after.function);
    // Deleting a dead `alloca` moves those after it.
    let allocas = |function: &Function| function.insts().filter(|inst| matches!(inst.op, Op::Alloca(..))).count();
    let keeps_frame = allocas(before.function) == allocas(after.function);
    let rewrite = if pointers_only && keeps_frame { Rewrite::PointersOnly } else { Rewrite::Any };
    let comparison = machine::compare(platform, before, after, rewrite, effort);
    let out_of_bounds = || {
        let release = if let Rewriter::Inference(release) = rewriter { Some(release) } else { None };
        let is_bounded = pointers_only && rewriter != Rewriter::Other;
        is_bounded
            .then(|| check_bounds(platform, before.function, after.function, text, release))
            .flatten()
            .map(Verdict::from)
    };
    let verdict = match comparison.outcome {
        Outcome::Same => out_of_bounds().unwrap_or(Verdict::Agree),
        Outcome::Undecided(reason) => out_of_bounds().unwrap_or(Verdict::Undecided(reason)),
        Outcome::Differs { contested, proof } => contested.and_then(|_| out_of_bounds()).unwrap_or_else(|| {
            let wrong_operation = proof.as_ref().and_then(|proof| {
                line(after.function, novelty(before.function, after.function, proof.parts_at[1])?, text)
            });
            let witness = proof.map(|proof| proof.witness);
            let tell = |who: &str, what: Option<&String>| what.map(|what| format!("{who} {what}")).unwrap_or_default();
            let expected = tell("the original", witness.as_ref().map(|witness| &witness.original));
            let actual = tell("the result", witness.as_ref().map(|witness| &witness.result));
            let contested = contested.map(|operation| <&str>::from(operation).into());
            Failure { contested, witness, wrong_operation, ..Failure::new(Kind::Miscompile, expected, actual) }.into()
        }),
    };
    Judged { verdict, rewritten: comparison.rewritten, exercised: comparison.exercised }
}

fn check_bounds(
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
        let counterparts = counterparts(before, after, block);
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
                    return fail(Kind::OverInference, "stays generic, as nothing keeps it in one space".to_owned());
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
fn line(function: &Function, at: Position, text: &str) -> Option<String> {
    text.get(function.offset(at)?..)?.lines().next().map(|line| line.trim().to_owned())
}

/// The nearest instruction to `from`, going through its operands, that is like none of the original's.
fn novelty(before: &Function, after: &Function, from: Position) -> Option<Position> {
    let shape = |inst: &Inst| {
        let operands =
            inst.args.iter().map(|operand| (operand.ty.clone(), operand.is_constant().then(|| operand.value.clone())));
        (inst.op.clone(), inst.ty.clone(), inst.flags, operands.collect_vec())
    };
    let old: FxHashSet<_> = before.insts().map(shape).collect();
    let mut origins = after.origins();
    let mut queue = VecDeque::from([from]);
    let nearest = std::iter::from_fn(|| {
        let at = queue.pop_front()?;
        let sources = after[at].args.iter().filter_map(|operand| origins[operand.as_local()? as usize].take());
        queue.extend(sources.filter_map(|origin| if let Origin::Inst(at, _) = origin { Some(at) } else { None }));
        Some(at)
    });
    nearest.chain(after.positioned().map(|(at, _)| at)).find(|at| !old.contains(&shape(&after[*at])))
}

fn subject(function: &Function, access: &Access) -> String {
    format!("the pointer {} in `{}`", function.show_value(access.pointer()), function.show(access.inst))
}

/// Each access of a block with what it became, in order. The pass keeps accesses in their blocks and in their order, and
/// keeps the names of those that have a result, which it may delete if nothing uses them.
fn counterparts(before: &Function, after: &Function, block: u32) -> Vec<(Position, Position)> {
    fn accesses(function: &Function, block: u32) -> impl Iterator<Item = (Position, &Inst)> + Clone {
        let insts = (0..).zip(function.blocks.get(block as usize).map_or(&[][..], |block| &block.insts));
        let is_access = |inst: &Inst| {
            !inst.addresses().is_empty() || (matches!(inst.op, Op::ICmp(_)) && inst.args[0].ty.space().is_some())
        };
        insts.filter(move |(_, inst)| is_access(inst)).map(move |(index, inst)| (Position { block, index }, inst))
    }
    let (old, mut new) = (accesses(before, block), accesses(after, block).peekable());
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

/// Whether all that differs is how pointers are computed: the other instructions are the same, in the same order, on the
/// same operands, and no choice between pointers has gone.
fn changes_only_pointers(before: &Function, after: &Function) -> bool {
    let makes_pointer =
        |inst: &Inst| inst.ty.space().is_some() && (matches!(inst.op, Op::Cast(_)) || !inst.sources().is_empty());
    let is_fixed = |inst: &&Inst| !makes_pointer(inst) && inst.op != Op::Cast(crate::ir::Cast::PtrToInt);
    let places = |function: &Function| {
        let mut places = vec![None; function.names.len()];
        let results = function.insts().filter(is_fixed).map(|inst| inst.result);
        for (place, local) in function.params.iter().map(|param| Some(param.local)).chain(results).enumerate() {
            local.into_iter().for_each(|local| places[local as usize] = Some(place));
        }
        places
    };
    let [old_places, new_places] = [before, after].map(places);
    let same = |(old, new): (&Inst, &Inst)| {
        let same_operand = |(a, b): (&crate::ir::Operand, &crate::ir::Operand)| match a.as_local().zip(b.as_local()) {
            _ if a.ty.space().is_some() => b.ty.space().is_some(),
            Some((a, b)) => old_places[a as usize] == new_places[b as usize],
            None => a == b,
        };
        let same_op = (old.op.keyword(), &old.ty, &old.labels, old.args.len())
            == (new.op.keyword(), &new.ty, &new.labels, new.args.len());
        let callee = |inst: &Inst| {
            inst.call()
                .filter(|call| call.intrinsic.is_none())
                .map(|call| crate::ir::without_pointer_mangling(call.name()))
        };
        let same_object = !matches!(old.op, Op::Alloca(..)) || old.op == new.op;
        same_op && same_object && callee(old) == callee(new) && old.args.iter().zip(&new.args).all(same_operand)
    };
    let choices = |function: &Function| function.insts().filter(|inst| inst.sources().len() > 1).count();
    let [old, new] = [before, after].map(|function| function.insts().filter(is_fixed));
    choices(after) >= choices(before) && old.zip_longest(new).all(|pair| pair.both().is_some_and(same))
}
