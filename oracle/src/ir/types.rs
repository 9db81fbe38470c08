//! Types. Those that no check computes with, such as tokens and scalable vectors, are kept as text.

use std::hash::{Hash, Hasher};
use std::sync::{Arc, OnceLock};

use smol_str::SmolStr;

use super::layout::StructLayout;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum Type {
    #[default]
    Void,
    Int(u32),
    Float(Float),
    /// With its address space.
    Ptr(u32),
    Vector(u32, Arc<Type>),
    Array(u64, Arc<Type>),
    Struct(Arc<StructType>),
    Other(Arc<str>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Float {
    Half,
    Bfloat,
    Float,
    Double,
    X86Fp80,
    Fp128,
    PpcFp128,
}

/// Belongs to one module, whose layout of it is cached here.
#[derive(Debug, Default)]
pub struct StructType {
    pub name: Option<SmolStr>,
    pub packed: bool,
    pub fields: Vec<Type>,
    pub(super) layout: OnceLock<StructLayout>,
}

impl Float {
    pub fn bits(self) -> u32 {
        match self {
            Self::Half | Self::Bfloat => 16,
            Self::Float => 32,
            Self::Double => 64,
            Self::X86Fp80 => 80,
            Self::Fp128 | Self::PpcFp128 => 128,
        }
    }
}

impl StructType {
    /// Named structs are equal by name, as in LLVM, which also keeps deep comparisons cheap.
    fn key(&self) -> Result<&SmolStr, (bool, &[Type])> {
        self.name.as_ref().ok_or((self.packed, &self.fields))
    }
}

impl PartialEq for StructType {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

impl Eq for StructType {}

impl Hash for StructType {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.key().hash(state);
    }
}

impl Type {
    pub const BOOL: Self = Self::Int(1);

    pub fn structure(fields: Vec<Self>) -> Self {
        Self::Struct(Arc::new(StructType { fields, ..StructType::default() }))
    }

    pub fn token() -> Self {
        Self::Other("token".into())
    }

    /// The element of a vector, or else the type itself.
    pub fn scalar(&self) -> &Self {
        match self {
            Self::Vector(_, element) => element,
            other => other,
        }
    }

    pub fn vector_len(&self) -> Option<u32> {
        match self {
            Self::Vector(len, _) => Some(*len),
            _ => None,
        }
    }

    /// A vector of `len` of this type, or the type itself for `None`.
    pub fn repeated(self, len: Option<u32>) -> Self {
        match len {
            Some(len) => Self::Vector(len, Arc::new(self)),
            None => self,
        }
    }

    /// The address space of a pointer or a vector of pointers.
    pub fn space(&self) -> Option<u32> {
        match self.scalar() {
            Self::Ptr(space) => Some(*space),
            _ => None,
        }
    }

    /// The width of an integer or of a vector's integers.
    pub fn int_bits(&self) -> Option<u32> {
        match self.scalar() {
            Self::Int(bits) => Some(*bits),
            _ => None,
        }
    }

    /// Field or element number `index` of an aggregate or a vector.
    pub fn member(&self, index: u64) -> Option<&Self> {
        match self {
            Self::Vector(_, element) | Self::Array(_, element) => Some(element),
            Self::Struct(structure) => structure.fields.get(usize::try_from(index).ok()?),
            _ => None,
        }
    }

    /// How many members an aggregate or a vector has.
    pub fn member_count(&self) -> Option<u64> {
        match self {
            Self::Vector(len, _) => Some(u64::from(*len)),
            Self::Array(len, _) => Some(*len),
            Self::Struct(structure) => Some(structure.fields.len() as u64),
            _ => None,
        }
    }
}

/// The lowest `bits` bits set.
pub fn mask(bits: u32) -> u128 {
    1u128.checked_shl(bits).map_or(u128::MAX, |above| above - 1)
}

/// The lowest `bits` bits of `value` as a signed number.
pub fn sign_extend(value: u128, bits: u32) -> i128 {
    let spare = 128 - bits.clamp(1, 128);
    (value << spare) as i128 >> spare
}
