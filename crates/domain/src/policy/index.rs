//! Narrows a long list of rules down to the few that could match a value, so that the cost of a check does not grow
//! with the number of rules.
//!
//! Each pattern gets one *key*: a few bytes that every value it matches must contain. `git push *` has its program's name
//! as its key, and `git*` the first two letters. `*/id_rsa` has any four of its literal bytes, such as `_rsa`. To look up
//! `/home/me/.ssh/id_rsa`, every four bytes in a row are tried as a key: `/hom`, `home`, and so on up to `_rsa`.
//! A pattern that has no key, such as `*.c`, is a candidate for every value.

use std::ops::Range;

use super::rule_table::RuleTable;
use crate::surface;

/// Up to this many rules, testing each is as quick as a lookup.
const MAX_UNINDEXED_RULES: usize = 8;

/// The length of a key in a path or a name.
const KEY_LENGTH: usize = 4;

/// What a lookup knows of its value.
#[derive(Debug, Clone, Copy)]
pub(super) enum Query<'q> {
    /// Nothing that an index could use.
    Unindexed,
    /// A command, by every spelling of its program.
    Command(&'q [&'q str]),
    /// A pipeline, which only patterns with `|` match.
    Pipeline,
    /// A path or a variable's name, [folded](crate::fold_name).
    Name(&'q str),
}

/// How the patterns of a surface get their keys.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum IndexKind {
    Commands,
    Names,
}

impl IndexKind {
    pub(super) fn serves(self, query: Query<'_>) -> bool {
        match query {
            Query::Unindexed => false,
            Query::Command(_) | Query::Pipeline => self == Self::Commands,
            Query::Name(_) => self == Self::Names,
        }
    }
}

/// A hash table from keys to rules, with chained buckets.
#[derive(Debug, Clone)]
pub(super) struct RuleIndex {
    /// For each bucket, 1 + the position in `entries` of its first entry, or 0.
    buckets: Vec<u32>,
    entries: Vec<Entry>,
    unkeyed: Vec<usize>,
}

#[derive(Debug, Clone, Copy)]
struct Entry {
    key: u32,
    rule: u32,
    /// The next entry of the bucket, numbered as in `buckets`.
    next: u32,
    /// The length of the chain from here on.
    depth: u32,
}

impl RuleIndex {
    /// The kind of index that a section with this key and this many rules should have, if any.
    pub(super) fn kind_for(section_key: &str, rules: usize) -> Option<IndexKind> {
        match section_key {
            _ if rules <= MAX_UNINDEXED_RULES => None,
            surface::BASH => Some(IndexKind::Commands),
            key if key == surface::ENV || surface::takes_paths(key) => Some(IndexKind::Names),
            _ => None,
        }
    }

    pub(super) fn new(kind: IndexKind, table: &RuleTable, rules: Range<usize>) -> Self {
        let mut index = Self::with_capacity(rules.len());
        for rule in rules {
            index.insert(index.key_of(kind, table, rule), rule);
        }
        index
    }

    pub(super) fn with_capacity(rules: usize) -> Self {
        let buckets = vec![0; (4 * rules).max(2).next_power_of_two()];
        Self { buckets, entries: Vec::with_capacity(rules), unkeyed: Vec::new() }
    }

    /// The key that a rule should get here. A preset's was chosen when toolgate was built.
    pub(super) fn key_of(&self, kind: IndexKind, table: &RuleTable, rule: usize) -> Option<u32> {
        table.compiled(rule).map_or_else(|| self.choose_key(kind, table.outline(rule).0), |it| it.key)
    }

    fn choose_key(&self, kind: IndexKind, pattern: &str) -> Option<u32> {
        match kind {
            IndexKind::Commands => command_key(pattern),
            IndexKind::Names => self.least_used_key(pattern),
        }
    }

    /// Appends to `found` the rules that could match `query`. One may come twice.
    pub(super) fn find(&self, query: Query<'_>, found: &mut Vec<usize>) {
        found.extend(&self.unkeyed);
        match query {
            Query::Unindexed => found.extend(self.entries.iter().map(|entry| entry.rule as usize)),
            Query::Pipeline => {}
            Query::Command(programs) => {
                let starts = programs.iter().filter_map(|program| first_two_bytes(program));
                let keys = starts.chain(programs.iter().map(|program| hash(first_word(program))));
                let mut previous = None;
                keys.filter(|&key| previous.replace(key) != Some(key)).for_each(|key| self.find_key(key, found));
            }
            Query::Name(name) => {
                name.as_bytes().array_windows().for_each(|&key| self.find_key(u32::from_le_bytes(key), found));
            }
        }
    }

