//! The supervisor's main loop, which makes the caller behave like the command: its signals, its stops and its end.

use std::io::{self, Read};
use std::mem;
use std::os::unix::net::UnixStream;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use nix::sys::signal::SigSet;
use nix::sys::signalfd::{SfdFlags, SignalFd};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::{Errno, retry_on_intr};
use rustix::process::{
    Pid, Resource, Rlimit, Signal, WaitOptions, WaitStatus, getppid, getrlimit, kill_process, kill_process_group,
    setpgid, setrlimit, wait,
};
use toolgate_domain::sandbox::{ExitStatus, Finished, Refusal};
use toolgate_domain::sync::lock;

use super::super::context::{Context, Job};
use super::super::{channel, network, processes};

/// How often the loop wakes with nothing to do, while the command runs and after it.
const RUNNING_TICK: Timespec = Timespec { tv_sec: 0, tv_nsec: 200_000_000 };
const BACKGROUND_TICK: Timespec = Timespec { tv_sec: 1, tv_nsec: 0 };
/// How often abandoned sockets and finished files are looked for, which takes a pass through `/proc`.
const TIDYING_INTERVAL: Duration = Duration::from_millis(500);
/// A file that was just judged may not have been handed over or changed yet.
const SETTLING_TIME: Duration = Duration::from_secs(1);
/// The caller reports a signal within this time of the supervisor's getting the same one.
const SAME_SIGNAL: Duration = Duration::from_secs(1);

pub(super) struct Monitor<'a> {
    context: &'static Context,
    /// `None` once the caller has its answer, or is gone.
    channel: Option<&'a UnixStream>,
    caller: Option<Pid>,
    is_caller_stopped: bool,
    /// `None` once it has ended.
    command: Option<Pid>,
    signals: SignalFd,
    /// The signals that this process got itself. They went to the whole process group, so the command has them too.
    received: Vec<(i32, Instant)>,
}

impl<'a> Monitor<'a> {
    pub(super) fn new(context: &'static Context, channel: &'a UnixStream, command: Pid) -> io::Result<Self> {
        // The command has inherited the old limit. The supervisor holds descriptors for all of its processes.
        let limit = getrlimit(Resource::Nofile);
        if let Err(error) = setrlimit(Resource::Nofile, Rlimit { current: limit.maximum, ..limit }) {
            tracing::warn!(%error, "cannot raise the limit on open files");
        }
        let signals = SignalFd::with_flags(&SigSet::all(), SfdFlags::SFD_CLOEXEC | SfdFlags::SFD_NONBLOCK)?;
        let (channel, command) = (Some(channel), Some(command));
        Ok(Self {
            context,
            channel,
            caller: getppid(),
            is_caller_stopped: false,
            command,
            signals,
            received: Vec::new(),
        })
    }

    /// Returns when the last process in the sandbox has ended.
    pub(super) fn run(mut self, jobs: &mpsc::Receiver<Job>, report_late: &dyn Fn(&[Refusal])) -> io::Result<()> {
        let (mut reported, mut tidied) = (Vec::new(), Instant::now());
        while self.reap()? {
            let mut sources =
                vec![PollFd::new(&self.context.wakeup, PollFlags::IN), PollFd::new(&self.signals, PollFlags::IN)];
            sources.extend(self.channel.map(|channel| PollFd::new(channel, PollFlags::IN)));
            let tick = if self.command.is_some() { RUNNING_TICK } else { BACKGROUND_TICK };
            retry_on_intr(|| poll(&mut sources, Some(&tick)))?;
            let is_ready = |index: usize| sources.get(index).is_some_and(|source| !source.revents().is_empty());
            let (has_job, has_message) = (is_ready(0), is_ready(2));
            if has_job {
                rustix::io::read(&self.context.wakeup, &mut [0; 8])?;
                jobs.try_iter().for_each(|job| job());
            }
            while let Some(signal) = self.signals.read_signal()? {
                self.received
                    .retain(|(number, when)| *number != signal.ssi_signo as i32 && when.elapsed() < SAME_SIGNAL);
                self.received.push((signal.ssi_signo as i32, Instant::now()));
            }
            if has_message {
                self.read_message();
            }
            // A command that has left the group must still die when the caller's group is killed.
            if self.command.is_some_and(has_left_group) {
                _ = setpgid(None, None);
            }
            if tidied.elapsed() >= TIDYING_INTERVAL {
                network::close_abandoned_sockets(self.context);
                self.save_own_files(SETTLING_TIME);
                tidied = Instant::now();
            }
            if self.command.is_none() {
                self.report_new(&mut reported, report_late);
            }
        }
        self.report_new(&mut reported, report_late);
        self.context.records.save_own_files(|_, _| false);
        self.context.records.close();
        Ok(())
    }

