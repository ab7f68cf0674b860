//! What is wrong at one place in a file, in its writer's words.

use std::fmt::Display;
use std::path::Path;

use serde::de::{Expected, Unexpected};
use toolgate_domain::Diagnostic;

use crate::terminal;

/// A [`Diagnostic`] that does not know its file yet.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{problem}; {help}")]
pub(super) struct Mistake {
    line: Option<u32>,
    problem: String,
    help: String,
}

impl Mistake {
    pub(super) fn new(problem: impl Into<String>, help: impl Into<String>) -> Self {
        Self { line: None, problem: problem.into(), help: help.into() }
    }

    /// Puts it on `line`, unless a more exact one is known.
    pub(super) fn at(self, line: u32) -> Self {
        Self { line: self.line.or(Some(line)), ..self }
    }

    /// Says which key's value it is about.
    pub(super) fn within(self, key: &str) -> Self {
        Self { problem: format!("in {}, {}", quoted(key), self.problem), ..self }
    }

    pub(super) fn in_file(self, file: &Path) -> Diagnostic {
        Diagnostic { file: file.to_path_buf(), line: self.line, problem: self.problem, help: self.help }
    }

    /// `found` is none of the `known` names of its `kind`.
    pub(super) fn unknown(kind: &str, found: &str, known: &[&str]) -> Self {
        let help = match nearest(found, known) {
            Some(name) => format!("did you mean \"{name}\"?"),
            None if known.len() > 6 => "remove it; `toolgate schema` lists the keys".to_owned(),
            None => format!("use one of {}", known.join(", ")),
        };
        Self::new(format!("{} is not a known {kind}", quoted(found)), help)
    }
}

/// The mistakes of one file, up to a number that anybody will read.
#[derive(Debug, Default)]
pub(super) struct Mistakes(Vec<Mistake>);

impl Mistakes {
    const MAX_SHOWN: usize = 20;

    pub(super) fn note(&mut self, mistake: Mistake) {
        if self.0.len() < Self::MAX_SHOWN {
            self.0.push(mistake);
        }
    }

    pub(super) fn in_file(self, file: &Path) -> Vec<Diagnostic> {
        self.0.into_iter().map(|mistake| mistake.in_file(file)).collect()
    }
}

/// A file's own text, fit for a message.
pub(super) fn quoted(text: &str) -> String {
    format!("\"{}\"", terminal::excerpt(text, 60))
}

/// The name that `found` is a slip for, if any.
pub(super) fn nearest<'k>(found: &str, known: &[&'k str]) -> Option<&'k str> {
    let letters =
        |name: &str| name.chars().filter(|it| it.is_alphanumeric()).take(60).collect::<String>().to_lowercase();
    let found = letters(found);
    let distances = known.iter().map(|name| (strsim::osa_distance(&found, &letters(name)), *name));
    distances.filter(|(distance, name)| *distance <= (name.len() / 3).clamp(1, 3)).min().map(|(_, name)| name)
}

impl serde::de::Error for Mistake {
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
        Self::unknown("value", found, known)
    }

    fn unknown_field(found: &str, known: &'static [&'static str]) -> Self {
        Self::unknown("key", found, known)
    }

    fn missing_field(key: &'static str) -> Self {
        Self::new(format!("\"{key}\" is missing"), "add it")
    }
}
