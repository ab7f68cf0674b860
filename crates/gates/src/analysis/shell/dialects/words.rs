//! The forms of words that the other shells expand as bash does.

use brush_parser::word::{Parameter, ParameterExpr};
use toolgate_domain::shell::Shell;

use crate::analysis::shell::expand::fields::{Part, PartKind};
use crate::analysis::shell::interpreter::Interpreter;
use crate::analysis::shell::syntax::{MARK, name_length};

/// The letters after `$name:` that zsh takes for a modifier, as in `$file:t`.
const ZSH_MODIFIERS: &str = "aAcefFghlpPqQrsStuwWx&";

impl Interpreter<'_> {
    /// Checks a word with a `{` in it, which bash would expand to `alternatives`.
    pub(crate) fn check_braces(&mut self, outline: &str, alternatives: &[String]) {
        if self.shell() == Shell::Bash {
            return;
        }
        let typed = self.typed(outline);
        let is_known = match alternatives {
            // zsh expands variables first, so `{1..$n}` is a sequence there.
            [_] => !outline.split('{').skip(1).any(|after| {
                let inside = after.split('}').next().unwrap_or_default();
                inside.contains([',', '$', MARK]) || inside.contains("..")
            }),
            _ => {
                let makes_several =
                    ["$@", "$*", "[@]", "[*]", "{@", "{*", "$(", "`"].iter().any(|it| typed.contains(it));
                self.shell() != Shell::Ksh
                    && !makes_several
                    && has_only_plain_groups(outline)
                    && !alternatives.iter().any(String::is_empty)
            }
        };
        if !is_known {
            self.differs(&typed, "these braces");
        }
    }

    /// zsh expands a leading `=` or `~` last, so it also does so after an empty quote, or before a variable. mksh
    /// expands a `~` after an `=`.
    pub(crate) fn check_word_start(&mut self, outline: &str, parts: &[Part]) {
        if self.shell() == Shell::Ksh && (outline.contains("=~") || outline.contains(":~")) {
            let typed = self.typed(outline);
            self.differs(&typed, "a `~` within a word");
        }
        let mut parts = parts.iter().filter(|part| !part.word.text.is_empty());
        let Some(first) = parts.next().filter(|it| self.shell() == Shell::Zsh && it.kind == PartKind::Typed) else {
            return;
        };
        match first.word.text.as_bytes() {
            b"=" if parts.next().is_none() => {}
            // No program has such a name, so `echo ===` is only an error.
            [b'=', b'=', ..] => self.expansion.may_abort = true,
            [b'=' | b'~', ..] => {
                let typed = self.typed(outline);
                self.differs(&typed, "a leading `=` or `~`");
            }
            _ => {}
        }
    }

    /// The same for the value of an assignment, where zsh also looks after each colon.
    pub(crate) fn check_assigned_value(&mut self, outline: &str) {
        let is_plain = |item: &str| match item.find(['=', '~']).map(|at| item.split_at(at)) {
            None => true,
            Some(("", rest)) => rest == "~" || rest.starts_with("~/"),
            Some((before, _)) => !before.starts_with(['$', MARK]) || before.contains(['/', '-', '.']),
        };
        if self.shell() == Shell::Zsh && !outline.split(':').all(is_plain) {
            let typed = self.typed(outline);
            self.differs(&typed, "a leading `=` or `~`");
        }
    }

    /// Checks an expansion without braces. `text` starts at its `$`, and bash takes the first `length` bytes.
    pub(crate) fn check_bare_parameter(&mut self, text: &str, length: usize) {
        let (taken, after) = text.split_at(length);
        let Some(next) = after.chars().next().filter(|_| matches!(self.shell(), Shell::Zsh | Shell::Ksh)) else {
            return;
        };
        let is_known = match (taken, next) {
            // Its names may have any letter.
            _ if self.shell() == Shell::Ksh => next.is_ascii() || !next.is_alphanumeric(),
            ("$", _) => next.is_ascii() && !"~=^+".contains(next),
            ("$#", _) => " /.,;)\n".contains(next),
            (_, '[') => false,
            (_, ':') => !after[1..].starts_with(|it| ZSH_MODIFIERS.contains(it)),
            _ => !next.is_ascii_digit() && (next.is_ascii() || !next.is_alphanumeric()),
        };
        if !is_known {
            let shown = after.chars().take(20).take_while(|it| *it != MARK && !it.is_whitespace());
            self.differs(
                &taken.chars().chain(shown).collect::<String>(),
                "the text right after a variable without braces",
            );
        }
    }

    /// Checks a `${…}`, whose mark in the outline is `mark`.
    pub(crate) fn check_parameter(&mut self, expression: &ParameterExpr, mark: &str) {
        use ParameterExpr as E;
        let shell = self.shell();
        if shell == Shell::Bash {
            return;
        }
        let is_plain_word = |word: &Option<String>| {
            let word = word.as_deref().unwrap_or_default();
            self.is_bash() || !(word.contains(['*', '?', '[', '<']) || word.starts_with('=') || word.contains(":="))
        };
        let is_digits = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
        // The second value says whether POSIX has the form.
        let (parameter, is_posix) = match expression {
            E::Parameter { parameter, indirect: false }
            | E::ParameterLength { parameter, indirect: false }
            | E::RemoveSmallestPrefixPattern { parameter, indirect: false, .. }
            | E::RemoveLargestPrefixPattern { parameter, indirect: false, .. }
            | E::RemoveSmallestSuffixPattern { parameter, indirect: false, .. }
            | E::RemoveLargestSuffixPattern { parameter, indirect: false, .. } => (Some(parameter), true),
            E::UseDefaultValues { parameter, indirect: false, default_value: word, .. }
            | E::AssignDefaultValues { parameter, indirect: false, default_value: word, .. }
            | E::IndicateErrorIfNullOrUnset { parameter, indirect: false, error_message: word, .. }
            | E::UseAlternativeValue { parameter, indirect: false, alternative_value: word, .. } => {
                (Some(parameter).filter(|_| is_plain_word(word)), true)
            }
            E::ReplaceSubstring { parameter, indirect: false, .. } => (Some(parameter), false),
            E::Substring { parameter, indirect: false, offset, length } => {
                let is_literal = is_digits(&offset.value) && length.as_ref().is_none_or(|it| is_digits(&it.value));
                (Some(parameter).filter(|_| is_literal || shell == Shell::Bash3), false)
            }
            E::Parameter { parameter, .. } if shell == Shell::Bash3 => (Some(parameter), false),
            E::MemberKeys { .. } | E::VariableNames { .. } if shell == Shell::Bash3 => return,
            _ => (None, false),
        };
        let (is_known, is_posix) = match parameter {
            None => (false, false),
            Some(Parameter::NamedWithIndex { index, .. }) => (is_digits(index) || shell == Shell::Bash3, false),
            Some(Parameter::NamedWithAllIndices { .. }) => (true, false),
            Some(_) => (true, is_posix),
        };
        self.expansion.may_abort |= shell == Shell::Dash && !is_posix;
        if !is_known || (shell == Shell::Ksh && !is_posix) {
            let typed = self.typed(mark);
            self.differs(&typed, "this form of `${…}`");
        }
    }

    /// Checks an arithmetic expression after expansion. zsh's `[#36]` prints letters, and a `.` makes a fraction.
    pub(crate) fn check_arithmetic(&mut self, text: &str, typed: &str) {
        let is_plain = |it: char| it.is_ascii_alphanumeric() || " \t\n\0_+-*/%<>=!&|^~?:;,()".contains(it);
        if !self.is_bash() && !text.chars().all(is_plain) {
            self.differs(typed, "this arithmetic");
        }
    }
}

/// Whether the braces pair up, and each pair holds a list of plain text or a range such as `1..9`.
fn has_only_plain_groups(outline: &str) -> bool {
    let is_number = |text: &str| text.parse::<u32>().is_ok_and(|number| number.to_string() == text);
    // For each open brace: where it is, and whether it has a comma of its own.
    let mut open: Vec<(usize, bool)> = Vec::new();
    for (at, next) in outline.char_indices() {
        match (next, open.last_mut()) {
            ('$' | MARK, Some(_)) | ('}', None) => return false,
            ('$', None) if outline[at + 1 + name_length(&outline[at + 1..])..].starts_with('{') => return false,
            ('{', _) => open.push((at, false)),
            (',', Some((_, has_comma))) => *has_comma = true,
            ('}', Some(&mut (start, has_comma))) => {
                let is_range = || {
                    outline[start + 1..at].split_once("..").is_some_and(|(from, to)| is_number(from) && is_number(to))
                };
                if !has_comma && !is_range() {
                    return false;
                }
                open.pop();
            }
            _ => {}
        }
    }
    open.is_empty()
}
