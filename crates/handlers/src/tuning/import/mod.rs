//! `import`: merges a host's rules into a policy, so that on that host the result is looser than neither.
//!
//! The host's allows go before the policy's asks and denies, and its asks and denies go last. Where that puts a looser
//! rule after one of the policy's restrictions, the restriction is said again after it.

mod asks;
mod presets;
mod reach;
mod witness;

use std::collections::{HashMap, HashSet};

use toolgate_domain::tuning::{Edit, Fate, Import, ImportNote, NewRule, Translation, TuningError};
use toolgate_domain::wildcard::{has_wildcards, includes};
use toolgate_domain::{Decision, Rule, surface};

use super::draft::Stack;
use super::index::CoverIndex;
use super::patterns::Overlaps;
use super::{Draft, Tuning};

struct Merge<'a> {
    tuning: Tuning<'a>,
    /// The policy before the import.
    base: &'a Stack,
    import: Import,
}

impl Tuning<'_> {
    /// The edits that bring `translation` into the draft's file, checked on the engine.
    pub fn import(self, mut translation: Translation, draft: &Draft<'_>) -> Result<Import, TuningError> {
        let unedited = draft.unedited(self.project)?;
        let base = unedited.stack(self.project);
        asks::drop_asking_fallback(&mut translation);
        let mut source = by_surface(&translation, &base);
        asks::drop_asking_catch_alls(&mut source, &mut translation);
        for (_, rules) in source.iter_mut().filter(|(surface, _)| surface == surface::BASH) {
            reach::keep_denies(self, rules, &mut translation)?;
        }
        if translation.asks_become_defers {
            asks::defer(&mut source);
        }
        presets::keep_restrictions(self, draft, &mut source, &mut translation)?;
        let mut merge =
            Merge { tuning: self, base: &base, import: Import { notes: translation.notes, ..Import::default() } };
        translation.fallback.inspect(|&action| merge.fallback(action));
        for (surface, rules) in &source {
            merge.surface(surface, rules);
        }
        let merged = draft.edited(&merge.import.edits)?.stack(self.project);
        for (surface, rules) in &source {
            merge.restate(surface, rules, &merged);
        }
        let result = draft.edited(&merge.import.edits)?;
        merge.note_overridden(&result.stack(self.project));
        witness::verify(self, &source, unedited, result)?;
        Ok(merge.import)
    }
}

/// The rules that can decide on each surface, with any catch-all first.
fn by_surface(translation: &Translation, base: &Stack) -> Vec<(String, Vec<NewRule>)> {
    let mut surfaces: Vec<(String, Vec<NewRule>)> = Vec::new();
    for rule in &translation.rules {
        let at = surfaces.iter().position(|(surface, _)| *surface == rule.surface).unwrap_or_else(|| {
            surfaces.push((rule.surface.clone(), Vec::new()));
            surfaces.len() - 1
        });
        let rules = &mut surfaces[at].1;
        if rule.is_catch_all() {
            drop_repeats(rules);
            // A specific restriction also holds for other tools, so the catch-all does not make it needless.
            rules.retain(|earlier| {
                !earlier.is_catch_all() && earlier.action.restricts() && earlier.action <= rule.action
            });
            rules.iter_mut().for_each(|earlier| earlier.action = rule.action);
            rules.insert(0, rule.clone());
        } else {
            rules.push(rule.clone());
        }
    }
    surfaces.iter_mut().for_each(|(_, rules)| drop_repeats(rules));
    // The host's fallback must also hold where the policy has rules of its own.
    if let Some(action) = translation.fallback.filter(|action| action.restricts()) {
        for name in base.rules().map(|rule| &*rule.surface).filter(|name| !has_wildcards(name)) {
            let is_judged_elsewhere = matches!(
                surface::both_directions(name).unwrap_or(name),
                surface::PATH | surface::ENV | surface::NETWORK
            ) || name == surface::EXTERNAL;
            if !is_judged_elsewhere && surfaces.iter().all(|(surface, _)| surface != name) {
                surfaces.push((name.to_owned(), Vec::new()));
            }
        }
        for (surface, rules) in surfaces.iter_mut().filter(|(_, rules)| !rules.iter().any(NewRule::is_catch_all)) {
            rules.insert(0, NewRule::new(&*surface, "*", action));
        }
    }
    surfaces
}

