//! The features of a call of an overloaded function. As for probes, targets and particular spaces are none.

use itertools::Itertools;
use smol_str::{SmolStr, ToSmolStr};

use super::probe::{QUALIFIED_SIZED_POINTER, dialect_features, family, is_qualified_sized_pointer};
use super::{CLANG, Feature, Trigger, Triggered};
use crate::judge::Failure;
use crate::source::{
    Builtin, Call, Callee, Context, Cv, Mode, Object, OverloadSet, Passing, Shape, Shown, Space, Triple,
};

/// A bug that stays away from the first target is in how a target is set up, whichever builtin shows it.
const BUILTINS_OF_TARGET: &str = "builtins-of-target";

type Detail = (&'static str, fn(&Object) -> bool, fn(&mut Object));

/// What an object of an overload set may have, most specific first, and how to take it out.
const DETAILS: [Detail; 9] = [
    (QUALIFIED_SIZED_POINTER, is_qualified_sized_pointer, |object| object.shape = Shape::Pointer(Space::Default)),
    ("pointer-size", |object| object.spaces().any(Space::is_pointer_size), |o| *o = plain(*o, Space::Numbered(1))),
    ("as0", |object| object.spaces().contains(&Space::Numbered(0)), |o| *o = plain(*o, Space::Numbered(1))),
    ("array", |object| object.shape == Shape::Array, |object| object.shape = Shape::Int),
    ("nested", |object| matches!(object.shape, Shape::Pointer(_)), |object| object.shape = Shape::Int),
    ("derived", |object| matches!(object.shape, Shape::Derived | Shape::Virtual), |object| object.shape = Shape::Base),
    ("void", |object| object.shape == Shape::Void, |object| object.shape = Shape::Int),
    ("class", |object| object.shape.is_class(), |object| object.shape = Shape::Int),
    ("qualified", |object| !object.cv.is_empty(), |object| object.cv = Cv::empty()),
];

fn plain(object: Object, space: Space) -> Object {
    let shape = if let Shape::Pointer(_) = object.shape { Shape::Pointer(space) } else { object.shape };
    Object { space, shape, ..object }
}

/// Builtins that clang declares together.
fn builtin_family(builtin: Builtin) -> &'static str {
    use Builtin::*;
    match builtin {
        Max => "max",
        Fract | Modf | Sincos | Frexp | LgammaR | Remquo => "math-with-pointer",
        Vload4 | Vstore4 => "vload-vstore",
        VloadHalf | VstoreHalf => "vload-vstore-half",
        AtomicAdd | AtomicCmpxchg | AtomAdd => "legacy-atomics",
        AtomicInit => "atomic-init",
        AsyncWorkGroupCopy | AsyncWorkGroupStridedCopy | Prefetch => "async-copy",
        WaitGroupEvents => "wait-group-events",
    }
}

impl OverloadSet {
    /// The set with each of its objects changed.
    pub fn with_each(&self, change: impl Fn(&mut Object)) -> Self {
        let mut set = self.clone();
        set.candidates.iter_mut().flatten().chain(&mut set.arguments).for_each(change);
        set
    }

    /// The sets that each lack one detail of this one, with its name. Some may not be well formed.
    pub fn with_a_detail_less(&self) -> impl Iterator<Item = (&'static str, Self)> {
        let present = DETAILS.into_iter().filter(|(_, has, _)| self.objects().any(|object| has(&object)));
        present.map(|(name, has, remove)| {
            (
                name,
                self.with_each(|object| {
                    if has(object) {
                        remove(object)
                    }
                }),
            )
        })
    }
}

impl Triggered for Call {
    fn pass(&self) -> &str {
        CLANG
    }

    fn triple(&self) -> SmolStr {
        self.context.mode.triple.to_smolstr()
    }

    /// Most specific first.
    fn features(&self) -> Vec<Feature> {
        let Context { mode, library, shown } = self.context;
        let mut features: Vec<Feature> = match &self.callee {
            Callee::Builtin(name, _) => {
                let header = library.is_some_and(|library| library.header).then_some("header");
                let target = (mode.triple != Triple::Amdgcn).then_some(BUILTINS_OF_TARGET);
                target.into_iter().chain([builtin_family(*name)]).chain(header).map(Feature::new_static).collect()
            }
            Callee::Set(set) => {
                let flags = [
                    (set.passing == Passing::Reference, "reference"),
                    (set.passing == Passing::Method, "method"),
                    (set.arguments.len() > 1, "two-arguments"),
                    (true, "overload-set"),
                    (true, family(mode.language)),
                ];
                let details = set.with_a_detail_less().map(|(name, _)| name);
                details
                    .chain(flags.into_iter().filter(|flag| flag.0).map(|flag| flag.1))
                    .map(Feature::new_static)
                    .collect()
            }
        };
        features.extend(dialect_features(mode.language).iter().copied().map(Feature::new_static));
        features.extend((shown != Shown::All).then(|| "best-only".into()));
        features
    }

    fn trigger(&self, _: &Failure) -> Trigger {
        let mut features = self.features();
        if features[0] == QUALIFIED_SIZED_POINTER || features[0] == BUILTINS_OF_TARGET {
            features.truncate(1);
        }
        Trigger::new(features[0].clone(), features)
    }

    fn without(&self, feature: &str) -> Vec<Self> {
        let with = |set| Self { context: self.context, callee: Callee::Set(set) };
        let closest = match &self.callee {
            Callee::Set(set) => set.with_a_detail_less().find(|(name, _)| *name == feature).map(|(_, set)| with(set)),
            Callee::Builtin(..) if feature == BUILTINS_OF_TARGET => {
                let mode = Mode { triple: Triple::Amdgcn, ..self.context.mode };
                Some(Self { context: Context { mode, ..self.context }, ..self.clone() })
            }
            Callee::Builtin(..) => None,
        };
        closest.into_iter().filter(Self::is_well_formed).chain([Self::plainest(self.context)]).collect()
    }
}
