//! One rule of a policy: its action, its pattern and where it was written.

mod action;
mod definition;
mod layer;

pub use action::Decision;
pub use definition::{Origin, Rule};
pub use layer::Layer;
