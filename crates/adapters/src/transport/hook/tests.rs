use std::path::Path;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use serde_json::json;
use toolgate_domain::FileTool::{self, Edit, Write};
use toolgate_domain::{FileRequest, Places, Request};

use super::claude::Claude;
use super::codex::Codex;
use super::event::{Dialect, Event, Failure, Payload};
use super::gemini::Gemini;
use super::{gemini_paths, gemini_shell, opencode, patch, process, search};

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

#[test]
fn gemini_may_open_a_path_without_its_mention_or_its_escapes() {
    let table: [(&str, &[&str]); 5] = [
        ("src/a.rs", &["src/a.rs"]),
        ("100%.txt", &["100%.txt"]),
        ("@/.e\0nv", &["@/.env", ".env"]),
        ("a%2Fb/../%2e%2e/x", &["a%2Fb/../%2e%2e/x", "/p/../x"]),
        ("%252eenv", &["%252eenv", "/p/%2eenv", "/p/.env"]),
    ];
    for (path, expected) in table {
        let readings = gemini_paths::readings(&FileRequest::new(Edit, path), Path::new("/p"));
        assert_eq!(readings.into_iter().map(|file| file.path).collect::<Vec<_>>(), expected);
    }
}

#[test]
fn gemini_may_edit_a_file_elsewhere_only_if_the_named_one_is_missing() {
    let project = tempfile::tempdir().unwrap();
    for file in ["a.txt", "deep/a.txt", "deep/.hidden/b.txt", "deep/ab.txt"] {
        crate::stored_file::replace(&project.path().join(file), b"").unwrap();
    }
    let corrections =
        |path| gemini_paths::corrections(&FileRequest::new(Edit, path), project.path(), &crate::disk::Disk);
    let hidden = FileRequest::new(Edit, project.path().join("deep/.hidden/b.txt").to_string_lossy());
    assert_eq!(["a.txt", "c.txt", "@b.txt"].map(corrections), [Ok(vec![]), Ok(vec![]), Ok(vec![hidden])]);
}

#[test]
fn a_wrapper_that_gemini_takes_off_in_its_own_way_is_noticed() {
    let table = [
        ("git push", false),
        ("bash script.sh", false),
        ("/bin/sh -c 'git push'", false),
        (r#"bash -c "echo \"$HOME\" *" && echo "done""#, false),
        ("bash -c git push", true),
        ("bash -c '\u{a0}git push'", true),
        (r#"bash -c "${HOME:-; git push}""#, true),
        ("bash -c \"true # \\\ngit push\"", true),
        (r#"bash -c "git "*"push""#, true),
        ("bash -c 'sh -c git push'", true),
        ("BASH -C 'git push'", true),
        ("./tools/bash -c 'git push'", true),
        ("cmd.exe /c git push", true),
        ("\"pwsh\" -c git push", true),
    ];
    assert_eq!(table.map(|(line, _)| (line, gemini_shell::is_rewritten(line))), table);
}

#[test]
fn a_panic_is_a_failure() {
    assert_eq!(process::guarded(|| panic!("on purpose")), Err(Failure("internal error".to_owned())));
}

#[test]
fn the_plugin_holds_the_binarys_path_as_text() {
    let source = opencode::plugin(Path::new("/my \"tools\"/`$&\\/toolgate"));
    let declarations: Vec<_> = source.lines().filter(|line| line.starts_with("const BINARY")).collect();
    assert_eq!(declarations, [r#"const BINARY = "/my \"tools\"/`$&\\/toolgate";"#]);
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
        let is_call = matches!(payload.hook_event_name.as_str(), "PreToolUse" | "BeforeTool");
        for dialect in [&Claude as &dyn Dialect, &Codex, &Gemini { attended: false }] {
            match dialect.event(&payload, &Places::under("/p")) {
                Ok(Event::Call(found)) => prop_assert_ne!(found.call.request, Request::Files(Vec::new())),
                Ok(event) => prop_assert!(!is_call, "{event:?}"),
                Err(failure) => prop_assert!(!failure.0.is_empty()),
            }
        }
        if let Ok((tool, input)) = payload.tool() {
            let tool = tool.to_lowercase();
            prop_assert_eq!(opencode::call(&tool, input, &["mcp".to_owned()], Some(Path::new("/p"))).tool, tool);
        }
    }
}
