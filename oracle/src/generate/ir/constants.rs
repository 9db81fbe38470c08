//! Constant pointers, from `null` to nested expressions, in the forms that each release still has.

use super::builder::{Builder, LANES};
use super::{Swarm, variable_name};
use crate::ir::{Binary, Cast, Flags, Inst, Op, Operand, Predicate, Type, Value};

const DEPTH: u32 = 3;

/// Addresses in no window: small, past 32 bits, and all ones.
const ADDRESSES: [i128; 5] = [0x1000, 0x100_0000_0040, 0x2000_0040, -1, 8];

impl Builder<'_, '_> {
    /// Any constant of a flat type, if the case has any.
    pub fn constant(&mut self, ty: &Type) -> Option<Operand> {
        self.constant_within(ty, DEPTH, false)
    }

    /// A constant that points into a variable, if the case has variables.
    pub fn named_constant(&mut self, ty: &Type) -> Option<Operand> {
        self.constant_within(ty, DEPTH, true)
    }

    fn constant_within(&mut self, ty: &Type, depth: u32, named: bool) -> Option<Operand> {
        let unnamed = |features| !named && self.has(features);
        let can_be_named = ty.space().is_some_and(|space| self.has_variables(space));
        let nested = depth > 0 && self.has(Swarm::CONSTANT_EXPRESSIONS) && can_be_named;
        let offers = [
            unnamed(Swarm::NULLS),
            unnamed(Swarm::UNDEFS),
            unnamed(Swarm::INTEGER_CONSTANTS),
            self.has(Swarm::VARIABLES) && can_be_named,
            nested,
        ];
        let kind = self.dice.pick_any((0..offers.len()).filter(|kind| offers[*kind]))?;
        let is_flat = ty.space() == Some(self.platform.flat());
        Some(match kind {
            0 if !is_flat && self.dice.one_in(2) => Operand::expr(Inst::cast(
                Cast::AddrSpaceCast,
                Operand::zero(self.flat().repeated(ty.vector_len())),
                ty.clone(),
            )),
            0 => Operand::zero(ty.clone()),
            1 => Operand::new(ty.clone(), self.dice.pick(&[Value::Undef, Value::Poison])),
            _ if ty.vector_len().is_some() => {
                let members = (0..LANES).map(|_| self.constant_within(ty.scalar(), depth.saturating_sub(1), named));
                Operand::members(ty.clone(), members.collect::<Option<_>>()?)
            }
            2 => Operand::expr(Inst::cast(
                Cast::IntToPtr,
                Operand::int(self.word(), self.dice.pick(&ADDRESSES)),
                ty.clone(),
            )),
            3 => self.variable_address(ty),
            _ => self.expression(ty, depth - 1, named),
        })
    }

    fn has_variables(&self, space: u32) -> bool {
        self.platform.space(space).is_none_or(|facts| facts.variables)
    }

    fn variable_address(&mut self, ty: &Type) -> Operand {
        let space = match ty.space() {
            Some(space) if *ty != self.flat() || self.sometimes(Swarm::GENERIC_SOURCES, 3) => space,
            _ => Some(self.writable_space()).filter(|space| self.has_variables(*space)).unwrap_or(self.platform.flat()),
        };
        let value = if self.has_variables(space) { Value::Global(variable_name(space)) } else { Value::Bits(0) };
        let address = Operand::new(Type::Ptr(space), value);
        if address.ty == *ty { address } else { Operand::expr(Inst::cast(Cast::AddrSpaceCast, address, ty.clone())) }
    }

    /// A constant carries no risk, so it is in a read-only space only if the whole case is.
    fn writable_space(&mut self) -> u32 {
        Some(self.space())
            .filter(|space| !self.platform.space(*space).is_some_and(|it| it.read_only))
            .unwrap_or(self.main)
    }

    fn inner(&mut self, ty: &Type, depth: u32, named: bool) -> Operand {
        self.constant_within(ty, depth, named).unwrap_or_else(|| self.variable_address(ty))
    }

    fn expression(&mut self, ty: &Type, depth: u32, named: bool) -> Operand {
        let other = if *ty == self.flat() { Type::Ptr(self.writable_space()) } else { self.flat() };
        let inst = match self.dice.below(8) {
            0..=2 => {
                let args = vec![self.inner(ty, depth, named), Operand::int(Type::Int(64), self.dice.pick(&[1, 2, 8]))];
                let flags = if self.sometimes(Swarm::GEP_FLAGS, 2) { Flags::INBOUNDS } else { Flags::empty() };
                Inst { flags, ..Inst::new(ty.clone(), Op::Gep(Type::Int(64)), args) }
            }
            // The last release with `select` and `icmp` as expressions.
            3 if self.until(16) => {
                let compared = vec![self.variable_address(ty), self.inner(ty, depth, false)];
                let condition = Operand::expr(Inst::new(Type::BOOL, Op::ICmp(Predicate::Ult), compared));
                Inst::new(
                    ty.clone(),
                    Op::Select,
                    vec![condition, self.inner(ty, depth, named), self.inner(ty, depth, named)],
                )
            }
            4 | 5 if self.has(Swarm::ROUND_TRIPS) => {
                let from = if !named && self.dice.one_in(2) { other } else { ty.clone() };
                let mut integer =
                    Operand::expr(Inst::cast(Cast::PtrToInt, self.inner(&from, depth, named), self.word()));
                let ops: &[Binary] = if self.until(17) {
                    &[Binary::Xor, Binary::Add, Binary::And, Binary::Or]
                } else {
                    &[Binary::Xor, Binary::Add]
                };
                if self.dice.one_in(3) {
                    let op = self.dice.pick(ops);
                    let other = Operand::int(self.word(), if op == Binary::And { -16 } else { 8 });
                    integer = Operand::expr(Inst::new(self.word(), Op::Binary(op), vec![integer, other]));
                }
                Inst::cast(Cast::IntToPtr, integer, ty.clone())
            }
            _ => {
                let inner = self.inner(&other, depth, named);
                // LLVM has no cast of a cast among its constants: its parser merges the two.
                let is_cast = matches!(&inner.value, Value::Expr(expr) if expr.op == Op::Cast(Cast::AddrSpaceCast));
                let source = if is_cast { inner.parts()[0].clone() } else { inner };
                if source.ty == *ty {
                    return source;
                }
                Inst::cast(Cast::AddrSpaceCast, source, ty.clone())
            }
        };
        Operand::expr(inst)
    }

    /// A constant pointer in a specific space, if the case has any.
    pub fn specific_constant(&mut self, ty: &Type) -> Option<Operand> {
        let named = !self.dice.one_in(4);
        self.constant_within(ty, 1, named)
    }
}
