//! git's state, read from its files and never by running git.
//!
//! An untrusted project controls these files, so each is read only if it is a regular file within a limit, and
//! whatever cannot be understood is an error.

mod config;
mod discovery;
mod index;
mod refs;

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use toolgate_domain::{Checkout, GitError, GitState, Head, Remote, TrackedFiles};

use self::config::Config;
pub(crate) use self::config::global_ignore_file;

/// The repositories on the real disk.
#[derive(Debug, Clone, Copy, Default)]
pub struct GitFiles;

impl GitState for GitFiles {
    fn checkout(&self, path: &Path) -> Option<Checkout> {
        discovery::checkout(path)
    }

    fn worktrees(&self, checkout: &Checkout, start: &Path) -> Vec<PathBuf> {
        discovery::worktrees(checkout, start)
    }

    fn head(&self, checkout: &Checkout) -> Result<Head, GitError> {
        refs::head(checkout)
    }

    fn refs(&self, checkout: &Checkout) -> Result<Vec<String>, GitError> {
        refs::names(checkout)
    }

    fn config(&self, checkout: &Checkout, key: &str) -> Result<Vec<String>, GitError> {
        Ok(Config::of(checkout)?.values(key))
    }

    fn settings_files(&self, checkout: Option<&Checkout>) -> Vec<PathBuf> {
        config::settings_files(checkout)
    }

    fn remotes(&self, checkout: &Checkout) -> Result<Vec<Remote>, GitError> {
        Ok(Config::of(checkout)?.remotes())
    }

    fn tracked(&self, checkout: &Checkout) -> Result<Arc<TrackedFiles>, GitError> {
        Ok(Arc::clone(&index::load(checkout)?.tracked))
    }

    fn is_unmodified(&self, checkout: &Checkout, path: &Path) -> bool {
        index::load(checkout).is_ok_and(|index| index.holds_content_of(checkout, path))
    }
}

fn error(path: &Path, cause: impl Display) -> GitError {
    GitError { path: path.to_path_buf(), cause: cause.to_string() }
}

/// The bytes of one of git's files, or `None` if it is missing.
fn read(path: &Path, limit: u64) -> Result<Option<Vec<u8>>, GitError> {
    crate::regular_file::read(path, limit).map_err(|cause| error(path, cause))
}
