//! The pattern language of policies: `*` is any text and `?` is one character. A final ` *` also matches nothing.
//!
//! Text may hold [`HOLE`]s, which stand for text that is not known. Nothing here backtracks: the worst case is one
//! step for each character of the text and each 64 of the pattern.

use std::collections::BTreeMap;

/// Marks unknown text. No argument or file name can hold a NUL, so it cannot be forged.
pub const HOLE: char = '\0';

/// The most bytes of a pattern. Matching takes at worst its length times the text's.
pub const MAX_PATTERN_LENGTH: usize = 4096;

/// Whether `text` holds `*` or `?`.
pub fn has_wildcards(text: &str) -> bool {
    text.bytes().any(|byte| byte == b'*' || byte == b'?')
}

/// Whether `pattern` matches `text`, whatever its holes hold: a star must cover each of them.
///
/// ```
/// use toolgate_domain::wildcard::matches;
///
/// assert!(matches("git push *", "git push"));
/// assert!(!matches("ls *", "lsof"));
/// ```
pub fn matches(pattern: &str, text: &str) -> bool {
    could_start_and_end(pattern.as_bytes(), text.as_bytes())
        && (matches_whole(pattern, text) || pattern.strip_suffix(" *").is_some_and(|bare| matches_whole(bare, text)))
}

/// `pattern` as a text, with a [`HOLE`] for each wildcard.
pub fn with_holes(pattern: &str) -> String {
    pattern.chars().map(|character| if matches!(character, '*' | '?') { HOLE } else { character }).collect()
}

/// Whether `wide` surely matches every text that `narrow` matches: `*.env` includes `config/*.env`.
pub fn includes(wide: &str, narrow: &str) -> bool {
    wide == narrow
        || (matches(wide, &with_holes(narrow)) && narrow.strip_suffix(" *").is_none_or(|bare| includes(wide, bare)))
}

/// A quick test of the first and last bytes, which rules out most patterns.
fn could_start_and_end(pattern: &[u8], text: &[u8]) -> bool {
    let is_fixed = |(wanted, _): &(&u8, &u8)| !matches!(wanted, b'*' | b'?');
    let agree = |(wanted, found)| wanted == found;
    pattern.iter().zip(text).take_while(is_fixed).all(agree)
        && pattern.iter().rev().zip(text.iter().rev()).take_while(is_fixed).all(agree)
}

/// Whether `pattern` matches `text` for some content of its holes.
pub fn could_match(pattern: &str, text: &str) -> bool {
    if !text.contains(HOLE) {
        return matches(pattern, text);
    }
    overlaps(pattern, text) || pattern.strip_suffix(" *").is_some_and(|bare| overlaps(bare, text))
}

fn matches_whole(pattern: &str, text: &str) -> bool {
    let Some(first_star) = pattern.bytes().position(|byte| byte == b'*') else {
        return strip_start(pattern, text) == Some("");
    };
    let Some(rest) = strip_start(&pattern[..first_star], text) else { return false };
    let starred = &pattern[first_star + 1..];
    let (middle, last) = starred
        .bytes()
        .rposition(|byte| byte == b'*')
        .map_or(("", starred), |last_star| (&starred[..last_star], &starred[last_star + 1..]));
    let Some(rest) = strip_end(last, rest) else { return false };
    // The leftmost place for each piece leaves the most room for the next, so no other needs trying.
    middle.is_empty() || middle.split('*').try_fold(rest, |rest, piece| after_first(piece, rest)).is_some()
}

fn fits(wanted: char, found: char) -> bool {
    found != HOLE && (wanted == '?' || wanted == found)
}

fn strip_start<'t>(piece: &str, text: &'t str) -> Option<&'t str> {
    let mut rest = text.chars();
    piece.chars().all(|wanted| rest.next().is_some_and(|found| fits(wanted, found))).then_some(rest.as_str())
}

fn strip_end<'t>(piece: &str, text: &'t str) -> Option<&'t str> {
    let mut rest = text.chars();
    piece.chars().rev().all(|wanted| rest.next_back().is_some_and(|found| fits(wanted, found))).then_some(rest.as_str())
}

fn after_first<'t>(piece: &str, text: &'t str) -> Option<&'t str> {
    if !piece.contains(['?', HOLE]) {
        return text.find(piece).map(|start| &text[start + piece.len()..]);
    }
    // A long text seldom has every run between the question marks, and these searches are quick.
    if !piece.split('?').take(8).all(|run| text.contains(run)) {
        return None;
    }
    if piece.len() <= 16 || text.len() <= 256 {
        return text.char_indices().find_map(|(start, _)| strip_start(piece, &text[start..]));
    }
    after_first_in_one_pass(piece, text)
}

/// The shift-and search: bit `n` of `fitting` says whether the text so far ends in the piece's first `n + 1` characters.
fn after_first_in_one_pass<'t>(piece: &str, text: &'t str) -> Option<&'t str> {
    let piece: Vec<char> = piece.chars().collect();
    let places_for = |found: char| -> Vec<u64> {
        let bits = |run: &[char]| run.iter().rfold(0, |bits, &wanted| bits << 1 | u64::from(fits(wanted, found)));
        piece.chunks(64).map(bits).collect()
    };
    let mut named = BTreeMap::new();
    for &character in piece.iter().chain([&HOLE]) {
        named.entry(character).or_insert_with(|| places_for(character));
    }
    let (unnamed, last) = (places_for('?'), piece.len() - 1);
    let mut fitting = vec![0_u64; unnamed.len()];
    text.char_indices().find_map(|(at, found)| {
        let mut carry = 1;
        for (bits, places) in fitting.iter_mut().zip(named.get(&found).unwrap_or(&unnamed)) {
            (*bits, carry) = ((*bits << 1 | carry) & places, *bits >> 63);
        }
        (fitting[last / 64] >> (last % 64) & 1 == 1).then(|| &text[at + found.len_utf8()..])
    })
}

/// Whether some text fits both `pattern` and `text`, which has a hole.
fn overlaps(pattern: &str, text: &str) -> bool {
    let agree = |(wanted, found)| fits(wanted, found);
    let (is_fixed, is_known) = (|wanted: &char| *wanted != '*', |found: &char| *found != HOLE);
    if pattern.contains('*') {
        // The star can absorb the middle of the text, and the hole the middle of the pattern. So only the starts and
        // the ends have to agree.
        return pattern.chars().take_while(is_fixed).zip(text.chars().take_while(is_known)).all(agree)
            && pattern.chars().rev().take_while(is_fixed).zip(text.chars().rev().take_while(is_known)).all(agree);
    }
    // The known pieces must fit into the pattern in order: the first at its start, the last at its end.
    let mut pieces = text.split(HOLE);
    let (mut room, first, last) = (pattern.chars(), pieces.next(), pieces.next_back());
    first.unwrap_or_default().chars().all(|found| room.next().is_some_and(|wanted| fits(wanted, found)))
        && last.unwrap_or_default().chars().rev().all(|found| room.next_back().is_some_and(|it| fits(it, found)))
        && pieces.filter(|piece| !piece.is_empty()).try_fold(room.as_str(), room_after).is_some()
}

/// What is left of a pattern with no star after the first place where `piece` fits.
fn room_after<'p>(pattern: &'p str, piece: &str) -> Option<&'p str> {
    pattern.char_indices().find_map(|(start, _)| {
        let mut room = pattern[start..].chars();
        piece.chars().all(|found| room.next().is_some_and(|wanted| fits(wanted, found))).then_some(room.as_str())
    })
}
