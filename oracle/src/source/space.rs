//! The address spaces of clang's type system, which it calls `LangAS`. Their numbers move between releases, so they
//! are known by name.

use std::str::FromStr;

use strum::IntoEnumIterator;

use super::Release;

/// The numbered spaces that are asked about: all that any target's hook names, and two that none does.
const NUMBERS: std::ops::RangeInclusive<u32> = 0..=7;

/// In the order in which a reduced case prefers them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, strum::Display, strum::EnumIter)]
#[strum(serialize_all = "snake_case")]
pub enum Space {
    Default,
    OpenclGeneric,
    OpenclGlobal,
    OpenclLocal,
    OpenclPrivate,
    OpenclConstant,
    /// `address_space(N)`. Even 0 is not [`Space::Default`].
    #[strum(to_string = "as{0}")]
    Numbered(u32),
    OpenclGlobalDevice,
    OpenclGlobalHost,
    SyclGlobal,
    SyclLocal,
    SyclPrivate,
    SyclGlobalDevice,
    SyclGlobalHost,
    Ptr32Sptr,
    Ptr32Uptr,
    Ptr64,
    CudaDevice,
    CudaConstant,
    CudaShared,
    HlslGroupshared,
    HlslConstant,
    HlslPrivate,
    HlslDevice,
    HlslInput,
    HlslOutput,
    HlslPushConstant,
    WasmFuncref,
}

impl Space {
    /// Every named space of any release, and the first few numbered ones.
    pub fn all() -> impl Iterator<Item = Self> + Clone {
        Self::iter().flat_map(|space| match space {
            Self::Numbered(_) => NUMBERS.map(Self::Numbered).collect(),
            named => vec![named],
        })
    }

    pub fn exists_in(self, release: Release) -> bool {
        let since = match self {
            Self::WasmFuncref => 17,
            Self::HlslConstant => 20,
            Self::HlslPrivate | Self::HlslDevice | Self::HlslInput => 21,
            Self::HlslPushConstant => 22,
            Self::HlslOutput => 23,
            _ => 0,
        };
        release >= since
    }

    pub fn is_pointer_size(self) -> bool {
        matches!(self, Self::Ptr32Sptr | Self::Ptr32Uptr | Self::Ptr64)
    }
}

impl FromStr for Space {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let numbered = name.strip_prefix("as").and_then(|number| number.parse().ok()).map(Self::Numbered);
        numbered.or_else(|| Self::iter().find(|space| space.to_string().eq_ignore_ascii_case(name))).ok_or_else(|| {
            let names: Vec<String> = Self::iter().map(|space| space.to_string().replace("as0", "asN")).collect();
            format!("no such address space; there are {}", names.join(", "))
        })
    }
}
