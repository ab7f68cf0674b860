//! Splits an `awk` program into tokens, as gawk does, and notes where another awk may split it otherwise.

/// Longer ones come first.
const SIGNS: [&str; 11] = ["&&", "||", "|&", ">>", ">=", "<=", "==", "!=", "++", "--", "/="];
/// The keywords that an expression can follow.
const LEADING_WORDS: [&str; 8] = ["print", "printf", "return", "exit", "else", "do", "in", "case"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Token<'s> {
    Name(&'s str),
    Number,
    /// What stands between the quotes.
    String(&'s str),
    Regex,
    /// An operator or a bracket.
    Sign(&'s str),
    /// A semicolon, or a line break that ends a statement.
    End,
}

impl Token<'_> {
    fn ends_value(self) -> bool {
        match self {
            Self::Name(name) => !LEADING_WORDS.contains(&name),
            Self::Number | Self::String(_) | Self::Regex => true,
            Self::Sign(sign) => matches!(sign, ")" | "]" | "++" | "--"),
            Self::End => false,
        }
    }
}

#[derive(Debug, Default)]
pub(super) struct Tokens<'s> {
    pub(super) list: Vec<Token<'s>>,
    /// The text from the first place at which awks may disagree on what is code.
    pub(super) ambiguous: Option<&'s str>,
    /// Whether the list stops at something that is no token.
    pub(super) is_cut_short: bool,
    /// For each open parenthesis, whether it holds the condition of a statement.
    parentheses: Vec<bool>,
    follows_condition: bool,
}

impl<'s> Tokens<'s> {
    pub(super) fn of(program: &'s str) -> Self {
        let mut tokens = Self::default();
        let mut rest = program;
        while !rest.is_empty() && !tokens.is_cut_short {
            match tokens.take(rest) {
                Some(length) => rest = &rest[length..],
                None => tokens.is_cut_short = true,
            }
        }
        tokens
    }

    /// Adds the token that `text` starts with, if it is not a space or a comment, and gives its length.
    fn take(&mut self, text: &'s str) -> Option<usize> {
        let last = self.list.last().copied().unwrap_or(Token::End);
        let run = |is_part: fn(char) -> bool| text.find(|it| !is_part(it)).unwrap_or(text.len());
        let (token, length) = match *text.as_bytes().first()? {
            b' ' | b'\t' | b'\r' => return Some(1),
            b'#' => return Some(run(|it| it != '\n')),
            b'\\' => return ["\\\n", "\\\r\n"].into_iter().find(|join| text.starts_with(join)).map(str::len),
            b'\n' if !last.ends_value() && !matches!(last, Token::Name("print" | "printf")) => return Some(1),
            b'\n' | b';' => (Token::End, 1),
            b'"' => string_length(text).map(|length| (Token::String(&text[1..length - 1]), length))?,
            b'/' if self.starts_regex(text, last) => (Token::Regex, self.regex_length(text)?),
            b'0'..=b'9' | b'.' => {
                let length = run(|it| it.is_ascii_alphanumeric() || it == '.' || it == '_');
                // A name may follow at once, and awks differ on where `0xAb` or `1e` ends.
                self.mark_ambiguous_if(text[..length].parse::<f64>().is_err(), text);
                (Token::Number, length)
            }
            b'a'..=b'z' | b'A'..=b'Z' | b'_' => {
                let length = run(|it| it.is_ascii_alphanumeric() || it == '_');
                (Token::Name(&text[..length]), length)
            }
            byte if b"{}()[]<>|&!=+-*/%^~?:,$@".contains(&byte) => {
                let sign = SIGNS.into_iter().find(|sign| text.starts_with(sign)).unwrap_or(&text[..1]);
                (Token::Sign(sign), sign.len())
            }
            _ => return None,
        };
        if token == Token::Sign("(") {
            self.parentheses.push(matches!(last, Token::Name("if" | "while" | "for")));
        }
        self.follows_condition = token == Token::Sign(")") && self.parentheses.pop() == Some(true);
        // A line break may stand between a keyword and its condition.
        if token != Token::End || !matches!(last, Token::Name("if" | "while" | "for")) {
            self.list.push(token);
        }
        Some(length)
    }

    /// Some awks ask their grammar whether a slash divides, and others look only at the token before it.
    fn starts_regex(&mut self, text: &'s str, last: Token<'_>) -> bool {
        let is_ambiguous = match last {
            Token::Name(name) => matches!(name, "length" | "getline" | "case"),
            Token::Regex | Token::Sign("++" | "--") => true,
            _ => self.follows_condition || (last.ends_value() && text.starts_with("/=")),
        };
        self.mark_ambiguous_if(is_ambiguous, text);
        self.follows_condition || !last.ends_value()
    }

    /// Some awks end it at a slash inside `[…]`, and the others do not all find the same end of a class.
    fn regex_length(&mut self, text: &'s str) -> Option<usize> {
        let mut rest = &text.as_bytes()[1..];
        let mut in_class = false;
        loop {
            rest = match rest {
                [] | [b'\n', ..] => return None,
                [b'/', after @ ..] if !in_class => return Some(text.len() - after.len()),
                [b'[', b':', name @ ..] if in_class => {
                    let after =
                        name[name.iter().take_while(|it| it.is_ascii_alphabetic()).count()..].strip_prefix(b":]");
                    self.mark_ambiguous_if(after.is_none(), text);
                    after.unwrap_or(name)
                }
                [b'\\', b'[', after @ ..] | [b'[' | b'/', after @ ..] if in_class => {
                    self.mark_ambiguous_if(true, text);
                    after
                }
                [b'[', b'^', b']', after @ ..] | [b'[', b']', after @ ..] | [b'[', after @ ..] => {
                    in_class = true;
                    after
                }
                [b']', after @ ..] => {
                    in_class = false;
                    after
                }
                [b'\\', _, after @ ..] | [_, after @ ..] => after,
            };
        }
    }

    fn mark_ambiguous_if(&mut self, is_ambiguous: bool, text: &'s str) {
        self.ambiguous = self.ambiguous.or(is_ambiguous.then_some(text));
    }
}

fn string_length(text: &str) -> Option<usize> {
    let mut rest = &text.as_bytes()[1..];
    loop {
        rest = match rest {
            [] | [b'\n', ..] => return None,
            [b'"', after @ ..] => return Some(text.len() - after.len()),
            [b'\\', _, after @ ..] | [_, after @ ..] => after,
        };
    }
}
