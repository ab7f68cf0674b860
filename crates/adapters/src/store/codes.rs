//! The files behind approval codes.
//!
//! `CODE.json` is an ask that waits for the user, and `FINGERPRINT.once` a yes that waits for the retry. A yes is used
//! up by removing its file.

use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use toolgate_domain::{Approval, HostContext, Lifetime, PendingAsk, PendingAsks, Places, Resolution, StoreError};

use super::expiring::ExpiringFiles;
use super::masking::{masked_approvals, masked_input};
use super::{ApprovalRecord, stored_path};
use crate::log::{log_late_answer, mask};

const ASK: &str = "json";
const YES: &str = "once";

/// Keeps approval codes in toolgate's state folder.
#[derive(Debug, Clone)]
pub struct CodeFiles {
    places: Arc<Places>,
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

    pub(super) fn files(&self) -> ExpiringFiles {
        ExpiringFiles { folder: self.places.state.join("codes"), life: PendingAsk::LIFE }
    }
}

/// A code is typed by hand, so it is taken in any case and never as a path.
fn file_name(name: &str, extension: &str) -> String {
    let name = name.to_ascii_lowercase().replace(|character: char| !character.is_ascii_alphanumeric(), "_");
    format!("{name:.64}.{extension}")
}

impl PendingAsks for CodeFiles {
    fn add(&self, ask: &PendingAsk, rules: &str) -> Result<(), StoreError> {
        self.files().sweep();
        let (call, input) = (mask(&ask.call).into_owned(), masked_input(&ask.input));
        let masked = PendingAsk {
            is_masked: call != ask.call || input != ask.input,
            asks: if call == ask.call { ask.asks.clone() } else { rules.to_owned() },
            approvals: masked_approvals(&ask.approvals, &ask.call),
            call,
            input,
            ..ask.clone()
        };
        self.files().write(&file_name(&ask.code(), ASK), StoredAsk::from(masked))
    }

    fn find(&self, code: &str) -> Result<Option<PendingAsk>, StoreError> {
        Ok(self.files().read::<StoredAsk>(file_name(code, ASK))?.map(PendingAsk::from))
    }

    fn waiting(&self) -> Vec<PendingAsk> {
        self.files().read_all::<StoredAsk>(ASK).into_iter().map(PendingAsk::from).collect()
    }

    fn close(&self, code: &str) {
        if let Err(error) = self.files().remove(&file_name(code, ASK)) {
            tracing::warn!(%error, "cannot close an ask");
        }
    }

    fn refuse(&self, ask: &PendingAsk) -> Result<(), StoreError> {
        let logged = log_late_answer(&self.places, &ask.request_id, Resolution::UserDenied);
        logged.map_err(|error| StoreError::io("log the refusal in", &self.places.state, error))
    }

    fn log_remembered(&self, ask: &PendingAsk, lifetime: Lifetime) {
        if let Err(error) = log_late_answer(&self.places, &ask.request_id, Resolution::remembered_for(lifetime)) {
            tracing::warn!(%error, "cannot log an approval");
        }
    }

    fn approve_once(&self, ask: &PendingAsk) -> Result<(), StoreError> {
        self.files().write(&file_name(&ask.fingerprint, YES), StoredAsk::from(ask.clone()))
    }

    fn is_approved(&self, fingerprint: &str) -> Result<bool, StoreError> {
        let approved = self.files().read::<StoredAsk>(file_name(fingerprint, YES))?;
        Ok(approved.is_some_and(|approved| approved.fingerprint == fingerprint))
    }

    fn approved(&self) -> Vec<PendingAsk> {
        self.files().sweep();
        self.files().read_all::<StoredAsk>(YES).into_iter().map(PendingAsk::from).collect()
    }

    fn take_approval(&self, fingerprint: &str) -> Result<bool, StoreError> {
        self.files().remove(&file_name(fingerprint, YES))
    }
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
