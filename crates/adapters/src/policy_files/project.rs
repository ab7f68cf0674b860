//! Finds a project's files.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use toolgate_domain::{FileSystem, Layer, normalise};

use super::cache::{Cache, Loaded};
use super::locations::{PROJECT_AGENTS, PROJECT_CONFIGS, project_folder_of};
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
        Self { configs: nearest(cache, &root, &PROJECT_CONFIGS.map(Path::new), Layer::Project), cache, root }
    }

    /// The folder that trust is recorded for, so that it holds wherever below it an agent starts.
    pub(super) fn folder(&self) -> &Path {
        self.configs.first().and_then(|config| project_folder_of(config.file.path()?)).unwrap_or(&self.root)
    }

    /// The project's files for one agent.
    pub(super) fn agent(&self, file_name: &str) -> Vec<Arc<Loaded>> {
        let files = PROJECT_AGENTS.map(|folder| Path::new(folder).join(file_name));
        nearest(self.cache, &self.root, &files, Layer::ProjectAgent)
    }

    /// The name of every file that [`Self::agent`] could find.
    pub(super) fn agent_file_names(&self) -> BTreeSet<String> {
        let folders = self.root.ancestors().flat_map(|above| PROJECT_AGENTS.map(|folder| above.join(folder)));
        let names = folders.flat_map(|folder| Disk.list(&folder)).filter_map(|(name, _)| name.into_string().ok());
        names.filter(|name| name.ends_with(".md")).collect()
    }
}

/// Those of `files` that lie in the nearest folder, at or above `root`, that has any.
fn nearest(cache: &Cache, root: &Path, files: &[impl AsRef<Path>], layer: Layer) -> Vec<Arc<Loaded>> {
    let within = |folder: &Path| -> Vec<_> {
        files.iter().filter_map(|file| cache.read(folder, &folder.join(file), layer)).collect()
    };
    root.ancestors().map(within).find(|found| !found.is_empty()).unwrap_or_default()
}
