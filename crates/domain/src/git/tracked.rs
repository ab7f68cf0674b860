//! The files in git's index.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

/// The paths that git tracks, relative to the top level. A submodule is one path.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct TrackedFiles {
    /// Sorted by bytes, so that all the paths in one folder are adjacent.
    paths: Vec<Box<[u8]>>,
}

impl TrackedFiles {
    /// Whether this very path is tracked.
    pub fn contains(&self, path: &Path) -> bool {
        self.paths.binary_search_by(|it| (**it).cmp(path.as_os_str().as_bytes())).is_ok()
    }

    /// The tracked paths at any depth in `folder`. The empty path is the top level.
    pub fn below<'s>(&'s self, folder: &Path) -> impl ExactSizeIterator<Item = &'s Path> + use<'s> {
        let mut prefix = folder.as_os_str().as_bytes().to_vec();
        prefix.extend((!prefix.is_empty()).then_some(b'/'));
        let rest = &self.paths[self.paths.partition_point(|it| **it < *prefix)..];
        rest[..rest.partition_point(|it| it.starts_with(&prefix))].iter().map(|it| Path::new(OsStr::from_bytes(it)))
    }

    /// Every tracked path.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &Path> {
        self.below(Path::new(""))
    }
}

impl<'p> FromIterator<&'p Path> for TrackedFiles {
    fn from_iter<I: IntoIterator<Item = &'p Path>>(paths: I) -> Self {
        let mut paths: Vec<Box<[u8]>> = paths.into_iter().map(|path| path.as_os_str().as_bytes().into()).collect();
        paths.sort();
        paths.dedup();
        Self { paths }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_holds_no_path_that_only_starts_with_its_name() {
        let tracked: TrackedFiles = ["src/b/c", "src.rs", "src/a", "src0", "a"].map(Path::new).into_iter().collect();
        assert!(tracked.below(Path::new("src")).eq(["src/a", "src/b/c"].map(Path::new)));
        assert_eq!(tracked.iter().len(), 5);
        assert!(tracked.contains(Path::new("src.rs")) && !tracked.contains(Path::new("src")));
    }
}
