//! What a git command does that depends on the state of its repository.
//!
//! Scanners see only words, so they leave these questions on the invocation. `git_state` answers them once the
//! command's folder is known.

use toolgate_domain::shell::{Risk, Word};

/// One question about the repository in which a command runs.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum GitQuery {
    /// Which branches does this push update?
    Push(Push),
    /// Is this word of `git checkout WORD` a branch to switch to, or a path to overwrite?
    BranchOrPath(Word),
    /// The command moves this branch by force, so the risk applies if the branch exists.
    ResetsBranch { name: Word, spares_current: bool, risk: Risk },
    /// The command checks out this branch, or one that is not known.
    Switches { to: Option<String>, creates: bool },
    /// The command may create a repository or a worktree.
    CreatesRepository,
    /// An option such as `--git-dir` names another repository than the one in the working folder.
    OtherRepository,
    /// Is this subcommand an alias? It is followed by `arguments`.
    Alias { name: String, arguments: Vec<Word> },
}

/// The parts of `git push OPTIONS REMOTE REFSPECS`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Push {
    /// Every word that is no operand, `push` included.
    pub(super) other_words: Vec<Word>,
    pub(super) remote: Option<Word>,
    pub(super) refspecs: Vec<Word>,
    pub(super) scope: PushScope,
}

/// What a push sends if it has no refspec.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum PushScope {
    /// What the configuration says, which is usually the current branch.
    Configured,
    AllBranches,
    OnlyTags,
}

/// A fact that a command prints.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum GitFact {
    TopLevel,
    /// The git folder. Unless it must be absolute, it is `.git` at the top level.
    GitFolder {
        is_absolute: bool,
    },
    /// The current branch, or this text if there is none.
    Branch {
        if_detached: &'static str,
    },
    /// The name of one branch or tag.
    RefName,
    /// The hashes of these revisions. git prints a word that is no revision unchanged.
    Hashes(Vec<String>),
}
