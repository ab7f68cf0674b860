//! The sandbox's mechanism, behind [`toolgate_domain::sandbox::Sandbox`], and the report of what it refused.
//!
//! Only Linux has a mechanism. Elsewhere [`SystemSandbox`] says that there is none, and runs nothing.

#[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
#[path = "linux/mod.rs"]
mod platform;
#[cfg(not(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64"))))]
#[path = "unsupported.rs"]
mod platform;
mod report;

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};
use std::sync::Arc;

use rustix::process::{Resource, Rlimit, setrlimit};
use toolgate_domain::sandbox::{ExitStatus, Finished, Refusal, Sandbox, SandboxError, SandboxedCommand, Unavailable};
use toolgate_domain::{Places, Policy};

pub use report::{describe_refusals, describe_request, describe_subject, doctor_note, log_refusals};

/// The sandbox of this operating system.
///
/// A command's supervisor must outlive the call, so it is a process of its own: this same program, started again.
#[derive(Debug, Clone)]
pub struct SystemSandbox {
    supervisor_arguments: Vec<OsString>,
}

impl SystemSandbox {
    /// When this program is started with `supervisor_arguments`, its `main` must call [`Supervision::run`] at once.
    pub fn new(supervisor_arguments: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        Self { supervisor_arguments: supervisor_arguments.into_iter().map(Into::into).collect() }
    }
}

impl Sandbox for SystemSandbox {
    fn probe(&self) -> Result<(), Unavailable> {
        platform::probe()
    }

    fn run(&self, command: &SandboxedCommand, policy: &Policy) -> Result<Finished, SandboxError> {
        platform::run(&self.supervisor_arguments, command, policy)
    }
}

/// Reads the policy for a command, from the caller's folders.
pub type LoadPolicy<'a> = &'a dyn Fn(&SandboxedCommand, &Arc<Places>) -> Policy;
/// Reports what a command was refused.
pub type ReportRefusals<'a> = &'a dyn Fn(&SandboxedCommand, &[Refusal], &Arc<Places>);

/// What the supervisor's process needs from the program that it is a part of.
pub struct Supervision<'a> {
    /// The policy is read once, before the command starts.
    pub load_policy: LoadPolicy<'a>,
    /// Gets what was refused to background processes after their command had ended.
    pub on_late_refusals: ReportRefusals<'a>,
    /// How to weaken the sandbox, for testing each of its layers alone. toolgate itself passes the default.
    pub testing: Testing<'a>,
}

/// Ways to test one layer of the sandbox without the others.
#[derive(Default)]
pub struct Testing<'a> {
    /// Use no Landlock feature newer than this version, as on an older kernel.
    pub max_landlock_abi: Option<i32>,
    /// Judge accesses by another policy than the one that sets Landlock's floor.
    pub load_judging_policy: Option<LoadPolicy<'a>>,
}

impl Supervision<'_> {
    /// Runs the command that [`SystemSandbox`] sends over standard input, until the last of its processes has ended.
    pub fn run(&self) -> ExitCode {
        platform::supervise(self)
    }
}

/// Ends this process as the command ended. It returns the code to exit with, unless the signal ends the process here.
pub fn end_like(status: ExitStatus) -> ExitCode {
    match status {
        ExitStatus::Code(code) => ExitCode::from(code),
        ExitStatus::Signal(signal) => {
            // The command has dumped its own core. A fresh shell has the default action for signals that Rust handles.
            _ = setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) });
            let error = Command::new("/bin/sh")
                .args(["-c", &format!("kill -{signal} $$; exit {}", 128 + signal)])
                .env_clear()
                .exec();
            tracing::warn!(%error, "cannot end by the command's signal");
            ExitCode::from(u8::try_from(128 + signal).unwrap_or(u8::MAX))
        }
    }
}
