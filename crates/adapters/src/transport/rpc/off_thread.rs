//! Runs the handlers away from the thread that reads and writes messages.
//!
//! A handler's future blocks while it judges, as it reads the disk, and is pending while it waits for a person. So
//! each poll goes to the blocking pool: a slow tree walk holds up nothing else, and a waiting call holds no thread.

use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};
use std::time::Duration;

use tokio::sync::{Notify, Semaphore, oneshot};

use super::messages::RpcError;

/// How long judging may take. Waiting for a person does not count.
const DEADLINE: Duration = Duration::from_secs(20);

/// The size of the blocking pool. Each thread keeps its stack and its allocator's arena, so more would grow the process.
pub(super) const MAX_THREADS: usize = 12;

/// Judging leaves some of them to the standard streams, which share the pool.
static THREADS: Semaphore = Semaphore::const_new(MAX_THREADS - 4);

#[derive(Default)]
struct Woken(Notify);

impl Wake for Woken {
    fn wake(self: Arc<Self>) {
        self.0.notify_one();
    }
}

/// The result of `work`, which may block.
pub(super) async fn run<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T, RpcError> {
    let on_a_thread = async {
        let _turn = THREADS.acquire().await;
        tokio::task::spawn_blocking(work).await
    };
    match tokio::time::timeout(DEADLINE, on_a_thread).await {
        Ok(finished) => finished.map_err(RpcError::internal),
        Err(_) => Err(RpcError::internal(format!("judging took over the limit of {} s", DEADLINE.as_secs()))),
    }
}

/// The result of `future`, whose polls may block. `under_way` is dropped once it has finished or begun to wait.
pub(super) async fn drive<T: Send + 'static>(
    future: impl Future<Output = T> + Send + 'static,
    mut under_way: Option<oneshot::Sender<()>>,
) -> Result<T, RpcError> {
    let mut future = Box::pin(future);
    let woken = Arc::new(Woken::default());
    loop {
        let waker = Waker::from(Arc::clone(&woken));
        let poll;
        (poll, future) = run(move || (future.as_mut().poll(&mut Context::from_waker(&waker)), future)).await?;
        drop(under_way.take());
        match poll {
            Poll::Ready(result) => return Ok(result),
            Poll::Pending => woken.0.notified().await,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_future_that_blocks_holds_up_no_other() {
        let (release, released) = std::sync::mpsc::channel();
        let slow = drive(async move { released.recv() }, None);
        let quick = drive(async move { release.send("the quick one ran first") }, None);
        assert_eq!(tokio::join!(slow, quick), (Ok(Ok("the quick one ran first")), Ok(Ok(()))));
    }
}
