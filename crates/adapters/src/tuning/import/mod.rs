//! Reads a host's own permission settings as our rules.
//!
//! An allow comes over only if our pattern matches no more than the host's did. An ask or a deny that cannot be said
//! exactly is widened.

mod claude;
mod claude_paths;
mod commands;
mod opencode;

use std::path::{Path, PathBuf};

use jsonc_parser::ParseOptions;
use jsonc_parser::errors::ParseError;
use serde_json::{Map, Value};
use toolgate_domain::tuning::{NewRule, Translation, TuningError};
use toolgate_domain::typography::{CURLY_QUOTES, USE_STRAIGHT_QUOTES};
use toolgate_domain::{Decision, Places, surface};

use super::{NOT_UTF8, cannot};
use crate::config::MAX_BYTES;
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
        let Some(bytes) = stored_file::read(&path, MAX_BYTES).map_err(|error| cannot("read", &path, error))? else {
            return Ok(None);
        };
        let text = String::from_utf8(bytes).map_err(|_| cannot("read", &path, format!("it {NOT_UTF8}")))?;
        let text = text.trim_start_matches('\u{feff}');
        let not_json = |error: ParseError| match text.get(error.range().start..) {
            Some(rest) if rest.starts_with(CURLY_QUOTES) => format!("{error}; {USE_STRAIGHT_QUOTES}"),
            _ => error.to_string(),
        };
        let settings: Option<Map<String, Value>> = jsonc_parser::parse_to_serde_value(text, &ParseOptions::default())
            .map_err(|error| cannot("read", &path, not_json(error)))?;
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
        let (own_key, other_key, other_host) = match self {
            Self::Claude => ("permissions", "permission", "opencode"),
            Self::OpenCode => ("permission", "permissions", "claude"),
        };
        let is_others =
            |file: &&SettingsFile| file.settings.contains_key(other_key) && !file.settings.contains_key(own_key);
        if let Some(file) = files.iter().find(is_others) {
            let problem = format!("it has \"{other_key}\" and no \"{own_key}\"; did you mean `import {other_host}`?");
            return Err(file.malformed(&problem));
        }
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
    let is_accepted =
        crate::config::parse(&format!(r#"{{"permission":{{{policy}:"ask"}}}}"#), toolgate_domain::Layer::Global, None)
            .faults
            .is_empty();
    let is_name = name.chars().all(|character| character.is_ascii_alphanumeric() || "_-.:*?".contains(character));
    is_name && is_accepted && !surface::ALL.contains(&name) && !name.starts_with("mcp__")
}
