//! Translates OpenCode's `permission`. As in toolgate the last match wins, but across keys too: a later `"*"` overrides
//! an earlier `"bash"`.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value};
use toolgate_domain::tuning::Translation;
use toolgate_domain::wildcard::{self, has_wildcards};
use toolgate_domain::{Decision, Places, surface};

use super::{HOST, OpenCode};
use crate::hosts::adapter::absolute_variable;
use crate::hosts::command_rules::add_command;
use crate::hosts::own_rules::{OwnRules, RuleContext, add};
use crate::hosts::settings::{SettingsError, SettingsFile};
use crate::hosts::setup::repository_folders;

/// What a key's patterns are matched against.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Subject {
    Command,
    /// A path from the project.
    File,
    /// A file's absolute folder, followed by `/*`.
    Folder,
    Name,
    /// Something that toolgate does not judge, such as what is searched for.
    Other,
}

/// OpenCode's keys, and their surfaces in toolgate.
const KEYS: [(&str, Subject, &[&str]); 12] = [
    ("bash", Subject::Command, &[surface::BASH]),
    ("read", Subject::File, &["read"]),
    ("edit", Subject::File, &["write", "edit"]),
    ("list", Subject::Other, &["ls"]),
    ("glob", Subject::Other, &["find"]),
    ("grep", Subject::Other, &["grep"]),
    ("external_directory", Subject::Folder, &[surface::EXTERNAL_READ, surface::EXTERNAL_WRITE]),
    ("webfetch", Subject::Other, &[surface::WEBFETCH]),
    ("skill", Subject::Name, &[surface::SKILL]),
    ("task", Subject::Name, &[surface::TASK]),
    ("todowrite", Subject::Other, &["todowrite"]),
    ("question", Subject::Other, &["question"]),
];

/// OpenCode's built-in restrictions, which come before the user's rules. The one on the project's boundary is first.
/// OpenCode allows everything else, which toolgate leaves to its own policy.
const DEFAULTS: [(&str, &str, Decision); 4] = [
    ("external_directory", "*", Decision::Ask),
    ("read", "*.env", Decision::Ask),
    ("read", "*.env.*", Decision::Ask),
    ("read", "*.env.example", Decision::Allow),
];

struct Rule {
    key: String,
    pattern: String,
    action: Decision,
}

impl Rule {
    fn written(&self) -> String {
        format!("{} \"{}\": {}", self.key, self.pattern, self.action)
    }

    fn allows(&self) -> bool {
        self.action == Decision::Allow
    }
}

impl OwnRules for OpenCode {
    fn key(&self) -> &'static str {
        "permission"
    }

    fn user_files(&self, places: &Places) -> Vec<PathBuf> {
        ["config.json", "opencode.json", "opencode.jsonc"].map(|name| places.folder_of(HOST).join(name)).into()
    }

    fn project_files(&self, project: &Path) -> Vec<PathBuf> {
        let names = ["opencode.json", "opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc"];
        names.map(|name| project.join(name)).into()
    }

    fn personal_project_files(&self, _: &Path) -> Vec<PathBuf> {
        Vec::new()
    }

    fn files_in_force(&self, places: &Places, project: &Path) -> Vec<Vec<PathBuf>> {
        let mut files = self.user_files(places);
        files.extend(absolute_variable("OPENCODE_CONFIG"));
        files.extend(repository_folders(project).into_iter().rev().flat_map(|folder| self.project_files(folder)));
        let system = HOST.profile().protected_files.system.iter().map(PathBuf::from);
        for folder in
            [places.home.join(".opencode")].into_iter().chain(absolute_variable("OPENCODE_CONFIG_DIR")).chain(system)
        {
            files.extend(["opencode.json", "opencode.jsonc"].map(|name| folder.join(name)));
        }
        vec![files]
    }

    fn translate(&self, files: &[SettingsFile], context: &RuleContext<'_>) -> Result<Translation, SettingsError> {
        translate(files, context)
    }
}

