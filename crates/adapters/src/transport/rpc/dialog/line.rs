//! Lines of styled text, and fitting them to a width.

use serde::Serialize;
use unicode_width::UnicodeWidthChar;

/// How text is to look. The host maps each onto its theme.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Tone {
    Plain,
    Faint,
    Frame,
    Title,
    /// What needs approval.
    Asked,
    /// Keys, patterns and the selected choice.
    Accent,
    Added,
    Removed,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub(in crate::transport::rpc) struct Line(Vec<(Tone, String)>);

/// A character's width must never be underestimated: Pi exits on a line that is too wide.
fn columns(character: char) -> usize {
    match character {
        '\u{1f000}'.. => 2,
        _ => character.width().unwrap_or(1).max(1),
    }
}

pub(super) fn width(text: &str) -> usize {
    text.chars().map(columns).sum()
}

impl Line {
    pub(super) fn of(tone: Tone, text: &str) -> Self {
        Self::default().then(tone, text)
    }

    pub(super) fn then(mut self, tone: Tone, text: &str) -> Self {
        match self.0.last_mut() {
            _ if text.is_empty() => {}
            Some((last, span)) if *last == tone => span.push_str(text),
            _ => self.0.push((tone, text.to_owned())),
        }
        self
    }

    pub(super) fn join(self, rest: &Self) -> Self {
        rest.0.iter().fold(self, |line, (tone, text)| line.then(*tone, text))
    }

    pub(super) fn width(&self) -> usize {
        self.0.iter().map(|(_, text)| width(text)).sum()
    }

    pub(super) fn pad(self, to: usize) -> Self {
        let gap = " ".repeat(to.saturating_sub(self.width()));
        self.then(Tone::Plain, &gap)
    }

    /// The line within `limit` columns, ending in an ellipsis if it had to be cut.
    pub(super) fn clip(self, limit: usize) -> Self {
        if self.width() <= limit {
            return self;
        }
        let mut room = limit;
        let kept = self.cells().take_while(|(_, character)| {
            room = room.saturating_sub(columns(*character));
            room > 0
        });
        kept.chain((limit > 0).then_some((Tone::Faint, '…'))).collect()
    }

    /// The line as rows of at most `limit` columns, broken after a space where one is near. Nothing is dropped.
    pub(super) fn wrap(&self, limit: usize) -> Vec<Self> {
        let mut rows = Vec::new();
        let mut row: Vec<(Tone, char)> = Vec::new();
        let mut used = 0;
        for (tone, character) in self.cells() {
            if used + columns(character) > limit && !row.is_empty() {
                let space = row.iter().rposition(|(_, seen)| *seen == ' ').filter(|at| *at >= row.len() / 2);
                rows.push(row.drain(..space.map_or(row.len(), |at| at + 1)).collect());
                used = row.iter().map(|(_, carried)| columns(*carried)).sum();
            }
            row.push((tone, character));
            used += columns(character);
        }
        rows.push(row.into_iter().collect());
        rows
    }

    fn cells(&self) -> impl Iterator<Item = (Tone, char)> {
        self.0.iter().flat_map(|(tone, text)| text.chars().map(|character| (*tone, character)))
    }

    #[cfg(test)]
    pub(super) fn text(&self) -> String {
        self.cells().map(|(_, character)| character).collect()
    }
}

impl FromIterator<(Tone, char)> for Line {
    fn from_iter<I: IntoIterator<Item = (Tone, char)>>(cells: I) -> Self {
        cells.into_iter().fold(Self::default(), |line, (tone, cell)| line.then(tone, cell.encode_utf8(&mut [0; 4])))
    }
}
