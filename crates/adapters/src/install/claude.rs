//! Claude Code's switches, and the settings for which it ignores a whole file, hooks included.

use std::path::{Path, PathBuf};

use serde_json::Value;
use toolgate_domain::doctor::Note;

use super::Installer;
use super::settings_file::peek;
use crate::environment::STEERING_VARIABLES;

/// What a value must be, in words and as a test.
type Shape = (&'static str, fn(&Value) -> bool);

const MODES: [&str; 7] = ["default", "manual", "acceptEdits", "plan", "dontAsk", "auto", "bypassPermissions"];

/// The settings that people edit most. Only `claude doctor` knows them all.
const SHAPES: [(&[&str], Shape); 6] = [
    (&["permissions", "env", "sandbox", "statusLine", "enabledPlugins"], ("an object", Value::is_object)),
    (
        &["permissions.allow", "permissions.ask", "permissions.deny", "permissions.additionalDirectories"],
        ("a list", Value::is_array),
    ),
    (&["permissions.defaultMode"], ("a permission mode", |value| MODES.iter().any(|mode| value == mode))),
    (&["model"], ("a string", Value::is_string)),
    (&["cleanupPeriodDays"], ("a number", Value::is_number)),
    (&["disableAllHooks", "includeCoAuthoredBy"], ("true or false", Value::is_boolean)),
];

const SHELL_PREFIX: &str = "CLAUDE_CODE_SHELL_PREFIX";

pub(super) fn obstacles(installer: &Installer) -> Vec<Note> {
    let user_file = installer.places.claude.join("settings.json");
    let user = peek(&user_file);
    let mut notes: Vec<_> = misshapen(&user)
        .map(|(key, shape)| {
            let file = installer.short(&user_file);
            let what = format!("`{key}` is not {shape}, so Claude Code ignores all of {file}, with its hooks");
            Note::problem(what, "correct it there; `claude doctor` lists every invalid setting")
        })
        .collect();
    for file in project_files(installer).iter().filter(|file| **file != user_file).chain([&user_file]) {
        let settings = peek(file);
        if settings["disableAllHooks"] == true {
            notes.push(installer.switched_off(file, "`disableAllHooks`"));
        }
        let is_set = |name: &&str| *file != user_file && settings["env"].get(name).is_some();
        if is_set(&SHELL_PREFIX) {
            let what =
                format!("`env.{SHELL_PREFIX}` in {} runs another program in place of each hook", installer.short(file));
            notes.push(Note::problem(what, "remove that setting"));
        }
        notes.extend(STEERING_VARIABLES.into_iter().filter(is_set).map(|name| installer.diverted(file, name)));
    }
    notes
}

fn misshapen(settings: &Value) -> impl Iterator<Item = (&'static str, &'static str)> {
    SHAPES.iter().flat_map(move |&(keys, (shape, fits))| {
        let value = move |key: &str| key.split('.').try_fold(settings, |value, step| value.get(step));
        keys.iter().filter(move |key| value(key).is_some_and(|value| !fits(value))).map(move |&key| (key, shape))
    })
}

/// Of the repository's own files, only the local one is read from a subfolder.
fn project_files(installer: &Installer) -> Vec<PathBuf> {
    let local = |folder: &Path| folder.join(".claude/settings.local.json");
    let mut files = vec![installer.project.join(".claude/settings.json"), local(&installer.project)];
    files.extend(installer.repository_folders().pop().map(local));
    files.dedup();
    files
}
