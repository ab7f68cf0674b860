//! The cycle of check, prompt, report and record, from handler to gate, with the host's roles mocked.
#![allow(clippy::unwrap_used, clippy::panic, reason = "a fixture that cannot be set up fails the test")]

mod boundary;
mod fixture;
mod runner;
