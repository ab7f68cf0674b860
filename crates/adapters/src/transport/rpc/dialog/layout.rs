//! Puts a dialog on a screen. The choices get their rows first, so nothing can push them off it.

use std::time::Instant;

use super::Dialog;
use super::line::{Line, Tone, width};
use super::pages::Pages;
use crate::terminal;
use crate::transport::rpc::question::Kind;

/// The title's rule, the gap above the choices, the hint and the closing rule.
const FRAME_ROWS: usize = 4;
const MAX_CHOICE_ROWS: usize = 7;
const COLUMN_GAP: usize = 4;

impl Dialog {
    /// The dialog in at most `columns` by `rows`, with `waiting` questions behind it.
    pub(in crate::transport::rpc) fn draw(
        &mut self,
        columns: usize,
        rows: usize,
        waiting: usize,
        now: Instant,
    ) -> Vec<Line> {
        self.shown_at.get_or_insert(now);
        let inner = columns.saturating_sub(2);
        let rows = rows.min(self.max_rows);
        let mut choices = self.choice_rows(inner, rows.saturating_sub(FRAME_ROWS + 2).clamp(1, MAX_CHOICE_ROWS));
        if let Some(input) = self.input_rows(inner, choices.len()) {
            choices = input;
        }
        let room = (inner, rows.saturating_sub(FRAME_ROWS + choices.len()).max(1));
        let pages = self.pages.take().filter(|pages| pages.room == room);
        let pages = pages.unwrap_or_else(|| Pages::new(&self.question, room));
        self.page = self.page.min(pages.count() - 1);
        let mut content = pages.page(self.page);
        self.pages = Some(pages);
        if !content.is_empty() {
            content.push(Line::default());
        }

        let inside = content.into_iter().chain(choices).chain([self.hint(now)]);
        let mut lines = vec![self.title(columns, waiting)];
        lines.extend(inside.map(|line| Line::of(Tone::Plain, " ").join(&line)));
        lines.push(Line::of(Tone::Frame, &"─".repeat(columns)));
        lines.into_iter().map(|line| line.clip(columns)).collect()
    }

    fn title(&self, columns: usize, waiting: usize) -> Line {
        let count = match waiting {
            0 => Line::default(),
            _ => Line::of(Tone::Asked, &format!(" {waiting} more waiting ")).then(Tone::Frame, "─"),
        };
        let title = Line::of(Tone::Frame, "─ ").then(Tone::Title, &self.question.title).then(Tone::Frame, " ");
        let title = title.clip(columns.saturating_sub(count.width()));
        let rule = "─".repeat(columns.saturating_sub(title.width() + count.width()));
        title.then(Tone::Frame, &rule).join(&count)
    }

    /// Two columns, yes choices and no choices, if both fit. Otherwise one list that scrolls with the selection.
    fn choice_rows(&mut self, columns: usize, most: usize) -> Vec<Line> {
        let choices = &self.question.choices;
        let cells = choices.iter().enumerate().map(|(index, choice)| {
            let (mark, tone) = if self.selected == Some(index) { ("❯ ", Tone::Accent) } else { ("  ", Tone::Plain) };
            let key = choice.key.map_or_else(String::new, |key| format!("{}  ", terminal::visible(&key.to_string())));
            Line::of(Tone::Accent, mark).then(Tone::Accent, &key).then(tone, &choice.label)
        });
        let cells: Vec<_> = cells.collect();
        let (yeses, noes) =
            cells.split_at(choices.iter().take_while(|choice| choice.id.starts_with("approve")).count());
        let widest = |cells: &[Line]| cells.iter().map(Line::width).max().unwrap_or(0);
        let (offset, height) = (widest(yeses) + COLUMN_GAP, yeses.len().max(noes.len()));
        if !yeses.is_empty() && offset + widest(noes) <= columns && height <= most {
            self.column_height = yeses.len();
            let cell = |column: &[Line], row: usize| column.get(row).cloned().unwrap_or_default();
            return (0..height).map(|row| cell(yeses, row).pad(offset).join(&cell(noes, row))).collect();
        }
        self.column_height = cells.len();
        let first = (self.selected.unwrap_or(0) + 1).saturating_sub(most);
        let below = cells.len().saturating_sub(first + most);
        let mut rows: Vec<_> = cells.into_iter().skip(first).take(most).collect();
        if let Some(last) = rows.last_mut().filter(|_| below > 0) {
            let more = format!("  ↓ {below} more");
            *last = last.clone().clip(columns.saturating_sub(width(&more))).then(Tone::Faint, &more);
        }
        rows
    }

    /// The line being typed, in the rows that the choices had.
    fn input_rows(&self, columns: usize, height: usize) -> Option<Vec<Line>> {
        let typed = terminal::visible(self.input.as_ref()?);
        let label = self.question.choices.get(self.selected?)?.input.as_ref()?;
        let mut rows = vec![Line::of(Tone::Plain, label)];
        rows.extend(Line::of(Tone::Accent, "❯ ").then(Tone::Plain, &typed).then(Tone::Accent, "▏").wrap(columns));
        rows.drain(..rows.len().saturating_sub(height));
        rows.resize(height, Line::default());
        Some(rows)
    }

    fn hint(&self, now: Instant) -> Line {
        let armed_key = self.selected.filter(|_| self.armed).and_then(|index| self.question.choices[index].key);
        let hint = match armed_key {
            _ if self.input.is_some() => return Line::of(Tone::Faint, "enter send · esc back"),
            _ if self.is_typing(now) => return Line::of(Tone::Asked, "Typing is ignored here. Pause, or use ↑↓."),
            Some(key) => return Line::of(Tone::Accent, &format!("Press {key} again, or enter, to confirm.")),
            None if self.question.kind == Kind::Review => "↑↓ and enter · esc close",
            None if self.double_press => "a letter twice, or ↑↓ and enter · esc no",
            None => "a letter, or ↑↓ and enter · esc no",
        };
        // The hint about further pages comes first, so that a narrow screen does not cut it off.
        let more = match self.page_count() {
            1 => Line::default(),
            count => Line::of(Tone::Accent, &format!("tab more ({}/{count})", self.page + 1)).then(Tone::Faint, " · "),
        };
        more.then(Tone::Faint, hint)
    }
}
