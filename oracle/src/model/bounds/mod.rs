//! Two bounds on the address space of each access.
//!
//! *Must* is the space that a release's rules infer, as far as they are sound and do not depend on the order in which
//! the pass works. *May* is the set of spaces that are sound. Between the two, the pass decides as it likes. Each errs
//! on its safe side: *must* towards generic, *may* towards allowing.

mod known_bits;
mod may;
mod must;

use std::cell::OnceCell;

pub use may::May;
pub use must::{Link, Must};

use super::Platform;
use crate::ir::{Binary, Cast, Cfg, Function, Inst, Local, Op, Operand, Origin, Position, Value};

/// A function, with what both bounds need to know of it.
pub struct Graph<'a> {
    platform: &'a Platform,
    function: &'a Function,
    cfg: Cfg,
    origins: Vec<Option<Origin<'a>>>,
    early_use: OnceCell<bool>,
}

/// A flat pointer that is used as an address or is compared.
#[derive(Clone, Copy, Debug)]
pub struct Access<'a> {
    pub at: Position,
    pub inst: &'a Inst,
    /// The index of the pointer among the operands.
    pub operand: usize,
}

/// `inttoptr` of a `ptrtoint`, with perhaps one bitwise operation between them.
struct RoundTrip<'a> {
    pointer: &'a Operand,
    /// The operation, and its other operand.
    logic: Option<(Binary, &'a Operand)>,
    /// No bit of the pointer is cut off or made up on the way.
    whole: bool,
}

impl<'a> Access<'a> {
    pub fn pointer(&self) -> &'a Operand {
        &self.inst.args[self.operand]
    }
}

impl<'a> Graph<'a> {
    pub fn new(platform: &'a Platform, function: &'a Function) -> Self {
        Self { platform, function, cfg: Cfg::of(function), origins: function.origins(), early_use: OnceCell::new() }
    }

    /// The accesses in reachable blocks, in the order of the text.
    pub fn accesses(&self) -> impl Iterator<Item = Access<'a>> {
        let reachable = self.function.positioned().filter(|(at, _)| self.cfg.is_reachable(at.block));
        let all = reachable.flat_map(|(at, inst)| {
            let operands = if matches!(inst.op, Op::ICmp(_)) { &[0] } else { inst.addresses() };
            operands.iter().map(move |&operand| Access { at, inst, operand })
        });
        all.filter(|access| self.is_flat(access.pointer()))
    }

    fn is_flat(&self, operand: &Operand) -> bool {
        operand.ty.space() == Some(self.platform.flat())
    }

    fn origin(&self, operand: &Operand) -> Option<Origin<'a>> {
        self.origins[operand.as_local()? as usize]
    }

    /// The instruction or constant expression that computes an operand.
    fn definition(&self, operand: &'a Operand) -> Option<&'a Inst> {
        match (&operand.value, self.origin(operand)) {
            (Value::Expr(expr), _) => Some(expr),
            (_, Some(Origin::Inst(_, inst))) => Some(inst),
            _ => None,
        }
    }

    /// Every pointer among the locals, definitions before their uses except round loops and in unreachable blocks.
    fn pointers(&self) -> Vec<(Local, Origin<'a>)> {
        let results = self
            .cfg
            .all_blocks()
            .flat_map(|block| &self.function.blocks[block as usize].insts)
            .map(|inst| (&inst.ty, inst.result));
        let locals = self.function.params.iter().map(|param| (&param.ty, Some(param.local))).chain(results);
        locals.filter_map(|(ty, local)| Some((ty.space().and(local)?, self.origins[local? as usize]?))).collect()
    }

    /// Whether any pointer is used above its definition in the text, as happens round a loop.
    fn uses_a_pointer_early(&self) -> bool {
        let is_later = |at: Position, operand: &Operand| matches!(self.origin(operand), Some(Origin::Inst(defined, _)) if defined >= at);
        let uses_early =
            |(at, inst): (Position, &Inst)| inst.args.iter().any(|it| it.ty.space().is_some() && is_later(at, it));
        *self.early_use.get_or_init(|| self.function.positioned().any(uses_early))
    }

    fn round_trip(&self, inttoptr: &'a Inst) -> Option<RoundTrip<'a>> {
        let as_integer = |operand: &'a Operand| {
            self.definition(operand).filter(|inst| inst.op == Op::Cast(Cast::PtrToInt)).map(|inst| &inst.args[0])
        };
        let integer = &inttoptr.args[0];
        let (pointer, logic) = match self.definition(integer)? {
            Inst { op: Op::Binary(op @ (Binary::And | Binary::Or | Binary::Xor)), args, .. } => {
                [0, 1].into_iter().find_map(|side| Some((as_integer(&args[side])?, Some((*op, &args[1 - side])))))?
            }
            _ => (as_integer(integer)?, None),
        };
        let fits = |space: u32| integer.ty.int_bits() == Some(self.platform.layout.pointer_bits(space));
        Some(RoundTrip { pointer, logic, whole: fits(pointer.ty.space()?) && fits(inttoptr.ty.space()?) })
    }
}

/// Sweeps `update` over `pointers` until no state changes. `update` must be monotonic.
fn settle<'a, T: PartialEq>(
    states: &mut [T],
    pointers: &[(Local, Origin<'a>)],
    update: impl Fn(&[T], Local, Origin<'a>) -> T,
) {
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &(local, origin) in pointers {
            let state = update(states, local, origin);
            changed |= state != states[local as usize];
            states[local as usize] = state;
        }
    }
}
