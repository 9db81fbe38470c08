//! A language on a target: what all probes of one clang process share.

use std::fmt;
use std::str::FromStr;

use itertools::Itertools;
use strum::IntoEnumIterator;

use super::{Release, Space};

/// In the order in which a reduced case prefers them: first those whose address spaces have a specification.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, clap::ValueEnum, strum::EnumIter)]
pub enum Language {
    /// OpenCL C 2.0
    #[value(name = "cl2.0", alias = "opencl")]
    OpenCl20,
    /// C++ for OpenCL 1.0
    #[value(name = "clc++", alias = "clcpp")]
    OpenClCxx,
    C,
    #[value(name = "c++", alias = "cpp", alias = "cxx")]
    Cxx,
    /// OpenCL C 1.2
    #[value(name = "cl1.2")]
    OpenCl12,
    /// OpenCL C 3.0 with the generic address space
    #[value(name = "cl3.0")]
    OpenCl30,
    /// OpenCL C 3.0 without it
    #[value(name = "cl3.0-no-generic")]
    OpenCl30NoGeneric,
    Sycl,
    Hip,
    Cuda,
    Hlsl,
}

impl Language {
    pub fn is_opencl(self) -> bool {
        self.has_generic() || matches!(self, Self::OpenCl12 | Self::OpenCl30NoGeneric)
    }

    /// Whether it is OpenCL with `__generic`.
    pub fn has_generic(self) -> bool {
        matches!(self, Self::OpenCl20 | Self::OpenCl30 | Self::OpenClCxx)
    }

    pub fn is_cxx(self) -> bool {
        matches!(self, Self::Cxx | Self::OpenClCxx | Self::Sycl | Self::Hip | Self::Cuda | Self::Hlsl)
    }

    /// Where a pointee with no qualifier is.
    pub fn pointee_space(self) -> Space {
        if self.has_generic() { Space::OpenclGeneric } else { self.local_space() }
    }

    /// Where local variables and temporaries are.
    pub fn local_space(self) -> Space {
        if self.is_opencl() { Space::OpenclPrivate } else { Space::Default }
    }

    pub fn extension(self) -> &'static str {
        match self {
            Self::C => "c",
            Self::Cxx | Self::Sycl => "cpp",
            Self::OpenClCxx => "clcpp",
            Self::Hip => "hip",
            Self::Cuda => "cu",
            Self::Hlsl => "hlsl",
            Self::OpenCl12 | Self::OpenCl20 | Self::OpenCl30 | Self::OpenCl30NoGeneric => "cl",
        }
    }

    /// The value of `-x`.
    pub fn input_kind(self) -> &'static str {
        match self {
            Self::Cxx | Self::Sycl => "c++",
            Self::Cuda => "cuda",
            other => other.extension(),
        }
    }

    /// OpenCL 3.0's features are pinned, as their defaults differ by target and release.
    fn flags(self) -> &'static str {
        match self {
            Self::OpenCl12 => "-cl-std=CL1.2",
            Self::OpenCl20 => "-cl-std=CL2.0",
            Self::OpenCl30 => "-cl-std=CL3.0 -cl-ext=-all,+__opencl_c_generic_address_space",
            Self::OpenCl30NoGeneric => "-cl-std=CL3.0 -cl-ext=-all",
            Self::OpenClCxx => "-cl-std=CLC++1.0",
            Self::Sycl => "-fsycl-is-device",
            Self::C | Self::Cxx | Self::Hip | Self::Cuda | Self::Hlsl => "",
        }
    }
}

impl fmt::Display for Language {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(clap::ValueEnum::to_possible_value(self).ok_or(fmt::Error)?.get_name())
    }
}

/// In the order in which a reduced case prefers them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, strum::Display, strum::EnumIter)]
pub enum Triple {
    #[strum(to_string = "amdgcn-amd-amdhsa")]
    Amdgcn,
    #[strum(to_string = "x86_64-linux-gnu")]
    X86_64,
    #[strum(to_string = "spir64")]
    Spir64,
    #[strum(to_string = "nvptx64-nvidia-cuda")]
    Nvptx64,
    #[strum(to_string = "spirv64")]
    Spirv64,
    #[strum(to_string = "spirv64-amd-amdhsa")]
    Spirv64Amd,
    #[strum(to_string = "spir")]
    Spir,
    #[strum(to_string = "nvptx-nvidia-cuda")]
    Nvptx,
    #[strum(to_string = "r600")]
    R600,
    #[strum(to_string = "i386-linux-gnu")]
    X86,
    #[strum(to_string = "aarch64-linux-gnu")]
    Aarch64,
    #[strum(to_string = "wasm32")]
    Wasm32,
    #[strum(to_string = "avr")]
    Avr,
    #[strum(to_string = "dxil-pc-shadermodel6.6-library")]
    Dxil,
    #[strum(to_string = "spirv-unknown-vulkan1.3-compute")]
    Vulkan,
}

impl Triple {
    /// The width of a pointer with no address space.
    pub fn pointer_bits(self) -> u32 {
        match self {
            Self::Avr => 16,
            Self::Spir | Self::Nvptx | Self::R600 | Self::X86 | Self::Wasm32 | Self::Dxil => 32,
            _ => 64,
        }
    }

    pub fn is_cpu(self) -> bool {
        matches!(self, Self::X86_64 | Self::X86 | Self::Aarch64 | Self::Wasm32 | Self::Avr)
    }
}

