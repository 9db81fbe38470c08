//! What the language says that a valid probe computes, written as an IR function with the same signature as clang's.
//!
//! A converted pointer names the same object, null stays null, and two pointers are compared or subtracted in the space
//! that holds both. Where the language leaves the behaviour undefined, so does the function. Whatever needs a run-time
//! library or a virtual table is defined for a null pointer only, if at all.

use std::fmt;
use std::sync::Arc;

use itertools::Itertools;

use super::construct::{Open, has_rules_for, rule_on};
use super::numbering::{self, number, pointer_bytes};
use super::superset::Relation;
use super::{Release, Target};
use crate::source::{Construct, Cv, FUNCTION, Object, Operand, Parameter, Probe, Shape, Space, Yield};

/// Pointers that are further apart than this are taken to be into different objects.
const LARGEST_OBJECT: i64 = 1 << 16;

/// What a probe yields, if it is valid and its function is defined for some input.
pub fn lowerable(probe: &Probe, release: Release) -> Result<Yield, Open> {
    let Probe { mode, to, from, .. } = *probe;
    let yields = rule_on(probe, release)?.valid.ok_or("the probe is not valid")?;
    let widens = Relation { triple: mode.triple, release }.contains(to.space, from.space);
    let can_read_back = to.shape == Shape::Int && widens && !to.space.is_pointer_size();
    if probe.is_on_stack() && !can_read_back {
        return Err("the object on the stack cannot be read back");
    }
    if probe.construct == Construct::Overloads && numbering::mangle_alike(mode, to, from, release) {
        return Err("the target gives the two overloads one mangled name");
    }
    let is_numbered = |space| has_rules_for(mode.language, space, release) && number(mode, space, release).is_some();
    if probe.spaces().all(is_numbered) { Ok(yields) } else { Err("the target has no number for one of the spaces") }
}

/// A module that defines [`FUNCTION`] with `suffix`. Where the machine cannot run the probe, the function is never
/// defined, and only its signature says anything.
pub fn meaning(probe: &Probe, yields: Yield, suffix: &str, release: Release) -> Option<String> {
    // Functions may have a space of their own, which no pointer type names.
    if probe.to.shape == Shape::Function || probe.from.shape == Shape::Function {
        return None;
    }
    let ty = |object: Object| Some(pointer(number(probe.mode, object.space, release)?, "").ty);
    let parameters = probe.parameters().into_iter().map(|parameter| match parameter {
        Parameter::Number => Some(format!("i{} %n", probe.mode.triple.pointer_bits().min(32))),
        Parameter::Other => Some(ty(probe.to)? + " %a"),
        Parameter::Operand => Some(ty(probe.from)? + " %p"),
    });
    let parameters = parameters.collect::<Option<Vec<_>>>()?.join(", ");
    let returns = match yields.returned() {
        Some(object) if !probe.is_on_stack() => format!("noundef {}", ty(object)?),
        _ => if yields == Yield::Nothing { "void" } else { "noundef i64" }.to_owned(),
    };
    let written = numbering::target(probe.mode.triple).and_then(|target| {
        let mut writer = Writer { probe: *probe, release, target, suffix, globals: String::new(), lines: Vec::new() };
        let result = writer.result(yields)?;
        writer.lines.push(format!("ret {}", result.map_or("void".to_owned(), |value| value.to_string())));
        Some((writer.globals, writer.lines))
    });
    let (globals, mut lines) = written.unwrap_or_else(|| (String::new(), vec!["unreachable".to_owned()]));
    if lines.iter().any(|line| line.ends_with("%undefined")) {
        lines.extend(["undefined:", "unreachable"].map(str::to_owned));
    }
    let body = lines.iter().map(|line| format!("{}{line}\n", if line.ends_with(':') { "" } else { "  " })).join("");
    Some(format!("{globals}define {returns} @{FUNCTION}{suffix}({parameters}) {{\n{body}}}\n"))
}

#[derive(Clone)]
struct Value {
    ty: String,
    name: String,
    /// If it is a pointer.
    space: u32,
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.ty, self.name)
    }
}

fn pointer(space: u32, name: impl Into<String>) -> Value {
    let ty = if space == 0 { "ptr".to_owned() } else { format!("ptr addrspace({space})") };
    Value { ty, name: name.into(), space }
}

fn integer(bits: u32, name: impl Into<String>) -> Value {
    Value { ty: format!("i{bits}"), name: name.into(), space: 0 }
}

