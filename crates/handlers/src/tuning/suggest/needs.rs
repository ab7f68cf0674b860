//! Which rules would turn one call's ask into an allow.

use std::path::{Path, PathBuf};

use toolgate_domain::shell::{RuleRequirement, ShellCommand};
use toolgate_domain::tuning::NewRule;
use toolgate_domain::wildcard::has_wildcards;
use toolgate_domain::{AccessIntent, Basis, Decision, EntryKind, Finding, FolderBreadth, Grant, PathTarget, surface};

use crate::tuning::Tuning;
use crate::tuning::replay::Judgement;

/// A longer pattern is a one-off.
const MAX_PATTERN_LENGTH: usize = 160;
/// A call that needs more rules than this is not worth them.
const MAX_NEEDS: usize = 12;
/// How many folders above a file are considered.
const MAX_FOLDERS: usize = 5;

/// The rules of which any one would lift an ask, the best first.
pub(super) type Need = Vec<NewRule>;

/// Writes the patterns that would allow a finding.
pub(super) struct Proposer<'a> {
    pub(super) tuning: Tuning<'a>,
    /// The home folder, resolved.
    home: PathBuf,
}

impl<'a> Proposer<'a> {
    pub(super) fn new(tuning: Tuning<'a>) -> Self {
        let home = &tuning.places.home;
        Self { tuning, home: tuning.disk.resolve(home).unwrap_or_else(|_| home.clone()) }
    }

    /// Everything that the call needs in order to be allowed, or `None` if one of its asks was written on purpose.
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
            (AccessIntent::Command(command), Some(Grant::CommandPrefix(_))) => {
                // Whether the prefix is safe is asked later, and only of the rules that would be useful.
                let words = self.tuning.breadth.words_through_action(command);
                let prefix = words.and_then(|words| self.prefix(words.iter().map(String::as_str)));
                prefix.into_iter().chain(self.exact(command)).collect()
            }
            (AccessIntent::Command(command), Some(Grant::Command(_))) => self.exact(command).into_iter().collect(),
            (AccessIntent::Path(path), Some(Grant::Folder(nearest, _) | Grant::File(nearest, _))) => {
                let PathTarget::Named(file) = &path.target else { return Vec::new() };
                let is_in_folder = matches!(finding.about.grant, Some(Grant::Folder(..)));
                let root = self.tuning.disk.resolve(project).unwrap_or_default();
                let breadth = FolderBreadth { home: &self.home, root: &root };
                let is_narrow =
                    |folder: &&Path| breadth.is_narrow(folder, is_write(surface), *folder == nearest.as_path());
                let mut folders: Vec<&Path> =
                    nearest.ancestors().take_while(|it| is_in_folder && is_narrow(it)).collect();
                // The middle of a deep tree makes for neither a narrow rule nor a useful one.
                if folders.len() > MAX_FOLDERS {
                    folders.drain(1..=folders.len() - MAX_FOLDERS);
                }
                // One file at the top of a project is no reason to open all of it.
                let is_alone = folders.is_empty() || *nearest == root;
                let is_written_folder =
                    is_write(surface) && self.tuning.disk.kind(&file.resolved) == Ok(Some(EntryKind::Folder));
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
