//! Puts a difference into words, by running its input once more with a trace.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::observe::{Difference, Step, refines, same_operation};
use super::search::Search;
use super::value::{Contested, Lane, State, scalar_types};
use super::{Machine, Run, World};
use crate::ir::{Op, Position, Type, sign_extend};

/// A witness lists at most this many inputs.
const MOST_LINES: usize = 40;

/// The proof of a miscompile, in words.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Witness {
    /// The arguments, the memory read and the results of unknown calls, one to a line.
    pub inputs: Vec<String>,
    /// What the original did.
    pub original: String,
    /// What the compiler's result did.
    pub result: String,
    /// The first operation at which they part, in the original and in the result.
    pub parts_at: [String; 2],
}

#[derive(Clone, Debug)]
pub struct Proof {
    pub witness: Witness,
    /// Where the operations of [`Witness::parts_at`] are.
    pub parts_at: [Position; 2],
}

impl Machine<'_, '_> {
    /// Notes something that the original was given, if a witness is being written.
    #[inline]
    pub(super) fn note(&mut self, line: impl FnOnce(&World) -> String) {
        if self.run.is_original && self.world.given.is_some() {
            let line = line(self.world);
            self.world.given.get_or_insert_default().push(line);
        }
    }
}

impl World<'_> {
    pub fn describe_address(&self, address: u64) -> String {
        let place = self.map.place_of(address);
        match self.platform.target.space(place.number) {
            Some(space) => format!("{} offset {:#x}", space.name, address - place.base),
            None => format!("global address {address:#x}"),
        }
    }

    pub fn describe(&self, ty: &Type, lanes: &[Lane]) -> String {
        let scalars = scalar_types(ty).unwrap_or_default();
        let each = lanes.iter().zip(scalars).map(|(lane, ty)| self.describe_scalar(ty, *lane)).join(", ");
        if ty.member_count().is_some() { format!("<{each}>") } else { each }
    }

    fn describe_scalar(&self, ty: &Type, Lane { bits, state, .. }: Lane) -> String {
        match (state, ty) {
            (State::Poison, _) => "poison".to_owned(),
            (State::Undef | State::Unknown, _) => "undef".to_owned(),
            (_, Type::Int(1)) => (bits == 1).to_string(),
            (_, Type::Int(width)) if sign_extend(bits, *width).unsigned_abs() < 1 << 16 => {
                sign_extend(bits, *width).to_string()
            }
            (_, Type::Ptr(space)) => match self.map.place(*space) {
                Some(place) if place.is_null(bits) => format!("{bits:#x} (null)"),
                Some(place) if self.map.is_flat(place) && self.map.place_of(bits as u64).size.is_some() => {
                    format!("{bits:#x} ({})", self.describe_address(bits as u64))
                }
                _ => format!("{bits:#x}"),
            },
            _ => format!("{bits:#x}"),
        }
    }

    /// What one side did at a difference, and where.
    fn tell(&self, run: &Run, difference: Difference) -> (String, Position) {
        let function = run.program.function;
        let exit = || match &function[run.at] {
            inst if inst.op != Op::Ret => "unwinds".to_owned(),
            inst if inst.args.is_empty() => "returns".to_owned(),
            _ => format!("returns {}", self.describe(&function.returns, &run.returned)),
        };
        match difference {
            Difference::Undefined(what) if !run.is_original => (format!("has undefined behaviour: {what}"), run.at),
            Difference::Undefined(_) | Difference::Returned => (exit(), run.at),
            Difference::Event(index) | Difference::Unsupported(index) => {
                let Some(event) = run.events.get(index) else {
                    return (format!("{} with no further effect", exit()), run.at);
                };
                let shown = function.show(event.inst);
                let text = match (difference, event.inst.call()) {
                    (Difference::Unsupported(_), _) if !run.is_original => {
                        format!(
                            "performs `{shown}`, in a space that has no such {} operation",
                            if event.inst.is_volatile() { "volatile" } else { "atomic" }
                        )
                    }
                    (Difference::Unsupported(_), _) => format!("performs `{shown}`"),
                    (_, Some(call)) if !call.name().starts_with("llvm.") => {
                        let types = Type::structure(event.inst.args.iter().map(|operand| operand.ty.clone()).collect());
                        format!("performs `{shown}` with the arguments {}", self.describe(&types, run.values_of(event)))
                    }
                    _ => format!(
                        "performs `{shown}` on {}",
                        run.values_of(event).iter().map(|lane| self.describe_scalar(&Type::Void, *lane)).join(", ")
                    ),
                };
                (text, event.at)
            }
            Difference::NotInline(at, _) if run.is_original => {
                ("writes memory with a call that must be expanded inline".to_owned(), at)
            }
            Difference::NotInline(_, at) => ("writes it with one that may call a library function".to_owned(), at),
            Difference::Memory(address) => {
                let at = self.describe_address(address);
                let text = match self.final_byte(run, address) {
                    Some(byte) => format!("leaves the byte {} at {at}", self.describe_scalar(&Type::Void, byte)),
                    None => format!("does not touch {at}"),
                };
                (text, run.written.last_writer(address).unwrap_or(run.at))
            }
        }
    }
}

