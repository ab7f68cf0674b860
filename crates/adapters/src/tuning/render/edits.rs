//! The output of the commands that change a policy file: the lines that changed, and any warnings.

use std::collections::HashMap;
use std::io::{self, Write};

use serde_json::json;
use toolgate_domain::Decision;
use toolgate_domain::tuning::Edit;

use super::Printer;
use crate::config::PolicyText;
use crate::terminal::visible;

/// The lines of `text` that `other` does not have as often. A comma at the end of a line makes no difference.
fn lines_only_in<'t>(text: &'t str, other: &str) -> Vec<&'t str> {
    let key = |line: &str| line.trim().trim_end_matches(',').to_owned();
    let mut unmatched: HashMap<String, usize> = HashMap::new();
    other.lines().for_each(|line| *unmatched.entry(key(line)).or_default() += 1);
    let is_new = |line: &&str| match unmatched.get_mut(&key(line)) {
        Some(count @ 1..) => {
            *count -= 1;
            false
        }
        _ => true,
    };
    text.lines().filter(is_new).collect()
}

impl Printer<'_> {
    /// What `edits` change in `file`, and whether they have been saved.
    pub fn edits(&mut self, file: &PolicyText, edits: &[Edit], warnings: &[String], is_saved: bool) -> io::Result<()> {
        let (before, after) = (file.text(&[]).map_err(io::Error::other)?, file.text(edits).map_err(io::Error::other)?);
        let (removed, added) = (lines_only_in(&before, &after), lines_only_in(&after, &before));
        let is_changed = before != after;
        let needs_trust = is_changed && file.needs_trust() && edits.iter().any(|it| it.rule().action != Decision::Deny);
        if self.json {
            return self.value(&json!({
                "file": file.path().to_string_lossy(), "applied": is_saved && is_changed, "removed": removed, "added": added,
                "warnings": warnings, "trust": needs_trust,
            }));
        }
        let path = self.path(file.path());
        let start = if file.is_from_starter() { ", which now extends the starter" } else { "" };
        match (is_changed, is_saved) {
            (false, _) => writeln!(self.output, "{path} already says so.")?,
            (true, true) => writeln!(self.output, "Changed {path}{start}:")?,
            (true, false) => writeln!(self.output, "This would change {path}:")?,
        }
        for (sign, colour, lines) in [('-', Decision::Deny, &removed), ('+', Decision::Allow, &added)] {
            for line in lines {
                writeln!(self.output, "{}", self.style.decision(colour, format!("{sign} {}", visible(line))))?;
            }
        }
        if is_changed && removed.is_empty() && added.is_empty() {
            writeln!(self.output, "  The rule moves further down, where it takes effect.")?;
        }
        for warning in warnings {
            writeln!(self.output, "{}: {}", self.style.decision(Decision::Ask, "warning"), visible(warning))?;
        }
        if needs_trust && is_saved {
            writeln!(self.output, "A project's file can loosen your policy only after `toolgate trust`.")?;
        }
        Ok(())
    }
}
