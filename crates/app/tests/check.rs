//! `toolgate check`, as a person and as a script use it.
#![allow(clippy::unwrap_used, reason = "a fixture that cannot be set up fails the test")]

mod common;

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};

use common::{POLICY, Sandbox};
use serde_json::{Value, json};

const RULES: &str = r#"{ "extends": [],
  "permission": {
    "*": "ask",
    "read": "allow",
    "path": { "*.env": { "action": "deny", "reason": "secrets" } },
    "bash": {
      "git status *": "allow",
      "cat *": "allow"
    }
  }
}"#;

fn decisions(output: &str) -> Vec<Value> {
    output.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()["decision"].clone()).collect()
}

/// A running `check --batch`.
struct Batch(Child);

impl Batch {
    fn start(sandbox: &Sandbox) -> Self {
        Self(sandbox.command(&["check", "--batch"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap())
    }

    fn decide(&mut self, call: &Value) -> Value {
        self.0.stdin.as_mut().unwrap().write_all(format!("{call}\n").as_bytes()).unwrap();
        let mut answer = String::new();
        BufReader::new(self.0.stdout.as_mut().unwrap()).read_line(&mut answer).unwrap();
        decisions(&answer).remove(0)
    }
}

impl Drop for Batch {
    fn drop(&mut self) {
        // Waiting closes its input, which ends it.
        _ = self.0.wait();
    }
}

#[test]
fn each_command_and_file_is_shown_with_its_rule_and_the_change_that_would_allow_it() {
    let ran = Sandbox::with_policy(RULES).run(&["check", "cd . && git status && cat .env && make"]);
    assert_eq!(ran.status, Some(1));
    insta::assert_snapshot!(ran.stdout, @r#"
    deny

      allow  run cd .
             no rule is needed
      allow  run git status
             bash "git status *": allow (~/.config/toolgate/config.json:7)
      allow  run cat .env
             bash "cat *": allow (~/.config/toolgate/config.json:8)
      ask    run make
             no bash rule, so "*": ask (~/.config/toolgate/config.json:3)
      deny   read .env
             path "*.env": deny (~/.config/toolgate/config.json:5): secrets

    To allow it, add to ~/.config/toolgate/config.json:
      last under "bash":  "make": "allow"
      last under "path_read":  "./.env": "allow"
    Or run:
      toolgate allow --surface path_read ./.env
      toolgate allow make
    "#);
}

#[test]
fn the_exit_status_tells_the_decision_or_a_misuse() {
    let sandbox = Sandbox::with_policy(RULES);
    let table: [(&[&str], i32); 11] = [
        (&["check", "git status"], 0),
        (&["check", "--tool", "read", "README.md"], 0),
        (&["check", "--tool", "read", ".env"], 1),
        (&["check", "--tool", "mcp", r#"{"tool": "fs:read", "arguments": {"path": ".env"}}"#], 1),
        (&["check", "--tool", "skill", "deploy"], 3),
        (&["check", "--tool", "ls"], 3),
        (&["check"], 2),
        (&["check", "--tool", "read"], 2),
        (&["check", "--policy", "missing.json", "ls"], 2),
        (&["check", "--cwd", "missing", "ls"], 2),
        (&["check", "--tool", "mcp", r#"{"tool":"#], 2),
    ];
    for (arguments, status) in table {
        assert_eq!(sandbox.run(arguments).status, Some(status), "{arguments:?}");
    }
}

/// Does as the remedy for a call says, after which the call must be allowed. Gives the text that was shown.
#[track_caller]
fn follow_remedy(sandbox: &Sandbox, call: &[&str]) -> String {
    let check = |more: &[&str]| sandbox.run(&[&["check"], call, more].concat());
    let shown = check(&[]).stdout;
    let remedy = &serde_json::from_str::<Value>(&check(&["--json"]).stdout).unwrap()["remedy"];
    assert_eq!(remedy["remaining"], json!([]), "{shown}");
    if remedy["init"] == true {
        assert_eq!(sandbox.run(&["init"]).status, Some(0));
    }
    for (list, action) in [("remove", None), ("add", Some("allow"))] {
        for rule in remedy[list].as_array().unwrap() {
            let [file, surface, pattern] = ["file", "surface", "pattern"].map(|field| rule[field].as_str().unwrap());
            let mut policy: Value =
                jsonc_parser::parse_to_serde_value(&sandbox.read(file), &Default::default()).unwrap();
            let rules = &mut policy["permission"][surface];
            match action {
                Some(action) => rules[pattern] = json!(action),
                None => drop(rules.as_object_mut().unwrap().shift_remove(pattern)),
            }
            sandbox.write(file, policy.to_string());
        }
    }
    if remedy["trust"] == true {
        sandbox.run(&["trust", "--yes"]);
    }
    assert_eq!(check(&[]).status, Some(0), "{shown}");
    shown
}

#[test]
fn the_change_that_is_offered_does_allow_the_call() {
    for line in ["make install", "cat .env", "cat ../x > out.txt", "grep -r KEY .", "sudo ls", "rm -r '../a b'"] {
        let sandbox = Sandbox::with_policy(RULES);
        sandbox.write("project/.env", "");
        follow_remedy(&sandbox, &[line]);
    }
}

#[test]
fn a_rule_that_no_later_allow_would_lift_is_to_be_removed() {
    let cases = [
        (json!({"bash": {"*": "allow", "ls * | wc *": "deny"}}), "ls a | wc -l"),
        (json!({"bash": {"make": "allow", "*": "ask"}}), "make"),
        (json!({"bash": {"make": "deny", "m*": "ask"}}), "make"),
    ];
    for (permission, line) in cases {
        let shown = follow_remedy(&Sandbox::with_policy(&json!({"permission": permission}).to_string()), &[line]);
        assert!(
            shown.contains("To allow it, remove from ~/.config/toolgate/config.json:\n  under \"bash\":"),
            "{shown}"
        );
    }
}

#[test]
fn a_remedy_in_a_projects_file_minds_its_folder_and_its_trust() {
    let project = |permission: Value| {
        let sandbox = Sandbox::with_policy(RULES);
        sandbox.write("project/.toolgate/config.json", json!({"permission": permission}).to_string());
        sandbox
    };
    let trusted = project(json!({"bash": {"*": "ask", "make *": "allow"}}));
    assert!(follow_remedy(&trusted, &["make x"]).contains("To allow it, run `toolgate trust` in ~/project"));
    assert!(follow_remedy(&trusted, &["npm test"]).contains("Then run `toolgate trust`"));
    assert_eq!(trusted.run(&["check", "make x"]).status, Some(0));

    assert!(!follow_remedy(&project(json!({"bash": {"npm *": "deny"}})), &["npm test"]).contains("trust`"));
    let below = project(json!({"path": {"src/secret*": "deny"}}));
    below.write("project/src/secret.txt", "");
    assert!(follow_remedy(&below, &["--cwd", "src", "cat secret.txt"]).contains(r#""./src/secret.txt""#));
}

#[test]
fn a_remedy_keeps_the_starters_protection_and_the_users_settings() {
    let sandbox = Sandbox::with_policy(r#"{"promptMaxRows": 30}"#);
    assert!(
        sandbox
            .run(&["check", "--policy", &format!("../{POLICY}"), "make"])
            .stdout
            .contains(r#""extends": ["starter"]"#)
    );
    follow_remedy(&sandbox, &["make"]);
    assert_eq!(sandbox.run(&["check", "cat .env"]).status, Some(1));
    assert!(sandbox.read(POLICY).contains("promptMaxRows"));
}

#[test]
fn where_no_narrow_rule_would_do_none_is_offered() {
    let unknown = "No narrow rule allows what cannot be known. Spell it out with nothing computed, and check again.";
    let cases = [
        ("cat \"$F\"", unknown),
        ("rm -rf $X", unknown),
        ("git status \"", "Fix its syntax, and check again."),
        ("PATH=/x git status", "No narrow rule allows `git status` while something else may run under its name."),
        ("rm -rf *", "* and ? are wildcards in a pattern."),
        ("cat '../a?'", "* and ? are wildcards in a pattern."),
        ("find . -name '*.o' -delete", "* and ? are wildcards in a pattern."),
    ];
    for (line, advice) in cases {
        let shown = Sandbox::with_policy(RULES).run(&["check", line]).stdout;
        assert!(shown.trim_end().ends_with(advice) && !shown.contains("To allow"), "{shown}");
    }
}

#[test]
fn a_misspelt_agent_or_tool_is_pointed_out_and_a_nameless_tool_is_denied() {
    let sandbox = Sandbox::with_policy(r#"{"permission": {"*": "allow"}}"#);
    sandbox.write(".config/toolgate/agents/rev.md", "---\npermission:\n  bash: deny\n---\n");
    assert_eq!(sandbox.run(&["check", "--agent", "rev", "ls"]).stderr, "");
    assert!(sandbox.run(&["check", "--agent", "rev.md", "ls"]).stderr.contains("no agents/rev.md.md has"));
    assert!(sandbox.run(&["check", "--tool", "bsah", "ls"]).stderr.contains("did you mean \"bash\"?"));
    assert_eq!(decisions(&sandbox.run_with_input(&["check", "--batch"], r#"{"tool": ""}"#).stdout), ["deny"]);
}

#[test]
fn a_rule_on_a_url_holds_as_people_write_it() {
    let rules = json!({
        "*": "allow", "Bücher.de": "deny", "*.пример.рф": "deny", "*café*": "deny", "dot.example.": "deny",
        "https://münchen.de:8443/*": "deny", "https://a.example/über uns/*": "deny",
    });
    let sandbox = Sandbox::with_policy(&json!({"permission": {"webfetch": rules}}).to_string());
    let fetch = |url| sandbox.run(&["check", "--tool", "webfetch", url]).status;
    let denied = [
        "https://bücher.de/",
        "xn--bcher-kva.de",
        "https://www.пример.рф/a",
        "https://lecafé.fr",
        "https://dot.example",
        "https://münchen.de:8443/a",
        "https://a.example/%C3%BCber%20uns/a",
    ];
    assert_eq!(denied.map(fetch), [Some(1); 7]);
    assert_eq!(["https://bucher.de", "https://a.example/uber"].map(fetch), [Some(0); 2]);
}

#[test]
fn a_commands_control_characters_never_reach_the_terminal() {
    let ran = Sandbox::with_policy(RULES).run(&["check", "rm $'\\e[2J' \u{202e}x"]);
    assert!(ran.stdout.contains(r"\u{1b}[2J") && !ran.stdout.contains(['\u{1b}', '\u{202e}']), "{}", ran.stdout);
}

#[test]
fn checking_leaves_no_trace() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.run(&["check", "touch made"]).status, Some(3));
    assert_eq!(std::fs::read_dir(&sandbox.home).unwrap().count(), 1);
    assert_eq!(std::fs::read_dir(&sandbox.project).unwrap().count(), 0);
}

#[test]
fn a_batch_denies_each_line_that_it_cannot_read_and_goes_on() {
    let status = br#"{"tool": "bash", "input": {"command": "git status"}}"#;
    let lines: [&[u8]; 8] = [
        b"\xef\xbb\xbf{\"tool\": \"make\"}",
        b"{",
        b"",
        b" // A comment gets no answer, and neither does a blank line.",
        b"\xff",
        b"[\"bash\"]",
        br#"{"tool": "bash", "input": 1}"#,
        status,
    ];
    let ran = Sandbox::with_policy(RULES).run_with_input(&["check", "--batch"], lines.join(&b"\r\n"[..]));
    assert_eq!(ran.status, Some(0));
    assert_eq!(decisions(&ran.stdout), ["ask", "deny", "deny", "deny", "deny", "allow"]);
    assert!(ran.stdout.contains("the input must be an object"));
}

#[test]
fn a_batch_answers_as_it_goes_under_the_policy_as_it_then_is() {
    let sandbox = Sandbox::with_policy(RULES);
    let mut batch = Batch::start(&sandbox);
    let read = json!({"tool": "read", "input": {"path": "a"}});
    assert_eq!(batch.decide(&read), "allow");
    sandbox.write(POLICY, r#"{"permission": {"read": "deny"}}"#);
    assert_eq!(batch.decide(&read), "deny");
}

#[test]
fn the_man_page_and_the_completions_cover_the_commands_in_the_help() {
    let sandbox = Sandbox::new();
    let help = sandbox.run(&["--help"]).stdout;
    let listed = help.lines().take_while(|line| *line != "Options:").filter(|line| line.starts_with("  "));
    let commands: Vec<_> =
        listed.filter_map(|line| line.split_whitespace().next()).filter(|it| *it != "help").collect();
    assert!(commands.contains(&"check"));
    let (man, fish) = (sandbox.run(&["man"]).stdout, sandbox.run(&["completions", "fish"]).stdout);
    for command in commands {
        assert!(man.contains(&format!("TOOLGATE {}", command.to_uppercase())), "{command}");
        assert!(fish.contains(&format!("\"{command}\"")), "{command}");
    }
}

#[test]
fn a_link_that_is_made_between_two_calls_is_protected_by_the_second() {
    let sandbox = Sandbox::with_policy(r#"{"permission": {"*": "allow"}}"#);
    let mut batch = Batch::start(&sandbox);
    let write = json!({"tool": "write", "input": {"path": "dotfiles/hooks.json"}});
    assert_eq!(batch.decide(&write), "allow");
    std::os::unix::fs::symlink(sandbox.project.join("dotfiles"), sandbox.home.join(".codex")).unwrap();
    assert_eq!(batch.decide(&write), "ask");
}

#[test]
fn no_remedy_advises_opening_a_secret() {
    let own_deny = r#"{"permission": {"*": "allow", "path": {"*.env": "deny"}}}"#;
    let cases = [
        ("{}", "cat .env", "would show a secret"),
        ("{}", "node --env-file=.env a.js", "A yes at the prompt lends `.env`"),
        (own_deny, "cat .env", "would show a secret"),
        (own_deny, "grep -r KEY .", "would show a secret"),
        (own_deny, "node --env-file=.env a.js", r#"give that rule "use": "ask""#),
    ];
    for (policy, line, advice) in cases {
        let sandbox = Sandbox::with_policy(policy);
        sandbox.write("project/.env", "");
        let shown = sandbox.run(&["check", line]).stdout;
        assert!(shown.contains(advice) && !shown.contains("To allow it"), "{shown}");
    }
}

#[test]
fn an_unknown_file_is_explained_without_quoting_a_rule() {
    let shown = Sandbox::new().run(&["check", r#"cat "$F""#]).stdout;
    assert!(shown.contains("which file this is cannot be known") && !shown.contains("*.env"), "{shown}");
}
