//! The output of `toolgate doctor`.

use std::io::{self, Write};

use serde_json::json;
use toolgate_domain::doctor::Note;
use toolgate_domain::{Decision, Diagnostic};

use crate::terminal::{Style, visible, write_json};

/// Everything that `doctor` found, under its headings.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Checkup {
    pub(super) sections: Vec<Section>,
}

/// The notes on one subject: the policy, the state, or a host.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Section {
    /// The subject's name in JSON.
    pub(super) name: &'static str,
    pub(super) title: &'static str,
    pub(super) notes: Vec<Note>,
}

impl Checkup {
    /// Whether there is no problem. Warnings are allowed.
    pub fn is_healthy(&self) -> bool {
        !self.notes().any(|note| matches!(note, Note::Problem(_)))
    }

    /// Writes it for a person.
    pub fn write(&self, out: &mut dyn Write, style: Style) -> io::Result<()> {
        for Section { title, notes, .. } in &self.sections {
            writeln!(out, "{}", style.bold(title))?;
            notes.iter().try_for_each(|note| write_note(out, style, note))?;
        }
        let count = |noun: &str, is_one: fn(&&Note) -> bool| match self.notes().filter(is_one).count() {
            1 => format!("1 {noun}"),
            number => format!("{number} {noun}s"),
        };
        let problems = count("problem", |note| matches!(note, Note::Problem(_)));
        writeln!(out, "\n{problems}, {}", count("warning", |note| matches!(note, Note::Warning(_))))
    }

    /// Writes it as one line of JSON, for a script.
    pub fn write_json(&self, out: &mut impl Write) -> io::Result<()> {
        let check = |subject: &str, note: &Note| match note {
            Note::Fine(text) => json!({"subject": subject, "status": "ok", "text": text}),
            Note::Warning(it) => json!({"subject": subject, "status": "warning", "text": it.problem, "help": it.help}),
            Note::Problem(it) => json!({"subject": subject, "status": "problem", "text": it.problem, "help": it.help}),
        };
        let checks =
            self.sections.iter().flat_map(|section| section.notes.iter().map(|note| check(section.name, note)));
        let checks: Vec<_> = checks.collect();
        write_json(out, &json!({"version": env!("CARGO_PKG_VERSION"), "healthy": self.is_healthy(), "checks": checks}))
    }

    fn notes(&self) -> impl Iterator<Item = &Note> {
        self.sections.iter().flat_map(|section| &section.notes)
    }
}

pub(super) fn write_note(out: &mut dyn Write, style: Style, note: &Note) -> io::Result<()> {
    let (label, Diagnostic { problem, help, .. }) = match note {
        Note::Fine(text) => {
            return writeln!(out, "  {}       {}", style.decision(Decision::Allow, "ok"), visible(text));
        }
        Note::Warning(trouble) => (style.decision(Decision::Ask, "warning"), trouble),
        Note::Problem(trouble) => (style.decision(Decision::Deny, "problem"), trouble),
    };
    writeln!(out, "  {label}  {}\n           help: {}", visible(problem), visible(help))
}
