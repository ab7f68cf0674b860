//! `run`, and the supervisor that it starts.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use toolgate::EngineBuilder;
use toolgate_adapters::config::PolicyLoader;
use toolgate_adapters::disk::Disk;
use toolgate_adapters::log::ReviewLog;
use toolgate_adapters::sandbox::{self, Supervision, SystemSandbox};
use toolgate_adapters::{hosts, terminal};
use toolgate_domain::doctor::Note;
use toolgate_domain::sandbox::{ExitStatus, Refusal, Sandbox, SandboxError, SandboxedCommand};
use toolgate_domain::{Host, HostContext, Places, Policy};

use super::Exit;

/// The argument with which toolgate starts itself as a supervisor.
pub(crate) const SUPERVISE: &str = "supervise-sandbox";

/// The statuses for a command that did not run, as `env` and `timeout` have them.
pub(super) const NO_SANDBOX: u8 = 125;
pub(super) const CANNOT_START: u8 = 126;
const NOT_FOUND: u8 = 127;

const HOW_TO_ASK: &str = "Only the user can change that, with a rule in toolgate's policy.\n";

/// Run a command in the sandbox, where the kernel holds it to the policy's rules on files, hosts and variables
///
/// The command itself is not judged. Exits as the command does, or with 125 if it cannot be sandboxed, 126 if it
/// cannot be started and 127 if it is not found.
#[derive(clap::Args)]
pub(crate) struct Run {
    /// A line of shell to run
    #[arg(short = 'c', value_name = "LINE", allow_hyphen_values = true, required_unless_present = "program")]
    line: Option<OsString>,
    /// The shell that runs the line
    #[arg(long, value_name = "PROGRAM", default_value = "bash", requires = "line")]
    shell: OsString,
    /// Use this agent's policy
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// The project root, which the command may write [default: the current folder]
    #[arg(long, value_name = "FOLDER")]
    project: Option<PathBuf>,
    /// A program and its arguments; with -c, the line's $0, $1 and so on
    #[arg(trailing_var_arg = true)]
    program: Vec<OsString>,
}

impl Run {
    pub(crate) fn run(self) -> Exit {
        let (places, project_root) = (super::places()?, super::project_root(self.project.as_deref())?);
        let mut words =
            self.line.into_iter().flat_map(|line| [self.shell.clone(), "-c".into(), line]).chain(self.program);
        let (program, arguments) = (words.next().unwrap_or_default(), words.collect());
        run_sandboxed(
            &SandboxedCommand { program, arguments, project_root, agent: self.agent, ..Default::default() },
            &places,
        )
    }
}

/// This machine's sandbox.
pub(crate) fn system_sandbox() -> SystemSandbox {
    SystemSandbox::new([SUPERVISE])
}

/// Whether the policy in force at `root` switches the sandbox on.
pub(crate) fn is_sandbox_on(root: &Path, places: &Arc<Places>) -> bool {
    let command = SandboxedCommand { project_root: root.to_path_buf(), ..Default::default() };
    load_policy(&command, places).settings().sandbox_enabled == Some(true)
}

/// Runs a command that does nothing, to prove that every part of the sandbox works here.
pub(crate) fn try_sandbox(places: &Arc<Places>) -> Result<(), Box<dyn std::error::Error>> {
    let (program, arguments) = ("/bin/sh".into(), vec!["-c".into(), "test -r /bin/sh".into()]);
    let command =
        &SandboxedCommand { program, arguments, project_root: super::project_root(None)?, ..Default::default() };
    match system_sandbox().run(command, &load_policy(command, places))?.status {
        ExitStatus::Code(0) => Ok(()),
        status => Err(format!("a test command in the sandbox ended with {status:?}").into()),
    }
}

/// Runs `command`, says on standard error what it was refused, and ends as it ended.
pub(crate) fn run_sandboxed(command: &SandboxedCommand, places: &Arc<Places>) -> Exit {
    // A closed standard error must not change the command's status.
    let tell = |text: String| _ = io::stderr().write_all(text.as_bytes());
    match system_sandbox().run(command, &load_policy(command, places)) {
        Ok(finished) => {
            if !finished.refusals.is_empty() {
                // Only an agent's call has a host, and only an agent can ask for more by a request.
                let advice =
                    if command.host.is_some() { &sandbox::describe_request(&finished.refusals) } else { HOW_TO_ASK };
                tell(sandbox::describe_refusals(&finished.refusals, &command.project_root, places) + advice);
                log_refusals(command, &finished.refusals, places);
            }
            Ok(sandbox::end_like(finished.status))
        }
        Err(error) => {
            tell(format!("toolgate: {}\n", terminal::visible_lines(&error.to_string())));
            Ok(ExitCode::from(match error {
                SandboxError::NotFound(_) => NOT_FOUND,
                SandboxError::CannotStart { .. } => CANNOT_START,
                _ => NO_SANDBOX,
            }))
        }
    }
}

/// The supervisor's `main`.
pub(crate) fn supervise() -> ExitCode {
    Supervision { load_policy: &load_policy, on_late_refusals: &log_refusals, testing: Default::default() }.run()
}

/// What `doctor` says of the sandbox in the project at `root`.
pub(crate) fn doctor_note(root: &Path, places: &Arc<Places>) -> Note {
    sandbox::doctor_note(&system_sandbox(), is_sandbox_on(root, places))
}

fn log_refusals(command: &SandboxedCommand, refusals: &[Refusal], places: &Arc<Places>) {
    let session =
        HostContext { agent: command.agent.clone(), ..HostContext::new(host_of(command), &command.project_root) };
    let policy = EngineBuilder::new(Arc::clone(places)).start(session.clone()).policy;
    sandbox::log_refusals(&ReviewLog::new(Arc::clone(places), policy), session, command, refusals);
}

fn host_of(command: &SandboxedCommand) -> Host {
    hosts::named(command.host.as_deref().unwrap_or_default())
}

fn load_policy(command: &SandboxedCommand, places: &Arc<Places>) -> Policy {
    let loader =
        hosts::constrained(Arc::new(PolicyLoader::new(Arc::clone(places))), host_of(command), Arc::clone(places));
    let files = loader.load(&command.project_root, command.agent.as_deref());
    Policy::new(files, &command.project_root, Arc::clone(places), Arc::new(Disk))
}
