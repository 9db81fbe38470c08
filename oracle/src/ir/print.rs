//! Prints IR that every supported release can read, given instructions that the release has.
//!
//! Declarations are not data: each is derived from the first call of its function.

use std::fmt::{self, Display, Formatter, Write};

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::*;

/// The lines at the top of a module.
#[derive(Clone, Copy, Debug)]
pub struct Header<'a> {
    pub triple: &'a str,
    pub datalayout: &'a str,
}

/// A module of `functions`, each with its name and the symbols that it refers to.
pub fn print_module(header: Header, functions: &[(&str, &Function, &Symbols)]) -> String {
    let mut bodies = String::with_capacity(1024 * functions.len());
    let mut needs = Needs { seen: functions.iter().map(|(name, ..)| *name).collect(), ..Needs::default() };
    for (name, function, symbols) in functions {
        needs.add_function(function, symbols);
        // Writing to a string cannot fail.
        let _ = write!(bodies, "\n{}", Scope { function, name }.show(*function));
    }
    let paragraph = |lines: String| if lines.is_empty() { lines } else { format!("\n{lines}") };
    let head = format!("target datalayout = \"{}\"\ntarget triple = \"{}\"\n", header.datalayout, header.triple);
    [head, paragraph(needs.types + &needs.variables), bodies, paragraph(needs.declarations)].concat()
}

/// What has to be printed beside the functions.
#[derive(Default)]
struct Needs<'a> {
    seen: FxHashSet<&'a str>,
    seen_types: FxHashSet<&'a str>,
    types: String,
    variables: String,
    declarations: String,
}

impl<'a> Needs<'a> {
    fn add_function(&mut self, function: &'a Function, symbols: &'a Symbols) {
        self.add_type(&function.returns);
        for param in &function.params {
            self.add_type(&param.ty);
            param.attrs.pointee.iter().for_each(|pointee| self.add_type(pointee));
        }
        function.insts().for_each(|inst| self.add_types_and_callee(inst));
        function.insts().for_each(|inst| inst.visit_operands(&mut |operand| self.add_operand(operand, symbols)));
        if let Some(name) = function.personality.as_ref().filter(|name| self.seen.insert(name)) {
            self.declarations += &format!("declare i32 @{}(...)\n", Name(name));
        }
    }

    fn add_types_and_callee(&mut self, inst: &'a Inst) {
        self.add_type(&inst.ty);
        match &inst.op {
            Op::Gep(ty) | Op::Alloca(ty, _) => self.add_type(ty),
            Op::Call(call) => {
                call.arg_attrs.iter().filter_map(|attrs| attrs.pointee.as_deref()).for_each(|ty| self.add_type(ty));
                if matches!(call.callee, Callee::Named(_)) && self.seen.insert(call.name()) {
                    let (convention, name) = (Spaced(&call.convention), Name(call.name()));
                    self.declarations += &format!("declare {convention}{} @{name}({})\n", inst.ty, params(inst, call));
                }
            }
            _ => {}
        }
    }

    fn add_operand(&mut self, operand: &'a Operand, symbols: &'a Symbols) {
        self.add_type(&operand.ty);
        match &operand.value {
            Value::Expr(expr) => self.add_types_and_callee(expr),
            Value::Global(name) if self.seen.insert(name) => match symbols.variables.get(name) {
                Some(variable) => self.add_variable(name, variable, symbols),
                None => self.declarations += &format!("declare void @{}()\n", Name(name)),
            },
            _ => {}
        }
    }

    fn add_variable(&mut self, name: &str, variable: &'a Variable, symbols: &'a Symbols) {
        let Variable { space, ty, align, .. } = variable;
        self.add_type(ty);
        let linkage = if variable.initializer.is_none() { "external " } else { "" };
        let space = if *space == 0 { String::new() } else { format!("addrspace({space}) ") };
        let kind = if variable.constant { "constant" } else { "global" };
        let mut line = format!("@{} = {linkage}{space}{kind} {ty}", Name(name));
        if let Some(initializer) = &variable.initializer {
            initializer.visit(&mut |part| self.add_operand(part, symbols));
            line += &format!(" {}", Scope { function: &Function::default(), name: "" }.show(Bare(initializer)));
        }
        self.variables += &format!("{line}{}\n", Align(*align));
    }

