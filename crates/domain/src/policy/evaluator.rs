//! Works out which surfaces apply to an intent, and what the rules of one stack say on each. Approvals come later.

use std::borrow::Cow;

use super::lookup::{Lookup, StackView};
use super::matching::{
    CommandSubject, PathResolver, PathSubject, PipelineSubject, UnknownSubject, UrlSubject, ValueSubject,
    VariableSubject,
};
use crate::shell::{RuleRequirement, ShellCommand};
use crate::surface::{self, MCP_PREFIX};
use crate::{
    AccessIntent, Basis, Decision, Direction, FileTool, OverridableBy, PathIntent, PathRules, PathSpellings,
    PathTarget, Rule,
};

/// One answer to an intent, usually from one rule. An intent can get several: both `path_read` and `read` apply to
/// reading a file, and an unknown gets one from every rule that it could match.
pub(super) struct RuleMatch<'p> {
    pub(super) decision: Decision,
    pub(super) basis: Basis,
    pub(super) surface: Cow<'static, str>,
    pub(super) rule: Option<&'p Rule>,
}

impl RuleMatch<'_> {
    /// The rule's pattern. For the fallback, and where there is no rule, it is `*`.
    pub(super) fn pattern(&self) -> &str {
        self.rule.map_or("*", |rule| &rule.pattern)
    }

    pub(super) fn overridable_by(&self) -> OverridableBy {
        OverridableBy::of(self.decision, &self.basis, self.rule)
    }

    /// Whether this is an ask or a defer that some stored approval could override.
    pub(super) fn can_be_approved(&self) -> bool {
        self.decision != Decision::Allow && self.overridable_by() > OverridableBy::User
    }
}

/// Which of a surface's rules count.
#[derive(Clone, Copy, PartialEq, Eq)]
enum RuleScope {
    /// All of them, and the fallback if none matches.
    Whole,
    /// All of them, but not the fallback.
    Rules,
    /// The specific rules, unless they allow.
    Specific,
    /// The specific asks and denies.
    Restrictions,
    /// The catch-all, if it denies.
    Veto,
}

/// Collects the matches of one intent in one stack.
pub(super) struct Evaluator<'p> {
    stack: StackView<'p>,
    paths: &'p PathResolver,
    matches: Vec<RuleMatch<'p>>,
}

