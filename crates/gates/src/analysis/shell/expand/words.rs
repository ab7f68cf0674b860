//! Expands a word's outline: braces, tildes, parameters and substitutions.

use std::borrow::Cow;
use std::sync::Arc;

use brush_parser::word::{Parameter, SpecialParameter};
use toolgate_domain::shell::{Names, Shell, Uncertainty, Word};
use toolgate_domain::wildcard::HOLE;

use super::braces;
use super::fields::{Part, PartKind, joined};
use crate::analysis::shell::interpreter::Interpreter;
use crate::analysis::shell::reasons;
use crate::analysis::shell::state::{AbstractState, Stream, Value};
use crate::analysis::shell::syntax::{MARK, Piece, name_length};

/// The path that a process substitution turns into.
pub(crate) const PROCESS_PATH: &str = "/dev/fd/63";

/// How the text that is being expanded is quoted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Quoting {
    Bare,
    /// The word of an unquoted `${x:-word}`, whose plain text is split too.
    Nested,
    Double,
}

impl Quoting {
    /// The result of an expansion as a part of a word. It is split into fields unless it is quoted.
    pub(crate) fn result(self, word: Word) -> Part {
        Part { word, kind: if self == Self::Double { PartKind::Quoted } else { PartKind::Split } }
    }

    fn text(self, text: &str) -> Part {
        match self {
            Self::Bare => Part { word: Word::known(text), kind: PartKind::Typed },
            _ => self.result(Word::known(text)),
        }
    }
}

