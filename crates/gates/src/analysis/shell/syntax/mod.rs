//! Parses a script as bash does, in linear time, with a scanner in front of `brush-parser`.
//!
//! Given raw text, that parser recurses without limit, takes exponential time on nested substitutions, and misreads some
//! lines so that a command vanishes (`( (rm x) )`, or a substitution on the line of a here-document). So the scanner
//! first replaces every quoted or nested [`Piece`] with a numbered mark. The parser sees only the flat *outline* that
//! remains, and the words of its tree are outlines too. Writing marks as `<n>`:
//!
//! | | |
//! | --- | --- |
//! | Script | `echo "a $(ls)" 'b'c` |
//! | Outline | `echo <1> <2>c` |
//! | Pieces | 0: the command `ls`; 1: the double-quoted outline `a <0>`; 2: the quoted text `b` |

mod escapes;
mod here_documents;
mod nesting;
mod outline;
mod pieces;

use std::borrow::Cow;
use std::ops::Range;
use std::rc::Rc;

use brush_parser::word::ParameterExpr;
use brush_parser::{ParserImpl, ParserOptions, ast};

pub(crate) use escapes::decode_escapes;

use toolgate_domain::shell::Shell;

use super::dialects::syntax::Syntax;
use super::limits::Budget;

/// A mark is a piece's number between these.
pub(crate) const MARK: char = '\u{1}';
const MARK_END: char = '\u{2}';

/// Extended globs are set aside, and tildes are expanded after braces, so the parser needs neither.
const OPTIONS: ParserOptions = ParserOptions {
    enable_extended_globbing: false,
    posix_mode: false,
    sh_mode: false,
    tilde_expansion_at_word_start: false,
    tilde_expansion_after_colon: false,
    parser_impl: ParserImpl::Peg,
};

/// A part of a word that was set aside.
pub(crate) enum Piece {
    /// Text that stands for itself.
    Quoted(String),
    /// An outline between double quotes, or the body of a here-document.
    Double(String),
    /// `${…}`.
    Parameter(ParameterExpr),
    /// The outline of an arithmetic expression.
    Arithmetic(String),
    /// `$(…)` or backquotes.
    Command(ast::Program),
    /// `<(…)` or `>(…)`.
    Process(ast::Program),
    /// The outline between the parentheses of an extended glob or a regular expression.
    Group(String),
    /// An expansion that does not parse.
    Unreadable,
}

struct Entry {
    piece: Rc<Piece>,
    source: Rc<str>,
    typed: Range<usize>,
}

/// The pieces of every text that was read for one line.
pub(crate) struct Pieces {
    entries: Vec<Entry>,
    /// The shell whose script is being read.
    pub(crate) shell: Shell,
    /// The first use of each form that its shell may read differently from bash, with the text around it.
    differences: Vec<(Shell, Syntax, String)>,
}

impl Pieces {
    pub(crate) fn new(shell: Shell) -> Self {
        Self { entries: Vec::new(), shell, differences: Vec::new() }
    }

    pub(crate) fn take_differences(&mut self) -> Vec<(Shell, Syntax, String)> {
        std::mem::take(&mut self.differences)
    }

    /// The tree of a script, unless it does not parse or is past a limit.
    pub(crate) fn parse(&mut self, script: &str, budget: &mut Budget) -> Option<ast::Program> {
        Scanner::new(script, self, budget)?.script(false)
    }

    /// The outline of text that is expanded as if it stood between double quotes.
    pub(crate) fn outline(&mut self, text: &str, budget: &mut Budget) -> Option<String> {
        Scanner::new(text, self, budget)?.expanding_text(None)
    }

    /// The piece whose mark starts `outline`, and what follows the mark.
    pub(crate) fn take<'o>(&self, outline: &'o str) -> Option<(Rc<Piece>, &'o str)> {
        self.entry(outline).map(|(entry, rest)| (Rc::clone(&entry.piece), rest))
    }

    /// An outline as it was typed.
    pub(crate) fn typed<'o>(&self, outline: &'o str) -> Cow<'o, str> {
        if !outline.contains(MARK) {
            return outline.into();
        }
        let (mut typed, mut rest) = (String::new(), outline);
        while let Some(at) = rest.find(MARK)
            && let Some((entry, after)) = self.entry(&rest[at..])
        {
            typed.extend([&rest[..at], &entry.source[entry.typed.clone()]]);
            rest = after;
        }
        (typed + rest).into()
    }

    fn entry<'o>(&self, outline: &'o str) -> Option<(&Entry, &'o str)> {
        let (number, rest) = outline.strip_prefix(MARK)?.split_once(MARK_END)?;
        Some((self.entries.get(number.parse::<usize>().ok()?)?, rest))
    }
}

