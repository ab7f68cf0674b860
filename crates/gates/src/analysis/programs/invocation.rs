//! The result of analysing one program's words, which the shell interpreter then acts on.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use toolgate_domain::shell::{ArgumentKind, OptionUse, Remembered, Risk, RuleRequirement, Word};
use toolgate_domain::{Direction, FileSystem, Tree};

use super::git_query::{GitFact, GitQuery};
use super::path_resolution::PathResolution;
use crate::analysis::usage::{Cause, Usage};

/// What one program does with one list of words. Paths are still words, which the interpreter resolves.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Invocation {
    /// What each word after the program is taken for.
    pub(crate) kinds: Vec<ArgumentKind>,
    pub(crate) options: Vec<OptionUse>,
    /// Other spellings of the command, which restrictions see. Nothing more is run or touched for them.
    pub(crate) respellings: Vec<Vec<Word>>,
    pub(crate) requirement: RuleRequirement,
    pub(crate) remembered: Remembered,
    /// The option that would make something else run under this name, such as `-c core.pager`.
    pub(crate) hijacked_by: Option<String>,
    /// Folders that it enters first, in order, as with `git -C`. Its files and inner commands start from there.
    pub(crate) enters: Vec<Word>,
    /// How it uses its working folder. `None` if not at all, as for `echo`.
    pub(crate) folder_use: Option<Direction>,
    pub(crate) files: Vec<FileUse>,
    pub(crate) inner: Vec<Inner>,
    /// If it may run a command that cannot be determined, the reason.
    pub(crate) unknown: Option<Cow<'static, str>>,
    pub(crate) output: Output,
    pub(crate) risks: Vec<Risk>,
    /// What is still to be looked up in the command's git repository.
    pub(crate) git_queries: Vec<GitQuery>,
    /// The hosts that its words tell it to contact, in lower case and without a port.
    pub(crate) hosts: Vec<Word>,
    /// The variables that its inline code takes from the environment. An unknown word stands for all of them.
    pub(super) variables_in_code: Vec<Word>,
    /// What it takes its standard input for, if that is more than data.
    pub(super) input_language: Option<InputLanguage>,
}

/// A language in which a program is told what to do on its standard input.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum InputLanguage {
    /// That of an interpreter other than a shell.
    Code,
    Sql,
}

/// A word, or part of one, that a program takes as a path.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct FileUse {
    pub(crate) path: Word,
    /// Its index among the words after the program, if it is a whole word.
    pub(crate) argument: Option<usize>,
    pub(crate) usage: Usage,
    /// A [`Cause::Guess`] counts only if it names something on disk or is shaped like a path.
    pub(crate) cause: Cause,
    /// For a recursive use, which files below it are reached. The tree's root is not filled in.
    pub(crate) tree: Option<Tree>,
    /// Whether a pipe or a file on standard input is read in its place, as by `rg` without a path.
    pub(crate) unless_piped: bool,
    /// How a known path leads to the file: see [`FileUse::place`].
    pub(super) resolution: PathResolution,
}

impl FileUse {
    /// The absolute paths that a known `path` stands for when the program runs in `folder`, and what is done to each.
    pub(crate) fn place(&self, folder: &Path, home: &Path, disk: &dyn FileSystem) -> Vec<(PathBuf, Usage)> {
        self.resolution.resolve(&self.path.text, self.usage, folder, home, disk)
    }

    /// A file that the shell itself uses.
    pub(crate) fn named(path: Word, usage: Usage, cause: Cause) -> Self {
        Self {
            path,
            argument: None,
            usage,
            cause,
            tree: None,
            unless_piped: false,
            resolution: PathResolution::AsNamed,
        }
    }
}

/// A command that a program runs, such as `rm x` in `sudo rm x`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Inner {
    pub(crate) runs: Runs,
    /// Inside a runner, commands meet only specific asks and denies.
    pub(crate) in_runner: bool,
    /// Whether the outer command is an alias of it, as `npm i` is of `npm install`.
    pub(crate) is_meant: bool,
    /// Variables that it is given, as by `env`.
    pub(crate) environment: Vec<(String, Word)>,
    /// The source of its further arguments, under `xargs` or `find -exec`.
    pub(crate) feed: Option<Feed>,
    /// Whether it runs in a folder that is not known, as with `find -execdir`.
    pub(crate) elsewhere: bool,
    /// Whether it runs on another machine or in a container, so that its files are not this disk's.
    pub(crate) remote: bool,
}

/// The form in which an inner command is given.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Runs {
    /// A program and its arguments.
    Words(Vec<Word>),
    /// Shell text, in a new shell, with `$0`, `$1` and so on.
    Script { text: Word, parameters: Vec<Word> },
    /// Shell text from standard input.
    Input,
}

/// The arguments that a program such as `xargs` adds to its inner command.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Feed {
    /// The names that are fed, or `None` for the items on standard input.
    pub(crate) names: Option<Vec<Listing>>,
    /// The text that each replaces, such as `{}`. Without one they are appended.
    pub(crate) placeholder: Option<String>,
}

/// The names of the files of a tree.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Listing {
    pub(crate) root: Word,
    /// The tree's root is not filled in.
    pub(crate) tree: Tree,
    /// Whether the names come without the root before them, as from `ls DIR`.
    pub(crate) bare: bool,
}

/// What a program prints, for substitutions and `xargs`.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) enum Output {
    #[default]
    Unknown,
    /// Names of files.
    Names(Vec<Listing>),
    /// Some of the lines of its standard input, unchanged, as from `head`, `sort` or `grep`.
    InputLines,
    /// The numbers on its standard input, if that is what it holds.
    InputNumbers,
    /// Names of files, from the top level of the repository.
    NamesFromTop(Vec<Listing>),
    /// Something that is still to be looked up in the repository.
    Git(GitFact),
    /// The name of one git branch or tag.
    RefName,
    /// This text and a newline.
    Text(Word),
    /// One number.
    Number,
}
