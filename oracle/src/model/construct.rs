//! Which constructs are valid, and what type they have.
//!
//! The rules come from ISO/IEC TR 18037 for C, and from the specifications of OpenCL C and of C++ for OpenCL. Where
//! those are silent, clang is held to its own consistency: what converts implicitly can be cast, swapping operands
//! changes nothing, and a reference follows its pointer.
//!
//! Only the spaces are judged. A probe that would be in doubt with all its spaces erased is left open.

use super::superset::Relation;
use super::{NEWEST, Release};
use crate::source::{Construct, Cv, Language, Object, Operand, Probe, Shape, Space, Yield};

/// The model's answer: what the probe yields if it is valid, and the rule that decides.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ruling {
    pub valid: Option<Yield>,
    pub rule: &'static str,
}

/// The reason why the model has no answer.
pub type Open = &'static str;

const POINTEES: Open = "the pointees would not fit in any space";

const CONTAINS: &str = "the destination's space must contain the source's";
const OVERLAPS: &str = "one space must contain the other";
const INNER: &str = "the spaces below the top level must be the same";
const KEEPS: &str = "the result stays in the operand's space";

pub fn rule_on(probe: &Probe, release: Release) -> Result<Ruling, Open> {
    if !probe.exists_in(release) {
        return Err("this release cannot spell the probe");
    }
    let language = probe.mode.language;
    let is_table = probe.is_bare() && release <= NEWEST;
    let has_rules = is_table || probe.spaces().all(|space| has_rules_for(language, space, release));
    require(has_rules, "the language has no rules for one of the spaces")?;
    let rules = Rules { probe: *probe, relation: Relation { triple: probe.mode.triple, release } };
    let ruling = match probe.construct {
        construct if construct.is_implicit() => rules.implicit(),
        construct if construct.is_cast() => rules.cast(),
        construct if construct.is_meeting() => rules.meeting(),
        _ => rules.other_use(),
    }?;
    match ruling.valid {
        Some(Yield::Pointer(object)) if !probe.mode.can_point_to(object) => Err("the result's type cannot be spelled"),
        _ => Ok(ruling),
    }
}

/// OpenCL has no pointee without a space, and Microsoft's pointers are such pointees. After the newest release, what
/// `opencl_generic` contains in other languages is changing.
pub fn has_rules_for(language: Language, space: Space, release: Release) -> bool {
    match language.is_opencl() {
        true => space != Space::Default && !space.is_pointer_size(),
        false => space != Space::OpenclGeneric || release <= NEWEST,
    }
}

/// Whether a pointer or reference to `from` would convert to one to `to` if there were no spaces.
pub fn pointee_converts(language: Language, to: Object, from: Object) -> bool {
    let through_void = to.shape == Shape::Void || from.shape == Shape::Void && !language.is_cxx();
    to.cv.contains(from.cv) && (to.shape.is_like(from.shape) || through_void || from.shape.has_base(to.shape))
}

/// Whether both are pointers, into different spaces.
pub fn inner_spaces_differ(a: Object, b: Object) -> bool {
    a.shape.is_like(b.shape) && a.shape != b.shape
}

/// Whether functions that take pointers to these are one function, as they are for Microsoft's compiler.
pub fn are_one_signature(a: Object, b: Object) -> bool {
    let without_size =
        |side: Object| if side.space.is_pointer_size() { Object { space: Space::Default, ..side } } else { side };
    without_size(a) == without_size(b)
}

fn decide(valid: bool, yields: Yield, rule: &'static str) -> Result<Ruling, Open> {
    Ok(Ruling { valid: valid.then_some(yields), rule })
}

fn require(condition: bool, otherwise: Open) -> Result<(), Open> {
    if condition { Ok(()) } else { Err(otherwise) }
}

struct Rules {
    probe: Probe,
    relation: Relation,
}

impl Rules {
    fn language(&self) -> Language {
        self.probe.mode.language
    }

    fn widens(&self) -> bool {
        self.relation.contains(self.probe.to.space, self.probe.from.space)
    }

    fn narrows(&self) -> bool {
        self.relation.contains(self.probe.from.space, self.probe.to.space)
    }

    fn converts(&self, valid: bool, rule: &'static str) -> Result<Ruling, Open> {
        decide(valid, Yield::Pointer(self.probe.to), rule)
    }

    /// In C, that includes `(void *)0`.
    fn null_constant(&self) -> Option<Result<Ruling, Open>> {
        let plain_void = Object::new(self.language().pointee_space(), Shape::Void);
        let is_constant = match self.probe.operand {
            Operand::Null => !self.language().is_cxx() && self.probe.from == plain_void,
            operand => operand.is_null(),
        };
        is_constant.then(|| self.converts(true, "a null pointer constant converts to any space"))
    }

