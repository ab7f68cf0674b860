//! Problems to report to the user, each with its fix.

pub mod doctor;
mod message;

pub use message::Diagnostic;
