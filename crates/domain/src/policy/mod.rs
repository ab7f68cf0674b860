//! The policy in force, and its answers.

mod command_text;
mod file;
mod lookup;
mod naming;
mod operands;
mod opinion;
mod path_pattern;
mod restricting;
mod settings;
mod vouching;

use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

pub use file::{Diagnostic, PolicyFile, PolicyFiles, WrittenRule};
use lookup::{Layers, RuleId};
use opinion::{Evaluator, RuleMatch};
use path_pattern::{Base, PathPattern, Start, ends_otherwise, matches_as_text};
pub use settings::{CommandEffects, CommandWrapper, OperandEffect, Settings, ShellAlias};

use crate::shell::FileOperand;
use crate::{
    AccessIntent, Approval, AskKey, Basis, Check, Decision, FileSystem, Grant, Layer, Places, Rule, ToolCall,
    normalise, surface,
};

/// The policy of one agent in one project.
///
/// It remembers where the links in its patterns lead, so it is made anew whenever the disk may have changed. That is
/// cheap: the files are shared, and a pattern is tied to the disk only when a path first meets it.
pub struct Policy {
    files: PolicyFiles,
    settings: Arc<Settings>,
    places: Arc<Places>,
    disk: Arc<dyn FileSystem>,
    home_text: String,
    home: OnceLock<Base>,
    root: Base,
    resolved_root: Arc<Path>,
    /// One for each file.
    ties: Vec<PatternCache>,
    ancestors: Vec<Policy>,
}

/// What the disk has said so far about the patterns of one file.
#[derive(Default)]
struct PatternCache {
    base: OnceLock<Base>,
    /// By rule.
    patterns: OnceLock<Box<[OnceLock<Box<PathPattern>>]>>,
}

impl Policy {
    /// Puts `files` in force for the project at `project_root`.
    pub fn new(files: PolicyFiles, project_root: &Path, places: Arc<Places>, disk: Arc<dyn FileSystem>) -> Self {
        let mut settings = Settings::default();
        for file in files.files.iter().filter(|file| files.project_trusted || !file.layer().needs_trust()) {
            let yolo_mode = settings.yolo_mode;
            settings.overlay(&file.settings);
            if file.layer() != Layer::Global {
                settings.yolo_mode = yolo_mode;
            }
        }
        let root = Base::new(project_root, &*disk);
        Self {
            ties: files.files.iter().map(|_| PatternCache::default()).collect(),
            ancestors: (files.ancestors())
                .map(|files| Self::new(files, project_root, Arc::clone(&places), Arc::clone(&disk)))
                .collect(),
            files,
            settings: Arc::new(settings),
            home_text: places.home.to_string_lossy().into_owned(),
            home: OnceLock::new(),
            resolved_root: root.resolved.as_path().into(),
            root,
            places,
            disk,
        }
    }

    /// The files in force, and the faults of those that are broken.
    pub fn files(&self) -> &PolicyFiles {
        &self.files
    }

    /// The settings in force. An untrusted project's are not among them.
    pub fn settings(&self) -> &Arc<Settings> {
        &self.settings
    }

    /// The project root, resolved.
    pub fn project_root(&self) -> Arc<Path> {
        Arc::clone(&self.resolved_root)
    }

    /// A path or pattern of the settings, made absolute. `None` if it starts with an unset variable.
    pub fn absolute(&self, pattern: &str) -> Option<PathBuf> {
        let (start, rest) = Start::of(pattern, &self.places);
        let folder = match start {
            Start::Home => &self.places.home,
            Start::Temp(temp) => temp?,
            Start::Root => Path::new("/"),
            Start::Relative => &self.resolved_root,
        };
        Some(normalise(&folder.join(rest)))
    }

    /// The answer to `intent` from the rules alone, as if nothing had been approved.
    pub fn check_rules(&self, intent: &AccessIntent) -> Check {
        self.check(&ToolCall::shell(""), intent, &Arc::default)
    }

