//! Finds the file that a program's path argument means, where that depends on what is on the disk.

use std::path::{Path, PathBuf};

use toolgate_domain::shell::Word;
use toolgate_domain::{Direction, FileSystem};

use crate::analysis::usage::Usage;

/// How a path leads to a file.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub(super) enum PathResolution {
    /// From the working folder.
    #[default]
    AsNamed,
    /// A folder's names are read. Of anything else only the metadata is, as by `ls`.
    Listed,
    /// If the path is a folder, some file in it is used too.
    WithContent,
    /// From the working folder, unless it is more likely a branch, such as `docs/typo`.
    UnlessBranch,
    /// If the path is a folder, the file has this name in it, as the target of `cp` has.
    Into(String),
    /// From the folder in which this link will lie, as the text of a symbolic link is.
    FromLink(Word),
    /// The working folder, if nothing has this name: a word of `git grep` may be a revision.
    OrCwd,
    /// From the working folder, but only if that lies in no repository.
    OutsideRepository,
    /// From the home folder.
    FromHome,
    /// From the top of the repository.
    FromRepository,
}

impl PathResolution {
    /// The absolute paths that `text` stands for when the program runs in `folder`, and what is done to each.
    pub(super) fn resolve(
        &self,
        text: &str,
        usage: Usage,
        folder: &Path,
        home: &Path,
        disk: &dyn FileSystem,
    ) -> Vec<(PathBuf, Usage)> {
        let named = folder.join(text);
        let path = match self {
            PathResolution::AsNamed => named,
            PathResolution::Listed if disk.is_folder(&named) => return vec![(named, Usage::Content(Direction::Read))],
            PathResolution::WithContent if disk.is_folder(&named) => {
                return vec![(named.join("*"), usage), (named, usage)];
            }
            PathResolution::UnlessBranch if !disk.exists(&named) && !may_be_deleted_file(text, folder, disk) => {
                return Vec::new();
            }
            PathResolution::Listed | PathResolution::WithContent | PathResolution::UnlessBranch => named,
            PathResolution::Into(name) if disk.is_folder(&named) => named.join(name),
            // The line itself may make the folder first.
            PathResolution::Into(name) if text.ends_with('/') => named.join(name),
            PathResolution::Into(name) if !disk.exists(&named) && named.extension().is_none() => {
                return vec![(named.join(name), usage), (named, usage)];
            }
            PathResolution::Into(_) => named,
            PathResolution::FromLink(link) => {
                let is_folder = link.text.ends_with('/');
                let link = folder.join(&link.text);
                let holder = if is_folder || disk.is_folder(&link) { &link } else { link.parent().unwrap_or(&link) };
                holder.join(text)
            }
            PathResolution::OrCwd if disk.exists(&named) => named,
            PathResolution::OrCwd => folder.to_path_buf(),
            PathResolution::FromHome => home.join(text),
            PathResolution::FromRepository => repository(folder, disk).as_deref().unwrap_or(folder).join(text),
            PathResolution::OutsideRepository if repository(folder, disk).is_some() => return Vec::new(),
            PathResolution::OutsideRepository => named,
        };
        vec![(path, usage)]
    }
}

/// Whether a missing path is more likely a file than a branch: `src/old.rs`, but not the branch `docs/v1.2`.
fn may_be_deleted_file(path: &str, folder: &Path, disk: &dyn FileSystem) -> bool {
    let has_dot = path.rsplit('/').next().is_some_and(|name| name.contains('.'));
    let is_ref = || {
        let checkout = disk.resolve(folder).ok().and_then(|folder| disk.git().checkout(&folder));
        let refs = checkout.and_then(|checkout| disk.git().refs(&checkout).ok()).unwrap_or_default();
        refs.iter().any(|name| name.splitn(3, '/').nth(2) == Some(path))
    };
    has_dot && Path::new(path).iter().next().is_some_and(|top| disk.exists(&folder.join(top))) && !is_ref()
}

/// The top of the repository that `folder` lies in.
fn repository(folder: &Path, disk: &dyn FileSystem) -> Option<PathBuf> {
    let resolved = disk.resolve(folder).unwrap_or_else(|_| folder.to_path_buf());
    let nearest = || resolved.ancestors().find(|top| disk.exists(&top.join(".git"))).map(Path::to_path_buf);
    disk.git().checkout(&resolved).map(|checkout| checkout.top).or_else(nearest)
}
