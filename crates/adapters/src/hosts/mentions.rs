//! Collects the texts in a tool's input that could be paths, at any depth.

use std::collections::{BTreeMap, BTreeSet};

use serde::de::IgnoredAny;
use serde_json::value::RawValue;
use toolgate_domain::Mentions;

/// JSON's longest escape takes six bytes for one.
const MAX_ESCAPED_BYTES: usize = 6 * Mentions::MAX_BYTES;
const MAX_DEPTH: usize = 32;
const MAX_VALUES: usize = 200_000;

/// The texts in `input`. A key counts too if it looks like a file's name, as in `{"files": {"a.txt": "…"}}`.
pub(super) fn collect(input: &RawValue) -> Mentions {
    let mut collector = Collector::default();
    let incomplete = collector.value("", input.get(), 0).err();
    Mentions { texts: collector.texts.into_iter().collect(), incomplete }
}

#[derive(Default)]
struct Collector {
    texts: BTreeSet<(String, String)>,
    values: usize,
}

impl Collector {
    /// `json` is valid JSON, and the value of `field`.
    fn value(&mut self, field: &str, json: &str, depth: usize) -> Result<(), String> {
        let unreadable = |_| "a text in its input is not valid Unicode".to_owned();
        match json.as_bytes().first() {
            Some(b'[' | b'{') if depth >= MAX_DEPTH => {
                Err(format!("the limit is {MAX_DEPTH} levels in a tool's input"))
            }
            Some(b'[') => {
                // Counting first takes no memory.
                self.count(serde_json::from_str::<Vec<IgnoredAny>>(json).map_err(unreadable)?.len())?;
                let items: Vec<&RawValue> = serde_json::from_str(json).map_err(unreadable)?;
                items.into_iter().try_for_each(|item| self.value(field, item.get(), depth + 1))
            }
            Some(b'{') => {
                let members: BTreeMap<String, &RawValue> = serde_json::from_str(json).map_err(unreadable)?;
                self.count(members.len())?;
                members.into_iter().try_for_each(|(key, value)| {
                    if key.contains(['.', '/']) {
                        self.text(field, &key);
                    }
                    self.value(&key, value.get(), depth + 1)
                })
            }
            Some(b'"') if json.len() <= MAX_ESCAPED_BYTES || is_arguments(field) => {
                let text: String = serde_json::from_str(json).map_err(unreadable)?;
                self.text(field, &text);
                // Some tools take their arguments as JSON inside a text.
                match serde_json::from_str::<&RawValue>(&text) {
                    Ok(inner) if inner.get().starts_with(['{', '[']) && is_arguments(field) => {
                        self.value(field, inner.get(), depth + 1)
                    }
                    _ => Ok(()),
                }
            }
            _ => Ok(()),
        }
    }

    fn count(&mut self, values: usize) -> Result<(), String> {
        self.values += values;
        if self.values > MAX_VALUES {
            Err(format!("the limit is {MAX_VALUES} values in a tool's input"))
        } else {
            Ok(())
        }
    }

    fn text(&mut self, field: &str, text: &str) {
        // Many servers trim a path.
        for text in [text, text.trim()] {
            if Mentions::could_be_path(text) {
                self.texts.insert((field[..field.floor_char_boundary(256)].to_owned(), text.to_owned()));
            }
        }
    }
}

/// Whether a field holds more arguments, rather than data such as a JSON file's content.
fn is_arguments(field: &str) -> bool {
    let field = field.to_lowercase();
    ["args", "arguments", "input", "options", "parameters", "params", "paths", "files"]
        .iter()
        .any(|it| field.ends_with(it))
}
