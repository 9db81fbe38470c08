//! Writes a probe as source: as a question for Sema, or as a function that returns what the construct computes.

use std::fmt;

use itertools::Itertools;

use super::types::Writer;
use super::{Construct, Expect, Language, Object, Operand, Probe, Shape, Snippet, Space};

/// How the name of each probe's function starts.
pub const FUNCTION: &str = "test";

/// What the names of probe number `index` of a batch end in.
pub fn suffix(index: usize) -> String {
    format!("_{index}_")
}

/// The function of the probe whose [`suffix`] is in a symbol, mangled or not.
pub fn function_of(symbol: &str) -> Option<String> {
    let index = symbol.rsplit_once('_')?.0.split('_').find_map(|part| part.parse().ok())?;
    Some(format!("{FUNCTION}{}", suffix(index)))
}

/// A batch's one module must hold no call that the machine would have to follow.
const INLINE: &str = "__attribute__((always_inline)) ";

/// What a valid probe computes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Yield {
    Pointer(Object),
    /// A pointer to one of these. Only between two sizes of pointer may the operands' order decide which.
    Either(Object, Object),
    Integer,
    Nothing,
}

impl Yield {
    /// What the pointer that a probe's function returns points to. Of two sizes it is the smaller, which clang has to
    /// get right whichever it chose.
    pub fn returned(self) -> Option<Object> {
        match self {
            Self::Either(first, second) if matches!(first.space, Space::Default | Space::Ptr64) => Some(second),
            Self::Pointer(object) | Self::Either(object, _) => Some(object),
            Self::Integer | Self::Nothing => None,
        }
    }
}

/// A parameter of a probe's function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Parameter {
    /// `int n`.
    Number,
    /// `a`, which points to `to`.
    Other,
    /// `p`, which points to `from`.
    Operand,
}

/// The pieces of a probe's function.
#[derive(Default)]
struct Body {
    /// Declarations that are valid whatever the answer is.
    setup: String,
    /// Declarations that hold the construct.
    lead: String,
    steps: String,
    value: String,
}

struct Printer<'a> {
    probe: Probe,
    types: Writer,
    suffix: &'a str,
    inline: &'static str,
}

impl Probe {
    pub fn parameters(&self) -> Vec<Parameter> {
        use Construct::*;
        let construct = self.construct;
        let wanted = [
            (Parameter::Number, matches!(construct, Conditional | Index) || self.is_on_stack()),
            (Parameter::Other, construct.is_meeting() || matches!(construct, CopyAssign | Memcpy | CompareExchange)),
            (
                Parameter::Operand,
                self.operand <= Operand::Decay && !matches!(construct, ZeroInitialize | ValueInitialize | Overloads),
            ),
        ];
        wanted.into_iter().filter_map(|(parameter, wanted)| wanted.then_some(parameter)).collect()
    }

    /// Whether the operand is an object of the function's own, which holds `n`.
    pub fn is_on_stack(&self) -> bool {
        matches!(self.operand, Operand::Local | Operand::Temporary)
    }

    /// Asks whether the probe is valid, and if so what type it has. Its names end in `suffix`.
    pub fn question(&self, suffix: &str, valid: Option<Yield>) -> Snippet {
        let mut printer = Printer { probe: *self, types: Writer::new(self.mode), suffix, inline: "" };
        let (body, parameters) = (printer.body(), printer.parameters());
        let assertion = valid.and_then(|yields| printer.type_assertion(&body.value, yields));
        let mut snippet = printer.finish(body.setup);
        let Body { lead, steps, value, .. } = body;
        let (last, expect) = match (assertion, valid) {
            (Some(condition), _) => (format!("_Static_assert({condition}, \"\"); "), Expect::Typed),
            (None, valid) => {
                let is_used = ["q", "&q", "list.q", "&list.q", "box.q"].contains(&value.as_str());
                let last = if is_used { String::new() } else { format!("(void)({value}); ") };
                (last, if valid.is_some() { Expect::Accepted } else { Expect::Refused })
            }
        };
        snippet.push(format!("{lead}void {FUNCTION}{suffix}({parameters}) {{ {steps}{last}}}"), expect);
        snippet
    }

