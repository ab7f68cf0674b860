//! The output of `test`.

use std::io::{self, Write};
use std::path::Path;

use serde_json::{Value, json};
use toolgate_domain::Decision;
use toolgate_domain::tuning::TestResult;

use super::{Printer, call_text};
use crate::log::mask;
use crate::terminal::visible;

impl Printer<'_> {
    /// How the tests in `file` came out. People are shown only those that failed.
    pub fn test_results(&mut self, results: &[TestResult], file: &Path) -> io::Result<()> {
        let expected = |result: &TestResult| result.expectation.expected.iter().map(|it| it.name()).collect::<Vec<_>>();
        let passed = results.iter().filter(|result| result.passed()).count();
        let failed = results.len() - passed;
        if self.json {
            let each = results.iter().map(|result| {
                json!({
                    "line": result.expectation.line, "name": result.expectation.name,
                    "call": mask(&result.expectation.past.call.text()), "expect": expected(result),
                    "decision": result.decision.name(), "passed": result.passed(), "reason": mask(&result.reason),
                })
            });
            return self.value(&json!({ "passed": passed, "failed": failed, "tests": Value::from_iter(each) }));
        }
        for result in results.iter().filter(|result| !result.passed()) {
            let test = &result.expectation;
            let name = test.name.as_deref().map(|name| format!("{}: ", visible(name))).unwrap_or_default();
            let (file, failed) = (self.path(file), self.style.decision(Decision::Deny, "failed"));
            writeln!(self.output, "{file}:{}: {failed}: {name}{}", test.line, call_text(&test.past.call.text()))?;
            let reason = visible(&mask(&result.reason)).into_owned();
            writeln!(self.output, "    expected {}, got {}: {reason}", expected(result).join(" or "), result.decision)?;
        }
        writeln!(self.output, "{passed} passed, {failed} failed.")
    }
}
