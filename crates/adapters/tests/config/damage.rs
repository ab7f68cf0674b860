use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use toolgate_adapters::config::{parse, parse_agent};
use toolgate_domain::Layer;

use super::*;

const JSON: &str = include_str!("every_setting.jsonc");
const AGENT: &str = "---\nname: é\npermission:\n  write: deny\n  bash: {\"*\": ask}\n  read:\n    a b: allow\n---\n";
const PIECES: &[&str] = &[
    "", "", "{", "}", "[", "]", ",", ":", "\"", "'", "\\", "/", "/*", "//", "\n", "\r", "\t", " ", "\u{a0}", "é", "*",
    "&", "!", "#", "-", "?", "|", ">", "%", "---", "1e999", "\\ud800", "null",
];

/// `text` with a few short stretches replaced.
fn damaged(text: &'static str) -> impl Strategy<Value = String> {
    prop::collection::vec((any::<Index>(), 0..3usize, select(PIECES)), 1..4).prop_map(move |edits| {
        let mut chars: Vec<char> = text.chars().collect();
        for (place, length, piece) in edits {
            let start = place.index(chars.len());
            chars.splice(start..(start + length).min(chars.len()), piece.chars());
        }
        chars.into_iter().collect()
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn what_passes_for_sound_json_means_what_the_library_says(text in damaged(JSON)) {
        let parsed = parse(&text, Layer::Global, None);
        if parsed.faults.is_empty() {
            let value: serde_json::Value = jsonc_parser::parse_to_serde_value(&text, &Default::default()).unwrap();
            let again = parse(&value.to_string(), Layer::Global, None);
            prop_assert_eq!((rules(&parsed.file), parsed.file.settings), (rules(&again.file), again.file.settings));
        }
    }

    #[test]
    fn any_pattern_is_read_whole_and_on_its_line(
        pattern in prop::collection::vec(select(&['a', '!', '#', ']', ' ', 'é', '\u{7f}', '"', '\\', '\n', '\u{1f}']), 1..30),
        gap in prop::collection::vec(select(&[" ", " ", "    ", "\t", "\n", "\r\n", "/* \n */"]), 0..12),
    ) {
        let (pattern, gap) = (String::from_iter(pattern), gap.concat());
        let text = format!(r#"{{"permission":{{"bash":{{{gap}{}{gap}:"ask"{gap}}}}}}}"#, serde_json::json!(pattern));
        let file = parse(&text, Layer::Global, None).file;
        let found: Vec<_> = file.rules().iter().map(|rule| (&*rule.pattern, rule.origin.line as usize)).collect();
        prop_assert_eq!((found, file.broken), (vec![(&*pattern, 1 + gap.matches('\n').count())], false));
    }

    #[test]
    fn a_fault_in_front_matter_has_a_line_of_the_file(text in damaged(AGENT)) {
        let lines = 1..=text.split(['\n', '\r']).count() as u32;
        let faults = parse_agent(&text, Layer::Agent, None).faults;
        prop_assert!(faults.iter().all(|fault| fault.line.is_some_and(|line| lines.contains(&line))), "{faults:?}");
    }
}

#[test]
fn input_past_a_limit_is_a_fault_that_names_it() {
    let nested = "1: it nests over the limit of 32 levels; flatten it";
    let json = |text: String| faults(&parse(&text, Layer::Global, None));
    assert_eq!(json("{\"a\":".repeat(100_000))[0], nested);
    assert_eq!(json(format!("{{\"a\":{}", "[".repeat(100_000)))[0], nested);
    assert_eq!(
        json(format!(r#"{{"permission": {{"bash": {{"{}": "deny"}}}}}}"#, "a".repeat(4097))),
        [r#"1: in "bash", a pattern is over the limit of 4096 bytes; shorten it with *"#]
    );
    assert_eq!(json(format!("{{{}}}", ",".repeat(100_000))).len(), 20);
    for opening in ["{a: ", "[", "\n  - "] {
        let text = format!("---\npermission: {}\n---\n", opening.repeat(20_000));
        assert!(parse_agent(&text, Layer::Agent, None).file.broken);
    }
}
