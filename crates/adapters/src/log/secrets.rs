//! Takes secrets out of text, without parsing any language.
//!
//! There are two rules. A word that looks random is masked wherever it is. And if a text speaks of a secret anywhere,
//! every word in it is masked, except those that cannot be one: program names, options, variables, paths and a few
//! common subcommands. So in `T=abc; curl -H "Authorization: Bearer $T"` the header gives `abc` away, and nothing has
//! to understand how the value gets there.

use std::borrow::Cow;

use super::secret_signs::{Next, is_listed, is_secret_file, looks_random, names_secret, password_options, runs};

/// What stands in for a secret.
pub(super) const MASK: &str = "[masked]";

/// Besides white space, these end a word.
const SEPARATORS: &str = "\"'`;|&<>(){}[],=:@?\\";

/// Words that nobody chooses as a password, kept so that a masked command can still be recognised.
const COMMON_WORDS: &str = "* - add api apply auth build cat cd commit config configure create curl delete diff do done echo \
                            else env EOF exec export fi for get git grep if in install kv list log login logout ls pull \
                            push put rm run set show status sudo then update";

/// The endings by which a word is taken for a file's name.
const EXTENSIONS: &str = "c conf cpp crt cs css csv env go h html java js json jsonl jsx key kt lock log md mjs pem php \
                          py rb rs sh sql swift toml ts tsx txt xml yaml yml zip";

/// `text` without its secrets. It is borrowed if nothing was masked.
///
/// ```
/// use toolgate_adapters::log::mask;
///
/// assert_eq!(mask("API_KEY='a b' ./deploy --token=$TOKEN"), "API_KEY='[masked]' ./deploy --token=$TOKEN");
/// assert_eq!(mask("deploy x7Kq2mPz9RtB to staging"), "deploy [masked] to staging");
/// ```
pub fn mask(text: &str) -> Cow<'_, str> {
    if speaks_of_secret(text) {
        mask_words(text, |word| !word.is_program() && word.could_be_secret())
    } else {
        mask_random(text)
    }
}

/// Masks only random-looking words. This is for names, paths and rules, which may mention a secret but hold none.
pub(super) fn mask_random(text: &str) -> Cow<'_, str> {
    mask_words(text, |_| false)
}

/// Masks all that could be a secret in a value that is no command, when another part of the call mentions one.
pub(super) fn mask_value(text: &str) -> Cow<'_, str> {
    mask_words(text, |word| word.could_be_secret())
}

/// Whether anything in `text` suggests that a secret is near.
pub(super) fn speaks_of_secret(text: &str) -> bool {
    // The letters of the options that take a password, in the command so far.
    let mut letters = "";
    words(text).any(|word| {
        if word.gap.contains(['|', ';']) || word.gap.contains("&&") {
            letters = "";
        }
        let is_short_option = word.text.starts_with('-') && !word.text.starts_with("--");
        let takes_password = is_short_option && word.text.chars().take(5).any(|it| letters.contains(it));
        // With any program, `-p` after a user's name is a password.
        let names_user = matches!(word.text, "-u" | "-U" | "--user" | "--username" | "--proxy-user");
        let own_letters = password_options(word.text.rsplit('/').next().unwrap_or_default());
        letters = own_letters.or(Some("pP").filter(|_| names_user && letters.is_empty())).unwrap_or(letters);
        takes_password || word.names_secret() || word.is_in_credentials()
    })
}

