//! The syntax beyond POSIX's that each shell shares with bash. The scanner reports every form that it meets.

use toolgate_domain::shell::Shell;

/// A form that not every shell reads as bash does.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Syntax {
    AmbiguousParentheses,
    AnsiQuotes,
    AppendBoth,
    ArithmeticCommand,
    Array,
    BangAfterOperator,
    BracketArithmetic,
    CaseFallThrough,
    CaseInSubstitution,
    ContinuedOperator,
    Coprocess,
    ExtendedGlob,
    FunctionKeyword,
    HereString,
    LocaleQuotes,
    LongDescriptor,
    NestedQuotes,
    NumberRange,
    PipeBoth,
    ProcessSubstitution,
    QuotedArithmetic,
    QuotingInParameter,
    RareEscape,
    RedirectBoth,
    RegexGroup,
    Select,
    Test,
    TestOperator,
    TimeOption,
    TrailingBackslash,
    UnbalancedText,
    UnusualDelimiter,
}

use Syntax as S;

#[rustfmt::skip]
const BASH3: &[Syntax] = &[
    S::AnsiQuotes, S::ArithmeticCommand, S::Array, S::BangAfterOperator, S::BracketArithmetic, S::ExtendedGlob,
    S::FunctionKeyword, S::HereString, S::LocaleQuotes, S::NestedQuotes, S::NumberRange, S::ProcessSubstitution,
    S::QuotedArithmetic, S::RedirectBoth, S::RegexGroup, S::Select, S::Test, S::TestOperator,
];
#[rustfmt::skip]
const ZSH: &[Syntax] = &[
    S::AnsiQuotes, S::AppendBoth, S::ArithmeticCommand, S::Array, S::CaseInSubstitution, S::FunctionKeyword,
    S::HereString, S::NestedQuotes, S::PipeBoth, S::ProcessSubstitution, S::RedirectBoth, S::RegexGroup, S::Test,
    S::TestOperator, S::UnbalancedText,
];
/// Arrays, `<<<`, `|&` and `<(…)` are fatal errors. Without an operator in it, `[[ … ]]` is a command that is not found.
#[rustfmt::skip]
const DASH: &[Syntax] = &[
    S::AppendBoth, S::Array, S::BangAfterOperator, S::CaseInSubstitution, S::HereString, S::NestedQuotes,
    S::NumberRange, S::PipeBoth, S::ProcessSubstitution, S::RedirectBoth, S::Test, S::UnbalancedText,
];
const KSH: &[Syntax] = &[S::BangAfterOperator, S::CaseInSubstitution, S::NumberRange];

impl Syntax {
    /// Whether the interpreter's reading of this form holds for `shell`.
    pub(crate) fn is_known_in(self, shell: Shell) -> bool {
        match shell {
            Shell::Bash => true,
            Shell::Bash3 => BASH3.contains(&self),
            Shell::Zsh => ZSH.contains(&self),
            Shell::Dash => DASH.contains(&self),
            Shell::Ksh => KSH.contains(&self),
        }
    }

