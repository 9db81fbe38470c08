//! The control-flow graph, and the order in which a function is filled.

use std::sync::Arc;

use smallvec::{SmallVec, smallvec};
use smol_str::format_smolstr;

use super::Swarm;
use super::builder::{Builder, Defined, Risk};
use super::consumers::observer;
use super::producers::opaque_call;
use crate::ir::{Block, BlockId, Call, CallForm, Callee, Cfg, Inst, Op, Operand, Position, Type, Value};

type Operation = (Swarm, usize, fn(&mut Builder));

/// What a block is filled from: the features that an operation needs, its weight, and how to emit it.
const OPERATIONS: [Operation; 23] = [
    (Swarm::empty(), 8, |builder| builder.load()),
    (Swarm::empty(), 6, |builder| builder.store()),
    (Swarm::empty(), 8, |builder| builder.gep()),
    (Swarm::empty(), 3, |builder| builder.new_cast()),
    (Swarm::SELECTS, 9, |builder| builder.select()),
    (Swarm::COMPARISONS, 7, |builder| builder.compare()),
    (Swarm::MASKS, 5, |builder| builder.ptrmask()),
    (Swarm::ROUND_TRIPS, 4, |builder| builder.round_trip()),
    (Swarm::ATOMICS, 3, |builder| builder.atomic()),
    (Swarm::BULK_MEMORY, 4, |builder| builder.bulk_memory()),
    (Swarm::CASTS_OUT, 3, |builder| builder.cast_out()),
    (Swarm::CALLS, 3, |builder| builder.escape()),
    (Swarm::TARGET_INTRINSICS, 4, |builder| builder.target_intrinsic()),
    (Swarm::GENERIC_SOURCES, 3, |builder| builder.generic_source()),
    (Swarm::KERNEL, 3, |builder| builder.generic_source()),
    (Swarm::ALLOCAS, 4, |builder| builder.new_alloca()),
    (Swarm::VECTORS, 3, |builder| builder.move_lanes()),
    (Swarm::VECTORS, 8, |builder| builder.masked_memory()),
    (Swarm::HINTS, 6, |builder| builder.hint()),
    (Swarm::ASSUMPTIONS, 6, |builder| builder.assume_space()),
    (Swarm::POINTER_INTEGERS, 6, |builder| builder.relate_as_integers()),
    (Swarm::SPECIFIC_OPERANDS, 6, |builder| builder.specific_operation()),
    (Swarm::OPAQUE_STEPS, 4, |builder| builder.opaque_step()),
];

fn exit(op: Op, labels: &[BlockId]) -> Inst {
    Inst { labels: SmallVec::from_slice(labels), ..Inst::new(Type::Void, op, Vec::new()) }
}

fn landing_type() -> Type {
    Type::structure(vec![Type::Ptr(0), Type::Int(32)])
}

impl Builder<'_, '_> {
    pub fn build(mut self) -> crate::ir::Function {
        if self.has(Swarm::KERNEL) {
            self.function.convention = self.platform.target.kernel.clone();
        } else if self.dice.one_in(3) {
            self.function.returns = self.flat_shape();
        }
        self.sketch();
        let cfg = Cfg::of(&self.function);
        let order: SmallVec<[BlockId; 16]> = cfg.all_blocks().collect();
        let operations = (3 + self.dice.below(7)).div_ceil(order.len());
        for &block in &order {
            self.fill(&cfg, block, operations);
        }
        for &block in &order {
            self.complete_phis(&cfg, block);
        }
        if self.has(Swarm::SHUFFLED_BLOCKS) {
            let mut order: Vec<BlockId> = (0..order.len() as BlockId).collect();
            (2..order.len()).for_each(|last| order.swap(last, 1 + self.dice.below(last)));
            self.function.keep_blocks(&order);
        }
        self.function
    }

    fn add_block(&mut self, insts: Vec<Inst>) -> BlockId {
        self.function.blocks.push(Block { name: format_smolstr!("b{}", self.function.blocks.len()), insts });
        self.function.blocks.len() as BlockId - 1
    }

