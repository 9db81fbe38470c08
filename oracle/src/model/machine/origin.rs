//! Traces a difference back to its origin: the first value or operation that differs, or the place where poison is made.
//!
//! Both runs are traced. The walk starts at the two steps that show the difference, and goes back through the first
//! operand that is wrong, on both sides at once, until it comes to a step that is wrong although its operands are right.
//! Casts, phis and selects that only hand a value on are passed over, as a pass adds and removes those freely. Here
//!
//! ```text
//! %c = icmp slt ptr %a, %b          %c = icmp slt ptr addrspace(3) %p, %q
//! %r = select i1 %c, i8 1, i8 2     %r = select i1 %c, i8 1, i8 2
//! ret i8 %r                         ret i8 %r
//! ```
//!
//! the returned values differ, then the conditions, and then nothing: `%a` and `%p` are one address. So the symptom is
//! `wrong value at icmp, which has another space`, whatever uses the comparison.
//!
//! Steps are paired by their operands, names and order. Where a pass has rebuilt a whole computation there is no pair,
//! and the symptom only says which operation was replaced.

use itertools::Itertools;
use smol_str::{SmolStr, format_smolstr};

use super::change::{added_attributes, changes, kind, role};
use super::observe::{Difference, refines, same_operation};
use super::trace::{Input, Step};
use super::value::{Contested, Lane, State};
use super::{Run, World};
use crate::ir::{Cast, Function, Inst, Marks, Op, Position, Value, mask};

/// The symptom of inferring too much, however that shows: as a cast that is poison, as arithmetic that gives
/// another address in the narrow space, or as a space test that is folded.
pub const MISPLACED: &str = "a pointer is taken to be in a space that it is not in";

/// The one symptom whose origin is the function's header, and no instruction.
pub const FALSE_ATTRIBUTE: &str = "a parameter or the result gains a false attribute";

const OTHER_POINTER: &str = "a pointer is replaced by another";
const NO_SUCH_CAST: &str = "a cast is made that the target does not have";

#[derive(Clone, Debug)]
pub struct Origin {
    /// The rule that is broken there, and what the pass did to the operation. It names no value, space or constant.
    pub symptom: SmolStr,
    /// The instruction, in the original and in the result.
    pub at: [Position; 2],
    /// The contested operation, if any, that went into the original's value there.
    pub(super) contested: Option<Contested>,
    /// A pointer there is null, which a target may leave open.
    pub(super) meets_null: bool,
}

/// One traced run.
#[derive(Clone, Copy)]
struct Side<'t> {
    run: &'t Run<'t>,
    steps: &'t [Step<'t>],
}

struct Walk<'t> {
    world: &'t World<'t>,
    old: Side<'t>,
    new: Side<'t>,
}

/// A step of the original, and the step of the result that stands for it.
type Pair<'t> = (&'t Step<'t>, &'t Step<'t>);

/// `before` and `after` must have been traced.
pub(super) fn trace_back<'t>(
    world: &'t World<'t>,
    [before, after]: &'t [Run<'t>; 2],
    difference: Difference,
) -> Origin {
    let side = |run: &'t Run<'t>| Side { run, steps: run.trace.as_ref().map_or(&[], |trace| &trace.steps) };
    let walk = Walk { world, old: side(before), new: side(after) };
    let traced = match difference {
        Difference::Unsupported(index) => Some(walk.unsupported(index)),
        Difference::NotInline(old, new) => Some(walk.plain("a memory intrinsic is no longer inline", [old, new])),
        Difference::Undefined(what) => walk.wrong_turn(None).or_else(|| walk.undefined(what)),
        Difference::Event(index) => walk.wrong_turn(Some(index)).or_else(|| walk.event(index)),
        Difference::Returned => walk.wrong_turn(None).or_else(|| walk.returned()),
        Difference::Memory(_) => walk.wrong_turn(None).or_else(|| walk.memory(usize::MAX)),
    };
    traced.unwrap_or_else(|| {
        let symptom = match difference {
            Difference::Memory(_) => "memory is left wrong, and the stores do not pair up",
            _ => "the runs differ, and their steps do not pair up",
        };
        Origin { contested: difference.contested(before, after), ..walk.plain(symptom, [before.at, after.at]) }
    })
}

