//! Expands globs against the disk.

use std::path::Path;

use toolgate_domain::EntryKind;
use toolgate_domain::shell::Shell;

use super::pattern::Pattern;
use crate::analysis::shell::interpreter::Interpreter;
use crate::analysis::shell::limits::{Limit, MAX_EXPANSION};
use crate::analysis::shell::state::{Folder, Options};

/// What it costs to ask the disk one thing.
pub(crate) const DISK_STEPS: usize = 8;

/// Whether a glob such as `.*` matches `.` and `..` in bash. It does before 5.2, and a hook cannot learn the version, so
/// a line that has such a glob is analysed both ways.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum DotEntries {
    Skipped,
    /// They are skipped, and a glob has been met that would match them.
    WouldMatch,
    Matched,
}

pub(crate) enum Globbed {
    /// The text has no wildcard after all.
    Plain,
    /// What matches, in order.
    Paths(Vec<String>),
    Unknown,
}

impl Interpreter<'_> {
    pub(crate) fn glob(&mut self, pattern: &str, folder: &Folder, options: Options) -> Globbed {
        let compile = |text| Some((text, Pattern::new(text, options.nocaseglob)?));
        let Some(names) = pattern.split('/').map(compile).collect::<Option<Vec<_>>>() else { return Globbed::Unknown };
        if names.iter().all(|(_, name)| name.literal().is_some()) {
            return Globbed::Plain;
        }
        if !has_portable_sets(pattern, self.shell()) {
            return Globbed::Unknown;
        }
        let folder = if pattern.starts_with('/') { Some("/") } else { folder.as_deref() };
        let paths = folder.and_then(|folder| self.matching_paths(&names, Path::new(folder), options));
        paths.map_or(Globbed::Unknown, Globbed::Paths)
    }

    fn matching_paths(&mut self, names: &[(&str, Pattern)], folder: &Path, options: Options) -> Option<Vec<String>> {
        let disk = self.context.disk;
        let mut paths = vec![String::new()];
        for (at, (text, name)) in names.iter().enumerate() {
            let is_last = at + 1 == names.len();
            let mut found = Vec::new();
            for path in paths {
                self.budget.spend(DISK_STEPS + (path.len() + text.len()) / 64).then_some(())?;
                if let Some(name) = name.literal() {
                    let path = path + &name;
                    let is_there =
                        |whole: &Path| if name.is_empty() { disk.is_folder(whole) } else { disk.exists(whole) };
                    if !is_last || (!path.is_empty() && is_there(&folder.join(&path))) {
                        found.push(if is_last { path } else { path + "/" });
                    }
                    continue;
                }
                let descends = match self.shell() {
                    // `***/` also follows links.
                    Shell::Zsh if *text == "***" => return None,
                    Shell::Zsh => *text == "**" && !is_last,
                    _ => *text == "**" && options.globstar,
                };
                found.extend((descends && !(is_last && path.is_empty())).then(|| path.clone()));
                let mut pending = vec![path];
                while let Some(above) = pending.pop() {
                    for (entry, kind) in self.matching_entries(name, &folder.join(&above), options)? {
                        if descends && kind == EntryKind::Folder {
                            pending.push(format!("{above}{entry}/"));
                        }
                        let enters_link = kind == EntryKind::Link && !(descends && self.shell() == Shell::Zsh);
                        if is_last || kind == EntryKind::Folder || enters_link {
                            found.push([above.as_str(), &entry, if is_last { "" } else { "/" }].concat());
                        }
                    }
                    if found.len() > MAX_EXPANSION {
                        self.budget.exceed(Limit::Glob);
                        return None;
                    }
                }
            }
            paths = found;
        }
        paths.sort_unstable();
        Some(paths)
    }

    /// `None` past a limit, or if a name that matches is not UTF-8.
    fn matching_entries(
        &mut self,
        name: &Pattern,
        folder: &Path,
        options: Options,
    ) -> Option<Vec<(String, EntryKind)>> {
        let (sees_hidden, cost) = (options.dotglob || name.starts_with_dot(), name.cost());
        let mut found = Vec::new();
        for dots in [".", ".."].into_iter().filter(|it| name.starts_with_dot() && name.matches(it)) {
            match self.shell() {
                Shell::Zsh => {}
                // Its versions differ.
                Shell::Ksh => return None,
                Shell::Bash if self.dot_entries != DotEntries::Matched => self.dot_entries = DotEntries::WouldMatch,
                _ => found.extend(self.context.disk.is_folder(folder).then(|| (dots.to_owned(), EntryKind::Folder))),
            }
        }
        for (entry, kind) in self.context.disk.list(folder) {
            self.budget.spend(1 + entry.len() * cost / 1024).then_some(())?;
            let text = entry.to_string_lossy();
            // To dash, `?` is one byte.
            let matches_bytes = || self.shell() == Shell::Dash && !text.is_ascii() && name.matches_bytes(&text);
            if (sees_hidden || !text.starts_with('.')) && (name.matches(&text) || matches_bytes()) {
                found.push((entry.into_string().ok()?, kind));
            }
        }
        Some(found)
    }
}

/// Whether the `[…]` in `pattern` match in `shell` as they do in bash. dash has no `[^…]`, and older shells order a
/// range by the locale.
fn has_portable_sets(pattern: &str, shell: Shell) -> bool {
    let mut sets = pattern.split('[').skip(1).filter_map(|after| Some(after.rsplit_once(']')?.0));
    let has_letter_range = |set: &str| set.as_bytes().windows(2).any(|it| it[1] == b'-' && !it[0].is_ascii_digit());
    match shell {
        Shell::Bash | Shell::Zsh => true,
        Shell::Bash3 => !sets.any(has_letter_range),
        Shell::Dash => !pattern.contains("[^"),
        Shell::Ksh => !pattern.contains("[^") && !pattern.contains("[:") && !sets.any(has_letter_range),
    }
}
