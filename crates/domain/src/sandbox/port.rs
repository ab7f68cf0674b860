//! The port to a sandbox mechanism, and the data that crosses it.

use std::ffi::OsString;
use std::path::PathBuf;

use super::Refusal;
use crate::{Direction, Policy, Right};

/// Runs commands with the kernel holding them to a policy.
#[cfg_attr(feature = "mocks", mockall::automock)]
pub trait Sandbox: Send + Sync {
    /// Whether commands can be sandboxed from this process. It starts no process and writes nothing.
    fn probe(&self) -> Result<(), Unavailable>;

    /// Runs `command` with this process's folder, variables, standard streams and process group, and passes signals
    /// on to it. Returns when the command ends. What it left in the background stays sandboxed.
    ///
    /// `policy` is the one in force for the command's project, agent and host.
    fn run(&self, command: &SandboxedCommand, policy: &Policy) -> Result<Finished, SandboxError>;
}

/// A program to run in the sandbox. For a line of shell, the program is the shell.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct SandboxedCommand {
    /// A path, or a name to look up on `PATH`.
    pub program: OsString,
    /// Its arguments.
    pub arguments: Vec<OsString>,
    /// The folder in which the agent started, resolved. It selects the policy and the writable folders.
    pub project_root: PathBuf,
    /// The agent whose policy applies.
    pub agent: Option<String>,
    /// The name of the host whose own denies apply.
    pub host: Option<String>,
    /// The extra rights of this one call.
    pub grants: Grants,
}

/// The extra rights of one call. They lift asks and the presets' restrictions, but never a deny of the user's.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Grants {
    /// Files and folders.
    pub paths: Vec<PathGrant>,
    /// Each is `HOST`, `HOST:PORT` or `unix:PATH`, with no wildcards.
    pub hosts: Vec<String>,
    /// The names of variables.
    pub variables: Vec<String>,
}

impl FromIterator<Right> for Grants {
    fn from_iter<I: IntoIterator<Item = Right>>(rights: I) -> Self {
        let mut grants = Self::default();
        for right in rights {
            match right {
                Right::Path(path, direction) => grants.paths.push(PathGrant { path, direction }),
                Right::Host(host) => grants.hosts.push(host),
                Right::Variable(name) => grants.variables.push(name),
            }
        }
        grants
    }
}

/// A file, or a folder with its content. A restricted file inside the folder needs a grant of its own.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PathGrant {
    /// Absolute and resolved. It need not exist.
    pub path: PathBuf,
    /// What may be done to it.
    pub direction: Direction,
}

/// How a sandboxed command ended.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Finished {
    /// Its own status.
    pub status: ExitStatus,
    /// What the agent should be told: without repeats, and without harmless probes if the command succeeded.
    pub refusals: Vec<Refusal>,
}

/// How a process ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ExitStatus {
    /// It exited with this code.
    Code(u8),
    /// This signal killed it.
    Signal(i32),
}

/// Why commands cannot be sandboxed here.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Unavailable {
    /// There is no mechanism for this operating system or processor.
    #[error("toolgate has no sandbox for {0}")]
    Platform(&'static str),
    /// Landlock is missing, switched off or too old.
    #[error("the sandbox needs Linux 5.19 or later, with Landlock switched on")]
    Landlock,
    /// A sandboxed command tried to start a sandbox of its own.
    #[error("this process is already in toolgate's sandbox, which cannot be nested")]
    Nested,
    /// The kernel allows one seccomp supervisor for each process, and there already is one.
    #[error(
        "another program already supervises this process's system calls, such as an outer sandbox or WSL's mirrored networking"
    )]
    AlreadySupervised,
    /// The kernel, or an outer filter, refuses the seccomp filter.
    #[error("seccomp is not usable: {0}")]
    Seccomp(String),
    /// The supervisor could not read the arguments of a command's system calls.
    #[error("a process may not read its children's memory; check that kernel.yama.ptrace_scope is 0 or 1")]
    MemoryAccess,
    /// `/proc` is missing, or shows another PID namespace.
    #[error("the sandbox needs /proc to be mounted for this process's PID namespace")]
    Proc,
    /// The sandbox has nowhere to keep a command's temporary files.
    #[error("the temporary folder {0} is not writable")]
    TempFolder(PathBuf),
}

/// Why a command did not run, or did not run to its end. It never ran unconfined.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum SandboxError {
    /// This machine cannot sandbox.
    #[error(transparent)]
    Unavailable(#[from] Unavailable),
    /// A policy file is broken, so what the command may do is not known.
    #[error("a broken policy runs nothing: {0}")]
    BrokenPolicy(String),
    /// There is no such program.
    #[error("{0}: command not found")]
    NotFound(String),
    /// The program exists, but could not be started.
    #[error("cannot run {program}: {cause}")]
    CannotStart {
        /// The program as it was named.
        program: String,
        /// The operating system's error message.
        cause: String,
    },
    /// A part of the sandbox could not be set up.
    #[error("cannot set up the sandbox: {0}")]
    Setup(String),
    /// The supervisor ended before the command did.
    #[error("the sandbox's supervisor was killed, so the command can no longer open files or connect")]
    SupervisorLost,
}
