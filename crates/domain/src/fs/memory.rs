//! A disk in memory.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::ops::Bound;
use std::path::{Path, PathBuf};

use crate::{EntryKind, FileSystem, FileSystemError};

/// A [`FileSystem`] in memory, for tests and for tools that judge calls away from the disk. It has no ignore files.
///
/// ```
/// use std::path::Path;
/// use toolgate_domain::{FileSystem, MemoryFileSystem};
///
/// let disk = MemoryFileSystem::default().file("/app/.env").link("/app/settings", ".env");
/// assert_eq!(disk.resolve(Path::new("/app/settings"))?, Path::new("/app/.env"));
/// # Ok::<(), toolgate_domain::FileSystemError>(())
/// ```
#[derive(Debug, Clone, Default)]
pub struct MemoryFileSystem {
    entries: BTreeMap<PathBuf, EntryKind>,
    links: BTreeMap<PathBuf, PathBuf>,
}

impl MemoryFileSystem {
    /// Adds a file and the folders above it.
    pub fn file(self, path: impl AsRef<Path>) -> Self {
        self.with(path.as_ref(), EntryKind::File)
    }

    /// Adds a folder and the folders above it.
    pub fn folder(self, path: impl AsRef<Path>) -> Self {
        self.with(path.as_ref(), EntryKind::Folder)
    }

    /// Adds a link and the folders above it.
    pub fn link(mut self, path: impl AsRef<Path>, target: impl Into<PathBuf>) -> Self {
        self.links.insert(path.as_ref().to_path_buf(), target.into());
        self.with(path.as_ref(), EntryKind::Link)
    }

    fn with(mut self, path: &Path, kind: EntryKind) -> Self {
        self.entries.extend(path.ancestors().skip(1).map(|folder| (folder.to_path_buf(), EntryKind::Folder)));
        self.entries.insert(path.to_path_buf(), kind);
        self
    }
}

impl FileSystem for MemoryFileSystem {
    fn kind(&self, path: &Path) -> Result<Option<EntryKind>, FileSystemError> {
        let is_direct = path.ancestors().skip(1).all(|above| !self.links.contains_key(above) && !above.ends_with(".."));
        if is_direct && !path.ends_with("..") {
            return Ok(self.entries.get(path).copied());
        }
        Ok(self.entries.get(&self.resolve_parent(path)?).copied())
    }

    fn link_target(&self, path: &Path) -> Result<PathBuf, FileSystemError> {
        let not_a_link = || FileSystemError::Unreadable { path: path.to_path_buf(), cause: "not a link".to_owned() };
        self.links.get(path).cloned().ok_or_else(not_a_link)
    }

    fn list(&self, folder: &Path) -> Vec<(OsString, EntryKind)> {
        let Ok(folder) = self.resolve(folder) else { return Vec::new() };
        self.entries
            .range::<Path, _>((Bound::Excluded(folder.as_path()), Bound::Unbounded))
            .take_while(|(path, _)| path.starts_with(&folder))
            .filter(|(path, _)| path.parent() == Some(&folder))
            .filter_map(|(path, &kind)| Some((path.file_name()?.to_owned(), kind)))
            .collect()
    }
}
