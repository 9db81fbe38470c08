//! Tries input after input until one tells the two functions apart or the budget is spent.

use super::inputs::Inputs;
use super::observe::Difference;
use super::origin::{Origin, trace_back};
use super::trace::Trace;
use super::value::Contested;
use super::witness::Witness;
use super::{Flow, Machine, Program, Rewrite, Run, Stop, World};
use crate::ir::{Cfg, Function, Inst, Op, Operand, Position, Value};
use crate::model::platform::Platform;
use crate::model::{Doubt, Reason};

/// How hard to look. More effort tries the same inputs first, so it finds whatever less effort finds.
#[derive(Clone, Copy, Debug)]
pub struct Effort {
    /// The instructions of the original to execute in all. More are spent while no run has reached a change.
    pub steps: u64,
    /// How many times `steps` may be exceeded, while no run has reached a change or to check the other choices.
    pub overtime: u64,
    /// Whether to describe a difference.
    pub witness: bool,
}

#[derive(Clone, Debug)]
pub enum Outcome {
    /// No run differed.
    Same,
    Undecided(Doubt),
    /// Under every choice that the target leaves open.
    Differs {
        contested: Option<Contested>,
        origin: Origin,
        witness: Option<Box<Witness>>,
    },
}

#[derive(Clone, Debug)]
pub struct Comparison {
    pub outcome: Outcome,
    pub rewritten: bool,
    /// A run in which the original was defined reached a changed block.
    pub exercised: bool,
}

const FEWEST_INPUTS: u64 = 2;
const MOST_INPUTS: u64 = 512;

/// An input that tells the functions apart.
#[derive(Clone, Copy)]
struct Found {
    input: u64,
    fuel: u64,
    contested: Option<Contested>,
}

pub(super) struct Search<'a> {
    pub world: World<'a>,
    pub runs: [Run<'a>; 2],
    rewrite: Rewrite,
    changed: Vec<bool>,
    exercised: bool,
    /// Why the first run that said nothing did so.
    obstacle: Option<Obstacle>,
    /// A difference was seen that could not be trusted, for this reason.
    doubt: Option<Obstacle>,
    /// The side that ran last.
    running: usize,
}

/// What stopped a run, and the side and the instruction at which it did.
#[derive(Clone, Copy)]
struct Obstacle {
    stop: Stop,
    at: Option<(usize, Position)>,
}

/// Whether `after` is a right rewrite of `before`, as far as running them shows.
pub fn compare(platform: &Platform, before: Program, after: Program, rewrite: Rewrite, effort: Effort) -> Comparison {
    let unexercised = |outcome, rewritten| Comparison { outcome, rewritten, exercised: false };
    let (old, new) = (before.function, after.function);
    if old.returns != new.returns || !old.params.iter().map(|it| &it.ty).eq(new.params.iter().map(|it| &it.ty)) {
        return unexercised(Outcome::Undecided(Reason::SignatureChanged.into()), true);
    }
    let changed = changed_blocks(old, new);
    if !changed.contains(&true) {
        return unexercised(Outcome::Same, false);
    }
    let landmarks = landmarks(old);
    let map = &platform.maps[0];
    let world = World {
        platform,
        map,
        programs: [before, after],
        inputs: Inputs { platform, map, number: 0, landmarks: &landmarks },
        arguments: Vec::new(),
        initial: Default::default(),
        variables: Default::default(),
        variable_objects: Vec::new(),
        cautious: false,
        given: None,
    };
    let runs = [Run::new(before, true), Run::new(after, false)];
    let mut search =
        Search { world, runs, rewrite, changed, exercised: false, obstacle: None, doubt: None, running: 0 };
    let outcome = search.decide(effort);
    Comparison { outcome, rewritten: true, exercised: search.exercised }
}

