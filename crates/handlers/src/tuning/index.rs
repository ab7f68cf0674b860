//! Finds related patterns in a long list without comparing every pair, so that `lint` and `import` stay linear.
//!
//! Each index gives candidates: a superset of the answer, as positions in the list. The caller makes the exact test.

use std::collections::{BTreeMap, HashMap};
use std::ops::Bound;

/// The bytes in a key of a [`CoverIndex`].
const KEY_LENGTH: usize = 4;

/// Finds the patterns that may match everything that a given pattern matches.
///
/// Such a pattern's literal text must all occur in the given one. So each pattern is filed under four of its literal
/// bytes, the four that are rarest so far: `tool123 *` under `l123`, say. A lookup tries every four bytes in a row.
#[derive(Default)]
pub(super) struct CoverIndex<'p> {
    keyed: HashMap<&'p [u8], Vec<usize>>,
    /// The patterns with too little literal text for a key, such as `*.c`.
    unkeyed: Vec<usize>,
}

impl<'p> CoverIndex<'p> {
    pub(super) fn new(patterns: impl IntoIterator<Item = &'p str>) -> Self {
        let mut index = Self::default();
        for (position, pattern) in patterns.into_iter().enumerate() {
            // A final ` *` may match nothing, so its space is not literal.
            let runs = pattern.strip_suffix(" *").unwrap_or(pattern).split(['*', '?']);
            let keys = runs.flat_map(|run| run.as_bytes().windows(KEY_LENGTH));
            match keys.min_by_key(|key| index.keyed.get(key).map_or(0, Vec::len)) {
                Some(key) => index.keyed.entry(key).or_default().push(position),
                None => index.unkeyed.push(position),
            }
        }
        index
    }

    /// The candidates for covering `narrow`, in order.
    pub(super) fn candidates(&self, narrow: &str) -> Vec<usize> {
        let keyed = narrow.as_bytes().windows(KEY_LENGTH).filter_map(|key| self.keyed.get(key));
        let mut found: Vec<usize> = keyed.flatten().chain(&self.unkeyed).copied().collect();
        found.sort_unstable();
        found.dedup();
        found
    }
}

/// Finds the patterns that may match some call together with a given pattern.
///
/// Each is filed under the text that its matches must start with. Two patterns can share a call only if one's start is
/// a prefix of the other's: `git ` and `git push ` can, `git push ` and `git pull ` cannot.
#[derive(Default)]
pub(super) struct PrefixIndex(BTreeMap<String, Vec<usize>>);

impl PrefixIndex {
    pub(super) fn insert(&mut self, start: String, position: usize) {
        self.0.entry(start).or_default().push(position);
    }

    /// The positions of all that are filed under a prefix of `start`, or under something that begins with it.
    pub(super) fn candidates(&self, start: String) -> impl Iterator<Item = usize> {
        let shorter: Vec<_> = start.char_indices().filter_map(|(end, _)| self.0.get(&start[..end])).collect();
        let from_start = self.0.range::<str, _>((Bound::Included(&*start), Bound::Unbounded));
        let longer = from_start.take_while(move |(key, _)| key.starts_with(&start)).map(|(_, positions)| positions);
        shorter.into_iter().chain(longer).flatten().copied()
    }
}

#[cfg(test)]
mod tests {
    use toolgate_domain::wildcard::includes;

    use super::*;

    #[test]
    fn every_pattern_that_covers_another_is_a_candidate() {
        let patterns = [
            "*",
            "git",
            "git *",
            "git*",
            "git push",
            "git push *",
            "git p?sh *",
            "* --force",
            "git push --force",
            "*.env",
            "a/*.env",
            "é*é",
        ];
        let index = CoverIndex::new(patterns);
        for narrow in patterns {
            let covers = |at: &usize| includes(patterns[*at], narrow);
            let found: Vec<usize> = index.candidates(narrow).into_iter().filter(covers).collect();
            assert_eq!(found, (0..patterns.len()).filter(covers).collect::<Vec<_>>(), "{narrow}");
        }
    }

    #[test]
    fn a_lookup_among_many_similar_patterns_gives_few_candidates() {
        let patterns: Vec<String> = (0..5000).map(|number| format!("tool{number} run *")).collect();
        assert!(CoverIndex::new(patterns.iter().map(String::as_str)).candidates("tool4321 run x").len() < 50);
        let mut index = PrefixIndex::default();
        ["", "git ", "git pull ", "git push ", "git push origin ", "go "]
            .into_iter()
            .zip(0..)
            .for_each(|(start, at)| index.insert(start.into(), at));
        assert_eq!(index.candidates("git push ".into()).collect::<Vec<_>>(), [0, 1, 3, 4]);
    }
}