    /// Makes the blocks, each with its pad if it has one and its terminator, both still without operands.
    fn sketch(&mut self) {
        let shapes = [Swarm::BRANCHES, Swarm::LOOPS, Swarm::EXCEPTIONS];
        let count = if shapes.iter().any(|shape| self.has(*shape)) && self.dice.below(4) > 0 {
            2 + self.dice.below(4) as BlockId
        } else {
            1
        };
        (0..count).for_each(|_| _ = self.add_block(Vec::new()));
        let uses_funclets = self.sometimes(Swarm::EXCEPTIONS, 3);
        let mut pad = None;
        for block in 0..count {
            let terminator = self.sketch_terminator(block, count, uses_funclets, &mut pad);
            self.function.blocks[block as usize].insts.push(terminator);
        }
        if self.has(Swarm::UNREACHABLE_BLOCKS) {
            let own = self.function.blocks.len() as BlockId;
            let to = if count == 1 || self.dice.one_in(4) {
                own
            } else {
                1 + self.dice.below(count as usize - 1) as BlockId
            };
            let terminator = if self.dice.one_in(2) { exit(Op::Br, &[own, to]) } else { exit(Op::Br, &[to]) };
            self.add_block(vec![terminator]);
        }
    }

    /// A block to go to besides the next: a later one, or an earlier one if the case has loops.
    fn other_block(&mut self, block: BlockId, count: BlockId) -> BlockId {
        let first =
            if block > 0 && self.has(Swarm::LOOPS) && !self.dice.one_in(3) { 1 } else { (block + 2).min(count - 1) };
        let end = if first == 1 && block > 0 { block + 1 } else { count };
        first + self.dice.below((end - first) as usize) as BlockId
    }

    fn sketch_terminator(
        &mut self,
        block: BlockId,
        count: BlockId,
        uses_funclets: bool,
        pad: &mut Option<BlockId>,
    ) -> Inst {
        let next = block + 1;
        if next == count {
            return exit(Op::Ret, &[]);
        }
        let other = self.other_block(block, count);
        let call = |form, callee| Op::Call(Arc::new(Call { form, callee, ..Call::to("", 0) }));
        if self.sometimes(Swarm::EXCEPTIONS, 2) {
            let shared = pad.filter(|_| !self.dice.one_in(4));
            let unwind = *pad.insert(shared.unwrap_or_else(|| self.sketch_pad(count - 1, uses_funclets)));
            exit(call(CallForm::Invoke, Callee::Pointer), &[next, unwind])
        } else if self.sometimes(Swarm::SWITCHES, 2) {
            let third = self.other_block(block, count);
            exit(Op::Switch, &[next, other, self.dice.pick(&[other, next, third])])
        } else if self.sometimes(Swarm::COMPUTED_JUMPS, 2) && other != next {
            // A block's address is in the program's space, which is 0.
            let jump = if self.dice.one_in(2) { Op::IndirectBr } else { call(CallForm::CallBr, Callee::Pointer) };
            exit(jump, &[next, other])
        } else if other == next && !self.has(Swarm::SWITCHES) || self.dice.one_in(8) {
            exit(Op::Br, &[next])
        } else if self.dice.one_in(16) {
            let dead_end = self.dice.pick(&[Op::Ret, Op::Unreachable]);
            exit(Op::Br, &[next, self.add_block(vec![exit(dead_end, &[])])])
        } else {
            exit(Op::Br, &[next, other])
        }
    }

    fn sketch_pad(&mut self, resume_at: BlockId, uses_funclets: bool) -> BlockId {
        self.function.personality = Some("personality".into());
        let pad = |op| Inst::new(Type::token(), op, Vec::new());
        let goes_on = !self.dice.one_in(3);
        match (uses_funclets, goes_on) {
            (false, _) => {
                let terminator = if goes_on { exit(Op::Br, &[resume_at]) } else { exit(Op::Resume, &[]) };
                self.add_block(vec![Inst::new(landing_type(), Op::LandingPad, Vec::new()), terminator])
            }
            (true, false) => self.add_block(vec![pad(Op::CleanupPad), exit(Op::CleanupRet, &[])]),
            (true, true) => {
                let handler = self.add_block(vec![pad(Op::CatchPad), exit(Op::CatchRet, &[resume_at])]);
                self.add_block(vec![Inst { labels: smallvec![handler], ..pad(Op::CatchSwitch(false)) }])
            }
        }
    }

    /// Whether a value can be used at the end of `block`, or on the edge from there to `successor`.
    fn reaches(cfg: &Cfg, defined: &Defined, block: BlockId, successor: Option<BlockId>) -> bool {
        match defined.edge {
            Some(normal) if defined.block == block => successor == Some(normal),
            Some(normal) => cfg.edge_dominates(defined.block, normal, block),
            None => cfg.dominates(defined.block, block),
        }
    }

