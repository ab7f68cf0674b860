//! Turns the value of `permission` into rules.

use std::sync::Arc;

use toolgate_domain::typography::{CURLY_QUOTES, USE_STRAIGHT_QUOTES, is_false_space};
use toolgate_domain::wildcard::MAX_PATTERN_LENGTH;
use toolgate_domain::{Decision, Diagnostic, PolicyFile, WrittenRule, surface, wildcard};

use super::diagnostics::{Diagnostics, quoted, unknown, within};
use super::node::{Member, Node, Value};

/// The key that holds the rules.
pub(super) const KEY: &str = "permission";

/// Adds the rules of `permission` to `file`. A rule whose action cannot be read asks.
///
/// Where the text was `cut_short`, the exceptions to the fallback and to the last surface's catch-all may be lost, so
/// those two ask rather than deny everything.
pub(super) fn add_rules<'n>(
    permission: &'n Node<'_>,
    cut_short: bool,
    file: &mut PolicyFile,
    faults: &mut Diagnostics,
) {
    let Value::Map(surfaces) = &permission.value else {
        let fault = permission.value.instead_of("surfaces and their actions, such as {\"*\": \"ask\"}");
        return faults.note(within(KEY, fault).at(permission.line));
    };
    for (place, (key, node)) in surfaces.iter().enumerate() {
        if let Some(fault) =
            check_length(key).and_then(|()| check_typography(key, false)).err().or_else(|| misspelt_surface(key))
        {
            faults.note(fault.at(node.line));
            continue;
        }
        let patterns = match &node.value {
            Value::Map(members) if !is_one_action(members) => Some(members),
            _ => None,
        };
        let may_lack_exceptions =
            cut_short && (key == surface::FALLBACK || (patterns.is_some() && place + 1 == surfaces.len()));
        let bare = patterns.is_none().then_some(("*", node));
        let members = bare.into_iter().chain(patterns.into_iter().flatten().map(|(key, it)| (&**key, it)));
        let read = |(name, node): (_, &'n Node<'_>)| {
            Entry::read(name, node, |fault| faults.note(within(key, fault).at(node.line)))
        };
        let entries: Vec<_> = members.map(read).collect();
        let is_path = surface::takes_paths(&key.to_lowercase());
        for entry in &entries {
            let checked = entry.except.iter().flat_map(|it| it.iter()).try_for_each(|it| check_typography(it, is_path));
            checked.unwrap_or_else(|fault| faults.note(within(key, fault).at(entry.rule.line)));
        }
        let rules = entries.iter().flat_map(Entry::rules).filter_map(|mut rule| {
            let checked = check_pattern(rule.pattern).and_then(|()| check_typography(rule.pattern, is_path));
            checked.map_err(|fault| faults.note(within(key, fault).at(rule.line))).ok()?;
            if may_lack_exceptions && rule.pattern == "*" {
                rule.action = rule.action.min(Decision::Ask);
            }
            Some(rule)
        });
        file.add(key, rules);
        add_write_rules(key, &entries, file, faults);
    }
}

