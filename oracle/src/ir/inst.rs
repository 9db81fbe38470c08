//! Instructions and their operands.

use std::sync::Arc;

use smallvec::SmallVec;
use smol_str::SmolStr;

use super::{BlockId, Intrinsic, Local, Type, mask};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Inst {
    pub result: Option<Local>,
    pub ty: Type,
    pub op: Op,
    pub flags: Flags,
    /// In the order in which the text has them. A call has its arguments, then its bundles' operands, then the callee
    /// if that is a pointer.
    pub args: Vec<Operand>,
    /// A terminator's successors, or the block of each operand of a phi.
    pub labels: SmallVec<[BlockId; 4]>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Operand {
    pub ty: Type,
    pub value: Value,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    Local(Local),
    Global(SmolStr),
    /// The bits of an integer or a float, `null` or `zeroinitializer`. In a vector type, every element has them.
    Bits(u128),
    Undef,
    Poison,
    /// The members of an aggregate or a vector.
    Members(Arc<[Operand]>),
    Expr(Arc<Inst>),
    BlockAddress(BlockId),
    /// A constant that nothing computes with, as text.
    Other(SmolStr),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Cast(Cast),
    Binary(Binary),
    ICmp(Predicate),
    /// Arithmetic, a comparison or a conversion of floating-point numbers, such as `fadd` or `fcmp olt`.
    Float(SmolStr),
    Select,
    Freeze,
    Phi,
    /// With the type that it steps through.
    Gep(Type),
    /// With the type and the alignment. The operand, if any, is the count.
    Alloca(Type, u64),
    Load(Access),
    Store(Access),
    /// With the name of the operation.
    AtomicRmw(SmolStr, Access),
    /// With the ordering on failure.
    CmpXchg(Access, SmolStr),
    Fence(Access),
    ExtractElement,
    InsertElement,
    ShuffleVector,
    ExtractValue(Vec<u64>),
    InsertValue(Vec<u64>),
    Call(Arc<Call>),
    VaArg,
    Ret,
    Br,
    /// The first operand and label are the condition and the default; the others pair up.
    Switch,
    IndirectBr,
    Unreachable,
    Resume,
    LandingPad,
    /// With whether its last label is where it unwinds to.
    CatchSwitch(bool),
    CatchPad,
    CleanupPad,
    CatchRet,
    CleanupRet,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::IntoStaticStr, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Cast {
    Trunc,
    ZExt,
    SExt,
    PtrToInt,
    PtrToAddr,
    IntToPtr,
    BitCast,
    AddrSpaceCast,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::IntoStaticStr, strum::EnumString, strum::VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Binary {
    Add,
    Sub,
    Mul,
    UDiv,
    SDiv,
    URem,
    SRem,
    Shl,
    LShr,
    AShr,
    And,
    Or,
    Xor,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::IntoStaticStr, strum::EnumString, strum::VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Predicate {
    Eq,
    Ne,
    Ult,
    Ule,
    Ugt,
    Uge,
    Slt,
    Sle,
    Sgt,
    Sge,
}

bitflags::bitflags! {
    /// Each but the last is spelled as its name in lower case, and they are printed in this order.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Flags: u16 {
        const INBOUNDS = 1;
        const NUSW = 1 << 1;
        const NUW = 1 << 2;
        const NSW = 1 << 3;
        const EXACT = 1 << 4;
        const DISJOINT = 1 << 5;
        const NNEG = 1 << 6;
        const SAMESIGN = 1 << 7;
        const WEAK = 1 << 8;
        const VOLATILE = 1 << 9;
        /// Metadata or an attribute promises something that the model does not check, such as `!range` or `!tbaa`.
        const UNCHECKED_PROMISE = 1 << 10;
    }
}

/// How memory is accessed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Access {
    /// Zero for the type's own.
    pub align: u64,
    /// Empty unless it is atomic.
    pub ordering: SmolStr,
    pub scope: SmolStr,
}

/// A `call`, `invoke` or `callbr`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Call {
    pub form: CallForm,
    pub callee: Callee,
    pub intrinsic: Option<Intrinsic>,
    pub convention: SmolStr,
    /// For a variadic callee, how many of its parameters are fixed.
    pub fixed_params: Option<usize>,
    pub return_attrs: Attrs,
    /// One for each argument.
    pub arg_attrs: Vec<Attrs>,
    /// Each bundle's tag and number of operands.
    pub bundles: Vec<(SmolStr, usize)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::IntoStaticStr, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum CallForm {
    Call,
    Invoke,
    CallBr,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Callee {
    Named(SmolStr),
    /// Its text, from `asm` on.
    Asm(SmolStr),
    Pointer,
}

/// The attributes of an argument, a parameter or a returned value.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Attrs {
    pub marks: Marks,
    /// Zero for none.
    pub align: u64,
    pub dereferenceable: u64,
    /// The type in `byval`, `byref` or `elementtype`.
    pub pointee: Option<Arc<Type>>,
}

bitflags::bitflags! {
    /// Each but the last is spelled as its name in lower case.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Marks: u16 {
        const NOALIAS = 1;
        const NOUNDEF = 1 << 1;
        const NONNULL = 1 << 2;
        const READONLY = 1 << 3;
        const INREG = 1 << 4;
        const BYVAL = 1 << 5;
        const BYREF = 1 << 6;
        const ELEMENTTYPE = 1 << 7;
        /// As [`Flags::UNCHECKED_PROMISE`].
        const UNCHECKED_PROMISE = 1 << 8;
    }
}

impl Attrs {
    pub fn promise_something(&self) -> bool {
        !self.marks.is_empty() || self.align != 0 || self.dereferenceable != 0
    }
}

impl Marks {
    /// Those that name a type.
    pub const TYPED: Self = Self::BYVAL.union(Self::BYREF).union(Self::ELEMENTTYPE);
}

impl Predicate {
    pub fn is_equality(self) -> bool {
        matches!(self, Self::Eq | Self::Ne)
    }

    pub fn unsigned(self) -> Self {
        match self {
            Self::Slt => Self::Ult,
            Self::Sle => Self::Ule,
            Self::Sgt => Self::Ugt,
            Self::Sge => Self::Uge,
            other => other,
        }
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Self::Slt | Self::Sle | Self::Sgt | Self::Sge)
    }
}

