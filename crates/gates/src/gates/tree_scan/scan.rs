//! Checks the files of one tree against the policy.

use std::path::Path;

use toolgate_domain::wildcard::{HOLE, has_wildcards};
use toolgate_domain::{
    AccessIntent, Basis, Check, Decision, EntryKind, Grant, PathIntent, PathRules, PathSpellings, PathTarget, Policy,
    Rule, Tree, below, surface,
};

use super::dependencies::Dependencies;
use crate::analysis::file_access::FileAccess;
use crate::analysis::trees::Step;
use crate::context::GateContext;
use crate::gates::external_directory;

/// One denied file decides the answer. The walk goes on for this many entries, so that the prompt for a tree of a usual
/// size lists every rule that it meets.
const ENTRIES_AFTER_A_DENY: usize = 10_000;

/// The search of one tree for restricted files.
pub(super) struct Scan<'a> {
    root: &'a FileAccess,
    folder: &'a PathSpellings,
    tree: &'a Tree,
    context: &'a GateContext<'a>,
    policy: &'a Policy,
    /// The rules that could object to some file.
    rule_sets: Vec<PathRules>,
    /// The answers that are reported already, for the root or for an earlier file.
    reported: Vec<Check>,
    /// The objections to a typical file that are not reported yet: see [`Self::can_skip_typical`].
    typical_objections: Option<Vec<Check>>,
    /// `None` unless the tree is removed or moved away.
    dependencies: Option<Dependencies>,
    only_presets_restrict: Option<bool>,
    found: Vec<FileAccess>,
}

impl<'a> Scan<'a> {
    /// `None` if `root` is no tree, or if its files cannot change the answer.
    pub(super) fn new(
        root: &'a FileAccess,
        is_removed: bool,
        policy: &'a Policy,
        context: &'a GateContext<'a>,
    ) -> Option<Self> {
        let (tree, PathTarget::Named(folder)) = (root.mode.tree.as_deref()?, &root.target) else { return None };
        let could_leave = root.crosses_boundary(context) || tree.opens_links || tree.walk.follow_links;
        let could_object = |&rules: &PathRules| {
            let anything = PathIntent { rules, target: PathTarget::Unknown, direction: root.mode.direction };
            let check = context.check(&AccessIntent::Path(anything));
            check.decision != Decision::Allow && !matches!(check.basis, Basis::Broken(_))
        };
        let candidates =
            [Some(PathRules::EveryAccess), could_leave.then_some(PathRules::Boundary), root.mode.tool_rules];
        let rule_sets: Vec<_> = candidates.into_iter().flatten().filter(could_object).collect();
        let mut reported: Vec<_> = rule_sets
            .iter()
            .filter(|&&rules| rules != PathRules::Boundary || external_directory::applies(root, context))
            .map(|&rules| context.check(&root.intent(rules)))
            .collect();
        let is_denied = |check: &Check| check.decision == Decision::Deny;
        if rule_sets.is_empty() || (!root.mode.direction.writes() && reported.iter().any(is_denied)) {
            return None;
        }
        // For a change, the tool gate checks `folder/*`, so a deny of the folder itself may never be reported.
        reported.retain(|check| !is_denied(check));
        Some(Self {
            root,
            folder,
            tree,
            context,
            policy,
            rule_sets,
            reported,
            typical_objections: None,
            dependencies: is_removed.then(Dependencies::default),
            only_presets_restrict: None,
            found: Vec::new(),
        })
    }

