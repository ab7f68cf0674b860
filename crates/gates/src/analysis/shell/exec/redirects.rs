//! Redirects and here-documents.

use std::rc::Rc;

use brush_parser::ast::{IoFileRedirectKind as Kind, IoFileRedirectTarget as To, IoRedirect};
use toolgate_domain::shell::{Shell, Uncertainty, Word};
use toolgate_domain::{Direction, EntryKind};

use super::files::absolute;
use crate::analysis::shell::interpreter::Interpreter;
use crate::analysis::shell::reasons;
use crate::analysis::shell::state::{AbstractState, Status, Stream};
use crate::analysis::shell::syntax::Piece;
use crate::analysis::shell::{Cause, Usage};

/// What a command's redirects have done so far.
#[derive(Default)]
struct Opened {
    input: Option<Stream>,
    /// Whether one may fail, so that the command does not run.
    may_fail: bool,
    /// Whether standard output may get something other than what the command prints.
    may_change_output: bool,
}

impl Interpreter<'_> {
    pub(crate) fn redirected<'t>(
        &mut self,
        redirects: impl Iterator<Item = &'t IoRedirect>,
        mut state: AbstractState,
        step: impl FnOnce(&mut Self, AbstractState) -> Vec<AbstractState>,
    ) -> Vec<AbstractState> {
        let mut opened = Opened::default();
        for redirect in redirects {
            let (had_input, is_piped) = (opened.input.take(), state.input != Stream::Unknown);
            self.redirect(redirect, &mut opened, &mut state);
            // zsh feeds a command all of its inputs, one after the other.
            if self.shell() == Shell::Zsh && opened.input.is_some() && (had_input.is_some() || is_piped) {
                opened.input = Some(Stream::Unknown);
            }
            opened.input = opened.input.take().or(had_input);
        }
        let failed = opened.may_fail.then(|| state.clone().with_status(Status::Failure));
        let outer = opened.input.map(|input| std::mem::replace(&mut state.input, input));
        let earlier = self.printed.len();
        let mut states = step(self, state);
        if opened.may_change_output {
            let exact = self.printed.iter_mut().skip(earlier).filter(|it| matches!(it, Stream::Text(_)));
            exact.for_each(|stream| *stream = Stream::Unknown);
        }
        if let Some(outer) = outer {
            let input = if self.changes.has_reopened_streams { Stream::Unknown } else { outer };
            states.iter_mut().for_each(|state| state.input = input.clone());
        }
        states.extend(failed);
        states
    }

    fn is_plain_file(&self, path: &Word, state: &AbstractState) -> bool {
        let path = path.literal().and_then(|path| absolute(path, &state.env.folder));
        path.is_some_and(|path| self.context.disk.kind(&path) == Ok(Some(EntryKind::File)))
    }

    fn redirect(&mut self, redirect: &IoRedirect, opened: &mut Opened, state: &mut AbstractState) {
        let (descriptor, kind, target) = match redirect {
            IoRedirect::File(descriptor, kind, To::Filename(target) | To::Duplicate(target)) => {
                (*descriptor, kind, target)
            }
            IoRedirect::OutputAndError(target, _) => (None, &Kind::Write, target),
            IoRedirect::HereString(descriptor, text) => {
                let text = self.expand_text(&text.value, state);
                if descriptor.unwrap_or(0) == 0 {
                    let is_listing = text.names.is_some() && text.text.len() == 1;
                    opened.input =
                        Some(if is_listing { Stream::Lines([text].into()) } else { Stream::Text(Rc::new(text)) });
                }
                return;
            }
            // The parser adds this for `|&`.
            IoRedirect::File(Some(2), _, To::Fd(_)) => return,
            // The scanner has rewritten these, so the parser never produces them.
            IoRedirect::File(..) | IoRedirect::HereDocument(..) => {
                return self.findings.unknown(&redirect.to_string(), reasons::NOT_PARSED);
            }
        };
        let is_reading = matches!(kind, Kind::Read | Kind::ReadAndWrite | Kind::DuplicateInput);
        let descriptor = descriptor.unwrap_or(if is_reading { 0 } else { 1 });
        let typed = self.typed(&target.value);
        if descriptor == 0 {
            if let Some((piece, "")) = self.pieces.take(&target.value).filter(|_| typed.starts_with('<'))
                && let Piece::Process(program) = &*piece
            {
                let printed = self.substitute(program, &AbstractState { input: Stream::Unknown, ..state.clone() });
                opened.input = Some(if let Stream::Text(_) = printed { Stream::Piped } else { printed });
                return;
            }
            opened.input = Some(Stream::Unknown);
        }
        let direction = match kind {
            // `/dev/stdout` would open such a file again, for writing.
            Kind::Read if matches!(descriptor, 1 | 2 | 63) => Direction::Both,
            Kind::Read => Direction::Read,
            Kind::ReadAndWrite => Direction::Both,
            _ => Direction::Write,
        };
        let mut paths = Vec::new();
        self.expand(&target.value, state, &mut paths);
        if matches!(self.shell(), Shell::Dash | Shell::Ksh) && !paths.iter().map(|it| &*it.text).eq([&*typed]) {
            // These shells neither split nor glob it.
            paths.push(self.expand_text(&target.value, &mut state.clone()));
            paths.dedup();
        }
        opened.may_change_output |= descriptor != 2 || !paths.iter().all(|path| path.text == "/dev/null");
        opened.may_fail |= !matches!(paths.as_slice(), [only] if matches!(only.text.as_str(), "/dev/null" | "1" | "2"));
        if descriptor == 0
            && matches!(kind, Kind::Read)
            && paths.first().is_some_and(|path| self.is_plain_file(path, state))
        {
            opened.input = Some(Stream::Piped);
        }
        for path in &paths {
            let is_copy = match kind {
                Kind::DuplicateInput => true,
                Kind::DuplicateOutput if self.shell() == Shell::Zsh => {
                    path.text == "-" || (is_descriptor(path) && !path.text.contains('-'))
                }
                Kind::DuplicateOutput => descriptor != 1 || is_descriptor(path),
                _ => false,
            };
            if !is_copy && matches!(kind, Kind::DuplicateOutput) && may_expand(path) {
                self.findings.unknown(&typed, reasons::EXPANDED_TWICE);
            }
            if !is_copy {
                opened.may_fail |= path.text != "/dev/null";
                self.record_access(path, &typed, Usage::Content(direction), Cause::Redirect, state);
            }
        }
    }
}

fn may_expand(word: &Word) -> bool {
    word.uncertainty > Uncertainty::Number
        || word.text.contains(['$', '`', '\\', '\'', '"', '*', '?', '[', '{', '(', '~'])
}

fn is_descriptor(word: &Word) -> bool {
    let number = word.text.strip_suffix('-').unwrap_or(&word.text);
    word.uncertainty <= Uncertainty::Number && number.bytes().all(|byte| byte == 0 || byte.is_ascii_digit())
}
