//! Which bits of a pointer an `and`, `or` or `xor` can change, going by the known bits of its other operand.

use super::Graph;
use crate::ir::{Binary, Cast, Flags, Op, Operand, Origin, Value, mask};

/// Less deep than LLVM looks, so that it knows whatever is known here.
const DEPTH: u32 = 4;

#[derive(Clone, Copy)]
struct Known {
    zero: u128,
    one: u128,
    /// No cleverer analysis knows more.
    complete: bool,
}

pub struct Changed {
    pub bits: u128,
    /// Each of `bits` really can change.
    pub certainly: bool,
}

impl<'a> Graph<'a> {
    pub(super) fn changed_bits(&self, op: Binary, other: &'a Operand) -> Changed {
        let known = self.known(other, DEPTH);
        let kept = if op == Binary::And { known.one } else { known.zero };
        Changed { bits: !kept & mask(other.ty.int_bits().unwrap_or(128)), certainly: known.complete }
    }

    fn known(&self, operand: &'a Operand, depth: u32) -> Known {
        let nothing = |complete| Known { zero: 0, one: 0, complete };
        let inst = match (&operand.value, self.origin(operand)) {
            (Value::Bits(bits), _) => return Known { zero: !bits, one: *bits, complete: true },
            (_, Some(Origin::Param(param))) => return nothing(param.attrs.marks.is_empty()),
            (_, Some(Origin::Inst(_, inst))) if depth > 0 && inst.flags == Flags::empty() => inst,
            _ => return nothing(false),
        };
        let of = |index: usize| self.known(&inst.args[index], depth - 1);
        let width = inst.args.first().and_then(|first| first.ty.int_bits()).unwrap_or(128);
        match (&inst.op, inst.args.get(1).map(|second| &second.value)) {
            (Op::Binary(op @ (Binary::And | Binary::Or | Binary::Xor)), second) => {
                let (a, b) = (of(0), of(1));
                // Two variables can be related, as in `xor %x, %x`.
                let complete = a.complete && matches!(second, Some(Value::Bits(_)));
                match op {
                    Binary::And => Known { zero: a.zero | b.zero, one: a.one & b.one, complete },
                    Binary::Or => Known { zero: a.zero & b.zero, one: a.one | b.one, complete },
                    _ => {
                        Known { zero: a.zero & b.zero | a.one & b.one, one: a.zero & b.one | a.one & b.zero, complete }
                    }
                }
            }
            (Op::Binary(op @ (Binary::Shl | Binary::LShr)), Some(&Value::Bits(by))) if by < width.min(128).into() => {
                let a = of(0);
                let shift = |bits: u128| if *op == Binary::Shl { bits << by } else { (bits & mask(width)) >> by };
                Known { zero: !shift(!a.zero), one: shift(a.one), ..a }
            }
            (Op::Cast(Cast::ZExt), _) => {
                let a = of(0);
                Known { zero: a.zero | !mask(width), one: a.one & mask(width), ..a }
            }
            (Op::Cast(Cast::Trunc), _) => of(0),
            _ => nothing(false),
        }
    }
}
