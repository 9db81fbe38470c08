//! Function headers and bodies, and the names inside them.

use std::ops::Range;

use rustc_hash::FxHashMap;
use smol_str::{SmolStr, ToSmolStr};

use super::cursor::bare_name;
use super::lex::Kind;
use super::{Parsed, Parser};
use crate::ir::{Block, BlockId, Definition, Function, Inst, Local, Param, Symbols, Traits, Type, Value};

/// The state of the function that is being read.
#[derive(Default)]
pub struct Body<'a> {
    pub function_name: &'a str,
    locals: Names<'a>,
    blocks: Names<'a>,
    /// The number that the next value or block without a name gets.
    next_number: u64,
    /// The token at which each instruction starts.
    starts: Vec<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Name<'a> {
    Text(&'a str),
    Number(u64),
}

/// Names, numbered in the order in which they are first mentioned.
#[derive(Default)]
struct Names<'a> {
    numbers: FxHashMap<Name<'a>, u32>,
    /// Each name, the token that first mentions it, and how many names were defined before it was.
    entries: Vec<(Name<'a>, usize, Option<u32>)>,
    defined: u32,
}

impl<'a> Name<'a> {
    fn of(token: &'a str) -> Self {
        let bare = bare_name(token);
        let is_quoted = bare.len() + 1 < token.len();
        bare.parse().ok().filter(|_| !is_quoted).map_or(Self::Text(bare), Self::Number)
    }

    fn text(self) -> SmolStr {
        match self {
            Self::Text(text) => text.into(),
            Self::Number(number) => number.to_smolstr(),
        }
    }
}

impl<'a> Names<'a> {
    fn mention(&mut self, name: Name<'a>, token: usize) -> u32 {
        *self.numbers.entry(name).or_insert_with(|| {
            self.entries.push((name, token, None));
            self.entries.len() as u32 - 1
        })
    }

    /// `None` if it was defined already.
    fn define(&mut self, name: Name<'a>, token: usize) -> Option<u32> {
        let number = self.mention(name, token);
        self.defined += 1;
        self.entries[number as usize].2.replace(self.defined - 1).is_none().then_some(number)
    }

    fn clear(&mut self) {
        self.numbers.clear();
        self.entries.clear();
        self.defined = 0;
    }
}

impl<'a> Parser<'a> {
    pub(super) fn local(&mut self, token: usize) -> Local {
        self.body.locals.mention(Name::of(self.text_of(token)), token)
    }

    /// A block's number by first mention, which [`Self::finish`] turns into its place.
    pub(super) fn block(&mut self, token: usize) -> BlockId {
        self.body.blocks.mention(Name::of(self.text_of(token)), token)
    }