/// A narrowed mask or index is compared on the bits that it has.
fn is_wrong(old: &Input, new: &Input) -> bool {
    let narrower = old.operand.ty.int_bits().zip(new.operand.ty.int_bits()).map(|(old, new)| old.min(new));
    let cut = |lanes: &[Lane]| {
        lanes.iter().map(|it| Lane { bits: it.bits & mask(narrower.unwrap_or(128)), ..*it }).collect_vec()
    };
    refines(&cut(&old.lanes), &cut(&new.lanes)) == Ok(false)
}

fn are_same(a: &[Lane], b: &[Lane]) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.state == b.state && (!a.is_defined() || a.bits == b.bits))
}

/// The lanes of `old` that `new` gets wrong.
fn wrong_lanes<'l>(old: &'l [Lane], new: &'l [Lane]) -> impl Iterator<Item = &'l Lane> {
    old.iter().zip(new).filter(|(old, new)| refines(&[**old], &[**new]) == Ok(false)).map(|(old, _)| old)
}

fn has_poison(lanes: &[Lane]) -> bool {
    lanes.iter().any(|lane| lane.state == State::Poison)
}

/// Whether `new` is poison in a lane where `old` is defined.
fn gains_poison(old: &[Lane], new: &[Lane]) -> bool {
    old.iter().zip(new).any(|(old, new)| old.is_defined() && new.state == State::Poison)
}

fn contested_in<'l>(lanes: impl IntoIterator<Item = &'l Lane>) -> Option<Contested> {
    lanes.into_iter().find_map(|lane| lane.contested)
}

fn writes(inst: &Inst) -> bool {
    !inst.addresses().is_empty() && !matches!(inst.op, Op::Load(_)) && (inst.call().is_none() || inst.result.is_none())
}

impl<'t> Step<'t> {
    /// The operand that a `select` took, if it took all lanes from one.
    fn chosen(&self) -> Option<&Input<'t>> {
        match (&self.inst.op, self.inputs.first().map(|condition| &condition.lanes[..])) {
            (Op::Select, Some([condition])) if condition.is_defined() => {
                Some(&self.inputs[2 - condition.bits as usize])
            }
            _ => None,
        }
    }

    /// The operand of a phi or of a cast between pointers, if the result is the same value.
    fn copied(&self) -> Option<&Input<'t>> {
        let may_copy = matches!(self.inst.op, Op::Phi | Op::Cast(Cast::AddrSpaceCast | Cast::BitCast) | Op::Freeze);
        self.inputs.first().filter(|input| may_copy && are_same(&input.lanes, &self.result))
    }

    fn has_null(&self) -> bool {
        let is_null = |lanes: &[Lane]| lanes.iter().any(|lane| lane.is_defined() && lane.bits == 0);
        let takes_null =
            |input: &Input| input.operand.ty.space().is_some() && (input.has_zero || is_null(&input.lanes));
        self.inputs.iter().any(takes_null) || (self.inst.ty.space().is_some() && is_null(&self.result))
    }

    /// Whether an argument that is marked `nonnull` has the bits 0.
    fn breaks_nonnull(&self) -> bool {
        let attrs = self.inst.call().map_or(&[][..], |call| &call.arg_attrs);
        attrs.iter().zip(&self.inputs).any(|(attrs, input)| attrs.marks.contains(Marks::NONNULL) && input.has_zero)
    }
}

