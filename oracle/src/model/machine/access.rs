//! Loads, stores, atomics and the memory intrinsics.

use smallvec::{SmallVec, smallvec};

use super::inputs::Wish;
use super::memory::Byte;
use super::observe::BulkCall;
use super::provenance::{ObjectId, Provenance};
use super::value::{Lane, Lanes, State, lane_count};
use super::{Flow, Machine, Stop, arithmetic};
use crate::ir::{Access, Binary, Flags, Inst, Intrinsic, Op, Operand, Predicate, Traits, Type, Value, mask};
use crate::model::Reason;
use crate::model::target::Assumed;

type Bytes = SmallVec<[Byte; 16]>;

/// The longest `memcpy` or `memset` that is carried out.
const MAX_BULK: u128 = 1 << 16;

/// A checked address.
#[derive(Clone, Copy)]
pub struct Location {
    pub address: u64,
    pointer: Lane,
    space: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Use {
    Read,
    Write,
}

impl Location {
    fn offset(self, by: u64) -> Self {
        Self { address: self.address.wrapping_add(by), ..self }
    }

    /// The address as it is observed: without the space that it was reached through.
    fn lane(self) -> Lane {
        Lane { bits: self.address.into(), ..self.pointer }
    }
}

impl<'a> Machine<'a, '_> {
    fn locate(&mut self, pointer: Lane, space: u32, len: u64, align: u64, purpose: Use) -> Flow<Location> {
        let (map, place) = (self.world.map, self.place(space)?);
        let address = map.to_flat(place, self.used(pointer, "an access through poison or undef")?);
        let null_is_valid = self.run.program.function.traits.contains(Traits::NULL_IS_VALID);
        // No object wraps around the end of the flat addresses.
        let last = u128::from(address) + u128::from(len.saturating_sub(1));
        let wraps = u128::from(map.to_flat(map.flat(), last)) != last;
        let inside = |place| !wraps && map.contains(place, address) && map.contains(place, last as u64);
        let home = self.home(pointer, place, address);
        let problem = match (pointer.provenance.object(), self.object(pointer)) {
            (ObjectId::Null, _) if null_is_valid => return Err(Stop::Unknown(Reason::NullIsValid)),
            (ObjectId::Mixed, _) => return Err(Stop::Unknown(Reason::MixedProvenance)),
            (ObjectId::Null, _) => "an access through null",
            _ if !inside(home)
                || (place.id != home.id && !inside(place))
                || place.size.is_some_and(|size| pointer.bits >= size.into()) =>
            {
                "an access outside the pointer's window"
            }
            (_, Some(object)) if !object.holds(address, len) => "an access outside the pointer's object",
            (_, Some(object)) if !object.live => "an access outside an object's lifetime",
            (_, Some(object)) if self.world.cautious && object.variable.is_some_and(|variable| variable.internal) => {
                return Err(Stop::Unknown(Reason::InternalVariable));
            }
            _ if address % align.max(1) != 0 => "a misaligned access",
            _ if purpose == Use::Write && (pointer.provenance.is_read_only() || home.read_only || place.read_only) => {
                "a write to read-only memory"
            }
            _ => {
                if self.run.is_original && (home.read_only || place.read_only) {
                    self.run.frozen.push((address, len));
                }
                return Ok(Location { address, pointer, space });
            }
        };
        Err(Stop::Undefined(problem))
    }

    /// Checks the address of a load, store or atomic of `ty`.
    fn locate_operand(&mut self, operand: &'a Operand, ty: &Type, access: &Access, purpose: Use) -> Flow<Location> {
        let layout = &self.world.platform.layout;
        let align = if access.align == 0 { layout.align(ty) } else { access.align };
        let pointer = self.lane(operand, 0)?;
        self.locate(pointer, operand.ty.space().unwrap_or_default(), layout.size(ty), align, purpose)
    }

