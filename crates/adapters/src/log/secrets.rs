//! Finds secrets in any text, in one pass. It knows shell quoting well enough to see where a value ends.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::ops::Range;

use super::here_documents;
use super::secret_names::{
    WEBHOOKS, is_secret_name, is_token, is_value_label, secret_options, takes_secret_input, takes_secret_operands,
};

/// What stands in for a secret.
pub(super) const MASK: &str = "[masked]";

/// Each level of here-documents reads its text once more.
const MAX_DOCUMENT_DEPTH: usize = 4;

/// `text` without its secrets. It is borrowed if it has none.
///
/// ```
/// use toolgate_adapters::log::mask;
///
/// assert_eq!(mask("API_KEY='a b' deploy --token=$TOKEN"), "API_KEY='[masked]' deploy --token=$TOKEN");
/// ```
pub fn mask(text: &str) -> Cow<'_, str> {
    let mut scan = Scan { text, bytes: text.as_bytes(), last_key_end: text.rfind("-----END"), ..Scan::default() };
    scan.run();
    if scan.secrets.is_empty() {
        return text.into();
    }
    let mut masked = String::with_capacity(text.len());
    let mut copied = 0;
    for secret in scan.secrets {
        masked.push_str(text.get(copied..secret.start).unwrap_or_default());
        masked.push_str(MASK);
        copied = secret.end;
    }
    masked.push_str(text.get(copied..).unwrap_or_default());
    masked.into()
}

/// How far an unquoted value goes.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reach {
    /// To the end of the word.
    Word,
    /// To the end of the command, or of the quotes around it, as a header's does.
    Phrase,
}

#[derive(Default)]
struct Scan<'t> {
    text: &'t str,
    bytes: &'t [u8],
    at: usize,
    /// The quote that is open.
    quote: Option<u8>,
    /// The last word, and the one before it.
    previous_words: [&'t str; 2],
    /// The options that take a secret in the command at hand.
    options: &'static [&'static str],
    /// Where the arguments of an `echo` start, until its command ends.
    echo: Option<usize>,
    /// What an `echo` pipes into the command at hand.
    piped: Option<Range<usize>>,
    /// Whether the command at hand reads a secret from its input.
    reads_secret: bool,
    /// Whether the command at hand has `sudo` in it.
    is_sudo: bool,
    /// Whether the format of the `printf` at hand puts an argument in the place of a secret.
    formats_secret: bool,
    /// Whether an SQL statement about a user has begun.
    is_about_user: bool,
    /// The delimiters of the here-documents that start on the next line.
    documents: VecDeque<&'t str>,
    /// Whether a command on this line reads a secret, which those documents may then be.
    line_reads_secret: bool,
    /// How many here-documents the scan is in. Their values need no quotes.
    depth: usize,
    /// Where the last `-----END` is.
    last_key_end: Option<usize>,
    /// In order, and apart.
    secrets: Vec<Range<usize>>,
}

fn is_in_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.')
}

fn is_quote(byte: u8) -> bool {
    byte == b'"' || byte == b'\''
}

fn ends_word(byte: u8) -> bool {
    byte.is_ascii_whitespace() || b";|&<>)`".contains(&byte)
}

impl<'t> Scan<'t> {
    fn byte(&self, at: usize) -> u8 {
        self.bytes.get(at).copied().unwrap_or(b'\n')
    }

