//! The shell analysis against real shells, its properties, and its limits.
//!
//! `TOOLGATE_PROGRAMS=100000 cargo test --test shell -- --nocapture` makes the long run.
#![allow(clippy::unwrap_used, clippy::panic, reason = "a fixture that cannot be set up fails the test")]

mod against_bash;
mod against_other_shells;
mod dice;
mod foreign_grammar;
mod grammar;
mod judge;
mod limits;
mod loosening;
mod stage;