    /// A valid probe as the function [`FUNCTION`] and `suffix`. It returns a pointer, a `long long` or nothing. For an object
    /// on the stack, it returns the `int` that the pointer leads to.
    pub fn function(&self, suffix: &str, yields: Yield) -> Snippet {
        let mut printer = Printer { probe: *self, types: Writer::new(self.mode), suffix, inline: INLINE };
        if self.mode.is_cuda_device() {
            printer.types.snippet.need("#pragma clang force_cuda_host_device begin");
        }
        let (Body { setup, lead, steps, value }, parameters) = (printer.body(), printer.parameters());
        // OpenCL has no `long long`, but its `long` is as wide.
        let integer = if self.mode.language.is_opencl() { "long " } else { "long long " }.to_owned();
        let (returns, last) = match yields.returned() {
            Some(_) if self.is_on_stack() => (integer, format!("return *({value})")),
            Some(object) => {
                let class = printer.class(object.shape);
                (printer.types.pointer_named(object, class.as_deref()), format!("return {}", printer.address(&value)))
            }
            None if yields == Yield::Integer => (integer, format!("return {value}")),
            None => ("void ".to_owned(), value),
        };
        let kept = printer.kept();
        let linkage = if self.mode.language.is_cxx() { "extern \"C\" " } else { "" };
        let mut snippet = printer.finish(setup);
        snippet.push(
            format!("{lead}{linkage}{kept}{returns}{FUNCTION}{suffix}({parameters}) {{ {steps}{last}; }}"),
            Expect::Accepted,
        );
        snippet
    }
}

/// A phrase for a title.
impl fmt::Display for Probe {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut printer = Printer { probe: *self, types: Writer::new(self.mode), suffix: "", inline: "" };
        let [to, from] = [self.to, self.from].map(|object| printer.handle(object).trim_end().to_owned());
        let from = if self.operand.is_null() { "null".to_owned() } else { format!("`{from}`") };
        let (construct, language) = (self.construct, self.mode.language);
        match construct {
            _ if construct.is_unary() => write!(f, "{construct} on {from} in {language}"),
            _ if construct.is_implicit() || construct.is_cast() => {
                write!(f, "{construct} from {from} to `{to}` in {language}")
            }
            _ => write!(f, "{construct} with `{to}` and {from} in {language}"),
        }
    }
}