    /// Calls `visit` with each scalar of `ty` and its offset.
    fn each_scalar(
        &mut self,
        ty: &Type,
        offset: u64,
        visit: &mut impl FnMut(&mut Self, &Type, u64) -> Flow<()>,
    ) -> Flow<()> {
        let layout = &self.world.platform.layout;
        match (ty, ty.member_count()) {
            (Type::Other(_), _) => Err(Stop::Unknown(Reason::UnknownTypeInMemory)),
            (Type::Int(129..), _) => Err(Stop::Unknown(Reason::WideInteger)),
            (Type::Vector(_, element), _) if !layout.bits(element).is_multiple_of(8) => {
                Err(Stop::Unknown(Reason::VectorOfBits))
            }
            (_, None) => visit(self, ty, offset),
            (_, Some(count)) => lane_count(ty).and_then(|_| {
                let mut members = (0..count).filter_map(|index| Some((ty.member(index)?, layout.offset(ty, index))));
                members.try_for_each(|(member, start)| self.each_scalar(member, offset.wrapping_add(start), visit))
            }),
        }
    }

    /// Room for one scalar.
    #[inline]
    fn absent_bytes(&self, ty: &Type) -> Bytes {
        Bytes::from_elem(Byte::ABSENT, self.world.platform.layout.size(ty) as usize)
    }

    fn encode(&self, lane: Lane, bytes: &mut [Byte]) {
        let (model, values) = (Byte::of(lane), lane.bits.to_le_bytes());
        for (index, byte) in bytes.iter_mut().enumerate() {
            *byte = model.with_value(values.get(index).copied().unwrap_or(0));
        }
        if self.world.platform.layout.big_endian {
            bytes.reverse();
        }
    }

    fn decode(&self, ty: &Type, bytes: &[Byte]) -> Lane {
        let layout = &self.world.platform.layout;
        let Some(&first) = bytes.first() else { return Lane::default() };
        let Lane { mut state, mut provenance, .. } = first.lane();
        if !bytes.iter().all(|byte| byte.is_like(first)) {
            let lanes = || bytes.iter().map(|byte| byte.lane());
            state = lanes().map(|lane| lane.state).max().unwrap_or_default();
            if state == State::Undef && lanes().any(|lane| lane.is_defined()) {
                state = State::Unknown;
            }
            // What is left of a pointer that was partly overwritten says nothing of where the whole points.
            if lanes().any(|lane| lane.provenance != provenance) {
                provenance = Provenance::MIXED;
            }
        }
        if state != State::Defined {
            return Lane::in_state(state);
        }
        let append = |bits: u128, byte: &Byte| bits << 8 | u128::from(byte.value());
        let bits = if layout.big_endian { bytes.iter().fold(0, append) } else { bytes.iter().rev().fold(0, append) };
        // LangRef leaves open what the padding of a type such as `i1` does.
        let has_padding = bits > mask(layout.bits(ty) as u32);
        if has_padding { Lane::UNKNOWN } else { Lane { provenance, ..Lane::of(bits) } }
    }

    /// Reads one scalar into `found`, which starts absent. Bytes that nothing has touched are made up to suit `ty`.
    fn read_bytes(&mut self, at: Location, ty: &Type, found: &mut [Byte]) -> Flow<()> {
        if !self.run.written.fill(at.address, found) {
            return Ok(());
        }
        if matches!(at.pointer.provenance.object(), ObjectId::Alloca(index) if !self.is_byval(index)) {
            found.iter_mut().for_each(|byte| *byte = byte.or(Byte::in_state(State::Undef)));
        } else if self.world.initial.fill(at.address, found) {
            let mut first = self.absent_bytes(ty);
            self.first_touch(at, ty, &mut first)?;
            for (found, first) in found.iter_mut().zip(&mut first) {
                (*found, *first) = if found.is_absent() { (*first, *first) } else { (*found, Byte::ABSENT) };
            }
            self.world.initial.write(at.address, &first);
        }
        Ok(())
    }

    /// Whether an alloca is the copy of an argument. Those are made first.
    pub(super) fn is_byval(&self, index: u16) -> bool {
        let params = &self.run.program.function.params;
        usize::from(index) < params.iter().filter(|param| param.attrs.marks.contains(crate::ir::Marks::BYVAL)).count()
    }

