//! The events for which each host is to call `toolgate hook`.

use std::time::Duration;

use toolgate_domain::Host;

/// One entry in a host's hook settings.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Registration {
    /// The host's name for the event.
    pub event: &'static str,
    /// The tools that it is for, if the event is about a tool.
    pub matcher: Option<&'static str>,
    /// How long the host is to wait.
    pub timeout: Duration,
    /// Whether a hook that crashes or runs out of time is to block.
    pub fails_closed: bool,
}

const fn judging(event: &'static str, matcher: Option<&'static str>, fails_closed: bool) -> Registration {
    // Well past the hook's own deadline.
    Registration { event, matcher, timeout: Duration::from_secs(30), fails_closed }
}

/// On Gemini CLI a time-out runs the call, so it must outlast a frozen or sleeping machine. Its timer holds 24 days.
const NO_TIME_OUT: Duration = Duration::from_secs(2_000_000);

const SESSION_END: Registration =
    Registration { event: "SessionEnd", matcher: None, timeout: Duration::from_secs(3), fails_closed: false };

/// What to register with `host`. The first entry is the one that gates tools.
pub fn registrations(host: Host) -> &'static [Registration] {
    const CLAUDE: &[Registration] =
        &[judging("PreToolUse", Some("*"), true), judging("UserPromptExpansion", None, true), SESSION_END];
    const CODEX: &[Registration] = &[
        judging("PreToolUse", Some("*"), true),
        judging("PermissionRequest", Some("mcp__.*"), false),
        judging("UserPromptSubmit", None, false),
        SESSION_END,
    ];
    const GEMINI: &[Registration] =
        &[Registration { timeout: NO_TIME_OUT, ..judging("BeforeTool", Some("*"), true) }, SESSION_END];
    match host {
        Host::Claude => CLAUDE,
        Host::Codex => CODEX,
        Host::Gemini => GEMINI,
        Host::Pi | Host::OpenCode | Host::Other => &[],
    }
}
