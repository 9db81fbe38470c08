//! How each language writes a pointer into each space.
//!
//! Some spaces have no qualifier. A pointer into one is borrowed from the type of a builtin or of a variable, and then
//! its pointee cannot be chosen.

use super::{Language, Mode, Release, Shape, Space, Triple};

/// Learns a builtin's parameter type from the conversion that a call asks for, and keeps it in a friend function.
const PARAMETER_SPY: &str = "template <int N> struct Key { friend auto parameter(Key); }; \
    template <int N, class T> struct Keep { friend auto parameter(Key<N>) { return (T *)0; } }; \
    template <int N> struct Spy { template <class T, int = sizeof(Keep<N, T>)> operator T *(); };";

/// HLSL has no `*`, but a variable's address has a type.
const HLSL_VARIABLE: &str = "template <typename T> struct Variable { static T value; };";

/// A parameter is the only variable that stays in the default space in every release.
const HLSL_PARAMETER: &str = "void plain(int x, __decltype(__builtin_addressof(x)) p); \
    template <typename F> struct Second; template <typename T> struct Second<void(int, T)> { typedef T type; };";

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Spelling {
    /// A keyword that qualifies the pointee, with a space after it unless it is empty.
    Keyword(&'static str),
    /// An attribute that qualifies the pointee, named after the space.
    Attribute,
    /// A keyword after the `*`.
    PointerSize(&'static str),
    /// A whole pointer type, and the declarations that it needs.
    Borrowed { pointer: String, pointee: Shape, prelude: &'static [&'static str] },
}

impl Mode {
    /// The spaces that this mode can spell in a release.
    pub fn spaces(self, release: Release) -> impl Iterator<Item = Space> + Clone {
        Space::all().filter(move |space| self.can_spell(*space, release))
    }

    pub fn can_spell(self, space: Space, release: Release) -> bool {
        let builtin_exists = space != Space::CudaDevice || release >= 19;
        space.exists_in(release) && builtin_exists && self.spelling(space).is_some()
    }

    pub fn spelling(self, space: Space) -> Option<Spelling> {
        let language = self.language;
        let keyword = |text| Some(Spelling::Keyword(text));
        match space {
            _ if language == Language::Hlsl => hlsl(space, self.triple),
            Space::Default if language.is_opencl() => {
                borrowed("__typeof__(__builtin_frame_address(0))", Shape::Void, &[])
            }
            Space::Default => keyword(""),
            Space::Numbered(_) => Some(Spelling::Attribute),
            Space::OpenclGeneric if language.has_generic() => keyword("__generic "),
            Space::OpenclGlobal if language.is_opencl() => keyword("__global "),
            Space::OpenclLocal if language.is_opencl() => keyword("__local "),
            Space::OpenclPrivate if language.is_opencl() => keyword("__private "),
            Space::OpenclConstant if language.is_opencl() => keyword("__constant "),
            Space::OpenclGeneric
            | Space::OpenclGlobal
            | Space::OpenclLocal
            | Space::OpenclPrivate
            | Space::OpenclConstant
            | Space::OpenclGlobalDevice
            | Space::OpenclGlobalHost
                if language != Language::Sycl =>
            {
                Some(Spelling::Attribute)
            }
            // SYCL gives OpenCL's attributes its own meaning, and has none for generic and constant.
            Space::SyclGlobal
            | Space::SyclLocal
            | Space::SyclPrivate
            | Space::SyclGlobalDevice
            | Space::SyclGlobalHost
                if language == Language::Sycl =>
            {
                Some(Spelling::Attribute)
            }
            Space::Ptr32Sptr | Space::Ptr32Uptr | Space::Ptr64 if self.microsoft => self.pointer_size(space),
            Space::CudaDevice | Space::CudaConstant | Space::CudaShared
                if self.is_cuda_device() && self.triple == Triple::Amdgcn =>
            {
                hip(space)
            }
            Space::WasmFuncref if self.triple == Triple::Wasm32 => {
                borrowed("funcref", Shape::Function, &["typedef void (*__funcref funcref)(void);"])
            }
            _ => None,
        }
    }

    /// A keyword for the target's own width leaves the pointer in its space.
    fn pointer_size(self, space: Space) -> Option<Spelling> {
        // There, the width that counts as the target's own depends on the release.
        let width_varies = self.triple == Triple::Amdgcn && self.language.is_opencl();
        match (space, self.triple.pointer_bits()) {
            (Space::Ptr32Uptr, 32 | 64) => Some(Spelling::PointerSize("__ptr32 __uptr ")),
            (Space::Ptr32Sptr, 64) if !width_varies => Some(Spelling::PointerSize("__ptr32 ")),
            (Space::Ptr64, 32) => Some(Spelling::PointerSize("__ptr64 ")),
            _ => None,
        }
    }
}

fn borrowed(pointer: &str, pointee: Shape, prelude: &'static [&'static str]) -> Option<Spelling> {
    Some(Spelling::Borrowed { pointer: pointer.to_owned(), pointee, prelude })
}

/// Only AMDGPU's builtins put CUDA's spaces in their types.
fn hip(space: Space) -> Option<Spelling> {
    const DEVICE: &str = "using spied_device = decltype(__builtin_amdgcn_global_load_tr_b64_i32(Spy<1>())); \
        using device_pointer = decltype(parameter(Key<1>()));";
    const SHARED: &str = "using spied_shared = decltype(__builtin_amdgcn_ds_append(Spy<3>())); \
        using shared_pointer = decltype(parameter(Key<3>()));";
    match space {
        Space::CudaDevice => borrowed("device_pointer", Shape::Int, &[PARAMETER_SPY, DEVICE]),
        Space::CudaShared => borrowed("shared_pointer", Shape::Int, &[PARAMETER_SPY, SHARED]),
        _ => borrowed("decltype(__builtin_amdgcn_dispatch_ptr())", Shape::Void, &[]),
    }
}

fn hlsl(space: Space, triple: Triple) -> Option<Spelling> {
    let address = |of: &str, prelude| borrowed(&format!("__decltype(__builtin_addressof({of}))"), Shape::Int, prelude);
    match space {
        Space::Default => borrowed("Second<__decltype(plain)>::type", Shape::Int, &[HLSL_PARAMETER]),
        Space::Numbered(number) => {
            address(&format!("Variable<__attribute__((address_space({number}))) int>::value"), &[HLSL_VARIABLE])
        }
        Space::HlslGroupshared => address("in_group", &["groupshared int in_group;"]),
        Space::HlslConstant => address("in_constants", &["cbuffer Constants { int in_constants; }"]),
        Space::HlslPrivate => address("in_thread", &["static int in_thread;"]),
        Space::HlslDevice => address("buffer[0]", &["RWStructuredBuffer<int> buffer;"]),
        Space::HlslInput => address(
            "Variable<__remove_const(__decltype(input))>::value",
            &[HLSL_VARIABLE, "[[vk::ext_builtin_input(1)]] static const int input;"],
        ),
        Space::HlslOutput => address("output", &["[[vk::ext_builtin_output(1)]] static int output;"]),
        Space::HlslPushConstant if triple == Triple::Vulkan => {
            address("pushed.member", &["struct Pushed { int member; }; [[vk::push_constant]] Pushed pushed;"])
        }
        _ => None,
    }
}
