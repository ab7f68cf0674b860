//! Reading a host's own settings files.

use std::io;
use std::path::{Path, PathBuf};

use jsonc_parser::ParseOptions;
use jsonc_parser::errors::ParseError;
use serde_json::{Map, Value};
use toolgate_domain::typography::{CURLY_QUOTES, USE_STRAIGHT_QUOTES};

use crate::stored_file;

const MAX_BYTES: u64 = 16 << 20;

/// Why a host's settings cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum SettingsError {
    /// The disk refused, or the file is too large.
    #[error("cannot read {}: {source}", file.display())]
    Unreadable {
        /// The settings file.
        file: PathBuf,
        /// The system's error.
        source: io::Error,
    },
    /// The file is in another encoding.
    #[error("cannot read {}: it is not UTF-8 text; save it as UTF-8", .0.display())]
    NotUtf8(PathBuf),
    /// The file is not JSON.
    #[error("cannot read {}: {problem}", file.display())]
    Syntax {
        /// The settings file.
        file: PathBuf,
        /// The parser's message, with the line.
        problem: String,
    },
    /// A setting has a value that the host would not accept.
    #[error("cannot use {}: {problem}", file.display())]
    Invalid {
        /// The settings file.
        file: PathBuf,
        /// Which setting, and what it should be.
        problem: String,
    },
}

impl SettingsError {
    /// The file at fault.
    pub fn file(&self) -> &Path {
        match self {
            Self::Unreadable { file, .. }
            | Self::NotUtf8(file)
            | Self::Syntax { file, .. }
            | Self::Invalid { file, .. } => file,
        }
    }
}

/// One JSON file of a host's settings.
#[derive(Debug, Clone)]
pub struct SettingsFile {
    /// Its absolute path.
    pub path: PathBuf,
    /// Its top-level keys and their values.
    pub settings: Map<String, Value>,
}

impl SettingsFile {
    /// Reads the file, if it is there. Comments and trailing commas are accepted.
    pub fn read(path: &Path) -> Result<Option<Self>, SettingsError> {
        let file =
            std::path::absolute(path).map_err(|source| SettingsError::Unreadable { file: path.to_owned(), source })?;
        let Some(text) = read_text(&file)? else { return Ok(None) };
        Self::parse(file, &text).map(Some)
    }

    fn parse(file: PathBuf, text: &str) -> Result<Self, SettingsError> {
        let text = text.trim_start_matches('\u{feff}');
        let explain = |error: ParseError| match text.get(error.range().start..) {
            Some(rest) if rest.starts_with(CURLY_QUOTES) => format!("{error}; {USE_STRAIGHT_QUOTES}"),
            _ => error.to_string(),
        };
        match jsonc_parser::parse_to_serde_value::<Option<Map<String, Value>>>(text, &ParseOptions::default()) {
            Ok(settings) => Ok(Self { path: file, settings: settings.unwrap_or_default() }),
            Err(error) => Err(SettingsError::Syntax { file, problem: explain(error) }),
        }
    }

    pub(crate) fn invalid(&self, problem: impl Into<String>) -> SettingsError {
        SettingsError::Invalid { file: self.path.clone(), problem: problem.into() }
    }
}

/// The text of a file, if there is one.
pub(crate) fn read_text(file: &Path) -> Result<Option<String>, SettingsError> {
    let bytes =
        stored_file::read(file, MAX_BYTES).map_err(|source| SettingsError::Unreadable { file: file.into(), source })?;
    bytes.map(String::from_utf8).transpose().map_err(|_| SettingsError::NotUtf8(file.into()))
}

/// The content of a JSON file, or null if it is missing or broken.
pub(crate) fn peek(path: &Path) -> Value {
    SettingsFile::read(path).ok().flatten().map_or(Value::Null, |file| file.settings.into())
}
