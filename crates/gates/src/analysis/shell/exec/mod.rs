//! Execution: takes the abstract states before a command, records what the command does, and returns the states after it.

pub(super) mod commands;
mod control;
pub(super) mod environment;
mod external;
pub(super) mod files;
pub(super) mod functions;
mod git;
mod known_input;
mod lists;
pub(super) mod outputs;
pub(super) mod prefix_assignments;
mod redirects;
pub(super) mod variables;
