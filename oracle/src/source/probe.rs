//! One question about a pointer, or a pair of them: a construct of the language and the types in it.

use super::{Cv, Language, Mode, Object, Release, Shape, Space, Spelling, Triple};

/// A place in the language where a pointer converts, meets another or is used. Findings store these names.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, strum::Display, strum::IntoStaticStr, strum::VariantArray,
)]
#[strum(serialize_all = "kebab-case")]
pub enum Construct {
    Initialize,
    Assign,
    Pass,
    Return,
    /// The member of an aggregate.
    ListInitialize,
    /// A variable at file scope.
    StaticInitialize,
    /// The argument of a converting constructor.
    Constructor,
    /// The result of a conversion function.
    ConversionFunction,

    StaticCast,
    ReinterpretCast,
    ConstCast,
    AddrspaceCast,
    DynamicCast,
    CStyleCast,

    Conditional,
    /// GNU's `a ?: b`.
    Elvis,
    Equal,
    Less,
    Subtract,

    /// `to` has the qualifiers of the method.
    MemberCall,
    /// `to` is the type of the handler.
    ThrowCatch,
    /// `*a = *p`, on classes.
    CopyAssign,
    /// Two functions that differ only in these parameter types.
    Overloads,
    /// `to_global`, `to_local` or `to_private`.
    ToSpace,
    Memcpy,
    /// `to` is the atomic object, and `from` holds the expected value.
    CompareExchange,

    /// A local copy of a class.
    CopyInitialize,
    Member,
    MemberPointer,
    Deduce,
    Auto,
    /// The pointer as a truth value.
    Test,
    Index,
    /// A member that an initialiser leaves out.
    ZeroInitialize,
    /// `T()`.
    ValueInitialize,
    AddressOf,
    Launder,
    AlignDown,
    AssumeAligned,
}

impl Construct {
    pub fn is_implicit(self) -> bool {
        self <= Self::ConversionFunction
    }

    pub fn is_cast(self) -> bool {
        (Self::StaticCast..=Self::CStyleCast).contains(&self)
    }

    /// Whether two pointers meet as equals.
    pub fn is_meeting(self) -> bool {
        (Self::Conditional..=Self::Subtract).contains(&self)
    }

    /// Whether it has one type only, so that `to` is `from`.
    pub fn is_unary(self) -> bool {
        self >= Self::CopyInitialize
    }

    pub fn exists_in(self, mode: Mode) -> bool {
        use Construct::*;
        let language = mode.language;
        match self {
            Initialize | Pass | Return | StaticCast | ReinterpretCast | ConstCast | CStyleCast | Conditional
            | Equal
                if language == Language::Hlsl =>
            {
                true
            }
            _ if language == Language::Hlsl => false,
            AddrspaceCast => language == Language::OpenClCxx,
            ToSpace => language.has_generic(),
            // They need a run-time library.
            DynamicCast | ThrowCatch => mode.has_cxx_runtime(),
            StaticInitialize => mode.has_plain_globals(),
            // Its result has no space, which OpenCL cannot use.
            AssumeAligned => !language.is_opencl(),
            CompareExchange => mode.triple != Triple::Avr,
            Constructor | ConversionFunction | StaticCast | ReinterpretCast | ConstCast | MemberCall
            | MemberPointer | Deduce | Auto | ValueInitialize | Launder | Overloads => language.is_cxx(),
            _ => true,
        }
    }
}

/// The expression whose type is `from`, or a pointer to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, strum::VariantArray)]
pub enum Operand {
    /// A parameter, or for a reference what it points to.
    Variable,
    /// The same as a prvalue, or for a reference as an xvalue.
    Rvalue,
    /// An array that decays.
    Decay,
    /// A variable at file scope, or its address.
    Global,
    /// A local variable, or its address.
    Local,
    /// A prvalue for a reference to bind to.
    Temporary,
    Zero,
    Nullptr,
    /// 0, cast to the pointer type.
    Null,
}

