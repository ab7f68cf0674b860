//! Past calls, as the review log or a file of calls holds them.

use std::path::PathBuf;
use std::time::SystemTime;

use super::TuningError;
use crate::{CallFacts, Decision, Host, Resolution, ToolCall};

/// A call that was made, or that somebody wants judged, with all that is needed to judge it again.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct PastCall {
    /// The tool and its input.
    pub call: ToolCall,
    /// Its agent and folder.
    pub facts: CallFacts,
    /// The host that sent it.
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

    /// Whether nothing was masked or cut, so that it can be judged again.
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
    /// The call that the entry is about.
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

    /// Whether it only records that a read of the host's own files skipped a gate.
    pub fn is_bypass(&self) -> bool {
        self.resolution == Some(Resolution::InfrastructureAutoAllowed)
    }

    /// Whether a person, or an authorizer that acts for one, said no.
    pub fn is_refusal(&self) -> bool {
        matches!(self.resolution, Some(Resolution::UserDenied | Resolution::AuthorizerDenied))
    }
}

/// One part of a logged call, with the policy's answer at the time.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct RecordedFinding {
    /// What the policy said of this part.
    pub decision: Decision,
    /// The surface whose rules decided.
    pub surface: String,
    /// The command, file or name.
    pub value: String,
    /// The pattern of the rule behind it.
    pub pattern: Option<String>,
    /// A label that similar findings share, such as `run git commit *`. An allow has none.
    pub cause: Option<String>,
}

/// What a call meant for the user when it was made.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Attention {
    /// A rule or an earlier answer settled it.
    None,
    /// toolgate asked.
    Prompted,
    /// It was left to the host, which does not say whether it asked.
    Deferred,
}

/// One event in a [`History`].
#[derive(Debug, Clone, Copy)]
pub enum Past<'a> {
    /// A call was made, and this is what it meant for the user. Each call comes once.
    Call(&'a PastCall, Attention),
    /// Somebody refused a call, which had these findings at the time.
    Refusal(&'a PastCall, &'a [RecordedFinding]),
    /// The sandbox refused these things to a command while it ran.
    SandboxRefusal(&'a PastCall, &'a [RecordedFinding]),
}

/// Past calls, perhaps more than fit in memory.
pub trait History {
    /// Calls `listener` with each event, oldest first. It can be called again for another pass.
    fn for_each(&mut self, listener: &mut dyn FnMut(Past<'_>)) -> Result<(), TuningError>;
}

impl History for Vec<PastCall> {
    fn for_each(&mut self, listener: &mut dyn FnMut(Past<'_>)) -> Result<(), TuningError> {
        self.iter().map(|call| Past::Call(call, Attention::Prompted)).for_each(listener);
        Ok(())
    }
}
