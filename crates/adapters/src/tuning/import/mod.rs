//! Reads a host's own permission settings as our rules.
//!
//! An allow comes over only if our pattern matches no more than the host's did. An ask or a deny that cannot be said
//! exactly is widened.

mod claude;
mod claude_paths;
mod opencode;

use std::path::{Path, PathBuf};

use jsonc_parser::ParseOptions;
use serde_json::{Map, Value};
use toolgate_domain::tuning::{NewRule, Translation, TuningError};
use toolgate_domain::{Decision, Places, surface};

use super::cannot;
use crate::policy_files::SIZE_LIMIT;
use crate::stored_file;

/// A host whose settings can be imported.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Source {
    /// Claude Code.
    Claude,
    /// OpenCode.
    OpenCode,
}

/// One file of a host's settings.
#[derive(Debug, Clone)]
pub struct SettingsFile {
    /// Where it is: absolute.
    pub path: PathBuf,
    /// What it holds.
    pub settings: Map<String, Value>,
}

impl SettingsFile {
    /// Reads the file, if it is there.
    pub fn read(path: &Path) -> Result<Option<Self>, TuningError> {
        let path = std::path::absolute(path).map_err(|error| cannot("read", path, error))?;
        let Some(bytes) = stored_file::read(&path, SIZE_LIMIT).map_err(|error| cannot("read", &path, error))? else {
            return Ok(None);
        };
        let text = String::from_utf8(bytes).map_err(|error| cannot("read", &path, error))?;
        let settings: Option<Map<String, Value>> =
            jsonc_parser::parse_to_serde_value(text.trim_start_matches('\u{feff}'), &ParseOptions::default())
                .map_err(|error| cannot("read", &path, error))?;
        Ok(Some(Self { path, settings: settings.unwrap_or_default() }))
    }

    fn malformed(&self, what: &str) -> TuningError {
        cannot("import", &self.path, what)
    }
}

impl Source {
    /// The user's files, in the order in which they apply.
    pub fn user_files(self, places: &Places) -> Vec<PathBuf> {
        match self {
            Self::Claude => vec![places.claude.join("settings.json")],
            Self::OpenCode => {
                ["config.json", "opencode.json", "opencode.jsonc"].map(|name| places.opencode.join(name)).into()
            }
        }
    }

    /// A project's files, in the order in which they apply.
    pub fn project_files(self, project: &Path) -> Vec<PathBuf> {
        let names: &[&str] = match self {
            Self::Claude => &[".claude/settings.json", ".claude/settings.local.json"],
            Self::OpenCode => {
                &["opencode.json", "opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc"]
            }
        };
        names.iter().map(|name| project.join(name)).collect()
    }

    /// Reads the `given` files, all of which must exist. Without any, it reads the user's, and with `of_project` also
    /// those of `project`.
    pub fn read(
        self,
        given: &[PathBuf],
        places: &Places,
        project: &Path,
        of_project: bool,
    ) -> Result<Vec<SettingsFile>, TuningError> {
        let read_all = |paths: &[PathBuf]| {
            paths.iter().filter_map(|path| SettingsFile::read(path).transpose()).collect::<Result<Vec<_>, _>>()
        };
        if let Some(missing) = given.iter().find(|path| !path.exists()) {
            return Err(cannot("read", missing, "there is no such file"));
        }
        let (users, projects) = (self.user_files(places), self.project_files(project));
        let wanted = if !given.is_empty() {
            given
        } else if of_project {
            &projects
        } else {
            &users
        };
        let files = read_all(wanted)?;
        if files.is_empty() {
            let names: Vec<String> = wanted.iter().map(|path| places.abbreviate(path)).collect();
            let hint =
                if projects.iter().any(|path| path.exists()) { "; --project imports this project's" } else { "" };
            return Err(TuningError(format!("there are no settings in {}{hint}", names.join(" or "))));
        }
        Ok(if of_project && given.is_empty() { read_all(&users)?.into_iter().chain(files).collect() } else { files })
    }

