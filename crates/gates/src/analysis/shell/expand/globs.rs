//! Expands globs against the disk.

use std::path::Path;

use toolgate_domain::EntryKind;

use super::pattern::Pattern;
use crate::analysis::shell::interpreter::Interpreter;
use crate::analysis::shell::limits::{Limit, MAX_EXPANSION};
use crate::analysis::shell::state::{Folder, Options};

/// What it costs to ask the disk one thing.
pub(crate) const DISK_STEPS: usize = 8;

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
                let descends = options.globstar && *text == "**";
                found.extend((descends && !(is_last && path.is_empty())).then(|| path.clone()));
                let mut pending = vec![path];
                while let Some(above) = pending.pop() {
                    for (entry, kind) in self.matching_entries(name, &folder.join(&above), options)? {
                        if descends && kind == EntryKind::Folder {
                            pending.push(format!("{above}{entry}/"));
                        }
                        if is_last || matches!(kind, EntryKind::Folder | EntryKind::Link) {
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
        for (entry, kind) in self.context.disk.list(folder) {
            self.budget.spend(1 + entry.len() * cost / 1024).then_some(())?;
            let text = entry.to_string_lossy();
            if (sees_hidden || !text.starts_with('.')) && name.matches(&text) {
                found.push((entry.into_string().ok()?, kind));
            }
        }
        Some(found)
    }
}