    /// The answer to `intent`, a part of `call`. `approvals` is called only if something asks.
    pub fn check(&self, call: &ToolCall, intent: &AccessIntent, approvals: &dyn Fn() -> Arc<[Approval]>) -> Check {
        let mut opinions = self.opinions(intent);
        if let Some(fault) = self.files.faults.first() {
            return under_fault(strictest(opinions), intent, fault);
        }
        let approvals = LazyCell::new(approvals);
        // For each ask that an approval of this intent answered: whether one was for this very call.
        let answered = LazyCell::new(|| {
            let mut answered = HashMap::<_, bool>::new();
            for Approval { grant, lifts } in approvals.iter().filter(|it| it.grant.covers(call, intent)) {
                for AskKey { surface, pattern } in lifts {
                    *answered.entry((surface.as_str(), pattern.as_str())).or_default() |=
                        matches!(grant, Grant::Call(_));
                }
            }
            answered
        });
        for opinion in opinions.iter_mut().filter(|opinion| is_liftable(opinion)) {
            let stands_in =
                opinion.rule.is_some_and(|rule| rule.action == Decision::Deny) || opinion.basis == Basis::OverLimit;
            if answered.get(&(&*opinion.surface, opinion.pattern())).is_some_and(|&is_exact| is_exact || !stands_in) {
                (opinion.decision, opinion.basis) = (Decision::Allow, Basis::Approval);
            } else if self.settings.yolo_mode == Some(true) && !stands_in {
                (opinion.decision, opinion.basis) = (Decision::Allow, Basis::Yolo);
            }
        }
        strictest(opinions)
    }

    /// Untrusted and broken files can only tighten: the rules are heard without and with them, and the strictest wins.
    fn opinions(&self, intent: &AccessIntent) -> Vec<RuleMatch<'_>> {
        let PolicyFiles { files, project_trusted, .. } = &self.files;
        let hear = |with_project, with_broken| {
            let mut opinions = Vec::new();
            let layers = Layers { files, with_project, with_broken };
            Evaluator { policy: self, layers, opinions: &mut opinions }.hear(intent);
            opinions
        };
        let has_untrusted = !project_trusted && files.iter().any(|file| file.layer().needs_trust());
        let has_broken = files.iter().any(|file| file.broken);
        let mut opinions = hear(*project_trusted, false);
        for (with_untrusted, with_broken) in [(true, false), (false, true), (true, true)] {
            if (has_untrusted || !with_untrusted) && (has_broken || !with_broken) {
                let doubted = hear(*project_trusted || with_untrusted, with_broken);
                opinions.extend(doubted.into_iter().filter(|opinion| opinion.decision != Decision::Allow));
            }
        }
        let outer = self.ancestors.iter().flat_map(|policy| policy.opinions(intent));
        opinions.extend(outer.filter(|opinion| opinion.decision != Decision::Allow));
        opinions
    }

    /// Whether a rule's pattern covers `path`, which is absolute.
    fn covers_path(&self, id: RuleId, rule: &Rule, path: &str, reading: bool) -> bool {
        if rule.pattern.starts_with('*') {
            return matches_as_text(&rule.pattern, path, reading);
        }
        if ends_otherwise(&rule.pattern, path) {
            return false;
        }
        let slots = || self.files.files[id.file].rules().iter().map(|_| OnceLock::new()).collect();
        let tie = || Box::new(self.resolve_pattern(id.file, &rule.pattern, !rule.action.restricts()));
        self.ties[id.file].patterns.get_or_init(slots)[id.rule].get_or_init(tie).matches(path, reading)
    }

    fn resolve_pattern(&self, file: usize, pattern: &str, vouches: bool) -> PathPattern {
        // `~*` runs on from the home folder's own name.
        let after_home = ["~", "$HOME", "${HOME}"].iter().find_map(|home| pattern.strip_prefix(home));
        if let Some(rest) = after_home.filter(|rest| rest.starts_with('*') && self.home_text.starts_with('/')) {
            return self.resolve_pattern(file, &format!("{}{rest}", self.home_text.trim_end_matches('/')), vouches);
        }
        let disk = &*self.disk;
        let (start, rest) = Start::of(pattern, &self.places);
        let tie = |base: &Base| PathPattern::new(base, rest, vouches, disk);
        match (start, &self.files.files[file].base) {
            (Start::Relative, None) => tie(&self.root),
            (Start::Relative, Some(base)) => tie(self.ties[file].base.get_or_init(|| Base::new(base, disk))),
            (Start::Home, _) => tie(self.home.get_or_init(|| Base::new(&self.places.home, disk))),
            (Start::Temp(Some(temp)), _) => tie(&Base::new(temp, disk)),
            (Start::Temp(None), _) => PathPattern::default(),
            (Start::Root, _) => tie(&Base::new(Path::new("/"), disk)),
        }
    }

    /// The file that an operand leads to.
    fn resolve_operand(&self, operand: &FileOperand) -> Option<String> {
        let resolved = match operand.follows_link {
            true => self.disk.resolve(&operand.path),
            false => self.disk.resolve_parent(&operand.path),
        };
        Some(resolved.ok()?.to_string_lossy().into_owned())
    }

    /// Tells whether a path in an allow rule for commands covers a resolved operand.
    fn operand_test(&self, file: usize, pattern: &str) -> impl Fn(&str) -> bool {
        let tied = (!pattern.starts_with('*')).then(|| self.resolve_pattern(file, pattern, true));
        move |path| tied.as_ref().map_or_else(|| matches_as_text(pattern, path, false), |it| it.matches(path, false))
    }
}

