//! Runs whatever reads the disk away from the thread that reads and writes messages, so that a slow tree walk holds up
//! nothing else.

use std::time::Duration;

use async_trait::async_trait;
use tokio::sync::Semaphore;
use toolgate_domain::{BlockingPool, GateError};

/// How long one job may take, with its wait for a thread. Waiting for a person is no job.
const TIMEOUT: Duration = Duration::from_secs(20);

/// The size of the blocking pool. Each thread keeps its stack and its allocator's arena, so more would grow the process.
pub(super) const MAX_THREADS: usize = 12;

/// Jobs leave some threads to the standard streams, which share the pool.
static THREADS: Semaphore = Semaphore::const_new(MAX_THREADS - 4);

/// Tree walks may take only half of those, so that quick calls always find a thread.
static WALKS: Semaphore = Semaphore::const_new(4);

/// The result of `work`, which may walk a tree.
pub(super) async fn run_slow<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T, GateError> {
    let in_its_turn = async {
        let _permit = WALKS.acquire().await;
        run(work).await
    };
    tokio::time::timeout(TIMEOUT, in_its_turn).await.unwrap_or(Err(GateError::Timeout(TIMEOUT.as_secs())))
}

/// The result of `work`, which may block.
pub(super) async fn run<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T, GateError> {
    let on_a_thread = async {
        let _permit = THREADS.acquire().await;
        tokio::task::spawn_blocking(work).await
    };
    match tokio::time::timeout(TIMEOUT, on_a_thread).await {
        Ok(finished) => finished.map_err(|failure| GateError::Panic(failure.to_string())),
        Err(_) => Err(GateError::Timeout(TIMEOUT.as_secs())),
    }
}

/// The same threads, for the handlers.
pub(super) struct Pool;

#[async_trait]
impl BlockingPool for Pool {
    async fn execute(&self, job: Box<dyn FnOnce() + Send>) -> Result<(), GateError> {
        run(job).await
    }
}

#[cfg(test)]
mod tests {
    use std::sync::{Arc, RwLock};

    use super::*;

    #[tokio::test]
    async fn any_number_of_slow_jobs_hold_up_no_quick_one() {
        let gate = Arc::new(RwLock::new(()));
        let (release, released) = std::sync::mpsc::channel();
        let (held, is_held) = std::sync::mpsc::channel();
        let holder = Arc::clone(&gate);
        std::thread::spawn(move || {
            let _closed = holder.write().unwrap();
            held.send(()).unwrap();
            released.recv()
        });
        is_held.recv().unwrap();
        let waits = |gate: Arc<RwLock<()>>| tokio::spawn(run_slow(move || drop(gate.read().unwrap())));
        let slow: Vec<_> = (0..MAX_THREADS * 2).map(|_| waits(Arc::clone(&gate))).collect();
        tokio::task::yield_now().await;
        assert_eq!(run(move || release.send(())).await, Ok(Ok(())));
        for job in slow {
            assert_eq!(job.await.unwrap(), Ok(()));
        }
    }
}
