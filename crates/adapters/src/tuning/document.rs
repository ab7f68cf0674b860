//! Edits to a policy file that keep its comments, order and layout.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstNode, CstObject, CstObjectProp, CstRootNode};
use toolgate_domain::tuning::{Edit, NewRule, PolicyDocument, TuningError};
use toolgate_domain::{Decision, Layer, PolicyFile, surface};

use super::{NOT_UTF8, cannot};
use crate::config::{self, MAX_BYTES, STARTER};
use crate::stored_file;

const PERMISSION: &str = "permission";
const MARK: &str = "\u{feff}";
/// The key that holds the place of a rule that was taken out, until all edits are made.
const GAP: &str = "a rule that toolgate is taking out";

/// A policy file that is to be edited.
#[derive(Debug)]
pub struct PolicyText {
    path: PathBuf,
    layer: Layer,
    /// What was on the disk.
    stored: Option<Vec<u8>>,
    /// What the edits start from.
    text: String,
    is_from_starter: bool,
}

impl PolicyText {
    /// Reads the file, which need not exist. A global file with no rules yet gets the starter's, which it is about to
    /// take out of force.
    pub fn open(path: &Path, layer: Layer) -> Result<Self, TuningError> {
        let path = std::path::absolute(path).map_err(|error| cannot("read", path, error))?;
        let stored = stored_file::read(&path, MAX_BYTES).map_err(|error| cannot("read", &path, error))?;
        let text = stored
            .clone()
            .map(String::from_utf8)
            .transpose()
            .map_err(|_| cannot("read", &path, format!("it {NOT_UTF8}")))?;
        let parsed = text.as_deref().map(|text| config::parse(text, layer, Some(&path)));
        if let Some(fault) = parsed.as_ref().and_then(|parsed| parsed.faults.first()) {
            return Err(TuningError(fault.to_string()));
        }
        let is_from_starter = layer == Layer::Global && !parsed.is_some_and(|parsed| parsed.has_permission);
        let text = match text {
            Some(text) if is_from_starter => with_starter(&text).map_err(|error| cannot("edit", &path, error))?,
            Some(text) => text,
            None if is_from_starter => STARTER.to_owned(),
            None => "{\n}\n".to_owned(),
        };
        Ok(Self { path, layer, stored, text, is_from_starter })
    }

    /// Where the file is.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether the edits start from the starter policy.
    pub fn is_from_starter(&self) -> bool {
        self.is_from_starter
    }

    /// Whether it is a project's file, whose allows wait for the user's trust.
    pub fn needs_trust(&self) -> bool {
        self.layer.needs_trust()
    }

    /// The text after `edits`.
    pub fn text(&self, edits: &[Edit]) -> Result<String, TuningError> {
        let mut loses_a_comment = false;
        let edit = |root: &CstObject| {
            let comments = count_comments(&root.clone().into());
            let permission = last_named(root, PERMISSION)
                .unwrap_or_else(|| root.append(PERMISSION, CstInputValue::Object(Vec::new())));
            let permission = permission.object_value_or_set();
            edits.iter().for_each(|edit| apply(&permission, edit));
            close_gaps(&permission);
            loses_a_comment = count_comments(&root.clone().into()) < comments;
        };
        if edits.is_empty() {
            return Ok(self.text.clone());
        }
        let text = rewrite(&self.text, edit).map_err(|error| cannot("edit", &self.path, error))?;
        let gap = format!("\"{GAP}\": null");
        match loses_a_comment {
            true => Err(cannot("edit", &self.path, "a comment inside a rule would be lost; move it above the rule")),
            false => Ok(text.replace(&format!("{gap} "), "").replace(&gap, "")),
        }
    }

    /// Saves the file with `edits`, unless somebody has changed it since it was read.
    pub fn save(&self, edits: &[Edit]) -> Result<(), TuningError> {
        self.edited(edits)?;
        let text = self.text(edits)?;
        let save = || {
            let _lock = stored_file::lock(self.path.parent().unwrap_or(&self.path))?;
            match stored_file::read(&self.path, MAX_BYTES)? == self.stored {
                true => stored_file::replace(&self.path, text.as_bytes()),
                false => Err(io::Error::other("it has changed in the meantime; run this again")),
            }
        };
        save().map_err(|error| cannot("write", &self.path, error))
    }
}

impl PolicyDocument for PolicyText {
    fn edited(&self, edits: &[Edit]) -> Result<Arc<PolicyFile>, TuningError> {
        let parsed = config::parse(&self.text(edits)?, self.layer, Some(&self.path));
        match parsed.faults.first() {
            Some(fault) => Err(cannot("edit", &self.path, format!("the change would break it: {}", fault.problem))),
            None => Ok(Arc::new(parsed.file)),
        }
    }
}

type Syntax<T> = Result<T, jsonc_parser::errors::ParseError>;

fn rewrite(text: &str, change: impl FnOnce(&CstObject)) -> Syntax<String> {
    let body = text.trim_start_matches(MARK);
    let root = CstRootNode::parse(body, &ParseOptions::default())?;
    change(&root.object_value_or_set());
    Ok(format!("{}{root}", &text[..text.len() - body.len()]))
}

