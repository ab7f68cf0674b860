//! `toolgate run`, with real processes and made-up secrets. Each test has a [`world::World`] of its own.
#![cfg(target_os = "linux")]
#![allow(clippy::expect_used, clippy::panic, clippy::print_stdout, clippy::unwrap_used, reason = "helpers of tests")]

mod agreement;
mod attempts;
mod behaviour;
mod files;
mod network;
mod real_work;
mod rig;
mod world;
