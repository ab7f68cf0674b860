//! A gate's results for a call, before the policy is consulted.

use super::{Check, Confinement};
use crate::{AccessIntent, Approval, FileSystemError};

/// The gates, in the order in which they report.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Gate {
    /// Applies a skill's rule to reading that skill's files.
    SkillRead,
    /// The rules that apply to every file access, whichever tool makes it, and self-protection.
    Path,
    /// The project's boundary.
    ExternalDirectory,
    /// The tool's own surface.
    Tool,
    /// `/skill:name`, typed by the user.
    SkillInput,
    /// Whether a shell call may leave the sandbox, or use more inside it.
    Sandbox,
}

impl Gate {
    /// The gate's name in output and logs.
    pub fn name(self) -> &'static str {
        match self {
            Self::SkillRead => "skill_read",
            Self::Path => "path",
            Self::ExternalDirectory => "external_directory",
            Self::Tool => "tool",
            Self::SkillInput => "skill_input",
            Self::Sandbox => "sandbox",
        }
    }
}

/// A gate's result for one part of a call.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum GateResult {
    /// The gate lets it pass without consulting the policy.
    Bypass(Bypass),
    /// The policy is to be consulted.
    Check(GateDescriptor),
    /// The answer is known without consulting the policy, as for an ask that a subagent's policy made.
    Decided(GateDescriptor, Box<Check>),
    /// Where the shell call runs, if it runs.
    Confine(Confinement),
    /// The approval of every edit in the project, which the call's prompt may offer.
    AllEdits(Approval),
}

/// A read of the host's own files, which the boundary lets pass. It is logged and emitted all the same.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Bypass {
    /// The surface that was not consulted.
    pub surface: &'static str,
    /// The file that was read.
    pub value: String,
}

/// What to check, and what to say about it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct GateDescriptor {
    /// The gate that wants this checked.
    pub gate: Gate,
    /// The question for the policy.
    pub intent: AccessIntent,
    /// The command, file or name in question, as people know it.
    pub value: String,
    /// More about it, such as why it is unknown or where a link leads.
    pub note: Option<String>,
    /// How to write the call so that it need not ask. This is for whoever wrote it, so no dialog shows it.
    pub advice: Option<String>,
    /// What a lasting yes would cover. A gate proposes one only for a path; the runner fills in the rest.
    pub grant: Option<crate::Grant>,
}

impl GateDescriptor {
    /// A descriptor with no note, and no offer of the gate's own.
    pub fn new(gate: Gate, intent: AccessIntent, value: impl Into<String>) -> Self {
        Self { gate, intent, value: value.into(), note: None, advice: None, grant: None }
    }

    /// Adds a note.
    pub fn noting(self, note: impl Into<String>) -> Self {
        Self { note: Some(note.into()), ..self }
    }

    /// Adds advice.
    pub fn advising(self, advice: impl Into<String>) -> Self {
        Self { advice: Some(advice.into()), ..self }
    }
}

impl From<GateDescriptor> for GateResult {
    fn from(descriptor: GateDescriptor) -> Self {
        Self::Check(descriptor)
    }
}

/// Why a call could not be judged. It is blocked.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum GateError {
    /// The disk failed.
    #[error(transparent)]
    FileSystem(#[from] FileSystemError),
    /// A call or a prompt came before the session's start or after its end.
    #[error("the session is not active")]
    NotActive,
    /// The host does not have this tool.
    #[error("the host has no tool named {0:?}")]
    Unregistered(String),
    /// The prompt could not be shown or its answer not read.
    #[error("the prompt failed: {0}")]
    Prompt(String),
    /// The call was to be judged only if that is quick, and it takes a walk through a tree.
    #[error("judging it takes a walk through a tree")]
    NeedsWalk,
    /// Judging took longer than this many seconds.
    #[error("judging took over the limit of {0} s")]
    Timeout(u64),
    /// A bug in toolgate.
    #[error("internal error: {0}")]
    Panic(String),
}
