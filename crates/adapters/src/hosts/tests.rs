//! Tests of the parts that hosts share, and of every host on damaged input.

use std::path::Path;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use serde_json::json;
use toolgate_domain::FileTool::{self, Edit, Write};
use toolgate_domain::{FileRequest, Places, Request};

use super::{Event, Payload, SentCall, all, hooks, patch, search, shim, with_hooks};

fn files(expected: &[(FileTool, &str)]) -> Result<Request, String> {
    Ok(Request::Files(expected.iter().map(|(tool, path)| FileRequest::new(*tool, *path)).collect()))
}

#[test]
fn a_patch_is_a_write_or_an_edit_of_each_file_that_it_names() {
    let table: [(&str, &[(FileTool, &str)]); 7] = [
        ("*** Update File: a\n*** Move to: b\n@@\n *** Add File: context\n-x", &[(Edit, "a"), (Write, "b")]),
        ("*** Update File: a\n*** Delete File: b\n *** Add File: c", &[(Edit, "a"), (Write, "b"), (Write, "c")]),
        ("*** Add File: a b\n+*** Add File: data\n*** Delete File: c", &[(Write, "a b"), (Write, "c")]),
        ("*** Update File: a\r\n*** Move to: b\r\n*** Update File: a\r\n", &[(Edit, "a"), (Write, "b")]),
        ("\t *** Add File:a\n*** End Patch\n*** Add File: b", &[(Write, "a"), (Write, "b")]),
        ("*** Add File:  a ", &[(Write, "a"), (Write, " a"), (Write, " a ")]),
        ("*** Add File: a\u{feff}", &[(Write, "a"), (Write, "a\u{feff}")]),
    ];
    for (text, expected) in table {
        assert_eq!(patch::request(text), files(expected), "{text:?}");
    }
}

#[test]
fn a_patch_of_no_file_or_of_too_many_is_malformed() {
    let many: String = (0..10_001).map(|index| format!("*** Add File: {index}\n")).collect();
    assert_eq!(patch::request("--- a\n+++ b\n"), Err("the patch names no file".to_owned()));
    assert_eq!(patch::request(&many), Err("the patch is over the limit of 10000 files".to_owned()));
}

#[test]
fn a_shell_line_is_a_patch_only_if_it_can_run_nothing_else() {
    let table = [
        ("apply_patch <<'EOF'\na\nb\nEOF\n", Some("a\nb")),
        ("apply_patch << \"E\"\n$(a)\nE", Some("$(a)")),
        ("apply_patch <<EOF\n$(a)\nEOF", None),
        ("apply_patch <<'EOF'\na\nEOF\nrm b\nEOF", None),
        ("apply_patch <<'EOF'\na\nEOF\nrm b", None),
        ("apply_patch <<'E'; rm 'b'\na\nE'; rm 'b", None),
        ("apply_patch2 <<'EOF'\na\nEOF", None),
    ];
    assert_eq!(table.map(|(line, _)| (line, patch::in_shell_line(line))), table);
}

#[test]
fn only_a_folder_that_bash_does_not_expand_is_taken_off_a_line() {
    assert_eq!(patch::after_cd("cd ../a-b && rest && more"), Some(("../a-b", "rest && more")));
    let lines = ["cd - && a", "cd ~ && a", "cd $A && a", "cd a* && a", "cd a; rm b && a", "cd  && a", "cd a\nb && a"];
    assert_eq!(lines.map(patch::after_cd), [None; 7]);
}

#[test]
fn a_glob_is_judged_by_the_folder_that_it_can_reach() {
    let table = [("**/*.rs", "src"), ("/etc/*.conf", "/etc/"), ("../a/b*/c", "src/../a/"), ("*/../../x", "src/../..")];
    for (pattern, expected) in table {
        assert_eq!(search::find("src".to_owned(), pattern).path, expected);
    }
}

/// Text that means something to one of the parsers.
const SPLINTERS: [&str; 24] = [
    "\n",
    "\r\n",
    " ",
    "\t",
    "\"",
    "'",
    "\\",
    "{",
    "}",
    "[",
    ",",
    ":",
    "null",
    "\\u0000",
    "\\ud800",
    "\u{feff}",
    "\u{85}",
    "é",
    "%2e",
    "../",
    "@",
    "*",
    "*** Add File: ",
    "EOF",
];

