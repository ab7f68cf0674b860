//! The files behind approval codes.
//!
//! `CODE.json` is an ask that waits for the user, and `FINGERPRINT.once` a yes that waits for the retry. Each is written
//! whole. A yes is used up by removing its file, which only one process can do, so there is no lock.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use toolgate_domain::{Approval, HostContext, PendingAsk, PendingAsks, Places, StoreError};

use super::json_store::{is_older, remove_stale};
use super::masking::{masked_approvals, masked_input};
use super::{ApprovalRecord, stored_path};
use crate::log::{log_late_refusal, mask};
use crate::stored_file;

/// How far the clock may be corrected backwards before a code stops counting.
const CLOCK_SLACK: Duration = Duration::from_mins(1);
const VERSION: u32 = 1;
const MAX_FILE_BYTES: u64 = 64 << 20;

/// Keeps approval codes in toolgate's state folder.
#[derive(Debug, Clone)]
pub struct CodeFiles {
    places: Arc<Places>,
}

#[derive(Serialize, Deserialize)]
struct Expiring<T> {
    version: u32,
    /// In seconds since 1970.
    expires: i64,
    content: T,
}

#[derive(Serialize, Deserialize)]
struct StoredAsk {
    fingerprint: String,
    request_id: String,
    host: String,
    session: Option<String>,
    #[serde(with = "stored_path")]
    project: PathBuf,
    agent: Option<String>,
    #[serde(with = "stored_path")]
    folder: PathBuf,
    call: String,
    input: String,
    asks: String,
    approvals: Vec<ApprovalRecord>,
    is_left_to_host: bool,
    #[serde(default)]
    is_masked: bool,
}

impl CodeFiles {
    /// The codes of the user whose folders are `places`.
    pub fn new(places: Arc<Places>) -> Self {
        Self { places }
    }

    /// Removes what has expired, and drafts that a killed process left.
    fn sweep(&self) {
        self.files().filter(|file| is_older(file, PendingAsk::LIFE)).for_each(|file| remove_stale(&file));
    }

    fn files(&self) -> impl Iterator<Item = PathBuf> {
        fs::read_dir(self.folder()).into_iter().flatten().flatten().map(|entry| entry.path())
    }

    pub(super) fn folder(&self) -> PathBuf {
        self.places.state.join("codes")
    }

    fn ask_file(&self, code: &str) -> PathBuf {
        self.file(code, "json")
    }

    fn once_file(&self, fingerprint: &str) -> PathBuf {
        self.file(fingerprint, "once")
    }

    /// A code is typed by hand, so it is taken in any case and never as a path.
    fn file(&self, name: &str, extension: &str) -> PathBuf {
        let name = name.to_ascii_lowercase().replace(|character: char| !character.is_ascii_alphanumeric(), "_");
        self.folder().join(format!("{name:.64}.{extension}"))
    }
}

impl PendingAsks for CodeFiles {
    fn add(&self, ask: &PendingAsk, rules: &str) -> Result<(), StoreError> {
        self.sweep();
        let (call, input) = (mask(&ask.call).into_owned(), masked_input(&ask.input));
        let masked = PendingAsk {
            is_masked: call != ask.call || input != ask.input,
            asks: if call == ask.call { ask.asks.clone() } else { rules.to_owned() },
            approvals: masked_approvals(&ask.approvals, &ask.call),
            call,
            input,
            ..ask.clone()
        };
        write(&self.ask_file(&ask.code()), StoredAsk::from(masked))
    }

    fn find(&self, code: &str) -> Result<Option<PendingAsk>, StoreError> {
        Ok(read::<StoredAsk>(&self.ask_file(code))?.map(PendingAsk::from))
    }

    fn approve_once(&self, ask: &PendingAsk) -> Result<(), StoreError> {
        write(&self.once_file(&ask.fingerprint), StoredAsk::from(ask.clone()))
    }

