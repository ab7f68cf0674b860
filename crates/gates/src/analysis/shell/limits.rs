//! Limits on the analysis of one line. Each is far above real use, and bounds time, memory or stack.

use std::fmt;

/// Bytes in a line.
pub(crate) const MAX_LENGTH: usize = 4 << 20;
/// Quotes, substitutions and compound commands inside each other. Functions and nested shells count too.
pub(crate) const MAX_NESTING: usize = 40;
/// Words from the braces or the glob of one word.
pub(crate) const MAX_EXPANSION: usize = 20_000;
/// Bytes in a variable. A longer value is unknown.
pub(crate) const MAX_VALUE: usize = 64 << 10;
/// Abstract states that are kept apart. Any more are widened.
pub(crate) const MAX_STATES: usize = 32;
/// Steps for a whole line. A step is about one word, one folder entry, or [`BYTES_PER_STEP`] of text.
const MAX_STEPS: usize = 400_000;
const BYTES_PER_STEP: usize = 64;
/// What it costs to describe and judge one command, besides its words.
pub(crate) const COMMAND_STEPS: usize = 4;

/// A limit that a line exceeds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Limit {
    Length,
    Nesting,
    Braces,
    Glob,
    States,
    Steps,
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Length => write!(f, "the command is longer than {} MiB", MAX_LENGTH >> 20),
            Self::Nesting => write!(f, "the command nests more than {MAX_NESTING} levels deep"),
            Self::Braces => write!(f, "braces expand to more than {MAX_EXPANSION} words"),
            Self::Glob => write!(f, "a glob matches more than {MAX_EXPANSION} files"),
            Self::States => write!(f, "the shell can be set up in more than {MAX_STATES} ways"),
            Self::Steps => write!(f, "following the command takes more than {MAX_STEPS} steps"),
        }
    }
}

/// The work done for a line so far. Once a limit is exceeded every request fails, so the analysis unwinds.
#[derive(Default)]
pub(crate) struct Budget {
    steps: usize,
    depth: usize,
    pub(crate) exceeded: Option<Limit>,
}

impl Budget {
    pub(crate) fn exceed(&mut self, limit: Limit) {
        self.exceeded.get_or_insert(limit);
    }

    /// Counts `steps`, and returns whether the analysis may continue.
    pub(crate) fn spend(&mut self, steps: usize) -> bool {
        self.steps = self.steps.saturating_add(steps);
        if self.steps > MAX_STEPS {
            self.exceed(Limit::Steps);
        }
        self.exceeded.is_none()
    }

    /// Counts the steps for `bytes` of text, and returns whether the analysis may continue.
    pub(crate) fn spend_text(&mut self, bytes: usize) -> bool {
        self.spend(1 + bytes / BYTES_PER_STEP)
    }

    /// Whether `levels` more levels of nesting are within the limit.
    pub(crate) fn has_room(&mut self, levels: usize) -> bool {
        if self.depth + levels > MAX_NESTING {
            self.exceed(Limit::Nesting);
        }
        self.exceeded.is_none()
    }

    /// Enters one level of nesting. If this returns true, the caller must call [`leave`](Self::leave).
    pub(crate) fn enter(&mut self) -> bool {
        let may = self.has_room(1);
        self.depth += usize::from(may);
        may
    }

    pub(crate) fn leave(&mut self) {
        self.depth -= 1;
    }
}
