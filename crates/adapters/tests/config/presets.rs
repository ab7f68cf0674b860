//! The built-in presets, and the syntax that they use.

use toolgate_adapters::config::{Preset, parse};
use toolgate_domain::{Decision, Layer, Origin, Rule};

use super::*;

#[test]
fn each_compiled_preset_is_what_the_parser_reads_from_its_text() {
    for preset in Preset::all() {
        let (compiled, parsed) = (preset.file(Layer::Global), parse(preset.text(), Layer::Global, None));
        assert_eq!((&parsed.faults, &parsed.repeated, &parsed.file.warnings), (&vec![], &vec![], &vec![]));
        let in_preset = |rule: &Rule| Rule {
            origin: Origin { preset: Some(preset.name()), ..rule.origin.clone() },
            ..rule.clone()
        };
        assert_eq!(
            compiled.rules(),
            parsed.file.rules().iter().map(in_preset).collect::<Vec<_>>(),
            "{}",
            preset.name()
        );
        assert_eq!((&compiled.settings, &compiled.extends), (&parsed.file.settings, &parsed.file.extends));
    }
}

#[test]
fn the_default_presets_only_restrict_and_give_a_reason() {
    for name in toolgate_domain::DEFAULT_PRESETS {
        let file = Preset::named(name).unwrap().file(Layer::Global);
        let wrong: Vec<_> =
            file.rules().iter().filter(|rule| !rule.is_restriction() || rule.reason.is_none()).collect();
        assert!(wrong.is_empty() && file.extends.is_none(), "{wrong:?}");
    }
}

#[test]
fn a_group_is_one_rule_for_each_of_its_patterns() {
    let text = r#"{"permission": {"path": {"keys": {"action": "deny", "reason": "no", "use": "ask", "except": ["*.pub"],
        "patterns": ["a*",
                     "b*"]}}}}"#;
    let parsed = parse(text, Layer::Global, None);
    assert_eq!(rules(&parsed.file), [r#"path "a*": deny (no)"#, r#"path "b*": deny (no)"#]);
    let last = &parsed.file.rules()[1];
    assert_eq!((last.origin.line, last.on_use), (3, Some(Decision::Ask)));
    assert_eq!((last.except.as_deref(), parsed.faults), (Some(&["*.pub".to_owned()][..]), vec![]));
}

#[test]
fn a_faulty_group_names_its_fault_and_still_restricts() {
    let cases = [
        (r#"{"action": "deny", "patterns": ["a"], "excpet": ["b"]}"#, "did you mean \"except\"?", "deny"),
        (r#"{"action": "allow", "patterns": ["a"], "except": "b"}"#, "write a list of patterns", "ask"),
        (r#"{"patterns": ["a"]}"#, "a rule has no action", "ask"),
        (r#"{"action": "deny", "patterns": ["a", ""]}"#, "matches nothing", "deny"),
    ];
    for (group, fault, action) in cases {
        let parsed = parse(&format!(r#"{{"permission": {{"skill": {{"label": {group}}}}}}}"#), Layer::Global, None);
        assert!(faults(&parsed)[0].contains(fault), "{group}: {:?}", faults(&parsed));
        assert_eq!(rules(&parsed.file), [format!(r#"skill "a": {action}"#)]);
    }
}

#[test]
fn an_unknown_key_is_a_warning_unless_it_is_nearly_a_known_one() {
    let counts = |key: &str| {
        let parsed = parse(&format!(r#"{{"{key}": true, "permission": {{}}}}"#), Layer::Global, None);
        (parsed.faults.len(), parsed.file.warnings.len())
    };
    assert_eq!(["desktopNotifications", "comment"].map(counts), [(0, 1); 2]);
    assert_eq!(["permissions", "Permission", "extend", "yolo_mode", "Bash", "mcp__a__b"].map(counts), [(1, 0); 6]);
    assert!(parse(r#"{"shellTools": {"a": {"commandArgument": "b", "colour": 1}}}"#, Layer::Global, None).file.broken);
}

#[test]
fn one_list_of_files_can_have_an_action_for_each_direction() {
    let under = |key: &str| {
        let group = r#"{"keys": {"action": "deny", "write": "ask", "use": "ask", "patterns": ["*.key"]}}"#;
        parse(&format!(r#"{{"permission": {{"{key}": {group}}}}}"#), Layer::Global, None)
    };
    assert_eq!(rules(&under("path_read").file), [r#"path_read "*.key": deny"#, r#"path_write "*.key": ask"#]);
    assert!(!under("path_read").file.broken && under("bash").file.broken);
}