impl FromStr for Triple {
    type Err = String;

    /// Any triple of a known architecture, or the architecture alone.
    fn from_str(triple: &str) -> Result<Self, String> {
        let architecture = |triple: &str| triple.split('-').next().unwrap_or_default().to_owned();
        let found = match architecture(triple).as_str() {
            "spirv64" if triple.contains("-amd") => Some(Self::Spirv64Amd),
            "x86" | "i486" | "i586" | "i686" => Some(Self::X86),
            "arm64" => Some(Self::Aarch64),
            name => Self::iter().find(|known| architecture(&known.to_string()) == name),
        };
        found.ok_or_else(|| format!("the model of clang has no such target; it has {}", Self::iter().join(", ")))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Mode {
    /// With `-fms-extensions`, for `__ptr32` and `__ptr64`.
    pub microsoft: bool,
    pub language: Language,
    pub triple: Triple,
}

impl Mode {
    pub const fn new(language: Language, triple: Triple) -> Self {
        Self { microsoft: false, language, triple }
    }

    /// Every pairing that some release offers.
    pub fn all() -> impl Iterator<Item = Self> {
        let pairs = Language::iter().cartesian_product(Triple::iter());
        pairs.map(|(language, triple)| Self::new(language, triple)).filter(|mode| mode.releases().is_some())
    }

    pub fn exists_in(self, release: Release) -> bool {
        self.releases().is_some_and(|releases| releases.contains(&release))
    }

    /// `-cc1` takes nearly any pairing, but only those that a real toolchain offers mean anything.
    fn releases(self) -> Option<std::ops::Range<Release>> {
        use Triple::*;
        let always = 0..Release::MAX;
        match (self.language, self.triple) {
            (Language::Hlsl, Dxil) => Some(always),
            (Language::Hlsl, Vulkan) => Some(18..Release::MAX),
            (Language::Hip, Spirv64Amd) => Some(19..Release::MAX),
            (_, Dxil | Vulkan | Spirv64Amd) => None,
            (Language::C | Language::Cxx, _)
            | (Language::Hip, Amdgcn | Spirv64 | X86_64)
            | (Language::Cuda, Nvptx | Nvptx64 | Spirv64 | X86_64 | Aarch64)
            | (Language::Sycl, Spir | Spir64 | Spirv64 | Amdgcn | Nvptx64) => Some(always),
            (Language::Sycl, X86_64) => Some(0..23),
            (_, Wasm32 | Avr) => None,
            // Its hardware has no flat addressing.
            (language, R600) if language.has_generic() => None,
            (language, _) => language.is_opencl().then_some(always),
        }
    }

    /// Whether it is the device side of CUDA or HIP.
    pub fn is_cuda_device(self) -> bool {
        matches!(self.language, Language::Cuda | Language::Hip) && !self.triple.is_cpu()
    }

    pub fn has_cxx_runtime(self) -> bool {
        self.language == Language::Cxx && matches!(self.triple, Triple::X86_64 | Triple::X86 | Triple::Aarch64)
    }

    /// Whether a function can use a variable at file scope that has no attribute of CUDA's or SYCL's.
    pub fn has_plain_globals(self) -> bool {
        !self.is_cuda_device() && self.language != Language::Sycl
    }

    pub fn has_globals_in(self, space: Space) -> bool {
        match self.language {
            Language::OpenCl20 | Language::OpenClCxx => matches!(space, Space::OpenclGlobal | Space::OpenclConstant),
            language if language.is_opencl() => space == Space::OpenclConstant,
            // Its numbered spaces are flash, which holds only constants.
            _ if self.triple == Triple::Avr => space == Space::Default,
            _ => self.has_plain_globals() && matches!(space, Space::Default | Space::Numbered(_)),
        }
    }

    /// Whether programs in this language use `space`, rather than just being able to spell it.
    pub fn is_native(self, space: Space) -> bool {
        match space {
            Space::OpenclGeneric => self.language.has_generic(),
            _ if self.language.is_opencl() => {
                (Space::OpenclGlobal..=Space::OpenclGlobalHost).contains(&space) && !matches!(space, Space::Numbered(_))
            }
            Space::Numbered(number) => number <= 5 && self.language != Language::Sycl,
            _ if space.is_pointer_size() => self.triple.is_cpu(),
            _ => {
                space == Space::Default
                    || (Space::SyclGlobal..=Space::SyclGlobalHost).contains(&space)
                    || self.language == Language::Hlsl
            }
        }
    }

    /// The flags for `clang -cc1`.
    pub fn flags(self) -> Vec<String> {
        let optional = [
            (self.triple == Triple::Amdgcn, "-target-cpu gfx900"),
            (self.triple == Triple::Wasm32, "-target-feature +reference-types"),
            (true, "-x"),
            (true, self.language.input_kind()),
            (true, self.language.flags()),
            (self.is_cuda_device(), "-fcuda-is-device"),
            (self.has_cxx_runtime(), "-fexceptions -fcxx-exceptions"),
            (self.microsoft, "-fms-extensions"),
        ];
        let chosen = optional.into_iter().filter(|(wanted, _)| *wanted).flat_map(|(_, flags)| flags.split_whitespace());
        ["-triple", &self.triple.to_string()].into_iter().chain(chosen).map(str::to_owned).collect()
    }
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} on {}", self.language, self.triple)
    }
}
