//! Finds the rules that decide about one value on one surface, in one stack of files.
//!
//! The last matching rule wins, with two exceptions. A later file's catch-all never loosens an earlier file's
//! restriction, and only a rule that falls under a preset's restriction overrides it. Take this stack:
//!
//! ```text
//! preset    "git push --force *": ask
//! global    "git *": allow,  "git clean *": deny
//! agent     "*": allow
//! ```
//!
//! | Command | Last match | Restriction | Preset | Answer |
//! | --- | --- | --- | --- | --- |
//! | `git log` | `*` | | | allow |
//! | `git clean -f` | `*` | `git clean *` | | deny |
//! | `git push --force` | `*` | | `git push --force *`, as `git *` is wider | ask |

use std::collections::HashSet;
use std::ptr;
use std::sync::Arc;

use super::file::PolicyFile;
use super::matching::{Match, RuleId, Subject, is_bare_name};
use crate::{Decision, Rule, surface};

/// The files of one stack.
#[derive(Clone, Copy)]
pub(super) struct StackView<'p> {
    /// Every file of the policy.
    pub(super) files: &'p [Arc<PolicyFile>],
    /// The indices of this stack's files, earliest first.
    pub(super) order: &'p [usize],
}

/// The rules that apply to one value on one surface.
#[derive(Default)]
pub(super) struct Lookup<'p> {
    /// The last rule that matches.
    last: Option<&'p Rule>,
    /// The specific ask or deny that matches, if no later specific rule overrides it.
    pub(super) restriction: Option<&'p Rule>,
    /// The presets' restrictions that match and are not overridden. They are in neither field above.
    pub(super) preset_restrictions: Vec<&'p Rule>,
    /// Rules that would win for some value of an unknown.
    pub(super) possible: Vec<&'p Rule>,
}

impl<'p> Lookup<'p> {
    /// The rule that decides, leaving the presets' restrictions aside.
    pub(super) fn winner(&self) -> Option<&'p Rule> {
        match (self.last, self.restriction) {
            (Some(last), Some(restriction)) if restriction.action >= last.action => Some(restriction),
            (last, _) => last,
        }
    }
}

/// A rule that could match, and that no later catch-all of its own file hides.
struct Candidate<'p> {
    id: RuleId,
    rule: &'p Rule,
    /// A later catch-all of its own file that asks or denies. The rule is then a restriction that overrides nothing and
    /// is no stricter than that catch-all. It is kept because a restriction on `read`, unlike a catch-all, also reaches
    /// other tools.
    outranked_by: Option<&'p Rule>,
}

impl<'p> StackView<'p> {
    fn iter(self) -> impl DoubleEndedIterator<Item = (usize, &'p PolicyFile)> {
        self.order.iter().map(move |&index| (index, &*self.files[index]))
    }

