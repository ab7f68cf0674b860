//! The input and output of `toolgate check`.

mod agent;
pub mod batch;
mod json;
mod report;
mod word;

pub use agent::warn_if_without_file;
pub use json::Answer;
pub use report::Report;
pub use word::{WordError, call_from_word, line_from_words};
