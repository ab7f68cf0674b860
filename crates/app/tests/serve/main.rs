//! `toolgate serve`, driven as a host drives it.
#![allow(clippy::unwrap_used, clippy::panic, reason = "a helper that cannot do its job fails the test")]

#[path = "../common/mod.rs"]
mod common;
mod debug_log;
#[allow(dead_code, reason = "the test stands in for its `main`")]
#[path = "../../examples/client.rs"]
mod example;
mod host;
mod messages;
mod prompts;
mod sandboxed;
mod sessions;
mod subagents;
mod upgrade;