    fn rest(&self, from: usize) -> &'t str {
        self.text.get(from..).unwrap_or_default()
    }

    fn skip(&self, from: usize, goes_on: impl Fn(u8) -> bool) -> usize {
        from + self.bytes.iter().skip(from).take_while(|&&byte| goes_on(byte)).count()
    }

    fn skip_blanks(&self, from: usize) -> usize {
        let at = self.skip(from, |byte| byte == b' ' || byte == b'\t');
        if self.rest(at).starts_with("\\\n") { self.skip(at + 1, |byte| byte.is_ascii_whitespace()) } else { at }
    }

    fn run(&mut self) {
        while let Some(&byte) = self.bytes.get(self.at) {
            if is_in_name(byte) {
                self.word();
                continue;
            }
            match byte {
                b'\\' if !is_in_name(self.byte(self.at + 1)) || self.byte(self.at + 1) == b'n' => self.at += 1,
                b'<' if self.byte(self.at + 1) == b'<' => {
                    self.here_input();
                    continue;
                }
                b'\n' if !self.documents.is_empty() => {
                    self.read_documents();
                    continue;
                }
                b'#' if self.quote.is_none()
                    && self.depth == 0
                    && self.byte(self.at.wrapping_sub(1)).is_ascii_whitespace() =>
                {
                    self.read_apart(self.skip(self.at, |byte| byte != b'\n'));
                    continue;
                }
                b' ' if self.quote.is_none() && std::mem::take(&mut self.formats_secret) => {
                    self.hide_operands(self.at);
                    continue;
                }
                b'"' | b'\'' if self.quote.is_none() => self.quote = Some(byte),
                b'"' | b'\'' if self.quote == Some(byte) => self.quote = None,
                b'|' | b';' | b'&' | b'\n' if self.quote.is_none() => {
                    (self.options, self.reads_secret, self.is_sudo, self.formats_secret) = (&[], false, false, false);
                    self.line_reads_secret &= byte != b'\n';
                    self.piped = self.echo.take().filter(|_| byte == b'|').map(|start| start..self.at);
                }
                _ => {}
            }
            self.at += 1;
        }
    }

    /// At `<<` or `<<<`.
    fn here_input(&mut self) {
        let is_string = self.byte(self.at + 2) == b'<';
        self.at = self.skip_blanks(self.skip(self.at, |byte| byte == b'<'));
        match std::mem::take(&mut self.reads_secret) {
            true if is_string => self.value(self.at, Reach::Word),
            // Its line breaks may be escaped, as in JSON.
            true if self.documents.is_empty() && !self.rest(self.at).contains('\n') => {
                self.hide(self.at..self.bytes.len())
            }
            true if self.depth == MAX_DOCUMENT_DEPTH => self.hide(self.at..self.bytes.len()),
            _ if is_string || self.depth == MAX_DOCUMENT_DEPTH => {}
            _ => self.documents.push_back(here_documents::delimiter(self.rest(self.at))),
        }
    }

    /// At the line break before the first waiting here-document.
    fn read_documents(&mut self) {
        let is_secret = std::mem::take(&mut self.line_reads_secret);
        for delimiter in std::mem::take(&mut self.documents) {
            let start = (self.at + 1).min(self.bytes.len());
            let end = start + here_documents::length(self.rest(start), delimiter);
            self.at = start;
            if is_secret {
                self.hide(start..end)
            } else {
                self.read_apart(end)
            }
            self.at = self.skip(end + usize::from(end > start), |byte| byte != b'\n' && !is_quote(byte));
        }
    }

    /// Scans up to `end` as a text of its own, so that a quote that it leaves open ends there.
    fn read_apart(&mut self, end: usize) {
        let text = self.text.get(..end).unwrap_or(self.text);
        let Self { at, depth, last_key_end, .. } = *self;
        let secrets = std::mem::take(&mut self.secrets);
        let mut part =
            Self { text, bytes: text.as_bytes(), at, depth: depth + 1, last_key_end, secrets, ..Self::default() };
        part.run();
        (self.secrets, self.at) = (part.secrets, end);
    }

    /// Records a secret and goes on after it.
    fn hide(&mut self, secret: Range<usize>) {
        self.at = self.at.max(secret.end);
        while self.secrets.pop_if(|last| last.start >= secret.start).is_some() {}
        if !secret.is_empty() {
            self.secrets.push(secret);
        }
    }

    fn word(&mut self) {
        let start = self.at;
        self.at = self.skip(start, is_in_name);
        let (word, end) = (self.text.get(start..self.at).unwrap_or_default(), self.at);
        let [previous, earlier] = self.previous_words;
        self.previous_words = [word, previous];
        let before = start.checked_sub(1).map_or(b' ', |at| self.byte(at));
        let is_among = |word: &str, list: &[&str]| list.iter().any(|it| word.eq_ignore_ascii_case(it));
        self.is_about_user |= is_among(word, &["user", "role", "login"]) && is_among(previous, &["alter", "create"]);
        self.is_sudo |= word == "sudo";
        self.reads_secret |= takes_secret_input(previous, word) || (self.is_sudo && word == "-S");
        self.line_reads_secret |= self.reads_secret;
        if let Some(piped) = self.piped.take_if(|_| self.reads_secret) {
            let later = self.secrets.split_off(self.secrets.partition_point(|secret| secret.start < piped.end));
            self.hide(piped);
            self.secrets.extend(later);
        }
        if is_token(word) {
            self.hide(start..end);
        } else if self.rest(end).starts_with("://") {
            self.url(word, end + 3);
        } else if word.ends_with("-----BEGIN") {
            self.key_block(end);
        } else if let Some(value) = self.program_option(word, start) {
            self.value(value, Reach::Word);
        } else if self.byte(end) == b' ' && takes_secret_operands(previous, word) {
            self.hide_operands(end);
        } else if self.byte(end) == b' ' && self.precedes_secret([earlier, previous, word]) {
            self.value(self.skip_blanks(end), Reach::Word);
        } else if before == b'<' && self.byte(end) == b'>' && is_secret_name(word) {
            let close = self.skip(end, |byte| byte != b'<');
            if self.rest(close).strip_prefix("</").is_some_and(|tag| tag.starts_with(word)) {
                self.hide(end + 1..close);
            }
        } else if is_secret_name(word)
            || (word == "key" && b"?&".contains(&before))
            || (is_value_label(word) && is_secret_name(previous))
        {
            self.named_value(word, before, previous);
        }
        if matches!(word, "echo" | "printf") {
            self.echo = Some(self.skip_blanks(end));
        } else if let Some(options) = secret_options(word).filter(|_| self.byte(end) == b' ') {
            // `curl --data secret -u …` is still curl.
            self.options = if self.options.contains(&"-u") { self.options } else { options };
        }
    }

    /// Whether the last of these words, and a space, are followed by a secret: in a header, in SQL or in `.netrc`.
    fn precedes_secret(&self, [earlier, previous, word]: [&str; 3]) -> bool {
        let is_quoted = is_quote(self.byte(self.skip(self.at, |byte| byte == b' ' || byte == b'\\')));
        word == "Bearer"
            || (word.eq_ignore_ascii_case("by") && previous.eq_ignore_ascii_case("identified"))
            || (word.eq_ignore_ascii_case("password") && self.is_about_user && is_quoted)
            || (word == "password" && matches!(earlier, "login" | "machine"))
    }

    /// Hides the rest of the command at hand.
    fn hide_operands(&mut self, from: usize) {
        let start = self.skip_blanks(from);
        let end = self.unquoted_end(start, Reach::Phrase);
        let operands = self.text.get(start..end).unwrap_or_default();
        if !is_no_secret(operands.trim_matches('"'), true) {
            self.hide(start..end);
        }
    }

    /// Where the value starts, if `word` is an option that takes a secret in this command.
    fn program_option(&self, word: &str, start: usize) -> Option<usize> {
        let end = start + word.len();
        self.options.iter().find_map(|option| {
            let is_short = option.len() == 2 && word.starts_with('-') && !word.starts_with("--");
            let ends_cluster = is_short && word.len() <= 6 && word.ends_with(&option[1..]) && self.byte(end) == b' ';
            match word.strip_prefix(option) {
                Some("") if self.byte(end) == b'=' => Some(end + 1),
                Some("") => Some(self.skip_blanks(end)).filter(|&at| self.byte(at) != b'-'),
                Some(_) if is_short => Some(start + 2),
                _ if ends_cluster => Some(self.skip_blanks(end)),
                _ if is_short => {
                    let after_switches = word[1..].trim_start_matches(['s', 'S', 'f', 'L', 'k', 'v', 'i']);
                    after_switches.strip_prefix(&option[1..]).filter(|it| !it.is_empty()).map(|value| end - value.len())
                }
                _ => None,
            }
        })
    }

    /// After a secret's name: `NAME=value`, `Name: value`, `"name": "value"`, `--name value` or `set name value`.
    fn named_value(&mut self, name: &str, before: u8, previous: &str) {
        let end = self.at;
        let after_quote = self.skip(end, |byte| byte == b'\\' || byte == b']' || (is_quote(byte) && byte == before));
        let is_closed = self.bytes[end..after_quote].contains(&before);
        let sign = self.skip_blanks(after_quote);
        let (value, reach) = match (self.byte(sign), self.byte(sign + 1)) {
            (b'=', b'=' | b'~') | (b':', b':') => return,
            (b'=' | b':' | b'+', b'>' | b'=') => (self.skip_blanks(sign + 2), Reach::Word),
            (b'=', _) if sign > end => (self.skip_blanks(sign + 1), Reach::Word),
            (b'=', _) => (sign + 1, if is_quote(before) || self.depth > 0 { Reach::Phrase } else { Reach::Word }),
            (b':', _) => (self.skip_blanks(sign + 1), if is_closed { Reach::Word } else { Reach::Phrase }),
            (b',', _) if is_closed && name.starts_with('-') => (self.skip_blanks(sign + 1), Reach::Word),
            (next, _) if sign > after_quote && next != b'-' => {
                let is_set = matches!(previous, "set" | "setenv" | "config" | "--global" | "with" | "WITH");
                if !name.starts_with('-') && !is_set && !name.ends_with("_authToken") {
                    return;
                }
                (sign, Reach::Word)
            }
            _ => return,
        };
        // The quote that closes the name is passed over with it.
        if is_closed && self.quote == Some(before) && self.byte(end) != b'\\' {
            self.quote = None;
        }
        self.at = value;
        self.value(value, reach);
    }

    fn value(&mut self, start: usize, reach: Reach) {
        let opening = start + usize::from(matches!(self.byte(start), b'\\' | b'$'));
        let quote = self.byte(opening);
        let only_closes = self.quote == Some(quote) && opening == start && ends_word(self.byte(start + 1));
        if only_closes {
            return;
        }
        let (secret, end) = if is_quote(quote) {
            let is_escaped = self.byte(start) == b'\\';
            let (close, after) = self.closing(opening + 1, quote, is_escaped);
            // `'a'\''b'` and `"a"b` go on after the quote.
            let goes_on = self.quote.is_none() && !b",}]".contains(&self.byte(after));
            let end = if goes_on { self.unquoted_end(after, Reach::Word) } else { after };
            (if end > after { start..end } else { opening + 1..close }, end)
        } else if let Some(opener) = ["$(", "`", "("].into_iter().find(|it| self.rest(start).starts_with(it)) {
            let inner = start + opener.len();
            // A command that fetches the secret does not show it.
            if opener != "(" && !["echo", "printf"].iter().any(|it| self.rest(inner).trim_start().starts_with(it)) {
                return;
            }
            let end = self.closing(inner, if opener == "`" { b'`' } else { b')' }, false).0;
            (inner..end, end)
        } else {
            let end = self.unquoted_end(start, reach);
            (start..end, end)
        };
        let is_expanded = quote != b'\'';
        let text = self.text.get(secret.clone()).unwrap_or_default();
        self.formats_secret |= self.echo.is_some() && text.contains("%s");
        if !is_no_secret(text, is_expanded) {
            self.hide(secret);
        }
        self.at = self.at.max(end);
    }

    /// Where the quoted text that starts at `at` ends, and where its closing quote does.
    fn closing(&self, mut at: usize, quote: u8, is_escaped: bool) -> (usize, usize) {
        while let Some(&byte) = self.bytes.get(at) {
            match byte {
                b'\\' if is_escaped && self.byte(at + 1) == quote => return (at, at + 2),
                b'\\' if quote == b'"' => at += 1,
                _ if byte == quote => return (at, at + 1),
                _ => {}
            }
            at += 1;
        }
        (self.bytes.len(), self.bytes.len())
    }

    fn unquoted_end(&self, start: usize, reach: Reach) -> usize {
        let is_shell = self.quote.is_none() && self.depth == 0;
        let mut at = start;
        while let Some(&byte) = self.bytes.get(at) {
            let ends = match reach {
                _ if byte == b'\n' || self.quote == Some(byte) => true,
                Reach::Word => ends_word(byte),
                Reach::Phrase if is_shell => ends_word(byte) && !byte.is_ascii_whitespace(),
                Reach::Phrase => self.starts_another_command(at),
            };
            at = match byte {
                _ if ends => return start + self.bytes[start..at].trim_ascii_end().len(),
                b'\\' => at + 2,
                _ if is_quote(byte) && self.quote.is_none() && (is_shell || reach == Reach::Word) => {
                    self.closing(at + 1, byte, false).1
                }
                _ => at + 1,
            };
        }
        self.bytes.len()
    }

    /// In quotes or a here-document, which may be a script or data: whether this looks like the former's operator.
    fn starts_another_command(&self, at: usize) -> bool {
        let rest = self.rest(at);
        // `a=b; c=d` is one cookie.
        let is_pair = |text: &str| text.split([' ', ';']).next().is_some_and(|word| word.contains('='));
        [" && ", " || ", " | "].iter().any(|operator| rest.starts_with(operator))
            || rest.strip_prefix("; ").is_some_and(|next| !is_pair(next))
    }

    /// After `scheme://`.
    fn url(&mut self, scheme: &str, start: usize) {
        /// How far a password is followed past a slash that should have been escaped.
        const MAX_PASSWORD_LENGTH: usize = 128;
        let is_in_url = |byte: u8| !byte.is_ascii_whitespace() && !is_quote(byte);
        if let Some(hook) = WEBHOOKS.iter().find(|hook| self.rest(start).starts_with(**hook)) {
            return self.hide(start + hook.len()..self.skip(start, is_in_url));
        }
        let end = self.skip(start, |byte| !byte.is_ascii_whitespace() && byte != b'/');
        let authority = self.text.get(start..end).unwrap_or_default();
        let at_sign = authority.rfind('@').map(|at| start + at).or_else(|| {
            let (_, port) = authority.split_once(':')?;
            let is_port = port.starts_with('$') || !port.bytes().any(|byte| byte.is_ascii_alphabetic());
            let mut after = self.bytes[end..].iter().take(MAX_PASSWORD_LENGTH).take_while(|&&byte| is_in_url(byte));
            after.position(|&byte| byte == b'@').filter(|_| !is_port).map(|at| end + at)
        });
        let Some(at_sign) = at_sign else { return };
        let credentials = self.text.get(start..at_sign).unwrap_or_default();
        // A lone name before a web host is often a token. Elsewhere it is a user, as in `ssh://git@host`.
        let is_secret = match credentials.split_once(':') {
            Some((user, password)) => is_token(user) || !is_no_secret(password, true),
            None => scheme.contains("http") && !is_no_secret(credentials, true),
        };
        if is_secret {
            self.hide(start..at_sign);
        }
    }

    /// After `-----BEGIN`.
    fn key_block(&mut self, label: usize) {
        let label_end = self.skip(label, |byte| byte.is_ascii_uppercase() || byte == b' ');
        if self.text.get(label..label_end).is_some_and(|label| label.contains("PRIVATE KEY")) {
            let start = self.skip(label_end, |byte| byte == b'-');
            let has_end = self.last_key_end.is_some_and(|end| end >= start);
            let end = match has_end {
                true => self.rest(start).find("-----END").map_or(self.bytes.len(), |end| start + end),
                false => self.skip(start, |byte| !is_quote(byte) && !b";&|".contains(&byte)),
            };
            self.hide(start..end);
        }
    }
}

/// Whether a value gives nothing away: a switch, or a variable where the shell expands one.
fn is_no_secret(value: &str, is_expanded: bool) -> bool {
    let is_variable = |text: &str| {
        let name = text.strip_prefix('$').map(|name| name.trim_start_matches('{').trim_end_matches('}'));
        name.is_some_and(|name| {
            let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
            is_plain && (name == name.to_ascii_uppercase() || name == name.to_ascii_lowercase())
        })
    };
    let credentials = ["Bearer ", "Basic ", "token "].iter().find_map(|scheme| value.strip_prefix(scheme));
    matches!(value, "" | "0" | "1" | "true" | "false" | "True" | "False" | "None" | "null" | MASK)
        || (is_expanded && is_variable(credentials.unwrap_or(value)))
}
