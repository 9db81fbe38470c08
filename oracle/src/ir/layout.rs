//! The `target datalayout` string: pointer widths, and the sizes and offsets of types.
//!
//! Sizes saturate instead of overflowing. Types that are kept as text have size zero.

use anyhow::{Context, Result, bail, ensure};

use super::{StructType, Type};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layout {
    pub big_endian: bool,
    /// Where an `alloca` is, unless it says otherwise.
    pub alloca_space: u32,
    non_integral: Vec<u32>,
    /// The first is for space 0, and for every space that has none.
    pointers: Vec<Pointer>,
    /// Widths in bits and alignments in bytes, narrowest first. An integer has that of the next wider one.
    int_alignments: Vec<(u32, u64)>,
    /// For floats and vectors: the letter of the kind of type, its width in bits and its alignment in bytes. Later ones count.
    alignments: Vec<(char, u64, u64)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Pointer {
    space: u32,
    bits: u32,
    align: u64,
    index_bits: u32,
}

#[derive(Debug)]
pub(super) struct StructLayout {
    offsets: Vec<u64>,
    size: u64,
    align: u64,
}

impl Layout {
    pub fn parse(text: &str) -> Result<Self> {
        let mut layout = Self {
            big_endian: false,
            alloca_space: 0,
            non_integral: Vec::new(),
            pointers: vec![Pointer { space: 0, bits: 64, align: 8, index_bits: 64 }],
            int_alignments: vec![(8, 1), (16, 2), (32, 4), (64, 4)],
            alignments: Vec::new(),
        };
        for part in text.split('-').filter(|part| !part.is_empty()) {
            layout.apply(part).with_context(|| format!("bad part `{part}` in the datalayout"))?;
        }
        Ok(layout)
    }

    fn apply(&mut self, part: &str) -> Result<()> {
        let (letters, fields) = part.split_at(part.find(|c: char| !c.is_ascii_alphabetic()).unwrap_or(part.len()));
        let numbers = || -> Result<Vec<u32>> {
            // A space may have a name in brackets after its number.
            let digits = fields.split(':').map(|field| field.split('(').next().unwrap_or_default());
            digits.map(|digits| Ok(if digits.is_empty() { 0 } else { digits.parse()? })).collect()
        };
        let bytes = |bits: u32| u64::from(bits / 8).max(1);
        match letters {
            "e" | "E" => self.big_endian = letters == "E",
            "A" => self.alloca_space = numbers()?[0],
            "ni" => self.non_integral.extend(&numbers()?[1..]),
            "i" | "f" | "v" => {
                let [bits, align, ..] = numbers()?[..] else { bail!("it needs a size and an alignment") };
                if letters == "i" {
                    self.int_alignments.retain(|entry| entry.0 != bits);
                    self.int_alignments.push((bits, bytes(align)));
                    self.int_alignments.sort_unstable();
                } else {
                    self.alignments.extend(letters.chars().map(|kind| (kind, bits.into(), bytes(align))));
                }
            }
            _ if letters.starts_with('p') => {
                let [space, bits, align, ref rest @ ..] = numbers()?[..] else {
                    bail!("it needs a size and an alignment")
                };
                let index_bits = rest.get(1).copied().unwrap_or(bits);
                ensure!((1..=bits).contains(&index_bits), "its index must have from 1 bit to the pointer's size");
                self.pointers.push(Pointer { space, bits, align: bytes(align), index_bits });
                if space == 0 {
                    self.pointers.swap_remove(0);
                }
                if letters.contains(['u', 'e']) {
                    self.non_integral.push(space);
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn pointer(&self, space: u32) -> &Pointer {
        self.pointers.iter().find(|pointer| pointer.space == space).unwrap_or(&self.pointers[0])
    }

    pub fn pointer_bits(&self, space: u32) -> u32 {
        self.pointer(space).bits
    }

    /// How many low bits of a pointer its arithmetic works on.
    pub fn index_bits(&self, space: u32) -> u32 {
        self.pointer(space).index_bits
    }

    /// Whether a pointer's bits are its address and nothing else.
    pub fn is_integral(&self, space: u32) -> bool {
        !self.non_integral.contains(&space)
    }

    #[inline]
    pub fn bits(&self, ty: &Type) -> u64 {
        match ty {
            Type::Int(bits) => u64::from(*bits),
            Type::Float(float) => float.bits().into(),
            Type::Ptr(space) => self.pointer_bits(*space).into(),
            _ => self.bits_of_members(ty),
        }
    }

    fn bits_of_members(&self, ty: &Type) -> u64 {
        match ty {
            Type::Vector(len, element) => self.bits(element).saturating_mul(u64::from(*len)),
            Type::Array(len, element) => self.stride(element).saturating_mul(*len).saturating_mul(8),
            Type::Struct(structure) => self.of_struct(structure).size.saturating_mul(8),
            _ => 0,
        }
    }

    /// The bytes that a store of `ty` writes.
    pub fn size(&self, ty: &Type) -> u64 {
        self.bits(ty).div_ceil(8)
    }

    /// The distance between the elements of an array of `ty`.
    pub fn stride(&self, ty: &Type) -> u64 {
        round_up(self.size(ty), self.align(ty))
    }

    pub fn align(&self, ty: &Type) -> u64 {
        let listed = |kind: char| self.alignments.iter().rev().filter(move |entry| entry.0 == kind);
        let exact_or_natural = |kind: char| {
            let bits = self.bits(ty);
            listed(kind).find(|entry| entry.1 == bits).map_or(bits.div_ceil(8).next_power_of_two(), |entry| entry.2)
        };
        match ty {
            Type::Int(bits) => self
                .int_alignments
                .iter()
                .find(|entry| entry.0 >= *bits)
                .or(self.int_alignments.last())
                .map_or(1, |entry| entry.1),
            Type::Float(_) => exact_or_natural('f'),
            Type::Vector(..) => exact_or_natural('v'),
            Type::Ptr(space) => self.pointer(*space).align,
            Type::Array(_, element) => self.align(element),
            Type::Struct(structure) => self.of_struct(structure).align,
            Type::Void | Type::Other(_) => 1,
        }
    }

    /// Where member number `index` of an aggregate or a vector starts.
    pub fn offset(&self, ty: &Type, index: u64) -> u64 {
        match ty {
            Type::Struct(structure) => self.of_struct(structure).offsets.get(index as usize).copied().unwrap_or(0),
            Type::Array(_, element) => self.stride(element).wrapping_mul(index),
            _ => self.size(ty.scalar()).wrapping_mul(index),
        }
    }

    /// The member of an aggregate or a vector that holds the byte at `offset`, or the last one that starts before it.
    pub fn member_at(&self, ty: &Type, offset: u64) -> Option<u64> {
        let index = match ty {
            Type::Struct(structure) => {
                self.of_struct(structure).offsets.partition_point(|start| *start <= offset).checked_sub(1)? as u64
            }
            _ => offset.checked_div(self.offset(ty, 1))?,
        };
        (index < ty.member_count()?).then_some(index)
    }

    fn of_struct<'a>(&self, structure: &'a StructType) -> &'a StructLayout {
        structure.layout.get_or_init(|| {
            let mut laid = StructLayout { offsets: Vec::new(), size: 0, align: 1 };
            for field in &structure.fields {
                let align = if structure.packed { 1 } else { self.align(field) };
                let offset = round_up(laid.size, align);
                laid.offsets.push(offset);
                laid.size = offset.saturating_add(self.stride(field));
                laid.align = laid.align.max(align);
            }
            laid.size = round_up(laid.size, laid.align);
            laid
        })
    }
}

fn round_up(size: u64, align: u64) -> u64 {
    size.checked_next_multiple_of(align).unwrap_or(u64::MAX)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pointers_take_their_own_spec_or_that_of_space_zero() {
        let layout = Layout::parse("e-p3:16:16-p:32:32-p7:160:256:256:32-ni:7").unwrap();
        assert_eq!([0, 1, 3, 7].map(|space| layout.pointer_bits(space)), [32, 32, 16, 160]);
        assert_eq!(layout.index_bits(7), 32);
        assert!(layout.is_integral(3) && !layout.is_integral(7));
    }

    #[test]
    fn struct_fields_are_aligned() {
        let layout = Layout::parse("e-i64:64").unwrap();
        let ty = Type::structure(vec![Type::Int(8), Type::Int(64), Type::Int(24)]);
        assert_eq!([0, 1, 2].map(|index| layout.offset(&ty, index)), [0, 8, 16]);
        assert_eq!(layout.stride(&ty), 24);
        assert_eq!(layout.member_at(&ty, 9), Some(1));
    }

    #[test]
    fn a_bad_part_is_named() {
        assert!(Layout::parse("e-p3:32").unwrap_err().to_string().contains("`p3:32`"));
    }
}
