//! The function under construction, and how operands are picked from what is in scope.

use std::ops::RangeInclusive;

use smallvec::SmallVec;

use super::{Dice, Swarm};
use crate::ir::{Attrs, Binary, BlockId, Cast, Function, Inst, Local, Marks, Op, Operand, Type};
use crate::model::{Platform, Release};

/// The length of every vector.
pub const LANES: u32 = 2;

/// How likely an access through a pointer is to be defined.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Risk {
    #[default]
    Tame,
    Misaligned,
    Wild,
}

pub struct Defined {
    pub operand: Operand,
    pub block: BlockId,
    /// For a terminator's result, the successor on the way to which it is set.
    pub edge: Option<BlockId>,
    pub risk: Risk,
    pub used: bool,
}

pub struct Builder<'a, 'd> {
    pub dice: &'a mut Dice<'d>,
    pub platform: &'a Platform,
    releases: RangeInclusive<Release>,
    swarm: Swarm,
    /// The space that most pointers come from.
    pub main: u32,
    /// The spaces that can be cast to flat.
    pub spaces: SmallVec<[u32; 8]>,
    pub function: Function,
    pub block: BlockId,
    /// By local.
    pub defined: Vec<Defined>,
    /// The locals that can be used here, oldest first.
    pub scope: Vec<Local>,
    /// The pointers whose space is assumed somewhere.
    pub assumed: Vec<Operand>,
}

impl<'a, 'd> Builder<'a, 'd> {
    pub fn new(dice: &'a mut Dice<'d>, platform: &'a Platform, releases: RangeInclusive<Release>) -> Self {
        let swarm = Swarm::draw(dice);
        let usable =
            || platform.target.spaces.iter().filter(|space| space.casts_with_flat && space.since <= *releases.start());
        let main = usable().nth(dice.weighted(usable().map(|space| if space.read_only { 1 } else { 2 })));
        let main = main.map_or(platform.flat(), |space| space.number);
        let spaces = usable().map(|space| space.number).collect();
        let (function, defined, scope) = (Function::default(), Vec::with_capacity(48), Vec::with_capacity(48));
        Self { dice, platform, releases, swarm, main, spaces, function, block: 0, defined, scope, assumed: Vec::new() }
    }

    pub fn has(&self, features: Swarm) -> bool {
        self.swarm.contains(features)
    }

    /// Whether the case has `features`, and then one time in `count`.
    pub fn sometimes(&mut self, features: Swarm, count: usize) -> bool {
        self.has(features) && self.dice.one_in(count)
    }

    pub fn since(&self, release: Release) -> bool {
        *self.releases.start() >= release
    }

    pub fn until(&self, release: Release) -> bool {
        *self.releases.end() <= release
    }

    pub fn flat(&self) -> Type {
        Type::Ptr(self.platform.flat())
    }

    pub fn flat_vector(&self) -> Type {
        self.flat().repeated(Some(LANES))
    }

    /// A flat pointer's type, which is now and then a vector's.
    pub fn flat_shape(&mut self) -> Type {
        if self.sometimes(Swarm::VECTORS, 2) { self.flat_vector() } else { self.flat() }
    }

    /// The integer that is as wide as a flat pointer.
    pub fn word(&self) -> Type {
        Type::Int(self.platform.layout.pointer_bits(self.platform.flat()))
    }

    pub fn space(&mut self) -> u32 {
        if self.sometimes(Swarm::MIXED_SPACES, 3) { self.dice.pick(&self.spaces) } else { self.main }
    }

    pub fn risk(&self, operand: &Operand) -> Risk {
        operand.as_local().map_or(Risk::Tame, |local| self.defined[local as usize].risk)
    }

    pub fn mark(&mut self, operand: Operand, risk: Risk) -> Operand {
        if let Some(defined) = operand.as_local().map(|local| &mut self.defined[local as usize]) {
            defined.risk = defined.risk.max(risk);
        }
        operand
    }

    fn define(&mut self, operand: Operand, block: BlockId, risk: Risk) -> Operand {
        self.scope.extend(operand.as_local());
        self.defined.push(Defined { operand: operand.clone(), block, edge: None, risk, used: false });
        operand
    }

