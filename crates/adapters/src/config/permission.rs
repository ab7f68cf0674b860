//! Turns the value of `permission` into rules.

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
pub(super) fn add_rules(permission: &Node<'_>, cut_short: bool, file: &mut PolicyFile, faults: &mut Diagnostics) {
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
        let written =
            bare.into_iter().chain(patterns.map_or(&[][..], Vec::as_slice).iter().map(|(key, it)| (&**key, it)));
        let rules = written.filter_map(|(pattern, node)| {
            let mut note = |fault: Diagnostic| faults.note(within(key, fault).at(node.line));
            check_pattern(pattern).map_err(&mut note).ok()?;
            check_typography(pattern, surface::takes_paths(&key.to_lowercase())).map_err(&mut note).ok()?;
            let (action, reason) = action(node).map_err(note).unwrap_or((Decision::Ask, None));
            let action = if may_lack_exceptions && pattern == "*" { action.min(Decision::Ask) } else { action };
            Some(WrittenRule { reason, line: node.line, ..WrittenRule::new(pattern, action) })
        });
        file.add(key, rules);
    }
}

/// Whether a surface's object is `{"action": …, "reason": …}` rather than patterns.
fn is_one_action(members: &[Member<'_>]) -> bool {
    let has = |name: &str| members.iter().any(|(key, _)| key == name);
    has("action") && (members.len() == 1 || has("reason"))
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
            format!("{} holds the unseen character U+{:04X}", quoted(text), u32::from(space)),
            "type it anew, with plain spaces",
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

fn action<'n>(node: &'n Node<'_>) -> Result<(Decision, Option<&'n str>), Diagnostic> {
    let Value::Map(members) = &node.value else { return Ok((decision(node)?, None)) };
    let (mut action, mut reason) = (None, None);
    for (key, node) in members {
        match (&**key, &node.value) {
            ("action", _) => action = Some(decision(node)?),
            ("reason", Value::Text(text)) => reason = Some(&**text),
            ("reason", other) => return Err(other.instead_of("the reason as a text").at(node.line)),
            _ => return Err(unknown("key", key, &["action", "reason"]).at(node.line)),
        }
    }
    Ok((action.ok_or_else(|| Diagnostic::new("a rule has no action", "give it allow, ask, deny or defer"))?, reason))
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
