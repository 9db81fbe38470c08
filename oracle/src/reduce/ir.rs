//! The ways to make an IR case simpler.
//!
//! Besides deleting, they turn each operation into the plainest of its kind: a source of pointers into a cast of an
//! argument, a step into a GEP, a use into a load. That is what makes the variants of one bug end in one form.

use itertools::Itertools;
use smol_str::{SmolStr, ToSmolStr};

use super::Shrink;
use super::ir_weight::weight;
use crate::generate::ir::IrCase;
use crate::ir::{
    self, Access, Attrs, Binary, BlockId, Cast, Cfg, Edit, Flags, Function, Inst, Op, Operand, Position, Predicate,
    Source, Type, Value,
};
use crate::model::Platform;
use crate::model::pipeline::{self, Pipeline};

/// Above this size only deletions are tried: the others number a dozen for each instruction.
const LARGE: usize = 48;

/// The integer that a constant pointer is made from if it can be.
pub const PLAINEST_ADDRESS: u128 = 4096;

pub enum Change {
    Edits(Vec<Edit>),
    Passes(SmolStr),
}

impl Shrink for IrCase {
    type Edit = Change;

    fn edits(&self) -> Vec<Change> {
        let platform = &self.config.platform;
        let mut edits = Edits { function: &self.function, platform, cfg: Cfg::of(&self.function), list: Vec::new() };
        edits.deletions();
        edits.control_flow();
        if self.function.size() <= LARGE {
            let insts = self.function.positioned().collect_vec();
            insts.iter().rev().for_each(|(at, inst)| edits.plainer_operation(*at, inst));
            insts.iter().rev().for_each(|(at, inst)| edits.plainer_operands(*at, inst));
            edits.whole_function();
        }
        let passes = plainer_pipelines(&self.passes).into_iter().map(Change::Passes);
        passes.chain(edits.list.into_iter().map(Change::Edits)).collect()
    }

    fn edited(&self, change: &Change) -> Option<Self> {
        match change {
            Change::Passes(passes) => Some(self.under(passes)),
            Change::Edits(edits) => {
                let mut function = self.function.clone();
                edits.iter().for_each(|edit| function.apply(edit));
                let is_token = |param: &ir::Param| param.ty == Type::token();
                let is_lighter =
                    || weight(&self.config.platform, &function) < weight(&self.config.platform, &self.function);
                (ir::verify(&function).is_ok() && !function.params.iter().any(is_token) && is_lighter()).then(|| {
                    function.rename();
                    self.with(function)
                })
            }
        }
    }
}

/// The pipeline with steps left out. Its last pass is the guilty one, and stays.
pub fn plainer_pipelines(passes: &str) -> Vec<SmolStr> {
    let pipeline = Pipeline::parse(passes);
    let guilty = pipeline.0.iter().rposition(|step| step.pass().is_some());
    let others = (0..pipeline.0.len()).filter(|index| Some(*index) != guilty).collect_vec();
    let lengths =
        std::iter::successors(Some(others.len().max(1)), |length| (*length > 1).then_some(length.div_ceil(2)));
    let runs = lengths.flat_map(|length| others.chunks(length));
    let shorter = runs.map(|run| pipeline.filtered(|index, _| !run.contains(&index)).to_smolstr());
    // A bare name is the same in every release.
    let bare = SmolStr::from(pipeline::last_pass(passes));
    [bare].into_iter().chain(shorter).filter(|plainer| plainer != passes).collect()
}

struct Edits<'a> {
    function: &'a Function,
    platform: &'a Platform,
    cfg: Cfg,
    list: Vec<Vec<Edit>>,
}

/// The spaces that a bug is best shown in, best first: the first writable window, and the stack.
pub fn usual_spaces(platform: &Platform) -> impl Iterator<Item = u32> {
    let target = &platform.target;
    let mut spaces = target.spaces.iter().filter(|space| space.casts_with_flat && !space.read_only);
    let window = spaces.find(|space| space.window.is_some() && Some(space.number) != target.stack);
    window.map(|space| space.number).into_iter().chain(target.stack.filter(|stack| *stack != target.flat))
}

