//! Reads the text format of LLVM 16 and later.
//!
//! What does not bear on behaviour is skipped without being checked, so some text that LLVM refuses is accepted. An
//! error inside a function stays with that function.

mod attributes;
mod constants;
mod cursor;
mod function;
mod instruction;
mod lex;
mod types;

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use self::cursor::bare_name;
use self::function::Body;
use self::lex::{Kind, Token};
use super::{Definition, Inst, Module, Traits, Type, Variable};

/// The largest module that is read.
pub const MAX_BYTES: usize = 256 << 20;

/// How deep types and constants may be nested.
const MAX_NESTING: u32 = 128;

const TOO_DEEP: &str = "types and constants may be nested at most";

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct ParseError {
    /// In bytes from the start of the text.
    pub offset: usize,
    pub message: String,
}

impl ParseError {
    /// Whether the text is past a limit, so that it has to be refused as a whole.
    pub fn is_too_deep(&self) -> bool {
        self.message.starts_with(TOO_DEEP)
    }

    /// The error as `line:column: message`, given the text that was parsed.
    pub fn located(&self, text: &str) -> String {
        let before = &text[..self.offset];
        let column = before.rsplit('\n').next().unwrap_or_default().chars().count() + 1;
        format!("{}:{column}: {}", before.matches('\n').count() + 1, self.message)
    }
}

type Parsed<T> = Result<T, ParseError>;

struct Parser<'a> {
    text: &'a str,
    tokens: Vec<Token>,
    at: usize,
    depth: u32,
    deepest: u32,
    /// Where the definition of each named type starts.
    type_definitions: FxHashMap<&'a str, usize>,
    /// The named types that were read, with how deep each is.
    named_types: FxHashMap<&'a str, (Type, u32)>,
    attribute_groups: FxHashMap<&'a str, Traits>,
    /// The functions that metadata marks as kernels, as NVPTX did before 20.
    annotated_kernels: FxHashSet<&'a str>,
    body: Body<'a>,
}

pub fn parse(text: &str) -> Parsed<Module> {
    let (module, definitions) = parse_lazily(text)?;
    Ok(Module { definitions: definitions.collect(), ..module })
}

/// A module without its definitions, and then each of them. One that is used and dropped before the next is read stays
/// in the processor's cache.
pub fn parse_lazily(text: &str) -> Parsed<(Module, impl Iterator<Item = Definition>)> {
    let mut parser = Parser::new(text)?;
    let (module, skipped) = parser.outline()?;
    // Only a signature can fail, and each was read once already.
    Ok((module, skipped.into_iter().filter_map(move |tokens| parser.definition(tokens).ok())))
}

/// The lines that a module starts with.
#[derive(Clone, Copy, Debug, Default)]
pub struct Head<'a> {
    pub triple: &'a str,
    pub datalayout: Option<&'a str>,
    /// The offset after the last of them.
    pub end: usize,
}

/// Reads no further than the head, so it costs nothing on a large module.
pub fn parse_head(text: &str) -> Head<'_> {
    let (mut head, mut lexer) = (Head::default(), <Kind as logos::Logos>::lexer(text));
    let mut next = || lexer.next().map_or(("", 0), |_| (lexer.slice(), lexer.span().end));
    loop {
        let key = match next().0 {
            "target" => next().0,
            key @ "source_filename" => key,
            _ => return head,
        };
        let (("=", _), (value, end)) = (next(), next()) else { return head };
        match key {
            "triple" => head.triple = value.trim_matches('"'),
            "datalayout" => head.datalayout = Some(value.trim_matches('"')).filter(|layout| !layout.is_empty()),
            _ => {}
        }
        head.end = end;
    }
}

/// Reads one instruction that uses no locals.
pub fn parse_instruction(text: &str) -> Parsed<Inst> {
    let mut parser = Parser::new(text)?;
    let inst = parser.instruction()?;
    parser.take(Kind::End, "the end of the instruction")?;
    if inst.args.iter().all(super::Operand::is_constant) {
        Ok(inst)
    } else {
        Err(parser.error_at(0, "it uses a local"))
    }
}

impl<'a> Parser<'a> {
    fn new(text: &'a str) -> Parsed<Self> {
        if text.len() > MAX_BYTES {
            return Err(ParseError {
                offset: 0,
                message: format!("a module may have at most {} MiB", MAX_BYTES >> 20),
            });
        }
        Ok(Self {
            text,
            tokens: lex::tokens(text),
            at: 0,
            depth: 0,
            deepest: 0,
            type_definitions: FxHashMap::default(),
            named_types: FxHashMap::default(),
            attribute_groups: FxHashMap::default(),
            annotated_kernels: FxHashSet::default(),
            body: Body::default(),
        })
    }

