//! Codex's hook events and answers.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::{Value, json};
use toolgate_domain::{Places, Wrapping};

use super::{Codex, tools, wrapper};
use crate::hosts::hook::{
    CallAnswer, Dialog, Event, Failure, HookAnswer, HookProtocol, HookSettings, Payload, Registration,
};

static SETTINGS: HookSettings = HookSettings {
    file: "hooks.json",
    registrations: &[
        Registration::judged("PreToolUse", Some("*"), true),
        Registration::judged("PermissionRequest", Some("mcp__.*"), false),
        Registration::judged("UserPromptSubmit", None, false),
        Registration::SESSION_END,
    ],
    timeout_unit: Duration::from_secs(1),
    has_on_failure: true,
    needs_trust: true,
    allows_comments: false,
    allows_byte_order_mark: false,
    only_keys: Some(&["description", "hooks"]),
    shell_tool: "Bash",
    decision_pointer: "/hookSpecificOutput/permissionDecision",
};

impl HookProtocol for Codex {
    fn settings(&self) -> &'static HookSettings {
        &SETTINGS
    }

    /// `cwd` is whatever folder the model chose for the call, so it must not move the boundary.
    fn project_root(&self, _: &Payload<'_>) -> Option<PathBuf> {
        None
    }

    fn event<'a>(&self, payload: &Payload<'a>, places: &Places) -> Result<Event<'a>, Failure> {
        Ok(match payload.event_name.as_str() {
            "PreToolUse" => Event::Call(tools::call(payload, places)?),
            // Allowing a command or a patch here can lift the sandbox. MCP servers run outside it anyway.
            "PermissionRequest" => match payload.tool()?.0 {
                name if name.starts_with("mcp__") && !tools::has_own_ask(name, payload, places) => {
                    Event::HostPrompt(tools::call(payload, places)?.call)
                }
                _ => Event::Ignored,
            },
            "UserPromptSubmit" => Event::TypedSkills(tools::mentioned_skills(payload, places)),
            _ => payload.other_event(),
        })
    }

    fn dialog(&self) -> Dialog {
        Dialog::Never
    }

    fn wrapping(&self, payload: &Payload<'_>, places: &Places, _: &Path) -> Wrapping {
        wrapper::state(payload, places)
    }

    fn wrapped_command(&self, line: &str, ticket: &str, places: &Places) -> String {
        wrapper::command(line, ticket, places)
    }

    /// Before a tool, Codex takes `ask`, a bare `allow` and any extra key for a broken hook.
    fn encode(&self, answer: &HookAnswer) -> Option<Value> {
        Some(match answer {
            HookAnswer::Call { answer: CallAnswer::Ask(reason) | CallAnswer::Deny(reason), .. } => {
                json!({"hookSpecificOutput": {
                    "hookEventName": "PreToolUse",
                    "permissionDecision": "deny",
                    "permissionDecisionReason": reason,
                }})
            }
            // A new input needs `allow`, which then grants nothing: Codex's prompts and its sandbox still apply.
            HookAnswer::Call { new_input, .. } => json!({"hookSpecificOutput": {
                "hookEventName": "PreToolUse",
                "permissionDecision": "allow",
                "updatedInput": new_input.as_ref()?,
            }}),
            HookAnswer::SkipPrompt => json!({"hookSpecificOutput": {
                "hookEventName": "PermissionRequest",
                "decision": {"behavior": "allow"},
            }}),
            HookAnswer::BlockInput(reason) => json!({"decision": "block", "reason": reason}),
        })
    }
}
