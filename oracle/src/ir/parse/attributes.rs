//! Flags, attributes and attached metadata. Those that promise something which the model does not check leave a mark.

use std::sync::Arc;

use smol_str::SmolStr;

use super::lex::Kind;
use super::{Parsed, Parser};
use crate::ir::{Attrs, Flags, Marks, Traits};

/// Metadata that an optimiser may not draw conclusions about values or memory from.
const HARMLESS_METADATA: [&str; 10] = [
    "!dbg",
    "!prof",
    "!llvm.loop",
    "!annotation",
    "!srcloc",
    "!fpmath",
    "!nontemporal",
    "!unpredictable",
    "!DIAssignID",
    "!heapallocsite",
];

/// The words before a function's type that are neither attributes nor a calling convention.
const LINKAGE_WORDS: [&str; 19] = [
    "private",
    "internal",
    "available_externally",
    "linkonce",
    "weak",
    "common",
    "appending",
    "extern_weak",
    "linkonce_odr",
    "weak_odr",
    "external",
    "dso_local",
    "dso_preemptable",
    "default",
    "hidden",
    "protected",
    "dllimport",
    "dllexport",
    "ccc",
];

/// What stands before the type in a function's header or a call.
#[derive(Default)]
pub struct Prefix {
    pub internal: bool,
    pub convention: SmolStr,
    pub return_attrs: Attrs,
    /// The address space of the callee.
    pub space: u32,
}

impl Parser<'_> {
    pub(super) fn flags(&mut self) -> Parsed<Flags> {
        let mut flags = Flags::empty();
        loop {
            flags |= match self.peek() {
                "inbounds" => Flags::INBOUNDS,
                "nusw" => Flags::NUSW,
                "nuw" => Flags::NUW,
                "nsw" => Flags::NSW,
                "exact" => Flags::EXACT,
                "disjoint" => Flags::DISJOINT,
                "nneg" => Flags::NNEG,
                "samesign" => Flags::SAMESIGN,
                "weak" => Flags::WEAK,
                "volatile" => Flags::VOLATILE,
                "atomic" | "inalloca" | "swifterror" | "elementwise" | "arcp" | "contract" | "afn" | "reassoc" => {
                    Flags::empty()
                }
                "fast" | "nnan" | "ninf" | "nsz" => Flags::UNCHECKED_PROMISE,
                "inrange" => {
                    self.skip_with_arguments()?;
                    continue;
                }
                _ => return Ok(flags),
            };
            self.at += 1;
        }
    }

    pub(super) fn alignment(&mut self) -> Parsed<u64> {
        let start = self.at;
        let number = |parser: &mut Self| parser.parsed::<u64>("an alignment");
        let align = if self.peek() == "(" { self.bracketed(number)? } else { number(self)? };
        let valid = align.is_power_of_two() && align <= 1 << 32;
        if valid { Ok(align) } else { Err(self.error_at(start, "an alignment must be a power of two, at most 2^32")) }
    }

    /// Reads attributes until `ends` says that something else starts.
    pub(super) fn attrs(&mut self, ends: fn(&Self) -> bool) -> Parsed<Attrs> {
        let mut attrs = Attrs::default();
        while self.kind() == Kind::String || !ends(self) {
            self.attribute(&mut attrs)?;
        }
        Ok(attrs)
    }

    fn attribute(&mut self, attrs: &mut Attrs) -> Parsed<()> {
        let word = self.next();
        let mark = match word {
            "noalias" => Marks::NOALIAS,
            "noundef" => Marks::NOUNDEF,
            "nonnull" => Marks::NONNULL,
            "readonly" | "readnone" => Marks::READONLY,
            "inreg" => Marks::INREG,
            "byval" => Marks::BYVAL,
            "byref" => Marks::BYREF,
            "elementtype" => Marks::ELEMENTTYPE,
            "range" | "nofpclass" | "returned" | "initializes" | "dead_on_unwind" | "dead_on_return" | "sret" => {
                Marks::UNCHECKED_PROMISE
            }
            _ => Marks::empty(),
        };
        attrs.marks |= mark;
        match word {
            "align" => attrs.align = self.alignment()?,
            "dereferenceable" => attrs.dereferenceable = self.bracketed(|parser| parser.parsed("a size"))?,
            _ if mark.intersects(Marks::TYPED) => attrs.pointee = Some(Arc::new(self.bracketed(Self::ty)?)),
            _ if self.peek() == "(" || self.eat("=") => self.skip()?,
            _ => {}
        }
        Ok(())
    }

    pub(super) fn prefix(&mut self) -> Parsed<Prefix> {
        let mut prefix = Prefix::default();
        while matches!(self.kind(), Kind::String | Kind::Metadata) || !self.starts_type() {
            let (start, word) = (self.at, self.peek());
            let is_convention =
                word.ends_with("cc") || ["amdgpu_", "ptx_", "spir_", "cc"].iter().any(|stem| word.starts_with(stem));
            if self.kind() == Kind::Metadata {
                self.attachment()?;
            } else if self.eat("addrspace") {
                prefix.space = self.space()?;
            } else if LINKAGE_WORDS.contains(&word) {
                prefix.internal |= matches!(self.next(), "private" | "internal");
            } else if is_convention {
                self.at += if word == "cc" { 2 } else { 1 };
                prefix.convention = self.since(start).into();
            } else {
                self.attribute(&mut prefix.return_attrs)?;
            }
        }
        Ok(prefix)
    }

    /// The attributes after a parameter list or in a group, up to anything that is not one.
    pub(super) fn function_attributes(&mut self) -> Parsed<Traits> {
        let mut traits = Traits::empty();
        loop {
            let (start, word) = (self.at, self.peek());
            match self.kind() {
                Kind::Hash if !word.starts_with("#dbg") => {
                    traits |= self.attribute_groups.get(word).copied().unwrap_or_default()
                }
                Kind::Word if self.starts_entity() || self.starts_instruction() => return Ok(traits),
                Kind::Word if matches!(word, "to" | "personality" | "prefix" | "prologue") => return Ok(traits),
                Kind::Word | Kind::String | Kind::Int => {}
                _ if word == "=" => {}
                _ => return Ok(traits),
            }
            self.skip_with_arguments()?;
            traits |= match word {
                "optnone" => Traits::OPTNONE,
                "null_pointer_is_valid" => Traits::NULL_IS_VALID,
                "readnone" | "readonly" => Traits::WRITES_NOTHING,
                "memory" if !self.since(start).contains("write") => Traits::WRITES_NOTHING,
                _ => Traits::empty(),
            };
        }
    }

    /// Skips `!name !node`, and says what it promises.
    pub(super) fn attachment(&mut self) -> Parsed<Flags> {
        let name = self.take(Kind::Metadata, "metadata")?;
        let node = self.take(Kind::Metadata, "a metadata node")?;
        if node == "!" || (self.peek() == "(" && node.starts_with("!DI")) {
            self.skip()?;
        }
        Ok(if HARMLESS_METADATA.contains(&name) { Flags::empty() } else { Flags::UNCHECKED_PROMISE })
    }
}
