//! Reads a `sed` script, once as each dialect does.

use super::Effects;

const NOT_UNDERSTOOD: &str = "its sed script is not understood";
const RUNS_TEXT: &str = "its sed script runs the text that it edits";
const BLANKS: [char; 2] = [' ', '\t'];

/// Where implementations split one script differently. In all else each reading accepts what any of them does.
struct Dialect {
    ends_label: &'static [char],
    /// Whether `y` takes `[…]` as one piece, as a regular expression does.
    has_classes_in_y: bool,
}

const GNU: Dialect = Dialect { ends_label: &['\n', ';', ' ', '\t', '}', '#'], has_classes_in_y: false };

/// Older GNU seds; BSDs whose labels end at a semicolon; and those whose labels fill the line, as on macOS.
const OTHERS: [Dialect; 5] = [
    Dialect { ends_label: &['\n', ';', ' ', '\t'], has_classes_in_y: false },
    Dialect { ends_label: &['\n', ';'], has_classes_in_y: false },
    Dialect { ends_label: &['\n', ';'], has_classes_in_y: true },
    Dialect { ends_label: &['\n'], has_classes_in_y: false },
    Dialect { ends_label: &['\n'], has_classes_in_y: true },
];

/// What `script` may do. Several `-e` scripts are one, joined by line breaks.
pub(crate) fn effects(script: &str) -> Effects {
    let mut effects = Effects::default();
    if (Reader { rest: script, dialect: &GNU, effects: &mut effects }).commands().is_none() {
        effects.cannot_name(NOT_UNDERSTOOD);
    }
    // A sed that refuses the script runs none of it, but has opened the files that it came to first.
    for dialect in &OTHERS {
        Reader { rest: script, dialect, effects: &mut effects }.commands();
    }
    effects.cleaned(script)
}

/// Each method gives `None` at a syntax error.
struct Reader<'a> {
    rest: &'a str,
    dialect: &'a Dialect,
    effects: &'a mut Effects,
}

impl<'a> Reader<'a> {
    fn commands(&mut self) -> Option<()> {
        loop {
            self.rest = self.rest.trim_start_matches([';', ' ', '\t', '\n', '\r', '\x0b', '\x0c']);
            if self.rest.is_empty() {
                return Some(());
            }
            self.addresses()?;
            self.command()?;
        }
    }

    fn addresses(&mut self) -> Option<()> {
        loop {
            self.skip(|it| it.is_ascii_digit() || "$,~+!IM \t".contains(it));
            let delimiter = match self.rest.chars().next()? {
                '/' => self.delimiter()?,
                '\\' => self.next().and_then(|_| self.delimiter())?,
                _ => return Some(()),
            };
            self.delimited(delimiter, true)?;
        }
    }

    fn command(&mut self) -> Option<()> {
        match self.next()? {
            '{' => {}
            '#' => _ = self.until(&['\n']),
            ':' | 'b' | 't' | 'T' | 'v' => _ = self.until(self.dialect.ends_label),
            'a' | 'i' | 'c' => _ = self.text(),
            'r' | 'R' => self.file_name().map(|name| self.effects.reads.push(name))?,
            'w' | 'W' => self.file_name().map(|name| self.effects.writes.push(name))?,
            'e' => match self.text().trim_start_matches(BLANKS) {
                "" => self.effects.cannot_name(RUNS_TEXT),
                line if line.contains('\\') => self.effects.cannot_name("its sed script runs a line with escapes"),
                line => self.effects.runs.push(line.to_owned()),
            },
            's' => self.substitution()?,
            'y' => {
                let delimiter = self.delimiter()?;
                self.delimited(delimiter, self.dialect.has_classes_in_y)?;
                self.delimited(delimiter, self.dialect.has_classes_in_y)?;
                self.end()?;
            }
            'l' | 'L' | 'q' | 'Q' => {
                self.skip(|it| it.is_ascii_digit() || BLANKS.contains(&it));
                self.end()?;
            }
            '}' | '=' | 'd' | 'D' | 'F' | 'g' | 'G' | 'h' | 'H' | 'n' | 'N' | 'p' | 'P' | 'x' | 'z' => self.end()?,
            _ => return None,
        }
        Some(())
    }

    fn substitution(&mut self) -> Option<()> {
        let delimiter = self.delimiter()?;
        self.delimited(delimiter, true)?;
        self.delimited(delimiter, false)?;
        if self.skip(|it| it.is_ascii_digit() || "egpiImM \t".contains(it)).contains('e') {
            self.effects.cannot_name(RUNS_TEXT);
        }
        // The flag `w` reads like the command.
        if self.rest.starts_with('w') { Some(()) } else { self.end() }
    }

    /// Refuses those that implementations disagree on, and those that a number could supply: see [`Effects::of`].
    fn delimiter(&mut self) -> Option<char> {
        self.next().filter(|it| it.is_ascii() && !it.is_ascii_digit() && !"\n\\[-".contains(*it))
    }

    fn delimited(&mut self, delimiter: char, has_classes: bool) -> Option<()> {
        loop {
            match self.next()? {
                '\n' => return None,
                '\\' => _ = self.next()?,
                '[' if has_classes => self.class()?,
                found if found == delimiter => return Some(()),
                _ => {}
            }
        }
    }

    /// Skips what follows the `[` of a class. There a backslash and the delimiter are ordinary.
    fn class(&mut self) -> Option<()> {
        self.rest = self.rest.strip_prefix('^').unwrap_or(self.rest);
        self.rest = self.rest.strip_prefix(']').unwrap_or(self.rest);
        loop {
            match self.next()? {
                '\n' => return None,
                ']' => return Some(()),
                '[' if self.rest.starts_with([':', '.', '=']) => {
                    // Implementations find the end of an odd name differently, so only plain ones are taken.
                    let mark = self.next()?;
                    self.skip(|it| it.is_alphanumeric() || "<>-".contains(it));
                    self.rest = self.rest.strip_prefix(mark)?.strip_prefix(']')?;
                }
                _ => {}
            }
        }
    }

    /// The rest of the line, and of those that a backslash joins to it.
    fn text(&mut self) -> &'a str {
        let mut is_escaped = false;
        self.skip(|it| {
            let goes_on = is_escaped || it != '\n';
            is_escaped = !is_escaped && it == '\\';
            goes_on
        })
    }

    fn file_name(&mut self) -> Option<String> {
        Some(self.until(&['\n'])).filter(|name| !name.is_empty()).map(str::to_owned)
    }

    fn end(&mut self) -> Option<()> {
        self.rest = self.rest.trim_start_matches([' ', '\t', '\r']);
        (self.rest.is_empty() || self.rest.starts_with(['\n', ';', '}', '#'])).then_some(())
    }

    /// The text after any blanks, up to one of `ends`.
    fn until(&mut self, ends: &[char]) -> &'a str {
        self.rest = self.rest.trim_start_matches(BLANKS);
        self.skip(|it| !ends.contains(&it))
    }

    fn skip(&mut self, mut is_skipped: impl FnMut(char) -> bool) -> &'a str {
        let (skipped, rest) = self.rest.split_at(self.rest.find(|it| !is_skipped(it)).unwrap_or(self.rest.len()));
        self.rest = rest;
        skipped
    }

    fn next(&mut self) -> Option<char> {
        let mut characters = self.rest.chars();
        let next = characters.next();
        self.rest = characters.as_str();
        next
    }
}
