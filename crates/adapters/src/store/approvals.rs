//! Approvals on the disk: one file for each repository, one for each session, and one for the hosts of every project.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use toolgate_domain::text::sha256;
use toolgate_domain::{
    Approval, ApprovalScope, ApprovalStore, ExactCall, ExactCommand, FileSystem, Grant, Host, HostContext, Lifetime,
    PendingAsk, PendingAsks, Places, Repository, StoreError, normalise,
};

use super::approval_record::ApprovalRecord;
use super::codes::CodeFiles;
use super::json_store::{self, DamagedFile, JsonStore, Writer};
use super::masking::masked_approvals;
use crate::disk::Disk;
use crate::log::mask;

/// How long a session's approvals outlive the last change to them, if nobody reports the session's end.
pub const SESSION_LIFE: Duration = Duration::from_secs(24 * 60 * 60);

/// One stored approval, and whose it is.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct StoredApproval {
    /// A short name that does not change, for [revoking](ApprovalFiles::revoke) it.
    pub id: String,
    /// The approval.
    pub approval: Approval,
    /// The resolved root of the project in which it was given. Empty if it holds in every project.
    pub project: PathBuf,
    /// The session that it ends with. Without one it holds always in the project.
    pub session: Option<(Host, String)>,
    /// Whether it is a one-time approval that waits for its call, from any session.
    pub is_once: bool,
}

impl StoredApproval {
    /// Whether it holds in every project, as a host that a sandboxed command asked for can.
    pub fn is_for_every_project(&self) -> bool {
        self.project.as_os_str().is_empty()
    }
}

/// Stored approvals, and the files that might have held more.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Listing {
    /// The projects' approvals, then the sessions', each in the order given.
    pub approvals: Vec<StoredApproval>,
    /// The files that cannot be read.
    pub damaged: Vec<DamagedFile>,
}

#[derive(Serialize, Deserialize)]
struct Record {
    project: PathBuf,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    session: Option<SessionRecord>,
    approvals: Vec<ApprovalRecord>,
}

#[derive(Serialize, Deserialize)]
struct SessionRecord {
    host: String,
    id: String,
}

/// Keeps approvals in the state folder, outside every repository.
#[derive(Debug)]
pub struct ApprovalFiles {
    places: Arc<Places>,
}

impl ApprovalFiles {
    /// Touches the disk only when it is used.
    pub fn new(places: Arc<Places>) -> Self {
        Self { places }
    }

    /// The approvals of a session and its project.
    pub fn list(&self, session: &HostContext) -> Listing {
        let of_repository =
            self.scope(&session.project_root).keys().into_iter().map(|key| self.project_file(key)).collect::<Vec<_>>();
        listing(of_repository.into_iter().map(|file| (file, Lifetime::Project)).chain(self.unscoped_files(session)))
    }

    /// The project at `root`, with the folders that share its approvals.
    pub fn scope(&self, root: &Path) -> ApprovalScope {
        let root = resolved(root);
        let repository = Repository::around(Disk.git(), &root, &resolved(&self.places.home));
        ApprovalScope::new(root, repository)
    }

    /// The approvals of every project and every living session, and each unused one-time approval.
    pub fn list_all(&self) -> Listing {
        let mut listing = listing(self.all_files());
        listing.approvals.extend(self.codes().approved().into_iter().map(waiting_yes));
        listing
    }

    /// Removes the approval with this [id](StoredApproval::id), and says whether there was one.
    pub fn revoke(&self, id: &str) -> Result<bool, StoreError> {
        self.revoke_ids(&HashSet::from([id]))
    }

    /// Removes these approvals.
    pub fn revoke_each(&self, approvals: &[StoredApproval]) -> Result<(), StoreError> {
        self.revoke_ids(&approvals.iter().map(|it| it.id.as_str()).collect()).map(drop)
    }

    fn revoke_ids(&self, ids: &HashSet<&str>) -> Result<bool, StoreError> {
        let (mut found, codes) = (false, self.codes());
        for ask in codes.approved().iter().filter(|ask| ids.contains(&*id_of_yes(ask))) {
            codes.take_approval(&ask.fingerprint)?;
            found = true;
        }
        for (file, lifetime) in self.all_files() {
            let is_named = |approval: &ApprovalRecord| ids.contains(&*id_of(&file, approval));
            if !read_masked(&file, lifetime).ok().flatten().is_some_and(|record| record.approvals.iter().any(is_named))
            {
                continue;
            }
            let writer = self.store(lifetime).lock()?;
            // The file may have changed before the lock was taken.
            let Some(mut record) = read_masked(&file, lifetime)? else { continue };
            record.approvals.retain(|approval| !is_named(approval));
            if record.approvals.is_empty() {
                writer.remove(&file)?;
            } else {
                writer.write(&file, &record)?;
            }
            found = true;
        }
        Ok(found)
    }

