//! A rule, and where it was written.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use super::{Decision, Layer};

/// Where a rule was written.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Origin {
    /// The layer of its file. A preset, or any extended file, has the layer of the file that extends it.
    pub layer: Layer,
    /// The path of its file. A preset has none, nor has a policy that is written in code.
    pub file: Option<Arc<Path>>,
    /// The name of the built-in preset that holds it.
    pub preset: Option<&'static str>,
    /// Its line, counted from 1.
    pub line: u32,
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.file, self.preset) {
            (Some(file), _) => write!(f, "{}:{}", file.display(), self.line),
            (None, Some(preset)) => write!(f, "{preset} preset"),
            (None, None) => write!(f, "built-in policy:{}", self.line),
        }
    }
}

/// One pattern on one surface, and what to do when it matches.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Rule {
    /// The surface's key, in lower case. It may hold wildcards.
    pub surface: Arc<str>,
    /// The pattern as written.
    pub pattern: Arc<str>,
    /// What to do.
    pub action: Decision,
    /// What to tell the agent and the user about an ask or a deny.
    pub reason: Option<Arc<str>>,
    /// The milder action for a file that a program only loads and does not print, as `ssh -i` does a key.
    pub on_use: Option<Decision>,
    /// Exceptions: the rule does not apply to whatever matches one of these patterns.
    pub except: Option<Arc<[String]>>,
    /// Where it was written.
    pub origin: Origin,
}

impl Rule {
    /// Whether the pattern is `*`. Any other pattern is specific.
    pub fn is_catch_all(&self) -> bool {
        &*self.pattern == "*"
    }

    /// Whether this is a specific ask or deny.
    pub fn is_restriction(&self) -> bool {
        self.action.restricts() && !self.is_catch_all()
    }

    /// Whether its path pattern matches in any letter case and Unicode form. The restrictions of a preset do, as the disk
    /// may ignore both, and so do a host's, as the host may.
    pub fn ignores_case(&self) -> bool {
        self.is_restriction() && (self.origin.preset.is_some() || self.origin.layer == Layer::Host)
    }

    /// Whether this is a restriction of a built-in preset. A wider rule or approval never overrides one.
    pub fn is_preset_restriction(&self) -> bool {
        self.origin.preset.is_some() && self.is_restriction()
    }

    /// Whether this is a rule of the `secrets` preset that keeps a secret from being shown. toolgate never advises
    /// overriding one.
    pub fn guards_a_secret(&self) -> bool {
        self.origin.preset == Some("secrets") && self.is_restriction() && *self.surface != *crate::surface::PATH_WRITE
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if &*self.surface != crate::surface::FALLBACK {
            write!(f, "{} ", self.surface)?;
        }
        write!(f, "\"{}\": {}", self.pattern, self.action)
    }
}