impl Interpreter<'_> {
    /// Expands one word of a command, and appends the resulting arguments to `out`.
    pub(crate) fn expand(&mut self, outline: &str, state: &mut AbstractState, out: &mut Vec<Word>) {
        if !self.budget.spend_text(outline.len()) {
            return;
        }
        if !outline.bytes().any(|byte| matches!(byte, 1 | b'$' | b'~' | b'{' | b'*' | b'?' | b'['))
            && !outline.starts_with('=')
        {
            return out.push(Word::known(outline));
        }
        let alternatives = self.expand_braces(outline);
        let whole = alternatives.is_none().then_some(outline);
        for alternative in alternatives.iter().flatten().map(String::as_str).chain(whole) {
            let mut parts = Vec::new();
            // Bash expands the tildes of any word that looks like an assignment, unless braces made it.
            match value_start(alternative).filter(|_| alternative == outline && self.is_bash()) {
                Some(at) => self.assignment_parts(outline, at, state, &mut parts),
                None => self.word_parts(alternative, Quoting::Bare, state, &mut parts),
            }
            self.check_word_start(outline, &parts);
            self.fields(parts, state, out);
        }
    }

    /// The outlines that the braces in `outline` expand to. `None` if it has none, or exceeds a limit.
    pub(crate) fn expand_braces(&mut self, outline: &str) -> Option<Vec<String>> {
        (outline.contains('{') && self.shell() != Shell::Dash).then_some(())?;
        braces::expand(outline, &mut self.budget).inspect(|alternatives| self.check_braces(outline, alternatives))
    }

    /// Expands a word where nothing is split or globbed.
    pub(crate) fn expand_text(&mut self, outline: &str, state: &mut AbstractState) -> Word {
        let mut parts = Vec::new();
        self.word_parts(outline, Quoting::Bare, state, &mut parts);
        joined(parts)
    }

    /// Expands an assignment whose value starts at `start`.
    pub(crate) fn expand_assignment(&mut self, outline: &str, start: usize, state: &mut AbstractState) -> Word {
        let mut parts = Vec::new();
        self.check_assigned_value(&outline[start..]);
        self.assignment_parts(outline, start, state, &mut parts);
        joined(parts)
    }

    /// Expands text that bash reads a second time, such as a prompt.
    pub(crate) fn expand_again(&mut self, text: &str, state: &mut AbstractState) -> Word {
        let mut parts = Vec::new();
        match self.pieces.outline(text, &mut self.budget) {
            Some(outline) => self.parts(&outline, Quoting::Double, state, &mut parts),
            None => parts.push(self.unreadable(text, Quoting::Double)),
        }
        joined(parts)
    }

    /// A prompt is expanded after its octal escapes are decoded.
    pub(crate) fn expand_prompt(&mut self, prompt: &Word, state: &mut AbstractState) {
        let has_octal = prompt.text.split('\\').skip(1).any(|after| after.starts_with(|it: char| it.is_ascii_digit()));
        if prompt.uncertainty > Uncertainty::Number || has_octal {
            self.findings.unknown(&prompt.text, reasons::PROMPT);
        }
        self.expand_again(&prompt.text, state);
    }

    fn assignment_parts(&mut self, outline: &str, start: usize, state: &mut AbstractState, out: &mut Vec<Part>) {
        if !outline.contains('~') {
            return self.parts(outline, Quoting::Bare, state, out);
        }
        self.parts(&outline[..start], Quoting::Bare, state, out);
        for (at, item) in outline[start..].split(':').enumerate() {
            out.extend((at > 0).then(|| Quoting::Bare.text(":")));
            self.word_parts(item, Quoting::Bare, state, out);
        }
    }

    /// As [`parts`](Self::parts), for text that may start with a tilde.
    pub(crate) fn word_parts(
        &mut self,
        outline: &str,
        quoting: Quoting,
        state: &mut AbstractState,
        out: &mut Vec<Part>,
    ) {
        let tilde = outline.strip_prefix('~').filter(|_| quoting != Quoting::Double);
        let tilde = tilde.map(|rest| rest.split_at(rest.find(['/', ':']).unwrap_or(rest.len())));
        let Some((user, rest)) = tilde.filter(|(user, _)| !user.contains([MARK, '$', '*', '?', '['])) else {
            return self.parts(outline, quoting, state, out);
        };
        let home = &self.context.places.home;
        let value = match user {
            // Other shells take the colon as a part of the name, and zsh looks for a variable of that name first.
            _ if !self.is_bash() && (rest.starts_with(':') || state.env.variables.contains_key(user)) => Value::Unknown,
            "+" | "-" if !self.is_bash() => Value::Unknown,
            "" => self.value("HOME", state),
            "+" => self.value("PWD", state),
            "-" => self.value("OLDPWD", state),
            _ if home.ends_with(user) => home.to_str().map_or(Value::Unknown, Value::known),
            _ => Value::Unknown,
        };
        let value = if value == Value::Unset { Value::Unknown } else { value };
        out.push(Quoting::Double.result(Word::clone(&value.word())));
        self.parts(rest, quoting, state, out);
    }

    fn parts(&mut self, outline: &str, quoting: Quoting, state: &mut AbstractState, out: &mut Vec<Part>) {
        let mut rest = outline;
        while !rest.is_empty() {
            let before = out.len();
            let (text, special) = rest.split_at(rest.find([MARK, '$']).unwrap_or(rest.len()));
            let piece = self.pieces.take(special);
            // The `?`, `*`, `+`, `@` or `!` before an extended glob belongs to that glob.
            let is_group = piece.as_ref().is_some_and(|(piece, _)| matches!(**piece, Piece::Group(_)));
            let text = text.strip_suffix(['?', '*', '+', '@', '!']).filter(|_| is_group).unwrap_or(text);
            out.extend((!text.is_empty()).then(|| quoting.text(text)));
            rest = if let Some((piece, after)) = piece {
                self.piece(&piece, &special[..special.len() - after.len()], quoting, state, out);
                after
            } else if let Some((parameter, after)) = special.strip_prefix('$').and_then(plain_parameter) {
                self.check_bare_parameter(special, special.len() - after.len());
                self.plain_parameter(&parameter, quoting, state, out);
                after
            } else {
                self.check_bare_parameter(special, special.len().min(1));
                out.extend(special.get(..1).map(|dollar| quoting.text(dollar)));
                special.get(1..).unwrap_or_default()
            };
            let made = &out[before..];
            if !self.budget.spend(made.len() / 2)
                || !self.budget.spend_text(made.iter().map(|it| it.word.text.len()).sum())
            {
                return;
            }
        }
    }

    fn piece(&mut self, piece: &Piece, mark: &str, quoting: Quoting, state: &mut AbstractState, out: &mut Vec<Part>) {
        match piece {
            Piece::Quoted(text) => {
                let uncertainty = if text.contains(HOLE) { Uncertainty::Text } else { Uncertainty::None };
                out.push(Quoting::Double.result(Word { uncertainty, ..Word::known(text) }));
            }
            Piece::Double(inside) => self.parts(inside, Quoting::Double, state, out),
            Piece::Parameter(expression) => {
                self.check_parameter(expression, mark);
                if self.budget.enter() {
                    self.parameter(expression, quoting, state, out);
                    self.budget.leave();
                }
            }
            Piece::Arithmetic(expression) => {
                self.evaluate_outline(expression, state);
                out.push(quoting.result(Word::unknown(Uncertainty::Number)));
            }
            Piece::Command(program) => {
                let start = out.len();
                push_printed(self.substitute(program, state), quoting, out);
                out[start..]
                    .iter_mut()
                    .filter(|it| it.kind == PartKind::Split)
                    .for_each(|it| it.kind = PartKind::Output);
            }
            Piece::Process(program) => {
                self.substitute(program, &AbstractState { input: Stream::Unknown, ..state.clone() });
                out.push(Quoting::Double.result(Word::known(PROCESS_PATH)));
            }
            Piece::Group(inside) => {
                if self.budget.enter() {
                    self.expand_text(inside, state);
                    self.budget.leave();
                }
                out.push(quoting.result(Word::unknown(Uncertainty::Text)));
            }
            Piece::Unreadable => {
                let typed = self.typed(mark);
                out.push(self.unreadable(&typed, quoting));
            }
        }
    }

    /// An outline as it was typed.
    pub(crate) fn typed<'o>(&mut self, outline: &'o str) -> Cow<'o, str> {
        let typed = self.pieces.typed(outline);
        self.budget.spend(typed.len() / 256);
        typed
    }

    fn unreadable(&mut self, typed: &str, quoting: Quoting) -> Part {
        self.findings.unknown(typed, reasons::UNCERTAIN_SYNTAX);
        self.expansion.may_abort = true;
        quoting.result(Word::unknown(Uncertainty::Text))
    }
}

