//! The features of an IR case, and the edit that takes each out.
//!
//! An instruction can have several features, but gives a trigger only its first in the order below. So a bug in how
//! bundles are handled is one bug, whichever intrinsic the bundle is on.

use itertools::Itertools;
use smol_str::SmolStr;
use strum::VariantArray;

use super::{Feature, Trigger, Triggered};
use crate::generate::ir::{IrCase, observer};
use crate::ir::{
    Attrs, Cast, Cfg, Edit, Flags, Function, Inst, Intrinsic, Marks, Op, Operand, Origin, Position, Predicate, Source,
    Value,
};
use crate::judge::Failure;
use crate::model::{Platform, pipeline};

/// The most places from which a feature is taken in one go. Each takes a pass over the function.
const MOST_SITES: usize = 256;

/// Rarest first. Findings store these names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::IntoStaticStr, strum::EnumString, VariantArray)]
#[strum(serialize_all = "kebab-case")]
enum Trait {
    BundleOnBulkMemory,
    /// An intrinsic has a pointer beside those that it works on: in a bundle, or as masked data.
    ExtraPointer,
    Bundle,
    NonnullArgument,
    MaskedPointerData,
    AddressAsValue,
    Volatile,
    InlineMemset,
    InlineMemcpy,
    Lifetime,
    CompileTimeQuery,
    Hint,
    AtomicIntrinsic,
    TargetIntrinsic,
    Assume,
    UnreachableCode,
    RepeatedEdge,
    TerminatorResult,
    ExceptionPad,
    /// A constant GEP has an expression for an index.
    ComputedIndex,
    ResizedRoundTrip,
    LogicRoundTrip,
    RoundTrip,
    IntegerConstant,
    NestedConstant,
    NarrowMask,
    Ptrmask,
    SignedCompare,
    Samesign,
    OrderedCompare,
    ConstantSources,
    LoopFromConstant,
    ScalarToVector,
    IntegerPhi,
    // Those from here on are common, or only make the pass look at a pointer. One is a trigger only where there is
    // nothing else.
    Undef,
    Null,
    Atomic,
    BulkMemory,
    MaskedMemory,
    GepFlags,
    CastFromFlat,
    Bitcast,
    Vector,
    AssumedPointer,
    SpaceTest,
    ConstantExpression,

    Phi,
    Select,
    Compare,
    Gep,
    Cast,
    Access,
    FatPointer,
}

impl Trait {
    fn feature(self) -> Feature {
        Feature::new_static(self.into())
    }
}

/// One bit for each trait.
type Traits = u64;

fn members(traits: Traits) -> impl Iterator<Item = Trait> {
    Trait::VARIANTS.iter().copied().filter(move |it| traits >> *it as u32 & 1 == 1)
}

fn only_if(holds: bool, it: Trait) -> Traits {
    Traits::from(holds) << it as u32
}

/// The traits that an operand gives its user by being a constant pointer.
fn of_constant(operand: &Operand) -> Traits {
    let mut traits = 0;
    operand.visit(&mut |part| {
        let inner = part
            .parts()
            .first()
            .and_then(|inner| if let Value::Expr(expr) = &inner.value { Some(&expr.op) } else { None });
        traits |= match &part.value {
            _ if part.ty.space().is_none() => 0,
            Value::Bits(_) => only_if(true, Trait::Null),
            Value::Undef | Value::Poison => only_if(true, Trait::Undef),
            Value::Expr(expr) => {
                let is_inttoptr = expr.op == Op::Cast(Cast::IntToPtr);
                let is_computed = |index: &Operand| matches!(index.value, Value::Expr(_));
                only_if(is_inttoptr, Trait::IntegerConstant)
                    | only_if(
                        matches!(expr.op, Op::Gep(_)) && expr.args[1..].iter().any(is_computed),
                        Trait::ComputedIndex,
                    )
                    | only_if(is_inttoptr && inner.is_some(), Trait::RoundTrip)
                    | only_if(inner.is_some(), Trait::NestedConstant)
                    | only_if(true, Trait::ConstantExpression)
            }
            _ => 0,
        };
    });
    traits
}

struct Survey<'a> {
    platform: &'a Platform,
    function: &'a Function,
    cfg: Cfg,
    origins: Vec<Option<Origin<'a>>>,
}

impl<'a> Survey<'a> {
    fn new(platform: &'a Platform, function: &'a Function) -> Self {
        Self { platform, function, cfg: Cfg::of(function), origins: function.origins() }
    }

