//! Edits to JSON text that leave every other byte alone. Removing what was appended gives the original back.

use std::ops::Range;

use jsonc_parser::ast::Value as Node;
use jsonc_parser::common::Ranged;
use jsonc_parser::errors::ParseError;
use jsonc_parser::tokens::Token;
use jsonc_parser::{CollectOptions, CommentCollectionStrategy, ParseOptions, ParseResult};
use serde_json::Value;

/// Plain JSON, with or without comments.
pub(super) fn syntax(allow_comments: bool) -> ParseOptions {
    ParseOptions {
        allow_comments,
        allow_loose_object_property_names: false,
        allow_trailing_commas: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        allow_hexadecimal_numbers: false,
        allow_unary_plus_numbers: false,
        allow_bare_decimal_point_numbers: false,
        allow_non_finite_numbers: false,
        allow_extended_string_escapes: false,
    }
}

#[derive(Debug, thiserror::Error)]
pub(super) enum EditError {
    #[error("it is not valid JSON ({0})")]
    Syntax(#[from] ParseError),
    #[error("`{0}` is not {1}")]
    Shape(String, &'static str),
}

/// A JSON document. A path is a list of keys and indices; of repeated keys it means the last, as it does to the hosts.
pub(super) struct JsonText {
    pub(super) text: String,
}

/// Where an object or an array and its parts are.
struct Container {
    range: Range<usize>,
    is_object: bool,
    /// Each member, with its key if it has one, and its index or key as a path spells it.
    members: Vec<(String, Range<usize>)>,
    commas: Vec<usize>,
    /// Each comment's end, and whether it runs to the end of its line.
    comments: Vec<(usize, bool)>,
}

impl JsonText {
    pub(super) fn value(&self) -> Result<Value, EditError> {
        Ok(jsonc_parser::parse_to_serde_value(&self.text, &syntax(true))?)
    }

    /// Adds a last member: to the object at `path` if there is a key, or else to the array there.
    pub(super) fn append(&mut self, path: &[&str], key: Option<&str>, value: &Value) -> Result<(), EditError> {
        let container = match self.container(path) {
            Ok(container) if container.is_object == key.is_some() => container,
            Err(error @ EditError::Syntax(_)) => return Err(error),
            _ => return Err(EditError::Shape(path.join("."), if key.is_some() { "an object" } else { "a list" })),
        };
        let outer = self.line_break_like(container.range.start);
        let inner = match container.members.last() {
            Some((_, last)) if self.text[container.range.start..last.start].contains('\n') => {
                self.line_break_like(last.start)
            }
            _ if outer.is_empty() => String::new(),
            _ => outer.clone() + self.indent(),
        };
        let space = if inner.is_empty() { "" } else { " " };
        let label = key.map(|key| format!("{}:{space}", Value::from(key))).unwrap_or_default();
        let tail = if container.members.is_empty() { outer.as_str() } else { "" };
        let member = format!("{inner}{label}{}{tail}", self.render(value, &inner));
        // After any last comment, which stays beside what it speaks of.
        self.text.insert_str(self.before_space(container.range.end - 1, &container), &member);
        if let Some((_, last)) = container.members.last() {
            self.text.insert(last.end, ',');
        }
        Ok(())
    }

    /// Puts `value` in place of an array's member.
    pub(super) fn replace(&mut self, path: &[&str], value: &Value) -> Result<(), EditError> {
        let range = self.container(path)?.range;
        let rendered = self.render(value, &self.line_break_like(range.start));
        self.text.replace_range(range, &rendered);
        Ok(())
    }

    /// Takes the member `name` out of what is at `path`, with its comma and the space before it.
    pub(super) fn remove(&mut self, path: &[&str], name: &str) -> Result<(), EditError> {
        let container = self.container(path)?;
        let Some((_, member)) = container.members.iter().rfind(|(other, _)| other == name) else { return Ok(()) };
        let mut cut = self.before_space(member.start, &container)..member.end;
        let outer = self.line_break_like(container.range.start);
        if container.members.len() == 1 && self.text[cut.end..].starts_with(&outer) {
            cut.end += outer.len();
        }
        let is_last = container.members.last().is_some_and(|(_, last)| last == member);
        let mut commas = container.commas.iter().copied();
        let comma = if is_last { commas.rfind(|&at| at < member.start) } else { commas.find(|&at| at >= member.end) };
        if let Some(comma) = comma.filter(|_| !is_last) {
            self.text.remove(comma);
        }
        // A comment that lost its line break would swallow what follows.
        if container.comments.contains(&(cut.start, true)) && !self.text[cut.end..].starts_with(['\r', '\n']) {
            cut = member.clone();
        }
        self.text.replace_range(cut, "");
        if let Some(comma) = comma.filter(|_| is_last) {
            self.text.remove(comma);
        }
        Ok(())
    }

    /// Whether what is at `path` holds neither a member nor a comment.
    pub(super) fn is_vacant(&self, path: &[&str]) -> Result<bool, EditError> {
        self.container(path).map(|container| container.members.is_empty() && container.comments.is_empty())
    }

    /// A key that the object at `path` has twice.
    pub(super) fn repeated_key(&self, path: &[&str]) -> Option<String> {
        let mut seen = std::collections::HashSet::new();
        self.container(path).ok()?.members.into_iter().map(|(key, _)| key).find(|key| !seen.insert(key.clone()))
    }

    /// The first space that this parser skips and JSON does not, such as a no-break one, and its line.
    pub(super) fn foreign_space(&self) -> Option<(char, usize)> {
        let tokens = self.parse().ok()?.tokens?;
        let is_in_token = |at: usize| {
            tokens
                .get(tokens.partition_point(|token| token.range.end <= at))
                .is_some_and(|token| token.range.start <= at)
        };
        let is_allowed = |at, character| " \t\r\n".contains(character) || (at, character) == (0, '\u{feff}');
        let (at, space) = self.text.char_indices().find(|&(at, it)| !is_allowed(at, it) && !is_in_token(at))?;
        Some((space, self.text[..at].matches('\n').count() + 1))
    }

    fn parse(&self) -> Result<ParseResult<'_>, ParseError> {
        let collect = CollectOptions { comments: CommentCollectionStrategy::AsTokens, tokens: true };
        jsonc_parser::parse_to_ast(&self.text, &collect, &syntax(true))
    }

    fn container(&self, path: &[&str]) -> Result<Container, EditError> {
        let parsed = self.parse()?;
        let node = path.iter().fold(parsed.value.as_ref(), |node, step| match node? {
            Node::Object(object) => Some(&object.properties.iter().rfind(|it| it.name.as_str() == *step)?.value),
            other => other.as_array()?.elements.get(step.parse::<usize>().ok()?),
        });
        let (range, members) = match node {
            Some(Node::Object(object)) => {
                (span(object), object.properties.iter().map(|it| (it.name.as_str().to_owned(), span(it))).collect())
            }
            Some(Node::Array(array)) => {
                (span(array), array.elements.iter().enumerate().map(|(at, it)| (at.to_string(), span(it))).collect())
            }
            _ => return Err(EditError::Shape(path.join("."), "an object or a list")),
        };
        let is_object = matches!(node, Some(Node::Object(_)));
        let (mut commas, mut comments) = (Vec::new(), Vec::new());
        for token in parsed.tokens.iter().flatten().filter(|token| range.contains(&token.range.start)) {
            match token.token {
                Token::Comma => commas.push(token.range.start),
                Token::CommentLine(_) => comments.push((token.range.end, true)),
                Token::CommentBlock(_) => comments.push((token.range.end, false)),
                _ => {}
            }
        }
        Ok(Container { range, is_object, members, commas, comments })
    }

    /// Where the white space that ends at `end` starts. That at the end of a comment is the comment's.
    fn before_space(&self, end: usize, container: &Container) -> usize {
        let comment_ends = container.comments.iter().map(|&(at, _)| at).filter(|&at| at <= end);
        comment_ends.fold(self.text[..end].trim_end().len(), usize::max)
    }

    /// What starts a new line that is indented as the one at `position` is. Nothing, in a document of one line.
    fn line_break_like(&self, position: usize) -> String {
        let content = self.text.trim();
        if content.contains('"') && !content.contains('\n') {
            return String::new();
        }
        let line = self.text[..position].rsplit('\n').next().unwrap_or_default();
        format!("{}{}", if self.text.contains("\r\n") { "\r\n" } else { "\n" }, leading_space(line))
    }

    fn indent(&self) -> &str {
        let keys = self.text.lines().filter(|line| line.trim_start().starts_with('"'));
        keys.map(leading_space).find(|space| !space.is_empty()).unwrap_or("  ")
    }

    fn render(&self, value: &Value, line_break: &str) -> String {
        if line_break.is_empty() {
            return value.to_string();
        }
        let indented = |line: &str| self.indent().repeat(leading_space(line).len() / 2) + line.trim_start();
        format!("{value:#}").lines().map(indented).collect::<Vec<_>>().join(line_break)
    }
}

fn span(node: &impl Ranged) -> Range<usize> {
    node.start()..node.end()
}

fn leading_space(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}
