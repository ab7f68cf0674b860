//! What the rules of one reading of the policy say about an intent, before approvals and `yoloMode`.

use std::borrow::Cow;

use super::command_text::CommandText;
use super::lookup::{Layers, Lookup, Match};
use super::naming::{MCP_PREFIX, matches_url, matches_value};
use super::{Policy, restricting, vouching};
use crate::shell::{RuleRequirement, ShellCommand};
use crate::{
    AccessIntent, Basis, Decision, Direction, FileTool, PathIntent, PathRules, PathSpellings, PathTarget, Rule, surface,
};

/// One rule's say. An intent can draw several, and each is lifted, or not, by itself.
pub(super) struct RuleMatch<'p> {
    pub(super) decision: Decision,
    pub(super) basis: Basis,
    pub(super) surface: Cow<'static, str>,
    pub(super) rule: Option<&'p Rule>,
}

impl RuleMatch<'_> {
    /// The pattern that speaks. For the fallback, and where there is no rule, it is `*`.
    pub(super) fn pattern(&self) -> &str {
        self.rule.map_or("*", |rule| &rule.pattern)
    }
}

/// How much of a surface speaks.
#[derive(Clone, Copy, PartialEq, Eq)]
enum RuleScope {
    /// Its rules, and the fallback if none matches.
    Whole,
    /// Its rules.
    Rules,
    /// Its specific rules, unless they allow.
    Specific,
    /// Its specific asks and denies.
    Restrictions,
    /// Its catch-all, if that denies.
    Veto,
}

/// Gathers the opinions of one reading.
pub(super) struct Evaluator<'p, 'o> {
    pub(super) policy: &'p Policy,
    pub(super) layers: Layers<'p>,
    pub(super) opinions: &'o mut Vec<RuleMatch<'p>>,
}

