//! Small files that are good for a short time only: approval codes and the sandbox's tickets.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use toolgate_domain::StoreError;

use super::json_store::{is_older, remove_stale};
use crate::stored_file;

const VERSION: u32 = 1;
const MAX_FILE_BYTES: u64 = 64 << 20;
/// How far the clock may be corrected backwards before a file stops counting.
const CLOCK_SLACK: Duration = Duration::from_mins(1);

#[derive(Serialize, Deserialize)]
struct Expiring<T> {
    version: u32,
    /// In seconds since 1970.
    expires: i64,
    content: T,
}

/// A folder of such files. Each is written whole, and only one process can remove it, so there is no lock.
#[derive(Debug, Clone)]
pub(super) struct ExpiringFiles {
    pub folder: PathBuf,
    pub life: Duration,
}

impl ExpiringFiles {
    /// A file that a power cut loses is simply asked for again, so nothing waits for the disk.
    pub(super) fn write(&self, name: &str, content: impl Serialize) -> Result<(), StoreError> {
        let (path, expires) =
            (self.folder.join(name), Timestamp::now().as_second() + self.life.as_secs().cast_signed());
        let bytes = serde_json::to_vec(&Expiring { version: VERSION, expires, content });
        let written = bytes.map_err(Into::into).and_then(|bytes| stored_file::replace_unsynced(&path, &bytes));
        written.map_err(|error| StoreError::io("write", &path, error))
    }

    /// What a file holds, unless it is missing or has expired.
    pub(super) fn read<T: DeserializeOwned>(&self, name: impl AsRef<Path>) -> Result<Option<T>, StoreError> {
        let path = self.folder.join(name);
        let damaged = |cause: &dyn ToString| StoreError::Damaged { path: path.clone(), cause: cause.to_string() };
        let Some(bytes) = stored_file::read(&path, MAX_FILE_BYTES).map_err(|error| damaged(&error))? else {
            return Ok(None);
        };
        let stored: Expiring<T> = serde_json::from_slice(&bytes).map_err(|error| damaged(&error))?;
        if stored.version != VERSION {
            return Err(damaged(&format!("it has version {}, not {VERSION}", stored.version)));
        }
        // An expiry further ahead than any can be means that the clock has been set back since.
        let seconds_left = stored.expires.saturating_sub(Timestamp::now().as_second());
        Ok((1..=(self.life + CLOCK_SLACK).as_secs().cast_signed()).contains(&seconds_left).then_some(stored.content))
    }

    /// What the readable files with this extension hold, oldest first.
    pub(super) fn read_all<T: DeserializeOwned>(&self, extension: &str) -> Vec<T> {
        let mut files: Vec<_> =
            self.files().filter(|file| file.extension().is_some_and(|it| it == extension)).collect();
        files.sort_by_cached_key(|file| file.metadata().and_then(|it| it.modified()).ok());
        let read = |file| self.read(file).inspect_err(|error| tracing::warn!(%error, "skipping a file")).ok()?;
        files.into_iter().filter_map(read).collect()
    }

    /// Removes a file, and says whether it was there.
    pub(super) fn remove(&self, name: &str) -> Result<bool, StoreError> {
        let path = self.folder.join(name);
        match fs::remove_file(&path) {
            Ok(()) => Ok(true),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
            Err(error) => Err(StoreError::io("remove", &path, error)),
        }
    }

    /// Removes what has expired, and drafts that a killed process left.
    pub(super) fn sweep(&self) {
        self.files().filter(|file| is_older(file, self.life)).for_each(|file| remove_stale(&file));
    }

    fn files(&self) -> impl Iterator<Item = PathBuf> {
        fs::read_dir(&self.folder).into_iter().flatten().flatten().map(|entry| entry.path())
    }
}
