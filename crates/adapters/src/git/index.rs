//! The index, which lists the tracked files with the hash of each one's content. See gitformat-index(5).

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::UNIX_EPOCH;

use gix_hash::Kind;
use gix_index::State;
use toolgate_domain::sync::lock;
use toolgate_domain::{Checkout, GitError, TrackedFiles};

use super::config::Config;
use super::{error, read};

/// Enough for two million files.
const MAX_INDEX_BYTES: u64 = 256 * 1024 * 1024;
/// A larger file is never taken to be unmodified.
const MAX_HASHED_BYTES: u64 = 16 * 1024 * 1024;

/// The index that was read last. One call can ask about it thousands of times.
static LAST: Mutex<Option<(Version, Arc<Index>)>> = Mutex::new(None);

/// Tells one state of the index file from another. git replaces the file whenever it changes it.
#[derive(PartialEq)]
struct Version {
    path: PathBuf,
    inode: u64,
    size: u64,
    changed: (i64, i64),
}

#[derive(Default)]
pub(super) struct Index {
    pub(super) tracked: Arc<TrackedFiles>,
    /// The index, and the shared one that it builds on if it is split.
    parts: Vec<State>,
}

pub(super) fn load(checkout: &Checkout) -> Result<Arc<Index>, GitError> {
    let path = checkout.git_folder.join("index");
    let metadata = match fs::metadata(&path) {
        Err(cause) if cause.kind() == std::io::ErrorKind::NotFound => return Ok(Arc::default()),
        found => found.map_err(|cause| error(&path, cause))?,
    };
    let changed = (metadata.ctime(), metadata.ctime_nsec());
    let version = Version { path, inode: metadata.ino(), size: metadata.len(), changed };
    let mut last = lock(&LAST);
    if let Some((_, index)) = last.as_ref().filter(|(it, _)| *it == version) {
        return Ok(Arc::clone(index));
    }
    let index = Arc::new(Index::read(checkout, &version.path)?);
    *last = Some((version, Arc::clone(&index)));
    Ok(index)
}

impl Index {
    fn read(checkout: &Checkout, path: &Path) -> Result<Self, GitError> {
        let format = Config::of(checkout)?.values("extensions.objectFormat").pop();
        let hash = if format.is_some_and(|it| it == "sha256") { Kind::Sha256 } else { Kind::Sha1 };
        let mut parts = vec![decode(path, hash)?];
        // The deletions of a split index are not applied, so a file that was just removed may still count as tracked.
        if let Some(shared) = parts[0].link().map(|link| link.shared_index_checksum).filter(|it| !it.is_null()) {
            parts.push(decode(&checkout.git_folder.join(format!("sharedindex.{shared}")), hash)?);
        }
        let paths = parts.iter().flat_map(|part| part.entries().iter().map(move |entry| entry.path(part)));
        // A sparse index lists a folder that is not checked out with a slash at its end.
        let paths = paths.map(|path| Path::new(OsStr::from_bytes(path.strip_suffix(b"/").unwrap_or(path))));
        let tracked: TrackedFiles = paths.filter(|path| !path.as_os_str().is_empty()).collect();
        if !tracked.iter().flat_map(Path::components).all(|it| matches!(it, Component::Normal(_))) {
            return Err(error(path, "it has a path that leaves the working tree"));
        }
        Ok(Self { tracked: Arc::new(tracked), parts })
    }

    /// Whether the index has the hash of the file's present content.
    pub(super) fn holds_content_of(&self, checkout: &Checkout, path: &Path) -> bool {
        let Ok(name) = path.strip_prefix(&checkout.top) else { return false };
        let mut entries = self.parts.iter().filter_map(|part| part.entry_by_path(name.as_os_str().as_bytes().into()));
        entries.any(|entry| {
            let Ok(Some(content)) = read(path, MAX_HASHED_BYTES) else { return false };
            let mut hasher = gix_hash::hasher(entry.id.kind());
            hasher.update(format!("blob {}\0", content.len()).as_bytes());
            hasher.update(&content);
            hasher.try_finalize().is_ok_and(|hash| hash == entry.id)
        })
    }
}

fn decode(path: &Path, hash: Kind) -> Result<State, GitError> {
    let bytes = read(path, MAX_INDEX_BYTES)?.ok_or_else(|| error(path, "it is missing"))?;
    let options = gix_index::decode::Options {
        thread_limit: Some(1),
        alloc_limit_bytes: usize::try_from(MAX_INDEX_BYTES).ok(),
        ..Default::default()
    };
    let (state, _) = State::from_bytes(&bytes, UNIX_EPOCH.into(), hash, options).map_err(|it| error(path, it))?;
    Ok(state)
}
