//! Word expansion: turns a word as it was typed into the arguments that a command gets.
//!
//! The stages are bash's own, in its order: `braces`; then tildes, `parameters`, substitutions and `arithmetic`, which
//! `words` drives; then splitting into `fields`; and last `globs`.

mod arithmetic;
pub(super) mod braces;
pub(super) mod fields;
pub(super) mod globs;
mod parameters;
pub(super) mod pattern;
mod transforms;
pub(super) mod words;