fn translate(files: &[SettingsFile], context: &RuleContext<'_>) -> Result<Translation, SettingsError> {
    let mut translation = Translation::default();
    let mut settings = Map::new();
    let mut rules = Vec::new();
    for file in files {
        let mut own = file.settings.clone();
        if let Some(action @ Value::String(_)) = own.get("permission").cloned() {
            own.insert("permission".to_owned(), Map::from_iter([("*".to_owned(), action)]).into());
        }
        rules_in(&own).map_err(|problem| file.invalid(problem))?;
        merge(&mut settings, own);
        rules = rules_in(&settings).map_err(|problem| file.invalid(problem))?;
    }
    if !context.is_import && !rules.is_empty() {
        // Asking about everything outside the project is the prompt that an allow is meant to skip.
        rules.remove(0);
    }
    translation.fallback = rules.iter().rfind(|rule| rule.key == "*" && rule.pattern == "*").map(|rule| rule.action);
    let servers: Vec<&String> =
        settings.get("mcp").and_then(Value::as_object).into_iter().flat_map(Map::keys).collect();
    other_tools(&mut translation, &rules, &servers, context);
    for (key, subject, surfaces) in KEYS {
        let mut strictest = Decision::Allow;
        for rule in rules.iter().filter(|rule| wildcard::matches(&rule.key, key)) {
            carry(&mut translation, rule, subject, surfaces, strictest);
            strictest = if rule.pattern == "*" { rule.action } else { strictest.max(rule.action) };
        }
    }
    for group in ["agent", "mode"] {
        let agents = settings.get(group).and_then(Value::as_object).into_iter().flatten();
        for (name, _) in agents.filter(|(_, agent)| agent.get("permission").or(agent.get("tools")).is_some()) {
            translation.omit(
                format!("{group}.{name}"),
                "an agent's own rules go in the front matter of toolgate's agents/NAME.md",
            );
        }
    }
    translation.notes.dedup();
    Ok(translation)
}

/// A later file's objects are merged into an earlier one's, whose keys keep their places.
fn merge(earlier: &mut Map<String, Value>, later: Map<String, Value>) {
    for (key, value) in later {
        match (earlier.get_mut(&key), value) {
            (Some(Value::Object(earlier)), Value::Object(later)) => merge(earlier, later),
            (_, value) => drop(earlier.insert(key, value)),
        }
    }
}

/// Every rule, in the order in which they apply.
fn rules_in(settings: &Map<String, Value>) -> Result<Vec<Rule>, String> {
    let object = |key: &str| match settings.get(key) {
        Some(Value::Object(members)) => Ok(members.clone()),
        Some(_) => Err(format!("\"{key}\" is not an object")),
        None => Ok(Map::new()),
    };
    // The older `tools` switches tools on and off, and `permission` is merged over it.
    let mut keys = Map::new();
    for (tool, is_on) in object("tools")? {
        let key = if matches!(&*tool, "write" | "patch" | "multiedit") { "edit".to_owned() } else { tool };
        keys.insert(key, if is_on == Value::Bool(true) { "allow" } else { "deny" }.into());
    }
    merge(&mut keys, object("permission")?);
    let rule = |key: &str, pattern: &str, action| Rule { key: key.to_owned(), pattern: pattern.to_owned(), action };
    let mut rules = Vec::from(DEFAULTS.map(|(key, pattern, action)| rule(key, pattern, action)));
    for (key, value) in keys {
        let patterns = value.as_object().cloned().unwrap_or_else(|| Map::from_iter([("*".to_owned(), value)]));
        for (pattern, action) in patterns {
            let action = action.as_str().and_then(Decision::named).filter(|action| *action != Decision::Defer);
            let action = action.ok_or_else(|| format!("{key} \"{pattern}\" is not allow, ask or deny"))?;
            let is_anything = !pattern.is_empty() && pattern.bytes().all(|byte| byte == b'*');
            rules.push(rule(&key, if is_anything { "*" } else { &pattern }, action));
        }
    }
    Ok(rules)
}

