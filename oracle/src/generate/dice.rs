//! Choices drawn from an [`Unstructured`]. None can fail: once the bytes run out, each gives its first and plainest answer.

use arbitrary::Unstructured;

pub struct Dice<'a>(Unstructured<'a>);

impl<'a> Dice<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self(Unstructured::new(bytes))
    }

    /// A number below `count`, or zero.
    pub fn below(&mut self, count: usize) -> usize {
        self.0.choose_index(count).unwrap_or(0)
    }

    /// False once the bytes run out.
    pub fn one_in(&mut self, count: usize) -> bool {
        self.below(count) + 1 == count
    }

    pub fn word(&mut self) -> u64 {
        self.0.arbitrary().unwrap_or(0)
    }

    /// One of `items`, which must not be empty.
    pub fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())].clone()
    }

    pub fn pick_any<T>(&mut self, mut items: impl Iterator<Item = T> + Clone) -> Option<T> {
        let index = self.below(items.clone().count());
        items.nth(index)
    }

    /// The index of one of `weights`, in proportion to it.
    pub fn weighted(&mut self, mut weights: impl Iterator<Item = usize> + Clone) -> usize {
        let mut left = self.below(weights.clone().sum());
        weights.position(|weight| left.checked_sub(weight).map(|rest| left = rest).is_none()).unwrap_or(0)
    }

    pub fn is_spent(&self) -> bool {
        self.0.is_empty()
    }
}
