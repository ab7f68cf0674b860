//! One [`Subject`] for each kind of thing that rules are about.

use std::borrow::Cow;
use std::sync::Arc;

use super::allow_match::allow_match;
use super::command_text::{CommandText, expand_home};
use super::falls_under::command_falls_under;
use super::names::{matches_url, matches_value};
use super::path_resolver::PathResolver;
use super::restriction_match::{pipeline_match, restriction_match};
use super::subject::{Match, RuleId, Subject};
use crate::policy::file::{PolicyFile, Section};
use crate::policy::index::Query;
use crate::shell::ShellCommand;
use crate::{Decision, Rule, fold_name, wildcard};

/// A skill's name, an MCP call's targets, or any other plain value.
pub(crate) struct ValueSubject<'a> {
    pub(crate) surface: &'a str,
    pub(crate) values: &'a [String],
}

impl Subject for ValueSubject<'_> {
    fn matches_pattern(&self, _: RuleId, rule: &Rule) -> Match {
        matches_value(rule, self.surface, self.values)
    }
}

pub(crate) struct UrlSubject<'a> {
    pub(crate) host: &'a str,
    pub(crate) url: &'a str,
}

impl Subject for UrlSubject<'_> {
    fn matches_pattern(&self, _: RuleId, rule: &Rule) -> Match {
        matches_url(rule, self.host, self.url).into()
    }
}

/// The name of an environment variable. A preset's restrictions match it in any letter case.
pub(crate) struct VariableSubject<'a> {
    name: &'a str,
    folded: Cow<'a, str>,
}

impl<'a> VariableSubject<'a> {
    pub(crate) fn new(name: &'a str) -> Self {
        Self { name, folded: fold_name(name) }
    }
}

impl Subject for VariableSubject<'_> {
    fn matches_pattern(&self, _: RuleId, rule: &Rule) -> Match {
        match rule.origin.preset {
            Some(_) => wildcard::matches(&fold_name(&rule.pattern), &self.folded).into(),
            None => wildcard::matches(&rule.pattern, self.name).into(),
        }
    }

    fn find_candidates(&self, file: &PolicyFile, _: (usize, usize), section: &Section, found: &mut Vec<usize>) {
        file.find_candidates(section, Query::Name(&self.folded), found);
    }

    fn falls_under(&self, (id, rule): (RuleId, &Rule), (_, restriction): (RuleId, &Rule)) -> bool {
        self.matches(id, rule) == Match::Yes
            && wildcard::includes(&fold_name(&restriction.pattern), &fold_name(&rule.pattern))
    }
}

/// An absolute path. A preset's restrictions match it in any letter case and Unicode form.
pub(crate) struct PathSubject<'a> {
    path: &'a str,
    folded: Cow<'a, str>,
    reading: bool,
    paths: &'a PathResolver,
}

impl<'a> PathSubject<'a> {
    pub(crate) fn new(path: &'a str, reading: bool, paths: &'a PathResolver) -> Self {
        Self { path, folded: fold_name(path), reading, paths }
    }
}

impl Subject for PathSubject<'_> {
    fn matches_pattern(&self, id: RuleId, rule: &Rule) -> Match {
        let path = if rule.ignores_case() { &self.folded } else { self.path };
        self.paths.covers(id, rule, path, self.reading).into()
    }

    fn find_candidates(&self, _: &PolicyFile, place: (usize, usize), _: &Section, found: &mut Vec<usize>) {
        self.paths.find_candidates(place, &self.folded, found);
    }

    fn falls_under(&self, (id, rule): (RuleId, &Rule), restriction: (RuleId, &Rule)) -> bool {
        self.matches(id, rule) == Match::Yes && self.paths.falls_under((id, rule), restriction, self.reading)
    }
}

pub(crate) struct CommandSubject<'a> {
    text: CommandText<'a>,
    /// The command of which this one is another spelling.
    original: Option<CommandText<'a>>,
    paths: &'a PathResolver,
}

