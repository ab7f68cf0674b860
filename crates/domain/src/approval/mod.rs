//! Approvals: what a person's yes covers, and for how long.

mod grant;
mod index;
mod pending;
mod right;
mod scope;

pub use grant::{Approval, AskKey, ExactCall, ExactCommand, Grant, Lifetime, MaskedPrefix, digest_of_words};
pub use index::Approvals;
pub use pending::{Choice, PendingAsk};
pub use right::{REQUEST_WORDS, Right};
pub use scope::ApprovalScope;
