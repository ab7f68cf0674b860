//! An approval, and the commands, files or values that it covers.

use std::fmt;
use std::path::{Path, PathBuf};

use crate::shell::{Remembered, ShellCommand};
use crate::{AccessIntent, Direction, Request, ToolCall, ToolCallContext, normalise};

/// A user's yes that lasts beyond one call.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Approval {
    /// What it covers.
    pub grant: Grant,
    /// The asks that it answered. It overrides no other ask, even for something that it covers.
    pub lifts: Vec<AskKey>,
}

impl Approval {
    /// Makes this approval answer `asks` as well.
    pub fn add_asks(&mut self, asks: impl IntoIterator<Item = AskKey>) {
        for ask in asks {
            if !self.lifts.contains(&ask) {
                self.lifts.push(ask);
            }
        }
    }
}

/// Names one ask: the surface that was consulted, and the pattern that asked (`*` for the fallback).
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct AskKey {
    /// The surface, with its direction.
    pub surface: String,
    /// The pattern as written.
    pub pattern: String,
}

/// How long an approval lasts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Lifetime {
    /// Until the host's session ends.
    Session,
    /// Always, in this project.
    Project,
}

/// What an approval covers. Its text is never a pattern: a folder called `*` grants only itself.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Grant {
    /// Commands that start with these words.
    CommandPrefix(Vec<String>),
    /// The command with exactly these words.
    Command(ExactCommand),
    /// The call with exactly this text.
    Call(ExactCall),
    /// A resolved folder and everything below it.
    Folder(PathBuf, Direction),
    /// One resolved file.
    File(PathBuf, Direction),
    /// One value of a surface: an MCP tool, a skill, a subagent, a web host, or `*` for any other tool.
    Value {
        /// The surface's name, such as `skill`.
        surface: String,
        /// The value, such as the skill's name.
        value: String,
    },
}

/// One command in one place. Elsewhere the same words would remove or run other files.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct ExactCommand {
    /// The program and its arguments.
    pub words: Vec<String>,
    /// The absolute paths that its arguments name.
    pub files: Vec<String>,
    /// The [folder](ToolCallContext::starting_folder) of its call.
    pub folder: PathBuf,
    /// Where a `cd` earlier on the line has [led](ShellCommand::entered).
    pub entered: Option<String>,
}

/// One call in one place.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct ExactCall {
    /// Its [text](ToolCall::text).
    pub text: String,
    /// Its [folder](ToolCallContext::starting_folder).
    pub folder: PathBuf,
}

impl ToolCallContext {
    /// The folder in which the call starts. Within the project it is relative to the root, so the root's own is empty.
    pub fn starting_folder(&self) -> PathBuf {
        let folder = match &self.call.request {
            Request::Shell { folder: Some(own), .. } => normalise(&self.folder.join(own)),
            _ => normalise(&self.folder),
        };
        folder.strip_prefix(normalise(&self.session.project_root)).unwrap_or(&folder).to_path_buf()
    }
}

impl ExactCommand {
    /// The absolute paths that a command's arguments name.
    pub(crate) fn files_of(command: &ShellCommand) -> impl Iterator<Item = String> {
        let files = command.arguments.iter().filter_map(|argument| argument.file.as_ref());
        files.map(|file| file.path.components().collect::<PathBuf>().to_string_lossy().into_owned())
    }
}

impl Grant {
    /// What to offer for a resolved path: its folder, but never all of `home` or of a folder above it.
    pub fn for_path(path: &Path, is_folder: bool, direction: Direction, home: &Path) -> Self {
        match if is_folder { Some(path) } else { path.parent() } {
            Some(folder) if !home.starts_with(folder) => Self::Folder(folder.to_path_buf(), direction),
            _ => Self::File(path.to_path_buf(), direction),
        }
    }

    /// Whether this is in force for calls that [start](ToolCallContext::starting_folder) in `starting_folder`.
    pub fn holds_in(&self, starting_folder: &Path) -> bool {
        match self {
            Self::Command(ExactCommand { folder, .. }) | Self::Call(ExactCall { folder, .. }) => {
                folder == starting_folder
            }
            _ => true,
        }
    }

    /// Whether `intent`, a part of `call`, is within this grant, where it [holds](Self::holds_in).
    pub fn covers(&self, call: &ToolCall, intent: &AccessIntent) -> bool {
        match (self, intent) {
            (Self::Call(exact), _) => call.text() == exact.text,
            (_, AccessIntent::Command(command)) if command.hijacked_by.is_some() => false,
            (Self::CommandPrefix(prefix), AccessIntent::Command(command)) => {
                let arguments = command.plain_arguments().map(|argument| argument.word.text.as_str());
                std::iter::once(command.allowed_name()).chain(arguments).take(prefix.len()).eq(prefix)
            }
            (Self::Command(ExactCommand { words, files, entered, .. }), AccessIntent::Command(command)) => {
                // More words may name a file now than when it was approved, since the command may have created one.
                let mut named = ExactCommand::files_of(command);
                command.remembered != Remembered::Line
                    && command.words().eq(words)
                    && command.entered == *entered
                    && files.iter().all(|file| named.any(|it| it == *file))
            }
            // The direction is part of each ask's key.
            (Self::Folder(folder, _), AccessIntent::Path(path)) => {
                path.target.spellings().is_some_and(|path| path.resolved.starts_with(folder))
            }
            (Self::File(file, _), AccessIntent::Path(path)) => {
                path.target.spellings().is_some_and(|path| path.resolved == *file)
            }
            (Self::Value { surface, value }, AccessIntent::Value { surface: asked, values }) => {
                surface == asked && values.first() == Some(value)
            }
            (Self::Value { surface, .. }, AccessIntent::Bookkeeping(tool)) => surface == tool,
            (Self::Value { value, .. }, AccessIntent::Url { host, .. }) => value == host,
            _ => false,
        }
    }
}

impl fmt::Display for Grant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut exactly = |folder: &Path, text: &str| match folder.as_os_str().is_empty() {
            true => write!(f, "exactly: {text}"),
            false => write!(f, "exactly, in {}: {text}", folder.display()),
        };
        match self {
            Self::CommandPrefix(words) => write!(f, "{} *", words.join(" ")),
            Self::Command(ExactCommand { words, folder, entered, .. }) => {
                exactly(entered.as_ref().map_or(folder, Path::new), &words.join(" "))
            }
            Self::Call(call) => exactly(&call.folder, &call.text),
            Self::Folder(folder, direction) => write!(f, "{} {}/*", direction.verb(), folder.display()),
            Self::File(file, direction) => write!(f, "{} {}", direction.verb(), file.display()),
            Self::Value { surface, value } => write!(f, "{surface} {value}"),
        }
    }
}
