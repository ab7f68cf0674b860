//! Constructors for the parts of an [`Invocation`](super::Invocation).

use std::borrow::Cow;

use toolgate_domain::Direction;
use toolgate_domain::shell::{Uncertainty, Word};

use super::path_resolution::PathResolution;
use super::table::Role;
use super::{FileUse, Inner, Runs};
use crate::analysis::usage::{Cause, Usage};

impl FileUse {
    /// A use of `path` in `role`. If the role is not that of a file, the use is a guess.
    pub(super) fn new(path: Word, role: Role) -> Self {
        let (usage, cause) = match role {
            Role::Read | Role::Names | Role::Data | Role::Revision => (Usage::Content(Direction::Read), Cause::Purpose),
            Role::Load => (Usage::Content(Direction::Read), Cause::Loaded),
            Role::Write => (Usage::Content(Direction::Write), Cause::Purpose),
            Role::Edit => (Usage::Content(Direction::Both), Cause::Purpose),
            Role::Output => (Usage::Content(Direction::Write), Cause::WritingOption(Vec::new())),
            Role::Remove => (Usage::Remove, Cause::Purpose),
            Role::Stat | Role::List => (Usage::Metadata, Cause::Purpose),
            Role::Guess | Role::Text | Role::Filter | Role::Folder | Role::Script | Role::Command => {
                (Usage::Content(Direction::Both), Cause::Guess)
            }
        };
        let resolution = if role == Role::List { PathResolution::Listed } else { PathResolution::AsNamed };
        Self { path, argument: None, usage, cause, tree: None, unless_piped: false, resolution }
    }

    /// A use of a file whose name is not known.
    pub(super) fn unknown(role: Role) -> Self {
        Self::new(Word::unknown(Uncertainty::Text), role)
    }

    /// A write that is caused by the option with these spellings.
    pub(super) fn written_by(path: Word, spellings: Vec<Cow<'static, str>>) -> Self {
        Self { cause: Cause::WritingOption(spellings), ..Self::new(path, Role::Output) }
    }

    pub(super) fn at(self, argument: Option<usize>) -> Self {
        Self { argument, ..self }
    }

    pub(super) fn with_resolution(self, resolution: PathResolution) -> Self {
        Self { resolution, ..self }
    }
}

impl Inner {
    /// An inner command that is judged like any other, and gets no variables or input from the outer one.
    pub(super) fn new(runs: Runs) -> Self {
        Self {
            runs,
            in_runner: false,
            is_meant: false,
            environment: Vec::new(),
            feed: None,
            elsewhere: false,
            remote: false,
        }
    }

    /// The command that the outer one is an alias of, such as `npm install` for `npm i`.
    pub(super) fn meant(words: Vec<Word>) -> Self {
        Self { in_runner: true, is_meant: true, ..Self::new(Runs::Words(words)) }
    }

    /// A line of shell without parameters.
    pub(super) fn script(text: Word) -> Self {
        Self::new(Runs::Script { text, parameters: Vec::new() })
    }
}
