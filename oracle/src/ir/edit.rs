//! Small changes to a function, for reduction and for taking a trigger out.
//!
//! An edit keeps phis in step with the edges and gives every use a definition. It may still break dominance or types:
//! the caller verifies the result.

use itertools::Itertools;

use super::{Attrs, BlockId, Cast, Cfg, Function, Inst, Intrinsic, Local, Op, Operand, Position, Type, Value, mangled};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Edit {
    /// Removes instructions, whose results become parameters. Terminators and pads stay.
    Remove(Vec<Position>),
    /// Removes an instruction, and uses this value for its result.
    Forward(Position, Operand),
    /// Puts another instruction in its place. If the type changes, the old result becomes a parameter.
    Replace(Position, Box<Inst>),
    /// Changes an operand.
    Set(Position, usize, Source),
    /// Changes all uses of a result or a parameter.
    SetAll(Local, Source),
    /// Drops one argument of a variadic call.
    DropArgument(Position, usize),
    /// Makes a block go straight to this successor, or return.
    Jump(BlockId, Option<BlockId>),
    /// Appends a block to its only predecessor.
    Merge(BlockId),
    /// Moves all but the phis, pads and terminator of one block to the end of another.
    Graft {
        from: BlockId,
        into: BlockId,
    },
    /// Puts all instructions, in the order of the text, into one block, which ends as `last` does. A phi gives way to its first operand, or with
    /// `selects` to a choice between its first and its last.
    Flatten {
        last: BlockId,
        selects: bool,
    },
    /// Makes the function return this value, in this block.
    Return(BlockId, Operand),
    ReturnNothing,
    RemoveUnreachableBlocks,
    /// Puts the blocks in reverse postorder.
    SortBlocks,
    /// Of one parameter.
    DropAttributes(Local),
    DropConvention,
    /// Turns every vector into its element.
    Scalarize,
    /// Turns every pointer of the first space into one of the second.
    MoveSpace(u32, u32),
}

/// Where a new operand comes from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Source {
    Value(Operand),
    Param,
    /// A new parameter in this space, cast in the entry block.
    CastParam(u32),
    /// The constant expression that the operand is, as an instruction in the entry block.
    Unfolded,
}

impl Function {
    pub fn apply(&mut self, edit: &Edit) {
        match edit {
            Edit::Remove(positions) => self.remove(positions),
            Edit::Forward(at, value) => {
                let inst = self.blocks[at.block as usize].insts.remove(at.index as usize);
                self.replace_uses(|local| (Some(local) == inst.result).then_some(value));
            }
            Edit::Replace(at, inst) => self.replace(*at, Inst::clone(inst)),
            Edit::Set(at, index, source) => self.set(*at, *index, source),
            Edit::SetAll(local, source) => {
                let old = self
                    .insts()
                    .flat_map(|inst| &inst.args)
                    .find(|operand| operand.as_local() == Some(*local))
                    .cloned();
                if let Some(value) = old.map(|old| self.obtain(&old, source)) {
                    self.replace_uses(|used| (used == *local).then_some(&value));
                }
            }
            Edit::DropArgument(at, index) => {
                self[*at].args.remove(*index);
                self[*at].call_mut().into_iter().for_each(|call| drop(call.arg_attrs.remove(*index)));
            }
            Edit::Jump(block, to) => {
                let returned = (self.returns != Type::Void).then(|| Operand::new(self.returns.clone(), Value::Poison));
                let exit =
                    to.map_or_else(|| Inst::new(Type::Void, Op::Ret, returned.into_iter().collect()), Inst::jump);
                self.replace(self.terminator(*block), exit);
                self.remove_orphaned_pads();
            }
            Edit::Merge(block) => self.merge(*block),
            Edit::Graft { from, into } => {
                let can_move = |inst: &mut Inst| inst.op != Op::Phi && !inst.op.is_pad() && !inst.op.is_terminator();
                let moved = self.blocks[*from as usize].insts.extract_if(.., can_move).collect_vec();
                let end = self.terminator(*into).index as usize;
                self.blocks[*into as usize].insts.splice(end..end, moved);
            }
            Edit::Flatten { last, selects } => self.flatten(*last, *selects),
            Edit::Return(block, value) => self.set_returns(Some((*block, value))),
            Edit::ReturnNothing => self.set_returns(None),
            Edit::RemoveUnreachableBlocks => self.keep_blocks(&Cfg::of(self).order.into_iter().sorted().collect_vec()),
            Edit::SortBlocks => self.keep_blocks(&Cfg::of(self).all_blocks().collect_vec()),
            Edit::DropAttributes(local) => {
                self.params.iter_mut().filter(|it| it.local == *local).for_each(|it| it.attrs = Attrs::default())
            }
            Edit::DropConvention => self.convention = Default::default(),
            Edit::Scalarize => self.retype(&|ty| ty.scalar().clone()),
            Edit::MoveSpace(from, to) => {
                self.retype(&|ty| {
                    if ty.space() == Some(*from) { Type::Ptr(*to).repeated(ty.vector_len()) } else { ty.clone() }
                });
            }
        }
        self.tidy();
    }

