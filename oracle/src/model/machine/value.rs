//! Values. A vector or an aggregate is the flat list of its scalars, its lanes.

use smallvec::SmallVec;

use super::provenance::Provenance;
use super::{Flow, Stop};
use crate::ir::Type;
use crate::model::Reason;

/// The most scalars that one value may have.
const MAX_LANES: u64 = 4096;

pub type Lanes = SmallVec<[Lane; 1]>;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Lane {
    pub bits: u128,
    pub state: State,
    pub provenance: Provenance,
    /// The first contested operation that went into it.
    pub contested: Option<Contested>,
}

/// In the order in which one overrides another when they are combined.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, strum::VariantArray)]
pub enum State {
    #[default]
    Defined,
    Undef,
    /// The machine does not know it, as with arithmetic on `undef`. It is evidence of nothing, on either side.
    Unknown,
    Poison,
}

/// The operations that the pass takes for granted, and on which upstream has not settled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Contested {
    GepLeavesWindow,
    NullArithmetic,
    NullBetweenSpaces,
    NullMasking,
    NullOrdering,
    NullSpaceTest,
}

impl Lane {
    pub const POISON: Self = Self::in_state(State::Poison);
    pub const UNKNOWN: Self = Self::in_state(State::Unknown);

    pub const fn in_state(state: State) -> Self {
        Self { bits: 0, state, provenance: Provenance::NONE, contested: None }
    }

    pub fn of(bits: impl Into<u128>) -> Self {
        Self { bits: bits.into(), ..Self::default() }
    }

    pub fn is_defined(&self) -> bool {
        self.state == State::Defined
    }

    /// The result of an operation on `a` and `b`, unless both are defined.
    pub fn undefined_result(a: Self, b: Self) -> Option<Self> {
        let state = a.state.max(b.state);
        (state != State::Defined).then(|| Self::in_state(state.max(State::Unknown)))
    }

    pub fn poison_if(self, poisoned: bool) -> Self {
        if poisoned { Self { state: State::Poison, ..self } } else { self }
    }

    /// Adds a contested operation that went into it, unless it has one already. A mere cast gives way to what is done with it.
    pub fn contest(self, contested: Option<Contested>) -> Self {
        let earlier = self.contested.filter(|it| *it != Contested::NullBetweenSpaces);
        Self { contested: earlier.or(contested).or(self.contested), ..self }
    }
}

#[inline(always)]
pub fn copy(lanes: &[Lane]) -> Lanes {
    if let [lane] = lanes { Lanes::from_buf([*lane]) } else { Lanes::from_slice(lanes) }
}

pub fn lane_count(ty: &Type) -> Flow<usize> {
    /// `budget` also bounds the work on types that are large but empty.
    fn count(ty: &Type, budget: &mut u64) -> Option<u64> {
        *budget = budget.checked_sub(1)?;
        match ty {
            Type::Void => Some(0),
            Type::Vector(len, _) => Some((*len).into()),
            Type::Array(len @ ..=MAX_LANES, element) => count(element, budget)?.max(1).checked_mul(*len),
            Type::Array(..) => None,
            Type::Struct(structure) => {
                structure.fields.iter().try_fold(0u64, |sum, field| sum.checked_add(count(field, budget)?))
            }
            _ => Some(1),
        }
    }
    if ty.member_count().is_none() {
        return Ok(usize::from(*ty != Type::Void));
    }
    let lanes = count(ty, &mut (2 * MAX_LANES)).filter(|lanes| *lanes <= MAX_LANES);
    lanes.map(|lanes| lanes as usize).ok_or(Stop::Unknown(Reason::LargeValue))
}

/// The range of lanes that a path into an aggregate leads to.
pub fn member_lanes(mut ty: &Type, path: &[u64]) -> Flow<std::ops::Range<usize>> {
    let mut start = 0;
    for &index in path {
        let member = |index| ty.member(index).ok_or(Stop::Unknown(Reason::NoSuchMember));
        start += match ty {
            Type::Struct(_) => (0..index).try_fold(0, |sum, earlier| Ok(sum + lane_count(member(earlier)?)?))?,
            _ => lane_count(member(index)?)?.saturating_mul(index as usize),
        };
        ty = member(index)?;
    }
    Ok(start..start.saturating_add(lane_count(ty)?))
}

/// The type of each lane of a value.
pub fn scalar_types(ty: &Type) -> Flow<SmallVec<[&Type; 4]>> {
    fn collect<'t>(ty: &'t Type, into: &mut SmallVec<[&'t Type; 4]>) {
        match ty.member_count() {
            Some(count) => (0..count).filter_map(|index| ty.member(index)).for_each(|member| collect(member, into)),
            None if *ty == Type::Void => {}
            None => into.push(ty),
        }
    }
    let mut types = SmallVec::with_capacity(lane_count(ty)?);
    collect(ty, &mut types);
    Ok(types)
}
