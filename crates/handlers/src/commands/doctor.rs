//! The health of the policy in force: its files, their trust, and whether it keeps secrets.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use toolgate_domain::doctor::Note;
use toolgate_domain::trust::{TrustProject, TrustReview, TrustStatus};
use toolgate_domain::tuning::{Lint, Severity};
use toolgate_domain::{
    AccessIntent, CallFacts, CheckCall, Decision, Direction, FileSystem, FileTool, PathIntent, PathRules,
    PathSpellings, PathTarget, Places, Policy, PolicyFile, PolicyFiles, PolicySource, ToolCall,
};

/// Secrets that most people have. They are judged by name, and need not exist.
const SECRETS: [&str; 3] = [".env", "~/.ssh/id_ed25519", "~/.aws/credentials"];

/// How many tracked secret files are named.
const MAX_NAMED: usize = 5;

/// Examines the policy of one project.
pub struct PolicyDoctor {
    /// Where the user's folders are.
    pub places: Arc<Places>,
    /// Lists the agents' files, and what git tracks.
    pub disk: Arc<dyn FileSystem>,
    /// Reads the files.
    pub source: Arc<dyn PolicySource>,
    /// Knows whether the project's files are trusted.
    pub trust: Arc<dyn TrustProject>,
    /// Judges calls in that project.
    pub checker: Arc<dyn CheckCall>,
}

impl PolicyDoctor {
    /// The files in force at `project_root`, and what is wrong with them. `lints` are what `lint` finds in them.
    pub fn examine(&self, project_root: &Path, lints: &[Lint]) -> Vec<Note> {
        let in_force = self.source.load(project_root, None);
        let review = self.trust.review(project_root);
        let of_agents = self.agents().into_iter().map(|agent| self.source.load(project_root, Some(&agent)));
        let (mut files, mut faults) = (in_force.files.clone(), in_force.faults.clone());
        for more in of_agents {
            join(&mut files, &more.files);
            join(&mut faults, &more.faults);
        }
        join(&mut files, &review.project.files);
        join(&mut faults, &review.project.faults);

        let is_trusted = review.project.status == TrustStatus::Trusted;
        let whole = files
            .iter()
            .filter(|file| faults.iter().all(|fault| file.path().is_none() || file.path() != fault.file.as_deref()));
        let mut notes: Vec<_> = whole.map(|file| self.describe(file, is_trusted)).collect();
        notes.extend(faults.iter().map(|fault| {
            let line = fault.line.map(|line| format!(":{line}")).unwrap_or_default();
            let file = fault.file.as_deref().map(|file| self.places.abbreviate(file)).unwrap_or_default();
            Note::problem(format!("{file}{line} is broken, so it allows nothing: {}", fault.problem), &fault.help)
        }));
        notes.extend(files.iter().flat_map(|file| file.warnings.iter().map(|it| (file.name(&self.places), it))).map(
            |(name, warning)| {
                Note::warning(format!("{name}:{}: {}", warning.line.unwrap_or(1), warning.problem), &warning.help)
            },
        ));
        let is_reported =
            |lint: &Lint| faults.iter().any(|fault| fault.file == lint.file && fault.problem == lint.problem);
        for lint in lints.iter().filter(|lint| lint.severity == Severity::Error && !is_reported(lint)) {
            let file = lint.file.as_deref().map(|file| self.places.abbreviate(file)).unwrap_or_default();
            notes.push(Note::problem(format!("{file}:{}: {}", lint.line, lint.problem), &lint.help));
        }
        notes.extend(missing_trust(&review));
        // Under a broken policy everything asks, which says nothing about the rules.
        if faults.is_empty() {
            notes.push(self.secrets());
            notes.extend(self.tracked_secrets(in_force, project_root));
        }
        notes
    }

