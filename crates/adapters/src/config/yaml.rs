//! YAML, from `saphyr-parser`'s events. Every scalar is text, as nothing in a `permission` is anything else.

use saphyr_parser::{Event, Parser, ScalarStyle, StrInput};
use toolgate_domain::Diagnostic;

use super::node::{Node, Notes, Value};

const QUOTE_IT: &str = "put a pattern in quotes if it starts with a sign or holds \": \" or \" #\", and indent evenly";

/// As much of the first document of `text` as can be read.
pub(super) fn read<'t>(text: &'t str, notes: &mut Notes) -> Option<Node<'t>> {
    Reader { parser: Parser::new_from_str(text), last_line: text.lines().count(), notes }.node(0)
}

struct Reader<'t, 'n> {
    parser: Parser<'t, StrInput<'t>>,
    last_line: usize,
    notes: &'n mut Notes,
}

impl<'t> Reader<'t, '_> {
    /// The next value. `None` at the end of an object or a list, and once the reading is given up.
    fn node(&mut self, depth: usize) -> Option<Node<'t>> {
        let line_of = |line: usize| u32::try_from(line.min(self.last_line)).unwrap_or(u32::MAX);
        if self.notes.cut_short {
            return None;
        }
        let (event, line) = match self.parser.next_event()? {
            Ok((event, span)) => (event, line_of(span.start.line())),
            Err(error) => {
                let problem = format!("this is not YAML ({})", error.info());
                self.notes.give_up(Diagnostic::new(problem, QUOTE_IT).at(line_of(error.marker().line())));
                return None;
            }
        };
        let value = match event {
            Event::StreamStart | Event::DocumentStart(_) => return self.node(depth),
            Event::MappingEnd | Event::SequenceEnd | Event::DocumentEnd | Event::StreamEnd | Event::Nothing => {
                return None;
            }
            // A key with nothing under it has no rules yet.
            Event::Scalar(text, ScalarStyle::Plain, 0, None) if text.is_empty() => Value::Map(Vec::new()),
            Event::Scalar(text, _, 0, None) => Value::Text(text),
            Event::MappingStart(0, None) => self.notes.may_enter(depth, line).then(|| self.map(depth + 1))?,
            Event::SequenceStart(0, None) => {
                self.notes.may_enter(depth, line).then_some(())?;
                Value::List(std::iter::from_fn(|| self.node(depth + 1)).collect())
            }
            Event::Alias(_) | Event::Scalar(..) | Event::MappingStart(..) | Event::SequenceStart(..) => {
                let problem = "YAML takes *, & and ! at the start for an alias, an anchor and a tag";
                self.notes
                    .give_up(Diagnostic::new(problem, "put the pattern in quotes, or write the rules out").at(line));
                return None;
            }
        };
        Some(Node { line, value })
    }

    fn map(&mut self, depth: usize) -> Value<'t> {
        let mut members = Vec::new();
        while let Some(Node { line, value: key }) = self.node(depth) {
            let Value::Text(key) = key else {
                self.notes.give_up(Diagnostic::new("this key is not a text", QUOTE_IT).at(line));
                break;
            };
            let repeats = self.notes.repeated.len();
            let Some(Node { value, .. }) = self.node(depth) else { break };
            self.notes.found_under(repeats, &key);
            members.push((key, Node { line, value }));
        }
        self.notes.close_map(members)
    }
}
