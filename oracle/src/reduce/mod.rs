//! Makes a failing case minimal, by greedy descent over the edits that the case itself offers.
//!
//! The result is a local minimum: no single edit keeps the failure and its signature. It is deterministic.

mod call;
mod ir;
mod ir_weight;
mod probe;

use std::hash::{BuildHasher, Hash};

use anyhow::Result;
use rustc_hash::{FxBuildHasher, FxHashSet};

pub use self::ir::plainer_pipelines;
use crate::judge::{Failure, Kind};

/// The most candidates that go to the compiler at once.
const WIDEST_BATCH: usize = 64;

/// A case that can be made simpler.
pub trait Shrink: Sized + Hash {
    type Edit;

    /// The edits to try, boldest first. Each makes the case simpler or more canonical, so that variants of one bug end
    /// in one form. No chain of them may be endless.
    fn edits(&self) -> Vec<Self::Edit>;

    /// The edited case, unless it would be invalid.
    fn edited(&self, edit: &Self::Edit) -> Option<Self>;
}

/// Reduces `case`, which fails with `failure`. `test` says how each of some candidates fails, if it does.
pub fn reduce<C: Shrink>(
    mut case: C,
    mut failure: Failure,
    mut test: impl FnMut(&[C]) -> Result<Vec<Option<Failure>>>,
) -> Result<(C, Failure)> {
    let mut tried = FxHashSet::from_iter([FxBuildHasher.hash_one(&case)]);
    let mut edits = case.edits();
    let (mut next, mut width, mut progressed) = (0, 1, false);
    loop {
        let (positions, mut candidates): (Vec<usize>, Vec<C>) = (next..edits.len())
            .filter_map(|position| Some((position, case.edited(&edits[position])?)))
            .filter(|(_, candidate)| !tried.contains(&FxBuildHasher.hash_one(candidate)))
            .take(width)
            .unzip();
        let Some(last) = positions.last() else {
            if !progressed {
                return Ok((case, failure));
            }
            (next, progressed) = (0, false);
            continue;
        };
        let mut kept = None;
        for (index, outcome) in test(&candidates)?.into_iter().enumerate() {
            let is_good = |new: &Failure| is_as_good(new, &failure);
            // A batch is not verified first, and its cases share constants.
            let alone = if candidates.len() > 1 && outcome.as_ref().is_some_and(is_good) {
                test(&candidates[index..=index])?.pop().flatten()
            } else {
                outcome
            };
            if let Some(new) = alone.filter(is_good) {
                kept = Some((index, new));
                break;
            }
        }
        let settled = kept.as_ref().map_or(candidates.len(), |(index, _)| index + 1);
        tried.extend(candidates[..settled].iter().map(|candidate| FxBuildHasher.hash_one(candidate)));
        match kept {
            Some((index, new)) => {
                (case, failure) = (candidates.swap_remove(index), new);
                edits = case.edits();
                (next, width, progressed) = (positions[index], width.div_ceil(2), true);
            }
            // A batch costs little more than one case, but all of it after the first success is wasted.
            // Each hang in a batch is waited for at every step of the search for it.
            None if failure.kind == Kind::Hang => next = last + 1,
            None => (next, width) = (last + 1, (width * 2).min(WIDEST_BATCH)),
        }
    }
}

/// Whether `new` has the signature of `old`, and has not lost a witness. A failure that is contested or has no witness also
/// gives way to a plain miscompile.
fn is_as_good(new: &Failure, old: &Failure) -> bool {
    let was_weaker = old.contested.is_some() || old.kind == Kind::OverInference;
    let is_same = (new.kind, new.signature()) == (old.kind, old.signature());
    is_same || (was_weaker && new.contested.is_none() && new.kind == Kind::Miscompile)
}
