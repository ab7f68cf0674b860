//! The log's files: appending without a lock, and rotating without losing a line.

use std::fs::{self, File, Metadata, OpenOptions, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use rustix::fs::OFlags;
use toolgate_domain::Places;

use crate::stored_file;

const ROTATE_AT: u64 = 16 << 20;
/// How many full files are kept beside the current one.
const OLDER_FILES: usize = 4;

/// Where the log is.
#[derive(Debug, Clone)]
pub struct LogFiles {
    folder: PathBuf,
    rotate_at: u64,
}

impl LogFiles {
    /// The log in the state folder.
    pub fn of(places: &Places) -> Self {
        Self { folder: places.state.clone(), rotate_at: ROTATE_AT }
    }

    /// The file that is being written.
    pub fn current(&self) -> PathBuf {
        self.path(0)
    }

    fn path(&self, age: usize) -> PathBuf {
        match age {
            0 => self.folder.join("review.jsonl"),
            _ => self.folder.join(format!("review.{age}.jsonl")),
        }
    }

    /// Opens the files that came after the one with this inode, or all of them, oldest first.
    pub(super) fn open_newer_than(&self, known: Option<u64>) -> io::Result<Vec<(File, Metadata)>> {
        let mut files: Vec<(File, Metadata)> = Vec::new();
        // A rotation moves each file to a higher number, so counting up may meet a file twice but never misses one.
        for path in (0..=OLDER_FILES).map(|age| self.path(age)) {
            match open_regular(OpenOptions::new().read(true), &path) {
                Ok((_, metadata)) if Some(metadata.ino()) == known => break,
                Ok((_, metadata)) if files.iter().any(|(_, newer)| newer.ino() == metadata.ino()) => {}
                Ok(opened) => files.push(opened),
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                Err(error) => return Err(io::Error::new(error.kind(), format!("{}: {error}", path.display()))),
            }
        }
        files.reverse();
        Ok(files)
    }

    /// Checks that the current file, if there is one, can be opened for appending. It writes nothing.
    pub(crate) fn probe(&self) -> io::Result<()> {
        match open_regular(OpenOptions::new().append(true), &self.current()) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            opened => opened.map(drop),
        }
    }

    /// Adds a line with a single `write`, so that lines from several processes never interleave.
    pub(super) fn append(&self, line: &[u8]) -> io::Result<()> {
        let open = || open_regular(OpenOptions::new().append(true).create(true).mode(0o600), &self.current());
        let (mut file, metadata) = match open() {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                stored_file::create_private_folder(&self.folder)?;
                open()
            }
            opened => opened,
        }?;
        if metadata.mode() & 0o077 != 0 {
            file.set_permissions(Permissions::from_mode(0o600))?;
        }
        let size = metadata.len() + line.len() as u64;
        stored_file::ensure_size_is_permitted(size)?;
        // The rest of a short write is not sent after it: it could land in the middle of the log.
        if file.write(line)? < line.len() {
            return Err(ErrorKind::StorageFull.into());
        }
        if size >= self.rotate_at { self.rotate(&file, &metadata) } else { Ok(()) }
    }

    /// Renames the full file. Whoever still has it open appends to it under its new name.
    fn rotate(&self, full: &File, metadata: &Metadata) -> io::Result<()> {
        // Never wait for the lock: either its holder rotates the files, or the next writer will.
        if full.try_lock().is_err() || !fs::metadata(self.current()).is_ok_and(|now| now.ino() == metadata.ino()) {
            return Ok(());
        }
        for age in (0..OLDER_FILES).rev() {
            match fs::rename(self.path(age), self.path(age + 1)) {
                Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
                _ => {}
            }
        }
        Ok(())
    }
}

/// Opens a regular file. Opening a FIFO would block, and a link could lead to somebody else's file.
fn open_regular(options: &mut OpenOptions, path: &Path) -> io::Result<(File, Metadata)> {
    let file = options.custom_flags((OFlags::NONBLOCK | OFlags::NOFOLLOW).bits().cast_signed()).open(path)?;
    let metadata = file.metadata()?;
    if metadata.is_file() { Ok((file, metadata)) } else { Err(io::Error::other("it is not a regular file")) }
}
