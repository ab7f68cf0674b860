//! On macOS one file has many names. Rules must see the one that is stored.
//!
//! The disk opens `.ENV` as `.env`, and `/System/Volumes/Data/Users` is `/Users` through a firmlink, which is not a
//! symbolic link and which `realpath` keeps.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

const DATA_VOLUME: &str = "/System/Volumes/Data";

/// The stored name of a path in which only the last name can be a link. Names that do not exist yet stay as they are.
pub(super) fn stored_name(path: PathBuf) -> PathBuf {
    if cfg!(target_os = "macos") { without_firmlink(with_stored_case(path), Path::new(DATA_VOLUME)) } else { path }
}

fn with_stored_case(path: PathBuf) -> PathBuf {
    let stored = path.ancestors().find_map(|existing| {
        let mut stored =
            if existing.is_symlink() { stored_link(existing)? } else { fs::canonicalize(existing).ok()? };
        stored.extend(path.strip_prefix(existing).ok()?);
        Some(stored)
    });
    stored.unwrap_or(path)
}

/// `realpath` would follow the link, so its own name is looked up in its folder.
fn stored_link(link: &Path) -> Option<PathBuf> {
    let (folder, wanted) = (fs::canonicalize(link.parent()?).ok()?, identity(link)?);
    fs::read_dir(folder).ok()?.flatten().map(|entry| entry.path()).find(|path| identity(path) == Some(wanted))
}

/// Takes `volume` off the start of `path`, if the rest leads to the same place from the root.
fn without_firmlink(path: PathBuf, volume: &Path) -> PathBuf {
    let Ok(rest) = path.strip_prefix(volume) else { return path };
    let root = Path::new("/");
    let existing = rest.ancestors().find(|it| volume.join(it).exists()).filter(|it| !it.as_os_str().is_empty());
    let is_same = existing.is_some_and(|it| identity(&volume.join(it)) == identity(&root.join(it)));
    if is_same { root.join(rest) } else { path }
}

fn identity(path: &Path) -> Option<(u64, u64)> {
    fs::symlink_metadata(path).ok().map(|metadata| (metadata.dev(), metadata.ino()))
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn a_second_way_to_the_root_is_taken_off_and_any_other_folder_is_kept() {
        let scratch = tempfile::tempdir().unwrap();
        let scratch = scratch.path().canonicalize().unwrap();
        let (volume, new_file) = (scratch.join("volume"), scratch.join("new/file"));
        symlink("/", &volume).unwrap();
        assert_eq!(without_firmlink(volume.join(new_file.strip_prefix("/").unwrap()), &volume), new_file);
        fs::create_dir(scratch.join("etc")).unwrap();
        assert_eq!(without_firmlink(scratch.join("etc/x"), &scratch), scratch.join("etc/x"));
    }

    #[test]
    fn a_link_in_the_last_name_is_not_followed() {
        let scratch = tempfile::tempdir().unwrap();
        let link = scratch.path().canonicalize().unwrap().join("link");
        symlink("/etc", &link).unwrap();
        assert_eq!(with_stored_case(link.clone()), link);
    }
}