impl Operand {
    pub fn is_null(self) -> bool {
        self >= Self::Zero
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Probe {
    pub mode: Mode,
    pub construct: Construct,
    /// The destination's pointee, or that of the other operand.
    pub to: Object,
    pub from: Object,
    pub operand: Operand,
    /// References and lvalues take the place of pointers.
    pub reference: bool,
    /// In a meeting, the operand comes first.
    pub swapped: bool,
}

impl Probe {
    pub fn new(mode: Mode, construct: Construct, to: Object, from: Object) -> Self {
        Self { mode, construct, to, from, operand: Operand::Variable, reference: false, swapped: false }
    }

    /// The plainest probe that is valid exactly if `outer` contains `inner`, unless the mode cannot spell them.
    pub fn of_pair(mode: Mode, outer: Space, inner: Space) -> Option<Self> {
        let forced = |space| match mode.spelling(space)? {
            Spelling::Borrowed { pointee, .. } => Some(Some(pointee)),
            _ => Some(None),
        };
        let like = |shape| if shape == Shape::Function { Shape::Void } else { shape };
        let (to, from) = match (forced(outer)?, forced(inner)?) {
            (None, None) => (Shape::Int, Shape::Int),
            (Some(to), None) => (to, like(to)),
            (None, Some(from)) => (like(from), from),
            (Some(to), Some(from)) => (to, from),
        };
        // Where C++ would refuse the pointees, a cast that ignores them asks about the spaces alone.
        let construct =
            if mode.language.is_cxx() && to != from { Construct::ReinterpretCast } else { Construct::Initialize };
        Some(Self::new(mode, construct, Object::new(outer, to), Object::new(inner, from)))
    }

    /// Whether it asks about the relation and nothing else.
    pub fn is_bare(&self) -> bool {
        Self::of_pair(self.mode, self.to.space, self.from.space) == Some(*self)
    }

    /// The plainest probe that makes a null pointer into `space`.
    pub fn null_in(mode: Mode, space: Space) -> Self {
        let object = Object::new(space, Shape::Int);
        Self { operand: Operand::Zero, ..Self::new(mode, Construct::Initialize, object, object) }
    }

    pub fn is_bare_null(&self) -> bool {
        *self == Self::null_in(self.mode, self.to.space)
    }

    pub fn spaces(&self) -> impl Iterator<Item = Space> {
        self.to.spaces().chain(self.from.spaces())
    }

    pub fn exists_in(&self, release: Release) -> bool {
        self.mode.exists_in(release) && self.spaces().all(|space| self.mode.can_spell(space, release))
    }

    /// Whether it can be written, and has no part that the text would leave out.
    pub fn is_well_formed(&self) -> bool {
        let Self { mode, construct, to, from, .. } = *self;
        construct.exists_in(mode)
            && mode.can_point_to(to)
            && mode.can_point_to(from)
            && (!construct.is_unary() || to == from)
            && (!self.swapped || construct.is_meeting() && self.operand != Operand::Variable)
            && (!self.reference || self.takes_references())
            && self.takes_operand()
            && self.takes_types()
    }

    fn takes_references(&self) -> bool {
        use Construct::*;
        let construct = self.construct;
        let binds = construct.is_implicit() && construct != Assign || construct.is_cast() && construct != AddrspaceCast;
        (binds || matches!(construct, Conditional | Deduce | Auto | Overloads))
            && self.mode.language.is_cxx()
            && self.mode.can_name(self.to)
            && self.mode.can_name(self.from)
    }

    fn takes_operand(&self) -> bool {
        use Construct::*;
        let Self { mode, construct, from, operand, reference, .. } = *self;
        let language = mode.language;
        if construct == StaticInitialize && operand != Operand::Global && !operand.is_null() {
            return false;
        }
        let converts = construct.is_implicit() && construct != ConversionFunction || construct.is_cast();
        let is_free = language != Language::Hlsl && (converts || construct.is_meeting() && !reference);
        let is_local = from.space == language.local_space() && mode.can_name(from);
        match operand {
            Operand::Variable => true,
            _ if !is_free => false,
            Operand::Rvalue => true,
            Operand::Decay => !reference && from.shape == Shape::Int && mode.can_name(from),
            Operand::Global => mode.can_name(from) && mode.has_globals_in(from.space),
            Operand::Local => is_local && from.shape == Shape::Int && converts && construct != Return,
            Operand::Temporary => {
                let outlives_statement = matches!(construct, Initialize | StaticCast | CStyleCast);
                reference && is_local && from == Object::new(from.space, Shape::Int) && outlives_statement
            }
            _ if reference || construct == Elvis => false,
            Operand::Zero => from == self.to,
            Operand::Nullptr => from == self.to && language.is_cxx(),
            Operand::Null => true,
        }
    }

    fn takes_types(&self) -> bool {
        use Construct::*;
        let Self { mode, to, from, .. } = *self;
        let is_keyword = |space| (Space::OpenclGeneric..=Space::OpenclConstant).contains(&space);
        match self.construct {
            MemberCall if mode.language.is_opencl() && !is_keyword(to.space) => false,
            MemberCall if !mode.language.is_opencl() && to.space != Space::Default => false,
            MemberCall => to.shape == Shape::Second && matches!(from.shape, Shape::Second | Shape::Derived),
            CopyAssign => to.shape.is_class() && from.shape.is_class() && to.cv.is_empty(),
            CopyInitialize | Member | MemberPointer => {
                matches!(from.shape, Shape::Base | Shape::Derived | Shape::Virtual)
            }
            Overloads => to != from,
            ToSpace => {
                let named = matches!(to.space, Space::OpenclGlobal | Space::OpenclLocal | Space::OpenclPrivate);
                named && to == Object { space: to.space, ..from }
            }
            Memcpy | CompareExchange => {
                [to, from].iter().all(|side| side.shape == Shape::Int && side.cv == Cv::empty())
            }
            Index | AddressOf | Launder | AlignDown | AssumeAligned => {
                !matches!(from.shape, Shape::Void | Shape::Function)
            }
            _ => true,
        }
    }
}
