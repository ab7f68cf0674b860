//! Prepares the fields of one log entry. Each is masked first and shortened afterwards, because shortening could cut
//! off the word that gives a secret away.

use std::borrow::Cow;

use toolgate_domain::ToolCall;
use toolgate_domain::shell::{ArgumentKind, ShellCommand};
use toolgate_domain::text::truncate;

use super::derived::Secrets;
use super::secret_signs::{Next, names_secret};
use super::secrets::{MASK, mask, mask_random, mask_value, speaks_of_secret};

/// The most files, paths or arguments of one call that are kept.
const MAX_ITEMS: usize = 256;

/// Redacts the fields of one call, and records whether anything was lost.
pub(super) struct Redaction {
    width: usize,
    /// Whether the tool's name or any of its arguments speaks of a secret. Any other argument may then hold it.
    arguments_speak: bool,
    /// Whether a secret was taken out of the call.
    pub(super) masked: bool,
    /// Whether some of the call was left out for its length.
    pub(super) cut: bool,
    /// All the text of the call that is left after masking.
    shown: String,
}

impl Redaction {
    pub(super) fn new(call: &ToolCall, width: usize) -> Self {
        let speaks = |(name, value): (&String, &Option<String>)| {
            names_secret(name, Next::Value) || value.as_deref().is_some_and(speaks_of_secret)
        };
        let arguments_speak = names_secret(&call.tool, Next::Argument) || call.arguments.iter().any(speaks);
        Self { width, arguments_speak, masked: false, cut: false, shown: String::new() }
    }

    /// Free text: a command line, a URL or a search pattern.
    pub(super) fn text(&mut self, text: &str) -> String {
        self.keep(mask(text))
    }

    /// A path, or the name of a tool, a skill or an agent.
    pub(super) fn name(&mut self, name: &str) -> String {
        self.keep(mask_random(name))
    }

    /// The project root or the working folder. The host supplies these and a replay needs them, so they stay whole.
    pub(super) fn folder(&mut self, folder: &str) -> String {
        self.shown.extend([folder, " "]);
        folder.to_owned()
    }

    /// The value of the tool's argument `name`, which is empty for a value found deeper in the input.
    pub(super) fn argument(&mut self, name: &str, value: &str) -> String {
        self.keep(match self.arguments_speak {
            true if !value.is_empty() && names_secret(name, Next::Value) => MASK.to_owned().into(),
            true => mask_value(value),
            false => mask(value),
        })
    }

    /// Shortens a field that has been through masking, where an owned text means that something was masked.
    fn keep(&mut self, masked: Cow<'_, str>) -> String {
        self.masked |= matches!(masked, Cow::Owned(_));
        self.shown.extend([&masked, " "]);
        let kept = truncate(&masked, self.width);
        self.cut |= matches!(kept, Cow::Owned(_));
        kept.into_owned()
    }

    /// Keeps a command's program and subcommand readable in the findings, even if they are masked in the command line.
    /// Otherwise an agent could hide what it ran by mentioning a password.
    pub(super) fn reveal(&mut self, command: &ShellCommand) {
        let subcommands = command.arguments.iter().filter(|argument| argument.kind == ArgumentKind::Subcommand);
        let names = [command.program.as_str()].into_iter().chain(subcommands.map(|it| it.word.text.as_str()).take(1));
        // A name that was not typed comes from a variable, which may be the secret. So may the tail of a password that
        // the shell takes for a command, as in `PASSWORD=ab&c9D`.
        let is_plain = |name: &&str| command.typed.contains(name) && name.bytes().all(|it| it.is_ascii_lowercase());
        for name in names.filter(|name| self.masked && is_plain(name)) {
            self.shown.extend([name, " "]);
        }
    }

    /// The first [`MAX_ITEMS`] of a list, each redacted by `redact`.
    pub(super) fn list<I: ExactSizeIterator, T, C: FromIterator<T>>(
        &mut self,
        items: I,
        mut redact: impl FnMut(&mut Self, I::Item) -> T,
    ) -> C {
        self.cut |= items.len() > MAX_ITEMS;
        items.take(MAX_ITEMS).map(|item| redact(self, item)).collect()
    }

    /// The redactor for the rest of the entry. Call it after every field of the call has been redacted.
    pub(super) fn for_findings(&self) -> FindingRedaction {
        FindingRedaction { width: self.width, secrets: Secrets::beyond(self.masked.then_some(&self.shown)) }
    }
}

/// Redacts what the entry says about its call: findings, rules and reasons.
pub(super) struct FindingRedaction {
    width: usize,
    secrets: Secrets,
}

impl FindingRedaction {
    /// Text from the policy, such as a rule or its reason.
    pub(super) fn rule(&self, text: &str) -> String {
        truncate(&mask_random(text), self.width).into_owned()
    }

    /// Text that a person or an authorizer wrote about the call.
    pub(super) fn comment(&self, text: &str) -> String {
        truncate(&mask(text), self.width).into_owned()
    }

    /// Text that the analysis worked out from the call.
    pub(super) fn derived(&self, text: &str) -> String {
        self.rule(&self.secrets.mask(text))
    }
}
