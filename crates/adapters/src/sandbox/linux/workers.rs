//! The threads that take trapped calls and pass each to the code for its kind.

use std::os::fd::BorrowedFd;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::thread;

use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::Errno;

use super::calls::Call;
use super::context::Context;
use super::request::Request;
use super::{files, network, signals};

/// The kernel wakes every idle worker for each call, so more than a few cost more than they gain.
const MAX_WORKERS: usize = 4;
/// A short command is served by one thread, and does not pay for starting the others.
const CALLS_BEFORE_MORE_WORKERS: usize = 200;

/// Serves calls until no process is left under the filter.
pub(super) fn serve(context: &'static Context, listener: BorrowedFd<'static>) {
    if !(0..CALLS_BEFORE_MORE_WORKERS).all(|_| serve_one(context, listener)) {
        return;
    }
    let work = move || while serve_one(context, listener) {};
    for _ in 1..thread::available_parallelism().map_or(1, usize::from).min(MAX_WORKERS) {
        if let Err(error) = thread::Builder::new().spawn(work) {
            tracing::warn!(%error, "cannot start another worker");
        }
    }
    work();
}

/// Returns whether more calls can come.
fn serve_one(context: &'static Context, listener: BorrowedFd<'static>) -> bool {
    let Some(request) = Request::receive(listener) else {
        let mut waiting = [PollFd::new(&listener, PollFlags::IN)];
        _ = poll(&mut waiting, None);
        return !waiting[0].revents().contains(PollFlags::HUP);
    };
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
    true
}
