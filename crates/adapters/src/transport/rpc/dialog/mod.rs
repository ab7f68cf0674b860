//! A question as a terminal dialog. The host passes on key presses, and paints the lines that come back.

mod keys;
mod layout;
mod line;
mod pages;
#[cfg(test)]
mod tests;

use std::time::{Duration, Instant};

use toolgate_domain::Settings;

use self::keys::Key;
use self::pages::Pages;
use super::permission::DENY_AND_STOP;
use super::question::{Chosen, Kind, Question};

/// A key this soon after the dialog appears was meant for whatever had the keyboard before.
const REACTION_TIME: Duration = Duration::from_millis(300);
/// Somebody who was typing has stopped once the keyboard has been quiet for this long.
const TYPING_PAUSE: Duration = Duration::from_millis(1000);
const DEFAULT_MAX_ROWS: usize = 24;

pub(super) struct Dialog {
    question: Question,
    double_press: bool,
    max_rows: usize,
    /// When it was first drawn.
    shown_at: Option<Instant>,
    /// When the last key came that was taken for typing.
    typed_at: Option<Instant>,
    /// The selected choice. At first there is none, so an Enter meant for something else does nothing.
    selected: Option<usize>,
    /// Whether the last key was the selected choice's shortcut, so that pressing it again confirms.
    armed: bool,
    /// The line being typed for that choice.
    input: Option<String>,
    /// Page 0 is the summary. The rest hold everything that it had to leave out.
    page: usize,
    pages: Option<Pages>,
    /// How many choices stand in the first column.
    column_height: usize,
}

impl Dialog {
    pub(super) fn new(question: Question, settings: &Settings) -> Self {
        let is_review = question.kind == Kind::Review;
        Self {
            double_press: settings.double_press_to_confirm.unwrap_or(true) && !is_review,
            max_rows: settings.prompt_max_rows.unwrap_or(DEFAULT_MAX_ROWS),
            shown_at: None,
            typed_at: None,
            selected: is_review.then_some(0),
            armed: false,
            input: None,
            page: 0,
            pages: None,
            column_height: question.choices.len(),
            question,
        }
    }

    /// Takes one key press, as the terminal sent it. The result is the user's answer, if that press gave it.
    pub(super) fn press(&mut self, data: &str, now: Instant) -> Option<Chosen> {
        let key = Key::read(data);
        if key == Key::Ignored {
            return None;
        }
        let armed = std::mem::take(&mut self.armed);
        match key {
            Key::Interrupt => {
                let choice = self.question.offers(DENY_AND_STOP).then(|| DENY_AND_STOP.to_owned());
                return Some(Chosen { choice, input: None });
            }
            _ if self.input.is_some() => return self.edit_input(key),
            Key::Escape => return Some(Chosen::default()),
            Key::NextPage => self.turn_page(1),
            Key::PreviousPage => self.turn_page(self.page_count() - 1),
            Key::Up | Key::Down | Key::Sideways if !self.is_new(now) => self.step(&key),
            _ if self.is_new(now) || self.is_typing(now) => self.take_for_typing(now),
            Key::Enter => return self.confirm(),
            Key::Character(character) => return self.press_letter(character, armed, now),
            _ => self.take_for_typing(now),
        }
        None
    }

    fn is_new(&self, now: Instant) -> bool {
        self.question.kind != Kind::Review && self.shown_at.is_none_or(|shown| now < shown + REACTION_TIME)
    }

    fn is_typing(&self, now: Instant) -> bool {
        self.typed_at.is_some_and(|typed| now < typed + TYPING_PAUSE)
    }

    fn take_for_typing(&mut self, now: Instant) {
        self.typed_at = Some(now);
        self.selected = None;
    }

    fn press_letter(&mut self, letter: char, armed: bool, now: Instant) -> Option<Chosen> {
        let index = self.question.choices.iter().position(|choice| choice.key == Some(letter));
        // Two different letters in a row are the start of a word, even if both are keys of choices.
        if index.is_none() || (armed && self.selected != index) {
            self.take_for_typing(now);
            return None;
        }
        self.selected = index;
        if armed || !self.double_press {
            return self.confirm();
        }
        self.armed = true;
        None
    }

    fn step(&mut self, key: &Key) {
        let count = self.question.choices.len().max(1);
        self.typed_at = None;
        self.selected = Some(match (self.selected, key) {
            (None, Key::Up) => count - 1,
            (None, _) => 0,
            (Some(index), Key::Up) => (index + count - 1) % count,
            (Some(index), Key::Down) => (index + 1) % count,
            (Some(index), _) if self.column_height >= count => index,
            (Some(index), _) if index < self.column_height => (index + self.column_height).min(count - 1),
            (Some(index), _) => (index - self.column_height).min(self.column_height - 1),
        });
    }

    fn page_count(&self) -> usize {
        self.pages.as_ref().map_or(1, Pages::count)
    }

    fn turn_page(&mut self, by: usize) {
        self.page = (self.page + by) % self.page_count();
    }

    fn confirm(&mut self) -> Option<Chosen> {
        let choice = self.question.choices.get(self.selected?)?;
        if choice.input.is_some() && self.input.is_none() {
            self.input = Some(String::new());
            return None;
        }
        Some(Chosen { choice: Some(choice.id.clone()), input: self.input.take() })
    }

    fn edit_input(&mut self, key: Key) -> Option<Chosen> {
        let input = self.input.as_mut()?;
        match key {
            Key::Enter => return self.confirm(),
            Key::Escape => self.input = None,
            Key::Backspace => drop(input.pop()),
            Key::Character(character) => input.push(character),
            Key::Text(text) => input.push_str(&text.replace(char::is_control, " ")),
            _ => {}
        }
        None
    }
}