const PATCH: &str = "*** Begin Patch\n*** Add File: a\n+x\n*** Update File: b\n*** Move to: c\n@@\n-x\n+y\n*** Delete File: d\n*** End Patch";

/// One of `seeds`, with a few stretches replaced.
fn mutated(seeds: Vec<String>) -> impl Strategy<Value = Vec<u8>> {
    let splinter =
        prop_oneof![4 => select(&SPLINTERS[..]).prop_map(Vec::from), 1 => prop::collection::vec(any::<u8>(), 0..3)];
    (select(seeds), prop::collection::vec((any::<Index>(), 0..4_usize, splinter), 0..5)).prop_map(|(seed, changes)| {
        changes.into_iter().fold(seed.into_bytes(), |mut bytes, (place, length, splinter)| {
            let start = place.index(bytes.len() + 1);
            bytes.splice(start..(start + length).min(bytes.len()), splinter);
            bytes
        })
    })
}

fn payloads() -> Vec<String> {
    let input = json!({
        "command": format!("apply_patch <<'EOF'\n{PATCH}\nEOF"), "file_path": "/p/@a%20b/../c", "pattern": "../x/*/y",
        "glob": "*.{a,b} c,d", "prompt": "see https://a.example/", "uri": "s:file:///a", "include": ["a/*"],
    });
    let tools = [
        ("PreToolUse", &["Bash", "Read", "Glob", "Grep", "apply_patch", "mcp__a__b"][..]),
        ("BeforeTool", &["run_shell_command", "read_file", "web_fetch", "read_many_files", "read_mcp_resource"]),
    ];
    let payload = |event, tool| json!({"hook_event_name": event, "cwd": "/p", "tool_name": tool, "tool_input": input});
    tools.iter().flat_map(|(event, tools)| tools.iter().map(|tool| payload(*event, *tool).to_string())).collect()
}

proptest! {
    // `PROPTEST_CASES` sets how many cases are tried.
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_damage_to_a_patch_hides_a_file_that_follows(damaged in mutated(vec![PATCH.to_owned()])) {
        let text = format!("{}\n*** Delete File: secret\n*** End Patch", String::from_utf8_lossy(&damaged));
        let request = patch::request(&text);
        let secret = FileRequest::new(Write, "secret");
        prop_assert!(matches!(&request, Ok(Request::Files(files)) if files.contains(&secret)), "{request:?}");
    }

    #[test]
    fn a_line_that_is_taken_for_a_patch_holds_nothing_else(line in mutated(vec!["apply_patch <<'EOF'\nEO\nF\nEOF".to_owned()])) {
        let line = String::from_utf8_lossy(&line);
        if let Some(text) = patch::in_shell_line(&line) {
            let lines: Vec<&str> = line.trim_end_matches('\n').split('\n').collect();
            let tag = lines[lines.len() - 1];
            let command = lines[0].replace([' ', '\t'], "").replace('"', "'");
            prop_assert_eq!(command, format!("apply_patch<<'{tag}'"));
            prop_assert_eq!(text.split('\n').collect::<Vec<_>>(), &lines[1..lines.len() - 1]);
            prop_assert!(!lines[1..lines.len() - 1].contains(&tag));
        }
    }

    #[test]
    fn a_damaged_call_is_judged_or_refused_but_never_ignored(bytes in mutated(payloads())) {
        let Ok(payload) = Payload::parse(&bytes) else { return Ok(()) };
        for protocol in with_hooks().filter_map(hooks) {
            let is_call = payload.event_name == protocol.settings().registrations[0].event;
            match protocol.event(&payload, &Places::under("/p")) {
                Ok(Event::Call(found)) => prop_assert_ne!(found.call.request, Request::Files(Vec::new())),
                Ok(event) => prop_assert!(!is_call, "{event:?}"),
                Err(failure) => prop_assert!(!failure.0.is_empty()),
            }
        }
        if let Ok((tool, input)) = payload.tool() {
            let tool = tool.to_lowercase();
            let sent = SentCall { tool: &tool, input, folder: Some(Path::new("/p")), mcp_servers: &|| vec!["mcp".to_owned()] };
            for host in all() {
                prop_assert_eq!(&shim(host).read_call(&sent).tool, &tool);
            }
        }
    }
}
