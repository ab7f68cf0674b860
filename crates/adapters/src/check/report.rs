use std::collections::HashSet;
use std::io::{self, Write};
use std::path::Path;

use toolgate_domain::wildcard::has_wildcards;
use toolgate_domain::{
    AccessIntent, Addition, Basis, Confinement, Decision, Finding, Gate, Layer, PathIntent, PathRules, Places, Remedy,
    Rule, Verdict, surface,
};

use super::word::line_from_words;
use crate::config::own_project_file;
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
    /// Whether that is the file that `toolgate init` writes.
    pub is_own_file_global: bool,
    /// The project root.
    pub root: &'a Path,
    /// For writing `~`.
    pub places: &'a Places,
    /// Colour or none.
    pub style: Style,
}

/// Each command and file, with every answer that a rule gave on it. What no rule speaks of gets one row.
pub(super) fn rows(verdict: &Verdict) -> Vec<&Finding> {
    let spoken_of: HashSet<&str> = verdict.non_silent().map(|finding| finding.about.value.as_str()).collect();
    let mut seen = HashSet::new();
    let mut rows: Vec<&Finding> = verdict
        .findings
        .iter()
        .filter(|finding| match &finding.about.intent {
            _ if !finding.check.is_silent() => true,
            AccessIntent::WholeSurface(_) | AccessIntent::Pipeline(_) => false,
            AccessIntent::Command(command) if command.spelling_of.is_some() => false,
            _ => !spoken_of.contains(finding.about.value.as_str()),
        })
        .filter(|finding| seen.insert((finding.verb(), &finding.about.value, finding.explain_cause())))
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
        self.write_confinement(output)?;
        let rows = rows(self.verdict);
        if !rows.is_empty() {
            writeln!(output)?;
        }
        for finding in rows {
            let decision = finding.check.decision;
            let word = self.style.decision(decision, format!("{:5}", decision.without_host()));
            let value = self.style.bold(excerpt(&finding.about.value, VALUE_WIDTH));
            writeln!(output, "  {word}  {} {value}", finding.verb())?;
            for line in [Some(finding.explain_cause()), finding.about.note.clone(), finding.advice().map(str::to_owned)]
                .into_iter()
                .flatten()
            {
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

    fn write_confinement(&self, output: &mut impl Write) -> io::Result<()> {
        let text = match &self.verdict.confinement {
            _ if self.verdict.decision() == Decision::Deny => return Ok(()),
            None => return Ok(()),
            Some(Confinement::Inside { rights }) if rights.is_empty() => "It runs in the sandbox.".to_owned(),
            Some(Confinement::Inside { rights }) => {
                let rights: Vec<_> = rights.iter().map(ToString::to_string).collect();
                format!("It runs in the sandbox, and may also {}.", excerpt(&rights.join(", "), 2 * VALUE_WIDTH))
            }
            Some(Confinement::Outside { .. }) => "It runs outside the sandbox.".to_owned(),
            Some(Confinement::Unavailable(why)) => format!("It cannot be sandboxed: {}.", visible(why)),
        };
        writeln!(output, "{text}")
    }

    fn write_remedy(&self, output: &mut impl Write) -> io::Result<()> {
        let Remedy { removals, additions, needs_trust, obstacles } = self.remedy;
        let removals = removals.iter().map(|rule| {
            let line = format!("under {}:  {}: \"{}\"", quote(&rule.surface), quote(&rule.pattern), rule.action);
            (rule.origin.file.as_deref(), "remove from", line)
        });
        let mut additions: Vec<&Addition> = additions.iter().collect();
        additions.sort_by_key(|addition| &addition.surface);
        // Not as a whole key: pasted beside the surface's own, it would replace that, denies and all.
        let additions = additions.into_iter().map(|it| {
            (
                it.file.as_deref(),
                "add to",
                format!("last under {}:  {}: \"allow\"", quote(&it.surface), quote(&it.pattern)),
            )
        });
        let mut edits: Vec<_> = removals.chain(additions).collect();
        edits.sort_by_key(|(file, ..)| *file);
        let first = match edits.first() {
            Some((None, ..)) if self.is_own_file_global => "run `toolgate init`, then ",
            Some((None, ..)) => r#"give it "extends": ["starter"], then "#,
            _ => "",
        };
        let mut opening = format!("\nTo allow it, {first}");
        for alike in edits.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)) {
            let (file, verb, _) = &alike[0];
            writeln!(output, "{opening}{verb} {}:", visible(&self.places.abbreviate(file.unwrap_or(self.own_file))))?;
            alike.iter().try_for_each(|(.., line)| writeln!(output, "  {line}"))?;
            opening = "Then ".to_owned();
        }
        if *needs_trust {
            let why = if edits.is_empty() { "until then its files only tighten" } else { "an edit ends the trust" };
            writeln!(
                output,
                "{opening}run `toolgate trust` in {}: {why}.",
                visible(&self.places.abbreviate(self.root))
            )?;
        }
        if let Some(commands) = self.commands().filter(|commands| !commands.is_empty()) {
            writeln!(output, "Or run:")?;
            commands.iter().try_for_each(|command| writeln!(output, "  {command}"))?;
        }
        let mut said = HashSet::new();
        // A whole surface is denied only while no rule allows a part of it.
        let is_telling =
            |it: &&Finding| obstacles.len() == 1 || !matches!(it.about.intent, AccessIntent::WholeSurface(_));
        for advice in obstacles.iter().filter(is_telling).map(advice).filter(|advice| said.insert(advice.clone())) {
            writeln!(output, "\n{}", self.shorten(&advice))?;
        }
        Ok(())
    }

    /// The commands that carry out the remedy, if it only adds rules, and only to files that `toolgate allow` edits.
    fn commands(&self) -> Option<Vec<String>> {
        let command = |addition: &Addition| {
            let mut words = vec!["toolgate", "allow"];
            match addition.file.as_deref().unwrap_or(self.own_file) {
                file if file == self.own_file && self.is_own_file_global => {}
                file if file == self.own_file => words.extend(["--policy", file.to_str()?]),
                file if file == own_project_file(self.root) => words.push("--project"),
                _ => return None,
            }
            if addition.surface != surface::BASH {
                words.extend(["--surface", &addition.surface]);
            }
            words.extend(addition.pattern.starts_with('-').then_some("--").into_iter().chain([&*addition.pattern]));
            // With escapes in it, the text that is shown would add another rule.
            Some(line_from_words(&words)).filter(|line| visible(line) == *line)
        };
        let Remedy { removals, additions, needs_trust, .. } = self.remedy;
        let trust = (*needs_trust && !additions.is_empty()).then(|| Some("toolgate trust".to_owned()));
        removals.is_empty().then(|| additions.iter().map(command).chain(trust).collect())?
    }

    fn shorten(&self, text: &str) -> String {
        visible(&text.replace(&format!("({}/", self.places.home.display()), "(~/")).into_owned()
    }
}

