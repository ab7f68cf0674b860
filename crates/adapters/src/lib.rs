//! Files, logs, terminals and each host's wire format for toolgate, a permission engine for AI coding agents.

pub mod check;
pub mod disk;
pub mod environment;
pub mod hooks;
pub mod install;
pub mod mcp;
pub mod pi_call;
pub mod policy_files;
pub mod quiet;
pub mod review_log;
pub mod serve;
pub mod state;
pub mod stored_file;
pub mod terminal;
pub mod tuning;
