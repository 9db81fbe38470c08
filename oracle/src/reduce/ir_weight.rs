//! How far an IR case is from canonical. Reduction takes only edits that lower this, so it ends.

use super::ir::{PLAINEST_ADDRESS, usual_spaces};
use crate::ir::{Attrs, Binary, Cast, Cfg, Function, Inst, Op, Operand, Origin, Predicate, Type, Value};
use crate::model::Platform;

pub fn weight(platform: &Platform, function: &Function) -> usize {
    let (origins, cfg) = (function.origins(), Cfg::of(function));
    let of_type = |ty: &Type| {
        let oddness = |space| usual_spaces(platform).position(|usual| usual == space).unwrap_or(2);
        ty.space().filter(|space| *space != platform.flat()).map_or(0, oddness) + usize::from(ty.vector_len().is_some())
    };
    // A constant pointer weighs more than a cast of an argument, and an expression more than any instruction.
    let of_operand =
        |operand: &Operand| match (&operand.value, operand.as_local().and_then(|local| origins[local as usize])) {
            (_, Some(origin @ Origin::Param(_))) => platform.assumed_space(function, origin).map_or(0, |_| 18),
            (Value::Local(_), _) => 1,
            (Value::Expr(_), _) => 50,
            (Value::Bits(bits), _) if operand.ty.space().is_none() => usize::from(*bits != PLAINEST_ADDRESS),
            (Value::Bits(_), _) => 19,
            _ => 20,
        };
    let of_inst = |inst: &Inst| {
        let mut sum = of_operation(inst) + of_type(&inst.ty) + 6 * inst.flags.iter().count();
        inst.visit_operands(&mut |operand| {
            let is_filler = inst.op == Op::Ret && operand.value == Value::Poison;
            sum += if is_filler { 0 } else { of_operand(operand) + of_type(&operand.ty) };
        });
        sum
    };
    let oddities = [function.returns != Type::Void, !function.convention.is_empty(), !cfg.order.is_sorted()];
    let attributes = function.params.iter().filter(|param| param.attrs != Attrs::default()).count();
    function.insts().map(of_inst).sum::<usize>()
        + 8 * function.blocks.len()
        + 4 * (function.blocks.len() - cfg.order.len())
        + attributes
        + oddities.into_iter().filter(|odd| *odd).count()
}

fn of_operation(inst: &Inst) -> usize {
    match &inst.op {
        Op::Ret => 2,
        Op::Br => 4 * inst.labels.len(),
        Op::Cast(Cast::AddrSpaceCast) => 10,
        Op::Load(access) if inst.ty == Type::Int(8) && access.ordering.is_empty() => 9,
        Op::Gep(Type::Int(8)) if inst.args[1..] == [Operand::int(Type::Int(64), 1)] => 14,
        Op::Load(access) if inst.ty == Type::Int(32) && access.ordering == "monotonic" && access.scope.is_empty() => 20,
        Op::Load(access) if access.ordering.is_empty() => 19,
        Op::Store(access) if access.ordering.is_empty() => 35,
        Op::Select => 20,
        Op::ICmp(Predicate::Eq) => 30,
        Op::ICmp(Predicate::Ult) => 31,
        Op::ICmp(Predicate::Slt) | Op::Binary(Binary::Xor) => 32,
        Op::Call(call) => {
            36 + call.bundles.len()
                + call.arg_attrs.iter().map(|attrs| 1 + usize::from(*attrs != Attrs::default())).sum::<usize>()
        }
        _ => 36,
    }
}
