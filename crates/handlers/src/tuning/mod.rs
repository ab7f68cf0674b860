//! The use cases that make a policy better: reviewing the log, suggesting, comparing, linting, testing and importing.

mod adoption;
mod diff;
mod draft;
mod expectations;
mod handover;
mod import;
mod lint;
mod patterns;
mod replay;
mod review;
mod suggest;

use std::path::Path;

use toolgate_domain::tuning::Engine;
use toolgate_domain::{FileSystem, Places};

pub use adoption::edits_to_adopt;
pub use draft::Draft;
pub use review::{Recent, summarise};
pub use suggest::SuggestLimits;

/// What the use cases work with.
#[derive(Clone, Copy)]
pub struct Tuning<'a> {
    /// Judges calls.
    pub engine: &'a dyn Engine,
    /// Says where patterns lead.
    pub disk: &'a dyn FileSystem,
    /// The folders that the environment names.
    pub places: &'a Places,
    /// The project in which the user stands.
    pub project: &'a Path,
}
