//! Which address space contains which: where a pointer may go without a cast.
//!
//! The relation is on the spaces of the type system, not on the target's numbers. It is not a partial order: the
//! pointer sizes contain each other, and on AMDGPU `ptr32_sptr` contains `default`, and that `as1`, but no more follows.

use super::Release;
use crate::source::Space::{self, *};
use crate::source::Triple;

/// A reason why one space contains another.
#[derive(Debug)]
pub struct Rule {
    /// Findings store it, so it keeps its meaning.
    pub name: &'static str,
    pub says: &'static str,
    pub source: &'static str,
    pub since: Release,
    /// The targets whose hook this is. Empty for a rule of the languages.
    pub targets: &'static [Triple],
    holds: fn(Space, Space) -> bool,
}

pub static EQUAL: Rule = language("equal", "a space contains itself", "ISO/IEC TR 18037, 5.1.3", |a, b| a == b);

/// All rules but equality, in the order in which they are tried.
pub static RULES: [Rule; 10] = [
    language("opencl-generic", "generic contains every space but constant", "OpenCL C 2.0, 6.5.5", |a, b| {
        a == OpenclGeneric && b != OpenclConstant
    }),
    language("opencl-usm", "global contains its device and host parts", "clang's attribute reference", |a, b| {
        a == OpenclGlobal && matches!(b, OpenclGlobalDevice | OpenclGlobalHost)
    }),
    language("sycl-usm", "global contains its device and host parts", "clang's SYCL design notes", |a, b| {
        a == SyclGlobal && matches!(b, SyclGlobalDevice | SyclGlobalHost)
    }),
    language(
        "pointer-size",
        "pointers of every size convert to each other",
        "Microsoft's __ptr32 and __ptr64",
        |a, b| [a, b].iter().all(|space| *space == Default || space.is_pointer_size()),
    ),
    language("sycl-default", "a plain pointer reaches every SYCL space", "clang's SYCL design notes", |a, b| {
        a == Default && matches!(b, SyclGlobal | SyclLocal | SyclPrivate | SyclGlobalDevice | SyclGlobalHost)
    }),
    language("cuda-default", "a plain pointer reaches every CUDA space", "CUDA's generic addressing", |a, b| {
        a == Default && matches!(b, CudaDevice | CudaConstant | CudaShared)
    }),
    language(
        "hlsl-default",
        "a plain pointer reaches every HLSL space but groupshared and constant",
        "clang's Qualifiers::isTargetAddressSpaceSupersetOf",
        |a, b| a == Default && matches!(b, HlslPrivate | HlslDevice | HlslInput | HlslOutput | HlslPushConstant),
    ),
    Rule {
        name: "amdgpu-flat",
        says: "flat contains global, LDS, constant and private, but not region",
        source: "llvm PR 115777",
        since: 20,
        targets: &[Triple::Amdgcn, Triple::R600],
        holds: |a, b| matches!(a, Default | Numbered(0)) && matches!(b, Numbered(0 | 1 | 3 | 4 | 5)),
    },
    Rule {
        name: "nvptx-generic",
        says: "generic contains global, shared, const and local",
        source: "llvm PR 115777",
        since: 20,
        targets: &[Triple::Nvptx, Triple::Nvptx64],
        holds: |a, b| matches!(a, Default | Numbered(0)) && matches!(b, Numbered(0 | 1 | 3 | 4 | 5)),
    },
    Rule {
        name: "spirv-generic",
        says: "generic contains function, cross-workgroup and workgroup, but not constant",
        source: "clang's BaseSPIRVTargetInfo::isAddressSpaceSupersetOf",
        since: 22,
        targets: &[Triple::Spirv64, Triple::Spirv64Amd, Triple::Vulkan],
        holds: |a, b| matches!(a, Default | Numbered(4)) && matches!(b, Numbered(0 | 1 | 3 | 4)),
    },
];

const fn language(
    name: &'static str,
    says: &'static str,
    source: &'static str,
    holds: fn(Space, Space) -> bool,
) -> Rule {
    Rule { name, says, source, since: 0, targets: &[], holds }
}

/// The relation on one target in one release.
///
/// ```
/// use asfuzz::model::superset::Relation;
/// use asfuzz::source::{Space, Triple};
///
/// let amdgpu = |release| Relation { triple: Triple::Amdgcn, release };
/// let lds = Space::Numbered(3);
/// assert_eq!(amdgpu(22).why(Space::Default, lds).map(|rule| rule.name), Some("amdgpu-flat"));
/// assert!(!amdgpu(22).contains(lds, Space::Default));
/// assert!(!amdgpu(19).contains(Space::Default, lds));
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Relation {
    pub triple: Triple,
    pub release: Release,
}

impl Relation {
    /// The rule by which `outer` contains `inner`, if it does.
    #[inline]
    pub fn why(self, outer: Space, inner: Space) -> Option<&'static Rule> {
        if outer == inner { Some(&EQUAL) } else { self.look_up(outer, inner) }
    }

    #[inline]
    pub fn contains(self, outer: Space, inner: Space) -> bool {
        self.why(outer, inner).is_some()
    }

    /// How two spaces stand to each other, as a clause.
    pub fn describe(self, a: Space, b: Space) -> String {
        match (self.why(a, b), self.why(b, a)) {
            _ if a == b => format!("the space is {a}"),
            (Some(rule), Some(_)) => format!("{a} and {b} contain each other ({})", rule.source),
            (Some(rule), None) => format!("{a} contains {b} ({})", rule.source),
            (None, Some(rule)) => format!("{b} contains {a} ({})", rule.source),
            (None, None) => format!("neither of {a} and {b} contains the other"),
        }
    }

    fn look_up(self, outer: Space, inner: Space) -> Option<&'static Rule> {
        let in_force = |rule: &Rule| {
            rule.since <= self.release && (rule.targets.is_empty() || rule.targets.contains(&self.triple))
        };
        RULES.iter().find(|rule| (rule.holds)(outer, inner) && in_force(rule))
    }
}
