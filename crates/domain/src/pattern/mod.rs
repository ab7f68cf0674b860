//! The text of patterns: how wildcards match, how names are compared, and which characters get into one by accident.

mod fold;
pub mod typography;
pub mod wildcard;

pub use fold::fold_name;
