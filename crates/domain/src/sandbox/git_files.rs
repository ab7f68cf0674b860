//! The files through which git can be made to run a program, and what everyday git commands need of them.
//!
//! The presets restrict `.git`, its hooks and its configuration. Taken literally, that stops `git init`. This module
//! permits the forms that can run nothing. It also refuses whatever redirects git under any policy, because the
//! repository decides which folders the next command may write.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::{Access, Operation, Permit, Project, Refusal};
use crate::EntryKind;

pub(super) const REDIRECTS_GIT: &str = "it could make git outside the sandbox use other hooks or settings";

/// A path that matters to git.
pub(super) struct GitFile {
    role: Role,
    /// Whether it is in the repository that the agent works on, as opposed to a clone in a scratch folder.
    is_projects: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    /// `.git` itself: a folder, or a worktree's file.
    DotGit,
    /// It would turn a folder round the project, or the project's top level, into another repository.
    Impostor,
    Config,
    /// The `commondir` of a worktree.
    CommonDir,
    /// It can only redirect git: any other `commondir`, or hooks and settings in a worktree's own folder.
    Redirect,
    /// Data that runs nothing, whatever its name. A branch may well be called `config`.
    Data,
    /// The link with which git and libgit2 test whether the disk has links.
    LinkTest,
    Other,
}

impl GitFile {
    pub(super) fn at(path: &Path, project: &Project) -> Option<Self> {
        let is_dot_git = |folder: &&Path| folder.file_name().is_some_and(|name| name.eq_ignore_ascii_case(".git"));
        // Each write comes here, and searching the bytes is quicker than taking the path apart.
        let has_dot_name = path.as_os_str().as_bytes().array_windows().any(|pair| pair == b"/.");
        let Some(git_folder) = has_dot_name.then(|| path.ancestors().find(is_dot_git)).flatten() else {
            // git takes a folder with a `HEAD` for a bare repository, and obeys the `config` beside it.
            let is_top =
                |folder: &Path| project.root.starts_with(folder) || project.worktrees.iter().any(|top| top == folder);
            let is_impostor = path.ends_with("HEAD") && path.parent().is_some_and(is_top);
            return is_impostor.then_some(Self { role: Role::Impostor, is_projects: true });
        };
        let inside = path.strip_prefix(git_folder).ok()?;
        let names: Vec<&str> = inside.iter().map(|name| OsStr::to_str(name).unwrap_or_default()).collect();
        let is_above_project = |top: &Path| top != project.root && project.root.starts_with(top);
        let is_projects = project.git_folder.as_ref().is_some_and(|folder| folder.starts_with(git_folder));
        let is_hooks_or_config = |name: &str| ["hooks", "config"].iter().any(|it| name.to_lowercase().starts_with(it));
        let role = match names[..] {
            [] if !is_projects && git_folder.parent().is_some_and(is_above_project) => Role::Impostor,
            [] => Role::DotGit,
            ["config"] => Role::Config,
            ["config.lock" | "hooks"] | ["refs" | "logs" | "objects", ..] => Role::Data,
            ["hooks", hook] if hook.ends_with(".sample") => Role::Data,
            ["worktrees", _, "refs" | "logs", ..] => Role::Data,
            ["worktrees", _, "commondir"] => Role::CommonDir,
            [.., name] if name.eq_ignore_ascii_case("commondir") => Role::Redirect,
            ["worktrees", _, name, ..] if is_hooks_or_config(name) => Role::Redirect,
            ["worktrees", _] | ["worktrees", _, _] => Role::Data,
            [name] if (name.len() == 7 && name.starts_with('t')) || name.starts_with("_git2_") => Role::LinkTest,
            _ => Role::Other,
        };
        let is_worktrees = names.first() == Some(&"worktrees");
        Some(Self { role, is_projects: is_projects && !is_worktrees })
    }

    /// The answer to a change, or `None` to leave it to the path rules. `is_restricted` is what they say.
    pub(super) fn judge(&self, access: &Access<'_>, is_restricted: bool) -> Option<Result<Permit, Refusal>> {
        use Operation::{Create, Remove, SetMetadata, Write};
        let permit = match (self.role, access.operation, access.kind) {
            (_, Remove, _) if !self.is_projects => Some(Permit::Plain),
            (Role::Impostor, Remove, _) | (Role::LinkTest, ..) => Some(Permit::Plain),
            (_, Create, EntryKind::Link) => None,
            (Role::Data, ..) | (Role::DotGit, Create | SetMetadata, EntryKind::Folder) => Some(Permit::Plain),
            (Role::DotGit, Create | Write, EntryKind::File) => Some(Permit::WorktreeLink),
            (Role::CommonDir, Create, EntryKind::File) => Some(Permit::CommonDir),
            // `git init` flips a mode bit of the configuration to learn whether the disk keeps modes.
            (Role::Config, SetMetadata, _) => Some(Permit::Plain),
            (Role::Config, Create, EntryKind::File) if is_restricted && !self.is_projects => Some(Permit::Empty),
            (Role::Config | Role::Other, ..) => return None,
            _ => None,
        };
        Some(permit.ok_or_else(|| access.refusal(REDIRECTS_GIT)))
    }
}
