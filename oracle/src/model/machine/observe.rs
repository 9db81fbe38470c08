//! What a run shows to the outside, and whether one run refines another.
//!
//! Observed are the events (calls with effects, volatile and atomic accesses) in order, the returned value, and memory
//! at exit outside the function's own frame.

use std::ops::Range;

use itertools::{EitherOrBoth, Itertools};

use super::provenance::ObjectId;
use super::value::{Contested, Lane, State};
use super::{Flow, Run, Stop, World};
use crate::ir::{Flags, Inst, Intrinsic, Op, Position, Type, parts_but_pointers};
use crate::model::Reason;

pub struct Event<'a> {
    pub at: Position,
    pub inst: &'a Inst,
    /// The number of its step, if the run is traced.
    pub step: usize,
    /// Where its values are in [`Run::observed`].
    values: Range<usize>,
    /// The address and the contents of each `alloca` that a callee is given.
    pub reachable: Vec<(u64, Vec<Lane>)>,
    /// The first contested operation that decided a branch, an address or a stored value up to here.
    pub contested: Option<Contested>,
}

/// A `memcpy`, `memmove` or `memset` that was carried out.
pub struct BulkCall {
    /// The address and length of what it wrote.
    pub range: (u64, u64),
    /// It promises to call no library function.
    pub inline: bool,
    pub at: Position,
}

/// The first thing that the rewritten function does wrong.
#[derive(Clone, Copy, Debug)]
pub enum Difference {
    Undefined(&'static str),
    /// With the event's number.
    Event(usize),
    /// The event with this number moved to a space that does not have it.
    Unsupported(usize),
    /// A call that had to be inline no longer has to be. With the position of each.
    NotInline(Position, Position),
    Returned,
    /// With the byte's address.
    Memory(u64),
}

impl<'a> Run<'a> {
    pub fn record(&mut self, world: &World, inst: &'a Inst, values: impl IntoIterator<Item = Lane>) -> &mut Event<'a> {
        let start = self.observed.len();
        values.into_iter().for_each(|lane| self.observed.push(world.exposed(lane)));
        let values = start..self.observed.len();
        let (at, step) = (self.at, self.trace.as_ref().map_or(0, |trace| trace.steps.len()));
        self.events.push_mut(Event { at, inst, step, values, reachable: Vec::new(), contested: self.contested })
    }

    pub fn values_of(&self, event: &Event) -> &[Lane] {
        &self.observed[event.values.clone()]
    }
}

/// Whether `new` is a right event where the original had `old`. Each comes with its run.
fn event_refines((before, old): (&Run, &Event), (after, new): (&Run, &Event)) -> Flow<bool> {
    let mut objects = old.reachable.iter().cartesian_product(&new.reachable).filter(|(old, new)| old.0 == new.0);
    Ok(same_operation(old.inst, new.inst)
        && refines(before.values_of(old), after.values_of(new))?
        && objects.all(|(old, new)| refines(&old.1, &new.1) != Ok(false)))
}

impl Difference {
    /// The contested operation that went into the original's way to the difference, or else into each wrong value.
    pub fn contested(self, before: &Run, after: &Run) -> Option<Contested> {
        let by_event = |index: usize| before.events.get(index).map_or(before.contested, |event| event.contested);
        match self {
            Self::Event(index) => {
                let pair = before.events.get(index).zip(after.events.get(index));
                by_event(index).or_else(|| {
                    pair.and_then(|(old, new)| contested_in_wrong_lanes(before.values_of(old), after.values_of(new)))
                })
            }
            Self::Undefined(_) => by_event(after.events.len()),
            Self::Returned => before.contested.or_else(|| contested_in_wrong_lanes(&before.returned, &after.returned)),
            Self::Memory(_) => before.contested,
            Self::Unsupported(_) | Self::NotInline(..) => None,
        }
    }
}

/// A contested operation, if one went into every lane that is wrong.
fn contested_in_wrong_lanes(before: &[Lane], after: &[Lane]) -> Option<Contested> {
    let wrong = before.iter().zip(after).filter(|(old, new)| refines(&[**old], &[**new]) == Ok(false));
    wrong.map(|(old, _)| old.contested).min().flatten()
}

const UNKNOWN_RESULT: Stop = Stop::Unknown(Reason::UnknownResult);

/// Whether `after` is a right value where the original gave `before`.
pub fn refines(before: &[Lane], after: &[Lane]) -> Flow<bool> {
    let mut unknown = false;
    for (before, after) in before.iter().zip(after).filter(|(before, _)| before.is_defined()) {
        unknown |= after.state == State::Unknown;
        if after.state != State::Unknown && (!after.is_defined() || after.bits != before.bits) {
            return Ok(false);
        }
    }
    if unknown { Err(UNKNOWN_RESULT) } else { Ok(before.len() == after.len()) }
}

/// Whether two operations are the same but for the spaces of their addresses.
pub fn same_operation(before: &Inst, after: &Inst) -> bool {
    let guarantees = |inst: &Inst| (inst.is_volatile(), inst.flags.contains(Flags::WEAK));
    let orderings = [before, after].map(|inst| inst.op.access().map(|access| (&access.ordering, &access.scope)));
    let same_op = match (&before.op, &after.op) {
        (Op::Call(old), Op::Call(new)) => {
            let [old_types, new_types] = [before, after].map(|inst| inst.arguments().iter().map(|operand| &operand.ty));
            let same_callee = match old.name().starts_with("llvm.") {
                // If the two ranges overlap, the copy is undefined.
                true if (old.intrinsic, new.intrinsic)
                    == (Some(Intrinsic::MemMove), Some(Intrinsic::MemCpy { inline: false })) =>
                {
                    true
                }
                true => old.name() == new.name() || parts_but_pointers(old.name()).eq(parts_but_pointers(new.name())),
                false => old.callee == new.callee && old_types.eq(new_types),
            };
            same_callee && old.bundles == new.bundles
        }
        (Op::AtomicRmw(old, _), Op::AtomicRmw(new, _)) | (Op::CmpXchg(_, old), Op::CmpXchg(_, new)) => old == new,
        (Op::ICmp(old), Op::ICmp(new)) => old == new,
        (old, new) => old.keyword() == new.keyword(),
    };
    same_op && guarantees(before) == guarantees(after) && orderings[0] == orderings[1]
}

impl World<'_> {
    /// How `after`, which ended with `ended`, differs from the complete and defined run `before`.
    pub fn difference(&self, before: &Run, after: &Run, ended: Flow<()>) -> Flow<Option<Difference>> {
        for (index, pair) in before.events.iter().zip_longest(&after.events).enumerate() {
            match pair {
                EitherOrBoth::Both(old, new) if event_refines((before, old), (after, new))? => {
                    if !self.is_supported(old.inst, new.inst) {
                        return Ok(Some(Difference::Unsupported(index)));
                    }
                }
                EitherOrBoth::Left(_) if ended.is_err() => break,
                _ => return Ok(Some(Difference::Event(index))),
            }
        }
        match ended {
            Err(Stop::Undefined(what)) => return Ok(Some(Difference::Undefined(what))),
            ended => ended?,
        }
        let same_exit = before.program.function[before.at].op == after.program.function[after.at].op;
        if !same_exit || !refines(&before.returned, &after.returned)? {
            return Ok(Some(Difference::Returned));
        }
        let mut wrong = None;
        let in_frame = |at: &u64| before.allocas.iter().chain(&after.allocas).any(|object| object.holds(*at, 1));
        for address in before.written.unlike(&after.written).filter(|at| !in_frame(at)) {
            if before.written.get(address) != after.written.get(address)
                && !self.byte_refines(before, after, address)?
            {
                wrong = Some(wrong.unwrap_or(address).min(address));
            }
        }
        Ok(wrong.map(Difference::Memory).or_else(|| lost_inline(before, after)))
    }

