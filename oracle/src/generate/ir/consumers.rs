//! The instructions that use a pointer.

use std::sync::Arc;

use smol_str::SmolStr;
use strum::VariantArray;

use super::Swarm;
use super::builder::{Builder, Risk};
use crate::ir::{Access, Binary, Call, Callee, Cast, Flags, Inst, Op, Operand, Predicate, Type};

impl Builder<'_, '_> {
    fn volatility(&mut self) -> Flags {
        if self.sometimes(Swarm::VOLATILE, 2) { Flags::VOLATILE } else { Flags::empty() }
    }

    fn atomic_access(&mut self, ty: &Type, orderings: &[&'static str]) -> Access {
        let scope =
            if self.dice.one_in(2) { self.dice.pick_any(self.platform.target.scopes.iter()).cloned() } else { None };
        let align = self.platform.layout.size(ty);
        Access { align, ordering: SmolStr::new_static(self.dice.pick(orderings)), scope: scope.unwrap_or_default() }
    }

    /// Whether an atomic operation can have a value of `ty`.
    fn fits_atomic(&self, ty: &Type) -> bool {
        ty.vector_len().is_none() && self.platform.layout.size(ty) <= 8
    }

    /// The address and manner of a load or store, which is atomic now and then.
    fn plain_access(&mut self, ty: &Type, ordering: &'static str) -> (Operand, Access) {
        if self.fits_atomic(ty) && self.sometimes(Swarm::ATOMICS, 4) {
            (
                self.address(self.flat(), Risk::Tame),
                self.atomic_access(ty, &["monotonic", ordering, "seq_cst", "unordered"]),
            )
        } else {
            (self.address(self.flat(), Risk::Misaligned), Access { align: 1, ..Access::default() })
        }
    }

    pub fn load(&mut self) {
        let ty = self.data_type();
        let (address, access) = self.plain_access(&ty, "acquire");
        let flags = self.volatility();
        let loaded = self.emit(Inst { flags, ..Inst::new(ty, Op::Load(access), vec![address]) });
        // An earlier store may have left anything there.
        if loaded.ty.space().is_some() && !self.dice.one_in(8) {
            self.mark(loaded, Risk::Wild);
        }
    }

    pub fn store(&mut self) {
        if !self.may_write() {
            return self.load();
        }
        let ty = self.data_type();
        let (address, access) = self.plain_access(&ty, "release");
        let (value, flags) = (self.data(ty, &address), self.volatility());
        self.emit(Inst { flags, ..Inst::new(Type::Void, Op::Store(access), vec![value, address]) });
    }

    pub fn atomic(&mut self) {
        if !self.may_write() {
            return self.load();
        }
        let ty = self.dice.pick(&[Type::Int(32), self.flat(), Type::Int(64)]);
        let address = self.address(self.flat(), Risk::Tame);
        let access = self.atomic_access(&ty, &["monotonic", "acquire", "release", "acq_rel", "seq_cst"]);
        let mut flags = self.volatility();
        let mut args = vec![address.clone(), self.data(ty.clone(), &address)];
        let inst = if self.dice.one_in(2) {
            args.push(self.data(ty.clone(), &address));
            flags.set(Flags::WEAK, self.dice.one_in(4));
            let on_failure = self.dice.pick(&["monotonic", "acquire", "seq_cst"]).into();
            Inst::new(Type::structure(vec![ty, Type::BOOL]), Op::CmpXchg(access, on_failure), args)
        } else {
            let names: &[&str] = if ty.space().is_some() {
                &["xchg"]
            } else {
                &["add", "xchg", "sub", "and", "or", "xor", "nand", "max", "umin"]
            };
            Inst::new(ty, Op::AtomicRmw(self.dice.pick(names).into(), access), args)
        };
        let old = self.emit(Inst { flags, ..inst });
        self.mark(old, Risk::Wild);
    }

    pub fn compare(&mut self) {
        let ty = self.flat_shape();
        let predicates = if self.has(Swarm::ORDERINGS) { Predicate::VARIANTS } else { &Predicate::VARIANTS[..2] };
        let predicate = self.dice.pick(predicates);
        let mut args = vec![self.pointer(ty.clone()), self.partner(ty.clone())];
        args.rotate_left(usize::from(self.dice.one_in(4)));
        let flags =
            if self.since(20) && self.sometimes(Swarm::ORDERINGS, 6) { Flags::SAMESIGN } else { Flags::empty() };
        self.emit(Inst { flags, ..Inst::new(Type::BOOL.repeated(ty.vector_len()), Op::ICmp(predicate), args) });
    }

    /// A pointer of any space.
    fn any_pointer(&mut self) -> Operand {
        let (flat, spaces) = (self.platform.flat(), self.spaces.clone());
        let recent = self
            .recent(|it| matches!(it.operand.ty, Type::Ptr(space) if space == flat || spaces.contains(&space)))
            .filter(|_| !self.dice.one_in(4));
        recent.unwrap_or_else(|| {
            let space = self.dice.pick(&self.spaces);
            let pointer = self.variable(Type::Ptr(space));
            self.mark(pointer, if space == self.main { Risk::Tame } else { Risk::Wild })
        })
    }

    pub fn integer_of_pointer(&mut self) -> Operand {
        let pointer = self.any_pointer();
        self.emit(Inst::cast(Cast::PtrToInt, pointer, self.word()))
    }

    /// Makes a pointer of an integer that may have come from any space, and perhaps loads through it.
    pub fn pointer_from(&mut self, integer: Operand) {
        let ty = if self.dice.one_in(3) { Type::Ptr(self.main) } else { self.flat() };
        let pointer = self.emit(Inst::cast(Cast::IntToPtr, integer, ty));
        let pointer = self.mark(pointer, Risk::Wild);
        if self.dice.one_in(6) {
            self.emit(Inst::new(Type::Int(32), Op::Load(Access { align: 1, ..Access::default() }), vec![pointer]));
        }
    }

    /// Joins, compares or subtracts the integers of two pointers, which may be in different spaces.
    pub fn relate_as_integers(&mut self) {
        if self.sometimes(Swarm::SELECTS, 4) {
            let args = vec![self.condition(), self.integer_of_pointer(), self.integer_of_pointer()];
            let chosen = self.emit(Inst::new(self.word(), Op::Select, args));
            return self.pointer_from(chosen);
        }
        let ty = self.dice.pick(&[self.word(), self.word(), Type::Int(32)]);
        let pointers = [self.any_pointer(), self.any_pointer()];
        let args = pointers.clone().map(|pointer| self.emit(Inst::cast(Cast::PtrToInt, pointer, ty.clone()))).into();
        if self.dice.one_in(2) {
            let predicate = self.dice.pick(Predicate::VARIANTS);
            self.emit(Inst::new(Type::BOOL, Op::ICmp(predicate), args));
            return;
        }
        let distance = self.emit(Inst::new(ty, Op::Binary(Binary::Sub), args));
        if self.dice.one_in(2) {
            let [_, base] = pointers;
            let moved = self.emit(Inst::new(base.ty.clone(), Op::Gep(Type::Int(8)), vec![base, distance]));
            self.mark(moved, Risk::Wild);
        }
    }

    /// Joins or compares pointers without casting them to flat first.
    pub fn specific_operation(&mut self) {
        let first = self.any_pointer();
        let ty = first.ty.clone();
        let constant = if self.dice.one_in(3) { self.specific_constant(&ty) } else { None };
        let risk = if constant.is_some() { Risk::Wild } else { Risk::Tame };
        let second = constant.unwrap_or_else(|| self.variable(ty.clone()));
        if self.dice.one_in(2) {
            let predicate = self.dice.pick(Predicate::VARIANTS);
            self.emit(Inst::new(Type::BOOL, Op::ICmp(predicate), vec![first, second]));
            return;
        }
        let args = vec![self.condition(), first, second];
        let chosen = self.emit(Inst::new(ty.clone(), Op::Select, args));
        let chosen = self.mark(chosen, if ty == Type::Ptr(self.main) || ty == self.flat() { risk } else { Risk::Wild });
        if ty != self.flat() && self.dice.one_in(2) {
            self.emit(Inst::cast(Cast::AddrSpaceCast, chosen, self.flat()));
        }
    }

    /// Uses a pointer as no address: as an argument, a callee, an operand of assembly or, through an integer, an index.
    pub fn escape(&mut self) {
        let pointer = self.pointer(self.flat());
        let with_callee = |callee, args: Vec<Operand>, count| {
            Inst::new(Type::Void, Op::Call(Arc::new(Call { callee, ..Call::to("", count) })), args)
        };
        match self.dice.below(8) {
            // A callee is in the program's space, which is 0.
            5 if self.platform.flat() == 0 && !pointer.is_constant() => {
                self.emit(with_callee(Callee::Pointer, vec![pointer.clone(), pointer], 1))
            }
            6 => self.emit(with_callee(Callee::Asm("asm sideeffect \"\", \"r\"".into()), vec![pointer], 1)),
            7 => {
                let index = self.emit(Inst::cast(Cast::PtrToInt, pointer.clone(), Type::Int(8)));
                let moved = self.emit(Inst::new(self.flat(), Op::Gep(Type::Int(8)), vec![pointer, index]));
                self.mark(moved, Risk::Wild)
            }
            _ => self.call(observer(vec![pointer])),
        };
    }
}

/// A call that makes `values` observable.
pub fn observer(values: Vec<Operand>) -> Inst {
    let call = Call { fixed_params: Some(0), ..Call::to("use", values.len()) };
    Inst::new(Type::Void, Op::Call(Arc::new(call)), values)
}
