//! Speaks to toolgate as each host does, and holds each answer to the form that the host accepts.

use std::process::Command;

use serde_json::{Value, json};

use crate::common::{Ran, Sandbox, run};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Host {
    Pi,
    Claude,
    Codex,
    Gemini,
    OpenCode,
}

impl Host {
    pub(crate) const ALL: [Self; 5] = [Self::Pi, Self::Claude, Self::Codex, Self::Gemini, Self::OpenCode];

    pub(crate) fn name(self) -> &'static str {
        ["pi", "claude", "codex", "gemini", "opencode"][self as usize]
    }
}

pub(crate) const HOOKED: [Host; 3] = [Host::Claude, Host::Codex, Host::Gemini];
pub(crate) const SESSION: &str = "session-1";

/// What a host makes of an answer.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Heard {
    SkipPrompt,
    NoOpinion,
    Dialog(String),
    Blocked(String),
}

/// What an answer comes to on any host.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Effect {
    Passes,
    Asks,
    Denied,
}

impl Heard {
    pub(crate) fn effect(&self) -> Effect {
        match self {
            Self::SkipPrompt | Self::NoOpinion => Effect::Passes,
            Self::Dialog(_) => Effect::Asks,
            Self::Blocked(reason) if reason.starts_with("toolgate needs the user's approval") => Effect::Asks,
            Self::Blocked(reason) if reason.starts_with("toolgate denied") => Effect::Denied,
            Self::Blocked(reason) => panic!("the call was not judged: {reason}"),
        }
    }

    pub(crate) fn reason(&self) -> &str {
        match self {
            Self::Dialog(reason) | Self::Blocked(reason) => reason,
            Self::SkipPrompt | Self::NoOpinion => panic!("the call passed"),
        }
    }

    pub(crate) fn code(&self) -> &str {
        self.reason().split_once("`toolgate approve ").unwrap().1.split_once('`').unwrap().0
    }
}