    fn first_touch(&mut self, at: Location, ty: &Type, bytes: &mut [Byte]) -> Flow<()> {
        let object = self.object(at.pointer).copied();
        let constant = object
            .and_then(|object| Some((object.variable.filter(|it| it.constant)?.initializer.as_ref()?, object.address)));
        if let Some((initializer, start)) = constant {
            for (offset, byte) in (at.address - start..).zip(bytes) {
                *byte = self.initial_byte(initializer, offset)?;
            }
        } else {
            // What was in memory before a kernel started is as much the host's as its arguments are.
            let platform = self.world.platform;
            let from_host = || {
                platform.assumption(Assumed::KernelArgument).filter(|_| platform.is_kernel(self.run.program.function))
            };
            let behind = ty.space().and_then(|_| self.assumed_behind(at).or_else(|| Some(from_host()?.0)));
            let lane = self.world.inputs.scalar(
                ty,
                &mut self.world.inputs.rng(at.address),
                Wish { behind, ..Wish::default() },
            );
            self.note(|world| {
                format!("{ty} at {} = {}", world.describe_address(at.address), world.describe(ty, &[lane]))
            });
            self.encode(lane, bytes);
        }
        Ok(())
    }

    /// The space that the target assumes for a flat pointer which is loaded from `at`.
    fn assumed_behind(&self, at: Location) -> Option<u32> {
        let home = at.pointer.provenance.home().map(|home| self.world.map[home].number);
        // A pipeline may merge casts, and so see a read-only space that the pointer only passed through.
        let spaces =
            self.world.platform.target.spaces.iter().filter(|space| space.read_only).map(|space| Some(space.number));
        [Some(at.space), home]
            .into_iter()
            .chain(spaces.filter(|_| self.world.cautious && at.pointer.provenance.is_read_only()))
            .find_map(|space| Some(self.world.platform.assumption(Assumed::LoadedFrom(space?))?.0))
    }

    fn initial_byte(&mut self, constant: &'a Operand, offset: u64) -> Flow<Byte> {
        let layout = &self.world.platform.layout;
        let padding = Byte::in_state(State::Undef);
        let (ty, offset) = match (&constant.value, layout.member_at(&constant.ty, offset)) {
            (Value::Members(members), Some(index)) => {
                return self.initial_byte(&members[index as usize], offset - layout.offset(&constant.ty, index));
            }
            (Value::Bits(0), Some(_)) => return Ok(Byte::in_state(State::Defined)),
            (Value::Bits(_), Some(index)) => (constant.ty.scalar(), offset - layout.offset(&constant.ty, index)),
            _ if constant.ty.member_count().is_some() => return Ok(padding),
            _ => (&constant.ty, offset),
        };
        let (lane, mut bytes) = (self.lane(constant, 0)?, self.absent_bytes(ty));
        self.encode(lane, &mut bytes);
        Ok(bytes.get(offset as usize).copied().unwrap_or(padding))
    }

    fn read(&mut self, at: Location, ty: &Type) -> Flow<Lanes> {
        let mut lanes = Lanes::new();
        self.each_scalar(ty, 0, &mut |machine, scalar, offset| {
            let mut bytes = machine.absent_bytes(scalar);
            machine.read_bytes(at.offset(offset), scalar, &mut bytes)?;
            let lane = machine.decode(scalar, &bytes);
            if let Type::Ptr(space) = scalar {
                machine.check_assumption(at, *space, lane)?;
            }
            lanes.push(lane);
            Ok(())
        })?;
        Ok(lanes)
    }

    fn check_assumption(&self, at: Location, space: u32, loaded: Lane) -> Flow<()> {
        let applies = self.run.is_original && space == self.world.platform.flat() && loaded.is_defined();
        let assumed =
            applies.then(|| self.assumed_behind(at)).flatten().and_then(|assumed| self.world.map.place(assumed));
        match assumed.map(|place| self.world.map.to_specific(place, loaded.bits as u64)) {
            Some(None) => Err(Stop::Undefined("a loaded pointer is not where the target assumes")),
            _ => Ok(()),
        }
    }

    fn write(&mut self, at: Location, ty: &Type, lanes: &[Lane]) -> Flow<()> {
        let mut lanes = lanes.iter();
        self.each_scalar(ty, 0, &mut |machine, scalar, offset| {
            let lane = lanes.next().copied().unwrap_or(Lane::UNKNOWN);
            machine.run.contested = machine.run.contested.or(lane.contested);
            let mut bytes = machine.absent_bytes(scalar);
            machine.encode(lane, &mut bytes);
            machine.run.written.write(at.address.wrapping_add(offset), &bytes);
            Ok(())
        })
    }

