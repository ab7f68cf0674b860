//! Translates Claude Code's `permissions`. In Claude Code a deny beats an ask and an ask beats an allow, whatever the
//! file and the order. In toolgate the last match wins, so the translated rules are written loosest first.

use std::path::{Path, PathBuf};

use serde_json::Value;
use toolgate_domain::tuning::Translation;
use toolgate_domain::wildcard::{self, has_wildcards};
use toolgate_domain::{Decision, Places, surface};

use super::{Claude, HOST, SYSTEM_FOLDERS, path_patterns};
use crate::hosts::command_rules::add_command;
use crate::hosts::own_rules::{OwnRules, RuleContext, add};
use crate::hosts::settings::{SettingsError, SettingsFile};
use crate::hosts::setup::repository_top;

const READERS: &[&str] = &["read", "grep", "find", "ls"];
const WRITERS: &[&str] = &["write", "edit"];

/// The surfaces of each of Claude Code's tools that has another name in toolgate.
const TOOLS: [(&str, &[&str]); 14] = [
    ("Bash", &[surface::BASH]),
    ("Read", READERS),
    ("Edit", WRITERS),
    ("Write", &["write"]),
    ("MultiEdit", &["edit"]),
    ("NotebookEdit", &["edit"]),
    ("Grep", &["grep"]),
    ("Glob", &["find"]),
    ("LS", &["ls"]),
    ("WebFetch", &[surface::WEBFETCH]),
    ("Skill", &[surface::SKILL]),
    ("Agent", &[surface::TASK]),
    ("Task", &[surface::TASK]),
    ("mcp__", &[surface::MCP]),
];

/// Tools that share their toolgate surface with other tools, so that allowing the surface would allow more.
const PART_OF_A_SURFACE: [&str; 2] = ["MultiEdit", "NotebookEdit"];

/// The parameters that `Tool(parameter:value)` is known to name.
const PARAMETERS: [&str; 7] =
    ["run_in_background", "dangerouslyDisableSandbox", "timeout", "description", "model", "isolation", "subagent_type"];

/// The settings beside `permissions` that restrict.
const OTHER_RESTRICTIONS: [&str; 6] =
    ["sandbox", "ignorePatterns", "disallowedTools", "allowedMcpServers", "deniedMcpServers", "disabledMcpjsonServers"];

/// The keys of `permissions` that are read.
const IMPORTED_KEYS: [&str; 5] = ["allow", "ask", "deny", "additionalDirectories", "defaultMode"];

const BLOCK_OUTSIDE_READS: &str = "blockReadsOutsideWorkingDirectories";

const ITS_OWN: &str = "Claude Code goes on enforcing it itself";

impl OwnRules for Claude {
    fn key(&self) -> &'static str {
        "permissions"
    }

    fn user_files(&self, places: &Places) -> Vec<PathBuf> {
        vec![places.folder_of(HOST).join("settings.json")]
    }

    fn project_files(&self, project: &Path) -> Vec<PathBuf> {
        vec![project.join(".claude/settings.json")]
    }

    /// Started in a subfolder, Claude Code also reads this file at the top of the repository.
    fn personal_project_files(&self, project: &Path) -> Vec<PathBuf> {
        let top = repository_top(project).filter(|top| *top != project);
        top.into_iter().chain([project]).map(|folder| folder.join(".claude/settings.local.json")).collect()
    }

    fn files_in_force(&self, places: &Places, project: &Path) -> Vec<Vec<PathBuf>> {
        let mut files =
            [self.user_files(places), self.project_files(project), self.personal_project_files(project)].concat();
        files.push(places.folder_of(HOST).join("remote-settings.json"));
        for folder in SYSTEM_FOLDERS.map(Path::new).into_iter().filter(|folder| folder.exists()) {
            files.push(folder.join("managed-settings.json"));
            let parts = folder.join("managed-settings.d").read_dir().into_iter().flatten().flatten();
            files.extend(parts.map(|part| part.path()).filter(|part| part.extension().is_some_and(|it| it == "json")));
        }
        files.into_iter().map(|file| vec![file]).collect()
    }

    fn translate(&self, files: &[SettingsFile], context: &RuleContext<'_>) -> Result<Translation, SettingsError> {
        translate(files, context)
    }
}

