//! Finds the smallest policy change that would allow a call, by trying it.

use std::path::Path;
use std::sync::Arc;

use toolgate_domain::typography::{CURLY_QUOTES, is_false_space};
use toolgate_domain::wildcard::{HOLE, MAX_PATTERN_LENGTH, has_wildcards};
use toolgate_domain::{
    AccessIntent, Addition, Basis, Breadth, Decision, Finding, GateError, Grant, Layer, Origin, PathIntent, PathRules,
    PathTarget, Places, PolicyFile, PolicyFiles, Remedy, Rule, Verdict, surface,
};

/// A step can uncover the next objection, such as the other direction of an access. There are never many.
const MAX_ROUNDS: usize = 8;

/// The policy under which a call was judged.
pub struct RemedySearch<'a> {
    /// The files in force.
    pub files: &'a PolicyFiles,
    /// The user's own file, which takes the rules that belong in no other. It is absolute.
    pub own_file: &'a Path,
    /// The project root, resolved.
    pub root: &'a Path,
    /// For writing `~`.
    pub places: &'a Places,
    /// Keeps the rules narrow.
    pub breadth: &'a Breadth<'a>,
}

impl RemedySearch<'_> {
    /// The steps that would turn `verdict` into an allow. `judge_under` judges the same call under other files.
    pub fn smallest_change(
        &self,
        verdict: &Verdict,
        judge_under: impl Fn(PolicyFiles) -> Result<Verdict, GateError>,
    ) -> Result<Remedy, GateError> {
        let obstacles = self.shown_secrets(verdict, &judge_under)?;
        if !obstacles.is_empty() {
            return Ok(Remedy { obstacles, ..Remedy::default() });
        }
        RemedySearch { files: &self.with_own_file(), ..*self }.search(verdict, judge_under)
    }

    /// The secrets that the call would show, where a rule of the user's restricts them too. The verdict names that rule,
    /// and overriding it would open the secret all the same.
    fn shown_secrets(
        &self,
        verdict: &Verdict,
        judge_under: &impl Fn(PolicyFiles) -> Result<Verdict, GateError>,
    ) -> Result<Vec<Finding>, GateError> {
        let is_users = |it: &&Finding| it.check.rule.as_ref().is_some_and(|rule| rule.origin.preset.is_none());
        let restricted: Vec<_> = verdict.at_least(Decision::Ask).into_iter().filter(is_users).collect();
        let files: Vec<_> = self.files.files.iter().filter(|file| file.preset().is_some()).cloned().collect();
        if restricted.is_empty() || files.is_empty() {
            return Ok(Vec::new());
        }
        let mut secrets = judge_under(PolicyFiles { files, ..PolicyFiles::default() })?.findings;
        secrets.retain(|Finding { about, check }| {
            matches!(check.basis, Basis::Rule | Basis::Tree)
                && check.rule.as_ref().is_some_and(Rule::guards_a_secret)
                && restricted.iter().any(|it| it.about.intent == about.intent)
        });
        Ok(secrets)
    }

    fn search(
        &self,
        verdict: &Verdict,
        judge_under: impl Fn(PolicyFiles) -> Result<Verdict, GateError>,
    ) -> Result<Remedy, GateError> {
        let mut remedy = Remedy::default();
        let is_untrusted = !self.files.project_trusted && self.files.files.iter().any(|it| it.layer().needs_trust());
        if is_untrusted
            && verdict.decision() != Decision::Allow
            && judge_under(PolicyFiles { project_trusted: true, ..self.files.clone() })?.decision() == Decision::Allow
        {
            return Ok(Remedy { needs_trust: true, ..remedy });
        }
        let mut verdict = verdict.clone();
        for _ in 0..MAX_ROUNDS {
            let tried = remedy.clone();
            // An allow for a command as it was typed also covers its other spellings, so those come last.
            let (respelled, typed): (Vec<_>, Vec<_>) = verdict.at_least(Decision::Defer).into_iter().partition(
                |it| matches!(&it.about.intent, AccessIntent::Command(command) if command.spelling_of.is_some()),
            );
            if typed.is_empty() { respelled } else { typed }
                .into_iter()
                .for_each(|it| self.step(it, &tried, &mut remedy));
            if remedy == tried {
                break;
            }
            verdict = judge_under(self.edited(&remedy))?;
        }
        if verdict.decision() != Decision::Allow {
            let obstacles = verdict.at_least(Decision::Defer).into_iter().cloned().collect();
            return Ok(Remedy { obstacles, ..Remedy::default() });
        }
        // An edit ends the trust, and with it the project's other allows.
        let mut projects = self.files.files.iter().filter(|file| file.layer().needs_trust() && file.preset().is_none());
        let needs_trust = self.files.project_trusted && projects.any(|file| edit(file, &remedy) != **file);
        Ok(Remedy { needs_trust, ..remedy })
    }

    /// Adds to `remedy` what might lift an objection that the steps in `tried` have left.
    fn step(&self, finding: &Finding, tried: &Remedy, remedy: &mut Remedy) {
        let Finding { about, check } = finding;
        if !matches!(
            check.basis,
            Basis::Rule | Basis::Fallback | Basis::Tree | Basis::Privileged | Basis::Outside | Basis::Unsandboxed
        ) {
            return;
        }
        // An allow would open to every reader a file that is only to be loaded.
        if check.decision.restricts()
            && matches!(about.intent, AccessIntent::Path(PathIntent { rules: PathRules::Use, .. }))
        {
            return;
        }
        let Some(file) = self.file_of(check.rule.as_ref()) else { return };
        let mut remove = |rule: &Rule| {
            if rule.origin.preset.is_none() && !remedy.removals.contains(rule) {
                remedy.removals.push(rule.clone());
            }
        };
        let specific = check.rule.as_ref().filter(|rule| !rule.is_catch_all());
        // No allow lifts a rule on a pipeline, and a key such as `mcp__a__b` may come after all of `mcp`.
        let is_out_of_reach = |rule: &&Rule| {
            matches!(about.intent, AccessIntent::Pipeline(_))
                || (*rule.surface == *surface::MCP && rule.pattern.starts_with("mcp__"))
        };
        if let Some(rule) = specific.filter(is_out_of_reach) {
            return remove(rule);
        }
        let Some(pattern) = self.pattern_for(finding, file) else { return };
        if self.breadth.objection(&check.surface, &pattern).is_some() {
            return;
        }
        // A repeated pattern would keep its first place.
        let is_twin = |rule: &&Rule| *rule.surface == *check.surface && *rule.pattern == *pattern;
        if let Some(twin) = file.rules().iter().filter(is_twin).find(|rule| !tried.removals.contains(rule)) {
            return remove(twin);
        }
        let addition = Addition { surface: check.surface.to_string(), pattern, file: file.path().map(Arc::from) };
        match specific {
            Some(rule) if tried.additions.contains(&addition) => {
                remove(rule);
                remedy.additions.retain(|it| *it != addition);
            }
            _ if remedy.additions.contains(&addition) => {}
            _ => remedy.additions.push(addition),
        }
    }

    /// The file in which a rule could override `rule`: the one that holds it, or that extends its preset, or else the
    /// user's own. `None` for a constraint's rule, and where the change would open a secret.
    fn file_of(&self, rule: Option<&Rule>) -> Option<&PolicyFile> {
        let find = |is_it: &dyn Fn(&PolicyFile) -> bool| {
            self.files.in_effect().map(Arc::as_ref).filter(|file| file.preset().is_none() && is_it(file)).last()
        };
        match rule.map(|rule| (rule, &rule.origin)) {
            Some((_, origin)) if origin.layer.is_constraint() => None,
            Some((rule, _)) if rule.guards_a_secret() => None,
            Some((_, Origin { preset: None, file: path, .. })) => find(&|file| file.path() == path.as_deref()),
            Some((_, origin)) if !origin.layer.holds_user_defaults() => find(&|file| file.layer() == origin.layer),
            _ => find(&|file| file.path().is_none()).or_else(|| find(&|file| file.path() == Some(self.own_file))),
        }
    }

    /// The files, with an empty one in place of the file that `toolgate init` would write, if that is still to come.
    fn with_own_file(&self) -> PolicyFiles {
        let mut files = self.files.clone();
        let is_starter = |file: &Arc<PolicyFile>| file.layer() == Layer::Builtin && file.preset() == Some("readonly");
        if files.files.iter().any(is_starter) {
            let place = files.files.partition_point(|file| file.layer().holds_user_defaults());
            files.files.insert(place, Arc::new(PolicyFile::new(Layer::Global, None)));
        }
        files
    }

    fn edited(&self, remedy: &Remedy) -> PolicyFiles {
        let mut files = PolicyFiles { superseded: Vec::new(), ..self.files.clone() };
        let all = files.files.iter_mut().chain(files.outer.iter_mut().flatten());
        all.filter(|file| file.preset().is_none()).for_each(|file| *file = Arc::new(edit(file, remedy)));
        files
    }

    /// The pattern for `file` that names what was objected to, if one can without taking in much else.
    fn pattern_for(&self, Finding { about, check }: &Finding, file: &PolicyFile) -> Option<String> {
        let is_restricted = check.rule.as_ref().is_some_and(Rule::is_restriction);
        let name = match (&about.intent, &about.grant) {
            (AccessIntent::Command(command), _) if command.hijacked_by.is_some() => return None,
            // An exception to a specific rule is kept to this very command.
            (AccessIntent::Command(command), Some(Grant::CommandPrefix(_)))
                if !is_restricted && let Some(words) = self.breadth.prefix_for(command) =>
            {
                return words.iter().all(|word| means_itself(word)).then(|| Grant::CommandPrefix(words).to_string());
            }
            (AccessIntent::Command(command), _) if command.is_literal() => {
                command.words().collect::<Vec<_>>().join(" ")
            }
            (AccessIntent::Command(command), _) => command.typed.clone(),
            (AccessIntent::Path(path), _) => {
                let (PathTarget::Named(named) | PathTarget::InTree(named)) = &path.target else { return None };
                let name = match named.resolved.strip_prefix(file.base.as_deref().unwrap_or(self.root)) {
                    Ok(inside) => Path::new(".").join(inside).to_string_lossy().trim_end_matches('/').to_owned(),
                    Err(_) => self.places.abbreviate(&named.resolved),
                };
                return (!has_wildcards(&name) && name.len() <= MAX_PATTERN_LENGTH).then_some(name);
            }
            // A tool that is not one of the surfaces has no value but `*`.
            (AccessIntent::Value { surface, .. }, _) if !surface::ALL.contains(&&**surface) => return Some("*".into()),
            (AccessIntent::Bookkeeping(_), _) => return Some("*".into()),
            (AccessIntent::Value { values, .. }, _) => values.first()?.clone(),
            (AccessIntent::Url { host, .. }, _) => host.clone(),
            _ => return None,
        };
        means_itself(&name).then_some(name)
    }
}

/// Whether a policy file can hold `name` as a pattern that matches no other name.
fn means_itself(name: &str) -> bool {
    (1..=MAX_PATTERN_LENGTH).contains(&name.len())
        && !has_wildcards(name)
        && !name.starts_with(CURLY_QUOTES)
        && !name.contains(|it| it == HOLE || is_false_space(it))
}

fn edit(file: &PolicyFile, remedy: &Remedy) -> PolicyFile {
    let mut edited = file.clone();
    remedy.removals.iter().for_each(|rule| edited.remove(rule));
    let additions = remedy.additions.iter().filter(|it| it.file.as_deref() == file.path());
    additions.for_each(|it| edited.allow_last(&it.surface, &it.pattern));
    edited
}
