//! Joins the layers.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::finder::{LoadedFile, PolicyFinder};
use super::project::Project;
use crate::trust::{ProjectSnapshot, TrustStatus};
use crate::{Diagnostic, Layer, PolicyFile, PolicyFiles};

/// The files in force for `agent` in the project at `root`, which is resolved.
pub fn files_in_force(finder: &dyn PolicyFinder, root: &Path, agent: Option<&str>) -> PolicyFiles {
    let project = Project::find(finder, root);
    let mut projects_own = project.configs.clone();
    projects_own.extend(agent.iter().flat_map(|agent| project.agent_files(agent)));
    // A change to another agent's file does not concern this one.
    let is_expected = |path: &Path| {
        path.extension().is_none_or(|it| it != "md") || agent.is_some_and(|it| path.file_stem() == Some(it.as_ref()))
    };
    let project_trusted = project.trust_in(&projects_own, is_expected) == TrustStatus::Trusted;
    let applies = |it: &Arc<LoadedFile>| !finder.replaces_project_files() || it.file.layer() != Layer::Project;
    let mut outer = if project_trusted || projects_own.is_empty() { Vec::new() } else { project.outer(agent) };
    outer.retain(|group| group.iter().all(applies));

    let mut all = global_layer(finder);
    all.extend(agent.iter().flat_map(|agent| finder.agent_files(agent)));
    all.extend(projects_own.into_iter().filter(applies));
    all.sort_by_key(|it| it.file.layer().precedence());
    PolicyFiles {
        files: policy_files(&all),
        faults: faults(all.iter().chain(outer.iter().flatten())),
        project_trusted,
        outer: outer.iter().map(|group| policy_files(group)).collect(),
    }
}

/// The files of the project at `root`, which is resolved, for all of its agents.
pub fn snapshot(finder: &dyn PolicyFinder, root: &Path) -> ProjectSnapshot {
    let project = Project::find(finder, root);
    let (mut projects_own, mut all) = (project.configs.clone(), global_layer(finder));
    let agents = project.agents();
    for agent in &agents {
        projects_own.extend(project.agent_files(agent));
        all.extend(finder.agent_files(agent));
    }
    all.extend_from_slice(&projects_own);
    all.sort_by_key(|it| it.file.layer().precedence());
    let outer = project.outer(agents.iter().map(String::as_str));
    ProjectSnapshot {
        folder: project.folder.to_path_buf(),
        pins: projects_own.iter().map(|it| it.pin()).collect(),
        files: policy_files(&all),
        faults: faults(&projects_own),
        outer: outer.iter().flatten().filter_map(|it| it.file.path().map(Into::into)).collect(),
        standing: project.trust_in(&projects_own, |_| true),
    }
}

/// The folder for which trust in the project at `root` is recorded.
pub fn trust_folder(finder: &dyn PolicyFinder, root: &Path) -> PathBuf {
    Project::find(finder, root).folder.to_path_buf()
}

fn global_layer(finder: &dyn PolicyFinder) -> Vec<Arc<LoadedFile>> {
    let mut files = finder.global_files();
    if !files.iter().any(|file| file.has_permission) {
        files.insert(0, finder.starter());
    }
    files
}

fn policy_files(loaded: &[Arc<LoadedFile>]) -> Vec<Arc<PolicyFile>> {
    loaded.iter().map(|it| Arc::clone(&it.file)).collect()
}

fn faults<'a>(loaded: impl IntoIterator<Item = &'a Arc<LoadedFile>>) -> Vec<Arc<Diagnostic>> {
    loaded.into_iter().flat_map(|it| it.faults.iter().cloned()).collect()
}
