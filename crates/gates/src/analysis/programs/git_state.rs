//! Answers a command's [`GitQuery`]s from the state of its repository. What cannot be read is unknown.

use std::cell::OnceCell;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use toolgate_domain::shell::{Remembered, Risk, RiskKind, Uncertainty, Word};
use toolgate_domain::{Checkout, FileSystem, Head};

use super::git_query::{GitFact, GitQuery, Push, PushScope};
use super::pathspec::Pathspec;
use super::words::{derived, joined};
use super::{Inner, Invocation, Output, Runs};

/// A push of more branches than this is taken to push any branch.
const MAX_BRANCHES: usize = 32;

/// A branch that a line has checked out.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct SwitchedBranch {
    top: PathBuf,
    name: String,
}

/// What earlier commands of a line may have done to git's state, which the disk does not show yet.
#[derive(Debug, Clone, Default)]
pub(crate) struct GitChanges {
    has_created_repository: bool,
    has_switched: bool,
    /// Where the latest switch leads if it succeeds.
    pub(crate) last_switch: Option<SwitchedBranch>,
}

/// The repository of one command.
pub(crate) struct GitView<'a> {
    disk: &'a dyn FileSystem,
    /// The resolved working folder. `None` if it is unknown, or if git may use another repository than the one there.
    folder: Option<PathBuf>,
    checkout: Option<Checkout>,
    changes: &'a mut GitChanges,
    /// The switch that has surely succeeded on the way to this command.
    switched: Option<&'a SwitchedBranch>,
    refs: OnceCell<Option<Vec<String>>>,
}

impl<'a> GitView<'a> {
    pub(crate) fn new(
        disk: &'a dyn FileSystem,
        folder: Option<&Path>,
        changes: &'a mut GitChanges,
        switched: Option<&'a SwitchedBranch>,
    ) -> Self {
        let folder = folder.and_then(|folder| disk.resolve(folder).ok());
        // Below the top level, the line may have put a new repository, of which nothing is known.
        let is_current =
            |checkout: &Checkout| !changes.has_created_repository || Some(&checkout.top) == folder.as_ref();
        let checkout = folder.as_deref().and_then(|folder| disk.git().checkout(folder)).filter(is_current);
        Self { disk, folder, checkout, changes, switched, refs: OnceCell::new() }
    }

    /// Completes `invocation`, and says whether it switches to a known branch.
    pub(crate) fn answer(mut self, invocation: &mut Invocation) -> bool {
        invocation.output = match std::mem::take(&mut invocation.output) {
            Output::Git(fact) => self.printed(&fact).unwrap_or_default(),
            Output::NamesFromTop(names) if self.is_at_top() => Output::Names(names),
            Output::NamesFromTop(_) => Output::Unknown,
            other => other,
        };
        let mut switches = false;
        for query in std::mem::take(&mut invocation.git_queries) {
            match query {
                GitQuery::Push(push) => invocation.respellings.extend(self.explicit_pushes(&push)),
                GitQuery::BranchOrPath(word) => match self.is_path(&word) {
                    Some(false) => switches = self.switch(word.literal(), false),
                    is_path => {
                        let risk = Risk::new(RiskKind::DiscardsWork, ["git", "checkout", &word.text]);
                        invocation.risks.push(Risk { is_certain: is_path.is_some(), ..risk });
                        switches = is_path.is_none() && self.switch(None, false);
                    }
                },
                GitQuery::ResetsBranch { name, spares_current, risk } => {
                    let is_spared = spares_current && self.branch().is_some_and(|it| Some(&*it) == name.literal());
                    let exists = name.literal().and_then(|name| self.has_ref(&format!("refs/heads/{name}")));
                    if exists != Some(false) && !is_spared {
                        invocation.risks.push(Risk { is_certain: exists.is_some(), ..risk });
                    }
                }
                GitQuery::Switches { to, creates } => switches = self.switch(to.as_deref(), creates),
                GitQuery::CreatesRepository => self.changes.has_created_repository = true,
                GitQuery::OtherRepository => {}
                GitQuery::Alias { name, arguments } => {
                    let meanings = self.config(&format!("alias.{name}")).unwrap_or_default();
                    let run = |text: &String| Inner { in_runner: true, ..alias(&Word::known(text), &arguments) };
                    invocation.inner.extend(meanings.iter().map(run));
                }
            }
        }
        if !invocation.risks.is_empty() && invocation.remembered != Remembered::Line {
            invocation.remembered = Remembered::Words;
        }
        switches
    }

    fn config(&self, key: &str) -> Option<Vec<String>> {
        let values = self.disk.git().config(self.checkout.as_ref()?, key);
        values.inspect_err(|error| tracing::warn!(%error, "git's configuration is unknown")).ok()
    }

    fn refs(&self) -> Option<&[String]> {
        let read = || match &self.checkout {
            Some(checkout) => self.disk.git().refs(checkout).ok(),
            None => self.folder.as_ref().map(|_| Vec::new()),
        };
        self.refs.get_or_init(read).as_deref()
    }

