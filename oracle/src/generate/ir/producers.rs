//! The operations that make a pointer.

use std::sync::Arc;

use super::Swarm;
use super::builder::{Builder, LANES, Risk};
use crate::ir::{Access, Binary, Cast, Flags, Inst, Op, Operand, Type, Value, mangled};
use crate::model::target::Assumed;

impl Builder<'_, '_> {
    /// A constant other than a variable's address may not be dereferenceable.
    fn with_risk_of(&mut self, result: Operand, operands: &[Operand]) -> Operand {
        let mut unnamed = false;
        for operand in operands {
            operand.visit(&mut |part| {
                unnamed |=
                    part.ty.space().is_some() && matches!(part.value, Value::Bits(_) | Value::Undef | Value::Poison)
            });
            unnamed |= matches!(&operand.value, Value::Expr(expr) if expr.op == Op::Cast(Cast::IntToPtr));
        }
        self.mark(result, if unnamed { Risk::Wild } else { Risk::Tame })
    }

    /// A new flat pointer, cast from a specific space.
    pub fn cast_in(&mut self, ty: Type) -> Operand {
        let space = self.space();
        let specific = Type::Ptr(space).repeated(ty.vector_len());
        let is_scalar = ty.vector_len().is_none();
        let source = match self.dice.below(8) {
            5 => self.specific_constant(&specific),
            6 if is_scalar && self.has(Swarm::ALLOCAS) && space == self.platform.layout.alloca_space => {
                Some(self.alloca())
            }
            7 if self.has(Swarm::CALLS) => Some(self.opaque(specific.clone())),
            _ => None,
        };
        let source = source.unwrap_or_else(|| self.variable(specific));
        let result = self.emit(Inst::cast(Cast::AddrSpaceCast, source.clone(), ty));
        let is_stray_read_only = space != self.main && self.platform.space(space).is_some_and(|it| it.read_only);
        let result = self.mark(result, if is_stray_read_only { Risk::Wild } else { Risk::Tame });
        self.with_risk_of(result, &[source])
    }

    pub fn new_cast(&mut self) {
        let ty = self.flat_shape();
        self.cast_in(ty);
    }

    /// The result of a function of which nothing is known.
    pub fn opaque(&mut self, ty: Type) -> Operand {
        self.emit(opaque_call(ty))
    }

    fn alloca(&mut self) -> Operand {
        let ty = Type::Ptr(self.platform.layout.alloca_space);
        let object =
            self.emit(Inst::new(ty.clone(), Op::Alloca(Type::Array(32, Arc::new(Type::Int(64))), 8), Vec::new()));
        if self.sometimes(Swarm::HINTS, 2) {
            // From 22 the marker has no size. That release still reads the older form.
            let size = (!self.since(22)).then(|| Operand::int(Type::Int(64), 256));
            self.emit(Inst::call_of(
                mangled("lifetime.start", &[&ty]),
                Type::Void,
                size.into_iter().chain([object.clone()]).collect(),
            ));
        }
        object
    }

    /// An `alloca`, perhaps filled with a copy of a variable.
    pub fn new_alloca(&mut self) {
        let own = self.alloca();
        let mut object = own.clone();
        if object.ty != self.flat() {
            object = self.emit(Inst::cast(Cast::AddrSpaceCast, object, self.flat()));
        }
        if self.sometimes(Swarm::BULK_MEMORY, 2) {
            let to = if self.dice.one_in(2) { own } else { object };
            let space = self.dice.pick(&self.spaces);
            let from = Operand::new(Type::Ptr(space), Value::Global(super::variable_name(space)));
            let args = vec![to, from, Operand::int(Type::Int(64), 256), Operand::zero(Type::BOOL)];
            self.emit(Inst::call_of(mangled("memcpy", &[&args[0].ty, &args[1].ty, &args[2].ty]), Type::Void, args));
        }
    }

    /// A flat pointer that is not cast from anywhere, though the target may assume where it is.
    pub fn generic_source(&mut self) {
        let (ty, target) = (self.flat_shape(), &self.platform.target);
        let loaded_from = target
            .assumptions
            .iter()
            .find_map(|it| if let Assumed::LoadedFrom(space) = it.pointer { Some(space) } else { None });
        let source = match (self.dice.below(4), loaded_from) {
            (2, _) => self.opaque(ty),
            (3, Some(space)) => {
                let table = self.variable(Type::Ptr(space));
                self.emit(Inst::new(ty, Op::Load(Access { align: 1, ..Access::default() }), vec![table]))
            }
            _ => self.param(ty),
        };
        self.gep_from(source);
    }

    pub fn gep(&mut self) {
        let specific = if self.dice.one_in(8) {
            let main = self.main;
            self.recent(|it| it.operand.ty.space() == Some(main))
        } else {
            None
        };
        let base = specific.unwrap_or_else(|| {
            let ty = self.flat_shape();
            self.pointer(ty)
        });
        self.gep_from(base);
    }

