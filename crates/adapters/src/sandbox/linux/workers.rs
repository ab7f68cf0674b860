//! The threads that take trapped calls and pass each to the code for its kind.
//!
//! The kernel wakes every waiting thread for each call, which slows a command that makes one call at a time. So one
//! worker waits for calls, and helpers join it only while calls queue up or it is blocked.

use std::os::fd::BorrowedFd;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;

use super::calls::Call;
use super::context::Context;
use super::request::Request;
use super::spinner::Spinner;
use super::{files, network, signals};

/// The kernel passes calls on under one lock, so more workers would mostly wait for each other.
const MAX_WORKERS: usize = 4;
/// A short command is served by one thread, and does not pay for starting the others.
const CALLS_BEFORE_HELPERS: usize = 200;
/// Looking for a queue takes a system call, so it is done for one call in this many.
const CALLS_BETWEEN_LOOKS: usize = 16;
/// How long a call can wait behind one that blocks, as on a lock or a slow disk, before a helper takes it.
const STALL_TIME: Duration = Duration::from_millis(50);

/// How many calls the first worker has taken.
static TAKEN: AtomicUsize = AtomicUsize::new(0);

/// Serves calls until no process is left under the filter.
pub(super) fn serve(context: &'static Context, listener: BorrowedFd<'static>) {
    let (mut helpers, mut spinner) = (Vec::new(), Spinner::new());
    loop {
        spin(&mut spinner, listener);
        let Some(request) = receive(listener) else { return };
        let taken = TAKEN.fetch_add(1, Relaxed) + 1;
        if taken == CALLS_BEFORE_HELPERS {
            helpers = start_helpers(context, listener);
        }
        if taken.is_multiple_of(CALLS_BETWEEN_LOOKS) && !events(listener).is_empty() {
            helpers.iter().for_each(Thread::unpark);
        }
        dispatch(context, request);
    }
}

fn start_helpers(context: &'static Context, listener: BorrowedFd<'static>) -> Vec<Thread> {
    let start = |_| thread::Builder::new().spawn(move || help(context, listener));
    let workers = thread::available_parallelism().map_or(1, usize::from).clamp(2, MAX_WORKERS);
    let started =
        (1..workers).map(start).map(|it| it.inspect_err(|error| tracing::warn!(%error, "cannot start a worker")));
    started.flatten().map(|helper| helper.thread().clone()).collect()
}

fn help(context: &'static Context, listener: BorrowedFd<'static>) {
    let mut spinner = Spinner::new();
    loop {
        let (taken, parked) = (TAKEN.load(Relaxed), Instant::now());
        thread::park_timeout(STALL_TIME);
        let is_needed = parked.elapsed() < STALL_TIME || (TAKEN.load(Relaxed) == taken && !events(listener).is_empty());
        while is_needed && spin(&mut spinner, listener) {
            let Some(request) = receive(listener) else { return };
            dispatch(context, request);
        }
    }
}

/// `IN` if a call waits, and `HUP` if no more can come.
fn events(listener: BorrowedFd<'_>) -> PollFlags {
    let mut source = [PollFd::new(&listener, PollFlags::IN)];
    _ = poll(&mut source, Some(&Timespec::default()));
    source[0].revents()
}

/// Whether an event comes before it is time to sleep. A worker that goes to sleep leaves no file pinned.
fn spin(spinner: &mut Spinner, listener: BorrowedFd<'_>) -> bool {
    let has_event = spinner.wait_for(|| !events(listener).is_empty());
    if !has_event {
        files::release_last_file();
    }
    has_event
}

/// Waits for the next call. `None` if no more can come.
fn receive(listener: BorrowedFd<'static>) -> Option<Request> {
    loop {
        match Request::receive(listener) {
            None if !events(listener).contains(PollFlags::HUP) => {}
            request => return request,
        }
    }
}

fn dispatch(context: &'static Context, request: Request) {
    let (number, arguments) = request.number_and_arguments();
    let served = catch_unwind(AssertUnwindSafe(|| match Call::decode(number, arguments) {
        Some(Call::File(call)) => files::serve(context, request, call),
        Some(Call::Socket(call)) => request.answer(network::serve(context, &request, call)),
        Some(Call::Process(call)) => request.answer(signals::serve(context, &request, call)),
        None => request.answer(Err(Errno::NOSYS)),
    }));
    if served.is_err() {
        request.answer(Err(Errno::ACCESS));
    }
}
