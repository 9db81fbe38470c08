//! The features of a probe for clang.
//!
//! Targets and particular spaces are no features, as variants in them are one bug. A probe has the features of all
//! that it can be reduced to, so a hit always matches the trigger that its reduction would give.

use smol_str::{SmolStr, ToSmolStr};

use super::{CLANG, Feature, Trigger, Triggered};
use crate::judge::{Failure, Kind};
use crate::model::NEWEST;
use crate::model::construct::inner_spaces_differ;
use crate::model::superset::Relation;
use crate::source::{Construct, Cv, Language, Mode, Object, Operand, Probe, Shape, Space, Triple};

/// What a probe may have beyond two pointers to `int`, most specific first, and how to take it out.
struct Detail {
    name: &'static str,
    has: fn(&Probe) -> bool,
    remove: fn(Probe) -> Probe,
}

const fn detail(name: &'static str, has: fn(&Probe) -> bool, remove: fn(Probe) -> Probe) -> Detail {
    Detail { name, has, remove }
}

/// A matter of how a type is declared, so a bug that needs it is the same in every construct.
pub(super) const QUALIFIED_SIZED_POINTER: &str = "qualified-sized-pointer";

/// Every probe has it. A wrong number in a signature is the same bug whatever the function does.
const SPACE_NUMBER: &str = "space-number";

/// The one GPU without a flat space, which gives it numbers of its own.
const ON_R600: &str = "on-r600";

static DETAILS: [Detail; 25] = [
    detail(QUALIFIED_SIZED_POINTER, has_qualified_sized_pointer, with_plain_inner_spaces),
    detail("null", |p| p.operand.is_null(), with_variable),
    detail("rvalue", |p| matches!(p.operand, Operand::Rvalue | Operand::Temporary), with_variable),
    detail("temporary", |p| p.operand == Operand::Temporary, with_variable),
    detail("decay", |p| p.operand == Operand::Decay, with_variable),
    detail("global", |p| p.operand == Operand::Global, with_variable),
    detail("local", |p| p.operand == Operand::Local, with_variable),
    detail("inner-spaces", |p| inner_spaces_differ(p.to, p.from), with_one_shape),
    detail("virtual-base", |p| has_shape(p, |shape| shape == Shape::Virtual), with_ints),
    detail(
        "upcast",
        |p| p.from.shape.has_base(p.to.shape) || p.to.shape.has_base(p.from.shape) && p.construct.is_meeting(),
        with_one_shape,
    ),
    detail("downcast", |p| p.to.shape.has_base(p.from.shape) && !p.construct.is_meeting(), with_one_shape),
    detail("function", |p| has_shape(p, |shape| shape == Shape::Function), with_ints),
    detail("array", |p| has_shape(p, |shape| shape == Shape::Array), with_ints),
    detail("nested", |p| has_shape(p, |shape| matches!(shape, Shape::Pointer(_))), with_ints),
    detail("from-void", |p| p.from.shape == Shape::Void && !p.construct.is_meeting(), with_ints),
    detail("void", |p| has_shape(p, |shape| shape == Shape::Void), with_ints),
    detail("two-types", |p| p.to.shape != p.from.shape, with_one_shape),
    detail("class", |p| has_shape(p, Shape::is_class), with_ints),
    detail("qualified", |p| !(p.to.cv | p.from.cv).is_empty(), |p| each(p, |side| side.cv = Cv::empty())),
    detail("reference", |p| p.reference, |p| Probe { reference: false, ..p }),
    detail("swapped", |p| p.swapped, |p| Probe { swapped: false, ..p }),
    detail("pointer-size", |p| p.spaces().any(Space::is_pointer_size), with_plain_spaces),
    detail("as0", |p| p.spaces().any(|space| space == Space::Numbered(0)), with_plain_spaces),
    detail(
        "two-spaces",
        |p| p.to.space != p.from.space || inner_spaces_differ(p.to, p.from),
        |p| each(p, |side| side.space = p.from.space),
    ),
    detail("named-space", |p| p.spaces().any(|space| space != p.mode.language.pointee_space()), with_plain_spaces),
];

fn has_shape(probe: &Probe, wanted: fn(Shape) -> bool) -> bool {
    wanted(probe.to.shape) || wanted(probe.from.shape)
}

