//! Locking that survives a panic in another call.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Locks `mutex`, even if a thread panicked while holding it.
///
/// A panic blocks its own call, and must not fail every later one. Use this only for values that a panic cannot leave
/// half updated, such as a cache or a value that is replaced whole.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
