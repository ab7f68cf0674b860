//! Decides which policy files apply, in which order, and whether a project's are trusted.
//!
//! An adapter implements [`PolicyFinder`], which only fetches files and records. Every decision is made here.

mod admin;
mod assemble;
mod extends;
mod finder;
mod project;
mod trust_check;

pub use assemble::{STARTER, files_in_force, presets, snapshot, trust_folders};
pub use finder::{LoadedFile, PolicyFinder};
