//! Which commands and tools may be allowed with any arguments.

use std::cell::OnceCell;

use crate::shell::{Argument, ArgumentKind, Remembered, ShellCommand};
use crate::{AccessIntent, CodePrefix, Finding, Grant, ProgramCatalog, ToolCallContext, surface, wildcard};

/// A word that no pattern names, so only a wildcard matches it.
const ANYTHING: &str = "\u{1}";

/// Why a wildcard would allow much more than the call that it was made for.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum TooWide {
    /// It takes in this command, which runs any code or cannot be undone.
    #[error("it would also allow `{0}`")]
    Allows(String),
    /// Its program can upload.
    #[error("it would allow sending anything to any host")]
    SendsData,
    /// Its words say that it destroys something or runs what follows.
    #[error("it would also allow destructive commands or arbitrary code")]
    RiskyVerb,
    /// The name of the tool says so.
    #[error("by its name, this tool runs code or does what cannot be undone")]
    RiskyTool,
}

/// Judges patterns for commands and tools by the catalogue of programs.
pub struct Breadth<'a> {
    programs: &'a dyn ProgramCatalog,
    code_prefixes: OnceCell<Vec<CodePrefix>>,
}

impl<'a> Breadth<'a> {
    /// It reads nothing from `programs` until it is asked.
    pub fn new(programs: &'a dyn ProgramCatalog) -> Self {
        Self { programs, code_prefixes: OnceCell::new() }
    }

    /// Why an allow for `pattern` on `surface` is too wide, if it is. For paths, see [`FolderBreadth`](super::FolderBreadth).
    pub fn objection(&self, surface: &str, pattern: &str) -> Option<TooWide> {
        let tool = match surface {
            surface::BASH => return self.command_objection(pattern),
            surface::MCP => pattern,
            _ if pattern == "*" && !surface::ALL.contains(&surface) => surface,
            _ => return None,
        };
        let verb = self.programs.verb(tool);
        (verb.destroys || verb.runs_code).then_some(TooWide::RiskyTool)
    }

    fn command_objection(&self, pattern: &str) -> Option<TooWide> {
        if let Some(command) = self.arbitrary_code(pattern) {
            return Some(TooWide::Allows(command));
        }
        let prefix = pattern.strip_suffix(" *").filter(|prefix| !prefix.trim().is_empty())?;
        if let Some(command) = self.programs.destructive_form(prefix) {
            return Some(TooWide::Allows(command));
        }
        if prefix.split(' ').any(|word| self.programs.sends_data(word)) {
            return Some(TooWide::SendsData);
        }
        let last = prefix.rsplit(' ').next().unwrap_or_default();
        (self.programs.verb(prefix).destroys || self.programs.verb(last).runs_rest).then_some(TooWide::RiskyVerb)
    }

    /// A command that `pattern` allows and that can run any code, such as `uv run python -c …` for `uv run python *`.
    pub fn arbitrary_code(&self, pattern: &str) -> Option<String> {
        let pattern = with_plain_program(pattern);
        let prefixes = self.code_prefixes.get_or_init(|| self.programs.code_prefixes());
        // Most prefixes differ from the pattern in their first letter.
        let prefixes = prefixes
            .iter()
            .filter(|it| pattern.starts_with(['*', '?']) || it.text.bytes().next() == pattern.bytes().next());
        if let Some(open) = prefixes.clone().find(|it| wildcard::matches(&pattern, &format!("{} {ANYTHING}", it.text)))
        {
            return Some(format!("{} …", open.text));
        }
        let runners = prefixes.filter(|prefix| prefix.runs_command);
        let inner = runners.filter_map(|it| Some((&it.text, pattern.strip_prefix(&it.text)?.strip_prefix(' ')?)));
        let (runner, inner) = inner.max_by_key(|(runner, _)| runner.len())?;
        Some(format!("{runner} {}", self.arbitrary_code(inner)?))
    }

