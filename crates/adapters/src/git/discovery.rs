//! Finds a path's working tree, and the other working trees of its repository. See gitrepository-layout(5).

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use toolgate_domain::Checkout;

/// The limit for a file that holds one path.
const MAX_POINTER_BYTES: u64 = 8 * 1024;
/// Further linked worktrees do not count as part of the repository.
const MAX_WORKTREES: usize = 256;

pub(super) fn checkout(path: &Path) -> Option<Checkout> {
    for top in path.ancestors() {
        let entry = top.join(".git");
        let Ok(metadata) = fs::symlink_metadata(&entry) else { continue };
        if metadata.is_dir() || entry.is_dir() {
            let git_folder = if metadata.is_dir() { entry } else { fs::canonicalize(entry).ok()? };
            // git passes over a `.git` folder that is no repository.
            match open(top, git_folder) {
                None => continue,
                found => return found,
            }
        }
        return open(top, follow_pointer(&entry, "gitdir: ")?);
    }
    None
}

fn open(top: &Path, git_folder: PathBuf) -> Option<Checkout> {
    let common_folder = follow_pointer(&git_folder.join("commondir"), "").unwrap_or_else(|| git_folder.clone());
    let is_repository = fs::symlink_metadata(git_folder.join("HEAD")).is_ok()
        && ["objects", "refs"].iter().all(|name| common_folder.join(name).is_dir());
    is_repository.then(|| Checkout { top: top.to_path_buf(), git_folder, common_folder })
}

/// The path that `file` holds after `prefix`. A relative one starts from the file's folder.
fn read_pointer(file: &Path, prefix: &str) -> Option<PathBuf> {
    let bytes = super::read(file, MAX_POINTER_BYTES).ok()??;
    let path = bytes.strip_prefix(prefix.as_bytes())?.trim_ascii_end();
    Some(file.parent()?.join(OsStr::from_bytes(path)))
}

fn follow_pointer(file: &Path, prefix: &str) -> Option<PathBuf> {
    fs::canonicalize(read_pointer(file, prefix)?).ok()
}

pub(super) fn worktrees(checkout: &Checkout, start: &Path) -> Vec<PathBuf> {
    let Checkout { top, git_folder, common_folder } = checkout;
    let owner = |path: &Path| fs::symlink_metadata(path).ok().map(|metadata| metadata.uid());
    let git_owner = owner(&top.join(".git"));
    if git_owner != Some(rustix::process::geteuid().as_raw()) && git_owner != owner(start) {
        return Vec::new();
    }
    let main = common_folder.parent().filter(|_| common_folder.ends_with(".git")).map(Path::to_path_buf);
    let records = fs::read_dir(common_folder.join("worktrees")).into_iter().flatten().flatten();
    let mut linked: Vec<_> = records.take(MAX_WORKTREES).filter_map(|record| linked_top(&record.path())).collect();
    linked.sort();
    let all: Vec<_> = main.into_iter().chain(linked).collect();
    match all.contains(top) {
        true => all,
        // A submodule, or a folder that only points at another's repository, stands alone.
        false if git_folder == common_folder => vec![top.clone()],
        false => Vec::new(),
    }
}

/// The top level of the worktree that `.git/worktrees/NAME` records, if that worktree points back to the record.
fn linked_top(record: &Path) -> Option<PathBuf> {
    let top = fs::canonicalize(read_pointer(&record.join("gitdir"), "")?.parent()?).ok()?;
    (follow_pointer(&top.join(".git"), "gitdir: ")? == record).then_some(top)
}
