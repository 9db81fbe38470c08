//! The upper bound: the spaces that each pointer is sure to be in, if it is used as an address at all.
//!
//! It does not depend on the release. An `llvm.assume` counts wherever in the function it is: execution, not this
//! bound, finds one that is used too early.

use super::{Access, Graph, settle};
use crate::ir::{Cast, Inst, Intrinsic, Op, Operand, Origin, Value};
use crate::model::platform::Place;

/// One bit for each place of the platform.
type Spaces = u64;

const ANY: Spaces = Spaces::MAX;

pub struct May<'a> {
    graph: &'a Graph<'a>,
    states: Vec<Spaces>,
}

impl<'a> May<'a> {
    pub fn new(graph: &'a Graph<'a>) -> Self {
        let may = Self { graph, states: Vec::new() };
        let tested = may.tested();
        let mut states = vec![ANY; graph.function.names.len()];
        settle(&mut states, &graph.pointers(), |states, local, origin| {
            let own = match origin {
                Origin::Param(param) => may.of_type(&param.ty),
                Origin::Inst(at, _) if !graph.cfg.is_reachable(at.block) => ANY,
                Origin::Inst(_, inst) => may.of_inst(states, inst),
            };
            let assumed =
                graph.platform.assumed_space(graph.function, origin).map_or(0, |(space, _)| may.around_number(space));
            own | assumed | tested[local as usize]
        });
        Self { states, ..may }
    }

    /// Whether it is sound to move an access to `space`.
    pub fn allows(&self, access: &Access<'a>, space: u32) -> bool {
        let pointers = if matches!(access.inst.op, Op::ICmp(_)) {
            &access.inst.args
        } else {
            std::slice::from_ref(access.pointer())
        };
        let place = self.graph.platform.maps[0].place(space);
        place.is_none_or(|place| self.of_all(&self.states, pointers) >> place.id & 1 == 1)
    }

    /// For each local, the spaces that an assumption on it or on a pointer made from it can put it in.
    fn tested(&self) -> Vec<Spaces> {
        let Graph { function, platform, .. } = self.graph;
        let mut tested = vec![0; function.names.len()];
        if !self.has_assumptions() {
            return tested;
        }
        for inst in function.insts() {
            let Some(space) = inst.call().and_then(|call| platform.target.intrinsic(call.name())?.tests) else {
                continue;
            };
            // What is in none of the tested spaces is global.
            let spaces = self.around_number(space) | self.around(platform.maps[0].global());
            let mut pointer = inst.args.first();
            while let Some(local) =
                pointer.and_then(Operand::as_local).filter(|local| tested[*local as usize] & spaces != spaces)
            {
                tested[local as usize] |= spaces;
                let source = pointer.and_then(|pointer| self.graph.definition(pointer));
                pointer = source.filter(|inst| matches!(inst.op, Op::Gep(_) | Op::Cast(_))).map(|inst| &inst.args[0]);
            }
        }
        tested
    }

    fn has_assumptions(&self) -> bool {
        self.graph.function.insts().any(|inst| inst.intrinsic() == Some(Intrinsic::Assume))
    }

    /// The spaces that hold all of `inner`.
    fn around(&self, inner: &Place) -> Spaces {
        let platform = self.graph.platform;
        let holds = |outer: &u8| platform.maps.iter().all(|map| map.encloses(&map[*outer], &map[inner.id]));
        (0..platform.target.spaces.len() as u8).filter(holds).fold(1 << inner.id, |spaces, id| spaces | 1 << id)
    }

    fn around_number(&self, space: u32) -> Spaces {
        self.graph.platform.maps[0].place(space).map_or(ANY, |place| self.around(place))
    }

    fn of_type(&self, ty: &crate::ir::Type) -> Spaces {
        ty.space().filter(|space| *space != self.graph.platform.flat()).map_or(0, |space| self.around_number(space))
    }

    fn of_all(&self, states: &[Spaces], operands: &'a [Operand]) -> Spaces {
        operands.iter().fold(ANY, |spaces, operand| spaces & self.of(states, operand))
    }

    fn of(&self, states: &[Spaces], operand: &'a Operand) -> Spaces {
        match &operand.value {
            Value::Local(local) => states[*local as usize],
            Value::Expr(expr) => self.of_inst(states, expr),
            Value::Members(members) => self.of_all(states, members),
            Value::Global(_) if self.graph.is_flat(operand) => self.around(self.graph.platform.maps[0].global()),
            Value::Global(_) => self.of_type(&operand.ty),
            _ => ANY,
        }
    }

    fn of_inst(&self, states: &[Spaces], inst: &'a Inst) -> Spaces {
        let platform = self.graph.platform;
        let first = || self.of(states, &inst.args[0]);
        let inherited = match &inst.op {
            Op::Phi => {
                let live = inst.args.iter().zip(&inst.labels).filter(|(_, from)| self.graph.cfg.is_reachable(**from));
                live.fold(ANY, |spaces, (operand, _)| spaces & self.of(states, operand))
            }
            // LLVM folds a constant condition as it reads a constant expression.
            Op::Select if inst.args[0].is_constant() => self.of(states, &inst.args[1]) | self.of(states, &inst.args[2]),
            _ if !inst.sources().is_empty() => self.of_all(states, inst.sources()),
            Op::Cast(Cast::AddrSpaceCast) | Op::Freeze | Op::ExtractElement => first(),
            Op::InsertElement | Op::ShuffleVector => self.of_all(states, &inst.args[..2]),
            Op::Call(call) if call.intrinsic == Some(Intrinsic::Identity) => first(),
            Op::Cast(Cast::IntToPtr) => self.of_integer(states, inst),
            Op::Alloca(..) => platform.target.stack.map_or(0, |stack| self.around_number(stack)),
            _ => 0,
        };
        inherited | self.of_type(&inst.ty)
    }

    fn of_integer(&self, states: &[Spaces], inttoptr: &'a Inst) -> Spaces {
        let platform = self.graph.platform;
        let spaces = (0..).zip(&platform.target.spaces);
        let Some(trip) = self.graph.round_trip(inttoptr) else {
            return match inttoptr.args[0].value {
                Value::Bits(0) | Value::Undef | Value::Poison => ANY,
                Value::Bits(address) => {
                    let holds = |id: u8| platform.maps.iter().all(|map| map.contains(&map[id], address as u64));
                    spaces.filter(|(id, _)| holds(*id)).fold(0, |spaces, (id, _)| spaces | 1 << id)
                }
                // What another constant comes to is left to execution.
                _ if inttoptr.args[0].is_constant() => ANY,
                _ => 0,
            };
        };
        if inttoptr.args[0].is_constant() {
            return ANY;
        }
        let from = trip.pointer.ty.space().unwrap_or_default();
        let is_flat_address = platform.maps.iter().all(|map| map.place(from).is_none_or(|place| place.base == 0));
        let keeps_all_bits = inttoptr.args[0].ty.int_bits() >= Some(platform.layout.pointer_bits(from));
        let source = self.of(states, trip.pointer);
        if source != ANY && !(is_flat_address && keeps_all_bits) {
            return 0;
        }
        let Some((op, other)) = trip.logic else { return source };
        let changed = self.graph.changed_bits(op, other);
        let unsure = !changed.certainly || self.has_assumptions();
        let mask = |space: &crate::model::target::Space| u128::from(space.preserved_mask.map_or(0, |mask| mask.bits));
        let kept = spaces.filter(|(_, space)| changed.bits & !mask(space) == 0 || (unsure && mask(space) != 0));
        source & kept.fold(0, |spaces, (id, _)| spaces | self.around(&platform.maps[0][id]))
    }
}
