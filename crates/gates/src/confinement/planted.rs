//! Finds what a sandboxed command could have written, and that a call would now run outside the sandbox: a program on
//! `PATH`, a repository with settings of its own, or the project's code through a git hook.

use std::collections::{BTreeSet, HashSet};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use toolgate_domain::sandbox::{Project, WritablePlaces};
use toolgate_domain::shell::{ArgumentKind, ShellCommand};
use toolgate_domain::{AccessIntent, AskKey, Basis, Checkout, Gate, GateDescriptor, Grant};

use super::line::{Line, Question};
use crate::context::GateContext;

/// The programs that run git in the folder where they are started.
const GIT_USERS: [&str; 4] = ["git", "gh", "glab", "hub"];

const PUSH_HOOKS: &str = "pre-push reference-transaction";
const COMMIT_HOOKS: &str = "pre-commit prepare-commit-msg commit-msg post-commit post-rewrite reference-transaction";
const MERGE_HOOKS: &str = "pre-merge-commit prepare-commit-msg commit-msg post-commit post-merge pre-rebase post-rewrite \
                           post-checkout applypatch-msg pre-applypatch post-applypatch reference-transaction";

#[derive(Default)]
pub(super) struct Planted {
    pub questions: Vec<Question>,
    /// The folders on `PATH` that sandboxed commands can write, and that hold none of the line's programs. The line runs
    /// without them, so nothing that it starts is taken from there.
    pub unsafe_folders: Vec<PathBuf>,
}

impl Planted {
    /// `first` is the command that makes the line leave, and `grant` is what a lasting yes would cover.
    pub(super) fn find(line: &Line<'_>, first: &Arc<ShellCommand>, grant: Grant, search_path: &OsStr) -> Self {
        let context = line.context;
        let policy = context.inputs.policy(context.call);
        let project = Project::around(&context.root, &context.places.home, context.disk);
        let writable = WritablePlaces::new(&project, &policy, context.places, context.disk);
        let mut search = Search { line, context, first, writable, found: Self::default() };
        search.programs(search_path);
        if line.commands().any(|command| GIT_USERS.contains(&command.base_name())) {
            search.repositories(&grant);
        }
        search.found
    }
}

struct Search<'a> {
    line: &'a Line<'a>,
    context: &'a GateContext<'a>,
    first: &'a Arc<ShellCommand>,
    writable: WritablePlaces<'a>,
    found: Planted,
}

