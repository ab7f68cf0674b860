//! Decides whether the user trusts a project's files.
//!
//! Trust is given to the files' exact bytes. It outlasts a change that only touches comments, adds asks and denies, or
//! removes allows. Even a new ask can override somebody's deny, so the trusted version then stays in force as a
//! constraint, and no answer can be looser than what the user saw.

use std::path::Path;
use std::sync::Arc;

use super::finder::LoadedFile;
use super::project::{Project, Record};
use crate::PolicyFile;
use crate::trust::{Change, ChangeKind, Pin, TrustStatus};

#[derive(Default)]
pub(super) struct Trust {
    pub(super) status: TrustStatus,
    pub(super) changes: Vec<Change>,
    /// The trusted version of each file that has been tightened since.
    pub(super) superseded: Vec<Arc<PolicyFile>>,
}

/// The user's trust in `files`. Each trusted file that `is_expected` must still be among them: a deleted file may have
/// held restrictions that overrode the others' allows.
pub(super) fn check(project: &Project<'_>, files: &[Arc<LoadedFile>], is_expected: &dyn Fn(&Path) -> bool) -> Trust {
    if files.is_empty() {
        return Trust::default();
    }
    let mut best = Trust { status: TrustStatus::Untrusted, ..Trust::default() };
    for (index, record) in project.records().enumerate() {
        let trust = match project.finder.trusted_pins(&record.folder) {
            Ok(Some(pins)) => compare(project, files, located(&record, pins), is_expected),
            Err(damage) if index == 0 => return Trust { status: TrustStatus::Damaged(damage), ..best },
            Err(damage) => {
                tracing::warn!(%damage, "passing over the trust record of another folder");
                continue;
            }
            Ok(None) => continue,
        };
        if trust.status == TrustStatus::Trusted {
            return trust;
        } else if best.status == TrustStatus::Untrusted {
            best = trust;
        }
    }
    best
}

fn located(record: &Record, pins: Vec<Pin>) -> Vec<Pin> {
    pins.into_iter().map(|pin| Pin { path: record.locate(pin.path), ..pin }).collect()
}

fn compare(
    project: &Project<'_>,
    files: &[Arc<LoadedFile>],
    pins: Vec<Pin>,
    is_expected: &dyn Fn(&Path) -> bool,
) -> Trust {
    let (mut changes, mut superseded) = (Vec::new(), Vec::new());
    let whole_file = |path: &Path, kind, loosens| Change { file: path.to_path_buf(), kind, loosens };
    for loaded in files {
        let (file, Some(path)) = (&*loaded.file, loaded.file.path()) else { continue };
        let before = match pins.iter().find(|pin| pin.path == path) {
            Some(pin) if pin.digest == loaded.digest() => continue,
            Some(Pin { text: Some(text), .. }) if !file.broken => project.finder.parse_as(file, text),
            None if !file.broken => {
                changes.push(whole_file(path, ChangeKind::FileAdded, project.hides_outer_file(file)));
                PolicyFile::new(file.layer(), Some(path))
            }
            _ => {
                changes.push(whole_file(path, ChangeKind::Unknown, true));
                continue;
            }
        };
        let differences = Change::between(&before, file, path);
        if differences.iter().any(|change| change.kind != ChangeKind::Comments) {
            superseded.push(Arc::new(before));
        }
        changes.extend(differences);
    }
    let is_gone = |pin: &&Pin| is_expected(&pin.path) && files.iter().all(|it| it.file.path() != Some(&pin.path));
    changes.extend(pins.iter().filter(is_gone).map(|pin| whole_file(&pin.path, ChangeKind::FileRemoved, true)));
    match changes.iter().any(|change| change.loosens) {
        true => Trust { status: TrustStatus::Changed, changes, superseded: Vec::new() },
        false => Trust { status: TrustStatus::Trusted, changes, superseded },
    }
}
