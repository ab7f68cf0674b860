//! The gates. Each looks at what a call would do and lists the questions for the policy.

pub(crate) mod environment;
pub(crate) mod external_directory;
pub(crate) mod path;
mod protected_commands;
pub(crate) mod self_protection;
pub(crate) mod skill_read;
pub(crate) mod tool;
pub(crate) mod tree_scan;
