//! Makes the fields of one entry fit for the log: masked first, so that no cut leaves half a secret, and then cut.

use std::borrow::Cow;
use std::collections::HashSet;

use toolgate_domain::shell::{ArgumentKind, ShellCommand};

use super::secret_names::{is_secret_name, is_value_label};
use super::secrets::{MASK, mask};

/// The most files, paths or arguments of one call that are kept.
const MAX_ITEMS: usize = 256;

/// Redacts one call, and remembers what that cost.
pub(super) struct Redaction {
    width: usize,
    /// Whether a secret was taken out of the call.
    pub(super) masked: bool,
    /// Whether some of the call was left out.
    pub(super) cut: bool,
    /// The call's fields once masked.
    shown: String,
}

impl Redaction {
    pub(super) fn new(width: usize) -> Self {
        Self { width, masked: false, cut: false, shown: String::new() }
    }

    /// A field of the call.
    pub(super) fn field(&mut self, text: &str) -> String {
        let masked = self.place(text);
        let (kept, is_cut) = shorten(&masked, self.width);
        self.cut |= is_cut;
        kept
    }

    /// A folder or name that says where the call was made. The system bounds its length, so it is never cut.
    pub(super) fn place(&mut self, text: &str) -> String {
        let masked = mask(text);
        self.masked |= matches!(masked, Cow::Owned(_));
        self.shown.extend([&masked, " "]);
        masked.into_owned()
    }

    /// An argument of the call, which its name may give away as a secret. So may `subject`, what the call names.
    pub(super) fn argument(&mut self, name: &str, text: &str, subject: Option<&str>) -> String {
        let is_secret = is_secret_name(name) || (is_value_label(name) && subject.is_some_and(is_secret_name));
        if is_secret && !text.is_empty() {
            self.masked = true;
            return MASK.to_owned();
        }
        self.field(text)
    }

    /// Keeps a command's program and subcommand readable in the remarks, even if a mask covers them in the line.
    pub(super) fn reveal(&mut self, command: &ShellCommand) {
        let subcommand = command.arguments.iter().find(|argument| argument.kind == ArgumentKind::Subcommand);
        let names = [command.program.as_str()].into_iter().chain(subcommand.map(|it| it.word.text.as_str()));
        // One that comes from a variable could be its secret.
        for name in names.filter(|name| self.masked && command.typed.contains(name)) {
            self.shown.extend([name, " "]);
        }
    }

    /// A list of the call, each item redacted by `redact`.
    pub(super) fn list<I: ExactSizeIterator, T, C: FromIterator<T>>(
        &mut self,
        items: I,
        mut redact: impl FnMut(&mut Self, I::Item) -> T,
    ) -> C {
        self.cut |= items.len() > MAX_ITEMS;
        items.take(MAX_ITEMS).map(|item| redact(self, item)).collect()
    }

    /// Fields of the call.
    pub(super) fn fields(&mut self, texts: &[String]) -> Vec<String> {
        self.list(texts.iter(), |redaction, text| redaction.field(text))
    }

    /// What redacts the entry's other fields, once all of the call has been seen.
    pub(super) fn remarks(&self) -> Remarks<'_> {
        let words = self.shown.split(|character: char| !character.is_alphanumeric());
        Remarks { width: self.width, shown: self.masked.then(|| words.collect()) }
    }
}

/// Redacts what is said about a call.
pub(super) struct Remarks<'r> {
    width: usize,
    /// If the call held a secret, its other words.
    shown: Option<HashSet<&'r str>>,
}

impl Remarks<'_> {
    /// Text that does not come from the call, such as a rule.
    pub(super) fn text(&self, text: &str) -> String {
        shorten(&mask(text), self.width).0
    }

    /// Text that was worked out from the call. Expansion and quote removal take a secret away from the name that gave
    /// it away, so after a call with a secret only the words that the log shows anyway are kept.
    pub(super) fn derived(&self, text: &str) -> String {
        let Some(shown) = &self.shown else { return self.text(text) };
        let mut kept = String::new();
        // Where the last mask ends, while only punctuation has followed it.
        let mut mask_end = None;
        for piece in mask(text).replace(MASK, "\0").split_inclusive(|character: char| !character.is_alphanumeric()) {
            let word = piece.trim_end_matches(|character: char| !character.is_alphanumeric());
            if word.is_empty() || shown.contains(word) {
                mask_end = mask_end.filter(|_| word.is_empty());
                kept.push_str(piece);
            } else {
                match mask_end {
                    Some(end) => kept.truncate(end),
                    None => kept.push('\0'),
                }
                mask_end = Some(kept.len());
                kept.push_str(&piece[word.len()..]);
            }
        }
        shorten(&kept.replace('\0', MASK), self.width).0
    }
}

fn shorten(text: &str, width: usize) -> (String, bool) {
    match Some(text).filter(|text| text.len() > width).and_then(|text| text.char_indices().nth(width)) {
        Some((end, _)) => (format!("{}…", &text[..end]), true),
        None => (text.to_owned(), false),
    }
}
