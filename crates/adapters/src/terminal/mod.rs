//! Text for a terminal: other people's words made harmless, and colour where a person is looking.

use std::borrow::Cow;
use std::fmt::{Display, Write};
use std::io::IsTerminal;

use toolgate_domain::Decision;

/// Whether a character could move the cursor, turn the text round, or hide in it.
fn is_deceptive(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{ad}' | '\u{61c}' | '\u{180e}' | '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}')
        || matches!(character, '\u{2060}'..='\u{206f}' | '\u{feff}' | '\u{fff9}'..='\u{fffb}' | '\u{e0000}'..='\u{e007f}')
}

/// `text` on one line, with control characters and direction marks shown as escapes, never obeyed.
///
/// ```
/// assert_eq!(toolgate_adapters::terminal::visible("ls\u{1b}[2J\n"), r"ls\u{1b}[2J\n");
/// ```
pub fn visible(text: &str) -> Cow<'_, str> {
    if !text.contains(is_deceptive) {
        return text.into();
    }
    let mut shown = String::with_capacity(text.len() + 8);
    for character in text.chars() {
        match is_deceptive(character) {
            true => _ = write!(shown, "{}", character.escape_default()),
            false => shown.push(character),
        }
    }
    shown.into()
}

/// As [`visible`], but line breaks stay.
pub fn visible_lines(text: &str) -> String {
    text.split('\n').map(visible).collect::<Vec<_>>().join("\n")
}

/// As [`visible`], cut to `width` characters of the original.
pub fn excerpt(text: &str, width: usize) -> String {
    match text.char_indices().nth(width) {
        Some((end, _)) => format!("{}…", visible(&text[..end])),
        None => visible(text).into_owned(),
    }
}

/// Colours text, or leaves it plain.
#[derive(Debug, Clone, Copy, Default)]
pub struct Style {
    coloured: bool,
}

impl Style {
    /// Colour if `stream` is a terminal and `NO_COLOR` is not set.
    pub fn of(stream: &impl IsTerminal) -> Self {
        Self { coloured: stream.is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty()) }
    }

    /// `text` in the colour of `decision`.
    pub fn decision(self, decision: Decision, text: impl Display) -> String {
        let code = match decision {
            Decision::Allow => "1;32",
            Decision::Defer | Decision::Ask => "1;33",
            Decision::Deny => "1;31",
        };
        self.paint(code, text)
    }

    /// `text` made to stand out.
    pub fn bold(self, text: impl Display) -> String {
        self.paint("1", text)
    }

    /// `text` made to recede.
    pub fn dim(self, text: impl Display) -> String {
        self.paint("2", text)
    }

    fn paint(self, code: &str, text: impl Display) -> String {
        if self.coloured { format!("\x1b[{code}m{text}\x1b[0m") } else { text.to_string() }
    }
}