    pub(super) fn fallback(self) -> Option<&'p Rule> {
        self.iter().rev().find_map(|(_, file)| file.fallback())
    }

    pub(super) fn rules_on(self, surface: &str) -> impl DoubleEndedIterator<Item = &'p Rule> {
        self.iter().flat_map(move |(_, file)| file.rules_on(surface).map(|(_, rule)| rule))
    }

    pub(super) fn has_rules_on(self, surface: &str) -> bool {
        self.iter().any(|(_, file)| file.sections_on(surface).next().is_some())
    }

    /// Finds the rules of `surface` that apply to `subject`.
    pub(super) fn look_up(self, surface: &str, subject: &impl Subject) -> Lookup<'p> {
        let candidates = self.candidates(surface, subject);
        let mut found = Lookup::default();
        for &Candidate { id, rule, outranked_by } in candidates.iter().filter(|it| !it.rule.is_preset_restriction()) {
            if rule.is_catch_all() {
                found.last.get_or_insert(rule);
                continue;
            }
            let matched = subject.matches(id, rule);
            let rule = outranked_by.filter(|later| later.action < rule.action).unwrap_or(rule);
            match matched {
                Match::Maybe if found.last.is_none() || rule.action.restricts() => found.possible.push(rule),
                Match::Maybe | Match::No => {}
                Match::Yes => {
                    if rule.action > found.restriction.map_or(Decision::Defer, |known| known.action) {
                        found.restriction = Some(rule);
                    }
                    found.last.get_or_insert(rule);
                    if outranked_by.is_none() {
                        break;
                    }
                }
            }
        }
        add_preset_restrictions(&candidates, subject, &mut found);
        self.drop_repeated(surface, &candidates, &mut found.possible);
        found
    }

    /// The rules of `surface` that could match, last first.
    fn candidates(self, surface: &str, subject: &impl Subject) -> Vec<Candidate<'p>> {
        let (mut candidates, mut indices) = (Vec::new(), Vec::new());
        for (file_index, file) in self.iter().rev() {
            let mut catch_all: Option<&Rule> = None;
            for (section_index, section) in file.sections_on(surface).rev() {
                indices.clear();
                subject.find_candidates(file, (file_index, section_index), section, &mut indices);
                indices.sort_unstable();
                indices.dedup();
                for &index in indices.iter().rev() {
                    let (rule, outranked_by) = (file.table().get(index), catch_all);
                    if !section.admits(rule, surface) {
                        continue;
                    }
                    if catch_all.is_none() && rule.is_catch_all() {
                        catch_all = Some(rule);
                    }
                    if outranked_by.is_none_or(|later| later.action.restricts() && rule.is_restriction()) {
                        let id = RuleId { file: file_index, rule: Some(index) };
                        candidates.push(Candidate { id, rule, outranked_by });
                    }
                }
            }
        }
        candidates
    }

    /// Drops each possible match whose pattern a later rule repeats, as that one wins wherever it would match.
    fn drop_repeated(self, surface: &str, candidates: &[Candidate<'p>], possible: &mut Vec<&'p Rule>) {
        // One key of one file has each pattern once.
        if possible.is_empty() || self.iter().flat_map(|(_, file)| file.sections_on(surface)).count() < 2 {
            return;
        }
        let (mut later, mut repeated) = (HashSet::new(), HashSet::new());
        for &Candidate { id, rule, outranked_by } in candidates {
            let is_relative = surface::takes_paths(surface) && !rule.pattern.starts_with(['*', '/', '~', '$']);
            let meaning = (&*rule.pattern, self.files[id.file].base.as_deref().filter(|_| is_relative));
            // On a command or a bare name, a restriction reaches further than an allow with the same pattern.
            let is_lopsided = surface == surface::BASH || (is_relative && is_bare_name(&rule.pattern));
            let matches_as_much = rule.except.is_none() && (rule.action.restricts() || !is_lopsided);
            // A preset's restriction overrides nothing, and one of them may be standing in for all.
            if rule.is_preset_restriction() {
                continue;
            } else if later.contains(&meaning) {
                repeated.insert(ptr::from_ref(rule));
            } else if outranked_by.is_none() && matches_as_much {
                later.insert(meaning);
            }
        }
        possible.retain(|&rule| !repeated.contains(&ptr::from_ref(rule)));
    }
}

/// Adds each restriction of a preset that matches, unless a later, milder rule overrides it: any matching rule of the
/// same preset, or a rule of the user's that falls under the restriction.
fn add_preset_restrictions<'p>(candidates: &[Candidate<'p>], subject: &impl Subject, found: &mut Lookup<'p>) {
    let restrictions = candidates.iter().enumerate().filter(|(_, it)| it.rule.is_preset_restriction());
    let tested = restrictions.map(|(at, it)| (at, it, subject.matches(it.id, it.rule)));
    let matching: Vec<_> = tested.filter(|(_, _, matched)| *matched > Match::No).collect();
    for &(at, restriction, matched) in &matching {
        // Whoever opens the folder `~/.ssh/*` by its name also means the keys in it, which `*/id_rsa` denies.
        let is_folder_round_it = |other: &Candidate<'_>| {
            other.rule.pattern.ends_with("/*")
                && surface::takes_paths(&other.rule.surface)
                && other.rule.action >= restriction.rule.action
        };
        let folders = matching.iter().map(|(_, other, _)| *other).filter(|other| is_folder_round_it(other));
        let overrides = |later: &Candidate<'_>| match later.id.file == restriction.id.file {
            true => subject.matches(later.id, later.rule) == Match::Yes,
            false if later.rule.origin.preset.is_some() => false,
            false => {
                let mut restrictions = std::iter::once(restriction).chain(folders.clone());
                restrictions.any(|it| subject.falls_under((later.id, later.rule), (it.id, it.rule)))
            }
        };
        let mut milder = candidates[..at].iter().filter(|later| {
            later.rule.action < restriction.rule.action && later.outranked_by.is_none() && !later.rule.is_catch_all()
        });
        if !milder.any(overrides) {
            let list = if matched == Match::Yes { &mut found.preset_restrictions } else { &mut found.possible };
            list.push(restriction.rule);
        }
    }
}
