//! The rules of well-formed IR that rewriting pointers can break: types, dominance, and the order within a block.
//!
//! It is sound but not complete: what it refuses, LLVM refuses too. It serves where LLVM's verifier is absent or
//! cannot say which function is at fault.

use itertools::Itertools;

use super::{
    BlockId, Call, CallForm, Cast, Cfg, Function, Inst, Intrinsic, Op, Origin, Position, Symbols, Type, Value,
};

/// The first instruction that breaks a rule, and the rule.
pub fn verify(function: &Function) -> Result<(), (Position, &'static str)> {
    let cfg = Cfg::of(function);
    let origins = function.origins();
    for (at, inst) in function.positioned() {
        let rules = check_place(function, &cfg, at, inst).and_then(|()| check_types(function, inst));
        rules.and_then(|()| check_uses(&cfg, &origins, at, inst)).map_err(|rule| (at, rule))?;
    }
    Ok(())
}

/// As [`verify`], and also that the function uses each of its module's variables in that variable's space.
pub fn verify_in(function: &Function, symbols: &Symbols) -> Result<(), (Position, &'static str)> {
    verify(function)?;
    let misplaces_a_variable = |inst: &Inst| {
        let mut wrong = false;
        inst.visit_operands(&mut |operand| {
            let variable = if let Value::Global(name) = &operand.value { symbols.variables.get(name) } else { None };
            wrong |= variable.is_some_and(|variable| operand.ty != Type::Ptr(variable.space));
        });
        wrong
    };
    let wrong = function.positioned().find(|(_, inst)| misplaces_a_variable(inst));
    wrong.map_or(Ok(()), |(at, _)| Err((at, "a variable is used in another space than its own")))
}

fn require(holds: bool, rule: &'static str) -> Result<(), &'static str> {
    if holds { Ok(()) } else { Err(rule) }
}

fn check_place(function: &Function, cfg: &Cfg, at: Position, inst: &Inst) -> Result<(), &'static str> {
    let block = &function.blocks[at.block as usize].insts;
    let after_phis_only = at.index == 0 || block[at.index as usize - 1].op == Op::Phi;
    require(inst.op.is_terminator() == (at.index as usize + 1 == block.len()), "a block must end at its terminator")?;
    require(after_phis_only || (inst.op != Op::Phi && !inst.op.is_pad()), "only phis may come before a phi or a pad")?;
    require(!inst.op.is_terminator() || !inst.labels.contains(&0), "nothing may branch to the entry block")?;
    let is_pad = |block: &BlockId| {
        function.blocks[*block as usize].insts.iter().find(|it| it.op != Op::Phi).is_some_and(|it| it.op.is_pad())
    };
    if inst.op.is_terminator() {
        let normal = match &inst.op {
            Op::CatchSwitch(_) | Op::CleanupRet => 0,
            Op::Call(call) if call.form == CallForm::Invoke => 1,
            _ => inst.labels.len(),
        };
        let fits = inst.labels.iter().enumerate().all(|(index, to)| is_pad(to) == (index >= normal));
        require(fits, "every unwind edge, and no other, must go to a pad")?;
    }
    if inst.op == Op::Phi {
        let entries = inst.labels.iter().zip(&inst.args).sorted_by_key(|(from, _)| **from).collect_vec();
        let edges = cfg.predecessors(at.block).iter();
        require(entries.iter().map(|(from, _)| *from).eq(edges), "a phi must have one entry for each edge")?;
        let consistent = entries.windows(2).all(|pair| pair[0].0 != pair[1].0 || pair[0].1 == pair[1].1);
        require(consistent, "a phi must have one value for each block")?;
    }
    Ok(())
}

fn check_uses(cfg: &Cfg, origins: &[Option<Origin>], at: Position, inst: &Inst) -> Result<(), &'static str> {
    for (index, operand) in inst.args.iter().enumerate() {
        let Some(local) = operand.as_local() else { continue };
        let (ty, available) = match origins[local as usize].ok_or("an operand is not defined")? {
            Origin::Param(param) => (&param.ty, true),
            Origin::Inst(defined, source) if inst.op == Op::Phi => {
                let from = inst.labels[index];
                let on_this_edge = defined.block == from && source.labels.first() == Some(&at.block);
                (&source.ty, on_this_edge || reaches(cfg, defined, source, from, u32::MAX))
            }
            Origin::Inst(defined, source) => (&source.ty, reaches(cfg, defined, source, at.block, at.index)),
        };
        require(*ty == operand.ty, "an operand does not have the type of its definition")?;
        require(available, "a definition does not dominate its use")?;
    }
    Ok(())
}

fn reaches(cfg: &Cfg, defined: Position, source: &Inst, block: BlockId, index: u32) -> bool {
    match source.call().zip(source.labels.first()) {
        _ if !cfg.is_reachable(block) => true,
        Some((call, &normal)) if call.form == CallForm::Invoke => cfg.edge_dominates(defined.block, normal, block),
        _ if defined.block == block => defined.index < index,
        _ => cfg.dominates(defined.block, block),
    }
}

/// Only the types inside constant expressions, at which LLVM's verifier does not look, though its parser does.
pub fn verify_constants(function: &Function) -> Result<(), (Position, &'static str)> {
    function.positioned().try_for_each(|(at, inst)| check_constants(function, inst).map_err(|rule| (at, rule)))
}

fn check_types(function: &Function, inst: &Inst) -> Result<(), &'static str> {
    check_constants(function, inst).and_then(|()| check_operation(function, inst))
}

