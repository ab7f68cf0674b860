//! The division of the disk into places that a command may write, may only read, or may not use.

use std::cmp::Reverse;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

use super::Variables;
use super::toolchains::{
    BESIDE_BIN, CERTIFICATE_VARIABLES, CERTIFICATES, DEVICES, IN_HOME, SYSTEM, TEMP, TOOLCHAIN_VARIABLES, shared_caches,
};
use crate::fs::MAX_LINKS;
use crate::{EntryKind, FileSystem, Repository, below};

/// The folders of the project that a command works on. All are resolved.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Project {
    /// The folder in which the agent started.
    pub root: PathBuf,
    /// The same from every folder and worktree of a repository. Sandboxes that agree on it share caches and processes.
    pub key: PathBuf,
    /// The top level of each working tree.
    pub(super) worktrees: Vec<PathBuf>,
    /// The folder with the repository's objects and configuration.
    pub(super) git_folder: Option<PathBuf>,
    /// The user's home folder.
    pub home: PathBuf,
}

impl Project {
    /// The project of an agent that started in `root`, which is resolved.
    pub fn around(root: &Path, home: &Path, disk: &dyn FileSystem) -> Self {
        let home = disk.resolve(home).unwrap_or_else(|_| home.to_path_buf());
        let repository = Repository::around(disk.git(), root, &home);
        let git_folder = repository.as_ref().and_then(|_| disk.git().checkout(root)).map(|it| it.common_folder);
        let (key, worktrees) = repository.map_or_else(|| (root.to_path_buf(), Vec::new()), |it| (it.main, it.folders));
        Self { root: root.to_path_buf(), key, worktrees, git_folder, home }
    }
}

/// The folders that the mechanism keeps for one project. All are resolved.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct PrivateFolders {
    /// The command's `$TMPDIR`.
    pub temp: PathBuf,
    /// The cache that toolchains are pointed to.
    pub cache: PathBuf,
    /// The folders that hold the mechanism's records and other projects' private folders. No rule or grant opens them.
    pub reserved: Vec<PathBuf>,
}

impl PrivateFolders {
    /// In a temporary folder, the mechanism keeps a user's private folders under this and the user's id.
    pub const PREFIX: &str = "toolgate-";
}

/// A file or folder that the kernel leaves open, whatever is decided about single accesses.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FloorEntry {
    /// Where it is, resolved.
    pub path: PathBuf,
    /// Whether it is open for writing as well as for reading.
    pub is_writable: bool,
}

/// What kind of place a path is in. Where two have the same folder, the later kind counts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Zone {
    System,
    Toolchain,
    Certificates,
    Device,
    Temp,
    /// The home folder, and everything that is in no other zone.
    Closed,
    /// The project root and the rest of its repository.
    Repository,
    Reserved,
    /// The project's own cache and temporary folder, in which no pattern applies.
    Private,
}

impl Zone {
    pub(super) fn is_writable(self) -> bool {
        matches!(self, Self::Temp | Self::Repository | Self::Private)
    }

    pub(super) fn is_readable(self) -> bool {
        !matches!(self, Self::Closed | Self::Reserved)
    }
}

/// Each zone's folders. The deepest folder round a path decides, so a project is open inside the closed home folder.
#[derive(Debug, Clone)]
pub(super) struct Zones(Vec<(PathBuf, Zone)>);

impl Zones {
    /// The zones that do not depend on what is installed.
    pub(super) fn new(project: &Project, temp: Option<&Path>, private: &PrivateFolders, disk: &dyn FileSystem) -> Self {
        let mut zones = vec![(project.home.clone(), Zone::Closed)];
        let fixed = [(SYSTEM, Zone::System), (CERTIFICATES, Zone::Certificates), (DEVICES, Zone::Device)];
        // A link among these, such as `/bin`, leads to another of them, and only resolved paths are looked up.
        zones.extend(fixed.iter().flat_map(|(paths, zone)| paths.iter().map(|path| (path.into(), *zone))));
        let temps = TEMP.iter().map(Path::new).chain(temp).filter_map(|folder| disk.resolve(folder).ok());
        let is_usual = |folder: &Path| TEMP.iter().any(|usual| folder == Path::new(usual));
        zones.extend(temps.filter(|it| is_usual(it) || !project.home.starts_with(it)).map(|it| (it, Zone::Temp)));
        let repository = project.worktrees.iter().chain(&project.git_folder).chain([&project.root]);
        zones.extend(repository.filter(|it| !project.home.starts_with(it)).map(|it| (it.clone(), Zone::Repository)));
        zones.extend(private.reserved.iter().map(|folder| (folder.clone(), Zone::Reserved)));
        zones.extend([&private.temp, &private.cache].map(|folder| (folder.clone(), Zone::Private)));
        Self::sorted(zones)
    }

