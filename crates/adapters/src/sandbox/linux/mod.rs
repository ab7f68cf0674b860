//! The Linux sandbox: Landlock as a floor, a seccomp supervisor for the patterns, and a proxy for hosts.
//!
//! ```text
//! caller (front)          waits, passes signals on, and ends when the command does
//! └─ supervisor           stays until the last background process has ended
//!    │  main thread       not confined: reaps processes, and runs two kinds of job
//!    │  workers, proxy    outer Landlock domain: the floor, and no outside process
//!    └─ command           inner Landlock domain (no write, no connection) and the seccomp filter
//! ```
//!
//! The filter stops each call that opens or changes a file, or binds or connects a socket. A worker copies the
//! arguments, judges them, makes the call itself and hands over the result. It lets the kernel continue a call only if
//! everything that it judged is in registers, which the command cannot change meanwhile.

mod caches;
mod calls;
mod channel;
mod context;
mod environment;
mod files;
mod filter;
mod floor;
mod folders;
mod front;
mod network;
mod probe;
mod processes;
mod records;
mod request;
mod signals;
mod spinner;
mod streams;
mod supervisor;
mod syscalls;
mod workers;

pub(super) use front::run;
pub(super) use probe::probe;
pub(super) use supervisor::supervise;