fn check_constants(function: &Function, inst: &Inst) -> Result<(), &'static str> {
    let mut nested = Ok(());
    inst.visit_operands(&mut |operand| {
        if let Value::Expr(expr) = &operand.value {
            let typed = require(expr.ty == operand.ty, "a constant expression does not have its stated type");
            nested = nested.and(typed).and_then(|()| check_operation(function, expr));
        }
    });
    nested
}

fn check_operation(function: &Function, inst: &Inst) -> Result<(), &'static str> {
    let ty = |index: usize| inst.args.get(index).map_or(&Type::Void, |operand| &operand.ty);
    // Nothing is known here of types that are kept as text, such as scalable vectors.
    if inst.args.iter().map(|operand| &operand.ty).chain([&inst.ty]).any(|ty| matches!(ty, Type::Other(_))) {
        return Ok(());
    }
    if let Some(call) = inst.call() {
        check_call(inst, call)?;
    }
    require(inst.addresses().iter().all(|&index| ty(index).space().is_some()), "an address must be a pointer")?;
    let fits = match &inst.op {
        Op::Cast(cast) => return require(is_valid_cast(*cast, ty(0), &inst.ty), "the cast is not valid for its types"),
        Op::Binary(_) => inst.ty.int_bits().is_some() && *ty(0) == inst.ty && *ty(1) == inst.ty,
        Op::ICmp(_) => ty(0) == ty(1) && ty(0).space().or(ty(0).int_bits()).is_some(),
        Op::Select => {
            let shape_fits = ty(0).vector_len().is_none_or(|len| inst.ty.vector_len() == Some(len));
            *ty(1) == inst.ty && *ty(2) == inst.ty && ty(0).int_bits() == Some(1) && shape_fits
        }
        Op::Gep(_) => {
            let lengths_agree = inst.args.iter().filter_map(|operand| operand.ty.vector_len()).all_equal();
            ty(0).space().is_some() && lengths_agree && inst.args[1..].iter().all(|index| index.ty.int_bits().is_some())
        }
        Op::Load(_) | Op::Store(_) | Op::AtomicRmw(..) => ty(inst.addresses()[0]).vector_len().is_none(),
        Op::CmpXchg(..) => ty(0).vector_len().is_none() && ty(1) == ty(2),
        Op::ExtractElement => ty(0).vector_len().is_some() && ty(1).int_bits().is_some(),
        Op::InsertElement => ty(0).vector_len().is_some() && ty(0).scalar() == ty(1) && ty(2).int_bits().is_some(),
        Op::ShuffleVector => ty(0).vector_len().is_some() && ty(0) == ty(1) && ty(2).vector_len().is_some(),
        Op::InsertValue(path) => path.iter().try_fold(ty(0), |outer, index| outer.member(*index)) == Some(ty(1)),
        Op::Ret => *ty(0) == function.returns,
        Op::Br => inst.args.is_empty() || *ty(0) == Type::BOOL,
        Op::Switch => matches!(ty(0), Type::Int(_)) && inst.args.iter().map(|operand| &operand.ty).all_equal(),
        _ => true,
    };
    require(fits, "the operands do not have the types that the operation needs")
}

fn check_call(inst: &Inst, call: &Call) -> Result<(), &'static str> {
    let arguments = inst.arguments();
    require(arguments.len() >= Intrinsic::fewest_arguments(call.name()), "an intrinsic has too few arguments")?;
    let is_mask = |index: usize, of: &Type| arguments[index].ty == Type::BOOL.repeated(of.vector_len().or(Some(0)));
    let addresses = |data: &Type| {
        let one_for_each_lane = matches!(call.intrinsic, Some(Intrinsic::Gather | Intrinsic::Scatter));
        arguments[inst.addresses()[0]].ty.vector_len() == data.vector_len().filter(|_| one_for_each_lane)
    };
    let last = arguments.len().saturating_sub(1);
    let fits = match call.intrinsic {
        Some(Intrinsic::PtrMask) => {
            let [pointer, bits] = [&arguments[0].ty, &arguments[1].ty];
            *pointer == inst.ty && pointer.space().is_some() && pointer.vector_len() == bits.vector_len()
        }
        Some(Intrinsic::Identity) => arguments[0].ty == inst.ty,
        Some(Intrinsic::Min { .. } | Intrinsic::Max { .. }) => arguments.iter().all(|argument| argument.ty == inst.ty),
        Some(Intrinsic::MaskedLoad | Intrinsic::Gather) => {
            addresses(&inst.ty) && is_mask(last - 1, &inst.ty) && arguments[last].ty == inst.ty
        }
        Some(Intrinsic::MaskedStore | Intrinsic::Scatter) => {
            addresses(&arguments[0].ty) && is_mask(last, &arguments[0].ty)
        }
        _ => true,
    };
    require(fits, "the arguments do not have the types that the intrinsic needs")
}

fn is_valid_cast(cast: Cast, from: &Type, to: &Type) -> bool {
    let same_shape = from.vector_len() == to.vector_len();
    let widths = from.int_bits().zip(to.int_bits());
    match cast {
        Cast::Trunc => same_shape && widths.is_some_and(|(from, to)| from > to),
        Cast::ZExt | Cast::SExt => same_shape && widths.is_some_and(|(from, to)| from < to),
        Cast::PtrToInt | Cast::PtrToAddr => same_shape && from.space().is_some() && to.int_bits().is_some(),
        Cast::IntToPtr => same_shape && from.int_bits().is_some() && to.space().is_some(),
        Cast::AddrSpaceCast => same_shape && from.space().zip(to.space()).is_some_and(|(from, to)| from != to),
        Cast::BitCast if from.space().is_some() => {
            from.space() == to.space() && from.vector_len().unwrap_or(1) == to.vector_len().unwrap_or(1)
        }
        Cast::BitCast => to.space().is_none(),
    }
}
