//! What the hosts' payloads share, and what a host's module makes of one.

use std::borrow::Cow;
use std::path::PathBuf;

use serde::Deserialize;
use serde_json::value::RawValue;
use toolgate_domain::{CallFacts, Host, Outcome, Places, ToolCall};

/// One event, as it arrives on standard input.
#[derive(Debug, Deserialize)]
pub(super) struct Payload<'a> {
    pub hook_event_name: String,
    pub session_id: Option<String>,
    pub cwd: Option<PathBuf>,
    pub agent_type: Option<String>,
    pub tool_use_id: Option<String>,
    tool_name: Option<String>,
    #[serde(borrow)]
    tool_input: Option<&'a RawValue>,
    /// Claude Code's name of a typed slash command.
    pub command_name: Option<String>,
    /// What the user typed.
    #[serde(borrow)]
    pub prompt: Option<&'a RawValue>,
    /// Claude Code's server of an MCP tool.
    pub mcp_server: Option<McpServer>,
    /// Gemini CLI's names of an MCP tool.
    pub mcp_context: Option<McpContext>,
}

#[derive(Debug, Deserialize)]
pub(super) struct McpServer {
    pub name: String,
}

#[derive(Debug, Deserialize)]
pub(super) struct McpContext {
    pub server_name: String,
    pub tool_name: String,
}

/// Why a hook could not answer. The call is blocked.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub(super) struct Failure(pub String);

impl<'a> Payload<'a> {
    pub(super) fn parse(bytes: &'a [u8]) -> Result<Self, Failure> {
        let text = str::from_utf8(bytes).map_err(|error| Failure(format!("the payload is not UTF-8: {error}")))?;
        serde_json::from_str(text).map_err(|error| Failure(format!("the payload cannot be read: {error}")))
    }

    /// The tool's name and input.
    pub(super) fn tool(&self) -> Result<(&str, &'a RawValue), Failure> {
        let name = self.tool_name.as_deref().filter(|name| !name.is_empty());
        let name = name.ok_or_else(|| Failure("the payload has no `tool_name`".to_owned()))?;
        Ok((name, self.tool_input.unwrap_or(RawValue::NULL)))
    }

    pub(super) fn facts(&self, project_root: &std::path::Path) -> CallFacts {
        CallFacts {
            id: self.tool_use_id.clone(),
            agent: self.agent_type.clone().filter(|agent| !agent.is_empty()),
            folder: self.cwd.as_ref().map(|folder| project_root.join(folder)),
            forwarded_from: None,
        }
    }

    /// What an event comes to that the host's module does not handle.
    pub(super) fn unhandled(&self) -> Result<Event<'a>, Failure> {
        match self.hook_event_name.as_str() {
            "SessionEnd" => Ok(Event::SessionEnd),
            // Silence would let a hook that is registered with the wrong host pass every call.
            event @ ("PreToolUse" | "BeforeTool") => {
                Err(Failure(format!("{event} is another host's event; run `toolgate install` again")))
            }
            _ => Ok(Event::Unjudged),
        }
    }
}

/// What a host wants of toolgate.
#[derive(Debug)]
pub(super) enum Event<'a> {
    /// A tool is about to run.
    Call(HostCall<'a>),
    /// The host is about to ask the user about a call that toolgate has already let pass.
    HostPrompt(ToolCall),
    /// The user typed the names of these skills.
    TypedSkills(Vec<String>),
    SessionEnd,
    Unjudged,
}

/// A call, with what its host's hook needs besides.
#[derive(Debug)]
pub(super) struct HostCall<'a> {
    pub call: ToolCall,
    /// All of its input, judged or not.
    pub input: Cow<'a, RawValue>,
    /// Whether the host's own prompt must stay, whatever the policy allows.
    pub keeps_host_prompt: bool,
    /// Whether the host will send the call again under another name before it runs.
    pub comes_again: bool,
    /// The folder that it first changes to, from the payload's own.
    pub subfolder: Option<PathBuf>,
}

impl<'a> HostCall<'a> {
    pub(super) fn new(call: ToolCall, input: &'a RawValue) -> Self {
        Self { call, input: Cow::Borrowed(input), keeps_host_prompt: false, comes_again: false, subfolder: None }
    }
}

/// One host's way of speaking.
pub(super) trait Dialect {
    fn host(&self) -> Host;

    /// The folder in which the agent was started, unless that is the hook's own.
    fn project_root(&self, payload: &Payload<'_>) -> Option<PathBuf>;

    fn event<'a>(&self, payload: &Payload<'a>, places: &Places) -> Result<Event<'a>, Failure>;

    /// Whether an ask is certain to be shown to a person or refused.
    fn has_dialog(&self) -> bool;

    /// What to print for the outcome of a call. `None` is no opinion.
    fn answer(&self, outcome: &Outcome) -> Option<serde_json::Value>;
}

/// The folder that an environment variable names.
pub(super) fn folder_in(variable: &str) -> Option<PathBuf> {
    std::env::var_os(variable).map(PathBuf::from).filter(|folder| folder.is_absolute())
}
