//! Operations on one lane of a pointer, and the objects that pointers are based on.
//!
//! This is also where a value becomes contested.

use super::inputs::origin;
use super::memory::Object;
use super::provenance::{ObjectId, Provenance};
use super::value::{Contested, Lane, State};
use super::{Flow, Machine, Stop, arithmetic};
use crate::ir::{Cast, Flags, Inst, Predicate, Type, Value, mask, sign_extend};
use crate::model::Reason;
use crate::model::platform::Place;

/// Where variables and allocas start within a window, past the callers' buffers.
const VARIABLES: u64 = 0x20_0000;
const ALLOCAS: u64 = 0x90_0000;

/// Objects start at multiples of this, and at least this far apart.
const OBJECT_ALIGN: u64 = 256;

impl<'a> Machine<'a, '_> {
    pub(super) fn place(&self, space: u32) -> Flow<&'a Place> {
        self.world.map.place(space).ok_or(Stop::Unknown(Reason::NoSuchSpace))
    }

    /// The constant `null`, which is an ordinary address in a space whose real null is another.
    pub(super) fn null_constant(&self, space: u32) -> Lane {
        let is_real = self.world.map.place(space).is_none_or(|place| place.is_null(0));
        let object = if is_real { ObjectId::Null } else { ObjectId::Outside };
        Lane { provenance: Provenance::new(object, None, false), ..Lane::of(0u8) }
    }

    /// The window that a pointer at `address` has to stay in.
    pub(super) fn home(&self, pointer: Lane, place: &'a Place, address: u64) -> &'a Place {
        let map = self.world.map;
        let is_flat = map.is_flat(place);
        match pointer.provenance.home().map(|home| &map[home]) {
            // Bits that were read or converted as a pointer of another space say nothing of this one.
            Some(home) if is_flat || home.id == place.id || (home.size.is_some() && map.encloses(place, home)) => home,
            None if is_flat => map.place_of(address),
            _ => place,
        }
    }

    fn is_at_home(&self, pointer: Lane, place: &'a Place) -> bool {
        let address = self.world.map.to_flat(place, pointer.bits);
        self.world.map.contains(self.home(pointer, place, address), address)
    }

    pub(super) fn object(&self, pointer: Lane) -> Option<&Object<'a>> {
        match pointer.provenance.object() {
            ObjectId::Variable(index) => self.world.variable_objects.get(usize::from(index)),
            ObjectId::Alloca(index) => self.run.allocas.get(usize::from(index)),
            _ => None,
        }
    }

    /// Puts an object after `last`, or at `start` within `home`.
    fn allocate(&self, home: &Place, start: u64, last: Option<&Object>, size: u64, align: u64) -> Flow<u64> {
        let map = self.world.map;
        let free = last.map_or(origin(map, home).wrapping_add(start), |last| last.address + last.size + OBJECT_ALIGN);
        let address = free.checked_next_multiple_of(align.max(OBJECT_ALIGN));
        let room = if start == VARIABLES && home.size.is_some() { ALLOCAS } else { 1 << 29 };
        let fits = |end: u64| map.contains(home, end) && end - origin(map, home) < room;
        address.filter(|address| address.checked_add(size).is_some_and(fits)).ok_or(Stop::Unknown(Reason::LargeObject))
    }

    fn pointer_to(&self, space: u32, home: &Place, address: u64, object: ObjectId, read_only: bool) -> Flow<Lane> {
        let bits =
            self.world.map.to_specific(self.place(space)?, address).ok_or(Stop::Unknown(Reason::ObjectOutsideSpace))?;
        Ok(Lane { provenance: Provenance::new(object, Some(home.id), read_only), ..Lane::of(bits) })
    }

    pub(super) fn alloca(&mut self, space: u32, size: u64, align: u64) -> Flow<Lane> {
        let platform = self.world.platform;
        let home = match platform.target.stack {
            _ if space != platform.flat() => self.place(space)?,
            Some(stack) if stack != space => self.place(stack)?,
            _ => self.world.map.global(),
        };
        let last = self.run.allocas.iter().rev().find(|object| self.world.map.contains(home, object.address));
        let address = self.allocate(home, ALLOCAS, last, size, align)?;
        let index = u16::try_from(self.run.allocas.len()).map_err(|_| Stop::OutOfFuel)?;
        self.run.allocas.push(Object { address, size, live: true, variable: None });
        self.pointer_to(space, home, address, ObjectId::Alloca(index), false)
    }

    /// The address of a global variable or a function.
    pub(super) fn symbol(&mut self, name: &'a str, space: u32) -> Flow<Lane> {
        if let Some(known) = self.world.variables.get(name) {
            return Ok(*known);
        }
        let (map, layout) = (self.world.map, &self.world.platform.layout);
        let variable = self.world.programs.iter().find_map(|program| program.symbols.variables.get(name));
        let home = if space == self.world.platform.flat() { map.global() } else { self.place(space)? };
        // An array of no elements stands for memory whose size is set at launch.
        let size = variable
            .map_or(1, |variable| Some(layout.stride(&variable.ty)).filter(|size| *size > 0).unwrap_or(1 << 16));
        let objects = &self.world.variable_objects;
        let last = objects
            .iter()
            .rev()
            .find(|object| object.address.wrapping_sub(origin(map, home)) < home.size.unwrap_or(1 << 29));
        let address = self.allocate(home, VARIABLES, last, size, variable.map_or(0, |variable| variable.align))?;
        let index = u16::try_from(objects.len()).map_err(|_| Stop::Unknown(Reason::TooManyVariables))?;
        let read_only = home.read_only || variable.is_none_or(|variable| variable.constant);
        let pointer = self.pointer_to(space, home, address, ObjectId::Variable(index), read_only)?;
        self.world.variable_objects.push(Object { address, size, live: true, variable });
        self.world.variables.insert(name, pointer);
        self.note(|world| format!("@{name} = {}", world.describe(&Type::Ptr(space), &[pointer])));
        Ok(pointer)
    }

    pub(super) fn address_space_cast(&self, from: u32, to: u32, pointer: Lane) -> Flow<Lane> {
        let (map, source, destination) = (self.world.map, self.place(from)?, self.place(to)?);
        if !pointer.is_defined() {
            return Ok(pointer);
        } else if pointer.bits > u64::MAX.into() {
            // Of a fat pointer, only the offset into one buffer is modelled.
            return Ok(Lane::UNKNOWN);
        }
        let is_astray = source.size.is_some_and(|size| pointer.bits >= size.into()) && !source.is_null(pointer.bits);
        if is_astray && self.run.is_original && pointer.contested.is_none() {
            // No target says where the cast takes an offset that is past its window.
            return Ok(Lane::UNKNOWN);
        }
        let is_fat = |space: u32| !self.world.platform.layout.is_integral(space);
        let came_from = pointer.provenance.home().map(|home| map[home].number);
        if map.is_flat(source) && came_from != Some(to) && (is_fat(to) || came_from.is_some_and(is_fat)) {
            // No target says which flat address a fat pointer has, so all that is known is that it comes back.
            return Ok(Lane::UNKNOWN);
        }
        let address = map.to_flat(source, pointer.bits);
        let bits = map.to_specific(destination, address).filter(|_| self.world.platform.can_cast(from, to));
        let specific = if map.is_flat(destination) { source } else { destination };
        let provenance = Provenance::new(
            if address == 0 { ObjectId::Null } else { pointer.provenance.object() },
            Some(self.home(pointer, specific, address).id),
            pointer.provenance.is_read_only() || source.read_only || destination.read_only,
        );
        // Only null can go through flat from one space to another that has no cast from it.
        let came_from = came_from.filter(|_| address == 0 && map.is_flat(source));
        let is_between =
            came_from.is_some_and(|space| space != from && space != to && !self.world.platform.can_cast(space, to));
        let cast = Lane { bits: bits.unwrap_or(0), provenance, ..pointer }.poison_if(bits.is_none());
        Ok(cast.contest(is_between.then_some(Contested::NullBetweenSpaces)))
    }

    pub(super) fn pointer_to_integer(&self, cast: Cast, space: u32, width: u32, pointer: Lane) -> Lane {
        let layout = &self.world.platform.layout;
        let from = if cast == Cast::PtrToAddr { layout.index_bits(space) } else { layout.pointer_bits(space) };
        if !layout.is_integral(space) && pointer.state != State::Poison {
            return Lane::UNKNOWN;
        }
        let mut integer = self.world.exposed(Lane { bits: pointer.bits & mask(from), ..pointer });
        // A bare address gives no right to the pointer's object, but something else may.
        if cast == Cast::PtrToAddr && integer.is_defined() && integer.provenance.object() != ObjectId::Null {
            integer.provenance = Provenance::MIXED;
        }
        arithmetic::resize(cast, Flags::empty(), from, width, integer)
    }

    pub(super) fn integer_to_pointer(&self, width: u32, space: u32, integer: Lane) -> Lane {
        let layout = &self.world.platform.layout;
        let mut pointer =
            arithmetic::resize(Cast::IntToPtr, Flags::empty(), width, layout.pointer_bits(space), integer);
        let map = self.world.map;
        match map.place(space) {
            _ if !pointer.is_defined() => {}
            _ if !layout.is_integral(space) => return Lane::UNKNOWN,
            Some(place) if place.is_null(pointer.bits) => {
                pointer.provenance =
                    Provenance::new(ObjectId::Null, pointer.provenance.home(), pointer.provenance.is_read_only())
            }
            _ if pointer.provenance.object() == ObjectId::Null => return pointer.contest(Some(Contested::NullMasking)),
            // No target says what a pointer into global memory is worth that has the address of another window.
            Some(place) if place.size.is_none() && !map.is_flat(place) && !map.contains(place, pointer.bits as u64) => {
                return Lane::UNKNOWN;
            }
            // The integer may come from another pointer than its address does, as with `p` for `q + (p - q)`.
            Some(place)
                if !self.run.is_original && self.object(pointer).is_none() && !self.is_at_home(pointer, place) =>
            {
                pointer.provenance = Provenance::MIXED
            }
            _ => {}
        }
        pointer
    }

    pub(super) fn mask_pointer(&self, space: u32, pointer: Lane, bits: Lane, width: u32) -> Flow<Lane> {
        let place = self.place(space)?;
        let is_placed = self.world.cautious && self.object(pointer).is_some();
        Ok(Lane::undefined_result(pointer, bits).or(is_placed.then_some(Lane::UNKNOWN)).unwrap_or_else(|| {
            // Before 18 a mask could be narrower than the index, and was extended with zeros.
            let kept = bits.bits & mask(width) | !mask(self.world.platform.layout.index_bits(space));
            let mut masked = Lane { bits: pointer.bits & kept, ..pointer }.contest(bits.contested);
            // As a cast has it, so that a cast more or less changes nothing.
            if masked.bits == 0 && place.size.is_none() {
                masked.provenance =
                    Provenance::new(ObjectId::Null, masked.provenance.home(), masked.provenance.is_read_only());
            }
            masked.contest(place.is_null(pointer.bits).then_some(Contested::NullMasking))
        }))
    }

    pub(super) fn compare_pointers(&self, predicate: Predicate, flags: Flags, space: u32, a: Lane, b: Lane) -> Lane {
        let is_null = |pointer: Lane| self.world.map.place(space).is_some_and(|place| place.is_null(pointer.bits));
        let orders_null = !predicate.is_equality() && (is_null(a) || is_null(b));
        let layout = &self.world.platform.layout;
        let width = if layout.is_integral(space) { layout.pointer_bits(space) } else { layout.index_bits(space) };
        let result = arithmetic::icmp(predicate, flags, width, self.world.exposed(a), self.world.exposed(b));
        result.contest(orders_null.then_some(Contested::NullOrdering))
    }

    /// Whether a flat pointer is in `space`. Null counts as global, as on the hardware.
    pub(super) fn test_space(&self, space: u32, pointer: Lane) -> Flow<Lane> {
        let (place, address) = (self.place(space)?, pointer.bits as u64);
        Ok(Lane::undefined_result(pointer, pointer).unwrap_or_else(|| {
            let inside = if address == 0 { place.size.is_none() } else { self.world.map.contains(place, address) };
            Lane::of(inside).contest(pointer.contested).contest((address == 0).then_some(Contested::NullSpaceTest))
        }))
    }

    pub(super) fn gep(&mut self, inst: &'a Inst, mut stepped: &'a Type, lane: usize) -> Flow<Lane> {
        let layout = &self.world.platform.layout;
        let space = inst.ty.space().unwrap_or_default();
        let mut pointer = self.lane(&inst.args[0], lane)?;
        let mut total = 0i128;
        for (position, operand) in inst.args[1..].iter().enumerate() {
            let mut index = self.lane(operand, lane)?;
            let mut width = operand.ty.int_bits().unwrap_or(64);
            let no_member = Stop::Unknown(Reason::UnknownTypeInGep);
            let scale = match stepped {
                Type::Other(_) => return Err(no_member),
                _ if position == 0 => layout.stride(stepped),
                Type::Struct(_) => {
                    let Value::Bits(field) = operand.value else { return Err(no_member) };
                    (index.bits, width) = (layout.offset(stepped, field as u64).into(), 65);
                    stepped = stepped.member(field as u64).ok_or(no_member)?;
                    1
                }
                _ => {
                    stepped = stepped.member(0).ok_or(no_member)?;
                    layout.stride(stepped)
                }
            };
            pointer = match Lane::undefined_result(pointer, index) {
                Some(undefined) => undefined,
                None => self.advance(
                    inst.flags,
                    space,
                    pointer.contest(index.contested),
                    (index.bits, width),
                    scale,
                    &mut total,
                )?,
            };
        }
        Ok(pointer)
    }

    /// One step of a GEP: `index`, with its width, times `scale`. `total` sums the steps.
    fn advance(
        &self,
        flags: Flags,
        space: u32,
        pointer: Lane,
        index: (u128, u32),
        scale: u64,
        total: &mut i128,
    ) -> Flow<Lane> {
        let (map, place) = (self.world.map, self.place(space)?);
        let width = place.index_bits;
        let wide = sign_extend(index.0, index.1);
        let exact = sign_extend(wide as u128, width).wrapping_mul(scale.into());
        if wide == 0 || scale == 0 {
            return Ok(pointer);
        }
        if pointer.provenance.object() == ObjectId::Mixed && flags.contains(Flags::INBOUNDS) {
            return Ok(Lane::UNKNOWN);
        }
        let offset = sign_extend(exact as u128, width);
        *total += offset;
        let low = pointer.bits & mask(width);
        let moved = low as i128 + offset;
        let bits = pointer.bits & !mask(width) | moved as u128 & mask(width);
        let fits = |value: i128| sign_extend(value as u128, width) == value;
        let wraps = moved as u128 > mask(width);
        let signed_ok = fits(wide) && fits(exact) && fits(*total) && !wraps;
        let unsigned_offset = (wide as u128 & mask(width)) * u128::from(scale);
        let unsigned_ok = (index.1 <= width || index.0 <= mask(width)) && unsigned_offset <= mask(width) - low;

        let (from, to) = (map.to_flat(place, pointer.bits), map.to_flat(place, bits));
        let home = self.home(pointer, place, from);
        // No object is larger than half of what its own space can index.
        let within_reach = |distance: i128| sign_extend(distance as u128, home.index_bits) == distance;
        let stays = !wraps
            && fits(wide)
            && map.contains(home, from)
            && map.contains(home, to)
            && within_reach(exact)
            && within_reach(*total);
        let in_object = self.object(pointer).is_none_or(|object| object.holds(from, 0) && object.holds(to, 0));
        let null_is_valid = self.run.program.function.traits.contains(crate::ir::Traits::NULL_IS_VALID) && from == 0;
        let poisoned = (flags.intersects(Flags::INBOUNDS | Flags::NUSW) && !signed_ok)
            || (flags.contains(Flags::NUW) && !unsigned_ok)
            || (flags.contains(Flags::INBOUNDS) && !(stays && in_object) && !null_is_valid);
        let contested = match pointer.provenance.object() {
            _ if from == 0 => Some(Contested::NullArithmetic),
            ObjectId::Null => None,
            // Something else took it out of its window, and answers for that.
            _ if !map.contains(home, from) => None,
            // One window can lie inside another.
            _ => (!stays || (place.size.is_none() && map.place_of(from).id != map.place_of(to).id))
                .then_some(Contested::GepLeavesWindow),
        };
        let object = if from == 0 { ObjectId::Null } else { pointer.provenance.object() };
        let provenance = Provenance::new(object, Some(home.id), pointer.provenance.is_read_only());
        Ok(Lane { bits, provenance, ..pointer }.contest(contested).poison_if(poisoned))
    }
}
