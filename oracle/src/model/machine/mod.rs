//! Runs a function before and after a rewrite on the same concrete inputs, and looks for a difference.
//!
//! The machine has the target's pointer widths, windows and nulls, and poison and undefined behaviour as LangRef has
//! them. `docs/semantics.md` lists its rules. It runs one thread and one function: a call of another is an event whose
//! result is made up. Floating-point operations are arbitrary but fixed functions of their operands. Testing finds
//! differences and proves no absence of them.
//!
//! [`compare`] is the way in. To check IR against a specification, write the specification as the `before` function.

mod access;
mod arithmetic;
mod callee;
mod calls;
mod change;
mod control;
mod inputs;
mod memory;
mod observe;
mod origin;
mod pointers;
mod provenance;
mod search;
mod trace;
mod value;
mod witness;

use std::rc::Rc;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

pub use change::role;
pub use origin::{FALSE_ATTRIBUTE, MISPLACED, Origin};
pub use search::{Comparison, Effort, Outcome, compare};
pub use value::Contested;
pub use witness::Witness;

use self::callee::CalleeFacts;
use self::inputs::Inputs;
use self::memory::{Memory, Object};
use self::observe::{BulkCall, Event};
use self::trace::Trace;
use self::value::{Lane, Lanes};
use super::Reason;
use super::platform::{AddressMap, Platform};
use crate::ir::{Function, Local, Position, Symbols};

/// A function that [`crate::ir::verify`] accepts, and the symbols of its module.
#[derive(Clone, Copy)]
pub struct Program<'a> {
    pub function: &'a Function,
    pub symbols: &'a Symbols,
}

/// How much a rewrite may have changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Rewrite {
    /// Only how pointers are computed, so whatever the machine makes up comes out alike on both sides.
    PointersOnly,
    /// Anything. A difference that rests on a made-up value or on an unchecked promise proves nothing.
    Any,
}

/// Why a run says nothing, or why the rewritten function failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Stop {
    Undefined(&'static str),
    /// The machine cannot tell what happens.
    Unknown(Reason),
    OutOfFuel,
}

type Flow<T> = Result<T, Stop>;

/// What both runs on one input share.
struct World<'a> {
    platform: &'a Platform,
    map: &'a AddressMap,
    /// Both sides, so that they agree on what each symbol is.
    programs: [Program<'a>; 2],
    inputs: Inputs<'a>,
    arguments: Vec<Lanes>,
    /// The bytes that were read before they were written.
    initial: Memory,
    /// The global variables that were mentioned, by name.
    variables: FxHashMap<&'a str, Lane>,
    variable_objects: Vec<Object<'a>>,
    /// Treat what the machine makes up as unknown.
    cautious: bool,
    /// What the original was given, in words, if a witness is being written.
    given: Option<Vec<String>>,
}

/// One execution of one side. It is reused from input to input, to keep its allocations.
struct Run<'a> {
    program: Program<'a>,
    is_original: bool,
    registers: Vec<Lanes>,
    /// The values that a block's phis are about to get.
    staged: Vec<(Local, Lanes)>,
    /// Room for the operands of a call.
    operands: Vec<Lanes>,
    /// For each call that was reached on any input.
    callees: FxHashMap<Position, Rc<CalleeFacts<'a>>>,
    written: Memory,
    allocas: Vec<Object<'a>>,
    /// The bytes that were read through a read-only space, which nothing may write.
    frozen: Vec<(u64, u64)>,
    events: Vec<Event<'a>>,
    /// The values of all events.
    observed: Vec<Lane>,
    bulk_calls: Vec<BulkCall>,
    returned: Lanes,
    /// The instruction that is running, or that ended the run.
    at: Position,
    fuel: u64,
    unknown_calls: u64,
    /// The first contested operation that decided a branch, an address or a stored value.
    contested: Option<Contested>,
    visited: Vec<bool>,
    /// Kept only while a difference is traced to its origin.
    trace: Option<Trace<'a>>,
}

struct Machine<'a, 'm> {
    world: &'m mut World<'a>,
    run: &'m mut Run<'a>,
}
