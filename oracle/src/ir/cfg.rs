//! Predecessors, reachability and dominance, by the iterative method of Cooper, Harvey and Kennedy.

use std::cell::OnceCell;

use smallvec::SmallVec;

use super::{BlockId, Function};

const UNREACHABLE: u32 = u32::MAX;

pub struct Cfg {
    /// A block is listed once for each edge from it.
    predecessors: Vec<SmallVec<[BlockId; 4]>>,
    /// The reachable blocks, each before all that it dominates.
    pub order: Vec<BlockId>,
    /// Each block's place in `order`.
    rank: Vec<u32>,
    /// By rank, the ranks in a walk of the dominator tree that the block's subtree spans.
    subtree: OnceCell<Vec<std::ops::Range<u32>>>,
}

impl Cfg {
    pub fn of(function: &Function) -> Self {
        let successors = |block: BlockId| function.blocks[block as usize].successors();
        let mut predecessors = vec![SmallVec::new(); function.blocks.len()];
        for block in 0..function.blocks.len() as BlockId {
            successors(block).iter().for_each(|&successor| predecessors[successor as usize].push(block));
        }
        let mut rank = vec![UNREACHABLE; function.blocks.len()];
        let mut order = Vec::with_capacity(rank.len());
        let mut stack = vec![(0, successors(0).iter())];
        rank[0] = 0;
        while let Some((block, rest)) = stack.last_mut() {
            if let Some(&next) = rest.find(|&&next| rank[next as usize] == UNREACHABLE) {
                rank[next as usize] = 0;
                stack.push((next, successors(next).iter()));
            } else {
                order.push(*block);
                stack.pop();
            }
        }
        order.reverse();
        (0..).zip(&order).for_each(|(place, &block)| rank[block as usize] = place);
        Self { predecessors, order, rank, subtree: OnceCell::new() }
    }

    /// By rank.
    fn immediate_dominators(&self) -> Vec<u32> {
        let mut parents = vec![UNREACHABLE; self.order.len()];
        parents[0] = 0;
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for (place, &block) in self.order.iter().enumerate().skip(1) {
                let ranks = self.predecessors(block).iter().map(|&from| self.rank[from as usize]);
                let settled = ranks.filter(|&rank| rank != UNREACHABLE && parents[rank as usize] != UNREACHABLE);
                let common = settled.reduce(|mut a, mut b| {
                    while a != b {
                        (a, b) = (parents[a.max(b) as usize], a.min(b));
                    }
                    a
                });
                let common = common.unwrap_or(0);
                changed |= std::mem::replace(&mut parents[place], common) != common;
            }
        }
        parents
    }

    /// The blocks in `order`, then the unreachable ones.
    pub fn all_blocks(&self) -> impl Iterator<Item = BlockId> {
        self.order.iter().copied().chain((0..self.rank.len() as BlockId).filter(|block| !self.is_reachable(*block)))
    }

    pub fn predecessors(&self, block: BlockId) -> &[BlockId] {
        &self.predecessors[block as usize]
    }

    pub fn is_reachable(&self, block: BlockId) -> bool {
        self.rank[block as usize] != UNREACHABLE
    }

    /// Whether the edge goes back in `order`, as one edge of every cycle does.
    pub fn is_retreating(&self, from: BlockId, to: BlockId) -> bool {
        self.is_reachable(from) && self.rank[to as usize] <= self.rank[from as usize]
    }

    /// As in LLVM, a block dominates itself, and every block dominates an unreachable one.
    pub fn dominates(&self, above: BlockId, below: BlockId) -> bool {
        let subtree = self.subtree.get_or_init(|| subtrees(&self.immediate_dominators()));
        let span = |block: BlockId| subtree.get(self.rank[block as usize] as usize);
        span(below).is_none_or(|below| span(above).is_some_and(|above| above.contains(&below.start)))
    }

    /// Whether every path to `below` takes the one edge from `from` to `to`.
    pub fn edge_dominates(&self, from: BlockId, to: BlockId, below: BlockId) -> bool {
        let mut entries = self.predecessors(to).iter().filter(|&&other| other == from || !self.dominates(to, other));
        !self.is_reachable(below) || (self.dominates(to, below) && entries.nth(1).is_none())
    }
}

/// Numbers a tree in which each parent comes before its children, so that a subtree is a range.
fn subtrees(parents: &[u32]) -> Vec<std::ops::Range<u32>> {
    let mut sizes = vec![1; parents.len()];
    (1..parents.len()).rev().for_each(|node| sizes[parents[node] as usize] += sizes[node]);
    let mut spans = vec![0..1; parents.len()];
    for (node, &parent) in parents.iter().enumerate().skip(1) {
        let start = spans[parent as usize].end;
        spans[parent as usize].end += sizes[node];
        spans[node] = start..start + 1;
    }
    spans
}
