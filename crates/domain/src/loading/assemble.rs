//! Joins the layers.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::admin::admin_layer;
use super::extends::with_extended;
use super::finder::{LoadedFile, PolicyFinder};
use super::project::Project;
use super::trust_check::{self, Trust};
use crate::trust::{ProjectSnapshot, TrustStatus};
use crate::{DEFAULT_PRESETS, Diagnostic, Extension, Layer, PolicyFile, PolicyFiles};

/// The preset that applies while the user has no global policy.
pub const STARTER: &str = "starter";

/// The files in force for `agent` in the project at `root`, which is resolved.
pub fn files_in_force(finder: &dyn PolicyFinder, root: &Path, agent: Option<&str>) -> PolicyFiles {
    let project = Project::find(finder, root);
    let mut projects_own = project.configs.clone();
    projects_own.extend(agent.iter().flat_map(|agent| project.agent_files(agent)));
    // A change to another agent's file does not concern this one.
    let is_expected = |path: &Path| {
        path.extension().is_none_or(|it| it != "md") || agent.is_some_and(|it| path.file_stem() == Some(it.as_ref()))
    };
    let Trust { status, superseded, .. } = trust_check::check(&project, &projects_own, &is_expected);
    let project_trusted = status == TrustStatus::Trusted;
    let applies = |it: &Arc<LoadedFile>| !finder.replaces_project_files() || it.file.layer() != Layer::Project;
    let mut outer = if project_trusted || projects_own.is_empty() { Vec::new() } else { project.outer(agent) };
    outer.retain(|group| group.iter().all(applies));

    let mut all = global_layer(finder);
    all.extend(agent.iter().flat_map(|agent| finder.agent_files(agent)));
    all.extend(projects_own.into_iter().filter(applies));
    all.extend(admin_layer(finder));
    all.sort_by_key(|it| it.file.layer().precedence());
    PolicyFiles {
        files: policy_files(&all),
        faults: faults(all.iter().chain(outer.iter().flatten())),
        project_trusted,
        superseded,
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
    all.extend(admin_layer(finder));
    all.sort_by_key(|it| it.file.layer().precedence());
    let outer = project.outer(agents.iter().map(String::as_str));
    let Trust { status, changes, .. } = trust_check::check(&project, &projects_own, &|_| true);
    ProjectSnapshot {
        folder: project.folder(),
        pins: projects_own.iter().filter_map(|it| it.pin()).collect(),
        files: policy_files(&all),
        faults: faults(&projects_own),
        outer: outer.iter().flatten().filter_map(|it| it.file.path().map(Into::into)).collect(),
        changes,
        status,
    }
}

/// Each folder whose trust record can cover the project at `root`. Revoking the trust means forgetting them all.
pub fn trust_folders(finder: &dyn PolicyFinder, root: &Path) -> Vec<PathBuf> {
    Project::find(finder, root).records().map(|record| record.folder).collect()
}

/// A policy that has only these presets.
pub fn presets(finder: &dyn PolicyFinder, names: &[&str]) -> PolicyFiles {
    let loaded = built_in(finder, names);
    PolicyFiles { files: policy_files(&loaded), faults: faults(&loaded), ..PolicyFiles::default() }
}

fn built_in(finder: &dyn PolicyFinder, names: &[&str]) -> Vec<Arc<LoadedFile>> {
    let mut file = PolicyFile::new(Layer::Builtin, None);
    file.extends = Some(names.iter().map(|&name| Extension { name: name.to_owned(), line: 1 }).collect());
    let mut loaded = with_extended(finder, vec![LoadedFile::built_in(file).into()]);
    loaded.retain(|it| it.file.preset().is_some() || !it.faults.is_empty());
    loaded
}

/// The user's global files, with the presets that they extend or that apply by default.
fn global_layer(finder: &dyn PolicyFinder) -> Vec<Arc<LoadedFile>> {
    let mut files = finder.global_files();
    let has_policy = files.iter().any(|loaded| loaded.is_policy());
    let own = files.pop_if(|loaded| finder.is_own_global_file(&loaded.file));
    let mut layer = match &own {
        _ if !has_policy => built_in(finder, &[STARTER]),
        Some(own) if own.file.extends.is_none() => built_in(finder, &DEFAULT_PRESETS),
        _ => Vec::new(),
    };
    // Presets go before the predecessor's file too. They must not override its rules, and it may hold their exceptions.
    let mut own = with_extended(finder, own.into_iter().collect());
    let leading_presets = own.iter().take_while(|loaded| loaded.file.preset().is_some()).count();
    layer.extend(own.drain(..leading_presets));
    layer.extend(with_extended(finder, files));
    layer.extend(own);
    layer
}

fn policy_files(loaded: &[Arc<LoadedFile>]) -> Vec<Arc<PolicyFile>> {
    loaded.iter().map(|it| Arc::clone(&it.file)).collect()
}

fn faults<'a>(loaded: impl IntoIterator<Item = &'a Arc<LoadedFile>>) -> Vec<Arc<Diagnostic>> {
    loaded.into_iter().flat_map(|it| it.faults.iter().cloned()).collect()
}
