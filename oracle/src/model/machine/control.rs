//! The interpreter's loop: arguments, operands, dispatch and branches.

use smallvec::smallvec;

use super::inputs::Wish;
use super::value::{Lane, Lanes, State, copy, lane_count, member_lanes};
use super::{Flow, Machine, Program, Run, Stop, arithmetic};
use crate::ir::{
    BlockId, CallForm, Cast, Flags, Inst, Local, Marks, Op, Operand, Origin, Position, Traits, Type, Value,
};
use crate::model::Reason;

/// Block addresses are numbered from here.
const CODE: u128 = 0x7000_0000;

/// Whether the result is one lane, which is computed from one lane of each operand.
#[inline]
fn is_scalar_operation(inst: &Inst) -> bool {
    let is_elementwise = match inst.op {
        Op::Cast(cast) => cast != Cast::BitCast,
        Op::Select | Op::Freeze | Op::Gep(_) | Op::Binary(_) | Op::ICmp(_) | Op::Float(_) => true,
        _ => false,
    };
    is_elementwise && inst.ty.member_count().is_none()
}

#[inline]
fn pick(lanes: &[Lane], index: usize) -> &Lane {
    lanes.get(index).or(lanes.first()).unwrap_or(&Lane::UNKNOWN)
}

impl<'a> Run<'a> {
    pub fn new(program: Program<'a>, is_original: bool) -> Self {
        Self {
            program,
            is_original,
            registers: program.function.names.iter().map(|_| Lanes::from_buf([Lane::UNKNOWN])).collect(),
            staged: Vec::new(),
            operands: Vec::new(),
            callees: Default::default(),
            written: Default::default(),
            allocas: Vec::new(),
            frozen: Vec::new(),
            events: Vec::new(),
            observed: Vec::new(),
            bulk_calls: Vec::new(),
            returned: Lanes::new(),
            at: Position::default(),
            fuel: 0,
            unknown_calls: 0,
            contested: None,
            visited: vec![false; program.function.blocks.len()],
            trace: None,
        }
    }

    fn reset(&mut self, fuel: u64) {
        self.written.clear();
        self.allocas.clear();
        self.frozen.clear();
        self.events.clear();
        self.observed.clear();
        self.bulk_calls.clear();
        self.returned.clear();
        self.visited.fill(false);
        (self.at, self.fuel, self.unknown_calls, self.contested) = (Position::default(), fuel, 0, None);
    }
}