    fn find_key(&self, key: u32, found: &mut Vec<usize>) {
        let mut next = self.entry(self.buckets[self.bucket_of(key)]);
        while let Some(entry) = next {
            if entry.key == key {
                found.push(entry.rule as usize);
            }
            next = self.entry(entry.next);
        }
    }

    fn entry(&self, number: u32) -> Option<&Entry> {
        self.entries.get(number.checked_sub(1)? as usize)
    }

    fn bucket_of(&self, key: u32) -> usize {
        // Fibonacci hashing: the high bits of the product depend on every byte of the key.
        (key.wrapping_mul(0x9e37_79b9) >> (u32::BITS - self.buckets.len().ilog2())) as usize
    }

    fn depth_at(&self, key: u32) -> u32 {
        self.entry(self.buckets[self.bucket_of(key)]).map_or(0, |entry| entry.depth)
    }

    pub(super) fn insert(&mut self, key: Option<u32>, rule: usize) {
        let Some(key) = key else { return self.unkeyed.push(rule) };
        let bucket = self.bucket_of(key);
        self.entries.push(Entry { key, rule: rule as u32, next: self.buckets[bucket], depth: self.depth_at(key) + 1 });
        self.buckets[bucket] = self.entries.len() as u32;
    }

    /// Of the keys that a path's or a name's pattern could have, the one that it shares with the fewest others. So
    /// `data/1234/*` is told from a thousand like it by `1234`.
    fn least_used_key(&self, pattern: &str) -> Option<u32> {
        // The path need not contain `~` or `$HOME`, nor a name that `..` takes back. Other letters than ASCII's have
        // several forms.
        let literal = if pattern.starts_with(['~', '$']) { pattern.split_once('/')?.1 } else { pattern };
        if !literal.is_ascii() || literal.as_bytes().array_windows().any(|pair| pair == b"..") {
            return None;
        }
        let mut best: Option<(u32, u32)> = None;
        // A final ` *` may match nothing.
        for run in literal.as_bytes().rsplit(|byte| matches!(byte, b'*' | b'?' | b' ')) {
            for bytes in run.array_windows::<KEY_LENGTH>().rev().filter(|bytes| has_only_plain_slashes(bytes)) {
                let key = u32::from_le_bytes(bytes.map(|byte| byte.to_ascii_lowercase()));
                match self.depth_at(key) {
                    0 => return Some(key),
                    depth if best.is_none_or(|(least, _)| depth < least) => best = Some((depth, key)),
                    _ => {}
                }
            }
        }
        best.map(|(_, key)| key)
    }
}

/// Whether each slash stands between letters or digits. Others, as in `a//b`, `./a` and `a/`, need not be in the path.
fn has_only_plain_slashes(key: &[u8; KEY_LENGTH]) -> bool {
    let is_plain = |at: usize| key.get(at).is_some_and(u8::is_ascii_alphanumeric);
    (0..KEY_LENGTH).all(|at| key[at] != b'/' || (at > 0 && is_plain(at - 1) && is_plain(at + 1)))
}

/// The [`key`](crate::CompiledRule::key) of each of the `patterns` that a preset has on `surface`.
pub fn index_keys(surface: &str, patterns: &[&str]) -> Vec<Option<u32>> {
    let (kind, mut index) = (RuleIndex::kind_for(surface, patterns.len()), RuleIndex::with_capacity(patterns.len()));
    let add = |(rule, pattern): (usize, &&str)| {
        let key = index.choose_key(kind?, pattern);
        index.insert(key, rule);
        key
    };
    patterns.iter().enumerate().map(add).collect()
}

/// The program that a command's pattern names, or its first two letters if the name is not plain. A pattern that names
/// it by a path also matches under other paths, and one with `|` matches at any stage, so those have no key.
fn command_key(pattern: &str) -> Option<u32> {
    let bytes = pattern.as_bytes();
    let starts_plainly = bytes.get(..2)?.iter().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit());
    let has_path = bytes.iter().take_while(|&&byte| byte != b' ').any(|&byte| byte == b'/');
    let name = first_word(pattern);
    let key = match name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte)) {
        true => Some(hash(name)),
        false => first_two_bytes(pattern),
    };
    key.filter(|_| starts_plainly && !has_path && !bytes.contains(&b'|'))
}

fn first_word(text: &str) -> &str {
    text.split(' ').next().unwrap_or(text)
}

fn hash(name: &str) -> u32 {
    name.bytes().fold(0, |hash: u32, byte| hash.wrapping_mul(31).wrapping_add(byte.into()))
}

fn first_two_bytes(text: &str) -> Option<u32> {
    text.as_bytes().first_chunk().map(|&bytes| u16::from_le_bytes(bytes).into())
}
