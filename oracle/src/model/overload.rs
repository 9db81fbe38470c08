//! Which overload a call chooses, and the notes that explain a call that fits none.
//!
//! Spaces rank like C++'s qualifiers: of two conversions that are otherwise alike, the better is the one whose
//! qualifiers the other's include. Calls that only a conversion between numbers or unrelated pointers would let through
//! are left open, as their ranking has nothing to do with spaces.

use itertools::Itertools;

use super::Release;
use super::builtins::{self, Signature};
use super::construct::{Open, are_one_signature, has_rules_for, inner_spaces_differ, pointee_converts};
use super::superset::Relation;
use crate::source::{
    Argument, Builtin, Call, Callee, Context, Cv, Data, Notes, Object, OverloadSet, Passing, Resolution, Scalar, Shape,
    Shown,
};

const DOUBTFUL: Open = "a conversion that has nothing to do with spaces may decide";

/// How a candidate takes an argument, or all of them. A candidate is as good as its first misfit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Fit {
    Good,
    Doubtful,
    /// The space alone is wrong.
    Space,
    /// It would lose `const` or `volatile`, and nothing else is wrong.
    Qualifier,
    Type,
    Arity,
}

impl Fit {
    fn of_list<T: Copy>(parameters: &[T], arguments: &[T], fit: impl Fn(T, T) -> Self) -> Self {
        if parameters.len() != arguments.len() {
            return Self::Arity;
        }
        let fits = || parameters.iter().zip(arguments).map(|(parameter, argument)| fit(*parameter, *argument));
        let misfit = fits().find(|fit| !matches!(fit, Self::Good | Self::Doubtful));
        misfit.or_else(|| fits().find(|fit| *fit == Self::Doubtful)).unwrap_or(Self::Good)
    }
}

pub fn resolve(call: &Call, release: Release) -> Result<Resolution, Open> {
    let context = call.context;
    if !call.exists_in(release) {
        return Err("this release cannot spell the call");
    }
    if !call.spaces().into_iter().all(|space| has_rules_for(context.mode.language, space, release)) {
        return Err("the language has no rules for one of the spaces");
    }
    let resolver = Resolver { context, relation: Relation { triple: context.mode.triple, release } };
    match &call.callee {
        Callee::Set(set) => resolver.set(set),
        Callee::Builtin(builtin, arguments) => resolver.builtin(*builtin, arguments),
    }
}

struct Resolver {
    context: Context,
    relation: Relation,
}

impl Resolver {
    /// How a pointer fits, given whether its pointee is the same type and whether it would convert without spaces.
    fn pointer_fit(&self, (to, from): (Object, Object), same_type: bool, converts: bool) -> Fit {
        match (self.relation.contains(to.space, from.space), converts) {
            (true, true) => Fit::Good,
            // C lets any pointer through with a warning.
            (true, false) if !self.context.mode.language.is_cxx() => Fit::Doubtful,
            (true, false) if same_type => Fit::Qualifier,
            (false, true) if same_type => Fit::Space,
            _ => Fit::Type,
        }
    }