    pub fn gep_from(&mut self, base: Operand) -> Operand {
        let lanes = base.ty.vector_len().or(self.sometimes(Swarm::VECTORS, 4).then_some(LANES));
        let width = if self.sometimes(Swarm::ODD_WIDTHS, 2) {
            self.dice.pick(&[8, 16, 32, 128])
        } else {
            self.dice.pick(&[64, 32])
        };
        let index_ty =
            Type::Int(width).repeated(lanes.filter(|_| base.ty.vector_len().is_none() || self.dice.one_in(2)));
        let far = self.dice.one_in(12);
        let index = self.integer(index_ty, if far { &[-1, -512, 1 << 28, 1 << 29, 1 << 32] } else { &[1, 2, 3, 7, 0] });
        let mut args = vec![base.clone(), index];
        let (stepped, risk) = match self.dice.below(8) {
            5 => (Type::Int(8), Risk::Misaligned),
            6 => {
                args.push(Operand::int(Type::Int(64), 1));
                (Type::Array(2, Arc::new(Type::Int(64))), Risk::Tame)
            }
            7 => {
                args.push(Operand::int(Type::Int(32), 1));
                (Type::structure(vec![Type::Int(32), Type::Int(64)]), Risk::Tame)
            }
            _ => (Type::Int(64), Risk::Tame),
        };
        let all = [
            Flags::INBOUNDS,
            Flags::INBOUNDS,
            Flags::NUW,
            Flags::NUSW,
            Flags::INBOUNDS | Flags::NUW,
            Flags::NUSW | Flags::NUW,
        ];
        let flags = if self.sometimes(Swarm::GEP_FLAGS, 2) {
            self.dice.pick(&all[..if self.since(19) { all.len() } else { 1 }])
        } else {
            Flags::empty()
        };
        let result =
            self.emit(Inst { flags, ..Inst::new(base.ty.scalar().clone().repeated(lanes), Op::Gep(stepped), args) });
        let result = self.mark(result, if far { Risk::Wild } else { risk });
        self.with_risk_of(result, &[base])
    }

    pub fn select(&mut self) {
        let ty = self.flat_shape();
        let lanes = ty.vector_len().filter(|_| self.dice.one_in(2));
        let condition = self.variable(Type::BOOL.repeated(lanes));
        let arms = [self.partner(ty.clone()), self.partner(ty.clone())];
        let result = self.emit(Inst::new(ty, Op::Select, vec![condition, arms[0].clone(), arms[1].clone()]));
        if arms.iter().all(Operand::is_constant) || !self.dice.one_in(6) {
            self.with_risk_of(result, &arms);
        }
    }

    pub fn ptrmask(&mut self) {
        let ty = self.flat_shape();
        let pointer = self.pointer(ty.clone());
        // Before 18 a mask could have any width, and no vector.
        let word = if self.until(17) && self.sometimes(Swarm::ODD_WIDTHS, 2) { Type::Int(32) } else { self.word() };
        if ty.vector_len().is_some() && !self.since(18) {
            return;
        }
        let keeps_window = word == self.word() && !self.dice.one_in(3);
        let constants: &[i128] = if keeps_window {
            &[-8, -16, -32, -256, -1]
        } else {
            &[0xffff_ffff, 0xfff8, 0, -1 << 32, !(1 << 40), i64::MAX as i128]
        };
        let mask = self.integer(word.repeated(ty.vector_len()), constants);
        let is_known = mask.is_constant()
            || self.function.blocks[self.block as usize].insts.last().is_some_and(|it| it.op == Op::Binary(Binary::Or));
        let result = self.emit(Inst::call_of(mangled("ptrmask", &[&ty, &mask.ty]), ty, vec![pointer.clone(), mask]));
        let result = self.with_risk_of(result, &[pointer]);
        self.mark(result, if keeps_window && is_known { Risk::Tame } else { Risk::Wild });
    }

