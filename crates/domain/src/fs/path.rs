//! Paths as text, with no look at the disk.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

/// Whether an access reads or writes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Direction {
    /// The file is read.
    Read,
    /// The file is created, changed or removed.
    Write,
    /// It may be read, written, or both.
    Both,
}

impl Direction {
    /// Whether the file may be read.
    pub fn reads(self) -> bool {
        self != Self::Write
    }

    /// Whether the file may be changed.
    pub fn writes(self) -> bool {
        self != Self::Read
    }

    /// The direction as a verb.
    pub fn verb(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Write => "write",
            Self::Both => "read and write",
        }
    }
}

/// The two absolute names of a file that a call touches.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct PathSpellings {
    /// The file that will be opened, with every link followed. This one decides.
    pub resolved: PathBuf,
    /// The name that was given, with no link followed, if it differs. Only specific asks and denies see it.
    pub unresolved: Option<PathBuf>,
}

impl PathSpellings {
    /// The spellings of a file that was named as `given`, an absolute path, and lies at `resolved`.
    pub fn new(given: &Path, resolved: PathBuf) -> Self {
        let unresolved = (given.as_os_str() != resolved.as_os_str()).then(|| normalise(given));
        Self { unresolved: unresolved.filter(|name| *name != resolved), resolved }
    }
}

/// Removes `.` and `..` from an absolute path as text, without looking at the disk.
pub fn normalise(path: &Path) -> PathBuf {
    // Most paths are normal already, which their bytes show more quickly than their components.
    if path.as_os_str().as_bytes().strip_prefix(b"/").is_some_and(is_normal) {
        return path.to_path_buf();
    }
    let mut normal = PathBuf::with_capacity(path.as_os_str().len());
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => drop(normal.pop()),
            other => normal.push(other),
        }
    }
    normal
}

/// Whether a relative path is only names, with one slash between each two.
pub(crate) fn is_normal(path: &[u8]) -> bool {
    path.split(|&byte| byte == b'/').all(|name| !matches!(name, b"" | b"." | b".."))
}

/// The part of `path` below `folder`, if it lies there. Both are normalised, so their bytes can be compared, which is
/// several times quicker than [`Path::strip_prefix`].
#[inline]
pub fn below<'p>(path: &'p Path, folder: &Path) -> Option<&'p Path> {
    let folder = folder.as_os_str().as_bytes();
    let folder = folder.strip_suffix(b"/").unwrap_or(folder);
    let (start, rest) = path.as_os_str().as_bytes().split_at_checked(folder.len())?;
    let slashes = rest.iter().take_while(|&&byte| byte == b'/').count();
    ((slashes > 0 || rest.is_empty()) && start == folder).then(|| Path::new(OsStr::from_bytes(&rest[slashes..])))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn below_agrees_with_strip_prefix() {
        let paths = ["/", "/a", "/ab", "/a/b", "/a/b/c", "/b/a"].map(Path::new);
        for (path, folder) in paths.iter().flat_map(|path| paths.map(|folder| (path, folder))) {
            assert_eq!(below(path, folder), path.strip_prefix(folder).ok(), "{path:?} in {folder:?}");
        }
        assert_eq!(below(Path::new("/a//b"), Path::new("/a/")), Some(Path::new("b")));
    }
}
