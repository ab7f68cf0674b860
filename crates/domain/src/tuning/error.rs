//! Why a tuning command cannot go on.

use std::error::Error;
use std::io;
use std::path::PathBuf;

use crate::{Decision, Diagnostic};

/// Why a tuning command cannot go on. Its text is meant for the user.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum TuningError {
    /// A file that the user named cannot be read.
    #[error("cannot read {}: {cause}", path.display())]
    Unreadable {
        /// The file, as the user named it.
        path: PathBuf,
        /// The system's error.
        cause: io::Error,
    },
    /// A file that the user named does not exist.
    #[error("cannot read {}: there is no such file", .0.display())]
    NoSuchFile(PathBuf),
    /// The review log cannot be read.
    #[error("cannot read the review log: {0}")]
    UnreadableLog(io::Error),
    /// A line in a file of calls or tests makes no sense.
    #[error("{}:{line}: {problem}", path.display())]
    BadLine {
        /// The file of calls or tests.
        path: PathBuf,
        /// The line, counted from 1.
        line: u64,
        /// What is wrong with the line.
        problem: String,
    },
    /// A file of tests is empty, and would pass without testing anything.
    #[error("{} has no tests", .0.display())]
    NoTests(PathBuf),
    /// The policy is broken. It would ask about everything, so nothing can be learnt from it.
    #[error(transparent)]
    BrokenPolicy(Diagnostic),
    /// A policy file cannot be edited, or a host's settings cannot be imported.
    #[error(transparent)]
    File(Box<dyn Error + Send + Sync>),
    /// None of the files that would hold a host's settings exists. The text names them.
    #[error("there are no settings in {0}")]
    NoSettings(String),
    /// One person's settings would be copied into a file that a team shares.
    #[error("cannot import {}: it is personal, and a project's policy is shared; import it into your global file", .0.display())]
    PersonalSettings(PathBuf),
    /// A new project file would take the one in this folder, further up, out of force.
    #[error("this project's policy lies in {}; run the command from there", .0.display())]
    PolicyAbove(PathBuf),
    /// An import would leave a call less restricted than the host or the policy had it.
    #[error(
        "the rules cannot be merged into this policy: `{call}` would get {decision} instead of {needed}; import them \
         into a new file with --policy, and merge the two yourself"
    )]
    Unmergeable {
        /// A call that shows it.
        call: String,
        /// What the call would get.
        decision: Decision,
        /// The least that it must get.
        needed: Decision,
    },
    /// `--only` names a rule that was not proposed.
    #[error("there is no rule {number} among the {count} proposed; nothing was added")]
    NoSuchSuggestion {
        /// The number that was given.
        number: usize,
        /// How many rules were proposed.
        count: usize,
    },
    /// A new rule would not do what it says.
    #[error("nothing was added, because {problem}; {help}")]
    UselessRule {
        /// What `lint` would say of the rule.
        problem: String,
        /// What to write instead.
        help: String,
    },
    /// An approval covers something that no pattern can name exactly.
    #[error(
        "no rule can say `{0}`: it names a whole call, a secret, a folder to run in, or text that looks like a wildcard"
    )]
    NoRuleForApproval(String),
}
