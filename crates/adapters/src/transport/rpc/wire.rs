//! The parameters and results of the protocol's methods.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::value::RawValue;
use serde_json::{Value, json};
use toolgate_domain::{CallFacts, Host, HostContext, Outcome, Places, Skill, Wrapping};

/// Goes up when a change to the protocol would break a client.
pub(super) const PROTOCOL: u32 = 1;
/// The most values in a call's input. Once parsed, a short value takes forty times as much memory as its text.
const MAX_VALUES: usize = 1_000_000;

/// A path that does not depend on the server's own folder.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub(super) struct AbsolutePath(pub PathBuf);

impl<'de> Deserialize<'de> for AbsolutePath {
    fn deserialize<D: Deserializer<'de>>(field: D) -> Result<Self, D::Error> {
        match PathBuf::deserialize(field)? {
            path if path.is_absolute() => Ok(Self(path)),
            path => Err(serde::de::Error::custom(format!("{path:?} is not an absolute path"))),
        }
    }
}

#[derive(Deserialize)]
pub(super) struct OfSession {
    pub session: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Start {
    pub protocol: Option<u32>,
    pub session: String,
    #[serde(default)]
    host: String,
    root: AbsolutePath,
    agent: Option<String>,
    #[serde(default)]
    install_folders: Vec<AbsolutePath>,
    #[serde(default)]
    pub mcp_servers: Vec<String>,
    #[serde(default)]
    pub can_ask: bool,
    pub parent: Option<String>,
    /// Whether the client runs shell calls through the wrapper that their outcome names.
    #[serde(default)]
    can_wrap: bool,
    /// Fingerprints of project policies that the user has been asked about, and would not trust.
    #[serde(default)]
    pub declined: Vec<String>,
}

impl Start {
    pub(super) fn host(&self) -> Host {
        crate::hosts::named(&self.host)
    }

    pub(super) fn root(&self) -> &Path {
        &self.root.0
    }

    pub(super) fn context(&self, places: &Places) -> HostContext {
        let context = crate::hosts::context(self.host(), self.root(), places);
        HostContext {
            wrapping: if self.can_wrap { Wrapping::ByLine } else { context.wrapping.clone() },
            session_id: Some(self.session.clone()),
            agent: self.agent.clone(),
            install_folders: self.install_folders.iter().map(|folder| folder.0.clone()).collect(),
            ..context
        }
    }
}

#[derive(Deserialize)]
pub(super) struct AgentStart {
    pub agent: Option<String>,
    pub tools: Option<Vec<Tool>>,
    #[serde(default)]
    pub skills: Vec<LoadedSkill>,
}

#[derive(Deserialize)]
pub(super) struct Tool {
    pub name: String,
    pub active: Option<bool>,
    /// The configured name of the MCP server that it belongs to.
    pub server: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct LoadedSkill {
    name: String,
    path: AbsolutePath,
}

impl From<LoadedSkill> for Skill {
    fn from(skill: LoadedSkill) -> Self {
        Self { name: skill.name, path: skill.path.0 }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Call {
    pub tool: String,
    #[serde(default = "no_input")]
    pub input: Box<RawValue>,
    pub id: Option<String>,
    pub agent: Option<String>,
    pub cwd: Option<AbsolutePath>,
    /// A file that the tool touches, if its input has it under a name other than `path`.
    pub path: Option<String>,
    /// What to show in a prompt, in place of the input.
    pub preview: Option<String>,
}

fn no_input() -> Box<RawValue> {
    RawValue::NULL.to_owned()
}

impl Call {
    pub(super) fn of(tool: &str, input: &Value) -> Self {
        let input = serde_json::value::to_raw_value(input).unwrap_or_else(|_| no_input());
        Self { tool: tool.to_owned(), input, id: None, agent: None, cwd: None, path: None, preview: None }
    }

    /// The parsed input, or the reason why it cannot be parsed.
    pub(super) fn read_input(&self) -> Result<Value, String> {
        let json = self.input.get();
        if json.len() > MAX_VALUES && count_values(json) > MAX_VALUES {
            return Err(format!("more values than the limit of {MAX_VALUES}"));
        }
        serde_json::from_str(json).map_err(|error| error.to_string())
    }

    pub(super) fn facts(&self) -> CallFacts {
        let folder = self.cwd.clone().map(|folder| folder.0);
        CallFacts { id: self.id.clone(), agent: self.agent.clone(), folder, forwarded_from: None }
    }
}

/// Each value follows a comma or opens a list or an object, so an empty one of those counts twice.
fn count_values(json: &str) -> usize {
    let (mut bytes, mut is_in_string, mut values) = (json.bytes(), false, 0);
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => _ = bytes.next(),
            b'"' => is_in_string = !is_in_string,
            b',' | b'[' | b'{' if !is_in_string => values += 1,
            _ => {}
        }
    }
    values
}

#[derive(Deserialize)]
pub(super) struct Input {
    pub text: String,
    pub agent: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct Cancel {
    pub id: Value,
}

#[derive(Deserialize)]
pub(super) struct Draw {
    pub prompt: usize,
    pub columns: usize,
    pub rows: usize,
    pub key: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct CheckQuery {
    pub surface: String,
    pub value: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct ToolQuery {
    pub tool: String,
}

pub(super) fn outcome(outcome: Outcome, places: &Places) -> Value {
    match outcome {
        Outcome::Allow { explicitly_allowed } => json!({ "outcome": "allow", "vouched": explicitly_allowed }),
        Outcome::Defer => json!({ "outcome": "defer" }),
        Outcome::Ask(reason) => json!({ "outcome": "ask", "reason": reason }),
        Outcome::Block { reason, stop } => json!({ "outcome": "block", "reason": reason, "stop": stop }),
        Outcome::Wrapped { ticket, is_sandboxed, outcome } => {
            let mut result = self::outcome(*outcome, places);
            let program = places.binary.as_deref().map_or("toolgate".into(), Path::to_string_lossy);
            result["sandboxed"] = json!(is_sandboxed);
            let wrapper = [&program, "exec", "--ticket", &ticket].map(str::to_owned);
            result["wrapper"] = wrapper.into_iter().chain(crate::pins::to_pass_on(places)).collect();
            result["ticket"] = json!(ticket);
            result
        }
    }
}
