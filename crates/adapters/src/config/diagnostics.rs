//! Helpers for saying what is wrong in a policy file, in its author's words.

use std::fmt::Display;
use std::path::Path;

use serde::de::{Expected, Unexpected};
use toolgate_domain::Diagnostic;

use crate::terminal;

/// The problems of one file, capped so that the report stays readable.
#[derive(Debug, Default)]
pub(super) struct Diagnostics(Vec<Diagnostic>);

impl Diagnostics {
    const MAX_SHOWN: usize = 20;

    pub(super) fn note(&mut self, diagnostic: Diagnostic) {
        if self.0.len() < Self::MAX_SHOWN {
            self.0.push(diagnostic);
        }
    }

    pub(super) fn in_file(self, file: &Path) -> Vec<Diagnostic> {
        self.0.into_iter().map(|diagnostic| diagnostic.in_file(file)).collect()
    }
}

/// Adds which key's value a problem is in.
pub(super) fn within(key: &str, diagnostic: Diagnostic) -> Diagnostic {
    Diagnostic { problem: format!("in {}, {}", quoted(key), diagnostic.problem), ..diagnostic }
}

/// The error for a name, `found`, that is not among the `known` names of its `kind`.
pub(super) fn unknown(kind: &str, found: &str, known: &[&str]) -> Diagnostic {
    let help = match nearest(found, known) {
        Some(name) => format!("did you mean \"{name}\"?"),
        None if known.len() > 6 => "remove it; `toolgate schema` lists the keys".to_owned(),
        None => format!("use one of {}", known.join(", ")),
    };
    Diagnostic::new(format!("{} is not a known {kind}", quoted(found)), help)
}

/// Text from the file, shortened and escaped for a message.
pub(super) fn quoted(text: &str) -> String {
    format!("\"{}\"", terminal::excerpt(text, 60))
}

/// The name that `found` is a typo of, if any.
pub(super) fn nearest<'k>(found: &str, known: &[&'k str]) -> Option<&'k str> {
    let letters =
        |name: &str| name.chars().filter(|it| it.is_alphanumeric()).take(60).collect::<String>().to_lowercase();
    let found = letters(found);
    let distances = known.iter().map(|name| (strsim::osa_distance(&found, &letters(name)), *name));
    distances.filter(|(distance, name)| *distance <= (name.len() / 3).clamp(1, 3)).min().map(|(_, name)| name)
}

/// Lets serde report its errors as diagnostics.
#[derive(Debug, thiserror::Error)]
#[error("{diagnostic}")]
pub(super) struct SerdeError {
    pub(super) diagnostic: Diagnostic,
    /// Whether the error is a key of the outermost object that resembles no known key.
    pub(super) is_foreign_key: bool,
}

impl From<Diagnostic> for SerdeError {
    fn from(diagnostic: Diagnostic) -> Self {
        Self { diagnostic, is_foreign_key: false }
    }
}

impl SerdeError {
    fn new(problem: impl Into<String>, help: impl Into<String>) -> Self {
        Diagnostic::new(problem, help).into()
    }

    pub(super) fn at(self, line: u32) -> Self {
        Self { diagnostic: self.diagnostic.at(line), ..self }
    }
}

impl serde::de::Error for SerdeError {
    fn custom<T: Display>(problem: T) -> Self {
        Self::new(problem.to_string(), "`toolgate schema` shows what belongs here")
    }

    fn invalid_type(found: Unexpected<'_>, expected: &dyn Expected) -> Self {
        let found = match found {
            Unexpected::Str(text) => format!("the text {}", quoted(text)),
            Unexpected::Unit => "null".to_owned(),
            Unexpected::Seq => "a list".to_owned(),
            Unexpected::Map => "an object".to_owned(),
            other => other.to_string(),
        };
        // serde names its own types as Rust does.
        let expected = match expected.to_string() {
            name if name == "a boolean" => "true or false, without quotes".to_owned(),
            name if name == "a sequence" => "a list, in [ ]".to_owned(),
            name if name == "a map" || name.starts_with("struct ") => "an object, in { }".to_owned(),
            name if name.ends_with("usize") || name.ends_with("u64") => {
                let least = u8::from(name.contains("nonzero"));
                format!("a whole number from {least} up, without quotes")
            }
            name => name,
        };
        Self::new(format!("{found} does not belong here"), format!("write {expected}"))
    }

    fn invalid_value(found: Unexpected<'_>, expected: &dyn Expected) -> Self {
        Self::invalid_type(found, expected)
    }

    fn unknown_variant(found: &str, known: &'static [&'static str]) -> Self {
        unknown("value", found, known).into()
    }

    fn unknown_field(found: &str, known: &'static [&'static str]) -> Self {
        Self { diagnostic: unknown("key", found, known), is_foreign_key: nearest(found, known).is_none() }
    }

    fn missing_field(key: &'static str) -> Self {
        Self::new(format!("\"{key}\" is missing"), "add it")
    }
}
