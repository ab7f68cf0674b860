//! The output of `lint`.

use std::io::{self, Write};

use serde_json::{Value, json};
use toolgate_domain::Decision;
use toolgate_domain::tuning::{Lint, Severity};

use super::{Printer, counted};
use crate::terminal::visible;

impl Printer<'_> {
    /// What is wrong with this many policy `files`.
    pub fn lints(&mut self, lints: &[Lint], files: usize) -> io::Result<()> {
        let errors = lints.iter().filter(|lint| lint.severity == Severity::Error).count();
        let warnings = lints.len() - errors;
        if self.json {
            let each = lints.iter().map(|lint| {
                json!({
                    "file": lint.file.as_ref().map(|file| file.to_string_lossy()), "line": lint.line,
                    "severity": lint.severity.name(), "kind": lint.kind, "problem": lint.problem, "mend": lint.help,
                })
            });
            return self.value(
                &json!({ "files": files, "errors": errors, "warnings": warnings, "findings": Value::from_iter(each) }),
            );
        }
        for lint in lints {
            let file = lint.file.as_deref().map_or("starter policy".to_owned(), |file| self.path(file));
            let colour = if lint.severity == Severity::Error { Decision::Deny } else { Decision::Ask };
            let severity = self.style.decision(colour, lint.severity.name());
            writeln!(
                self.output,
                "{file}:{}: {severity}: {} {}",
                lint.line,
                visible(&lint.problem),
                self.style.dim(format!("[{}]", lint.kind))
            )?;
            writeln!(self.output, "    help: {}", visible(&lint.help))?;
        }
        writeln!(
            self.output,
            "{}, {} in {}.",
            counted(errors, "error"),
            counted(warnings, "warning"),
            counted(files, "file")
        )
    }
}
