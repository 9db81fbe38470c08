//! Types, with the typed pointers of old files read as opaque ones.

use std::sync::Arc;

use super::cursor::bare_name;
use super::lex::Kind;
use super::{MAX_NESTING, Parsed, Parser};
use crate::ir::{StructType, Type};

const OTHER_TYPES: [&str; 6] = ["token", "label", "metadata", "x86_mmx", "x86_amx", "target"];

/// The type that one word names.
fn word_type(word: &str) -> Option<Type> {
    match word {
        "ptr" => Some(Type::Ptr(0)),
        "void" => Some(Type::Void),
        _ if word.starts_with('i') => word[1..].parse().ok().filter(|bits| (1..=1 << 23).contains(bits)).map(Type::Int),
        _ => word.parse().ok().map(Type::Float),
    }
}

/// Whether `word` starts a type that is kept as text. Those such as `b8` are bytes.
fn is_other_type(word: &str) -> bool {
    OTHER_TYPES.contains(&word) || word.strip_prefix('b').is_some_and(|bits| bits.parse::<u32>().is_ok())
}

impl Parser<'_> {
    pub(super) fn starts_type(&self) -> bool {
        self.kind() != Kind::Word || word_type(self.peek()).is_some() || is_other_type(self.peek())
    }

    pub(super) fn ty(&mut self) -> Parsed<Type> {
        let mut ty = self.plain_type()?;
        while matches!(self.peek().as_bytes(), b"*" | b"addrspace" | b"(") {
            let start = self.at;
            if self.peek() == "(" {
                self.skip()?;
            }
            let space = if self.eat("addrspace") { self.space()? } else { 0 };
            if !self.eat("*") {
                self.at = start;
                break;
            }
            ty = Type::Ptr(space);
        }
        Ok(ty)
    }

    fn plain_type(&mut self) -> Parsed<Type> {
        let start = self.at;
        match (self.kind(), self.peek()) {
            (Kind::Word, word) if let Some(ty) = word_type(word) => {
                self.at += 1;
                Ok(if ty == Type::Ptr(0) && self.eat("addrspace") { Type::Ptr(self.space()?) } else { ty })
            }
            (Kind::Word, word) if is_other_type(word) => {
                if word == "target" {
                    self.skip_with_arguments()?
                } else {
                    self.skip()?
                }
                Ok(Type::Other(self.since(start).into()))
            }
            (Kind::Local, _) => self.nested(Self::named_type),
            (Kind::Open, "<") if self.text_of(start + 1) == "vscale" => {
                self.skip()?;
                Ok(Type::Other(self.since(start).into()))
            }
            (Kind::Open, "<") if self.text_of(start + 1) != "{" => match self.sequence(">")? {
                (_, element) if matches!(*element, Type::Other(_)) => Ok(Type::Other(self.since(start).into())),
                (len @ 1..=0xffff_ffff, element) if element.member_count().is_none() && *element != Type::Void => {
                    Ok(Type::Vector(len as u32, element))
                }
                _ => Err(self.error_at(start, "a vector must have at least one element, of a scalar type")),
            },
            (Kind::Open, "[") => self.sequence("]").map(|(len, element)| Type::Array(len, element)),
            (Kind::Open, "<" | "{") => Ok(Type::Struct(Arc::new(self.structure()?))),
            _ => Err(self.expected("a type")),
        }
    }

    fn sequence(&mut self, close: &str) -> Parsed<(u64, Arc<Type>)> {
        self.at += 1;
        let len = self.parsed("a length")?;
        self.expect("x")?;
        let element = self.nested(Self::ty)?;
        self.expect(close)?;
        Ok((len, Arc::new(element)))
    }

    fn structure(&mut self) -> Parsed<StructType> {
        let packed = self.eat("<");
        self.expect("{")?;
        let fields = self.nested(|parser| parser.list("}", Self::ty))?;
        if packed {
            self.expect(">")?;
        }
        Ok(StructType { packed, fields, ..StructType::default() })
    }

    fn named_type(&mut self) -> Parsed<Type> {
        let name = bare_name(self.next());
        // A typed pointer may point to the struct that holds it.
        if self.peek() == "*" || (self.peek() == "addrspace" && self.text_of(self.at + 4) == "*") {
            return Ok(Type::Void);
        }
        if let Some((ty, depth)) = self.named_types.get(name) {
            self.deepest = self.deepest.max(self.depth + depth);
            return if self.deepest > MAX_NESTING { Err(self.too_deep()) } else { Ok(ty.clone()) };
        }
        let undefined = || self.error_at(self.at - 1, format!("the type %{name} is not defined"));
        let definition = *self.type_definitions.get(name).ok_or_else(undefined)?;
        let resume = std::mem::replace(&mut self.at, definition);
        let deepest_outside = std::mem::replace(&mut self.deepest, self.depth);
        let named = |structure| Type::Struct(Arc::new(StructType { name: Some(name.into()), ..structure }));
        let ty = match (self.peek(), self.text_of(self.at + 1)) {
            ("opaque", _) => Ok(named(StructType::default())),
            ("{", _) | ("<", "{") => self.structure().map(named),
            _ => self.ty(),
        };
        self.at = resume;
        let depth = self.deepest - self.depth;
        self.deepest = self.deepest.max(deepest_outside);
        ty.inspect(|ty| drop(self.named_types.insert(name, (ty.clone(), depth))))
    }

    /// The bracketed number after `addrspace`.
    pub(super) fn space(&mut self) -> Parsed<u32> {
        self.bracketed(|parser| parser.parsed("the number of an address space"))
    }
}