impl fmt::Debug for Policy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Policy").field("files", &self.files).field("root", &self.root).finish_non_exhaustive()
    }
}

/// What a check comes to while a file is broken.
fn under_fault(mut check: Check, intent: &AccessIntent, fault: &Arc<Diagnostic>) -> Check {
    // Every call has an intent that is no path and no pipeline, so those need not repeat the fault.
    if check.is_silent() && matches!(intent, AccessIntent::Path(_) | AccessIntent::Pipeline(_)) {
        return check;
    }
    if check.decision != Decision::Deny {
        return Check::new(Decision::Ask, Basis::Broken(Arc::clone(fault)), check.surface);
    }
    // The broken file may hold the exception to this deny, and under a strict policy no ask would ever say so.
    if let Some(rule) = &mut check.rule {
        let reason = rule.reason.as_ref().map(|reason| format!("{reason}; ")).unwrap_or_default();
        rule.reason = Some(format!("{reason}note that a policy file is broken: {fault}").into());
    }
    check
}

fn is_liftable(opinion: &RuleMatch<'_>) -> bool {
    opinion.decision != Decision::Allow
        && crate::OverridableBy::of(opinion.decision, &opinion.basis, opinion.rule) > crate::OverridableBy::User
}

fn ask_key(opinion: &RuleMatch<'_>) -> AskKey {
    AskKey { surface: opinion.surface.clone().into_owned(), pattern: opinion.pattern().to_owned() }
}

/// Among equals, the first opinion that says most: an ask that stands in for a deny, then a lifted ask, then an allow
/// that nobody gave on purpose.
fn strictest(opinions: Vec<RuleMatch<'_>>) -> Check {
    let weight = |opinion: &RuleMatch<'_>| {
        let is_lifted = matches!(opinion.basis, Basis::Approval | Basis::Yolo);
        let is_fallback_allow = opinion.basis == Basis::Fallback && opinion.decision == Decision::Allow;
        let action = opinion.rule.map_or(opinion.decision, |rule| rule.action);
        (opinion.decision, opinion.basis == Basis::Yolo, is_lifted, action, is_fallback_allow)
    };
    let mut seen = HashSet::new();
    let asks = opinions
        .iter()
        .filter(|it| is_liftable(it) && seen.insert((&*it.surface, it.pattern())))
        .map(ask_key)
        .collect();
    match opinions.into_iter().rev().max_by_key(weight) {
        None => Check::new(Decision::Allow, Basis::Silent, surface::FALLBACK),
        Some(RuleMatch { decision, basis, surface, rule }) => {
            let asks = if decision == Decision::Deny { Vec::new() } else { asks };
            Check { decision, basis, surface, rule: rule.cloned(), asks }
        }
    }
}
