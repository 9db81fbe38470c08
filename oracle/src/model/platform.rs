//! A target together with a module's datalayout: where each space lies among the flat addresses.
//!
//! All memory has a flat address, even that of a space which cannot be cast to flat. A cast adds or takes away the
//! window's base, so targets that scale or scramble addresses cannot be described.

use std::sync::Arc;

use anyhow::{Result, ensure};
use smol_str::SmolStr;

use super::Release;
use super::target::{Assumed, Assumption, Space, Target};
use crate::ir::{Function, Header, Inst, Layout, Marks, Op, Origin, mask};

#[derive(Clone, Debug)]
pub struct Platform {
    pub target: Arc<Target>,
    pub triple: SmolStr,
    pub datalayout: SmolStr,
    pub layout: Layout,
    /// One for each choice that the target leaves open.
    pub maps: Vec<AddressMap>,
    /// Those of the target's that hold for this triple.
    assumptions: Vec<Assumption>,
}

/// Where the spaces lie under one choice.
#[derive(Clone, Debug)]
pub struct AddressMap {
    /// The target's spaces in order, then global memory as the flat space sees it, then the flat space.
    places: Vec<Place>,
    /// The windows that are not global memory, smallest first.
    carved: Vec<Place>,
    /// Those of them that can be cast to flat.
    pub behind_flat: Vec<PlaceId>,
    /// By space number, for the low numbers that nearly every pointer has.
    by_number: [Option<PlaceId>; 10],
    others_like: Option<PlaceId>,
    flat_mask: u64,
}

/// An index into an [`AddressMap`].
pub type PlaceId = u8;

#[derive(Clone, Debug)]
pub struct Place {
    pub id: PlaceId,
    pub number: u32,
    pub base: u64,
    /// `None` for global memory and for the flat space.
    pub size: Option<u64>,
    pub null: u128,
    pub null_returns: bool,
    pub read_only: bool,
    pub index_bits: u32,
}

impl Platform {
    /// Without a datalayout, that of the target's variant for the triple's architecture.
    pub fn new(target: Arc<Target>, triple: &str, datalayout: Option<&str>) -> Result<Self> {
        let same_arch = |other: &str| other.split('-').next() == triple.split('-').next();
        let variant = target.variants.iter().find(|variant| same_arch(&variant.triple)).or(target.variants.first());
        let datalayout = datalayout.or(variant.map(|variant| &*variant.datalayout)).unwrap_or_default();
        let layout = Layout::parse(datalayout)?;
        ensure!(layout.pointer_bits(target.flat) <= 64, "flat pointers may have at most 64 bits");
        let open = |space: &Space| {
            [space.null.len(), space.null_returns.len(), space.window.as_ref().map_or(0, |it| it.base.len())]
        };
        let choices = target.spaces.iter().flat_map(open).max().unwrap_or(0).max(1);
        let maps = (0..choices).map(|choice| AddressMap::new(&target, &layout, choice)).collect();
        let holds = |it: &&Assumption| it.unless_os.as_ref().is_none_or(|os| triple.split('-').all(|part| part != os));
        let assumptions = target.assumptions.iter().filter(holds).cloned().collect();
        Ok(Self { triple: triple.into(), datalayout: datalayout.into(), layout, maps, assumptions, target })
    }

    pub fn header(&self) -> Header<'_> {
        Header { triple: &self.triple, datalayout: &self.datalayout }
    }

    pub fn flat(&self) -> u32 {
        self.target.flat
    }

    /// A space's facts. One that the target does not list may have another's.
    pub fn space(&self, number: u32) -> Option<&Space> {
        self.target.spaces.get(usize::from(self.maps[0].place(number)?.id))
    }

    pub fn can_cast(&self, from: u32, to: u32) -> bool {
        let allows = |one: u32, other: u32| {
            let lists = |space: &Space| {
                self.space(other).is_some_and(|it| it.number == space.number || space.casts_with.contains(&it.number))
            };
            self.space(one).is_some_and(|space| if other == self.flat() { space.casts_with_flat } else { lists(space) })
        };
        allows(from, to) || allows(to, from)
    }

    /// Whether null is the same under every choice, and survives a cast to the space and back.
    pub fn has_settled_null(&self, number: u32) -> bool {
        let nulls = || self.maps.iter().filter_map(|map| map.place(number));
        nulls().all(|place| place.null_returns && nulls().all(|other| other.null == place.null))
    }

    pub fn is_kernel(&self, function: &Function) -> bool {
        !function.convention.is_empty() && function.convention == self.target.kernel
    }

    /// The space that a flat pointer is in by the target's assumptions, and the first release that has to know it.
    pub fn assumed_space(&self, function: &Function, origin: Origin) -> Option<(u32, Release)> {
        let (ty, kind) = match origin {
            Origin::Param(param) if param.ty.space() == Some(self.flat()) => {
                match (self.is_kernel(function), param.attrs.marks.contains(Marks::BYVAL)) {
                    (true, false) => (&param.ty, Assumed::KernelArgument),
                    (false, true) => (&param.ty, Assumed::ByvalArgument),
                    _ => return None,
                }
            }
            Origin::Inst(_, Inst { op: Op::Alloca(..), ty, .. }) => (ty, Assumed::Alloca),
            Origin::Inst(_, Inst { op: Op::Load(_), ty, args, .. }) => (ty, Assumed::LoadedFrom(args[0].ty.space()?)),
            _ => return None,
        };
        let (space, since) = self.assumption(kind).filter(|_| ty.space() == Some(self.flat()))?;
        // No release has to know it of a vector, or of a `byref` argument, which is in the kernel's argument memory.
        let is_byref = matches!(origin, Origin::Param(param) if param.attrs.marks.contains(Marks::BYREF));
        Some((space, if is_byref || ty.vector_len().is_some() { Release::MAX } else { since }))
    }

    pub fn assumption(&self, kind: Assumed) -> Option<(u32, Release)> {
        self.assumptions.iter().find(|it| it.pointer == kind).map(|it| (it.space, it.since))
    }

    /// A space as people call it, such as `3 (LDS)`.
    pub fn name_space(&self, number: u32) -> String {
        match self.target.space(number) {
            Some(space) => format!("{number} ({})", space.name),
            None if number == self.flat() => format!("{number} (generic)"),
            None => number.to_string(),
        }
    }
}

