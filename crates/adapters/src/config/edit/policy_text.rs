//! Edits to a policy file that keep its comments, order and layout.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::json;
use toolgate_domain::tuning::{Edit, PolicyDocument, TuningError};
use toolgate_domain::{Diagnostic, Layer, PolicyFile, loading};

use super::json_text::{EditError, JsonText};
use super::rule_edits;
use crate::config::content::MAX_BYTES;
use crate::config::{NEW_FILE, document};
use crate::stored_file;

/// Why a policy file was left as it is.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum PolicyEditError {
    /// The file could not be read or written.
    #[error("cannot {verb} {}: {cause}", path.display())]
    Io {
        /// `read` or `write`.
        verb: &'static str,
        /// Where the file is.
        path: PathBuf,
        /// The system's error.
        cause: io::Error,
    },
    /// The file is broken as it is.
    #[error(transparent)]
    Broken(Diagnostic),
    /// The edit would break the file or lose a part of it.
    #[error("cannot edit {}: {problem}", path.display())]
    Refused {
        /// Where the file is.
        path: PathBuf,
        /// What would go wrong.
        problem: String,
    },
}

impl From<PolicyEditError> for TuningError {
    fn from(error: PolicyEditError) -> Self {
        Self::File(error.into())
    }
}

/// A policy file that is to be edited.
#[derive(Debug)]
pub struct PolicyText {
    path: PathBuf,
    layer: Layer,
    /// What was on the disk.
    stored: Option<Vec<u8>>,
    /// What the edits start from.
    text: String,
    is_from_starter: bool,
}

impl PolicyText {
    /// Reads the file, which need not exist. A global file that is not a policy yet is made to extend the starter,
    /// which has applied so far.
    pub fn open(path: &Path, layer: Layer) -> Result<Self, PolicyEditError> {
        let unreadable = |cause| PolicyEditError::Io { verb: "read", path: path.to_path_buf(), cause };
        let path = std::path::absolute(path).map_err(unreadable)?;
        let stored = stored_file::read(&path, MAX_BYTES).map_err(unreadable)?;
        let parsed = stored.as_deref().map(|bytes| document::decode(bytes, layer, &path));
        if let Some(fault) = parsed.as_ref().and_then(|parsed| parsed.faults.first()) {
            return Err(PolicyEditError::Broken(fault.clone()));
        }
        let is_from_starter = layer == Layer::Global && !parsed.is_some_and(|parsed| parsed.is_policy());
        // The file is sound, so it is UTF-8.
        let text = match stored.as_deref().map(String::from_utf8_lossy) {
            Some(text) if is_from_starter => with_starter(&text).map_err(|error| refused(&path, error))?,
            Some(text) => text.into_owned(),
            None if is_from_starter => NEW_FILE.to_owned(),
            None => "{}\n".to_owned(),
        };
        Ok(Self { path, layer, stored, text, is_from_starter })
    }

    /// The same file, extending `preset` in place of whatever it extends now.
    pub(in crate::config) fn extending(self, preset: &str) -> Result<Self, PolicyEditError> {
        let mut document = JsonText { text: self.text.clone() };
        document.replace(&["extends"], &serde_json::json!([preset])).map_err(|error| refused(&self.path, error))?;
        Ok(Self { text: document.text, ..self })
    }

    /// Where the file is.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether the file is new or had only settings, and so is made to extend the starter.
    pub fn is_from_starter(&self) -> bool {
        self.is_from_starter
    }

    /// Whether it is a project's file, whose allows wait for the user's trust.
    pub fn needs_trust(&self) -> bool {
        self.layer.needs_trust()
    }

    /// The text after `edits`.
    pub fn text(&self, edits: &[Edit]) -> Result<String, PolicyEditError> {
        let mut document = JsonText { text: self.text.clone() };
        let mut keeps_comments = || -> Result<bool, EditError> {
            let comments = document.comment_count()?;
            rule_edits::apply(&mut document, edits)?;
            Ok(document.comment_count()? == comments)
        };
        match edits.is_empty() || keeps_comments().map_err(|error| refused(&self.path, error))? {
            true => Ok(document.text),
            false => Err(refused(&self.path, "a comment inside a rule would be lost; move it above the rule")),
        }
    }

    /// Saves the file with `edits`, unless somebody has changed it since it was read.
    pub fn save(&self, edits: &[Edit]) -> Result<(), PolicyEditError> {
        let text = self.text(edits)?;
        self.parse(&text)?;
        let save = || {
            let _lock = stored_file::lock(self.path.parent().unwrap_or(&self.path))?;
            match stored_file::read(&self.path, MAX_BYTES)? == self.stored {
                true => stored_file::replace(&self.path, text.as_bytes()),
                false => Err(io::Error::other("it has changed in the meantime; run this again")),
            }
        };
        save().map_err(|cause| PolicyEditError::Io { verb: "write", path: self.path.clone(), cause })
    }

    fn parse(&self, text: &str) -> Result<PolicyFile, PolicyEditError> {
        let parsed = document::parse(text, self.layer, Some(&self.path));
        match parsed.faults.first() {
            Some(fault) => Err(refused(&self.path, format!("the change would break it: {}", fault.problem))),
            None => Ok(parsed.file),
        }
    }
}

impl PolicyDocument for PolicyText {
    fn edited(&self, edits: &[Edit]) -> Result<Arc<PolicyFile>, TuningError> {
        Ok(Arc::new(self.parse(&self.text(edits)?)?))
    }
}

fn refused(path: &Path, problem: impl ToString) -> PolicyEditError {
    PolicyEditError::Refused { path: path.to_path_buf(), problem: problem.to_string() }
}

/// Makes a file that has only settings extend the starter.
fn with_starter(text: &str) -> Result<String, EditError> {
    let mut document = JsonText { text: text.to_owned() };
    document.append(&[], Some(document::EXTENDS), &json!([loading::STARTER]))?;
    Ok(document.text)
}
