//! Codex's switches, and its record of the hooks that the user has trusted. That record is only ever read.

use std::path::Path;

use serde_json::{Value, json};
use toolgate_domain::doctor::Note;

use super::Installer;
use super::hook_entries::Entry;
use super::settings_file::read_text;
use crate::state::digest;

pub(super) fn obstacles(installer: &Installer, entries: &[Entry]) -> Vec<Note> {
    let user_file = installer.places.codex.join("config.toml");
    let user = match read(&user_file) {
        Ok(config) => config,
        Err(cause) => {
            return vec![Note::problem(
                format!("{} is broken: {cause}", installer.short(&user_file)),
                "correct it there",
            )];
        }
    };
    let mut notes = Vec::new();
    let projects = installer.repository_folders().into_iter().map(|folder| folder.join(".codex/config.toml"));
    let mut files = projects.chain([user_file]);
    if let Some((file, false)) =
        files.find_map(|file| read(&file).ok()?["features"]["hooks"].as_bool().map(|on| (file, on)))
    {
        notes.push(installer.switched_off(&file, "`hooks = false` under `[features]`"));
    }
    // Codex resolves the links in its folder's path only when CODEX_HOME names it.
    let folders = [Some(installer.places.codex.clone()), installer.places.codex.canonicalize().ok()];
    let states = |entry: &Entry| -> Vec<&Value> {
        folders.iter().flatten().map(|folder| &user["hooks"]["state"][key(folder, entry)]).collect()
    };
    let events = |is_amiss: &dyn Fn(&Entry) -> bool| {
        let events: Vec<_> = entries.iter().filter(|entry| is_amiss(entry)).map(|entry| entry.event.as_str()).collect();
        (!events.is_empty()).then(|| events.join(", "))
    };
    if let Some(events) = events(&|entry| !states(entry).iter().any(|state| state["trusted_hash"] == hash(entry))) {
        let what = format!("not trusted yet, so Codex skips the hooks and guards nothing with them ({events})");
        notes.push(Note::problem(what, "start `codex` and trust toolgate's hooks when it asks you to review them"));
    }
    if let Some(events) = events(&|entry| states(entry).iter().any(|state| state["enabled"] == false)) {
        notes.push(Note::problem(
            format!("disabled in Codex ({events})"),
            "enable toolgate's hooks with /hooks in `codex`",
        ));
    }
    notes
}

fn read(file: &Path) -> Result<Value, String> {
    let text = read_text(file).map_err(|error| error.problem)?.unwrap_or_default();
    toml::from_str(&text).map_err(|error| error.message().to_owned())
}

fn key(folder: &Path, entry: &Entry) -> String {
    let file = folder.join("hooks.json");
    format!("{}:{}:{}:{}", file.display(), snake_case(&entry.event), entry.group_index, entry.handler_index)
}

/// What Codex stores when the user trusts a handler: a hash of it, with its defaults filled in.
fn hash(entry: &Entry) -> String {
    let mut handler = entry.handler.clone();
    handler["async"] = json!(handler["async"] == true);
    let mut identity = json!({"event_name": snake_case(&entry.event), "hooks": [handler]});
    if !entry.matcher.is_null() {
        identity["matcher"] = entry.matcher.clone();
    }
    identity.sort_all_objects();
    format!("sha256:{}", digest(identity.to_string().as_bytes()))
}

fn snake_case(event: &str) -> String {
    let spell =
        |letter: char| if letter.is_uppercase() { format!("_{}", letter.to_lowercase()) } else { letter.into() };
    event.chars().map(spell).collect::<String>().trim_start_matches('_').to_owned()
}