    /// The form, as a phrase for a message.
    pub(crate) fn describe(self) -> &'static str {
        match self {
            S::AmbiguousParentheses => "`((` that is not arithmetic",
            S::AnsiQuotes => "`$'…'`",
            S::AppendBoth => "`&>>`",
            S::ArithmeticCommand => "`((…))`",
            S::Array => "an array",
            S::BangAfterOperator => "`!` right after an operator",
            S::BracketArithmetic => "`$[…]`",
            S::CaseFallThrough => "`;&` or `;;&`",
            S::CaseInSubstitution => "`case` inside `$(…)`",
            S::ContinuedOperator => "a line break within an operator",
            S::Coprocess => "`coproc`",
            S::ExtendedGlob => "a parenthesis in a word",
            S::FunctionKeyword => "`function`",
            S::HereString => "`<<<`",
            S::LocaleQuotes => "`$\"…\"`",
            S::LongDescriptor => "a descriptor that is not one digit",
            S::NestedQuotes => "quotes inside a quoted `${…}`",
            S::TrailingBackslash => "a backslash at the very end",
            S::NumberRange => "`<N-M>`",
            S::PipeBoth => "`|&`",
            S::ProcessSubstitution => "`<(…)` or `>(…)`",
            S::QuotedArithmetic => "quoting in arithmetic",
            S::QuotingInParameter => "a quote, brace or parenthesis inside `${…}`",
            S::RareEscape => "this escape in `$'…'`",
            S::RedirectBoth => "`&>`",
            S::RegexGroup => "a group in a regular expression",
            S::Select => "`select`",
            S::Test => "`[[ … ]]`",
            S::TestOperator => "an operator inside `[[ … ]]`",
            S::TimeOption => "an option of `time`",
            S::UnbalancedText => "an unpaired quote or parenthesis in a here-document or comment inside `$(…)`",
            S::UnusualDelimiter => "this way of ending a here-document",
        }
    }

    /// The form that a reserved word starts.
    pub(crate) fn of_keyword(word: &str, in_substitution: bool) -> Option<Self> {
        Some(match word {
            "[[" => S::Test,
            "case" if in_substitution => S::CaseInSubstitution,
            "coproc" => S::Coprocess,
            "function" => S::FunctionKeyword,
            "select" => S::Select,
            _ => return None,
        })
    }

    /// The form that `operator` is, when `rest` follows it.
    pub(crate) fn of_operator(operator: &str, rest: &str) -> Option<Self> {
        let digits = |it: char| it.is_ascii_digit();
        let range_end = || rest.trim_start_matches(digits).strip_prefix('-').map(|it| it.trim_start_matches(digits));
        Some(match operator {
            _ if rest.starts_with('!') && operator.ends_with(['>', '&']) && operator != "&&" => S::BangAfterOperator,
            "<" if range_end().is_some_and(|end| end.starts_with(['>', '\\'])) => S::NumberRange,
            "&>" => S::RedirectBoth,
            "&>>" => S::AppendBoth,
            "|&" => S::PipeBoth,
            ";&" | ";;&" => S::CaseFallThrough,
            "<<<" => S::HereString,
            _ => return None,
        })
    }
}

/// Whether the inside of `$'…'` has only escapes that every shell with that quoting decodes alike.
pub(crate) fn has_only_common_escapes(text: &str) -> bool {
    let mut rest = text.as_bytes();
    while let Some(at) = rest.iter().position(|byte| *byte == b'\\') {
        rest = match &rest[at + 1..] {
            [letter, after @ ..] if b"abefnrtv\\'\"".contains(letter) => after,
            [b'x', b'1'..=b'7', low, after @ ..] if low.is_ascii_hexdigit() => after,
            [b'0', b'1'..=b'7', b'0'..=b'7', after @ ..] | [b'1', b'0'..=b'7', b'0'..=b'7', after @ ..] => after,
            _ => return false,
        };
    }
    true
}

/// Whether the only escapes inside `$'…'` are for white space.
pub(crate) fn has_only_blank_escapes(text: &str) -> bool {
    text.split('\\').skip(1).all(|after| after.starts_with(['n', 'r', 't']))
}

/// Whether bash 3.2 passes over `text` inside `$(…)`. It looks for the closing parenthesis without knowing of
/// here-documents, so in a body such as `1) run`, the substitution ends early and the rest is run.
///
/// Its scanners disagree on whether quotes and `#` hide a parenthesis, so the text must be balanced either way.
pub(crate) fn is_balanced(text: &str) -> bool {
    let has_comment = |line: &&str| line.starts_with('#') || line.contains(" #") || line.contains("\t#");
    let has_neutral_comments = |line: &str| line.replace('\t', " ").split(" #").all(is_neutral);
    is_neutral(text) && text.lines().filter(has_comment).all(has_neutral_comments)
}

fn is_neutral(text: &str) -> bool {
    // For an open quote: its character, and the depth of parentheses at which it was opened.
    let mut quote: Option<(u8, usize)> = None;
    let mut depth = 0usize;
    let bytes = text.as_bytes();
    for (at, &byte) in bytes.iter().enumerate() {
        let next = bytes.get(at + 1).copied().unwrap_or(b' ');
        match (byte, quote) {
            (b'\\', _) if b"()'\"`\n".contains(&next) => return false,
            (b'$', _) if next == b'\'' => return false,
            (b'$', Some((b'"', _))) if b"({[".contains(&next) => return false,
            (b'`', Some((b'"', _))) => return false,
            (b'(', _) => depth += 1,
            (b')', _) if depth == quote.map_or(0, |(_, opened_at)| opened_at) => return false,
            (b')', _) => depth -= 1,
            (b'\'' | b'"' | b'`', None) => quote = Some((byte, depth)),
            (_, Some((open, opened_at))) if byte == open && depth != opened_at => return false,
            (_, Some((open, _))) if byte == open => quote = None,
            _ => {}
        }
    }
    depth == 0 && quote.is_none()
}
