//! The spellings of a command that patterns are matched against, each built on first need.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::path::Path;

use super::path_resolver::PathResolver;
use crate::shell::{Argument, ArgumentKind, ShellCommand};
use crate::{below, normalise};

pub(super) struct CommandText<'c> {
    pub(super) command: &'c ShellCommand,
    pub(super) home: &'c str,
    root: &'c Path,
    base_name: &'c str,
    is_literal: bool,
    for_allows: OnceCell<Vec<String>>,
    for_restrictions: OnceCell<Vec<String>>,
}

impl<'c> CommandText<'c> {
    pub(super) fn new(command: &'c ShellCommand, paths: &'c PathResolver) -> Self {
        Self::in_folders(command, paths.home_text(), paths.project_root())
    }

    pub(super) fn in_folders(command: &'c ShellCommand, home: &'c str, root: &'c Path) -> Self {
        let (base_name, is_literal) = (command.base_name(), command.is_literal());
        Self {
            command,
            home,
            root,
            base_name,
            is_literal,
            for_allows: OnceCell::new(),
            for_restrictions: OnceCell::new(),
        }
    }

    /// A quick test that rules most patterns out: whether the command has the pattern's first two words, as far as
    /// those are plain text.
    pub(super) fn could_be_named(&self, pattern: &str) -> bool {
        let ShellCommand { program, typed, arguments, .. } = self.command;
        let (name, rest) = split_plain(pattern.as_bytes());
        if pattern.is_empty() || ![program, self.base_name, typed].iter().any(|text| starts_with(text, name)) {
            return false;
        }
        match rest.strip_prefix(b" ").map(split_plain) {
            Some((word @ [b'a'..=b'z', ..], [] | [b' ', ..])) if self.is_literal && !name.is_empty() => {
                arguments.iter().any(|argument| argument.file.is_some() || starts_with(&argument.word.text, word))
            }
            _ => true,
        }
    }

    /// What an allow sees: the program as written or by its allowed name, with or without harmless global options.
    pub(super) fn for_allows(&self) -> impl Iterator<Item = &str> {
        let texts = || self.spell(self.command.allowed_name(), |kind| kind == ArgumentKind::HarmlessGlobal);
        self.for_allows.get_or_init(texts).iter().map(String::as_str)
    }

    /// What a restriction sees: the program as written or by its base name, with or without any global option.
    pub(super) fn for_restrictions(&self) -> impl Iterator<Item = &str> {
        let is_global = |kind| matches!(kind, ArgumentKind::HarmlessGlobal | ArgumentKind::Global);
        self.for_restrictions.get_or_init(|| self.spell(self.base_name, is_global)).iter().map(String::as_str)
    }

    /// A file of the project as it is named from the root, if the argument names it otherwise.
    pub(super) fn named_from_root(&self, argument: &Argument) -> Option<String> {
        let path = normalise(&argument.file.as_ref()?.path);
        let name = below(&path, self.root)?.to_str()?;
        Some(if name.is_empty() { "." } else { name }).filter(|it| *it != argument.word.text).map(str::to_owned)
    }

    fn spell(&self, name: &str, skips: impl Fn(ArgumentKind) -> bool) -> Vec<String> {
        let ShellCommand { program, arguments, .. } = self.command;
        let mut texts = vec![join(program, arguments.iter())];
        if name != program {
            texts.push(join(name, arguments.iter()));
        }
        if arguments.iter().any(|argument| skips(argument.kind)) {
            texts.push(join(name, arguments.iter().filter(|argument| !skips(argument.kind))));
        }
        texts
    }
}

/// Splits `pattern` after its leading lower-case letters, digits and hyphens.
fn split_plain(pattern: &[u8]) -> (&[u8], &[u8]) {
    pattern.split_at(pattern.iter().take_while(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-')).count())
}

/// The first byte nearly always differs, and comparing it alone saves a call.
fn starts_with(text: &str, start: &[u8]) -> bool {
    start.first().is_none_or(|first| text.as_bytes().first() == Some(first) && text.as_bytes().starts_with(start))
}

fn join<'c>(program: &str, arguments: impl Iterator<Item = &'c Argument> + Clone) -> String {
    let length = arguments.clone().map(|argument| 1 + argument.word.text.len()).sum::<usize>();
    arguments.fold(String::with_capacity(program.len() + length) + program, |text, argument| {
        text + " " + &argument.word.text
    })
}

pub(super) fn is_option(token: &str) -> bool {
    token.starts_with('-') && token != "-" && token != "--"
}

/// Replaces `~` or `$HOME` at the start of each word of a pattern, as the shell has done in the command.
pub(super) fn expand_home<'p>(pattern: &'p str, home: &str) -> Cow<'p, str> {
    if !pattern.contains(['~', '$']) {
        return pattern.into();
    }
    let expand = |word: &str| match word.split_at(word.find('/').unwrap_or(word.len())) {
        ("~" | "$HOME" | "${HOME}", rest) => format!("{home}{rest}"),
        _ => word.to_owned(),
    };
    pattern.split(' ').map(expand).collect::<Vec<_>>().join(" ").into()
}
