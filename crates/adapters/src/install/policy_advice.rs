//! What `install` and `doctor` say about the user's policy files: which apply, which nothing reads, and which lack the
//! presets.

use std::path::PathBuf;

use toolgate_domain::doctor::Note;

use super::{InstallError, Installer, Plan};
use crate::config::global_files;
use crate::hosts;

/// Names that people give a policy file, and that toolgate does not read.
const UNREAD_NAMES: [&str; 6] =
    ["config.jsonc", "config.json5", "config.yaml", "config.yml", "config.toml", "config.json.txt"];

const WITH_PRESETS: &str = "{\n  \"extends\": [\"secrets\", \"guardrails\"]\n}\n";

impl Installer {
    /// A warning for each file that looks like a policy and is not read, and the offer of the presets.
    pub(super) fn examine_policy_folders(&self) -> Vec<Note> {
        let of_project = self.setup.project.ancestors().map(|folder| folder.join(".toolgate/config.json"));
        let mut notes = Vec::new();
        for config in global_files(&self.setup.places).into_iter().chain(of_project) {
            let extended = hosts::peek(&config)["extends"].to_string();
            let unread = UNREAD_NAMES.into_iter().filter(|name| !extended.contains(name));
            for file in unread.map(|name| config.with_file_name(name)).filter(|file| file.exists()) {
                let help = match config.exists() {
                    true => format!("move its rules into {}", self.short(&config)),
                    false => "rename it to config.json, which is JSON and may hold comments".to_owned(),
                };
                notes.push(Note::warning(
                    format!("nothing reads {}, so its rules do not apply", self.short(&file)),
                    help,
                ));
            }
        }
        notes.extend(self.missing_presets());
        notes
    }

    /// A global file of pi-permission-system keeps its old meaning, so presets are added only if the user agrees.
    pub(super) fn missing_presets(&self) -> Option<Note> {
        let [predecessors, own] = global_files(&self.setup.places);
        let settings = hosts::peek(&predecessors);
        (settings.get("permission").is_some() && settings.get("extends").is_none() && !own.exists()).then(|| {
            let problem = format!(
                "{} does not use the presets `secrets` and `guardrails`, which protect secrets and ask before what cannot \
                 be undone",
                self.short(&predecessors)
            );
            let help = format!(
                r#"to add them, put {{"extends": ["secrets", "guardrails"]}} in {}; to do without, {{"extends": []}}"#,
                self.short(&own)
            );
            Note::warning(problem, help)
        })
    }

    /// The change that puts the two presets in force beside the predecessor's file.
    pub(super) fn add_presets(&self) -> Result<Plan, InstallError> {
        let ([_, own], mut plan) = (global_files(&self.setup.places), Plan::default());
        plan.change(&own, None, Some(WITH_PRESETS.to_owned()), Vec::new())?;
        Ok(plan)
    }

    /// Whether the user's policy is the starter, with or without rules of their own on top. `auto` can take its place.
    pub fn has_starter(&self) -> bool {
        let [predecessors, own] = global_files(&self.setup.places);
        if own.exists() {
            hosts::peek(&own)["extends"] == serde_json::json!(["starter"])
        } else {
            !predecessors.exists()
        }
    }

    /// The user's global policy files that exist, in the order in which they apply.
    pub(super) fn policy_files(&self) -> Vec<PathBuf> {
        global_files(&self.setup.places).into_iter().filter(|file| file.exists()).collect()
    }
}
