//! What gives a secret away: the name in front of it, the program that takes it, or its own shape.

/// A name in which some part ends so holds a secret: `PGPASSWORD`, `client_secret`, `authToken`.
const SECRET_ENDINGS: [&str; 15] = [
    "password",
    "passwd",
    "passphrase",
    "passcode",
    "secret",
    "token",
    "apikey",
    "accesskey",
    "secretkey",
    "privatekey",
    "credential",
    "credentials",
    "authorization",
    "cookie",
    "sshpass",
];

/// These say so only as the last part of a name: `STRIPE_KEY` but not `key_count`.
const SECRET_LAST_PARTS: [&str; 16] = [
    "key",
    "keys",
    "passwords",
    "pass",
    "pw",
    "pwd",
    "auth",
    "pat",
    "sig",
    "signature",
    "jwt",
    "bearer",
    "creds",
    "secrets",
    "storepass",
    "keypass",
];

/// A name that ends so is about a secret, and does not hold one: `--password-file`, `token_count`.
const HARMLESS_LAST_PARTS: [&str; 13] =
    ["file", "path", "dir", "stdin", "name", "type", "count", "length", "size", "limit", "usage", "helper", "jar"];

/// A name with one of these after its last dot is a file's: `token.rs`, but not `CREDENTIALS_JSON`.
const EXTENSIONS: [&str; 9] = ["go", "rs", "py", "ts", "tsx", "js", "md", "json", "txt"];

/// These say so in any place of a variable's name, or after a qualifier: `DB_PASS_PROD`, `api_key_staging`.
const SHORT_PARTS: [&str; 7] = ["key", "keys", "pass", "pw", "pwd", "pat", "creds"];
const QUALIFIERS: [&str; 11] =
    ["api", "access", "private", "encryption", "signing", "master", "license", "app", "db", "admin", "root"];

/// Words that end as `DBPASS` does, and are no password.
const OTHER_PASSES: [&str; 3] = ["ASKPASS", "BYPASS", "COMPASS"];

/// Whether the value of a variable, option, header or field of this name is a secret.
pub(super) fn is_secret_name(name: &str) -> bool {
    let is_among = |part: &str, list: &[&str]| list.iter().any(|word| part.eq_ignore_ascii_case(word));
    let is_variable = !name.bytes().any(|byte| byte.is_ascii_lowercase());
    let (mut count, mut last, mut says_so) = (0, "", false);
    for part in parts(name) {
        let before = |ending: &str| {
            let (start, end) = part.split_at_checked(part.len().checked_sub(ending.len())?)?;
            end.eq_ignore_ascii_case(ending).then_some(start)
        };
        says_so |= SECRET_ENDINGS.iter().any(|ending| before(ending).is_some())
            || SHORT_PARTS.iter().filter_map(|ending| before(ending)).any(|start| match start {
                "" => is_variable || is_among(last, &QUALIFIERS),
                _ => is_among(start, &QUALIFIERS),
            })
            || (is_variable && part.ends_with("PASS") && !OTHER_PASSES.contains(&part));
        (count, last) = (count + 1, part);
    }
    // Alone, these are mostly a sort key and the working folder.
    let is_everyday = count == 1 && matches!(name, "key" | "Key" | "keys" | "PWD");
    let is_file = name.rsplit_once('.').is_some_and(|(_, extension)| is_among(extension, &EXTENSIONS));
    !is_everyday
        && !is_file
        && !name.starts_with("--no-")
        && !is_among(last, &HARMLESS_LAST_PARTS)
        && (says_so || is_among(last, &SECRET_LAST_PARTS))
}

/// Whether a field of this name holds the value of whatever another field names.
pub(super) fn is_value_label(name: &str) -> bool {
    matches!(name, "value" | "Value" | "--value" | "ParameterValue")
}