/// Replaces each word that looks random or that `is_secret` picks. Masks that follow each other become one.
fn mask_words(text: &str, is_secret: impl Fn(&Word<'_>) -> bool) -> Cow<'_, str> {
    let mut masked = String::new();
    // Where the last mask ends in `text`.
    let mut copied = None;
    let mut is_about_git = false;
    for word in words(text) {
        is_about_git |= matches!(word.text, "git" | "gh");
        let follows_mask = copied == Some(word.start - word.gap.len()) && !word.gap.contains(['"', '\'']);
        // A password may hold punctuation, so a mask runs on to the next space, or to the host of a URL.
        let is_same_value = follows_mask && !word.gap.contains(char::is_whitespace) && !word.is_host();
        let is_random = looks_random(word.text) && !(is_about_git && word.is_commit()) && !word.is_temporary_file();
        if !is_same_value && !is_random && !is_secret(&word) {
            continue;
        }
        if !is_same_value && (!follows_mask || word.gap.contains(['|', ';', '&'])) {
            masked.extend([&text[copied.unwrap_or(0)..word.start], MASK]);
        }
        copied = Some(word.start + word.text.len());
    }
    copied.map_or(text.into(), |copied| (masked + &text[copied..]).into())
}

/// A run of characters between separators, with what is around it.
#[derive(Default, Clone, Copy)]
struct Word<'t> {
    text: &'t str,
    start: usize,
    /// The word before it.
    previous: &'t str,
    /// The separators between that word and this one.
    gap: &'t str,
    /// All of the text after it.
    rest: &'t str,
    /// The scheme of the URL that it is in, if any.
    scheme: Option<&'t str>,
}

fn words<'t>(text: &'t str) -> impl Iterator<Item = Word<'t>> {
    let is_separator = |character: char| character.is_whitespace() || SEPARATORS.contains(character);
    let next = move |last: &Word<'t>| {
        let end = last.start + last.text.len();
        let start = end + text[end..].find(|character| !is_separator(character))?;
        let (word, rest) = text[start..].split_at(text[start..].find(is_separator).unwrap_or(text.len() - start));
        let (previous, gap) = (&text[last.start..end], &text[end..start]);
        let scheme = match gap == ":" && word.starts_with("//") {
            true => Some(previous),
            false => last.scheme.filter(|_| !gap.contains(char::is_whitespace)),
        };
        Some(Word { text: word, start, previous, gap, rest, scheme })
    };
    std::iter::successors(Some(Word::default()), next).skip(1)
}

