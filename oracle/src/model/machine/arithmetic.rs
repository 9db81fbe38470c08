//! Integer operations on one lane, with the poison and undefined behaviour that LangRef gives each.

use super::provenance::{ObjectId, Provenance};
use super::value::{Contested, Lane, State};
use super::{Flow, Stop};
use crate::ir::{Binary, Cast, Flags, Predicate, mask, sign_extend};
use crate::model::Reason;

pub fn binary(op: Binary, flags: Flags, width: u32, a: Lane, b: Lane) -> Flow<Lane> {
    if width > 128 {
        return Err(Stop::Unknown(Reason::WideInteger));
    }
    let (x, y) = (a.bits, b.bits);
    let (sx, sy) = (sign_extend(x, width), sign_extend(y, width));
    let is_signed_division = matches!(op, Binary::SDiv | Binary::SRem);
    if is_signed_division || matches!(op, Binary::UDiv | Binary::URem) {
        let may_overflow = is_signed_division && sy == -1 && (!a.is_defined() || x == 1 << (width - 1));
        match b.state {
            State::Unknown => return Err(Stop::Unknown(Reason::UnknownDivisor)),
            State::Defined if may_overflow && a.state == State::Unknown => {
                return Err(Stop::Unknown(Reason::UnknownDividend));
            }
            State::Defined if y != 0 && !may_overflow => {}
            _ => return Err(Stop::Undefined("a division by zero, or one that overflows")),
        }
    }
    if let Some(undefined) = Lane::undefined_result(a, b) {
        return Ok(undefined);
    }
    if matches!(op, Binary::Shl | Binary::LShr | Binary::AShr) && y >= width.into() {
        return Ok(Lane::POISON);
    }
    let exact_unsigned = |exact: Option<u128>| exact.is_some_and(|value| value <= mask(width));
    let exact_signed = |exact: Option<i128>| exact.is_some_and(|value| sign_extend(value as u128, width) == value);
    let (bits, unsigned_ok, signed_ok) = match op {
        Binary::Add => (x.wrapping_add(y), exact_unsigned(x.checked_add(y)), exact_signed(sx.checked_add(sy))),
        Binary::Sub => (x.wrapping_sub(y), x >= y, exact_signed(sx.checked_sub(sy))),
        Binary::Mul => (x.wrapping_mul(y), exact_unsigned(x.checked_mul(y)), exact_signed(sx.checked_mul(sy))),
        Binary::Shl => (x << y, (x << y & mask(width)) >> y == x, sign_extend(x << y, width) >> y == sx),
        Binary::LShr => (x >> y, true, true),
        Binary::AShr => ((sx >> y) as u128, true, true),
        Binary::UDiv => (x / y, true, true),
        Binary::SDiv => ((sx / sy) as u128, true, true),
        Binary::URem => (x % y, true, true),
        Binary::SRem => ((sx % sy) as u128, true, true),
        Binary::And => (x & y, true, true),
        Binary::Or => (x | y, true, true),
        Binary::Xor => (x ^ y, true, true),
    };
    let inexact = || match op {
        Binary::UDiv => x % y != 0,
        Binary::SDiv => sx % sy != 0,
        _ => x & mask(y.min(128) as u32) != 0,
    };
    let poisoned = (flags.contains(Flags::NUW) && !unsigned_ok)
        || (flags.contains(Flags::NSW) && !signed_ok)
        || (flags.contains(Flags::EXACT) && inexact())
        || (flags.contains(Flags::DISJOINT) && x & y != 0);
    let is_distance = op == Binary::Sub && a.provenance == b.provenance;
    let provenance = if is_distance { Provenance::NONE } else { a.provenance.merge(b.provenance) };
    Ok(Lane { bits: bits & mask(width), provenance, ..a }.contest(b.contested).poison_if(poisoned))
}

pub fn holds(predicate: Predicate, width: u32, x: u128, y: u128) -> bool {
    let order = if predicate.is_signed() { sign_extend(x, width).cmp(&sign_extend(y, width)) } else { x.cmp(&y) };
    match predicate {
        Predicate::Eq => order.is_eq(),
        Predicate::Ne => order.is_ne(),
        Predicate::Ult | Predicate::Slt => order.is_lt(),
        Predicate::Ule | Predicate::Sle => order.is_le(),
        Predicate::Ugt | Predicate::Sgt => order.is_gt(),
        Predicate::Uge | Predicate::Sge => order.is_ge(),
    }
}

pub fn icmp(predicate: Predicate, flags: Flags, width: u32, a: Lane, b: Lane) -> Lane {
    Lane::undefined_result(a, b).unwrap_or_else(|| {
        let signs_differ = (sign_extend(a.bits, width) < 0) != (sign_extend(b.bits, width) < 0);
        let result = Lane::of(holds(predicate, width, a.bits, b.bits)).contest(a.contested).contest(b.contested);
        // InstCombine compares two pointers in place of their integers.
        let is_null = |lane: Lane| lane.bits == 0 && lane.provenance.object() == ObjectId::Null;
        let result =
            result.contest((!predicate.is_equality() && (is_null(a) || is_null(b))).then_some(Contested::NullOrdering));
        result.poison_if(flags.contains(Flags::SAMESIGN) && signs_differ)
    })
}

/// `trunc`, `zext` or `sext`. The casts between pointers and integers resize as `trunc` and `zext` do.
pub fn resize(cast: Cast, flags: Flags, from: u32, to: u32, lane: Lane) -> Lane {
    let signed = sign_extend(lane.bits, from);
    let bits = if cast == Cast::SExt { signed as u128 } else { lane.bits } & mask(to);
    match lane.state {
        State::Defined if to > 128 && cast == Cast::SExt => Lane::UNKNOWN,
        State::Defined => Lane { bits, ..lane }.poison_if(
            (flags.contains(Flags::NNEG) && signed < 0)
                || (flags.contains(Flags::NUW) && bits != lane.bits)
                || (flags.contains(Flags::NSW) && sign_extend(bits, to) != signed),
        ),
        State::Undef if to > from || !flags.is_empty() => Lane::UNKNOWN,
        _ => lane,
    }
}

pub fn select(condition: Lane, if_true: Lane, if_false: Lane) -> Lane {
    match condition.state {
        State::Defined => if condition.bits == 1 { if_true } else { if_false }.contest(condition.contested),
        State::Poison => Lane::POISON,
        _ => Lane::UNKNOWN,
    }
}
