//! The approvals in force, arranged so that finding those for one access does not look at all the others.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use super::grant::{Approval, Grant, digest_of_words, prefix_words};
use crate::{AccessIntent, ToolCallContext};

/// The approvals that hold in one folder.
#[derive(Debug, Default)]
pub struct Approvals {
    by_key: HashMap<Key, Vec<Arc<Approval>>>,
    /// The most words in any command prefix.
    max_prefix_length: usize,
}

/// What an access must have in common with a grant to be covered by it. Words and texts are keyed by their digests,
/// since a grant that held a secret has nothing else left.
#[derive(Debug, PartialEq, Eq, Hash)]
enum Key {
    Prefix(String),
    Command(String),
    Call(Arc<str>),
    Path(PathBuf),
    Value,
}

impl FromIterator<Approval> for Approvals {
    fn from_iter<I: IntoIterator<Item = Approval>>(approvals: I) -> Self {
        let mut all = Self::default();
        for approval in approvals {
            let (key, prefix_length) = match &approval.grant {
                Grant::CommandPrefix(words) => (Key::Prefix(digest_of_words(words)), words.len()),
                Grant::MaskedPrefix(prefix) => (Key::Prefix(prefix.digest.clone()), prefix.words.len()),
                Grant::Command(exact) => {
                    (Key::Command(exact.digest.clone().unwrap_or_else(|| digest_of_words(&exact.words))), 0)
                }
                Grant::Call(exact) => (Key::Call(Arc::clone(&exact.digest)), 0),
                Grant::Folder(path, _) | Grant::File(path, _) => (Key::Path(path.clone()), 0),
                Grant::Value { .. } => (Key::Value, 0),
            };
            all.max_prefix_length = all.max_prefix_length.max(prefix_length);
            all.by_key.entry(key).or_default().push(Arc::new(approval));
        }
        all
    }
}

impl Approvals {
    /// Those whose grant covers `intent`, a part of `call`.
    pub fn covering(&self, call: &ToolCallContext, intent: &AccessIntent) -> Vec<Arc<Approval>> {
        if self.by_key.is_empty() {
            return Vec::new();
        }
        let with = |key: Key| self.by_key.get(&key).into_iter().flatten();
        let of_part = self.keys(intent).into_iter().flat_map(with).filter(|it| it.grant.covers(&call.call, intent));
        with(Key::Call(call.as_exact().digest)).chain(of_part).cloned().collect()
    }

    /// Those whose grant is a value of a surface, such as a host.
    pub fn of_values(&self) -> &[Arc<Approval>] {
        self.by_key.get(&Key::Value).map_or(&[], Vec::as_slice)
    }

    fn keys(&self, intent: &AccessIntent) -> Vec<Key> {
        match intent {
            AccessIntent::Command(command) => {
                let words: Vec<_> = prefix_words(command).take(self.max_prefix_length).collect();
                let prefixes = (1..=words.len()).map(|length| Key::Prefix(digest_of_words(&words[..length])));
                prefixes.chain([Key::Command(digest_of_words(command.words()))]).collect()
            }
            AccessIntent::Path(path) => {
                let folders = path.target.spellings().into_iter().flat_map(|path| path.resolved.ancestors());
                folders.map(|path| Key::Path(path.to_path_buf())).collect()
            }
            _ => vec![Key::Value],
        }
    }
}
