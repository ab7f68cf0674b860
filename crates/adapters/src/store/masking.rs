//! Keeps secrets out of stored approvals and codes.
//!
//! An approval of `curl -H "Authorization: Bearer abc"` must recognise that command again without holding `abc`. So its
//! words are stored masked, for showing, beside a digest of the real ones, for comparing.

use std::borrow::Cow;

use toolgate_domain::text::sha256;
use toolgate_domain::{Approval, ExactCall, ExactCommand, Grant, MaskedPrefix, digest_of_words};

use crate::log::{Secrets, mask};

/// `approvals`, given for the call with this text, as they may be stored.
pub(super) fn masked_approvals(approvals: &[Approval], call: &str) -> Vec<Approval> {
    let secrets = Secrets::of(call);
    let masked = |it: &Approval| Approval { grant: masked_grant(&it.grant, call, &secrets), lifts: it.lifts.clone() };
    approvals.iter().map(masked).collect()
}

/// A grant that may have been stored with its secret. All that is known of its call is the grant itself.
pub(super) fn masked_alone(grant: &Grant) -> Grant {
    let call = match grant {
        Grant::CommandPrefix(words) | Grant::Command(ExactCommand { words, .. }) => words.join(" "),
        Grant::Call(exact) => exact.text.to_string(),
        _ => return grant.clone(),
    };
    masked_grant(grant, &call, &Secrets::of(&call))
}

fn masked_grant(grant: &Grant, call: &str, secrets: &Secrets) -> Grant {
    let if_masked = |words: &[String]| {
        let masked: Vec<String> = words.iter().map(|word| secrets.mask(word).into()).collect();
        (masked != words).then(|| (masked, digest_of_words(words)))
    };
    match grant {
        // `API_KEY=abc npm test` has a secret, but it is not in `npm test`.
        Grant::CommandPrefix(words) if is_harmless_part(&words.join(" "), call) => grant.clone(),
        Grant::CommandPrefix(words) => match if_masked(words) {
            Some((words, digest)) => Grant::MaskedPrefix(MaskedPrefix { words, digest }),
            None => grant.clone(),
        },
        Grant::Command(exact @ ExactCommand { digest: None, .. }) => match if_masked(&exact.words) {
            Some((words, digest)) => {
                let files = exact.files.iter().map(|file| sha256(file.as_bytes())).collect();
                Grant::Command(ExactCommand { words, files, digest: Some(digest), ..exact.clone() })
            }
            None => grant.clone(),
        },
        Grant::Call(exact) => Grant::Call(ExactCall { text: secrets.mask(&exact.text).into(), ..exact.clone() }),
        _ => grant.clone(),
    }
}

/// Whether `part` was typed as it is, and not made from a variable, and holds no secret by itself. Searching a long
/// call once for each of its commands would take too long, so a part that comes late is masked like any other.
fn is_harmless_part(part: &str, call: &str) -> bool {
    const MAX_SEARCHED_BYTES: usize = 4096;
    call[..call.floor_char_boundary(MAX_SEARCHED_BYTES)].contains(part) && matches!(mask(part), Cow::Borrowed(_))
}

/// A file's new content, or other input, without its secrets. It is masked line by line, as one mention of a password
/// would otherwise hide all of it from the person who must approve it. A line that ends in `:` or `=` runs on.
pub(super) fn masked_input(input: &str) -> String {
    let (mut masked, mut entry) = (String::new(), String::new());
    for line in input.split_inclusive('\n') {
        entry.push_str(line);
        if !line.trim_end().ends_with([':', '=', '\\', '|', '(']) {
            masked.push_str(&mask(&std::mem::take(&mut entry)));
        }
    }
    masked + &mask(&entry)
}
