//! An approval, and the commands, files or values that it covers.

use std::collections::HashSet;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use sha2::{Digest, Sha256};

use crate::shell::{Remembered, ShellCommand};
use crate::text::{hex, sha256, truncate};
use crate::{AccessIntent, Direction, Request, ToolCall, ToolCallContext, normalise};

/// How much of a call an exact approval keeps for showing.
const MAX_SHOWN_CHARS: usize = 2000;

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
        let mut known: HashSet<_> = self.lifts.iter().cloned().collect();
        self.lifts.extend(asks.into_iter().filter(|ask| known.insert(ask.clone())));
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
    /// Always, in every project. Only a host that a sandboxed command has asked for can be kept so.
    Everywhere,
}

/// What an approval covers. Its text is never a pattern: a folder called `*` grants only itself.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Grant {
    /// Commands that start with these words.
    CommandPrefix(Vec<String>),
    /// Commands that start with certain words, of which one is a secret.
    MaskedPrefix(MaskedPrefix),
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

/// A command prefix with its secrets taken out.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct MaskedPrefix {
    /// The words, masked, which are only for showing.
    pub words: Vec<String>,
    /// The [digest](digest_of_words) of the real words.
    pub digest: String,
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
    /// If the command held a secret, the [digest](digest_of_words) of its real words. `words` are then masked and only
    /// for showing, and `files` are the SHA-256 of each path.
    pub digest: Option<String>,
}

/// One call in one place. Every part of a call may offer this grant, so cloning it copies no text.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct ExactCall {
    /// Its [text](ToolCall::text), which is only for showing: it may be masked or cut short.
    pub text: Arc<str>,
    /// The SHA-256 of its whole text.
    pub digest: Arc<str>,
    /// Its [folder](ToolCallContext::starting_folder).
    pub folder: PathBuf,
}

impl ExactCall {
    /// The call with this whole text.
    pub fn new(text: &str, folder: PathBuf) -> Self {
        Self { text: truncate(text, MAX_SHOWN_CHARS).into(), digest: sha256(text.as_bytes()).into(), folder }
    }
}

/// A SHA-256 by which a list of words can be recognised without keeping it.
pub fn digest_of_words(words: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut digest = Sha256::new();
    for word in words {
        digest.update((word.as_ref().len() as u64).to_le_bytes());
        digest.update(word.as_ref());
    }
    hex(&digest.finalize())
}

/// The words of `command` that a prefix is compared with.
pub(super) fn prefix_words(command: &ShellCommand) -> impl Iterator<Item = &str> {
    let arguments = command.plain_arguments().map(|argument| argument.word.text.as_str());
    std::iter::once(command.allowed_name()).chain(arguments)
}

impl ToolCallContext {
    /// The grant for exactly this call. Its text is hashed only the first time.
    pub fn as_exact(&self) -> ExactCall {
        let (text, digest) = self.exact_text.get_or_init(|| {
            let ExactCall { text, digest, .. } = ExactCall::new(&self.call.text(), PathBuf::new());
            (text, digest)
        });
        ExactCall { text: Arc::clone(text), digest: Arc::clone(digest), folder: self.starting_folder() }
    }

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

    fn covers(&self, command: &ShellCommand) -> bool {
        let has_same_words = match &self.digest {
            Some(digest) => digest_of_words(command.words()) == *digest,
            None => command.words().eq(&self.words),
        };
        let as_stored = |file: String| if self.digest.is_some() { sha256(file.as_bytes()) } else { file };
        // More words may name a file now than when it was approved, since the command may have created one.
        let mut named = Self::files_of(command).map(as_stored);
        has_same_words
            && command.remembered != Remembered::Line
            && command.entered == self.entered
            && self.files.iter().all(|file| named.any(|it| it == *file))
    }
}

impl Grant {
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
            (Self::Call(exact), _) => sha256(call.text().as_bytes()) == *exact.digest,
            (_, AccessIntent::Command(command)) if command.hijacked_by.is_some() => false,
            (Self::CommandPrefix(prefix), AccessIntent::Command(command)) => {
                prefix_words(command).take(prefix.len()).eq(prefix)
            }
            (Self::MaskedPrefix(prefix), AccessIntent::Command(command)) => {
                digest_of_words(prefix_words(command).take(prefix.words.len())) == prefix.digest
            }
            (Self::Command(exact), AccessIntent::Command(command)) => exact.covers(command),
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
            Self::CommandPrefix(words) | Self::MaskedPrefix(MaskedPrefix { words, .. }) => {
                write!(f, "{} *", words.join(" "))
            }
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
