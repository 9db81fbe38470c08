//! The target-independent intrinsics whose meaning the model knows. A target's own are data in its file.

use smol_str::{SmolStr, ToSmolStr, format_smolstr};

use super::{Float, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Intrinsic {
    PtrMask,
    MemCpy {
        inline: bool,
    },
    MemMove,
    MemSet {
        inline: bool,
    },
    MaskedLoad,
    MaskedStore,
    Gather,
    Scatter,
    Assume,
    Lifetime {
        start: bool,
    },
    /// `objectsize` and `is.constant`, which may answer differently after each optimisation.
    CompileTimeQuery,
    /// Returns its first argument.
    Identity,
    /// Does nothing that a program can observe.
    Hint,
    Min {
        signed: bool,
    },
    Max {
        signed: bool,
    },
    Trap,
}

use Intrinsic::*;

/// Each name without `llvm.`, with its number of arguments in the release that has the fewest. The first match counts.
const NAMES: &[(&str, Option<Intrinsic>, usize)] = &[
    ("ptrmask", Some(PtrMask), 2),
    ("memcpy.element", None, 0),
    ("memmove.element", None, 0),
    ("memset.element", None, 0),
    ("memcpy.inline", Some(MemCpy { inline: true }), 4),
    ("memcpy", Some(MemCpy { inline: false }), 4),
    ("memmove", Some(MemMove), 4),
    ("memset.inline", Some(MemSet { inline: true }), 4),
    ("memset", Some(MemSet { inline: false }), 4),
    ("masked.load", Some(MaskedLoad), 3),
    ("masked.store", Some(MaskedStore), 3),
    ("masked.gather", Some(Gather), 3),
    ("masked.scatter", Some(Scatter), 3),
    ("assume", Some(Assume), 1),
    ("lifetime.start", Some(Lifetime { start: true }), 1),
    ("lifetime.end", Some(Lifetime { start: false }), 1),
    ("objectsize", Some(CompileTimeQuery), 4),
    ("is.constant", Some(CompileTimeQuery), 1),
    ("launder.invariant.group", Some(Identity), 1),
    ("strip.invariant.group", Some(Identity), 1),
    ("expect", Some(Identity), 2),
    ("prefetch", Some(Hint), 4),
    ("fake.use", Some(Hint), 0),
    ("dbg", Some(Hint), 0),
    ("donothing", Some(Hint), 0),
    ("experimental.noalias.scope.decl", Some(Hint), 0),
    ("smin", Some(Min { signed: true }), 2),
    ("umin", Some(Min { signed: false }), 2),
    ("smax", Some(Max { signed: true }), 2),
    ("umax", Some(Max { signed: false }), 2),
    ("trap", Some(Trap), 0),
];

fn entry(name: &str) -> Option<&'static (&'static str, Option<Intrinsic>, usize)> {
    let rest = name.strip_prefix("llvm.")?;
    let names_it = |stem: &str| rest.strip_prefix(stem).is_some_and(|tail| tail.is_empty() || tail.starts_with('.'));
    NAMES.iter().find(|(stem, ..)| names_it(stem))
}

impl Intrinsic {
    pub fn named(name: &str) -> Option<Self> {
        entry(name)?.1
    }

    /// The fewest arguments that a call of `name` can have.
    pub(super) fn fewest_arguments(name: &str) -> usize {
        entry(name).map_or(0, |(.., arguments)| *arguments)
    }

    pub fn is_bulk_memory(self) -> bool {
        matches!(self, MemCpy { .. } | MemMove | MemSet { .. })
    }

    pub(super) fn addresses(self) -> &'static [usize] {
        match self {
            MemCpy { .. } | MemMove => &[0, 1],
            MemSet { .. } | MaskedLoad | Gather => &[0],
            MaskedStore | Scatter => &[1],
            _ => &[],
        }
    }
}

/// The parts of an intrinsic's name, without those such as `p3` and `v2p0` that change with its pointers' spaces.
pub fn parts_but_pointers(name: &str) -> impl Iterator<Item = &str> {
    name.split(['.']).filter(|part| pointer_in_name(part).is_none())
}

/// The type that a part of a name stands for, if that is a pointer or a vector of them.
fn pointer_in_name(part: &str) -> Option<Type> {
    let (vector, space) = part.split_once('p')?;
    let len = if vector.is_empty() { None } else { Some(vector.strip_prefix('v')?.parse().ok()?) };
    Some(Type::Ptr(space.parse().ok()?).repeated(len))
}

/// An intrinsic's name, once `map` has changed the pointers that it is overloaded on.
pub(super) fn remangled(name: &str, map: impl Fn(&Type) -> Type) -> SmolStr {
    let new = |part: &str| pointer_in_name(part).map_or(part.into(), |ty| mangled_type(&map(&ty)));
    name.split('.').map(new).collect::<Vec<_>>().join(".").into()
}

/// The name that [`parts_but_pointers`] make.
pub fn without_pointer_mangling(name: &str) -> SmolStr {
    parts_but_pointers(name).flat_map(|part| [".", part]).skip(1).collect()
}

/// The name of the variant of `llvm.{stem}` that is overloaded on `types`.
pub fn mangled(stem: &str, types: &[&Type]) -> SmolStr {
    types.iter().fold(format_smolstr!("llvm.{stem}"), |name, ty| format_smolstr!("{name}.{}", mangled_type(ty)))
}

fn mangled_type(ty: &Type) -> SmolStr {
    match ty {
        Type::Ptr(space) => format_smolstr!("p{space}"),
        Type::Vector(len, element) => format_smolstr!("v{len}{}", mangled_type(element)),
        Type::Float(Float::Bfloat) => "bf16".into(),
        Type::Float(float) => format_smolstr!("f{}", float.bits()),
        other => other.to_smolstr(),
    }
}
