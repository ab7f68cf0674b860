//! The places that an agent may change only after the user's yes: toolgate's policy, state and binary, and the
//! settings through which each host calls toolgate.

use std::mem;
use std::path::{Path, PathBuf};

use crate::{FileSystem, Places, below, fold_name, normalise, wildcard};

/// toolgate's own folder in a project. All of it is protected.
const PROJECT_FOLDER: &str = ".toolgate";
/// The administrator's settings for toolgate, and those that a macOS profile manages for any program.
const SYSTEM_FOLDERS: [&str; 3] =
    ["/etc/toolgate", "/Library/Application Support/toolgate", "/Library/Managed Preferences"];
/// On macOS `/System/Volumes/Data/Users/me` is `/Users/me`, with no link between the two.
const DATA_VOLUME: &str = "/system/volumes/data";

/// The protected places of one project, with their links resolved: dotfiles are often links into a repository.
///
/// Names are compared whatever their letter case and Unicode form, since the disk may ignore both. Building it takes up
/// to a hundred looks at the disk. Asking it takes none.
///
/// ```
/// use std::path::Path;
/// use toolgate_domain::{MemoryFileSystem, Places, ProtectedPlaces};
///
/// let disk = MemoryFileSystem::default().link("/home/me/.config/toolgate", "/home/me/dotfiles/gate");
/// let protected = ProtectedPlaces::new(&Places::under("/home/me"), Path::new("/home/me/app"), Vec::new(), &disk);
/// assert!(protected.contains(Path::new("/home/me/dotfiles/gate/config.json")));
/// assert!(protected.contains(Path::new("/srv/other/.Toolgate/config.json")));
/// assert!(!protected.contains(Path::new("/home/me/dotfiles/vimrc")));
/// ```
#[derive(Debug, Clone)]
pub struct ProtectedPlaces {
    /// The names that are protected in any folder.
    names: Vec<&'static str>,
    /// The name of each host's folder in a project, with the patterns of its protected entries.
    project_folders: Vec<(&'static str, &'static [&'static str])>,
    places: Vec<PathBuf>,
    /// Each of `places`, folded.
    folded_places: Vec<PathBuf>,
    /// Each folder of settings, folded, with the patterns of its protected entries.
    settings_folders: Vec<(PathBuf, &'static [&'static str])>,
}

impl ProtectedPlaces {
    /// What is protected for an agent that was started in `root`, which is resolved. `policy_files` are those in force.
    pub fn new(places: &Places, root: &Path, policy_files: Vec<PathBuf>, disk: &dyn FileSystem) -> Self {
        let mut files = policy_files;
        files.extend([&places.state].into_iter().chain(&places.binary).cloned());
        files.extend(SYSTEM_FOLDERS.map(PathBuf::from));
        let mut folders = Vec::new();
        for own in [places.config.clone(), root.join(PROJECT_FOLDER)] {
            files.push(own.clone());
            folders.push((own, &[][..]));
        }
        for (host, user_folder) in &places.hosts {
            let (profile, protected) = (host.profile(), &host.profile().protected_files);
            files.extend(protected.system.iter().map(PathBuf::from));
            files.extend(protected.in_any_folder.iter().flat_map(|name| [root.join(name), places.home.join(name)]));
            let both = [user_folder.clone(), root.join(profile.project_folder)];
            folders.extend(both.map(|folder| (folder, protected.in_settings_folders)));
        }

        let mut resolved: Vec<PathBuf> = files.iter().flat_map(|file| both_names(file, root, disk)).collect();
        let mut settings_folders = Vec::new();
        for (folder, patterns) in folders {
            for folder in both_names(&folder, root, disk) {
                resolved.extend(entries(&folder, patterns, disk));
                settings_folders.push((folded(&folder), patterns));
            }
        }
        let profiles = || places.hosts.iter().map(|(host, _)| host.profile());
        let names = profiles().flat_map(|it| it.protected_files.in_any_folder).copied();
        Self {
            names: names.chain([PROJECT_FOLDER]).collect(),
            project_folders: profiles().map(|it| (it.project_folder, it.protected_files.in_settings_folders)).collect(),
            folded_places: resolved.iter().map(|place| folded(place)).collect(),
            places: resolved,
            settings_folders,
        }
    }

