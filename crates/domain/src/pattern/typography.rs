//! Characters that word processors and web pages put in place of plain quotes and spaces.

/// Typographic quotes, which neither JSON nor a shell reads as quotes.
pub const CURLY_QUOTES: [char; 6] = ['“', '”', '„', '‘', '’', '‚'];

/// The advice to give when one of [`CURLY_QUOTES`] is found.
pub const USE_STRAIGHT_QUOTES: &str = "use straight quotes";

/// Whether `character` is a zero-width space, a word joiner or a byte-order mark.
pub fn has_no_width(character: char) -> bool {
    matches!(character, '\u{200b}' | '\u{2060}' | '\u{feff}')
}

/// Whether `character` is invisible, or looks like a plain space without being one, as a no-break space does.
pub fn is_false_space(character: char) -> bool {
    has_no_width(character) || (character.is_whitespace() && !character.is_ascii())
}