    fn has_function(&self) -> bool {
        (self.probe.to.shape == Shape::Function) != (self.probe.from.shape == Shape::Function)
    }

    fn implicit(&self) -> Result<Ruling, Open> {
        let Probe { to, from, reference, operand, .. } = self.probe;
        if let Some(ruling) = self.null_constant() {
            return ruling;
        }
        require(pointee_converts(self.language(), to, from), POINTEES)?;
        require(!self.has_function() || !self.language().is_cxx(), POINTEES)?;
        if inner_spaces_differ(to, from) {
            require(!reference || to.cv != Cv::CONST && operand != Operand::Rvalue, "it may bind to a temporary")?;
            return self.converts(false, INNER);
        }
        self.converts(self.widens(), CONTAINS)
    }

    fn cast(&self) -> Result<Ruling, Open> {
        let Probe { construct, to, from, reference, operand, .. } = self.probe;
        if let Some(ruling) = self.null_constant() {
            return require(matches!(construct, Construct::StaticCast | Construct::CStyleCast), POINTEES).and(ruling);
        }
        let overlaps = self.widens() || self.narrows();
        let keeps_cv = to.cv.contains(from.cv);
        let from_virtual_base = to.shape == Shape::Virtual && from.shape == Shape::Base;
        if reference && matches!(construct, Construct::StaticCast | Construct::CStyleCast) {
            let may_copy = to.cv == Cv::CONST || operand == Operand::Rvalue;
            let related = to.shape == from.shape || from.shape.has_base(to.shape) || to.shape.has_base(from.shape);
            require(related || !may_copy && operand != Operand::Temporary, "it may bind to a temporary")?;
        }
        match construct {
            Construct::CStyleCast if operand == Operand::Temporary => self.implicit(),
            Construct::CStyleCast => {
                require(!from_virtual_base, POINTEES)?;
                if self.language().is_opencl() || self.language() == Language::Sycl {
                    self.converts(overlaps, OVERLAPS)
                } else {
                    self.converts(true, "a C-style cast converts between any two spaces")
                }
            }
            Construct::StaticCast if from.shape == Shape::Void || to.shape.has_base(from.shape) => {
                require(keeps_cv && !from_virtual_base && !self.has_function(), POINTEES)?;
                self.converts(self.widens(), CONTAINS)
            }
            Construct::StaticCast => self.implicit(),
            Construct::ReinterpretCast => require(keeps_cv, POINTEES).and(self.converts(self.widens(), CONTAINS)),
            Construct::DynamicCast => {
                let at_run_time = from.shape == Shape::Polymorphic && (to.shape.is_class() || to.shape == Shape::Void);
                let upwards = from.shape.is_class() && (to.shape == from.shape || from.shape.has_base(to.shape));
                require(keeps_cv && (at_run_time || upwards), POINTEES)?;
                self.converts(self.widens(), CONTAINS)
            }
            Construct::ConstCast => {
                require(to.shape.is_like(from.shape) && to.shape != Shape::Function, POINTEES)?;
                self.converts(to.spaces().eq(from.spaces()), "const_cast changes no space")
            }
            _ => {
                require(to.shape.is_like(from.shape) && to.cv == from.cv, POINTEES)?;
                if inner_spaces_differ(to, from) {
                    self.converts(false, INNER)
                } else {
                    self.converts(overlaps, OVERLAPS)
                }
            }
        }
    }

