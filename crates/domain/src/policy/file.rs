//! One policy file: its rules, grouped by the key that they were written under, and its settings.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::index::{Query, RuleIndex};
use super::rule_table::{CompiledRules, RuleTable};
use super::settings::Settings;
use crate::surface::{self, MCP_PREFIX};
use crate::{Decision, Diagnostic, Layer, Origin, Places, Rule, wildcard};

/// One rule as a file has it, before it is put on a surface.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct WrittenRule<'a> {
    /// The pattern. A surface with a bare action has the one pattern `*`.
    pub pattern: &'a str,
    /// See [`Rule::action`].
    pub action: Decision,
    /// See [`Rule::reason`].
    pub reason: Option<&'a str>,
    /// See [`Rule::on_use`].
    pub on_use: Option<Decision>,
    /// See [`Rule::except`].
    pub except: Option<&'a Arc<[String]>>,
    /// Its line, counted from 1.
    pub line: u32,
}

impl<'a> WrittenRule<'a> {
    /// A rule on line 1 that has only a pattern and an action.
    pub fn new(pattern: &'a str, action: Decision) -> Self {
        Self { pattern, action, reason: None, on_use: None, except: None, line: 1 }
    }
}

/// What toolgate's own global file extends if it has no `extends`. These presets only restrict.
pub const DEFAULT_PRESETS: [&str; 2] = ["secrets", "guardrails"];

/// One entry of a file's `extends`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Extension {
    /// A preset's name or a file's path, as written.
    pub name: String,
    /// Its line, counted from 1.
    pub line: u32,
}

/// The rules and settings of one file.
///
/// ```
/// use toolgate_domain::{Decision, Layer, PolicyFile};
///
/// let file = PolicyFile::new(Layer::Global, None)
///     .with("*", [("*", Decision::Ask)])
///     .with("bash", [("git *", Decision::Allow), ("git push *", Decision::Deny)]);
/// assert_eq!(file.rules().len(), 2);
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PolicyFile {
    /// What it holds besides rules.
    pub settings: Settings,
    /// Its `extends`, if it has one. [Loading](crate::loading) puts those files before it.
    pub extends: Option<Vec<Extension>>,
    /// Problems that do not break it, such as an unknown key.
    pub warnings: Vec<Diagnostic>,
    /// The folder that its relative patterns start from, if not the project root.
    pub base: Option<PathBuf>,
    /// The account's home folder, in an administrator's file. `~` means it there whatever `$HOME` says.
    pub account_home: Option<PathBuf>,
    /// Whether it has a fault. It then holds what could be read, and can only tighten.
    pub broken: bool,
    layer: Layer,
    path: Option<Arc<Path>>,
    preset: Option<&'static str>,
    fallback: Option<Rule>,
    rules: RuleTable,
    /// In the order in which they apply.
    sections: Vec<Section>,
}

/// The rules under one key of `permission`.
#[derive(Debug, Clone)]
pub(super) struct Section {
    pub(super) key: Arc<str>,
    pub(super) rules: Range<usize>,
    has_wildcards: bool,
    /// Whether the key is a pattern for tools, such as `*_read`, which fits `path_read` only by accident.
    is_for_tools: bool,
    index: OnceLock<RuleIndex>,
    for_unknowns: OnceLock<Vec<usize>>,
}

impl PartialEq for Section {
    fn eq(&self, other: &Self) -> bool {
        (&self.key, &self.rules) == (&other.key, &other.rules)
    }
}

impl Eq for Section {}

impl PolicyFile {
    /// A file with nothing in it.
    pub fn new(layer: Layer, path: Option<&Path>) -> Self {
        Self {
            settings: Settings::default(),
            extends: None,
            warnings: Vec::new(),
            base: None,
            account_home: None,
            broken: false,
            layer,
            path: path.map(Arc::from),
            preset: None,
            fallback: None,
            rules: RuleTable::Built(Vec::new()),
            sections: Vec::new(),
        }
    }

    /// A built-in preset, as extended by a file of `layer`.
    pub fn from_preset(compiled: &'static CompiledRules, layer: Layer) -> Self {
        let rules = RuleTable::lazy(compiled, layer);
        let mut file = Self { preset: Some(compiled.preset), rules, ..Self::new(layer, None) };
        compiled.sections.iter().for_each(|(key, rules)| file.add_section((*key).into(), rules.clone()));
        file
    }

