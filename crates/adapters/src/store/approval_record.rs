//! An approval as it is stored.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use toolgate_domain::text::sha256;
use toolgate_domain::{Approval, AskKey, Direction, ExactCall, ExactCommand, Grant, MaskedPrefix};

use super::masking::masked_alone;
use super::stored_path;

/// The serde form of an [`Approval`].
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ApprovalRecord {
    #[serde(with = "GrantRecord")]
    grant: Grant,
    lifts: Vec<AskRecord>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Grant", rename_all = "camelCase", deny_unknown_fields)]
enum GrantRecord {
    CommandPrefix(Vec<String>),
    MaskedPrefix(#[serde(with = "PrefixRecord")] MaskedPrefix),
    Command(#[serde(with = "CommandRecord")] ExactCommand),
    Call(#[serde(serialize_with = "write_call", deserialize_with = "read_call")] ExactCall),
    Folder(#[serde(with = "stored_path")] PathBuf, #[serde(with = "DirectionRecord")] Direction),
    File(#[serde(with = "stored_path")] PathBuf, #[serde(with = "DirectionRecord")] Direction),
    Value { surface: String, value: String },
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "ExactCommand", deny_unknown_fields)]
struct CommandRecord {
    words: Vec<String>,
    files: Vec<String>,
    #[serde(with = "stored_path")]
    folder: PathBuf,
    entered: Option<String>,
    #[serde(default, rename = "sha256", skip_serializing_if = "Option::is_none")]
    digest: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "MaskedPrefix", deny_unknown_fields)]
struct PrefixRecord {
    words: Vec<String>,
    #[serde(rename = "sha256")]
    digest: String,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct CallRecord {
    text: String,
    #[serde(with = "stored_path")]
    folder: PathBuf,
    /// The digest of the real text, if `text` is masked or cut short.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    sha256: Option<String>,
}

fn write_call<S: serde::Serializer>(call: &ExactCall, serializer: S) -> Result<S::Ok, S::Error> {
    let sha256 = (sha256(call.text.as_bytes()) != *call.digest).then(|| call.digest.to_string());
    CallRecord { text: call.text.to_string(), folder: call.folder.clone(), sha256 }.serialize(serializer)
}

fn read_call<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<ExactCall, D::Error> {
    Ok(match CallRecord::deserialize(deserializer)? {
        CallRecord { text, folder, sha256: None } => ExactCall::new(&text, folder),
        CallRecord { text, folder, sha256: Some(digest) } => {
            ExactCall { text: text.into(), digest: digest.into(), folder }
        }
    })
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Direction", rename_all = "camelCase")]
enum DirectionRecord {
    Read,
    Write,
    Both,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct AskRecord {
    surface: String,
    pattern: String,
}

impl ApprovalRecord {
    pub(super) fn grant(&self) -> &Grant {
        &self.grant
    }

    /// Merges in the asks of another approval of the same grant.
    pub(super) fn absorb(&mut self, other: Self) {
        let mut approval = Approval::from(self.clone());
        approval.add_asks(Approval::from(other).lifts);
        *self = Self::from(&approval);
    }

    /// Takes out any secret that the file still holds. What the approval covers stays the same.
    pub(super) fn mask(&mut self) {
        self.grant = masked_alone(&self.grant);
    }

    /// Whether no prompt could have offered this. An empty prefix or folder would cover everything.
    pub(super) fn is_boundless(&self) -> bool {
        match &self.grant {
            Grant::CommandPrefix(words) | Grant::MaskedPrefix(MaskedPrefix { words, .. }) => words.is_empty(),
            Grant::Folder(folder, _) => !folder.is_absolute() || folder.parent().is_none(),
            _ => false,
        }
    }
}

impl From<&Approval> for ApprovalRecord {
    fn from(approval: &Approval) -> Self {
        let lifts = approval.lifts.iter().cloned().map(|AskKey { surface, pattern }| AskRecord { surface, pattern });
        Self { grant: approval.grant.clone(), lifts: lifts.collect() }
    }
}

impl From<ApprovalRecord> for Approval {
    fn from(record: ApprovalRecord) -> Self {
        let lifts = record.lifts.into_iter().map(|AskRecord { surface, pattern }| AskKey { surface, pattern });
        Self { grant: record.grant, lifts: lifts.collect() }
    }
}