fn plain_load(address: &Operand) -> Inst {
    Inst::new(Type::Int(8), Op::Load(Access { align: 1, ..Access::default() }), vec![address.clone()])
}

fn plain_gep(base: &Operand) -> Inst {
    Inst::new(base.ty.clone(), Op::Gep(Type::Int(8)), vec![base.clone(), Operand::int(Type::Int(64), 1)])
}

impl Edits<'_> {
    fn offer(&mut self, edit: Edit) {
        self.list.push(vec![edit]);
    }

    fn replace(&mut self, at: Position, inst: Inst) {
        self.offer(Edit::Replace(at, Box::new(inst)));
    }

    fn change(&mut self, at: Position, change: impl FnOnce(&mut Inst)) {
        let mut inst = self.function[at].clone();
        change(&mut inst);
        if inst != self.function[at] {
            self.replace(at, inst);
        }
    }

    fn is_flat(&self, ty: &Type) -> bool {
        ty.space() == Some(self.platform.flat())
    }

    /// The spaces that pointers may be cast from: those that the function has, or else any.
    fn spaces(&self) -> Vec<u32> {
        let mut spaces = Vec::new();
        self.function.insts().for_each(|inst| inst.visit_operands(&mut |operand| spaces.extend(operand.ty.space())));
        spaces.retain(|space| *space != self.platform.flat());
        if spaces.is_empty() {
            spaces.extend(self.platform.target.assumptions.iter().map(|assumption| assumption.space));
        }
        spaces.into_iter().chain(usual_spaces(self.platform).take(1)).unique().collect()
    }

    /// Runs of instructions from the end, halving in length down to one.
    fn deletions(&mut self) {
        let removable = self.function.positioned().filter(|(_, inst)| !inst.op.is_terminator() && !inst.op.is_pad());
        let positions = removable.map(|(at, _)| at).collect_vec();
        let used = self.function.used_locals();
        let is_unused = |at: &Position| self.function[*at].result.is_none_or(|local| !used[local as usize]);
        let is_pure = |at: &Position| self.function[*at].addresses().is_empty() && self.function[*at].result.is_some();
        let dead = positions.iter().copied().filter(is_unused).filter(is_pure).collect_vec();
        self.list.extend((dead.len() > 1).then(|| vec![Edit::Remove(dead)]));
        for length in std::iter::successors(Some(positions.len() / 2).filter(|half| *half > 1).or(Some(1)), |length| {
            (*length > 1).then_some(length / 2)
        }) {
            self.list.extend(positions.rchunks(length).map(|run| vec![Edit::Remove(run.to_vec())]));
        }
    }

    fn control_flow(&mut self) {
        let function = self.function;
        let pruned = |edit| vec![edit, Edit::RemoveUnreachableBlocks];
        if self.cfg.order.len() < function.blocks.len() {
            self.offer(Edit::RemoveUnreachableBlocks);
        }
        for (block, body) in (0 as BlockId..).zip(&function.blocks) {
            let (at, successors) = (function.terminator(block), body.successors());
            if function[at].op == Op::Ret {
                let orphans =
                    (1..function.blocks.len() as BlockId).filter(|other| self.cfg.predecessors(*other).is_empty());
                self.list.extend(
                    orphans.filter(|_| function.size() <= LARGE).map(|orphan| pruned(Edit::Jump(block, Some(orphan)))),
                );
                let sorted = self.cfg.all_blocks().position(|other| other == block).unwrap_or_default() as BlockId;
                for selects in [false, true].into_iter().filter(|_| function.blocks.len() > 1) {
                    self.list.push(vec![Edit::SortBlocks, Edit::Flatten { last: sorted, selects }]);
                    self.offer(Edit::Flatten { last: block, selects });
                }
            } else {
                self.list.extend([pruned(Edit::Jump(block, None)), vec![Edit::Jump(block, None)]]);
            }
            if successors.len() > 1 {
                let is_normal =
                    |to: &&BlockId| !function.blocks[**to as usize].insts.iter().any(|inst| inst.op.is_pad());
                for to in successors.iter().filter(is_normal).unique() {
                    self.list.extend([pruned(Edit::Jump(block, Some(*to))), vec![Edit::Jump(block, Some(*to))]]);
                }
            }
            if !self.cfg.is_reachable(block) && body.insts.len() > 1 && function.size() <= LARGE {
                self.list.extend(self.cfg.order.iter().map(|into| pruned(Edit::Graft { from: block, into: *into })));
            }
            if let [from] = self.cfg.predecessors(block)
                && function[function.terminator(*from)] == Inst::jump(block)
            {
                self.offer(Edit::Merge(block));
            }
            if successors.len() > 1 && function[at].op != Op::Br {
                for [first, second] in successors.iter().array_combinations() {
                    let branch = Inst {
                        labels: [*first, *second].into_iter().collect(),
                        ..Inst::new(Type::Void, Op::Br, vec![Operand::zero(Type::BOOL)])
                    };
                    self.list.push(vec![
                        Edit::Replace(at, Box::new(branch)),
                        Edit::Set(at, 0, Source::Param),
                        Edit::RemoveUnreachableBlocks,
                    ]);
                }
            }
        }
    }

    fn plainer_operation(&mut self, at: Position, inst: &Inst) {
        if inst.op.is_terminator() || inst.op.is_pad() {
            return;
        }
        let pointers = || inst.args.iter().filter(|operand| operand.ty.space().is_some()).unique();
        let through_integers = self.function.origins();
        let definition = |operand: &Operand| match through_integers[operand.as_local()? as usize]? {
            ir::Origin::Inst(_, inst) => Some(inst),
            ir::Origin::Param(_) => None,
        };
        // Two steps back, which skips a pair of casts.
        let earlier = inst.args.iter().filter_map(definition).flat_map(|inst| &inst.args);
        for value in inst
            .args
            .iter()
            .chain(earlier.clone())
            .filter(|operand| operand.ty == inst.ty && operand.as_local() != inst.result)
            .unique()
        {
            self.offer(Edit::Forward(at, value.clone()));
        }
        if let Some(local) = inst.result.filter(|_| self.is_flat(&inst.ty)) {
            let recast = |space| vec![Edit::Remove(vec![at]), Edit::SetAll(local, Source::CastParam(space))];
            self.list.extend(self.spaces().into_iter().map(recast));
        }
        for pointer in pointers().filter(|pointer| pointer.ty.vector_len().is_none()) {
            self.replace(at, plain_load(pointer));
        }
        // A GEP also makes the pass look at a pointer, and is a use that it does not rewrite.
        for source in pointers().chain(earlier.filter(|operand| operand.ty.space().is_some())).unique() {
            self.replace(at, plain_gep(source));
        }
        // Returning a pointer can do that too, and takes no instruction of its own.
        let exits = self.function.positioned().filter(|(_, exit)| exit.op == Op::Ret);
        if let Ok((exit, _)) = exits.exactly_one() {
            let is_unused = inst.result.is_some_and(|local| !self.function.used_locals()[local as usize]);
            // It is also the plainest way to show a wrong integer.
            let integers = inst.args.iter().filter(|it| it.ty.int_bits().is_some() && definition(it).is_some());
            for value in pointers().filter(|_| is_unused).chain(integers) {
                self.list.push(vec![
                    Edit::Return(exit.block, value.clone()),
                    Edit::Remove(vec![at]),
                    Edit::DropConvention,
                ]);
            }
        }
        if let (Op::Phi, Ok([first, second])) =
            (&inst.op, <[&Operand; 2]>::try_from(inst.args.iter().unique().collect_vec()))
        {
            let select =
                Inst::new(inst.ty.clone(), Op::Select, vec![Operand::zero(Type::BOOL), first.clone(), second.clone()]);
            let phis = self.function.blocks[at.block as usize]
                .insts
                .iter()
                .take_while(|it| it.op == Op::Phi || it.op.is_pad())
                .count();
            let moved = Position { index: phis as u32 - 1, ..at };
            self.list.push(vec![Edit::Replace(at, Box::new(select)), Edit::Set(moved, 0, Source::Param)]);
        }
        self.plainer_details(at, inst);
    }

    fn plainer_details(&mut self, at: Position, inst: &Inst) {
        self.change(at, |inst| inst.flags = Flags::empty());
        match &inst.op {
            Op::ICmp(predicate) => {
                let plainer = [Predicate::Eq, Predicate::Ult, Predicate::Slt]
                    .into_iter()
                    .take_while(|plainer| plainer != predicate);
                plainer.for_each(|plainer| self.change(at, |inst| inst.op = Op::ICmp(plainer)));
            }
            Op::Binary(Binary::And | Binary::Or) => self.change(at, |inst| inst.op = Op::Binary(Binary::Xor)),
            Op::Load(access) | Op::Store(access) | Op::AtomicRmw(_, access) | Op::CmpXchg(access, _) => {
                let (align, ordering) = if access.ordering.is_empty() { (1, "") } else { (4, "monotonic") };
                let load = |ty, access| Inst {
                    flags: inst.flags & Flags::VOLATILE,
                    ..Inst::new(ty, Op::Load(access), vec![inst.args[inst.addresses()[0]].clone()])
                };
                self.change(at, |inst| {
                    if let Op::Load(access) | Op::Store(access) = &mut inst.op {
                        *access = Access { align: access.align, ..Access::default() };
                    }
                });
                if !access.ordering.is_empty() {
                    self.replace(
                        at,
                        load(Type::Int(32), Access { align, ordering: ordering.into(), scope: SmolStr::default() }),
                    );
                }
                if inst.is_volatile() {
                    self.replace(at, load(Type::Int(8), Access { align: 1, ..Access::default() }));
                }
            }
            Op::Call(call) => {
                self.change(at, |inst| {
                    let bundled = inst.arguments().len()
                        ..inst.arguments().len() + call.bundles.iter().map(|(_, count)| count).sum::<usize>();
                    inst.args.drain(bundled);
                    inst.call_mut().into_iter().for_each(|call| call.bundles.clear());
                });
                for index in 0..call.arg_attrs.len() {
                    self.change(at, |inst| {
                        inst.call_mut().into_iter().for_each(|call| call.arg_attrs[index] = Attrs::default())
                    });
                }
                let variadic = call.fixed_params.unwrap_or(usize::MAX)..call.arg_attrs.len();
                variadic.rev().for_each(|index| self.offer(Edit::DropArgument(at, index)));
                if let ([value], true) = (&inst.args[..], inst.ty == Type::Void && call.intrinsic.is_none()) {
                    self.list.push(vec![
                        Edit::Remove(vec![at]),
                        Edit::DropConvention,
                        Edit::Return(at.block, value.clone()),
                    ]);
                }
            }
            _ => {}
        }
    }

    fn plainer_operands(&mut self, at: Position, inst: &Inst) {
        // An intrinsic's constants may have to be constants, and so do a GEP's fields, a shuffle's order and a switch's cases.
        let is_fixed = |index: usize, operand: &Operand| match inst.op {
            Op::Call(_) => {
                inst.intrinsic() != Some(ir::Intrinsic::PtrMask)
                    && operand.ty.space().is_none()
                    && operand.is_constant()
            }
            Op::Gep(_) | Op::ShuffleVector => index > 1,
            Op::Switch => index > 0,
            _ => matches!(operand.ty, Type::Other(_)),
        };
        let is_param =
            |operand: &Operand| self.function.params.iter().any(|param| Some(param.local) == operand.as_local());
        for (index, operand) in inst.args.iter().enumerate().filter(|(index, operand)| !is_fixed(*index, operand)) {
            let mut sources = Vec::new();
            let is_pointer = operand.ty.space().is_some();
            // Which constant masks are handled differs from space to space.
            let is_mask = inst.intrinsic() == Some(ir::Intrinsic::PtrMask);
            if !is_param(operand) && (is_pointer || is_mask || !operand.is_constant()) {
                sources.push(Source::Param);
            }
            // A pointer inside an integer constant comes out, where the other edits can reach it.
            sources.extend((!is_pointer && matches!(operand.value, Value::Expr(_))).then_some(Source::Unfolded));
            if operand.is_constant() && is_pointer {
                sources.extend(self.spaces().into_iter().filter(|_| self.is_flat(&operand.ty)).map(Source::CastParam));
                sources.extend(matches!(operand.value, Value::Expr(_)).then_some(Source::Unfolded));
                sources.push(Source::Value(Operand::zero(operand.ty.clone())));
                sources.extend(simpler_constants(operand).into_iter().map(Source::Value));
                let integer = Operand::expr(Inst::cast(
                    Cast::IntToPtr,
                    Operand::new(Type::Int(64), Value::Bits(PLAINEST_ADDRESS)),
                    operand.ty.clone(),
                ));
                let is_from_integer =
                    matches!(&operand.value, Value::Expr(expr) if expr.op == Op::Cast(Cast::IntToPtr));
                sources.extend(is_from_integer.then_some(Source::Value(integer)));
            }
            self.list.extend(sources.into_iter().map(|source| vec![Edit::Set(at, index, source)]));
        }
    }

    fn whole_function(&mut self) {
        let function = self.function;
        let mut offer_if = |applies: bool, edit| self.list.extend(applies.then(|| vec![edit]));
        offer_if(function.returns != Type::Void, Edit::ReturnNothing);
        offer_if(!function.convention.is_empty(), Edit::DropConvention);
        offer_if(!self.cfg.order.is_sorted(), Edit::SortBlocks);
        offer_if(function.insts().any(|inst| inst.ty.vector_len().is_some()), Edit::Scalarize);
        for param in &function.params {
            offer_if(param.attrs != Attrs::default(), Edit::DropAttributes(param.local));
        }
        for param in function
            .params
            .iter()
            .filter(|param| self.platform.assumed_space(function, ir::Origin::Param(param)).is_some())
        {
            self.list.extend(
                self.spaces().into_iter().map(|space| vec![Edit::SetAll(param.local, Source::CastParam(space))]),
            );
        }
        let has_alloca =
            |space| function.insts().any(|inst| matches!(inst.op, Op::Alloca(..)) && inst.ty == Type::Ptr(space));
        for usual in usual_spaces(self.platform) {
            self.list.extend(
                self.spaces()
                    .into_iter()
                    .filter(|space| *space != usual && !has_alloca(*space))
                    .map(|space| vec![Edit::MoveSpace(space, usual)]),
            );
        }
    }
}

/// The constant with one layer taken out, at any depth.
fn simpler_constants(constant: &Operand) -> Vec<Operand> {
    let mut simpler = Vec::new();
    constant
        .parts()
        .iter()
        .for_each(|part| part.visit(&mut |inner| simpler.extend((inner.ty == constant.ty).then(|| inner.clone()))));
    for (index, part) in constant.parts().iter().enumerate() {
        simpler.extend(simpler_constants(part).into_iter().map(|part| {
            let mut whole = constant.clone();
            whole.parts_mut()[index] = part;
            whole
        }));
    }
    simpler
}