struct Writer<'a> {
    probe: Probe,
    release: Release,
    target: Arc<Target>,
    suffix: &'a str,
    globals: String,
    lines: Vec<String>,
}

impl Writer<'_> {
    fn number(&self, space: Space) -> Option<u32> {
        number(self.probe.mode, space, self.release)
    }

    fn parameter(&self, name: &str, object: Object) -> Option<Value> {
        Some(pointer(self.number(object.space)?, format!("%{name}")))
    }

    /// Adds an instruction, and gives the name of its result.
    fn add(&mut self, instruction: String) -> String {
        let name = format!("%v{}", self.lines.len());
        self.lines.push(format!("{name} = {instruction}"));
        name
    }

    fn require(&mut self, condition: &str) {
        let label = format!("defined{}", self.lines.len());
        self.lines.extend([format!("br i1 {condition}, label %{label}, label %undefined"), format!("{label}:")]);
    }

    /// Where the target settles on a null that is not 0, that is the cast of the flat null.
    fn null(&self, space: u32) -> Value {
        let is_other = self.target.space(space).is_some_and(|facts| facts.null.len() == 1 && facts.null[0] != 0);
        let cast = || format!("addrspacecast ({} to {})", pointer(self.target.flat, "null"), pointer(space, "").ty);
        pointer(space, if is_other { cast() } else { "null".to_owned() })
    }

    fn compare_with_null(&mut self, predicate: &str, value: &Value) -> String {
        self.add(format!("icmp {predicate} {value}, {}", self.null(value.space).name))
    }

    fn require_object(&mut self, value: &Value) {
        let condition = self.compare_with_null("ne", value);
        self.require(&condition);
    }

    fn cast(&mut self, value: Value, space: u32) -> Value {
        if value.space == space {
            return value;
        }
        pointer(space, self.add(format!("addrspacecast {value} to {}", pointer(space, "").ty)))
    }

    fn advance(&mut self, value: Value, bytes: i32) -> Value {
        if bytes == 0 {
            return value;
        }
        Value { name: self.add(format!("getelementptr inbounds i8, {value}, i32 {bytes}")), ..value }
    }

    fn select(&mut self, condition: &str, yes: &Value, no: Value) -> Value {
        Value { name: self.add(format!("select i1 {condition}, {yes}, {no}")), ..no }
    }

    fn widen(&mut self, how: &str, value: Value) -> Value {
        if value.ty == "i64" { value } else { integer(64, self.add(format!("{how} {value} to i64"))) }
    }

    fn load(&mut self, address: &Value) -> Value {
        integer(32, self.add(format!("load i32, {address}, align 4")))
    }

    fn size(&self, shape: Shape) -> Option<u32> {
        match shape {
            Shape::Short => Some(2),
            Shape::Int | Shape::Base | Shape::Second => Some(4),
            Shape::Array | Shape::Derived => Some(8),
            Shape::Pointer(inner) => pointer_bytes(self.probe.mode.triple, self.number(inner)?),
            _ => None,
        }
    }

    /// A pointer to `from` as one to `to`, by way of the base or derived class if it is one.
    fn convert(&mut self, value: Value, from: Shape, to: Object) -> Option<Value> {
        let space = self.number(to.space)?;
        let construct = self.probe.construct;
        let looks_up = construct == Construct::DynamicCast && from == Shape::Polymorphic && to.shape != from;
        let bytes = match (from, to.shape) {
            _ if construct == Construct::ReinterpretCast => Some(0),
            _ if looks_up => None,
            (Shape::Virtual, Shape::Base) => None,
            (Shape::Derived, Shape::Second) => Some(4),
            (Shape::Second, Shape::Derived) => Some(-4),
            _ => Some(0),
        };
        if bytes == Some(0) {
            return Some(self.cast(value, space));
        }
        let is_null = self.compare_with_null("eq", &value);
        let Some(bytes) = bytes else {
            self.require(&is_null);
            return (!self.probe.reference).then(|| self.cast(value, space));
        };
        let moved = self.advance(value.clone(), bytes);
        let kept = self.select(&is_null, &value, moved);
        Some(self.cast(kept, space))
    }

    fn operand(&mut self) -> Option<Value> {
        let Probe { from, operand, reference, .. } = self.probe;
        let value = self.parameter("p", from)?;
        Some(match operand {
            Operand::Global => {
                let name = format!("@object{}", self.suffix);
                self.globals = format!("{name} = external addrspace({}) global [4 x i64]\n", value.space);
                pointer(value.space, name)
            }
            _ if operand.is_null() => self.null(value.space),
            _ => {
                if reference || operand == Operand::Decay {
                    self.require_object(&value);
                }
                value
            }
        })
    }

    /// The operand as a pointer to `to`. A null constant converts to the null of any space.
    fn operand_as(&mut self, to: Object) -> Option<Value> {
        if self.probe.operand.is_null() && !self.is_cast_null(to) {
            return Some(self.null(self.number(to.space)?));
        }
        let operand = self.operand()?;
        self.convert(operand, self.probe.from.shape, to)
    }

    /// Whether a null pointer gets to `to` only by a cast that the target may not have. Only in C is `(void *)0` a null
    /// pointer constant.
    fn is_cast_null(&self, to: Object) -> bool {
        let Probe { mode, from, operand, .. } = self.probe;
        let is_constant = !mode.language.is_cxx() && from == Object::new(mode.language.pointee_space(), Shape::Void);
        operand == Operand::Null && !is_constant && from.space != to.space
    }

    /// `Some(None)` if the function returns nothing.
    fn result(&mut self, yields: Yield) -> Option<Option<Value>> {
        let Probe { construct, to, from, operand, reference, .. } = self.probe;
        let reads = self.probe.is_on_stack() || reference && yields == Yield::Integer;
        let value = match construct {
            _ if reads && (to.cv | from.cv).contains(Cv::VOLATILE) => return None,
            // The machine knows nothing of the addresses on which signed and unsigned 32-bit pointers differ.
            _ if construct.is_meeting()
                && [Space::Ptr32Sptr, Space::Ptr32Uptr].iter().all(|space| [to.space, from.space].contains(space)) =>
            {
                return None;
            }
            // No argument points into that variable.
            Construct::Less | Construct::Subtract if operand == Operand::Global || operand.is_null() => return None,
            _ if self.probe.is_on_stack() => self.widen("sext", integer(32, "%n")),
            _ if construct.is_implicit() || construct.is_cast() => self.operand_as(to)?,
            _ if construct.is_meeting() => self.meeting(yields)?,
            Construct::CopyAssign | Construct::Memcpy => return self.copy(yields),
            _ => self.other_use(yields)?,
        };
        Some(Some(value))
    }

    /// The type in which two pointers meet. Where neither space is the wider, a comparison takes the left operand's
    /// (clang's CodeGen/ms-mixed-ptr-sizes.c), and a difference takes a size of pointer that holds both.
    fn common_type(&self) -> Object {
        let Probe { mode, construct, to, from, operand, swapped, .. } = self.probe;
        let relation = Relation { triple: mode.triple, release: self.release };
        let has_own_space = !operand.is_null() || self.is_cast_null(to);
        let space =
            match (relation.contains(to.space, from.space), relation.contains(from.space, to.space)) {
                (widens, narrows) if widens == narrows && construct != Construct::Subtract => {
                    if swapped && has_own_space { from.space } else { to.space }
                }
                (true, true) if to.space != from.space && [to.space, from.space].contains(&Space::Ptr64) => {
                    Space::Ptr64
                }
                (true, true) if to.space != from.space => Space::Default,
                (false, true) if has_own_space => from.space,
                _ => to.space,
            };
        Object::new(space, if to.shape.has_base(from.shape) { from.shape } else { to.shape })
    }

    fn meeting(&mut self, yields: Yield) -> Option<Value> {
        let Probe { construct, to, reference, swapped, .. } = self.probe;
        let other = self.parameter("a", to)?;
        if reference {
            self.require_object(&other);
        }
        let [other, operand] = match yields.returned() {
            None if reference => {
                let operand = self.operand()?;
                [self.load(&other), self.load(&operand)].map(|value| self.widen("sext", value))
            }
            result => {
                let common = result.unwrap_or_else(|| self.common_type());
                [self.convert(other, to.shape, common)?, self.operand_as(common)?]
            }
        };
        let (left, right) = if swapped { (operand, other) } else { (other, operand) };
        let truth = match construct {
            Construct::Conditional | Construct::Elvis => {
                let condition = match construct {
                    Construct::Elvis => self.compare_with_null("ne", &left),
                    _ => self.add("icmp ne i32 %n, 0".to_owned()),
                };
                return Some(self.select(&condition, &left, right));
            }
            Construct::Equal => self.add(format!("icmp eq {left}, {}", right.name)),
            Construct::Less => {
                let distance = self.distance(&left, &right);
                self.add(format!("icmp slt i64 {distance}, 0"))
            }
            _ => {
                let (distance, size) = (self.distance(&left, &right), self.size(to.shape)?);
                return Some(integer(64, self.add(format!("sdiv exact i64 {distance}, {size}"))));
            }
        };
        Some(self.widen("zext", integer(1, truth)))
    }

    /// In bytes, between two pointers into one object.
    fn distance(&mut self, left: &Value, right: &Value) -> String {
        let [left, right] = [left, right].map(|side| {
            self.require_object(side);
            self.add(format!("ptrtoint {side} to i64"))
        });
        let distance = self.add(format!("sub i64 {left}, {right}"));
        let shifted = self.add(format!("add i64 {distance}, {LARGEST_OBJECT}"));
        let is_near = self.add(format!("icmp ult i64 {shifted}, {}", 2 * LARGEST_OBJECT));
        self.require(&is_near);
        distance
    }

    /// The operand, which points to an object, moved to the part of it that has this shape.
    fn part(&mut self, shape: Shape) -> Option<Value> {
        let from = self.probe.from.shape;
        let operand = self.operand().filter(|_| from != Shape::Virtual)?;
        self.require_object(&operand);
        Some(self.advance(operand, if (from, shape) == (Shape::Derived, Shape::Second) { 4 } else { 0 }))
    }

    fn copy(&mut self, yields: Yield) -> Option<Option<Value>> {
        let to = self.probe.to;
        let (destination, source, size) = (self.parameter("a", to)?, self.part(to.shape)?, self.size(to.shape)?);
        self.require_reachable(&[&destination, &source])?;
        let name = format!("@llvm.memcpy.p{}.p{}.i32", destination.space, source.space);
        self.globals = format!("declare void {name}({}, {}, i32, i1)\n", destination.ty, source.ty);
        let [to_side, from_side] = [&destination, &source].map(|side| format!("{} align 4 {}", side.ty, side.name));
        self.lines.push(format!("call void {name}({to_side}, {from_side}, i32 {size}, i1 false)"));
        Some(match yields {
            Yield::Pointer(result) => Some(self.convert(destination, to.shape, result)?),
            _ => None,
        })
    }

    /// C++ copies through plain references, so the objects must be ones that those can name.
    fn require_reachable(&mut self, objects: &[&Value]) -> Option<()> {
        let language = self.probe.mode.language;
        if language.is_cxx() && self.probe.construct != Construct::Memcpy {
            let plain = self.number(language.pointee_space())?;
            for object in objects {
                let converted = self.cast((*object).clone(), plain);
                self.require_object(&converted);
            }
        }
        Some(())
    }

    fn other_use(&mut self, yields: Yield) -> Option<Value> {
        use Construct::*;
        let Probe { construct, to, from, .. } = self.probe;
        match (construct, yields) {
            (ZeroInitialize | ValueInitialize, _) => Some(self.null(self.number(from.space)?)),
            (Deduce | Auto | Launder, _) => self.operand(),
            (AssumeAligned, Yield::Pointer(result)) => self.operand_as(result),
            (AddressOf, _) => self.part(from.shape),
            (Member | MemberPointer, _) => self.part(Shape::Second),
            (MemberCall, _) => {
                let object = self.part(Shape::Second)?;
                Some(self.cast(object, self.number(to.space)?))
            }
            (CopyInitialize, _) => {
                let first = self.part(from.shape)?;
                self.require_reachable(&[&first])?;
                self.load(&first);
                let last = self.advance(first, self.size(from.shape)? as i32 - 4);
                let member = self.load(&last);
                Some(self.widen("sext", member))
            }
            (Test, _) => {
                let operand = self.operand()?;
                let is_null = self.compare_with_null("eq", &operand);
                Some(self.widen("zext", integer(1, is_null)))
            }
            (Index, _) => {
                let (first, size) = (self.part(from.shape)?, self.size(from.shape)?);
                Some(Value {
                    name: self.add(format!("getelementptr inbounds [{size} x i8], {first}, i32 %n")),
                    ..first
                })
            }
            (AlignDown, _) => {
                let object = self.part(from.shape)?;
                let address = self.add(format!("ptrtoint {object} to i64"));
                let excess = self.add(format!("urem i64 {address}, 16"));
                let back = self.add(format!("sub i64 0, {excess}"));
                Some(Value { name: self.add(format!("getelementptr inbounds i8, {object}, i64 {back}")), ..object })
            }
            _ => None,
        }
    }
}
