//! Turns a panic into an error, so that it blocks one call and does not crash a hook, which some hosts take for a yes.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::pin;
use std::task::Poll;

use toolgate_domain::GateError;

pub(crate) fn catching<T>(work: impl FnOnce() -> Result<T, GateError>) -> Result<T, GateError> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(GateError::Panic(message.unwrap_or("a panic with no message").to_owned()))
    })
}

pub(crate) async fn catching_async<T>(work: impl Future<Output = Result<T, GateError>>) -> Result<T, GateError> {
    let mut work = pin!(work);
    std::future::poll_fn(|context| {
        catching(|| Ok(work.as_mut().poll(context))).unwrap_or_else(|error| Poll::Ready(Err(error)))
    })
    .await
}
