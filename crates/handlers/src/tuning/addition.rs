//! `allow`, `ask` and `deny`: adding one rule in the place where it takes effect.
//!
//! The last matching rule wins, so the end of the surface is the natural place. But `git *: allow` at the end would
//! override an earlier `git push *: deny`, which nobody asked for. So the new rule goes before the first stricter rule
//! that it overlaps, unless it is an exception to that rule.

use std::path::Path;
use std::sync::Arc;

use toolgate_domain::tuning::{Edit, NewRule, PastCall, RuleAddition, Severity, TuningError, WrittenPolicy};
use toolgate_domain::wildcard::{has_wildcards, includes};
use toolgate_domain::{Approval, Decision, ExactCommand, FolderBreadth, Grant, Rule, surface};

use super::draft::Edited;
use super::patterns::call_matching;
use super::replay::{Judgement, Replay};
use super::{Draft, Tuning};

/// What stands for a star in the example that a rule is tried on.
const FILLER: &str = "anything";

impl Tuning<'_> {
    /// The edit that adds `rule` to the draft's file, and what the user should know about it. A rule that cannot do
    /// what it says is an error.
    pub fn add_rule(self, rule: NewRule, draft: &Draft<'_>) -> Result<RuleAddition, TuningError> {
        let before = draft.unedited(self.project)?;
        let example = PastCall::new(call_matching(&rule, FILLER), self.project);
        let judge = |policy: Arc<Edited>| Ok::<_, TuningError>(Replay::new(self, policy)?.judge(&example));
        let mut edit = self.place(&rule, &before);
        let mut judgement = judge(draft.edited(std::slice::from_ref(&edit))?)?;
        // A restriction also matches other spellings, so the new rule may be an exception although its text is not.
        if obstacle(&judgement, &rule).is_some() && matches!(edit, Edit::AddBefore(..)) {
            let last = Edit::AddLast(rule.clone());
            let at_the_end = judge(draft.edited(std::slice::from_ref(&last))?)?;
            if obstacle(&at_the_end, &rule).is_none() {
                (edit, judgement) = (last, at_the_end);
            }
        }
        let mut warnings = self.lint_new_rule(&rule, &*draft.edited(std::slice::from_ref(&edit))?)?;
        if rule.action == Decision::Allow {
            warnings.extend(self.too_wide(&rule).map(|why| format!("this rule is wide: {why}")));
        }
        warnings.extend(lifted_preset(&judge(before)?, &judgement));
        warnings.extend(
            obstacle(&judgement, &rule)
                .map(|why| format!("`{}` is still decided otherwise: {why}", example.call.text())),
        );
        Ok(RuleAddition { edit, warnings })
    }

    fn place(self, rule: &NewRule, before: &Edited) -> Edit {
        if rule.is_catch_all() {
            return Edit::Set(rule.clone());
        }
        let own: Vec<&Rule> = before.file.rules().iter().filter(|it| *it.surface == *rule.surface).collect();
        let last_wider = own.iter().rposition(|it| includes(&it.pattern, &rule.pattern));
        let later = own[last_wider.map_or(0, |at| at + 1)..].iter();
        let mut overlapping = later.filter(|it| self.overlap(&rule.surface, &it.pattern, &rule.pattern));
        let is_in_force = last_wider.is_some_and(|at| NewRule { reason: None, ..own[at].into() } == *rule);
        if is_in_force && overlapping.clone().all(|it| it.action >= rule.action) {
            return Edit::Set(rule.clone());
        }
        match overlapping.find(|it| it.action.restricts() && it.action > rule.action) {
            Some(stricter) => Edit::AddBefore(rule.clone(), stricter.pattern.to_string()),
            None => Edit::AddLast(rule.clone()),
        }
    }

    /// What `lint` would say about the new rule, and about the rules that it leaves without effect.
    fn lint_new_rule(self, rule: &NewRule, after: &Edited) -> Result<Vec<String>, TuningError> {
        let lint = |file| {
            self.lint(&WrittenPolicy { file, faults: Vec::new(), repeats: Vec::new(), setting_lines: Vec::new() })
        };
        let mut alone = (*after.file).clone();
        alone.retain(|it| *it.surface == *rule.surface && *it.pattern == *rule.pattern);
        if let Some(error) = lint(alone).into_iter().find(|lint| lint.severity == Severity::Error) {
            return Err(TuningError::UselessRule { problem: error.problem, help: error.help });
        }
        let is_hidden = |it: &&Rule| {
            *it.surface == *rule.surface && it.action != rule.action && includes(&rule.pattern, &it.pattern)
        };
        let earlier =
            after.file.rules().iter().take_while(|it| *it.surface != *rule.surface || *it.pattern != *rule.pattern);
        Ok(earlier.filter(is_hidden).map(|it| format!("{it} no longer decides anything")).collect())
    }

    fn too_wide(self, rule: &NewRule) -> Option<String> {
        if rule.is_catch_all() && surface::ALL.contains(&&*rule.surface) {
            return Some(format!("it allows everything on {} that no other rule restricts", rule.surface));
        }
        if !surface::takes_paths(&rule.surface) {
            return self.breadth.objection(&rule.surface, &rule.pattern).map(|why| why.to_string());
        }
        let resolve = |path: &Path| self.disk.resolve(path).unwrap_or_else(|_| path.to_path_buf());
        let folder = resolve(&self.absolute(&format!("{}/", rule.pattern.strip_suffix("/*")?), self.project)?);
        let breadth = FolderBreadth { home: &resolve(&self.places.home), root: self.project };
        let writes = !rule.surface.ends_with("read") && !matches!(&*rule.surface, "ls" | "find" | "grep");
        (!breadth.is_narrow(&folder, writes, true))
            .then(|| format!("it opens all of {}", self.places.abbreviate(&folder)))
    }

    /// The allows that say what `approval` says.
    pub fn rules_for(self, approval: &Approval) -> Result<Vec<NewRule>, TuningError> {
        let is_plain = |word: &String| !word.is_empty() && !word.contains(char::is_whitespace);
        let literal = |text: String| Some(text).filter(|text| !has_wildcards(text));
        let pattern = match &approval.grant {
            Grant::CommandPrefix(words) if words.iter().all(is_plain) => {
                literal(words.join(" ")).map(|text| text + " *")
            }
            Grant::Command(ExactCommand { words, digest: None, entered: None, .. }) if words.iter().all(is_plain) => {
                literal(words.join(" "))
            }
            Grant::Folder(folder, _) => literal(self.places.abbreviate(folder)).map(|text| text + "/*"),
            Grant::File(file, _) => literal(self.places.abbreviate(file)),
            Grant::Value { surface, value } if !surface::ALL.contains(&&**surface) => Some(value.clone()),
            Grant::Value { value, .. } => literal(value.clone()),
            _ => None,
        };
        let mut surfaces: Vec<&str> = approval.lifts.iter().map(|ask| &*ask.surface).collect();
        surfaces.sort_unstable();
        surfaces.dedup();
        match pattern.filter(|_| !surfaces.is_empty()) {
            Some(pattern) => {
                Ok(surfaces.into_iter().map(|name| NewRule::new(name, &pattern, Decision::Allow)).collect())
            }
            None => Err(TuningError::NoRuleForApproval(approval.grant.to_string())),
        }
    }
}

/// Why the rule's example does not get the rule's action on the rule's surface, if it does not.
fn obstacle(judgement: &Judgement, rule: &NewRule) -> Option<String> {
    let is_on_surface = |name: &str| name == rule.surface || surface::both_directions(name) == Some(&rule.surface);
    let mut checks = judgement.findings().iter().map(|finding| &finding.check);
    let stricter = checks
        .find(|check| check.decision > rule.action && (check.decision.restricts() || is_on_surface(&check.surface)));
    let looser = || {
        let findings = judgement.findings().iter().filter(|_| judgement.decision() < rule.action);
        findings.map(|finding| &finding.check).find(|check| check.rule.is_some() && is_on_surface(&check.surface))
    };
    stricter.or_else(looser).map(|check| check.explain())
}

/// A warning if a preset's restriction held for the example before, and holds no longer.
fn lifted_preset(before: &Judgement, after: &Judgement) -> Option<String> {
    let mut restrictions = before.objections().filter_map(|finding| finding.check.rule.as_ref());
    let lifted = restrictions.find(|rule| rule.is_preset_restriction() && after.decision() < rule.action)?;
    let stake = lifted.reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
    Some(format!("this lifts {lifted} ({}){stake}", lifted.origin))
}
