//! The file in which a host keeps its hooks, read as strictly as the host reads it.

use std::path::{Path, PathBuf};

use serde_json::Value;
use toolgate_domain::{Host, Places};

use super::InstallError;
use super::json_text::{JsonText, syntax};
use crate::stored_file;

const MAX_BYTES: u64 = 16 << 20;

/// The text of a file, if there is one.
pub(super) fn read_text(path: &Path) -> Result<Option<String>, InstallError> {
    let bytes = stored_file::read(path, MAX_BYTES).map_err(|cause| InstallError::io("read", path, cause))?;
    let text = bytes.map(String::from_utf8).transpose();
    text.map_err(|_| InstallError::file(path, "it is not UTF-8 text", "save it as UTF-8"))
}

/// What a JSON file says, with the benefit of every doubt. Null if it is missing or broken.
pub(super) fn peek(path: &Path) -> Value {
    let text = read_text(path).ok().flatten().unwrap_or_default();
    jsonc_parser::parse_to_serde_value(&text, &Default::default()).unwrap_or_default()
}

/// Where a host that runs hooks has the user's.
pub(super) fn path(host: Host, places: &Places) -> Option<PathBuf> {
    match host {
        Host::Claude => Some(places.claude.join("settings.json")),
        Host::Codex => Some(places.codex.join("hooks.json")),
        Host::Gemini => Some(places.gemini.join("settings.json")),
        Host::Pi | Host::OpenCode | Host::Other => None,
    }
}

/// Whether `text` has nothing in it that could be lost.
pub(super) fn is_blank(text: &str) -> bool {
    text.trim_start_matches('\u{feff}').trim().is_empty()
}

/// Refuses what the host would ignore or stop at: a hook in such a file would only seem to be installed.
pub(super) fn ensure_host_reads(host: Host, path: &Path, text: &str) -> Result<(), InstallError> {
    let refuse = |problem: &str, help: &str| {
        Err(InstallError::file(path, format!("{problem}, so {} cannot use it", super::title(host)), help))
    };
    if host != Host::Claude && text.starts_with('\u{feff}') {
        return refuse("it starts with a byte-order mark", "save it as UTF-8 without one");
    }
    let settings = match jsonc_parser::parse_to_serde_value(text, &syntax(host == Host::Gemini)) {
        Ok(Value::Object(settings)) => settings,
        Ok(_) => return refuse("it is not a JSON object", "put its settings between { and }"),
        Err(error) => return refuse(&format!("it is not valid JSON ({error})"), "correct it there"),
    };
    let document = JsonText { text: text.to_owned() };
    if let Some((space, line)) = document.foreign_space() {
        let problem = format!("it has the invisible character U+{:04X} on line {line}", u32::from(space));
        return refuse(&problem, "put a plain space in its place");
    }
    if host == Host::Codex {
        if let Some(key) = settings.keys().find(|key| !["description", "hooks"].contains(&key.as_str())) {
            return refuse(&format!("it has the unknown key `{key}`"), "remove that key");
        }
        if let Some(key) = document.repeated_key(&[]).or_else(|| document.repeated_key(&["hooks"])) {
            return refuse(&format!("it has the key `{key}` twice"), "merge the two");
        }
    }
    Ok(())
}
