//! The number that each space has in IR, and the machine on which clang's IR for a target runs.

use std::sync::{Arc, LazyLock};

use super::{Platform, Release, Target, Targets};
use crate::source::Space::{self, *};
use crate::source::{Language, Mode, Object, Triple};

/// One memory, of which Microsoft's 32-bit pointers reach the start. A signed one reaches its end too, which is left
/// out. Sources: clang's `__ptr32` documentation, and LLVM's data layouts for x86 and AArch64.
const CPU: &str = r#"
format = 1
name = "cpu"
arches = []
flat = 0
other_spaces_like = 1
space = [
    { number = 1, name = "space 1", casts_with = [2, 3, 4, 5, 6, 7, 270, 271, 272] },
    { number = 2, name = "space 2", casts_with = [3, 4, 5, 6, 7, 270, 271, 272] },
    { number = 3, name = "space 3", casts_with = [4, 5, 6, 7, 270, 271, 272] },
    { number = 4, name = "space 4", casts_with = [5, 6, 7, 270, 271, 272] },
    { number = 5, name = "space 5", casts_with = [6, 7, 270, 271, 272] },
    { number = 6, name = "space 6", casts_with = [7, 270, 271, 272] },
    { number = 7, name = "space 7", casts_with = [270, 271, 272] },
    { number = 270, name = "ptr32_sptr", casts_with = [271, 272], window = { base = [0], size = 0x8000_0000, in_global = true } },
    { number = 271, name = "ptr32_uptr", casts_with = [272], window = { base = [0], size = 0x1_0000_0000, in_global = true } },
    { number = 272, name = "ptr64" },
]
"#;

/// The number of `space`, if the target gives it one.
pub fn number(mode: Mode, space: Space, release: Release) -> Option<u32> {
    use Triple::*;
    let triple = mode.triple;
    // global, local, constant, private, generic, global_device, global_host
    let map = match triple {
        Amdgcn | R600 => [1, 3, 4, 5, 0, 1, 1],
        Nvptx | Nvptx64 => [1, 3, 4, 0, 0, 1, 1],
        Spir | Spir64 | Spirv64 | Spirv64Amd => [1, 3, 2, 0, 4, 5, 6],
        _ => [0; 7],
    };
    let has_sizes = matches!(triple, X86 | X86_64) || triple == Aarch64 && release >= 20;
    let default_is_generic = mode.language == Language::Sycl || mode.is_cuda_device();
    Some(match space {
        // Until then, SPIR-V's map for HIP has only placeholders for them.
        OpenclGeneric | OpenclGlobal | OpenclLocal | OpenclPrivate | OpenclConstant | OpenclGlobalDevice
        | OpenclGlobalHost
            if default_is_generic && map[4] != 0 && release < 21 =>
        {
            return None;
        }
        // WebAssembly keeps its variables and references there, which are not memory.
        Numbered(1 | 10 | 20) if triple == Wasm32 => return None,
        Numbered(number) => number,
        OpenclGlobal | SyclGlobal => map[0],
        OpenclLocal | SyclLocal => map[1],
        OpenclConstant => map[2],
        OpenclPrivate | SyclPrivate => map[3],
        OpenclGeneric => map[4],
        OpenclGlobalDevice | SyclGlobalDevice => map[5],
        OpenclGlobalHost | SyclGlobalHost => map[6],
        // R600 has no flat space.
        Default if triple == R600 => map[3],
        Default if default_is_generic => map[4],
        Default => 0,
        Ptr32Sptr if has_sizes => 270,
        Ptr32Uptr if has_sizes => 271,
        Ptr64 if has_sizes => 272,
        _ => return None,
    })
}

/// Whether pointers to these have one mangled name. A numbered space is mangled by its number, and on a GPU so is every other
/// space. Upstream knows that this makes overloads clash, and works around it (llvm PR 137183). WebAssembly has mangled in
/// that way since 23 (llvm PR 176237).
pub fn mangle_alike(mode: Mode, a: Object, b: Object, release: Release) -> bool {
    let is_by_number = match mode.triple {
        Triple::X86 | Triple::X86_64 | Triple::Aarch64 | Triple::Avr => false,
        Triple::Wasm32 => release >= 23,
        _ => true,
    };
    let as_mangled = |space: Space| match number(mode, space, release) {
        _ if space == Default || !(is_by_number || matches!(space, Numbered(_))) => space,
        Some(0) if number(mode, Default, release) == Some(0) => Default,
        number => number.map_or(space, Numbered),
    };
    a.cv == b.cv && a.shape.is_like(b.shape) && a.spaces().map(as_mangled).eq(b.spaces().map(as_mangled))
}

/// The size of a pointer into the space with this number, unless it is more than an address.
pub fn pointer_bytes(triple: Triple, number: u32) -> Option<u32> {
    match (triple, number) {
        (Triple::Amdgcn, 7..=9 | 15 | 128) | (Triple::Nvptx64, 6) => None,
        (Triple::Amdgcn, 2 | 3 | 5 | 6) | (_, 270 | 271) => Some(4),
        (_, 272) => Some(8),
        _ => Some(triple.pointer_bits() / 8),
    }
}

/// The memory of the target, unless the machine cannot model it.
pub fn target(triple: Triple) -> Option<Arc<Target>> {
    static ONE_MEMORY: LazyLock<Arc<Target>> = LazyLock::new(|| Target::parse(CPU).expect("it is a valid target"));
    let like = match triple {
        Triple::Amdgcn => "amdgcn",
        Triple::Nvptx | Triple::Nvptx64 => "nvptx64",
        Triple::Spir | Triple::Spir64 | Triple::Spirv64 | Triple::Spirv64Amd => "spirv64",
        Triple::X86 | Triple::X86_64 | Triple::Aarch64 | Triple::Wasm32 => return Some(ONE_MEMORY.clone()),
        Triple::R600 | Triple::Avr | Triple::Dxil | Triple::Vulkan => return None,
    };
    Targets::default().for_triple(like).cloned()
}

/// The choice under which null is 0 comes first, so that clang may write null either way where the target leaves it open.
pub fn platform(triple: &str, datalayout: Option<&str>) -> Option<Platform> {
    let mut platform = Platform::new(target(triple.parse().ok()?)?, triple, datalayout).ok()?;
    let numbers: Vec<u32> = platform.target.spaces.iter().map(|space| space.number).collect();
    platform
        .maps
        .sort_by_key(|map| numbers.iter().filter_map(|number| map.place(*number)).any(|place| !place.is_null(0)));
    Some(platform)
}
