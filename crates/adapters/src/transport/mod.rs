//! How calls reach toolgate: one process for each call, or a long-running server.

pub mod hook;
pub mod rpc;