/// A tool's name and input.
pub(crate) type Call = (&'static str, Value);

pub(crate) fn shell(host: Host, line: &str) -> Call {
    let tool = match host {
        Host::Claude | Host::Codex => "Bash",
        Host::Gemini => "run_shell_command",
        _ => "bash",
    };
    (tool, json!({"command": line}))
}

pub(crate) fn write(host: Host, path: &str, content: &str) -> Call {
    match host {
        Host::Claude => ("Write", json!({"file_path": path, "content": content})),
        Host::Codex => (
            "apply_patch",
            json!({"command": format!("*** Begin Patch\n*** Add File: {path}\n+{content}\n*** End Patch")}),
        ),
        Host::Gemini => ("write_file", json!({"file_path": path, "content": content})),
        Host::OpenCode => ("write", json!({"filePath": path, "content": content})),
        _ => ("write", json!({"path": path, "content": content})),
    }
}

/// The payload of a hooked host's call, made in the project.
pub(crate) fn payload(sandbox: &Sandbox, host: Host, (tool, input): Call) -> Value {
    let event = if host == Host::Gemini { "BeforeTool" } else { "PreToolUse" };
    let mut payload = json!({
        "session_id": SESSION, "cwd": sandbox.project, "hook_event_name": event, "tool_name": tool, "tool_input": input,
    });
    if let Some((server, tool)) = tool.strip_prefix("mcp_").and_then(|name| name.split_once('_'))
        && host == Host::Gemini
    {
        payload["mcp_context"] = json!({"server_name": server, "tool_name": tool});
    }
    payload
}

pub(crate) fn with(mut payload: Value, field: &str, value: impl Into<Value>) -> Value {
    payload[field] = value.into();
    payload
}

/// The hook, as `host` starts it.
pub(crate) fn hook(sandbox: &Sandbox, host: Host) -> Command {
    let mut command = sandbox.command(&["hook", host.name()]);
    match host {
        Host::Claude => command.env("CLAUDE_PROJECT_DIR", &sandbox.project),
        Host::Gemini => command.env("GEMINI_PROJECT_DIR", &sandbox.project),
        _ => &mut command,
    };
    command
}

pub(crate) fn send(sandbox: &Sandbox, host: Host, payload: &Value) -> Heard {
    hear(host, payload, &run(hook(sandbox, host), payload.to_string().as_bytes()))
}

/// Makes a call on any of the five hosts.
pub(crate) fn call(sandbox: &Sandbox, host: Host, call: Call) -> Heard {
    if HOOKED.contains(&host) {
        return send(sandbox, host, &payload(sandbox, host, call));
    }
    serve(sandbox, host, call.0, &call.1)
}

pub(crate) fn serve(sandbox: &Sandbox, host: Host, tool: &str, input: &Value) -> Heard {
    let start = json!({"session": SESSION, "host": host.name(), "root": sandbox.project, "mcpServers": ["notes"]});
    let requests = [
        json!({"jsonrpc": "2.0", "id": 1, "method": "session/start", "params": start}),
        json!({"jsonrpc": "2.0", "id": 2, "method": "tool/call", "params": {"session": SESSION, "tool": tool, "input": input, "cwd": sandbox.project}}),
    ];
    let ran = sandbox.run_with_input(&["serve"], format!("{}\n{}\n", requests[0], requests[1]));
    let mut messages = ran.stdout.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let result = &messages.find(|message| message["id"] == 2).unwrap_or_else(|| panic!("{ran:?}"))["result"];
    match result["outcome"].as_str() {
        Some("allow") if result["vouched"] == true => Heard::SkipPrompt,
        Some("allow" | "defer") => Heard::NoOpinion,
        Some("block") => Heard::Blocked(result["reason"].as_str().unwrap().to_owned()),
        _ => panic!("{ran:?}"),
    }
}

/// Reads an answer, which must be exactly one of the forms that work for that event on that host.
pub(crate) fn hear(host: Host, payload: &Value, ran: &Ran) -> Heard {
    assert_eq!(ran.status, Some(0), "{ran:?}");
    if ran.stdout.is_empty() {
        // Gemini CLI would take standard error for the answer.
        assert_eq!(ran.stderr, "");
        return Heard::NoOpinion;
    }
    let answer: Value = serde_json::from_str(&ran.stdout).unwrap();
    let places = ["/hookSpecificOutput/permissionDecisionReason", "/reason", "/systemMessage"];
    let reason = places.iter().find_map(|place| answer.pointer(place)?.as_str()).unwrap_or_default().to_owned();
    let before_tool = |decision| {
        json!({"hookSpecificOutput": {
            "hookEventName": "PreToolUse", "permissionDecision": decision, "permissionDecisionReason": reason,
        }})
    };
    let (blocked, dialog) = (Heard::Blocked(reason.clone()), Heard::Dialog(reason.clone()));
    let forms = match (host, payload["hook_event_name"].as_str().unwrap()) {
        (Host::Claude, "PreToolUse") => {
            vec![
                (before_tool("allow"), Heard::SkipPrompt),
                (before_tool("ask"), dialog),
                (before_tool("deny"), blocked),
            ]
        }
        (Host::Codex, "PreToolUse") => vec![(before_tool("deny"), blocked)],
        (Host::Codex, "PermissionRequest") => {
            let allow = json!({"hookEventName": "PermissionRequest", "decision": {"behavior": "allow"}});
            vec![(json!({"hookSpecificOutput": allow}), Heard::SkipPrompt)]
        }
        (Host::Gemini, "BeforeTool") => vec![
            (json!({"decision": "deny", "reason": reason}), blocked),
            (json!({"decision": "ask", "systemMessage": reason}), dialog),
        ],
        (Host::Claude, "UserPromptExpansion") | (Host::Codex, "UserPromptSubmit") => {
            vec![(json!({"decision": "block", "reason": reason}), blocked)]
        }
        _ => Vec::new(),
    };
    let (_, heard) =
        forms.into_iter().find(|(form, _)| *form == answer).unwrap_or_else(|| panic!("{host:?}: {answer}"));
    assert!(heard == Heard::SkipPrompt || !reason.is_empty());
    heard
}