impl<'t> Side<'t> {
    fn function(self) -> &'t Function {
        self.run.program.function
    }

    fn source(self, input: &Input) -> Option<&'t Step<'t>> {
        self.steps.get(input.source?)
    }

    fn number_of(self, step: &Step) -> usize {
        self.steps.element_offset(step).unwrap_or_default()
    }

    fn behind_copies(self, mut input: &'t Input<'t>) -> &'t Input<'t> {
        while let Some(copied) = self.source(input).and_then(|step| step.copied().or_else(|| self.round_trip(step))) {
            input = copied;
        }
        input
    }

    /// The pointer that an `inttoptr` of a `ptrtoint` gives back unchanged.
    fn round_trip(self, step: &Step) -> Option<&'t Input<'t>> {
        let integer = self.source(step.inputs.first().filter(|_| step.inst.op == Op::Cast(Cast::IntToPtr))?)?;
        let is_whole = integer.inst.op == Op::Cast(Cast::PtrToInt) && step.result.iter().all(Lane::is_defined);
        integer.inputs.first().filter(|pointer| is_whole && are_same(&pointer.lanes, &step.result))
    }

    /// A result's name, unless it is only a number.
    fn name(self, inst: &Inst) -> Option<&'t SmolStr> {
        Some(&self.function().names[inst.result? as usize])
            .filter(|name| !name.starts_with(|c: char| c.is_ascii_digit()))
    }

    /// The step of the other side that stands for `step`: the same execution of the instruction that has its name, or
    /// else its place among those of its kind.
    fn counterpart(self, step: &Step, other: Self) -> Option<&'t Step<'t>> {
        let wanted = kind(step.inst);
        let of_kind = |side: Self| side.function().positioned().filter(|(_, inst)| kind(inst) == wanted).collect_vec();
        let (ours, theirs) = (of_kind(self), of_kind(other));
        let name = self.name(step.inst);
        let (at, _) = match theirs.iter().find(|(_, inst)| name.is_some() && other.name(inst) == name) {
            Some(namesake) => *namesake,
            // A pass adds and removes these, so their order says nothing.
            None if step.inst.op == Op::Cast(Cast::AddrSpaceCast) => return None,
            None if ours.len() == theirs.len() => theirs[ours.iter().position(|(at, _)| *at == step.at)?],
            None => return None,
        };
        let earlier = self.steps[..self.number_of(step)].iter().filter(|it| it.at == step.at).count();
        other.steps.iter().filter(|it| it.at == at).nth(earlier)
    }

    fn event(self, index: usize) -> Option<&'t Step<'t>> {
        self.steps.get(self.run.events.get(index)?.step)
    }

    /// Each terminator that ran, with the name of the block that it went to.
    fn turns(self) -> impl Iterator<Item = (&'t Step<'t>, &'t SmolStr)> {
        let taken = self.steps.iter().tuple_windows().filter(|(step, _)| step.inst.op.is_terminator());
        taken.map(move |(step, next)| (step, &self.function().blocks[next.at.block as usize].name))
    }
}

impl<'t> Walk<'t> {
    fn plain(&self, symptom: impl Into<SmolStr>, at: [Position; 2]) -> Origin {
        Origin { symptom: symptom.into(), at, contested: None, meets_null: false }
    }

