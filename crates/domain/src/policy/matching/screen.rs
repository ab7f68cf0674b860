//! One index over the path restrictions of every file, for callers that test thousands of paths.

use crate::Decision;
use crate::policy::file::{PolicyFile, Section};
use crate::policy::index::{IndexKind, Query, RuleIndex};

/// The specific asks, denies and defers that an access in one direction can meet.
pub(super) struct Screen {
    index: RuleIndex,
    /// For each number in `index`, the index of the file and of the rule.
    rules: Vec<(usize, usize)>,
}

/// One section of a policy's file.
pub(super) struct Part<'p> {
    pub(super) file_index: usize,
    pub(super) file: &'p PolicyFile,
    pub(super) section: &'p Section,
    /// Its rules whose pattern leads through a link, and so can match a path that has none of the pattern's text.
    /// `None` for a section that is too short for an index, of which a check tests every rule.
    pub(super) linked: Option<&'p [usize]>,
}

impl Screen {
    pub(super) fn new(parts: &[Part<'_>]) -> Self {
        let mut index = RuleIndex::with_capacity(parts.iter().map(|part| part.section.rules.len()).sum());
        let mut rules = Vec::new();
        for &Part { file_index, file, section, linked } in parts {
            for rule in section.rules.clone() {
                let (pattern, action) = file.table().outline(rule);
                if action != Decision::Allow && pattern != "*" {
                    let goes_by_text = linked.is_some_and(|linked| !linked.contains(&rule));
                    let key = index.key_of(IndexKind::Names, file.table(), rule).filter(|_| goes_by_text);
                    index.insert(key, rules.len());
                    rules.push((file_index, rule));
                }
            }
        }
        Self { index, rules }
    }

    /// The index of the file and of the rule, for each rule that could cover a path, given [folded](crate::fold_name).
    pub(super) fn candidates(&self, folded: &str) -> impl Iterator<Item = (usize, usize)> {
        let mut found = Vec::with_capacity(16);
        self.index.find(Query::Name(folded), &mut found);
        found.into_iter().map(|number| self.rules[number])
    }
}
