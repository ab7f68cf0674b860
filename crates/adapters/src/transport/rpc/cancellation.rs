//! Tells a task that nobody wants its result any more.

use tokio::sync::watch;

/// Cancels when it is dropped.
pub(super) type CancelOnDrop = watch::Sender<()>;

#[derive(Clone)]
pub(super) struct Cancellation(watch::Receiver<()>);

impl Cancellation {
    pub(super) fn new() -> (CancelOnDrop, Self) {
        let (guard, receiver) = watch::channel(());
        (guard, Self(receiver))
    }

    /// The result of `work`, or `None` if it is cancelled first.
    pub(super) async fn or_cancelled<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        let mut guard = self.0.clone();
        tokio::select! {
            biased;
            _ = guard.changed() => None,
            result = work => Some(result),
        }
    }
}