    fn is_approved(&self, fingerprint: &str) -> Result<bool, StoreError> {
        Ok(read::<StoredAsk>(&self.once_file(fingerprint))?.is_some_and(|approved| approved.fingerprint == fingerprint))
    }

    fn approved(&self) -> Vec<PendingAsk> {
        self.sweep();
        let yeses = self.files().filter(|file| file.extension().is_some_and(|extension| extension == "once"));
        yeses.filter_map(|file| read::<StoredAsk>(&file).ok()?).map(PendingAsk::from).collect()
    }

    fn take_approval(&self, fingerprint: &str) -> Result<bool, StoreError> {
        let file = self.once_file(fingerprint);
        match fs::remove_file(&file) {
            Ok(()) => Ok(true),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
            Err(error) => Err(StoreError::io("remove", &file, error)),
        }
    }

    fn refuse(&self, ask: &PendingAsk) -> Result<(), StoreError> {
        let logged = log_late_refusal(&self.places, &ask.request_id);
        logged.map_err(|error| StoreError::io("log the refusal in", &self.places.state, error))
    }

    fn close(&self, code: &str) {
        remove_stale(&self.ask_file(code));
    }
}

/// A code that a power cut loses is simply asked for again, so nothing waits for the disk.
fn write(path: &Path, content: impl Serialize) -> Result<(), StoreError> {
    let expires = Timestamp::now().as_second() + PendingAsk::LIFE.as_secs().cast_signed();
    let bytes = serde_json::to_vec(&Expiring { version: VERSION, expires, content });
    let written = bytes.map_err(Into::into).and_then(|bytes| stored_file::replace_unsynced(path, &bytes));
    written.map_err(|error| StoreError::io("write", path, error))
}

/// What a file holds, unless it is missing or has expired.
fn read<T: DeserializeOwned>(path: &Path) -> Result<Option<T>, StoreError> {
    let damaged = |cause: &dyn std::fmt::Display| StoreError::Damaged { path: path.into(), cause: cause.to_string() };
    let Some(bytes) = stored_file::read(path, MAX_FILE_BYTES).map_err(|error| damaged(&error))? else {
        return Ok(None);
    };
    let stored: Expiring<T> = serde_json::from_slice(&bytes).map_err(|error| damaged(&error))?;
    if stored.version != VERSION {
        return Err(damaged(&format_args!("it has version {}, not {VERSION}", stored.version)));
    }
    // An expiry further ahead than any can be means that the clock has been set back since.
    let seconds_left = stored.expires.saturating_sub(Timestamp::now().as_second());
    Ok((1..=(PendingAsk::LIFE + CLOCK_SLACK).as_secs().cast_signed()).contains(&seconds_left).then_some(stored.content))
}

impl From<PendingAsk> for StoredAsk {
    fn from(ask: PendingAsk) -> Self {
        Self {
            fingerprint: ask.fingerprint,
            request_id: ask.request_id,
            host: ask.session.host.name().to_owned(),
            session: ask.session.session_id,
            project: ask.session.project_root,
            agent: ask.agent,
            folder: ask.folder,
            call: ask.call,
            input: ask.input,
            asks: ask.asks,
            approvals: ask.approvals.iter().map(ApprovalRecord::from).collect(),
            is_left_to_host: ask.is_left_to_host,
            is_masked: ask.is_masked,
        }
    }
}

impl From<StoredAsk> for PendingAsk {
    fn from(ask: StoredAsk) -> Self {
        Self {
            fingerprint: ask.fingerprint,
            request_id: ask.request_id,
            session: HostContext {
                session_id: ask.session,
                ..HostContext::new(crate::hosts::named(&ask.host), ask.project)
            },
            agent: ask.agent,
            folder: ask.folder,
            call: ask.call,
            input: ask.input,
            asks: ask.asks,
            approvals: ask.approvals.into_iter().map(Approval::from).collect(),
            is_left_to_host: ask.is_left_to_host,
            is_masked: ask.is_masked,
        }
    }
}
