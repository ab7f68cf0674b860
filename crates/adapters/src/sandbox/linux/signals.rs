//! Lets a command signal and adjust the processes of its project's sandboxes, and no others.

use rustix::io::Errno;
use rustix::process::{Pid, PidfdFlags, Signal, pidfd_open, pidfd_send_signal};
use toolgate_domain::sandbox::{Refusal, Subject};

use super::calls::ProcessCall;
use super::context::Context;
use super::processes::{self, Fields, Owner};
use super::request::{Outcome, Reply, Request};

pub(super) fn serve(context: &'static Context, request: &Request, call: ProcessCall) -> Outcome {
    let owner = |pid| processes::owner(pid, &context.records);
    match call {
        ProcessCall::Affect(pid) if pid == 0 || (pid > 0 && owner(pid)? == Owner::ThisSandbox) => Ok(Reply::Continue),
        ProcessCall::Affect(_) | ProcessCall::AffectMany => Err(Errno::PERM),
        // The kernel's own delivery tells the receiver who sent the signal.
        ProcessCall::Signal { target, .. } if target > 0 && owner(target)? == Owner::ThisSandbox => Ok(Reply::Continue),
        ProcessCall::Signal { target, signal } if target > 0 => send(context, target, signal),
        ProcessCall::Signal { target, signal } => send_to_many(context, request, target, signal),
        ProcessCall::SignalByDescriptor { descriptor, signal } => {
            let about = Fields::read(request.thread(), &format!("fdinfo/{descriptor}")).map_err(|_| Errno::BADF)?;
            send(context, about.number("Pid", 10)? as i32, signal)
        }
    }
}

/// Sends a signal on the command's behalf. Landlock would stop the command itself from reaching an earlier call's server.
fn send(context: &Context, pid: i32, signal: i32) -> Outcome {
    // The descriptor is taken before the check, so the signal cannot reach a later process with the same id.
    let process = pidfd_open(Pid::from_raw(pid).ok_or(Errno::SRCH)?, PidfdFlags::empty())?;
    match (processes::owner(pid, &context.records)?, signal) {
        (Owner::Outside, 0) => Err(Errno::PERM),
        (Owner::Outside, _) => {
            context.refuse(Refusal::firm(Subject::Process(pid), "no sandbox of this project started it"));
            Err(Errno::PERM)
        }
        (_, 0) => Ok(Reply::Done),
        _ => {
            let signal = Signal::from_named_raw(signal).ok_or(Errno::INVAL)?;
            context.unconfined(move || pidfd_send_signal(process, signal)).map(|()| Reply::Done)
        }
    }
}

/// A process group can hold the agent itself, so only the members that are in a sandbox get the signal.
fn send_to_many(context: &Context, request: &Request, target: i32, signal: i32) -> Outcome {
    let caller = processes::process_of(request.thread())?;
    let group = if target == 0 { processes::stat(caller)?.group } else { target.wrapping_neg() };
    let is_addressed = |pid: &i32| match target {
        -1 => *pid != caller,
        _ => processes::stat(*pid).is_ok_and(|stat| stat.group == group),
    };
    let owned = processes::all()
        .filter(is_addressed)
        .filter_map(|pid| Some((pid, processes::owner(pid, &context.records).ok()?)));
    let mut members: Vec<_> = owned.filter(|(_, owner)| *owner != Owner::Outside).collect();
    if members.is_empty() {
        return Err(Errno::SRCH);
    }
    // The kernel does the same, and misses no process that is being forked.
    if context.scopes_signals && members.iter().all(|(_, owner)| *owner == Owner::ThisSandbox) {
        return Ok(Reply::Continue);
    }
    members.sort_by_key(|(pid, _)| *pid == caller);
    let results = members.into_iter().map(|(pid, _)| send(context, pid, signal));
    results.reduce(Result::or).unwrap_or(Err(Errno::SRCH))
}
