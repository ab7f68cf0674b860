//! Reads JSON with comments from `jsonc-parser`'s tokens. The library's own parsers return nothing for a file with an
//! error, but the denies that can be read in such a file must hold.

use std::mem::discriminant;

use jsonc_parser::errors::{ParseError, ParseErrorKind};
use jsonc_parser::tokens::Token;
use jsonc_parser::{Scanner, ScannerOptions};
use toolgate_domain::Diagnostic;
use toolgate_domain::typography::{CURLY_QUOTES, USE_STRAIGHT_QUOTES};

use super::diagnostics::quoted;
use super::node::{Member, Node, Notes, Value};

const OPTIONS: ScannerOptions = ScannerOptions {
    allow_single_quoted_strings: true,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    // With these, `\.` would quietly lose its backslash.
    allow_extended_string_escapes: false,
};

/// As much of `text` as can be read.
pub(super) fn read<'t>(text: &'t str, notes: &mut Notes) -> Option<Node<'t>> {
    let line_end = if text.contains('\n') { b'\n' } else { b'\r' };
    let mut reader = Reader { text, scanner: Scanner::new(text, &OPTIONS), notes, line: 1, counted: 0, line_end };
    let first = reader.next();
    if first != Some(Token::OpenBrace) {
        // Nothing of the text is quoted: a project's file may be a link to a secret, and the agent sees the fault.
        let fault = match first.is_none() && !reader.notes.cut_short {
            true => Diagnostic::new("the file is empty", "write {} in it, or remove it"),
            false => Diagnostic::new("the file does not start with {", "remove all but // comments from before that"),
        };
        let line = reader.line;
        *notes = Notes::default();
        notes.give_up(fault.at(line));
        return None;
    }
    let node = reader.node(Token::OpenBrace, reader.line, 0);
    if let Some(extra) = reader.next() {
        let problem = format!("{} comes after the end of the policy", quoted(extra.as_str()));
        reader.give_up(problem, "remove it, or the } that closes too early");
    }
    node
}

struct Reader<'t, 'n> {
    text: &'t str,
    scanner: Scanner<'t>,
    notes: &'n mut Notes,
    /// The line of the last token.
    line: u32,
    /// The offset up to which lines have been counted.
    counted: usize,
    line_end: u8,
}

