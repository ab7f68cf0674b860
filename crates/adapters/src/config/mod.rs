//! Policy files: where they are, and how they are read and edited.
//!
//! ```
//! use toolgate_adapters::config::parse;
//! use toolgate_domain::Layer;
//!
//! let parsed = parse(r#"{ "permission": { "bash": { "rm *": "denny" } } }"#, Layer::Global, None);
//! assert_eq!(parsed.faults[0].help, r#"did you mean "deny"?"#);
//! ```

mod cache;
mod content;
mod diagnostics;
mod document;
mod edit;
mod front_matter;
mod init;
mod jsonc;
mod loader;
mod locations;
mod node;
mod ownership;
mod permission;
mod presets;
mod schema;
mod trust_dialog;
mod yaml;

pub use content::MAX_BYTES;
pub use document::{Parsed, parse, parse_agent, read};
pub(crate) use edit::{EditError, JsonText, syntax};
pub use edit::{PolicyEditError, PolicyText};
pub use init::{InitError, init, own_global_file};
pub use loader::PolicyLoader;
pub use locations::global_files;
pub use node::RepeatedKey;
pub use permission::surface_meant_by;
pub use presets::Preset;
pub use schema::schema;
pub use trust_dialog::{confirm_trust, write_review};

/// The text of a new global file, which extends the starter.
pub const NEW_FILE: &str = include_str!("new_file.jsonc");
pub use locations::own_project_file;