    fn origin(&self, operand: &Operand) -> Option<Origin<'a>> {
        self.origins[operand.as_local()? as usize]
    }

    fn definition(&self, operand: &Operand) -> Option<&'a Inst> {
        if let Origin::Inst(_, inst) = self.origin(operand)? { Some(inst) } else { None }
    }

    fn of_operand(&self, operand: &Operand) -> Traits {
        let mut fat = 0;
        operand.visit(&mut |part| {
            fat |= only_if(
                part.ty.space().is_some_and(|space| !self.platform.layout.is_integral(space)),
                Trait::FatPointer,
            )
        });
        let Some(origin) = self.origin(operand) else { return fat | of_constant(operand) };
        fat | only_if(self.platform.assumed_space(self.function, origin).is_some(), Trait::AssumedPointer)
            | only_if(
                matches!(origin, Origin::Inst(_, inst) if inst.call().is_some() && inst.op.is_terminator()),
                Trait::TerminatorResult,
            )
    }

    fn of_inst(&self, at: Position, inst: &Inst) -> Traits {
        use Trait::*;
        let pointers = inst.args.iter().filter(|operand| operand.ty.space().is_some());
        let from_operands = inst.args.iter().fold(0, |traits, operand| traits | self.of_operand(operand));
        let reuses_address = |&address: &usize| {
            inst.call().is_none() && inst.args.iter().filter(|it| **it == inst.args[address]).count() > 1
        };
        let is_join = matches!(inst.op, Op::Phi | Op::Select) && inst.ty.space().is_some();
        let own = match &inst.op {
            Op::Call(call) => self.of_call(inst, call),
            Op::Cast(crate::ir::Cast::IntToPtr) => self.of_inttoptr(inst),
            Op::Cast(crate::ir::Cast::AddrSpaceCast) => {
                only_if(true, if inst.ty.space() == Some(self.platform.flat()) { Cast } else { CastFromFlat })
            }
            Op::Cast(crate::ir::Cast::BitCast) => only_if(inst.ty.space().is_some(), Bitcast),
            Op::ICmp(predicate) if inst.args[0].ty.space().is_some() => {
                only_if(predicate.is_signed(), SignedCompare)
                    | only_if(!inst.flags.is_empty(), Samesign)
                    | only_if(!predicate.is_equality(), OrderedCompare)
                    | only_if(true, Compare)
            }
            Op::Gep(_) => {
                only_if(inst.ty != inst.args[0].ty, ScalarToVector)
                    | only_if(!inst.flags.is_empty(), GepFlags)
                    | only_if(true, Gep)
            }
            Op::Phi if is_join => {
                let loops = inst.labels.iter().any(|from| self.cfg.is_retreating(*from, at.block));
                only_if(!inst.labels.iter().all_unique(), RepeatedEdge)
                    | only_if(loops && inst.args.iter().any(Operand::is_constant), LoopFromConstant)
                    | only_if(true, Phi)
            }
            Op::Phi => only_if(true, IntegerPhi),
            Op::Select => only_if(is_join, Select),
            op => {
                only_if(op.is_pad(), ExceptionPad)
                    | only_if(op.access().is_some_and(|it| !it.ordering.is_empty()), Atomic)
            }
        };
        from_operands
            | own
            | only_if(!self.cfg.is_reachable(at.block), UnreachableCode)
            | only_if(inst.is_volatile(), Volatile)
            | only_if(inst.addresses().iter().any(reuses_address), AddressAsValue)
            | only_if(!inst.sources().is_empty() && inst.sources().iter().all(Operand::is_constant), ConstantSources)
            | only_if(
                pointers.map(|it| &it.ty).chain([&inst.ty]).any(|ty| ty.space().and(ty.vector_len()).is_some()),
                Vector,
            )
            | only_if(!inst.addresses().is_empty(), Access)
    }

    fn of_call(&self, inst: &Inst, call: &crate::ir::Call) -> Traits {
        use Trait::*;
        let is_bulk = call.intrinsic.is_some_and(Intrinsic::is_bulk_memory);
        let kind = match call.intrinsic {
            Some(Intrinsic::PtrMask) => {
                let index_bits = inst.ty.space().map(|space| self.platform.layout.index_bits(space));
                only_if(inst.args[1].ty.int_bits() < index_bits, NarrowMask) | only_if(true, Ptrmask)
            }
            Some(Intrinsic::MemSet { inline }) => only_if(inline, InlineMemset),
            Some(Intrinsic::MemCpy { inline }) => only_if(inline, InlineMemcpy),
            Some(Intrinsic::MaskedLoad | Intrinsic::MaskedStore | Intrinsic::Gather | Intrinsic::Scatter) => {
                only_if(inst.arguments().iter().filter(|it| it.ty.space().is_some()).count() > 1, MaskedPointerData)
                    | only_if(true, MaskedMemory)
            }
            Some(Intrinsic::Assume) => return only_if(true, if call.bundles.is_empty() { Assume } else { Hint }),
            Some(Intrinsic::Lifetime { .. }) => only_if(true, Lifetime),
            Some(Intrinsic::CompileTimeQuery) => only_if(true, CompileTimeQuery),
            Some(Intrinsic::Hint) => only_if(true, Hint),
            Some(_) => 0,
            None if !call.name().starts_with("llvm.") => return 0,
            None if self.platform.target.intrinsic(call.name()).is_some_and(|it| it.tests.is_some()) => {
                only_if(true, SpaceTest)
            }
            None => only_if(call.name().contains(".atomic."), AtomicIntrinsic) | only_if(true, TargetIntrinsic),
        };
        let bundles_a_pointer = inst.args[inst.arguments().len()..].iter().any(|it| it.ty.space().is_some());
        kind | only_if(is_bulk, BulkMemory)
            | only_if(!is_bulk && bundles_a_pointer || kind & only_if(true, MaskedPointerData) != 0, ExtraPointer)
            | only_if(!call.bundles.is_empty(), if is_bulk { BundleOnBulkMemory } else { Bundle })
            | only_if(call.arg_attrs.iter().any(|attrs| attrs.marks.contains(Marks::NONNULL)), NonnullArgument)
    }

    fn of_inttoptr(&self, inst: &Inst) -> Traits {
        let integer = &inst.args[0];
        let has_logic = self.definition(integer).is_some_and(|it| matches!(it.op, Op::Binary(_)));
        let is_resized = integer.ty.int_bits() != inst.ty.space().map(|space| self.platform.layout.pointer_bits(space));
        only_if(is_resized, Trait::ResizedRoundTrip)
            | only_if(has_logic, Trait::LogicRoundTrip)
            | only_if(true, Trait::RoundTrip)
    }

    fn all(&self) -> impl Iterator<Item = Traits> {
        self.function.positioned().map(|(at, inst)| self.of_inst(at, inst))
    }

    /// The edit that takes a trait from an instruction, and as little else as it can.
    fn removal(&self, it: Trait, at: Position) -> Edit {
        use Trait::*;
        let inst = &self.function[at];
        let changed = |change: &dyn Fn(&mut Inst)| {
            let mut inst = inst.clone();
            change(&mut inst);
            Edit::Replace(at, Box::new(inst))
        };
        let abstracted = |index: Option<usize>| index.map(|index| Edit::Set(at, index, Source::Param));
        let giver = inst.args.iter().position(|operand| self.of_operand(operand) & only_if(true, it) != 0);
        let specific = match it {
            Bundle | BundleOnBulkMemory | ExtraPointer if inst.call().is_some_and(|call| !call.bundles.is_empty()) => {
                Some(changed(&|inst| {
                    inst.args.truncate(inst.arguments().len());
                    inst.call_mut().into_iter().for_each(|call| call.bundles.clear());
                }))
            }
            NonnullArgument => Some(changed(&|inst| {
                inst.call_mut()
                    .into_iter()
                    .flat_map(|call| &mut call.arg_attrs)
                    .for_each(|attrs| *attrs = Attrs { align: attrs.align, ..Attrs::default() });
            })),
            Volatile | Samesign | GepFlags if !inst.flags.is_empty() => {
                Some(changed(&|inst| inst.flags = Flags::empty()))
            }
            SignedCompare => Some(changed(&|inst| {
                if let Op::ICmp(predicate) = &mut inst.op {
                    *predicate = predicate.unsigned();
                }
            })),
            OrderedCompare => Some(changed(&|inst| inst.op = Op::ICmp(Predicate::Eq))),
            AddressAsValue => abstracted(
                (0..inst.args.len())
                    .find(|index| *index != inst.addresses()[0] && inst.args[*index] == inst.args[inst.addresses()[0]]),
            ),
            ConstantSources | LoopFromConstant => {
                abstracted(inst.args.iter().position(|it| it.ty.space().is_some() && it.is_constant()))
            }
            AssumedPointer if self.platform.is_kernel(self.function) => Some(Edit::DropConvention),
            Vector | FatPointer if inst.op == Op::Ret => Some(Edit::ReturnNothing),
            UnreachableCode => Some(Edit::RemoveUnreachableBlocks),
            RepeatedEdge => inst.labels.iter().duplicates().next().map(|from| Edit::Jump(*from, Some(at.block))),
            ExceptionPad => self.cfg.predecessors(at.block).first().map(|&from| {
                match self.function[self.function.terminator(from)].call() {
                    Some(_) => Edit::Jump(from, self.function.blocks[from as usize].successors().first().copied()),
                    None => self.removal(it, self.function.terminator(from)),
                }
            }),
            NarrowMask | Ptrmask | Bitcast | GepFlags | Gep if inst.args[0].ty == inst.ty => {
                Some(Edit::Forward(at, inst.args[0].clone()))
            }
            FatPointer if !inst.op.is_terminator() => None,
            _ => abstracted(giver),
        };
        specific.unwrap_or_else(|| {
            if inst.op.is_terminator() { Edit::Jump(at.block, None) } else { Edit::Remove(vec![at]) }
        })
    }
}

