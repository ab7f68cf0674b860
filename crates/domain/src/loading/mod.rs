//! Decides which policy files apply, in which order, and whether a project's are trusted.
//!
//! An adapter implements [`PolicyFinder`], which only fetches files and records. Every decision is made here.

mod assemble;
mod extends;
mod finder;
mod project;

pub use assemble::{DEFAULT_PRESETS, STARTER, files_in_force, presets, snapshot, trust_folder};
pub use finder::{LoadedFile, PolicyFinder};
