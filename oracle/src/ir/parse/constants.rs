//! Operands: locals, constants and constant expressions.

use half::{bf16, f16};

use super::cursor::bare_name;
use super::instruction::operation;
use super::lex::Kind;
use super::{Parsed, Parser};
use crate::ir::{Float, Inst, Op, Operand, Type, Value, mask};

/// The words that start a constant which is not an expression.
const CONSTANT_WORDS: [&str; 13] = [
    "null",
    "zeroinitializer",
    "true",
    "false",
    "undef",
    "poison",
    "none",
    "splat",
    "c",
    "blockaddress",
    "ptrauth",
    "dso_local_equivalent",
    "no_cfi",
];

fn expression_op(word: &str) -> Option<Op> {
    use Op::*;
    operation(word).filter(|op| {
        matches!(op, Cast(_) | Binary(_) | Gep(_) | Select | ICmp(_) | ExtractElement | InsertElement | ShuffleVector)
    })
}

impl Parser<'_> {
    pub(super) fn starts_value(&self) -> bool {
        let word = self.peek();
        let is_hex = || word.get(1..3) == Some("0x");
        self.kind() != Kind::Word || CONSTANT_WORDS.contains(&word) || expression_op(word).is_some() || is_hex()
    }

    /// A type and a value.
    pub(super) fn operand(&mut self) -> Parsed<Operand> {
        let ty = self.ty()?;
        self.value(ty)
    }

    pub(super) fn value(&mut self, ty: Type) -> Parsed<Operand> {
        let start = self.at;
        let value = match self.kind() {
            _ if matches!(&ty, Type::Other(name) if &**name == "metadata") => self.metadata_operand()?,
            Kind::Local if self.depth == 0 => Value::Local(self.local(start)),
            Kind::Global => Value::Global(bare_name(self.next()).into()),
            Kind::Int | Kind::Float => self.number(&ty)?,
            Kind::Open => self.nested(|parser| parser.members(&ty))?,
            Kind::Word => self.nested(|parser| parser.word_constant(&ty))?,
            _ => return Err(self.expected("a value")),
        };
        self.at = self.at.max(start + 1);
        Ok(Operand::new(ty, value))
    }

    /// Nothing computes with metadata, so all of it is the empty node.
    fn metadata_operand(&mut self) -> Parsed<Value> {
        while !matches!(self.peek(), "," | ")") {
            self.skip()?;
        }
        Ok(Value::Other("!{}".into()))
    }

    fn number(&mut self, ty: &Type) -> Parsed<Value> {
        let (start, text) = (self.at, self.next());
        if let Type::Float(float) = ty
            && text.ends_with("nan")
            && self.eat("(")
        {
            let payload = self.next().strip_prefix("0x").and_then(|digits| u128::from_str_radix(digits, 16).ok());
            self.expect(")")?;
            let bits = payload.and_then(|payload| nan(*float, text, payload));
            return Ok(bits.map_or_else(|| Value::Other(self.since(start).into()), Value::Bits));
        }
        let hex = |prefix: &str| u128::from_str_radix(text.strip_prefix(prefix)?, 16).ok();
        let bits = match ty {
            Type::Int(width @ ..=128) => {
                let decimal = text.parse::<i128>().map(|signed| signed as u128).or(text.parse()).ok();
                let bits = decimal.or_else(|| hex("u0x")).or_else(|| hex("s0x"));
                Some(bits.ok_or_else(|| self.error_at(start, "expected an integer"))? & mask(*width))
            }
            Type::Float(float) => ["f0x", "0xH", "0xR"].into_iter().find_map(hex).or_else(|| {
                let double = hex("0x").map(|bits| f64::from_bits(bits as u64)).or_else(|| text.parse().ok())?;
                match float {
                    Float::Half => Some(f16::from_f64(double).to_bits().into()),
                    Float::Bfloat => Some(bf16::from_f64(double).to_bits().into()),
                    Float::Float => Some((double as f32).to_bits().into()),
                    Float::Double => Some(double.to_bits().into()),
                    _ => None,
                }
            }),
            Type::Int(_) | Type::Other(_) => None,
            _ => return Err(self.error_at(start, format!("a number cannot have the type {ty}"))),
        };
        Ok(bits.map_or_else(|| Value::Other(self.since(start).into()), Value::Bits))
    }

    fn members(&mut self, ty: &Type) -> Parsed<Value> {
        let start = self.at;
        let packed = self.peek() == "<" && self.text_of(start + 1) == "{" && self.eat("<");
        let close = match self.next() {
            "<" => ">",
            "[" => "]",
            _ => "}",
        };
        let members = self.list(close, Self::operand)?;
        if packed {
            self.expect(">")?;
        }
        self.aggregate(start, ty, members)
    }

    fn aggregate(&self, start: usize, ty: &Type, members: Vec<Operand>) -> Parsed<Value> {
        let fits = ty.member_count() == Some(members.len() as u64)
            && (0..).zip(&members).all(|(index, member)| ty.member(index) == Some(&member.ty));
        match ty {
            Type::Other(_) => Ok(Value::Other(self.since(start).into())),
            _ if fits => Ok(Operand::members(ty.clone(), members).value),
            _ => Err(self.error_at(start, format!("these members do not make a {ty}"))),
        }
    }

    fn word_constant(&mut self, ty: &Type) -> Parsed<Value> {
        let (start, word) = (self.at, self.next());
        match word {
            "null" | "zeroinitializer" | "false" => return Ok(Value::Bits(0)),
            "true" => return Ok(Value::Bits(1)),
            "undef" => return Ok(Value::Undef),
            "poison" => return Ok(Value::Poison),
            "c" => {
                let bytes = unescape(self.take(Kind::String, "a string")?);
                let members = bytes.into_iter().map(|byte| Operand::int(Type::Int(8), byte.into()));
                return self.aggregate(start, ty, members.collect());
            }
            "splat" => match (self.bracketed(Self::operand)?, ty) {
                (Operand { value: bits @ Value::Bits(_), .. }, _) => return Ok(bits),
                (element, Type::Vector(len @ ..=4096, _)) => {
                    return self.aggregate(start, ty, vec![element; *len as usize]);
                }
                _ => {}
            },
            "blockaddress" if bare_name(self.text_of(start + 2)) == self.body.function_name => {
                self.skip()?;
                return Ok(Value::BlockAddress(self.block(start + 4)));
            }
            "blockaddress" | "ptrauth" | "dso_local_equivalent" | "no_cfi" => self.skip()?,
            "none" => {}
            _ => {
                self.at = start;
                return match expression_op(word) {
                    Some(op) => Ok(Operand::expr(self.expression(op, ty)?).value),
                    None if self.starts_value() => self.number(ty),
                    None => Err(self.expected("a value")),
                };
            }
        }
        Ok(Value::Other(self.since(start).into()))
    }

    fn expression(&mut self, mut op: Op, ty: &Type) -> Parsed<Inst> {
        let start = self.at;
        self.at += 1;
        let flags = self.flags()?;
        if let Op::ICmp(predicate) = &mut op {
            *predicate = self.parsed("a predicate")?;
        }
        self.expect("(")?;
        let mut ty = ty.clone();
        let (args, counts) = match &mut op {
            Op::Cast(_) => {
                let from = self.operand()?;
                self.expect("to")?;
                ty = self.ty()?;
                self.expect(")")?;
                (vec![from], 1..2)
            }
            Op::Gep(stepped) => {
                *stepped = self.ty()?;
                self.expect(",")?;
                let args = self.list(")", |parser| (parser.eat("inrange"), parser.operand()).1)?;
                (args, 1..usize::MAX)
            }
            Op::Select | Op::InsertElement | Op::ShuffleVector => (self.list(")", Self::operand)?, 3..4),
            _ => (self.list(")", Self::operand)?, 2..3),
        };
        if !counts.contains(&args.len()) {
            return Err(self.error_at(start, "the expression has the wrong number of operands"));
        }
        Ok(Inst { flags, ..Inst::new(ty, op, args) })
    }
}