    /// Reports what background processes were refused, each thing once and up to a limit.
    fn report_new(&self, reported: &mut Vec<Refusal>, report: &dyn Fn(&[Refusal])) {
        const MAX_REPORTED: usize = 100;
        let mut new = mem::take(&mut *lock(&self.context.refusals)).worth_telling(true);
        new.retain(|refusal| reported.len() < MAX_REPORTED && !reported.contains(refusal));
        if !new.is_empty() {
            report(&new);
            reported.append(&mut new);
        }
    }

    /// Records the secret-like files that nobody is writing and that have not been used for the `settling_time`.
    fn save_own_files(&self, settling_time: Duration) {
        let records = &self.context.records;
        if records.has_pending_files() {
            let open = processes::inodes_open_for_writing(records);
            records.save_own_files(|inode, unused_for| unused_for < settling_time || open.contains(&inode));
        }
    }

    fn read_message(&mut self) {
        let mut number = [0];
        if self.channel.is_none_or(|mut channel| channel.read_exact(&mut number).is_err()) {
            // The caller was killed, and it stands for the command.
            (self.channel, self.caller) = (None, None);
            return self.signal_command(Signal::KILL);
        }
        let is_same = |(known, when): &(i32, Instant)| *known == i32::from(number[0]) && when.elapsed() < SAME_SIGNAL;
        let was_sent_to_group = self.received.iter().position(is_same).map(|at| self.received.remove(at)).is_some();
        if let Some(signal) = Signal::from_named_raw(number[0].into())
            && (!was_sent_to_group || self.command.is_some_and(has_left_group))
        {
            self.signal_command(signal);
        }
    }

    fn signal_command(&self, signal: Signal) {
        let Some(command) = self.command else { return };
        let leads_group = has_left_group(command);
        // It may have ended just now.
        _ = if leads_group { kill_process_group(command, signal) } else { kill_process(command, signal) };
    }

    /// Collects the processes that have ended. Returns whether any are left.
    fn reap(&mut self) -> io::Result<bool> {
        loop {
            match wait(WaitOptions::NOHANG | WaitOptions::UNTRACED | WaitOptions::CONTINUED) {
                Ok(Some((pid, status))) if Some(pid) == self.command => self.follow_command(status),
                Ok(Some(_)) => {}
                Ok(None) => return Ok(true),
                Err(Errno::CHILD) => return Ok(false),
                Err(error) => return Err(error.into()),
            }
        }
    }

    fn follow_command(&mut self, status: WaitStatus) {
        // A shell with job control learns that the command stopped only if the caller stops.
        if mem::replace(&mut self.is_caller_stopped, status.stopped()) != status.stopped()
            && let Some(caller) = self.caller.filter(|caller| getppid() == Some(*caller))
        {
            _ = kill_process(caller, if status.stopped() { Signal::STOP } else { Signal::CONT });
        }
        let code = status.exit_status().map(|code| ExitStatus::Code(code as u8));
        let Some(status) = code.or(status.terminating_signal().map(ExitStatus::Signal)) else { return };
        self.command = None;
        self.save_own_files(Duration::ZERO);
        network::close_abandoned_sockets(self.context);
        // Some hosts kill the call's group when it ends. What has left the group must keep its supervisor.
        _ = setpgid(None, None);
        if let Some(channel) = self.channel.take() {
            let refusals = mem::take(&mut *lock(&self.context.refusals)).worth_telling(status == ExitStatus::Code(0));
            if let Err(error) = channel::send_ending(channel, Ok(Finished { status, refusals })) {
                tracing::warn!(%error, "cannot tell the caller how the command ended");
            }
        }
    }
}

fn has_left_group(command: Pid) -> bool {
    processes::stat(command.as_raw_pid()).is_ok_and(|stat| stat.group == command.as_raw_pid())
}
