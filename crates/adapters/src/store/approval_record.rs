//! An approval as it is stored.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use toolgate_domain::{Approval, AskKey, Direction, ExactCall, ExactCommand, Grant};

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
    Command(#[serde(with = "CommandRecord")] ExactCommand),
    Call(#[serde(with = "CallRecord")] ExactCall),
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
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "ExactCall", deny_unknown_fields)]
struct CallRecord {
    text: String,
    #[serde(with = "stored_path")]
    folder: PathBuf,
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

    /// Takes in the asks of another approval of the same grant.
    pub(super) fn absorb(&mut self, other: Self) {
        for ask in other.lifts {
            if !self.lifts.contains(&ask) {
                self.lifts.push(ask);
            }
        }
    }

    /// Whether no prompt could have offered this. An empty prefix or folder would cover everything.
    pub(super) fn is_boundless(&self) -> bool {
        match &self.grant {
            Grant::CommandPrefix(words) => words.is_empty(),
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
