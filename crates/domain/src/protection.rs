//! The places that an agent may change only after the user's yes: toolgate's policy, state and binary, and the
//! settings through which each host calls toolgate.

use std::path::{Path, PathBuf};

use crate::{FileSystem, Host, Places, below, normalise};

/// toolgate's own folder in a project. All of it is protected.
const PROJECT_FOLDER: &str = ".toolgate";

/// The protected places of one project, with their links resolved: dotfiles are often links into a repository.
///
/// Building it takes about a hundred looks at the disk. Asking it takes none.
///
/// ```
/// use std::path::Path;
/// use toolgate_domain::{MemoryFileSystem, Places, ProtectedPlaces};
///
/// let disk = MemoryFileSystem::default().link("/home/me/.config/toolgate", "/home/me/dotfiles/gate");
/// let protected = ProtectedPlaces::new(&Places::under("/home/me"), Path::new("/home/me/app"), Vec::new(), &disk);
/// assert!(protected.contains(Path::new("/home/me/dotfiles/gate/config.json")));
/// assert!(protected.contains(Path::new("/srv/other/.toolgate/config.json")));
/// assert!(!protected.contains(Path::new("/home/me/dotfiles/vimrc")));
/// ```
#[derive(Debug, Clone)]
pub struct ProtectedPlaces {
    hosts: Vec<Host>,
    places: Vec<PathBuf>,
    settings_folders: Vec<PathBuf>,
}

impl ProtectedPlaces {
    /// What is protected for an agent that was started in `root`, which is resolved. `policy_files` are those in force.
    pub fn new(places: &Places, root: &Path, policy_files: Vec<PathBuf>, disk: &dyn FileSystem) -> Self {
        let hosts: Vec<Host> = places.hosts.iter().map(|(host, _)| *host).collect();
        let mut files = policy_files;
        files.extend([&places.state].into_iter().chain(&places.binary).cloned());
        for protected in hosts.iter().map(|host| &host.profile().protected_files) {
            files.extend(protected.system.iter().map(PathBuf::from));
            files.extend(protected.in_any_folder.iter().map(|name| root.join(name)));
        }
        let resolved = files.iter().flat_map(|file| both_names(file, root, disk)).collect();
        let mut protected = Self { hosts, places: resolved, settings_folders: Vec::new() };
        for folder in [&places.config, &root.join(PROJECT_FOLDER)] {
            protected.add_folder(both_names(folder, root, disk), &[""], disk);
        }
        for (host, user_folder) in &places.hosts {
            let profile = host.profile();
            for folder in [user_folder, &root.join(profile.project_folder)] {
                protected.add_folder(both_names(folder, root, disk), profile.protected_files.in_settings_folders, disk);
            }
        }
        protected
    }

    /// Protects `entries` of a folder of settings, under each of the folder's names.
    fn add_folder(&mut self, names: Vec<PathBuf>, entries: &[&str], disk: &dyn FileSystem) {
        for folder in names {
            for entry in entries.iter().map(Path::new) {
                let place = normalise(&folder.join(entry));
                self.places.extend(disk.resolve_from(&folder, entry).ok().filter(|target| *target != place));
                self.places.push(place);
            }
            self.settings_folders.push(folder);
        }
    }

    /// Whether changing the file at `path`, which is absolute and resolved, changes something protected.
    pub fn contains(&self, path: &Path) -> bool {
        self.places.iter().any(|place| below(path, place).is_some()) || self.has_protected_name(path)
    }

    /// Whether `path` is protected by its name alone. An agent can be started in any folder, so the names of a
    /// project's settings count everywhere. Letter case is ignored, as it is by the disk on macOS.
    pub fn has_protected_name(&self, path: &Path) -> bool {
        let path = path.to_string_lossy();
        let following = path.split('/').skip(1).chain([""]);
        path.split('/').zip(following).any(|(name, next)| {
            let is_among = |name: &str, names: &[&str]| names.iter().any(|known| known.eq_ignore_ascii_case(name));
            name.eq_ignore_ascii_case(PROJECT_FOLDER)
                || self.hosts.iter().map(|host| host.profile()).any(|profile| {
                    let files = &profile.protected_files;
                    is_among(name, files.in_any_folder)
                        || (is_among(name, &[profile.project_folder]) && is_among(next, files.in_settings_folders))
                })
        })
    }

    /// Each protected file or folder at a known place, whether or not it exists.
    pub fn places(&self) -> &[PathBuf] {
        &self.places
    }

    /// The folders that hold protected files. Replacing one, or copying into it, can create such a file.
    pub fn settings_folders(&self) -> &[PathBuf] {
        &self.settings_folders
    }
}

/// `path` with and without a link at its end followed. Removing the link does as much as removing its target.
fn both_names(path: &Path, root: &Path, disk: &dyn FileSystem) -> Vec<PathBuf> {
    let target = below(path, root).map_or_else(|| disk.resolve(path), |inside| disk.resolve_from(root, inside));
    let mut names = Vec::from_iter(disk.resolve_parent(path).ok());
    names.push(target.unwrap_or_else(|_| path.to_path_buf()));
    names.dedup();
    names
}