    fn enter(&mut self, cfg: &Cfg, block: BlockId, successor: Option<BlockId>) {
        self.block = block;
        self.scope.clear();
        self.scope.extend(
            (0..).zip(&self.defined).filter(|(_, it)| Self::reaches(cfg, it, block, successor)).map(|(local, _)| local),
        );
    }

    fn fill(&mut self, cfg: &Cfg, block: BlockId, operations: usize) {
        self.enter(cfg, block, None);
        let first_local = self.defined.len();
        let mut sketched = std::mem::replace(&mut self.function.blocks[block as usize].insts, Vec::with_capacity(12));
        let Some(terminator) = sketched.pop() else { return };
        let edges = cfg.predecessors(block).len();
        let phis = if edges > 1 { 1 + self.dice.below(4) / 3 } else { usize::from(edges == 1 && self.dice.one_in(4)) };
        for _ in 0..phis {
            let ty = if self.dice.one_in(12) { Type::Ptr(self.main) } else { self.flat_shape() };
            let (phi, is_wild) = (self.emit(Inst::new(ty, Op::Phi, Vec::new())), self.dice.one_in(3));
            self.mark(phi, if is_wild { Risk::Wild } else { Risk::Tame });
        }
        let joined = (edges > 1 && self.sometimes(Swarm::POINTER_INTEGERS, 2))
            .then(|| self.emit(Inst::new(self.word(), Op::Phi, Vec::new())));
        let pad = sketched.pop().map(|pad| {
            let is_catchswitch = |operand: &Operand| operand.ty == Type::token();
            let parent = match pad.op {
                Op::CatchPad => self
                    .scope
                    .iter()
                    .rev()
                    .map(|local| self.defined[*local as usize].operand.clone())
                    .find(is_catchswitch),
                Op::CleanupPad => Some(no_token()),
                _ => None,
            };
            self.emit(Inst { args: parent.into_iter().collect(), ..pad })
        });
        if !terminator.op.is_pad() {
            joined.into_iter().for_each(|integer| self.pointer_from(integer));
            let weights = OPERATIONS.map(|(needs, weight, _)| if self.has(needs) { weight } else { 0 });
            for _ in 0..operations {
                OPERATIONS[self.dice.weighted(weights.into_iter())].2(self);
                if self.dice.is_spent() {
                    break;
                }
            }
            if !cfg.is_reachable(block) {
                self.tie_knot();
            }
            self.observe(first_local);
        }
        self.terminate(cfg, terminator, pad);
    }

    /// In an unreachable block, an instruction may use its own result or a later one.
    fn tie_knot(&mut self) {
        let insts = &mut self.function.blocks[self.block as usize].insts;
        let Some(user) = self.dice.pick_any(
            (0..insts.len()).filter(|index| insts[*index].op != Op::Phi && !insts[*index].sources().is_empty()),
        ) else {
            return;
        };
        let slot = usize::from(insts[user].op == Op::Select);
        let later = insts[user..].iter().filter(|inst| inst.ty == insts[user].args[slot].ty).filter_map(Inst::operand);
        if let Some(operand) = self.dice.pick_any(later).filter(|_| !self.dice.one_in(3)) {
            insts[user].args[slot] = operand;
        }
    }

    /// Passes the block's unused results to a call, so that a wrong one shows. An unused pointer may be loaded from.
    fn observe(&mut self, first_local: usize) {
        let is_dangling =
            |it: &Defined| !it.used && it.block == self.block && it.operand.ty == self.flat() && it.risk < Risk::Wild;
        if self.defined[first_local..].iter().any(is_dangling) {
            self.load();
        }
        let is_param =
            |operand: &Operand| self.function.params.iter().any(|param| Some(param.local) == operand.as_local());
        let unused = self.defined[first_local..]
            .iter()
            .filter(|it| !it.used && it.operand.ty != Type::token() && !is_param(&it.operand));
        let values: Vec<Operand> = unused.map(|it| it.operand.clone()).collect();
        if !values.is_empty() && !self.dice.one_in(8) {
            self.emit(observer(values));
        }
    }

