//! A project's files, and whether the user trusts them.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use super::extends::with_extended;
use super::finder::{LoadedFile, PolicyFinder};
use crate::trust::{Pin, TrustStatus};

/// A project root, and the nearest files at or above it that apply to every agent.
pub(super) struct Project<'a> {
    finder: &'a dyn PolicyFinder,
    root: &'a Path,
    /// The folder that holds `configs`. Trust is recorded for it, so that it holds wherever below it an agent starts.
    pub(super) folder: &'a Path,
    pub(super) configs: Vec<Arc<LoadedFile>>,
}

impl<'a> Project<'a> {
    pub(super) fn find(finder: &'a dyn PolicyFinder, root: &'a Path) -> Self {
        let (folder, configs) = by_folder(finder, root, None).next().unwrap_or((root, Vec::new()));
        Self { finder, root, folder, configs }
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

    /// Whether `files` are as the user trusted them. Each trusted file that `is_expected` must still be among them: one
    /// that has gone may have held the others in check.
    pub(super) fn trust_in(&self, files: &[Arc<LoadedFile>], is_expected: impl Fn(&Path) -> bool) -> TrustStatus {
        if files.is_empty() {
            return TrustStatus::NoFiles;
        }
        match self.finder.trusted_pins(self.folder) {
            Err(damage) => TrustStatus::Damaged(damage),
            Ok(None) => TrustStatus::Untrusted,
            Ok(Some(trusted)) => {
                let current: Vec<Pin> = files.iter().filter_map(|file| file.pin()).collect();
                let is_unchanged = current.iter().all(|pin| trusted.contains(pin))
                    && trusted.iter().filter(|pin| is_expected(&pin.path)).all(|pin| current.contains(pin));
                if is_unchanged { TrustStatus::Trusted } else { TrustStatus::Changed }
            }
        }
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
