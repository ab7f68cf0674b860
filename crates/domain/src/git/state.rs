//! The port to git's state.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::TrackedFiles;

/// One working tree of a repository. Every path is resolved.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Checkout {
    /// The top level: the folder that holds `.git`.
    pub top: PathBuf,
    /// The folder with this working tree's `HEAD` and index.
    pub git_folder: PathBuf,
    /// The folder with the objects, refs and configuration. Only in a linked worktree is it not the git folder.
    pub common_folder: PathBuf,
}

/// What is checked out.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Head {
    /// A branch, by its short name, such as `main`. It may have no commit yet.
    Branch(String),
    /// A commit, with no branch.
    Detached,
}

/// A remote of a repository.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Remote {
    /// Its name, such as `origin`.
    pub name: String,
    /// Its fetch and push URLs, as they are written in the configuration.
    pub urls: Vec<String>,
}

/// A file of git's is damaged, too large, or in a format that toolgate does not read. Callers must assume the worst.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("cannot read git's {path}: {cause}")]
pub struct GitError {
    /// The file.
    pub path: PathBuf,
    /// What is wrong with it.
    pub cause: String,
}

/// git's state, read from its files. git itself is never run, because a repository can make it run any program.
///
/// Each method reads only what it needs. The files may belong to an untrusted project.
pub trait GitState: Send + Sync {
    /// The working tree that the resolved path lies in, found as git finds it.
    fn checkout(&self, path: &Path) -> Option<Checkout>;

    /// The top level of each working tree of the same repository, the main one first.
    ///
    /// A linked worktree counts only if it and the repository each name the other, since either claim alone can be
    /// forged. Empty if `checkout` itself fails that test, or if another user planted it above `start`, as in `/tmp`.
    fn worktrees(&self, checkout: &Checkout, start: &Path) -> Vec<PathBuf>;

    /// What is checked out.
    fn head(&self, checkout: &Checkout) -> Result<Head, GitError>;

    /// The full name of every ref, such as `refs/heads/main`, sorted.
    fn refs(&self, checkout: &Checkout) -> Result<Vec<String>, GitError>;

    /// Every value that a key such as `push.default` may have, from the system's, the user's and the repository's
    /// configuration, in that order. Conditional includes are all taken to apply. A key with no `=` has the value `true`.
    fn config(&self, checkout: &Checkout, key: &str) -> Result<Vec<String>, GitError>;

    /// The absolute paths that git's configuration makes it read or run: its own files and their includes, the hooks
    /// folder, and the files of ignores, attributes and the commit template. With no `checkout`, only the system's and
    /// the user's configuration count. They need not exist, and a file that cannot be read names nothing.
    fn settings_files(&self, checkout: Option<&Checkout>) -> Vec<PathBuf>;

    /// The remotes.
    fn remotes(&self, checkout: &Checkout) -> Result<Vec<Remote>, GitError>;

    /// The files in the index.
    fn tracked(&self, checkout: &Checkout) -> Result<Arc<TrackedFiles>, GitError>;

    /// Whether the file at the resolved `path` has exactly the content that was last committed or staged, which anybody
    /// who can read the repository can get from git. False if that cannot be determined.
    fn is_unmodified(&self, checkout: &Checkout, path: &Path) -> bool;
}

/// A [`GitState`] for a disk that has no repositories.
#[derive(Debug, Clone, Copy, Default)]
pub struct NoGit;

fn no_repository<T>(checkout: &Checkout) -> Result<T, GitError> {
    Err(GitError { path: checkout.git_folder.clone(), cause: "it is not a repository".to_owned() })
}

impl GitState for NoGit {
    fn checkout(&self, _: &Path) -> Option<Checkout> {
        None
    }

    fn worktrees(&self, _: &Checkout, _: &Path) -> Vec<PathBuf> {
        Vec::new()
    }

    fn head(&self, checkout: &Checkout) -> Result<Head, GitError> {
        no_repository(checkout)
    }

    fn refs(&self, checkout: &Checkout) -> Result<Vec<String>, GitError> {
        no_repository(checkout)
    }

    fn config(&self, checkout: &Checkout, _: &str) -> Result<Vec<String>, GitError> {
        no_repository(checkout)
    }

    fn settings_files(&self, _: Option<&Checkout>) -> Vec<PathBuf> {
        Vec::new()
    }

    fn remotes(&self, checkout: &Checkout) -> Result<Vec<Remote>, GitError> {
        no_repository(checkout)
    }

    fn tracked(&self, checkout: &Checkout) -> Result<Arc<TrackedFiles>, GitError> {
        no_repository(checkout)
    }

    fn is_unmodified(&self, _: &Checkout, _: &Path) -> bool {
        false
    }
}
