//! `lint`: where a policy file does not do what it says, or says something unwise.

mod dead_patterns;
mod settings;
mod surfaces;

use std::collections::{HashMap, HashSet};

use toolgate_domain::tuning::{Edit, Lint, NewRule, Severity, WrittenPolicy};
use toolgate_domain::wildcard::{has_wildcards, includes};
use toolgate_domain::{Decision, EntryKind, PolicyFile, Rule, surface};

use super::Tuning;
use super::index::CoverIndex;

/// Names that are folders wherever they are, even on a machine that has none.
const FOLDERS: [&str; 10] =
    [".ssh", ".aws", ".gnupg", ".git", ".kube", ".docker", ".config", "node_modules", "~", "$HOME"];

/// A finding, before its file and line are added.
struct Flaw {
    severity: Severity,
    kind: &'static str,
    problem: String,
    help: String,
    fix: Vec<Edit>,
}

impl Flaw {
    fn error(kind: &'static str, problem: impl Into<String>, help: impl Into<String>) -> Self {
        Self { severity: Severity::Error, kind, problem: problem.into(), help: help.into(), fix: Vec::new() }
    }

    fn warning(kind: &'static str, problem: impl Into<String>, help: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(kind, problem, help) }
    }

    /// The same flaw, fixed by putting a copy of `rule` with `pattern` in its place, or beside it if `keeps_rule`.
    ///
    /// There is no fix if the copy would lose a part of the rule, or replace another rule.
    fn fixed_by(self, pattern: &str, rule: &Rule, keeps_rule: bool, neighbours: &SurfaceRules<'_>) -> Self {
        // A rule on `mcp` may have been written as a key of its own.
        let is_plain = rule.except.is_none() && rule.on_use.is_none() && *rule.surface != *surface::MCP;
        if !is_plain || neighbours.covering(pattern).any(|(_, other)| *other.pattern == *pattern) {
            return self;
        }
        let copy = Edit::AddBefore(NewRule { pattern: pattern.to_owned(), ..rule.into() }, rule.pattern.to_string());
        Self { fix: [copy].into_iter().chain((!keeps_rule).then(|| Edit::Remove(rule.into()))).collect(), ..self }
    }
}

/// The rules of a file that apply to one surface, in the order in which they do.
struct SurfaceRules<'f> {
    rules: Vec<&'f Rule>,
    /// The position in `rules` of each, by its index in the file.
    positions: HashMap<usize, usize>,
    index: CoverIndex<'f>,
}

impl<'f> SurfaceRules<'f> {
    fn new(file: &'f PolicyFile, surface: &str) -> Self {
        let (indices, rules): (Vec<usize>, Vec<&Rule>) = file.rules_on(surface).unzip();
        let index = CoverIndex::new(rules.iter().map(|&rule| &*rule.pattern));
        Self { rules, positions: indices.into_iter().zip(0..).collect(), index }
    }

    /// The rules that match everything that `pattern` does, in order and with their positions.
    fn covering(&self, pattern: &str) -> impl Iterator<Item = (usize, &'f Rule)> {
        let candidates = self.index.candidates(pattern).into_iter().map(|at| (at, self.rules[at]));
        candidates.filter(move |(_, rule)| includes(&rule.pattern, pattern))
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
        // The reader puts an ask in the place of a rule that it cannot read, so only the fault is worth reporting.
        let faulty_lines: HashSet<u32> = policy.faults.iter().filter_map(|fault| fault.line).collect();
        let (mut misspelt, mut by_surface) = (HashSet::new(), HashMap::new());
        for (index, rule) in file.rules().iter().enumerate().filter(|(_, it)| !faulty_lines.contains(&it.origin.line)) {
            let neighbours =
                &*by_surface.entry(&rule.surface).or_insert_with(|| SurfaceRules::new(file, &rule.surface));
            let flaw = match surfaces::misspelling(&rule.surface, file) {
                Some(flaw) => Some(flaw).filter(|_| misspelt.insert(&rule.surface)),
                None => (dead_patterns::flaw(self, rule, file, neighbours))
                    .or_else(|| hidden(index, rule, neighbours).filter(|it| !is_needed_for_reading(it, rule, file)))
                    .or_else(|| self.bare_folder(rule, file, neighbours))
                    .or_else(|| double_star(rule, neighbours))
                    .or_else(|| self.arbitrary_code(rule)),
            };
            flaws.extend(flaw.map(|flaw| (rule.origin.line, flaw)));
        }
        flaws.sort_by_key(|(line, _)| *line);
        let place = |(line, Flaw { severity, kind, problem, help, fix })| Lint {
            file: file.path().map(Into::into),
            line,
            severity,
            kind,
            problem,
            help,
            fix,
        };
        flaws.into_iter().map(place).collect()
    }