    /// Whether changing the file at `path`, which is absolute and resolved, changes something protected.
    pub fn contains(&self, path: &Path) -> bool {
        let text = path.to_string_lossy();
        let text = fold_name(&text);
        let folded = Path::new(without_data_volume(&text));
        let is_entry = |(folder, patterns): &(PathBuf, &[&str])| {
            let name = below(folded, folder).and_then(|rest| rest.iter().next());
            name.is_some_and(|name| is_among(&name.to_string_lossy(), patterns))
        };
        self.folded_places.iter().any(|place| below(folded, place).is_some())
            || self.settings_folders.iter().any(is_entry)
            || self.has_folded_name(&text)
    }

    /// Whether `path` is protected by its name alone. An agent can be started in any folder, so the names of a
    /// project's settings count everywhere.
    pub fn has_protected_name(&self, path: &Path) -> bool {
        self.has_folded_name(&fold_name(&path.to_string_lossy()))
    }

    fn has_folded_name(&self, path: &str) -> bool {
        let mut parent = "";
        path.split('/').any(|name| {
            let folder = mem::replace(&mut parent, name);
            let is_in_settings = |&(own, patterns): &(&str, &[&str])| own == folder && is_among(name, patterns);
            is_among(name, &self.names) || self.project_folders.iter().any(is_in_settings)
        })
    }

    /// Each protected file or folder at a known place, whether or not it exists.
    pub fn places(&self) -> &[PathBuf] {
        &self.places
    }

    /// Those of [`Self::places`] that lie at or below `folder`.
    pub fn places_below(&self, folder: &Path) -> impl Iterator<Item = &PathBuf> {
        let folder = folded(folder);
        let all = self.places.iter().zip(&self.folded_places);
        all.filter(move |(_, place)| below(place, &folder).is_some()).map(|(place, _)| place)
    }

    /// Whether putting a folder or a link at `path` could create a protected file: it is a folder of settings, or it
    /// does not exist yet and one would lie below it.
    pub fn could_be_planted_at(&self, path: &Path, exists: impl Fn() -> bool) -> bool {
        let path = folded(path);
        let mut below_it = self.settings_folders.iter().filter_map(|(folder, _)| below(folder, &path));
        below_it.any(|rest| rest.as_os_str().is_empty() || !exists())
    }
}

fn folded(path: &Path) -> PathBuf {
    without_data_volume(&fold_name(&path.to_string_lossy())).into()
}

fn without_data_volume(folded: &str) -> &str {
    folded.strip_prefix(DATA_VOLUME).filter(|rest| rest.starts_with('/')).unwrap_or(folded)
}

/// Whether a folded `name` is one of `patterns`, which are ASCII and may start with `*`.
fn is_among(name: &str, patterns: &[&str]) -> bool {
    patterns.iter().any(|pattern| match pattern.strip_prefix('*') {
        Some(ending) => name.ends_with(ending),
        None => pattern.eq_ignore_ascii_case(name),
    })
}

/// The protected entries of a folder of settings, and what each of them leads to.
fn entries(folder: &Path, patterns: &[&str], disk: &dyn FileSystem) -> Vec<PathBuf> {
    let plain = patterns.iter().filter(|pattern| !wildcard::has_wildcards(pattern));
    let mut found: Vec<PathBuf> = plain.map(|name| normalise(&folder.join(name))).collect();
    let listing = if patterns.is_empty() { Vec::new() } else { disk.list(folder) };
    for (name, _) in listing.iter().filter(|(name, _)| is_among(&fold_name(&name.to_string_lossy()), patterns)) {
        found.push(folder.join(name));
        found.extend(disk.resolve_from(folder, Path::new(name)));
    }
    found.sort();
    found.dedup();
    found
}

/// `path` with and without a link at its end followed. Removing the link does as much as removing its target.
fn both_names(path: &Path, root: &Path, disk: &dyn FileSystem) -> Vec<PathBuf> {
    let target = below(path, root).map_or_else(|| disk.resolve(path), |inside| disk.resolve_from(root, inside));
    let mut names = Vec::from_iter(disk.resolve_parent(path).ok());
    names.push(target.unwrap_or_else(|_| path.to_path_buf()));
    names.dedup();
    names
}