impl Triggered for IrCase {
    fn pass(&self) -> &str {
        pipeline::last_pass(&self.passes)
    }

    fn triple(&self) -> SmolStr {
        self.config.platform.triple.clone()
    }

    fn features(&self) -> Vec<Feature> {
        let traits = Survey::new(&self.config.platform, &self.function).all().fold(0, |all, traits| all | traits);
        members(traits).map(Trait::feature).collect()
    }

    fn trigger(&self, failure: &Failure) -> Trigger {
        if let Some(operation) = &failure.contested {
            return Trigger::new(operation.clone(), []);
        }
        let survey = Survey::new(&self.config.platform, &self.function);
        let firsts = survey.all().filter_map(|traits| members(traits).find(|it| *it != Trait::UnreachableCode));
        let mut traits = firsts.sorted().dedup().collect_vec();
        // The result of an `invoke` does not come without a pad.
        if traits.contains(&Trait::TerminatorResult) {
            traits.retain(|it| *it != Trait::ExceptionPad);
        }
        let rare = traits.partition_point(|it| *it < Trait::Undef);
        traits.truncate(rare.max(1));
        // Unreachable code is a trigger by itself. Beside another, it only makes the pass look at a pointer.
        if rare == 0 && survey.cfg.order.len() < self.function.blocks.len() {
            traits = vec![Trait::UnreachableCode];
        } else if self.function.insts().any(|inst| {
            inst.op != Op::Phi && inst.args.iter().any(|it| it.as_local().is_some() && it.as_local() == inst.result)
        }) {
            // But nowhere else can an instruction use itself.
            traits.insert(0, Trait::UnreachableCode);
        }
        // Reduction keeps a fat pointer only where no ordinary space will do.
        let fat = members(survey.all().fold(0, |all, traits| all | traits)).filter(|it| *it == Trait::FatPointer);
        traits.extend(fat);
        let edit = traits.first().copied().unwrap_or(Trait::Access);
        Trigger::new(edit.feature(), traits.into_iter().map(Trait::feature))
    }