    fn terminate(&mut self, cfg: &Cfg, mut terminator: Inst, pad: Option<Operand>) {
        // A loop ends only if its condition changes.
        let may_loop = terminator.labels.iter().any(|to| cfg.is_retreating(self.block, *to));
        let choice = |builder: &mut Self, ty: Type| if may_loop { builder.opaque(ty) } else { builder.variable(ty) };
        terminator.args = match &terminator.op {
            Op::Ret if self.function.returns != Type::Void => vec![self.pointer(self.function.returns.clone())],
            Op::Br if terminator.labels.len() == 2 => {
                vec![if may_loop { self.opaque(Type::BOOL) } else { self.condition() }]
            }
            Op::Switch => {
                vec![choice(self, Type::Int(8)), Operand::int(Type::Int(8), 2), Operand::int(Type::Int(8), 0)]
            }
            Op::IndirectBr => {
                let targets = terminator.labels.iter().map(|to| Operand::new(Type::Ptr(0), Value::BlockAddress(*to)));
                let args = [choice(self, Type::BOOL)].into_iter().chain(targets).collect();
                vec![self.emit(Inst::new(Type::Ptr(0), Op::Select, args))]
            }
            Op::CatchSwitch(_) => vec![no_token()],
            Op::Resume | Op::CatchRet | Op::CleanupRet => pad.into_iter().collect(),
            Op::Call(call) => {
                let (form, labels) = (call.form, terminator.labels.clone());
                terminator = Inst { labels, ..opaque_call(self.flat()) };
                if let Some(call) = terminator.call_mut() {
                    call.form = form;
                    if form == CallForm::CallBr {
                        call.callee = Callee::Asm("asm sideeffect \"\", \"=r,!i\"".into());
                    }
                }
                Vec::new()
            }
            _ => Vec::new(),
        };
        if terminator.op == Op::IndirectBr {
            // Nothing else may use a block's address, whose bits mean nothing.
            self.defined.last_mut().into_iter().for_each(|address| address.operand.ty = Type::Void);
        }
        let normal = terminator.call().map(|_| terminator.labels[0]);
        if self.emit(terminator).ty != Type::Void {
            self.defined.last_mut().into_iter().for_each(|result| result.edge = normal);
        }
    }

    fn complete_phis(&mut self, cfg: &Cfg, block: BlockId) {
        for index in 0..self.function.blocks[block as usize].insts.iter().take_while(|inst| inst.op == Op::Phi).count()
        {
            let at = Position { block, index: index as u32 };
            let Some(own) = self.function[at].operand() else { continue };
            for &from in cfg.predecessors(block) {
                let phi = &self.function[at];
                let repeated =
                    phi.labels.iter().position(|label| *label == from).map(|earlier| phi.args[earlier].clone());
                let value = repeated.unwrap_or_else(|| self.incoming(cfg, &own, from, block));
                self.function[at].args.push(value);
                self.function[at].labels.push(from);
            }
        }
    }

    fn incoming(&mut self, cfg: &Cfg, phi: &Operand, from: BlockId, to: BlockId) -> Operand {
        let (ty, risk) = (phi.ty.clone(), if self.dice.one_in(48) { Risk::Wild } else { self.risk(phi) });
        self.enter(cfg, from, Some(to));
        if ty.space().is_none() {
            let from = if self.function[self.function.terminator(from)].op.is_pad() { 0 } else { from };
            return self.at_end_of(cfg, from, Self::integer_of_pointer);
        }
        let is_flat = ty.space() == Some(self.platform.flat());
        let assumed = self
            .assumed
            .iter()
            .rev()
            .find(|it| it.ty == ty && it.as_local().is_some_and(|local| self.scope.contains(&local)));
        let special = match assumed.cloned() {
            Some(assumed) if !self.dice.one_in(3) => Some(assumed),
            _ if is_flat && risk == Risk::Wild && self.dice.one_in(2) => self.constant(&ty),
            _ if is_flat && self.dice.one_in(6) => self.named_constant(&ty),
            _ => None,
        };

        special.or_else(|| self.recent(|it| it.operand.ty == ty && it.risk <= risk)).unwrap_or_else(|| {
            // Nothing can come before a `catchswitch`, so a new value goes into the entry block.
            self.at_end_of(cfg, 0, |builder| if is_flat { builder.cast_in(ty) } else { builder.param(ty) })
        })
    }

    /// Emits more into a finished block, above its terminator.
    fn at_end_of(&mut self, cfg: &Cfg, block: BlockId, emit: impl FnOnce(&mut Self) -> Operand) -> Operand {
        self.enter(cfg, block, None);
        let terminator = self.function.blocks[block as usize].insts.pop();
        let value = emit(self);
        self.function.blocks[block as usize].insts.extend(terminator);
        value
    }
}

fn no_token() -> Operand {
    Operand::new(Type::token(), Value::Other("none".into()))
}