    /// All but the definitions, and the tokens of each of those.
    fn outline(&mut self) -> Parsed<(Module, Vec<Range<usize>>)> {
        self.index_forward_definitions()?;
        self.at = 0;
        let (mut module, mut skipped) = (Module::default(), Vec::new());
        while self.kind() != Kind::End {
            match (self.kind(), self.peek()) {
                (Kind::Word, "define") => {
                    let first = self.at;
                    self.skip_definition(&mut module.symbols)?;
                    skipped.push(first..self.at);
                }
                (Kind::Word, "declare") => self.declaration(&mut module.symbols)?,
                (Kind::Word, "target") => {
                    self.at += 1;
                    let slot = if self.next() == "triple" { &mut module.triple } else { &mut module.datalayout };
                    self.expect("=")?;
                    *slot = Some(bare_name(self.take(Kind::String, "a string")?))
                        .filter(|text| !text.is_empty())
                        .map(Into::into);
                }
                (Kind::Global, name) if self.starts_entity() => {
                    self.at += 2;
                    module
                        .symbols
                        .variables
                        .extend(self.variable()?.map(|variable| (bare_name(name).into(), variable)));
                    self.skip_to_entity()?;
                }
                _ if self.starts_entity() => {
                    self.at += 2;
                    self.skip_to_entity()?;
                }
                _ => return Err(self.expected("a definition or a declaration")),
            }
        }
        Ok((module, skipped))
    }

    /// Notes what may be used before it is defined.
    fn index_forward_definitions(&mut self) -> Parsed<()> {
        for index in 2..self.tokens.len() {
            let Token { kind: Kind::Word | Kind::String, start, end } = self.tokens[index] else { continue };
            match &self.text.as_bytes()[start as usize..end as usize] {
                b"type" if self.tokens[index - 2].kind == Kind::Local => {
                    self.type_definitions.insert(bare_name(self.text_of(index - 2)), index + 1);
                }
                b"attributes" if self.token(index + 1).kind == Kind::Hash => {
                    self.at = index + 2;
                    self.expect("=").and_then(|()| self.expect("{"))?;
                    let traits = self.function_attributes()?;
                    self.attribute_groups.insert(self.text_of(index + 1), traits);
                }
                b"\"kernel\"" if index >= 3 && self.tokens[index - 3].kind == Kind::Global => {
                    self.annotated_kernels.insert(bare_name(self.text_of(index - 3)));
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn starts_entity(&self) -> bool {
        match self.kind() {
            Kind::Word => match self.peek() {
                "define" | "declare" | "attributes" | "source_filename" | "module" | "uselistorder"
                | "uselistorder_bb" => true,
                "target" => self.token(self.at + 1).kind == Kind::Word,
                _ => false,
            },
            Kind::Local | Kind::Global | Kind::Metadata | Kind::Reference => self.text_of(self.at + 1) == "=",
            kind => kind == Kind::End,
        }
    }

    fn skip_to_entity(&mut self) -> Parsed<()> {
        while !self.starts_entity() {
            self.skip()?;
        }
        Ok(())
    }

    /// What follows `@name =`, unless it is an alias.
    fn variable(&mut self) -> Parsed<Option<Variable>> {
        let (mut space, mut internal, mut external, mut replaceable) = (0, false, false, false);
        let constant = loop {
            match self.take(Kind::Word, "`global` or `constant`")? {
                "global" => break false,
                "constant" => break true,
                "alias" | "ifunc" => return Ok(None),
                "addrspace" => space = self.space()?,
                "internal" | "private" => internal = true,
                "external" | "extern_weak" => external = true,
                "weak" | "linkonce" | "externally_initialized" => replaceable = true,
                _ if self.peek() == "(" => self.skip()?,
                _ => {}
            }
        };
        let ty = self.ty()?;
        let initializer = if external { None } else { Some(self.value(ty.clone())?) };
        let mut align = 0;
        while !self.starts_entity() {
            if self.eat("align") { align = self.alignment()? } else { self.skip()? }
        }
        let initializer = initializer.filter(|_| !replaceable);
        Ok(Some(Variable { space, ty, align, constant, internal, initializer }))
    }
}
