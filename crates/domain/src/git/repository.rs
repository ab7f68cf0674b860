//! The folders that share approvals and trust with a project.

use std::path::{Path, PathBuf};

use super::GitState;

/// The working tree round a project, and the other working trees of the same git repository.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Repository {
    /// The top level of the main working tree. It is the same from every folder of the repository, so it can be a key.
    pub main: PathBuf,
    /// The top level of each working tree, which is what `$REPO` stands for.
    pub folders: Vec<PathBuf>,
}

impl Repository {
    /// The repository that `folder` lies in. Both paths are resolved.
    ///
    /// It never includes the home folder or one above it: people keep their dotfiles in git, and that does not make all
    /// of their files one project.
    pub fn around(git: &dyn GitState, folder: &Path, home: &Path) -> Option<Self> {
        let checkout = git.checkout(folder).filter(|checkout| !home.starts_with(&checkout.top))?;
        let mut folders = git.worktrees(&checkout, folder);
        folders.retain(|top| !home.starts_with(top));
        Some(Self { main: folders.first()?.clone(), folders })
    }

    /// The top of the working tree that the resolved `path` lies in. One tree can lie inside another.
    pub fn tree_of(&self, path: &Path) -> Option<&Path> {
        let tops = self.folders.iter().map(PathBuf::as_path).filter(|top| path.starts_with(top));
        tops.max_by_key(|top| top.as_os_str().len())
    }

    /// Whether the resolved `path` lies in one of the working trees.
    pub fn contains(&self, path: &Path) -> bool {
        self.folders.iter().any(|top| path.starts_with(top))
    }
}
