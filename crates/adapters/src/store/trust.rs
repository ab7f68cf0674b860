//! The hashes of the project files that the user has trusted.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use toolgate_domain::trust::Pin;
use toolgate_domain::{Places, StoreError};

use super::json_store::{self, DamagedFile, JsonStore};

#[derive(Serialize, Deserialize)]
struct Record {
    /// For whoever opens the file: its name is a hash.
    project: PathBuf,
    sha256: BTreeMap<PathBuf, String>,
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
        Ok(record.map(|record| record.sha256.into_iter().map(|(path, digest)| Pin { path, digest }).collect()))
    }

    pub(crate) fn pin(&self, folder: &Path, pins: &[Pin]) -> Result<(), StoreError> {
        let writer = self.0.lock()?;
        self.pins(folder)?;
        let sha256 = pins.iter().map(|pin| (pin.path.clone(), pin.digest.clone())).collect();
        writer.write(&self.file(folder), &Record { project: folder.to_path_buf(), sha256 })
    }

    pub(crate) fn unpin(&self, folder: &Path) -> Result<bool, StoreError> {
        let file = self.file(folder);
        if file.symlink_metadata().is_ok() { self.0.lock()?.remove(&file) } else { Ok(false) }
    }

    pub(super) fn damaged(&self) -> Vec<DamagedFile> {
        self.0.files().iter().filter_map(|file| json_store::read::<Record>(file).err()).collect()
    }
}
