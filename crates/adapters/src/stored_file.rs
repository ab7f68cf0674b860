//! Reading and writing whole files, so that neither can hang and no crash leaves half of one.

use std::fs::{self, DirBuilder, File, Metadata, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rustix::process::{Resource, getrlimit};
use toolgate_domain::FileSystem;

use crate::disk::Disk;
pub use crate::regular_file::read;

/// Replaces a file's content in one step. A link is written through, and an existing file keeps its mode and
/// owner. New files and folders are the owner's alone.
pub fn replace(path: &Path, content: &[u8]) -> io::Result<()> {
    let path = resolved(path)?;
    let draft = draft(&path, content, fs::metadata(&path).ok())?;
    draft.as_file().sync_all()?;
    draft.persist(&path).map(drop).map_err(|failure| failure.error)
}

/// Like [`replace`], but does not wait for the disk, which takes about 10 ms. After a power cut the file may be empty.
pub fn replace_unsynced(path: &Path, content: &[u8]) -> io::Result<()> {
    let path = resolved(path)?;
    draft(&path, content, fs::metadata(&path).ok())?.persist(&path).map(drop).map_err(|failure| failure.error)
}

/// Creates a file in one step, and fails with [`ErrorKind::AlreadyExists`] rather than replace one.
pub fn create(path: &Path, content: &[u8]) -> io::Result<()> {
    let draft = draft(&std::path::absolute(path)?, content, None)?;
    draft.as_file().sync_all()?;
    draft.persist_noclobber(path).map(drop).map_err(|failure| failure.error)
}

fn resolved(path: &Path) -> io::Result<PathBuf> {
    Disk.resolve(&std::path::absolute(path)?).map_err(io::Error::other)
}

fn draft(path: &Path, content: &[u8], old: Option<Metadata>) -> io::Result<tempfile::NamedTempFile> {
    let folder = path.parent().ok_or(ErrorKind::IsADirectory)?;
    create_private_folder(folder)?;
    ensure_size_is_permitted(content.len() as u64)?;
    let mut draft = tempfile::Builder::new().prefix(".toolgate-").tempfile_in(folder)?;
    draft.write_all(content)?;
    if let Some(old) = &old {
        // Under `sudo` the file would become root's. Other users may not be allowed to change the owner, which is
        // harmless.
        _ = fchown(draft.as_file(), Some(old.uid()), Some(old.gid()));
    }
    draft.as_file().set_permissions(old.map_or(Permissions::from_mode(0o600), |old| old.permissions()))?;
    Ok(draft)
}

/// Writing past `ulimit -f` would end the process with a signal, and some hosts then run the call.
pub(crate) fn ensure_size_is_permitted(size: u64) -> io::Result<()> {
    match getrlimit(Resource::Fsize).current {
        Some(limit) if size > limit => Err(ErrorKind::FileTooLarge.into()),
        _ => Ok(()),
    }
}

/// Creates a folder, and those above it, for the owner alone.
pub fn create_private_folder(folder: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)
}

/// Keeps other toolgate processes out of `folder` until the result is dropped or the process dies.
pub fn lock(folder: &Path) -> io::Result<File> {
    // A stopped holder must not run a hook into its host's time-out.
    const TIMEOUT: Duration = Duration::from_secs(3);
    create_private_folder(folder)?;
    let handle = File::open(folder)?;
    let start = Instant::now();
    loop {
        match handle.try_lock() {
            Ok(()) => return Ok(handle),
            Err(fs::TryLockError::WouldBlock) if start.elapsed() < TIMEOUT => {
                std::thread::sleep(Duration::from_millis(1))
            }
            Err(error) => return Err(error.into()),
        }
    }
}
