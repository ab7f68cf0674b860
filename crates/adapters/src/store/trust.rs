//! The hashes and texts of the project files that the user has trusted.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use toolgate_domain::trust::Pin;
use toolgate_domain::{Places, StoreError};

use super::json_store::{self, DamagedFile, JsonStore};

/// The most text in one record. Even with every byte escaped, the record stays within the store's limit.
const MAX_TEXT_BYTES: usize = 1 << 20;

#[derive(Serialize, Deserialize)]
struct Record {
    /// For whoever opens the file: its name is a hash.
    project: PathBuf,
    sha256: BTreeMap<PathBuf, String>,
    /// What the files held, for telling what has changed since.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    texts: BTreeMap<PathBuf, String>,
}

pub(crate) struct TrustFiles(JsonStore);

impl TrustFiles {
    pub(crate) fn new(places: &Places) -> Self {
        Self(JsonStore(places.state.join("trust")))
    }

    pub(super) fn folder(self) -> PathBuf {
        self.0.0
    }

    fn file(&self, folder: &Path) -> PathBuf {
        self.0.file(folder.as_os_str().as_encoded_bytes())
    }

    /// What was trusted in `folder`, if anything ever was.
    pub(crate) fn pins(&self, folder: &Path) -> Result<Option<Vec<Pin>>, DamagedFile> {
        let record = json_store::read::<Record>(&self.file(folder))?;
        Ok(record.map(|Record { sha256, mut texts, .. }| {
            sha256.into_iter().map(|(path, digest)| Pin { text: texts.remove(&path), path, digest }).collect()
        }))
    }

    pub(crate) fn pin(&self, folder: &Path, pins: &[Pin]) -> Result<(), StoreError> {
        let writer = self.0.lock()?;
        self.pins(folder)?;
        let sha256 = pins.iter().map(|pin| (pin.path.clone(), pin.digest.clone())).collect();
        let mut room = MAX_TEXT_BYTES;
        let texts = pins.iter().filter_map(|pin| {
            room = room.checked_sub(pin.text.as_ref()?.len())?;
            Some((pin.path.clone(), pin.text.clone()?))
        });
        writer.write(&self.file(folder), &Record { project: folder.to_path_buf(), sha256, texts: texts.collect() })
    }

    pub(crate) fn unpin(&self, folder: &Path) -> Result<bool, StoreError> {
        let file = self.file(folder);
        if file.symlink_metadata().is_ok() { self.0.lock()?.remove(&file) } else { Ok(false) }
    }

    pub(super) fn damaged(&self) -> Vec<DamagedFile> {
        self.0.files().iter().filter_map(|file| json_store::read::<Record>(file).err()).collect()
    }
}
