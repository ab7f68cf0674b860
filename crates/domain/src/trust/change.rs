//! How a project's files differ from the ones that the user trusted.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use crate::{DEFAULT_PRESETS, Decision, PolicyFile, Rule};

/// One difference.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Change {
    /// The file that it is in.
    pub file: PathBuf,
    /// What differs.
    pub kind: ChangeKind,
    /// Whether it could let more calls through. If no change could, the trust holds.
    pub loosens: bool,
}

/// What differs between the trusted version of a file and the present one.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ChangeKind {
    /// The file is new. Each of its rules is a change of its own.
    FileAdded,
    /// The file is gone, or no longer applies.
    FileRemoved,
    /// The file differs, and the trust record does not say what it held.
    Unknown,
    /// Only comments, reasons or the layout differ.
    Comments,
    /// A rule was added, changed or removed.
    Rule {
        /// The trusted rule, if there was one.
        before: Option<Box<Rule>>,
        /// The present rule, if there is one.
        after: Option<Box<Rule>>,
    },
    /// The rules are in another order.
    Order,
    /// `extends` now lists these.
    Extends(Vec<String>),
    /// A setting differs.
    Settings,
}

impl Change {
    /// The differences between two versions of the file at `path`. There is always at least one.
    pub(crate) fn between(before: &PolicyFile, after: &PolicyFile, path: &Path) -> Vec<Self> {
        let mut changes = Vec::new();
        let mut note = |kind, loosens| changes.push(Self { file: path.to_path_buf(), kind, loosens });
        let [old_names, new_names] = [before, after].map(|file| -> Vec<String> {
            file.extends.iter().flatten().map(|extension| extension.name.clone()).collect()
        });
        if old_names != new_names {
            let added = new_names.strip_prefix(old_names.as_slice());
            let only_restricts = added.is_some_and(|added| added.iter().all(|name| DEFAULT_PRESETS.contains(&&**name)));
            note(ChangeKind::Extends(new_names), !only_restricts);
        }
        if before.settings != after.settings {
            note(ChangeKind::Settings, true);
        }

        let (old_rules, new_rules) = (keyed_rules(before), keyed_rules(after));
        let old_by_key: HashMap<_, _> = old_rules.iter().copied().collect();
        let new_keys: HashSet<_> = new_rules.iter().map(|(key, _)| key).collect();
        let removed = old_rules.iter().filter(|(key, _)| !new_keys.contains(key)).map(|&(_, old)| (Some(old), None));
        let present = new_rules.iter().map(|&(key, new)| (old_by_key.get(&key).copied(), Some(new)));
        for (old, new) in removed.chain(present).filter(|(old, new)| old.map(effect) != new.map(effect)) {
            let [before, after] = [old, new].map(|rule| rule.cloned().map(Box::new));
            note(ChangeKind::Rule { before, after }, loosens(old, new));
        }
        let kept_in_old_order = old_rules.iter().map(|(key, _)| key).filter(|key| new_keys.contains(key));
        if !kept_in_old_order.eq(new_rules.iter().map(|(key, _)| key).filter(|key| old_by_key.contains_key(key))) {
            note(ChangeKind::Order, true);
        }
        if changes.is_empty() {
            changes.push(Self { file: path.to_path_buf(), kind: ChangeKind::Comments, loosens: false });
        }
        changes
    }

    /// The change as one line, with paths written by `show`. It holds the project's own text.
    pub fn describe(&self, show: impl Fn(&Path) -> String) -> String {
        let file = show(&self.file);
        match &self.kind {
            ChangeKind::FileAdded => format!("{file} is new"),
            ChangeKind::FileRemoved => format!("{file} is gone"),
            ChangeKind::Unknown => format!("{file} has changed"),
            ChangeKind::Comments => format!("{file} differs only in comments, reasons or layout"),
            ChangeKind::Order => format!("the rules of {file} are in another order"),
            ChangeKind::Extends(names) => format!("{file} now extends [{}]", names.join(", ")),
            ChangeKind::Settings => format!("the settings of {file} have changed"),
            ChangeKind::Rule { before, after } => match (before, after) {
                (None, Some(new)) => format!("added {new} ({file}:{})", new.origin.line),
                (Some(old), Some(new)) if old.action != new.action => {
                    format!("changed {old} to {} ({file}:{})", new.action, new.origin.line)
                }
                (_, Some(new)) => format!("changed the \"except\" or \"use\" of {new} ({file}:{})", new.origin.line),
                (old, None) => {
                    format!("removed {} ({file})", old.as_ref().map(ToString::to_string).unwrap_or_default())
                }
            },
        }
    }
}

/// A rule's surface and pattern, and how many earlier rules of its file have the same.
type RuleKey<'f> = (&'f str, &'f str, usize);

fn keyed_rules(file: &PolicyFile) -> Vec<(RuleKey<'_>, &Rule)> {
    let mut counts = HashMap::new();
    let keyed = file.fallback().into_iter().chain(file.rules()).map(|rule| {
        let count = counts.entry((&*rule.surface, &*rule.pattern)).or_insert(0);
        *count += 1;
        ((&*rule.surface, &*rule.pattern, *count - 1), rule)
    });
    keyed.collect()
}

/// The parts of a rule that bear on answers, besides its key.
fn effect(rule: &Rule) -> (Decision, Option<Decision>, Option<&[String]>) {
    (rule.action, rule.on_use, rule.except.as_deref())
}

fn loosens(old: Option<&Rule>, new: Option<&Rule>) -> bool {
    match (old, new) {
        (None, Some(new)) => !new.action.restricts() || new.on_use.is_some_and(|action| !action.restricts()),
        (Some(old), None) => old.action != Decision::Allow,
        (Some(old), Some(new)) => new.action < old.action || (new.on_use, &new.except) != (old.on_use, &old.except),
        (None, None) => false,
    }
}
