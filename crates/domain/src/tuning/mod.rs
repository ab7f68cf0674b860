//! The vocabulary of tuning a policy: past calls, and what is learnt from them.

mod history;

pub use history::*;