/// Adds the rules that `"write"` stands for. It lets one list of files have an action for each direction.
fn add_write_rules(key: &str, entries: &[Entry<'_>], file: &mut PolicyFile, faults: &mut Diagnostics) {
    let mut entries = entries.iter().filter_map(|entry| Some((entry, entry.on_write?)));
    if key.eq_ignore_ascii_case(surface::PATH_READ) {
        let rules =
            entries.flat_map(|(entry, action)| entry.rules().map(move |it| WrittenRule { action, on_use: None, ..it }));
        file.add(surface::PATH_WRITE, rules.filter(|rule| check_pattern(rule.pattern).is_ok()));
    } else if let Some((entry, _)) = entries.next() {
        let fault = Diagnostic::new("a rule has \"write\"", "move it under \"path_read\", or remove that key");
        faults.note(within(key, fault).at(entry.rule.line));
    }
}

/// One member of a surface's object: a rule, or a group of rules that differ only in their patterns.
struct Entry<'n> {
    /// For a group, its pattern is the group's label.
    rule: WrittenRule<'n>,
    /// A group's patterns, each with its line.
    patterns: Option<Vec<(&'n str, u32)>>,
    except: Option<Arc<[String]>>,
    /// Under `path_read`: the action of the same patterns on `path_write`.
    on_write: Option<Decision>,
}

impl<'n> Entry<'n> {
    /// Reads as much of a member as can be read. A member with an error gets at least an ask.
    fn read(key: &'n str, node: &'n Node<'_>, mut report: impl FnMut(Diagnostic)) -> Self {
        let rule = WrittenRule { line: node.line, ..WrittenRule::new(key, Decision::Ask) };
        let mut entry = Self { rule, patterns: None, except: None, on_write: None };
        let fault = match &node.value {
            Value::Map(fields) => {
                let faults: Vec<_> = fields.iter().filter_map(|field| entry.read_field(field).err()).collect();
                faults.into_iter().next().or_else(|| entry.check(fields).err())
            }
            _ => decision(node).map(|action| entry.rule.action = action).err(),
        };
        if let Some(fault) = fault {
            entry.rule.action = entry.rule.action.max(Decision::Ask);
            report(fault);
        }
        entry
    }

    fn read_field(&mut self, (key, node): &'n Member<'_>) -> Result<(), Diagnostic> {
        match (&**key, &node.value) {
            ("action", _) => self.rule.action = decision(node)?,
            ("use", _) => self.rule.on_use = Some(decision(node)?),
            ("write", _) => self.on_write = Some(decision(node)?),
            ("reason", Value::Text(text)) => self.rule.reason = Some(text),
            ("reason", other) => return Err(other.instead_of("the reason as a text").at(node.line)),
            ("patterns", _) => self.patterns = Some(strings(node, "a list of patterns")?),
            ("except", _) => {
                let patterns = strings(node, "a list of patterns")?;
                patterns.iter().try_for_each(|&(pattern, line)| check_pattern(pattern).map_err(|it| it.at(line)))?;
                self.except = Some(patterns.into_iter().map(|(pattern, _)| pattern.to_owned()).collect());
            }
            _ => {
                return Err(
                    unknown("key", key, &["action", "reason", "patterns", "except", "use", "write"]).at(node.line)
                );
            }
        }
        Ok(())
    }

    fn check(&self, fields: &[Member<'_>]) -> Result<(), Diagnostic> {
        if fields.iter().all(|(key, _)| key != "action") {
            return Err(Diagnostic::new("a rule has no action", "give it allow, ask, deny or defer"));
        }
        if self.except.is_some() && self.rules().any(|rule| rule.pattern == "*") {
            return Err(Diagnostic::new("\"*\" cannot have \"except\"", "write the exceptions as rules after it"));
        }
        Ok(())
    }

    fn rules(&self) -> impl Iterator<Item = WrittenRule<'_>> {
        let single = self.patterns.is_none().then_some((self.rule.pattern, self.rule.line));
        let patterns = single.into_iter().chain(self.patterns.iter().flatten().copied());
        patterns.map(|(pattern, line)| WrittenRule { pattern, line, except: self.except.as_ref(), ..self.rule })
    }
}

/// The strings of a list, each with its line. `expected` describes the list, for the message if it is not one.
pub(super) fn strings<'n>(node: &'n Node<'_>, expected: &str) -> Result<Vec<(&'n str, u32)>, Diagnostic> {
    let Value::List(items) = &node.value else { return Err(node.value.instead_of(expected).at(node.line)) };
    let string = |item: &'n Node<'_>| match &item.value {
        Value::Text(text) => Ok((&**text, item.line)),
        other => Err(other.instead_of("a text in double quotes").at(item.line)),
    };
    items.iter().map(string).collect()
}