impl AddressMap {
    fn new(target: &Target, layout: &Layout, choice: usize) -> Self {
        fn chosen<T: Copy>(list: &[T], choice: usize) -> Option<T> {
            list.get(choice.checked_rem(list.len())?).copied()
        }
        let flat_mask = mask(layout.pointer_bits(target.flat)) as u64;
        let plain = |id: usize, number: u32| {
            let index_bits = layout.index_bits(number).min(64);
            Place {
                id: id as PlaceId,
                number,
                base: 0,
                size: None,
                null: 0,
                null_returns: true,
                read_only: false,
                index_bits,
            }
        };
        let place = |(id, space): (usize, &Space)| {
            let pointer_mask = mask(layout.pointer_bits(space.number));
            let window = space.window.as_ref();
            let base = window.and_then(|window| chosen(&window.base, choice)).unwrap_or(0) & flat_mask;
            let room = u64::try_from(pointer_mask.min(u128::from(flat_mask - base)) + 1).unwrap_or(u64::MAX);
            Place {
                base,
                size: window.map(|window| window.size.min(room)),
                null: chosen(&space.null, choice).unwrap_or(0) as u128 & pointer_mask,
                null_returns: chosen(&space.null_returns, choice).unwrap_or(true),
                read_only: space.read_only,
                ..plain(id, space.number)
            }
        };
        let mut places: Vec<Place> = target.spaces.iter().enumerate().map(place).collect();
        let is_carved =
            |id: &PlaceId| target.spaces[usize::from(*id)].window.as_ref().is_some_and(|window| !window.in_global);
        let mut carved: Vec<PlaceId> = (0..places.len() as PlaceId).filter(is_carved).collect();
        carved.sort_by_key(|id| places[usize::from(*id)].size);
        let others_like =
            places.iter().find(|place| Some(place.number) == target.other_spaces_like).map(|place| place.id);
        places.extend([plain(places.len(), target.flat), plain(places.len() + 1, target.flat)]);
        let behind_flat = carved.iter().copied().filter(|id| target.spaces[usize::from(*id)].casts_with_flat).collect();
        let by_number = std::array::from_fn(|number| {
            places.iter().rfind(|place| place.number == number as u32).map(|place| place.id)
        });
        let carved = carved.iter().map(|id| places[usize::from(*id)].clone()).collect();
        Self { places, carved, behind_flat, by_number, others_like, flat_mask }
    }

    #[inline]
    pub fn place(&self, number: u32) -> Option<&Place> {
        // An unlisted space with a low number may be nothing like the others.
        let high =
            || self.places.iter().rfind(|place| place.number == number).map(|place| place.id).or(self.others_like);
        self.by_number.get(number as usize).copied().unwrap_or_else(high).map(|id| &self[id])
    }

    pub fn flat(&self) -> &Place {
        &self.places[self.places.len() - 1]
    }

    pub fn is_flat(&self, place: &Place) -> bool {
        usize::from(place.id) + 1 == self.places.len()
    }

    pub fn global(&self) -> &Place {
        &self.places[self.places.len() - 2]
    }

    /// The smallest window that is not global memory and holds `address`, or else global memory.
    pub fn place_of(&self, address: u64) -> &Place {
        self.carved_at(address).unwrap_or(self.global())
    }

    fn carved_at(&self, address: u64) -> Option<&Place> {
        self.carved.iter().find(|place| address.wrapping_sub(place.base) < place.size.unwrap_or(0))
    }

    /// Whether the byte at a flat address is in a space. Null is in none.
    #[inline]
    pub fn contains(&self, place: &Place, address: u64) -> bool {
        let offset = address.wrapping_sub(place.base);
        match place.size {
            _ if address == 0 => false,
            Some(size) => offset < size && !place.is_null(offset.into()),
            None => self.is_flat(place) || self.carved_at(address).is_none(),
        }
    }

    /// Whether every byte of `inner` is in `outer`.
    pub fn encloses(&self, outer: &Place, inner: &Place) -> bool {
        match inner.size {
            Some(size) => [1, size - 2].iter().all(|offset| self.contains(outer, inner.base.wrapping_add(*offset))),
            None => outer.size.is_none(),
        }
    }

    pub fn to_flat(&self, from: &Place, bits: u128) -> u64 {
        if from.is_null(bits) { 0 } else { from.base.wrapping_add(bits as u64) & self.flat_mask }
    }

    /// `None`, which is poison, if the address is neither null nor in the space.
    pub fn to_specific(&self, to: &Place, address: u64) -> Option<u128> {
        if address == 0 { Some(to.null) } else { self.contains(to, address).then(|| (address - to.base).into()) }
    }
}

impl Place {
    /// Whether a pointer of this space is the one that stands for no memory. It need not be the constant `null`.
    pub fn is_null(&self, bits: u128) -> bool {
        self.null_returns && bits == self.null
    }
}

impl std::ops::Index<PlaceId> for AddressMap {
    type Output = Place;

    fn index(&self, id: PlaceId) -> &Place {
        &self.places[usize::from(id)]
    }
}
