//! Finds where each quoted or nested part of a word ends.

use brush_parser::word::{self, Parameter, ParameterExpr, SpecialParameter, WordPiece};
use toolgate_domain::shell::Shell;
use toolgate_domain::wildcard::HOLE;

use super::outline::MAX_BRACKETS;
use super::{MARK, MARK_END, OPTIONS, Piece, Scanner, decode_escapes, is_name, name_length};
use crate::analysis::shell::dialects::syntax::{Syntax, has_only_blank_escapes, has_only_common_escapes};

impl<'s> Scanner<'s> {
    /// Moves one character or one piece to `out`, outside quotes.
    pub(super) fn unquoted_part(&mut self, out: &mut String) -> Option<()> {
        let next = self.peek()?;
        let start = self.at;
        let piece = match next {
            '\\' => {
                self.at += 1;
                if self.rest().is_empty() {
                    self.uses(Syntax::TrailingBackslash, start);
                }
                Piece::Quoted(self.take_raw().unwrap_or('\\').into())
            }
            '\'' => Piece::Quoted(self.single_quoted()?.to_owned()),
            '$' if self.eat("$'") => {
                let text = self.escaped_until('\'')?;
                if self.pieces.shell == Shell::Dash && has_only_blank_escapes(text) {
                    // dash ends the quote at the same place, and keeps the `$` and the backslashes.
                    Piece::Quoted(format!("${text}"))
                } else {
                    self.uses(
                        if has_only_common_escapes(text) { Syntax::AnsiQuotes } else { Syntax::RareEscape },
                        start,
                    );
                    Piece::Quoted(decode_escapes(text))
                }
            }
            '"' | '$' if self.eat("\"") || self.eat("$\"") => {
                if next == '$' {
                    self.uses(Syntax::LocaleQuotes, start);
                }
                let inside = self.expanding_text(Some('"'))?;
                if inside.contains([MARK, '$']) { Piece::Double(inside) } else { Piece::Quoted(inside) }
            }
            _ => return self.expanding_part(out, Context::Unquoted),
        };
        self.set_aside(piece, start, out)
    }

    /// The outline of text in which only `$`, backquotes and some backslashes are special, up to and past `end`.
    pub(super) fn expanding_text(&mut self, end: Option<char>) -> Option<String> {
        let mut out = String::new();
        loop {
            self.copy_until(&mut out, |byte| matches!(byte, 0..=2 | b'"' | b'$' | b'\\' | b'`'));
            match self.peek() {
                next if next == end => {
                    self.take_raw();
                    return Some(out);
                }
                Some('\\') => self.double_quoted_escape(&mut out, end)?,
                _ => self.expanding_part(&mut out, if end.is_some() { Context::Double } else { Context::Text })?,
            }
        }
    }

    /// A backslash that quotes only `$`, a backquote, itself and `also`.
    fn double_quoted_escape(&mut self, out: &mut String, also: Option<char>) -> Option<()> {
        let start = self.at;
        self.at += 1;
        let escaped = self.rest().chars().next().filter(|&next| matches!(next, '$' | '`' | '\\') || Some(next) == also);
        self.at += usize::from(escaped.is_some());
        self.set_aside(Piece::Quoted(escaped.unwrap_or('\\').into()), start, out)
    }

    /// Moves one character or one expansion to `out`. A plain `$name` stays in the outline, where braces may add to it.
    fn expanding_part(&mut self, out: &mut String, context: Context) -> Option<()> {
        let next = self.peek()?;
        let start = self.at;
        let piece = match next {
            '`' => self.deeper(|this| this.backquoted(context))?,
            '$' => match self.dollar(context)? {
                Some(piece) => piece,
                None => {
                    out.push(self.take_raw()?);
                    return Some(());
                }
            },
            HOLE | MARK | MARK_END => Piece::Quoted(self.take_raw()?.into()),
            _ => {
                out.push(self.take_raw()?);
                return Some(());
            }
        };
        self.set_aside(piece, start, out)
    }

