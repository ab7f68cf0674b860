//! Approvals: what a person's yes covers, and for how long.

mod grant;

pub use grant::{Approval, AskKey, ExactCall, ExactCommand, Grant, Lifetime};
