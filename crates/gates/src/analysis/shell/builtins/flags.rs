//! Parses the options of a builtin.

use toolgate_domain::shell::Word;
use toolgate_domain::wildcard::HOLE;

/// A builtin's options, which are single letters and come first.
pub(crate) struct Flags<'w> {
    given: Vec<(char, Option<Word>)>,
    pub(crate) operands: &'w [Word],
}

impl<'w> Flags<'w> {
    /// The letters in `with_values` take a value. An unknown word ends the options.
    pub(crate) fn read(words: &'w [Word], with_values: &str) -> Self {
        let (mut given, mut operands) = (Vec::new(), words);
        while let [word, rest @ ..] = operands
            && let Some(letters) = word.text.strip_prefix('-').filter(|it| !it.is_empty())
            && !letters.split(|it| with_values.contains(it)).next().is_some_and(|it| it.contains(HOLE))
        {
            operands = rest;
            if letters == "-" {
                break;
            }
            for (at, letter) in letters.char_indices() {
                if !with_values.contains(letter) {
                    given.push((letter, None));
                    continue;
                }
                let value = match &letters[at + 1..] {
                    "" => operands.split_off_first().cloned(),
                    text => Some(Word { text: text.to_owned(), ..word.clone() }),
                };
                given.push((letter, value));
                break;
            }
        }
        Self { given, operands }
    }

    pub(crate) fn has(&self, letter: char) -> bool {
        self.given.iter().any(|(given, _)| *given == letter)
    }

    /// Whether no letter but these was given.
    pub(crate) fn has_only(&self, letters: &str) -> bool {
        self.given.iter().all(|(given, _)| letters.contains(*given))
    }

    pub(crate) fn value(&self, letter: char) -> Option<&Word> {
        self.given.iter().rfind(|(given, _)| *given == letter)?.1.as_ref()
    }
}
