//! Finds a project's files, and the trust records that could cover them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::extends::with_extended;
use super::finder::{LoadedFile, PolicyFinder};
use crate::PolicyFile;

/// A project root, and the nearest files at or above it that apply to every agent.
pub(super) struct Project<'a> {
    pub(super) finder: &'a dyn PolicyFinder,
    root: &'a Path,
    config_folder: Option<&'a Path>,
    pub(super) configs: Vec<Arc<LoadedFile>>,
}

impl<'a> Project<'a> {
    pub(super) fn find(finder: &'a dyn PolicyFinder, root: &'a Path) -> Self {
        let (config_folder, configs) = by_folder(finder, root, None).next().unzip();
        Self { finder, root, config_folder, configs: configs.unwrap_or_default() }
    }

    /// The nearest files of one agent.
    pub(super) fn agent_files(&self, agent: &str) -> Vec<Arc<LoadedFile>> {
        by_folder(self.finder, self.root, Some(agent)).next().map(|(_, files)| files).unwrap_or_default()
    }

    /// Every agent that has a file at or above the root.
    pub(super) fn agents(&self) -> BTreeSet<String> {
        self.root.ancestors().flat_map(|folder| self.finder.project_agents(folder)).collect()
    }

    /// The files above the nearest ones, for every agent and for each of `agents`, grouped by layer and folder.
    pub(super) fn outer<'n>(&self, agents: impl IntoIterator<Item = &'n str>) -> Vec<Vec<Arc<LoadedFile>>> {
        let scopes = std::iter::once(None).chain(agents.into_iter().map(Some));
        scopes.flat_map(|agent| by_folder(self.finder, self.root, agent).skip(1)).map(|(_, files)| files).collect()
    }

    /// Whether `file`, which is an agent's, takes the place of one further up.
    pub(super) fn hides_outer_file(&self, file: &PolicyFile) -> bool {
        let agent = file.path().and_then(|path| path.file_stem()?.to_str());
        file.layer().is_agent_scoped() && by_folder(self.finder, self.root, agent).nth(1).is_some()
    }

    /// The folder for which new trust is recorded, so that it holds wherever below it an agent starts: the one that holds
    /// `configs`, or else the top of the repository.
    pub(super) fn folder(&self) -> PathBuf {
        let top = || Some(self.finder.repository(self.root)?.tree_of(self.root)?.to_path_buf());
        self.config_folder.map(Path::to_path_buf).or_else(top).unwrap_or_else(|| self.root.to_path_buf())
    }

    /// Every trust record that can cover this project, its own first. The repository is looked up only if the caller
    /// goes past the first.
    pub(super) fn records(&self) -> impl Iterator<Item = Record> {
        let folder = self.folder();
        let own = |folder| Record { folder, moved: None };
        // Earlier versions recorded a project with only agents' files under its root.
        let under_root = (self.config_folder.is_none() && folder != self.root).then(|| own(self.root.to_path_buf()));
        let in_other_trees = std::iter::once(folder.clone()).flat_map(|folder| {
            let Some(repository) = self.finder.repository(&folder) else { return Vec::new() };
            let Some(here) = repository.tree_of(&folder).map(Path::to_path_buf) else { return Vec::new() };
            let inside = folder.strip_prefix(&here).unwrap_or(&folder);
            let others = repository.folders.into_iter().filter(|top| *top != here);
            let record =
                |top: PathBuf| Record { folder: top.iter().chain(inside).collect(), moved: Some((top, here.clone())) };
            others.map(record).collect()
        });
        std::iter::once(own(folder)).chain(under_root).chain(in_other_trees)
    }
}

/// Where a trust record lies.
pub(super) struct Record {
    pub(super) folder: PathBuf,
    /// For a record of another working tree: the top of that tree, and of this one.
    moved: Option<(PathBuf, PathBuf)>,
}

impl Record {
    /// Where a file that the record names lies in this working tree.
    pub(super) fn locate(&self, path: PathBuf) -> PathBuf {
        let moved = self.moved.as_ref().and_then(|(there, here)| Some(here.join(path.strip_prefix(there).ok()?)));
        moved.unwrap_or(path)
    }
}

/// Each folder at or above `root` that has files for `agent`, with those files. The nearest comes first.
fn by_folder<'a>(
    finder: &dyn PolicyFinder,
    root: &'a Path,
    agent: Option<&str>,
) -> impl Iterator<Item = (&'a Path, Vec<Arc<LoadedFile>>)> {
    let files_in = move |folder| (folder, with_extended(finder, finder.project_files(folder, agent)));
    root.ancestors().map(files_in).filter(|(_, files)| !files.is_empty())
}
