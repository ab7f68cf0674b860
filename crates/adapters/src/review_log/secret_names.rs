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
const HARMLESS_LAST_PARTS: [&str; 21] = [
    "file", "path", "dir", "stdin", "name", "type", "count", "length", "limit", "usage", "helper", "jar", "go", "rs",
    "py", "ts", "tsx", "js", "md", "json", "txt",
];

/// Whether the value of a variable, option, header or field of this name is a secret.
pub(super) fn is_secret_name(name: &str) -> bool {
    let is_among = |part: &str, list: &[&str]| list.iter().any(|word| part.eq_ignore_ascii_case(word));
    let (mut count, mut last, mut has_ending) = (0, "", false);
    for part in parts(name) {
        (count, last) = (count + 1, part);
        has_ending |= SECRET_ENDINGS.iter().any(|ending| {
            let start = part.len().checked_sub(ending.len());
            start.and_then(|start| part.get(start..)).is_some_and(|end| end.eq_ignore_ascii_case(ending))
        });
    }
    // Alone, these are mostly a sort key and the working folder.
    let is_everyday = count == 1 && matches!(name, "key" | "Key" | "keys" | "PWD");
    !is_everyday
        && !name.starts_with("--no-")
        && !is_among(last, &HARMLESS_LAST_PARTS)
        && (has_ending || is_among(last, &SECRET_LAST_PARTS))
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
        "sshpass" | "login" | "7z" | "cqlsh" => &["-p"],
        "redis-cli" | "xh" => &["-a"],
        "zip" | "unzip" | "sqlcmd" | "mosquitto_pub" | "mosquitto_sub" => &["-P"],
        "ldapsearch" | "ldapmodify" | "add-generic-password" => &["-w"],
        "openssl" => &["-k", "-K", "-passin", "-passout"],
        "ssh-keygen" => &["-N", "-P"],
        "secret" => &["-b", "--body", "--value", "--from-literal"],
        _ => return None,
    })
}

/// Whether this word says that what is piped into its command is a secret.
pub(super) fn takes_secret_input(word: &str) -> bool {
    matches!(word, "--password-stdin" | "--with-token" | "--with-api-key" | "-S" | "chpasswd" | "passwd" | "secret")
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