    /// The piece that a `$` starts, if it starts one.
    fn dollar(&mut self, context: Context) -> Option<Option<Piece>> {
        Some(Some(if let Some(expression) = self.double_parentheses("$((") {
            Piece::Arithmetic(expression)
        } else if self.eat("$(") {
            Piece::Command(self.deeper(|this| this.script(true))?)
        } else if self.eat("${") {
            self.deeper(|this| this.parameter(context))?
        } else if self.eat("$[") {
            self.uses(Syntax::BracketArithmetic, self.at);
            Piece::Arithmetic(self.deeper(|this| this.bracketed('[', ']', false))?)
        } else if self.eat("$$") {
            // zsh takes a subscript here, as it does after a name.
            if self.peek() == Some('[') {
                self.uses(Syntax::BracketArithmetic, self.at);
            }
            plain(Parameter::Special(SpecialParameter::ProcessId))
        } else {
            return Some(None);
        }))
    }

    /// Whether a process substitution stood here.
    pub(super) fn process_substitution(&mut self, out: &mut String) -> Option<bool> {
        let start = self.at;
        let found = self.eat("<(") || self.eat(">(");
        if found {
            self.uses(Syntax::ProcessSubstitution, start);
            let program = self.deeper(|this| this.script(true))?;
            self.set_aside(Piece::Process(program), start, out)?;
        }
        Some(found)
    }

    /// An arithmetic expression, if one stands here. As in bash, it is a subshell after all unless it ends in `))`.
    pub(super) fn double_parentheses(&mut self, opening: &str) -> Option<String> {
        let start = self.at;
        self.eat(opening).then_some(())?;
        let expression = self.deeper(|this| this.bracketed('(', ')', false)).filter(|_| self.eat(")"));
        if expression.is_none() {
            self.uses(Syntax::AmbiguousParentheses, start);
            self.budget.spend_text(4 * (self.at - start));
            self.at = start;
        }
        expression
    }

    /// The outline up to and past the `close` that pairs with an `open` just read.
    pub(super) fn bracketed(&mut self, open: char, close: char, has_processes: bool) -> Option<String> {
        let (mut out, mut depth) = (String::new(), 0usize);
        loop {
            match self.peek()? {
                next if next == close && depth == 0 => {
                    self.at += 1;
                    return Some(out);
                }
                next if next == close => depth -= 1,
                next if next == open => depth += 1,
                '\'' | '"' | '\\' if !has_processes => self.uses(Syntax::QuotedArithmetic, self.at),
                '<' | '>' if has_processes && self.process_substitution(&mut out)? => continue,
                _ => {}
            }
            self.unquoted_part(&mut out)?;
        }
    }