impl<'t> Reader<'t, '_> {
    /// The next token that is not a comment. `None` at the end, and after an error that ends the reading.
    fn next(&mut self) -> Option<Token<'t>> {
        while !self.notes.cut_short {
            match self.scanner.scan() {
                Ok(Some(Token::CommentLine(_) | Token::CommentBlock(_))) => self.count_lines(self.scanner.token_end()),
                Ok(None) => break,
                Ok(token) => {
                    self.count_lines(self.scanner.token_start());
                    // A string cannot hold a line end.
                    self.counted = self.scanner.token_end();
                    return token;
                }
                Err(error) => {
                    self.count_lines(error.range().start);
                    let (problem, help) = explain(&error, self.text);
                    self.give_up(problem, help);
                }
            }
        }
        None
    }

    fn count_lines(&mut self, end: usize) {
        let passed = self.text.as_bytes().get(self.counted..end).unwrap_or_default();
        self.line += passed.iter().map(|&byte| u32::from(byte == self.line_end)).sum::<u32>();
        self.counted = end;
    }

    fn give_up(&mut self, problem: impl Into<String>, help: &str) {
        self.notes.give_up(Diagnostic::new(problem, help).at(self.line));
    }

    fn node(&mut self, token: Token<'t>, line: u32, depth: usize) -> Option<Node<'t>> {
        let value = match token {
            Token::String(text) => Value::Text(text),
            Token::Boolean(value) => Value::Bool(value),
            Token::Number(digits) => Value::Number(digits.parse().unwrap_or(f64::NAN)),
            Token::Null => Value::Null,
            Token::OpenBrace => {
                let members = self.items(Token::CloseBrace, depth, Self::member);
                self.notes.close_map(members)
            }
            Token::OpenBracket => {
                Value::List(self.items(Token::CloseBracket, depth, |it, first, depth| it.node(first, it.line, depth)))
            }
            Token::Word(word) => {
                let fault = Diagnostic::new(format!("{} has no quotes", quoted(word)), "put it in double quotes");
                self.notes.faults.note(fault.at(self.line));
                Value::Text(word.into())
            }
            other => {
                self.give_up(format!("a value is missing before {}", quoted(other.as_str())), "add one");
                return None;
            }
        };
        Some(Node { line, value })
    }

    /// The items of an object or a list, up to `close`.
    fn items<T>(
        &mut self,
        close: Token<'t>,
        depth: usize,
        item: fn(&mut Self, Token<'t>, usize) -> Option<T>,
    ) -> Vec<T> {
        // Most objects are one action and its reason.
        let (opened, mut items) = (self.line, Vec::with_capacity(2));
        // The line of the last item, until a comma follows it.
        let mut unseparated = None;
        while self.notes.may_enter(depth, opened) {
            match self.next() {
                Some(token) if discriminant(&token) == discriminant(&close) => break,
                Some(Token::Comma) if unseparated.is_some() => unseparated = None,
                Some(Token::Comma) => {
                    self.notes.faults.note(Diagnostic::new("there is an extra comma", "remove it").at(self.line));
                }
                None | Some(Token::CloseBrace | Token::CloseBracket) => {
                    self.give_up(
                        format!("what opens on line {opened} is not closed"),
                        &format!("add {}", close.as_str()),
                    );
                }
                Some(token) => {
                    if let Some(line) = unseparated {
                        self.notes
                            .faults
                            .note(Diagnostic::new("a comma is missing", "add one after the value").at(line));
                    }
                    items.extend(item(self, token, depth + 1));
                    unseparated = Some(self.line);
                }
            }
        }
        items
    }

    fn member(&mut self, first: Token<'t>, depth: usize) -> Option<Member<'t>> {
        let key = match first {
            Token::String(key) => key,
            Token::Word(key) => key.into(),
            other => {
                self.give_up(
                    format!("a key is missing before {}", quoted(other.as_str())),
                    "add one, in double quotes",
                );
                return None;
            }
        };
        let line = self.line;
        if self.next() != Some(Token::Colon) {
            let problem = format!("no colon follows {}", quoted(&key));
            self.notes.give_up(Diagnostic::new(problem, "write \"key\": value").at(line));
        }
        let repeats = self.notes.repeated.len();
        let node = self.next().and_then(|token| self.node(token, line, depth))?;
        self.notes.found_under(repeats, &key);
        Some((key, node))
    }
}

fn explain(error: &ParseError, text: &str) -> (String, &'static str) {
    let rest = text.get(error.range().start..).and_then(|rest| rest.lines().next()).unwrap_or_default();
    let help = match (error.kind(), rest.chars().next()) {
        (ParseErrorKind::String(_), Some('\\')) => "write a backslash as \\\\",
        (ParseErrorKind::String(_), Some('\t')) => "write a tab as \\t",
        (ParseErrorKind::String(_), None | Some('"' | '\'' | '\r')) => {
            return ("a string has no closing quote".to_owned(), "add one on the same line");
        }
        (ParseErrorKind::UnterminatedCommentBlock, _) => "end the comment with */",
        (_, Some(quote)) if CURLY_QUOTES.contains(&quote) => USE_STRAIGHT_QUOTES,
        (_, Some('#' | ';')) => "start a comment with //, and put commas between values",
        (_, Some('<' | '=' | '>')) => "put a colon after a key, and remove any merge markers",
        (_, Some('`')) => "remove the Markdown fence",
        _ => "write JSON, with keys and texts in double quotes",
    };
    (format!("{} at {}", error.kind().to_string().to_lowercase(), quoted(rest)), help)
}