impl<'p> Evaluator<'p> {
    pub(super) fn evaluate(stack: StackView<'p>, paths: &'p PathResolver, intent: &AccessIntent) -> Vec<RuleMatch<'p>> {
        let mut evaluator = Self { stack, paths, matches: Vec::new() };
        evaluator.intent(intent);
        evaluator.matches
    }

    fn intent(&mut self, intent: &AccessIntent) {
        match intent {
            AccessIntent::Value { surface, values } => self.value(surface, values, RuleScope::Whole),
            AccessIntent::Bookkeeping(tool) => self.value(tool, &["*".to_owned()], RuleScope::Rules),
            AccessIntent::Url { host, url } => {
                let found = self.stack.look_up(surface::WEBFETCH, &UrlSubject { host, url });
                self.record(surface::WEBFETCH.into(), &found, RuleScope::Whole, Basis::Rule);
            }
            AccessIntent::Path(path) => self.path(path),
            AccessIntent::Command(command) => self.command(command),
            AccessIntent::Pipeline(stages) => {
                let found = self.stack.look_up(surface::BASH, &PipelineSubject { stages, paths: self.paths });
                self.record(surface::BASH.into(), &found, RuleScope::Restrictions, Basis::Rule);
            }
            AccessIntent::Variable(Some(name)) => {
                let found = self.stack.look_up(surface::ENV, &VariableSubject::new(name));
                self.record(surface::ENV.into(), &found, RuleScope::Rules, Basis::Rule);
            }
            AccessIntent::Variable(None) => self.unknown_on(surface::ENV, RuleScope::Rules),
            AccessIntent::UnknownCommand => self.unknown_command(),
            AccessIntent::WholeSurface(surface) => self.whole_surface(surface),
            AccessIntent::SelfProtection => self.answer(Decision::Ask, Basis::SelfProtection, surface::PATH_WRITE),
            AccessIntent::SelfApproval => self.answer(Decision::Deny, Basis::SelfProtection, surface::BASH),
            AccessIntent::OverLimit => self.answer(Decision::Ask, Basis::OverLimit, surface::FALLBACK),
            AccessIntent::Malformed => self.answer(Decision::Deny, Basis::Malformed, surface::FALLBACK),
        }
    }

    /// Records an answer that no rule gave.
    fn answer(&mut self, decision: Decision, basis: Basis, surface: &'static str) {
        self.matches.push(RuleMatch { decision, basis, surface: surface.into(), rule: None });
    }

    /// Records what a lookup found. With any `basis` but `Rule` the match is uncertain, and so is at most an ask.
    fn record(&mut self, surface: Cow<'static, str>, found: &Lookup<'p>, scope: RuleScope, basis: Basis) {
        let mut push = |rule: Option<&'p Rule>, basis: Basis| {
            let action = rule.map_or(Decision::Defer, |it| it.action.min(it.origin.layer.strictest_decision()));
            let is_certain = matches!(basis, Basis::Rule | Basis::Fallback);
            let decision = if is_certain { action } else { action.min(Decision::Ask) };
            self.matches.push(RuleMatch { decision, basis, surface: surface.clone(), rule });
        };
        let winner = found.winner();
        let deciding = match scope {
            RuleScope::Whole | RuleScope::Rules => winner,
            RuleScope::Specific => {
                found.restriction.or(winner.filter(|it| !it.is_catch_all() && it.action != Decision::Allow))
            }
            RuleScope::Restrictions => found.restriction,
            RuleScope::Veto => winner.filter(|rule| rule.is_catch_all() && rule.action == Decision::Deny),
        };
        match deciding {
            Some(rule) => push(Some(rule), basis.clone()),
            None if scope != RuleScope::Whole => {}
            None => match self.stack.fallback() {
                fallback if basis == Basis::Rule || fallback.is_some_and(|it| it.action == Decision::Allow) => {
                    push(fallback, Basis::Fallback);
                }
                fallback => push(fallback, basis.clone()),
            },
        }
        if scope == RuleScope::Veto {
            return;
        }
        found.preset_restrictions.iter().for_each(|&rule| push(Some(rule), basis.clone()));
        let possible = found.possible.iter().filter(|rule| scope != RuleScope::Restrictions || rule.action.restricts());
        possible.for_each(|&rule| push(Some(rule), Basis::Unknown));
    }

    fn value(&mut self, name: &str, values: &[String], scope: RuleScope) {
        // A key with wildcards is matched against an MCP tool's name, as it is against any other tool's.
        let mcp_tool = values.iter().find(|value| name == surface::MCP && value.starts_with(MCP_PREFIX));
        let key = mcp_tool.map_or(Cow::Borrowed(name), |tool| tool.to_lowercase().into());
        let found = self.stack.look_up(&key, &ValueSubject { surface: name, values });
        let is_discovery =
            name == surface::MCP && values.last().is_some_and(|it| surface::MCP_DISCOVERY.contains(&&**it));
        if is_discovery && found.winner().is_none() && self.stack.rules_on(name).any(|it| it.action == Decision::Allow)
        {
            return self.answer(Decision::Allow, Basis::Baseline, surface::MCP);
        }
        self.record(name.to_owned().into(), &found, scope, Basis::Rule);
    }

    fn path(&mut self, intent: &PathIntent) {
        let PathIntent { rules, target, direction } = intent;
        let first_match = self.matches.len();
        let mut consult = |applies: bool, surface: &'static str, scope: RuleScope, reading: bool| {
            if applies {
                self.path_on(surface, scope, target, reading);
            }
        };
        let (reads, writes) = (direction.reads(), direction.writes());
        match rules {
            PathRules::EveryAccess | PathRules::Use => {
                consult(reads, surface::PATH_READ, RuleScope::Rules, true);
                consult(writes, surface::PATH_WRITE, RuleScope::Rules, false);
                consult(reads, FileTool::Read.surface(), RuleScope::Restrictions, true);
                consult(writes, FileTool::Write.surface(), RuleScope::Restrictions, false);
                consult(writes, FileTool::Edit.surface(), RuleScope::Restrictions, false);
            }
            PathRules::Boundary => {
                consult(reads, surface::EXTERNAL_READ, RuleScope::Whole, true);
                consult(writes, surface::EXTERNAL_WRITE, RuleScope::Whole, false);
            }
            PathRules::Tool(tool) => consult(true, tool.surface(), RuleScope::Whole, !writes),
            PathRules::WriteVeto => consult(true, FileTool::Write.surface(), RuleScope::Veto, false),
        }
        if *rules == PathRules::Use && !writes {
            self.matches[first_match..].iter_mut().for_each(soften_for_use);
        }
    }

    fn path_on(&mut self, surface: &'static str, scope: RuleScope, target: &PathTarget, reading: bool) {
        let (PathSpellings { resolved, unresolved }, basis) = match target {
            PathTarget::Named(path) => (path, Basis::Rule),
            PathTarget::InTree(path) => (path, Basis::Tree),
            PathTarget::Unknown => return self.unknown_on(surface, scope),
        };
        if scope != RuleScope::Whole && !self.stack.has_rules_on(surface) {
            return;
        }
        // The file that is opened decides. The name that was given for it is checked only against restrictions.
        let given = unresolved.as_ref().filter(|_| scope != RuleScope::Veto).map(|it| (it, RuleScope::Restrictions));
        for (path, scope) in std::iter::once((resolved, scope)).chain(given) {
            // `to_str` is several times quicker.
            let path = path.to_str().map_or_else(|| path.to_string_lossy(), Cow::from);
            let found = self.stack.look_up(surface, &PathSubject::new(&path, reading, self.paths));
            self.record(surface.into(), &found, scope, basis.clone());
        }
    }

    /// For an unknown value: records the rules of `surface` that it could match at worst.
    fn unknown_on(&mut self, surface: &'static str, scope: RuleScope) {
        let found = self.stack.look_up(surface, &UnknownSubject);
        self.record(surface.into(), &found, scope, Basis::Unknown);
    }

    fn command(&mut self, command: &ShellCommand) {
        let found = self.stack.look_up(surface::BASH, &CommandSubject::new(command, self.paths));
        let scope = match command.requirement {
            RuleRequirement::NoRuleNeeded if command.spelling_of.is_some() => RuleScope::Restrictions,
            RuleRequirement::NoRuleNeeded => RuleScope::Specific,
            _ => RuleScope::Whole,
        };
        self.record(surface::BASH.into(), &found, scope, Basis::Rule);
        let names_it =
            |rule: &Rule| rule.pattern.split([' ', '*']).next().is_some_and(|it| it.ends_with(command.base_name()));
        if command.requirement == RuleRequirement::Privileged {
            let deciding = found.winner().or(self.stack.fallback());
            if deciding.is_some_and(|rule| rule.action == Decision::Allow && !names_it(rule)) {
                self.answer(Decision::Ask, Basis::Privileged, surface::BASH);
            }
        }
    }

    fn unknown_command(&mut self) {
        self.unknown_on(surface::BASH, RuleScope::Whole);
        self.unknown_on(surface::ENV, RuleScope::Rules);
        for rules in [PathRules::EveryAccess, PathRules::Boundary, PathRules::Tool(FileTool::Write)] {
            self.path(&PathIntent { rules, target: PathTarget::Unknown, direction: Direction::Both });
        }
    }

    /// Records a deny if nothing at all can pass on `surface`.
    fn whole_surface(&mut self, surface: &str) {
        let mut rules = self.stack.rules_on(surface).rev().filter(|rule| !rule.is_preset_restriction());
        let (deciding, basis) = match rules.find(|rule| rule.is_catch_all() || rule.action != Decision::Deny) {
            Some(rule) => (Some(rule), Basis::Rule),
            None => (self.stack.fallback(), Basis::Fallback),
        };
        if let Some(rule) = deciding.filter(|rule| rule.action == Decision::Deny) {
            let decision = rule.origin.layer.strictest_decision();
            self.matches.push(RuleMatch { decision, basis, surface: surface.to_owned().into(), rule: deciding });
        }
    }
}

/// Applies a rule's milder action for a file that is loaded and not shown.
fn soften_for_use(found: &mut RuleMatch<'_>) {
    if found.basis == Basis::Rule
        && let Some(action) = found.rule.and_then(|rule| rule.on_use)
    {
        found.decision = found.decision.min(action);
        if found.decision != Decision::Allow {
            found.basis = Basis::Use;
        }
    }
}
