//! What a pointer is based on. It survives a trip through integers and through memory.
//!
//! Every lane and every byte has one, so it is packed into a word.

use crate::model::platform::PlaceId;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Provenance(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ObjectId {
    /// Memory that the caller owns, whose bounds are the window's.
    Outside,
    Null,
    /// More than one pointer went into it.
    Mixed,
    Variable(u16),
    Alloca(u16),
}

// From the lowest bit: the kind of object, two flags, the home, and the object's index.
const KIND: u32 = 7;
const READ_ONLY: u32 = 1 << 3;
const HAS_HOME: u32 = 1 << 4;
const HOME_AT: u32 = 8;
const INDEX_AT: u32 = 16;

impl Provenance {
    /// That of a plain integer.
    pub const NONE: Self = Self(0);
    pub const MIXED: Self = Self(2);

    #[inline]
    pub fn new(object: ObjectId, home: Option<PlaceId>, read_only: bool) -> Self {
        let object = match object {
            ObjectId::Outside => 0,
            ObjectId::Null => 1,
            ObjectId::Mixed => 2,
            ObjectId::Variable(index) => 3 | u32::from(index) << INDEX_AT,
            ObjectId::Alloca(index) => 4 | u32::from(index) << INDEX_AT,
        };
        Self(object | home.map_or(0, |home| HAS_HOME | u32::from(home) << HOME_AT)).read_only_if(read_only)
    }

    #[inline]
    pub fn object(self) -> ObjectId {
        let index = (self.0 >> INDEX_AT) as u16;
        match self.0 & KIND {
            0 => ObjectId::Outside,
            1 => ObjectId::Null,
            2 => ObjectId::Mixed,
            3 => ObjectId::Variable(index),
            _ => ObjectId::Alloca(index),
        }
    }

    /// The window that it has to stay in.
    pub fn home(self) -> Option<PlaceId> {
        (self.0 & HAS_HOME != 0).then_some((self.0 >> HOME_AT) as PlaceId)
    }

    pub fn is_read_only(self) -> bool {
        self.0 & READ_ONLY != 0
    }

    pub fn read_only_if(self, read_only: bool) -> Self {
        if read_only { Self(self.0 | READ_ONLY) } else { self }
    }

    /// That of an integer computed from two others.
    pub fn merge(self, other: Self) -> Self {
        match (self, other) {
            (one, Self::NONE) | (Self::NONE, one) => one,
            _ if self == other => self,
            _ => Self::MIXED,
        }
    }
}

#[cfg(test)]
mod tests {
    use itertools::iproduct;

    use super::ObjectId::*;
    use super::*;

    #[test]
    fn each_part_comes_back_as_it_went_in() {
        let objects = [Outside, Null, Mixed, Variable(0), Variable(u16::MAX), Alloca(1), Alloca(u16::MAX)];
        for (object, home, read_only) in iproduct!(objects, [None, Some(0), Some(PlaceId::MAX)], [false, true]) {
            let packed = Provenance::new(object, home, read_only);
            assert_eq!((packed.object(), packed.home(), packed.is_read_only()), (object, home, read_only));
        }
    }
}