    /// Records a volatile or atomic access as an event.
    fn announce(&mut self, inst: &'a Inst, at: &[Location], size: u64, values: &[Lane]) -> Flow<()> {
        let is_atomic = inst.op.access().is_some_and(|access| !access.ordering.is_empty());
        let addresses = || at.iter().map(|at| at.lane());
        match (inst.is_volatile(), self.world.cautious) {
            (true, true) if addresses().any(|lane| !self.world.exposed(lane).is_defined()) => {
                return Err(Stop::Unknown(Reason::VolatileAlloca));
            }
            // Another pipeline may merge atomics, or weaken those that no other thread can see.
            (false, cautious) if cautious || !is_atomic => {}
            _ => {
                _ = self.run.record(self.world, inst, addresses().chain([Lane::of(size)]).chain(values.iter().copied()))
            }
        }
        Ok(())
    }

    pub(super) fn load(&mut self, inst: &'a Inst, access: &Access) -> Flow<Lanes> {
        let at = self.locate_operand(&inst.args[0], &inst.ty, access, Use::Read)?;
        self.announce(inst, &[at], self.world.platform.layout.size(&inst.ty), &[])?;
        self.read(at, &inst.ty)
    }

    pub(super) fn store(&mut self, inst: &'a Inst, access: &Access) -> Flow<()> {
        let (ty, value) = (&inst.args[0].ty, self.value(&inst.args[0])?);
        let at = self.locate_operand(&inst.args[1], ty, access, Use::Write)?;
        self.announce(inst, &[at], self.world.platform.layout.size(ty), &value)?;
        self.write(at, ty, &value)
    }

    pub(super) fn atomic(&mut self, inst: &'a Inst, access: &Access) -> Flow<Lanes> {
        let ty = &inst.args[1].ty;
        let operands = self.values(&inst.args[1..])?;
        let at = self.locate_operand(&inst.args[0], ty, access, Use::Write)?;
        self.announce(inst, &[at], self.world.platform.layout.size(ty), &operands)?;
        let mut old = self.read(at, ty)?;
        let width = self.world.platform.layout.bits(ty.scalar()) as u32;
        let new = match (&inst.op, &old[..], &operands[..]) {
            (Op::AtomicRmw(name, _), ..) => old
                .iter()
                .zip(&operands)
                .map(|(old, operand)| self.modify(name, width, *old, *operand))
                .collect::<Flow<Lanes>>()?,
            (_, &[found], &[expected, replacement]) => {
                let equal = arithmetic::icmp(
                    Predicate::Eq,
                    Flags::empty(),
                    width,
                    self.world.exposed(found),
                    self.world.exposed(expected),
                );
                old.push(equal);
                smallvec![if self.used(equal, "a `cmpxchg` of poison or undef")? == 1 { replacement } else { found }]
            }
            _ => return Err(Stop::Unknown(Reason::VectorCmpxchg)),
        };
        self.write(at, ty, &new)?;
        Ok(old)
    }

    fn modify(&self, name: &str, width: u32, old: Lane, operand: Lane) -> Flow<Lane> {
        let binary = |op, a, b| arithmetic::binary(op, Flags::empty(), width, a, b);
        let keep_if = |predicate| {
            Ok(arithmetic::select(arithmetic::icmp(predicate, Flags::empty(), width, old, operand), old, operand))
        };
        match name {
            "xchg" => Ok(operand),
            "nand" => binary(Binary::Xor, binary(Binary::And, old, operand)?, Lane::of(mask(width))),
            "max" => keep_if(Predicate::Sgt),
            "min" => keep_if(Predicate::Slt),
            "umax" => keep_if(Predicate::Ugt),
            "umin" => keep_if(Predicate::Ult),
            _ => name.parse().map_or_else(
                |_| Ok(self.made_up(name, &Type::Int(width), &[old, operand], 0)),
                |op| binary(op, old, operand),
            ),
        }
    }

