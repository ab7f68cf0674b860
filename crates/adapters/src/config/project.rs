//! Finds a project's files.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use toolgate_domain::{FileSystem, Layer, normalise};

use super::cache::{Cache, Loaded};
use super::locations::{PROJECT_AGENTS, PROJECT_CONFIGS, agent_files_in, project_folder_of};
use crate::disk::Disk;

/// A project root, and the files at or above it that apply to every agent.
pub(super) struct Project<'c> {
    cache: &'c Cache,
    root: PathBuf,
    pub(super) configs: Vec<Arc<Loaded>>,
}

impl<'c> Project<'c> {
    pub(super) fn find(cache: &'c Cache, root: &Path) -> Self {
        let root = Disk.resolve(root).unwrap_or_else(|_| normalise(root));
        let configs = by_folder(cache, &root, PROJECT_CONFIGS.map(PathBuf::from), Layer::Project).next();
        Self { configs: configs.unwrap_or_default(), cache, root }
    }

    /// The folder that trust is recorded for, so that it holds wherever below it an agent starts.
    pub(super) fn folder(&self) -> &Path {
        self.configs.first().and_then(|config| project_folder_of(config.file.path()?)).unwrap_or(&self.root)
    }

    /// The project's files for one agent.
    pub(super) fn agent(&self, file_name: &str) -> Vec<Arc<Loaded>> {
        self.agent_by_folder(file_name).next().unwrap_or_default()
    }

    /// The files further up whose place the nearest ones take, by layer and folder.
    pub(super) fn outer<'n>(&self, agent_files: impl IntoIterator<Item = &'n String>) -> Vec<Vec<Arc<Loaded>>> {
        let configs = by_folder(self.cache, &self.root, PROJECT_CONFIGS.map(PathBuf::from), Layer::Project).skip(1);
        configs.chain(agent_files.into_iter().flat_map(|name| self.agent_by_folder(name).skip(1))).collect()
    }

    fn agent_by_folder(&self, file_name: &str) -> impl Iterator<Item = Vec<Arc<Loaded>>> {
        let files = PROJECT_AGENTS.map(|folder| Path::new(folder).join(file_name));
        by_folder(self.cache, &self.root, files, Layer::ProjectAgent)
    }

    /// The name of every file that [`Self::agent`] could find.
    pub(super) fn agent_file_names(&self) -> BTreeSet<String> {
        agent_files_in(self.root.ancestors().flat_map(|above| PROJECT_AGENTS.map(|folder| above.join(folder))))
    }
}

/// Those of `files` that lie in each folder, at or above `root`, that has any. The nearest folder comes first.
fn by_folder(cache: &Cache, root: &Path, files: [PathBuf; 2], layer: Layer) -> impl Iterator<Item = Vec<Arc<Loaded>>> {
    let within = move |folder: &Path| -> Vec<_> {
        files.iter().filter_map(|file| cache.read(folder, &folder.join(file), layer)).collect()
    };
    root.ancestors().map(within).filter(|found| !found.is_empty())
}