    /// Reads what follows `${`.
    fn parameter(&mut self, context: Context) -> Option<Piece> {
        let (mut inside, mut is_ambiguous) = (String::new(), false);
        loop {
            let next = self.peek()?;
            let start = self.at;
            // Between double quotes, the word of `${x:-word}` and its kin is quoted as its context are.
            let is_double_quoted = context != Context::Unquoted && has_default_word(&inside);
            let is_in_quotes = context != Context::Unquoted;
            let is_portable = match next {
                '{' | '(' | ')' => false,
                '\'' => !is_in_quotes,
                '\\' => !is_double_quoted,
                '"' => context != Context::Text,
                _ => true,
            };
            if !is_portable {
                self.uses(Syntax::QuotingInParameter, start);
            } else if next == '"' && is_in_quotes {
                self.uses(Syntax::NestedQuotes, start);
            }
            // When bash looks for the closing brace, it takes the second `$` to open an expansion.
            is_ambiguous |= self.sees("$${") || self.sees("$$(");
            match next {
                '}' => break,
                '\'' if is_double_quoted => {
                    let text = self.single_quoted()?;
                    let outline = self.pieces.outline(text, self.budget)?;
                    self.set_aside(Piece::Double(format!("'{outline}'")), start, &mut inside)?;
                }
                // Bash decodes this and then expands the result.
                '$' if self.sees("$'") && is_double_quoted => {
                    self.uses(Syntax::QuotingInParameter, start);
                    self.eat("$'");
                    let text = decode_escapes(self.escaped_until('\'')?);
                    let piece = if text.contains(['$', '`']) { Piece::Unreadable } else { Piece::Quoted(text) };
                    self.set_aside(piece, start, &mut inside)?;
                }
                '\\' if is_double_quoted && !self.rest()[1..].starts_with(['}', '"', '\'']) => {
                    self.double_quoted_escape(&mut inside, None)?
                }
                '$' | '`' if !self.sees("$'") && !self.sees("$\"") && is_double_quoted => {
                    self.expanding_part(&mut inside, context)?
                }
                '<' | '>' if !is_double_quoted && self.process_substitution(&mut inside)? => {}
                _ => self.unquoted_part(&mut inside)?,
            }
            self.budget.spend(1).then_some(())?;
        }
        self.at += 1;
        if is_name(&inside) {
            return Some(plain(Parameter::Named(inside)));
        }
        if is_ambiguous || inside.matches(['[', '(']).count() > MAX_BRACKETS {
            return Some(Piece::Unreadable);
        }
        let parsed = word::parse(&format!("${{{inside}}}"), &OPTIONS).unwrap_or_default();
        Some(match <[_; 1]>::try_from(parsed).map(|[only]| only.piece) {
            Ok(WordPiece::ParameterExpansion(expression)) => Piece::Parameter(expression),
            _ => Piece::Unreadable,
        })
    }

    fn backquoted(&mut self, context: Context) -> Option<Piece> {
        self.at += 1;
        let mut script = String::new();
        let mut characters = self.escaped_until('`')?.chars();
        while let Some(next) = characters.next() {
            match if next == '\\' { characters.next() } else { None } {
                Some('\n') => {}
                Some(escaped @ ('$' | '`' | '\\')) => script.push(escaped),
                Some('"') if context == Context::Text => {
                    self.uses(Syntax::QuotingInParameter, self.at);
                    script.push_str("\\\"");
                }
                Some('"') if context == Context::Double => script.push('"'),
                other => script.extend([next].into_iter().chain(other)),
            }
        }
        Some(self.pieces.parse(&script, self.budget).map_or(Piece::Unreadable, Piece::Command))
    }

    fn single_quoted(&mut self) -> Option<&'s str> {
        let (inside, _) = self.rest()[1..].split_once('\'')?;
        self.at += inside.len() + 2;
        Some(inside)
    }

    /// The raw text up to the first `end` without a backslash before it.
    fn escaped_until(&mut self, end: char) -> Option<&'s str> {
        let start = self.at;
        loop {
            match self.take_raw()? {
                '\\' => drop(self.take_raw()),
                next if next == end => return Some(&self.text[start..self.at - 1]),
                _ => {}
            }
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Context {
    Unquoted,
    Double,
    /// A here-document, or other text that is expanded without being quoted.
    Text,
}

fn plain(parameter: Parameter) -> Piece {
    Piece::Parameter(ParameterExpr::Parameter { parameter, indirect: false })
}

/// Whether the inside of `${…}` so far is a parameter followed by `-`, `=`, `?` or `+`.
fn has_default_word(inside: &str) -> bool {
    let inside = &inside[..inside.floor_char_boundary(256)];
    let inside = inside.strip_prefix('!').filter(|rest| !rest.starts_with([':', '-', '=', '+'])).unwrap_or(inside);
    let digits = inside.bytes().take_while(u8::is_ascii_digit).count();
    let rest = inside.get(name_length(inside).max(digits).max(1)..).unwrap_or_default();
    let rest = if rest.starts_with('[') { rest.split_once(']').map_or("", |(_, after)| after) } else { rest };
    rest.strip_prefix(':').unwrap_or(rest).starts_with(['-', '=', '?', '+'])
}