    fn role(&self, step: &'t Step<'t>) -> &'t str {
        role(&self.world.platform.target, step.inst)
    }

    /// Which operations a space has is each target's own affair, so a fault there is that target's.
    fn unsupported(&self, index: usize) -> Origin {
        let [old, new] = [self.old, self.new].map(|side| &side.run.events[index]);
        let operation = if new.inst.is_volatile() { "a volatile" } else { "an atomic" };
        self.plain(
            format_smolstr!("{operation} access moves to a space of {} that has none", self.world.platform.target.name),
            [old.at, new.at],
        )
    }

    /// The first branch that goes another way, if the pass left the blocks as they were and it comes before `event`.
    fn wrong_turn(&self, event: Option<usize>) -> Option<Origin> {
        let blocks = |side: Side<'t>| side.function().blocks.iter().map(|block| &block.name);
        if !blocks(self.old).eq(blocks(self.new)) {
            return None;
        }
        let ((old, _), (new, _)) = self.old.turns().zip(self.new.turns()).find(|(old, new)| old.1 != new.1)?;
        let is_past = |side: Side, turn| {
            event.and_then(|it| side.run.events.get(it)).is_some_and(|it| it.step <= side.number_of(turn))
        };
        let is_cause = old.inst.call().is_none() && !is_past(self.old, old) && !is_past(self.new, new);
        is_cause.then(|| self.back_from((old, new), "wrong branch"))
    }

    fn returned(&self) -> Option<Origin> {
        let pair = self.old.steps.last().zip(self.new.steps.last())?;
        if self.is_suspect(pair) { Some(self.back_from(pair, "wrong exit")) } else { self.header() }
    }

    fn undefined(&self, what: &str) -> Option<Origin> {
        let Some(new) = self.new.steps.last() else { return self.header() };
        match self.new.counterpart(new, self.old) {
            Some(old) if new.inst.op == Op::Ret && !self.is_suspect((old, new)) => {
                self.header().or_else(|| self.memory(usize::MAX))
            }
            Some(old) => Some(self.back_from((old, new), &format!("undefined behaviour ({what})"))),
            None => Some(self.plain(
                format_smolstr!("undefined behaviour at {}, which the original does not run", self.role(new)),
                [self.old.run.at, new.at],
            )),
        }
    }

    /// A promise that the pass has added to the function's parameters or result.
    fn header(&self) -> Option<Origin> {
        let (old, new) = (self.old.function(), self.new.function());
        let params = old.params.iter().zip(&new.params).map(|(old, new)| (&old.attrs, &new.attrs));
        let added = added_attributes(params.chain([(&old.return_attrs, &new.return_attrs)]));
        (!added.is_empty()).then(|| self.plain(FALSE_ATTRIBUTE, Default::default()))
    }

    fn event(&self, index: usize) -> Option<Origin> {
        let (old, new) = (self.old.event(index), self.new.event(index));
        let in_step = old.zip(new).filter(|(old, new)| same_operation(old.inst, new.inst));
        let none_lost = self.old.run.events.len() == self.new.run.events.len();
        let candidates = [
            in_step.filter(|_| none_lost),
            old.and_then(|old| Some((old, self.old.counterpart(old, self.new)?))).filter(|it| self.is_suspect(*it)),
            new.and_then(|new| Some((self.new.counterpart(new, self.old)?, new))).filter(|it| self.is_suspect(*it)),
            in_step,
        ];
        if let Some(pair) = candidates.into_iter().flatten().next() {
            return Some(self.back_from(pair, "wrong effect"));
        }
        let at = [(old, self.old), (new, self.new)].map(|(step, side)| step.map_or(side.run.at, |step| step.at));
        let (step, fate) = match self.new.run.events.len().cmp(&self.old.run.events.len()) {
            std::cmp::Ordering::Less => (old?, "lost"),
            std::cmp::Ordering::Equal => (old?, "replaced"),
            std::cmp::Ordering::Greater => (new?, "added"),
        };
        let contested = Difference::Event(index).contested(self.old.run, self.new.run);
        Some(Origin { contested, ..self.plain(format_smolstr!("the effect of {} is {fate}", self.role(step)), at) })
    }

    /// The first write that differs, among the first `steps` of the result.
    fn memory(&self, steps: usize) -> Option<Origin> {
        let count = |side: Side| side.function().insts().filter(|inst| writes(inst)).count();
        let old_writes = self.old.steps.iter().filter(|step| writes(step.inst));
        let new_writes = self.new.steps.iter().take(steps).filter(|step| writes(step.inst));
        let first = old_writes.zip(new_writes).find(|pair| self.is_suspect(*pair));
        first.filter(|_| count(self.old) == count(self.new)).map(|pair| self.back_from(pair, "wrong effect"))
    }

    /// Whether more than a space sets two steps apart.
    fn is_suspect(&self, (old, new): Pair<'t>) -> bool {
        kind(old.inst) != kind(new.inst)
            || self.wrong_input((old, new)).is_some()
            || changes(old.inst, new.inst).iter().any(|change| change != "space" && change != "alignment")
    }

    fn wrong_input(&self, (old, new): Pair<'t>) -> Option<(&'t Input<'t>, &'t Input<'t>)> {
        let wrong_among = |pairs: Vec<(&'t Input<'t>, &'t Input<'t>)>| {
            pairs.into_iter().filter(|(old, new)| is_wrong(old, new)).collect_vec()
        };
        let in_order = |count: usize| wrong_among(old.inputs.iter().zip(&new.inputs).take(count).collect());
        // Operands that only changed places, or that step through another type, are not wrong by themselves.
        let wrong = match (&old.inst.op, &new.inst.op, &old.inputs[..], &new.inputs[..]) {
            (Op::Binary(_) | Op::ICmp(_), _, [a, b], [c, d]) => {
                std::cmp::min_by_key(in_order(2), wrong_among(vec![(a, d), (b, c)]), Vec::len)
            }
            (Op::Gep(old), Op::Gep(new), ..) if old != new => in_order(1),
            _ => in_order(usize::MAX),
        };
        // A contested operation must not hide what else is wrong.
        let is_contested = |old: &[Lane], new: &[Lane]| wrong_lanes(old, new).all(|lane| lane.contested.is_some());
        let first = wrong.into_iter().min_by_key(|(old, new)| is_contested(&old.lanes, &new.lanes));
        first.filter(|(a, b)| !is_contested(&a.lanes, &b.lanes) || is_contested(&old.result, &new.result))
    }

    /// The origin of what is wrong with a pair. `rule` says what that is, if the pair is the origin itself.
    fn back_from(&self, mut pair: Pair<'t>, mut rule: &str) -> Origin {
        loop {
            let is_same_kind = kind(pair.0.inst) == kind(pair.1.inst);
            let Some((old, new)) = self.wrong_input(pair).filter(|_| is_same_kind) else {
                return self.here(pair, rule);
            };
            let is_mixed_up = |other: &Input| other.operand.ty.space().is_some() && are_same(&other.lanes, &new.lanes);
            let is_intrinsic = pair.0.inst.call().is_some_and(|call| call.name().starts_with("llvm."));
            if old.operand.ty.space().is_some() && is_intrinsic && pair.0.inputs.iter().any(is_mixed_up) {
                let contested = contested_in(wrong_lanes(&old.lanes, &new.lanes));
                return Origin { contested, ..self.plain(OTHER_POINTER, [pair.0.at, pair.1.at]) };
            }
            // The one contested operation that is a cast, and so is about to be passed over.
            let by_cast =
                contested_in(wrong_lanes(&old.lanes, &new.lanes)).filter(|it| *it == Contested::NullBetweenSpaces);
            let (old, new) = self.behind_choices(old, new);
            match self.old.source(old).zip(self.new.source(new)).filter(|it| self.are_counterparts(*it)) {
                Some(sources) => pair = sources,
                None if let Some(earlier) = self.old.source(old).and_then(|maker| self.first_wrong_behind(maker)) => {
                    pair = earlier
                }
                None => {
                    let origin = self.replaced(pair, old, new);
                    return Origin { contested: origin.contested.or(by_cast), ..origin };
                }
            }
            rule = if gains_poison(&pair.0.result, &pair.1.result) { "poison" } else { "wrong value" };
        }
    }

    /// A step that went into `step` of the original, and whose namesake in the result is wrong. A fold may rest on it.
    fn first_wrong_behind(&self, step: &'t Step<'t>) -> Option<Pair<'t>> {
        let earlier = |step: &&'t Step<'t>| self.old.source(step.chosen().or(step.inputs.first())?);
        let chain = std::iter::successors(Some(step), earlier).skip(1).filter(|old| old.inst.ty.space().is_some());
        let mut pairs = chain.filter_map(|old| Some((old, self.old.counterpart(old, self.new)?)));
        pairs.find(|(old, new)| {
            self.old.name(old.inst) == self.new.name(new.inst) && gains_poison(&old.result, &new.result)
        })
    }

    /// Two operations of one kind may be unrelated, as where a pass takes the wrong operand.
    fn are_counterparts(&self, (old, new): Pair<'t>) -> bool {
        let belongs_elsewhere = || {
            let own = self.new.counterpart(new, self.old);
            own.is_some_and(|own| !std::ptr::eq(own, old) && refines(&own.result, &new.result) != Ok(false))
        };
        kind(old.inst) == kind(new.inst) && !belongs_elsewhere()
    }

    /// Goes back past copies, casts and selects, but not past two selects whose conditions differ.
    fn behind_choices(&self, mut old: &'t Input<'t>, mut new: &'t Input<'t>) -> (&'t Input<'t>, &'t Input<'t>) {
        loop {
            (old, new) = (self.old.behind_copies(old), self.new.behind_copies(new));
            // A cast that makes poison of a pointer that is wrong already is not the origin.
            let cast = self.new.source(new).filter(|step| step.inst.op == Op::Cast(Cast::AddrSpaceCast));
            if let Some(cast) = cast.filter(|cast| is_wrong(old, &cast.inputs[0])) {
                new = &cast.inputs[0];
                continue;
            }
            let choice = |side: Side<'t>, input| side.source(input).and_then(|step| Some((step, step.chosen()?)));
            let is_select = |input| self.new.source(input).is_some_and(|step| step.inst.op == Op::Select);
            match (choice(self.old, old), choice(self.new, new)) {
                (Some((a, _)), Some((b, _))) if is_wrong(&a.inputs[0], &b.inputs[0]) => return (old, new),
                (Some((_, a)), Some((_, b))) => (old, new) = (a, b),
                (Some(_), None) if is_select(new) => return (old, new),
                (Some((_, a)), None) => old = a,
                (None, Some((_, b))) => new = b,
                (None, None) => return (old, new),
            }
        }
    }

    /// A step that is wrong although its operands are right.
    fn here(&self, (old, new): Pair<'t>, rule: &str) -> Origin {
        let is_same_kind = kind(old.inst) == kind(new.inst);
        let mut changes = if is_same_kind { changes(old.inst, new.inst) } else { vec!["opcode".into()] };
        let only_moved = changes.iter().all(|change| change == "space" || change == "alignment");
        let reads = !new.inst.addresses().is_empty() || new.inst.call().is_some_and(|call| call.intrinsic.is_none());
        let computes_another = !new.inst.sources().is_empty() && !gains_poison(&old.result, &new.result);
        let is_refused = ["read-only", "window"].iter().any(|what| rule.contains(what));
        let is_moved_away = changes.iter().any(|change| change == "space") && (computes_another || is_refused);
        let is_astray = matches!(old.inst.op, Op::Gep(_)) && self.is_astray(&old.inputs[0]);
        let symptom = if only_moved && new.breaks_nonnull() {
            "nonnull is kept where the pointer can be 0".into()
        } else if only_moved && (is_moved_away || is_astray) {
            MISPLACED.into()
        } else if only_moved
            && reads
            && (!rule.starts_with("undefined") || rule.contains("cmpxchg"))
            && let Some(origin) = self.memory(self.new.number_of(new))
        {
            // What it reads was written wrongly.
            return origin;
        } else if changes.is_empty() {
            format_smolstr!("{rule} at {}, which is unchanged", self.role(old))
        } else {
            // Nearly everything that this pass touches changes its space.
            changes.retain(|change| only_moved || change != "space");
            format_smolstr!("{rule} at {}, which has another {}", self.role(old), changes.join(" and "))
        };
        let contested = contested_in(old.result.iter().chain(old.inputs.iter().flat_map(|input| &input.lanes)));
        Origin {
            symptom,
            at: [old.at, new.at],
            contested,
            meets_null: old.has_null() || new.has_null() || rule.contains("null"),
        }
    }

    /// Whether a pointer of the original has left its window, or is based on an integer constant. No space can rightly be
    /// inferred for it.
    fn is_astray(&self, pointer: &'t Input<'t>) -> bool {
        let map = self.world.map;
        let has_left =
            |lane: &Lane| lane.provenance.home().is_some_and(|home| !map.contains(&map[home], lane.bits as u64));
        let earlier = |input: &&Input| {
            let step = self.old.source(input)?;
            step.chosen().or(step.inputs.first().filter(|_| !step.inst.sources().is_empty()))
        };
        let base = std::iter::successors(Some(pointer), earlier).last().unwrap_or(pointer);
        pointer.lanes.iter().any(has_left)
            || matches!(&base.operand.value, Value::Expr(it) if it.op == Op::Cast(Cast::IntToPtr))
    }

    /// What made the index of a GEP, if both are gone from the result. Taking the index for 0 is enough to lose the GEP.
    fn folded_index(&self, gep: &'t Step<'t>) -> Option<&'t Step<'t>> {
        let is_gone = |step: &&Step| self.old.counterpart(step, self.new).is_none();
        let indices = gep.inputs.iter().skip(1).filter(|_| matches!(gep.inst.op, Op::Gep(_)) && is_gone(&gep));
        indices.filter_map(|index| self.old.source(index)).find(is_gone)
    }

    /// An operand of `users` that is wrong, and is not the result of the operation that it was.
    fn replaced(&self, users: Pair<'t>, old: &'t Input<'t>, new: &'t Input<'t>) -> Origin {
        let maker = self.old.source(old).map(|maker| self.folded_index(maker).unwrap_or(maker));
        let poison = gains_poison(&old.lanes, &new.lanes).then(|| self.poison(users.1, new)).flatten();
        let (symptom, new_at) = poison.unwrap_or_else(|| {
            // Any operation can make a pointer, so naming each would give one fault a symptom for each.
            let is_forwarded =
                |maker: &Step| matches!(maker.inst.op, Op::Load(_)) && self.old.counterpart(maker, self.new).is_none();
            let is_pointer = maker.map_or(&old.operand.ty, |maker| &maker.inst.ty).space().is_some();
            let symptom = match maker.map(|maker| (maker, self.role(maker))) {
                Some((test, "space test")) if self.is_astray(&test.inputs[0]) => MISPLACED.into(),
                Some((maker, role)) if !is_pointer || role == "space test" || is_forwarded(maker) => {
                    format_smolstr!("wrong value at {role}, which is replaced")
                }
                _ if is_pointer => OTHER_POINTER.into(),
                _ => format_smolstr!("an operand of {} is replaced by another", self.role(users.0)),
            };
            (symptom, users.1.at)
        });
        let is_null = |lane: &Lane| old.operand.ty.space().is_some() && lane.bits == 0;
        let is_between = symptom == NO_SUCH_CAST && wrong_lanes(&old.lanes, &new.lanes).all(is_null);
        Origin {
            symptom,
            at: [maker.unwrap_or(users.0).at, new_at],
            contested: contested_in(wrong_lanes(&old.lanes, &new.lanes))
                .or(is_between.then_some(Contested::NullBetweenSpaces)),
            meets_null: wrong_lanes(&old.lanes, &new.lanes).any(is_null),
        }
    }

    /// Where the poison in an operand of `user` was made, unless it is a value that the original has too.
    fn poison(&self, mut user: &'t Step<'t>, mut input: &'t Input<'t>) -> Option<(SmolStr, Position)> {
        let is_new = |input: &Input| {
            let known = self.new.source(input).and_then(|step| self.new.counterpart(step, self.old));
            has_poison(&input.lanes) && known.is_none_or(|old| !has_poison(&old.result))
        };
        let symptom = |inst: &Inst, place: &str| match (
            &inst.op,
            inst.ty.space(),
            inst.args.first().and_then(|it| it.ty.space()),
        ) {
            (Op::Cast(Cast::AddrSpaceCast), Some(to), Some(from)) if self.world.platform.can_cast(from, to) => {
                MISPLACED.into()
            }
            (Op::Cast(Cast::AddrSpaceCast), ..) => NO_SUCH_CAST.into(),
            _ => format_smolstr!("poison at {place}, which is new"),
        };
        if !is_new(input) {
            return None;
        }
        while let Some(maker) = self.new.source(input) {
            match maker.chosen().into_iter().chain(&maker.inputs).find(|input| is_new(input)) {
                Some(earlier) => (user, input) = (maker, earlier),
                None => return Some((symptom(maker.inst, self.role(maker)), maker.at)),
            }
        }
        match &input.operand.value {
            Value::Local(_) => self.header().map(|origin| (origin.symptom, user.at)),
            Value::Expr(expr) => Some((symptom(expr, "a constant"), user.at)),
            _ => None,
        }
    }
}