pub(super) fn is_qualified_sized_pointer(object: &Object) -> bool {
    matches!(object.shape, Shape::Pointer(inner) if inner.is_pointer_size())
        && (!object.cv.is_empty() || object.space != Space::Default)
}

fn has_qualified_sized_pointer(probe: &Probe) -> bool {
    [probe.to, probe.from].iter().any(is_qualified_sized_pointer)
}

fn each(mut probe: Probe, change: impl Fn(&mut Object)) -> Probe {
    change(&mut probe.to);
    change(&mut probe.from);
    probe
}

fn with_variable(probe: Probe) -> Probe {
    let needs_constant = probe.construct == Construct::StaticInitialize;
    let construct = if needs_constant { Construct::Initialize } else { probe.construct };
    Probe { construct, operand: Operand::Variable, swapped: false, ..probe }
}

fn with_ints(probe: Probe) -> Probe {
    each(probe, |side| side.shape = Shape::Int)
}

fn with_one_shape(probe: Probe) -> Probe {
    each(probe, |side| side.shape = probe.to.shape)
}

fn with_plain_inner_spaces(probe: Probe) -> Probe {
    each(probe, |side| {
        if let Shape::Pointer(inner) = &mut side.shape {
            *inner = probe.mode.language.pointee_space();
        }
    })
}

fn with_plain_spaces(probe: Probe) -> Probe {
    each(with_plain_inner_spaces(probe), |side| side.space = probe.mode.language.pointee_space())
}

/// Why one space contains the other. All targets' hooks are one feature, as they share their way into Sema. The
/// newest release's rules give a bug one id on all releases.
fn relation(mode: Mode, outer: Space, inner: Space) -> &'static str {
    match (Relation { triple: mode.triple, release: NEWEST }).why(outer, inner) {
        Some(rule) if rule.targets.is_empty() => rule.name,
        Some(_) => "target-hook",
        None => "not-contained",
    }
}

/// What sets a language apart from OpenCL 2.0, and from C++ for OpenCL.
pub(super) fn dialect_features(language: Language) -> &'static [&'static str] {
    match language {
        Language::OpenCl20 | Language::OpenClCxx => &[],
        Language::OpenCl12 | Language::OpenCl30NoGeneric => &["no-generic"],
        Language::OpenCl30 => &["opencl-3"],
        Language::C | Language::Cxx => &["not-opencl"],
        Language::Sycl => &["not-opencl", "sycl"],
        Language::Hip | Language::Cuda => &["not-opencl", "cuda"],
        Language::Hlsl => &["not-opencl", "hlsl"],
    }
}

pub(super) fn family(language: Language) -> &'static str {
    if language.is_cxx() { "cxx" } else { "c" }
}

