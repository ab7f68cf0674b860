use std::collections::HashSet;
use std::io::{self, Write};
use std::path::Path;

use toolgate_domain::{AccessIntent, Addition, Basis, Decision, Finding, Gate, Places, Remedy, Verdict};

use crate::terminal::{Style, excerpt, visible};

const VALUE_WIDTH: usize = 200;

/// The answer to one call, for a person.
pub struct Report<'a> {
    /// What was found.
    pub verdict: &'a Verdict,
    /// What would allow it.
    pub remedy: &'a Remedy,
    /// The user's policy file.
    pub own_file: &'a Path,
    /// Whether the starter policy stands in for that file.
    pub on_starter: bool,
    /// For writing `~`.
    pub places: &'a Places,
    /// Colour or none.
    pub style: Style,
}

/// Each command and file, with every answer that a rule gave on it. What no rule speaks of gets one row.
pub(super) fn rows(verdict: &Verdict) -> Vec<&Finding> {
    let spoken_of: HashSet<&str> = verdict.spoken().map(|finding| finding.about.value.as_str()).collect();
    let mut seen = HashSet::new();
    let mut rows: Vec<&Finding> = verdict
        .findings
        .iter()
        .filter(|finding| match finding.about.intent {
            _ if !finding.check.is_silent() => true,
            AccessIntent::WholeSurface(_) | AccessIntent::Pipeline(_) => false,
            _ => !spoken_of.contains(finding.about.value.as_str()),
        })
        .filter(|finding| seen.insert((finding.verb(), &finding.about.value, finding.check.explain())))
        .collect();
    rows.sort_by_key(|finding| {
        (finding.about.gate != Gate::Tool, matches!(finding.about.intent, AccessIntent::Path(_)))
    });
    rows
}

impl Report<'_> {
    /// Writes the decision, each command and file with its own, and what would allow the call.
    pub fn write(&self, output: &mut impl Write) -> io::Result<()> {
        let decision = self.verdict.decision();
        let deferred =
            if decision == Decision::Defer { " (deferred: a host with permissions of its own decides)" } else { "" };
        writeln!(output, "{}{deferred}", self.style.decision(decision, decision.without_host()))?;
        let rows = rows(self.verdict);
        if !rows.is_empty() {
            writeln!(output)?;
        }
        for finding in rows {
            let decision = finding.check.decision;
            let word = self.style.decision(decision, format!("{:5}", decision.without_host()));
            let value = self.style.bold(excerpt(&finding.about.value, VALUE_WIDTH));
            writeln!(output, "  {word}  {} {value}", finding.verb())?;
            for line in [Some(finding.check.explain()), finding.about.note.clone()].into_iter().flatten() {
                writeln!(output, "         {}", self.style.dim(self.shorten(&line)))?;
            }
        }
        for bypass in &self.verdict.bypasses {
            let word = self.style.decision(Decision::Allow, Decision::Allow);
            writeln!(output, "  {word}  read {}", self.style.bold(excerpt(&bypass.value, VALUE_WIDTH)))?;
            writeln!(output, "         {}", self.style.dim("the agent's own files are inside the boundary"))?;
        }
        self.write_remedy(output)
    }

    fn write_remedy(&self, output: &mut impl Write) -> io::Result<()> {
        let mut additions: Vec<&Addition> = self.remedy.additions.iter().collect();
        additions.sort_by_key(|addition| (&addition.file, &addition.surface));
        for in_file in additions.chunk_by(|a, b| a.file == b.file) {
            let file = self.places.abbreviate(in_file[0].file.as_deref().unwrap_or(self.own_file));
            let first = if self.on_starter && in_file[0].file.is_none() { "run `toolgate init`, then " } else { "" };
            writeln!(output, "\nTo allow it, {first}add to {}:", visible(&file))?;
            for on_surface in in_file.chunk_by(|a, b| a.surface == b.surface) {
                let rules: Vec<_> = on_surface.iter().map(|it| format!("{}: \"allow\"", quote(&it.pattern))).collect();
                // Not as a whole key: pasted beside the surface's own, it would replace that, denies and all.
                writeln!(output, "  last under {}:  {}", quote(&on_surface[0].surface), rules.join(", "))?;
            }
        }
        let mut said = HashSet::new();
        for advice in self.remedy.obstacles.iter().map(advice).filter(|advice| said.insert(advice.clone())) {
            writeln!(output, "\n{}", self.shorten(&advice))?;
        }
        Ok(())
    }

    fn shorten(&self, text: &str) -> String {
        visible(&text.replace(&format!("({}/", self.places.home.display()), "(~/")).into_owned()
    }
}

fn quote(text: &str) -> String {
    visible(&serde_json::Value::from(text).to_string()).into_owned()
}

/// What to do about an objection that no added rule lifts.
fn advice(obstacle: &Finding) -> String {
    let value = excerpt(&obstacle.about.value, VALUE_WIDTH);
    let rule = match &obstacle.check.rule {
        Some(rule) => format!("change {rule} ({}) to allow", rule.origin),
        None => format!("allow \"*\" on {}", obstacle.check.surface),
    };
    match &obstacle.check.basis {
        Basis::Broken(fault) => format!("To allow it, first mend {fault}"),
        Basis::SelfProtection => format!("No policy allows `{value}`: toolgate protects itself."),
        Basis::Malformed | Basis::OverLimit => "No policy allows a call that cannot be judged.".to_owned(),
        Basis::Unknown => format!("To allow it, spell out `{value}` with nothing computed, or {rule}."),
        _ => format!("To allow `{value}`, {rule}."),
    }
}
