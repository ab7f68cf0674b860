//! Joins the layers.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use toolgate_domain::trust::{Pin, ProjectSnapshot, TrustStatus, TrustStore};
use toolgate_domain::{Layer, Places, PolicyFile, PolicyFiles, PolicySource, StoreError};

use super::cache::{Cache, Loaded};
use super::mistake::Mistake;
use super::project::Project;
use super::{STARTER, document, locations};
use crate::store::TrustFiles;

/// Reads the policy from the disk, as it is at each call.
#[derive(Debug)]
pub struct PolicyLoader {
    places: Arc<Places>,
    only: Option<PathBuf>,
    cache: Cache,
    starter: OnceLock<Arc<Loaded>>,
}

impl PolicyLoader {
    /// Reads every layer.
    pub fn new(places: Arc<Places>) -> Self {
        Self { places, only: None, cache: Cache::default(), starter: OnceLock::new() }
    }

    /// Reads `file` in place of the global files and the project's `config.json`. Agents' files still apply.
    pub fn only(places: Arc<Places>, file: impl AsRef<Path>) -> Self {
        let file = file.as_ref();
        Self { only: Some(std::path::absolute(file).unwrap_or_else(|_| file.to_path_buf())), ..Self::new(places) }
    }

    /// Every file that can be in force at `project_root`, for any agent.
    pub fn every_file(&self, project_root: &Path) -> Vec<Arc<PolicyFile>> {
        let mut files = self.snapshot(project_root).files;
        files.retain(|file| file.layer() != Layer::Agent);
        let names = locations::agent_files_in(locations::global_agent_folders(&self.places));
        files.extend(names.iter().flat_map(|name| self.global_agent(name)).map(|it| Arc::clone(&it.file)));
        files.sort_by_key(|file| file.layer());
        files
    }

    fn global(&self) -> Vec<Arc<Loaded>> {
        let mut files = match &self.only {
            None => self.users_own(locations::global_files(&self.places), Layer::Global),
            Some(path) => {
                let missing = || {
                    let mistake = Mistake::new("there is no such file", "check its name");
                    Loaded::new(document::unreadable(mistake, Layer::Global, path), Vec::new())
                };
                vec![self.cache.read(path.parent().unwrap_or(path), path, Layer::Global).unwrap_or_else(missing)]
            }
        };
        if !files.iter().any(|file| file.has_permission) {
            let parse = || Loaded::new(document::parse(STARTER, Layer::Builtin, None), Vec::new());
            files.insert(0, Arc::clone(self.starter.get_or_init(parse)));
        }
        files
    }

    fn global_agent(&self, file_name: &str) -> Vec<Arc<Loaded>> {
        self.users_own(locations::global_agent_files(&self.places, file_name), Layer::Agent)
    }

    fn users_own(&self, paths: [PathBuf; 2], layer: Layer) -> Vec<Arc<Loaded>> {
        paths.iter().filter_map(|path| self.cache.read(&self.places.home, path, layer)).collect()
    }

    /// How `files` stand. They must be all that the project has of those that `is_wanted` names: a trusted file that
    /// has gone may have held the others in check.
    fn standing(&self, folder: &Path, files: &[Arc<Loaded>], is_wanted: impl Fn(&Path) -> bool) -> TrustStatus {
        if files.is_empty() {
            return TrustStatus::NoFiles;
        }
        match TrustFiles::new(&self.places).pins(folder) {
            Err(damaged) => TrustStatus::Damaged(damaged.to_string()),
            Ok(None) => TrustStatus::Untrusted,
            Ok(Some(pins)) => {
                let pins: Vec<Pin> = pins.into_iter().filter(|pin| is_wanted(&pin.path)).collect();
                let is_same = pins.len() == files.len() && files.iter().all(|file| pins.contains(&file.pin()));
                if is_same { TrustStatus::Trusted } else { TrustStatus::Changed }
            }
        }
    }
}

impl PolicySource for PolicyLoader {
    fn load(&self, project_root: &Path, agent: Option<&str>) -> PolicyFiles {
        let agent = agent.and_then(locations::agent_file_name);
        let project = Project::find(&self.cache, project_root);
        let mut theirs = project.configs.clone();
        theirs.extend(agent.iter().flat_map(|name| project.agent(name)));
        let is_wanted = |path: &Path| path.ends_with("config.json") || agent.iter().any(|name| path.ends_with(name));
        let project_trusted = self.standing(project.folder(), &theirs, is_wanted) == TrustStatus::Trusted;
        let applies = |it: &Arc<Loaded>| self.only.is_none() || it.file.layer() != Layer::Project;
        let mut outer = if project_trusted || theirs.is_empty() { Vec::new() } else { project.outer(&agent) };
        outer.retain(|group| group.iter().all(applies));

        let mut all = self.global();
        all.extend(agent.iter().flat_map(|name| self.global_agent(name)));
        all.extend(theirs.into_iter().filter(applies));
        all.sort_by_key(|it| it.file.layer());
        PolicyFiles {
            files: all.iter().map(|it| Arc::clone(&it.file)).collect(),
            faults: all.iter().chain(outer.iter().flatten()).flat_map(|it| it.faults.iter().cloned()).collect(),
            project_trusted,
            outer: outer.iter().map(|group| group.iter().map(|it| Arc::clone(&it.file)).collect()).collect(),
        }
    }
}

impl TrustStore for PolicyLoader {
    fn snapshot(&self, project_root: &Path) -> ProjectSnapshot {
        let project = Project::find(&self.cache, project_root);
        let (mut theirs, mut all) = (project.configs.clone(), self.global());
        let agent_files = project.agent_file_names();
        for name in &agent_files {
            theirs.extend(project.agent(name));
            all.extend(self.global_agent(name));
        }
        all.extend_from_slice(&theirs);
        all.sort_by_key(|it| it.file.layer());
        ProjectSnapshot {
            folder: project.folder().to_path_buf(),
            pins: theirs.iter().map(|it| it.pin()).collect(),
            files: all.iter().map(|it| Arc::clone(&it.file)).collect(),
            faults: theirs.iter().flat_map(|it| it.faults.iter().cloned()).collect(),
            outer: project
                .outer(&agent_files)
                .iter()
                .flatten()
                .filter_map(|it| it.file.path().map(Into::into))
                .collect(),
            standing: self.standing(project.folder(), &theirs, |_| true),
        }
    }

    fn pin(&self, project: &ProjectSnapshot) -> Result<(), StoreError> {
        TrustFiles::new(&self.places).pin(&project.folder, &project.pins)
    }

    fn unpin(&self, project_root: &Path) -> Result<bool, StoreError> {
        TrustFiles::new(&self.places).unpin(Project::find(&self.cache, project_root).folder())
    }
}