    fn has_ref(&self, full_name: &str) -> Option<bool> {
        Some(self.refs()?.iter().any(|it| it == full_name))
    }

    /// Whether `name` is short for a ref, as `origin/main` is. See gitrevisions(7).
    fn is_ref(&self, name: &str) -> bool {
        let starts = ["", "refs/", "refs/tags/", "refs/heads/", "refs/remotes/"];
        name == "HEAD" || starts.iter().any(|start| self.has_ref(&format!("{start}{name}")) == Some(true))
    }

    fn head(&self) -> Option<Head> {
        let checkout = self.checkout.as_ref()?;
        if !self.changes.has_switched {
            return self.disk.git().head(checkout).ok();
        }
        let latest =
            self.changes.last_switch.as_ref().filter(|it| Some(*it) == self.switched && it.top == checkout.top);
        latest.map(|it| Head::Branch(it.name.clone()))
    }

    fn branch(&self) -> Option<String> {
        match self.head()? {
            Head::Branch(name) => Some(name),
            Head::Detached => None,
        }
    }

    /// Records a switch, and says whether its branch is known.
    fn switch(&mut self, to: Option<&str>, creates: bool) -> bool {
        // For a name that only a remote has, git makes a local branch.
        let is_on_remote = |name: &str| {
            let names = self.refs().unwrap_or_default().iter();
            names.filter_map(|it| it.strip_prefix("refs/remotes/")?.split_once('/')).any(|(_, it)| it == name)
        };
        let is_branch = |name: &&str| {
            creates
                || self.has_ref(&format!("refs/heads/{name}")) == Some(true)
                || (!self.is_ref(name) && is_on_remote(name))
        };
        let name = to.filter(is_branch).filter(|name| !name.contains('@')).map(str::to_owned);
        let top = self.checkout.as_ref().map(|checkout| checkout.top.clone());
        self.changes.has_switched = true;
        self.changes.last_switch = top.zip(name).map(|(top, name)| SwitchedBranch { top, name });
        self.changes.last_switch.is_some()
    }

    /// The top level, unless the configuration puts the working tree elsewhere.
    fn top(&self) -> Option<&Path> {
        let Checkout { top, git_folder, .. } = self.checkout.as_ref()?;
        let is_top = |folder: &String| self.disk.resolve(&git_folder.join(folder)).is_ok_and(|it| it == *top);
        self.config("core.worktree")?.iter().all(is_top).then_some(top)
    }

    /// Outside a repository git prints no names, so any listing of them is right.
    fn is_at_top(&self) -> bool {
        self.folder.is_some() && (self.checkout.is_none() || self.top() == self.folder.as_deref())
    }

    fn printed(&self, fact: &GitFact) -> Option<Output> {
        let path = |path: &Path| Some(Output::Text(Word::known(path.to_str()?)));
        match fact {
            GitFact::TopLevel => path(self.top()?),
            GitFact::GitFolder { is_absolute } => {
                let git_folder = &self.checkout.as_ref()?.git_folder;
                let is_here = !is_absolute && *git_folder == self.folder.as_ref()?.join(".git");
                path(if is_here { Path::new(".git") } else { git_folder })
            }
            GitFact::Branch { if_detached } => match self.head() {
                Some(Head::Branch(name)) => Some(Output::Text(Word::known(name))),
                Some(Head::Detached) => Some(Output::Text(Word::known(*if_detached))),
                None => self.printed(&GitFact::RefName),
            },
            // A remote can send a tag such as `--output=x`, which a later command would take for an option.
            GitFact::RefName => {
                (!self.refs().unwrap_or_default().iter().any(|name| name.contains("/-"))).then_some(Output::RefName)
            }
            GitFact::Hashes(revisions) => {
                let is_revision = |revision: &String| {
                    let (name, steps) = revision.split_at(revision.find(['~', '^']).unwrap_or(revision.len()));
                    steps.chars().all(|it| matches!(it, '~' | '^' | '0'..='9')) && self.is_ref(name)
                };
                revisions.iter().all(is_revision).then_some(Output::Number)
            }
        }
    }

    /// Whether git takes the one operand of `git checkout` for a path. A ref of that name comes first.
    fn is_path(&self, word: &Word) -> Option<bool> {
        let Some(text) = word.literal() else {
            return if word.names.is_some() {
                Some(true)
            } else {
                (word.uncertainty <= Uncertainty::Name).then_some(false)
            };
        };
        if text.starts_with(':') || Pathspec::parse(word).is_pattern() || text.split('/').any(|it| it.starts_with('.'))
        {
            return Some(true);
        }
        let Some(folder) = &self.folder else {
            // With no view of the disk, only an extension sets a file apart from a branch.
            let is_number = |extension: &OsStr| extension.as_encoded_bytes().iter().all(u8::is_ascii_digit);
            return Path::new(text).extension().is_none_or(is_number).then_some(false);
        };
        Some(self.disk.exists(&folder.join(text)) && !self.is_ref(text))
    }

