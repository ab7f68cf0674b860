//! Finds the files of a tree that pass a command's own filters. In doubt, a file passes.

mod matcher;
pub(crate) mod ripgrep;
#[cfg(test)]
mod tests;

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use matcher::{Answer, Candidate, Matcher};
use toolgate_domain::shell::Word;
use toolgate_domain::{EntryKind, EntryTest, FileSystem, Search, Tree, TreeFolders, WalkOptions, WalkStep};

/// The most entries that one call's walks look at.
pub(crate) const MAX_ENTRIES: usize = 250_000;

/// The walks of one call went past [`MAX_ENTRIES`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct TooLarge;

/// Visits each file and link of `tree`, whose root resolves to the folder `root`. Each entry that is looked at is
/// taken from `budget`.
pub(crate) fn for_each_file(
    tree: &Tree,
    root: &Path,
    disk: &dyn FileSystem,
    budget: &mut usize,
    visit: &mut dyn FnMut(&Path, EntryKind) -> ControlFlow<()>,
) -> Result<(), TooLarge> {
    let selection = Selection::new(tree, root);
    let mut walker = Walker { disk, budget };
    let mut whole_folders = Vec::new();
    let mut reach = |path: &Path, kind| {
        let is_stopped = kind != EntryKind::Folder && visit(path, kind).is_break();
        if is_stopped { WalkStep::Stop } else { WalkStep::Continue }
    };

    if tree.folders == TreeFolders::Whole && selection.keeps(&selection.candidate(root, EntryKind::Folder)) {
        whole_folders.push(root.to_path_buf());
    } else {
        // A walk that heeds ignore files never shows what a filter admits in spite of them. So one walk learns what
        // they leave, and a second heeds none.
        let heeding_none = WalkOptions { git_ignore: false, dot_ignore: false, skip_hidden: false, ..tree.walk };
        let overrides_ignores = selection.admit.is_some() && tree.walk != heeding_none;
        let unignored = overrides_ignores.then(|| unignored(&selection, &mut walker)).transpose()?;
        let options = if overrides_ignores { heeding_none } else { tree.walk };
        let mut admitted_folders: HashSet<PathBuf> = HashSet::new();
        _ = walker.walk(root, options, &mut |path, kind| {
            let entry = selection.candidate(path, kind);
            let in_admitted = || path.parent().is_some_and(|folder| admitted_folders.contains(folder));
            let is_ignored = unignored.as_ref().is_some_and(|left| !left.contains(path) && !in_admitted());
            if is_ignored && !selection.admits(&entry) {
                return WalkStep::Skip;
            }
            if entry.may_be_folder() && unignored.as_ref().is_some_and(|left| !left.contains(path)) {
                admitted_folders.insert(path.to_path_buf());
            }
            if kind == EntryKind::Folder && tree.folders == TreeFolders::Whole && selection.keeps(&entry) {
                whole_folders.push(path.to_path_buf());
                return WalkStep::Skip;
            }
            if kind != EntryKind::Folder && selection.keeps(&entry) && reach(path, kind) == WalkStep::Stop {
                whole_folders.clear();
                return WalkStep::Stop;
            }
            if selection.prunes(&entry) { WalkStep::Skip } else { WalkStep::Continue }
        })?;
    }
    for folder in whole_folders {
        let options = WalkOptions { follow_links: tree.walk.follow_links, ..WalkOptions::default() };
        if walker.walk(&folder, options, &mut reach)?.is_break() {
            break;
        }
    }
    Ok(())
}

/// The tree that a host's search tool reads. Each of them is ripgrep with `--hidden`.
pub(crate) fn searched(root: PathBuf, search: &Search) -> Tree {
    let globs: Vec<Word> = search.globs.iter().map(Word::known).collect();
    Tree {
        filter: ripgrep::filter(globs.iter().map(|glob| (glob, false)), &Word::known(root.to_string_lossy())),
        walk: WalkOptions { git_ignore: search.git_ignore, ..WalkOptions::default() },
        root,
        ..Tree::default()
    }
}

/// Every entry that is neither ignored nor hidden, in the folders that the walk will enter.
fn unignored(selection: &Selection<'_>, walker: &mut Walker<'_>) -> Result<HashSet<PathBuf>, TooLarge> {
    let mut left = HashSet::new();
    let mut note = |path: &Path, kind| {
        let entry = selection.candidate(path, kind);
        left.insert(path.to_path_buf());
        if selection.prunes(&entry) { WalkStep::Skip } else { WalkStep::Continue }
    };
    // The second walk looks at each of these again, and pays for it then.
    let mut budget = *walker.budget;
    Walker { disk: walker.disk, budget: &mut budget }.walk(selection.root, selection.tree.walk, &mut note).map(drop)?;
    Ok(left)
}

struct Walker<'a> {
    disk: &'a dyn FileSystem,
    budget: &'a mut usize,
}

impl Walker<'_> {
    /// Walks within the budget, and says whether `visit` stopped the walk.
    fn walk(
        &mut self,
        root: &Path,
        options: WalkOptions,
        visit: &mut dyn FnMut(&Path, EntryKind) -> WalkStep,
    ) -> Result<ControlFlow<()>, TooLarge> {
        let mut result = Ok(ControlFlow::Continue(()));
        self.disk.walk(root, options, &mut |path, kind| {
            let Some(left) = self.budget.checked_sub(1) else {
                result = Err(TooLarge);
                return WalkStep::Stop;
            };
            *self.budget = left;
            let step = visit(path, kind);
            if step == WalkStep::Stop {
                result = Ok(ControlFlow::Break(()));
            }
            step
        });
        result
    }
}

/// A tree's filters, ready to be asked.
struct Selection<'t> {
    tree: &'t Tree,
    root: &'t Path,
    root_name: Option<&'t str>,
    keep: Option<Matcher<'t>>,
    prune: Option<Matcher<'t>>,
    admit: Option<Matcher<'t>>,
}

impl<'t> Selection<'t> {
    fn new(tree: &'t Tree, root: &'t Path) -> Self {
        let ready = |test: &'t Option<EntryTest>| test.as_ref().map(Matcher::new);
        let filter = &tree.filter;
        let root_name = tree.root.file_name().and_then(|name| name.to_str());
        Self {
            tree,
            root,
            root_name,
            keep: ready(&filter.keep),
            prune: ready(&filter.prune),
            admit: ready(&filter.admit),
        }
    }

    fn candidate<'p>(&'p self, path: &'p Path, kind: EntryKind) -> Candidate<'p> {
        let is_followed = kind == EntryKind::Link && self.tree.walk.follow_links;
        Candidate::new(path.strip_prefix(self.root).unwrap_or(path), (!is_followed).then_some(kind), self.root_name)
    }

    fn keeps(&self, entry: &Candidate<'_>) -> bool {
        self.keep.as_ref().is_none_or(|test| test.answer(entry) != Answer::No)
    }

    fn prunes(&self, entry: &Candidate<'_>) -> bool {
        entry.may_be_folder() && self.prune.as_ref().is_some_and(|test| test.answer(entry) == Answer::Yes)
    }

    fn admits(&self, entry: &Candidate<'_>) -> bool {
        self.admit.as_ref().is_some_and(|test| test.answer(entry) != Answer::No)
    }
}
