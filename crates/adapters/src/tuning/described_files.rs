//! The files that a test file describes, which stand in for the disk so that its tests pass the same way anywhere.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use toolgate_domain::{MemoryFileSystem, Places, normalise};

/// A line such as `{"files": [".env", "src/"], "links": {"notes": ".env"}}`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct DescribedFiles {
    /// A name that ends in a slash is a folder.
    #[serde(default)]
    files: Vec<String>,
    /// Each link, with its target.
    #[serde(default)]
    links: BTreeMap<String, String>,
}

/// A disk with these files, the project root, the home folder and the temporary folders, and nothing else. A path is
/// relative to the project root, unless it starts with `/` or `~/`.
pub(super) fn disk(descriptions: &[DescribedFiles], project: &Path, places: &Places) -> MemoryFileSystem {
    let absolute = |path: &str| -> PathBuf {
        normalise(&path.strip_prefix("~/").map_or_else(|| project.join(path), |rest| places.home.join(rest)))
    };
    let folders = [project, &places.home, Path::new("/tmp")].into_iter().chain(places.temp.as_deref());
    let mut disk = folders.fold(MemoryFileSystem::default(), MemoryFileSystem::folder);
    for DescribedFiles { files, links } in descriptions {
        for name in files {
            disk = if name.ends_with('/') { disk.folder(absolute(name)) } else { disk.file(absolute(name)) };
        }
        for (link, target) in links {
            disk = disk.link(absolute(link), absolute(target));
        }
    }
    disk
}
