//! How the words of a restriction are matched against a command's operands, some of which may be unknown.

use super::subject::Match;
use crate::shell::{Argument, ArgumentKind, Uncertainty};
use crate::wildcard::{self, has_wildcards};

/// Whether `pattern` matches `text`, which may have unknown parts.
pub(super) fn compare(pattern: &str, text: &str) -> Match {
    match wildcard::matches(pattern, text) {
        true => Match::Yes,
        false if wildcard::could_match(pattern, text) => Match::Maybe,
        false => Match::No,
    }
}

/// Matches the words `wanted` against the operands, in order.
///
/// For the pattern `rm build *` and the command `rm -f "$X" build`, the word `build` could be the first operand, which
/// is unknown, and surely is the second. A row of files may be given in any order, so that is a certain match.
pub(super) fn match_operands(wanted: &[&str], operands: &[&Argument]) -> Match {
    // `reached[n]`: how certain it is that the tokens so far match, and that the next may start at operand `n`.
    let mut reached = vec![Match::No; operands.len() + 1];
    reached[0] = Match::Yes;
    let use_of = |at: usize| operands.get(at)?.file.as_ref().and_then(|it| Some((it.direction?, it.follows_link)));
    // Of two files in a row, whether the program does the same to both: not so for the source and the target of `cp`.
    let are_alike = |at: usize| use_of(at).zip(use_of(at + 1)).map(|(first, second)| first == second);
    let are_files = |at: usize| are_alike(at) == Some(true);
    for (index, token) in wanted.iter().enumerate() {
        let is_path = *token != "*" && (token.contains('/') || token.starts_with(['.', '*']));
        // A path may be any operand. Any other word must come next, but for the values of unknown options, and for
        // other files in a row of them.
        for (at, operand) in operands.iter().enumerate() {
            let may_pass = is_path && (has_wildcards(token) || are_alike(at) != Some(false));
            if may_pass || are_files(at) || operand.kind == ArgumentKind::OperandOrValue {
                reached[at + 1] = reached[at + 1].max(reached[at]);
            }
        }
        let starts = reached.iter().copied().enumerate().filter(|&(_, sure)| sure > Match::No);
        if has_wildcards(token) && !is_path {
            return match_rest_from(starts, &wanted[index..].join(" "), operands);
        }
        let mut next = vec![Match::No; reached.len()];
        for (at, sure) in starts.take_while(|&(at, _)| at < operands.len()) {
            next[at + 1] = sure.min(compare_operand(token, operands[at]));
            // An unknown that splits can stand for this token and the next ones too.
            if operands[at].word.uncertainty == Uncertainty::Words {
                next[at] = next[at].max(next[at + 1]);
            }
        }
        let best = next.iter().copied().max().unwrap_or(Match::No);
        if best == Match::No || (is_path && index + 1 == wanted.len()) {
            return best;
        }
        reached = next;
    }
    // The operands that are left must be more files, or no operands at all.
    let may_be_left = |at: usize| could_vanish(operands[at]).max(at.checked_sub(1).is_some_and(are_files).into());
    (0..operands.len()).fold(reached[0], |sure, at| sure.min(may_be_left(at)).max(reached[at + 1]))
}

fn match_rest_from(mut starts: impl Iterator<Item = (usize, Match)>, pattern: &str, operands: &[&Argument]) -> Match {
    /// Keeps the work linear in the number of operands. A start that is not tried could have matched.
    const MAX_STARTS: usize = 64;
    let tried = starts.by_ref().take(MAX_STARTS).map(|(at, sure)| sure.min(match_rest(pattern, &operands[at..])));
    tried.max().unwrap_or(Match::No).max(starts.next().map_or(Match::No, |_| Match::Maybe))
}

fn compare_operand(token: &str, operand: &Argument) -> Match {
    let text = operand.word.text.as_str();
    let without_slash = |text: &'_ str| text.trim_end_matches('/').to_owned();
    match compare(token, text) {
        Match::No if token.ends_with('/') || text.ends_with('/') => {
            compare(&without_slash(token), &without_slash(text))
        }
        Match::Maybe if operand.word.uncertainty == Uncertainty::Number && text.len() == 1 => {
            if token.contains(|it: char| it.is_ascii_digit()) { Match::Maybe } else { Match::No }
        }
        found => found,
    }
}

fn match_rest(pattern: &str, operands: &[&Argument]) -> Match {
    if pattern == "*" {
        return Match::Yes;
    }
    let text = operands.iter().map(|operand| operand.word.text.as_str()).collect::<Vec<_>>().join(" ");
    // A leading `* ` stood for options too, so it may match nothing.
    let without_leading = pattern.strip_prefix("* ").map_or(Match::No, |pattern| compare(pattern, &text));
    compare(pattern, &text).max(without_leading)
}

/// Whether an operand that the pattern has no place for could be no operand at all.
fn could_vanish(operand: &Argument) -> Match {
    match operand.kind {
        ArgumentKind::OperandOrValue => Match::Yes,
        _ if operand.word.could_be_option() => Match::Maybe,
        _ => Match::No,
    }
}