impl Printer<'_> {
    fn finish(self, setup: String) -> Snippet {
        let mut snippet = self.types.snippet;
        if !setup.is_empty() {
            snippet.push(setup.trim_end().to_owned(), Expect::Setup);
        }
        snippet
    }

    /// The end of a helper's declaration. Sema needs no body.
    fn defined_as(&self, body: &str) -> String {
        if self.inline.is_empty() { ";".to_owned() } else { format!(" {body}") }
    }

    /// What a function needs to be emitted, though nothing calls it.
    fn kept(&self) -> &'static str {
        if self.probe.mode.language == Language::Sycl { "[[clang::sycl_external]] " } else { "" }
    }

    /// A member call has classes of its own, as the method's qualifiers differ.
    fn class(&self, shape: Shape) -> Option<String> {
        let name = if shape == Shape::Derived { "Heir" } else { "Host" };
        (self.probe.construct == Construct::MemberCall).then(|| format!("{name}{}", self.suffix))
    }

    fn parameters(&mut self) -> String {
        let Probe { to, from, operand, .. } = self.probe;
        let pointee = if operand == Operand::Decay { Object { shape: Shape::Array, ..from } } else { from };
        let class = self.class(from.shape);
        let mut declarations = self.probe.parameters().into_iter().map(|parameter| match parameter {
            Parameter::Number => "int n".to_owned(),
            Parameter::Other => self.types.pointer(to) + "a",
            Parameter::Operand => self.types.pointer_named(pointee, class.as_deref()) + "p",
        });
        Some(declarations.join(", ")).filter(|list| !list.is_empty()).unwrap_or_else(|| "void".to_owned())
    }

    /// The pointer or reference to `object`.
    fn handle(&mut self, object: Object) -> String {
        match self.probe.operand {
            _ if !self.probe.reference => self.types.pointer(object),
            Operand::Rvalue | Operand::Temporary => self.types.object(object) + "&&",
            _ => self.types.object(object) + "&",
        }
    }

    /// The pointer for a value that may be an lvalue.
    fn address(&self, value: &str) -> String {
        let is_lvalue = self.probe.reference && self.probe.construct == Construct::Conditional;
        if is_lvalue { format!("&({value})") } else { value.to_owned() }
    }

    fn type_assertion(&mut self, value: &str, yields: Yield) -> Option<String> {
        let construct = self.probe.construct;
        if !construct.is_meeting() && !construct.is_unary() && construct != Construct::ToSpace {
            return None;
        }
        let is_cxx = self.probe.mode.language.is_cxx();
        let type_of =
            |value: &str| if is_cxx { format!("__decltype(+({value}))") } else { format!("__typeof__({value})") };
        let actual = type_of(&self.address(value));
        let expected = match yields {
            Yield::Pointer(object) => vec![self.types.pointer(object)],
            Yield::Either(first, second) if first.space.is_pointer_size() || second.space.is_pointer_size() => {
                vec![self.types.pointer(first), self.types.pointer(second)]
            }
            Yield::Either(..) => {
                self.probe.swapped ^= true;
                vec![type_of(&self.body().value)]
            }
            Yield::Integer | Yield::Nothing => return None,
        };
        // Some builtins leave qualifiers on the pointer itself, which do no harm.
        let is = |expected: &str| match is_cxx {
            true => format!("__is_same(__remove_pointer({actual}), __remove_pointer({expected}))"),
            false => format!("__builtin_types_compatible_p({actual}, {expected})"),
        };
        Some(expected.iter().map(|expected| is(expected.trim_end())).collect::<Vec<_>>().join(" || "))
    }

    fn operand(&mut self, body: &mut Body) -> String {
        let Probe { from, operand, reference, .. } = self.probe;
        let address = if reference { "" } else { "&" };
        match operand {
            Operand::Variable if reference => "*p".to_owned(),
            Operand::Variable => "p".to_owned(),
            Operand::Rvalue => format!("({}){}", self.handle(from).trim_end(), if reference { "*p" } else { "p" }),
            Operand::Decay => "*p".to_owned(),
            Operand::Global => {
                body.setup += &format!("extern {}object{}; ", self.types.object(from), self.suffix);
                format!("{address}object{}", self.suffix)
            }
            Operand::Local => {
                body.steps += &format!("{}int object = n; ", from.cv.keywords());
                format!("{address}object")
            }
            Operand::Temporary => "+n".to_owned(),
            Operand::Zero => "0".to_owned(),
            Operand::Nullptr => "nullptr".to_owned(),
            Operand::Null => format!("({})0", self.types.pointer(from).trim_end()),
        }
    }

    fn body(&mut self) -> Body {
        let mut body = Body::default();
        let (construct, operand) = (self.probe.construct, self.operand(&mut body));
        body.value = match construct {
            _ if construct.is_implicit() || construct.is_cast() => self.conversion(&operand, &mut body),
            _ if construct.is_meeting() => self.meeting(&operand),
            _ => self.other_use(&operand, &mut body),
        };
        body
    }

    fn conversion(&mut self, operand: &str, body: &mut Body) -> String {
        use Construct::*;
        let (Probe { mode, construct, to, from, reference, .. }, id, inline) = (self.probe, self.suffix, self.inline);
        let target = self.handle(to);
        let address = if reference { "&" } else { "" };
        let mut initialize = |value: &str| {
            body.steps += &format!("{target}q = {value}; ");
            format!("{address}q")
        };
        match construct {
            Initialize => initialize(operand),
            Assign => {
                body.steps += &format!("{target}q; q = {operand}; ");
                "q".to_owned()
            }
            Pass => {
                let returns = self.types.pointer(to);
                let end = self.defined_as(&format!("{{ return {address}q; }}"));
                body.setup += &format!("{inline}{returns}take{id}({target}q){end}");
                format!("take{id}({operand})")
            }
            Return => {
                let (parameters, argument) =
                    (self.parameters(), if self.probe.parameters().is_empty() { "" } else { "p" });
                body.lead = format!("{inline}{target}give{id}({parameters}) {{ return {operand}; }} ");
                initialize(&format!("give{id}({argument})"))
            }
            ListInitialize => {
                body.steps += &format!("struct {{ {target}q; }} list = {{{operand}}}; ");
                format!("{address}list.q")
            }
            StaticInitialize => {
                let space = if mode.language.is_opencl() && !reference { "__constant " } else { "" };
                body.lead = format!("{target}{space}q{id} = {operand}; ");
                format!("{address}q{id}")
            }
            Constructor => {
                let (member, end) = (self.types.pointer(to), self.defined_as(&format!(": q({address}q) {{}}")));
                body.setup += &format!("struct Box{id} {{ {member}q; {inline}Box{id}({target}q){end} }};");
                body.steps += &format!("Box{id} box = {operand}; ");
                "box.q".to_owned()
            }
            ConversionFunction => {
                let (member, gives) = (self.types.pointer(from), self.handle(from));
                let end = self.defined_as(&format!("{{ return {operand}; }}"));
                body.setup += &format!("struct Box{id} {{ {member}p; {inline}operator {gives}(){end} }};");
                initialize(&format!("Box{id}{{p}}"))
            }
            _ => {
                let cast = match construct {
                    CStyleCast => format!("({})({operand})", target.trim_end()),
                    named => format!("{}<{}>({operand})", named.to_string().replace('-', "_"), target.trim_end()),
                };
                if reference { initialize(&cast) } else { cast }
            }
        }
    }

    fn meeting(&self, operand: &str) -> String {
        let other = if self.probe.reference { "*a" } else { "a" };
        let (left, right) = if self.probe.swapped { (operand, other) } else { (other, operand) };
        match self.probe.construct {
            Construct::Conditional => format!("n ? {left} : {right}"),
            Construct::Elvis => format!("{left} ?: {right}"),
            Construct::Equal => format!("{left} == {right}"),
            Construct::Less => format!("{left} < {right}"),
            _ => format!("{left} - {right}"),
        }
    }

    fn other_use(&mut self, operand: &str, body: &mut Body) -> String {
        use Construct::*;
        let (Probe { construct, to, from, reference, .. }, id, inline) = (self.probe, self.suffix, self.inline);
        let (address, handle) = if reference { ("&", "&") } else { ("", "*") };
        let member = if from.shape == Shape::Derived { "second" } else { "member" };
        let mut step = |text: String, value: &str| {
            body.steps += &text;
            value.to_owned()
        };
        match construct {
            MemberCall => {
                let (qualifiers, end) = (self.types.qualifiers(to), self.defined_as("{ return this; }"));
                body.setup =
                    format!("struct Host{id} {{ int own; {inline}{qualifiers}Host{id} *self() {qualifiers}{end} }};");
                if from.shape == Shape::Derived {
                    body.setup += &format!(" struct Heir{id} : {}, Host{id} {{}};", self.types.shape(Shape::Base));
                }
                "p->self()".to_owned()
            }
            ThrowCatch => {
                let handler = self.types.pointer(to);
                step(format!("{handler}q = 0; try {{ throw p; }} catch ({handler}caught) {{ q = caught; }} "), "q")
            }
            CopyAssign => "*a = *p".to_owned(),
            Overloads => {
                let [first, second] = [to, from].map(|object| self.handle(object));
                let kept = self.kept();
                body.lead = format!("{kept}void which{id}({first}) {{}} {kept}void which{id}({second}) {{}} ");
                "0".to_owned()
            }
            ToSpace => match to.space {
                Space::OpenclGlobal => "to_global(p)",
                Space::OpenclLocal => "to_local(p)",
                _ => "to_private(p)",
            }
            .to_owned(),
            Memcpy => "__builtin_memcpy(a, p, sizeof(int))".to_owned(),
            CompareExchange => "__atomic_compare_exchange_n(a, p, 1, 0, __ATOMIC_RELAXED, __ATOMIC_RELAXED)".to_owned(),
            CopyInitialize => step(format!("{} copy = *p; ", self.types.shape(from.shape)), &format!("copy.{member}")),
            Member => format!("&p->{member}"),
            MemberPointer => {
                let owner = if from.shape == Shape::Derived { "Second" } else { "Base" };
                format!("&(p->*&{owner}::{member})")
            }
            Deduce => {
                let end = self.defined_as(&format!("{{ return {address}q; }}"));
                body.setup = format!("template <class T> {inline}T *deduce{id}(T {handle}q){end}");
                format!("deduce{id}({operand})")
            }
            Auto => step(format!("auto {handle}q = {operand}; "), &format!("{address}q")),
            Test => "!p".to_owned(),
            Index => "p + n".to_owned(),
            ZeroInitialize => {
                step(format!("struct {{ int n; {}q; }} list = {{1}}; ", self.types.pointer(from)), "list.q")
            }
            ValueInitialize => step(format!("using Pointer = {}; ", self.types.pointer(from).trim_end()), "Pointer()"),
            AddressOf => "__builtin_addressof(*p)".to_owned(),
            Launder => "__builtin_launder(p)".to_owned(),
            AlignDown => "__builtin_align_down(p, 16)".to_owned(),
            _ => "__builtin_assume_aligned(p, 1)".to_owned(),
        }
    }
}