    #[inline]
    fn add_type(&mut self, ty: &'a Type) {
        if matches!(ty, Type::Array(..) | Type::Struct(_)) {
            self.add_aggregate(ty)
        }
    }

    fn add_aggregate(&mut self, ty: &'a Type) {
        match ty {
            Type::Array(_, element) => self.add_type(element),
            Type::Struct(structure) if structure.name.as_ref().is_none_or(|name| self.seen_types.insert(name)) => {
                structure.fields.iter().for_each(|field| self.add_type(field));
                if structure.name.is_some() {
                    self.types += &format!("{ty} = type {}\n", Fields(structure));
                }
            }
            _ => {}
        }
    }
}

/// The parameter types of a call's callee.
fn params(inst: &Inst, call: &Call) -> String {
    let fixed = inst.arguments().iter().take(call.fixed_params.unwrap_or(usize::MAX));
    fixed.map(|argument| argument.ty.to_string()).chain(call.fixed_params.map(|_| "...".to_owned())).join(", ")
}

/// The name of a value or a block, in quotes where it needs them.
struct Name<'a>(&'a str);

impl Display for Name<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let plain = self.0.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-$._".contains(&byte));
        let numbered = self.0.starts_with(|c: char| c.is_ascii_digit());
        if plain && (!numbered || self.0.bytes().all(|byte| byte.is_ascii_digit())) {
            f.write_str(self.0)
        } else {
            write!(f, "\"{}\"", self.0)
        }
    }
}

/// A word and a space, or nothing.
struct Spaced<'a>(&'a str);

impl Display for Spaced<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        if self.0.is_empty() { Ok(()) } else { write!(f, "{} ", self.0) }
    }
}

struct Align(u64);

impl Display for Align {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        if self.0 == 0 { Ok(()) } else { write!(f, ", align {}", self.0) }
    }
}

struct Fields<'a>(&'a StructType);

impl Display for Fields<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let fields = self.0.fields.iter().format(", ");
        if self.0.packed { write!(f, "<{{ {fields} }}>") } else { write!(f, "{{ {fields} }}") }
    }
}

impl Display for Type {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Self::Void => f.write_str("void"),
            Self::Int(bits) => f.write_char('i').and_then(|()| bits.fmt(f)),
            Self::Float(float) => float.fmt(f),
            Self::Ptr(0) => f.write_str("ptr"),
            Self::Ptr(space) => {
                f.write_str("ptr addrspace(")?;
                space.fmt(f)?;
                f.write_char(')')
            }
            Self::Vector(len, element) => write!(f, "<{len} x {element}>"),
            Self::Array(len, element) => write!(f, "[{len} x {element}]"),
            Self::Struct(structure) => match &structure.name {
                Some(name) => write!(f, "%{}", Name(name)),
                None => Fields(structure).fmt(f),
            },
            Self::Other(text) => f.write_str(text),
        }
    }
}

/// Each flag with a space before it.
impl Display for Flags {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let mut spelled = self.difference(Self::UNCHECKED_PROMISE).iter_names();
        spelled.try_for_each(|(name, _)| write!(f, " {}", name.to_ascii_lowercase()))
    }
}

/// Each attribute with a space before it.
impl Display for Attrs {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        for (name, mark) in self.marks.difference(Marks::UNCHECKED_PROMISE).iter_names() {
            write!(f, " {}", name.to_ascii_lowercase())?;
            if let Some(pointee) = self.pointee.as_ref().filter(|_| Marks::TYPED.contains(mark)) {
                write!(f, "({pointee})")?;
            }
        }
        if self.align != 0 {
            write!(f, " align {}", self.align)?;
        }
        if self.dereferenceable == 0 { Ok(()) } else { write!(f, " dereferenceable({})", self.dereferenceable) }
    }
}