    fn set(&self, set: &OverloadSet) -> Result<Resolution, Open> {
        let language = self.context.mode.language;
        let same = |(a, b): (&Vec<Object>, &Vec<Object>)| {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| are_one_signature(*a, *b))
        };
        if set.candidates.iter().array_combinations().any(|[a, b]| same((a, b))) {
            return Err("two candidates are one function");
        }
        let fit = |to: Object, from: Object| {
            let may_copy = set.passing == Passing::Reference && to.cv == Cv::CONST && !to.shape.is_class();
            match to.shape == from.shape {
                false if may_copy => Fit::Doubtful,
                false if inner_spaces_differ(to, from) => Fit::Type,
                same_type => self.pointer_fit((to, from), same_type, pointee_converts(language, to, from)),
            }
        };
        let fits = set.candidates.iter().map(|candidate| Fit::of_list(candidate, &set.arguments, fit)).collect_vec();
        let from_void = !language.is_cxx() && set.arguments.iter().any(|argument| argument.shape == Shape::Void);
        let keeps_void = |index: &usize| {
            set.candidates[*index]
                .iter()
                .zip(&set.arguments)
                .all(|(to, from)| from.shape != Shape::Void || to.shape == Shape::Void)
        };
        let viable = fits.iter().positions(|fit| *fit == Fit::Good).collect_vec();
        if fits.contains(&Fit::Doubtful) || from_void && !viable.iter().all(keeps_void) {
            return Err(DOUBTFUL);
        }
        if viable.is_empty() {
            let lost = if set.passing == Passing::Method { "is not marked" } else { "would lose" };
            return Ok(Resolution::NoMatch(self.notes(&fits, true, lost)));
        }
        let beats = |a: usize, b: usize| {
            let each = || itertools::izip!(&set.arguments, &set.candidates[a], &set.candidates[b]);
            each().any(|(from, a, b)| self.is_better(*from, *a, *b))
                && !each().any(|(from, a, b)| self.is_better(*from, *b, *a))
        };
        let best = viable.iter().find(|a| viable.iter().all(|b| *a == b || beats(**a, *b)));
        Ok(best.map_or(Resolution::Ambiguous, |index| Resolution::Candidate(*index)))
    }

    /// Whether converting `from` to `a` is better than converting it to `b`.
    fn is_better(&self, from: Object, a: Object, b: Object) -> bool {
        let distance = |to: Object| if to.shape == from.shape { 0 } else { 1 + u8::from(to.shape == Shape::Void) };
        let includes = |outer: Object, inner: Object| {
            outer.cv.contains(inner.cv) && self.relation.contains(outer.space, inner.space)
        };
        let adds_nothing = |to: Object| (to.space, to.cv) == (from.space, from.cv);
        if a.shape != b.shape {
            return distance(a) < distance(b);
        }
        a != b && (adds_nothing(a) || includes(b, a) && !includes(a, b))
    }

    fn builtin(&self, builtin: Builtin, arguments: &[Argument]) -> Result<Resolution, Open> {
        let (language, library) = (self.context.mode.language, self.context.library.unwrap_or_default());
        let exists = |argument: &Argument| match *argument {
            Argument::Pointer(_, _, Data::Number(Scalar::Half, 1)) => true,
            Argument::Value(data) | Argument::Pointer(_, _, data) => builtins::exists(data, language, library),
        };
        let signatures = builtins::signatures(builtin, language, library);
        if signatures.is_empty() || !arguments.iter().all(exists) {
            return Err("the language lacks the function or a type");
        }
        let fit = |to, from| match (to, from) {
            _ if to == from => Fit::Good,
            (Argument::Value(Data::Number(..)), Argument::Value(Data::Number(_, 1))) => Fit::Doubtful,
            (Argument::Pointer(to_space, to_cv, to), Argument::Pointer(from_space, from_cv, from)) => {
                let sides = (Object::new(to_space, Shape::Int), Object::new(from_space, Shape::Int));
                self.pointer_fit(sides, to == from, to == from && to_cv.contains(from_cv))
            }
            _ => Fit::Type,
        };
        let fits = signatures.iter().map(|signature| Fit::of_list(&signature.parameters, arguments, fit)).collect_vec();
        match fits.iter().zip(&signatures).find(|(fit, _)| **fit == Fit::Good) {
            Some((_, Signature { result, .. })) => Ok(Resolution::Returns(*result)),
            None if fits.contains(&Fit::Doubtful) => Err(DOUBTFUL),
            None if fits.len() == 1 && !language.is_cxx() => Ok(Resolution::Refused),
            None => Ok(Resolution::NoMatch(self.notes(&fits, library.header, "would lose"))),
        }
    }

    /// A function that has a declaration in the source always gets a note. One of `-fdeclare-opencl-builtins` gets one
    /// only for a failed conversion (llvm review D125401), though it counts towards the limit either way.
    fn notes(&self, fits: &[Fit], declared: bool, lost_qualifier: &'static str) -> Notes {
        let limit = match self.context.shown {
            Shown::All => usize::MAX,
            Shown::BestFirst => 32,
            Shown::BestLater => 4,
        };
        let count = |wanted| fits.iter().filter(|fit| **fit == wanted).count();
        let arity = if declared { count(Fit::Arity) } else { 0 };
        let noted = fits.len() - count(Fit::Arity) + arity;
        let notes = match fits.len().checked_sub(limit).filter(|omitted| *omitted > 0) {
            // Failed conversions are listed first.
            Some(omitted) => {
                vec![(format!("remaining {omitted} candidate").into(), 1), ("not viable".into(), noted.min(limit))]
            }
            None => vec![
                ("address space".into(), count(Fit::Space)),
                (lost_qualifier.into(), count(Fit::Qualifier)),
                ("requires".into(), arity),
                ("not viable".into(), count(Fit::Type)),
            ],
        };
        notes.into_iter().filter(|(_, count)| *count > 0).collect()
    }
}
