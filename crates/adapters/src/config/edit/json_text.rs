//! Edits to JSON text that leave every other byte alone. Removing what was appended gives the original back.

use std::ops::Range;

use jsonc_parser::ast::Value as Node;
use jsonc_parser::common::Ranged;
use jsonc_parser::errors::ParseError;
use jsonc_parser::tokens::Token;
use jsonc_parser::{CollectOptions, CommentCollectionStrategy, ParseOptions, ParseResult};
use serde_json::Value;

use super::container::{Changes, Container, Member};

/// Plain JSON, with or without comments.
pub(crate) fn syntax(allow_comments: bool) -> ParseOptions {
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

/// Why a document cannot be edited.
#[derive(Debug, thiserror::Error)]
pub(crate) enum EditError {
    #[error("it is not valid JSON ({0})")]
    Syntax(#[from] ParseError),
    #[error("`{0}` is not {1}")]
    Shape(String, &'static str),
}

/// A JSON document. A path is a list of keys and indices; of repeated keys it means the last, as it does to the hosts.
pub(crate) struct JsonText {
    pub(crate) text: String,
}

/// New values, and new members with their keys. A member of an array has none.
pub(super) type MemberChanges = Changes<Value, (Option<String>, Value)>;

impl JsonText {
    pub(crate) fn value(&self) -> Result<Value, EditError> {
        Ok(jsonc_parser::parse_to_serde_value(&self.text, &syntax(true))?)
    }

    /// Adds a last member: to the object at `path` if there is a key, or else to the array there.
    pub(crate) fn append(&mut self, path: &[&str], key: Option<&str>, value: &Value) -> Result<(), EditError> {
        let count = match self.container(path) {
            Ok(container) if container.is_object == key.is_some() => container.members.len(),
            Err(error @ EditError::Syntax(_)) => return Err(error),
            _ => return Err(EditError::Shape(path.join("."), if key.is_some() { "an object" } else { "a list" })),
        };
        let inserted = [(count, vec![(key.map(str::to_owned), value.clone())])].into();
        self.change(path, MemberChanges { inserted, ..Changes::default() })
    }

    /// Puts `value` in place of the object or the array at `path`.
    pub(crate) fn replace(&mut self, path: &[&str], value: &Value) -> Result<(), EditError> {
        let range = self.container(path)?.range;
        let rendered = self.layout().render(value, &self.line_break_like(range.start));
        self.text.replace_range(range, &rendered);
        Ok(())
    }

    /// Takes the member `name` out of what is at `path`, with its comma and the space before it.
    pub(crate) fn remove(&mut self, path: &[&str], name: &str) -> Result<(), EditError> {
        let removed = self.container(path)?.members.iter().rposition(|it| it.name == name).into_iter().collect();
        self.change(path, MemberChanges { removed, ..Changes::default() })
    }

    /// Makes any number of changes to the members at `path`, in one pass over the text.
    pub(super) fn change(&mut self, path: &[&str], changes: MemberChanges) -> Result<(), EditError> {
        let (container, layout) = (self.container(path)?, self.layout());
        let outer = self.line_break_like(container.range.start);
        let inner = match container.members.last().map(|last| last.range.start) {
            Some(last) if self.text[container.range.start..last].contains(['\n', '\r']) => self.line_break_like(last),
            _ if outer.is_empty() => String::new(),
            _ => outer.clone() + layout.indent,
        };
        let space = if inner.is_empty() { "" } else { " " };
        let member = |(key, value): (Option<String>, Value)| {
            let label = key.map(|key| format!("{}:{space}", Value::from(key))).unwrap_or_default();
            format!("{inner}{label}{}", layout.render(&value, &inner))
        };
        let changes = Changes {
            removed: changes.removed,
            replaced: changes.replaced.into_iter().map(|(at, value)| (at, layout.render(&value, &inner))).collect(),
            inserted: changes
                .inserted
                .into_iter()
                .map(|(at, new)| (at, new.into_iter().map(member).collect()))
                .collect(),
        };
        self.text = container.apply(&self.text, &changes, &outer);
        Ok(())
    }

    /// The key and the value of each member at `path`, in order and with any repeats.
    pub(super) fn members(&self, path: &[&str]) -> Result<Vec<(String, Value)>, EditError> {
        let value = |range: Range<usize>| jsonc_parser::parse_to_serde_value(&self.text[range], &Default::default());
        self.container(path)?.members.into_iter().map(|member| Ok((member.name, value(member.value)?))).collect()
    }

    pub(super) fn comment_count(&self) -> Result<usize, EditError> {
        Ok(self.container(&[])?.comments.len())
    }

    /// Whether what is at `path` holds neither a member nor a comment.
    pub(crate) fn is_vacant(&self, path: &[&str]) -> Result<bool, EditError> {
        self.container(path).map(|container| container.members.is_empty() && container.comments.is_empty())
    }

    /// A key that the object at `path` has twice.
    pub(crate) fn repeated_key(&self, path: &[&str]) -> Option<String> {
        let mut seen = std::collections::HashSet::new();
        self.container(path).ok()?.members.into_iter().map(|it| it.name).find(|key| !seen.insert(key.clone()))
    }

    /// The first space that this parser skips and JSON does not, such as a no-break one, and its line.
    pub(crate) fn foreign_space(&self) -> Option<(char, usize)> {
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
        jsonc_parser::parse_to_ast(&self.text, &collect, &ParseOptions::default())
    }

    fn container(&self, path: &[&str]) -> Result<Container, EditError> {
        let parsed = self.parse()?;
        let node = path.iter().fold(parsed.value.as_ref(), |node, step| match node? {
            Node::Object(object) => Some(&object.properties.iter().rfind(|it| it.name.as_str() == *step)?.value),
            other => other.as_array()?.elements.get(step.parse::<usize>().ok()?),
        });
        let (range, members) = match node {
            Some(Node::Object(object)) => {
                let members = object.properties.iter();
                let members =
                    members.map(|it| Member { name: it.name.as_str().into(), range: span(it), value: span(&it.value) });
                (span(object), members.collect())
            }
            Some(Node::Array(array)) => {
                let members = array.elements.iter().enumerate();
                let members = members.map(|(at, it)| Member { name: at.to_string(), range: span(it), value: span(it) });
                (span(array), members.collect())
            }
            _ => return Err(EditError::Shape(path.join("."), "an object or a list")),
        };
        let is_object = matches!(node, Some(Node::Object(_)));
        let (mut commas, mut comments) = (Vec::new(), Vec::new());
        for token in parsed.tokens.iter().flatten().filter(|token| range.contains(&token.range.start)) {
            match token.token {
                Token::Comma => commas.push(token.range.start),
                Token::CommentLine(_) | Token::CommentBlock(_) => comments.push(token.range.start..token.range.end),
                _ => {}
            }
        }
        Ok(Container { range, is_object, members, commas, comments })
    }

    /// What starts a new line that is indented as the one at `position` is. Nothing, in a document of one line.
    fn line_break_like(&self, position: usize) -> String {
        let content = self.text.trim();
        if content.contains('"') && !content.contains(['\n', '\r']) {
            return String::new();
        }
        let line = self.text[..position].rsplit(['\n', '\r']).next().unwrap_or_default();
        let line_end = ["\r\n", "\n", "\r"].into_iter().find(|it| self.text.contains(it)).unwrap_or("\n");
        format!("{line_end}{}", leading_space(line))
    }

    fn layout(&self) -> Layout<'_> {
        let keys = self.text.split(['\n', '\r']).filter(|line| line.trim_start().starts_with('"'));
        Layout { indent: keys.map(leading_space).find(|space| !space.is_empty()).unwrap_or("  ") }
    }
}

/// How the document is indented.
struct Layout<'t> {
    indent: &'t str,
}

impl Layout<'_> {
    /// `value` as text whose lines start with `line_break`, or on one line if that is empty.
    fn render(&self, value: &Value, line_break: &str) -> String {
        if line_break.is_empty() {
            return value.to_string();
        }
        let indented = |line: &str| self.indent.repeat(leading_space(line).len() / 2) + line.trim_start();
        format!("{value:#}").lines().map(indented).collect::<Vec<_>>().join(line_break)
    }
}

