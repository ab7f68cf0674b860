//! The signs of a secret: a word that names one, a program's password option, and a word that looks random.

/// A name holds a secret if any of its parts ends in one of these: `PGPASSWORD`, `client_secret_prod`, `authToken`.
const SECRET_ENDINGS: &str = "password passwords passwd passphrase passcode secret secrets token apikey authkey accesskey \
                              secretkey privatekey masterkey credential credentials authorization cookie securestring";

/// These are too common for that. They count as the last part of an option or of a name that is given a value.
const WEAK_NAMES: &str =
    "key keys pw pwd pat auth creds jwt sig signature psk pin otp totp salt mnemonic dsn sessionid";

/// These count as the last part of a name that something follows: `wandb login …`, `db.auth(…)`, `IDENTIFIED BY …`.
const SECRET_VERBS: &str = "login signin authenticate auth bearer identified vault unseal unlock keychain keyring psk pass \
                            masterauth keytool sqlplus rabbitmqctl lftp";

/// A name that ends in one of these is about a secret but does not hold one: `--password-file`, `tokenUsage`.
const HARMLESS_ENDINGS: &str = "file path dir type count length size limit usage helper jar";

/// What makes a `key` a secret: `apiKey`, `signing-key`.
const KINDS_OF_KEY: &str = "api access private encryption signing master license app admin auth account client deploy";

/// Files that hold secrets, although their names do not say so.
const SECRET_FILES: &str = "env netrc pgpass npmrc pypirc cnf pem key";

/// Programs, and the letters of their short options that take a password or read one from standard input.
const PASSWORD_OPTIONS: [(&str, &str); 9] = [
    ("curl", "uUbE"),
    ("mysql mysqldump mysqladmin mariadb mongo mongosh mongodump mongorestore 7z 7za rar unrar useradd usermod", "p"),
    ("redis-cli valkey-cli xh http https", "a"),
    ("smbclient rpcclient", "U"),
    ("zip unzip sqlcmd bcp ipmitool mosquitto_pub mosquitto_sub", "P"),
    ("ldapsearch ldapmodify ldapadd ldapwhoami", "w"),
    ("openssl nuget", "kKp"),
    ("ssh-keygen", "NP"),
    ("sudo", "S"),
];

/// How the tokens of well-known issuers start. Some have too little variety to look random.
const TOKEN_PREFIXES: &str = "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- glrt- sk- sk_live_ sk_test_ rk_live_ whsec_ xox \
                              xapp- AKIA ASIA AIza ya29. GOCSPX- npm_ pypi- hf_ gsk_ xai- eyJ dop_v1_ SG. shpat_ hvs. \
                              dckr_pat_ sbp_ lin_api_ AGE-SECRET-KEY-";

/// Whether `word` is in a list of words with spaces between them, in any letter case.
pub(super) fn is_listed(word: &str, list: &str) -> bool {
    list.as_bytes().split(|&byte| byte == b' ').any(|listed| listed.eq_ignore_ascii_case(word.as_bytes()))
}

/// What comes after a word.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Next {
    /// `=` or `:`.
    Value,
    /// An argument, after a space or in parentheses.
    Argument,
    Nothing,
}

/// Whether a word names a secret, or an action that takes one.
pub(super) fn names_secret(word: &str, next: Next) -> bool {
    let parts: Vec<&str> = parts(word).filter(|part| !part.starts_with(|it: char| it.is_ascii_digit())).collect();
    let Some(last) = parts.last().filter(|last| !is_listed(last, HARMLESS_ENDINGS)) else { return false };
    let takes_value = next == Next::Value || word.starts_with("--");
    let is_variable = !word.contains(char::is_lowercase) && (parts.len() > 1 || takes_value);
    let is_strong = |part: &&str| {
        let ends_with = |end: &str| part.len() >= end.len() && part[part.len() - end.len()..].eq_ignore_ascii_case(end);
        let is_pass = ends_with("pass") && !is_listed(part, "bypass compass askpass");
        (is_pass && (takes_value || is_variable || part.len() > 4)) || SECRET_ENDINGS.split(' ').any(ends_with)
    };
    parts.iter().any(is_strong)
        || (next != Next::Nothing && (is_listed(last, SECRET_VERBS) || parts[0] == "jwt"))
        || word == "login"
        || (takes_value && is_listed(last, WEAK_NAMES))
        || (is_variable && parts.iter().any(|part| is_listed(part, WEAK_NAMES)))
        || parts.windows(2).any(|pair| is_listed(pair[1], "key keys") && is_listed(pair[0], KINDS_OF_KEY))
}

