//! The one editor of JSON with comments. It serves policy files and the hosts' settings alike.

mod container;
mod json_text;
mod policy_text;
mod rule_edits;

pub(crate) use json_text::{EditError, JsonText, syntax};
pub use policy_text::{PolicyEditError, PolicyText};
