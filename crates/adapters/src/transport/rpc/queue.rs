//! Makes a session's requests prompt in the order in which they arrived, however long each takes to judge.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use tokio::sync::{oneshot, watch};
use toolgate_domain::sync::lock;

use super::cancellation::Cancellation;

/// What the server gives each request that may have to ask the user something.
pub(super) struct Task {
    pub turn: Turn,
    pub cancellation: Cancellation,
    /// Dropping it lets the server read the next message. A request does so once it has been judged.
    pub head_start: oneshot::Sender<()>,
}

/// Every request under way, and whether it is the first.
#[derive(Clone, Default)]
pub(super) struct Queue(Arc<Mutex<BTreeMap<u64, watch::Sender<bool>>>>);

/// A place in the queue. Later requests cannot prompt until it is dropped. A request that does not prompt never waits.
pub(super) struct Place {
    queue: Queue,
    number: u64,
}

/// A request's turn to prompt, which comes when every earlier [`Place`] has been dropped.
pub(super) struct Turn(watch::Receiver<bool>);

impl Queue {
    pub(super) fn join(&self) -> (Place, Turn) {
        let mut places = lock(&self.0);
        let number = places.last_key_value().map_or(0, |(last, _)| last + 1);
        let (is_first, turn) = watch::channel(places.is_empty());
        places.insert(number, is_first);
        (Place { queue: self.clone(), number }, Turn(turn))
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        let mut places = lock(&self.queue.0);
        places.remove(&self.number);
        if let Some(first) = places.values().next() {
            first.send_replace(true);
        }
    }
}

impl Turn {
    pub(super) async fn come(&self) {
        if self.0.clone().wait_for(|is_first| *is_first).await.is_err() {
            // The place was given up, so the turn never comes.
            std::future::pending::<()>().await;
        }
    }
}

#[cfg(test)]
mod tests {
    use std::pin::pin;
    use std::task::{Context, Waker};

    use super::*;

    fn have_come<const N: usize>(turns: [&Turn; N]) -> [bool; N] {
        turns.map(|turn| pin!(turn.come()).poll(&mut Context::from_waker(Waker::noop())).is_ready())
    }

    #[test]
    fn a_turn_comes_when_every_earlier_request_has_left_in_whatever_order() {
        let queue = Queue::default();
        let [(slow, first), (allowed, second), (_third, third), (_fourth, fourth)] = [(); 4].map(|()| queue.join());
        drop(allowed);
        assert_eq!(have_come([&first, &second, &third, &fourth]), [true, false, false, false]);
        drop(slow);
        assert_eq!(have_come([&second, &third, &fourth]), [false, true, false]);
    }
}
