//! Where asynchronous code runs work that blocks, such as judging a call again after its prompt.

use std::sync::mpsc;

use async_trait::async_trait;

use crate::GateError;

/// Runs jobs that block, as tokio's `spawn_blocking` does.
#[async_trait]
pub trait BlockingPool: Send + Sync {
    /// Runs `job` and waits for its end. An error means that it panicked or took too long.
    async fn execute(&self, job: Box<dyn FnOnce() + Send>) -> Result<(), GateError>;
}

impl dyn BlockingPool {
    /// The result of `work`, which runs in the pool.
    pub async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> Result<T, GateError> + Send + 'static,
    ) -> Result<T, GateError> {
        let (sender, result) = mpsc::channel();
        let span = tracing::Span::current();
        // Sending fails only if the caller has stopped waiting.
        self.execute(Box::new(move || _ = sender.send(span.in_scope(work)))).await?;
        result.try_recv().map_err(|_| GateError::Panic("the pool did not run its job".to_owned()))?
    }
}

/// Runs each job at once on the caller's thread, for a process that has nothing else to do meanwhile.
#[derive(Debug, Clone, Copy, Default)]
pub struct CurrentThread;

#[async_trait]
impl BlockingPool for CurrentThread {
    async fn execute(&self, job: Box<dyn FnOnce() + Send>) -> Result<(), GateError> {
        job();
        Ok(())
    }
}
