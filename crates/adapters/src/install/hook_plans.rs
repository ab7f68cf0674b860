//! Plans for the hosts that keep hooks in a settings file.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use toolgate_domain::Host;
use toolgate_domain::text::sha256;

use super::command::HookCommand;
use super::hook_entries::{self, Entry};
use super::settings_file::{ensure_host_reads, is_blank, read_text};
use super::{InstallError, Installer, Plan};
use crate::config::{EditError, JsonText};
use crate::hosts::HookSettings;

const NEW_FILE: &str = "{}\n";
const RECEIPT_VERSION: u32 = 1;

/// What existed but was empty before `install`, so that `uninstall` leaves it in place. It is stored only if there was
/// something of the kind. Without it, `uninstall` removes those empty parts too.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
struct Receipt {
    version: u32,
    /// The whole file, if it held only white space.
    blank_file: Option<String>,
    /// The paths of empty objects and lists.
    vacant: Vec<String>,
}

impl Installer {
    pub(super) fn add_hooks(&self, host: Host, format: &HookSettings, attended: bool) -> Result<Plan, InstallError> {
        let file = self.folder(host).join(format.file);
        let before = read_text(&file)?;
        let content = before.clone().filter(|text| !is_blank(text));
        let mut document = JsonText { text: content.clone().unwrap_or_else(|| NEW_FILE.to_owned()) };
        ensure_host_reads(host, format, &file, &document.text)?;
        let old = self.entries(host, &file, &document)?;

        let mut plan = Plan::default();
        let (receipt_file, stored, mut receipt) = self.receipt(&file);
        if old.is_empty() {
            receipt = Receipt {
                version: RECEIPT_VERSION,
                blank_file: before.clone().filter(|text| is_blank(text)),
                vacant: content.map(|_| hook_entries::vacant_paths(&document, format)).unwrap_or_default(),
            };
            let is_needed = receipt.blank_file.is_some() || !receipt.vacant.is_empty();
            let purpose = "a note of what was empty, so that `uninstall` leaves it so".to_owned();
            plan.change(
                &receipt_file,
                stored,
                serde_json::to_string(&receipt).ok().filter(|_| is_needed),
                vec![purpose],
            )?;
        }
        let command = HookCommand { host, program: self.binary.clone(), attended, pins: self.pins.clone() };
        hook_entries::register(&mut document, format, &command, &receipt.vacant)
            .map_err(|error| unusable(&file, &error))?;
        let mut details = differences(&old, &self.entries(host, &file, &document)?);
        details.extend(self.set_wrapper_variable(host, &mut document).map_err(|error| unusable(&file, &error))?);
        plan.change(&file, before, Some(document.text), details)?;
        Ok(plan)
    }

    pub(super) fn remove_hooks(&self, host: Host, format: &HookSettings) -> Result<Plan, InstallError> {
        let file = self.folder(host).join(format.file);
        let mut plan = Plan::default();
        let Some(before) = read_text(&file)? else { return Ok(plan) };
        let mut document = JsonText { text: before.clone() };
        let old = self.entries(host, &file, &document)?;
        let (receipt_file, stored, receipt) = self.receipt(&file);
        let mut details = differences(&old, &[]);
        let unset = self.unset_wrapper_variable(host, &mut document, receipt.vacant.iter().any(|path| path == "env"));
        details.extend(unset.map_err(|error| unusable(&file, &error))?);
        if details.is_empty() {
            return Ok(plan);
        }
        hook_entries::unregister(&mut document, &old, &receipt.vacant).map_err(|error| unusable(&file, &error))?;
        let is_spent = document.text == NEW_FILE && !receipt.vacant.contains(&String::new());
        let after = match receipt.blank_file {
            Some(blank) if is_spent => Some(blank),
            // The user made that link on purpose, so it stays.
            None if is_spent && !file.is_symlink() => None,
            _ => Some(document.text),
        };
        plan.change(&file, Some(before), after, details)?;
        plan.change(&receipt_file, stored, None, Vec::new())?;
        Ok(plan)
    }

    pub(super) fn entries(&self, host: Host, file: &Path, document: &JsonText) -> Result<Vec<Entry>, InstallError> {
        let settings = document.value().map_err(|error| unusable(file, &error))?;
        Ok(hook_entries::find(&settings, host, &self.binary))
    }

    /// The file of the receipt for `settings`, its text, and what that says. A host can have several settings folders.
    fn receipt(&self, settings: &Path) -> (PathBuf, Option<String>, Receipt) {
        let file = self
            .setup
            .places
            .state
            .join(format!("install/{:.16}.json", sha256(settings.as_os_str().as_encoded_bytes())));
        let text = read_text(&file).ok().flatten();
        let receipt = text.as_deref().and_then(|text| serde_json::from_str::<Receipt>(text).ok());
        (file, text, receipt.filter(|receipt| receipt.version == RECEIPT_VERSION).unwrap_or_default())
    }
}

fn unusable(file: &Path, error: &EditError) -> InstallError {
    InstallError::file(file, error, "correct it there")
}

fn differences(old: &[Entry], new: &[Entry]) -> Vec<String> {
    let is_same = |Entry { hook: a, .. }: &Entry, Entry { hook: b, .. }: &Entry| {
        (&a.event, &a.matcher, &a.handler) == (&b.event, &b.matcher, &b.handler)
    };
    let only_in = |these: &[Entry], those: &[Entry], sign: char| -> Vec<String> {
        let missing = these.iter().filter(|entry| !those.iter().any(|other| is_same(entry, other)));
        missing.map(|entry| format!("{sign} {}: {}", entry.hook.event, entry.line())).collect()
    };
    [only_in(old, new, '-'), only_in(new, old, '+')].concat()
}
