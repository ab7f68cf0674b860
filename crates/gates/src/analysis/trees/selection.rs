//! Decides which entries one tree takes in.

use toolgate_domain::{EntryKind, EntryTest, IgnoreMatch, Tree, TreeFolders};

use super::matcher::{Answer, Candidate, Matcher};

/// How much of a folder's content a tree takes in.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Reach {
    /// What passes its filters.
    Filtered,
    /// Everything, as when `find` hands the folder to `rm -r`.
    Whole,
}

/// A tree's filters, ready to be asked.
pub(super) struct Selection<'t> {
    pub(super) tree: &'t Tree,
    keep: Option<Matcher<'t>>,
    prune: Option<Matcher<'t>>,
    admit: Option<Matcher<'t>>,
}

impl<'t> Selection<'t> {
    pub(super) fn new(tree: &'t Tree) -> Self {
        let ready = |test: &'t Option<EntryTest>| test.as_ref().map(Matcher::new);
        let filter = &tree.filter;
        Self { tree, keep: ready(&filter.keep), prune: ready(&filter.prune), admit: ready(&filter.admit) }
    }

    /// How much of the root's content is taken in.
    pub(super) fn reach_at_root(&self) -> Option<Reach> {
        let root = Candidate::root(self.tree.root.file_name());
        match self.tree.folders == TreeFolders::Whole && self.keeps(&root) {
            true => Some(Reach::Whole),
            false => (self.tree.walk.max_depth != Some(0)).then_some(Reach::Filtered),
        }
    }

    /// Whether the entry is skipped as hidden or ignored. A filter such as ripgrep's `--glob` can override both.
    pub(super) fn skips(&self, entry: &Candidate<'_>, ignore_files: IgnoreMatch) -> bool {
        let is_skipped = match ignore_files {
            IgnoreMatch::Ignored => true,
            IgnoreMatch::Excepted => false,
            IgnoreMatch::None => self.tree.walk.skip_hidden && entry.is_hidden(),
        };
        is_skipped && self.admit.as_ref().is_none_or(|test| test.answer(entry) == Answer::No)
    }

    pub(super) fn keeps(&self, entry: &Candidate<'_>) -> bool {
        self.keep.as_ref().is_none_or(|test| test.answer(entry) != Answer::No)
    }

    /// How much is taken in of what lies in the entry, which is a folder or a link that is followed.
    pub(super) fn reach_into(&self, entry: &Candidate<'_>) -> Option<Reach> {
        if self.tree.folders == TreeFolders::Whole && entry.kind == Some(EntryKind::Folder) && self.keeps(entry) {
            return Some(Reach::Whole);
        }
        let is_too_deep = self.tree.walk.max_depth.is_some_and(|most| entry.depth >= most);
        let is_pruned = || self.prune.as_ref().is_some_and(|test| test.answer(entry) == Answer::Yes);
        (!is_too_deep && !is_pruned()).then_some(Reach::Filtered)
    }
}
