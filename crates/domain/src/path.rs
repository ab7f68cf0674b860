use std::path::{Component, Path, PathBuf};

/// Which way an access goes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Direction {
    /// From the file.
    Read,
    /// To the file.
    Write,
    /// Either or both.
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
