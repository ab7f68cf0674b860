//! What the supervisor's threads share. It lives as long as the process.

use std::os::fd::OwnedFd;
use std::sync::{Mutex, mpsc};

use rustix::io::Errno;
use toolgate_domain::sandbox::{Refusal, Refusals, SandboxPolicy};
use toolgate_domain::sync::lock;

use super::caches::Caches;
use super::records::Records;
use super::streams::Stream;

/// Work for the one thread that is not confined.
pub(super) type Job = Box<dyn FnOnce() + Send>;

pub(super) struct Context {
    pub(super) policy: SandboxPolicy,
    pub(super) records: Records,
    pub(super) caches: Caches,
    /// The files and terminals that the command was given as standard streams.
    pub(super) streams: Vec<Stream>,
    /// Whether Landlock keeps signals inside the command's domain.
    pub(super) scopes_signals: bool,
    pub(super) refusals: Mutex<Refusals>,
    pub(super) jobs: mpsc::Sender<Job>,
    /// An eventfd that wakes the main thread for a job.
    pub(super) wakeup: OwnedFd,
}

impl Context {
    /// Notes a refusal for the report, and returns the error that the command gets.
    pub(super) fn refuse(&self, refusal: Refusal) -> Errno {
        lock(&self.refusals).add(refusal);
        Errno::ACCESS
    }

    /// Runs `job` outside the outer Landlock domain. Nothing that the command can still change may steer it.
    pub(super) fn unconfined<T: Send + 'static>(
        &self,
        job: impl FnOnce() -> Result<T, Errno> + Send + 'static,
    ) -> Result<T, Errno> {
        let (sender, result) = mpsc::channel();
        self.jobs.send(Box::new(move || drop(sender.send(job())))).map_err(|_| Errno::IO)?;
        rustix::io::write(&self.wakeup, &1_u64.to_ne_bytes())?;
        result.recv().map_err(|_| Errno::IO)?
    }
}