impl Call {
    /// A plain call of `name`, with no attributes.
    pub fn to(name: impl Into<SmolStr>, arguments: usize) -> Self {
        let name = name.into();
        Self {
            form: CallForm::Call,
            intrinsic: Intrinsic::named(&name),
            callee: Callee::Named(name),
            convention: SmolStr::default(),
            fixed_params: None,
            return_attrs: Attrs::default(),
            arg_attrs: vec![Attrs::default(); arguments],
            bundles: Vec::new(),
        }
    }

    /// The callee's name, or the text of its assembly.
    pub fn name(&self) -> &str {
        match &self.callee {
            Callee::Named(text) | Callee::Asm(text) => text,
            Callee::Pointer => "",
        }
    }
}

impl Op {
    pub fn is_terminator(&self) -> bool {
        match self {
            Self::Ret | Self::Br | Self::Switch | Self::IndirectBr | Self::Unreachable | Self::Resume => true,
            Self::CatchSwitch(_) | Self::CatchRet | Self::CleanupRet => true,
            Self::Call(call) => call.form != CallForm::Call,
            _ => false,
        }
    }

    /// Whether it has to come first in its block, after any phis.
    pub fn is_pad(&self) -> bool {
        matches!(self, Self::LandingPad | Self::CatchSwitch(_) | Self::CatchPad | Self::CleanupPad)
    }

    pub fn access(&self) -> Option<&Access> {
        match self {
            Self::Load(access) | Self::Store(access) | Self::Fence(access) => Some(access),
            Self::AtomicRmw(_, access) | Self::CmpXchg(access, _) => Some(access),
            _ => None,
        }
    }

    /// The word that the instruction starts with.
    pub fn keyword(&self) -> &str {
        match self {
            Self::Cast(cast) => cast.into(),
            Self::Binary(binary) => binary.into(),
            Self::Call(call) => call.form.into(),
            Self::Float(text) => text,
            Self::ICmp(_) => "icmp",
            Self::Select => "select",
            Self::Freeze => "freeze",
            Self::Phi => "phi",
            Self::Gep(_) => "getelementptr",
            Self::Alloca(..) => "alloca",
            Self::Load(_) => "load",
            Self::Store(_) => "store",
            Self::AtomicRmw(..) => "atomicrmw",
            Self::CmpXchg(..) => "cmpxchg",
            Self::Fence(_) => "fence",
            Self::ExtractElement => "extractelement",
            Self::InsertElement => "insertelement",
            Self::ShuffleVector => "shufflevector",
            Self::ExtractValue(_) => "extractvalue",
            Self::InsertValue(_) => "insertvalue",
            Self::VaArg => "va_arg",
            Self::Ret => "ret",
            Self::Br => "br",
            Self::Switch => "switch",
            Self::IndirectBr => "indirectbr",
            Self::Unreachable => "unreachable",
            Self::Resume => "resume",
            Self::LandingPad => "landingpad",
            Self::CatchSwitch(_) => "catchswitch",
            Self::CatchPad => "catchpad",
            Self::CleanupPad => "cleanuppad",
            Self::CatchRet => "catchret",
            Self::CleanupRet => "cleanupret",
        }
    }
}

impl Inst {
    pub fn new(ty: Type, op: Op, args: Vec<Operand>) -> Self {
        Self { result: None, ty, op, flags: Flags::empty(), args, labels: SmallVec::new() }
    }

    pub fn cast(cast: Cast, from: Operand, to: Type) -> Self {
        Self::new(to, Op::Cast(cast), vec![from])
    }

