//! What toolgate remembers between runs: approvals, their codes, and trust in projects.
//!
//! Each project and each session has a small file of its own, so a call reads only what it needs and damage stays local.
//! Readers take no lock, because every file is replaced in one step.

mod approval_record;
mod approvals;
mod codes;
mod grants;
mod shelf;
mod stored_path;
mod trust;

use std::path::PathBuf;

use sha2::{Digest, Sha256};
use toolgate_domain::Places;

pub use approval_record::ApprovalRecord;
pub use approvals::{ApprovalFiles, Listing, SESSION_LIFE, StoredApproval};
pub(crate) use codes::CODE_LIFE;
pub use codes::CodeFiles;
pub use grants::Grants;
pub use shelf::DamagedFile;
pub(crate) use trust::TrustFiles;

/// Every file of approvals or trust that cannot be read.
pub fn damaged_files(places: &Places) -> Vec<DamagedFile> {
    let mut damaged = ApprovalFiles::new(places.clone().into()).list_all().damaged;
    damaged.extend(TrustFiles::new(places).damaged());
    damaged
}

/// The folders in which approvals, codes and trust are written.
pub(crate) fn folders(places: &Places) -> Vec<PathBuf> {
    let mut folders = ApprovalFiles::new(places.clone().into()).folders().to_vec();
    folders.extend([CodeFiles::new(places.clone().into()).folder(), TrustFiles::new(places).folder()]);
    folders
}

/// SHA-256, in hexadecimal.
pub(crate) fn digest(bytes: &[u8]) -> String {
    let digits = Sha256::digest(bytes).into_iter().flat_map(|byte| [byte >> 4, byte & 0xf]);
    digits.filter_map(|digit| char::from_digit(digit.into(), 16)).collect()
}
