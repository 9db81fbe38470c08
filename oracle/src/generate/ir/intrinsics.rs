//! Calls of the intrinsics that take a pointer, with the attributes and operand bundles that any call can have.

use super::Swarm;
use super::builder::{Builder, LANES, Risk};
use crate::ir::{Binary, Inst, Marks, Op, Operand, Type, Value, mangled};
use crate::model::target::TargetIntrinsic;

fn i32_of(value: i128) -> Operand {
    Operand::int(Type::Int(32), value)
}

impl<'a> Builder<'a, '_> {
    /// Emits a call, perhaps with attributes on its pointers and with a bundle.
    pub fn call(&mut self, mut inst: Inst) -> Operand {
        let mark = self
            .sometimes(Swarm::ATTRIBUTES, 2)
            .then(|| self.dice.pick(&[Marks::NONNULL | Marks::NOUNDEF, Marks::NONNULL, Marks::NOUNDEF]));
        let bundled = self.sometimes(Swarm::BUNDLES, 3).then(|| self.pointer(self.flat()));
        let pointers: Vec<bool> = inst.args.iter().map(|operand| matches!(operand.ty, Type::Ptr(_))).collect();
        if let Some(call) = inst.call_mut() {
            for (attrs, _) in call.arg_attrs.iter_mut().zip(pointers).filter(|(_, is_pointer)| *is_pointer) {
                attrs.marks |= mark.unwrap_or_default();
            }
            call.bundles.extend(bundled.iter().map(|_| ("keep".into(), 1)));
        }
        inst.args.extend(bundled);
        self.emit(inst)
    }

    pub fn bulk_memory(&mut self) {
        let stem = self.dice.pick(&[
            "memcpy",
            "memset",
            "memmove",
            "memcpy.inline",
            "memset.inline",
            "memcpy.element.unordered.atomic",
            "memset.element.unordered.atomic",
        ]);
        let (is_atomic, is_set) = (stem.ends_with("atomic"), stem.starts_with("memset"));
        let risk = if is_atomic { Risk::Tame } else { Risk::Misaligned };
        let to = if self.may_write() { self.address(self.flat(), risk) } else { self.param(self.flat()) };
        let second = if is_set { Operand::int(Type::Int(8), 42) } else { self.address(self.flat(), risk) };
        let len_ty = self.dice.pick(&[Type::Int(64), Type::Int(32)]);
        let len = match stem.contains('.') {
            false if self.dice.one_in(4) => self.variable(len_ty),
            _ => Operand::int(len_ty, self.dice.pick(&[8, 4, 8, 0])),
        };
        let last =
            if is_atomic { i32_of(4) } else { Operand::int(Type::BOOL, self.sometimes(Swarm::VOLATILE, 2).into()) };
        let name =
            if is_set { mangled(stem, &[&to.ty, &len.ty]) } else { mangled(stem, &[&to.ty, &second.ty, &len.ty]) };
        let mut inst = Inst::call_of(name, Type::Void, vec![to, second, len, last]);
        if let Some(call) = inst.call_mut().filter(|_| is_atomic) {
            call.arg_attrs.iter_mut().take(if is_set { 1 } else { 2 }).for_each(|attrs| attrs.align = 4);
        }
        self.call(inst);
    }

    pub fn masked_memory(&mut self) {
        let ty = self.dice.pick(&[Type::Int(32), self.flat()]).repeated(Some(LANES));
        let reads = ["masked.load", "masked.gather", "masked.gather", "masked.expandload"];
        let writes = ["masked.store", "masked.scatter", "masked.scatter", "masked.compressstore"];
        let is_read = self.dice.one_in(2) || !self.may_write();
        let kind = self.dice.below(reads.len());
        let stem = if is_read { reads[kind] } else { writes[kind] };
        let address = match kind {
            0 => self.address(self.flat(), Risk::Misaligned),
            // Before 23 these take a pointer of space 0 only.
            3 if (self.platform.flat() == 0 && self.until(22)) || self.since(23) => {
                self.pointer_within(self.flat(), Risk::Misaligned)
            }
            3 => return,
            _ => self.address(self.flat_vector(), Risk::Misaligned),
        };
        let (data, mask) = (self.data(ty.clone(), &address), self.variable(Type::BOOL.repeated(Some(LANES))));
        let name =
            if kind == 3 && !self.since(23) { mangled(stem, &[&ty]) } else { mangled(stem, &[&ty, &address.ty]) };
        // From 22 the alignment is an attribute. That release still reads the older form.
        let align = (kind != 3 && !self.since(22)).then(|| i32_of(1));
        let inst = match is_read {
            true => Inst::call_of(name, ty, [address].into_iter().chain(align).chain([mask, data]).collect()),
            false => Inst::call_of(name, Type::Void, [data, address].into_iter().chain(align).chain([mask]).collect()),
        };
        let result = self.call(inst);
        self.mark(result, Risk::Wild);
    }

    /// The intrinsics that take a pointer and access nothing.
    pub fn hint(&mut self) {
        let kind = self.dice.below(5);
        let ty = if kind == 3 { self.flat_shape() } else { self.flat() };
        let pointer = self.pointer(ty.clone());
        let flag = |builder: &mut Self| Operand::int(Type::BOOL, builder.dice.below(2) as i128);
        let inst = match kind {
            0 => Inst::call_of(mangled("prefetch", &[&ty]), Type::Void, vec![pointer, i32_of(0), i32_of(3), i32_of(1)]),
            1 => {
                let args = vec![pointer, flag(self), flag(self), flag(self)];
                Inst::call_of(mangled("objectsize", &[&Type::Int(64), &ty]), Type::Int(64), args)
            }
            2 => Inst::call_of(mangled("is.constant", &[&ty]), Type::BOOL, vec![pointer]),
            3 if self.since(20) => {
                let mut inst = Inst::call_of("llvm.fake.use", Type::Void, vec![pointer]);
                inst.call_mut().into_iter().for_each(|call| call.fixed_params = Some(0));
                inst
            }
            _ => {
                let mut inst = Inst::call_of("llvm.assume", Type::Void, vec![Operand::int(Type::BOOL, 1)]);
                inst.call_mut().into_iter().for_each(|call| call.bundles.push(("align".into(), 2)));
                inst.args.extend([self.pointer(self.flat()), Operand::int(Type::Int(64), 1)]);
                self.emit(inst);
                return;
            }
        };
        self.call(inst);
    }

    fn pick_intrinsic(&mut self, fits: impl Fn(&TargetIntrinsic) -> bool + Copy) -> Option<&'a TargetIntrinsic> {
        let all = self.platform.target.intrinsics.iter();
        let usable: Vec<_> =
            all.filter(|it| self.since(it.since) && it.until.is_none_or(|last| self.until(last)) && fits(it)).collect();
        self.dice.pick_any(usable.into_iter())
    }

    pub fn target_intrinsic(&mut self) {
        let (map, main) = (&self.platform.maps[0], self.main);
        let holds_main =
            |space| map.place(space).zip(map.place(main)).is_some_and(|(outer, inner)| map.encloses(outer, inner));
        let Some(intrinsic) = self.pick_intrinsic(|it| it.points_into.is_none_or(holds_main)) else { return };
        let mut inst = intrinsic.call.inst.clone();
        for hole in inst.args.iter_mut().filter(|operand| operand.value == Value::Poison) {
            *hole = if hole.ty == self.flat() { self.pointer(self.flat()) } else { self.variable(hole.ty.clone()) };
        }
        let result = self.call(inst);
        self.mark(result, Risk::Wild);
    }

    /// Tests a generic pointer's space, assumes the answer, and builds an address on it or on a relative.
    pub fn assume_space(&mut self) {
        let is_opaque = |builder: &Self, operand: &Operand| {
            let definition = builder.function.insts().find(|inst| inst.result == operand.as_local());
            definition.is_none_or(|inst| {
                inst.call().is_some_and(|call| call.intrinsic.is_none()) || matches!(inst.op, Op::Load(_))
            })
        };
        let flat = self.flat();
        let recent = self.recent(|it| it.operand.ty == flat && (it.edge.is_some() || it.risk == Risk::Tame));
        // A kernel's arguments are global, whatever is assumed.
        let recent = recent.filter(|it| {
            !self.has(Swarm::KERNEL) || self.function.params.iter().all(|param| Some(param.local) != it.as_local())
        });
        let pointer = recent
            .filter(|it| is_opaque(self, it) || self.dice.one_in(16))
            .unwrap_or_else(|| if self.has(Swarm::KERNEL) { self.opaque(flat) } else { self.param(flat) });
        let tested = if self.dice.one_in(6) { self.gep_from(pointer.clone()) } else { pointer.clone() };
        let main = self.main;
        let test = |builder: &mut Self, fits: &dyn Fn(u32) -> bool| {
            let intrinsic =
                builder.pick_intrinsic(|it| it.tests.is_some_and(fits)).filter(|_| tested.ty == builder.flat())?;
            Some(builder.emit(Inst { args: vec![tested.clone()], ..intrinsic.call.inst.clone() }))
        };
        let condition = test(self, &|space| space == main).or_else(|| {
            // Where the main space has no test of its own, the pointer is assumed to fail two others.
            let not = |builder: &mut Self, test| {
                builder.emit(Inst::new(Type::BOOL, Op::Binary(Binary::Xor), vec![test, Operand::int(Type::BOOL, 1)]))
            };
            let first = self.pick_intrinsic(|it| it.tests.is_some())?.tests;
            let tests = [test(self, &|space| Some(space) == first)?, test(self, &|space| Some(space) != first)?];
            let args = tests.map(|test| not(self, test)).into();
            Some(self.emit(Inst::new(Type::BOOL, Op::Binary(Binary::And), args)))
        });
        let Some(condition) = condition else { return };
        self.emit(Inst::call_of("llvm.assume", Type::Void, vec![condition]));
        self.assumed.push(pointer.clone());
        if !self.dice.one_in(4) {
            self.gep_from(pointer);
        }
    }
}