fn translate(files: &[SettingsFile], context: &RuleContext<'_>) -> Result<Translation, SettingsError> {
    let mut translation = Translation::default();
    if context.is_import {
        add_folders(&mut translation, files)?;
    }
    let mut restricts_a_path = false;
    for action in [Decision::Allow, Decision::Ask, Decision::Deny] {
        for file in files.iter().filter(|_| context.is_import || action.restricts()) {
            let anchor = anchor(&file.path, context.places, context.project);
            for text in list(file, action.name())? {
                restricts_a_path |= action.restricts() && (text.starts_with("Read(") || text.starts_with("Edit("));
                let written = format!("{action}: {text}");
                Rule { written, action, anchor: anchor.as_deref(), context, translation: &mut translation }
                    .add(text.trim());
            }
        }
    }
    for file in files {
        if context.is_import {
            note_other_settings(&mut translation, file)?;
        } else if setting(file, BLOCK_OUTSIDE_READS)? == Some(&Value::Bool(true)) {
            add(&mut translation, &[surface::EXTERNAL_READ], &["*".to_owned()], Decision::Deny);
        }
    }
    if restricts_a_path {
        let why =
            "Claude Code's path rules ignore it, and a policy file's do not; on Claude Code they go on ignoring it";
        translation.omit("letter case in paths", why);
    }
    translation.notes.dedup();
    Ok(translation)
}

fn add_folders(translation: &mut Translation, files: &[SettingsFile]) -> Result<(), SettingsError> {
    for file in files {
        for folder in list(file, "additionalDirectories")? {
            if has_wildcards(folder) || folder.is_empty() {
                translation.omit(format!("additionalDirectories: {folder}"), "its name would be taken for a pattern");
            } else {
                let pattern = format!("{}/*", folder.trim_end_matches('/'));
                add(translation, &[surface::EXTERNAL_READ], &[pattern], Decision::Allow);
            }
        }
    }
    Ok(())
}

/// Lists each setting that restricts something and is not a rule.
fn note_other_settings(translation: &mut Translation, file: &SettingsFile) -> Result<(), SettingsError> {
    for key in OTHER_RESTRICTIONS.into_iter().filter(|key| file.settings.contains_key(*key)) {
        translation.omit(key, "only \"permissions\" is imported; write what this forbids as rules of your own");
    }
    if let Some(mode) =
        setting(file, "defaultMode")?.and_then(Value::as_str).filter(|it| !["default", "manual"].contains(it))
    {
        translation.omit(format!("defaultMode: {mode}"), "toolgate has no modes; it defers to Claude Code's");
    }
    let permissions = file.settings.get("permissions").and_then(Value::as_object).into_iter().flatten();
    for (key, _) in permissions.filter(|(key, _)| !IMPORTED_KEYS.contains(&key.as_str())) {
        translation.omit(format!("permissions.{key}"), format!("toolgate has no such setting; {ITS_OWN}"));
    }
    Ok(())
}

fn setting<'f>(file: &'f SettingsFile, key: &str) -> Result<Option<&'f Value>, SettingsError> {
    match file.settings.get("permissions") {
        Some(Value::Object(permissions)) => Ok(permissions.get(key)),
        Some(_) => Err(file.invalid("\"permissions\" is not an object")),
        None => Ok(None),
    }
}

fn list<'f>(file: &'f SettingsFile, key: &str) -> Result<Vec<&'f str>, SettingsError> {
    let Some(value) = setting(file, key)? else { return Ok(Vec::new()) };
    let texts = value.as_array().and_then(|items| items.iter().map(Value::as_str).collect());
    texts.ok_or_else(|| file.invalid(format!("\"permissions.{key}\" is not a list of strings")))
}

/// What a leading slash stands for in a project's file. In the user's file it is not the project.
fn anchor(file: &Path, places: &Places, policy_base: Option<&Path>) -> Option<String> {
    let folder = file.parent().filter(|folder| *folder != places.folder_of(HOST))?;
    Some(match folder.parent().filter(|project| folder.ends_with(".claude") && Some(*project) != policy_base) {
        Some(project) => places.abbreviate(project),
        None => ".".to_owned(),
    })
}

/// One Claude Code rule that is being translated.
struct Rule<'a> {
    written: String,
    action: Decision,
    anchor: Option<&'a str>,
    context: &'a RuleContext<'a>,
    translation: &'a mut Translation,
}