fn span(node: &impl Ranged) -> Range<usize> {
    node.start()..node.end()
}

fn leading_space(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::select;
    use proptest::test_runner::RngSeed;

    use super::*;

    const GAPS: &[&str] = &["", " ", "\n", "\n  ", "\r\n\t", " // note\n", "\n  // note \n  ", " /* note */ "];

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 2000,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn any_changes_give_the_right_members_and_keep_every_comment(
            members in prop::collection::vec((select(GAPS), select(GAPS), 0..3u8, 0..3usize), 0..5),
            (last_gap, has_trailing_comma, appended) in (select(GAPS), any::<bool>(), 0..2usize),
        ) {
            let (mut text, mut changes, mut expected) = (String::from("{"), MemberChanges::default(), Vec::new());
            let insert = |changes: &mut MemberChanges, expected: &mut Vec<_>, at: usize, count: usize| {
                for key in (0..count).map(|number| format!("new{at}-{number}")) {
                    changes.inserted.entry(at).or_default().push((Some(key.clone()), Value::Null));
                    expected.push((key, Value::Null));
                }
            };
            for (index, &(before, after, fate, inserted)) in members.iter().enumerate() {
                let comma = if index + 1 < members.len() || has_trailing_comma { "," } else { "" };
                text += &format!("{before}\"{index}\": 1{after}{comma}");
                insert(&mut changes, &mut expected, index, inserted / 2);
                match fate {
                    0 => expected.push((index.to_string(), Value::from(1))),
                    1 => {
                        changes.replaced.insert(index, Value::from([2]));
                        expected.push((index.to_string(), Value::from([2])));
                    }
                    _ => changes.removed.extend([index]),
                }
            }
            insert(&mut changes, &mut expected, members.len(), appended);
            let before = format!("{text}{last_gap}}}\n");
            let mut document = JsonText { text: before.clone() };
            document.change(&[], changes).unwrap();

            let strict = ParseOptions { allow_trailing_commas: has_trailing_comma, ..syntax(true) };
            let parsed = jsonc_parser::parse_to_serde_value::<Value>(&document.text, &strict);
            prop_assert!(parsed.is_ok(), "{before:?} became {:?}", document.text);
            prop_assert_eq!(document.members(&[]).unwrap(), expected, "{:?} became {:?}", before, document.text);
            prop_assert_eq!(document.comment_count().unwrap(), before.matches("note").count());
        }
    }
}
