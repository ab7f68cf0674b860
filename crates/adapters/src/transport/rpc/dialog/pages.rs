//! What a dialog says, in the room that it has: a summary and, if that leaves anything out, pages with all of it.

use super::line::{Line, Tone, width};
use crate::transport::rpc::question::{Kind, Point, Question};

/// How many rows one subject, one reason or the list of patterns may take in the summary.
const SUMMARY_FIELD_ROWS: usize = 2;
/// The body's first row, the fold, and its last row.
const MIN_BODY_ROWS: usize = 3;
const COVERS: &str = "Session and always cover  ";

pub(super) struct Pages {
    /// The columns and rows of one page.
    pub room: (usize, usize),
    summary: Option<Vec<Line>>,
    /// Empty if the summary says it all.
    whole: Vec<Line>,
}

impl Pages {
    pub(super) fn new(question: &Question, room: (usize, usize)) -> Self {
        let (columns, rows) = room;
        let body = body(question, columns);
        let whole = sections([
            points(&question.points, columns, usize::MAX),
            if question.has_own_body() { body.clone() } else { Vec::new() },
            patterns(&question.remembers, columns, usize::MAX),
        ]);
        match question.kind {
            _ if whole.len() <= rows => Self { room, summary: Some(whole), whole: Vec::new() },
            Kind::Permission => Self { room, summary: Some(summary(question, body, room)), whole },
            Kind::Trust | Kind::Review => Self { room, summary: None, whole },
        }
    }

    pub(super) fn count(&self) -> usize {
        usize::from(self.summary.is_some()) + self.whole.len().div_ceil(self.room.1)
    }

    pub(super) fn page(&self, index: usize) -> Vec<Line> {
        let mut rows = match index.checked_sub(usize::from(self.summary.is_some())) {
            None => self.summary.clone().unwrap_or_default(),
            Some(index) => self.whole.chunks(self.room.1).nth(index).unwrap_or_default().to_vec(),
        };
        // The choices stay where they are as the pages turn.
        if self.count() > 1 {
            rows.resize(self.room.1, Line::default());
        }
        rows
    }
}

fn sections(parts: [Vec<Line>; 3]) -> Vec<Line> {
    let parts: Vec<_> = parts.into_iter().filter(|part| !part.is_empty()).collect();
    parts.join(&Line::default())
}

/// What needs approval comes first, then what would be remembered, and the body gets the rest.
fn summary(question: &Question, body: Vec<Line>, (columns, rows): (usize, usize)) -> Vec<Line> {
    let with_gap = |height: usize| if height == 0 { 0 } else { height + 1 };
    let patterns = patterns(&question.remembers, columns, SUMMARY_FIELD_ROWS);
    let rest = rows.saturating_sub(with_gap(patterns.len()));
    let points = first_points(&question.points, columns, rest);
    let body = match rest.saturating_sub(with_gap(points.len())) {
        room if body.len() <= room => body,
        room if room >= MIN_BODY_ROWS => fold(body, room),
        _ => Vec::new(),
    };
    let mut lines = sections([points, body, patterns]);
    lines.truncate(rows);
    lines
}

/// As many of `all` as fit in `rows` with their reasons, and then a count of the rest.
fn first_points(all: &[Point], columns: usize, rows: usize) -> Vec<Line> {
    let mut lines = Vec::new();
    for count in (1..=all.len().min(rows.max(1))).rev() {
        let note = (count < all.len()).then(|| Line::of(Tone::Asked, &format!("⋮ and {} more", all.len() - count)));
        let room = rows.saturating_sub(note.iter().len()).max(1);
        lines = points(&all[..count], columns, SUMMARY_FIELD_ROWS);
        if lines.len() <= room || count == 1 {
            lines.truncate(room);
            lines.extend(note);
            break;
        }
    }
    lines
}

/// The start and the end of `body`: what follows a here-document matters as much as what opens it.
fn fold(mut body: Vec<Line>, rows: usize) -> Vec<Line> {
    let (head, tail) = (rows / 2, (rows - 1) / 2);
    let hidden = head..body.len() - tail;
    let note = Line::of(Tone::Frame, "⋮ ").then(Tone::Accent, &format!("{} more lines", hidden.len()));
    body.splice(hidden, [note]);
    body
}

