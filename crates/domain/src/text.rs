//! Small text helpers that every crate needs.

use std::borrow::Cow;

use sha2::{Digest, Sha256};

/// Splits `text` after its first `max_chars` characters. The second part is empty if the text is no longer than that.
pub fn split_at_char(text: &str, max_chars: usize) -> (&str, &str) {
    let is_too_long = text.len() > max_chars;
    let end = is_too_long.then(|| text.char_indices().nth(max_chars)).flatten();
    text.split_at(end.map_or(text.len(), |(end, _)| end))
}

/// The first `max_chars` characters of `text`, followed by an ellipsis if anything was left out.
///
/// ```
/// use toolgate_domain::text::truncate;
///
/// assert_eq!(truncate("déjà vu", 4), "déjà…");
/// assert_eq!(truncate("déjà", 4), "déjà");
/// ```
pub fn truncate(text: &str, max_chars: usize) -> Cow<'_, str> {
    match split_at_char(text, max_chars) {
        (whole, "") => whole.into(),
        (start, _) => format!("{start}…").into(),
    }
}

/// `bytes` in lower-case hexadecimal, two digits each.
///
/// ```
/// assert_eq!(toolgate_domain::text::hex(&[0x0a, 0xff]), "0aff");
/// ```
pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// The SHA-256 of `bytes`, in [hexadecimal](hex).
pub fn sha256(bytes: &[u8]) -> String {
    hex(&Sha256::digest(bytes))
}
