//! The output of `policy`.

use std::io::{self, Write};

use serde_json::{Value, json};
use toolgate_domain::{Decision, PolicyFile, PolicyFiles, Rule};

use super::{Printer, counted};
use crate::terminal::visible;

impl Printer<'_> {
    /// The rules of each file in force, in the order in which they apply, or only those that apply to `surface`.
    pub fn policy(&mut self, policy: &PolicyFiles, surface: Option<&str>) -> io::Result<()> {
        if self.json {
            let file = |file: &PolicyFile| {
                json!({
                    "file": file.path().map(|path| path.to_string_lossy()), "preset": file.preset(),
                    "layer": file.layer().name(), "trusted": policy.is_trusted(file),
                    "rules": Value::from_iter(rules_of(file, surface).into_iter().map(rule_json)),
                })
            };
            let files: Vec<Value> = policy.in_effect().map(|it| file(it)).collect();
            let faults: Vec<String> = policy.faults.iter().map(ToString::to_string).collect();
            return self.value(&json!({ "files": files, "faults": faults }));
        }
        for file in policy.in_effect() {
            let rules = rules_of(file, surface);
            if rules.is_empty() && file.preset().is_some() {
                continue;
            }
            let limit = if policy.is_trusted(file) { "" } else { "; not trusted, so it can only tighten" };
            let name = self.style.bold(visible(&file.name(self.places)));
            writeln!(self.output, "{name} ({}, {}{limit})", file.layer().name(), counted(rules.len(), "rule"))?;
            rules.into_iter().try_for_each(|rule| self.rule(rule))?;
            writeln!(self.output)?;
        }
        for fault in &policy.faults {
            let label = self.style.decision(Decision::Deny, "Broken, so nothing is allowed");
            writeln!(self.output, "{label}: {}", visible(&fault.to_string()))?;
        }
        writeln!(
            self.output,
            "On each surface the last matching rule wins. `toolgate check COMMAND` shows which one that is."
        )
    }

    fn rule(&mut self, rule: &Rule) -> io::Result<()> {
        let action = self.style.decision(rule.action, format!("{:5}", rule.action));
        let except = rule.except.as_ref().map(|patterns| format!("  ({})", counted(patterns.len(), "exception")));
        let (line, surface) = (self.style.dim(format!("{:5}", rule.origin.line)), visible(&rule.surface));
        writeln!(self.output, "{line}  {action}  {surface}  {}{}", visible(&rule.pattern), except.unwrap_or_default())
    }
}

fn rules_of<'f>(file: &'f PolicyFile, surface: Option<&str>) -> Vec<&'f Rule> {
    let rules: Vec<&Rule> = match surface {
        // A rule on `path_read` is one on `path` too, for somebody who asks about `path`.
        Some(name) if file.rules().iter().any(|it| it.surface.starts_with(&format!("{name}_"))) => {
            file.rules().iter().filter(|it| it.surface.starts_with(name)).collect()
        }
        Some(name) => file.rules_on(name).map(|(_, rule)| rule).collect(),
        None => file.rules().iter().collect(),
    };
    file.fallback().into_iter().chain(rules).collect()
}

fn rule_json(rule: &Rule) -> Value {
    json!({
        "surface": &*rule.surface, "pattern": &*rule.pattern, "action": rule.action.name(), "line": rule.origin.line,
        "reason": rule.reason.as_deref(), "except": rule.except.as_deref().unwrap_or_default(),
    })
}
