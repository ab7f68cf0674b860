//! What one sandboxed call may use beyond the sandbox's own rights, and how an agent asks for it.

use std::fmt;
use std::path::PathBuf;

use super::{Approval, AskKey, Grant, Lifetime};
use crate::{Direction, surface};

/// The words that start a request for more rights. The shell's `:` does nothing, so the request can stand in front of
/// any command, on any host: `: toolgate request read=.env host=api.example:443; npm run dev`.
pub const REQUEST_WORDS: [&str; 3] = [":", "toolgate", "request"];

/// The surface of the [`AskKey`]s under which approvals remember the sandbox's own questions. No rule is written on it.
const SURFACE: &str = "(sandbox)";

/// One thing that the sandbox would refuse, and that a call is given.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Right {
    /// A resolved file, or a folder with its content.
    Path(PathBuf, Direction),
    /// Connecting to, or listening at, `HOST`, `HOST:PORT` or `unix:PATH`.
    Host(String),
    /// The value of a variable.
    Variable(String),
}

impl Right {
    /// The right that a word of a request names, such as `read=.env`. Its path is left as it was written.
    pub fn from_word(word: &str) -> Option<Self> {
        let (kind, value) = word.split_once('=').filter(|(_, value)| !value.is_empty())?;
        let is_made_of = |others: &str| value.chars().all(|it| it.is_ascii_alphanumeric() || others.contains(it));
        match kind {
            "read" => Some(Self::Path(value.into(), Direction::Read)),
            "write" => Some(Self::Path(value.into(), Direction::Write)),
            "edit" => Some(Self::Path(value.into(), Direction::Both)),
            "host" if value.starts_with("unix:/") => Some(Self::Host(value.to_owned())),
            "host" if is_made_of(".-_:[]") => Some(Self::Host(value.to_ascii_lowercase())),
            "variable" if is_made_of("_") => Some(Self::Variable(value.to_owned())),
            _ => None,
        }
    }

    /// The word of a request that names this right.
    pub fn to_word(&self) -> String {
        match self {
            Self::Path(path, Direction::Read) => format!("read={}", path.display()),
            Self::Path(path, Direction::Write) => format!("write={}", path.display()),
            Self::Path(path, Direction::Both) => format!("edit={}", path.display()),
            Self::Host(host) => format!("host={host}"),
            Self::Variable(name) => format!("variable={name}"),
        }
    }
}

impl fmt::Display for Right {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Path(path, direction) => write!(f, "{} {}", direction.verb(), path.display()),
            Self::Host(host) => write!(f, "connect to {host}"),
            Self::Variable(name) => write!(f, "use ${name}"),
        }
    }
}

impl AskKey {
    /// The key of one of the sandbox's own questions: a [right's word](Right::to_word), or a way of leaving it.
    pub fn of_sandbox(question: impl Into<String>) -> Self {
        Self { surface: SURFACE.to_owned(), pattern: question.into() }
    }

    /// The right that a yes to this ask gives, if it was a request for one.
    pub fn right(&self) -> Option<Right> {
        (self.surface == SURFACE).then(|| Right::from_word(&self.pattern))?
    }
}

impl Approval {
    /// What to record if the user keeps the `offered` approvals for `lifetime`. Only requests for hosts can be kept for
    /// every project, and they then hold for any command. If anything else was asked, that gives nothing.
    pub fn to_keep(offered: &[Self], lifetime: Lifetime) -> Vec<Self> {
        if lifetime != Lifetime::Everywhere {
            return offered.to_vec();
        }
        let for_any_command = |ask: &AskKey| match ask.right()? {
            Right::Host(value) => {
                let grant = Grant::Value { surface: surface::NETWORK.to_owned(), value };
                Some(Self { grant, lifts: vec![ask.clone()] })
            }
            Right::Path(..) | Right::Variable(_) => None,
        };
        let asks = offered.iter().flat_map(|approval| &approval.lifts);
        asks.map(for_any_command).collect::<Option<Vec<_>>>().unwrap_or_default()
    }
}

/// The grant, and whatever it may do that the sandbox would refuse.
impl fmt::Display for Approval {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let of_sandbox = self.lifts.iter().filter(|ask| ask.surface == SURFACE);
        let describe = |ask: &AskKey| ask.right().map_or_else(|| ask.pattern.clone(), |right| right.to_string());
        let extras: Vec<_> = of_sandbox.map(describe).collect();
        match &self.grant {
            grant if extras.is_empty() => grant.fmt(f),
            Grant::Value { .. } => write!(f, "any command may {}", extras.join(", ")),
            // The rights come first, as a long command is cut short.
            grant => write!(f, "may {}: {grant}", extras.join(", ")),
        }
    }
}
