//! Finds the files of a tree that pass a command's own filters.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use toolgate_domain::{EntryKind, FileSystem, Search, Tree, WalkStep};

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
    let mut result = Ok(());
    disk.walk(root, tree.walk, &mut |path, kind| {
        let Some(left) = budget.checked_sub(1) else {
            result = Err(TooLarge);
            return WalkStep::Stop;
        };
        *budget = left;
        if kind != EntryKind::Folder && visit(path, kind).is_break() { WalkStep::Stop } else { WalkStep::Continue }
    });
    result
}

/// The tree that a host's search tool reads.
pub(crate) fn searched(root: PathBuf, _search: &Search) -> Tree {
    Tree { root, ..Tree::default() }
}
