//! Reads one key press, as a terminal sends it: plainly, by the kitty protocol, or by xterm's `modifyOtherKeys`.

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Key {
    Character(char),
    /// Several characters at once: a paste, or what an input method made.
    Text(String),
    Enter,
    Escape,
    /// Control-C.
    Interrupt,
    Backspace,
    Up,
    Down,
    Sideways,
    NextPage,
    PreviousPage,
    /// A release, a held key's repeat, or a key with no meaning here.
    Ignored,
}

const SHIFT: u32 = 1;
const CONTROL: u32 = 4;
/// Caps Lock and Num Lock, which the kitty protocol reports among the modifiers.
const LOCKS: u32 = 64 | 128;
const KEYPAD_ENTER: u32 = 57414;

impl Key {
    pub(super) fn read(data: &str) -> Self {
        if let Some(pasted) = data.strip_prefix("\x1b[200~") {
            return Self::Text(pasted.trim_end_matches("\x1b[201~").to_owned());
        }
        if let Some(sequence) = data.strip_prefix("\x1b[").or_else(|| data.strip_prefix("\x1bO")) {
            return Self::from_sequence(sequence).unwrap_or(Self::Ignored);
        }
        let mut characters = data.chars();
        match (characters.next(), characters.next()) {
            (Some(only), None) => Self::from_code(only.into(), 0),
            (None | Some('\x1b'), _) => Self::Ignored,
            _ => Self::Text(data.to_owned()),
        }
    }

    /// `sequence` is parameters, each with its parts after colons, and then a letter or `~`.
    fn from_sequence(sequence: &str) -> Option<Self> {
        let (parameters, last) = sequence.split_at_checked(sequence.len().checked_sub(1)?)?;
        let number = |index, part| parameters.split(';').nth(index)?.split(':').nth(part)?.parse::<u32>().ok();
        let modifiers = number(1, 0).unwrap_or(1).saturating_sub(1) & !LOCKS;
        let (is_repeat, is_release) = (number(1, 1) == Some(2), number(1, 1) == Some(3));
        let key = match (last, number(0, 0)) {
            _ if is_release => return None,
            ("A", _) => Self::Up,
            ("B", _) => Self::Down,
            ("C" | "D", _) => Self::Sideways,
            ("Z", _) | ("~", Some(5)) => Self::PreviousPage,
            ("~", Some(6)) => Self::NextPage,
            ("M", None) if parameters.is_empty() => Self::Enter,
            ("~", Some(27)) => Self::from_code(number(2, 0)?, modifiers),
            ("u", Some(code)) => {
                Self::from_code(number(0, 1).filter(|_| modifiers == SHIFT).unwrap_or(code), modifiers)
            }
            _ => return None,
        };
        // Holding a key down is not pressing it twice.
        (!is_repeat || !matches!(key, Self::Character(_) | Self::Enter | Self::Escape)).then_some(key)
    }

    fn from_code(code: u32, modifiers: u32) -> Self {
        match (char::from_u32(code), modifiers) {
            (_, 0) if code == KEYPAD_ENTER => Self::Enter,
            (Some('\r' | '\n'), 0) => Self::Enter,
            (Some('\x1b'), 0) => Self::Escape,
            (Some('\x03'), 0) | (Some('c'), CONTROL) => Self::Interrupt,
            (Some('\x7f' | '\x08'), _) => Self::Backspace,
            (Some('\t'), 0) => Self::NextPage,
            (Some('\t'), SHIFT) => Self::PreviousPage,
            // The kitty protocol numbers its function keys in the private use area.
            (Some('\u{e000}'..='\u{f8ff}'), _) => Self::Ignored,
            (Some(character), 0 | SHIFT) if !character.is_control() => Self::Character(character),
            _ => Self::Ignored,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_is_the_same_in_every_terminal_protocol() {
        let cases = [
            (Key::Character('y'), &["y", "\x1b[121u", "\x1b[121;1:1u", "\x1b[121;129u"][..]),
            (Key::Character('Y'), &["Y", "\x1b[121:89;2u", "\x1b[27;2;89~"]),
            (Key::Enter, &["\r", "\x1b[13u", "\x1b[57414u", "\x1bOM"]),
            (Key::Escape, &["\x1b", "\x1b[27u", "\x1b[27;1;27~"]),
            (Key::Interrupt, &["\x03", "\x1b[99;5u", "\x1b[27;5;99~"]),
            (Key::Down, &["\x1b[B", "\x1bOB", "\x1b[1;1:2B"]),
            (Key::PreviousPage, &["\x1b[Z", "\x1b[5~", "\x1b[9;2u"]),
            (Key::Text("yy".into()), &["yy", "\x1b[200~yy\x1b[201~"]),
            (
                Key::Ignored,
                &["", "\x1by", "\x1b[121;1:2u", "\x1b[121;1:3u", "\x1b[13;2u", "\x1b[", "\x1b[é", "\x1b[<0;1;1M"],
            ),
        ];
        for (key, spellings) in cases {
            for data in spellings {
                assert_eq!(Key::read(data), key, "{data:?}");
            }
        }
    }
}