impl Search<'_> {
    fn decide(&mut self, effort: Effort) -> Outcome {
        let Some(first) = self.hunt(0, effort, None) else {
            let reaches_change =
                || Cfg::of(self.runs[0].program.function).order.iter().any(|block| self.changed[*block as usize]);
            return match self.doubt {
                Some(doubt) => Outcome::Undecided(self.doubt_of(doubt)),
                None if self.exercised || !reaches_change() => Outcome::Same,
                None => {
                    Outcome::Undecided(self.obstacle.map_or(Reason::ChangeNotReached.into(), |it| self.doubt_of(it)))
                }
            };
        };
        let others: Option<Vec<Found>> =
            (1..self.world.platform.maps.len()).map(|choice| self.hunt(choice, effort, Some(first))).collect();
        let Some(origin) = self.origin(0, first) else { return Outcome::Undecided(Reason::RunsTooLong.into()) };
        let Some(others) = others else {
            let at = Some((0, origin.at[0]));
            return Outcome::Undecided(self.doubt_of(Obstacle { stop: Stop::Unknown(Reason::OpenChoice), at }));
        };
        // Under one choice a null may differ that is no fault, and come before the difference that every choice has.
        let (mut choice, mut found, mut origin) = (0, first, origin);
        if origin.meets_null && first.contested.is_none() {
            let theirs =
                (1..).zip(others).filter_map(|(choice, found)| Some((choice, found, self.origin(choice, found)?)));
            let elsewhere: Vec<_> = theirs.filter(|(.., other)| other.at[0] != origin.at[0]).collect();
            if !elsewhere.is_empty() {
                let Some(clearer) = elsewhere.into_iter().find(|(.., other)| !other.meets_null) else {
                    let at = Some((0, origin.at[0]));
                    return Outcome::Undecided(self.doubt_of(Obstacle { stop: Stop::Unknown(Reason::OpenNulls), at }));
                };
                (choice, found, origin) = clearer;
            }
        }
        self.world.cautious = self.rewrite == Rewrite::Any;
        let witness = effort.witness.then(|| self.describe(choice, found.input, found.fuel, origin.at)).flatten();
        let contested = first.contested.or(origin.contested.filter(|it| *it == Contested::NullBetweenSpaces));
        Outcome::Differs { contested, origin, witness: witness.map(Box::new) }
    }

    /// The origin of the difference that made an input count.
    fn origin(&mut self, choice: usize, found: Found) -> Option<Origin> {
        self.origin_with_caution(choice, found, self.rewrite == Rewrite::Any)
    }

    fn origin_with_caution(&mut self, choice: usize, found: Found, cautious: bool) -> Option<Origin> {
        self.runs.iter_mut().for_each(|run| run.trace = Some(Trace::new(run.program.function.names.len())));
        self.world.cautious = cautious;
        let difference = self.attempt(choice, found.input, 2 * found.fuel).ok().flatten();
        let origin = difference.map(|difference| trace_back(&self.world, &self.runs, difference));
        self.world.cautious = false;
        self.runs.iter_mut().for_each(|run| run.trace = None);
        origin
    }

    fn stopped_by(&self, stop: Stop) -> Obstacle {
        Obstacle { stop, at: Some((self.running, self.runs[self.running].at)) }
    }

    fn doubt_of(&self, Obstacle { stop, at }: Obstacle) -> Doubt {
        let reason = match stop {
            Stop::Undefined(what) => Reason::OriginalUndefined(what),
            Stop::Unknown(reason) => reason,
            Stop::OutOfFuel => Reason::RunsTooLong,
        };
        let show = |(side, at): (usize, Position)| {
            let function = self.runs[side].program.function;
            function.show(&function[at])
        };
        Doubt { reason, at: at.map(show) }
    }

    /// Looks for a difference under one choice, preferring one that is not contested. A `lead` is tried first. If it is not
    /// contested, a difference that is does not count.
    fn hunt(&mut self, choice: usize, effort: Effort, lead: Option<Found>) -> Option<Found> {
        let extended = effort.steps * effort.overtime;
        let size = self.runs[0].program.function.size() as u64;
        let (mut spent, mut fuel, mut best) = (0, lead.map_or(16 * size + 64, |lead| lead.fuel), None);
        for (tried, input) in (0..).zip(lead.map(|lead| lead.input).into_iter().chain(0..MOST_INPUTS)) {
            if tried >= FEWEST_INPUTS && spent >= if self.exercised && lead.is_none() { effort.steps } else { extended }
            {
                break;
            }
            let result = self.attempt(choice, input, fuel);
            spent += fuel - self.runs[0].fuel + 4;
            match result {
                Ok(None) => {}
                Ok(Some(difference)) => {
                    let Some(difference) = self.trusted(choice, Found { input, fuel, contested: None }, difference)
                    else {
                        continue;
                    };
                    let mut found =
                        Found { input, fuel, contested: difference.contested(&self.runs[0], &self.runs[1]) };
                    // Once for each search, as tracing is slow and the same operation tends to part on every input.
                    if found.contested.is_some()
                        && best.is_none()
                        && lead.is_none()
                        && self.rewrite == Rewrite::PointersOnly
                    {
                        found.contested = self.origin(choice, found).map_or(found.contested, |it| it.contested);
                    }
                    if found.contested.is_none() || lead.is_some_and(|lead| lead.contested.is_some()) {
                        return Some(found);
                    }
                    // Always the same kind, whichever input shows one first.
                    best = best.filter(|best: &Found| best.contested >= found.contested).or(Some(found));
                }
                Err(stop) => {
                    self.obstacle = self.obstacle.or(Some(self.stopped_by(stop)));
                    if stop == Stop::OutOfFuel && !self.exercised {
                        fuel = (fuel * 4).min(fuel.max(extended));
                    }
                }
            }
        }
        best.filter(|_| lead.is_none())
    }

    /// The difference that is left when all that a pipeline may change is overlooked. It need not be the one first `seen`.
    fn trusted(&mut self, choice: usize, found: Found, seen: Difference) -> Option<Difference> {
        if self.rewrite == Rewrite::PointersOnly {
            return Some(seen);
        }
        self.world.cautious = true;
        let again = self.attempt(choice, found.input, found.fuel);
        self.world.cautious = false;
        match again {
            Ok(Some(difference)) => return Some(difference),
            Ok(None) => {
                let at = self.origin_with_caution(choice, found, false).map(|origin| (0, origin.at[0]));
                self.doubt = Some(Obstacle { stop: Stop::Unknown(Reason::PipelineMayDiffer), at })
            }
            Err(stop) => self.doubt = Some(self.stopped_by(stop)),
        }
        None
    }

    /// Runs both sides on one input. An error says why that shows nothing.
    pub(super) fn attempt(&mut self, choice: usize, input: u64, fuel: u64) -> Flow<Option<Difference>> {
        let Self { world, runs: [before, after], running, .. } = self;
        world.map = &world.platform.maps[choice];
        world.inputs = Inputs { map: world.map, number: input, ..world.inputs };
        world.arguments.clear();
        world.initial.clear();
        world.variables.clear();
        world.variable_objects.clear();
        *running = 0;
        Machine { world, run: before }.execute(fuel)?;
        if !before.visited.iter().zip(&self.changed).any(|(visited, changed)| visited & changed) {
            return Ok(None);
        }
        *running = 1;
        let ended = Machine { world, run: after }.execute(4 * fuel);
        let difference = world.difference(before, after, ended)?;
        self.exercised = true;
        Ok(difference)
    }
}

