//! Storage for the rules of one file.
//!
//! A hook is a new process for every call, and the presets have hundreds of rules. So they are compiled into static
//! tables, and a [`Rule`] is built from such a table only when a call could match it.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::lazy_slots::LazySlots;
use crate::{Decision, Layer, Origin, Rule};

/// The rules of a built-in preset, as a build script writes them.
#[derive(Debug, PartialEq, Eq)]
pub struct CompiledRules {
    /// The preset's name.
    pub preset: &'static str,
    /// Every pattern, one after the other. Offsets into one string spare the program's loader a relocation for each.
    pub patterns: &'static str,
    /// The rules, in the order written.
    pub rules: &'static [CompiledRule],
    /// Each key of `permission`, in lower case, with the range of `rules` that lies under it.
    pub sections: &'static [(&'static str, Range<usize>)],
    /// What several rules share.
    pub groups: &'static [CompiledGroup],
}

/// One rule of [`CompiledRules`].
#[derive(Debug, PartialEq, Eq)]
pub struct CompiledRule {
    /// Where its pattern lies in [`CompiledRules::patterns`].
    pub pattern: Range<u32>,
    /// Its index in [`CompiledRules::groups`].
    pub group: u16,
    /// Its line in the preset's text.
    pub line: u16,
    /// What it is indexed by, from [`index_keys`](crate::index_keys). With none, it is tested against every value.
    pub key: Option<u32>,
}

/// The fields of a [`Rule`] that neighbouring rules have in common.
#[derive(Debug, PartialEq, Eq)]
pub struct CompiledGroup {
    /// See [`Rule::surface`].
    pub surface: &'static str,
    /// See [`Rule::action`].
    pub action: Decision,
    /// See [`Rule::reason`].
    pub reason: Option<&'static str>,
    /// See [`Rule::on_use`].
    pub on_use: Option<Decision>,
    /// See [`Rule::except`].
    pub except: &'static [&'static str],
}

/// The rules of a file, by index.
#[derive(Debug, Clone)]
pub(super) enum RuleTable {
    Built(Vec<Rule>),
    Lazy(Arc<LazyRules>),
}

#[derive(Debug)]
pub(super) struct LazyRules {
    compiled: &'static CompiledRules,
    layer: Layer,
    each: LazySlots<Rule>,
    all: OnceLock<Vec<Rule>>,
}

impl LazyRules {
    fn pattern(&self, index: usize) -> &'static str {
        let Range { start, end } = self.compiled.rules[index].pattern;
        &self.compiled.patterns[start as usize..end as usize]
    }

    fn group(&self, index: usize) -> &'static CompiledGroup {
        &self.compiled.groups[usize::from(self.compiled.rules[index].group)]
    }

    fn build(&self, index: usize) -> Rule {
        let &CompiledGroup { surface, action, reason, on_use, except } = self.group(index);
        let line = self.compiled.rules[index].line.into();
        Rule {
            surface: surface.into(),
            pattern: self.pattern(index).into(),
            action,
            reason: reason.map(Arc::from),
            on_use,
            except: (!except.is_empty()).then(|| except.iter().map(|&pattern| pattern.to_owned()).collect()),
            origin: Origin { layer: self.layer, file: None, preset: Some(self.compiled.preset), line },
        }
    }
}

impl RuleTable {
    pub(super) fn lazy(compiled: &'static CompiledRules, layer: Layer) -> Self {
        Self::Lazy(Arc::new(LazyRules {
            compiled,
            layer,
            each: LazySlots::new(compiled.rules.len()),
            all: OnceLock::new(),
        }))
    }

    pub(super) fn len(&self) -> usize {
        match self {
            Self::Built(rules) => rules.len(),
            Self::Lazy(lazy) => lazy.compiled.rules.len(),
        }
    }

    /// A rule's pattern and action, without building the rule.
    pub(super) fn outline(&self, index: usize) -> (&str, Decision) {
        match self {
            Self::Built(rules) => (&rules[index].pattern, rules[index].action),
            Self::Lazy(lazy) => (lazy.pattern(index), lazy.group(index).action),
        }
    }

    /// A rule as its preset's table has it, if the rules have not been edited.
    pub(super) fn compiled(&self, index: usize) -> Option<&'static CompiledRule> {
        match self {
            Self::Built(_) => None,
            Self::Lazy(lazy) => Some(&lazy.compiled.rules[index]),
        }
    }

    pub(super) fn get(&self, index: usize) -> &Rule {
        match self {
            Self::Built(rules) => &rules[index],
            Self::Lazy(lazy) => lazy.each.get_or_init(index, || lazy.build(index)),
        }
    }

    pub(super) fn all(&self) -> &[Rule] {
        match self {
            Self::Built(rules) => rules,
            Self::Lazy(lazy) => lazy.all.get_or_init(|| (0..self.len()).map(|index| lazy.build(index)).collect()),
        }
    }

    /// Changes the rules, building them first if need be.
    pub(super) fn edit<T>(&mut self, change: impl FnOnce(&mut Vec<Rule>) -> T) -> T {
        if let Self::Built(rules) = self {
            return change(rules);
        }
        let mut rules = self.all().to_vec();
        let result = change(&mut rules);
        *self = Self::Built(rules);
        result
    }
}

impl PartialEq for RuleTable {
    fn eq(&self, other: &Self) -> bool {
        self.all() == other.all()
    }
}

impl Eq for RuleTable {}
