//! Policy files: where they are, how they are read, and whether a project's are trusted.
//!
//! ```
//! use toolgate_adapters::config::parse;
//! use toolgate_domain::Layer;
//!
//! let parsed = parse(r#"{ "permission": { "bash": { "rm *": "denny" } } }"#, Layer::Global, None);
//! assert_eq!(parsed.faults[0].mend, r#"did you mean "deny"?"#);
//! ```

mod cache;
mod document;
mod front_matter;
mod init;
mod jsonc;
mod loader;
mod locations;
mod mistake;
mod node;
mod permission;
mod project;
mod schema;
mod trust_dialog;
mod yaml;

pub use document::{MAX_BYTES, Parsed, parse, parse_agent, read};
pub use init::{InitError, init};
pub use loader::PolicyLoader;
pub use locations::{global_files, own_global_file};
pub use node::RepeatedKey;
pub use permission::surface_meant_by;
pub use schema::schema;
pub use trust_dialog::{confirm_trust, write_review};

/// The text of the policy that is in force while no global file has a `permission`.
pub const STARTER: &str = include_str!("starter.jsonc");
