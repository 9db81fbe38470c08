//! Readable names that depend only on a function's structure.

use rustc_hash::FxHashMap;
use smol_str::{SmolStr, format_smolstr};

use super::{Cast, Function, Inst, Intrinsic, Op, Type};

fn stem_of_param(ty: &Type) -> &'static str {
    match ty.scalar() {
        Type::Ptr(_) => "p",
        Type::Int(1) => "c",
        Type::Int(_) => "n",
        _ => "x",
    }
}

fn stem(inst: &Inst) -> &'static str {
    match &inst.op {
        Op::Cast(Cast::AddrSpaceCast) => "cast",
        Op::Cast(Cast::IntToPtr) => "ptr",
        Op::Cast(Cast::PtrToInt | Cast::PtrToAddr) => "int",
        Op::Binary(op) => op.into(),
        Op::Gep(_) => "gep",
        Op::Select => "sel",
        Op::Phi => "phi",
        Op::ICmp(_) => "cmp",
        Op::Alloca(..) => "slot",
        Op::Load(_) | Op::AtomicRmw(..) | Op::CmpXchg(..) => "val",
        Op::Call(call) if call.intrinsic == Some(Intrinsic::PtrMask) => "masked",
        Op::Call(_) => "call",
        op if op.is_pad() => "pad",
        _ => "tmp",
    }
}

impl Function {
    /// Names each value after what makes it and each block after its place.
    pub fn rename(&mut self) {
        let params = self.params.iter().map(|param| (param.local, stem_of_param(&param.ty)));
        let stems: Vec<_> = params.chain(self.insts().filter_map(|inst| Some((inst.result?, stem(inst))))).collect();
        let mut counts = FxHashMap::<&str, u32>::default();
        for (local, stem) in stems {
            let count = counts.entry(stem).and_modify(|count| *count += 1).or_insert(1);
            self.names[local as usize] =
                if *count == 1 { SmolStr::new_static(stem) } else { format_smolstr!("{stem}{count}") };
        }
        for (index, block) in self.blocks.iter_mut().enumerate() {
            block.name = if index == 0 { "entry".into() } else { format_smolstr!("bb{index}") };
        }
    }
}
