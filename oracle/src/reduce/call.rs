//! Strips a call of candidates, arguments and flags, and moves it to the first language and target where it still fails.

use itertools::{Itertools, iproduct};

use super::Shrink;
use super::probe::{modes_up_to, rank, spaces_to_try};
use crate::findings::Triggered;
use crate::model::builtins::signatures;
use crate::source::{Argument, Call, Callee, Context, Cv, Library, Mode, Object, OverloadSet, Passing, Shape, Shown};

/// Each copy of `list` that lacks one item.
fn with_one_less<T: Clone>(list: &[T]) -> impl Iterator<Item = Vec<T>> {
    (0..list.len()).map(|index| [&list[..index], &list[index + 1..]].concat())
}

impl OverloadSet {
    fn simpler(&self, mode: Mode) -> Vec<Self> {
        let mut sets =
            with_one_less(&self.candidates).map(|candidates| Self { candidates, ..self.clone() }).collect_vec();
        for position in 0..self.arguments.len() {
            let keep = |list: &Vec<Object>| vec![list[position.min(list.len() - 1)]];
            let candidates = self.candidates.iter().map(keep).unique().collect();
            sets.push(Self { candidates, arguments: keep(&self.arguments), ..*self });
        }
        sets.push(Self { passing: Passing::Pointer, ..self.clone() });
        sets.extend(self.with_a_detail_less().map(|(_, set)| set));
        // A candidate that only makes the function overloaded need share nothing with the others.
        let filler = vec![Object::new(mode.language.pointee_space(), Shape::Int); 2];
        for candidates in with_one_less(&self.candidates) {
            sets.push(Self { candidates: [candidates, vec![filler.clone()]].concat(), ..self.clone() });
        }
        let spaces = spaces_to_try(mode, std::iter::empty());
        for old in self.objects().unique() {
            let earlier = spaces.iter().filter(|space| rank(mode, **space) < rank(mode, old.space));
            let shapes =
                [Shape::Int, Shape::Void, Shape::Base, Shape::Derived].into_iter().filter(|shape| *shape < old.shape);
            let news = (earlier.map(|space| Object { space: *space, ..old }))
                .chain(shapes.map(|shape| Object { shape, ..old }))
                .chain([Cv::empty(), Cv::CONST].into_iter().filter(|cv| *cv < old.cv).map(|cv| Object { cv, ..old }));
            sets.extend(news.map(|new| {
                self.with_each(|object| {
                    if *object == old {
                        *object = new
                    }
                })
            }));
        }
        sets
    }

    /// The set with each way to rename its spaces to the first few of `mode`.
    fn moved_to(&self, mode: Mode) -> Vec<Self> {
        let own = self.objects().flat_map(Object::spaces).unique().collect_vec();
        let renamed = |new: Vec<_>| {
            let rename =
                |space: &mut _| *space = own.iter().position(|old| old == space).map_or(*space, |index| new[index]);
            self.with_each(|object| {
                rename(&mut object.space);
                if let Shape::Pointer(inner) = &mut object.shape {
                    rename(inner);
                }
            })
        };
        let spaces = spaces_to_try(mode, std::iter::empty()).into_iter().take(4);
        spaces.permutations(own.len()).map(renamed).chain([self.clone()]).collect()
    }
}

impl Call {
    fn plainer_contexts(&self) -> Vec<Context> {
        let context = self.context;
        let libraries = context.library.into_iter().flat_map(|library| {
            let [header, fp64, fp16, atomics64] = [false; 4];
            let fewer = [Library { header, ..library }, Library { fp64, ..library }, Library { fp16, ..library }];
            fewer.into_iter().chain([Library { atomics64, ..library }]).map(Some)
        });
        let libraries = [None].into_iter().chain(libraries).map(|library| Context { library, ..context });
        let shown = [Shown::All, Shown::BestLater].into_iter().filter(|shown| *shown < context.shown);
        libraries.chain(shown.map(|shown| Context { shown, ..context })).collect()
    }

    fn simpler_callees(&self) -> Vec<Callee> {
        let Context { mode, library, .. } = self.context;
        match &self.callee {
            Callee::Set(set) => set.simpler(mode).into_iter().map(Callee::Set).collect(),
            Callee::Builtin(name, arguments) => {
                let overloads = signatures(*name, mode.language, library.unwrap_or_default());
                let first = overloads.first().map_or(&[][..], |overload| &overload.parameters);
                // The first overload's types, in this call's spaces.
                let retyped = first.iter().zip(arguments).map(|pair| match pair {
                    (Argument::Pointer(_, cv, data), Argument::Pointer(space, ..)) => {
                        Argument::Pointer(*space, *cv, *data)
                    }
                    (parameter, _) => *parameter,
                });
                let lists = [retyped.collect()].into_iter().chain(with_one_less(arguments));
                lists.map(|arguments| Callee::Builtin(*name, arguments)).collect()
            }
        }
    }
}

impl Shrink for Call {
    type Edit = Self;

    fn edits(&self) -> Vec<Self> {
        let with_context = |context| Self { context, callee: self.callee.clone() };
        let simpler = self.simpler_callees().into_iter().map(|callee| Self { context: self.context, callee });
        let moved = modes_up_to(self.context.mode).filter(|mode| *mode != self.context.mode).flat_map(|mode| {
            let callees = match &self.callee {
                Callee::Set(set) => set.moved_to(mode).into_iter().map(Callee::Set).collect(),
                builtin => vec![builtin.clone()],
            };
            iproduct!([Context { mode, ..self.context }], callees).map(|(context, callee)| Self { context, callee })
        });
        let edits = self.plainer_contexts().into_iter().map(with_context).chain(simpler).chain(moved);
        edits.filter(|call| call != self && call.is_well_formed()).collect()
    }

    /// No step adds a feature, which keeps a reduction from sliding to another bug.
    fn edited(&self, edit: &Self) -> Option<Self> {
        let features = self.features();
        edit.features().iter().all(|feature| features.contains(feature)).then(|| edit.clone())
    }
}