    /// The agents that have a file in the user's own folders.
    fn agents(&self) -> BTreeSet<String> {
        let folders = self.places.hosts.iter().map(|(_, folder)| folder).chain([&self.places.config]);
        let entries = folders.flat_map(|folder| self.disk.list(&folder.join("agents")));
        entries.filter_map(|(name, _)| Some(name.to_str()?.strip_suffix(".md")?.to_owned())).collect()
    }

    fn describe(&self, file: &PolicyFile, project_trusted: bool) -> Note {
        let name = file.name(&self.places);
        let trust = match (file.layer().needs_trust(), project_trusted) {
            (false, _) => "",
            (true, true) => ", trusted",
            (true, false) => ", not trusted, so it only tightens",
        };
        let rules = file.rule_count();
        let plural = if rules == 1 { "" } else { "s" };
        Note::Fine(format!("{name} ({}, {rules} rule{plural}{trust})", file.layer().name()))
    }

    fn secrets(&self) -> Note {
        const HELP: &str = r#"add "extends": ["secrets", "guardrails"] to your global policy file"#;
        let passes = |call| {
            self.checker.check(call, CallFacts::default()).is_ok_and(|verdict| verdict.decision() < Decision::Ask)
        };
        let is_exposed = |secret: &&str| {
            passes(ToolCall::file(FileTool::Read, *secret)) || passes(ToolCall::shell(format!("cat {secret}")))
        };
        let exposed: Vec<_> = SECRETS.into_iter().filter(is_exposed).collect();
        let names = exposed.join(", ");
        match exposed.len() {
            0 => Note::Fine(format!("secrets are protected ({})", SECRETS.join(", "))),
            all if all == SECRETS.len() => {
                Note::warning(format!("the policy protects no secrets: no rule stops a read of {names}"), HELP)
            }
            _ => Note::warning(format!("no rule stops a read of {names}"), HELP),
        }
    }

    /// A rule protects a file, and not its content in git's history, which `git log -p` shows.
    fn tracked_secrets(&self, files: PolicyFiles, project_root: &Path) -> Option<Note> {
        let policy = Policy::new(files, project_root, Arc::clone(&self.places), Arc::clone(&self.disk));
        let checkout = self.disk.git().checkout(&policy.project_root())?;
        let tracked = match self.disk.git().tracked(&checkout) {
            Ok(tracked) => tracked,
            Err(error) => {
                return Some(Note::warning(
                    format!("cannot tell whether git tracks secret files: {error}"),
                    "run `git status`",
                ));
            }
        };
        let is_secret = |name: &&Path| {
            let path = checkout.top.join(name);
            policy.could_restrict(&path.to_string_lossy(), Direction::Read, &|rule| rule.is_restriction()) && {
                let target = PathTarget::Named(PathSpellings { resolved: path, unresolved: None });
                let read = PathIntent { rules: PathRules::EveryAccess, target, direction: Direction::Read };
                policy.check_rules(&AccessIntent::Path(read)).rule.is_some_and(|rule| rule.is_restriction())
            }
        };
        let secrets: Vec<_> = tracked.iter().filter(is_secret).map(Path::to_string_lossy).collect();
        let (named, others) = secrets.split_at(secrets.len().min(MAX_NAMED));
        let more = if others.is_empty() { String::new() } else { format!(" and {} more", others.len()) };
        let problem = format!("git tracks {}{more}; no rule protects the copies in its history", named.join(", "));
        let help = "if they hold real secrets, replace those, then run `git rm --cached` on the files and ignore them";
        (!secrets.is_empty()).then(|| Note::warning(problem, help))
    }
}

fn join<T: Clone + PartialEq>(all: &mut Vec<T>, more: &[T]) {
    for item in more {
        if !all.contains(item) {
            all.push(item.clone());
        }
    }
}

fn missing_trust(review: &TrustReview) -> Option<Note> {
    let state = match review.project.status {
        TrustStatus::Changed => "have changed since you trusted them",
        _ => "are not trusted",
    };
    let what = format!("the project's files {state}, so what they would loosen is ignored");
    review.is_worth_asking().then(|| Note::warning(what, "run `toolgate trust` to review them"))
}