impl<'a> CommandSubject<'a> {
    pub(crate) fn new(command: &'a ShellCommand, paths: &'a PathResolver) -> Self {
        let original = command.spelling_of.as_deref().map(|original| CommandText::new(original, paths));
        Self { text: CommandText::new(command, paths), original, paths }
    }

    fn texts(&self) -> impl Iterator<Item = &CommandText<'a>> {
        std::iter::once(&self.text).chain(&self.original)
    }

    fn matches_text(&self, pattern: &str, action: Decision, file: usize) -> Match {
        if action.restricts() {
            return restriction_match(pattern, &self.text);
        }
        match self.texts().any(|text| allow_match(pattern, text, self.paths, file)) {
            // Another spelling of a deferred command gets the stricter of this rule and the earlier ones.
            false if action == Decision::Defer => restriction_match(pattern, &self.text).min(Match::Maybe),
            matches => matches.into(),
        }
    }
}

impl Subject for CommandSubject<'_> {
    fn matches_pattern(&self, id: RuleId, rule: &Rule) -> Match {
        let matches = |pattern: &str| self.matches_text(pattern, rule.action, id.file);
        let mut written_out = self.paths.with_repository(&rule.pattern);
        let account_home = self.paths.account_home(id.file).filter(|_| rule.action.restricts());
        written_out.extend(account_home.map(|home| expand_home(&rule.pattern, home).into_owned()));
        written_out.iter().map(|pattern| matches(pattern)).fold(matches(&rule.pattern), Match::max)
    }

    fn find_candidates(&self, file: &PolicyFile, _: (usize, usize), section: &Section, found: &mut Vec<usize>) {
        for CommandText { command, .. } in self.texts() {
            let programs = [&command.program, &command.typed, command.base_name()];
            file.find_candidates(section, Query::Command(&programs), found);
        }
        // The index goes by the program alone, and building each of the presets' many rules on `git` would slow a hook.
        // A pattern with a slash may name its program by another path than the command does.
        found.retain(|&index| {
            let (pattern, _) = file.table().outline(index);
            self.texts().any(|text| text.could_be_named(pattern)) || pattern.contains('/')
        });
    }

    fn falls_under(&self, (id, rule): (RuleId, &Rule), (_, restriction): (RuleId, &Rule)) -> bool {
        // No allow matches a risk's name, so repeating the name is the way to switch that restriction off.
        let repeats_risk = restriction.pattern.starts_with('@') && rule.pattern == restriction.pattern;
        repeats_risk
            || (self.matches(id, rule) == Match::Yes
                && command_falls_under(&rule.pattern, &restriction.pattern, self.text.command, self.paths))
    }
}

/// The commands of each stage of a pipeline. Only restrictions match one.
pub(crate) struct PipelineSubject<'a> {
    pub(crate) stages: &'a [Vec<Arc<ShellCommand>>],
    pub(crate) paths: &'a PathResolver,
}

impl Subject for PipelineSubject<'_> {
    fn matches_pattern(&self, _: RuleId, rule: &Rule) -> Match {
        if rule.action.restricts() { pipeline_match(&rule.pattern, self.stages, self.paths) } else { Match::No }
    }

    fn find_candidates(&self, file: &PolicyFile, _: (usize, usize), section: &Section, found: &mut Vec<usize>) {
        file.find_candidates(section, Query::Pipeline, found);
    }

    fn falls_under(&self, (_, rule): (RuleId, &Rule), (_, restriction): (RuleId, &Rule)) -> bool {
        rule.pattern == restriction.pattern
    }
}

/// A value that could be anything. It counts as a possible match for every rule except an allow.
pub(crate) struct UnknownSubject;

impl Subject for UnknownSubject {
    fn matches_pattern(&self, _: RuleId, rule: &Rule) -> Match {
        if rule.action == Decision::Allow { Match::No } else { Match::Maybe }
    }

    /// A preset has hundreds of restrictions, and the first of its strictest ones stands in for them all.
    fn find_candidates(&self, file: &PolicyFile, _: (usize, usize), section: &Section, found: &mut Vec<usize>) {
        match file.preset() {
            Some(_) => found.extend(file.rules_for_unknowns(section)),
            None => found.extend(section.rules.clone()),
        }
    }
}
