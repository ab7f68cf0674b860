//! What a call would run and touch.

pub(crate) mod effects;
pub(crate) mod file_access;
mod mentions;
pub(crate) mod path_syntax;
pub(crate) mod programs;
pub(crate) mod removals;
pub(crate) mod repeats;
mod risks;
pub mod shell;
pub(crate) mod trees;
pub(crate) mod usage;