impl Word<'_> {
    /// Whether a value follows it, as in `name=value`, `name = value` or `"name": value`.
    fn is_assigned(&self) -> bool {
        let sign = self.rest.trim_start_matches(['"', '\'', '\\', ']', ' ']);
        sign.starts_with(['=', ':']) && !sign.starts_with("==") && !sign.starts_with("::")
    }

    fn next(&self) -> Next {
        let has_argument =
            self.rest.starts_with([' ', '(']) && !self.rest[1..].starts_with(['|', '&', ';', '>', ')', '=']);
        match self.is_assigned() {
            true => Next::Value,
            false if has_argument => Next::Argument,
            false => Next::Nothing,
        }
    }

    fn names_secret(&self) -> bool {
        if (self.gap.contains('>') || self.previous == "tee") && is_secret_file(self.text) {
            return true;
        }
        if self.text.contains('/') || self.has_extension() {
            let is_webhook = self.scheme.is_some() && self.text.contains("hooks");
            let names_one = || self.text.split('/').any(|name| names_secret(name, Next::Nothing));
            return is_webhook || (!self.has_extension() && names_one());
        }
        // Neither `primary_key=True` nor `key=lambda …` is about a secret.
        let is_switch = || {
            self.rest
                .strip_prefix('=')
                .and_then(|value| runs(value).next())
                .is_some_and(|value| is_listed(value, "true false none lambda"))
        };
        names_secret(self.text, self.next()) && !is_switch()
    }

    /// Whether it is part of the credentials in `-u me:password`, `scheme://me:password@host` or `https://token@host`.
    fn is_in_credentials(&self) -> bool {
        match self.scheme {
            Some(scheme) if self.starts_url() => {
                scheme.contains("http")
                    && !self.text[2..].contains('/')
                    && !self.rest.starts_with(':')
                    && self.has_at_sign_ahead()
            }
            Some(_) => self.gap.starts_with(':') && !self.is_port() && self.has_at_sign_ahead(),
            None => matches!(self.previous, "-u" | "--user" | "--proxy-user") && self.rest.starts_with(':'),
        }
    }

    fn starts_url(&self) -> bool {
        self.gap == ":" && self.text.starts_with("//")
    }

    /// Whether it is a full commit hash, or a range of them.
    fn is_commit(&self) -> bool {
        let is_hash = |run: &str| run.len() == 40 && run.bytes().all(|byte| byte.is_ascii_hexdigit());
        runs(self.text).any(is_hash) && !self.text.contains(['_', '-']) && !self.gap.contains(['=', ':'])
    }

    /// On macOS, every temporary file has a random-looking folder in its path.
    fn is_temporary_file(&self) -> bool {
        self.text.trim_start_matches("/private").starts_with("/var/folders/")
    }

    /// Whether it is the `8080/path` of a URL.
    fn is_port(&self) -> bool {
        self.text.split_once('/').is_some_and(|(port, _)| port.parse::<u16>().is_ok())
    }

    /// Whether an `@` comes before the next space. Only the length of a long password is searched.
    fn has_at_sign_ahead(&self) -> bool {
        self.rest.chars().take(256).take_while(|it| !it.is_whitespace()).any(|it| it == '@')
    }

    /// Whether it is what follows the credentials in a URL.
    fn is_host(&self) -> bool {
        self.scheme.is_some() && self.gap.ends_with('@') && !self.has_at_sign_ahead()
    }

    /// Whether it is a plain name at the start of a command.
    fn is_program(&self) -> bool {
        let starts_command = self.start == self.gap.len()
            || ["| ", "&& ", "; "].iter().any(|operator| self.gap.ends_with(operator))
            || (self.previous == "$" && self.gap == "(");
        let name = self.text.trim_end_matches(['2', '3']);
        starts_command && !self.is_assigned() && name.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-')
    }

    /// True unless its form or its place shows that it is something else.
    fn could_be_secret(&self) -> bool {
        if self.is_variable()
            || is_listed(self.text, "$ 0 1 2 true false null none masked")
            || self.rest.starts_with("://")
        {
            return false;
        }
        let is_query_name = self.gap.ends_with(['?', '&']) && self.is_assigned();
        if self.scheme.is_some() && !is_query_name {
            let is_location = (self.starts_url() && !self.has_at_sign_ahead()) || self.is_host();
            return !is_location || self.names_secret() || !is_plain(self.text);
        }
        match self.gap.trim_end_matches(['"', '\'', '\\', ' ']).chars().last() {
            Some('=') => true,
            Some(':') => !(is_listed(self.text, "Bearer Basic token") && self.rest.starts_with(' ')),
            // The word after `--password` may look like a name, and be the password.
            None | Some(',' | '\n') if self.previous != "auth" && names_secret(self.previous, Next::Argument) => {
                !self.is_syntax()
            }
            _ => !self.is_syntax() && !self.is_name(),
        }
    }

    /// Whether it is an option, a path or a common word, and not just the start of a longer value such as `set@123`.
    fn is_syntax(&self) -> bool {
        let is_whole = self.rest.chars().next().is_none_or(|next| next.is_whitespace() || "\"'`;)".contains(next));
        self.is_option() || (is_whole && (self.is_path() || is_listed(self.text, COMMON_WORDS)))
    }

    /// Whether it names a variable or a field, rather than being its value.
    fn is_name(&self) -> bool {
        let is_upper_case = self.text.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_');
        match self.is_assigned() {
            _ if self.text.contains(char::is_numeric) => false,
            true => is_upper_case || names_secret(self.text, Next::Value),
            false if is_upper_case => {
                self.text.contains('_')
                    && is_listed(self.text.rsplit('_').next().unwrap_or_default(), "key token password")
            }
            false => is_listed(self.text, "password secret secrets token") && !self.rest.starts_with('@'),
        }
    }

    /// `$NAME` or `${NAME}`. In single quotes, or in mixed case, it may be a password that starts with a dollar sign.
    fn is_variable(&self) -> bool {
        let in_braces = (self.previous.ends_with('$') && self.gap == "{").then_some(self.text);
        in_braces.or(self.text.strip_prefix('$').filter(|_| !self.gap.ends_with('\''))).is_some_and(|name| {
            let is_all = |is_letter: fn(&u8) -> bool| name.bytes().all(|byte| is_letter(&byte) || byte == b'_');
            is_all(u8::is_ascii_uppercase) || is_all(u8::is_ascii_lowercase)
        })
    }

    /// `--long-name`, `-rn` or `-20`. A longer cluster may have a value attached, as `-pletmein` has.
    fn is_option(&self) -> bool {
        match self.text.strip_prefix("--") {
            Some(name) => name.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-'),
            None => self.text.starts_with('-') && self.text.len() <= if self.text.starts_with("-p") { 2 } else { 5 },
        }
    }

    fn is_path(&self) -> bool {
        let is_anchored = ["/", ".", "~/"].iter().any(|start| self.text.starts_with(start));
        let is_folder = self.text.ends_with('/') || self.text.matches('/').count() > 1;
        let is_sed_script = self.text.starts_with("s/");
        (is_anchored || is_folder || self.has_extension()) && !is_sed_script && is_plain(self.text)
    }

    fn has_extension(&self) -> bool {
        self.text.rsplit_once('.').is_some_and(|(_, extension)| is_listed(extension, EXTENSIONS))
    }
}

/// Whether every name in a path is made of letters, or of digits, or is as short as `v2` or `e2e`.
fn is_plain(path: &str) -> bool {
    path.split(['/', '.', '-', '_', '*', '~', '$']).all(|name| {
        name.len() <= 3 || name.chars().all(char::is_alphabetic) || name.bytes().all(|byte| byte.is_ascii_digit())
    })
}
