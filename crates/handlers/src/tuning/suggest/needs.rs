//! Which rules would turn one call's ask into an allow.

use std::path::{Component, Path, PathBuf};

use toolgate_domain::shell::{RuleRequirement, ShellCommand};
use toolgate_domain::tuning::NewRule;
use toolgate_domain::wildcard::has_wildcards;
use toolgate_domain::{AccessIntent, Basis, Decision, Finding, Grant, PathTarget, surface};

use super::verbs::arguments_through_act;
use crate::tuning::Tuning;
use crate::tuning::replay::Judgement;

/// A longer pattern is a one-off.
const MAX_PATTERN_LENGTH: usize = 160;
/// A call that needs more is not worth them.
const MAX_NEEDS: usize = 12;
/// How many folders above a file are considered.
const MAX_FOLDERS: usize = 5;

/// Rules of which any one lifts an ask, the one to prefer first.
pub(super) type Need = Vec<NewRule>;

/// Knows how wide a rule for a file may be.
pub(super) struct Proposer<'a> {
    tuning: Tuning<'a>,
    /// Resolved, as the temporary folders are.
    home: PathBuf,
    temps: Vec<PathBuf>,
}

impl<'a> Proposer<'a> {
    pub(super) fn new(tuning: Tuning<'a>) -> Self {
        let resolve = |path: &Path| tuning.disk.resolve(path).unwrap_or_else(|_| path.to_path_buf());
        let temps = tuning.places.temp.as_deref().into_iter().chain([Path::new("/tmp")]).map(resolve).collect();
        Self { tuning, home: resolve(&tuning.places.home), temps }
    }

    /// All that the call needs, or `None` if some ask of it is not one to lift.
    pub(super) fn needs(&self, judgement: &Judgement, project: &Path) -> Option<Vec<Need>> {
        let mut needs = Vec::new();
        for finding in judgement.objections() {
            let check = &finding.check;
            let is_on_purpose = check.decision.restricts() && check.asks.iter().any(|ask| ask.pattern != "*");
            if is_on_purpose || check.asks.is_empty() || !matches!(check.basis, Basis::Rule | Basis::Fallback) {
                return None;
            }
            for ask in check.asks.iter() {
                let patterns = self.patterns(finding, &ask.surface, project).into_iter();
                let patterns = patterns.filter(|pattern| pattern.len() <= MAX_PATTERN_LENGTH);
                let need: Need = patterns.map(|pattern| NewRule::new(&ask.surface, pattern, Decision::Allow)).collect();
                if need.is_empty() || needs.len() == MAX_NEEDS || has_wildcards(&ask.surface) {
                    return None;
                }
                if !needs.contains(&need) {
                    needs.push(need);
                }
            }
        }
        needs.sort_unstable();
        Some(needs)
    }

    fn patterns(&self, finding: &Finding, surface: &str, project: &Path) -> Vec<String> {
        match (&finding.about.intent, &finding.about.grant) {
            (AccessIntent::Command(command), _) if command.requirement == RuleRequirement::Privileged => Vec::new(),
            (AccessIntent::Command(command), Some(Grant::CommandPrefix(words))) => {
                let remembered = words.len().saturating_sub(1);
                let more = command.plain_arguments().take(arguments_through_act(command, remembered)).skip(remembered);
                let words = words.iter().chain(more.map(|argument| &argument.word.text));
                self.prefix(words.map(String::as_str)).into_iter().chain(self.exact(command)).collect()
            }
            (AccessIntent::Command(command), Some(Grant::Command(_))) => self.exact(command).into_iter().collect(),
            (AccessIntent::Path(path), Some(Grant::Folder(nearest, _) | Grant::File(nearest, _))) => {
                let PathTarget::Named(file) = &path.target else { return Vec::new() };
                let is_in_folder = matches!(finding.about.grant, Some(Grant::Folder(..)));
                let root = self.tuning.disk.resolve(project).unwrap_or_default();
                let is_narrow =
                    |folder: &&Path| self.is_narrow(folder, &root, is_write(surface), *folder == nearest.as_path());
                let mut folders: Vec<&Path> =
                    nearest.ancestors().take_while(|it| is_in_folder && is_narrow(it)).collect();
                // The middle of a deep tree makes for neither a narrow rule nor a useful one.
                if folders.len() > MAX_FOLDERS {
                    folders.drain(1..=folders.len() - MAX_FOLDERS);
                }
                // One file at the top of a project is no reason to open all of it.
                let is_alone = folders.is_empty() || *nearest == root;
                let is_written_folder = is_in_folder && file.resolved == *nearest && is_write(surface);
                let alone = self.path(&file.resolved).filter(|_| is_alone && !is_written_folder);
                alone.into_iter().chain(folders.into_iter().filter_map(|folder| self.folder(folder))).collect()
            }
            // Any name but `server:tool` may also be a whole server's, or every call's.
            (_, Some(Grant::Value { value, .. })) if surface == surface::MCP && !value.contains(':') => Vec::new(),
            // A tool that toolgate knows nothing of has no value but `*`.
            (_, Some(Grant::Value { value, .. })) if value == "*" && !surface::ALL.contains(&surface) => {
                vec![value.clone()]
            }
            (_, Some(Grant::Value { value, .. })) if !has_wildcards(value) && !value.is_empty() => vec![value.clone()],
            _ => Vec::new(),
        }
    }

