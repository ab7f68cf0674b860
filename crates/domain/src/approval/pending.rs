//! Asks that wait under a code, for hosts that have no dialog or one that remembers nothing.

use std::path::PathBuf;
use std::time::Duration;

use sha2::{Digest, Sha256};

use super::{Approval, Lifetime};
use crate::HostContext;

const CODE_LENGTH: usize = 6;
/// Crockford's base 32, which has no letter that looks like a digit.
const CODE_ALPHABET: &[u8; 32] = b"0123456789abcdefghjkmnpqrstvwxyz";

/// An ask that waits for `toolgate approve`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PendingAsk {
    /// A hash of the call and of what it asks, by which its retry is recognised.
    pub fingerprint: String,
    /// The request that last asked, as the review log names it.
    pub request_id: String,
    /// The session that asked.
    pub session: HostContext,
    /// The agent that makes the call.
    pub agent: Option<String>,
    /// The folder in which it is made.
    pub folder: PathBuf,
    /// The call's [text](crate::ToolCall::text).
    pub call: String,
    /// The rest of its input, as text.
    pub input: String,
    /// What needs approval, and why.
    pub asks: String,
    /// What a yes for the session or for always records. If empty, only once can be offered.
    pub approvals: Vec<Approval>,
    /// Whether the host may be showing it in a dialog too. A yes in that dialog does not use up a one-time approval.
    pub is_left_to_host: bool,
    /// Whether anything that could be a secret has been masked in its texts.
    pub is_masked: bool,
}

impl PendingAsk {
    /// How long an ask waits for the user, and a one-time approval waits for the retry.
    pub const LIFE: Duration = Duration::from_mins(30);

    /// What the user types to name this ask. The same call in the same session always has the same code.
    pub fn code(&self) -> String {
        let session = self.session.session_id.as_deref().unwrap_or_default();
        let digest = Sha256::new().chain_update(&self.fingerprint).chain_update(session).finalize();
        let letter = |byte: &u8| char::from(CODE_ALPHABET[usize::from(*byte) % CODE_ALPHABET.len()]);
        digest.iter().take(CODE_LENGTH).map(letter).collect()
    }
}

/// An answer to a pending ask.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Choice {
    /// Let the next retry pass.
    Once,
    /// Record the ask's approvals.
    Remember(Lifetime),
    /// Drop the ask.
    Refuse,
    /// Leave the ask waiting.
    Later,
}
