//! Calls of OpenCL's builtin functions: their names, the types of their arguments, and the flags that declare them.

use std::fmt;

use super::{Cv, Language, Mode, Space, Triple};

/// The builtins that take pointers, one or two of each family, and `max`, which takes none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, strum::Display, strum::VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Builtin {
    Max,
    Fract,
    Modf,
    Sincos,
    Frexp,
    LgammaR,
    Remquo,
    Vload4,
    Vstore4,
    VloadHalf,
    VstoreHalf,
    AtomicAdd,
    AtomicCmpxchg,
    AtomAdd,
    AtomicInit,
    AsyncWorkGroupCopy,
    AsyncWorkGroupStridedCopy,
    Prefetch,
    WaitGroupEvents,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, strum::Display, strum::VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Scalar {
    Int,
    Uint,
    Float,
    Long,
    Ulong,
    Double,
    Half,
    Char,
    Uchar,
    Short,
    Ushort,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Data {
    /// With its number of lanes, 1 for a scalar.
    Number(Scalar, u8),
    Atomic(Scalar),
    Event,
}

impl fmt::Display for Data {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(scalar, 1) => write!(f, "{scalar}"),
            Self::Number(scalar, lanes) => write!(f, "{scalar}{lanes}"),
            Self::Atomic(scalar) => write!(f, "atomic_{scalar}"),
            Self::Event => f.write_str("event_t"),
        }
    }
}

/// The type of an argument or a parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Argument {
    Value(Data),
    Pointer(Space, Cv, Data),
}

/// Written so that a name can follow.
impl fmt::Display for Argument {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Value(data) => write!(f, "{data} "),
            Self::Pointer(space, cv, data) => {
                write!(f, "{}{} {data} *", cv.keywords(), space.to_string().replace("opencl", "_"))
            }
        }
    }
}

/// Where the builtins' declarations come from, and which extensions are on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Library {
    /// `opencl-c.h` in place of `-fdeclare-opencl-builtins`: a second list of the same overloads. On some targets it
    /// compiles only with `fp16`.
    pub header: bool,
    pub fp64: bool,
    pub fp16: bool,
    pub atomics64: bool,
}

impl Library {
    pub fn flags(self, Mode { language, triple, .. }: Mode) -> Vec<String> {
        let has_features = matches!(language, Language::OpenCl30 | Language::OpenCl30NoGeneric);
        let extensions = [
            (true, "cl_khr_global_int32_base_atomics"),
            (true, "cl_khr_local_int32_base_atomics"),
            (self.fp64, "cl_khr_fp64"),
            (self.fp16, "cl_khr_fp16"),
            (self.atomics64, "cl_khr_int64_base_atomics"),
            (self.atomics64, "cl_khr_int64_extended_atomics"),
            (self.fp64, "__opencl_c_fp64"),
        ];
        let switches = extensions.map(|(on, name)| format!("{}{name}", if on { '+' } else { '-' }));
        let mut list = switches[..switches.len() - usize::from(!has_features)].join(",");
        if self.header && has_features {
            // On SPIR the header takes them for granted.
            list +=
                ",+__opencl_c_images,+__opencl_c_read_write_images,+__opencl_c_3d_image_writes,+cl_khr_3d_image_writes";
        }
        if triple == Triple::Aarch64 && language.has_generic() && !has_features {
            // From 22 a target has to declare OpenCL 2.0's features, and this one declares none (llvm PR 171529).
            list += ",+__opencl_c_generic_address_space";
        }
        let declare = (!self.header).then(|| "-fdeclare-opencl-builtins".to_owned());
        [format!("-cl-ext={list}"), "-finclude-default-header".to_owned()].into_iter().chain(declare).collect()
    }
}