    /// The name at `token`, or else the next number.
    fn new_name(&mut self, token: Option<usize>) -> Name<'a> {
        let name = token.map_or(Name::Number(self.body.next_number), |token| Name::of(self.text_of(token)));
        if let Name::Number(number) = name {
            self.body.next_number = number.saturating_add(1);
        }
        name
    }

    fn define_local(&mut self, token: Option<usize>) -> Parsed<Local> {
        let (name, token) = (self.new_name(token), token.unwrap_or(self.at));
        let local = self.body.locals.define(name, token);
        local.ok_or_else(|| self.error_at(token, format!("%{} is defined twice", name.text())))
    }

    pub(super) fn declaration(&mut self, symbols: &mut Symbols) -> Parsed<()> {
        let function = self.header()?;
        symbols.functions.insert(self.body.function_name.into(), function.traits);
        self.skip_to_entity()
    }

    /// Notes a definition among the symbols, and skips its body.
    pub(super) fn skip_definition(&mut self, symbols: &mut Symbols) -> Parsed<()> {
        let function = self.signature()?;
        symbols.functions.insert(std::mem::take(&mut self.body.function_name).into(), function.traits);
        self.at = self.end_of_body(self.at);
        Ok(())
    }

    /// Reads a definition that was skipped, from its first token to the one after its last.
    pub(super) fn definition(&mut self, tokens: Range<usize>) -> Parsed<Definition> {
        self.at = tokens.start;
        let (function, open) = (self.signature()?, self.at);
        let end = self.token(tokens.end - 1).end as usize;
        let [span, body] = [tokens.start, open].map(|token| self.token(token).start as usize..end);
        Ok(Definition { name: self.body.function_name.into(), span, body, function: self.blocks(function) })
    }

    /// A definition, up to its body.
    fn signature(&mut self) -> Parsed<Function> {
        let mut function = self.header()?;
        function.traits |= Traits::DEFINED;
        while self.peek() != "{" {
            match self.peek() {
                "personality" | "prefix" | "prologue" => {
                    let is_personality = self.next() == "personality";
                    if let (true, Value::Global(name)) = (is_personality, self.operand()?.value) {
                        function.personality = Some(name);
                    }
                }
                _ if self.kind() == Kind::Metadata => drop(self.attachment()?),
                _ => return Err(self.expected("`{`")),
            }
        }
        Ok(function)
    }

    /// The token after the brace that closes the one at `open`, or the next function if that comes first.
    fn end_of_body(&self, open: usize) -> usize {
        let mut depth = 0;
        for (index, token) in self.tokens.iter().enumerate().skip(open) {
            match &self.text.as_bytes()[token.start as usize..token.end as usize] {
                b"{" => depth += 1,
                b"}" if depth == 1 => return index + 1,
                b"}" => depth -= 1,
                b"define" | b"declare" => return index,
                _ => {}
            }
        }
        self.tokens.len() - 1
    }

    fn header(&mut self) -> Parsed<Function> {
        self.body.locals.clear();
        self.body.blocks.clear();
        self.body.starts.clear();
        self.body.next_number = 0;
        self.at += 1;
        let prefix = self.prefix()?;
        let mut function =
            Function { convention: prefix.convention, return_attrs: prefix.return_attrs, ..Function::default() };
        function.returns = self.ty()?;
        self.body.function_name = bare_name(self.take(Kind::Global, "the name of a function")?);
        if self.annotated_kernels.contains(self.body.function_name) && function.convention.is_empty() {
            function.convention = "ptx_kernel".into();
        }
        self.expect("(")?;
        self.list(")", |parser| {
            if parser.eat("...") {
                function.traits |= Traits::VARIADIC;
                return Ok(());
            }
            let ty = parser.ty()?;
            let attrs = parser.attrs(|parser| parser.kind() != Kind::Word)?;
            let named = (parser.kind() == Kind::Local).then_some(parser.at);
            parser.at += usize::from(named.is_some());
            function.params.push(Param { local: parser.define_local(named)?, ty, attrs });
            Ok(())
        })?;
        function.traits |= self.function_attributes()?;
        function.traits.set(Traits::INTERNAL, prefix.internal);
        Ok(function)
    }

    fn blocks(&mut self, mut function: Function) -> Parsed<Function> {
        self.at += 1;
        while function.blocks.is_empty() || !self.eat("}") {
            if self.peek() == "uselistorder" {
                while self.peek() != "{" {
                    self.skip()?;
                }
                self.skip()?;
                continue;
            }
            let token = self.at;
            let labelled = (self.kind() == Kind::Label).then_some(token);
            self.at += usize::from(labelled.is_some());
            let name = self.new_name(labelled);
            if self.body.blocks.define(name, token).is_none() {
                return Err(self.error_at(token, format!("%{} is defined twice", name.text())));
            }
            let mut insts: Vec<Inst> = Vec::with_capacity(8);
            while insts.last().is_none_or(|last| !last.op.is_terminator()) {
                insts.push(self.statement()?);
            }
            function.blocks.push(Block { name: name.text(), insts });
        }
        self.finish(function)
    }

    /// An instruction, with its debug records, its name and its metadata.
    fn statement(&mut self) -> Parsed<Inst> {
        while self.kind() == Kind::Hash {
            self.skip_with_arguments()?;
        }
        self.body.starts.push(self.at);
        let named = (self.kind() == Kind::Local).then_some(self.at);
        if named.is_some() {
            self.at += 1;
            self.expect("=")?;
        }
        let mut inst = self.instruction()?;
        while self.eat(",") {
            inst.flags |= self.attachment()?;
        }
        match named {
            _ if inst.ty != Type::Void => inst.result = Some(self.define_local(named)?),
            Some(token) => return Err(self.error_at(token, "this instruction has no result to name")),
            None => {}
        }
        Ok(inst)
    }

    /// Checks that every name was defined, and numbers the blocks by their place.
    fn finish(&mut self, mut function: Function) -> Parsed<Function> {
        let Body { locals, blocks, .. } = &self.body;
        if let Some((name, token, _)) = locals.entries.iter().chain(&blocks.entries).find(|entry| entry.2.is_none()) {
            return Err(self.error_at(*token, format!("%{} is not defined", name.text())));
        }
        function.names = locals.entries.iter().map(|(name, ..)| name.text()).collect();
        let place = |block: BlockId| blocks.entries[block as usize].2.unwrap_or_default();
        function.renumber_blocks(&place);
        function.offsets.0 = self.body.starts.iter().map(|token| self.token(*token).start).collect();
        Ok(function)
    }
}
