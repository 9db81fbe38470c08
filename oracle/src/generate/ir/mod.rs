//! Functions that make and use pointers in every way that `docs/generator.md` lists.
//!
//! The control-flow graph comes first. Blocks are then filled in dominance order from a table of operations, and the
//! phis last. Each case draws its own subset of features, so that rare ones meet and a shallow bug hides no deep one.
//! Most pointers come from one space, so that there is something to infer, and most accesses go through pointers that
//! stay dereferenceable, so that the function can be executed.

mod builder;
mod constants;
mod consumers;
mod flow;
mod intrinsics;
mod producers;

pub use self::consumers::observer;
use std::hash::{Hash, Hasher};
use std::ops::RangeInclusive;
use std::sync::Arc;

use smol_str::{SmolStr, format_smolstr};

use self::builder::Builder;
use super::Dice;
use crate::ir::{Function, Operand, Symbols, Type, Value, Variable, print_module};
use crate::model::machine::Program;
use crate::model::{Platform, Release};

/// What the functions of one module share.
#[derive(Debug)]
pub struct Config {
    pub platform: Platform,
    pub symbols: Symbols,
}

#[derive(Clone, Debug)]
pub struct IrCase {
    pub config: Arc<Config>,
    pub passes: SmolStr,
    pub function: Function,
}

bitflags::bitflags! {
    /// What a case may have, beyond casts, GEPs, loads and stores.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(crate) struct Swarm: u64 {
        const BRANCHES = 1;
        const LOOPS = 1 << 1;
        const SELECTS = 1 << 2;
        const COMPARISONS = 1 << 3;
        const NULLS = 1 << 4;
        const MASKS = 1 << 5;
        const ROUND_TRIPS = 1 << 6;
        const ATOMICS = 1 << 7;
        const BULK_MEMORY = 1 << 8;
        const GEP_FLAGS = 1 << 9;
        const CASTS_OUT = 1 << 10;
        const VARIABLES = 1 << 11;
        const CALLS = 1 << 12;
        const TARGET_INTRINSICS = 1 << 13;
        const MIXED_SPACES = 1 << 14;
        const GENERIC_SOURCES = 1 << 15;
        const KERNEL = 1 << 16;
        const UNDEFS = 1 << 17;
        const INTEGER_CONSTANTS = 1 << 18;
        const CONSTANT_EXPRESSIONS = 1 << 19;
        const VECTORS = 1 << 20;
        const VOLATILE = 1 << 21;
        const HINTS = 1 << 22;
        const ASSUMPTIONS = 1 << 23;
        const ATTRIBUTES = 1 << 24;
        const BUNDLES = 1 << 25;
        const ODD_WIDTHS = 1 << 26;
        const ORDERINGS = 1 << 27;
        const OPAQUE_STEPS = 1 << 28;
        const SWITCHES = 1 << 29;
        const EXCEPTIONS = 1 << 30;
        const COMPUTED_JUMPS = 1 << 31;
        const UNREACHABLE_BLOCKS = 1 << 32;
        const SHUFFLED_BLOCKS = 1 << 33;
        const ALLOCAS = 1 << 34;
        const POINTER_INTEGERS = 1 << 35;
        const SPECIFIC_OPERANDS = 1 << 36;
    }
}

impl Swarm {
    /// Those before [`Self::KERNEL`] are in half of the cases, and the others in a quarter.
    fn draw(dice: &mut Dice) -> Self {
        Self::from_bits_truncate(dice.word() & (dice.word() | (Self::KERNEL.bits() - 1)))
    }
}

impl Config {
    /// With one variable in each space, the flat one included.
    pub fn new(platform: Platform) -> Self {
        let ty = Type::Array(64, Arc::new(Type::Int(64)));
        let variable = |space: u32| {
            // Where memory is read-only, passes may rely on what a variable holds.
            let constant = platform.space(space).is_some_and(|facts| facts.read_only);
            let initializer = (!constant).then(|| Operand::new(ty.clone(), Value::Undef));
            (variable_name(space), Variable { space, ty: ty.clone(), align: 8, constant, internal: false, initializer })
        };
        let variables =
            platform.target.spaces.iter().map(|space| space.number).chain([platform.flat()]).map(variable).collect();
        Self { platform, symbols: Symbols { variables, ..Symbols::default() } }
    }
}

fn variable_name(space: u32) -> SmolStr {
    format_smolstr!("g{space}")
}

/// A function that every one of `releases` accepts.
pub fn generate(dice: &mut Dice, config: &Config, releases: RangeInclusive<Release>) -> Function {
    Builder::new(dice, &config.platform, releases).build()
}

impl IrCase {
    pub fn program(&self) -> Program<'_> {
        Program { function: &self.function, symbols: &self.config.symbols }
    }

    pub fn with(&self, function: Function) -> Self {
        Self { config: self.config.clone(), passes: self.passes.clone(), function }
    }

    pub fn under(&self, passes: impl std::fmt::Display) -> Self {
        Self { passes: format_smolstr!("{passes}"), ..self.clone() }
    }

    /// A module of this function alone.
    pub fn text(&self) -> String {
        let is_taken = self.config.symbols.variables.contains_key("f")
            || self.function.globals().any(|name| name == "f")
            || self.function.insts().any(|inst| inst.call().is_some_and(|call| call.name() == "f"));
        let name = if is_taken { "asfuzz.f" } else { "f" };
        print_module(self.config.platform.header(), &[(name, &self.function, &self.config.symbols)])
    }
}

impl Hash for IrCase {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.config.platform.datalayout, &self.passes, &self.function).hash(state);
    }
}
