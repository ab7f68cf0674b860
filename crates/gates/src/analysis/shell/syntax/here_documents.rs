//! A here-document goes into the outline as a here-string, whose piece is filled in when its body turns up.

use std::borrow::Cow;
use std::rc::Rc;

use super::{MARK, Piece, Scanner};
use crate::analysis::shell::dialects::syntax::{Syntax, is_balanced};

/// A here-document whose body starts on the next line.
pub(super) struct Pending {
    piece: usize,
    delimiter: String,
    expands: bool,
    strips_tabs: bool,
}

impl<'s> Scanner<'s> {
    /// Reads what follows `<<`.
    pub(super) fn here_operator(&mut self, out: &mut String) -> Option<Pending> {
        let strips_tabs = self.eat("-");
        while self.eat(" ") || self.eat("\t") {}
        let (start, mut word) = (self.at, String::new());
        self.word(&mut word, false)?;
        let (mut delimiter, mut rest) = (String::new(), word.as_str());
        while let Some(at) = rest.find(MARK) {
            let (piece, after) = self.pieces.take(&rest[at..])?;
            match &*piece {
                Piece::Quoted(text) => delimiter.extend([&rest[..at], text]),
                Piece::Double(text) if !text.contains(MARK) => delimiter.extend([&rest[..at], text]),
                _ => return None,
            }
            rest = after;
        }
        // Bash uses these bytes for quoting, and compares them in its own way.
        (!word.is_empty() && !self.text[start..self.at].contains([MARK, '\u{2}', '\u{7f}'])).then_some(())?;
        if self.text[start..self.at].contains(['$', '`', '\n']) {
            self.uses(Syntax::UnusualDelimiter, start);
        }
        let piece = self.pieces.entries.len();
        out.push_str("<<< ");
        self.set_aside(Piece::Quoted(String::new()), start, out)?;
        Some(Pending { piece, delimiter: delimiter + rest, expands: !word.contains(MARK), strips_tabs })
    }

    pub(super) fn here_body(&mut self, pending: &Pending, in_substitution: bool) -> Option<()> {
        let (mut body, body_start) = (String::new(), self.at);
        while !self.rest().is_empty() {
            let start = self.at;
            let whole = self.here_line(pending.expands);
            let line = if pending.strips_tabs { whole.trim_start_matches('\t') } else { &whole };
            // Shells differ on a delimiter that is joined with another line, or has a parenthesis after it.
            let is_joined = matches!(whole, Cow::Owned(_));
            let is_near = line.starts_with(&pending.delimiter) || line.ends_with(&pending.delimiter);
            if is_joined && (is_near || pending.strips_tabs) {
                self.uses(Syntax::UnusualDelimiter, start);
            }
            if line == pending.delimiter || whole == pending.delimiter {
                break;
            }
            // In `$(…)`, bash also ends the body at the delimiter if a parenthesis follows on its line.
            if let Some(after) = line.strip_prefix(&pending.delimiter)
                && in_substitution
                && after.contains(')')
            {
                matches!(whole, Cow::Borrowed(_)).then_some(())?;
                self.uses(Syntax::UnusualDelimiter, start);
                self.at = start + whole.len() - after.len();
                break;
            }
            body.extend([line, "\n"]);
        }
        self.passes_over(body_start, in_substitution);
        body.pop();
        let piece = if pending.expands && body.contains(['$', '`', '\\']) {
            self.deeper(|this| this.pieces.outline(&body, this.budget)).map_or(Piece::Unreadable, Piece::Double)
        } else {
            Piece::Quoted(body)
        };
        self.pieces.entries.get_mut(pending.piece)?.piece = Rc::new(piece);
        Some(())
    }

    /// Checks the here-document or comment from `start` to here, in which old shells still look for the end of `$(…)`.
    pub(super) fn passes_over(&mut self, start: usize, in_substitution: bool) {
        let matters = in_substitution && !Syntax::UnbalancedText.is_known_in(self.pieces.shell);
        if matters && !is_balanced(&self.text[start..self.at]) {
            self.uses(Syntax::UnbalancedText, start);
        }
    }

    fn here_line(&mut self, joins: bool) -> Cow<'s, str> {
        let mut joined = String::new();
        loop {
            let rest = self.rest();
            let (line, after) = rest.split_once('\n').unwrap_or((rest, ""));
            self.at = self.text.len() - after.len();
            if !joins || line.bytes().rev().take_while(|byte| *byte == b'\\').count() % 2 == 0 {
                return if joined.is_empty() { line.into() } else { (joined + line).into() };
            }
            joined.push_str(&line[..line.len() - 1]);
        }
    }
}
