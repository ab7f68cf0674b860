//! Removes duplicates, so that what the analysis finds twice is checked once.

use std::hash::Hash;

use foldhash::{HashSet, HashSetExt};

/// Keeps the first of each set of equal items, in order.
pub(crate) fn without_repeats<T: Eq + Hash>(mut items: Vec<T>) -> Vec<T> {
    if items.len() > 1 {
        let mut seen = HashSet::with_capacity(items.len());
        let mut is_first = items.iter().map(|item| seen.insert(item)).collect::<Vec<_>>().into_iter();
        items.retain(|_| is_first.next().unwrap_or(true));
    }
    items
}
