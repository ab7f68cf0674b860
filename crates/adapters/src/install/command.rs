//! The shell command that a host runs to reach toolgate.

use std::path::Path;

use toolgate_domain::Host;

use crate::hosts::{HookSettings, Registration, shell_quote};

/// For a host that cannot register a hook as failing closed, and would run the tool after a crash.
pub(super) const OR_BLOCK: &str = " || { echo 'toolgate failed, so the call is blocked' >&2; exit 2; }";

/// How toolgate is called, for any event.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct HookCommand {
    pub(super) host: Host,
    pub(super) program: String,
    /// Whether the user has said that a person is always there to be asked.
    pub(super) attended: bool,
}

impl HookCommand {
    /// Reads a command line that calls toolgate, or `binary` under another name, and does nothing else.
    pub(super) fn recognise(line: &str, host: Host, binary: &str) -> Option<Self> {
        let words = shlex::split(line.strip_suffix(OR_BLOCK).unwrap_or(line))?;
        let (program, attended) = match words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
            [program, "hook", name] if name == host.name() => (program, false),
            [program, "hook", name, "--attended"] if name == host.name() => (program, true),
            _ => return None,
        };
        let name = Path::new(program).file_name()?;
        let is_toolgate = Path::new(binary).file_name() == Some(name) || is_release_name(name.to_str()?);
        is_toolgate.then(|| Self { host, program: program.to_owned(), attended })
    }

    pub(super) fn line(&self, settings: &HookSettings, registration: &Registration) -> String {
        let attended = if self.attended { " --attended" } else { "" };
        let or_block = if registration.fails_closed && !settings.has_on_failure { OR_BLOCK } else { "" };
        format!("{} hook {}{attended}{or_block}", shell_quote(&self.program), self.host.name())
    }
}

/// `toolgate`, perhaps with a version. Something like `toolgate-logged` is the user's own.
fn is_release_name(name: &str) -> bool {
    let is_version = |rest: &str| rest.trim_start_matches(['-', '_', 'v']).starts_with(|it: char| it.is_ascii_digit());
    name.strip_prefix("toolgate").is_some_and(|rest| rest.is_empty() || is_version(rest))
}