    /// The first words of `command` after which anything may be allowed, or `None` if no such prefix is safe.
    pub fn prefix_for(&self, command: &ShellCommand) -> Option<Vec<String>> {
        let words = self.words_through_action(command)?;
        self.command_objection(&format!("{} *", words.join(" "))).is_none().then_some(words)
    }

    /// The shortest prefix of `command` that says what it does, whether or not that is safe.
    ///
    /// For a program that the catalogue lacks, an approval would remember one word, as in `cloud vm *`. That names a
    /// group, in which `delete` is as good as `list`, so the prefix runs on to the action: `cloud vm list *`.
    pub fn words_through_action(&self, command: &ShellCommand) -> Option<Vec<String>> {
        let Remembered::Prefix(remembered) = command.remembered else { return None };
        let arguments: Vec<_> = command.plain_arguments().collect();
        // `tool run …` of an unknown tool may run any command.
        if arguments.first().is_some_and(|it| it.word.text == "run" && it.kind != ArgumentKind::Subcommand) {
            return None;
        }
        let is_name = |argument: &Argument| {
            let text = &argument.word.text;
            text.starts_with(char::is_alphabetic)
                && text.chars().all(|it| it.is_alphanumeric() || "-_:".contains(it))
                && argument.kind != ArgumentKind::OptionValue
                && (argument.file.is_none() || remembered > 0)
        };
        let verb_at = |at: usize| {
            if is_name(arguments[at]) { self.programs.verb(&arguments[at].word.text) } else { Default::default() }
        };
        // `logs` is the action in `cloud logs`, and a group in `cloud logs delete`.
        let is_group = |at: usize| {
            verb_at(at).may_be_group
                && arguments[at].kind != ArgumentKind::Subcommand
                && arguments.get(at + 1).is_some_and(|next| is_name(next))
        };
        let places = 0..arguments.len();
        let after_group = || places.clone().find(|&at| is_group(at)).map(|at| at + 1);
        let action = places.clone().find(|&at| verb_at(at).is_action && !is_group(at)).or_else(after_group);
        let count = action.map_or(remembered, |at| remembered.max(at + 1));
        let kept = arguments.iter().take(count).map(|argument| argument.word.literal());
        std::iter::once(Some(command.allowed_name())).chain(kept).map(|word| word.map(str::to_owned)).collect()
    }

    /// Whether a prefix of `count` arguments stops short of something risky in `command`, as `cloud vm *` does in
    /// `cloud vm delete`.
    pub fn is_risky_beyond(&self, command: &ShellCommand, count: usize) -> bool {
        let Some(words) = self.words_through_action(command) else { return true };
        let action = words.iter().skip(1 + count).next_back().map(|word| self.programs.verb(word));
        action.is_some_and(|verb| verb.destroys || verb.runs_rest)
    }

    /// Narrows what a lasting yes to `ask` would cover until it passes the test, at worst to exactly this call.
    pub fn narrow(&self, ask: &mut Finding, call: &ToolCallContext) {
        let narrower = match (&ask.about.grant, &ask.about.intent) {
            (Some(Grant::CommandPrefix(_)), AccessIntent::Command(command)) => {
                self.prefix_for(command).map(Grant::CommandPrefix).or_else(|| Grant::for_exact_command(command, call))
            }
            (Some(Grant::Value { surface, value }), _) if self.objection(surface, value).is_some() => None,
            _ => return,
        };
        ask.about.grant = Some(narrower.unwrap_or_else(|| Grant::Call(call.as_exact())));
    }
}

/// The pattern without its program's folder and version: `python *` for `.venv/bin/python3.12 *`.
fn with_plain_program(pattern: &str) -> String {
    let (program, rest) = pattern.split_once(' ').unwrap_or((pattern, ""));
    let name = program.rsplit('/').next().filter(|name| !name.starts_with('*')).unwrap_or(program);
    let (stem, star) = name.strip_suffix('*').map_or((name, ""), |stem| (stem, "*"));
    let unversioned = stem.trim_end_matches(|character: char| character.is_ascii_digit() || character == '.');
    format!("{}{star} {rest}", if unversioned.is_empty() { stem } else { unversioned }).trim_end().to_owned()
}