impl Search<'_> {
    /// The contested operation, if any, that went into the first wrong value. `None` if the traces do not show one.
    pub(super) fn contested_where_they_part(
        &mut self,
        choice: usize,
        input: u64,
        fuel: u64,
    ) -> Option<Option<Contested>> {
        self.runs.iter_mut().for_each(|run| run.trace = Some(Vec::new()));
        let differs = matches!(self.attempt(choice, input, fuel), Ok(Some(_)));
        // The first wrong lane, since a wrong address makes the value that is read through it wrong too.
        let first_wrong = |[old, new]: [&Step; 2]| {
            let mut pairs = old.values.iter().zip(&new.values);
            pairs.find(|(old, new)| refines(&[**old], &[**new]) == Ok(false)).map(|(old, _)| old.contested)
        };
        let contested = self.parting().filter(|_| differs).and_then(first_wrong);
        self.runs.iter_mut().for_each(|run| run.trace = None);
        contested
    }

    pub(super) fn prove(&mut self, input: u64, fuel: u64) -> Option<Box<Proof>> {
        self.world.given = Some(Vec::new());
        self.runs.iter_mut().for_each(|run| run.trace = Some(Vec::new()));
        let difference = self.attempt(0, input, fuel).ok()??;
        let [(original, old), (result, new)] = self.runs.each_ref().map(|run| self.world.tell(run, difference));
        let is_lost_guarantee = matches!(difference, Difference::Unsupported(_) | Difference::NotInline(..));
        let parts_at =
            self.parting().filter(|_| !is_lost_guarantee).map_or([old, new], |steps| steps.map(|step| step.at));
        let mut inputs = self.world.given.take()?;
        if inputs.len() > MOST_LINES {
            let more = inputs.drain(MOST_LINES..).count();
            inputs.push(format!("and {more} more"));
        }
        let shown =
            [0, 1].map(|side| self.runs[side].program.function.show(&self.runs[side].program.function[parts_at[side]]));
        Some(Box::new(Proof { witness: Witness { inputs, original, result, parts_at: shown }, parts_at }))
    }

    /// The first operation that both traces have and that sees other values, as long as they can be kept in step.
    fn parting(&self) -> Option<[&Step; 2]> {
        let [before, after] = &self.runs;
        let mut old_steps = before.trace.as_ref()?.iter();
        for new in after.trace.as_ref()? {
            let inst = &after.program.function[new.at];
            // An operation without effects may have been folded away.
            let is_counterpart = |old: &crate::ir::Inst| old.op.keyword() == inst.op.keyword() && old.ty == inst.ty;
            let old = old_steps.find(|old| {
                is_counterpart(&before.program.function[old.at]) || before.program.function[old.at].result.is_none()
            })?;
            let old_inst = &before.program.function[old.at];
            if !is_counterpart(old_inst) {
                return None;
            } else if !same_operation(old_inst, inst) || refines(&old.values, &new.values) == Ok(false) {
                return Some([old, new]);
            }
        }
        None
    }
}