impl Probe {
    /// The constructs that clang handles this one by way of, plainest first.
    pub fn simpler_constructs(&self) -> &'static [Construct] {
        use Construct::*;
        match self.construct {
            Initialize => &[],
            construct if construct.is_implicit() => &[Initialize],
            StaticCast => &[Initialize],
            CStyleCast => &[Initialize, StaticCast, ReinterpretCast, ConstCast, AddrspaceCast],
            Conditional => &[Initialize],
            Equal if self.mode.language.is_cxx() => &[Initialize, Conditional],
            Less if self.mode.language.is_cxx() => &[Initialize, Conditional, Equal],
            Less => &[Equal],
            Elvis => &[Initialize, Conditional],
            Auto => &[Deduce],
            _ => &[],
        }
    }

    /// Whether clang has one piece of code for it in C and C++. Elsewhere, like faults in the two are two bugs.
    fn is_common_to_c_and_cxx(&self) -> bool {
        use Construct::*;
        let builtin = matches!(self.construct, ToSpace | Memcpy | CompareExchange | AlignDown | AssumeAligned);
        builtin || self.operand.is_null() || matches!(self.construct, Subtract | Test | Index | ZeroInitialize)
    }

    /// Whether clang may have to write a null pointer for it.
    pub fn may_need_null(&self) -> bool {
        use Construct::*;
        let tests =
            matches!(self.construct, Test | Elvis | ZeroInitialize | ValueInitialize | DynamicCast | ThrowCatch);
        tests || self.operand.is_null() || has_shape(self, Shape::is_class) && self.to.shape != self.from.shape
    }

    /// A bug in how null is written shows in any construct. It is in one target's code, for one sort of space.
    fn null_features(&self) -> impl Iterator<Item = Feature> {
        let is_numbered = self.spaces().any(|space| matches!(space, Space::Numbered(_)));
        let target = match self.mode.triple {
            Triple::Amdgcn | Triple::R600 => "on-amdgpu",
            Triple::Nvptx | Triple::Nvptx64 => "on-nvptx",
            other if other.is_cpu() => "on-cpu",
            _ => "on-spir",
        };
        let features = is_numbered.then_some("numbered-space").into_iter().chain(["null-value", target]);
        features.filter(|_| self.may_need_null()).map(Feature::new_static)
    }

    fn on_r600(&self) -> Option<Feature> {
        (self.mode.triple == Triple::R600).then_some(Feature::new_static(ON_R600))
    }

    fn details(&self) -> impl Iterator<Item = &'static Detail> {
        DETAILS.iter().filter(move |detail| (detail.has)(self))
    }

    /// The probes that each lack one detail of this one. Some may not be well formed.
    pub fn with_a_detail_less(&self) -> impl Iterator<Item = Self> {
        self.details().map(|detail| (detail.remove)(*self))
    }

    /// The features that a bug has if this is its minimal case.
    pub fn pattern(&self) -> Vec<Feature> {
        let language = self.mode.language;
        let family = (!self.is_common_to_c_and_cxx()).then(|| family(language));
        let names = self.details().map(|detail| detail.name).chain(dialect_features(language).iter().copied());
        names.chain(family).chain([self.construct.into()]).map(Feature::new_static).collect()
    }
}

impl Triggered for Probe {
    fn pass(&self) -> &str {
        CLANG
    }

    fn triple(&self) -> SmolStr {
        self.mode.triple.to_smolstr()
    }

    fn features(&self) -> Vec<Feature> {
        let (to, from) = (self.to.space, self.from.space);
        let implied =
            [SPACE_NUMBER, family(self.mode.language), relation(self.mode, to, from), relation(self.mode, from, to)];
        let constructs = self.simpler_constructs().iter().map(|construct| construct.into());
        let mut features = self.pattern();
        features.extend(implied.into_iter().chain(constructs).map(Feature::new_static));
        features.extend(self.null_features().chain(self.on_r600()));
        features
    }

    fn trigger(&self, failure: &Failure) -> Trigger {
        if self.is_bare() && matches!(failure.kind, Kind::AcceptsInvalid | Kind::RejectsValid) {
            return Trigger::new(relation(self.mode, self.to.space, self.from.space).into(), []);
        }
        if failure.kind == Kind::WrongType && failure.output.is_some() {
            return Trigger::new(self.on_r600().unwrap_or(SPACE_NUMBER.into()), [SPACE_NUMBER.into()]);
        }
        if let Some(edit) = self.null_features().next().filter(|_| self.is_bare_null()) {
            let dialect = dialect_features(self.mode.language).iter().copied().map(Feature::new_static);
            return Trigger::new(edit, self.null_features().chain(dialect));
        }
        if has_qualified_sized_pointer(self) {
            return Trigger::new(QUALIFIED_SIZED_POINTER.into(), []);
        }
        // Any two spaces have a named one among them, and the pattern is an id that people read.
        let mut pattern = self.pattern();
        pattern.retain(|feature| feature != "named-space" || self.to.space == self.from.space);
        Trigger::new(pattern[0].clone(), pattern)
    }

    fn without(&self, feature: &str) -> Vec<Self> {
        if feature == ON_R600 && self.mode.triple == Triple::R600 {
            let moved = Self { mode: Mode { triple: Triple::Amdgcn, ..self.mode }, ..*self };
            return [moved].into_iter().chain(moved.without(feature)).collect();
        }
        let plain = Object::new(self.mode.language.pointee_space(), Shape::Int);
        let removed = self.details().find(|detail| detail.name == feature).map(|detail| (detail.remove)(*self));
        let lacks = |probe: &Self| probe.is_well_formed() && !probe.features().iter().any(|other| other == feature);
        let closest = removed.into_iter().chain([with_plain_spaces(*self)]).filter(lacks);
        closest.chain([Self::new(self.mode, Construct::Initialize, plain, plain)]).collect()
    }
}
