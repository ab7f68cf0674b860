use std::path::PathBuf;
use std::time::SystemTime;

use super::TuningError;
use crate::{CallFacts, Decision, Host, Resolution, ToolCall};

/// A call that was made, or that somebody wants judged, with all that is needed to judge it again.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct PastCall {
    /// The call.
    pub call: ToolCall,
    /// Its agent and folder.
    pub facts: CallFacts,
    /// Where it came from.
    pub host: Host,
    /// Its project root.
    pub project: PathBuf,
    /// Whether secrets were taken out of it.
    pub masked: bool,
    /// Whether part of it was too long to keep.
    pub cut: bool,
}

impl PastCall {
    /// A whole call in the root of `project`, from no host in particular.
    pub fn new(call: ToolCall, project: impl Into<PathBuf>) -> Self {
        let facts = CallFacts::default();
        Self { call, facts, host: Host::Other, project: project.into(), masked: false, cut: false }
    }

    /// Whether it is the call as it was made.
    pub fn is_whole(&self) -> bool {
        !self.masked && !self.cut
    }
}

/// One entry of the review log, read back.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Record {
    /// When it was written.
    pub time: SystemTime,
    /// The id that the entries of one call share.
    pub request_id: String,
    /// The call.
    pub past: PastCall,
    /// What the policy said of it.
    pub decision: Decision,
    /// How it was settled, or `None` while it waits for an answer.
    pub resolution: Option<Resolution>,
    /// Whether an earlier entry said that this call was waiting.
    pub waited: bool,
    /// Each gate's decision, strictest first.
    pub findings: Vec<RecordedFinding>,
    /// The reason for a no, or the error.
    pub detail: Option<String>,
}

impl Record {
    /// The decision as its host took it: where there is nothing to defer to, a defer is an ask.
    pub fn outcome(&self) -> Decision {
        if self.past.host.can_defer() { self.decision } else { self.decision.without_host() }
    }

    /// Whether this is the one entry by which its call is counted: the first that is not a bypass.
    pub fn opens_call(&self) -> bool {
        !self.waited && !self.is_bypass() && self.resolution != Some(Resolution::SandboxRefused)
    }

    /// Whether it only notes that a gate let something pass.
    pub fn is_bypass(&self) -> bool {
        self.resolution == Some(Resolution::InfrastructureAutoAllowed)
    }

    /// Whether a person, or a judge that acts for one, said no.
    pub fn is_refusal(&self) -> bool {
        matches!(self.resolution, Some(Resolution::UserDenied | Resolution::AuthorizerDenied))
    }
}

/// One part of a logged call, with the policy's answer at the time.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct RecordedFinding {
    /// The answer.
    pub decision: Decision,
    /// The surface that gave it.
    pub surface: String,
    /// The command, file or name.
    pub value: String,
    /// The pattern of the rule behind it.
    pub pattern: Option<String>,
    /// What it has in common with others of its kind, such as `git commit *`. Only an ask or a deny has one.
    pub cause: Option<String>,
}

/// One thing that a [`History`] has to tell.
#[derive(Debug, Clone, Copy)]
pub enum Past<'a> {
    /// A call was made. Each is told once.
    Call(&'a PastCall),
    /// Somebody said no to a call, of which these parts were found at the time.
    Refusal(&'a PastCall, &'a [RecordedFinding]),
    /// The sandbox refused these things to a command while it ran.
    SandboxRefusal(&'a PastCall, &'a [RecordedFinding]),
}

/// Past calls, perhaps more than memory holds.
pub trait History {
    /// Tells all of it, from the start.
    fn for_each(&mut self, listener: &mut dyn FnMut(Past<'_>)) -> Result<(), TuningError>;
}

impl History for Vec<PastCall> {
    fn for_each(&mut self, listener: &mut dyn FnMut(Past<'_>)) -> Result<(), TuningError> {
        self.iter().map(Past::Call).for_each(listener);
        Ok(())
    }
}