    fn codes(&self) -> CodeFiles {
        CodeFiles::new(Arc::clone(&self.places))
    }

    pub(super) fn folders(&self) -> [PathBuf; 3] {
        LIFETIMES.map(|lifetime| self.store(lifetime).0)
    }

    fn store(&self, lifetime: Lifetime) -> JsonStore {
        JsonStore(self.places.state.join(match lifetime {
            Lifetime::Project => "approvals/projects",
            Lifetime::Session => "approvals/sessions",
            Lifetime::Everywhere => "approvals/everywhere",
        }))
    }

    fn file(&self, session: &HostContext, lifetime: Lifetime) -> Option<PathBuf> {
        let key = match lifetime {
            Lifetime::Project => return Some(self.project_file(self.scope(&session.project_root).key())),
            Lifetime::Everywhere => Vec::new(),
            Lifetime::Session => {
                let id = session.session_id.as_deref().filter(|id| !id.is_empty())?;
                format!("{} {id}", session.host.name()).into_bytes()
            }
        };
        Some(self.store(lifetime).file(&key))
    }

    fn project_file(&self, key: &Path) -> PathBuf {
        self.store(Lifetime::Project).file(key.as_os_str().as_encoded_bytes())
    }

    /// The files of the approvals that are not tied to a repository.
    fn unscoped_files(&self, session: &HostContext) -> impl Iterator<Item = (PathBuf, Lifetime)> {
        let lifetimes = LIFETIMES.into_iter().filter(|&lifetime| lifetime != Lifetime::Project);
        lifetimes.filter_map(|lifetime| Some((self.file(session, lifetime)?, lifetime)))
    }

    fn all_files(&self) -> impl Iterator<Item = (PathBuf, Lifetime)> {
        LIFETIMES
            .into_iter()
            .flat_map(|lifetime| self.store(lifetime).files().into_iter().map(move |it| (it, lifetime)))
    }

    /// Removes the files of sessions that never reported their end.
    fn sweep(&self, _lock: &Writer) {
        let files = self.store(Lifetime::Session).files();
        files.iter().filter(|file| has_expired(file)).for_each(|file| json_store::remove_stale(file));
    }
}

impl ApprovalStore for ApprovalFiles {
    fn load(&self, session: &HostContext) -> Vec<Approval> {
        let approvals_in = |file: &Path, lifetime| {
            let record = read(file, lifetime).inspect_err(|error| tracing::warn!(%error, "cannot read approvals"));
            record.ok().flatten().into_iter().flat_map(|record| record.approvals).map(Approval::from)
        };
        let mut approvals = Vec::new();
        // Finding the repository is skipped for a user who has never answered "always".
        if self.store(Lifetime::Project).0.exists() {
            let scope = self.scope(&session.project_root);
            for key in scope.keys() {
                let stored = approvals_in(&self.project_file(key), Lifetime::Project);
                approvals.extend(stored.flat_map(|approval| scope.in_force(key, approval)));
            }
        }
        approvals.extend(self.unscoped_files(session).flat_map(|(file, lifetime)| approvals_in(&file, lifetime)));
        approvals
    }

    fn add(
        &self,
        session: &HostContext,
        call: &str,
        approvals: &[Approval],
        lifetime: Lifetime,
    ) -> Result<(), StoreError> {
        let file = self.file(session, lifetime).ok_or(StoreError::NoSessionId)?;
        let writer = self.store(lifetime).lock()?;
        if lifetime == Lifetime::Session {
            self.sweep(&writer);
        }
        let scope = self.scope(&session.project_root);
        let is_shared = lifetime == Lifetime::Project;
        let approvals: Vec<_> =
            approvals.iter().cloned().map(|it| if is_shared { scope.to_stored(it) } else { it }).collect();
        let project = if is_shared { scope.key().to_path_buf() } else { resolved(&session.project_root) };
        let mut record = read_masked(&file, lifetime)?.unwrap_or_else(|| Record {
            project: match lifetime {
                Lifetime::Everywhere => PathBuf::new(),
                _ => project.to_string_lossy().as_ref().into(),
            },
            session: (session.session_id.clone().filter(|_| lifetime == Lifetime::Session))
                .map(|id| SessionRecord { host: session.host.name().to_owned(), id }),
            approvals: Vec::new(),
        });
        let grants = record.approvals.iter().map(|old| old.grant().clone());
        let mut indices: HashMap<Grant, usize> = grants.zip(0..).collect();
        for new in masked_approvals(&approvals, call).iter().map(ApprovalRecord::from) {
            let index = *indices.entry(new.grant().clone()).or_insert(record.approvals.len());
            match record.approvals.get_mut(index) {
                Some(old) => old.absorb(new),
                None if new.is_boundless() => return Err(StoreError::Unbounded),
                None => record.approvals.push(new),
            }
        }
        writer.write(&file, &record)
    }