impl<'a> Machine<'a, '_> {
    pub(super) fn execute(&mut self, fuel: u64) -> Flow<()> {
        self.run.reset(fuel);
        self.bind_arguments()?;
        let function = self.run.program.function;
        let (mut from, mut block) = (0, 0);
        loop {
            self.run.visited[block as usize] = true;
            let insts = &function.blocks[block as usize].insts;
            self.spend(insts.len() as u64)?;
            let phis = self.enter(block, from)?;
            for (index, inst) in (0..).zip(insts).skip(phis) {
                self.run.at = Position { block, index };
                if self.world.cautious && inst.flags.contains(Flags::UNCHECKED_PROMISE) {
                    return Err(Stop::Unknown(Reason::UncheckedMetadata));
                }
                match inst.result {
                    // Most instructions are of this kind, and their one lane goes straight to its register.
                    Some(local) if is_scalar_operation(inst) && self.run.trace.is_none() => {
                        let lane = self.compute(inst, 0)?;
                        self.set(local, lane);
                    }
                    _ => self.step(inst)?,
                }
            }
            match self.successor(&insts[insts.len() - 1])? {
                Some(next) => (from, block) = (block, next),
                None => return self.leave(),
            }
        }
    }

    #[inline]
    fn set(&mut self, local: Local, lane: Lane) {
        match &mut self.run.registers[local as usize][..] {
            [slot] => *slot = lane,
            _ => self.run.registers[local as usize] = Lanes::from_buf([lane]),
        }
    }

    fn step(&mut self, inst: &'a Inst) -> Flow<()> {
        let result = self.evaluate(inst);
        if self.run.trace.is_some() {
            self.trace(inst, &inst.args, result.as_deref().unwrap_or_default());
            self.run.trace.iter_mut().for_each(|trace| trace.define_last(1));
        }
        match inst.result {
            Some(local) => result.map(|lanes| self.run.registers[local as usize] = lanes),
            None => result.map(drop),
        }
    }

    pub(super) fn spend(&mut self, amount: u64) -> Flow<()> {
        self.run.fuel = self.run.fuel.checked_sub(amount).ok_or(Stop::OutOfFuel)?;
        Ok(())
    }

    fn bind_arguments(&mut self) -> Flow<()> {
        let (function, layout) = (self.run.program.function, &self.world.platform.layout);
        if self.world.cautious && function.traits.contains(Traits::INTERNAL) {
            return Err(Stop::Unknown(Reason::InternalFunction));
        }
        for (index, param) in function.params.iter().enumerate() {
            let attrs = &param.attrs;
            if self.run.is_original {
                let behind = self.world.platform.assumed_space(function, Origin::Param(param)).map(|(space, _)| space);
                let proper = attrs.marks.intersects(Marks::NOALIAS | Marks::BYREF) || attrs.dereferenceable > 0;
                let wish = Wish { argument: Some(index as u64), behind, proper, align: attrs.align };
                let mut rng = self.world.inputs.rng(index);
                self.world.arguments.push(self.world.inputs.value(&param.ty, &mut rng, wish)?);
            }
            let mut lanes = match (&attrs.pointee, param.ty.space()) {
                (Some(copied), Some(space)) if attrs.marks.contains(Marks::BYVAL) => {
                    smallvec![self.alloca(space, layout.stride(copied), attrs.align)?]
                }
                _ => copy(&self.world.arguments[index]),
            };
            if attrs.promise_something() {
                self.promise(attrs, &param.ty, &mut lanes)?;
                lanes.iter_mut().for_each(|lane| {
                    lane.provenance = lane.provenance.read_only_if(attrs.marks.contains(Marks::READONLY))
                });
            }
            self.note(|world| {
                format!("%{} = {}", function.names[param.local as usize], world.describe(&param.ty, &lanes))
            });
            self.run.registers[param.local as usize] = lanes;
        }
        Ok(())
    }

    /// Sets a block's phis, all at once, and counts them.
    fn enter(&mut self, block: BlockId, from: BlockId) -> Flow<usize> {
        let insts = &self.run.program.function.blocks[block as usize].insts;
        let mut count = 0;
        self.run.staged.clear();
        for phi in insts.iter().take_while(|inst| matches!(inst.op, Op::Phi)) {
            let entry =
                phi.labels.iter().position(|label| *label == from).ok_or(Stop::Unknown(Reason::PhiLacksEntry))?;
            let value = self.value(&phi.args[entry])?;
            if self.run.trace.is_some() {
                self.run.at = Position { block, index: count as u32 };
                self.trace(phi, &phi.args[entry..=entry], &value);
            }
            self.run.staged.extend(phi.result.map(|local| (local, value)));
            count += 1;
        }
        self.run.staged.drain(..).for_each(|(local, value)| self.run.registers[local as usize] = value);
        self.run.trace.iter_mut().for_each(|trace| trace.define_last(count));
        Ok(count)
    }

    fn leave(&mut self) -> Flow<()> {
        if self.world.cautious && self.run.program.function[self.run.at].op != Op::Ret {
            return Err(Stop::Unknown(Reason::Unwinds));
        }
        let Run { frozen, written, .. } = &self.run;
        let is_written = |&(address, len): &(u64, u64)| (0..len).any(|offset| written.get(address + offset).is_some());
        if frozen.iter().any(is_written) { Err(Stop::Undefined("constant memory changes")) } else { Ok(()) }
    }

    /// The bits of a lane that decides what happens next. `undefined` says what it is if they are poison or undef.
    pub(super) fn used(&mut self, lane: Lane, undefined: &'static str) -> Flow<u128> {
        self.run.contested = self.run.contested.or(lane.contested);
        match lane.state {
            State::Defined => Ok(lane.bits),
            State::Unknown => Err(Stop::Unknown(Reason::UnknownCondition)),
            _ => Err(Stop::Undefined(undefined)),
        }
    }

    fn successor(&mut self, inst: &'a Inst) -> Flow<Option<BlockId>> {
        let condition = |machine: &mut Self| {
            machine.lane(&inst.args[0], 0).and_then(|lane| machine.used(lane, "a branch on poison or undef"))
        };
        let index = match &inst.op {
            Op::Ret | Op::Resume => {
                let mut lanes = inst.args.first().map_or(Ok(Lanes::new()), |operand| self.value(operand))?;
                let function = self.run.program.function;

                if matches!(inst.op, Op::Ret) {
                    self.promise(&function.return_attrs, &function.returns, &mut lanes)?;
                }
                lanes.iter_mut().for_each(|lane| *lane = self.world.exposed(*lane));
                self.run.returned = lanes;
                return Ok(None);
            }
            Op::Unreachable => return Err(Stop::Undefined("`unreachable` is reached")),
            Op::Br if inst.args.is_empty() => 0,
            Op::Br => usize::from(condition(self)? == 0),
            Op::Switch => {
                let value = Value::Bits(condition(self)?);
                inst.args.iter().skip(1).position(|case| case.value == value).map_or(0, |case| case + 1)
            }
            Op::IndirectBr => {
                let address = condition(self)?;
                let listed = inst.labels.iter().position(|label| self.block_address(*label) == address);
                listed.ok_or(Stop::Undefined("an `indirectbr` to a block that it does not list"))?
            }
            // A call that was no event, such as an intrinsic's, does not unwind.
            Op::Call(call) if call.form == CallForm::Invoke && call.name().starts_with("llvm.") => 0,
            Op::Call(_) | Op::CatchSwitch(_) => {
                let index = self.world.inputs.rng((self.run.unknown_calls, "edge")).usize(..inst.labels.len().max(1));
                let function = self.run.program.function;
                let to = inst.labels.get(index).map(|label| &function.blocks[*label as usize].name);
                self.note(|_| format!("`{}` goes to %{}", inst.op.keyword(), to.map_or("", |name| name)));
                index
            }
            _ => 0,
        };
        Ok(inst.labels.get(index).copied())
    }

    /// By name, since a pipeline may renumber the blocks.
    fn block_address(&self, block: BlockId) -> u128 {
        let name = self.run.program.function.blocks.get(block as usize).map(|block| &block.name);
        CODE + u128::from(self.world.inputs.rng(name).u16(..)) * 16
    }

    /// One lane of an operand. A scalar is the same in every lane.
    #[inline(always)]
    pub(super) fn lane(&mut self, operand: &'a Operand, index: usize) -> Flow<Lane> {
        match &operand.value {
            Value::Local(local) => Ok(*pick(&self.run.registers[*local as usize], index)),
            Value::Bits(bits) if matches!(operand.ty, Type::Int(_)) => Ok(Lane::of(*bits)),
            _ => self.lane_of_constant(operand, index),
        }
    }

    fn lane_of_constant(&mut self, operand: &'a Operand, index: usize) -> Flow<Lane> {
        match &operand.value {
            Value::Expr(expr) if is_scalar_operation(expr) => self.compute(expr, 0),
            _ => self.constant(operand).map(|lanes| *pick(&lanes, index)),
        }
    }

    #[inline(always)]
    pub(super) fn value(&mut self, operand: &'a Operand) -> Flow<Lanes> {
        match &operand.value {
            Value::Local(local) => Ok(copy(&self.run.registers[*local as usize])),
            _ => self.constant(operand),
        }
    }

    /// The lanes of all of `operands`, in order.
    pub(super) fn values(&mut self, operands: &'a [Operand]) -> Flow<Lanes> {
        let mut lanes = Lanes::new();
        for operand in operands {
            self.value(operand)?.iter().for_each(|lane| lanes.push(*lane));
        }
        Ok(lanes)
    }

    fn constant(&mut self, operand: &'a Operand) -> Flow<Lanes> {
        let lane = match (&operand.value, operand.ty.space()) {
            (Value::Expr(expr), _) => return self.evaluate(expr),
            (Value::Members(members), _) => return self.values(members),
            (Value::Bits(_), Some(space)) => self.null_constant(space),
            (Value::Bits(bits), None) => Lane::of(*bits),
            (Value::Global(name), space) => self.symbol(name, space.unwrap_or_default())?,
            (Value::BlockAddress(block), _) => Lane::of(self.block_address(*block)),
            (Value::Undef, _) => Lane::in_state(State::Undef),
            (Value::Poison, _) => Lane::POISON,
            (Value::Other(text), _) if matches!(operand.ty.scalar(), Type::Float(_) | Type::Other(_)) => {
                self.made_up(text, operand.ty.scalar(), &[], 0)
            }
            (Value::Other(_) | Value::Local(_), _) => Lane::UNKNOWN,
        };
        Ok(if operand.ty.member_count().is_none() {
            Lanes::from_buf([lane])
        } else {
            smallvec![lane; lane_count(&operand.ty)?]
        })
    }

    /// One lane of an operation that works lane by lane.
    fn compute(&mut self, inst: &'a Inst, lane: usize) -> Flow<Lane> {
        let (args, flags) = (&inst.args, inst.flags);
        let width = || args[0].ty.int_bits().unwrap_or(64);
        match &inst.op {
            Op::Cast(cast) => self.cast(inst, *cast, lane),
            Op::Gep(stepped) => self.gep(inst, stepped, lane),
            Op::Binary(op) => {
                arithmetic::binary(*op, flags, width(), self.lane(&args[0], lane)?, self.lane(&args[1], lane)?)
            }
            Op::ICmp(predicate) => {
                let (a, b) = (self.lane(&args[0], lane)?, self.lane(&args[1], lane)?);
                Ok(match args[0].ty.space() {
                    Some(space) => self.compare_pointers(*predicate, flags, space, a, b),
                    None if width() > 128 => Lane::UNKNOWN,
                    None => arithmetic::icmp(*predicate, flags, width(), a, b),
                })
            }
            Op::Select => Ok(arithmetic::select(
                self.lane(&args[0], lane)?,
                self.lane(&args[1], lane)?,
                self.lane(&args[2], lane)?,
            )),
            Op::Float(name) => {
                let operands = [self.lane(&args[0], lane)?, self.lane(&args[args.len() - 1], lane)?];
                Ok(self.made_up(name, inst.ty.scalar(), &operands, 0))
            }
            // `freeze` may pick any value, and need not pick the same on both sides.
            _ => self.lane(&args[0], lane).map(|lane| if lane.is_defined() { lane } else { Lane::UNKNOWN }),
        }
    }

    /// The result of an instruction or a constant expression.
    fn evaluate(&mut self, inst: &'a Inst) -> Flow<Lanes> {
        let args = &inst.args;
        match &inst.op {
            Op::Cast(Cast::BitCast) => {
                self.value(&args[0]).and_then(|lanes| self.bitcast(&args[0].ty, &inst.ty, lanes))
            }
            Op::Cast(_) | Op::Gep(_) | Op::Binary(_) | Op::ICmp(_) | Op::Select | Op::Float(_) | Op::Freeze => {
                let count = lane_count(&inst.ty)?;
                self.spend(count as u64 / 4)?;
                let mut lanes = Lanes::with_capacity(count);
                (0..count).try_for_each(|lane| self.compute(inst, lane).map(|lane| lanes.push(lane)))?;
                Ok(lanes)
            }
            Op::Load(access) => self.load(inst, access),
            Op::Store(access) => self.store(inst, access).map(|()| Lanes::new()),
            Op::AtomicRmw(_, access) | Op::CmpXchg(access, _) => self.atomic(inst, access),
            Op::Call(call) => self.call(inst, call),
            Op::Alloca(ty, align) => {
                let count = args.first().map_or(Ok(Lane::of(1u8)), |count| self.lane(count, 0))?;
                let count = u64::try_from(self.used(count, "an `alloca` of poison or undef")?).unwrap_or(u64::MAX);
                let size = self.world.platform.layout.stride(ty).saturating_mul(count);
                Ok(smallvec![self.alloca(inst.ty.space().unwrap_or_default(), size, *align)?])
            }
            Op::Fence(_) => {
                if !self.world.cautious {
                    self.run.record(self.world, inst, []);
                }
                Ok(Lanes::new())
            }
            Op::ExtractElement | Op::InsertElement | Op::ShuffleVector | Op::ExtractValue(_) | Op::InsertValue(_) => {
                self.rearrange(inst)
            }
            Op::VaArg => Err(Stop::Unknown(Reason::VaArg)),
            Op::LandingPad => {
                let mut rng = self.world.inputs.rng((self.run.unknown_calls, "exception"));
                self.world.inputs.value(&inst.ty, &mut rng, Wish::default())
            }
            _ if inst.ty == Type::Void => Ok(Lanes::new()),
            _ => Ok(smallvec![Lane::of(0u8)]),
        }
    }

    fn cast(&mut self, inst: &'a Inst, cast: Cast, index: usize) -> Flow<Lane> {
        let (from, lane) = (inst.args[0].ty.scalar(), self.lane(&inst.args[0], index)?);
        match (from, inst.ty.scalar()) {
            (Type::Ptr(from), Type::Ptr(to)) => self.address_space_cast(*from, *to, lane),
            (Type::Ptr(from), Type::Int(to)) => Ok(self.pointer_to_integer(cast, *from, *to, lane)),
            (Type::Int(from), Type::Ptr(to)) => Ok(self.integer_to_pointer(*from, *to, lane)),
            (Type::Int(from), Type::Int(to)) => Ok(arithmetic::resize(cast, inst.flags, *from, *to, lane)),
            _ => Ok(Lane::UNKNOWN),
        }
    }

    /// The operations that move lanes about.
    fn rearrange(&mut self, inst: &'a Inst) -> Flow<Lanes> {
        if matches!(inst.args[0].ty, Type::Other(_)) {
            return Err(Stop::Unknown(Reason::ScalableVector));
        }
        let mut lanes = self.value(&inst.args[0])?;
        self.spend(lanes.len() as u64 / 8)?;
        let pick = |lanes: &[Lane], index: Lane| match index.state {
            State::Defined => usize::try_from(index.bits)
                .ok()
                .and_then(|index| lanes.get(index).copied())
                .unwrap_or(Lane::POISON)
                .contest(index.contested),
            State::Poison => Lane::POISON,
            _ => Lane::UNKNOWN,
        };
        let malformed = Stop::Unknown(Reason::NoSuchMember);
        match &inst.op {
            Op::ExtractElement => Ok(smallvec![pick(&lanes, self.lane(&inst.args[1], 0)?)]),
            Op::InsertElement => {
                let (element, index) = (self.lane(&inst.args[1], 0)?, self.lane(&inst.args[2], 0)?);
                if index.is_defined() && index.bits < lanes.len() as u128 {
                    lanes[index.bits as usize] = element;
                } else {
                    lanes.fill(pick(&[], index));
                }
                Ok(lanes.into_iter().map(|lane| lane.contest(index.contested)).collect())
            }
            Op::ShuffleVector => {
                lanes.extend(self.value(&inst.args[1])?);
                Ok(self.value(&inst.args[2])?.into_iter().map(|index| pick(&lanes, index)).collect())
            }
            Op::ExtractValue(path) => {
                lanes.get(member_lanes(&inst.args[0].ty, path)?).map(Lanes::from_slice).ok_or(malformed)
            }
            Op::InsertValue(path) => {
                let member = self.value(&inst.args[1])?;
                let slots = lanes.get_mut(member_lanes(&inst.ty, path)?).filter(|slots| slots.len() == member.len());
                slots.ok_or(malformed)?.copy_from_slice(&member);
                Ok(lanes)
            }
            _ => Err(malformed),
        }
    }
}
