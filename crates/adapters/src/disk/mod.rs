//! The real disk, behind [`FileSystem`].

mod git_ignores;
mod search_ignores;
mod stored_name;

use std::ffi::OsString;
use std::fs::{self, FileType};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Mutex;

use foldhash::HashMap;
use rustix::io::Errno;
use toolgate_domain::sync::lock;
use toolgate_domain::{EntryKind, FileSystem, FileSystemError, GitState, IgnoreDialect, IgnoreRules, WalkOptions};

use self::git_ignores::GitIgnores;
use self::search_ignores::SearchIgnores;
use self::stored_name::stored_name;
use crate::git::GitFiles;

/// The real disk, with no cache.
#[derive(Debug, Clone, Copy, Default)]
pub struct Disk;

fn kind_of(file_type: FileType) -> EntryKind {
    match file_type {
        _ if file_type.is_file() => EntryKind::File,
        _ if file_type.is_dir() => EntryKind::Folder,
        _ if file_type.is_symlink() => EntryKind::Link,
        _ => EntryKind::Special,
    }
}

fn unreadable(path: &Path, error: &io::Error) -> FileSystemError {
    FileSystemError::Unreadable { path: path.to_path_buf(), cause: error.to_string() }
}

/// Whether the agent's own attempt to open the path would fail in the same way.
fn is_out_of_reach(error: &io::Error) -> bool {
    use ErrorKind::{InvalidFilename, InvalidInput, NotADirectory, NotFound, PermissionDenied};
    matches!(error.kind(), NotFound | NotADirectory | PermissionDenied | InvalidFilename | InvalidInput)
        || Errno::from_io_error(error) == Some(Errno::LOOP)
}

impl FileSystem for Disk {
    fn kind(&self, path: &Path) -> Result<Option<EntryKind>, FileSystemError> {
        match fs::symlink_metadata(path) {
            Ok(metadata) => Ok(Some(kind_of(metadata.file_type()))),
            Err(error) if is_out_of_reach(&error) => Ok(None),
            Err(error) => Err(unreadable(path, &error)),
        }
    }

    fn link_target(&self, path: &Path) -> Result<PathBuf, FileSystemError> {
        fs::read_link(path).map_err(|error| unreadable(path, &error))
    }

    fn list(&self, folder: &Path) -> Vec<(OsString, EntryKind)> {
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        entries.filter_map(|entry| Some((entry.file_name(), kind_of(entry.file_type().ok()?)))).collect()
    }

    fn ignore_rules(&self, root: &Path, options: WalkOptions) -> Option<Rc<dyn IgnoreRules>> {
        match options.dialect {
            IgnoreDialect::Git(files) => Some(Rc::new(GitIgnores::above(root, files, options.git_ignore))),
            _ if !options.git_ignore && !options.dot_ignore && !options.skip_hidden => None,
            _ => Some(Rc::new(SearchIgnores::above(root, options))),
        }
    }

    fn git(&self) -> &dyn GitState {
        &GitFiles
    }

    fn resolve_from(&self, folder: &Path, path: &Path) -> Result<PathBuf, FileSystemError> {
        toolgate_domain::follow_links(self, folder, path).map(stored_name)
    }

    fn resolve_parent(&self, path: &Path) -> Result<PathBuf, FileSystemError> {
        toolgate_domain::follow_links_to_parent(self, path).map(stored_name)
    }
}

/// The real disk, with a cache of what each path is, which lasts until [`forget`](Self::forget). Calls can share one if
/// none of them runs before all are judged.
#[derive(Debug, Default)]
pub struct RememberingDisk {
    kinds: Mutex<HashMap<OsString, Option<EntryKind>>>,
}

impl RememberingDisk {
    /// Clears the cache.
    pub fn forget(&self) {
        lock(&self.kinds).clear();
    }
}

impl FileSystem for RememberingDisk {
    fn kind(&self, path: &Path) -> Result<Option<EntryKind>, FileSystemError> {
        /// Bounds the memory of a long run.
        const MAX_NAMES: usize = 50_000;
        let mut kinds = lock(&self.kinds);
        if let Some(&kind) = kinds.get(path.as_os_str()) {
            return Ok(kind);
        }
        if kinds.len() == MAX_NAMES {
            kinds.clear();
        }
        Disk.kind(path).inspect(|&kind| _ = kinds.insert(path.into(), kind))
    }

    fn link_target(&self, path: &Path) -> Result<PathBuf, FileSystemError> {
        Disk.link_target(path)
    }

    fn list(&self, folder: &Path) -> Vec<(OsString, EntryKind)> {
        Disk.list(folder)
    }

    fn ignore_rules(&self, root: &Path, options: WalkOptions) -> Option<Rc<dyn IgnoreRules>> {
        Disk.ignore_rules(root, options)
    }

    fn git(&self) -> &dyn GitState {
        &GitFiles
    }

    fn resolve_from(&self, folder: &Path, path: &Path) -> Result<PathBuf, FileSystemError> {
        toolgate_domain::follow_links(self, folder, path).map(stored_name)
    }

    fn resolve_parent(&self, path: &Path) -> Result<PathBuf, FileSystemError> {
        toolgate_domain::follow_links_to_parent(self, path).map(stored_name)
    }
}
