//! Masks a call's secrets in text that was worked out from the call, such as a finding or an approval.

use std::borrow::Cow;
use std::collections::HashSet;

use super::secrets::{MASK, mask};

/// The secrets of one call.
///
/// Expansion parts a secret from the name that gave it away, so derived text cannot be masked by itself. If the call
/// held a secret, derived text keeps only the words that the masked call still shows.
///
/// ```
/// let secrets = toolgate_adapters::log::Secrets::of("TOKEN=abc; cat /var/$TOKEN");
/// assert_eq!(secrets.mask("cat /var/abc"), "cat /var/[masked]");
/// ```
#[derive(Debug)]
pub struct Secrets {
    /// `None` if the call held no secret.
    shown: Option<HashSet<String>>,
}

fn is_punctuation(character: char) -> bool {
    !character.is_alphanumeric()
}

impl Secrets {
    /// The secrets that [`mask`] finds in the text of a call.
    pub fn of(call_text: &str) -> Self {
        let masked = mask(call_text);
        Self::beyond(Some(&*masked).filter(|masked| *masked != call_text))
    }

    /// Takes every word that is not in `shown` for a secret. With `None`, there is no secret.
    pub(super) fn beyond(shown: Option<&str>) -> Self {
        Self { shown: shown.map(|text| text.split(is_punctuation).map(str::to_owned).collect()) }
    }

    /// `text` without the call's secrets. It is borrowed if nothing was masked.
    pub fn mask<'t>(&self, text: &'t str) -> Cow<'t, str> {
        let Some(shown) = &self.shown else { return text.into() };
        let mut kept = String::new();
        // Where the last mask ends, while only punctuation has followed it.
        let mut mask_end = None;
        for piece in text.split_inclusive(is_punctuation) {
            let word = piece.trim_end_matches(is_punctuation);
            if word.is_empty() || shown.contains(word) {
                mask_end = mask_end.filter(|_| word.is_empty());
                kept.push_str(piece);
            } else {
                match mask_end {
                    Some(end) => kept.truncate(end),
                    None => kept.push_str(MASK),
                }
                mask_end = Some(kept.len());
                kept.push_str(&piece[word.len()..]);
            }
        }
        if kept == text { text.into() } else { kept.into() }
    }
}
