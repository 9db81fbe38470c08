//! Calls: what attributes promise, the intrinsics that the model knows, and stand-ins for all other functions.

use std::hash::{Hash, Hasher};

use itertools::Itertools;
use rustc_hash::FxHasher;
use smallvec::smallvec;

use super::inputs::Wish;
use super::memory::Byte;
use super::value::{Lane, Lanes, ObjectId, State, lane_count, scalar_types};
use super::{Flow, Machine, Stop, arithmetic};
use crate::ir::{
    Attrs, Call, Callee, Flags, Inst, Intrinsic, Marks, Predicate, Traits, Type, without_pointer_mangling,
};

/// How much of an `alloca` a callee is taken to read and write.
const REACH: u64 = 64;

impl<'a> Machine<'a, '_> {
    /// Applies the attributes of an argument or a result.
    pub(super) fn promise(&mut self, attrs: &Attrs, ty: &Type, lanes: &mut [Lane]) -> Flow<()> {
        if self.world.cautious && attrs.marks.intersects(Marks::UNCHECKED_PROMISE | Marks::NOALIAS) {
            return Err(Stop::Unknown("an attribute promises what the machine does not check"));
        }
        for lane in lanes {
            if ty.space().is_some() && lane.is_defined() {
                let misaligned = attrs.align != 0 && lane.bits % u128::from(attrs.align) != 0;
                *lane = lane.poison_if(misaligned || (attrs.marks.contains(Marks::NONNULL) && lane.bits == 0));
            }
            let must_be_defined = attrs.marks.contains(Marks::NOUNDEF) || attrs.dereferenceable > 0;
            self.run.contested = self.run.contested.or(lane.contested.filter(|_| must_be_defined));
            if must_be_defined && lane.state == State::Unknown {
                return Err(Stop::Unknown("an attribute promises a value that the machine does not know"));
            } else if must_be_defined && !lane.is_defined() {
                return Err(Stop::Undefined("poison or undef where an attribute forbids it"));
            } else if attrs.dereferenceable > 0 && lane.provenance.object == ObjectId::Null {
                return Err(Stop::Undefined("null where an attribute promises memory"));
            }
        }
        Ok(())
    }

    pub(super) fn call(&mut self, inst: &'a Inst, call: &'a Call) -> Flow<Lanes> {
        let mut args = Vec::with_capacity(inst.args.len());
        for (index, operand) in inst.args.iter().enumerate() {
            let mut lanes = self.value(operand)?;
            if let Some(attrs) = call.arg_attrs.get(index).filter(|attrs| **attrs != Attrs::default()) {
                // On a masked access it is the alignment of the lanes that are enabled.
                let is_masked = !inst.addresses().is_empty() && !call.intrinsic.is_some_and(Intrinsic::is_bulk_memory);
                let attrs = Attrs { align: if is_masked { 0 } else { attrs.align }, ..attrs.clone() };
                self.promise(&attrs, &operand.ty, &mut lanes)?;
            }
            args.push(lanes);
        }
        let arguments = &args[..call.arg_attrs.len()];
        let target = (call.name().starts_with("llvm.") && !arguments.is_empty())
            .then(|| self.world.platform.target.intrinsic(call.name()))
            .flatten();
        let pointer = || arguments.first().and_then(|lanes| lanes.first()).copied().unwrap_or(Lane::UNKNOWN);
        let is_known =
            call.intrinsic.is_some() || target.is_some_and(|target| target.tests.is_some() || target.casts_or_null);
        if is_known && !call.bundles.is_empty() {
            self.announce_bundles(inst, call, &args)?;
        }
        if let Some(space) = target.and_then(|target| target.points_into) {
            let inside = self.test_space(space, self.as_address(&inst.args[0].ty, pointer()))?;
            if self.used(inside, "an intrinsic is given poison or undef")? == 0 {
                return Err(Stop::Undefined("an intrinsic is given a pointer into the wrong memory"));
            }
        }
        let mut result = match (call.intrinsic, target) {
            (Some(intrinsic), _) => self.intrinsic(inst, intrinsic, arguments)?,
            (_, Some(target)) if let Some(space) = target.tests => smallvec![self.test_space(space, pointer())?],
            (_, Some(target)) if target.casts_or_null => smallvec![self.cast_or_null(inst, pointer())?],
            _ => self.unknown_call(inst, call, &args, target.is_some_and(|target| target.pure))?,
        };
        if call.return_attrs != Attrs::default() {
            self.promise(&call.return_attrs, &inst.ty, &mut result)?;
        }
        Ok(result)
    }

    /// An operand bundle gives its call effects that the machine does not know, so it has to survive.
    fn announce_bundles(&mut self, inst: &'a Inst, call: &Call, args: &[Lanes]) -> Flow<()> {
        if call.intrinsic == Some(Intrinsic::Assume) || self.world.cautious {
            return if self.world.cautious { Err(Stop::Unknown("an intrinsic has an operand bundle")) } else { Ok(()) };
        }
        let bundled = inst.args.iter().zip(args).skip(call.arg_attrs.len());
        let values =
            bundled.flat_map(|(operand, lanes)| lanes.iter().map(|lane| self.as_address(&operand.ty, *lane))).collect();
        self.record(inst, values);
        Ok(())
    }

    /// A pointer as the flat address that it stands for. Any other value is unchanged.
    pub(super) fn as_address(&self, ty: &Type, lane: Lane) -> Lane {
        let place = ty.space().and_then(|space| self.world.map.place(space));
        place.map_or(lane, |place| Lane { bits: self.world.map.to_flat(place, lane.bits).into(), ..lane })
    }

    fn cast_or_null(&self, inst: &Inst, pointer: Lane) -> Flow<Lane> {
        let space = inst.ty.space().unwrap_or_default();
        let cast = self.address_space_cast(self.world.platform.flat(), space, pointer)?;
        let null = self.address_space_cast(self.world.platform.flat(), space, Lane::of(0u8))?;
        Ok(arithmetic::select(self.test_space(space, pointer)?, cast, null))
    }

    fn intrinsic(&mut self, inst: &'a Inst, intrinsic: Intrinsic, args: &[Lanes]) -> Flow<Lanes> {
        let pairs = || args[0].iter().copied().zip(args[1].iter().copied());
        match intrinsic {
            Intrinsic::PtrMask => {
                let (space, width) = (inst.ty.space().unwrap_or_default(), inst.args[1].ty.int_bits().unwrap_or(64));
                return pairs().map(|(pointer, bits)| self.mask_pointer(space, pointer, bits, width)).collect();
            }
            Intrinsic::Min { signed } | Intrinsic::Max { signed } => {
                let (less, width) =
                    (if signed { Predicate::Slt } else { Predicate::Ult }, inst.ty.int_bits().unwrap_or(64));
                let pick = |(a, b)| {
                    let is_less = arithmetic::icmp(less, Flags::empty(), width, a, b);
                    if matches!(intrinsic, Intrinsic::Min { .. }) {
                        arithmetic::select(is_less, a, b)
                    } else {
                        arithmetic::select(is_less, b, a)
                    }
                };
                return Ok(pairs().map(pick).collect());
            }
            Intrinsic::Identity => return Ok(args[0].clone()),
            Intrinsic::CompileTimeQuery => {
                return Ok(smallvec![if self.world.cautious { Lane::UNKNOWN } else { Lane::of(0u8) }]);
            }
            Intrinsic::MaskedLoad | Intrinsic::MaskedStore | Intrinsic::Gather | Intrinsic::Scatter => {
                return self.masked(inst, args);
            }
            Intrinsic::MemCpy { .. } | Intrinsic::MemMove | Intrinsic::MemSet { .. } => {
                self.bulk(inst, intrinsic, args)?
            }
            Intrinsic::Assume => {
                if self.used(args[0].first().copied().unwrap_or(Lane::UNKNOWN), "an assumption is poison or undef")?
                    == 0
                {
                    return Err(Stop::Undefined("an assumption is false"));
                }
            }
            Intrinsic::Lifetime { start } => {
                self.lifetime(start, args[args.len() - 1].first().copied().unwrap_or(Lane::UNKNOWN))?
            }
            Intrinsic::Trap => return Err(Stop::Unknown("the function traps")),
            Intrinsic::Hint => {}
        }
        Ok(smallvec![Lane::UNKNOWN; lane_count(&inst.ty)?])
    }

    fn lifetime(&mut self, start: bool, pointer: Lane) -> Flow<()> {
        let ObjectId::Alloca(index) = pointer.provenance.object else {
            return Err(Stop::Unknown("a lifetime marker is not on an `alloca`"));
        };
        let Some(object) = self.run.allocas.get_mut(usize::from(index)) else { return Ok(()) };
        let was_dead = !std::mem::replace(&mut object.live, start);
        let (address, size) = (object.address, object.size);
        if start && was_dead {
            self.spend(size / 16)?;
            self.run.written.write(address, &vec![Byte::of(State::Undef); size as usize], self.run.at);
        }
        Ok(())
    }

    /// Lane number `lane` of an arbitrary but fixed function of `operands`.
    pub(super) fn made_up(&self, name: &str, ty: &Type, operands: &[Lane], lane: usize) -> Lane {
        let mut hasher = FxHasher::default();
        (name, lane).hash(&mut hasher);
        // What poison does to an unknown function is unknown too.
        if self.world.cautious || !operands.iter().all(Lane::is_defined) {
            return Lane::UNKNOWN;
        }
        operands.iter().for_each(|operand| operand.bits.hash(&mut hasher));
        let result = self.world.inputs.scalar(ty, &mut self.world.inputs.rng(hasher.finish()), Wish::default());
        result.contest(operands.iter().find_map(|operand| operand.contested))
    }

    fn unknown_call(&mut self, inst: &'a Inst, call: &'a Call, args: &[Lanes], pure: bool) -> Flow<Lanes> {
        let name = call.name();
        let declared = self.world.programs.iter().filter_map(|program| program.symbols.functions.get(name));
        let traits = declared.fold(Traits::empty(), |traits, more| traits | *more);
        self.check_callee(call, args, traits)?;
        // An intrinsic's pointers may change their space. Another function's are part of its signature.
        let is_intrinsic = name.starts_with("llvm.");
        let mut values = Lanes::with_capacity(args.iter().map(Lanes::len).sum());
        for (operand, lanes) in inst.args.iter().zip(args) {
            lanes
                .iter()
                .for_each(|lane| values.push(if is_intrinsic { self.as_address(&operand.ty, *lane) } else { *lane }));
        }
        let stem = if is_intrinsic && inst.args.iter().any(|it| it.ty.space().is_some()) {
            &without_pointer_mangling(name)
        } else {
            name
        };
        if is_intrinsic {
            self.check_support(inst)?;
        }
        let result: Lanes = if (pure || traits.contains(Traits::WRITES_NOTHING)) && call.bundles.is_empty() {
            scalar_types(&inst.ty)?.iter().enumerate().map(|(lane, ty)| self.made_up(stem, ty, &values, lane)).collect()
        } else {
            self.run.unknown_calls += 1;
            let mut rng = self.world.inputs.rng((self.run.unknown_calls, stem));
            let allocas = args.iter().flatten().filter(|lane| {
                matches!(lane.provenance.object, ObjectId::Alloca(_)) && lane.is_defined() && lane.contested.is_none()
            });
            let reachable =
                allocas.unique_by(|lane| lane.provenance.object).filter_map(|lane| self.escape(*lane)).collect();
            self.record(inst, values).reachable = reachable;
            self.world.inputs.value(&inst.ty, &mut rng, Wish::default())?
        };
        if !result.is_empty() {
            self.note(|world| format!("a call of @{name} returns {}", world.describe(&inst.ty, &result)));
        }
        Ok(result)
    }

    fn check_callee(&mut self, call: &Call, args: &[Lanes], traits: Traits) -> Flow<()> {
        let name = call.name();
        let mut is_data = self.world.programs[0].symbols.variables.contains_key(name);
        if let (Callee::Pointer, Some(&pointer)) = (&call.callee, args.last().and_then(|lanes| lanes.first())) {
            let bits = self.used(pointer, "a call through poison or undef")?;
            is_data = bits == 0
                || self.world.map.place_of(bits as u64).size.is_some()
                || self
                    .object(pointer)
                    .is_some_and(|object| object.variable.is_some() || !pointer.provenance.read_only);
            if self.world.cautious && pointer.provenance.object != ObjectId::Outside {
                return Err(Stop::Unknown("it calls a function that a pipeline may identify"));
            }
        }
        // Reserved names are the libraries', and a target without a file may have all of C's.
        let is_familiar = name.starts_with("llvm.")
            || name.starts_with('_')
            || name == "printf"
            || self.world.platform.target.spaces.is_empty();
        match self.world.cautious {
            _ if is_data => Err(Stop::Undefined("a call of null or of data")),
            true if traits.contains(Traits::DEFINED) => {
                Err(Stop::Unknown("it calls a function that a pipeline may inline"))
            }
            true if is_familiar && !traits.contains(Traits::WRITES_NOTHING) => {
                Err(Stop::Unknown("it calls a function that a pipeline may replace"))
            }
            _ => Ok(()),
        }
    }

    /// Refuses a target's intrinsic in a space that it does not work in.
    fn check_support(&self, inst: &Inst) -> Flow<()> {
        let platform = self.world.platform;
        let Some(known) = inst.call().and_then(|call| platform.target.intrinsic(call.name())) else { return Ok(()) };
        let Some(allowed) = known.spaces.as_ref().filter(|_| !self.run.is_original) else { return Ok(()) };
        let fits = |space: u32| {
            space == platform.flat() || platform.space(space).is_some_and(|it| allowed.contains(&it.number))
        };
        let was_there = |index: usize, ty: &Type| {
            let same = |old: &&Inst| old.call().map(Call::name) == inst.call().map(Call::name);
            self.world.programs[0]
                .function
                .insts()
                .filter(same)
                .any(|old| old.args.get(index).is_some_and(|old| old.ty == *ty))
        };
        let mut movable = (0..)
            .zip(inst.args.iter().zip(&known.call.inst.args))
            .filter(|(_, (_, flat))| flat.ty == Type::Ptr(platform.flat()));
        if movable.all(|(index, (operand, _))| operand.ty.space().is_none_or(fits) || was_there(index, &operand.ty)) {
            Ok(())
        } else {
            Err(Stop::Undefined("an intrinsic is used in a space that does not support it"))
        }
    }

    /// Lets a callee set what is still undefined in the `alloca` that `pointer` is in. Gives the object's address and
    /// the bytes that the callee can read there.
    ///
    /// The result may pass a pointer where the original passes poison. So that this changes nothing that the original
    /// can read, what is set does not depend on the call, and the copy of an argument keeps the caller's bytes.
    fn escape(&mut self, pointer: Lane) -> Option<(u64, Vec<Lane>)> {
        let object = *self.object(pointer)?;
        if self.world.cautious {
            let unknown = Byte::of(State::Unknown);
            self.run.written.write(object.address, &vec![unknown; object.size.min(1 << 12) as usize], self.run.at);
            return None;
        }
        let mut found = vec![Byte::ABSENT; object.size.min(REACH) as usize];
        self.run.written.fill(object.address, &mut found);
        let is_set = |byte: &Byte| !byte.is_absent() && byte.state != State::Undef;
        let mut rng = self.world.inputs.rng(("set by a callee", object.address));
        let filler =
            (0..).map(|offset| Byte { value: if offset % 8 == 0 { rng.u8(..4) } else { 0 }, ..Byte::default() });
        let is_copy = matches!(pointer.provenance.object, ObjectId::Alloca(index) if self.is_byval(index));
        let stays = |byte: &Byte| is_set(byte) || is_copy && byte.is_absent();
        let filled: Vec<Byte> =
            found.iter().zip(filler).map(|(byte, filler)| if stays(byte) { *byte } else { filler }).collect();
        self.run.written.write(object.address, &filled, self.run.at);
        let seen =
            |byte: &Byte| Lane { state: if is_set(byte) { byte.state } else { State::Undef }, ..Lane::of(byte.value) };
        Some((object.address, found.iter().map(seen).collect()))
    }
}
