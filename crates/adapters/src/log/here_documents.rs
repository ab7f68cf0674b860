//! Where a here-document ends, so that no mask reaches past it into the commands that follow.

/// The word that will end the document, from the text after `<<`.
pub(super) fn delimiter(text: &str) -> &str {
    let word = text.trim_start_matches(['-', ' ', '\t', '\'', '"', '\\']);
    word.split(|character: char| character.is_whitespace() || "'\"\\;|&<>()".contains(character)).next().unwrap_or(word)
}

/// The length of the document that `text` starts with, without its last line break. With no end it is all of `text`.
pub(super) fn length(text: &str, delimiter: &str) -> usize {
    // In a quoted script, the closing quote follows the delimiter.
    let is_body = |line: &&str| line.trim_matches(['\t', '\r', '\n', '\'', '"', ')']) != delimiter;
    let length: usize = text.split_inclusive('\n').take_while(is_body).map(str::len).sum();
    length - usize::from(text.get(..length).is_some_and(|body| body.ends_with('\n')))
}
