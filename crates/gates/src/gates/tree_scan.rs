//! Finds the files in a call's trees that the policy restricts.

use std::ops::ControlFlow;
use std::path::Path;

use toolgate_domain::{
    AccessIntent, Basis, Check, Decision, EntryKind, Grant, PathIntent, PathRules, PathSpellings, PathTarget, Tree,
    below,
};

use crate::analysis::effects::CallEffects;
use crate::analysis::file_access::{AccessMode, FileAccess};
use crate::analysis::trees;
use crate::context::GateContext;
use crate::gates::external_directory;

/// Adds an access for the first file that meets each restricting rule.
pub(crate) fn add_restricted_files(effects: &mut CallEffects, context: &GateContext<'_>) {
    let mut budget = trees::MAX_ENTRIES;
    let mut found = Vec::new();
    for root in &mut effects.accesses {
        let (Some(tree), PathTarget::Named(folder)) = (root.mode.tree.clone(), root.target.clone()) else { continue };
        if root.mode.direction.writes() {
            found.extend(content_of(root, &folder));
        }
        let mut scan = Scan::new(root, &folder, &tree, context);
        if !scan.rule_sets.is_empty() {
            let mut visit = |path: &Path, kind| {
                found.extend(scan.visit(path, kind));
                ControlFlow::Continue(())
            };
            if trees::for_each_file(&tree, &folder.resolved, context.disk, &mut budget, &mut visit).is_err() {
                effects.over_limit =
                    Some(format!("the limit is {} entries in the trees of a call", trees::MAX_ENTRIES));
            }
        }
        if root.mode.direction.writes() {
            root.mode.tool_rules = None;
        }
    }
    effects.accesses.append(&mut found);
}

/// A change to a tree is a change to `folder/*`, whatever it holds today. That is what the rules on `write` see.
fn content_of(root: &FileAccess, folder: &PathSpellings) -> Option<FileAccess> {
    let content = PathSpellings {
        resolved: folder.resolved.join("*"),
        unresolved: folder.unresolved.as_ref().map(|name| name.join("*")),
    };
    Some(FileAccess {
        target: PathTarget::Named(content),
        shown: format!("{}/*", root.shown),
        note: root.note.clone(),
        grant: root.grant.clone(),
        mode: meeting_only(root.mode.tool_rules?, &root.mode),
    })
}

fn meeting_only(rules: PathRules, mode: &AccessMode) -> AccessMode {
    AccessMode {
        checks_path: rules == PathRules::EveryAccess,
        checks_boundary: rules == PathRules::Boundary,
        tool_rules: mode.tool_rules.filter(|tool| *tool == rules),
        by_read_tool: mode.by_read_tool,
        ..AccessMode::plain(mode.direction)
    }
}

struct Scan<'a> {
    root: &'a FileAccess,
    folder: &'a PathSpellings,
    tree: &'a Tree,
    context: &'a GateContext<'a>,
    /// The rules that could object to some file.
    rule_sets: Vec<PathRules>,
    /// The answers that have been reported already, for the root or for an earlier file.
    reported: Vec<Check>,
}

impl<'a> Scan<'a> {
    fn new(root: &'a FileAccess, folder: &'a PathSpellings, tree: &'a Tree, context: &'a GateContext<'a>) -> Self {
        let could_leave = root.crosses_boundary(context) || tree.opens_links || tree.walk.follow_links;
        let could_object = |&rules: &PathRules| {
            let anything = PathIntent { rules, target: PathTarget::Unknown, direction: root.mode.direction };
            let check = context.check(&AccessIntent::Path(anything));
            check.decision != Decision::Allow && !matches!(check.basis, Basis::Broken(_))
        };
        let candidates =
            [Some(PathRules::EveryAccess), could_leave.then_some(PathRules::Boundary), root.mode.tool_rules];
        let mut rule_sets: Vec<_> = candidates.into_iter().flatten().filter(could_object).collect();
        let reported: Vec<_> = rule_sets
            .iter()
            .filter(|&&rules| rules != PathRules::Boundary || external_directory::applies(root, context))
            .map(|&rules| context.check(&root.intent(rules)))
            .collect();
        let is_denied = |check: &Check| check.decision == Decision::Deny;
        if !root.mode.direction.writes() && reported.iter().any(is_denied) {
            rule_sets.clear();
        }
        // For a change, the tool gate sees the folder's content, so what it says of the folder is never reported.
        let reported = reported.into_iter().filter(|check| !is_denied(check)).collect();
        Self { root, folder, tree, context, rule_sets, reported }
    }

    fn visit(&mut self, path: &Path, kind: EntryKind) -> Vec<FileAccess> {
        let mut found = Vec::new();
        let Some(file) = self.spell(path, kind) else { return found };
        let is_outside = self.context.is_outside(&file.resolved);
        let direction = self.root.mode.direction;
        let mut intent = AccessIntent::Path(PathIntent {
            rules: PathRules::EveryAccess,
            target: PathTarget::InTree(file),
            direction,
        });
        for &rules in self.rule_sets.iter().filter(|&&rules| rules != PathRules::Boundary || is_outside) {
            let AccessIntent::Path(question) = &mut intent else { continue };
            question.rules = rules;
            let check = self.context.check(&intent);
            let is_plain_allow =
                check.decision == Decision::Allow && !matches!(check.basis, Basis::Approval | Basis::Yolo);
            let is_same = |earlier: &Check| earlier.rule == check.rule && earlier.asks == check.asks;
            if is_plain_allow || self.reported.iter().any(is_same) {
                continue;
            }
            let AccessIntent::Path(question) = &intent else { continue };
            let access = self.access(path, question);
            if rules != PathRules::Boundary || external_directory::applies(&access, self.context) {
                self.reported.push(check);
                found.push(access);
            }
        }
        found
    }

    /// The names of the file that is touched, if one is: a link that is not opened has no content to read.
    fn spell(&self, path: &Path, kind: EntryKind) -> Option<PathSpellings> {
        let is_link = kind == EntryKind::Link;
        let resolved = match self.tree.walk.follow_links || (is_link && self.tree.opens_links) {
            true => self.context.resolve(path).ok()?,
            false if is_link && !self.root.mode.direction.writes() => return None,
            false => path.to_path_buf(),
        };
        Some(match (&self.folder.unresolved, below(path, &self.folder.resolved)) {
            (Some(name), Some(rest)) => PathSpellings::new(&name.join(rest), resolved),
            _ => PathSpellings::new(path, resolved),
        })
    }

    fn access(&self, path: &Path, question: &PathIntent) -> FileAccess {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let way_out = match self.tree.leave_out {
            Some(option) => format!("leave it out with {}", option.replace("{}", &name.replace('\'', r"'\''"))),
            None => "name files or folders that leave it out".to_owned(),
        };
        let covers = |grant: &Grant| grant.covers(&self.context.call.call, &AccessIntent::Path(question.clone()));
        FileAccess {
            target: question.target.clone(),
            shown: self.context.show(path),
            note: Some(format!("it lies in the tree at {}; {way_out}", self.root.shown)),
            grant: self.root.grant.clone().filter(covers),
            mode: meeting_only(question.rules, &self.root.mode),
        }
    }
}
