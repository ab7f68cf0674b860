//! Judges a new `.git/config` by the keys that changed, so that `git config user.name` works and `core.fsmonitor` not.

use std::path::Path;

use super::{Access, Operation, Refusal, SandboxPolicy};
use crate::EntryKind;

/// Keys that name no program, file or address. `*` stands for a subsection, such as a branch's name.
#[rustfmt::skip]
const HARMLESS_KEYS: &[&str] = &[
    "user.name", "user.email", "init.defaultbranch", "commit.gpgsign", "tag.gpgsign", "gc.auto", "maintenance.auto",
    "core.repositoryformatversion", "core.filemode", "core.bare", "core.logallrefupdates", "core.symlinks",
    "core.ignorecase", "core.precomposeunicode", "core.autocrlf", "core.eol", "core.safecrlf", "core.quotepath",
    "core.sparsecheckout", "core.sparsecheckoutcone", "extensions.objectformat", "extensions.refstorage",
    "pull.rebase", "pull.ff", "merge.ff", "merge.conflictstyle", "rebase.autostash", "rebase.autosquash",
    "rerere.enabled", "fetch.prune", "diff.renames", "color.ui", "advice.detachedhead", "push.autosetupremote",
    "branch.*.merge", "branch.*.rebase", "branch.*.description", "remote.*.fetch", "remote.*.tagopt",
    "remote.*.promisor", "remote.*.partialclonefilter",
];

impl SandboxPolicy {
    /// Whether renaming `from` to `to` is how git puts a new configuration in place.
    pub fn is_git_config_update(&self, from: &Path, to: &Path) -> bool {
        to.ends_with(".git/config") && from == to.with_extension("lock") && !self.is_private(to)
    }

    /// Whether the git configuration at `path` may change from `old` to `new`.
    pub fn judge_git_config(&self, path: &Path, old: &str, new: &str) -> Result<(), Refusal> {
        let access =
            Access { operation: Operation::Write, path, kind: EntryKind::File, aliases: &[], is_known: &|| false };
        let Err(refusal) = self.judge(&access) else { return Ok(()) };
        if !self.users_permit(&access) {
            return Err(refusal);
        }
        // The project's own remotes are where the user's next push goes, with the user's credentials.
        let may_set_urls =
            self.project.git_folder.as_deref() != path.parent() && path != self.project.root.join(".git/config");
        match sensitive_change(old, new, may_set_urls) {
            Some(key) => {
                Err(access.refusal(format!("the change to {key} could make git run or contact something else")))
            }
            None => Ok(()),
        }
    }
}

/// The first key that is added, removed or reordered and is not known to be harmless.
pub(super) fn sensitive_change(old: &str, new: &str, may_set_urls: bool) -> Option<String> {
    let sensitive = |text| entries(text).into_iter().filter(|it| !it.is_harmless(may_set_urls)).collect::<Vec<_>>();
    let (old, new) = (sensitive(old), sensitive(new));
    let at = old.iter().zip(&new).take_while(|(old, new)| old == new).count();
    let longer = if new.len() < old.len() { old } else { new };
    longer.get(at).map(|entry| entry.key.clone())
}

/// A setting, or a line that is not in the form that git itself writes.
#[derive(PartialEq, Eq)]
struct Entry<'t> {
    /// As in [`HARMLESS_KEYS`].
    key: String,
    /// The header of its section, as written.
    header: &'t str,
    /// `None` if the line was not understood.
    value: Option<&'t str>,
    line: &'t str,
}

impl Entry<'_> {
    fn is_harmless(&self, may_set_urls: bool) -> bool {
        let Some(value) = self.value else { return false };
        match self.key.as_str() {
            // In place of a remote's name, git also takes a URL or a path.
            "branch.*.remote" => {
                value == "." || value.chars().all(|it| it.is_ascii_alphanumeric() || "-_".contains(it))
            }
            // `helper::address` runs the program `git-remote-helper`.
            "remote.*.url" => may_set_urls && !value.contains("::") && !value.contains(['"', '\\']),
            key => HARMLESS_KEYS.contains(&key),
        }
    }
}

/// The lines that are not blank, comments or plain section headers.
///
/// This reader must never take a line for harmless that git reads as something else. So after the first line that
/// could change how the next is read, such as one that ends in a backslash, it understands nothing more.
fn entries(text: &str) -> Vec<Entry<'_>> {
    let is_name = |name: &str| !name.is_empty() && name.chars().all(|it| it.is_ascii_alphanumeric() || it == '-');
    let (mut entries, mut header, mut section, mut is_lost) = (Vec::new(), "", String::new(), false);
    for line in text.split('\n').map(|line| line.trim_matches([' ', '\t', '\r'])) {
        let mut push = |key: String, value| entries.push(Entry { key, header, value, line });
        is_lost |= line.ends_with('\\') || line.contains(['\0', '\r']);
        let inside = line.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
        let named = inside.map(|it| it.split_once(" \"").map_or((it, None), |(name, rest)| (name, Some(rest))));
        let is_subsection = |rest: &str| rest.strip_suffix('"').is_some_and(|name| !name.contains(['"', '\\']));
        let (name, value) = line.split_once('=').unwrap_or((line, "true"));
        match named {
            _ if line.is_empty() && !is_lost => {}
            _ if is_lost => push("a line that is continued".to_owned(), None),
            Some((name, rest)) if is_name(name) && rest.is_none_or(is_subsection) => {
                header = line;
                section = name.to_ascii_lowercase() + if rest.is_some() { ".*" } else { "" };
            }
            _ if line.starts_with(['#', ';']) => {}
            _ if is_name(name.trim_end()) => {
                push(format!("{section}.{}", name.trim_end().to_ascii_lowercase()), Some(value.trim()))
            }
            _ => {
                push("a line in an unusual form".to_owned(), None);
                (header, section) = (line, "?".to_owned());
            }
        }
    }
    entries
}
