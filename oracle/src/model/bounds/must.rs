//! The lower bound: the space that a release has to infer, and why a pointer stays generic where it need not.
//!
//! Each pointer gets a [`Step`]. Spaces then flow along the steps, optimistically round loops, and a cycle that nothing
//! enters is generic.

use super::{Access, Graph, RoundTrip, settle};
use crate::ir::{Cast, Inst, Intrinsic, Op, Operand, Origin, Traits, Type, Value};
use crate::model::Release;

const ADDRESS_THAT_IS_ALSO_VALUE: Release = 20;
const MASKED_LOAD_AND_STORE: Release = 20;
const GATHER_AND_SCATTER: Release = 18;
const PHI_WITH_CONSTANT: Release = 22;
const VECTOR_WITH_NULL: Release = 22;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum State {
    Unseen,
    In(u32),
    Generic,
}

/// How a flat pointer gets its space.
enum Step<'a> {
    Is(u32, &'static str),
    /// It is where all of these are.
    Follows(&'a [Operand]),
    /// It is where this is, if the cast from there is a no-op. Otherwise a mask can damage null or leave the window.
    Masks(&'a Operand),
    Stops(&'static str),
}

pub struct Must<'a> {
    graph: &'a Graph<'a>,
    release: Release,
    states: Vec<State>,
}

/// One value in the chain from an access back to what decides its space.
pub struct Link<'a> {
    pub value: &'a Operand,
    /// The instruction that defines it, if it is neither an argument nor a constant.
    pub inst: Option<&'a Inst>,
    /// Why the chain ends here, if it does.
    pub reason: Option<String>,
}

impl State {
    fn join(self, other: Self) -> Self {
        match (self, other) {
            (Self::Unseen, state) | (state, Self::Unseen) => state,
            _ if self == other => self,
            _ => Self::Generic,
        }
    }
}

/// Whether a constant fits a join in any space.
fn is_neutral(operand: &Operand) -> bool {
    matches!(operand.value, Value::Bits(0) | Value::Undef | Value::Poison)
}

impl<'a> Must<'a> {
    pub fn new(graph: &'a Graph<'a>, release: Release) -> Self {
        let must = Self { graph, release, states: Vec::new() };
        let pointers = graph.pointers();
        let mut states = vec![State::Unseen; graph.function.names.len()];
        let update =
            |states: &[State], local, origin| states[local as usize].join(must.take(states, &must.step(origin)));
        settle(&mut states, &pointers, update);
        states.iter_mut().filter(|state| **state == State::Unseen).for_each(|state| *state = State::Generic);
        settle(&mut states, &pointers, update);
        Self { states, ..must }
    }

    fn take(&self, states: &[State], step: &Step<'a>) -> State {
        let operands = match step {
            Step::Is(space, _) => return State::In(*space),
            Step::Stops(_) => return State::Generic,
            Step::Follows(operands) => operands,
            Step::Masks(pointer) => {
                return match self.state(states, pointer) {
                    State::In(space) if !self.graph.platform.space(space).is_some_and(|it| it.noop_cast) => {
                        State::Generic
                    }
                    state => state,
                };
            }
        };
        let placed = operands.iter().filter(|operand| operands.len() == 1 || !is_neutral(operand));
        match placed.fold(State::Unseen, |state, operand| state.join(self.state(states, operand))) {
            State::In(space) if self.meets_open_null(operands, space) => State::Generic,
            state => state,
        }
    }

    fn meets_open_null(&self, operands: &[Operand], space: u32) -> bool {
        operands.iter().any(|operand| operand.value == Value::Bits(0)) && !self.graph.platform.has_settled_null(space)
    }

    fn state(&self, states: &[State], operand: &'a Operand) -> State {
        operand.as_local().map_or_else(|| self.take(states, &self.step_of(operand)), |local| states[local as usize])
    }

    fn step_of(&self, operand: &'a Operand) -> Step<'a> {
        match (&operand.value, self.graph.origin(operand)) {
            (_, Some(origin)) => self.step(origin),
            // LLVM folds some other expressions as it reads them. It rebuilds the rest whenever it rewrites a cast inside
            // them, so that following them depends on the order of their uses.
            (Value::Expr(expr), _) if expr.op == Op::Cast(Cast::AddrSpaceCast) && is_in_variable(&expr.args[0]) => {
                self.step_through(expr)
            }
            (Value::Expr(_), _) => Step::Stops("whether this constant is followed depends on the pass's order of work"),
            (Value::Global(_), _) => Step::Stops("a variable in the generic space"),
            _ => Step::Stops("a constant that names no space"),
        }
    }

    fn step(&self, origin: Origin<'a>) -> Step<'a> {
        match (self.graph.platform.assumed_space(self.graph.function, origin), origin) {
            (Some((space, since)), _) if since <= self.release => Step::Is(space, "the target assumes it"),
            (_, Origin::Param(_)) => Step::Stops("an argument can point anywhere"),
            (_, Origin::Inst(_, inst)) => self.step_through(inst),
        }
    }

    fn step_through(&self, inst: &'a Inst) -> Step<'a> {
        let sources = inst.sources();
        match &inst.op {
            Op::Cast(Cast::AddrSpaceCast) => self.cast_step(&inst.args[0]),
            Op::Cast(Cast::IntToPtr) => {
                match self.graph.round_trip(inst).filter(|trip| trip.whole && inst.ty.vector_len().is_none()) {
                    Some(trip) => self.round_trip_step(&trip),
                    None => Step::Stops("an integer can point anywhere"),
                }
            }
            Op::Phi if self.release < PHI_WITH_CONSTANT && sources.iter().any(is_neutral) => {
                Step::Stops("before 22, a phi with null or undef stays generic")
            }
            Op::Select
                if self.release < VECTOR_WITH_NULL
                    && inst.ty.vector_len().is_some()
                    && sources.iter().any(|it| it.value == Value::Bits(0)) =>
            {
                Step::Stops("before 22, a vector that may be `zeroinitializer` stays generic")
            }
            Op::Phi | Op::Select if sources.iter().all(Operand::is_constant) => {
                Step::Stops("whether a choice between constants is followed depends on the pass's order of work")
            }
            Op::Gep(_) if inst.ty != sources[0].ty => Step::Stops("it turns one pointer into a vector"),
            Op::Call(_) if !sources.is_empty() => Step::Masks(&sources[0]),
            _ if !sources.is_empty() => Step::Follows(sources),
            Op::Load(_) => Step::Stops("a pointer in memory can point anywhere"),
            Op::Call(_) => Step::Stops("a call can return any pointer"),
            Op::Alloca(..) => Step::Stops("this release does not place an `alloca` of the generic space"),
            _ => Step::Stops("the pass does not look through this operation"),
        }
    }

    fn cast_step(&self, source: &Operand) -> Step<'a> {
        let platform = self.graph.platform;
        match source.ty.space().filter(|space| platform.can_cast(*space, platform.flat())) {
            Some(space) => Step::Is(space, "it is cast from there"),
            None => Step::Stops("the target has no such cast"),
        }
    }

    fn round_trip_step(&self, trip: &RoundTrip<'a>) -> Step<'a> {
        let platform = self.graph.platform;
        let facts = |pointer: &Operand| platform.space(pointer.ty.space()?);
        if trip.logic.is_none() && !self.graph.is_flat(trip.pointer) {
            let is_noop = !trip.pointer.is_constant() && facts(trip.pointer).is_some_and(|space| space.noop_cast);
            return if is_noop {
                self.cast_step(trip.pointer)
            } else {
                Step::Stops("the target does not call this pair of casts a no-op")
            };
        }
        // The pass does not come back to an `inttoptr` when it learns more of the pointer behind it. It has learnt all
        // there is only if that pointer is a cast, and the text defines each pointer before it uses it.
        let cast = self.graph.origin(trip.pointer).and_then(|_| self.graph.definition(trip.pointer));
        let Some(cast) =
            cast.filter(|inst| inst.op == Op::Cast(Cast::AddrSpaceCast) && self.graph.is_flat(trip.pointer))
        else {
            return Step::Stops("only a cast itself is sure to be followed through an integer");
        };
        let preserved = facts(&cast.args[0]).and_then(|space| Some((space.number, space.preserved_mask?)));
        match (trip.logic, preserved) {
            (Some(_), None) => Step::Stops("the space has no preserved mask"),
            (Some(_), Some((_, mask))) if self.release < mask.since => {
                Step::Stops("this release has no preserved mask")
            }
            (Some((op, other)), Some((_, mask)))
                if self.graph.changed_bits(op, other).bits & !u128::from(mask.bits) != 0 =>
            {
                Step::Stops("bits outside the preserved mask can change")
            }
            _ if self.graph.uses_a_pointer_early() => {
                Step::Stops("whether it is followed through an integer depends on the pass's order of work")
            }
            (Some(_), Some((space, _))) => Step::Is(space, "only bits inside its preserved mask change"),
            (None, _) => self.cast_step(&cast.args[0]),
        }
    }

    /// The space of a pointer, whatever uses it.
    pub fn space(&self, pointer: &'a Operand) -> Option<u32> {
        match self.state(&self.states, pointer) {
            State::In(space) => Some(space),
            _ => None,
        }
    }

    /// The space that the pass has to move an access to. An error says why the operation itself need not move.
    pub fn of(&self, access: &Access<'a>) -> Result<Option<u32>, &'static str> {
        let Graph { platform, function, .. } = self.graph;
        let inst = access.inst;
        let refuse = |refused: bool, reason| if refused { Err(reason) } else { Ok(()) };
        refuse(self.release < platform.target.since, "this release's pass does not know the target")?;
        refuse(function.traits.contains(Traits::OPTNONE), "the function is `optnone`")?;
        refuse(
            platform.target.skipped_conventions.contains(&function.convention),
            "the pass skips graphics functions",
        )?;
        if let Op::ICmp(predicate) = inst.op {
            let State::In(space) = self.take(&self.states, &Step::Follows(&inst.args)) else { return Ok(None) };
            refuse(!predicate.is_equality() || !inst.flags.is_empty(), "an ordering can change with the space")?;
            refuse(
                inst.ty != Type::BOOL || inst.args.iter().all(Operand::is_constant),
                "it compares vectors or constants",
            )?;
            return Ok(Some(space));
        }
        let Some(space) = self.space(access.pointer()) else { return Ok(None) };
        let facts = platform.space(space).ok_or("the target file does not describe the space")?;
        let is_plain = matches!(inst.op, Op::Load(_) | Op::Store(_));
        refuse(inst.is_volatile() && !(is_plain && facts.volatile), "the space has no volatile form of it")?;
        refuse(
            inst.op.access().is_some_and(|it| !it.ordering.is_empty()) && !facts.atomic,
            "the space has no atomics",
        )?;
        refuse(facts.read_only && writes(access), "the space is read-only")?;
        let is_also_value = |(index, operand)| !inst.addresses().contains(&index) && operand == access.pointer();
        let reused = inst.args.iter().enumerate().any(is_also_value);
        refuse(
            reused && (self.release < ADDRESS_THAT_IS_ALSO_VALUE || inst.call().is_some()),
            "the address is also a value",
        )?;
        if let Some(call) = inst.call() {
            let since = match call.intrinsic {
                Some(Intrinsic::MaskedLoad | Intrinsic::MaskedStore) => MASKED_LOAD_AND_STORE,
                Some(Intrinsic::Gather | Intrinsic::Scatter) => GATHER_AND_SCATTER,
                _ => 0,
            };
            refuse(self.release < since, "this release does not rewrite the intrinsic")?;
            let promises = !call.bundles.is_empty()
                || call.arg_attrs.iter().any(|attrs| attrs.marks.contains(crate::ir::Marks::NONNULL));
            refuse(
                promises || call.intrinsic == Some(Intrinsic::MemSet { inline: true }),
                "a rewrite can lose what the call promises",
            )?;
        }
        Ok(Some(space))
    }

    /// The values from `pointer` back to one that decides its space.
    pub fn chain(&self, mut pointer: &'a Operand) -> Vec<Link<'a>> {
        let mut links = Vec::new();
        let mut seen = rustc_hash::FxHashSet::default();
        loop {
            seen.extend(pointer.as_local());
            let inst = self.graph.origin(pointer).and_then(|_| self.graph.definition(pointer));
            let mut link = Link { value: pointer, inst, reason: None };
            let name = |space| self.graph.platform.name_space(space);
            let operands = match self.step_of(pointer) {
                Step::Is(space, why) => Err(format!("in {}: {why}", name(space))),
                Step::Stops(why) => Err(why.to_owned()),
                Step::Follows(operands) => Ok(operands),
                Step::Masks(masked) if self.space(masked) == self.space(pointer) => Ok(std::slice::from_ref(masked)),
                Step::Masks(_) => {
                    Err("LLVM may follow a `ptrmask` from this space, but that is not always sound".to_owned())
                }
            };
            let next = operands.and_then(|operands| {
                let placed = || operands.iter().filter(|operand| operands.len() == 1 || !is_neutral(operand));
                let spaces: Vec<u32> =
                    itertools::Itertools::unique(placed().filter_map(|operand| self.space(operand))).collect();
                let fresh = |operand: &&Operand| operand.as_local().is_none_or(|local| !seen.contains(&local));
                match spaces[..] {
                    [one, other, ..] => Err(format!("it joins {} and {}", name(one), name(other))),
                    [space] if self.meets_open_null(operands, space) => {
                        Err(format!("it joins {} and null, which the target leaves open there", name(space)))
                    }
                    _ => (placed().filter(fresh).find(|operand| self.space(operand) == self.space(pointer)))
                        .ok_or_else(|| "a loop that does not keep to one space".to_owned()),
                }
            });
            link.reason = next.as_ref().err().cloned();
            links.push(link);
            match next {
                Ok(next) => pointer = next,
                Err(_) => return links,
            }
        }
    }
}

fn writes(access: &Access) -> bool {
    match access.inst.intrinsic() {
        Some(Intrinsic::MaskedLoad | Intrinsic::Gather) => false,
        Some(Intrinsic::MemCpy { .. } | Intrinsic::MemMove) => access.operand == 0,
        _ => !matches!(access.inst.op, Op::Load(_)),
    }
}

/// Whether a constant is a variable's address, perhaps with plain offsets.
fn is_in_variable(operand: &Operand) -> bool {
    match &operand.value {
        Value::Expr(expr) if matches!(expr.op, Op::Gep(_)) => {
            is_in_variable(&expr.args[0]) && expr.args[1..].iter().all(|index| matches!(index.value, Value::Bits(_)))
        }
        value => matches!(value, Value::Global(_)),
    }
}
