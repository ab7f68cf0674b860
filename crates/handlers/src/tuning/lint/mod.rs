//! `lint`: where a policy file does not do what it says, or says something unwise.

mod dead_patterns;
mod settings;
mod surfaces;

use std::collections::HashSet;

use toolgate_domain::tuning::{Lint, Severity, WrittenPolicy};
use toolgate_domain::wildcard::has_wildcards;
use toolgate_domain::{Decision, EntryKind, PolicyFile, Rule, surface};

use super::Tuning;
use super::handover::handover;
use super::patterns::covers;

/// Names that are folders wherever they are, even on a machine that has none.
const FOLDERS: [&str; 10] =
    [".ssh", ".aws", ".gnupg", ".git", ".kube", ".docker", ".config", "node_modules", "~", "$HOME"];

/// A lint that does not know its place yet.
struct Flaw {
    severity: Severity,
    kind: &'static str,
    problem: String,
    help: String,
}

impl Flaw {
    fn error(kind: &'static str, problem: impl Into<String>, help: impl Into<String>) -> Self {
        Self { severity: Severity::Error, kind, problem: problem.into(), help: help.into() }
    }

    fn warning(kind: &'static str, problem: impl Into<String>, help: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(kind, problem, help) }
    }
}

impl Tuning<'_> {
    /// All that is wrong with one file, in the order of its lines.
    pub fn lint(self, policy: &WrittenPolicy) -> Vec<Lint> {
        let file = &policy.file;
        let mut flaws: Vec<(u32, Flaw)> = Vec::new();
        for fault in &policy.faults {
            flaws.push((fault.line.unwrap_or(1), Flaw::error("broken", &fault.problem, &fault.help)));
        }
        for warning in &file.warnings {
            flaws.push((warning.line.unwrap_or(1), Flaw::warning("unknown-key", &warning.problem, &warning.help)));
        }
        for repeat in &policy.repeats {
            let problem = format!("\"{}\" is repeated, so its value on line {} is lost", repeat.key, repeat.first_line);
            flaws.push((repeat.line, Flaw::error("repeated-key", problem, "merge the two, or remove one")));
        }
        flaws.extend(policy.setting_lines.iter().filter_map(|(key, line)| Some((*line, settings::flaw(key, file)?))));
        // A rule that could not be read stands there as an ask, so only its own fault is worth telling.
        let is_sound = |rule: &&Rule| policy.faults.iter().all(|fault| fault.line != Some(rule.origin.line));
        let mut surfaces = HashSet::new();
        for (index, rule) in file.rules().iter().enumerate().filter(|(_, rule)| is_sound(rule)) {
            let flaw = match surfaces::misspelling(&rule.surface, file) {
                Some(flaw) => Some(flaw).filter(|_| surfaces.insert(&rule.surface)),
                None => (dead_patterns::flaw(rule, file))
                    .or_else(|| hidden(index, rule, file))
                    .or_else(|| self.bare_folder(rule, file))
                    .or_else(|| double_star(rule, file))
                    .or_else(|| hands_over(rule)),
            };
            flaws.extend(flaw.map(|flaw| (rule.origin.line, flaw)));
        }
        flaws.sort_by_key(|(line, _)| *line);
        let place = |(line, Flaw { severity, kind, problem, help })| Lint {
            file: file.path().map(Into::into),
            line,
            severity,
            kind,
            problem,
            help,
        };
        flaws.into_iter().map(place).collect()
    }

    fn bare_folder(self, rule: &Rule, file: &PolicyFile) -> Option<Flaw> {
        let folder = rule.pattern.trim_end_matches('/');
        // The path of a search or a listing is a folder, and may be meant as just that one.
        if !surface::takes_paths(&rule.surface)
            || matches!(&*rule.surface, "ls" | "find" | "grep")
            || folder.ends_with('*')
        {
            return None;
        }
        let is_on_disk = || {
            let path = self.absolute(folder, file.base.as_deref().unwrap_or(self.project));
            let kind = path.and_then(|path| self.disk.kind(&self.disk.resolve(&path).ok()?).ok()?);
            !has_wildcards(folder) && kind == Some(EntryKind::Folder)
        };
        let is_folder = folder != &*rule.pattern || FOLDERS.contains(&folder.rsplit('/').next()?) || is_on_disk();
        let content = format!("{folder}/*");
        let has_content =
            || file.rules_on(&rule.surface).any(|(_, it)| !it.is_catch_all() && covers(&it.pattern, &content));
        (is_folder && !has_content()).then(|| {
            Flaw::error(
                "bare-folder",
                format!("{rule} is about the folder itself, and nothing in it"),
                format!("write \"{content}\""),
            )
        })
    }
}

fn hidden(index: usize, rule: &Rule, file: &PolicyFile) -> Option<Flaw> {
    let mut later = file.rules_on(&rule.surface).skip_while(|(at, _)| *at != index).skip(1).map(|(_, later)| later);
    let hider = later.find(|later| {
        // A specific ask or deny reaches further than a catch-all that is as strict, and than any allow with `|`.
        let reaches_further = (later.is_catch_all() && rule.is_restriction() && rule.action <= later.action)
            || (!later.is_catch_all() && rule.pattern.contains('|') && !later.action.restricts());
        // `~/.ssh/*` also covers where that folder leads if it is a link, which `*/.ssh/*` does not.
        let follows_links = surface::takes_paths(&rule.surface)
            && later.action == rule.action
            && !rule.pattern.starts_with('*')
            && later.pattern.starts_with("*/");
        !reaches_further && !follows_links && covers(&later.pattern, &rule.pattern)
    })?;
    let (pattern, line) = (&hider.pattern, hider.origin.line);
    Some(match hider.action == rule.action {
        true => Flaw::warning("needless", format!("{rule} adds nothing to \"{pattern}\" on line {line}"), "remove it"),
        false => Flaw::error(
            "hidden",
            format!(
                "{rule} never decides: \"{pattern}\": {} on line {line} comes later and matches all that it does",
                hider.action
            ),
            format!("the last match wins, so move \"{pattern}\" above it"),
        ),
    })
}

/// In other tools `a/**/b` also matches `a/b`.
fn double_star(rule: &Rule, file: &PolicyFile) -> Option<Flaw> {
    let missed = rule.pattern.replace("/**/", "/");
    let mut rules = file.rules_on(&rule.surface).map(|(_, other)| other);
    let is_missed = surface::takes_paths(&rule.surface)
        && !rules.any(|other| other.action == rule.action && covers(&other.pattern, &missed));
    is_missed.then(|| {
        let problem = format!("{rule} misses \"{missed}\": here /**/ stands for at least one folder");
        Flaw::warning("double-star", problem, format!("add \"{missed}\""))
    })
}

fn hands_over(rule: &Rule) -> Option<Flaw> {
    if *rule.surface != *surface::BASH || rule.action != Decision::Allow || rule.is_catch_all() {
        return None;
    }
    let problem =
        format!("{rule} allows `{}`, which can do anything that the other rules forbid", handover(&rule.pattern)?);
    Some(Flaw::warning("hands-over", problem, "name the scripts, modules or commands that may run"))
}
