//! Shows the user's downloaded packages in the project's cache, with no copying and no way to change them.
//!
//! At first `cargo/registry` in the project's cache is a link to `~/.cargo/registry`. When the command creates
//! `cargo/registry/cache/new.crate`, that link is *unfolded*: it becomes a real folder of links, one for each entry of
//! the user's folder. Then `cargo/registry/cache` is unfolded too, and the new file lands in the project's own cache.
//! A linked file that is to be changed is copied. A link gives no right: what it leads to is judged as usual.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::sync::Once;
use std::time::SystemTime;

use rustix::fs::{CWD, RenameFlags, renameat_with};
use toolgate_domain::below;
use toolgate_domain::sandbox::SharedCache;

use super::records::Records;

/// In an unfolded cache. Its modification time says when the user's new downloads were last linked.
const STAMP: &str = ".toolgate-linked";

pub(super) struct Caches {
    folder: PathBuf,
    shared: Vec<(SharedCache, Once)>,
}

impl Caches {
    pub(super) fn new(folder: &Path, shared: Vec<SharedCache>) -> Self {
        Self { folder: folder.to_path_buf(), shared: shared.into_iter().map(|cache| (cache, Once::new())).collect() }
    }

    /// Brings a toolchain's links up to date when the command first touches `path` in its cache.
    pub(super) fn before_use(&self, path: &Path, records: &Records) {
        let Some(tool) = below(path, &self.folder).and_then(|rest| rest.iter().next()) else { return };
        for (cache, once) in self.shared.iter().filter(|(cache, _)| cache.name.starts_with(tool)) {
            once.call_once(|| {
                let linked =
                    records.lock_exclusively().map_err(io::Error::from).and_then(|_lock| self.link(cache, true));
                linked.unwrap_or_else(|error| tracing::warn!(%error, "cannot link the user's cache"));
            });
        }
    }

    /// Makes the links that are missing at the top. A toolchain may look for them with calls that are not trapped.
    pub(super) fn link_tops(&self, records: &Records) {
        let is_missing =
            |cache: &&SharedCache| cache.source.exists() && self.folder.join(&cache.name).symlink_metadata().is_err();
        for cache in self.shared.iter().map(|(cache, _)| cache).filter(is_missing) {
            let linked = records.lock_exclusively().map_err(io::Error::from).and_then(|_lock| self.link(cache, false));
            linked.unwrap_or_else(|error| tracing::warn!(%error, "cannot link the user's cache"));
        }
    }

    /// Needs the exclusive lock: the command owns the cache, and could otherwise swap a folder for a link meanwhile.
    fn link(&self, cache: &SharedCache, refreshes: bool) -> io::Result<()> {
        if !cache.source.exists() {
            return Ok(());
        }
        let mut place = self.folder.clone();
        for name in &cache.name {
            if !place.symlink_metadata().map_or_else(|_| fs::create_dir(&place).is_ok(), |it| it.is_dir()) {
                return Err(ErrorKind::NotADirectory.into());
            }
            place.push(name);
        }
        match place.symlink_metadata() {
            Err(_) => symlink(&cache.source, &place),
            Ok(metadata) if metadata.is_dir() && refreshes => {
                let stamp = place.join(STAMP);
                let since = stamp.symlink_metadata().and_then(|it| it.modified()).unwrap_or(SystemTime::UNIX_EPOCH);
                _ = fs::remove_file(&stamp);
                File::create_new(stamp)?;
                refresh(&cache.source, &place, since)
            }
            Ok(_) => Ok(()),
        }
    }

    /// Unfolds the links on the way to `path`, which is about to change. With `whole`, a link at its end goes too.
    pub(super) fn before_change(
        &self,
        path: &Path,
        whole: bool,
        records: &Records,
        may_read: &dyn Fn(&Path) -> bool,
    ) -> io::Result<()> {
        let Some(inside) = below(path, &self.folder) else { return Ok(()) };
        let Some((cache, _)) = self.shared.iter().find(|(cache, _)| inside.starts_with(&cache.name)) else {
            return Ok(());
        };
        let end = if whole { inside } else { inside.parent().unwrap_or(inside) };
        // The first link on the way, and what it stands for, if it is one of ours.
        let next_link = || {
            let mut place = self.folder.clone();
            let first = end.iter().find_map(|name| {
                place.push(name);
                fs::read_link(&place).ok()
            })?;
            let rest = place.strip_prefix(self.folder.join(&cache.name)).ok()?;
            (first == cache.source.join(rest) && !rest.iter().any(|name| name == "..")).then_some((place, first))
        };
        if next_link().is_some() {
            let _lock = records.lock_exclusively()?;
            while let Some((link, source)) = next_link() {
                if !may_read(&source.canonicalize()?) {
                    break;
                }
                unfold(&link, &source)?;
            }
        }
        Ok(())
    }
}

/// Replaces `link` with a copy of the file that it leads to, or with a folder of links, in one step.
fn unfold(link: &Path, source: &Path) -> io::Result<()> {
    let staging = tempfile::tempdir_in(link.parent().unwrap_or(link))?;
    let staged = staging.path().join("new");
    if source.is_dir() {
        fs::create_dir(&staged)?;
        fs::read_dir(source)?.flatten().try_for_each(|entry| symlink(entry.path(), staged.join(entry.file_name())))?;
    } else {
        fs::copy(source, &staged)?;
    }
    Ok(renameat_with(CWD, &staged, CWD, link, RenameFlags::EXCHANGE)?)
}

/// Links what the user has downloaded `since`, in the unfolded `folder` and those below it.
fn refresh(source: &Path, folder: &Path, since: SystemTime) -> io::Result<()> {
    let modified = |path: &Path| path.symlink_metadata().and_then(|metadata| metadata.modified()).ok();
    if modified(source).is_none() {
        return Ok(());
    }
    if modified(source) >= Some(since) {
        for entry in fs::read_dir(source)?.flatten() {
            let link = folder.join(entry.file_name());
            if link.symlink_metadata().is_err() {
                symlink(entry.path(), link)?;
            }
        }
    }
    for entry in fs::read_dir(folder)?.flatten() {
        let (kind, theirs) = (entry.file_type()?, || source.join(entry.file_name()));
        if kind.is_dir() {
            refresh(&theirs(), &entry.path(), since)?;
        } else if kind.is_file() && modified(&theirs()) > modified(&entry.path()) {
            // The user has a newer copy, such as an index that lists a new version.
            fs::remove_file(entry.path())?;
            symlink(theirs(), entry.path())?;
        }
    }
    Ok(())
}
