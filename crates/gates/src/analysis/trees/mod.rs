//! Finds the files of a tree that pass a command's own filters. A file passes if a filter's answer is uncertain.

mod matcher;
pub(crate) mod ripgrep;
mod selection;
#[cfg(test)]
mod tests;
mod walker;

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use toolgate_domain::shell::Word;
use toolgate_domain::{EntryKind, FileSystem, Search, Tree, WalkOptions};
pub(crate) use walker::{MAX_ENTRIES, Step, TooLarge, Walker};

/// Visits each file and link of one tree, whose root resolves to the folder `root`.
pub(crate) fn for_each_file(
    tree: &Tree,
    root: &Path,
    disk: &dyn FileSystem,
    visit: &mut dyn FnMut(&Path, EntryKind) -> ControlFlow<()>,
) -> Result<(), TooLarge> {
    Walker::new(disk, MAX_ENTRIES).walk(root, &[tree], &mut |_, path, kind| {
        if kind != EntryKind::Folder && visit(path, kind).is_break() { Step::StopAfter(0) } else { Step::Continue }
    })
}

/// The tree that a host's search tool reads. That is usually ripgrep with `--hidden`, but may be a program that does not
/// know `.ignore`, so that file is relied on to leave nothing out.
pub(crate) fn searched(root: PathBuf, search: &Search) -> Tree {
    let globs: Vec<Word> = search.globs.iter().map(Word::known).collect();
    Tree {
        filter: ripgrep::filter(globs.iter().map(|glob| (glob, false)), &Word::known(root.to_string_lossy())),
        walk: WalkOptions { git_ignore: search.git_ignore, ..WalkOptions::default() },
        root,
        ..Tree::default()
    }
}