    pub fn terminator(&self, block: BlockId) -> Position {
        Position { block, index: self.blocks[block as usize].insts.len() as u32 - 1 }
    }

    /// Whether each local is an operand of anything.
    pub fn used_locals(&self) -> Vec<bool> {
        let mut used = vec![false; self.names.len()];
        self.insts()
            .flat_map(|inst| &inst.args)
            .filter_map(Operand::as_local)
            .for_each(|local| used[local as usize] = true);
        used
    }

    /// Turns locals that have lost their definition into parameters, and drops what nothing needs.
    fn tidy(&mut self) {
        let defined = self.origins().iter().map(Option::is_some).collect_vec();
        let operands = self.insts().flat_map(|inst| &inst.args);
        let lost =
            operands.filter_map(|it| Some((it.as_local().filter(|local| !defined[*local as usize])?, it.ty.clone())));
        let lost = lost.unique().map(|(local, ty)| super::Param { local, ty, attrs: Attrs::default() }).collect_vec();
        let used = self.used_locals();
        self.params.retain(|param| used[param.local as usize]);
        self.params.extend(lost);
        if !self.insts().any(|inst| inst.op.is_pad() || inst.op == Op::Resume) {
            self.personality = None;
        }
    }

    fn replace_uses<'a>(&mut self, replacement: impl Fn(Local) -> Option<&'a Operand>) {
        for operand in self.insts_mut().flat_map(|inst| &mut inst.args) {
            if let Some(value) = operand.as_local().and_then(&replacement) {
                operand.clone_from(value);
            }
        }
    }

    fn remove(&mut self, positions: &[Position]) {
        for (block, doomed) in &positions.iter().sorted().chunk_by(|at| at.block) {
            let mut doomed = doomed.map(|at| at.index).dedup().peekable();
            let mut index = 0..;
            let mut is_kept = |inst: &Inst| {
                doomed.next_if_eq(&index.next().unwrap_or(0)).is_none() || inst.op.is_terminator() || inst.op.is_pad()
            };
            self.blocks[block as usize].insts.retain(|inst| is_kept(inst));
        }
    }

    fn replace(&mut self, at: Position, mut inst: Inst) {
        let changes_edges = inst.op.is_terminator();
        inst.result = match &self[at] {
            old if old.ty == inst.ty => old.result,
            _ => (inst.ty != Type::Void).then(|| self.new_local()),
        };
        let insts = &mut self.blocks[at.block as usize].insts;
        let was_phi = insts.remove(at.index as usize).op == Op::Phi;
        let first_free = insts
            .iter()
            .take_while(|inst| inst.op == Op::Phi || (inst.op.is_pad() && !inst.op.is_terminator()))
            .count();
        insts.insert(if was_phi && inst.op != Op::Phi { first_free } else { at.index as usize }, inst);
        if changes_edges {
            self.drop_stale_phi_entries();
        }
    }

    fn set(&mut self, mut at: Position, index: usize, source: &Source) {
        // An edit before this one may have removed phis above the position.
        if self.blocks[at.block as usize].insts.get(at.index as usize).is_none_or(|inst| index >= inst.args.len()) {
            return;
        }
        let (old, entry_len) = (self[at].args[index].clone(), self.blocks[0].insts.len());
        let value = self.obtain(&old, source);
        at.index += if at.block == 0 { (self.blocks[0].insts.len() - entry_len) as u32 } else { 0 };
        let inst = &mut self[at];
        let from = inst.labels.get(index).copied().filter(|_| inst.op == Op::Phi);
        for (slot, operand) in inst.args.iter_mut().enumerate() {
            if slot == index || (from.is_some() && inst.labels.get(slot) == from.as_ref()) {
                operand.clone_from(&value);
            }
        }
    }

    fn obtain(&mut self, old: &Operand, source: &Source) -> Operand {
        let inst = match (source, &old.value) {
            (Source::Value(value), _) => return value.clone(),
            (Source::CastParam(space), _) => Inst::cast(
                Cast::AddrSpaceCast,
                self.new_param(Type::Ptr(*space).repeated(old.ty.vector_len())),
                old.ty.clone(),
            ),
            (Source::Unfolded, Value::Expr(expr)) => Inst::clone(expr),
            _ => return self.new_param(old.ty.clone()),
        };
        let local = self.new_local();
        self.blocks[0].insts.insert(0, Inst { result: Some(local), ..inst });
        Operand::local(old.ty.clone(), local)
    }

    fn set_returns(&mut self, value: Option<(BlockId, &Operand)>) {
        self.returns = value.map_or(Type::Void, |(_, value)| value.ty.clone());
        self.return_attrs = Attrs::default();
        for (block, body) in (0..).zip(&mut self.blocks) {
            for ret in body.insts.iter_mut().filter(|inst| inst.op == Op::Ret) {
                let returned =
                    value.map(
                        |(at, value)| {
                            if at == block { value.clone() } else { Operand::new(value.ty.clone(), Value::Poison) }
                        },
                    );
                ret.args = returned.into_iter().collect();
            }
        }
    }

    fn drop_stale_phi_entries(&mut self) {
        let cfg = Cfg::of(self);
        for (block, body) in (0..).zip(&mut self.blocks) {
            body.insts.retain(|inst| inst.op != Op::Phi || !cfg.predecessors(block).is_empty());
            for phi in body.insts.iter_mut().take_while(|inst| inst.op == Op::Phi) {
                let mut edges = cfg.predecessors(block).iter().copied().counts();
                let mut take_edge =
                    |from: &BlockId| edges.get_mut(from).filter(|left| **left > 0).map(|left| *left -= 1).is_some();
                (phi.labels, phi.args) =
                    phi.labels.iter().copied().zip(phi.args.drain(..)).filter(|(from, _)| take_edge(from)).unzip();
            }
        }
    }

    /// Removes the pads that nothing unwinds to any more.
    fn remove_orphaned_pads(&mut self) {
        let cfg = Cfg::of(self);
        let is_orphan = |block: &BlockId| {
            !cfg.is_reachable(*block) && self.blocks[*block as usize].insts.iter().any(|inst| inst.op.is_pad())
        };
        let kept = (0..self.blocks.len() as BlockId).filter(|block| !is_orphan(block)).collect_vec();
        if kept.len() < self.blocks.len() {
            self.keep_blocks(&kept);
        }
    }

    /// Keeps just these blocks, in this order. A block that went to one of the others ends in `unreachable`.
    pub fn keep_blocks(&mut self, order: &[BlockId]) {
        const GONE: BlockId = BlockId::MAX;
        let mut places = vec![GONE; self.blocks.len()];
        (0..).zip(order).for_each(|(place, block)| places[*block as usize] = place);
        self.renumber_blocks(&|block| places.get(block as usize).copied().unwrap_or(GONE));
        self.blocks = order.iter().map(|block| std::mem::take(&mut self.blocks[*block as usize])).collect();
        if places.len() > order.len() {
            for inst in self.insts_mut().filter(|inst| inst.op.is_terminator() && inst.labels.contains(&GONE)) {
                *inst = Inst::new(Type::Void, Op::Unreachable, Vec::new());
            }
            for operand in
                self.insts_mut().flat_map(|inst| &mut inst.args).filter(|it| it.value == Value::BlockAddress(GONE))
            {
                operand.value = Value::Poison;
            }
            self.drop_stale_phi_entries();
        }
    }

    fn merge(&mut self, block: BlockId) {
        let &[into] = Cfg::of(self).predecessors(block) else { return };
        if into == block || self[self.terminator(into)] != Inst::jump(block) {
            return;
        }
        let (phis, rest): (Vec<Inst>, Vec<Inst>) =
            std::mem::take(&mut self.blocks[block as usize].insts).into_iter().partition(|inst| inst.op == Op::Phi);
        self.blocks[into as usize].insts.pop();
        self.blocks[into as usize].insts.extend(rest);
        self.replace_uses(|local| phis.iter().find(|phi| phi.result == Some(local)).map(|phi| &phi.args[0]));
        for from in self
            .insts_mut()
            .filter(|inst| inst.op == Op::Phi)
            .flat_map(|phi| &mut phi.labels)
            .filter(|from| **from == block)
        {
            *from = into;
        }
        self.keep_blocks(&(0..self.blocks.len() as BlockId).filter(|other| *other != block).collect_vec());
    }

    fn flatten(&mut self, last: BlockId, selects: bool) {
        let condition = self.new_param(Type::BOOL);
        for phi in self.insts_mut().filter(|inst| selects && inst.op == Op::Phi && inst.args.len() > 1) {
            let args = vec![condition.clone(), phi.args[0].clone(), phi.args[phi.args.len() - 1].clone()];
            *phi = Inst { result: phi.result, ..Inst::new(phi.ty.clone(), Op::Select, args) };
        }
        let exit = self[self.terminator(last)].clone();
        let insts = self.blocks.iter_mut().flat_map(|block| std::mem::take(&mut block.insts));
        let (phis, mut body): (Vec<Inst>, Vec<Inst>) =
            insts.filter(|inst| !inst.op.is_terminator() && !inst.op.is_pad()).partition(|inst| inst.op == Op::Phi);
        body.push(exit);
        self.blocks.truncate(1);
        self.blocks[0].insts = body;
        for phi in phis.iter().rev() {
            self.replace_uses(|local| phi.args.first().filter(|_| phi.result == Some(local)));
        }
    }

    fn retype(&mut self, map: &impl Fn(&Type) -> Type) {
        fn in_inst(inst: &mut Inst, map: &impl Fn(&Type) -> Type) {
            inst.ty = map(&inst.ty);
            inst.args.iter_mut().for_each(|operand| in_operand(operand, map));
            let name = match inst.call().map(|call| call.name()) {
                _ if inst.intrinsic() == Some(Intrinsic::PtrMask) => mangled("ptrmask", &[&inst.ty, &inst.args[1].ty]),
                Some(name) if name.starts_with("llvm.") => super::intrinsic::remangled(name, map),
                _ => return,
            };
            inst.call_mut().into_iter().for_each(|call| call.callee = super::Callee::Named(name.clone()));
        }
        fn in_operand(operand: &mut Operand, map: &impl Fn(&Type) -> Type) {
            operand.ty = map(&operand.ty);
            match &mut operand.value {
                Value::Expr(expr) => in_inst(std::sync::Arc::make_mut(expr), map),
                _ => operand.parts_mut().iter_mut().for_each(|part| in_operand(part, map)),
            }
            if let (Value::Members(members), None) = (&operand.value, operand.ty.member_count()) {
                *operand = members[0].clone();
            }
        }
        self.returns = map(&self.returns);
        self.params.iter_mut().for_each(|param| param.ty = map(&param.ty));
        self.insts_mut().for_each(|inst| in_inst(inst, map));
    }
}
