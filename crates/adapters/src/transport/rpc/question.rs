//! Something to put to the user, and the choices that it offers.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::terminal;

/// What a question is about.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Kind {
    Permission,
    Trust,
    /// The user opened this one, so it needs no guard against stray typing.
    Review,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Question {
    pub kind: Kind,
    pub title: String,
    /// What needs approval, and why.
    pub points: Vec<Point>,
    /// The whole of what is asked about.
    pub body: String,
    /// What an approval for the session, or for always, would cover.
    pub remembers: Vec<String>,
    pub choices: Vec<Choice>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Point {
    pub verb: String,
    pub subject: String,
    pub reasons: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Choice {
    pub id: String,
    pub label: String,
    pub key: Option<char>,
    /// What to ask for next, if the choice takes a line of text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input: Option<String>,
}

impl Choice {
    pub(super) fn new(id: impl Into<String>, key: impl Into<Option<char>>, label: impl Into<String>) -> Self {
        Self { id: id.into(), label: label.into(), key: key.into(), input: None }
    }
}

/// What the user did with a question. No choice means that they dismissed it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Chosen {
    pub choice: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input: Option<String>,
}

impl Question {
    pub(super) fn new(kind: Kind, title: impl Into<String>, choices: Vec<Choice>) -> Self {
        Self { kind, title: title.into(), points: Vec::new(), body: String::new(), remembers: Vec::new(), choices }
    }

    pub(super) fn offers(&self, choice: &str) -> bool {
        self.choices.iter().any(|offered| offered.id == choice)
    }

    /// Gives choices the user's own keys. A choice whose usual key they gave to another is left with none.
    pub(super) fn rebind(&mut self, keys: &BTreeMap<String, char>) {
        for choice in &mut self.choices {
            let usual = choice.key.filter(|key| !keys.values().any(|taken| taken == key));
            choice.key = keys.get(&choice.id).copied().or(usual);
        }
    }

    /// Escapes control characters, invisible characters and direction marks.
    pub(super) fn make_visible(&mut self) {
        let points = self
            .points
            .iter_mut()
            .flat_map(|point| [&mut point.verb, &mut point.subject].into_iter().chain(&mut point.reasons));
        let labels = self.choices.iter_mut().map(|choice| &mut choice.label);
        for text in points.chain(labels).chain(&mut self.remembers).chain([&mut self.title]) {
            *text = terminal::visible(text).into_owned();
        }
        self.body = terminal::visible_lines(&self.body.replace('\t', "→   "));
    }

    /// Whether the body says more than the points do.
    pub(super) fn has_own_body(&self) -> bool {
        !self.body.is_empty() && !self.points.iter().any(|point| point.subject == self.body)
    }

    /// All of it but the choices as plain text, with subjects and patterns cut to `field_width` characters.
    pub(super) fn text(&self, field_width: usize) -> String {
        let cut = |field: &str| terminal::excerpt(field, field_width);
        let mut lines = vec![self.title.clone()];
        for Point { verb, subject, reasons } in &self.points {
            lines.push(format!("- {verb} {}", cut(subject)));
            lines.extend(reasons.iter().map(|reason| format!("  {reason}")));
        }
        if !self.remembers.is_empty() {
            let patterns: Vec<_> = self.remembers.iter().map(|pattern| cut(pattern)).collect();
            lines.push(format!("Session and always cover: {}", patterns.join(" · ")));
        }
        if self.has_own_body() || self.body.chars().nth(field_width).is_some() {
            lines.extend(self.body.lines().map(|line| format!("│ {line}")));
        }
        lines.join("\n")
    }
}
