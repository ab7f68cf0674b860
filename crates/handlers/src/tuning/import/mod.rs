//! `import`: merges a host's rules into a policy, so that on that host the result is looser than neither.
//!
//! The host's allows go before the policy's asks and denies, and its asks and denies go last. Where that puts a looser
//! rule after one of the policy's restrictions, the restriction is said again after it.

mod asks;
mod presets;
mod reach;
mod witness;

use toolgate_domain::tuning::{Edit, Fate, Import, ImportNote, NewRule, Translation, TuningError};
use toolgate_domain::wildcard::has_wildcards;
use toolgate_domain::{Decision, Rule, surface};

use super::draft::Stack;
use super::patterns::covers;
use super::{Draft, Tuning};

struct Merge<'a> {
    tuning: Tuning<'a>,
    /// The policy before the import.
    base: Stack,
    import: Import,
}

impl Tuning<'_> {
    /// The edits that bring `translation` into the draft's file, checked on the engine.
    pub fn import(self, mut translation: Translation, draft: &Draft<'_>) -> Result<Import, TuningError> {
        let unedited = draft.edited(&[])?;
        let base = unedited.stack(self.project);
        // Only the nearest project files are read, so a new one would take those above it out of force.
        if let Some(above) =
            base.project_folders().find(|folder| unedited.file.base.as_deref().is_some_and(|own| own != *folder))
        {
            return Err(TuningError(format!("this project's policy lies in {}; import from there", above.display())));
        }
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
        let mut merge = Merge { tuning: self, base, import: Import { notes: translation.notes, ..Import::default() } };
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
        rules.retain(|earlier| earlier.pattern != rule.pattern);
        if rule.is_catch_all() {
            // A specific restriction also holds for other tools, so the catch-all does not make it needless.
            rules.retain(|earlier| earlier.action.restricts() && earlier.action <= rule.action);
            rules.iter_mut().for_each(|earlier| earlier.action = rule.action);
            rules.insert(0, rule.clone());
        } else {
            rules.push(rule.clone());
        }
    }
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
        for (at, rule) in source.iter().enumerate() {
            let own = self.base.rules_on(surface);
            let twin = own.iter().rfind(|own| *own.pattern == *rule.pattern).copied();
            let default = self.base.catch_all(surface).or(self.base.fallback());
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
            let is_exception = source[..at].iter().any(|earlier| {
                !earlier.is_catch_all()
                    && earlier.action != Decision::Allow
                    && self.tuning.overlap(surface, &earlier.pattern, &rule.pattern)
            });
            let is_there = self.base.section(surface).any(|it| Some(it) == twin && it.action == rule.action);
            let rule = NewRule {
                reason: twin.filter(|it| it.action == rule.action).and_then(|it| NewRule::from(it).reason),
                ..rule.clone()
            };
            let edit = match rule.action != Decision::Allow || is_exception {
                _ if rule.is_catch_all() => Some(Edit::Set(rule.clone())),
                true => Some(Edit::AddLast(rule.clone())),
                false if is_there => None,
                false
                    if floor.is_none()
                        && own.iter().all(|it| it.action != Decision::Defer)
                        && default.is_some_and(|it| it.action == Decision::Allow) =>
                {
                    None
                }
                false => Some(Edit::AddYielding(rule.clone())),
            };
            self.import.edits.extend(edit);
            self.import.carried.push(rule);
        }
    }

    /// Where the host denies by default, the policy's looser rules must go.
    fn raise_to(&mut self, floor: Decision, surface: &str, source: &[NewRule]) {
        let is_granted =
            |own: &Rule| source.iter().any(|rule| rule.action <= own.action && covers(&rule.pattern, &own.pattern));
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
        let now = merged.rules_on(surface);
        let overlap = |one: &str, other: &str| self.tuning.overlap(surface, one, other);
        let before = self.base.rules_on(surface);
        let came_after = |later: &Rule, own: &NewRule| {
            let mut after = before.iter().rev().take_while(|it| *it.pattern != *own.pattern);
            after.any(|it| it.pattern == later.pattern && it.action == later.action)
        };
        let is_lifted = |own: &NewRule| {
            let Some(at) = now.iter().rposition(|it| *it.pattern == *own.pattern && it.action >= own.action) else {
                return true;
            };
            let imported = now[at + 1..]
                .iter()
                .filter(|it| !it.is_catch_all() && source.contains(&NewRule { reason: None, ..NewRule::from(**it) }));
            let mut new = imported.filter(|later| !came_after(later, own));
            new.any(|later| later.action < own.action && overlap(&later.pattern, &own.pattern))
        };
        let floor = source.first().filter(|rule| rule.is_catch_all()).map_or(Decision::Allow, |rule| rule.action);
        let own = before.iter().copied().filter(|rule| rule.is_restriction() && !rule.is_preset_restriction());
        let own: Vec<NewRule> = own.map(|rule| NewRule { surface: surface.to_owned(), ..rule.into() }).collect();
        let asks = own.iter().filter(|rule| rule.action == Decision::Ask && is_lifted(rule));
        let asks: Vec<NewRule> = asks.map(|ask| NewRule { action: ask.action.max(floor), ..ask.clone() }).collect();
        let meets_an_ask =
            |deny: &NewRule| asks.iter().any(|ask| ask.action == Decision::Ask && overlap(&ask.pattern, &deny.pattern));
        let theirs = source.iter().filter(|rule| !rule.is_catch_all() && meets_an_ask(rule));
        let ours = own.iter().filter(|rule| is_lifted(rule) || meets_an_ask(rule));
        let denies: Vec<NewRule> = theirs.chain(ours).filter(|rule| rule.action == Decision::Deny).cloned().collect();
        self.import.edits.extend(asks.into_iter().chain(denies).map(Edit::AddLast));
    }

    /// Lists as omitted each imported rule that a later restriction of the policy's wholly overrides.
    fn note_overridden(&mut self, result: &Stack) {
        for rule in std::mem::take(&mut self.import.carried) {
            let rules = result.rules_on(&rule.surface);
            let place = rules.iter().rposition(|it| *it.pattern == *rule.pattern).map_or(rules.len(), |at| at + 1);
            match rules[place..].iter().find(|later| {
                later.is_restriction() && later.action > rule.action && covers(&later.pattern, &rule.pattern)
            }) {
                Some(later) => self.note(Fate::Omitted, &rule, format!("{later} overrides it")),
                None => self.import.carried.push(rule),
            }
        }
    }
}
