//! The outline of a script: its operators and the unquoted text of its words, without comments.

use brush_parser::{ast, parse_tokens, uncached_tokenize_str};
use toolgate_domain::shell::Shell;

use super::nesting::{Nesting, Next, Open};
use super::{OPTIONS, Piece, Scanner, is_name, name_length};
use crate::analysis::shell::dialects::syntax::Syntax;

/// The most brackets in what may be a subscript, where the parser recurses and backtracks.
pub(super) const MAX_BRACKETS: usize = 8;

impl Scanner<'_> {
    /// Parses to the end of the text or, `in_substitution`, past the parenthesis that closes it.
    pub(super) fn script(&mut self, in_substitution: bool) -> Option<ast::Program> {
        let mut out = String::with_capacity(self.rest().len().min(256));
        let mut nesting = Nesting::new(in_substitution);
        let mut here_documents = Vec::new();
        let (start, mut has_here_document, mut is_ambiguous) = (self.at, false, false);
        loop {
            let Some(next) = self.peek() else {
                (!in_substitution).then_some(())?;
                break;
            };
            if nesting.top() == Some(Open::Test) && (ends_word(next) && !matches!(next, ' ' | '\t')) {
                self.uses(Syntax::TestOperator, self.at);
            }
            match next {
                ' ' | '\t' => {
                    self.at += 1;
                    out.push(' ');
                    continue;
                }
                '#' => {
                    let comment = self.at;
                    self.at += self.rest().find('\n').unwrap_or(self.rest().len());
                    self.passes_over(comment, in_substitution);
                }
                '\n' => {
                    self.at += 1;
                    out.push('\n');
                    for pending in here_documents.drain(..) {
                        self.here_body(&pending, in_substitution)?;
                    }
                    if nesting.in_commands() && nesting.next != Next::Stage {
                        nesting.next = Next::Pipeline;
                    }
                }
                ')' if nesting.open.is_empty() => {
                    // Versions of bash disagree on where the body of an unfinished here-document would be.
                    (in_substitution && here_documents.is_empty()).then_some(())?;
                    self.at += 1;
                    break;
                }
                ')' => self.close_parenthesis(&mut nesting, &mut out)?,
                '(' | '|' if nesting.next == Next::Regex => self.structural_word(&mut nesting, &mut out)?,
                '(' => self.open_parenthesis(&mut nesting, &mut out)?,
                '<' | '>' if self.sees("<(") || self.sees(">(") => self.structural_word(&mut nesting, &mut out)?,
                '<' if !self.sees("<<<") && self.eat("<<") => {
                    here_documents.push(self.here_operator(&mut out)?);
                    has_here_document = true;
                    nesting.next = Next::Argument;
                }
                '<' | '>' | '&' | '|' | ';' => {
                    self.operator(&mut nesting, &mut out)?;
                    is_ambiguous |= in_substitution && has_here_document && next == ';' && starts_command(self.rest());
                }
                _ => self.structural_word(&mut nesting, &mut out)?,
            }
            (self.budget.has_room(nesting.depth()) && self.budget.spend(nesting.parse_attempts())).then_some(())?;
        }
        // In a substitution, bash 5.2 can lose a `;` that follows a here-document, and so joins two commands.
        if is_ambiguous {
            out.push_str("\n: ");
            self.set_aside(Piece::Unreadable, start, &mut out)?;
        }
        let tokens = uncached_tokenize_str(&out, &OPTIONS.tokenizer_options()).ok()?;
        parse_tokens(&tokens, &OPTIONS).ok()
    }

    fn operator(&mut self, nesting: &mut Nesting, out: &mut String) -> Option<()> {
        const OPERATORS: [&str; 19] = [
            "&&", "||", "|&", "|", ";;&", ";;", ";&", ";", "&>>", "&>", "&", ">>", ">&", ">|", ">", "<<<", "<&", "<>",
            "<",
        ];
        let (first, start) = (self.peek()?, self.at);
        let operator = OPERATORS.into_iter().find(|operator| operator.starts_with(first) && self.eat(operator))?;
        if let Some(syntax) = Syntax::of_operator(operator, self.rest()) {
            self.uses(syntax, start);
        }
        match operator.strip_prefix('&').filter(|it| it.starts_with('>') && self.pieces.shell == Shell::Dash) {
            // To dash, `a &> f b` is `a &` followed by `> f b`.
            Some(redirect) if nesting.next != Next::Pipeline || ends_compound(out) => out.extend(["& ", redirect, " "]),
            _ => out.extend([operator, " "]),
        }
        // What follows `<&-` is a new word, even with no blank between.
        if matches!(operator, "<&" | ">&") {
            while self.eat(" ") || self.eat("\t") {}
            if self.eat("-") {
                out.push_str("- ");
                if self.peek().is_some_and(|next| !ends_word(next)) {
                    self.uses(Syntax::LongDescriptor, start);
                }
            }
        }
        match operator {
            _ if !nesting.in_commands() => nesting.next = Next::Argument,
            ";;" | ";&" | ";;&" if nesting.top() == Some(Open::CaseBody) => {
                nesting.replace_top(Open::CasePattern, Next::Pipeline);
            }
            "|" | "|&" => nesting.next = Next::Stage,
            "&&" | "||" | ";" | "&" => nesting.next = Next::Pipeline,
            _ => nesting.next = Next::Argument,
        }
        Some(())
    }

    fn open_parenthesis(&mut self, nesting: &mut Nesting, out: &mut String) -> Option<()> {
        let start = self.at;
        if nesting.at_command()
            && let Some(expression) = self.double_parentheses("((")
        {
            self.uses(Syntax::ArithmeticCommand, start);
            out.push_str("((");
            self.set_aside(Piece::Arithmetic(expression), start, out)?;
            out.push_str(if nesting.next == Next::Name && nesting.top() == Some(Open::Loop) { ";0;0))" } else { "))" });
            nesting.next = Next::Pipeline;
            return Some(());
        }
        self.at += 1;
        let before = out.trim_end_matches(' ');
        let (opens, next, shown) = match nesting.top() {
            Some(Open::CasePattern) => (None, Next::Argument, "("),
            Some(Open::Test) => (Some(Open::Test), Next::Argument, "( "),
            _ if before.ends_with('=') => (Some(Open::Array), Next::Argument, "("),
            // The parser takes `( (` for arithmetic, unless a line ends between them.
            _ if before.ends_with('(') => (Some(Open::Parenthesis), Next::Pipeline, "\n("),
            _ => (Some(Open::Parenthesis), Next::Pipeline, "("),
        };
        if opens == Some(Open::Array) {
            self.uses(Syntax::Array, start);
        }
        nesting.open.extend(opens);
        nesting.next = next;
        out.push_str(shown);
        Some(())
    }

    fn close_parenthesis(&mut self, nesting: &mut Nesting, out: &mut String) -> Option<()> {
        self.at += 1;
        out.push(')');
        nesting.next = match nesting.open.pop()? {
            Open::CasePattern => {
                nesting.open.push(Open::CaseBody);
                Next::Pipeline
            }
            Open::Parenthesis => Next::Pipeline,
            Open::Test if nesting.top() == Some(Open::Test) => Next::Argument,
            // Text right after an array makes the whole of it one plain word.
            Open::Array if self.peek().is_none_or(ends_word) => Next::Argument,
            _ => return None,
        };
        Some(())
    }

    /// Reads a word, and follows what it means for the structure.
    fn structural_word(&mut self, nesting: &mut Nesting, out: &mut String) -> Option<()> {
        let (start, typed_at) = (out.len(), self.at);
        if nesting.at_command() && self.sees("!(") {
            self.uses(Syntax::ExtendedGlob, typed_at);
            self.eat("!");
            out.push('!');
        } else {
            self.word(out, nesting.next == Next::Regex)?;
        }
        // Before a parenthesis it is a fatal error in dash, so there the reading of bash can stand.
        if self.pieces.shell == Shell::Dash
            && &out[start..] == "time"
            && !self.rest().trim_start_matches(' ').starts_with('(')
        {
            // Quoted, it is an ordinary word, as it always is to dash.
            out.truncate(start);
            self.set_aside(Piece::Quoted("time".to_owned()), typed_at, out)?;
        }
        let word = &out[start..];
        if let Some(syntax) = Syntax::of_keyword(word, nesting.in_substitution).filter(|_| nesting.at_command()) {
            self.uses(syntax, typed_at);
        }
        let name = name_length(word);
        if name > 0 && word[name..].starts_with('[') {
            (word.matches('[').count() <= MAX_BRACKETS && self.budget.spend(word.len() / 4)).then_some(())?;
        }
        self.budget.spend(word.len() / 16);
        let redirects = matches!(self.peek(), Some('<' | '>'));
        let is_braced_name =
            word.strip_prefix('{').and_then(|it| it.strip_suffix('}')).is_some_and(|it| !it.is_empty());
        // zsh also takes `{name} >file` for a redirect.
        if is_braced_name && self.rest().trim_start_matches([' ', '\t', '\\', '\n']).starts_with(['<', '>', '&']) {
            self.uses(Syntax::LongDescriptor, typed_at);
        }
        let shown = if redirects && is_braced_name && is_name(&word[1..word.len() - 1]) {
            // `{name}>file` opens a new descriptor.
            Some("10")
        } else {
            nesting.word(word)
        };
        if shown == Some("") {
            self.uses(Syntax::TimeOption, typed_at);
        } else if shown == Some("10") || (redirects && word.len() > 1 && word.bytes().all(|it| it.is_ascii_digit())) {
            self.uses(Syntax::LongDescriptor, typed_at);
        }
        // The parser panics on a number that is too large for a descriptor. To bash it is a word.
        let is_too_large = redirects && word.parse::<i32>().is_err();
        match shown {
            Some(shown) => out.replace_range(start.., shown),
            None if is_too_large => out.push(' '),
            None => {}
        }
        Some(())
    }

    /// Adds the outline of one word to `out`.
    pub(super) fn word(&mut self, out: &mut String, is_regex: bool) -> Option<()> {
        let word_start = out.len();
        while let Some(next) = self.peek() {
            let start = self.at;
            match next {
                '(' if is_regex || out[word_start..].ends_with(['?', '*', '+', '@', '!']) => {
                    self.uses(if is_regex { Syntax::RegexGroup } else { Syntax::ExtendedGlob }, start);
                    self.at += 1;
                    let inside = self.deeper(|this| this.bracketed('(', ')', true))?;
                    self.set_aside(Piece::Group(inside), start, out)?;
                }
                '|' if is_regex => {
                    self.uses(Syntax::TestOperator, start);
                    self.at += 1;
                    self.set_aside(Piece::Quoted("|".to_owned()), start, out)?;
                }
                '<' | '>' if self.process_substitution(out)? => {}
                _ if ends_word(next) => break,
                _ => {
                    self.unquoted_part(out)?;
                    self.copy_until(out, |byte| {
                        byte < b'*' || matches!(byte, b';' | b'<' | b'>' | b'\\' | b'`' | b'|')
                    });
                }
            }
        }
        Some(())
    }
}

fn starts_command(text: &str) -> bool {
    let first = text.trim_start_matches(' ').split([' ', '\n', ';', ')']).next().unwrap_or_default();
    let is_end = text.trim_start_matches(' ').starts_with(')');
    !is_end && !matches!(first, "then" | "else" | "elif" | "fi" | "do" | "done" | "}")
}

/// Whether the outline so far ends with a compound command, which a redirect can follow.
fn ends_compound(outline: &str) -> bool {
    [")", "}", "fi", "done"].iter().any(|end| outline.trim_end_matches(' ').ends_with(end))
}

fn ends_word(next: char) -> bool {
    matches!(next, ' ' | '\t' | '\n' | ';' | '&' | '|' | '(' | ')' | '<' | '>')
}