/// The bytes of a quoted string, in which `\` and two hexadecimal digits stand for one.
fn unescape(quoted: &str) -> Vec<u8> {
    let mut rest = &quoted.as_bytes()[1..quoted.len() - 1];
    let mut bytes = Vec::with_capacity(rest.len());
    while let Some((&first, after)) = rest.split_first() {
        let escaped = || u8::from_str_radix(str::from_utf8(after.get(..2)?).ok()?, 16).ok();
        let (byte, more) = match (first, after.first()) {
            (b'\\', Some(b'\\')) => (first, 1),
            (b'\\', _) => escaped().map_or((first, 0), |byte| (byte, 2)),
            _ => (first, 0),
        };
        bytes.push(byte);
        rest = &after[more..];
    }
    bytes
}

/// The bits of `nan(payload)` or `snan(payload)`, where `name` has the sign.
fn nan(float: Float, name: &str, payload: u128) -> Option<u128> {
    let (width, fraction) = match float {
        Float::Half => (16, 10),
        Float::Bfloat => (16, 7),
        Float::Float => (32, 23),
        Float::Double => (64, 52),
        _ => return None,
    };
    let (sign, quiet) = (u128::from(name.starts_with('-')), u128::from(!name.ends_with("snan")));
    Some(
        sign << (width - 1)
            | mask(width - 1) & !mask(fraction)
            | quiet << (fraction - 1)
            | payload & mask(fraction - 1),
    )
}
