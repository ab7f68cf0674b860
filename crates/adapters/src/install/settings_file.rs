//! The file in which a host keeps its hooks, read as strictly as the host reads it.

use std::path::Path;

use serde_json::Value;
use toolgate_domain::Host;

use super::InstallError;
use crate::config::{JsonText, syntax};
use crate::hosts::{self, HookSettings, SettingsError};

/// The text of a file, if there is one.
pub(super) fn read_text(path: &Path) -> Result<Option<String>, InstallError> {
    hosts::read_text(path).map_err(|error| match error {
        SettingsError::Unreadable { source, .. } => InstallError::io("read", path, source),
        _ => InstallError::file(path, "it is not UTF-8 text", "save it as UTF-8"),
    })
}

/// Whether `text` has nothing in it that could be lost.
pub(super) fn is_blank(text: &str) -> bool {
    text.trim_start_matches('\u{feff}').trim().is_empty()
}

/// Refuses what the host would ignore or stop at: a hook in such a file would only seem to be installed.
pub(super) fn ensure_host_reads(
    host: Host,
    format: &HookSettings,
    path: &Path,
    text: &str,
) -> Result<(), InstallError> {
    let refuse = |problem: &str, help: &str| {
        Err(InstallError::file(path, format!("{problem}, so {} cannot use it", host.title()), help))
    };
    if !format.allows_byte_order_mark && text.starts_with('\u{feff}') {
        return refuse("it starts with a byte-order mark", "save it as UTF-8 without one");
    }
    let settings = match jsonc_parser::parse_to_serde_value(text, &syntax(format.allows_comments)) {
        Ok(Value::Object(settings)) => settings,
        Ok(_) => return refuse("it is not a JSON object", "put its settings between { and }"),
        Err(error) => return refuse(&format!("it is not valid JSON ({error})"), "correct it there"),
    };
    let document = JsonText { text: text.to_owned() };
    if let Some((space, line)) = document.foreign_space() {
        let problem = format!("it has the invisible character U+{:04X} on line {line}", u32::from(space));
        return refuse(&problem, "put a plain space in its place");
    }
    if let Some(known) = format.only_keys {
        if let Some(key) = settings.keys().find(|key| !known.contains(&key.as_str())) {
            return refuse(&format!("it has the unknown key `{key}`"), "remove that key");
        }
        if let Some(key) = document.repeated_key(&[]).or_else(|| document.repeated_key(&["hooks"])) {
            return refuse(&format!("it has the key `{key}` twice"), "merge the two");
        }
    }
    Ok(())
}