/// Adds the starter's `permission` as text, since a tree cannot be grafted with its comments.
fn with_starter(text: &str) -> Syntax<String> {
    const PLACEHOLDER: &str = "the starter policy goes here";
    let mut rules = String::new();
    rewrite(STARTER, |starter| rules.extend(starter.object_value(PERMISSION).map(|rules| rules.to_string())))?;
    let rules = if text.contains("\r\n") { rules.replace('\n', "\r\n") } else { rules };
    let text = rewrite(text, |root| {
        root.ensure_multiline();
        root.append(PERMISSION, PLACEHOLDER.into());
    })?;
    Ok(text.replace(&format!("\"{PLACEHOLDER}\""), &rules))
}

fn named(object: &CstObject, name: &str) -> Vec<CstObjectProp> {
    object.properties().into_iter().filter(|member| member.decoded_name().as_deref() == Some(name)).collect()
}

/// Of a repeated key, the last value counts.
fn last_named(object: &CstObject, name: &str) -> Option<CstObjectProp> {
    named(object, name).pop()
}

fn action_value(action: Decision, reason: Option<&str>) -> CstInputValue {
    match reason {
        None => action.name().into(),
        Some(reason) => {
            vec![("action".to_owned(), action.name().into()), ("reason".to_owned(), CstInputValue::from(reason))].into()
        }
    }
}

/// The action and the reason that `value` holds, unless it is a map of patterns.
fn action_of(value: &CstNode) -> Option<(Decision, Option<String>)> {
    let text = |node: &CstNode| node.as_string_lit()?.decoded_value().ok();
    let Some(object) = value.as_object() else { return Some((Decision::named(&text(value)?)?, None)) };
    let field = |name| text(&last_named(&object, name)?.value()?);
    let is_one_action =
        object.properties().iter().all(|it| matches!(it.decoded_name().as_deref(), Some("action" | "reason")));
    Some((Decision::named(&field("action").filter(|_| is_one_action)?)?, field("reason")))
}

fn apply(permission: &CstObject, edit: &Edit) {
    let rule = edit.rule();
    let value = || action_value(rule.action, rule.reason.as_deref());
    let is_section =
        |member: &CstObjectProp| member.decoded_name().is_some_and(|name| name.to_lowercase() == rule.surface);
    let section = match permission.properties().into_iter().rfind(is_section) {
        Some(section) => section,
        None if matches!(edit, Edit::Remove(_)) => return,
        None if rule.surface == surface::FALLBACK => return drop(permission.insert(0, &rule.surface, value())),
        None if rule.is_catch_all() => return drop(permission.append(&rule.surface, value())),
        None => permission.append(&rule.surface, CstInputValue::Object(Vec::new())),
    };
    if let Some((action, reason)) = section.value().as_ref().and_then(action_of) {
        if rule.is_catch_all() {
            if action != rule.action {
                section.set_value(value());
            }
            return;
        }
        section.set_value(vec![("*".to_owned(), action_value(action, reason.as_deref()))].into());
    }
    put(&section.object_value_or_set(), edit, value());
}

fn put(rules: &CstObject, edit: &Edit, value: CstInputValue) {
    let NewRule { pattern, action, .. } = edit.rule();
    let action_in = |member: &CstObjectProp| member.value().as_ref().and_then(action_of).map(|(action, _)| action);
    if let (Edit::Set(_), Some(member)) = (edit, last_named(rules, pattern)) {
        if action_in(&member) != Some(*action) {
            member.set_value(value);
        }
        return;
    }
    named(rules, pattern).into_iter().for_each(remove_but_comments);
    let members = rules.properties();
    // Of a repeated key, the first place counts.
    let first_place = |member: &CstObjectProp| members.iter().position(|it| it.decoded_name() == member.decoded_name());
    let place = match edit {
        Edit::Remove(_) => return,
        Edit::Set(_) => 0,
        Edit::AddLast(_) => members.len(),
        Edit::AddYielding(_) => {
            let is_default = |it: &&CstObjectProp| {
                it.decoded_name().as_deref() == Some("*") || action_in(it) == Some(Decision::Defer)
            };
            let start = members.iter().filter(is_default).filter_map(first_place).max().map_or(0, |at| at + 1);
            let restrictions = members.iter().filter(|it| action_in(it).is_some_and(Decision::restricts));
            let before = restrictions.filter_map(first_place).filter(|at| *at >= start).min();
            // Right after the defaults, the new rule parts no restriction from the allow that it narrows.
            before.map_or(members.len(), |_| start)
        }
    };
    rules.insert(place, pattern, value);
}

/// The library would take the comments on the member's line along, so such a member leaves a [`GAP`] for now.
fn remove_but_comments(member: CstObjectProp) {
    let is_in_line = |node: &CstNode| !node.is_newline();
    let (before, after) = (member.previous_siblings(), member.next_siblings());
    let has_comment = before.take_while(is_in_line).chain(after.take_while(is_in_line)).any(|node| node.is_comment());
    match has_comment {
        true => drop(member.replace_with(GAP, CstInputValue::Null)),
        false => member.remove(),
    }
}

/// Takes out the comma of each [`GAP`], which leaves only its own text to be taken out.
fn close_gaps(permission: &CstObject) {
    let sections = permission.properties().into_iter().filter_map(|section| section.value()?.as_object());
    for gap in sections.flat_map(|rules| named(&rules, GAP)) {
        if let Some(comma) = gap.trailing_comma().or_else(|| gap.previous_property()?.trailing_comma()) {
            comma.remove();
        }
    }
}

fn count_comments(node: &CstNode) -> usize {
    usize::from(node.is_comment()) + node.children().iter().map(count_comments).sum::<usize>()
}
