//! The gates. Each looks at what a call would do and says what the policy must be asked.

pub(crate) mod context;
pub(crate) mod external_directory;
pub(crate) mod path;
mod protected_commands;
pub(crate) mod self_protection;
pub(crate) mod skill_read;
pub(crate) mod tool;
pub(crate) mod tree_scan;
