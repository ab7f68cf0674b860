//! Bash's patterns, for globs and for `${x%…}` and its kin. A backslash quotes the next character.
//!
//! `globset` has no character classes, takes `?` for a byte, and needs longer to compile one pattern than the
//! analysis needs for a whole line.

pub(crate) struct Pattern {
    tokens: Vec<Token>,
    ignores_case: bool,
}

enum Token {
    Exact(char),
    Any,
    Star,
    Set { members: Vec<Member>, is_negated: bool },
}

enum Member {
    Range(char, char),
    Class(fn(char) -> bool),
}

/// The most characters between brackets, which keeps a run of `[` from taking quadratic time.
const MAX_SET: usize = 256;

impl Pattern {
    /// `None` for the rare forms that are not understood, such as `[[=a=]]`.
    pub(crate) fn new(text: &str, ignores_case: bool) -> Option<Self> {
        let mut tokens = Vec::new();
        let mut rest = text.chars();
        let last_bracket = text.rfind(']').map_or(usize::MAX, |at| text.len() - at);
        while let Some(next) = rest.next() {
            tokens.push(match next {
                '*' if matches!(tokens.last(), Some(Token::Star)) => continue,
                '*' => Token::Star,
                '?' => Token::Any,
                '\\' => Token::Exact(rest.next().unwrap_or('\\')),
                '[' if rest.as_str().len() >= last_bracket => match set(rest.as_str())? {
                    Some((token, after)) => {
                        rest = after.chars();
                        token
                    }
                    None => Token::Exact('['),
                },
                _ => Token::Exact(next),
            });
        }
        Some(Self { tokens, ignores_case })
    }

    /// The one text that it matches, if it has no wildcard.
    pub(crate) fn literal(&self) -> Option<String> {
        self.tokens.iter().map(|token| if let Token::Exact(it) = token { Some(*it) } else { None }).collect()
    }

    pub(crate) fn starts_with_dot(&self) -> bool {
        matches!(self.tokens.first(), Some(Token::Exact('.')))
    }

    /// The most comparisons that [`matches`](Self::matches) makes for each character.
    pub(crate) fn cost(&self) -> usize {
        self.tokens.iter().map(|token| if let Token::Set { members, .. } = token { members.len() } else { 1 }).sum()
    }

    pub(crate) fn matches(&self, text: &str) -> bool {
        let (mut at, mut rest) = (0, text.chars());
        // On a mismatch, only the most recent `*` needs to consume one more character.
        let mut retry = None;
        loop {
            match self.tokens.get(at) {
                Some(Token::Star) => retry = Some((at, rest.clone())),
                None if rest.as_str().is_empty() => return true,
                Some(token) if rest.next().is_some_and(|found| self.fits(token, found)) => {}
                _ => {
                    let Some((star, taken)) = &mut retry else { return false };
                    if taken.next().is_none() {
                        return false;
                    }
                    (at, rest) = (*star, taken.clone());
                }
            }
            at += 1;
        }
    }

    /// Whether it matches when each byte of `text` counts as a character.
    pub(crate) fn matches_bytes(&self, text: &str) -> bool {
        self.matches(&text.bytes().map(char::from).collect::<String>())
    }

    fn fits(&self, token: &Token, found: char) -> bool {
        let fold = |it: char| if self.ignores_case { it.to_lowercase().next().unwrap_or(it) } else { it };
        match token {
            Token::Exact(wanted) => fold(*wanted) == fold(found),
            Token::Any | Token::Star => true,
            Token::Set { members, is_negated } => {
                let holds = |member: &Member| match *member {
                    Member::Range(low, high) => (fold(low)..=fold(high)).contains(&fold(found)),
                    Member::Class(holds) => holds(found),
                };
                members.iter().any(holds) != *is_negated
            }
        }
    }
}

/// Reads what follows `[`. The inner `None` means that the bracket is never closed.
fn set(text: &str) -> Option<Option<(Token, &str)>> {
    let is_negated = text.starts_with(['!', '^']);
    let mut rest = &text[usize::from(is_negated)..];
    let mut members = Vec::new();
    while members.len() < MAX_SET {
        if let Some(after) = rest.strip_prefix(']').filter(|_| !members.is_empty()) {
            return Some(Some((Token::Set { members, is_negated }, after)));
        }
        if rest.starts_with("[=") || rest.starts_with("[.") {
            return None;
        }
        if let Some(named) = rest.strip_prefix("[:") {
            let (name, after) = named.split_once(":]")?;
            members.push(Member::Class(class(name)?));
            rest = after;
            continue;
        }
        let Some((low, after)) = member(rest) else { return Some(None) };
        let range = after.strip_prefix('-').filter(|end| !end.starts_with(']')).and_then(member);
        let (high, after) = range.unwrap_or((low, after));
        members.push(Member::Range(low, high));
        rest = after;
    }
    None
}

fn member(text: &str) -> Option<(char, &str)> {
    let mut rest = text.strip_prefix('\\').unwrap_or(text).chars();
    Some((rest.next()?, rest.as_str()))
}

fn class(name: &str) -> Option<fn(char) -> bool> {
    Some(match name {
        "alnum" => char::is_alphanumeric,
        "alpha" => char::is_alphabetic,
        "blank" => |it| matches!(it, ' ' | '\t'),
        "digit" => |it| it.is_ascii_digit(),
        "lower" => char::is_lowercase,
        "punct" => |it| it.is_ascii_punctuation(),
        "space" => char::is_whitespace,
        "upper" => char::is_uppercase,
        "xdigit" => |it| it.is_ascii_hexdigit(),
        _ => return None,
    })
}

/// Adds `text` to a pattern so that it stands for itself.
pub(crate) fn push_quoted(pattern: &mut String, text: &str) {
    for next in text.chars() {
        if matches!(next, '*' | '?' | '[' | ']' | '\\' | '!' | '^' | '-' | '(') {
            pattern.push('\\');
        }
        pattern.push(next);
    }
}
