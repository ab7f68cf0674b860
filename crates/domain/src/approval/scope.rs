//! Makes an "always" approval hold in every subfolder and worktree of a repository.
//!
//! Approvals are stored under the repository's main working tree, with their folders relative to the top of a working
//! tree. One that was given for `make` in `~/app/web` has the folder `web`. An agent that starts in the worktree
//! `~/topic/web` reads it back with an empty folder, which is its own root.

use std::path::{Path, PathBuf};

use super::grant::{Approval, AskKey, ExactCall, ExactCommand, Grant};
use super::right::Right;
use crate::Repository;

/// A project root, and the repository round it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ApprovalScope {
    root: PathBuf,
    repository: Repository,
}

impl ApprovalScope {
    /// The scope of the resolved project `root`. A project that is in no repository shares its approvals with no other.
    pub fn new(root: PathBuf, repository: Option<Repository>) -> Self {
        let alone = || Repository { main: root.clone(), folders: vec![root.clone()] };
        Self { repository: repository.filter(|it| it.contains(&root)).unwrap_or_else(alone), root }
    }

    /// The folder under which new approvals are stored.
    pub fn key(&self) -> &Path {
        &self.repository.main
    }

    /// Every folder whose stored approvals hold here. Version 0.1.0 stored them under the project root, whatever it was.
    pub fn keys(&self) -> Vec<&Path> {
        let top = self.top();
        let up_to_top = self.root.ancestors().take_while(|folder| *folder != top);
        self.repository.folders.iter().map(PathBuf::as_path).chain(up_to_top).collect()
    }

    /// An approval that was given here, as it is stored under [the key](Self::key).
    pub fn to_stored(&self, mut approval: Approval) -> Approval {
        if let Some(folder) = starting_folder(&mut approval.grant) {
            *folder = relative_to(self.top(), self.root.join(&folder));
        }
        approval
    }

    /// Translates an approval that is stored under `key` to this project root. If it names paths in another working
    /// tree, it holds both for those and for the same paths in this one.
    pub fn in_force(&self, key: &Path, mut approval: Approval) -> impl Iterator<Item = Approval> + use<> {
        if let Some(folder) = starting_folder(&mut approval.grant) {
            *folder = relative_to(&self.root, self.in_this_tree(key).join(&folder));
        }
        let moved_right = |ask: &AskKey| match ask.right()? {
            Right::Path(path, direction) => {
                Some(AskKey::of_sandbox(Right::Path(self.in_this_tree(&path), direction).to_word()))
            }
            Right::Host(_) | Right::Variable(_) => None,
        };
        let moved_rights: Vec<_> = approval.lifts.iter().filter_map(moved_right).collect();
        if !moved_rights.is_empty() {
            approval.add_asks(moved_rights);
        }
        let here = |path: &String| self.in_this_tree(Path::new(path)).to_string_lossy().into_owned();
        let moved = match &approval.grant {
            Grant::Folder(folder, direction) => Some(Grant::Folder(self.in_this_tree(folder), *direction)),
            Grant::File(file, direction) => Some(Grant::File(self.in_this_tree(file), *direction)),
            Grant::Command(command) => Some(Grant::Command(ExactCommand {
                files: command.files.iter().map(here).collect(),
                entered: command.entered.as_ref().map(here),
                ..command.clone()
            })),
            _ => None,
        };
        let moved = moved.filter(|grant| *grant != approval.grant).map(|grant| Approval { grant, ..approval.clone() });
        std::iter::once(approval).chain(moved)
    }

    fn top(&self) -> &Path {
        self.repository.tree_of(&self.root).unwrap_or(&self.root)
    }

    fn in_this_tree(&self, path: &Path) -> PathBuf {
        let inside = self.repository.tree_of(path).and_then(|top| path.strip_prefix(top).ok());
        inside.map_or_else(|| path.to_path_buf(), |inside| self.top().iter().chain(inside).collect())
    }
}

fn starting_folder(grant: &mut Grant) -> Option<&mut PathBuf> {
    match grant {
        Grant::Command(ExactCommand { folder, .. }) | Grant::Call(ExactCall { folder, .. }) => Some(folder),
        _ => None,
    }
}

/// `path` relative to `folder` if it lies there, and otherwise as it is.
fn relative_to(folder: &Path, path: PathBuf) -> PathBuf {
    path.strip_prefix(folder).unwrap_or(&path).iter().collect()
}