    pub fn call_of(name: impl Into<SmolStr>, ty: Type, args: Vec<Operand>) -> Self {
        Self::new(ty, Op::Call(Arc::new(Call::to(name, args.len()))), args)
    }

    pub fn jump(to: BlockId) -> Self {
        Self { labels: SmallVec::from_slice(&[to]), ..Self::new(Type::Void, Op::Br, Vec::new()) }
    }

    pub fn call(&self) -> Option<&Call> {
        match &self.op {
            Op::Call(call) => Some(call),
            _ => None,
        }
    }

    pub fn call_mut(&mut self) -> Option<&mut Call> {
        match &mut self.op {
            Op::Call(call) => Some(Arc::make_mut(call)),
            _ => None,
        }
    }

    /// The operands without a call's bundles and callee.
    pub fn arguments(&self) -> &[Operand] {
        &self.args[..self.call().map_or(self.args.len(), |call| call.arg_attrs.len())]
    }

    pub fn intrinsic(&self) -> Option<Intrinsic> {
        self.call()?.intrinsic
    }

    /// Whether it is volatile, by its flag or by a memory intrinsic's last argument.
    pub fn is_volatile(&self) -> bool {
        let by_argument = self.intrinsic().is_some_and(Intrinsic::is_bulk_memory)
            && self.args.get(3).is_some_and(|volatile| volatile.value == Value::Bits(1));
        by_argument || self.flags.contains(Flags::VOLATILE)
    }

    /// Which operands are the addresses of memory that it accesses.
    pub fn addresses(&self) -> &'static [usize] {
        match &self.op {
            Op::Load(_) | Op::AtomicRmw(..) | Op::CmpXchg(..) => &[0],
            Op::Store(_) => &[1],
            Op::Call(call) => call.intrinsic.map_or(&[], Intrinsic::addresses),
            _ => &[],
        }
    }

    /// The operands of which the resulting pointer is a copy, perhaps moved or masked, in the same address space.
    pub fn sources(&self) -> &[Operand] {
        match &self.op {
            _ if self.ty.space().is_none() => &[],
            Op::Phi => &self.args,
            Op::Select => &self.args[1..],
            Op::Gep(_) | Op::Cast(Cast::BitCast) => &self.args[..1],
            Op::Call(call) if call.intrinsic == Some(Intrinsic::PtrMask) => &self.args[..1],
            _ => &[],
        }
    }

    /// Its result as an operand.
    pub fn operand(&self) -> Option<Operand> {
        Some(Operand::local(self.ty.clone(), self.result?))
    }

    /// Visits every operand, those inside constants included, outermost first.
    pub fn visit_operands<'a>(&'a self, visit: &mut impl FnMut(&'a Operand)) {
        self.args.iter().for_each(|operand| operand.visit(visit));
    }
}

impl Operand {
    pub fn new(ty: Type, value: Value) -> Self {
        Self { ty, value }
    }

    pub fn local(ty: Type, local: Local) -> Self {
        Self::new(ty, Value::Local(local))
    }

    /// An integer, or a vector of equal ones. `value` is cut to the width.
    pub fn int(ty: Type, value: i128) -> Self {
        let bits = value as u128 & mask(ty.int_bits().unwrap_or(128));
        Self::new(ty, Value::Bits(bits))
    }

    pub fn zero(ty: Type) -> Self {
        Self::new(ty, Value::Bits(0))
    }

    /// An aggregate or a vector. A splat has one form, however it is written.
    pub fn members(ty: Type, members: Vec<Self>) -> Self {
        match members.first().map(|first| &first.value) {
            Some(bits @ Value::Bits(_)) if ty.vector_len().is_some() && members.iter().all(|it| it.value == *bits) => {
                Self::new(ty, bits.clone())
            }
            _ => Self::new(ty, Value::Members(members.into())),
        }
    }

    /// The constant expression that computes what `inst` does.
    pub fn expr(inst: Inst) -> Self {
        Self::new(inst.ty.clone(), Value::Expr(Arc::new(inst)))
    }

    pub fn as_local(&self) -> Option<Local> {
        match self.value {
            Value::Local(local) => Some(local),
            _ => None,
        }
    }

    pub fn is_constant(&self) -> bool {
        self.as_local().is_none()
    }

    /// The operands directly inside a constant.
    pub fn parts(&self) -> &[Self] {
        match &self.value {
            Value::Members(members) => members,
            Value::Expr(inst) => &inst.args,
            _ => &[],
        }
    }

    pub fn parts_mut(&mut self) -> &mut [Self] {
        match &mut self.value {
            Value::Members(members) => Arc::make_mut(members),
            Value::Expr(inst) => &mut Arc::make_mut(inst).args,
            _ => &mut [],
        }
    }

    pub fn visit<'a>(&'a self, visit: &mut impl FnMut(&'a Self)) {
        visit(self);
        self.parts().iter().for_each(|part| part.visit(visit));
    }
}