/// Whether whatever is written to this file is probably a secret.
pub(super) fn is_secret_file(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    name.split('.').skip(1).any(|part| is_listed(part, SECRET_FILES))
        || path.split(['/', '.']).any(|it| names_secret(it, Next::Value))
}

/// The letters of the short options by which this program takes a password.
pub(super) fn password_options(program: &str) -> Option<&'static str> {
    PASSWORD_OPTIONS.iter().find(|(programs, _)| is_listed(program, programs)).map(|(_, letters)| *letters)
}

/// Whether a word looks generated rather than written, or starts like a well-known token.
pub(super) fn looks_random(word: &str) -> bool {
    const MIN_LENGTH: usize = 12;
    /// For hexadecimal and for text with punctuation, which are often an abbreviated hash, an id or a date.
    const MIN_LONG_LENGTH: usize = 20;
    let is_random = |text: &str| text.len() >= MIN_LENGTH && oddities(text) * 5 >= text.len() * 2;
    let is_random_run = |run: &str| match run.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        true => run.len() >= MIN_LONG_LENGTH,
        false => is_random(run),
    };
    let is_token = |prefix: &str| {
        let is_name = |rest: &str| {
            rest.contains(['_', '-', '.']) && !rest.contains(|it: char| it.is_uppercase() || it.is_numeric())
        };
        word.strip_prefix(prefix).is_some_and(|rest| rest.len() >= MIN_LENGTH && !is_name(rest))
    };
    let is_uuid = || {
        word.split('-').map(str::len).eq([8, 4, 4, 4, 12])
            && word.bytes().all(|it| it.is_ascii_hexdigit() || it == b'-')
    };
    word.len() >= MIN_LENGTH
        && (runs(word).any(is_random_run)
            || (word.len() >= MIN_LONG_LENGTH && word.contains(char::is_uppercase) && is_random(word))
            || TOKEN_PREFIXES.split(' ').any(is_token)
            || is_uuid())
}

/// Counts the characters that would be unusual in a written name: a switch between letters and digits, a capital in
/// the middle of mixed-case text, a rare letter, or a third consonant in a row.
///
/// In `x7Kq2mPz9RtB` nearly every character is one. In `readUserProfile` only `U` and `P` are.
fn oddities(text: &str) -> usize {
    let is_consonant = |byte: &u8| byte.is_ascii_alphabetic() && !b"aeiouy".contains(&byte.to_ascii_lowercase());
    let count_in = |run: &str| {
        let (bytes, is_mixed_case) = (run.as_bytes(), run.contains(char::is_lowercase));
        let is_odd = |&at: &usize| {
            let (byte, letter) = (bytes[at], bytes[at].to_ascii_lowercase());
            bytes[at - 1].is_ascii_digit() != byte.is_ascii_digit()
                || (is_mixed_case && byte.is_ascii_uppercase())
                || b"jkqvwxz".contains(&letter)
                || (at >= 2 && bytes[at - 2..=at].iter().all(is_consonant) && !b"hlrst".contains(&letter))
        };
        (1..bytes.len()).filter(is_odd).count()
    };
    runs(text).map(count_in).sum()
}

/// The unbroken runs of letters and digits in `text`.
pub(super) fn runs(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character: char| !character.is_ascii_alphanumeric())
}

/// The words and numbers of a name in snake, kebab or camel case: `db`, `Password` and `2` for `dbPassword_2`.
fn parts(name: &str) -> impl Iterator<Item = &str> {
    let mut rest = name;
    std::iter::from_fn(move || {
        rest = rest.trim_start_matches(|character: char| !character.is_ascii_alphanumeric());
        let is_boundary = |pair: &[u8]| {
            !pair[1].is_ascii_alphanumeric()
                || pair[0].is_ascii_digit() != pair[1].is_ascii_digit()
                || (pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase())
        };
        let end = rest.as_bytes().windows(2).position(is_boundary).map_or(rest.len(), |at| at + 1);
        let part;
        (part, rest) = rest.split_at(end);
        (!part.is_empty()).then_some(part)
    })
}