impl Rule<'_> {
    fn allows(&self) -> bool {
        self.action == Decision::Allow
    }

    fn put(&mut self, surfaces: &[&str], pattern: &str) {
        add(self.translation, surfaces, &[pattern.to_owned()], self.action);
    }

    fn omit(&mut self, why: impl Into<String>) {
        self.translation.omit(&*self.written, why);
    }

    fn add(mut self, text: &str) {
        let (tool, specifier) = match text.split_once('(') {
            None => (text, "*"),
            Some((tool, rest)) => match rest.strip_suffix(')') {
                Some(specifier) => (tool, if specifier.is_empty() { "*" } else { specifier }),
                None => return self.omit("it has no closing parenthesis, so Claude Code ignores it"),
            },
        };
        let parameter = specifier.split_once(':').map(|(name, _)| name.trim()).filter(|name| PARAMETERS.contains(name));
        match tool {
            _ if parameter.is_some() && !(tool == "Bash" && specifier == "timeout:*") => {
                self.omit(format!("toolgate does not judge this parameter; {ITS_OWN}"));
            }
            _ if tool.starts_with("mcp__") => self.mcp(tool, specifier),
            _ if specifier == "*" => self.whole_tool(tool),
            "Bash" => self.command(specifier),
            "Read" | "Edit" => self.path(tool == "Edit", specifier),
            "Write" | "MultiEdit" | "NotebookEdit" | "Glob" | "Grep" | "LS" if self.allows() => {
                self.omit("Claude Code ignores a path on this tool, and takes only Read(…) and Edit(…)");
            }
            "Write" | "MultiEdit" | "NotebookEdit" | "Glob" | "Grep" | "LS" => {
                self.path(!matches!(tool, "Glob" | "Grep" | "LS"), specifier);
                self.translation.notes.pop_if(|note| note.rule == self.written);
                self.translation.widen(self.written, "Claude Code ignores a path on this tool, but here it holds");
            }
            "WebFetch" => self.domain(specifier),
            "Skill" | "Agent" | "Task" => {
                self.name(if tool == "Skill" { surface::SKILL } else { surface::TASK }, specifier)
            }
            _ => self.or_whole_tool(tool, "toolgate sees nothing of this tool's input"),
        }
    }

    /// The fallback for a specifier, the `…` of `Tool(…)`, that toolgate's patterns cannot express.
    fn or_whole_tool(&mut self, tool: &str, why: &str) {
        if self.allows() {
            return self.omit(why);
        }
        self.whole_tool(tool);
        if self.translation.notes.last().is_none_or(|note| note.rule != self.written) {
            self.translation.widen(&*self.written, format!("{why}, so it holds for the whole tool"));
        }
    }

    fn whole_tool(&mut self, tool: &str) {
        let name = tool.to_lowercase();
        if self.allows() && (has_wildcards(tool) || PART_OF_A_SURFACE.contains(&tool)) {
            return self.omit("here it would allow other tools too");
        }
        let known = TOOLS.iter().filter(|(known, _)| wildcard::matches(tool, known));
        let surfaces: Vec<&str> = known.flat_map(|(_, surfaces)| surfaces.iter().copied()).collect();
        self.put(&surfaces, "*");
        if has_wildcards(tool) && surface::ALL.iter().any(|surface| wildcard::matches(&name, surface)) {
            self.translation.fallback = self.translation.fallback.max(Some(self.action));
        } else if (surfaces.is_empty() || has_wildcards(tool)) && self.context.is_plain_tool(&name) {
            self.put(&[&name], "*");
        } else if surfaces.is_empty() {
            self.omit("Claude Code has no tool of this name");
        }
    }

    fn command(&mut self, specifier: &str) {
        if self.allows() && (specifier.contains('?') || specifier.contains("\\*")) {
            return self.omit("its ? or * is plain text, and would be a wildcard here");
        }
        let pattern = specifier.replace("\\(", "(").replace("\\)", ")").replace("\\*", "*");
        let pattern = match pattern.strip_suffix(":*") {
            // Before `:*`, a star is plain text.
            Some(prefix) if prefix.contains('*') && self.allows() => return self.omit("it mixes * with :*"),
            Some(prefix) => format!("{} *", prefix.trim_end()),
            None => pattern,
        };
        // In Claude Code a final ` *` may match nothing only if it is the only star. In toolgate it always may.
        let has_other_stars = pattern.strip_suffix(" *").filter(|start| start.contains('*') && self.allows());
        let pattern = has_other_stars.map_or(pattern.clone(), |start| format!("{start} ?*"));
        add_command(self.translation, &self.written, &pattern, self.action);
    }

    fn path(&mut self, edits: bool, pattern: &str) {
        let is_anchored = pattern.starts_with('/') && !pattern.starts_with("//");
        if self.allows() {
            let anchor = self.anchor.or(Some("").filter(|_| !is_anchored));
            let Some(patterns) = anchor.and_then(|anchor| path_patterns::at_most(pattern, anchor)) else {
                return self.omit(match anchor {
                    Some(_) => "toolgate's wildcards cross folders, so it would allow more",
                    None => "in the user's file a single / starts neither at the root nor at the project",
                });
            };
            let outside: Vec<String> = patterns.iter().filter(|pattern| !pattern.starts_with("./")).cloned().collect();
            let boundary = if edits { surface::EXTERNAL_WRITE } else { surface::EXTERNAL_READ };
            add(self.translation, if edits { WRITERS } else { &["read"] }, &patterns, self.action);
            return add(self.translation, &[boundary], &outside, self.action);
        }
        if pattern.starts_with('!') {
            return self.omit("toolgate cannot import an exception to a restriction");
        }
        // A specific restriction on these surfaces holds for every tool and command. One on reading stops writes too.
        let surfaces: &[&str] = match (edits, self.action) {
            (true, _) => &["write"],
            (false, Decision::Deny) => &["read", "write"],
            (false, _) => &["read"],
        };
        // Whoever wrote `/etc/x` in the user's file meant the root, although Claude Code starts at the file's folder.
        let anchors =
            self.anchor.map_or(if is_anchored { vec!["~/.claude", ""] } else { vec![""] }, |anchor| vec![anchor]);
        let mut is_exact = anchors.len() == 1;
        for anchor in anchors {
            let paths = path_patterns::at_least(pattern, anchor);
            is_exact &= paths.is_exact;
            add(self.translation, surfaces, &paths.patterns, self.action);
        }
        if !is_exact {
            self.translation
                .widen(&*self.written, "toolgate's patterns cannot express this exactly, so it covers some more files");
        }
    }

    fn domain(&mut self, specifier: &str) {
        let host = specifier.strip_prefix("domain:").map(|host| host.trim().trim_end_matches('.').to_lowercase());
        match host.filter(|host| !host.is_empty() && !host.contains(['/', ':'])) {
            Some(host) if self.allows() && host != "*" && has_wildcards(host.trim_start_matches("*.")) => {
                self.omit("here a * would match across the dots of a host");
            }
            Some(host) => self.put(&[surface::WEBFETCH], &host),
            None => self.or_whole_tool("WebFetch", "it is not of the form domain:HOST"),
        }
    }

    fn name(&mut self, surface: &str, specifier: &str) {
        let specifier = specifier.trim_start_matches('/');
        let bare = specifier.strip_suffix(" *").or(specifier.strip_suffix(":*"));
        match bare.unwrap_or(specifier).split_once(' ') {
            _ if self.allows() && has_wildcards(bare.unwrap_or(specifier)) => {
                self.omit("here its wildcard could allow more")
            }
            Some(_) if self.allows() && surface == surface::SKILL => {
                self.omit("toolgate does not judge a skill's arguments")
            }
            Some((name, _)) if surface == surface::SKILL => {
                self.put(&[surface], name);
                self.translation.widen(&*self.written, "toolgate does not judge a skill's arguments");
            }
            _ => {
                self.put(&[surface], bare.unwrap_or(specifier));
                if specifier.ends_with(":*") {
                    self.put(&[surface], specifier);
                }
            }
        }
    }

    fn mcp(&mut self, name: &str, specifier: &str) {
        let rest = name.trim_start_matches("mcp__");
        let (server, tool) = rest.split_once("__").unwrap_or((rest, "*"));
        if self.allows() && (specifier != "*" || has_wildcards(server) || server.is_empty()) {
            return self.omit("only a named server or its tools can be allowed");
        }
        if specifier != "*" {
            self.translation.widen(&*self.written, "toolgate does not judge an MCP tool's input");
        }
        match (server, tool) {
            ("*", "*") => self.put(&[surface::MCP], "*"),
            _ if has_wildcards(server) => self.put(&[surface::MCP], name),
            _ => self.put(&[surface::MCP], &format!("{server}:{tool}")),
        }
    }
}
