//! A folder of versioned JSON files.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use toolgate_domain::StoreError;
use toolgate_domain::text::sha256;

use crate::stored_file;

const VERSION: u32 = 1;

/// The most bytes of one file.
const MAX_BYTES: u64 = 8 << 20;

/// A state file that cannot be read. It grants nothing, and is not written to until somebody removes it.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{}", StoreError::from(self.clone()))]
pub struct DamagedFile {
    /// The file.
    pub path: PathBuf,
    /// What is wrong with it.
    pub cause: String,
}

impl From<DamagedFile> for StoreError {
    fn from(damaged: DamagedFile) -> Self {
        Self::Damaged { path: damaged.path, cause: damaged.cause }
    }
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: u32,
    #[serde(flatten)]
    content: T,
}

#[derive(Debug)]
pub(super) struct JsonStore(pub(super) PathBuf);

impl JsonStore {
    /// The file for `key`. Hashing makes any key a harmless name.
    pub(super) fn file(&self, key: &[u8]) -> PathBuf {
        self.0.join(format!("{}.json", &sha256(key)[..32]))
    }

    /// Every file, in a stable order.
    pub(super) fn files(&self) -> Vec<PathBuf> {
        let mut files: Vec<_> = self.entries().filter(|path| path.extension().is_some_and(|it| it == "json")).collect();
        files.sort();
        files
    }

    fn entries(&self) -> impl Iterator<Item = PathBuf> {
        fs::read_dir(&self.0).into_iter().flatten().flatten().map(|entry| entry.path())
    }

    /// Takes the exclusive lock that a change to the files needs.
    pub(super) fn lock(&self) -> Result<Writer, StoreError> {
        let lock = stored_file::lock(&self.0).map_err(|error| StoreError::io("lock", &self.0, error))?;
        // Nobody else is writing, so any draft was left by a process that was killed.
        let is_draft =
            |path: &PathBuf| path.file_name().is_some_and(|it| it.as_encoded_bytes().starts_with(b".toolgate-"));
        self.entries().filter(is_draft).for_each(|draft| remove_stale(&draft));
        Ok(Writer { _lock: lock })
    }
}

/// The content of a file, or `None` if it is not there.
pub(super) fn read<T: DeserializeOwned>(path: &Path) -> Result<Option<T>, DamagedFile> {
    let damaged = |cause: String| DamagedFile { path: path.to_path_buf(), cause };
    let Some(bytes) = stored_file::read(path, MAX_BYTES).map_err(|error| damaged(error.to_string()))? else {
        return Ok(None);
    };
    match serde_json::from_slice::<Versioned<T>>(&bytes) {
        Ok(Versioned { version: VERSION, content }) => Ok(Some(content)),
        read => Err(damaged(match (serde_json::from_slice::<Versioned<()>>(&bytes), read) {
            (Ok(Versioned { version, .. }), _) if version != VERSION => {
                format!("its format is version {version}, and this toolgate reads {VERSION}")
            }
            (_, read) => read.err().map(|error| error.to_string()).unwrap_or_default(),
        })),
    }
}

/// Changes a store's files while holding its lock.
pub(super) struct Writer {
    _lock: File,
}

impl Writer {
    pub(super) fn write(&self, path: &Path, content: &impl Serialize) -> Result<(), StoreError> {
        let bytes = serde_json::to_vec_pretty(&Versioned { version: VERSION, content })
            .map_err(|error| StoreError::io("write", path, error))?;
        if bytes.len() as u64 > MAX_BYTES {
            return Err(StoreError::io("write", path, format_args!("it would be over the limit of {MAX_BYTES} bytes")));
        }
        stored_file::replace(path, &bytes).map_err(|error| StoreError::io("write", path, error))
    }

    /// Removes a file, and says whether it was there.
    pub(super) fn remove(&self, path: &Path) -> Result<bool, StoreError> {
        match fs::remove_file(path) {
            Ok(()) => Ok(true),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
            Err(error) => Err(StoreError::io("remove", path, error)),
        }
    }
}

/// Whether a file was written longer ago than `life`. A time that far ahead counts too: the clock was wrong then, and
/// must not make the file last for years.
pub(super) fn is_older(path: &Path, life: Duration) -> bool {
    let age = |written: SystemTime| written.elapsed().unwrap_or_else(|ahead| ahead.duration());
    path.metadata().and_then(|it| it.modified()).is_ok_and(|written| age(written) > life)
}

/// Removes a file that nothing needs any more. One that stays does no harm, and the next sweep tries again.
pub(super) fn remove_stale(path: &Path) {
    match fs::remove_file(path) {
        Err(error) if error.kind() != ErrorKind::NotFound => {
            tracing::warn!(%error, ?path, "cannot remove a stale file")
        }
        _ => {}
    }
}