    /// `memcpy`, `memmove` and `memset`.
    pub(super) fn bulk(&mut self, inst: &'a Inst, intrinsic: Intrinsic, args: &[Lanes]) -> Flow<()> {
        let first = |index: usize| args[index].first().copied().unwrap_or(Lane::UNKNOWN);
        let len = match self.used(first(2), "a length is poison or undef")? {
            0 => return Ok(()),
            len @ ..=MAX_BULK => len as u64,
            _ => return Err(Stop::Unknown(Reason::LargeCopy)),
        };
        self.spend(len / 4)?;
        let locate = |machine: &mut Self, index: usize, purpose| {
            machine.locate(first(index), inst.args[index].ty.space().unwrap_or_default(), len, 1, purpose)
        };
        let to = locate(self, 0, Use::Write)?;
        let mut bytes = vec![Byte::ABSENT; len as usize];
        if let Intrinsic::MemSet { .. } = intrinsic {
            self.announce(inst, &[to], len, &[first(1)])?;
            self.run.contested = self.run.contested.or(first(1).contested);
            bytes.fill(Byte::of(first(1)));
        } else {
            let from = locate(self, 1, Use::Read)?;
            if intrinsic != Intrinsic::MemMove && (1..len).contains(&from.address.abs_diff(to.address)) {
                return Err(Stop::Undefined("a `memcpy` between ranges that overlap"));
            }
            self.announce(inst, &[to, from], len, &[])?;
            for (offset, word) in (0..).step_by(8).zip(bytes.chunks_mut(8)) {
                self.read_bytes(from.offset(offset), &Type::Int(8 * word.len() as u32), word)?;
            }
        }
        self.run.written.write(to.address, &bytes);
        let inline = matches!(intrinsic, Intrinsic::MemCpy { inline: true } | Intrinsic::MemSet { inline: true });
        self.run.bulk_calls.push(BulkCall { range: (to.address, len), inline, at: self.run.at });
        Ok(())
    }

    /// Masked loads and stores, gathers and scatters.
    pub(super) fn masked(&mut self, inst: &'a Inst, args: &[Lanes]) -> Flow<Lanes> {
        let (index, last) = (inst.addresses()[0], args.len() - 1);
        let (purpose, mask, data) = if index == 0 { (Use::Read, last - 1, last) } else { (Use::Write, last, 0) };
        // Before 22 the alignment is an argument. From then on it is an attribute of the address.
        let attribute = inst.call().map_or(0, |call| call.arg_attrs[index].align);
        let align =
            if mask == index + 2 { args[index + 1].first().map_or(0, |align| align.bits as u64) } else { attribute };
        let (element, space) = (inst.args[data].ty.scalar(), inst.args[index].ty.space().unwrap_or_default());
        let size = self.world.platform.layout.size(element);
        let mut values = args[data].clone();
        for (lane, enabled) in args[mask].iter().enumerate() {
            if !enabled.is_defined() {
                return Err(Stop::Unknown(Reason::UndefinedMask));
            } else if self.used(*enabled, "")? == 0 {
                continue;
            }
            let at = match args[index][..] {
                [base] if inst.args[index].ty.vector_len().is_none() => {
                    let span = (lane as u64 + 1) * size;
                    self.locate(base, space, span, align, purpose)?.offset(span - size)
                }
                ref pointers => {
                    self.locate(pointers.get(lane).copied().unwrap_or(Lane::UNKNOWN), space, size, align, purpose)?
                }
            };
            match purpose {
                Use::Read => values[lane] = self.read(at, element)?[0],
                Use::Write => self.write(at, element, &values[lane..=lane])?,
            }
        }
        Ok(if purpose == Use::Read { values } else { Lanes::new() })
    }

    pub(super) fn bitcast(&mut self, from: &Type, to: &Type, lanes: Lanes) -> Flow<Lanes> {
        if lane_count(to)? == lanes.len() {
            return Ok(lanes);
        }
        let layout = &self.world.platform.layout;
        let is_plain = |ty: &Type| matches!(layout.bits(ty.scalar()), bits @ 8..=128 if bits % 8 == 0);
        if !is_plain(from) || !is_plain(to) || layout.bits(from) != layout.bits(to) {
            return Ok(smallvec![Lane::UNKNOWN; lane_count(to)?]);
        }
        let contested = lanes.iter().find_map(|lane| lane.contested);
        let size = layout.size(from.scalar()) as usize;
        let mut bytes = vec![Byte::ABSENT; size * lanes.len()];
        lanes.iter().zip(bytes.chunks_mut(size)).for_each(|(lane, bytes)| self.encode(*lane, bytes));
        Ok(bytes
            .chunks(layout.size(to.scalar()) as usize)
            .map(|bytes| self.decode(to.scalar(), bytes).contest(contested))
            .collect())
    }
}
