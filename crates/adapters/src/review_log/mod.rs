//! The review log.
