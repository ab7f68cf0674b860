//! The input and the result of an analysis.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use toolgate_domain::shell::{ShellCommand, Shells};
use toolgate_domain::{FileSystem, Places, Settings, Tree};

use crate::analysis::usage::{Cause, Usage};

/// Where a line will run.
#[derive(Clone, Copy)]
pub struct AnalysisContext<'a> {
    /// The absolute working folder.
    pub folder: &'a Path,
    /// `HOME` and `TMPDIR`.
    pub places: &'a Places,
    /// The user's own programs and wrappers.
    pub settings: &'a Settings,
    /// The programs that the host's shell replaces, each with the one that runs instead.
    pub replaced_programs: &'a [(&'a str, &'a str)],
    /// For globs, `cd`, and words that may name files.
    pub disk: &'a dyn FileSystem,
    /// The shells that may run it. The analysis covers what any of them would do.
    pub shells: Shells,
}

/// Everything that a line can do, as far as can be told without running it.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Analysis {
    /// Every command that can run, once for each set of words that it can have.
    pub commands: Vec<Arc<ShellCommand>>,
    /// For each pipeline, the commands of each stage.
    pub pipelines: Vec<Vec<Vec<Arc<ShellCommand>>>>,
    /// Every file that can be touched.
    pub accesses: Vec<Access>,
    /// Every place where the line may run a command that cannot be determined.
    pub unknowns: Vec<UnknownCommand>,
    /// Every variable whose value it can take from the environment.
    pub variables: Vec<VariableRead>,
    /// The limit that the line exceeds, if any. The other fields are then incomplete.
    pub over_limit: Option<String>,
}

/// A part of a line that may run a command which cannot be determined.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct UnknownCommand {
    /// The text as it was typed.
    pub typed: String,
    /// Why it is unknown, such as "its name is computed".
    pub why: Cow<'static, str>,
    /// How to write the line so that it is known.
    pub help: &'static str,
}

/// A use of the environment's values. Testing whether a variable is set is not one.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum VariableRead {
    /// The variable of this name.
    Named(String),
    /// All variables, or one whose name is unknown. The text is what reads them, as it was typed.
    Any(String),
}

/// One use of a file.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Access {
    /// The file or files.
    pub target: Target,
    /// What is done to it.
    pub usage: Usage,
    /// Why it is used.
    pub cause: Cause,
    /// The index in [`Analysis::commands`] of the command that uses it. `None` for a redirect.
    pub command: Option<usize>,
}

/// What an access touches.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Target {
    /// An absolute path, with links and `..` unresolved.
    Path(PathBuf),
    /// A path and, if it is a folder, the files below it.
    Tree(Arc<Tree>),
    /// A path that is not known, as it was typed.
    Unknown(String),
}