    /// Adds one key of `permission`, with its rules in the order written. The caller merges repeated keys.
    pub fn add<'a>(&mut self, key: &str, written: impl IntoIterator<Item = WrittenRule<'a>>) {
        let is_mcp_tool = key.get(..MCP_PREFIX.len()).is_some_and(|start| start.eq_ignore_ascii_case(MCP_PREFIX));
        let surface: Arc<str> = if is_mcp_tool { surface::MCP.into() } else { key.to_lowercase().into() };
        let start = self.rules.len();
        let written = written.into_iter();
        self.rules.edit(|rules| {
            rules.reserve(written.size_hint().1.unwrap_or_default());
            for WrittenRule { pattern, action, reason, on_use, except, line } in written {
                let pattern = match pattern {
                    "*" if is_mcp_tool => format!("{MCP_PREFIX}{}", &key[MCP_PREFIX.len()..]).into(),
                    // Like any other tool, an MCP tool has no value but `*`.
                    _ if is_mcp_tool => continue,
                    _ => pattern.into(),
                };
                let origin = Origin { layer: self.layer, file: self.path.clone(), preset: self.preset, line };
                let (reason, except) = (reason.map(Arc::from), except.cloned());
                let rule = Rule { surface: Arc::clone(&surface), pattern, action, reason, on_use, except, origin };
                if key == surface::FALLBACK && rule.is_catch_all() {
                    self.fallback = Some(rule);
                } else {
                    rules.push(rule);
                }
            }
        });
        self.add_section(surface, start..self.rules.len());
    }

    fn add_section(&mut self, key: Arc<str>, rules: Range<usize>) {
        if rules.is_empty() {
            return;
        }
        // `path_read` applies after `path`, wherever each is written.
        let is_directional = |key: &str| surface::both_directions(key).is_some();
        let place = self.sections.partition_point(|section| is_directional(&key) || !is_directional(&section.key));
        let has_wildcards = wildcard::has_wildcards(&key);
        let is_for_tools =
            has_wildcards && *key != *surface::FALLBACK && !["path", "external"].iter().any(|it| key.starts_with(it));
        let (index, for_unknowns) = Default::default();
        self.sections.insert(place, Section { key, rules, has_wildcards, is_for_tools, index, for_unknowns });
    }

    /// [Adds](Self::add) rules that are written in code.
    pub fn with<'a>(mut self, key: &str, rules: impl IntoIterator<Item = (&'a str, Decision)>) -> Self {
        self.add(key, rules.into_iter().map(|(pattern, action)| WrittenRule::new(pattern, action)));
        self
    }

    /// Adds an allow as the last rule under `key`, or under a new last key.
    pub fn allow_last(&mut self, key: &str, pattern: &str) {
        let existing = self.sections.iter().rposition(|section| *section.key == *key);
        self.add(key, [WrittenRule::new(pattern, Decision::Allow)]);
        if let (Some(old), Some(new)) = (existing, self.sections.iter().rposition(|section| *section.key == *key))
            && old < new
        {
            self.sections[old + 1..=new].rotate_right(1);
        }
    }

    /// Takes one of [its rules](Self::rules) out.
    pub fn remove(&mut self, rule: &Rule) {
        if self.layer == rule.origin.layer && self.preset == rule.origin.preset {
            self.retain(|other| other != rule);
        }
    }

    /// Takes out each of [its rules](Self::rules) for which `keep` is false.
    pub fn retain(&mut self, keep: impl Fn(&Rule) -> bool) {
        // `kept_before[n]` is the new index of the rule that had index `n`.
        let mut kept_before = vec![0];
        self.rules.edit(|rules| {
            rules.retain(|rule| {
                let is_kept = keep(rule);
                kept_before.push(kept_before[kept_before.len() - 1] + usize::from(is_kept));
                is_kept
            });
        });
        for section in &mut self.sections {
            section.rules = kept_before[section.rules.start]..kept_before[section.rules.end];
            (section.index, section.for_unknowns) = Default::default();
        }
    }

    /// The layer that it belongs to.
    pub fn layer(&self) -> Layer {
        self.layer
    }

    /// Its path on the disk. A preset has none.
    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// Its name, if it is a built-in preset.
    pub fn preset(&self) -> Option<&'static str> {
        self.preset
    }

    /// What to call it in a message: its path, or the preset's name.
    pub fn name(&self, places: &Places) -> String {
        match (self.path(), self.preset) {
            (Some(path), _) => places.abbreviate(path),
            (None, Some(preset)) => format!("the {preset} preset"),
            (None, None) => "the built-in policy".to_owned(),
        }
    }

    /// Its `permission["*"]`.
    pub fn fallback(&self) -> Option<&Rule> {
        self.fallback.as_ref()
    }

    /// Every rule but the fallback, in the order written.
    pub fn rules(&self) -> &[Rule] {
        self.rules.all()
    }

    /// How many rules it has, the fallback included.
    pub fn rule_count(&self) -> usize {
        self.rules.len() + usize::from(self.fallback.is_some())
    }

    /// The rules that apply to `surface`, in the order in which they do, each with its index in [`Self::rules`].
    ///
    /// For a tool's name in the form `mcp__SERVER__TOOL`, those are the rules of `mcp` and of each key that fits the name.
    pub fn rules_on<'a>(&'a self, surface: &str) -> impl DoubleEndedIterator<Item = (usize, &'a Rule)> {
        self.sections_on(surface).flat_map(move |(_, section)| {
            let rules = section.rules.clone().map(|index| (index, self.rules.get(index)));
            rules.filter(move |(_, rule)| section.admits(rule, surface))
        })
    }

    /// The sections that apply to `surface`, each with its index among all of the file's sections.
    pub(super) fn sections_on<'a>(&'a self, surface: &str) -> impl DoubleEndedIterator<Item = (usize, &'a Section)> {
        let bare = surface::both_directions(surface).or(surface.starts_with(MCP_PREFIX).then_some(surface::MCP));
        self.sections.iter().enumerate().filter(move |(_, section)| {
            let key = &*section.key;
            let applies = |name: &str| key == name || (section.has_wildcards && wildcard::matches(key, name));
            applies(surface) || bare.is_some_and(applies)
        })
    }

    pub(super) fn sections(&self) -> &[Section] {
        &self.sections
    }

    pub(super) fn table(&self) -> &RuleTable {
        &self.rules
    }

    /// Appends to `found` the index of each rule in `section` that could match `query`, in no order.
    pub(super) fn find_candidates(&self, section: &Section, query: Query<'_>, found: &mut Vec<usize>) {
        match RuleIndex::kind_for(&section.key, section.rules.len()).filter(|kind| kind.serves(query)) {
            Some(kind) => {
                let index = section.index.get_or_init(|| RuleIndex::new(kind, &self.rules, section.rules.clone()));
                index.find(query, found);
            }
            None => found.extend(section.rules.clone()),
        }
    }

    /// The catch-alls and defers of `section`, and the first of its strictest restrictions.
    pub(super) fn rules_for_unknowns<'s>(&self, section: &'s Section) -> &'s [usize] {
        section.for_unknowns.get_or_init(|| {
            let outlines = section.rules.clone().map(|index| (index, self.rules.outline(index)));
            let restrictions = outlines.clone().filter(|(_, (pattern, action))| *pattern != "*" && action.restricts());
            let strictest = restrictions.rev().max_by_key(|(_, (_, action))| *action);
            let others = outlines.filter(|(_, (pattern, action))| *pattern == "*" || *action == Decision::Defer);
            others.chain(strictest).map(|(index, _)| index).collect()
        })
    }
}

impl Section {
    /// Whether a lookup has used an index, and so may have left rules out.
    pub(super) fn is_indexed(&self) -> bool {
        self.index.get().is_some()
    }

    /// Whether `rule` counts on `surface`. A key that was meant for tools can restrict files, but not open them.
    pub(super) fn admits(&self, rule: &Rule, surface: &str) -> bool {
        !self.is_for_tools || rule.action.restricts() || surface::both_directions(surface).is_none()
    }
}
