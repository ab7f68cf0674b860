//! Finds the statements that drop or empty a table, in SQL, in Cypher, and in the code that the MongoDB shell and
//! the frameworks' consoles take.

use toolgate_domain::shell::{Risk, RiskKind, Uncertainty, Word};
use toolgate_domain::wildcard::HOLE;

/// What `DROP` loses data with. An index, a view or a function can be made again.
const HOLDS_DATA: &str =
    "table database schema keyspace tablespace owned column partition collection bucket measurement";

/// What `ALTER … DROP` can take without losing data.
const HOLDS_NO_DATA: &str = "constraint index key primary foreign check default not identity expression trigger user";

/// The options by which database clients take a statement.
const STATEMENT_OPTIONS: [&str; 9] = ["-c", "-e", "-q", "-Q", "-cmd", "--command", "--execute", "--query", "--eval"];

/// The risks of a database client's arguments.
pub(super) fn in_arguments(words: &[Word]) -> impl Iterator<Item = Risk> {
    words.iter().enumerate().filter_map(|(at, word)| {
        let follows_option = at > 0 && STATEMENT_OPTIONS.contains(&words[at - 1].text.as_str());
        // The statement may be attached to its option, as in `-e"DROP TABLE t"`.
        let text = match word.text.strip_prefix("--") {
            Some(option) if !option.starts_with(' ') => option.split_once('=').map_or("", |(_, value)| value),
            None if word.text.starts_with('-') => word.text.get(2..).unwrap_or_default(),
            _ => &word.text,
        };
        if follows_option { in_statements(word) } else { destructive_words(text).map(certain) }
    })
}

/// The risk of text that a client runs. If a statement starts with unknown text, it could be any.
pub(super) fn in_statements(sql: &Word) -> Option<Risk> {
    let is_unknown =
        || sql.uncertainty > Uncertainty::Number && sql.text.split(';').any(|it| it.trim_start().starts_with(HOLE));
    let possible = || Risk { kind: RiskKind::DestroysData, words: Vec::new(), is_certain: false };
    destructive_words(&sql.text).map(certain).or_else(|| is_unknown().then(possible))
}

fn certain(words: Vec<&str>) -> Risk {
    Risk::new(RiskKind::DestroysData, words)
}

/// The keywords of the first statement in `text` that loses data.
fn destructive_words(text: &str) -> Option<Vec<&str>> {
    let is = |token: &str, words: &str| words.split(' ').any(|word| token.eq_ignore_ascii_case(word));
    let tokens = tokens(text);
    tokens.split(|token| *token == ";").find_map(|statement| {
        let condition = statement.iter().rposition(|token| is(token, "where"));
        let is_always = |at: usize| matches!(statement[at + 1..], [one] | [one, "=", "1"] if is(one, "1 true"));
        let takes_every_row = |start: usize| condition.is_none_or(|at| at < start || is_always(at));
        (0..statement.len()).find_map(|at| match statement[at..] {
            [drop, what, ..] if is(drop, "drop") && is(what, HOLDS_DATA) => Some(vec![drop, what]),
            // The word `COLUMN` is optional.
            [drop, what, ..] if is(drop, "drop") && is(statement[0], "alter") && !is(what, HOLDS_NO_DATA) => {
                Some(vec![drop])
            }
            [truncate, next, ..]
                if is(truncate, "truncate")
                    && next != "("
                    && (at == 0 || is(statement[at - 1], "begin then execute")) =>
            {
                Some(vec![truncate])
            }
            [delete, from, ..] if is(delete, "delete") && is(from, "from") && takes_every_row(at) => Some(vec![delete]),
            // To SQL Server, `FROM` is optional.
            [delete, _] | [delete, _, ".", _] if at == 0 && is(delete, "delete") => Some(vec![delete]),
            [find, "(", _, ")", detach, delete, ..] if is(find, "match") && is(detach, "detach") => Some(vec![delete]),
            // After a bracket, as in `User.where(…).delete_all`, there is a condition.
            [model, ".", call @ ("delete_all" | "destroy_all"), ..] if model != ")" => Some(vec![call]),
            ["all", "(", ")", ".", call @ "delete", "(", ..] | [":", ":", call @ "truncate", "(", ..] => {
                Some(vec![call])
            }
            [update, _, ..]
                if at == 0
                    && is(update, "update")
                    && statement.iter().any(|it| is(it, "set"))
                    && takes_every_row(at) =>
            {
                Some(vec![update])
            }
            [".", call @ ("dropDatabase" | "drop"), "(", ..] => Some(vec![call]),
            [".", call @ ("deleteMany" | "remove"), "(", "{", "}", ..] | [".", call @ "deleteMany", "(", ")", ..] => {
                Some(vec![call])
            }
            [flush, ..] if is(flush, "flushall flushdb") => Some(vec![flush]),
            _ => None,
        })
    })
}

/// Words and single signs. Comments are dropped, and a quoted text is one token, unless it is code after `EXECUTE`.
fn tokens(text: &str) -> Vec<&str> {
    let is_in_word = |it: char| it.is_alphanumeric() || it == '_';
    let mut tokens: Vec<&str> = Vec::new();
    let mut rest = text.trim_start();
    while let Some(first) = rest.chars().next() {
        let through = |end: &str, start: usize| rest[start..].find(end).map_or(rest.len(), |at| start + at + end.len());
        let is_code = || tokens.last().is_some_and(|last| last.eq_ignore_ascii_case("execute"));
        let (length, is_kept) = match first {
            '-' if rest.starts_with("--") => (through("\n", 2), false),
            '/' if rest.starts_with("/*") && !rest.starts_with("/*!") => (through("*/", 2), false),
            '\'' if is_code() => (1, false),
            '\'' | '"' | '`' => (through(&rest[..1], 1), true),
            // A client's own command, such as `\c shop` or `.mode csv`, ends with its line, as does MySQL's comment.
            '\\' | '.' | '#' if tokens.last().is_none_or(|last| *last == ";") => (through("\n", 1), false),
            _ if is_in_word(first) => (rest.find(|it| !is_in_word(it)).unwrap_or(rest.len()), true),
            _ => (first.len_utf8(), true),
        };
        tokens.extend(is_kept.then_some(&rest[..length]));
        rest = rest[length..].trim_start();
    }
    tokens
}
