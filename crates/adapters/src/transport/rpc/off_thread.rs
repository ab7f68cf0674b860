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
    use super::*;

    #[tokio::test]
    async fn a_job_that_blocks_holds_up_no_other() {
        let (release, released) = std::sync::mpsc::channel();
        let slow = run(move || released.recv());
        let quick = run(move || release.send("the quick one ran first"));
        assert_eq!(tokio::join!(slow, quick), (Ok(Ok("the quick one ran first")), Ok(Ok(()))));
    }
}
