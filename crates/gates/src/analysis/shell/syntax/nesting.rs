//! Follows which compound commands are open: that bounds the parser's recursion, and says what a `)` closes.

/// The most words in one `[[ … ]]`, whose tree is as deep as it is long.
const MAX_TEST_WORDS: usize = 200;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Open {
    Parenthesis,
    Array,
    Brace,
    If,
    Loop,
    Test,
    CaseSubject,
    CaseIn,
    CasePattern,
    CaseBody,
}

/// What the next word can be.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Next {
    /// The start of a pipeline.
    #[default]
    Pipeline,
    /// A command after `|`, where `time` is a program.
    Stage,
    /// A command after `time` or `!`.
    Prefixed,
    /// The name after `for` or `function`.
    Name,
    /// The command or the name after `coproc`.
    Coprocess,
    /// What follows `=~`.
    Regex,
    Argument,
}

#[derive(Default)]
pub(super) struct Nesting {
    pub(super) open: Vec<Open>,
    pub(super) next: Next,
    pub(super) in_substitution: bool,
    test_words: usize,
    /// Levels that look closed, but in which the parser may still be recursing.
    maybe_open: usize,
}

impl Nesting {
    pub(super) fn new(in_substitution: bool) -> Self {
        Self { in_substitution, ..Self::default() }
    }

    pub(super) fn top(&self) -> Option<Open> {
        self.open.last().copied()
    }

    pub(super) fn depth(&self) -> usize {
        self.open.len() + self.maybe_open
    }

    /// How often the parser may read the next word: it tries each `case` item twice.
    pub(super) fn parse_attempts(&self) -> usize {
        1 << self.open.iter().filter(|open| **open == Open::CaseBody).count().min(30)
    }

    /// Whether commands stand here, rather than patterns, elements or operands.
    pub(super) fn in_commands(&self) -> bool {
        matches!(self.top(), None | Some(Open::Parenthesis | Open::Brace | Open::If | Open::Loop | Open::CaseBody))
    }

    pub(super) fn at_command(&self) -> bool {
        self.in_commands() && !matches!(self.next, Next::Argument | Next::Regex)
    }

    pub(super) fn replace_top(&mut self, open: Open, next: Next) {
        self.open.pop();
        self.open.push(open);
        self.next = next;
    }

    /// Updates the nesting for a word. Returns the text that the parser should see instead, if it differs.
    ///
    /// `case` and `[[` are put in braces, because the parser would take `esac)` for a pattern and `]]` for an operand.
    pub(super) fn word(&mut self, word: &str) -> Option<&'static str> {
        let was = std::mem::replace(&mut self.next, Next::Argument);
        match (self.top(), word) {
            (Some(Open::Array), _) => {}
            (Some(Open::CaseSubject), _) => self.replace_top(Open::CaseIn, Next::Argument),
            (Some(Open::CaseIn), _) => self.replace_top(Open::CasePattern, Next::Pipeline),
            (Some(Open::CasePattern), "esac") if was == Next::Pipeline => return self.close(Some("esac }")),
            (Some(Open::CasePattern), _) => {}
            (Some(Open::Test), "]]") => return self.close(Some("]] }")),
            (Some(Open::Test), _) => {
                self.test_words += 1;
                self.maybe_open += usize::from(self.test_words > MAX_TEST_WORDS);
                self.next = if word == "=~" { Next::Regex } else { Next::Argument };
            }
            _ if was == Next::Argument => {}
            _ if was == Next::Name => self.next = Next::Pipeline,
            _ => return self.first_word(word, was),
        }
        None
    }

    fn first_word(&mut self, word: &str, was: Next) -> Option<&'static str> {
        let (opens, next, shown) = match (word, self.top()) {
            ("}", Some(Open::Brace)) | ("fi", Some(Open::If)) | ("done", Some(Open::Loop)) => return self.close(None),
            ("esac", Some(Open::CaseBody)) => return self.close(Some("esac }")),
            ("{", _) => (Some(Open::Brace), Next::Pipeline, None),
            ("if", _) => (Some(Open::If), Next::Pipeline, None),
            ("while" | "until", _) => (Some(Open::Loop), Next::Pipeline, None),
            // The parser has no `select`, which runs its body for words of its list as `for` does.
            ("for" | "select", _) => (Some(Open::Loop), Next::Name, Some("for")),
            ("case", _) => (Some(Open::CaseSubject), Next::Argument, Some("{ case")),
            ("[[", _) => {
                self.test_words = 0;
                (Some(Open::Test), Next::Argument, Some("{ [["))
            }
            ("then" | "elif" | "else" | "do", _) => (None, Next::Pipeline, None),
            ("function", _) => (None, Next::Name, None),
            ("coproc", _) => {
                self.maybe_open += self.open.len() + 1;
                (None, Next::Coprocess, None)
            }
            // The parser knows only one `time`, at the very start.
            ("time" | "-p" | "--", _) if was == Next::Prefixed => (None, Next::Prefixed, Some("")),
            ("time", _) if was == Next::Pipeline => (None, Next::Prefixed, None),
            ("!", _) => (None, Next::Prefixed, None),
            _ if was == Next::Coprocess => (None, Next::Stage, None),
            _ => (None, Next::Argument, None),
        };
        self.open.extend(opens);
        self.next = next;
        shown
    }

    fn close(&mut self, shown: Option<&'static str>) -> Option<&'static str> {
        self.open.pop();
        self.next = Next::Pipeline;
        shown
    }
}