    /// A lane as the program may see it. Another pipeline may put an `alloca` elsewhere.
    pub fn exposed(&self, lane: Lane) -> Lane {
        if self.cautious && matches!(lane.provenance.object(), ObjectId::Alloca(_)) { Lane::UNKNOWN } else { lane }
    }

    /// A pointer as the flat address that it stands for. Any other value is unchanged.
    pub fn as_address(&self, ty: &Type, lane: Lane) -> Lane {
        let place = ty.space().and_then(|space| self.map.place(space));
        place.map_or(lane, |place| Lane { bits: self.map.to_flat(place, lane.bits).into(), ..lane })
    }

    /// A byte at exit, unless it still is whatever the caller left there.
    pub fn final_byte(&self, run: &Run, address: u64) -> Option<Lane> {
        run.written.get(address).or_else(|| self.initial.get(address)).map(|byte| self.exposed(byte.lane()))
    }

    fn byte_refines(&self, before: &Run, after: &Run, address: u64) -> Flow<bool> {
        match [before, after].map(|run| self.final_byte(run, address)) {
            [Some(old), Some(new)] => refines(&[old], &[new]),
            // A byte that nothing read can have been anything else.
            [Some(old), None] => Ok(!old.is_defined()),
            [None, Some(Lane { state: State::Unknown, .. })] => Err(UNKNOWN_RESULT),
            [None, _] => Ok(false),
        }
    }

    /// Whether the spaces that a volatile or atomic access moved to have that kind of access.
    fn is_supported(&self, before: &Inst, after: &Inst) -> bool {
        let is_atomic = after.op.access().is_some_and(|access| !access.ordering.is_empty());
        let is_plain = matches!(after.op, Op::Load(_) | Op::Store(_));
        let moved = after.addresses().iter().filter(|&&index| before.args[index].ty != after.args[index].ty);
        moved
            .filter_map(|&index| self.platform.space(after.args[index].ty.space()?))
            .all(|space| (!after.is_volatile() || (is_plain && space.volatile)) && (!is_atomic || space.atomic))
    }
}

/// A call that may go to a library, and writes bytes that only inline calls wrote in the original. A pass may split a
/// call, so the ranges need not be the same.
fn lost_inline(before: &Run, after: &Run) -> Option<Difference> {
    if !before.bulk_calls.iter().any(|call| call.inline) {
        return None;
    }
    let mut allowed = before.bulk_calls.iter().filter(|call| !call.inline).map(|call| call.range).counts();
    after.bulk_calls.iter().filter(|call| !call.inline).find_map(|new| {
        if let Some(spare @ 1..) = allowed.get_mut(&new.range) {
            *spare -= 1;
            return None;
        }
        let same_range = before.bulk_calls.iter().find(|old| old.inline && old.range == new.range);
        let old = same_range.or_else(|| split_from(before, after, new))?;
        Some(Difference::NotInline(old.at, new.at))
    })
}

/// The inline call that `new` is a piece of, if it can have come from nothing else.
fn split_from<'r>(before: &'r Run, after: &Run, new: &BulkCall) -> Option<&'r BulkCall> {
    // An `alloca` may have moved, so its addresses say nothing.
    let (address, len) = new.range;
    let is_in_frame = after.allocas.iter().any(|object| object.holds(address, len));
    let holds = |(start, size): (u64, u64)| address.checked_sub(start).is_some_and(|offset| offset + len <= size);
    let mut wholes = before.bulk_calls.iter().filter(|old| !is_in_frame && holds(old.range));
    wholes.clone().find(|old| old.inline).filter(|_| wholes.all(|old| old.inline))
}