    fn end_session(&self, session: &HostContext) {
        let store = self.store(Lifetime::Session);
        let Some(file) = self.file(session, Lifetime::Session).filter(|_| store.0.exists()) else { return };
        // The approvals must end even if a stopped process holds the lock.
        let writer = store.lock();
        json_store::remove_stale(&file);
        writer.iter().for_each(|writer| self.sweep(writer));
    }
}

const LIFETIMES: [Lifetime; 3] = [Lifetime::Everywhere, Lifetime::Project, Lifetime::Session];

fn resolved(root: &Path) -> PathBuf {
    Disk.resolve(root).unwrap_or_else(|_| normalise(root))
}

fn has_expired(file: &Path) -> bool {
    json_store::is_older(file, SESSION_LIFE)
}

fn read(file: &Path, lifetime: Lifetime) -> Result<Option<Record>, DamagedFile> {
    if lifetime == Lifetime::Session && has_expired(file) {
        return Ok(None);
    }
    match json_store::read::<Record>(file)? {
        Some(record) if record.approvals.iter().any(ApprovalRecord::is_boundless) => {
            Err(DamagedFile { path: file.to_path_buf(), cause: "an approval in it would cover everything".to_owned() })
        }
        record => Ok(record),
    }
}

/// A file's approvals as they may be shown or written again. One that toolgate 0.1.0 wrote may hold secrets.
fn read_masked(file: &Path, lifetime: Lifetime) -> Result<Option<Record>, DamagedFile> {
    let mut record = read(file, lifetime)?;
    record.iter_mut().flat_map(|record| &mut record.approvals).for_each(ApprovalRecord::mask);
    Ok(record)
}

/// Users note ids down, so these forms must not change.
fn id_of(file: &Path, approval: &ApprovalRecord) -> String {
    let grant = match approval.grant() {
        Grant::Command(ExactCommand { words, files, folder, entered, digest: None }) => format!(
            "Command(ExactCommand {{ words: {words:?}, files: {files:?}, folder: {folder:?}, entered: {entered:?} }})"
        ),
        Grant::Call(ExactCall { text, digest, folder }) if sha256(text.as_bytes()) == **digest => {
            format!("Call(ExactCall {{ text: {text:?}, folder: {folder:?} }})")
        }
        other => format!("{other:?}"),
    };
    sha256(format!("{:?} {grant}", file.file_name()).as_bytes())[..8].to_owned()
}

fn id_of_yes(ask: &PendingAsk) -> String {
    ask.fingerprint.chars().take(8).collect()
}

fn waiting_yes(ask: PendingAsk) -> StoredApproval {
    let (id, root) = (id_of_yes(&ask), &ask.session.project_root);
    let folder = ask.folder.strip_prefix(root).unwrap_or(&ask.folder).to_path_buf();
    let approval = Approval { grant: Grant::Call(ExactCall::new(&mask(&ask.call), folder)), lifts: Vec::new() };
    StoredApproval {
        id,
        approval,
        project: resolved(root).to_string_lossy().as_ref().into(),
        session: None,
        is_once: true,
    }
}

fn listing(files: impl Iterator<Item = (PathBuf, Lifetime)>) -> Listing {
    let mut listing = Listing::default();
    for (file, lifetime) in files {
        match read_masked(&file, lifetime) {
            Err(damaged) => listing.damaged.push(damaged),
            Ok(None) => {}
            Ok(Some(Record { project, session, approvals })) => {
                listing.approvals.extend(approvals.into_iter().map(|approval| StoredApproval {
                    id: id_of(&file, &approval),
                    approval: approval.into(),
                    project: project.clone(),
                    session: session.as_ref().map(|it| (crate::hosts::named(&it.host), it.id.clone())),
                    is_once: false,
                }));
            }
        }
    }
    listing
}
