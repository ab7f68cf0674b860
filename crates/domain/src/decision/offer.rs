//! What a lasting yes to an ask would cover: the narrowest grant that is still useful the next time.

use super::{Check, OverridableBy};
use crate::shell::{Remembered, ShellCommand};
use crate::{AccessIntent, ExactCommand, Grant, PathIntent, PathTarget, ToolCallContext};

impl Grant {
    /// What to offer for a check, if it can be approved. `for_path` is the gate's offer for a path.
    pub fn offer(call: &ToolCallContext, intent: &AccessIntent, check: &Check, for_path: Option<Self>) -> Option<Self> {
        if check.asks.is_empty() {
            return None;
        }
        let level = check.overridable_by();
        // A yes to a preset's ask covers this one command or file, and never a prefix or a folder.
        let is_presets = level == OverridableBy::SpecificApproval;
        let narrow = match intent {
            _ if level == OverridableBy::ExactApproval => None,
            AccessIntent::Command(command) => Self::for_command(command, call, is_presets),
            AccessIntent::Path(PathIntent { target, direction, .. }) if is_presets => match target {
                PathTarget::Named(path) => Some(Self::File(path.resolved.clone(), *direction)),
                PathTarget::InTree(_) | PathTarget::Unknown => None,
            },
            AccessIntent::Path(_) => for_path,
            AccessIntent::Value { surface, values } => {
                values.first().map(|value| Self::Value { surface: surface.clone(), value: value.clone() })
            }
            AccessIntent::Bookkeeping(tool) => Some(Self::Value { surface: tool.clone(), value: "*".to_owned() }),
            AccessIntent::Url { host, .. } => {
                Some(Self::Value { surface: crate::surface::WEBFETCH.to_owned(), value: host.clone() })
            }
            _ => None,
        };
        Some(narrow.unwrap_or_else(|| Self::Call(call.as_exact())))
    }

    /// The grant for exactly the words of `command`, if they say what it will do.
    pub fn for_exact_command(command: &ShellCommand, call: &ToolCallContext) -> Option<Self> {
        Self::for_command(command, call, true)
    }

    fn for_command(command: &ShellCommand, call: &ToolCallContext, needs_all_words: bool) -> Option<Self> {
        match command.remembered {
            _ if command.hijacked_by.is_some() => None,
            Remembered::Prefix(count) if !needs_all_words => {
                let arguments = command.plain_arguments().take(count).map(|argument| argument.word.literal());
                let words = std::iter::once(Some(command.allowed_name())).chain(arguments);
                words.map(|word| word.map(str::to_owned)).collect::<Option<_>>().map(Self::CommandPrefix)
            }
            Remembered::Prefix(_) | Remembered::Words if command.is_literal() => Some(Self::Command(ExactCommand {
                words: command.words().map(str::to_owned).collect(),
                files: ExactCommand::files_of(command).collect(),
                folder: call.starting_folder(),
                entered: command.entered.clone(),
                digest: None,
            })),
            Remembered::Prefix(_) | Remembered::Words | Remembered::Line => None,
        }
    }
}
