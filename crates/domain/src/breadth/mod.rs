//! The one test of whether a permission is too wide.
//!
//! A lasting approval, a remedy from `check` and a rule from `suggest` each generalise from a call that the user has
//! seen to calls that they have not. All three ask this module how far that may go: `git commit *` is fine, whereas
//! `git push *` would take in force pushes and `python *` any code at all.

mod commands;
mod folders;

pub use commands::{Breadth, TooWide};
pub use folders::FolderBreadth;
