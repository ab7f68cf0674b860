//! Approvals: what a person's yes covers, and for how long.

mod grant;
mod pending;

pub use grant::{Approval, AskKey, ExactCall, ExactCommand, Grant, Lifetime};
pub use pending::{Choice, PendingAsk};