impl Search<'_> {
    fn ask(&mut self, path: &Path, why: &str, lasting: Option<(AskKey, Grant)>) {
        let intent = AccessIntent::Command(Arc::clone(self.first));
        let about = GateDescriptor::new(Gate::Sandbox, intent, self.context.show(path)).noting(why);
        self.found.questions.push(Question { about, basis: Basis::Outside, lasting });
    }

    /// Whether a sandboxed command could have written `path`, or a link on the way to it.
    fn is_writable(&self, path: &Path) -> bool {
        let is_link_writable = |step: &Path| {
            let disk = self.context.disk;
            disk.link_target(step).is_ok() && disk.resolve_parent(step).is_ok_and(|link| self.writable.contains(&link))
        };
        self.context.resolve(path).map_or(true, |it| self.writable.contains(&it))
            || path.ancestors().any(is_link_writable)
    }

    fn programs(&mut self, search_path: &OsStr) {
        const WHY: &str = "it is a program that a sandboxed command could have written";
        let start = self.start();
        let entries = search_path.as_bytes().split(|&byte| byte == b':').map(|it| Path::new(OsStr::from_bytes(it)));
        let entries: Vec<_> = entries.filter(|_| !search_path.is_empty()).collect();
        let mut used = HashSet::new();
        let names: BTreeSet<_> = self.line.commands().map(|command| command.program.as_str()).collect();
        for name in names {
            let found = match name.contains('/') {
                true => Some((None, start.join(name))),
                false => (entries.iter().map(|entry| (Some(*entry), start.join(entry).join(name))))
                    .find(|(_, file)| self.context.disk.exists(file)),
            };
            // After a `cd`, a relative path may lead anywhere.
            let is_relative = name.contains('/') && !name.starts_with('/');
            if let Some((entry, file)) = found.filter(|(_, file)| is_relative || self.is_writable(file)) {
                used.extend(entry);
                self.ask(&toolgate_domain::normalise(&file), WHY, None);
            }
        }
        let is_unsafe =
            |entry: &&Path| !used.contains(entry) && (entry.is_relative() || self.is_writable(&entry.join("-")));
        self.found.unsafe_folders = entries.into_iter().filter(is_unsafe).map(Path::to_path_buf).collect();
    }

    fn start(&self) -> PathBuf {
        self.context.resolve_place(&self.context.call.session.project_root.join(self.context.call.starting_folder()))
    }

    /// Looks at each folder in which git may run: the one where the line starts, and any that it names.
    fn repositories(&mut self, grant: &Grant) {
        let named = self.line.effects.accesses.iter().filter_map(|access| access.resolved());
        let named = named.filter(|path| self.context.disk.is_folder(path)).map(Path::to_path_buf);
        let folders: BTreeSet<_> = named.chain([self.start()]).collect();
        let foreign: BTreeSet<_> = folders.iter().filter_map(|folder| self.foreign_repository(folder)).collect();
        for folder in foreign {
            self.ask(&folder, "git would obey this repository, which a sandboxed command could have made", None);
        }
        let git = self.context.disk.git();
        let checkouts: HashSet<_> = folders.iter().filter_map(|folder| git.checkout(folder)).collect();
        for checkout in checkouts {
            for hook in self.hooks(&checkout) {
                let key = AskKey::of_sandbox(format!("run the hook {}", self.context.show(&hook)));
                self.ask(
                    &hook,
                    "git runs this hook, and a hook often runs the project's code",
                    Some((key, grant.clone())),
                );
            }
            for remote in self.writable_remotes(&checkout) {
                self.ask(
                    &remote,
                    "a push runs the hooks of this remote, which a sandboxed command could have written",
                    None,
                );
            }
        }
    }

    /// The writable repository other than the project's that git would find from `folder`. Any folder with a `HEAD` can
    /// pass for a bare one.
    fn foreign_repository(&self, folder: &Path) -> Option<PathBuf> {
        let disk = self.context.disk;
        for folder in folder.ancestors() {
            if disk.exists(&folder.join(".git")) {
                let repository = |path: &Path| disk.git().checkout(path).map(|checkout| checkout.common_folder);
                let is_projects = repository(folder).is_some_and(|it| Some(it) == repository(&self.context.root));
                return (!is_projects && self.writable.contains(folder)).then(|| folder.to_path_buf());
            }
            if disk.exists(&folder.join("HEAD")) && self.writable.contains(folder) {
                return Some(folder.to_path_buf());
            }
        }
        None
    }

    /// The hooks that are installed in `checkout`, and that the line's commands set off.
    fn hooks(&self, checkout: &Checkout) -> Vec<PathBuf> {
        let configured = self.context.disk.git().config(checkout, "core.hooksPath").unwrap_or_default().pop();
        let folder =
            configured.map_or(checkout.common_folder.join("hooks"), |folder| match folder.strip_prefix("~/") {
                Some(rest) => self.context.places.home.join(rest),
                None => checkout.top.join(folder),
            });
        let names: BTreeSet<_> = self.line.commands().flat_map(|it| hooks_of(it).split_whitespace()).collect();
        // husky installs every hook in `.husky/_`, where each only starts the user's own in `.husky`, if there is one.
        let own = folder.parent().filter(|_| folder.ends_with(".husky/_")).unwrap_or(&folder);
        names.into_iter().map(|name| own.join(name)).filter(|hook| self.context.disk.exists(hook)).collect()
    }

    /// The remotes on this disk that a push of the line could go to.
    fn writable_remotes(&self, checkout: &Checkout) -> BTreeSet<PathBuf> {
        let pushes: Vec<_> = self.line.commands().filter(|it| hooks_of(it) == PUSH_HOOKS).collect();
        if pushes.is_empty() {
            return BTreeSet::new();
        }
        let remotes = self.context.disk.git().remotes(checkout).unwrap_or_default();
        let words: HashSet<&str> = pushes.iter().flat_map(|push| push.words()).collect();
        let names_one = remotes.iter().any(|remote| words.contains(&*remote.name));
        let urls = remotes.iter().filter(|it| !names_one || words.contains(&*it.name)).flat_map(|it| &it.urls);
        let places = urls.map(String::as_str).chain(words.iter().copied().filter(|word| word.contains('/')));
        let paths = places.map(|url| checkout.top.join(url.strip_prefix("file://").unwrap_or(url)));
        let is_repository =
            |path: &Path| ["HEAD", ".git"].iter().any(|name| self.context.disk.exists(&path.join(name)));
        paths
            .filter(|path| is_repository(path) && self.is_writable(path))
            .map(|it| self.context.resolve_place(&it))
            .collect()
    }
}

/// The names of the hooks that `command` can set off.
fn hooks_of(command: &ShellCommand) -> &'static str {
    let is_word = |kind| matches!(kind, ArgumentKind::Subcommand | ArgumentKind::Operand);
    let mut words = command.arguments.iter().filter(|it| is_word(it.kind)).map(|it| it.word.text.as_str());
    match (command.base_name(), words.next().unwrap_or_default(), words.next().unwrap_or_default()) {
        ("git" | "hub", "push", _) | ("gh" | "glab", "pr" | "mr", "create") => PUSH_HOOKS,
        ("git" | "hub", "commit", _) => COMMIT_HOOKS,
        ("git" | "hub", "pull" | "merge" | "rebase" | "cherry-pick" | "revert" | "am", _)
        | ("gh" | "glab", "pr" | "mr", "checkout" | "merge")
        | ("gh", "repo", "sync") => MERGE_HOOKS,
        ("git" | "hub", "checkout" | "switch" | "worktree", _) => "post-checkout reference-transaction",
        ("git" | "hub", "fetch" | "remote" | "branch" | "tag" | "reset" | "stash", _) => "reference-transaction",
        _ => "",
    }
}