    fn needs(&self, failure: &Failure) -> Vec<Feature> {
        let is_rare = |feature: &Feature| feature.parse::<Trait>().is_ok_and(|it| it < Trait::Undef);
        let pattern = self.trigger(failure).pattern;
        self.features().into_iter().filter(|feature| is_rare(feature) || pattern.contains(feature)).collect()
    }

    fn without(&self, feature: &str) -> Vec<Self> {
        let mut function = self.function.clone();
        let Ok(unwanted) = feature.parse::<Trait>() else { return vec![self.clone()] };
        for _ in 0..MOST_SITES.min(4 * self.function.size()) {
            let survey = Survey::new(&self.config.platform, &function);
            let site =
                function.positioned().find(|(at, inst)| survey.of_inst(*at, inst) & only_if(true, unwanted) != 0);
            let Some(edit) = site.map(|(at, _)| survey.removal(unwanted, at)) else { break };
            function.apply(&edit);
        }
        vec![self.with(function)]
    }

    fn with_values_shown(&self) -> Option<Self> {
        let mut function = self.function.clone();
        for block in &mut function.blocks {
            let mut waiting = Vec::new();
            for inst in std::mem::take(&mut block.insts) {
                if inst.op != Op::Phi && !inst.op.is_pad() && !waiting.is_empty() {
                    block.insts.push(observer(std::mem::take(&mut waiting)));
                }
                waiting.extend(
                    inst.result.filter(|_| inst.ty.space().is_some()).map(|it| Operand::local(inst.ty.clone(), it)),
                );
                block.insts.push(inst);
            }
        }
        Some(self.with(function))
    }
}
