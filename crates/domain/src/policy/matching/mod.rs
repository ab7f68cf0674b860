//! Whether one rule's pattern matches one command, path, name or URL.
//!
//! Matching is asymmetric on purpose. An allow covers only what it names, while a restriction reaches every spelling.

mod allow_match;
mod command_text;
mod falls_under;
mod links;
mod names;
mod operands;
mod path_pattern;
mod path_resolver;
mod restriction_match;
mod screen;
mod subject;
mod subjects;

pub(super) use falls_under::grant_falls_under;
pub(super) use path_pattern::is_bare_name;
pub(super) use path_resolver::PathResolver;
pub use restriction_match::restriction_matches;
pub(super) use subject::{Match, RuleId, Subject};
pub(super) use subjects::{
    CommandSubject, PathSubject, PipelineSubject, UnknownSubject, UrlSubject, ValueSubject, VariableSubject,
};