    /// `ptrtoint`, perhaps one operation on the integer, and `inttoptr`.
    pub fn round_trip(&mut self) {
        let flat = self.flat_shape();
        let specific = Type::Ptr(self.main).repeated(flat.vector_len());
        let source = match self.dice.below(6) {
            5 => self.variable(specific.clone()),
            3 | 4 => self.cast_in(flat.clone()),
            _ => self.pointer(flat.clone()),
        };
        let word = if self.sometimes(Swarm::ODD_WIDTHS, 2) {
            Type::Int(self.dice.pick(&[32, 128, 16, 64]))
        } else {
            self.word()
        };
        let to = if self.dice.one_in(8) { specific } else { flat };
        let is_identity = source.ty == to || self.platform.space(self.main).is_some_and(|space| space.window.is_none());
        let mut risk = if is_identity && word.int_bits() >= self.word().int_bits() { Risk::Tame } else { Risk::Wild };
        let ty = word.repeated(to.vector_len());
        let cast = if self.since(22)
            && ty.scalar() == &self.word()
            && source.ty.scalar() == &self.flat()
            && self.dice.one_in(12)
        {
            Cast::PtrToAddr
        } else {
            Cast::PtrToInt
        };
        let mut integer = self.emit(Inst::cast(cast, source, ty.clone()));
        if !self.dice.one_in(3) {
            let op = self.dice.pick(&[Binary::Xor, Binary::Or, Binary::And, Binary::Xor, Binary::Add]);
            let bits = self.dice.pick(&[8, 16, 7, 0xff8, 4095, 4096, 8191, 1 << 24]);
            let other = self.integer(ty.clone(), &[if op == Binary::And { !bits } else { bits }]);
            risk = risk.max(if bits > 4096 { Risk::Wild } else { Risk::Misaligned });
            let mut args = vec![integer, other];
            args.rotate_left(usize::from(self.dice.one_in(4)));
            integer = self.emit(Inst::new(ty, Op::Binary(op), args));
        }
        let result = self.emit(Inst::cast(Cast::IntToPtr, integer, to));
        self.mark(result, risk);
    }

    /// A cast from flat, or between two specific spaces, and perhaps back to flat.
    pub fn cast_out(&mut self) {
        let flat = self.flat_shape();
        let to = if self.dice.one_in(4) { self.dice.pick(&self.spaces) } else { self.main };
        let is_direct = to != self.main && self.platform.can_cast(self.main, to) && self.dice.one_in(2);
        let source = if is_direct {
            self.variable(Type::Ptr(self.main).repeated(flat.vector_len()))
        } else {
            self.pointer(flat.clone())
        };
        let result = self.emit(Inst::cast(Cast::AddrSpaceCast, source, Type::Ptr(to).repeated(flat.vector_len())));
        let result = self.mark(
            result,
            if to == self.main && !(self.has(Swarm::MIXED_SPACES) && self.has(Swarm::GENERIC_SOURCES)) {
                Risk::Tame
            } else {
                Risk::Wild
            },
        );
        if self.dice.one_in(2) {
            self.emit(Inst::cast(Cast::AddrSpaceCast, result, flat));
        }
    }

    /// An operation that gives its pointer back.
    pub fn opaque_step(&mut self) {
        let ty = self.flat_shape();
        let pointer = self.pointer(ty.clone());
        let inst = match self.dice.below(6) {
            0 => Inst::new(ty, Op::Freeze, vec![pointer]),
            1 if ty.vector_len().is_none() => {
                let stem = self.dice.pick(&["launder.invariant.group", "strip.invariant.group"]);
                Inst::call_of(mangled(stem, &[&ty]), ty, vec![pointer])
            }
            2 => {
                let pair = Type::structure(vec![Type::Int(32), ty.clone()]);
                let pair =
                    self.emit(Inst::new(pair.clone(), Op::InsertValue(vec![1]), vec![Operand::zero(pair), pointer]));
                Inst::new(ty, Op::ExtractValue(vec![1]), vec![pair])
            }
            // The only bitcast of a pointer that changes its type.
            3 if ty.vector_len().is_none() => {
                let vector = self.emit(Inst::cast(Cast::BitCast, pointer, ty.clone().repeated(Some(1))));
                Inst::cast(Cast::BitCast, vector, ty)
            }
            _ => Inst::cast(Cast::BitCast, pointer, ty),
        };
        self.emit(inst);
    }

    /// Moves pointers into, out of and within vectors.
    pub fn move_lanes(&mut self) {
        let (ty, lane) = (self.flat_vector(), Operand::int(Type::Int(32), self.dice.below(LANES as usize) as i128));
        let vector = self.pointer(ty.clone());
        let inst = match self.dice.below(3) {
            0 => Inst::new(self.flat(), Op::ExtractElement, vec![vector, lane]),
            1 => Inst::new(ty, Op::InsertElement, vec![vector, self.pointer(self.flat()), lane]),
            _ => {
                let order = (0..LANES)
                    .map(|_| Operand::int(Type::Int(32), self.dice.below(2 * LANES as usize) as i128))
                    .collect();
                let order = Operand::members(Type::Int(32).repeated(Some(LANES)), order);
                Inst::new(ty.clone(), Op::ShuffleVector, vec![vector, self.pointer(ty), order])
            }
        };
        self.emit(inst);
    }
}

pub fn opaque_call(ty: Type) -> Inst {
    Inst::call_of(mangled("get", &[&ty]).trim_start_matches("llvm."), ty, Vec::new())
}
