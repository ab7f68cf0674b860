//! The use cases behind the commands that a person runs.

mod approve;
pub mod doctor;
mod remedy;
pub mod trust;

pub use approve::{ApproveError, ApproveHandler};
pub use remedy::RemedySearch;
