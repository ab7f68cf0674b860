//! Finds the removals that lose work: of a folder that holds tracked files, or of git's own data.
//!
//! `rm -rf src` takes uncommitted changes with it, and `rm -rf build` takes nothing that a build cannot make again.
//! One file that is removed by name is ordinary editing.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use toolgate_domain::shell::{Remembered, Risk, RiskKind};
use toolgate_domain::{Direction, EntryKind, IgnoreDialect, Tracking, Tree, TreeFilter, WalkOptions, below};

use super::shell::{Analysis, Target, Usage};
use super::trees::{MAX_ENTRIES, Step, Walker};
use crate::context::GateContext;

/// What a git folder holds that cannot be made again.
const GIT_DATA: [&str; 10] =
    ["objects", "refs", "logs", "HEAD", "index", "packed-refs", "reftable", "modules", "worktrees", "lfs"];

/// Marks each command of the line that removes work.
pub(crate) fn add_risks(analysis: &mut Analysis, context: &GateContext<'_>) {
    // What a command also reads, as `mv` does, it keeps somewhere else.
    let reads = analysis.accesses.iter().filter(|access| access.usage == Usage::Content(Direction::Read));
    let moved: HashSet<_> = reads.map(|access| (access.command, &access.target)).collect();
    let mut removals = Removals { context, walker: Walker::new(context.disk, MAX_ENTRIES), files: HashMap::default() };
    for access in
        analysis.accesses.iter().filter(|it| it.usage == Usage::Remove && !moved.contains(&(it.command, &it.target)))
    {
        let Some((index, command)) = access.command.and_then(|index| Some((index, analysis.commands.get_mut(index)?)))
        else {
            continue;
        };
        let (path, tree) = match &access.target {
            Target::Path(path) => (path, None),
            Target::Tree(tree) => (&tree.root, Some(&**tree)),
            Target::Unknown(_) => continue,
        };
        // git's own commands have their own risks: `git rm` refuses to lose changes.
        let is_marked = command.risks.iter().any(|risk| risk.kind == RiskKind::DiscardsWork);
        let is_wholesale = tree.is_some() || command.typed.contains('*');
        if is_marked || command.base_name() == "git" || !removals.loses_work(index, path, tree, is_wholesale) {
            continue;
        }
        let operand = command.arguments.iter().find(|it| it.file.as_ref().is_some_and(|file| file.path == *path));
        let name = operand.map_or_else(|| context.show(path), |argument| argument.word.text.clone());
        let command = Arc::make_mut(command);
        command.risks.push(Risk::new(RiskKind::DiscardsWork, [command.base_name(), &name]));
        if command.remembered != Remembered::Line {
            command.remembered = Remembered::Words;
        }
    }
}

struct Removals<'a> {
    context: &'a GateContext<'a>,
    walker: Walker<'a>,
    /// How many tracked files each command has named in each folder.
    files: HashMap<(usize, PathBuf), usize>,
}

impl Removals<'_> {
    fn loses_work(&mut self, command: usize, path: &Path, tree: Option<&Tree>, is_wholesale: bool) -> bool {
        let disk = self.context.disk;
        let Ok(path) = disk.resolve_parent(path) else { return false };
        let Ok(Some(kind)) = disk.kind(&path) else { return false };
        if self.is_scratch(&path) {
            return false;
        }
        match tree {
            Some(tree) if kind == EntryKind::Folder && !is_unfiltered(tree) => self.selects_work(&path, tree),
            _ if is_git_data(&path) => true,
            Some(_) if kind == EntryKind::Folder => self.holds_work(&path),
            _ => is_wholesale && self.empties_folder(command, &path),
        }
    }

    /// Whether `path` lies in a temporary folder and has nothing to do with the project, as a trial clone does.
    fn is_scratch(&self, path: &Path) -> bool {
        let GateContext { places, root, disk, .. } = self.context;
        let mut folders = [Path::new("/tmp"), Path::new("/var/tmp")].into_iter().chain(places.temp.as_deref());
        let repository = |path: &Path| disk.git().checkout(path).map(|checkout| checkout.common_folder);
        folders.any(|folder| path.starts_with(self.context.resolve_place(folder)))
            && !path.starts_with(root)
            && !root.starts_with(path)
            && repository(path).is_none_or(|it| Some(it) != repository(root))
    }

    fn holds_work(&self, folder: &Path) -> bool {
        let (disk, git) = (self.context.disk, self.context.disk.git());
        let holds_tracked_files = || {
            let Some(checkout) = git.checkout(folder) else { return false };
            let relative = below(folder, &checkout.top).unwrap_or(folder);
            git.tracked(&checkout).map_or(true, |files| files.below(relative).len() > 0 || files.contains(relative))
        };
        let holds_project = || git.checkout(&self.context.root).is_some_and(|it| it.top.starts_with(folder));
        disk.exists(&folder.join(".git")) || holds_tracked_files() || holds_project()
    }

    /// Whether with this file, a command has named all of several tracked files of a folder, as `rm src/*` does.
    fn empties_folder(&mut self, command: usize, file: &Path) -> bool {
        let git = self.context.disk.git();
        let Some((folder, checkout)) = file.parent().and_then(|it| Some((it, git.checkout(it)?))) else { return false };
        let (Ok(tracked), Some(relative)) = (git.tracked(&checkout), below(file, &checkout.top)) else { return false };
        let named = self.files.entry((command, folder.to_path_buf())).or_default();
        *named += usize::from(tracked.contains(relative));
        *named > 1 && relative.parent().is_some_and(|folder| tracked.below(folder).len() == *named)
    }

    /// Whether a filter, as of `find -delete`, selects several tracked files or any of git's data.
    fn selects_work(&mut self, root: &Path, tree: &Tree) -> bool {
        if self.context.disk.git().checkout(root).is_none() {
            return false;
        }
        // `git ls-files --others | xargs rm` is `git clean`.
        if tree.walk.dialect == IgnoreDialect::Git(Tracking::Untracked) {
            return true;
        }
        let walk = WalkOptions { dialect: IgnoreDialect::Git(Tracking::Tracked), ..tree.walk };
        let tracked = Tree { walk, ..tree.clone() };
        let mut count = 0;
        let walked = self.walker.walk(root, &[tree, &tracked], &mut |index, path, kind| {
            let is_tracked = index == 1;
            if kind == EntryKind::Folder {
                return if is_tracked || path.iter().any(|name| name == ".git") { Step::Continue } else { Step::Skip };
            }
            count += if is_git_data(path) { 2 } else { usize::from(is_tracked) };
            if count > 1 { Step::StopAfter(0) } else { Step::Continue }
        });
        // Once the walker has stopped, later walks see nothing.
        count > 1 || walked.is_err() || self.walker.has_stopped()
    }
}

fn is_unfiltered(tree: &Tree) -> bool {
    tree.filter == TreeFilter::default() && tree.walk == WalkOptions::default()
}

/// Whether `path` is a `.git`, or part of the history in one. A stale lock is not.
fn is_git_data(path: &Path) -> bool {
    let mut names = path.iter().skip_while(|name| *name != ".git");
    let is_litter = path.extension().is_some_and(|it| it == "lock") || path.ends_with(".DS_Store");
    names.next().is_some() && names.next().is_none_or(|name| GIT_DATA.iter().any(|it| name == *it)) && !is_litter
}
