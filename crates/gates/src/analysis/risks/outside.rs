//! Finds recursive removals and changes outside the repository and the temporary folders, here or on another machine.

use std::cell::LazyCell;
use std::path::{Path, PathBuf};

use toolgate_domain::shell::{Risk, RiskKind, ShellCommand};
use toolgate_domain::{Direction, EntryKind, Repository, below};

use crate::analysis::shell::{Access, Analysis, Cause, Target, Usage};
use crate::context::GateContext;

/// The last is where macOS keeps each user's temporary files and caches.
const TEMPORARY: [&str; 3] = ["/tmp", "/var/tmp", "/var/folders"];
/// Programs whose removals can be undone, since the files live on under another name.
const MOVING: [&str; 4] = ["mv", "gmv", "trash", "trash-put"];
/// Programs that change every file of a tree. Copying and unpacking write trees too, but mostly add files.
const CHANGING: [&str; 9] = ["chmod", "chown", "chgrp", "chflags", "chattr", "shred", "truncate", "sed", "perl"];

/// Each risk, with the index of its command.
pub(super) fn find(analysis: &Analysis, context: &GateContext<'_>) -> Vec<(usize, Risk)> {
    let places = LazyCell::new(|| SafePlaces::new(context));
    // A container can be made again, but a machine that is logged in to cannot.
    let logs_in = LazyCell::new(|| analysis.commands.iter().any(|it| matches!(it.base_name(), "ssh" | "autossh")));
    let risk = |access: &Access| {
        if access.cause == Cause::Remote && *logs_in {
            return remote_risk(access, analysis, context);
        }
        let index = access.command.filter(|_| matches!(access.cause, Cause::Purpose | Cause::WritingOption(_)))?;
        let command = &analysis.commands[index];
        if !is_destructive(access, command) {
            return None;
        }
        let path = match &access.target {
            Target::Unknown(_) if is_recursive(command) => {
                return Some((index, Risk { kind: RiskKind::DamagesSystem, words: Vec::new(), is_certain: false }));
            }
            Target::Tree(tree) => &tree.root,
            // `rm FOLDER/*` empties a folder without being recursive.
            Target::Path(path) if command.typed.split(' ').any(|word| word == "*" || word.ends_with("/*")) => path,
            Target::Path(_) | Target::Unknown(_) => return None,
        };
        // `rm -r LINK` removes only the link, but `rm -r LINK/` and `find LINK/` go through it.
        let keeps_link = access.usage == Usage::Remove && !path.as_os_str().as_encoded_bytes().ends_with(b"/");
        let resolved = if keeps_link { context.disk.resolve_parent(path) } else { context.resolve(path) }.ok()?;
        let is_one_file = || {
            let is_folder =
                context.disk.kind(&resolved).is_ok_and(|kind| kind.is_none_or(|it| it == EntryKind::Folder));
            !is_folder && !command.typed.contains('*') && command.is_literal()
        };
        let is_in_project = below(&resolved, &context.root).is_some() && !context.home().starts_with(&context.root);
        if is_in_project || places.contains(&resolved, context) || is_one_file() {
            return None;
        }
        // An allow names the place by its first folder, as `rm -rf ~/scratch/*` does.
        let first = below(&resolved, context.home()).unwrap_or(&resolved).iter().find(|name| *name != "/");
        let words = first.map(|name| [command.base_name().to_owned(), name.to_string_lossy().into_owned()]);
        Some((index, Risk::new(RiskKind::DamagesSystem, words.into_iter().flatten())))
    };
    analysis.accesses.iter().filter_map(risk).collect()
}

/// The risk of a recursive removal or change on another machine. The paths that start in its working folder, which is
/// not known, were joined to the project's, and are passed over like the project's own.
fn remote_risk(access: &Access, analysis: &Analysis, context: &GateContext<'_>) -> Option<(usize, Risk)> {
    let (index, Target::Path(path)) = (access.command?, &access.target) else { return None };
    let command = &analysis.commands[index];
    let is_temporary = |folder: &&str| path.starts_with(folder) && !path.starts_with(context.home());
    let is_safe = path.starts_with(&context.root) || TEMPORARY.iter().any(is_temporary);
    let risk = Risk::new(RiskKind::DamagesSystem, [command.base_name()].into_iter().chain(path.to_str()));
    (is_destructive(access, command) && is_recursive(command) && !is_safe).then_some((index, risk))
}

fn is_destructive(access: &Access, command: &ShellCommand) -> bool {
    match access.usage {
        Usage::Remove => !MOVING.contains(&command.base_name()) && command.base_name() != "rmdir",
        Usage::Content(Direction::Write | Direction::Both) => {
            let deletes = has_option(command, "--delete") && !has_option(command, "--dry-run");
            CHANGING.contains(&command.base_name()) || deletes
        }
        Usage::Content(Direction::Read) | Usage::Metadata => false,
    }
}

fn has_option(command: &ShellCommand, name: &str) -> bool {
    command.options.iter().any(|option| option.spellings.iter().any(|it| it == name))
}

fn is_recursive(command: &ShellCommand) -> bool {
    ["--recursive", "--delete", "-delete"].iter().any(|name| has_option(command, name))
        || matches!(command.base_name(), "rimraf" | "del-cli")
}

/// The places beyond the project root in which trees may be removed.
struct SafePlaces {
    repository: Option<Repository>,
    temporary: Vec<PathBuf>,
}

impl SafePlaces {
    fn new(context: &GateContext<'_>) -> Self {
        let temporary = TEMPORARY.iter().map(Path::new).chain(context.places.temp.as_deref());
        Self {
            repository: Repository::around(context.disk.git(), &context.root, context.home()),
            temporary: temporary.map(|folder| context.resolve_place(folder)).collect(),
        }
    }

    fn contains(&self, path: &Path, context: &GateContext<'_>) -> bool {
        let home = context.home();
        let holds = |folder: &PathBuf| {
            // The home folder or the project may itself lie in a temporary folder.
            let is_users = (home.starts_with(folder) && path.starts_with(home)) || home.starts_with(path);
            path.starts_with(folder) && path != folder && !is_users && !context.root.starts_with(path)
        };
        self.repository.as_ref().is_some_and(|repository| repository.contains(path)) || self.temporary.iter().any(holds)
    }
}
