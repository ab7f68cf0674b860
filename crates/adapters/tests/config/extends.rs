//! What `extends` brings in, and in which order.

use std::os::unix::fs::symlink;

use serde_json::json;
use toolgate_domain::Decision::{Allow, Ask, Defer, Deny};
use toolgate_domain::Layer;

use super::loading::{Home, OLD, OWN, PROJECT};

fn extending(names: &[&str]) -> String {
    json!({ "extends": names }).to_string()
}

#[test]
fn only_toolgates_own_global_file_extends_presets_by_default() {
    let rules = r#"{"permission": {}}"#;
    type Files<'a> = &'a [(&'a str, &'a str)];
    let cases: [(Files<'_>, &[&str]); 6] = [
        (&[(OWN, rules)], &["secrets", "guardrails", OWN]),
        (&[(OLD, rules)], &[OLD]),
        (&[(OLD, rules), (OWN, "{}")], &["secrets", "guardrails", OLD, OWN]),
        (&[(OLD, rules), (OWN, r#"{"extends": ["secrets"]}"#)], &["secrets", OLD, OWN]),
        (&[(OWN, r#"{"extends": []}"#)], &[OWN]),
        (&[(OWN, r#"{"extends": ["secrets", "starter"]}"#)], &["secrets", "readonly", "guardrails", OWN]),
    ];
    for (files, expected) in cases {
        let home = Home::with(&[]);
        files.iter().for_each(|(file, text)| home.write(file, text));
        assert_eq!(home.names(&home.load(None)), expected, "{files:?}");
    }
}

#[test]
fn a_path_is_relative_to_the_file_that_names_it_and_a_file_comes_once() {
    let home = Home::with(&["team/base.json", "other.json"]);
    home.write(OWN, extending(&["../../team/a.json", "~/team/base.json", home.path("other.json").to_str().unwrap()]));
    home.write("team/a.json", extending(&["base.json", "guardrails"]));
    let loaded = home.load(None);
    assert_eq!(home.names(&loaded), ["team/base.json", "guardrails", "team/a.json", "other.json", OWN]);
    assert!(loaded.files.iter().all(|file| file.layer() == Layer::Global));
}

#[test]
fn a_loop_a_missing_file_or_an_unknown_name_breaks_the_policy() {
    let cases = [
        ("./config.json", "config.json:1: \"extends\" leads back to this file"),
        ("./b.json", "b.json:1: \"extends\" leads back to this file"),
        ("./through-link.json", "more than the limit of 64 files"),
        ("./missing.json", "there is no file \"./missing.json\""),
        ("startr", "did you mean \"starter\"?"),
        ("", "is not a known preset"),
        ("./broken.json", "broken.json:1: "),
        (".", "not a regular file"),
    ];
    for (name, fault) in cases {
        let home = Home::with(&[]);
        home.write(OWN, json!({"extends": [name], "permission": {"skill": {"*": "allow", "b": "deny"}}}).to_string());
        home.write(".config/toolgate/b.json", extending(&["config.json"]));
        home.write(".config/toolgate/broken.json", "{");
        home.write(".config/toolgate/through-link.json", extending(&["here/through-link.json"]));
        symlink(".", home.path(".config/toolgate/here")).unwrap();
        let faults = home.load(None).faults;
        // The system may give up on the links before toolgate does.
        let is_named =
            |text: String| text.contains(fault) || (name.contains("link") && text.contains("symbolic links"));
        assert!(faults.iter().any(|it| is_named(it.to_string())), "{name}: {faults:?}");
        assert_eq!([home.skill("a"), home.skill("b")], [Ask, Deny], "{name}");
    }
}

#[test]
fn an_extended_file_is_trusted_with_its_includer_and_shares_its_base() {
    let home = Home::with(&[OWN]);
    let shared = |rules| home.write("shared/team.json", json!({"permission": {"skill": rules}}).to_string());
    home.write(PROJECT, extending(&["../../shared/team.json"]));
    shared(json!({"a": "allow", "b": "deny"}));
    assert_eq!([home.skill("a"), home.skill("b")], [Defer, Deny]);
    assert_eq!(home.load(None).files[1].base, Some(home.path("app")));
    home.trust();
    assert_eq!(home.skill("a"), Allow);
    shared(json!({"a": "allow", "b": "allow"}));
    assert_eq!([home.skill("a"), home.skill("b")], [Defer, Defer]);
}
