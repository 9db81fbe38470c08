//! Makes up arguments, untouched memory and the results of unknown calls.
//!
//! Each value is a pure function of the input's number and of a key that says what is asked for, so that both sides get
//! the same. The first inputs are benign. Later ones are chosen to hurt.

use std::hash::{BuildHasher, Hash};

use fastrand::Rng;
use rustc_hash::FxBuildHasher;

use super::Flow;
use super::provenance::{ObjectId, Provenance};
use super::value::{Lane, Lanes, scalar_types};
use crate::ir::{Type, mask};
use crate::model::platform::{AddressMap, Place, Platform};

const BENIGN_INPUTS: u64 = 3;

/// Callers' buffers lie this far apart, from the start of each window.
const SLOT: u64 = 0x4000;
const SLOTS: u64 = 60;

/// Where global memory is used from. Part of it is lost if a pointer is cut to 32 bits.
const GLOBAL_ORIGIN: u64 = 0x10_1000_0000;

#[derive(Clone, Copy)]
pub struct Inputs<'a> {
    pub platform: &'a Platform,
    pub map: &'a AddressMap,
    pub number: u64,
    /// The integers that the function compares with.
    pub landmarks: &'a [u128],
}

/// What is known of a pointer that is to be made up.
#[derive(Clone, Copy, Default)]
pub struct Wish {
    /// Its position among the arguments.
    pub argument: Option<u64>,
    /// The space that a flat pointer is in.
    pub behind: Option<u32>,
    /// It is not null, shares no memory, and has room around it.
    pub proper: bool,
    pub align: u64,
}

/// The flat address at which things are put in a space.
pub fn origin(map: &AddressMap, place: &Place) -> u64 {
    if place.size.is_some() { place.base } else { map.to_flat(map.flat(), GLOBAL_ORIGIN.into()) }
}

impl Inputs<'_> {
    pub fn rng(&self, key: impl Hash) -> Rng {
        Rng::with_seed(FxBuildHasher.hash_one((self.number, key)))
    }

    /// Whether a value should be one that hurts. Most are not, so that the run stays defined.
    fn hurts(&self, rng: &mut Rng) -> bool {
        self.number >= BENIGN_INPUTS && rng.u8(..8) < [2, 4, 6][self.number as usize % 3]
    }

    pub fn value(&self, ty: &Type, rng: &mut Rng, wish: Wish) -> Flow<Lanes> {
        Ok(match ty {
            Type::Void => Lanes::new(),
            _ if ty.member_count().is_none() => Lanes::from_buf([self.scalar(ty, rng, wish)]),
            _ => {
                let of_lane = |lane: u64| Wish { argument: wish.argument.map(|position| position + 7 * lane), ..wish };
                (0..).zip(scalar_types(ty)?).map(|(lane, ty)| self.scalar(ty, rng, of_lane(lane))).collect()
            }
        })
    }

    pub fn scalar(&self, ty: &Type, rng: &mut Rng, wish: Wish) -> Lane {
        match ty {
            Type::Ptr(space) => self.pointer(*space, rng, wish),
            Type::Int(1) if wish.argument.is_some() && self.number < 2 => Lane::of(self.number == 0),
            Type::Int(1) => Lane::of(rng.bool()),
            Type::Int(bits) => Lane::of(self.integer(*bits, rng, wish) & mask(*bits)),
            Type::Float(float) => Lane::of(rng.u128(..) & mask(float.bits())),
            _ => Lane::of(rng.u32(..)),
        }
    }

    fn integer(&self, bits: u32, rng: &mut Rng, wish: Wish) -> u128 {
        if !self.hurts(rng) {
            // An argument is more often a bound, and a call's result an index.
            return match (wish.argument, self.number % 3) {
                (Some(_), 0) => 8,
                (Some(_), _) => rng.u128(1..6) << rng.u8(..3),
                (None, 0) => rng.u128(1..3),
                (None, 1) => rng.u128(..4),
                (None, _) => rng.u128(..16),
            };
        }
        match rng.u8(..8) {
            0 => 0,
            1 => u128::MAX << rng.u8(..6),
            2 => 1 << rng.u32(..bits.min(128)),
            3 => (1u128 << [12, 31, 32, bits.min(128) - 1][rng.usize(..4)]) - rng.u128(..2),
            4 => rng.u128(..),
            _ => rng.choice(self.landmarks).map_or(1, |landmark| landmark.wrapping_add_signed(rng.i128(-1..=1))),
        }
    }

    fn pointer(&self, space: u32, rng: &mut Rng, wish: Wish) -> Lane {
        let Some(own) = self.map.place(space) else { return Lane::of(rng.u16(1..)) };
        let home = match wish.behind.and_then(|behind| self.map.place(behind)) {
            _ if space != self.platform.flat() => own,
            Some(behind) => behind,
            None => self.any_home(rng),
        };
        let start = origin(self.map, home);
        let size = home.size.unwrap_or(1 << 28);
        // Read-only memory has slots of its own, since a program must not write to it by another name.
        let slot = |index: u64| (1 + index % SLOTS + if home.read_only { SLOTS + 1 } else { 0 }) * SLOT % size;
        let spread = slot(wish.argument.unwrap_or_else(|| rng.u64(16..SLOTS)));
        let offset = match if wish.proper || !self.hurts(rng) { u8::MAX } else { rng.u8(..10) } {
            0..=2 => {
                let provenance = Provenance::new(ObjectId::Null, None, false);
                return if own.null_returns { Lane { provenance, ..Lane::of(own.null) } } else { Lane::of(own.null) };
            }
            3 | 4 if !home.read_only || home.size.is_some() => 0,
            5 if !home.read_only || home.size.is_some() => size - [1, 2, 16, 16][rng.usize(..4)],
            6 if !home.read_only || home.size.is_some() => size / 2,
            7 => slot(0) + rng.u64(..2) * 4,
            8 => spread + rng.u64(1..64) * 4,
            _ => spread,
        };
        let aligned = |offset: u64| start.wrapping_add(offset) & !wish.align.saturating_sub(1);
        let candidates = [offset, offset.wrapping_sub(1), offset + 16, spread].map(aligned);
        let address = candidates.into_iter().find(|address| self.map.contains(home, *address)).unwrap_or(0);
        let provenance = Provenance::new(ObjectId::Outside, Some(home.id), home.read_only);
        Lane { provenance, ..Lane::of(self.map.to_specific(own, address).unwrap_or(own.null)) }
    }

    /// A space for a generic pointer to be in: global memory at first, then any that can be cast.
    fn any_home(&self, rng: &mut Rng) -> &Place {
        // Every other input has all generic pointers in one space, so that each space gets its turn early.
        let index = if self.number % 2 == 1 { self.number as usize / 2 } else { rng.usize(..) };
        let windows = &self.map.behind_flat;
        windows
            .get(index % (windows.len() + 1))
            .filter(|_| self.number > 0)
            .map_or(self.map.global(), |id| &self.map[*id])
    }
}