    fn meeting(&self) -> Result<Ruling, Open> {
        let Probe { construct, to, from, reference, .. } = self.probe;
        let chooses = matches!(construct, Construct::Conditional | Construct::Elvis);
        if let Some(ruling) = self.null_constant() {
            require(chooses || construct == Construct::Equal, POINTEES)?;
            return ruling
                .map(|ruling| if chooses { ruling } else { Ruling { valid: Some(Yield::Integer), ..ruling } });
        }
        if reference {
            return self.lvalue_conditional();
        }
        let is_cxx = self.language().is_cxx();
        let shape = match (to.shape, from.shape) {
            (Shape::Void, _) | (_, Shape::Void) if construct == Construct::Subtract => None,
            (Shape::Function, _) | (_, Shape::Function) if self.has_function() || construct >= Construct::Less => None,
            (a, b) if a.is_like(b) => Some(a),
            _ if construct == Construct::Subtract || construct == Construct::Less && !is_cxx => None,
            (Shape::Void, _) | (_, Shape::Void) => Some(Shape::Void),
            (a, b) => [(a, b), (b, a)].into_iter().find(|(base, derived)| derived.has_base(*base)).map(|pair| pair.0),
        };
        let shape = shape.ok_or(POINTEES)?;
        if inner_spaces_differ(to, from) {
            require(is_cxx || construct == Construct::Subtract, "C needs only a warning")?;
            return self.converts(false, INNER);
        }
        // An extension that clang's Sema/address_spaces.c states.
        if self.language() == Language::C && matches!(construct, Construct::Equal | Construct::Less) {
            return decide(true, Yield::Integer, "plain C compares pointers into any two spaces");
        }
        let [first, second] = [to.space, from.space].map(|space| Object { space, shape, cv: to.cv | from.cv });
        let has_two_sizes = to.space.is_pointer_size() || from.space.is_pointer_size();
        let (yields, rule) = match (self.widens(), self.narrows()) {
            _ if !chooses => (Yield::Integer, OVERLAPS),
            (true, true) if first != second && has_two_sizes => {
                (Yield::Either(first, second), "the result has one of the two sizes")
            }
            (true, true) if first != second => (Yield::Either(first, second), "the operands' order does not matter"),
            (false, false) => (Yield::Nothing, OVERLAPS),
            (widens, _) => (Yield::Pointer(if widens { first } else { second }), "the result is in the wider space"),
        };
        decide(self.widens() || self.narrows(), yields, rule)
    }

    /// An arm that binds to a reference of the other's type makes the result an lvalue. Else both are read.
    fn lvalue_conditional(&self) -> Result<Ruling, Open> {
        let Probe { to, from, .. } = self.probe;
        let binds = |to: Object, from: Object| {
            pointee_converts(self.language(), to, from)
                && !inner_spaces_differ(to, from)
                && self.relation.contains(to.space, from.space)
        };
        match [(to, from), (from, to)].into_iter().find(|(to, from)| binds(*to, *from)) {
            Some((wider, _)) => decide(true, Yield::Pointer(wider), "the result is an lvalue in the wider space"),
            None => {
                require(to.shape == Shape::Int && from.shape == Shape::Int, POINTEES)?;
                decide(true, Yield::Integer, "values that are read have no space")
            }
        }
    }

    fn other_use(&self) -> Result<Ruling, Open> {
        use Construct::*;
        let Probe { construct, to, from, .. } = self.probe;
        let plain = self.language().pointee_space();
        // A class's implicit members take plain references.
        let can_copy = |object: Object| !self.language().is_cxx() || self.relation.contains(plain, object.space);
        let copies = "a class is copied through plain references";
        let writes = matches!(construct, CopyAssign | Memcpy | CompareExchange);
        let written = [Some(to.space), (construct == CompareExchange).then_some(from.space)];
        require(!writes || !written.contains(&Some(Space::OpenclConstant)), "it writes to constant memory")?;
        match construct {
            MemberCall => self.implicit(),
            ThrowCatch => self.converts(true, "any pointer can be thrown and caught"),
            CopyAssign | CopyInitialize => {
                require(to.shape == from.shape || from.shape.has_base(to.shape), POINTEES)?;
                require(!from.cv.contains(Cv::VOLATILE), POINTEES)?;
                let yields = if construct == CopyAssign { Yield::Nothing } else { Yield::Integer };
                decide(can_copy(to) && can_copy(from), yields, copies)
            }
            Overloads if are_one_signature(to, from) => self.converts(false, "the size of a pointer does not overload"),
            Overloads => decide(true, Yield::Nothing, "pointers into different spaces are different types"),
            ToSpace => {
                self.converts(self.relation.contains(Space::OpenclGeneric, from.space), "it takes a generic pointer")
            }
            Memcpy if !self.language().is_opencl() && self.relation.contains(plain, to.space) => {
                decide(true, Yield::Pointer(Object::new(plain, Shape::Void)), "it returns its destination")
            }
            Memcpy => decide(true, Yield::Nothing, "it works in any space"),
            CompareExchange => decide(true, Yield::Integer, "it works in any space"),
            Member | MemberPointer => {
                require(construct == Member || from.shape != Shape::Virtual, POINTEES)?;
                decide(true, Yield::Pointer(Object { shape: Shape::Int, ..from }), KEEPS)
            }
            Test => decide(true, Yield::Integer, "any pointer is a truth value"),
            AssumeAligned => {
                require(self.relation.contains(plain, from.space), "nothing says which spaces it takes")?;
                require(!from.cv.contains(Cv::VOLATILE), POINTEES)?;
                decide(true, Yield::Pointer(Object::new(plain, Shape::Void)), "it takes and returns a plain pointer")
            }
            _ => self.converts(true, KEEPS),
        }
    }
}