    fn bare_folder(self, rule: &Rule, file: &PolicyFile, neighbours: &SurfaceRules<'_>) -> Option<Flaw> {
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
        if !is_folder || neighbours.covering(&content).any(|(_, it)| !it.is_catch_all()) {
            return None;
        }
        // A worktree's `.git` is a file, so beside rules for parts of git's folder this one is meant as it is.
        let names_a_part = |other: &&Rule| other.pattern.strip_prefix(folder).is_some_and(|it| it.starts_with('/'));
        if folder.ends_with("/.git") && neighbours.rules.iter().any(names_a_part) {
            return None;
        }
        let problem = format!("{rule} is about the folder itself, and nothing in it");
        let flaw = Flaw::error("bare-folder", problem, format!("write \"{content}\""));
        // Whether an allow was meant to open the whole folder is for its author to say.
        Some(if rule.action.restricts() { flaw.fixed_by(&content, rule, false, neighbours) } else { flaw })
    }

    fn arbitrary_code(self, rule: &Rule) -> Option<Flaw> {
        if *rule.surface != *surface::BASH || rule.action != Decision::Allow || rule.is_catch_all() {
            return None;
        }
        let command = self.breadth.arbitrary_code(&rule.pattern)?;
        let problem = format!("{rule} allows `{command}`, which can do anything that the other rules forbid");
        Some(Flaw::warning("hands-over", problem, "name the scripts, modules or commands that may run"))
    }
}

/// A `path_read` entry with `"write"` makes two rules, and cannot be removed because only the second is needless.
fn is_needed_for_reading(flaw: &Flaw, rule: &Rule, file: &PolicyFile) -> bool {
    let is_twin = |other: &Rule| other.origin.line == rule.origin.line && other.pattern == rule.pattern;
    flaw.kind == "needless"
        && *rule.surface == *surface::PATH_WRITE
        && file.rules_on(surface::PATH_READ).any(|(_, other)| is_twin(other))
}

/// Whether a later rule matches everything that `rule` does. `index` is the rule's index in its file.
fn hidden(index: usize, rule: &Rule, neighbours: &SurfaceRules<'_>) -> Option<Flaw> {
    let position = *neighbours.positions.get(&index)?;
    let mut later = neighbours.covering(&rule.pattern).filter(|(at, _)| *at > position).map(|(_, later)| later);
    let hider = later.find(|later| {
        // A specific ask or deny reaches further than a catch-all that is as strict, and than any allow with `|`.
        let reaches_further = (later.is_catch_all() && rule.is_restriction() && rule.action <= later.action)
            || (!later.is_catch_all() && rule.pattern.contains('|') && !later.action.restricts());
        // `~/.ssh/*` also covers where that folder leads if it is a link, which `*/.ssh/*` does not.
        let follows_links = surface::takes_paths(&rule.surface)
            && later.action == rule.action
            && !rule.pattern.starts_with('*')
            && later.pattern.starts_with("*/");
        !reaches_further && !follows_links && later.except.is_none()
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
fn double_star(rule: &Rule, neighbours: &SurfaceRules<'_>) -> Option<Flaw> {
    if !surface::takes_paths(&rule.surface) || !rule.pattern.contains("/**/") {
        return None;
    }
    let missed = rule.pattern.replace("/**/", "/");
    if neighbours.covering(&missed).any(|(_, other)| other.action == rule.action) {
        return None;
    }
    let problem = format!("{rule} misses \"{missed}\": here /**/ stands for at least one folder");
    let flaw = Flaw::warning("double-star", problem, format!("add \"{missed}\""));
    Some(if rule.action.restricts() { flaw.fixed_by(&missed, rule, true, neighbours) } else { flaw })
}
