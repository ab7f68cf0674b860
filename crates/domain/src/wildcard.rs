//! The pattern language of policies: `*` is any text and `?` is one character. A final ` *` also matches nothing.
//!
//! Text may hold [`HOLE`]s, which stand for text that is not known. Nothing here backtracks: the worst case is the
//! pattern's length times the text's.

/// Marks unknown text. No argument or file name can hold a NUL, so it cannot be forged.
pub const HOLE: char = '\0';

/// Whether `text` holds `*` or `?`.
pub fn has_wildcards(text: &str) -> bool {
    text.bytes().any(|byte| byte == b'*' || byte == b'?')
}

/// Whether `pattern` matches `text`, whatever its holes hold.
///
/// ```
/// use toolgate_domain::wildcard::matches;
///
/// assert!(matches("git push *", "git push"));
/// assert!(!matches("ls *", "lsof"));
/// ```
pub fn matches(pattern: &str, text: &str) -> bool {
    matches_whole(pattern, text) || pattern.strip_suffix(" *").is_some_and(|bare| matches_whole(bare, text))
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
    if piece.contains(['?', HOLE]) {
        text.char_indices().find_map(|(start, _)| strip_start(piece, &text[start..]))
    } else {
        text.find(piece).map(|start| &text[start + piece.len()..])
    }
}

/// Runs the pattern as an automaton: `reached[n]` says that its first `n` characters can have been used up.
fn overlaps(pattern: &str, text: &str) -> bool {
    let pattern: Vec<char> = pattern.chars().collect();
    let mut reached = vec![false; pattern.len() + 1];
    reached[0] = true;
    let skip_ahead = |reached: &mut [bool], skips_anything: bool| {
        for (at, &wanted) in pattern.iter().enumerate() {
            reached[at + 1] |= reached[at] && (skips_anything || wanted == '*');
        }
    };
    skip_ahead(&mut reached, false);
    for found in text.chars() {
        if found != HOLE {
            for at in (0..=pattern.len()).rev() {
                let stays = reached[at] && pattern.get(at) == Some(&'*');
                reached[at] = stays || (at > 0 && reached[at - 1] && fits(pattern[at - 1], found));
            }
            if !reached.contains(&true) {
                return false;
            }
        }
        skip_ahead(&mut reached, found == HOLE);
    }
    reached[pattern.len()]
}
