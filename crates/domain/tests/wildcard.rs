//! The pattern matcher against plain, slow references.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use toolgate_domain::wildcard::{HOLE, could_match, matches};

fn reference(pattern: &str, text: &str, whole: fn(&[char], &[char]) -> bool) -> bool {
    let chars = |text: &str| text.chars().collect::<Vec<_>>();
    [Some(pattern), pattern.strip_suffix(" *")]
        .into_iter()
        .flatten()
        .any(|pattern| whole(&chars(pattern), &chars(text)))
}

/// Only a star covers a hole.
fn surely(pattern: &[char], text: &[char]) -> bool {
    match (pattern, text) {
        (['*', rest @ ..], _) => (0..=text.len()).any(|taken| surely(rest, &text[taken..])),
        ([wanted, pattern @ ..], [found, text @ ..]) => {
            *found != HOLE && (*wanted == '?' || wanted == found) && surely(pattern, text)
        }
        _ => pattern.is_empty() && text.is_empty(),
    }
}

/// A star or a hole either ends here, or takes in the other's next character.
fn possibly(pattern: &[char], text: &[char]) -> bool {
    match (pattern, text) {
        (['*', ..], _) | (_, [HOLE, ..]) => {
            (!pattern.is_empty() && possibly(&pattern[1..], text))
                || (!text.is_empty() && possibly(pattern, &text[1..]))
        }
        ([wanted, pattern @ ..], [found, text @ ..]) => (*wanted == '?' || wanted == found) && possibly(pattern, text),
        _ => pattern.is_empty() && text.is_empty(),
    }
}

fn text_of(alphabet: &'static [char], most: usize) -> impl Strategy<Value = String> {
    prop::collection::vec(prop::sample::select(alphabet), 0..=most).prop_map(String::from_iter)
}

const PATTERN: &[char] = &['a', 'a', 'b', 'é', ' ', '*', '*', '?'];
const KNOWN: &[char] = &['a', 'a', 'a', 'b', 'é', ' ', '\n', '*'];
const HOLED: &[char] = &['a', 'a', 'b', 'é', ' ', HOLE, HOLE];

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 10_000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn known_text_matches_as_in_the_reference(pattern in text_of(PATTERN, 7), text in text_of(KNOWN, 7)) {
        let expected = reference(&pattern, &text, surely);
        prop_assert_eq!((matches(&pattern, &text), could_match(&pattern, &text)), (expected, expected));
    }

    #[test]
    fn text_with_holes_matches_as_in_the_reference(pattern in text_of(PATTERN, 7), text in text_of(HOLED, 7)) {
        let expected = (reference(&pattern, &text, surely), reference(&pattern, &text, possibly));
        prop_assert_eq!((matches(&pattern, &text), could_match(&pattern, &text)), expected);
    }

    #[test]
    fn what_a_hole_turns_out_to_hold_lies_between_the_two_answers(
        pattern in text_of(PATTERN, 6),
        text in text_of(HOLED, 4),
        content in text_of(KNOWN, 3),
    ) {
        let filled = matches(&pattern, &text.replace(HOLE, &content));
        prop_assert!(matches(&pattern, &text) <= filled && filled <= could_match(&pattern, &text));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    /// Long pieces in long texts have a search of their own. The piece is cut from the text, so that it often fits.
    #[test]
    fn a_long_piece_matches_as_in_the_reference(
        text in prop::collection::vec(prop::sample::select(&['a', 'a', 'a', 'é', 'b']), 300),
        (start, length, hole) in (0..150_usize, 17..150_usize, 0..600_usize),
        edits in prop::collection::vec((0..150_usize, prop::sample::select(&['?', '?', '?', '?', 'a'])), 1..9),
        after in text_of(&['a', 'b', '?'], 8),
    ) {
        let (mut piece, mut text) = (text[start..start + length].to_vec(), text);
        edits.into_iter().for_each(|(at, character)| piece[at % length] = character);
        text.get_mut(hole).into_iter().for_each(|character| *character = HOLE);
        let (pattern, text) = (format!("*{}*{after}*", String::from_iter(piece)), String::from_iter(text));
        prop_assert_eq!(matches(&pattern, &text), reference(&pattern, &text, surely));
    }
}

#[test]
fn patterns_made_to_backtrack_come_to_an_answer() {
    let text = format!("b{}", "a".repeat(200_000));
    for pattern in ["*a".repeat(2_000) + "b*", format!("*{}b*", "a?".repeat(2_000)), "a".repeat(4_000) + "b"] {
        assert!(!matches(&pattern, &text));
        assert!(!could_match(&format!("{pattern}c"), &format!("{text}{HOLE}{text}")));
    }
}