/// Of the rules that share a pattern, keeps only the last.
fn drop_repeats(rules: &mut Vec<NewRule>) {
    let mut seen = HashSet::new();
    rules.reverse();
    rules.retain(|rule| seen.insert(rule.pattern.clone()));
    rules.reverse();
}

/// The last position of each pattern in `rules`.
fn last_positions<'r>(rules: &[&'r Rule]) -> HashMap<&'r str, usize> {
    rules.iter().enumerate().map(|(at, rule)| (&*rule.pattern, at)).collect()
}

impl Merge<'_> {
    fn note(&mut self, fate: Fate, rule: impl ToString, why: String) {
        self.import.notes.push(ImportNote { rule: rule.to_string(), fate, why });
    }

    fn fallback(&mut self, action: Decision) {
        let rule = NewRule::new(surface::FALLBACK, "*", action);
        match self.base.fallback().filter(|own| own.action > action && own.action.restricts()) {
            Some(own) => self.note(Fate::Omitted, format!("\"*\": {action}"), format!("the policy has {own}")),
            None => {
                self.import.edits.push(Edit::Set(rule.clone()));
                self.import.carried.push(rule);
            }
        }
    }

    fn surface(&mut self, surface: &str, source: &[NewRule]) {
        let floor =
            source.first().filter(|rule| rule.is_catch_all() && rule.action.restricts()).map(|rule| rule.action);
        floor.inspect(|&floor| self.raise_to(floor, surface, source));
        let base = self.base;
        let own = base.rules_on(surface);
        let (positions, default) = (last_positions(&own), base.catch_all(surface).or(base.fallback()));
        let in_file: HashSet<*const Rule> = base.section(surface).map(std::ptr::from_ref).collect();
        let is_allowed_anyway = floor.is_none()
            && own.iter().all(|it| it.action != Decision::Defer)
            && default.is_some_and(|it| it.action == Decision::Allow);
        let mut earlier_restrictions = Overlaps::new(self.tuning, surface, []);
        for (at, rule) in source.iter().enumerate() {
            let is_exception =
                rule.action == Decision::Allow && earlier_restrictions.with(&rule.pattern).next().is_some();
            if !rule.is_catch_all() && rule.action != Decision::Allow {
                earlier_restrictions.insert(at, &rule.pattern);
            }
            let twin = positions.get(&*rule.pattern).map(|&at| own[at]);
            let stricter = twin
                .filter(|twin| twin.action.restricts())
                .into_iter()
                .chain(default.filter(|it| it.action == Decision::Deny));
            if let Some(stricter) = stricter.into_iter().find(|own| own.action > rule.action) {
                let why = format!("it would lift the policy's {stricter}");
                // The ask must still hold against the exceptions to that deny, and for the tools that it misses.
                if rule.action == Decision::Ask && !rule.is_catch_all() {
                    let reason = twin.and_then(|twin| NewRule::from(twin).reason);
                    self.import.edits.push(Edit::AddLast(NewRule { action: Decision::Deny, reason, ..rule.clone() }));
                    self.note(Fate::Widened, rule, format!("as an ask {why}, so it denies"));
                } else {
                    self.note(Fate::Omitted, rule, why);
                }
                continue;
            }
            let is_there = twin.is_some_and(|it| it.action == rule.action && in_file.contains(&std::ptr::from_ref(it)));
            let rule = NewRule {
                reason: twin.filter(|it| it.action == rule.action).and_then(|it| NewRule::from(it).reason),
                ..rule.clone()
            };
            let edit = match rule.action != Decision::Allow || is_exception {
                _ if rule.is_catch_all() => Some(Edit::Set(rule.clone())),
                true => Some(Edit::AddLast(rule.clone())),
                false if is_there || is_allowed_anyway => None,
                false => Some(Edit::AddYielding(rule.clone())),
            };
            self.import.edits.extend(edit);
            self.import.carried.push(rule);
        }
    }

    /// Where the host denies by default, the policy's looser rules must go.
    fn raise_to(&mut self, floor: Decision, surface: &str, source: &[NewRule]) {
        let index = CoverIndex::new(source.iter().map(|rule| &*rule.pattern));
        let is_granted = |own: &Rule| {
            let mut candidates = index.candidates(&own.pattern).into_iter().map(|at| &source[at]);
            candidates.any(|rule| rule.action <= own.action && includes(&rule.pattern, &own.pattern))
        };
        let looser = self.base.section(surface).filter(|own| own.action < floor && !is_granted(own));
        let looser: Vec<NewRule> = looser.map(NewRule::from).collect();
        if looser.is_empty() {
            return;
        }
        let patterns: Vec<String> =
            looser.iter().map(|rule| format!("\"{}\": {}", rule.pattern, rule.action)).collect();
        self.note(
            Fate::Tightened,
            format!("{surface} {}", patterns.join(", ")),
            format!("the host's default there is {floor}"),
        );
        self.import.edits.extend(looser.into_iter().map(|rule| match rule.action.restricts() || rule.is_catch_all() {
            true => Edit::Set(NewRule { action: floor, ..rule }),
            false => Edit::Remove(rule),
        }));
    }

    /// Repeats a restriction of the policy's at the end, if an imported rule after it would override it.
    fn restate(&mut self, surface: &str, source: &[NewRule], merged: &Stack) {
        let (before, now) = (self.base.rules_on(surface), merged.rules_on(surface));
        let (was_at, is_at) = (last_positions(&before), last_positions(&now));
        let in_source: HashSet<_> = source.iter().map(|rule| (&*rule.pattern, rule.action)).collect();
        let imported = now.iter().enumerate().filter(|(_, it)| {
            !it.is_catch_all() && it.action != Decision::Deny && in_source.contains(&(&*it.pattern, it.action))
        });
        let imported = Overlaps::new(self.tuning, surface, imported.map(|(at, rule)| (at, &*rule.pattern)));
        // An exception that the policy already made is no loss.
        let came_after = |later: &Rule, own: &NewRule| {
            let earlier_place = was_at.get(&*later.pattern).filter(|&&at| before[at].action == later.action);
            earlier_place > was_at.get(&*own.pattern)
        };
        let is_lifted = |own: &NewRule| {
            let Some(&place) = is_at.get(&*own.pattern).filter(|&&at| now[at].action >= own.action) else {
                return true;
            };
            imported.with(&own.pattern).any(|at| at > place && now[at].action < own.action && !came_after(now[at], own))
        };
        let floor = source.first().filter(|rule| rule.is_catch_all()).map_or(Decision::Allow, |rule| rule.action);
        let own = before.iter().copied().filter(|rule| rule.is_restriction() && !rule.is_preset_restriction());
        let own: Vec<NewRule> = own.map(|rule| NewRule { surface: surface.to_owned(), ..rule.into() }).collect();
        let asks = own.iter().filter(|rule| rule.action == Decision::Ask && is_lifted(rule));
        let asks: Vec<NewRule> = asks.map(|ask| NewRule { action: ask.action.max(floor), ..ask.clone() }).collect();
        let repeated_asks = asks.iter().filter(|ask| ask.action == Decision::Ask).map(|ask| &*ask.pattern);
        let repeated_asks = Overlaps::new(self.tuning, surface, repeated_asks.enumerate());
        let meets_an_ask = |deny: &NewRule| repeated_asks.with(&deny.pattern).next().is_some();
        let theirs = source.iter().filter(|rule| !rule.is_catch_all() && meets_an_ask(rule));
        let ours = own.iter().filter(|rule| is_lifted(rule) || meets_an_ask(rule));
        let denies: Vec<NewRule> = theirs.chain(ours).filter(|rule| rule.action == Decision::Deny).cloned().collect();
        self.import.edits.extend(asks.iter().cloned().chain(denies).map(Edit::AddLast));
    }

    /// Lists as omitted each imported rule that a later restriction of the policy's wholly overrides.
    fn note_overridden(&mut self, result: &Stack) {
        let mut surfaces = HashMap::new();
        for rule in std::mem::take(&mut self.import.carried) {
            let (rules, positions, index) = surfaces.entry(rule.surface.clone()).or_insert_with(|| {
                let rules = result.rules_on(&rule.surface);
                let (positions, index) =
                    (last_positions(&rules), CoverIndex::new(rules.iter().map(|&it| &*it.pattern)));
                (rules, positions, index)
            });
            let place = positions.get(&*rule.pattern).copied().unwrap_or(rules.len());
            let mut later = index.candidates(&rule.pattern).into_iter().filter(|&at| at > place).map(|at| rules[at]);
            match later
                .find(|it| it.is_restriction() && it.action > rule.action && includes(&it.pattern, &rule.pattern))
            {
                Some(later) => self.note(Fate::Omitted, &rule, format!("{later} overrides it")),
                None => self.import.carried.push(rule),
            }
        }
    }
}
