//! The shell analysis against bash itself, its properties, and its limits.
//!
//! `TOOLGATE_PROGRAMS=100000 cargo test --test shell -- --nocapture` makes the long run.
#![allow(clippy::unwrap_used, clippy::panic, reason = "a fixture that cannot be set up fails the test")]

mod against_bash;
mod dice;
mod grammar;
mod judge;
mod limits;
mod loosening;
mod stage;
