//! The use cases behind the commands that a person runs.

mod approve;
pub mod doctor;
mod explain;
mod remedy;
pub mod trust;

pub use approve::{ApproveError, ApproveHandler};
pub use explain::Explainer;
pub use remedy::RemedySearch;