/// As JSON, with JSON's own escapes for what must not reach a terminal.
fn quote(text: &str) -> String {
    let escape = |character: char| match visible(&character.to_string()) {
        shown if shown.chars().eq([character]) => shown.into_owned(),
        _ => character.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")).collect(),
    };
    serde_json::Value::from(text).to_string().chars().map(escape).collect()
}

/// What to do about an objection that no narrow rule lifts.
fn advice(Finding { about, check }: &Finding) -> String {
    let value = excerpt(&about.value, VALUE_WIDTH);
    let constraint = check.rule.as_ref().filter(|rule| rule.origin.layer.is_constraint());
    if let Some(file) = constraint.and_then(|rule| rule.origin.file.as_deref()) {
        return format!("No rule of yours allows `{value}` while that one stands ({}).", file.display());
    }
    match (&check.basis, &about.intent) {
        (Basis::Broken(fault), _) => format!("To allow it, first fix {fault}"),
        (Basis::SelfProtection, _) => format!("No policy allows `{value}`: toolgate protects itself."),
        (Basis::Outside, _) => format!("Only your yes lets `{value}` run outside the sandbox."),
        (Basis::SandboxRequest, _) => {
            "A request always takes your yes, which you can keep for that command.".to_owned()
        }
        (Basis::Malformed | Basis::OverLimit, _) => "No policy allows a call that cannot be judged.".to_owned(),
        (_, AccessIntent::UnknownCommand) if about.note.as_ref().is_some_and(|why| why.contains("does not parse")) => {
            "Fix its syntax, and check again.".to_owned()
        }
        (Basis::Use, _) => {
            format!("A yes at the prompt lends `{value}` to this one command, and opens it to nothing else.")
        }
        (Basis::Rule | Basis::Tree, _) if check.rule.as_ref().is_some_and(Rule::guards_a_secret) => {
            format!("`{value}` would show a secret to the agent, so no rule is suggested.")
        }
        _ if check.rule.as_ref().is_some_and(|rule| rule.origin.layer == Layer::Admin) => {
            format!("Only your administrator can change the answer for `{value}`.")
        }
        (Basis::Rule, AccessIntent::Path(PathIntent { rules: PathRules::Use, .. }))
            if check.decision == Decision::Deny =>
        {
            format!("To be asked when a program only loads `{value}`, give that rule \"use\": \"ask\".")
        }
        (Basis::Rule, AccessIntent::Path(PathIntent { rules: PathRules::Use, .. })) => {
            format!("No rule is suggested for `{value}`, as it would open the file to every reader.")
        }
        (Basis::Unknown, _) | (_, AccessIntent::UnknownCommand) => {
            "No narrow rule allows what cannot be known. Spell it out with nothing computed, and check again."
                .to_owned()
        }
        (_, AccessIntent::Command(command)) if command.hijacked_by.is_some() => {
            format!("No narrow rule allows `{value}` while something else may run under its name.")
        }
        _ if has_wildcards(&about.value) => {
            format!("No rule can name just `{value}`: * and ? are wildcards in a pattern.")
        }
        _ => format!("No narrow rule allows `{value}`."),
    }
}
