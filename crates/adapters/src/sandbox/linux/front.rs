//! The caller's side: starts the supervisor, passes signals on, and waits for the command's end.

use std::ffi::OsString;
use std::io::{self, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::Command;
use std::{env, process};

use nix::sys::signal::{SigSet, SigmaskHow};
use nix::sys::signalfd::{SfdFlags, SignalFd};
use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::retry_on_intr;
use toolgate_domain::Policy;
use toolgate_domain::sandbox::{Finished, Refusal, SandboxError, SandboxedCommand, withholds_variable};

use super::{channel, probe};

pub(in crate::sandbox) fn run(
    arguments: &[OsString],
    command: &SandboxedCommand,
    policy: &Policy,
) -> Result<Finished, SandboxError> {
    let withheld: Vec<(OsString, Refusal)> = env::vars_os()
        .filter_map(|(name, _)| {
            Some((name.clone(), withholds_variable(policy, &command.grants, &name.to_string_lossy())?))
        })
        .collect();
    let setup = |error: io::Error| SandboxError::Setup(error.to_string());
    let mask = SigSet::all().thread_swap_mask(SigmaskHow::SIG_SETMASK).map_err(|error| setup(error.into()))?;
    let ended =
        start_supervisor(arguments, command, policy, &withheld).and_then(|it| forward_signals(&it).map(|()| it));
    let finished = ended.map_err(setup).and_then(|channel| channel::receive_ending(&channel, probe::probe));
    mask.thread_set_mask().map_err(|error| setup(error.into()))?;
    // Nothing shows that a program missed a variable, so only those that the command line names are reported.
    let is_named =
        |name: &OsString| command.arguments.iter().any(|it| mentions(&it.to_string_lossy(), &name.to_string_lossy()));
    let missed = withheld.into_iter().filter(|(name, _)| is_named(name)).map(|(_, refusal)| refusal);
    finished.map(|Finished { status, refusals }| Finished { status, refusals: missed.chain(refusals).collect() })
}

fn mentions(text: &str, name: &str) -> bool {
    text.split(|character: char| !character.is_alphanumeric() && character != '_').any(|word| word == name)
}

fn start_supervisor(
    arguments: &[OsString],
    command: &SandboxedCommand,
    policy: &Policy,
    withheld: &[(OsString, Refusal)],
) -> io::Result<UnixStream> {
    let (ours, theirs) = UnixStream::pair()?;
    let mut supervisor = Command::new(env::current_exe()?);
    supervisor.args(arguments).stdin(OwnedFd::from(theirs));
    // Secrets never enter the supervisor.
    for (name, _) in withheld {
        supervisor.env_remove(name);
    }
    let supervisor: process::Child = supervisor.spawn()?;
    // It is not waited for, because it stays as long as any process that the command left in the background.
    drop(supervisor);
    channel::send_command(&ours, command, policy.places(), rustix::stdio::stdin())?;
    Ok(ours)
}

/// Tells the supervisor of each signal that this process gets, until the supervisor has something to say.
fn forward_signals(mut channel: &UnixStream) -> io::Result<()> {
    let signals = SignalFd::with_flags(&SigSet::all(), SfdFlags::SFD_CLOEXEC | SfdFlags::SFD_NONBLOCK)?;
    loop {
        let mut sources = [PollFd::new(channel, PollFlags::IN), PollFd::new(&signals, PollFlags::IN)];
        retry_on_intr(|| poll(&mut sources, None))?;
        let has_ended = !sources[0].revents().is_empty();
        while let Some(signal) = signals.read_signal()? {
            if !has_ended && signal.ssi_signo != nix::libc::SIGCHLD as u32 {
                // If the supervisor is gone, the next poll says so.
                _ = channel.write_all(&[signal.ssi_signo as u8]);
            }
        }
        if has_ended {
            return Ok(());
        }
    }
}
