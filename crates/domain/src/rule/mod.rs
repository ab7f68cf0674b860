//! One rule of a policy: its action, its pattern and where it was written.

mod action;
mod definition;

pub use action::Decision;
pub use definition::{Layer, Origin, Rule};
