//! Waiting for the next call without sleeping. Calls come in bursts, and waking a thread on an idle processor takes
//! longer than serving a call.

use std::thread;
use std::time::{Duration, Instant};

/// How long a worker looks for the next call before it sleeps.
const SPIN_TIME: Duration = Duration::from_micros(200);
/// Between two runs of this many looks, any other thread that wants the processor gets it.
const LOOKS_IN_A_RUN: usize = 16;
/// A thread that keeps the processor this long has work of its own, and is not just making its next call.
const LONG_TURN: Duration = Duration::from_micros(500);
/// After a long turn, a worker does not spin for this many times its length.
const REST_FACTOR: u32 = 50;
/// A turn can also be long because the machine was suspended.
const MAX_REST: Duration = Duration::from_secs(1);

/// One worker's spinning, which stops while the machine is busy. A call wakes a sleeping worker at once, but it waits
/// for milliseconds behind the thread that a spinning one has yielded to.
pub(super) struct Spinner {
    rests_until: Instant,
}

impl Spinner {
    pub(super) fn new() -> Self {
        Self { rests_until: Instant::now() }
    }

    /// Whether `is_ready` comes true before it is time to sleep.
    pub(super) fn wait_for(&mut self, is_ready: impl Fn() -> bool) -> bool {
        if is_ready() {
            return true;
        }
        let started = Instant::now();
        let mut now = started;
        while now >= self.rests_until && now - started < SPIN_TIME {
            thread::yield_now();
            let turn = now.elapsed();
            if turn > LONG_TURN {
                self.rests_until = now + MAX_REST.min(turn * REST_FACTOR);
            }
            if (0..LOOKS_IN_A_RUN).any(|_| is_ready()) {
                return true;
            }
            now = Instant::now();
        }
        false
    }
}
