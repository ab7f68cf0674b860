//! Files, logs, terminals and each host's wire format for toolgate, a permission engine for AI coding agents.
//!
//! Each module is useful alone. This reads a policy as the binary does, and a call as Pi sends it:
//!
//! ```
//! use serde_json::json;
//! use toolgate_adapters::{pi_call, config};
//! use toolgate_domain::{Layer, ToolCall};
//!
//! let text = r#"{ "permission": { "bash": { "rm *": "deny" } } } // comments are fine"#;
//! assert!(config::parse(text, Layer::Global, None).faults.is_empty());
//!
//! let call = pi_call::tool_call("bash", &json!({"command": "rm -r build"}), &Vec::new);
//! assert_eq!(call, ToolCall::shell("rm -r build"));
//! ```

pub mod check;
pub mod config;
pub mod disk;
pub mod environment;
pub mod git;
pub mod install;
pub mod log;
pub mod mcp;
pub mod pi_call;
pub mod quiet;
mod regular_file;
pub mod store;
pub mod stored_file;
pub mod terminal;
pub mod transport;
pub mod tuning;