/// The scope and ordering, with a space before them.
impl Display for Access {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        if !self.scope.is_empty() {
            write!(f, " syncscope(\"{}\")", self.scope)?;
        }
        if self.ordering.is_empty() { Ok(()) } else { write!(f, " {}", self.ordering) }
    }
}

/// The function that gives names to locals and blocks.
#[derive(Clone, Copy)]
struct Scope<'a> {
    function: &'a Function,
    name: &'a str,
}

struct Scoped<'a, T>(Scope<'a>, T);

/// An operand without its type.
struct Bare<'a>(&'a Operand);

struct Label(BlockId);

impl<'a> Scope<'a> {
    fn show<T>(self, item: T) -> Scoped<'a, T> {
        Scoped(self, item)
    }

    fn list(self, operands: &'a [Operand]) -> impl Display {
        operands.iter().map(move |operand| self.show(operand)).format(", ")
    }

    fn labels(self, blocks: &'a [BlockId]) -> impl Display {
        blocks.iter().map(move |block| self.show(Label(*block))).format(", ")
    }

    fn block(self, block: BlockId) -> Name<'a> {
        Name(self.function.blocks.get(block as usize).map_or("", |block| &block.name))
    }

    fn local(self, local: Local) -> Name<'a> {
        Name(&self.function.names[local as usize])
    }
}

impl Function {
    /// One of its instructions as text.
    pub fn show(&self, inst: &Inst) -> String {
        Scope { function: self, name: "f" }.show(inst).to_string()
    }

    /// One of its operands as text, without the type.
    pub fn show_value(&self, operand: &Operand) -> String {
        Scope { function: self, name: "f" }.show(Bare(operand)).to_string()
    }
}

impl Display for Scoped<'_, Label> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "label %{}", self.0.block(self.1.0))
    }
}

impl Display for Scoped<'_, &Operand> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        self.1.ty.fmt(f)?;
        f.write_char(' ')?;
        self.0.show(Bare(self.1)).fmt(f)
    }
}

impl Display for Scoped<'_, Bare<'_>> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let Self(scope, Bare(Operand { ty, value })) = self;
        match value {
            Value::Local(local) => f.write_char('%').and_then(|()| scope.local(*local).fmt(f)),
            Value::Global(name) => write!(f, "@{}", Name(name)),
            Value::Bits(bits) => write_bits(f, ty, *bits),
            Value::Undef => f.write_str("undef"),
            Value::Poison => f.write_str("poison"),
            Value::Members(members) => match ty {
                Type::Vector(..) => write!(f, "<{}>", scope.list(members)),
                Type::Struct(structure) if structure.packed => write!(f, "<{{ {} }}>", scope.list(members)),
                Type::Struct(_) => write!(f, "{{ {} }}", scope.list(members)),
                _ => write!(f, "[{}]", scope.list(members)),
            },
            Value::Expr(expr) => {
                write!(f, "{}{}", expr.op.keyword(), expr.flags)?;
                let operands = scope.list(&expr.args);
                match &expr.op {
                    Op::Cast(_) => write!(f, " ({operands} to {})", expr.ty),
                    Op::Gep(stepped) => write!(f, " ({stepped}, {operands})"),
                    Op::ICmp(predicate) => write!(f, " {} ({operands})", <&str>::from(predicate)),
                    _ => write!(f, " ({operands})"),
                }
            }
            Value::BlockAddress(block) => write!(f, "blockaddress(@{}, %{})", Name(scope.name), scope.block(*block)),
            Value::Other(text) => f.write_str(text),
        }
    }
}

