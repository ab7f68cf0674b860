//! The use cases that make a policy better: adding a rule, reviewing the log, suggesting, comparing, linting, testing and importing.

mod addition;
mod adoption;
mod diff;
mod draft;
mod expectations;
mod import;
mod index;
mod lint;
mod patterns;
mod replay;
mod review;
mod suggest;

use std::path::Path;

use toolgate_domain::tuning::Engine;
use toolgate_domain::{Breadth, FileSystem, Places};

pub use adoption::edits_to_adopt;
pub use draft::Draft;
pub use review::{Recent, summarise};
pub use suggest::SuggestLimits;

/// What the use cases work with.
#[derive(Clone, Copy)]
pub struct Tuning<'a> {
    /// Judges calls.
    pub engine: &'a dyn Engine,
    /// Resolves the links in path patterns.
    pub disk: &'a dyn FileSystem,
    /// Says which patterns are too wide.
    pub breadth: &'a Breadth<'a>,
    /// The folders that the environment names.
    pub places: &'a Places,
    /// The root of the project in which the command was run.
    pub project: &'a Path,
}
