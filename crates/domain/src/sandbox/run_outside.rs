//! Files that the presets cannot name, but that git or the host would run, or obey, outside the sandbox.

use std::path::PathBuf;

use super::{Access, Operation, Refusal, SandboxPolicy};
use crate::{EntryKind, below};

impl SandboxPolicy {
    /// Refuses a change to such a file.
    pub(super) fn pass_run_outside(&self, access: &Access<'_>) -> Result<(), Refusal> {
        let is_changed = |place: &PathBuf| match access.kind {
            EntryKind::Link => below(access.path, place).or(below(place, access.path)).is_some(),
            // An empty folder runs nothing, and what is put in it is judged by itself.
            EntryKind::Folder => false,
            _ => below(access.path, place).is_some(),
        };
        if self.named_by_git().iter().any(is_changed) {
            return Err(access
                .refusal("git's configuration names it as hooks or settings, which git outside the sandbox obeys"));
        }
        let is_loaded = |name: &&str| {
            access.path.ends_with(name) && access.path.parent().is_some_and(|it| self.project.root.starts_with(it))
        };
        let is_new_content =
            matches!(access.operation, Operation::Create | Operation::Write) && access.kind != EntryKind::Folder;
        match is_new_content && self.host.profile().protected_files.loaded_at_start.iter().any(is_loaded) {
            true => Err(access.refusal("the host loads it into its own environment at its next start")),
            false => Ok(()),
        }
    }

    /// The hooks folders and included files of the project's repository that lie outside `.git`, with and without links.
    fn named_by_git(&self) -> &[PathBuf] {
        self.named_by_git.get_or_init(|| {
            let git = self.disk.git();
            let checkouts = self.project.worktrees.iter().filter_map(|top| git.checkout(top));
            let named = checkouts.flat_map(|checkout| git.settings_files(Some(&checkout)));
            let spellings =
                named.flat_map(|path| [self.disk.resolve_parent(&path), self.disk.resolve(&path)]).flatten();
            let is_judged_elsewhere =
                |path: &PathBuf| self.project.git_folder.as_ref().is_some_and(|it| path.starts_with(it));
            spellings.filter(|path| !is_judged_elsewhere(path) && !self.project.root.starts_with(path)).collect()
        })
    }
}