fn write_bits(f: &mut Formatter, ty: &Type, bits: u128) -> fmt::Result {
    match ty {
        Type::Int(1) => (bits != 0).fmt(f),
        Type::Int(width) => sign_extend(bits, *width).fmt(f),
        Type::Ptr(_) => f.write_str("null"),
        Type::Float(Float::Half) => write!(f, "0xH{bits:04X}"),
        Type::Float(Float::Bfloat) => write!(f, "0xR{bits:04X}"),
        Type::Float(Float::Float) => write!(f, "0x{:016X}", f64::from(f32::from_bits(bits as u32)).to_bits()),
        Type::Float(Float::Double) => write!(f, "0x{bits:016X}"),
        Type::Vector(len, element) if bits != 0 => {
            for index in 0..*len {
                write!(f, "{}{element} ", if index == 0 { "<" } else { ", " })?;
                write_bits(f, element, bits)?;
            }
            f.write_char('>')
        }
        _ => f.write_str("zeroinitializer"),
    }
}

impl Display for Scoped<'_, &Inst> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let Self(scope, inst) = *self;
        let Inst { ty, op, flags, args, labels, .. } = inst;
        if let Some(result) = inst.result {
            write!(f, "%{} = ", scope.local(result))?;
        }
        f.write_str(op.keyword())?;
        if matches!(op, Op::Load(access) | Op::Store(access) if !access.ordering.is_empty()) {
            f.write_str(" atomic")?;
        }
        flags.fmt(f)?;
        let all = scope.list(args);
        let bare = |index: usize| scope.show(Bare(&args[index]));
        let pair = || args.iter().enumerate().map(|(index, _)| bare(index)).format(", ");
        let unwind = |to: Option<&BlockId>| to.map_or("to caller".to_owned(), |to| scope.show(Label(*to)).to_string());
        match op {
            Op::Cast(_) => write!(f, " {all} to {ty}"),
            Op::Float(name) if name.contains("to") || name == "fpext" || name == "fptrunc" => {
                write!(f, " {all} to {ty}")
            }
            Op::Binary(_) | Op::Float(_) => write!(f, " {} {}", args[0].ty, pair()),
            Op::ICmp(predicate) => write!(f, " {} {} {}", <&str>::from(predicate), args[0].ty, pair()),
            Op::Phi => {
                write!(f, " {ty}")?;
                labels.iter().enumerate().try_for_each(|(index, from)| {
                    write!(f, "{} [ {}, %{} ]", if index == 0 { "" } else { "," }, bare(index), scope.block(*from))
                })
            }
            Op::Gep(stepped) => write!(f, " {stepped}, {all}"),
            Op::Alloca(allocated, align) => {
                write!(f, " {allocated}{}{all}{}", if args.is_empty() { "" } else { ", " }, Align(*align))?;
                ty.space().filter(|space| *space != 0).map_or(Ok(()), |space| write!(f, ", addrspace({space})"))
            }
            Op::Load(access) => write!(f, " {ty}, {all}{access}{}", Align(access.align)),
            Op::Store(access) => write!(f, " {all}{access}{}", Align(access.align)),
            Op::AtomicRmw(operation, access) => write!(f, " {operation} {all}{access}{}", Align(access.align)),
            Op::CmpXchg(access, on_failure) => write!(f, " {all}{access} {on_failure}{}", Align(access.align)),
            Op::Fence(access) => access.fmt(f),
            Op::ExtractValue(path) | Op::InsertValue(path) => write!(f, " {all}, {}", path.iter().format(", ")),
            Op::Call(call) => write_call(f, scope, inst, call),
            Op::VaArg => write!(f, " {all}, {ty}"),
            Op::Ret if args.is_empty() => f.write_str(" void"),
            Op::Br if args.is_empty() => write!(f, " {}", scope.labels(labels)),
            Op::Br => write!(f, " {all}, {}", scope.labels(labels)),
            Op::Switch => {
                write!(f, " {}, {} [", scope.show(&args[0]), scope.labels(&labels[..1]))?;
                for (case, to) in args.iter().zip(labels).skip(1) {
                    write!(f, " {}, {}", scope.show(case), scope.show(Label(*to)))?;
                }
                f.write_str(" ]")
            }
            Op::IndirectBr => write!(f, " {all}, [{}]", scope.labels(labels)),
            Op::Unreachable => Ok(()),
            Op::LandingPad => write!(f, " {ty} cleanup"),
            Op::CatchSwitch(unwinds) => {
                let (handlers, rest) = labels.split_at(labels.len() - usize::from(*unwinds));
                write!(f, " within {} [{}] unwind {}", bare(0), scope.labels(handlers), unwind(rest.first()))
            }
            Op::CatchPad | Op::CleanupPad => write!(f, " within {} [{}]", bare(0), scope.list(&args[1..])),
            Op::CatchRet => write!(f, " from {} to {}", bare(0), scope.labels(labels)),
            Op::CleanupRet => write!(f, " from {} unwind {}", bare(0), unwind(labels.first())),
            _ => write!(f, " {all}"),
        }
    }
}