impl<'p> Evaluator<'p, '_> {
    pub(super) fn hear(&mut self, intent: &AccessIntent) {
        match intent {
            AccessIntent::Value { surface, values } => self.value(surface, values, RuleScope::Whole),
            AccessIntent::Bookkeeping(tool) => self.value(tool, &["*".to_owned()], RuleScope::Rules),
            AccessIntent::Url { host, url } => {
                let found = self.layers.look_up(surface::WEBFETCH, |_, rule| matches_url(rule, host, url).into());
                self.note(surface::WEBFETCH.into(), &found, RuleScope::Whole, Basis::Rule);
            }
            AccessIntent::Path(path) => self.path(path),
            AccessIntent::Command(command) => self.command(command),
            AccessIntent::Pipeline(stages) => {
                let found = self.layers.look_up(surface::BASH, |_, rule| match rule.action.restricts() {
                    true => restricting::reaches_pipeline(&rule.pattern, stages, self.policy),
                    false => Match::No,
                });
                self.note(surface::BASH.into(), &found, RuleScope::Restrictions, Basis::Rule);
            }
            AccessIntent::UnknownCommand => self.unknown_command(),
            AccessIntent::WholeSurface(surface) => self.whole_surface(surface),
            AccessIntent::SelfProtection => self.say(Decision::Ask, Basis::SelfProtection, surface::PATH_WRITE),
            AccessIntent::SelfApproval => self.say(Decision::Deny, Basis::SelfProtection, surface::BASH),
            AccessIntent::OverLimit => self.say(Decision::Ask, Basis::OverLimit, surface::FALLBACK),
            AccessIntent::Malformed => self.say(Decision::Deny, Basis::Malformed, surface::FALLBACK),
        }
    }

    fn say(&mut self, decision: Decision, basis: Basis, surface: &'static str) {
        self.opinions.push(RuleMatch { decision, basis, surface: surface.into(), rule: None });
    }

    /// Records what a lookup found. Any `basis` but `Rule` is uncertain, and so is capped at ask.
    fn note(&mut self, surface: Cow<'static, str>, found: &Lookup<'p>, voice: RuleScope, basis: Basis) {
        let mut push = |rule: Option<&'p Rule>, basis: Basis| {
            let action = rule.map_or(Decision::Defer, |rule| rule.action);
            let is_certain = matches!(basis, Basis::Rule | Basis::Fallback);
            let decision = if is_certain { action } else { action.min(Decision::Ask) };
            self.opinions.push(RuleMatch { decision, basis, surface: surface.clone(), rule });
        };
        let winner = found.winner();
        let speaker = match voice {
            RuleScope::Whole | RuleScope::Rules => winner,
            RuleScope::Specific => {
                found.restriction.or(winner.filter(|it| !it.is_catch_all() && it.action != Decision::Allow))
            }
            RuleScope::Restrictions => found.restriction,
            RuleScope::Veto => winner.filter(|rule| rule.is_catch_all() && rule.action == Decision::Deny),
        };
        match speaker {
            Some(rule) => push(Some(rule), basis),
            None if voice != RuleScope::Whole => {}
            None => match self.layers.fallback() {
                fallback if basis == Basis::Rule || fallback.is_some_and(|it| it.action == Decision::Allow) => {
                    push(fallback, Basis::Fallback);
                }
                fallback => push(fallback, basis),
            },
        }
        for &rule in &found.possible {
            if voice != RuleScope::Veto && (voice != RuleScope::Restrictions || rule.action.restricts()) {
                push(Some(rule), Basis::Unknown);
            }
        }
    }

    fn value(&mut self, name: &str, values: &[String], voice: RuleScope) {
        // A key with wildcards sees an MCP tool's name as it sees any other tool's.
        let mcp_tool = values.iter().find(|value| name == surface::MCP && value.starts_with(MCP_PREFIX));
        let key = mcp_tool.map_or(Cow::Borrowed(name), |tool| tool.to_lowercase().into());
        let found = self.layers.look_up(&key, |_, rule| matches_value(rule, name, values));
        let is_discovery =
            name == surface::MCP && values.last().is_some_and(|it| surface::MCP_DISCOVERY.contains(&&**it));
        if is_discovery && found.winner().is_none() && self.layers.rules_on(name).any(|it| it.action == Decision::Allow)
        {
            return self.say(Decision::Allow, Basis::Baseline, surface::MCP);
        }
        self.note(name.to_owned().into(), &found, voice, Basis::Rule);
    }

    fn path(&mut self, intent: &PathIntent) {
        let PathIntent { rules, target, direction } = intent;
        let mut consult = |applies: bool, surface: &'static str, voice: RuleScope, reading: bool| {
            if applies {
                self.path_on(surface, voice, target, reading);
            }
        };
        let (reads, writes) = (direction.reads(), direction.writes());
        match rules {
            PathRules::EveryAccess => {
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
    }

    fn path_on(&mut self, surface: &'static str, voice: RuleScope, target: &PathTarget, reading: bool) {
        let (PathSpellings { resolved, unresolved }, basis) = match target {
            PathTarget::Named(path) => (path, Basis::Rule),
            PathTarget::InTree(path) => (path, Basis::Tree),
            PathTarget::Unknown => return self.anything_on(surface, voice),
        };
        let names = [
            (Some(resolved), voice),
            (unresolved.as_ref().filter(|_| voice != RuleScope::Veto), RuleScope::Restrictions),
        ];
        for (name, voice) in names {
            // `to_str` is several times quicker.
            let Some(name) = name.map(|name| name.to_str().map_or_else(|| name.to_string_lossy(), Cow::from)) else {
                continue;
            };
            let found =
                self.layers.look_up(surface, |id, rule| self.policy.covers_path(id, rule, &name, reading).into());
            self.note(surface.into(), &found, voice, basis.clone());
        }
    }

    /// The worst that any value could meet.
    fn anything_on(&mut self, surface: &'static str, voice: RuleScope) {
        let found = self.layers.look_up(surface, |_, rule| match rule.action {
            Decision::Allow => Match::No,
            _ => Match::Maybe,
        });
        self.note(surface.into(), &found, voice, Basis::Unknown);
    }

    fn command(&mut self, command: &ShellCommand) {
        let text = CommandText::new(command, self.policy);
        let original = command.spelling_of.as_deref().map(|original| CommandText::new(original, self.policy));
        let found = self.layers.look_up(surface::BASH, |id, rule| {
            if rule.action.restricts() {
                return restricting::reaches(&rule.pattern, &text);
            }
            let vouches = |text| vouching::vouches(&rule.pattern, text, self.policy, id.file);
            match vouches(&text) || original.as_ref().is_some_and(vouches) {
                // Another spelling of a deferred command gets the stricter of this rule and the earlier ones.
                false if rule.action == Decision::Defer => restricting::reaches(&rule.pattern, &text).min(Match::Maybe),
                vouches => vouches.into(),
            }
        });
        let voice = match command.standing {
            RuleRequirement::NoRuleNeeded if original.is_some() => RuleScope::Restrictions,
            RuleRequirement::NoRuleNeeded => RuleScope::Specific,
            _ => RuleScope::Whole,
        };
        self.note(surface::BASH.into(), &found, voice, Basis::Rule);
        let names_it =
            |rule: &Rule| rule.pattern.split([' ', '*']).next().is_some_and(|it| it.ends_with(command.base_name()));
        if command.standing == RuleRequirement::Privileged {
            let deciding = found.winner().or(self.layers.fallback());
            if deciding.is_some_and(|rule| rule.action == Decision::Allow && !names_it(rule)) {
                self.say(Decision::Ask, Basis::Privileged, surface::BASH);
            }
        }
    }

    fn unknown_command(&mut self) {
        self.anything_on(surface::BASH, RuleScope::Whole);
        for rules in [PathRules::EveryAccess, PathRules::Boundary, PathRules::Tool(FileTool::Write)] {
            self.path(&PathIntent { rules, target: PathTarget::Unknown, direction: Direction::Both });
        }
    }

    fn whole_surface(&mut self, surface: &str) {
        let mut live = self.layers.rules_on(surface).rev();
        let (deciding, basis) = match live.find(|rule| rule.is_catch_all() || rule.action != Decision::Deny) {
            Some(rule) => (Some(rule), Basis::Rule),
            None => (self.layers.fallback(), Basis::Fallback),
        };
        if deciding.is_some_and(|rule| rule.action == Decision::Deny) {
            self.opinions.push(RuleMatch {
                decision: Decision::Deny,
                basis,
                surface: surface.to_owned().into(),
                rule: deciding,
            });
        }
    }
}