/// The length of the variable name that starts `text`.
pub(crate) fn name_length(text: &str) -> usize {
    if text.starts_with(|first: char| first.is_ascii_digit()) {
        return 0;
    }
    text.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_').count()
}

pub(crate) fn is_name(text: &str) -> bool {
    !text.is_empty() && name_length(text) == text.len()
}

/// A position in one text. Its methods return `None` if the text does not parse or exceeds a limit.
struct Scanner<'s> {
    text: &'s str,
    /// A copy of `text` that pieces share, made on first need.
    source: Option<Rc<str>>,
    at: usize,
    pieces: &'s mut Pieces,
    budget: &'s mut Budget,
}

impl<'s> Scanner<'s> {
    fn new(text: &'s str, pieces: &'s mut Pieces, budget: &'s mut Budget) -> Option<Self> {
        budget.spend_text(text.len()).then_some(Self { text, source: None, at: 0, pieces, budget })
    }

    fn rest(&self) -> &'s str {
        &self.text[self.at..]
    }

    /// Notes that the text uses `syntax` at `start`.
    fn uses(&mut self, syntax: Syntax, start: usize) {
        const CONTEXT: usize = 40;
        let Pieces { shell, differences, .. } = &mut *self.pieces;
        if syntax.is_known_in(*shell) || differences.iter().any(|(it, form, _)| (*it, *form) == (*shell, syntax)) {
            return;
        }
        let before = &self.text[self.text.ceil_char_boundary(start.saturating_sub(CONTEXT))..start];
        let after = &self.text[start..self.text.floor_char_boundary(start + CONTEXT)];
        let word_start = before.rsplit(char::is_whitespace).next().unwrap_or_default();
        differences.push((*shell, syntax, [word_start, after.lines().next().unwrap_or_default()].concat()));
    }

    /// The next character. Bash drops a backslash and newline even within an operator.
    fn peek(&mut self) -> Option<char> {
        while self.rest().starts_with("\\\n") {
            let (before, after) = (&self.text[..self.at], &self.rest()[2..]);
            let splits_operator = before.ends_with(['<', '>', '&', '|', ';', '(', ')'])
                && after.starts_with(['<', '>', '&', '|', ';', '(', ')', '!', '-', '\\']);
            if splits_operator || before.ends_with('$') {
                self.uses(Syntax::ContinuedOperator, self.at);
            }
            self.at += 2;
        }
        self.rest().chars().next()
    }

    /// Takes the very next character, as after a backslash.
    fn take_raw(&mut self) -> Option<char> {
        self.rest().chars().next().inspect(|next| self.at += next.len_utf8())
    }

    fn eat(&mut self, wanted: &str) -> bool {
        let start = self.at;
        let found = wanted.chars().all(|wanted| self.peek() == Some(wanted) && self.take_raw().is_some());
        if !found {
            self.at = start;
        }
        found
    }

    fn sees(&mut self, wanted: &str) -> bool {
        let start = self.at;
        let found = self.eat(wanted);
        self.at = start;
        found
    }

    /// Copies text up to the next byte that `stops`, which must be ASCII.
    fn copy_until(&mut self, out: &mut String, stops: impl Fn(u8) -> bool) {
        let rest = self.rest();
        let length = rest.bytes().position(stops).unwrap_or(rest.len());
        out.push_str(&rest[..length]);
        self.at += length;
    }

    fn deeper<T>(&mut self, scan: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        self.budget.enter().then_some(())?;
        let found = scan(self);
        self.budget.leave();
        found
    }

    /// Stores `piece`, which was typed from `start` to here, and adds its mark to `out`.
    fn set_aside(&mut self, piece: Piece, start: usize, out: &mut String) -> Option<()> {
        let source = Rc::clone(self.source.get_or_insert_with(|| self.text.into()));
        out.push(MARK);
        out.push_str(&self.pieces.entries.len().to_string());
        out.push(MARK_END);
        self.pieces.entries.push(Entry { piece: Rc::new(piece), source, typed: start..self.at });
        self.budget.spend(1).then_some(())
    }
}
