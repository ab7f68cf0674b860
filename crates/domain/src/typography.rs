//! What word processors and web pages put in place of plain quotes and spaces.

/// Quotes that quote nothing.
pub const CURLY_QUOTES: [char; 6] = ['“', '”', '„', '‘', '’', '‚'];

/// The mend for those.
pub const USE_STRAIGHT_QUOTES: &str = "use straight quotes";

/// Whether it looks like nothing.
pub fn has_no_width(character: char) -> bool {
    matches!(character, '\u{200b}' | '\u{2060}' | '\u{feff}')
}

/// Whether it looks like a space or like nothing, and is neither.
pub fn is_false_space(character: char) -> bool {
    has_no_width(character) || (character.is_whitespace() && !character.is_ascii())
}