/// `strictest` is the strictest action of the earlier rules. Widening a restriction must not loosen one of those.
fn carry(translation: &mut Translation, rule: &Rule, subject: Subject, surfaces: &[&str], strictest: Decision) {
    let pattern = rule.pattern.replace("**", "*");
    let is_absolute = pattern.starts_with(['/', '~']) || pattern.starts_with("$HOME");
    let (pattern, mismatch) = match subject {
        _ if pattern == "*" => (pattern, None),
        _ if pattern.is_empty() => return translation.omit(rule.written(), "it matches nothing"),
        _ if pattern.contains("{env:") || pattern.contains("{file:") => {
            let known = pattern.split('{').next().unwrap_or_default();
            (format!("{known}*"), Some("toolgate does not fill in variables or files"))
        }
        Subject::Command => {
            let before = translation.rules.len();
            let notes = translation.notes.len();
            add_command(translation, &rule.written(), &pattern, rule.action);
            let is_widened = translation.notes.len() > notes;
            for added in translation.rules[before..].iter_mut().filter(|_| is_widened) {
                added.action =
                    if added.surface == surface::BASH { added.action.max(strictest) } else { Decision::Deny };
            }
            return;
        }
        Subject::File if is_absolute || pattern.starts_with("./") => {
            (pattern, Some("OpenCode matches this key against plain paths from the project"))
        }
        // In toolgate a leading star also matches the folders above the project, so a rule that loosens is anchored at
        // the project.
        Subject::File if pattern.starts_with('*') && (rule.allows() || rule.action < strictest) => {
            if !rule.allows() {
                // In OpenCode the rule also applies outside the project.
                add(translation, surfaces, std::slice::from_ref(&pattern), strictest);
            }
            (format!("./{pattern}"), None)
        }
        Subject::Folder if !pattern.ends_with("/*") || !(is_absolute || pattern.starts_with('*')) => {
            (pattern, Some("OpenCode matches this key against a file's absolute folder and /*"))
        }
        Subject::File | Subject::Folder | Subject::Name => (pattern, None),
        Subject::Other => ("*".to_owned(), Some("toolgate does not match patterns against this tool's input")),
    };
    match mismatch {
        None => add(translation, surfaces, &[pattern], rule.action),
        Some(why) if rule.allows() => translation.omit(rule.written(), why),
        Some(why) => {
            let action = rule.action.max(strictest);
            translation.widen(rule.written(), format!("{why}; here \"{pattern}\" is {action}"));
            add(translation, surfaces, &[pattern], action);
        }
    }
}

/// Any other key is a plugin's tool, or an MCP server's as `SERVER_TOOL`.
fn other_tools(translation: &mut Translation, rules: &[Rule], servers: &[&String], context: &RuleContext<'_>) {
    let start = rules.iter().rposition(|rule| rule.key == "*" && rule.pattern == "*");
    let rules = &rules[start.unwrap_or_default()..];
    let mut named = Vec::new();
    let mut strictest = Decision::Allow;
    for rule in rules.iter().filter(|rule| KEYS.iter().all(|(key, ..)| *key != rule.key)) {
        let name = rule.key.to_lowercase();
        if rule.key == "doom_loop" || (rule.pattern != "*" && (rule.allows() || rule.key == "*")) {
            if rule.key != "*" {
                translation.omit(rule.written(), "toolgate does not judge this; OpenCode goes on doing so itself");
            }
            continue;
        }
        // Such a restriction is widened, or could match tools in toolgate that it does not match in OpenCode.
        let action = if rule.pattern == "*" { rule.action } else { rule.action.max(strictest) };
        strictest = strictest.max(action);
        let is_odd = |character: char| !(character.is_ascii_alphanumeric() || character == '-');
        let splits = servers.iter().filter_map(|server| {
            Some(format!("{server}:{}", rule.key.strip_prefix(&server.replace(is_odd, "_"))?.strip_prefix('_')?))
        });
        let mcp_tool = splits.max_by_key(|target| target.find(':')).or(Some(rule.key.clone()).filter(|key| key == "*"));
        if let Some(target) = mcp_tool {
            add(translation, &[surface::MCP], &[target], action);
            continue;
        }
        if !rule.allows() && (has_wildcards(&name) || name.contains('_')) {
            add(translation, &[surface::MCP], std::slice::from_ref(&rule.key), action);
        }
        if has_wildcards(&name) && rule.allows() {
            translation
                .omit(rule.written(), "it names no MCP server of these settings, and here it could allow other tools");
        } else if has_wildcards(&name) && surface::ALL.iter().any(|surface| wildcard::matches(&name, surface)) {
            translation.fallback = translation.fallback.max(Some(action));
            translation.widen(
                rule.written(),
                "here its name would match surfaces too, so it holds for every tool without a rule",
            );
            named.iter_mut().for_each(|(_, earlier): &mut (String, Decision)| *earlier = action.max(*earlier));
        } else if context.is_plain_tool(&name) {
            named.retain(|(earlier, _)| *earlier != name);
            named.push((name, action));
        } else {
            translation.omit(rule.written(), "OpenCode has no such key, and here it would mean something else");
        }
    }
    for (name, action) in named {
        add(translation, &[&name], &["*".to_owned()], action);
    }
}
