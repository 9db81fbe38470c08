//! Puts a difference into words, by running its input once more.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::observe::Difference;
use super::search::Search;
use super::value::{Lane, State, scalar_types};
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
    /// The origin of the difference, in the original and in the result.
    pub parts_at: [String; 2],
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

    /// What one side did at a difference.
    fn tell(&self, run: &Run, difference: Difference) -> String {
        let function = run.program.function;
        let exit = || match &function[run.at] {
            inst if inst.op != Op::Ret => "unwinds".to_owned(),
            inst if inst.args.is_empty() => "returns".to_owned(),
            _ => format!("returns {}", self.describe(&function.returns, &run.returned)),
        };
        match difference {
            Difference::Undefined(what) if !run.is_original => format!("has undefined behaviour: {what}"),
            Difference::Undefined(_) | Difference::Returned => exit(),
            Difference::Event(index) | Difference::Unsupported(index) => {
                let Some(event) = run.events.get(index) else { return format!("{} with no further effect", exit()) };
                let shown = function.show(event.inst);
                match (difference, event.inst.call()) {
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
                }
            }
            Difference::NotInline(..) if run.is_original => {
                "writes memory with a call that must be expanded inline".to_owned()
            }
            Difference::NotInline(..) => "writes it with one that may call a library function".to_owned(),
            Difference::Memory(address) => {
                let at = self.describe_address(address);
                match self.final_byte(run, address) {
                    Some(byte) => format!("leaves the byte {} at {at}", self.describe_scalar(&Type::Void, byte)),
                    None => format!("does not touch {at}"),
                }
            }
        }
    }
}

impl Search<'_> {
    /// Runs an input that differs once more, and says what happened. `parts_at` is where its origin is.
    pub(super) fn describe(
        &mut self,
        choice: usize,
        input: u64,
        fuel: u64,
        parts_at: [Position; 2],
    ) -> Option<Witness> {
        self.world.given = Some(Vec::new());
        let difference = self.attempt(choice, input, fuel).ok()??;
        let [original, result] = self.runs.each_ref().map(|run| self.world.tell(run, difference));
        let mut inputs = self.world.given.take()?;
        if inputs.len() > MOST_LINES {
            let more = inputs.drain(MOST_LINES..).count();
            inputs.push(format!("and {more} more"));
        }
        let show =
            |side: usize| self.runs[side].program.function.show(&self.runs[side].program.function[parts_at[side]]);
        Some(Witness { inputs, original, result, parts_at: [0, 1].map(show) })
    }
}
