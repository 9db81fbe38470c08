//! Calls: what attributes promise, the intrinsics that the model knows, and stand-ins for all other functions.

use std::hash::{Hash, Hasher};

use itertools::Itertools;
use rustc_hash::FxHasher;
use smallvec::smallvec;

use super::callee::CalleeFacts;
use super::inputs::Wish;
use super::memory::Byte;
use super::provenance::ObjectId;
use super::value::{Lane, Lanes, State, lane_count, scalar_types};
use super::{Flow, Machine, Stop, arithmetic};
use crate::ir::{Attrs, Call, Callee, Flags, Inst, Intrinsic, Marks, Predicate, Type};
use crate::model::Reason;

/// How much of an `alloca` a callee is taken to read and write.
const REACH: u64 = 64;

impl<'a> Machine<'a, '_> {
    /// Applies the attributes of an argument or a result.
    pub(super) fn promise(&mut self, attrs: &Attrs, ty: &Type, lanes: &mut [Lane]) -> Flow<()> {
        if self.world.cautious && attrs.marks.intersects(Marks::UNCHECKED_PROMISE | Marks::NOALIAS) {
            return Err(Stop::Unknown(Reason::UncheckedAttribute));
        }
        for lane in lanes {
            if ty.space().is_some() && lane.is_defined() {
                let misaligned = attrs.align != 0 && lane.bits % u128::from(attrs.align) != 0;
                *lane = lane.poison_if(misaligned || (attrs.marks.contains(Marks::NONNULL) && lane.bits == 0));
            }
            let must_be_defined = attrs.marks.contains(Marks::NOUNDEF) || attrs.dereferenceable > 0;
            self.run.contested = self.run.contested.or(lane.contested.filter(|_| must_be_defined));
            if must_be_defined && lane.state == State::Unknown {
                return Err(Stop::Unknown(Reason::UnknownPromisedValue));
            } else if must_be_defined && !lane.is_defined() {
                return Err(Stop::Undefined("poison or undef where an attribute forbids it"));
            } else if attrs.dereferenceable > 0 && lane.provenance.object() == ObjectId::Null {
                return Err(Stop::Undefined("null where an attribute promises memory"));
            }
        }
        Ok(())
    }

    pub(super) fn call(&mut self, inst: &'a Inst, call: &'a Call) -> Flow<Lanes> {
        let mut args = std::mem::take(&mut self.run.operands);
        args.clear();
        let result = self.pass(inst, call, &mut args).and_then(|()| self.call_with(inst, call, &args));
        self.run.operands = args;
        result
    }

    /// Adds a call's operands to `args`, with their attributes applied.
    fn pass(&mut self, inst: &'a Inst, call: &'a Call, args: &mut Vec<Lanes>) -> Flow<()> {
        for (index, operand) in inst.args.iter().enumerate() {
            let lanes = args.push_mut(self.value(operand)?);
            if let Some(attrs) = call.arg_attrs.get(index).filter(|attrs| attrs.promise_something()) {
                // On a masked access it is the alignment of the lanes that are enabled.
                let is_masked = !inst.addresses().is_empty() && !call.intrinsic.is_some_and(Intrinsic::is_bulk_memory);
                let attrs = Attrs { align: if is_masked { 0 } else { attrs.align }, ..attrs.clone() };
                self.promise(&attrs, &operand.ty, lanes)?;
            }
        }
        Ok(())
    }

    fn call_with(&mut self, inst: &'a Inst, call: &'a Call, args: &[Lanes]) -> Flow<Lanes> {
        let (arguments, facts) = (&args[..call.arg_attrs.len()], self.callee_facts(inst, call));
        let target = facts.target;
        let pointer = || arguments.first().and_then(|lanes| lanes.first()).copied().unwrap_or(Lane::UNKNOWN);
        let is_known =
            call.intrinsic.is_some() || target.is_some_and(|target| target.tests.is_some() || target.casts_or_null);
        if is_known && !call.bundles.is_empty() {
            self.announce_bundles(inst, call, args)?;
        }
        if let Some(space) = target.and_then(|target| target.points_into) {
            let inside = self.test_space(space, self.world.as_address(&inst.args[0].ty, pointer()))?;
            if self.used(inside, "an intrinsic is given poison or undef")? == 0 {
                return Err(Stop::Undefined("an intrinsic is given a pointer into the wrong memory"));
            }
        }
        let mut result = match (call.intrinsic, target) {
            (Some(intrinsic), _) => self.intrinsic(inst, intrinsic, arguments)?,
            (_, Some(target)) if let Some(space) = target.tests => smallvec![self.test_space(space, pointer())?],
            (_, Some(target)) if target.casts_or_null => smallvec![self.cast_or_null(inst, pointer())?],
            _ => self.unknown_call(inst, call, args, &facts)?,
        };
        if call.return_attrs.promise_something() {
            self.promise(&call.return_attrs, &inst.ty, &mut result)?;
        }
        Ok(result)
    }

    /// An operand bundle gives its call effects that the machine does not know, so it has to survive.
    fn announce_bundles(&mut self, inst: &'a Inst, call: &Call, args: &[Lanes]) -> Flow<()> {
        if call.intrinsic == Some(Intrinsic::Assume) || self.world.cautious {
            return if self.world.cautious { Err(Stop::Unknown(Reason::BundleOnIntrinsic)) } else { Ok(()) };
        }
        let bundled = inst.args.iter().zip(args).skip(call.arg_attrs.len());
        let world = &*self.world;
        let values = bundled.flat_map(|(operand, lanes)| lanes.iter().map(|lane| world.as_address(&operand.ty, *lane)));
        self.run.record(world, inst, values);
        Ok(())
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
            Intrinsic::Trap => return Err(Stop::Unknown(Reason::Trap)),
            Intrinsic::Hint => {}
        }
        Ok(smallvec![Lane::UNKNOWN; lane_count(&inst.ty)?])
    }

    fn lifetime(&mut self, start: bool, pointer: Lane) -> Flow<()> {
        let ObjectId::Alloca(index) = pointer.provenance.object() else {
            return Err(Stop::Unknown(Reason::LifetimeOfOtherObject));
        };
        let Some(object) = self.run.allocas.get_mut(usize::from(index)) else { return Ok(()) };
        let was_dead = !std::mem::replace(&mut object.live, start);
        let (address, size) = (object.address, object.size);
        if start && was_dead {
            self.spend(size / 16)?;
            self.run.written.write(address, &vec![Byte::in_state(State::Undef); size as usize]);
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

    fn unknown_call(&mut self, inst: &'a Inst, call: &'a Call, args: &[Lanes], facts: &CalleeFacts) -> Flow<Lanes> {
        self.check_callee(call, args, facts)?;
        facts.support?;
        let result: Lanes = if facts.is_pure {
            let values: Lanes = facts.seen(self.world, inst, args).collect();
            let types = scalar_types(&inst.ty)?;
            types.iter().enumerate().map(|(lane, ty)| self.made_up(&facts.stem, ty, &values, lane)).collect()
        } else {
            self.run.unknown_calls += 1;
            let escapes = |lane: &&Lane| {
                matches!(lane.provenance.object(), ObjectId::Alloca(_)) && lane.is_defined() && lane.contested.is_none()
            };
            let mut reachable = Vec::new();
            if !self.run.allocas.is_empty() {
                let allocas = args.iter().flatten().filter(escapes).unique_by(|lane| lane.provenance.object());
                reachable.extend(allocas.filter_map(|lane| self.escape(*lane)));
            }
            self.run.record(self.world, inst, facts.seen(self.world, inst, args)).reachable = reachable;
            if matches!(inst.ty, Type::Void) {
                return Ok(Lanes::new());
            }
            let mut rng = self.world.inputs.rng((self.run.unknown_calls, facts.stem.as_str()));
            self.world.inputs.value(&inst.ty, &mut rng, Wish::default())?
        };
        if !result.is_empty() {
            self.note(|world| format!("a call of @{} returns {}", call.name(), world.describe(&inst.ty, &result)));
        }
        Ok(result)
    }

    fn check_callee(&mut self, call: &Call, args: &[Lanes], facts: &CalleeFacts) -> Flow<()> {
        let mut is_data = facts.is_variable;
        if let (Callee::Pointer, Some(&pointer)) = (&call.callee, args.last().and_then(|lanes| lanes.first())) {
            let bits = self.used(pointer, "a call through poison or undef")?;
            is_data = bits == 0
                || self.world.map.place_of(bits as u64).size.is_some()
                || self
                    .object(pointer)
                    .is_some_and(|object| object.variable.is_some() || !pointer.provenance.is_read_only());
            if self.world.cautious && pointer.provenance.object() != ObjectId::Outside {
                return Err(Stop::Unknown(Reason::CalleeMayBeIdentified));
            }
        }
        match facts.pipeline_may {
            _ if is_data => Err(Stop::Undefined("a call of null or of data")),
            Some(reason) if self.world.cautious => Err(Stop::Unknown(reason)),
            _ => Ok(()),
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
            let unknown = Byte::in_state(State::Unknown);
            self.run.written.write(object.address, &vec![unknown; object.size.min(1 << 12) as usize]);
            return None;
        }
        let mut found = vec![Byte::ABSENT; object.size.min(REACH) as usize];
        self.run.written.fill(object.address, &mut found);
        let is_set = |byte: &Byte| !byte.is_absent() && byte.lane().state != State::Undef;
        let mut rng = self.world.inputs.rng(("set by a callee", object.address));
        let filler = (0..).map(|offset| Byte::of(Lane::of(if offset % 8 == 0 { rng.u8(..4) } else { 0 })));
        let is_copy = matches!(pointer.provenance.object(), ObjectId::Alloca(index) if self.is_byval(index));
        let stays = |byte: &Byte| is_set(byte) || is_copy && byte.is_absent();
        let filled: Vec<Byte> =
            found.iter().zip(filler).map(|(byte, filler)| if stays(byte) { *byte } else { filler }).collect();
        self.run.written.write(object.address, &filled);
        let seen = |byte: &Byte| Lane {
            state: if is_set(byte) { byte.lane().state } else { State::Undef },
            ..Lane::of(byte.value())
        };
        Some((object.address, found.iter().map(seen).collect()))
    }
}