fn push_printed(stream: Stream, quoting: Quoting, out: &mut Vec<Part>) {
    match stream {
        Stream::Unknown | Stream::Piped => out.push(quoting.result(Word::unknown(Uncertainty::Text))),
        Stream::Text(word) => out.push(quoting.result(Word::clone(&word))),
        Stream::Lines(lines) if let Some(names) = any_of(&lines) => {
            out.push(quoting.result(Word { names: Some(Arc::new(names)), ..Word::unknown(Uncertainty::Words) }));
        }
        Stream::Lines(lines) if lines.len() > 1 && quoting == Quoting::Double => {
            push_printed(Stream::Unknown, quoting, out)
        }
        Stream::Lines(lines) => {
            for (at, line) in lines.iter().enumerate() {
                out.extend((at > 0).then(|| Part { word: Word::known("\n"), kind: PartKind::Gap }));
                out.push(quoting.result(line.clone()));
            }
        }
    }
}

/// Combines several lists of file names into one. `None` unless each line is exactly such a list.
fn any_of(lines: &[Word]) -> Option<Names> {
    let listings =
        lines.iter().map(|line| line.names.clone().filter(|it| line.text.len() == 1 && it.others.is_empty()));
    let mut others = listings.collect::<Option<Vec<_>>>()?;
    let last = others.pop().filter(|_| !others.is_empty())?;
    Some(Names { others, ..Names::clone(&last) })
}

/// The parameter that follows a `$` without braces, and the text after it.
fn plain_parameter(text: &str) -> Option<(Parameter, &str)> {
    let length = name_length(text);
    if length > 0 {
        return Some((Parameter::Named(text[..length].to_owned()), &text[length..]));
    }
    let special = match *text.as_bytes().first()? {
        digit @ b'1'..=b'9' => return Some((Parameter::Positional((digit - b'0').into()), &text[1..])),
        b'0' => SpecialParameter::ShellName,
        b'@' => SpecialParameter::AllPositionalParameters { concatenate: false },
        b'*' => SpecialParameter::AllPositionalParameters { concatenate: true },
        b'#' => SpecialParameter::PositionalParameterCount,
        b'?' => SpecialParameter::LastExitStatus,
        b'!' => SpecialParameter::LastBackgroundProcessId,
        b'$' => SpecialParameter::ProcessId,
        b'-' => SpecialParameter::CurrentOptionFlags,
        _ => return None,
    };
    Some((Parameter::Special(special), &text[1..]))
}

/// Where the value starts, if `outline` looks like `name=value`.
pub(crate) fn value_start(outline: &str) -> Option<usize> {
    let name = name_length(outline);
    let rest = &outline[name..];
    let value = rest.strip_prefix('+').unwrap_or(rest).strip_prefix('=').filter(|_| name > 0)?;
    Some(outline.len() - value.len())
}