/// The words of a name in snake, kebab or camel case, without its digits.
fn parts(name: &str) -> impl Iterator<Item = &str> {
    let mut rest = name;
    std::iter::from_fn(move || {
        rest = rest.trim_start_matches(|character: char| !character.is_ascii_alphabetic());
        let ends = |pair: &[u8]| !pair[1].is_ascii_alphabetic() || (pair[0] >= b'a' && pair[1] < b'a');
        let end = rest.as_bytes().windows(2).position(ends).map_or(rest.len(), |at| at + 1);
        let part;
        (part, rest) = rest.split_at(end);
        (!part.is_empty()).then_some(part)
    })
}

/// The options that take a secret after this program or subcommand, although their names do not say so.
pub(super) fn secret_options(word: &str) -> Option<&'static [&'static str]> {
    Some(match word {
        "curl" => &["-u", "-U", "-b", "--user", "--proxy-user"],
        "mysql" | "mysqldump" | "mysqladmin" | "mariadb" | "mongo" | "mongosh" | "mongodump" | "mongorestore" => {
            &["-p"]
        }
        "sshpass" | "login" | "7z" | "cqlsh" | "twine" => &["-p"],
        "redis-cli" | "xh" | "http" | "https" => &["-a"],
        "smbclient" | "rpcclient" => &["-U", "--user"],
        "zip" | "unzip" | "sqlcmd" | "mosquitto_pub" | "mosquitto_sub" => &["-P"],
        "ldapsearch" | "ldapmodify" | "add-generic-password" => &["-w"],
        "openssl" => &["-k", "-K", "-passin", "-passout"],
        "ssh-keygen" => &["-N", "-P"],
        "secret" => &["-b", "--body", "--value", "--from-literal"],
        _ => return None,
    })
}

/// Whether this word says that what is piped into its command is a secret.
pub(super) fn takes_secret_input(previous: &str, word: &str) -> bool {
    matches!(word, "--password-stdin" | "--with-token" | "--with-api-key" | "chpasswd" | "passwd" | "htpasswd")
        || matches!((previous, word), ("secret" | "secrets", "set" | "create" | "put" | "import" | "versions"))
        || takes_secret_operands(previous, word)
}

/// Whether a secret is among the words after these two.
pub(super) fn takes_secret_operands(previous: &str, word: &str) -> bool {
    matches!((previous, word), ("cargo" | "vault", "login"))
        || (previous == "htpasswd" && word.starts_with('-') && word.contains('b'))
}

/// How the tokens of well-known issuers start.
const TOKEN_STARTS: [&str; 38] = [
    "ghp_",
    "gho_",
    "ghu_",
    "ghs_",
    "ghr_",
    "github_pat_",
    "glpat-",
    "glrt-",
    "sk-",
    "sk_live_",
    "sk_test_",
    "rk_live_",
    "whsec_",
    "xoxa-",
    "xoxb-",
    "xoxp-",
    "xoxr-",
    "xoxs-",
    "xapp-",
    "AKIA",
    "ASIA",
    "AIza",
    "ya29.",
    "GOCSPX-",
    "npm_",
    "pypi-",
    "hf_",
    "gsk_",
    "xai-",
    "eyJ",
    "dop_v1_",
    "SG.",
    "shpat_",
    "hvs.",
    "dckr_pat_",
    "sbp_",
    "lin_api_",
    "AGE-SECRET-KEY-",
];

/// Whether a word has the shape of a well-known token.
pub(super) fn is_token(word: &str) -> bool {
    const SHORTEST_BODY: usize = 16;
    let is_random = |body: &str| {
        let has_digit_or_capital = body.bytes().any(|byte| byte.is_ascii_digit() || byte.is_ascii_uppercase());
        body.len() >= SHORTEST_BODY && (has_digit_or_capital || body.bytes().all(|byte| byte.is_ascii_alphabetic()))
    };
    word.len() > SHORTEST_BODY && TOKEN_STARTS.iter().any(|start| word.strip_prefix(start).is_some_and(is_random))
}

/// What comes before the secret part of a URL whose path is its key.
pub(super) const WEBHOOKS: [&str; 2] = ["hooks.slack.com/services/", "discord.com/api/webhooks/"];
