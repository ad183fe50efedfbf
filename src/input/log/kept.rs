//! A store of bounded size, in which a later item takes the place of an earlier one like it.

use std::hash::{BuildHasher, Hash};

use crate::model::Map;

/// What an item costs beside its text: its struct, its slot and its small allocations.
const OVERHEAD: usize = 700;

pub struct Kept<T> {
    slots: Map<u64, Slot<T>>,
    budget: usize,
    used: usize,
    pub dropped: usize,
}

struct Slot<T> {
    item: T,
    rank: Rank,
    size: usize,
    repeats: usize,
}

/// What goes first when the store is full: routine items before faults, and the old before the new.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank {
    pub is_fault: bool,
    pub line: usize,
}

impl<T> Kept<T> {
    pub fn new(budget: usize) -> Self {
        Self { slots: Map::default(), budget, used: 0, dropped: 0 }
    }

    /// Items with equal `likeness` have the same key.
    pub fn key(&self, likeness: impl Hash) -> u64 {
        self.slots.hasher().hash_one(likeness)
    }

    pub fn put(&mut self, key: u64, item: T, rank: Rank, text_size: usize) {
        let mut slot = Slot { item, rank, size: text_size + OVERHEAD, repeats: 0 };
        if let Some(earlier) = self.slots.remove(&key) {
            self.used -= earlier.size;
            let repeats = earlier.repeats + 1;
            slot = Slot { repeats, ..if earlier.rank.line > rank.line { earlier } else { slot } };
        }
        self.used += slot.size;
        self.slots.insert(key, slot);
        if self.used > self.budget {
            self.make_room();
        }
    }

    /// Frees a quarter at once, so that the sorting is rare.
    fn make_room(&mut self) {
        let mut order: Vec<(Rank, u64)> = self.slots.iter().map(|(key, slot)| (slot.rank, *key)).collect();
        order.sort_unstable();
        for (_, key) in order {
            if self.used <= self.budget / 4 * 3 {
                break;
            }
            self.used -= self.slots.remove(&key).map_or(0, |slot| slot.size);
            self.dropped += 1;
        }
    }

    /// The items in the order of the log, each with the number that it replaced.
    pub fn into_items(self) -> impl Iterator<Item = (T, usize)> {
        let mut slots: Vec<Slot<T>> = self.slots.into_values().collect();
        slots.sort_by_key(|slot| (slot.rank.line, slot.rank.is_fault));
        slots.into_iter().map(|slot| (slot.item, slot.repeats))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_old_fault_outlives_newer_routine_items() {
        let mut kept = Kept::new(OVERHEAD * 8);
        for line in 0..100 {
            kept.put(kept.key(line), line, Rank { is_fault: line == 3, line }, 0);
        }
        let dropped = kept.dropped;
        let items: Vec<usize> = kept.into_items().map(|(item, _)| item).collect();
        assert_eq!((items.first(), items.last()), (Some(&3), Some(&99)));
        assert_eq!(items.len() + dropped, 100);
    }
}
