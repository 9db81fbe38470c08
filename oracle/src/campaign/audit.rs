//! Chooses the few old hits that are reduced all the same, to see whether they really are the bugs that they count as.
//!
//! It goes by the number of cases and not by the clock, so that one seed gives the same findings on any machine.

use rustc_hash::FxHashMap;

/// One part in this many of a campaign's work goes to it.
const SHARE: u64 = 64;

#[derive(Default)]
pub struct Auditor {
    /// In cases' worth of work.
    spent: u64,
    /// By bug.
    audits: FxHashMap<usize, u64>,
}

impl Auditor {
    /// Which of `samples`, each a bug and the cost of reducing its hit, to reduce after `cases` in all. Bugs take turns, but
    /// for those that would cost more than all audits so far may.
    pub fn choose(&mut self, cases: u64, samples: impl Iterator<Item = (usize, u64)>) -> Option<usize> {
        let allowance = cases / SHARE;
        let affordable = samples.enumerate().filter(|(_, (_, cost))| self.spent < allowance && *cost <= allowance);
        let (index, (bug, cost)) = affordable.min_by_key(|(_, (bug, _))| self.audits.get(bug).copied())?;
        *self.audits.entry(bug).or_default() += 1;
        self.spent += cost;
        Some(index)
    }
}