/// The integers that a function compares with, which decide its branches.
fn landmarks(function: &Function) -> Vec<u128> {
    let compared =
        function.insts().filter(|inst| matches!(inst.op, Op::ICmp(_) | Op::Switch)).flat_map(|inst| &inst.args);
    compared.filter_map(|operand| if let Value::Bits(bits) = operand.value { Some(bits) } else { None }).collect()
}

/// For each block of `before`, whether `after` has it in another form.
fn changed_blocks(before: &Function, after: &Function) -> Vec<bool> {
    let same_header = before.return_attrs == after.return_attrs
        && before.params.iter().zip(&after.params).all(|(old, new)| old.attrs == new.attrs);
    if before.blocks.len() != after.blocks.len() || !same_header {
        return vec![true; before.blocks.len()];
    }
    // Values may be renamed, so they are paired by their places in blocks that kept their length, or else by name.
    let mut partners = vec![None; before.names.len()];
    let params = before.params.iter().zip(&after.params).map(|(old, new)| (Some(old.local), Some(new.local)));
    let aligned = before.blocks.iter().zip(&after.blocks).filter(|(old, new)| old.insts.len() == new.insts.len());
    let results =
        aligned.flat_map(|(old, new)| old.insts.iter().zip(&new.insts)).map(|(old, new)| (old.result, new.result));
    for (old, new) in params.chain(results) {
        old.into_iter().for_each(|old| partners[old as usize] = new);
    }
    let same_operand = |(old, new): (&Operand, &Operand)| match old.as_local().zip(new.as_local()) {
        Some((a, b)) => {
            let same_name = || before.names[a as usize] == after.names[b as usize];
            old.ty == new.ty && partners[a as usize].map_or_else(same_name, |partner| partner == b)
        }
        None => old == new,
    };
    let same_inst = |(old, new): (&Inst, &Inst)| {
        (&old.op, &old.ty, old.flags, &old.labels, old.args.len())
            == (&new.op, &new.ty, new.flags, &new.labels, new.args.len())
            && old.args.iter().zip(&new.args).all(same_operand)
    };
    let blocks = before.blocks.iter().zip(&after.blocks);
    blocks
        .map(|(old, new)| old.insts.len() != new.insts.len() || !old.insts.iter().zip(&new.insts).all(same_inst))
        .collect()
}