    /// Appends an instruction to the current block. One without a result gives a void operand.
    pub fn emit(&mut self, mut inst: Inst) -> Operand {
        for local in inst.args.iter().filter_map(Operand::as_local) {
            self.defined[local as usize].used = true;
        }
        let mut result = Operand::zero(Type::Void);
        if inst.ty != Type::Void {
            let derives = matches!(inst.op, Op::Load(_) | Op::AtomicRmw(..) | Op::ICmp(_));
            let risk =
                inst.args.iter().filter(|_| !derives).map(|operand| self.risk(operand)).max().unwrap_or_default();
            let local = *inst.result.insert(self.function.new_local());
            result = self.define(Operand::local(inst.ty.clone(), local), self.block, risk);
        }
        self.function.blocks[self.block as usize].insts.push(inst);
        result
    }

    pub fn param(&mut self, ty: Type) -> Operand {
        let attrs = if matches!(ty, Type::Ptr(_)) && self.sometimes(Swarm::ATTRIBUTES, 2) {
            self.param_attrs(&ty)
        } else {
            Attrs::default()
        };
        let operand = self.function.new_param(ty);
        self.function.params.last_mut().into_iter().for_each(|param| param.attrs = attrs.clone());
        self.define(operand, 0, Risk::Tame)
    }

    fn param_attrs(&mut self, ty: &Type) -> Attrs {
        let is_kernel = !self.function.convention.is_empty();
        // A target that has its stack in a space of its own passes copies there, and none to a kernel.
        let can_copy = ty.space() == Some(self.platform.layout.alloca_space) && (!is_kernel || *ty == self.flat());
        let can_refer = ty.space() != self.platform.target.stack;
        let pointee = Some(std::sync::Arc::new(Type::Array(16, Type::Int(64).into())));
        match self.dice.below(8) {
            0..=2 if can_copy => Attrs { marks: Marks::BYVAL, align: 8, pointee, ..Attrs::default() },
            3 if can_refer => Attrs { marks: Marks::BYREF, align: 8, pointee, ..Attrs::default() },
            4 => Attrs { marks: Marks::NOUNDEF, align: 16, dereferenceable: 64, ..Attrs::default() },
            _ => Attrs {
                marks: self.dice.pick(&[Marks::NONNULL, Marks::NOALIAS, Marks::NOUNDEF, Marks::INREG]),
                ..Attrs::default()
            },
        }
    }

    /// A value in scope, most often a recent one, and of these most often one that nothing uses yet.
    pub fn recent(&mut self, fits: impl Fn(&Defined) -> bool) -> Option<Operand> {
        let candidates =
            self.scope.iter().rev().map(|local| &self.defined[*local as usize]).filter(|defined| fits(defined));
        let candidates: SmallVec<[&Defined; 16]> = candidates.take(12).collect();
        let weights = candidates
            .iter()
            .enumerate()
            .map(|(age, defined)| (4usize.saturating_sub(age) + 1) * if defined.used { 1 } else { 3 });
        candidates.get(self.dice.weighted(weights)).map(|defined| defined.operand.clone())
    }

    /// A value of `ty` that is no constant: one in scope, or else a new parameter.
    pub fn variable(&mut self, ty: Type) -> Operand {
        let reused = if self.dice.one_in(4) {
            None
        } else {
            self.recent(|defined| defined.operand.ty == ty && defined.risk == Risk::Tame)
        };
        reused.unwrap_or_else(|| self.param(ty))
    }

    pub fn condition(&mut self) -> Operand {
        self.variable(Type::BOOL)
    }