    /// Whether everything in `folder` is still one thing: at most a project, never everybody's settings or the system.
    fn is_narrow(&self, folder: &Path, root: &Path, writes: bool, is_nearest: bool) -> bool {
        let is_hidden = |part: Component<'_>| part.as_os_str().as_encoded_bytes().starts_with(b".");
        if self.home.starts_with(folder) || (root.starts_with(folder) && root != folder) {
            return false;
        }
        if let Some(inside) = folder.strip_prefix(root).ok().filter(|_| !self.home.starts_with(root)) {
            return !(writes && inside.components().any(is_hidden));
        }
        match folder.strip_prefix(&self.home) {
            // What lies in a hidden folder there is read or run by some other program.
            Ok(inside) if inside.components().any(is_hidden) => {
                let is_shared = matches!(inside.to_str(), Some(".local/share" | ".local/state"));
                !writes && inside.components().count() > 1 && !is_shared
            }
            Ok(inside) => !writes || (is_nearest && inside != Path::new("bin")),
            Err(_) if self.temps.iter().any(|temp| folder.starts_with(temp)) => true,
            Err(_) => {
                let is_system =
                    ["/etc", "/usr", "/bin", "/sbin", "/lib", "/var/spool"].iter().any(|it| folder.starts_with(it));
                let is_somebody_s_home = matches!(folder.parent().and_then(Path::to_str), Some("/home" | "/Users"));
                let is_live = ["/dev", "/proc", "/sys"].iter().any(|it| folder.starts_with(it));
                folder.components().count() > 2
                    && !is_somebody_s_home
                    && !is_live
                    && (!writes || (is_nearest && !is_system))
            }
        }
    }

    /// The pattern for exactly this resolved path, unless its name would be taken for wildcards.
    pub(super) fn path(&self, path: &Path) -> Option<String> {
        let text = match path.strip_prefix(&self.home) {
            Ok(inside) => Path::new("~").join(inside).to_str()?.trim_end_matches('/').to_owned(),
            Err(_) => path.to_str()?.to_owned(),
        };
        (!has_wildcards(&text)).then_some(text)
    }

    pub(super) fn folder(&self, folder: &Path) -> Option<String> {
        self.path(folder).map(|text| text + "/*")
    }

    /// The pattern for commands that start with these words.
    pub(super) fn prefix<'w>(&self, words: impl Iterator<Item = &'w str>) -> Option<String> {
        self.words(words).map(|text| text + " *")
    }

    pub(super) fn exact(&self, command: &ShellCommand) -> Option<String> {
        let arguments = command.plain_arguments().map(|argument| argument.word.text.as_str());
        self.words(std::iter::once(command.allowed_name()).chain(arguments))
    }

    /// Only words that need no quotes mean the same in a pattern as in a command.
    pub(super) fn words<'w>(&self, words: impl Iterator<Item = &'w str>) -> Option<String> {
        let is_plain = |character: char| character.is_alphanumeric() || "-_./:@=+,%^~".contains(character);
        let spell = |word: &str| match Path::new(word).strip_prefix(&self.tuning.places.home) {
            _ if word.is_empty() || word.starts_with('~') || !word.chars().all(is_plain) => None,
            Ok(_) => word.get(self.tuning.places.home.as_os_str().len()..).map(|rest| format!("~{rest}")),
            Err(_) => Some(word.to_owned()),
        };
        words.map(spell).collect::<Option<Vec<_>>>().map(|words| words.join(" "))
    }
}

/// Whether a rule on this surface lets files be changed.
pub(super) fn is_write(surface: &str) -> bool {
    matches!(surface, surface::PATH_WRITE | surface::EXTERNAL_WRITE | "write" | "edit")
}