    fn sorted(mut zones: Vec<(PathBuf, Zone)>) -> Self {
        zones.sort_by_key(|(folder, zone)| Reverse((folder.as_os_str().len(), *zone)));
        zones.dedup();
        Self(zones)
    }

    /// Opens the installed toolchains for reading. `resolve` gives where a path leads, if it exists and can be trusted.
    pub(super) fn with_toolchains(
        &self,
        home: &Path,
        variables: &Variables,
        git_settings: Vec<PathBuf>,
        resolve: impl Fn(&Path) -> Option<PathBuf>,
    ) -> Self {
        let mut wanted: Vec<PathBuf> = IN_HOME.iter().map(|name| home.join(name)).collect();
        wanted.extend(TOOLCHAIN_VARIABLES.iter().filter_map(|name| variables.path(name)).map(Path::to_path_buf));
        wanted.extend(git_settings);
        wanted.extend(shared_caches(home, variables).into_iter().map(|cache| cache.source));
        let search_path = variables.get("PATH").unwrap_or_default().as_bytes().split(|&byte| byte == b':');
        for folder in search_path.map(|it| Path::new(OsStr::from_bytes(it))).filter(|it| it.is_absolute()) {
            wanted.push(folder.to_path_buf());
            if let Some(prefix) = folder.parent().filter(|_| folder.ends_with("bin")) {
                wanted.extend(BESIDE_BIN.iter().map(|name| prefix.join(name)));
            }
        }
        let toolchains = wanted.iter().filter(|path| self.of(path) == Zone::Closed).filter_map(|path| resolve(path));
        let toolchains = toolchains.filter(|path| self.of(path) == Zone::Closed).map(|path| (path, Zone::Toolchain));
        let certificates = CERTIFICATE_VARIABLES.iter().filter_map(|name| resolve(variables.path(name)?));
        let certificates = certificates.filter(|path| matches!(self.of(path), Zone::Closed | Zone::System));
        let added = toolchains.chain(certificates.map(|path| (path, Zone::Certificates)));
        Self::sorted(added.filter(|(path, _)| !home.starts_with(path)).chain(self.0.iter().cloned()).collect())
    }

    /// The zone of a resolved path.
    pub(super) fn of(&self, path: &Path) -> Zone {
        match self.0.iter().find(|(folder, _)| below(path, folder).is_some()).map_or(Zone::Closed, |(_, zone)| *zone) {
            // A call with another `$TMPDIR` has its private folders there.
            Zone::Temp if path.iter().any(is_private_folders_name) => Zone::Reserved,
            zone => zone,
        }
    }

    /// The folders at which a zone starts.
    pub(super) fn folders(&self) -> impl Iterator<Item = (&Path, Zone)> {
        self.0.iter().map(|(folder, zone)| (folder.as_path(), *zone))
    }
}

fn is_private_folders_name(name: &OsStr) -> bool {
    name.as_bytes()
        .strip_prefix(PrivateFolders::PREFIX.as_bytes())
        .is_some_and(|id| !id.is_empty() && id.iter().all(u8::is_ascii_digit))
}

/// Where the absolute `path` leads, unless a link on the way is one that `is_suspect`.
///
/// A command could replace `.venv/bin`, which is on `PATH`, with a link to `~/Documents`. Following that link would
/// open the target to the next command. `known` is a resolved folder, from which paths below it are walked.
pub(super) fn resolve_trusted(
    path: &Path,
    known: &Path,
    disk: &dyn FileSystem,
    is_suspect: &dyn Fn(&Path) -> bool,
) -> Option<(PathBuf, Option<EntryKind>)> {
    let (mut reached, rest) = below(path, known).map_or((PathBuf::from("/"), path), |rest| (known.into(), rest));
    let (mut rest, mut kind, mut links) = (rest.to_path_buf(), Some(EntryKind::Folder), 0);
    loop {
        let mut components = rest.components();
        let Some(component) = components.next() else { return Some((reached, kind)) };
        let mut after = components.as_path().to_path_buf();
        match component {
            Component::ParentDir => drop(reached.pop()),
            Component::CurDir => {}
            other => reached.push(other),
        }
        if kind.is_some() || component == Component::ParentDir {
            kind = disk.kind(&reached).ok()?;
        }
        if kind == Some(EntryKind::Link) {
            links += 1;
            if links > MAX_LINKS || is_suspect(&reached) {
                return None;
            }
            after = disk.link_target(&reached).ok()?.join(after);
            reached.pop();
        }
        rest = after;
    }
}
