//! The record of a run: each instruction that ran, the values that it was given, and the steps that made those.

use super::Machine;
use super::value::{Lane, Lanes};
use crate::ir::{Inst, Operand, Position};

pub struct Trace<'a> {
    pub steps: Vec<Step<'a>>,
    /// For each local, the number of the step that last set it.
    definitions: Vec<Option<usize>>,
}

pub struct Step<'a> {
    pub at: Position,
    pub inst: &'a Inst,
    /// One for each operand. A phi has only the one that it took.
    pub inputs: Vec<Input<'a>>,
    pub result: Lanes,
}

pub struct Input<'a> {
    pub operand: &'a Operand,
    pub lanes: Lanes,
    /// A lane had the bits 0 in its own space.
    pub has_zero: bool,
    /// The number of the step that made it, unless it is a constant or an argument.
    pub source: Option<usize>,
}

impl Trace<'_> {
    pub fn new(locals: usize) -> Self {
        Self { steps: Vec::with_capacity(64), definitions: vec![None; locals] }
    }

    /// Lets later steps see the results of the last `count`. A block's phis get theirs all at once.
    pub fn define_last(&mut self, count: usize) {
        for (number, step) in self.steps.iter().enumerate().rev().take(count) {
            if let Some(local) = step.inst.result {
                self.definitions[local as usize] = Some(number);
            }
        }
    }
}

impl<'a> Machine<'a, '_> {
    /// Records the running instruction. Pointers are recorded as flat addresses, so that those of any two spaces compare.
    pub(super) fn trace(&mut self, inst: &'a Inst, operands: &'a [Operand], result: &[Lane]) {
        let Some(mut trace) = self.run.trace.take() else { return };
        let comparable = |machine: &Self, ty, lanes: &[Lane]| -> Lanes {
            lanes.iter().map(|lane| machine.world.exposed(machine.world.as_address(ty, *lane))).collect()
        };
        let input = |operand: &'a Operand| {
            let lanes = self.value(operand).unwrap_or_default();
            let source = operand.as_local().and_then(|local| trace.definitions[local as usize]);
            let has_zero = lanes.iter().any(|lane| lane.is_defined() && lane.bits == 0);
            Input { operand, lanes: comparable(self, &operand.ty, &lanes), has_zero, source }
        };
        let inputs = operands.iter().map(input).collect();
        trace.steps.push(Step { at: self.run.at, inst, inputs, result: comparable(self, &inst.ty, result) });
        self.run.trace = Some(trace);
    }
}