/// Whether a surface's object is one rule or group, such as `{"action": …, "reason": …}`, rather than patterns.
fn is_one_action(members: &[Member<'_>]) -> bool {
    let has = |name: &str| members.iter().any(|(key, _)| key == name);
    let has_list = members.iter().any(|(_, node)| matches!(node.value, Value::List(_)));
    has("action") && (members.len() == 1 || has("reason") || has_list)
}

fn check_pattern(pattern: &str) -> Result<(), Diagnostic> {
    if pattern.is_empty() || pattern.contains(wildcard::HOLE) {
        return Err(Diagnostic::new(
            format!("the pattern {} matches nothing", quoted(pattern)),
            "use \"*\" for anything",
        ));
    }
    check_length(pattern)
}

/// Such a key looks right and matches nothing. A file's name may well hold any space.
fn check_typography(text: &str, is_path: bool) -> Result<(), Diagnostic> {
    if text.starts_with(CURLY_QUOTES) {
        return Err(Diagnostic::new(format!("{} starts with a curly quote", quoted(text)), USE_STRAIGHT_QUOTES));
    }
    match text.chars().find(|it| !is_path && is_false_space(*it)) {
        Some(space) => Err(Diagnostic::new(
            format!("{} contains the invisible character U+{:04X}", quoted(text), u32::from(space)),
            "retype it with plain spaces",
        )),
        None => Ok(()),
    }
}

fn check_length(pattern: &str) -> Result<(), Diagnostic> {
    match pattern.len() > MAX_PATTERN_LENGTH {
        true => Err(Diagnostic::new(
            format!("a pattern is over the limit of {MAX_PATTERN_LENGTH} bytes"),
            "shorten it with *",
        )),
        false => Ok(()),
    }
}

fn decision(node: &Node<'_>) -> Result<Decision, Diagnostic> {
    let decision = match &node.value {
        Value::Text(name) => {
            Decision::named(name).ok_or_else(|| unknown("action", name, &Decision::ALL.map(Decision::name)))
        }
        other => Err(other.instead_of("\"allow\", \"ask\", \"deny\" or \"defer\"")),
    };
    decision.map_err(|fault| fault.at(node.line))
}

/// A key that was meant as one of our surfaces, or that no tool can have.
fn misspelt_surface(key: &str) -> Option<Diagnostic> {
    if surface::ALL.iter().any(|name| name.eq_ignore_ascii_case(key)) || wildcard::has_wildcards(key) {
        return None;
    }
    if key.is_empty() || key.trim() != key {
        return Some(Diagnostic::new(format!("no tool is called {}", quoted(key)), "write its name, without spaces"));
    }
    let name = key.to_lowercase();
    let problem = || format!("{} is not a known surface", quoted(key));
    if let Some(meant) = surface_meant_by(&name) {
        return Some(Diagnostic::new(problem(), format!("did you mean \"{meant}\"?")));
    }
    let bare = [surface::PATH, surface::EXTERNAL].into_iter().find(|bare| name.starts_with(&format!("{bare}_")))?;
    let help = format!("use {bare}_read or {bare}_write; for a tool of this name, write ? in place of the _");
    Some(Diagnostic::new(problem(), help))
}

/// The surface that `name` is a typo of.
pub fn surface_meant_by(name: &str) -> Option<&'static str> {
    let name = name.to_lowercase();
    surface::ALL.into_iter().find(|meant| is_typo_of(&name, meant)).filter(|_| !surface::ALL.contains(&&*name))
}

/// Any name may be a tool's, so a short surface is recognised only by typos that no tool would be named after.
fn is_typo_of(name: &str, meant: &str) -> bool {
    let is_within = |edits| name.len().abs_diff(meant.len()) <= edits && strsim::osa_distance(name, meant) <= edits;
    match meant {
        surface::PATH if name == "paths" => true,
        surface::PATH_READ | surface::PATH_WRITE => is_within(1),
        surface::EXTERNAL => is_within(3) || name == "external_dir",
        surface::EXTERNAL_READ | surface::EXTERNAL_WRITE => is_within(2),
        // Two letters swapped.
        _ => meant.len() > 3 && strsim::hamming(name, meant) == Ok(2) && is_within(1),
    }
}