    /// What `files` say together. `policy_base` is the project that the rules are for, if they are for one alone.
    pub fn translate(
        self,
        files: &[SettingsFile],
        places: &Places,
        policy_base: Option<&Path>,
    ) -> Result<Translation, TuningError> {
        match self {
            Self::Claude => claude::translate(files, places, policy_base),
            Self::OpenCode => opencode::translate(files),
        }
    }
}

/// Adds each pattern on each surface.
fn add(translation: &mut Translation, surfaces: &[&str], patterns: &[String], action: Decision) {
    for surface in surfaces {
        translation.rules.extend(patterns.iter().map(|pattern| NewRule::new(*surface, pattern, action)));
    }
}

/// Whether a name can be a key of `permission` that is about just the tool of that name.
fn is_plain_tool(name: &str) -> bool {
    let policy = Value::from(name).to_string();
    let is_accepted = crate::policy_files::parse(
        &format!(r#"{{"permission":{{{policy}:"ask"}}}}"#),
        toolgate_domain::Layer::Global,
        None,
    )
    .faults
    .is_empty();
    let is_name = name.chars().all(|character| character.is_ascii_alphanumeric() || "_-.:*?".contains(character));
    is_name && is_accepted && !surface::ALL.contains(&name) && !name.starts_with("mcp__")
}

/// Adds a rule on commands, whose pattern is in our syntax but may speak of more than one command's words.
fn add_command(translation: &mut Translation, written: &str, pattern: &str, action: Decision) {
    let quoted = pattern.find(['"', '\'']).unwrap_or(pattern.len());
    let is_separator =
        |word: &&str| matches!(*word, "&&" | "||" | ";" | "&") || (action == Decision::Allow && word.contains('|'));
    let is_redirect = |word: &&str| word.trim_start_matches(['1', '2', '&']).starts_with(['>', '<']);
    let is_assignment = |word: &&str| {
        word.split_once('=')
            .is_some_and(|(name, _)| !name.is_empty() && name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_'))
    };
    let spaced =
        pattern[..quoted].replace("&&", " && ").replace("; ", " ; ").replace("\\ ;", "\\;") + &pattern[quoted..];
    let words: Vec<&str> = spaced.split_whitespace().collect();
    let syntax = &words[..spaced[..spaced.find(['"', '\'']).unwrap_or(spaced.len())].split_whitespace().count()];
    let is_plain =
        !syntax.iter().any(|word| is_separator(word) || is_redirect(word)) && !words.first().is_some_and(is_assignment);
    let why = "toolgate matches each command by itself, without its assignments and redirects";
    if is_plain && !words.is_empty() {
        let is_piped_in_quotes = action == Decision::Allow && pattern.contains('|');
        return match is_piped_in_quotes {
            true => translation.omit(written, "an allow with | never matches in toolgate"),
            false => add(translation, &[surface::BASH], &[pattern.trim().to_owned()], action),
        };
    }
    if action == Decision::Allow {
        return translation.omit(written, why);
    }
    // Any one part of what is restricted is enough to stop all of it. The longest says most.
    let command = |part: &[&str]| {
        let words: Vec<&str> =
            part.iter().copied().skip_while(is_assignment).take_while(|word| !is_redirect(word)).collect();
        words.join(" ")
    };
    let longest = words.split(is_separator).map(command).max_by_key(|command| command.replace('*', "").trim().len());
    let redirect = words.iter().position(is_redirect).filter(|&at| words[at].contains('>'));
    let target = redirect
        .and_then(|at| Some(words[at].rsplit('>').next()?).filter(|it| !it.is_empty()).or(words.get(at + 1).copied()));
    let (surface, pattern) = match (longest.filter(|command| !command.replace('*', "").trim().is_empty()), target) {
        (_, Some(file)) if !file.starts_with(['&', '*']) && !file.starts_with("/dev/") => ("write", file.to_owned()),
        (Some(command), _) => (surface::BASH, command),
        (None, _) => return translation.omit(written, why),
    };
    translation.widen(written, format!("{why}, so it became {surface} \"{pattern}\""));
    add(translation, &[surface], &[pattern], action);
}
