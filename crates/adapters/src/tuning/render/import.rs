//! The output of `import`.

use std::io::{self, Write};

use serde_json::{Value, json};
use toolgate_domain::tuning::{Fate, Import};

use super::{Printer, counted, rule_json};
use crate::config::PolicyText;
use crate::hosts::SettingsFile;
use crate::terminal::{excerpt, visible};

/// Each fate, with its key in JSON and its heading.
const FATES: [(Fate, &str, &str); 3] = [
    (Fate::Omitted, "omitted", "Not carried over"),
    (Fate::Widened, "widened", "Stricter than they were"),
    (Fate::Tightened, "tightened", "Taken out of the policy or tightened, as looser than the source"),
];

impl Printer<'_> {
    /// What an import of `sources` does to `file`, and whether it has been saved.
    pub fn import(
        &mut self,
        import: &Import,
        sources: &[SettingsFile],
        file: &PolicyText,
        is_applied: bool,
    ) -> io::Result<()> {
        let notes = |fate| import.notes.iter().filter(move |note| note.fate == fate);
        if self.json {
            let mut report = json!({
                "sources": Value::from_iter(sources.iter().map(|source| source.path.to_string_lossy())),
                "file": file.path().to_string_lossy(), "applied": is_applied,
                "rules": Value::from_iter(import.carried.iter().map(rule_json)),
            });
            for (fate, key, _) in FATES {
                report[key] = notes(fate).map(|note| json!({ "rule": note.rule, "why": note.why })).collect();
            }
            report["policy"] = file.text(&import.edits).map_err(io::Error::other)?.into();
            return self.value(&report);
        }
        let sources: Vec<String> = sources.iter().map(|source| self.path(&source.path)).collect();
        let title = format!("{} from {}", counted(import.carried.len(), "rule"), sources.join(", "));
        writeln!(self.output, "{}", self.style.bold(title))?;
        import.carried.iter().try_for_each(|rule| writeln!(self.output, "  {}", visible(&rule.to_string())))?;
        for (fate, _, heading) in FATES.into_iter().filter(|(fate, ..)| notes(*fate).next().is_some()) {
            writeln!(self.output, "\n{}", self.style.bold(heading))?;
            for note in notes(fate) {
                // The starter has many allows, and `toolgate init --print` shows them, so their text is cut short.
                let width = if fate == Fate::Tightened && file.is_from_starter() { 100 } else { usize::MAX };
                writeln!(
                    self.output,
                    "  {}\n      {}",
                    excerpt(&note.rule, width),
                    self.style.dim(visible(&note.why))
                )?;
            }
        }
        let path = self.path(file.path());
        let start = if file.is_from_starter() { ", starting from the starter policy" } else { "" };
        match is_applied {
            _ if import.edits.is_empty() => writeln!(self.output, "\nThere is nothing to add to {path}."),
            true if file.needs_trust() => {
                writeln!(self.output, "\nSaved in {path}. Its allows apply after `toolgate trust`.")
            }
            true => writeln!(self.output, "\nSaved in {path}{start}."),
            false => writeln!(self.output, "\nNothing has changed yet. --apply saves this in {path}{start}."),
        }
    }
}