    pub(super) fn folder(&self) -> &'a Path {
        &self.folder.resolved
    }

    pub(super) fn tree(&self) -> &'a Tree {
        self.tree
    }

    pub(super) fn into_found(self) -> Vec<FileAccess> {
        self.found
    }

    pub(super) fn visit(&mut self, path: &Path, kind: EntryKind) -> Step {
        if kind == EntryKind::Folder {
            return if self.is_disposable_package(path) { Step::Skip } else { Step::Continue };
        }
        let Some(file) = self.spell(path, kind) else { return Step::Continue };
        if self.is_screened_out(&file) {
            return Step::Continue;
        }
        let mut step = Step::Continue;
        for (question, check) in self.objections(&file) {
            if self.is_reported(&check) || self.is_exempt(&file, &check) {
                continue;
            }
            let access = self.access(path, &question);
            if question.rules != PathRules::Boundary || external_directory::applies(&access, self.context) {
                if check.decision == Decision::Ask && check.is_possible_deny() {
                    step = Step::StopAfter(ENTRIES_AFTER_A_DENY);
                }
                self.reported.push(check);
                self.found.push(access);
            }
        }
        step
    }

    /// Each question about `file` whose answer is not a plain allow. An approved ask counts, since the log records it.
    fn objections(&self, file: &PathSpellings) -> Vec<(PathIntent, Check)> {
        let applies = |rules: &&PathRules| **rules != PathRules::Boundary || self.context.is_outside(&file.resolved);
        let ask = |&rules| {
            let target = PathTarget::InTree(file.clone());
            let question = PathIntent { rules, target, direction: self.root.mode.direction };
            let check = self.context.check(&AccessIntent::Path(question.clone()));
            let is_plain_allow =
                check.decision == Decision::Allow && !matches!(check.basis, Basis::Approval | Basis::Yolo);
            (!is_plain_allow).then_some((question, check))
        };
        self.rule_sets.iter().filter(applies).filter_map(ask).collect()
    }

    fn is_reported(&self, check: &Check) -> bool {
        self.reported.iter().any(|earlier| earlier.rule == check.rule && earlier.asks == check.asks)
    }

    /// Whether files that no specific rule restricts can be skipped, because they would add no finding. This is learned
    /// by checking a made-up file of unknown name, which only catch-alls and rules on the whole tree match.
    fn can_skip_typical(&mut self) -> bool {
        let mut objections = self.typical_objections.take().unwrap_or_else(|| {
            let typical = PathSpellings { resolved: self.folder.resolved.join(HOLE.to_string()), unresolved: None };
            self.objections(&typical).into_iter().map(|(_, check)| check).collect()
        });
        objections.retain(|check| !self.is_reported(check));
        self.typical_objections.insert(objections).is_empty()
    }

    /// Whether `file` can be skipped because it would add no finding, by a test that is much quicker than a check and
    /// does not grow with the rules.
    fn is_screened_out(&mut self, file: &PathSpellings) -> bool {
        below(&file.resolved, &self.folder.resolved).is_some()
            && self.can_skip_typical()
            && !self.could_restrict(file, |rule| self.reported.iter().all(|it| it.rule.as_ref() != Some(rule)))
    }

    /// Whether a specific rule for which `counts` is true may object to `file`.
    fn could_restrict(&self, file: &PathSpellings, counts: impl Fn(&Rule) -> bool) -> bool {
        let applies =
            |rule: &Rule| !rule.surface.starts_with(surface::EXTERNAL) || self.context.is_outside(&file.resolved);
        [&file.resolved].into_iter().chain(&file.unresolved).any(|name| {
            let name = name.to_str().map_or_else(|| name.to_string_lossy(), Into::into);
            self.policy.could_restrict(&name, self.root.mode.direction, &|rule| applies(rule) && counts(rule))
        })
    }

    /// Whether `folder` is an installed package that is being removed, and only presets could object to its files.
    fn is_disposable_package(&mut self, folder: &Path) -> bool {
        let (Some(dependencies), Some(holder)) = (&mut self.dependencies, folder.parent()) else { return false };
        dependencies.holds_packages(holder, self.context.disk)
            && !self.tree.walk.follow_links
            && *self.only_presets_restrict.get_or_insert_with(|| only_presets_restrict(self.policy))
            && self.can_skip_typical()
    }

    /// Whether the objection can be dropped: git would not stage the file, or it is committed and only may hold a
    /// secret, or it is a fixture of a removed dependency.
    fn is_exempt(&mut self, file: &PathSpellings, check: &Check) -> bool {
        let (disk, path) = (self.context.disk, file.resolved.as_path());
        if self.tree.only_modified && disk.git().checkout(path).is_some_and(|it| disk.git().is_unmodified(&it, path)) {
            return true;
        }
        // A preset only asks for a name such as `.npmrc`, which many projects commit with no secret in it. Asking for
        // every search of those projects would teach people to approve without reading.
        let is_possible_secret = |rule: &Rule| rule.guards_a_secret() && rule.action == Decision::Ask;
        if check.rule.as_ref().is_some_and(is_possible_secret)
            && !self.could_restrict(file, |rule| !is_possible_secret(rule))
            && disk.git().checkout(path).is_some_and(|it| disk.git().is_unmodified(&it, path))
        {
            return true;
        }
        let (Some(dependencies), Some(folder)) = (&mut self.dependencies, path.parent()) else { return false };
        check.rule.as_ref().is_some_and(Rule::is_preset_restriction)
            && dependencies.include(folder, disk)
            && !self.could_restrict(file, |rule| rule.origin.preset.is_none())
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
            note: Some(format!("it lies in the tree at {}", self.root.shown)),
            advice: Some(way_out),
            grant: self.root.grant.clone().filter(covers),
            mode: self.root.mode.only(question.rules),
        }
    }
}

/// Whether the user has no specific rule of their own that could object to a path.
fn only_presets_restrict(policy: &Policy) -> bool {
    let files = policy.files().files.iter().chain(policy.files().outer.iter().flatten());
    let takes_paths = |rule: &Rule| surface::takes_paths(&rule.surface) || has_wildcards(&rule.surface);
    let objects = |rule: &Rule| rule.action != Decision::Allow && !rule.is_catch_all() && takes_paths(rule);
    !files.flat_map(|file| file.rules()).any(|rule| rule.origin.preset.is_none() && objects(rule))
}
