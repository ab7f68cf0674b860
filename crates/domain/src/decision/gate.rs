use crate::{AccessIntent, FileSystemError};

/// The gates, in the order in which they report.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Gate {
    /// Reading a file of a skill meets that skill's rule.
    SkillRead,
    /// What every file access meets, self-protection included.
    Path,
    /// The project's boundary.
    ExternalDirectory,
    /// The tool's own surface.
    Tool,
    /// `/skill:name`, typed by the user.
    SkillInput,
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
        }
    }
}

/// What a gate makes of one part of a call.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum GateResult {
    /// The gate has nothing to say.
    NotApplicable,
    /// The gate lets it pass without consulting the policy.
    Bypass(Bypass),
    /// The policy is to be consulted.
    Check(GateDescriptor),
}

/// A read of the host's own files, which the boundary lets pass.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Bypass {
    /// The surface that was not consulted.
    pub surface: &'static str,
    /// What passed.
    pub value: String,
    /// Whether it gets an entry in the review log.
    pub logged: bool,
    /// Whether it gets a decision event.
    pub emitted: bool,
}

/// What to check, and what to say about it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct GateDescriptor {
    /// Who wants to know.
    pub gate: Gate,
    /// The question for the policy.
    pub intent: AccessIntent,
    /// The command, file or name in question, as people know it.
    pub value: String,
    /// More about it: why it is unknown, or how to leave a file out.
    pub note: Option<String>,
    /// What a standing yes would cover. A gate offers one for a path; the runner settles it once it has the check.
    pub grant: Option<crate::Grant>,
}

impl GateDescriptor {
    /// A descriptor with no note, and no offer of the gate's own.
    pub fn new(gate: Gate, intent: AccessIntent, value: impl Into<String>) -> Self {
        Self { gate, intent, value: value.into(), note: None, grant: None }
    }

    /// Adds a note.
    pub fn noting(self, note: impl Into<String>) -> Self {
        Self { note: Some(note.into()), ..self }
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
    /// A fault in toolgate.
    #[error("internal error: {0}")]
    Panic(String),
}