fn write_call(f: &mut Formatter, scope: Scope, inst: &Inst, call: &Call) -> fmt::Result {
    if !call.convention.is_empty() {
        write!(f, " {}", call.convention)?;
    }
    write!(f, "{} {} ", call.return_attrs, inst.ty)?;
    if call.fixed_params.is_some() {
        write!(f, "({}) ", params(inst, call))?;
    }
    match &call.callee {
        Callee::Named(name) => write!(f, "@{}(", Name(name))?,
        Callee::Asm(text) => write!(f, "{text}(")?,
        Callee::Pointer => write!(f, "{}(", scope.show(Bare(&inst.args[inst.args.len() - 1])))?,
    }
    for (index, (argument, attrs)) in inst.args.iter().zip(&call.arg_attrs).enumerate() {
        write!(f, "{}{}{attrs} {}", if index == 0 { "" } else { ", " }, argument.ty, scope.show(Bare(argument)))?;
    }
    f.write_char(')')?;
    let mut rest = &inst.args[call.arg_attrs.len()..];
    for (index, (tag, count)) in call.bundles.iter().enumerate() {
        let operands = rest.split_off(..*count).unwrap_or_default();
        let (open, close) =
            (if index == 0 { " [" } else { "," }, if index + 1 == call.bundles.len() { " ]" } else { "" });
        write!(f, "{open} \"{tag}\"({}){close}", scope.list(operands))?;
    }
    let (normal, others) = inst.labels.split_at(inst.labels.len().min(1));
    match call.form {
        CallForm::Call => Ok(()),
        CallForm::Invoke => write!(f, " to {} unwind {}", scope.labels(normal), scope.labels(others)),
        CallForm::CallBr => write!(f, " to {} [{}]", scope.labels(normal), scope.labels(others)),
    }
}

impl Display for Scoped<'_, &Function> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let Self(scope, function) = *self;
        f.write_str("define")?;
        if !function.convention.is_empty() {
            write!(f, " {}", function.convention)?;
        }
        write!(f, "{} {} @{}(", function.return_attrs, function.returns, Name(scope.name))?;
        for (index, Param { local, ty, attrs }) in function.params.iter().enumerate() {
            write!(f, "{}{ty}{attrs} %{}", if index == 0 { "" } else { ", " }, scope.local(*local))?;
        }
        if function.traits.contains(Traits::VARIADIC) {
            f.write_str(if function.params.is_empty() { "..." } else { ", ..." })?;
        }
        f.write_char(')')?;
        if function.traits.contains(Traits::NULL_IS_VALID) {
            f.write_str(" null_pointer_is_valid")?;
        }
        if let Some(personality) = &function.personality {
            write!(f, " personality ptr @{}", Name(personality))?;
        }
        f.write_str(" {\n")?;
        for block in &function.blocks {
            writeln!(f, "{}:", Name(&block.name))?;
            for inst in &block.insts {
                f.write_str("  ")?;
                scope.show(inst).fmt(f)?;
                f.write_char('\n')?;
            }
        }
        f.write_str("}\n")
    }
}
