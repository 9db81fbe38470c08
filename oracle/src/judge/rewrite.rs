//! Judges one function against what a pipeline made of it: its behaviour, and for inference each access's space.
//!
//! A contested miscompile ranks below every other failure, so that it hides none.

use std::collections::VecDeque;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::inference::{check_bounds, line};
use super::{Failure, Judged, Kind, Verdict};
use crate::ir::{self, Function, Inst, Op, Origin, Position};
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
    if let Err((at, rule)) = ir::verify_constants(after.function) {
        let wrong_operation = line(after.function, at, text);
        let words = format!("in a constant, {rule}\n  {}", after.function.show(&after.function[at]));
        let failure = Failure {
            symptom: rule.into(),
            wrong_operation,
            ..Failure::new(Kind::InvalidIr, "LLVM can read the result", words)
        };
        return Judged { rewritten: true, ..failure.into() };
    }
    let pointers_only =
        matches!(rewriter, Rewriter::Inference(_)) || changes_only_pointers(before.function, after.function);
    let is_plain = pointers_only && !deletes_what_runs_can_see(before.function, after.function);
    let rewrite = if is_plain { Rewrite::PointersOnly } else { Rewrite::Any };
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
        Outcome::Same => out_of_bounds().unwrap_or(Verdict::Right),
        Outcome::Undecided(doubt) => out_of_bounds().unwrap_or(Verdict::Undecided(doubt)),
        Outcome::Differs { contested, origin, witness } => {
            contested.and_then(|_| out_of_bounds()).unwrap_or_else(|| {
                let witness = witness.map(|witness| *witness);
                let wrong_operation = witness.as_ref().and_then(|_| match &*origin.symptom {
                    machine::FALSE_ATTRIBUTE => header(after.function, text),
                    _ => line(after.function, novelty(before.function, after.function, origin.at[1])?, text),
                });
                let tell =
                    |who: &str, what: Option<&String>| what.map(|what| format!("{who} {what}")).unwrap_or_default();
                let expected = tell("the original", witness.as_ref().map(|witness| &witness.original));
                let actual = tell("the result", witness.as_ref().map(|witness| &witness.result));
                let contested = contested.map(|operation| <&str>::from(operation).into());
                Failure {
                    contested,
                    symptom: origin.symptom,
                    witness,
                    wrong_operation,
                    ..Failure::new(Kind::Miscompile, expected, actual)
                }
                .into()
            })
        }
    };
    let maybe_by_reading = comparison.rewritten && may_differ_by_reading(before.function, after.function);
    Judged { rewritten: comparison.rewritten, maybe_by_reading, exercised: comparison.exercised, ..verdict.into() }
}

/// Whether dead code is gone that a run would show. An `alloca` moves those after it. An atomic load is an event, but may be
/// deleted if it is unordered or reads a constant.
fn deletes_what_runs_can_see(before: &Function, after: &Function) -> bool {
    let has_fewer = |is_it: fn(&Inst) -> bool| {
        let [old, new] = [before, after].map(|function| function.insts().filter(|inst| is_it(inst)).count());
        new < old
    };
    let is_deletable = |inst: &Inst| match &inst.op {
        Op::Load(access) if !inst.is_volatile() && !access.ordering.is_empty() => {
            access.ordering == "unordered" || inst.args[0].as_local().is_none()
        }
        _ => false,
    };
    has_fewer(|inst| matches!(inst.op, Op::Alloca(..)))
        || has_fewer(|inst| matches!(inst.op, Op::Load(_))) && has_fewer(is_deletable)
}

/// Whether LLVM's parser alone could have made `after` of `before`. It folds constants and upgrades intrinsics, and keeps
/// every instruction and its type.
fn may_differ_by_reading(before: &Function, after: &Function) -> bool {
    let is_alike = |(old, new): (&Inst, &Inst)| {
        let is_upgraded = old.call().is_some() && old.args.len() != new.args.len();
        let same_types = || old.args.iter().map(|it| &it.ty).eq(new.args.iter().map(|it| &it.ty));
        old.op.keyword() == new.op.keyword() && old.ty == new.ty && (is_upgraded || same_types())
    };
    before.size() == after.size() && before.insts().zip(after.insts()).all(is_alike)
}

/// The `define` line of a function of `text`.
fn header(function: &Function, text: &str) -> Option<String> {
    let above = text.get(..function.offset(Position::default())?)?;
    above.lines().rfind(|line| line.starts_with("define ")).map(str::to_owned)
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
    let has_stack = before.insts().any(|inst| matches!(inst.op, Op::Alloca(..)));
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
        // No other thread sees a slot of the stack, so its atomics may become plain accesses.
        let same_ordering =
            !has_stack || old.op.access().map(|it| &it.ordering) == new.op.access().map(|it| &it.ordering);
        same_op
            && same_object
            && same_ordering
            && callee(old) == callee(new)
            && old.args.iter().zip(&new.args).all(same_operand)
    };
    let choices = |function: &Function| function.insts().filter(|inst| inst.sources().len() > 1).count();
    let [old, new] = [before, after].map(|function| function.insts().filter(is_fixed));
    choices(after) >= choices(before) && old.zip_longest(new).all(|pair| pair.both().is_some_and(same))
}