/// `text` after `label`, wrapped under itself, and cut to `most` rows.
fn field(label: &Line, text: &Line, columns: usize, most: usize) -> Vec<Line> {
    let room = columns.saturating_sub(label.width()).max(1);
    let mut rows = text.wrap(room);
    if rows.len() > most {
        rows[most - 1] = rows[most - 1].clone().join(&rows[most]).clip(room);
        rows.truncate(most);
    }
    let indent = Line::default().pad(label.width());
    rows.iter().enumerate().map(|(index, row)| if index == 0 { label } else { &indent }.clone().join(row)).collect()
}

fn points(points: &[Point], columns: usize, most: usize) -> Vec<Line> {
    let indent = points.iter().map(|point| width(&point.verb) + 2).max().unwrap_or(0);
    let mut rows = Vec::new();
    for alike in points.chunk_by(|one, next| one.reasons == next.reasons) {
        for Point { verb, subject, .. } in alike {
            rows.extend(field(
                &Line::of(Tone::Plain, verb).pad(indent),
                &Line::of(Tone::Asked, subject),
                columns,
                most,
            ));
        }
        for reason in &alike[0].reasons {
            let label = Line::default().pad(indent).then(Tone::Faint, "↳ ");
            rows.extend(field(&label, &Line::of(Tone::Plain, reason), columns, most.saturating_add(1)));
        }
    }
    rows
}

fn patterns(patterns: &[String], columns: usize, most: usize) -> Vec<Line> {
    let Some((first, rest)) = patterns.split_first() else { return Vec::new() };
    let add = |list: Line, pattern: &String| list.then(Tone::Faint, " · ").then(Tone::Accent, pattern);
    let list = rest.iter().fold(Line::of(Tone::Accent, first), add);
    let label = Line::of(Tone::Faint, COVERS);
    match columns < 2 * width(COVERS) {
        true => field(&Line::default(), &label.join(&list), columns, most),
        false => field(&label, &list, columns, most),
    }
}

fn body(question: &Question, columns: usize) -> Vec<Line> {
    if question.kind == Kind::Review {
        return question.body.lines().flat_map(|text| table_row(text, columns)).collect();
    }
    // A bar down the side keeps a call's text from passing for the dialog's own.
    let bar = Line::of(Tone::Frame, "│ ");
    // A list in a here-document is no change to a file.
    let is_change = question.body.starts_with(['+', '-']);
    let rows = question.body.lines().flat_map(|text| {
        let line = match text.get(..2).filter(|_| is_change) {
            Some("+ ") => Line::of(Tone::Added, text),
            Some("- ") => Line::of(Tone::Removed, text),
            _ => highlight(text, &question.points),
        };
        line.wrap(columns.saturating_sub(bar.width()).max(1))
    });
    rows.map(|row| bar.clone().join(&row)).collect()
}

/// An indented line is a word and what it applies to, which wraps under itself.
fn table_row(text: &str, columns: usize) -> Vec<Line> {
    let rest = text.strip_prefix("  ").and_then(|row| row.split_once(' ')).map_or(text, |(_, rest)| rest.trim_start());
    field(&Line::of(Tone::Accent, &text[..text.len() - rest.len()]), &Line::of(Tone::Plain, rest), columns, usize::MAX)
}

/// `text` with the subjects of `points` made to stand out.
fn highlight(text: &str, points: &[Point]) -> Line {
    /// Searching for more would cost time, and by then everything stands out.
    const MAX_SUBJECTS: usize = 20;
    let mut asked = vec![false; text.len()];
    for point in points.iter().take(MAX_SUBJECTS) {
        for (start, subject) in text.match_indices(&point.subject) {
            let (before, after) = (&text[..start], &text[start + subject.len()..]);
            if !before.ends_with(char::is_alphanumeric) && !after.starts_with(char::is_alphanumeric) {
                asked[start..start + subject.len()].fill(true);
            }
        }
    }
    text.char_indices().map(|(at, character)| (if asked[at] { Tone::Asked } else { Tone::Plain }, character)).collect()
}