    /// A flat pointer, or a vector of them, that is no riskier than `risk`.
    pub fn pointer_within(&mut self, ty: Type, risk: Risk) -> Operand {
        // A generic argument would take over the function, as it is in scope everywhere.
        let params = if self.sometimes(Swarm::GENERIC_SOURCES, 2) { 0 } else { self.function.params.len() };
        let excluded: SmallVec<[Local; 8]> = self.function.params[..params].iter().map(|param| param.local).collect();
        let fits = |it: &Defined| {
            it.operand.ty == ty
                && it.risk <= risk
                && it.operand.as_local().is_some_and(|local| !excluded.contains(&local))
        };
        let pointer = self.recent(fits).unwrap_or_else(|| self.cast_in(ty.clone()));
        if self.risk(&pointer) <= risk {
            return pointer;
        }
        let specific = self.param(Type::Ptr(self.main).repeated(ty.vector_len()));
        self.emit(Inst::cast(Cast::AddrSpaceCast, specific, ty))
    }

    /// A flat pointer to compute with, perhaps a constant.
    pub fn pointer(&mut self, ty: Type) -> Operand {
        let constant = if self.dice.one_in(8) { self.named_constant(&ty) } else { None };
        constant.unwrap_or_else(|| self.pointer_within(ty, Risk::Wild))
    }

    /// A flat pointer to join or compare with another, which is often a constant of any kind.
    pub fn partner(&mut self, ty: Type) -> Operand {
        let constant = if self.dice.one_in(3) { self.constant(&ty) } else { None };
        constant.unwrap_or_else(|| self.pointer_within(ty, Risk::Wild))
    }

    /// A pointer to access: nearly always flat, and nearly always no riskier than `risk`.
    pub fn address(&mut self, ty: Type, risk: Risk) -> Operand {
        let specific = |it: &Defined| matches!(it.operand.ty, Type::Ptr(_)) && it.risk <= risk;
        let special = match self.dice.below(160) {
            159 => Some(self.pointer(ty.clone())),
            144..=158 => self.named_constant(&ty),
            134..=143 if ty.vector_len().is_none() => self.recent(specific),
            _ => None,
        };
        special.unwrap_or_else(|| self.pointer_within(ty, risk))
    }

    /// Whether to write to memory. Where the main space is read-only, a write would make nearly every run undefined.
    pub fn may_write(&mut self) -> bool {
        !self.platform.space(self.main).is_some_and(|space| space.read_only) || self.dice.one_in(200)
    }

    /// An integer, or a vector of them: one of `constants`, or a variable of which some bits may be known.
    pub fn integer(&mut self, ty: Type, constants: &[i128]) -> Operand {
        let constant = Operand::int(ty.clone(), self.dice.pick(constants));
        let narrow = Type::Int(8).repeated(ty.vector_len());
        match self.dice.below(12) {
            7 => self.variable(ty),
            8 if ty.int_bits() > Some(8) => {
                let byte = self.variable(narrow);
                self.emit(Inst::cast(Cast::ZExt, byte, ty))
            }
            9..=11 => {
                // The result can differ from the constant only towards zero or all ones, whichever is nearer.
                let is_negative = matches!(constant.value, crate::ir::Value::Bits(bits) if bits >> (ty.int_bits().unwrap_or(1) - 1) == 1);
                let variable = self.variable(ty.clone());
                self.emit(Inst::new(
                    ty,
                    Op::Binary(if is_negative { Binary::Or } else { Binary::And }),
                    vec![variable, constant],
                ))
            }
            _ => constant,
        }
    }

    /// A type for memory to hold.
    pub fn data_type(&mut self) -> Type {
        match self.dice.below(12) {
            0..=4 => Type::Int(32),
            5 => Type::Int(8),
            6 => Type::Int(64),
            7 => Type::Float(crate::ir::Float::Float),
            8 => Type::Ptr(self.main),
            9 if self.has(Swarm::VECTORS) => self.dice.pick(&[Type::Int(32), self.flat()]).repeated(Some(LANES)),
            _ => self.flat(),
        }
    }

    /// A value to store at `address`, which it may be itself.
    pub fn data(&mut self, ty: Type, address: &Operand) -> Operand {
        match ty.space() {
            _ if ty == address.ty && self.dice.one_in(2) => address.clone(),
            Some(space) if space == self.platform.flat() => self.partner(ty),
            None if ty.int_bits().is_some() && !self.dice.one_in(3) => {
                Operand::int(ty, 1 + self.dice.below(99) as i128)
            }
            _ => self.variable(ty),
        }
    }
}
