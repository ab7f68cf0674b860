//! `toolgate hook` and `toolgate approve`, as the hosts and their users meet them.
#![allow(clippy::unwrap_used, clippy::panic, reason = "a fixture that cannot be set up fails the test")]

mod approving;
#[path = "../common/mod.rs"]
mod common;
mod decisions;
mod failures;
mod faults;
mod hosts;
mod limits;
mod own_rules;
mod recorded;
mod side_calls;
