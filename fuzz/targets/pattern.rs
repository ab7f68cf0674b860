//! The first line is a pattern and the rest a text. Matching agrees with the textbook's table, and a rule that denies
//! by the pattern never loosens a decision.

#![no_main]

use toolgate_domain::wildcard::{HOLE, could_match, matches};
use toolgate_domain::{Decision, FileTool, Layer, PolicyFile, ToolCall};
use toolgate_fuzz::{Engine, quoted};

fn matches_by_table(pattern: &str, text: &str) -> bool {
    let text: Vec<char> = text.chars().collect();
    // `reached[n]`: the pattern so far matches the first `n` characters.
    let mut reached: Vec<bool> = (0..=text.len()).map(|length| length == 0).collect();
    for wanted in pattern.chars() {
        let mut next = vec![reached[0] && wanted == '*'];
        for (at, &found) in text.iter().enumerate() {
            next.push(match wanted {
                '*' => next[at] || reached[at + 1],
                _ => reached[at] && found != HOLE && (wanted == '?' || wanted == found),
            });
        }
        reached = next;
    }
    reached[text.len()]
}

libfuzzer_sys::fuzz_target!(|input: &str| {
    let Some((pattern, text)) = input.split_once('\n') else { return };
    let is_match = matches(pattern, text);
    let mut forms = [pattern].into_iter().chain(pattern.strip_suffix(" *"));
    assert_eq!(is_match, forms.any(|form| matches_by_table(form, text)));
    assert!(could_match(pattern, text) >= is_match);

    let line = text.split(' ').map(|word| quoted(word).replace(HOLE, "'\"$X\"'")).collect::<Vec<_>>().join(" ");
    let [allowing, denying] = [Decision::Allow, Decision::Deny].map(|decision| {
        let policy = PolicyFile::new(Layer::Global, None).with("*", [("*", Decision::Ask)]);
        Engine::new(policy.with("bash", [(pattern, decision)]).with("read", [(pattern, decision)]))
    });
    for call in [ToolCall::shell(line), ToolCall::file(FileTool::Read, text)] {
        assert!(denying.decide(call.clone()) >= allowing.decide(call));
    }
});
