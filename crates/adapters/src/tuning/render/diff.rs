//! The output of `diff`.

use std::io::{self, Write};

use serde_json::{Value, json};
use toolgate_domain::Decision;
use toolgate_domain::tuning::{Change, Differences};

use super::{Printer, counted, coverage_json, joined, masked};
use crate::terminal::visible;

fn heading(change: &Change) -> &'static str {
    match change.new {
        Decision::Allow => "Newly allowed",
        new if new < change.old => "Looser",
        _ => "Stricter",
    }
}

impl Printer<'_> {
    /// What changes between two policies.
    pub fn differences(&mut self, Differences { coverage, changes }: &Differences, torn: u64) -> io::Result<()> {
        let total = |changes: &[Change]| changes.iter().map(|change| change.count).sum::<u64>();
        if self.json {
            let each = changes.iter().map(|it| {
                json!({ "old": it.old.name(), "new": it.new.name(), "count": it.count, "reason": it.reason, "examples": masked(&it.examples) })
            });
            let found = json!({ "changed": total(changes), "changes": Value::from_iter(each) });
            return self.value(&joined(coverage_json(*coverage, torn), found));
        }
        for group in changes.chunk_by(|one, other| heading(one) == heading(other)) {
            let title = group.first().map(heading).unwrap_or_default();
            writeln!(self.output, "{}", self.style.bold(format!("{title}: {}", counted(total(group), "call"))))?;
            for change in group {
                let (old, new) =
                    (self.style.decision(change.old, change.old), self.style.decision(change.new, change.new));
                writeln!(self.output, "{:6}  {old} -> {new}  {}", change.count, visible(&change.reason))?;
                self.examples(&change.examples)?;
            }
            writeln!(self.output)?;
        }
        writeln!(
            self.output,
            "{} of {} would be decided differently.",
            total(changes),
            counted(coverage.replayed, "call")
        )?;
        self.gaps(*coverage, torn)
    }
}