    /// The push written out, once for each branch that it updates without naming it. On `main`, `git push -u` gives
    /// `git push -u origin main`, which is what a rule on that branch looks for.
    fn explicit_pushes(&self, push: &Push) -> Vec<Vec<Word>> {
        let branch = self.branch();
        let remote = push.remote.clone().unwrap_or_else(|| self.default_remote(branch.as_deref()));
        let mut refspecs = push.refspecs.clone();
        if refspecs.is_empty() {
            refspecs = match push.scope {
                PushScope::Configured => self.default_refspecs(&remote),
                PushScope::AllBranches => vec![Word::known(":")],
                PushScope::OnlyTags => Vec::new(),
            };
        }
        let follows_upstream = self.config("push.default").is_some_and(|it| is_any_of(&it, &["upstream", "tracking"]));
        let mut targets = Vec::new();
        for refspec in refspecs.iter().take(MAX_BRANCHES) {
            let name = match refspec.text.trim_start_matches('+') {
                text if text == ":" || text.contains('*') => {
                    targets.extend(self.all_branches());
                    continue;
                }
                "HEAD" | "@" if self.head() == Some(Head::Detached) => continue,
                "HEAD" | "@" => branch.clone().map_or_else(any_branch, Word::known),
                text => derived(refspec, pushed_branch(text)),
            };
            if follows_upstream && !refspec.text.contains(':') {
                let upstream = self.config(&format!("branch.{}.merge", name.text)).unwrap_or_default();
                targets.extend(upstream.iter().map(|it| Word::known(pushed_branch(it))));
            }
            targets.push(name);
        }
        targets.extend((refspecs.len() > MAX_BRANCHES).then(any_branch));
        // A refspec or `--mirror` from the configuration may force the push.
        targets.extend(refspecs.into_iter().filter(|it| it.text.len() > 1 && it.text.starts_with(['+', ':', '-'])));
        targets.retain(|target| !push.refspecs.contains(target));
        let command = |target| [&[Word::known("git")], &push.other_words[..], &[remote.clone(), target]].concat();
        targets.into_iter().map(command).collect()
    }

    fn default_remote(&self, branch: Option<&str>) -> Word {
        let of_branch = |key| format!("branch.{}.{key}", branch.unwrap_or_default());
        let keys = [of_branch("pushRemote"), "remote.pushDefault".to_owned(), of_branch("remote")];
        Word::known(keys.iter().find_map(|key| self.config(key)?.pop()).unwrap_or_else(|| "origin".to_owned()))
    }

    /// What git pushes to `remote` when it is given no refspec.
    fn default_refspecs(&self, remote: &Word) -> Vec<Word> {
        let setting = |key| self.config(&format!("remote.{}.{key}", remote.text)).unwrap_or_default();
        let refspecs = match setting("push") {
            _ if setting("mirror").iter().any(|it| !["false", "no", "off", "0"].contains(&&**it)) => {
                vec![":".into(), "--mirror".into()]
            }
            configured if !configured.is_empty() => configured,
            _ if self.config("push.default").is_some_and(|it| is_any_of(&it, &["matching"])) => vec![":".into()],
            _ => vec!["HEAD".into()],
        };
        refspecs.into_iter().map(Word::known).collect()
    }

    fn all_branches(&self) -> Vec<Word> {
        let refs = self.refs().filter(|_| self.checkout.is_some() && !self.changes.has_switched);
        let names = refs.map(|it| it.iter().filter_map(|it| it.strip_prefix("refs/heads/")).map(Word::known).collect());
        names.filter(|names: &Vec<_>| names.len() <= MAX_BRANCHES).unwrap_or_else(|| vec![any_branch()])
    }
}

fn any_branch() -> Word {
    Word::unknown(Uncertainty::Name)
}

fn is_any_of(values: &[String], wanted: &[&str]) -> bool {
    values.iter().any(|value| wanted.contains(&value.as_str()))
}

/// The short name of the remote's branch that a refspec updates: `main` for `+HEAD:refs/heads/main`.
pub(super) fn pushed_branch(refspec: &str) -> &str {
    let target = refspec.trim_start_matches('+').rsplit(':').next().unwrap_or_default();
    target.strip_prefix("refs/heads/").or(target.strip_prefix("heads/")).unwrap_or(target)
}

/// What an alias with this text runs: a line of shell after `!`, and otherwise another git command.
pub(super) fn alias(text: &Word, arguments: &[Word]) -> Inner {
    let line = match text.text.strip_prefix('!') {
        Some(line) => derived(text, line),
        None => joined([&Word::known("git"), text], " "),
    };
    // git appends the arguments only if there are any.
    let text = if arguments.is_empty() { line } else { joined([&line, &Word::known("\"$@\"")], " ") };
    Inner::new(Runs::Script { text, parameters: [&[Word::known("git")], arguments].concat() })
}
