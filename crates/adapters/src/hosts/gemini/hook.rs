//! Gemini CLI's hook events and answers.

use std::path::PathBuf;
use std::time::Duration;

use serde_json::{Value, json};
use toolgate_domain::{Outcome, Places};

use super::{Gemini, tools};
use crate::hosts::adapter::absolute_variable;
use crate::hosts::hook::{Dialog, Event, Failure, HookAnswer, HookProtocol, HookSettings, Payload, Registration};

/// After a time-out Gemini CLI runs the call, so this must outlast a frozen or sleeping machine. Its timer holds 24 days.
const MAX_TIMEOUT: Duration = Duration::from_secs(2_000_000);

static SETTINGS: HookSettings = HookSettings {
    file: "settings.json",
    registrations: &[
        Registration { timeout: MAX_TIMEOUT, ..Registration::judged("BeforeTool", Some("*"), true) },
        Registration::SESSION_END,
    ],
    timeout_unit: Duration::from_millis(1),
    has_on_failure: false,
    needs_trust: true,
    allows_comments: true,
    allows_byte_order_mark: false,
    only_keys: None,
    shell_tool: "run_shell_command",
    decision_pointer: "/decision",
};

impl HookProtocol for Gemini {
    fn settings(&self) -> &'static HookSettings {
        &SETTINGS
    }

    fn project_root(&self, payload: &Payload<'_>) -> Option<PathBuf> {
        absolute_variable("GEMINI_PROJECT_DIR").or_else(|| payload.cwd.clone())
    }

    fn event<'a>(&self, payload: &Payload<'a>, _: &Places) -> Result<Event<'a>, Failure> {
        Ok(if payload.event_name == "BeforeTool" { Event::Call(tools::call(payload)?) } else { payload.other_event() })
    }

    /// With nobody there, an ask hangs Gemini CLI.
    fn dialog(&self) -> Dialog {
        Dialog::IfAttended
    }

    /// An allow would change nothing. The dialog shows `systemMessage`, and the model is told `reason`.
    fn encode(&self, answer: &HookAnswer) -> Option<Value> {
        match answer {
            HookAnswer::Call(Outcome::Wrapped { .. }) => self.encode(&HookAnswer::cannot_wrap()),
            HookAnswer::Call(Outcome::Allow { .. } | Outcome::Defer) | HookAnswer::SkipPrompt => None,
            HookAnswer::Call(Outcome::Ask(reason)) => Some(json!({"decision": "ask", "systemMessage": reason})),
            HookAnswer::Call(Outcome::Block { reason, .. }) | HookAnswer::BlockInput(reason) => {
                Some(json!({"decision": "deny", "reason": reason}))
            }
        }
    }
}
