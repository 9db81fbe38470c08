//! Sparse bytes by flat address, and the objects that the function or its module owns.

use rustc_hash::FxHashMap;
use strum::VariantArray;

use super::provenance::Provenance;
use super::value::{Lane, State};
use crate::ir::Variable;

const CHUNK: u64 = 8;

/// Eight bits of a lane, with its state and provenance. They are packed into one word, as memory is copied and compared
/// byte by byte.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Byte(u64);

type Chunk = [Byte; CHUNK as usize];

#[derive(Default)]
pub struct Memory(FxHashMap<u64, Chunk>);

/// A global variable or an `alloca`.
#[derive(Clone, Copy)]
pub struct Object<'a> {
    pub address: u64,
    pub size: u64,
    pub live: bool,
    pub variable: Option<&'a Variable>,
}

/// The parts of a range that lie in one chunk each: the chunk's key, the part's start in it, and its place in the range.
fn pieces(address: u64, len: usize) -> impl Iterator<Item = (u64, usize, std::ops::Range<usize>)> {
    let mut done = 0;
    std::iter::from_fn(move || {
        let at = address.wrapping_add(done as u64);
        let start = (at % CHUNK) as usize;
        let piece = done..len.min(done + CHUNK as usize - start);
        done = piece.end;
        (!piece.is_empty()).then_some((at / CHUNK, start, piece))
    })
}

impl Byte {
    /// One that a memory does not have.
    pub const ABSENT: Self = Self(u64::MAX);

    /// The lowest byte of `lane`.
    pub fn of(lane: Lane) -> Self {
        Self(u64::from(lane.bits as u8) | (lane.state as u64) << 8 | u64::from(lane.provenance.0) << 16)
    }

    pub fn in_state(state: State) -> Self {
        Self::of(Lane::in_state(state))
    }

    /// As a lane of eight bits. It must not be absent.
    #[inline]
    pub fn lane(self) -> Lane {
        let (state, provenance) =
            (State::VARIANTS[usize::from((self.0 >> 8) as u8)], Provenance((self.0 >> 16) as u32));
        Lane { state, provenance, ..Lane::of(self.value()) }
    }

    pub fn value(self) -> u8 {
        self.0 as u8
    }

    pub fn with_value(self, value: u8) -> Self {
        Self(self.0 & !0xff | u64::from(value))
    }

    /// Whether the two differ at most in their values.
    pub fn is_like(self, other: Self) -> bool {
        self.0 >> 8 == other.0 >> 8
    }

    pub fn is_absent(self) -> bool {
        self == Self::ABSENT
    }

    pub fn or(self, other: Self) -> Self {
        if self.is_absent() { other } else { self }
    }
}

impl Memory {
    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// Writes those of `bytes` that are not absent.
    pub fn write(&mut self, address: u64, bytes: &[Byte]) {
        for (key, start, piece) in pieces(address, bytes.len()) {
            let chunk = self.0.entry(key).or_insert([Byte::ABSENT; CHUNK as usize]);
            chunk[start..].iter_mut().zip(&bytes[piece]).for_each(|(slot, byte)| *slot = byte.or(*slot));
        }
    }

    /// Fills those of `bytes` that are missing and that this memory has. Says whether any is still missing.
    pub fn fill(&self, address: u64, bytes: &mut [Byte]) -> bool {
        for (key, start, piece) in pieces(address, bytes.len()) {
            if let Some(chunk) = self.0.get(&key) {
                bytes[piece].iter_mut().zip(&chunk[start..]).for_each(|(slot, byte)| *slot = slot.or(*byte));
            }
        }
        bytes.iter().any(|byte| byte.is_absent())
    }

    pub fn get(&self, address: u64) -> Option<Byte> {
        Some(self.0.get(&(address / CHUNK))?[(address % CHUNK) as usize]).filter(|byte| !byte.is_absent())
    }

    /// The addresses of the chunks that the two memories do not have alike, in no particular order.
    pub fn unlike<'m>(&'m self, other: &'m Self) -> impl Iterator<Item = u64> + 'm {
        let differs = |(key, chunk): &(&u64, &Chunk)| other.0.get(key).is_none_or(|theirs| theirs != *chunk);
        let ours = self.0.iter().filter(differs).map(|(key, _)| key);
        let keys = ours.chain(other.0.keys().filter(|key| !self.0.contains_key(key)));
        keys.flat_map(|key| key * CHUNK..=key * CHUNK + (CHUNK - 1))
    }
}

impl Object<'_> {
    /// Whether `len` bytes from `address` are inside it. With `len` zero, its end counts.
    pub fn holds(&self, address: u64, len: u64) -> bool {
        address.checked_sub(self.address).and_then(|offset| offset.checked_add(len)).is_some_and(|end| end <= self.size)
    }
}
