//! Approval by code.

use std::fs;
use std::os::unix::fs::symlink;

use crate::hosts::Host::{self, Claude, Codex, Gemini, OpenCode};
use serde_json::{Value, json};
use toolgate_adapters::log::LogFiles;
use toolgate_domain::Places;

use crate::common::Sandbox;
use crate::common::terminal::{Terminal, approve, on_terminal};
use crate::hosts::Effect::{Asks, Denied, Passes};
use crate::hosts::{HOOKED, SESSION, call, payload, send, shell, with, write};

pub(crate) const ASK: &str = r#"{"permission": {"*": "ask"}}"#;
const CODES: &str = ".local/state/toolgate/codes";
const WITH_CODES: [Host; 4] = [Claude, Codex, Gemini, OpenCode];

/// Rewrites every stored code and yes.
fn tamper(sandbox: &Sandbox, change: impl Fn(Value) -> String) {
    for file in fs::read_dir(sandbox.home.join(CODES)).unwrap().map(|entry| entry.unwrap().path()) {
        let stored = serde_json::from_slice(&fs::read(&file).unwrap()).unwrap();
        fs::write(file, change(stored)).unwrap();
    }
}

#[test]
fn once_lets_that_very_call_pass_one_time() {
    for host in WITH_CODES {
        let sandbox = Sandbox::with_policy(ASK);
        let writing = |path, content| call(&sandbox, host, write(host, path, content));
        approve(&sandbox, writing("a.txt", "one").code(), "once");
        let tries = [("b.txt", "one"), ("a.txt", "two"), ("a.txt", "one"), ("a.txt", "one")];
        assert_eq!(
            tries.map(|(path, content)| writing(path, content).effect()),
            [Asks, Asks, Passes, Asks],
            "{host:?}"
        );
    }
}

#[test]
fn once_survives_a_reworded_description_and_a_new_session_but_no_other_change() {
    let sandbox = Sandbox::with_policy(ASK);
    let pushing = |description| ("Bash", json!({"description": description, "command": "git push"}));
    let first = payload(&sandbox, Claude, pushing("push"));
    approve(&sandbox, &send(&sandbox, Claude, &first).code().to_uppercase(), "o");
    let unsandboxed = json!({"command": "git push", "dangerouslyDisableSandbox": true});
    for (field, value) in [("cwd", json!(sandbox.home)), ("agent_type", json!("other")), ("tool_input", unsandboxed)] {
        assert_eq!(send(&sandbox, Claude, &with(first.clone(), field, value)).effect(), Asks, "{field}");
    }
    assert_eq!(send(&sandbox, Codex, &first).effect(), Asks);
    let retry = with(payload(&sandbox, Claude, pushing("push again")), "session_id", "next");
    assert_eq!(send(&sandbox, Claude, &retry).effect(), Passes);
}

#[test]
fn once_covers_nested_arguments_whatever_the_order_of_their_keys() {
    let sandbox = Sandbox::with_policy(ASK);
    let putting = |note| call(&sandbox, Codex, ("mcp__notes__put", json!({"note": note})));
    approve(&sandbox, putting(json!({"a": 1, "b": 2})).code(), "once");
    assert_eq!([json!({"a": 1, "b": 3}), json!({"b": 2, "a": 1})].map(|note| putting(note).effect()), [Asks, Passes]);
}

#[test]
fn once_does_not_follow_a_link_that_has_moved_nor_lift_a_new_deny() {
    let sandbox = Sandbox::with_policy(ASK);
    let link = sandbox.project.join("link");
    let reading = || call(&sandbox, Claude, ("Read", json!({"file_path": link})));
    symlink(sandbox.write("notes.txt", ""), &link).unwrap();
    approve(&sandbox, reading().code(), "once");
    fs::remove_file(&link).and(symlink(sandbox.write("diary.txt", ""), &link)).unwrap();
    assert_eq!(reading().effect(), Asks);
    approve(&sandbox, reading().code(), "once");
    sandbox.write(crate::common::POLICY, r#"{"permission": {"*": "deny"}}"#);
    assert_eq!(reading().effect(), Denied);
}

#[test]
fn a_session_approval_is_for_that_session_and_ends_with_it() {
    for host in HOOKED {
        let sandbox = Sandbox::with_policy(ASK);
        let within = |session: &str, line| {
            send(&sandbox, host, &with(payload(&sandbox, host, shell(host, line)), "session_id", session))
        };
        approve(&sandbox, within(SESSION, "git commit").code(), "session");
        let tries =
            [(SESSION, "git commit"), (SESSION, "git commit -m a"), (SESSION, "git pull"), ("other", "git commit")];
        assert_eq!(tries.map(|(session, line)| within(session, line).effect()), [Passes, Passes, Asks, Asks]);
        let end = json!({"hook_event_name": "SessionEnd", "session_id": SESSION, "cwd": sandbox.project});
        assert_eq!([send(&sandbox, host, &end), within(SESSION, "git commit")].map(|it| it.effect()), [Passes, Asks]);
    }
}

#[test]
fn always_holds_on_every_host_in_that_project() {
    let sandbox = Sandbox::with_policy(ASK);
    approve(&sandbox, call(&sandbox, OpenCode, shell(OpenCode, "git push")).code(), "always");
    assert_eq!(Host::ALL.map(|host| call(&sandbox, host, shell(host, "git push")).effect()), [Passes; 5]);
}

#[test]
fn the_whole_call_is_shown_with_its_control_characters_made_harmless() {
    let sandbox = Sandbox::with_policy(ASK);
    let heard = call(&sandbox, Gemini, write(Gemini, "a\u{1b}[2J.txt", "one\r\n\u{202e}two"));
    assert!(!heard.reason().contains('\u{1b}'));
    let (status, screen) = on_terminal(sandbox.command(&["approve", heard.code()]), "\nyes\nno\n");
    assert_eq!(status, Some(1));
    insta::assert_snapshot!(screen.replace(sandbox.home.to_str().unwrap(), "~"));
    assert_eq!(call(&sandbox, Gemini, write(Gemini, "a\u{1b}[2J.txt", "one\r\n\u{202e}two")).effect(), Asks);
}

#[test]
fn a_no_is_logged_against_the_call_that_asked() {
    let sandbox = Sandbox::with_policy(ASK);
    let heard = call(&sandbox, Codex, shell(Codex, "git push"));
    assert_eq!(on_terminal(sandbox.command(&["approve", heard.code()]), "no\n").0, Some(1));
    let log = sandbox.read(LogFiles::of(&Places::under(&sandbox.home)).current());
    let entries: Vec<Value> = log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let (first, last) = (&entries[0], entries.last().unwrap());
    assert_eq!((&last["requestId"], &last["resolution"]), (&first["requestId"], &json!("user_denied")));
}

#[test]
fn what_no_approval_can_lift_is_offered_only_once() {
    let sandbox = Sandbox::with_policy(ASK);
    let changing = || call(&sandbox, Codex, write(Codex, ".toolgate/config.json", "{}"));
    let (status, screen) = on_terminal(sandbox.command(&["approve", changing().code()]), "always\nonce\n");
    assert_eq!((status, screen.matches("Approve? [once/no] ").count()), (Some(0), 2), "{screen}");
    assert_eq!([changing().effect(), changing().effect()], [Passes, Asks]);
}

#[test]
fn approving_takes_a_person_at_a_terminal() {
    let sandbox = Sandbox::with_policy(ASK);
    let pushing = || call(&sandbox, Codex, shell(Codex, "git push"));
    let piped = sandbox.run_with_input(&["approve", pushing().code()], "always\n");
    let mut by_agent = sandbox.command(&["approve", pushing().code()]);
    by_agent.env("CODEX_THREAD_ID", "1");
    let walked_away = on_terminal(sandbox.command(&["approve", pushing().code()]), "\u{4}");
    assert_eq!([piped.status, on_terminal(by_agent, "always\n").0, walked_away.0], [Some(2); 3]);
    assert_eq!(pushing().effect(), Asks);
}

#[test]
fn a_code_that_is_answered_expired_or_made_up_approves_nothing() {
    let sandbox = Sandbox::with_policy(ASK);
    let [answered, expired] = ["git push", "git pull"].map(|line| call(&sandbox, Codex, shell(Codex, line)));
    let assert_unknown = |code: &str| {
        let (status, screen) = on_terminal(sandbox.command(&["approve", code]), "once\n");
        assert!(status == Some(2) && screen.contains("no call waits"), "{code}: {screen}");
    };
    approve(&sandbox, answered.code(), "once");
    [answered.code(), "", &format!("../codes/{}", expired.code()), &"é".repeat(500)]
        .into_iter()
        .for_each(assert_unknown);
    tamper(&sandbox, |stored| with(stored, "expires", 1_000_000).to_string());
    assert_unknown(expired.code());
    assert_eq!(call(&sandbox, Codex, shell(Codex, "git push")).effect(), Asks);
}

#[test]
fn a_damaged_file_grants_nothing_and_is_named() {
    let damages: [fn(Value) -> String; 3] = [
        |_| String::new(),
        |stored| stored.to_string()[..40].to_owned(),
        |stored| with(stored, "version", 2).to_string(),
    ];
    for damage in damages {
        let sandbox = Sandbox::with_policy(ASK);
        let [approved, waiting] = ["git push", "git pull"].map(|line| call(&sandbox, Codex, shell(Codex, line)));
        approve(&sandbox, approved.code(), "once");
        tamper(&sandbox, damage);
        let (status, screen) = on_terminal(sandbox.command(&["approve", waiting.code()]), "once\n");
        assert!(status == Some(2) && screen.contains(".json is damaged and grants nothing"), "{screen}");
        let retry = call(&sandbox, Codex, shell(Codex, "git push"));
        assert!(retry.effect() == Asks && retry.reason().contains(".once is damaged and grants nothing"), "{retry:?}");
    }
}

#[test]
fn an_exact_approval_holds_only_where_it_was_given() {
    let sandbox = Sandbox::with_policy(r#"{"permission": {"*": "allow", "bash": "ask"}}"#);
    sandbox.write("project/src/build/a", "");
    let within = |folder: &str, line| {
        let cwd = json!(sandbox.project.join(folder));
        send(&sandbox, Codex, &with(payload(&sandbox, Codex, shell(Codex, line)), "cwd", cwd))
    };
    for line in ["rm -r build", "git clean -fd", "python <<E\nE"] {
        approve(&sandbox, within("", line).code(), "always");
        assert_eq!([".", "src"].map(|folder| within(folder, line).effect()), [Passes, Asks], "{line}");
    }
    assert_eq!(["cd src && rm -r build", "cd . && rm -r build"].map(|line| within("", line).effect()), [Asks, Passes]);
    assert_eq!(within("", "cd src && git clean -fd").effect(), Asks);
    for line in ["cd src && git clean -fdx", "cd $X && git clean -fdx"] {
        approve(&sandbox, within("", line).code(), "always");
        assert_eq!([line, "git clean -fdx"].map(|line| within("", line).effect()), [Passes, Asks], "{line}");
    }
    let in_own_folder = ("run_shell_command", json!({"command": "git clean -fd", "dir_path": "src"}));
    assert_eq!(call(&sandbox, Gemini, in_own_folder).effect(), Asks);
    approve(&sandbox, within("src", "rm -r build").code(), "always");
    assert!(sandbox.run(&["grants"]).stdout.contains("exactly, in src: rm -r build"));
}

#[test]
fn an_unused_yes_is_listed_and_can_be_revoked() {
    let sandbox = Sandbox::with_policy(ASK);
    let pushing = || call(&sandbox, Codex, shell(Codex, "git push"));
    approve(&sandbox, pushing().code(), "once");
    let listed = sandbox.run(&["grants"]).stdout;
    assert!(listed.starts_with("Once in ~/project:") && listed.contains("exactly: git push"), "{listed}");
    sandbox.run(&["grants", "--revoke-all"]);
    assert_eq!(pushing().effect(), Asks);
}

#[test]
fn a_yes_given_beside_an_open_dialog_ends_with_the_session() {
    let sandbox = Sandbox::with_policy(ASK);
    let pushing = || call(&sandbox, Claude, shell(Claude, "git push"));
    let (_, screen) = on_terminal(sandbox.command(&["approve", pushing().code()]), "once\n");
    assert!(screen.contains("it could run twice"), "{screen}");
    send(&sandbox, Claude, &json!({"hook_event_name": "SessionEnd", "session_id": SESSION, "cwd": sandbox.project}));
    assert_eq!(pushing().effect(), Asks);
}

#[test]
fn a_dialog_speaks_to_the_person_and_offers_only_what_can_be_remembered() {
    let sandbox = Sandbox::with_policy(ASK);
    for (path, is_offered) in [("a.txt", true), (".toolgate/config.json", false)] {
        let heard = call(&sandbox, Claude, write(Claude, path, ""));
        assert_eq!(heard.reason().contains("remembered"), is_offered, "{heard:?}");
        assert!(!heard.reason().contains("yourself"), "{heard:?}");
    }
}

#[test]
fn advice_for_the_model_is_left_out_of_a_dialog_that_a_person_reads() {
    let sandbox = Sandbox::with_policy(ASK);
    sandbox.write("project/.env", "");
    let attended = payload(&sandbox, Claude, shell(Claude, "grep -r TODO ."));
    let mut headless = crate::hosts::hook(&sandbox, Claude);
    headless.env("CLAUDE_CODE_SESSION_ATTENDED", "0");
    let texts = [
        send(&sandbox, Claude, &attended).reason().to_owned(),
        send(&sandbox, Claude, &with(attended.clone(), "permission_mode", "dontAsk")).reason().to_owned(),
        crate::common::run(headless, attended.to_string().as_bytes()).stdout,
    ];
    let has_advice = |text: &String| [text.contains("leave it out with"), text.contains("Do not run that command")];
    assert_eq!(texts.each_ref().map(has_advice), [[false; 2], [true; 2], [true; 2]], "{texts:?}");
}

#[test]
#[cfg(target_os = "linux")]
fn a_project_whose_path_is_not_utf8_can_have_approvals() {
    use std::os::unix::ffi::OsStrExt;

    let sandbox = Sandbox::with_policy(ASK);
    let project = sandbox.home.join(std::ffi::OsStr::from_bytes(b"caf\xe9"));
    fs::create_dir(&project).unwrap();
    let event = with(payload(&sandbox, Claude, write(Claude, "a.txt", "")), "cwd", Value::Null);
    let writing = || {
        let mut command = crate::hosts::hook(&sandbox, Claude);
        command.env("CLAUDE_PROJECT_DIR", &project);
        crate::hosts::hear(Claude, &event, &crate::common::run(command, event.to_string().as_bytes()))
    };
    approve(&sandbox, writing().code(), "always");
    assert_eq!(writing().effect(), Passes);
}

#[test]
fn a_yes_from_a_clock_that_was_a_year_ahead_approves_nothing() {
    let sandbox = Sandbox::with_policy(ASK);
    let pushing = || call(&sandbox, Codex, shell(Codex, "git push"));
    approve(&sandbox, pushing().code(), "once");
    tamper(&sandbox, |stored| {
        let next_year = stored["expires"].as_i64().unwrap() + 365 * 24 * 3600;
        with(stored, "expires", next_year).to_string()
    });
    assert_eq!(pushing().effect(), Asks);
}

/// All the text in the files under `folder`.
fn contents(folder: &std::path::Path) -> String {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.map(|path| if path.is_dir() { contents(&path) } else { fs::read_to_string(path).unwrap() }).collect()
}

#[test]
fn codes_and_approvals_hold_no_secret_and_cover_no_other_one() {
    let lines = [
        r#"curl -H "Authorization: Bearer @@" -o "$OUT" https://api.example/"#,
        r#"curl -H "Authorization: Bearer @@" https://api.example/"#,
        "PASSWORD=@@; rm -r build-$PASSWORD",
        "TOKEN=@@; deployer $TOKEN",
    ];
    for (line, choice) in lines.into_iter().flat_map(|line| [(line, "always"), (line, "once")]) {
        let sandbox = Sandbox::with_policy(r#"{"permission": {"*": "ask", "path": {"*.env": "deny"}}}"#);
        let with_secret = |secret| call(&sandbox, Codex, shell(Codex, &line.replace("@@", secret)));
        let state = || contents(&sandbox.home.join(".local/state/toolgate"));
        let asked = with_secret("swordfish");
        assert!(!state().contains("swordfish"), "{}", state());
        approve(&sandbox, asked.code(), choice);
        let shown = state() + &sandbox.run(&["grants"]).stdout + &sandbox.run(&["grants", "--json"]).stdout;
        assert!(!shown.contains("swordfish"), "{shown}");
        assert_eq!(with_secret("swordfish").effect(), Passes, "{line}");
        let is_prefix = shown.contains("curl *");
        assert!(is_prefix || with_secret("trombone").effect() == Asks, "{line}");
    }
}

#[test]
fn an_approval_of_a_huge_call_is_small_and_covers_only_that_call() {
    let sandbox = Sandbox::with_policy(r#"{"permission": {"*": "ask", "path": {"*.env": "deny"}}}"#);
    let running =
        |end: &str| call(&sandbox, Codex, shell(Codex, &format!("cat \"$F\" # {} {end}", "x ".repeat(20_000))));
    approve(&sandbox, running("a").code(), "always");
    assert!(contents(&sandbox.home.join(".local/state/toolgate/approvals")).len() < 10_000);
    assert_eq!([running("a").effect(), running("b").effect()], [Passes, Asks]);
}

#[test]
fn with_no_code_the_user_picks_from_what_waits() {
    let sandbox = Sandbox::with_policy(ASK);
    let approving = |keys| on_terminal(sandbox.command(&["approve"]), keys);
    assert_eq!(approving(""), (Some(0), "\nNo call is waiting.\n".to_owned()));

    let running = |line| call(&sandbox, OpenCode, shell(OpenCode, line)).effect();
    assert_eq!(["make one", "make two", "make three"].map(running), [Asks; 3]);
    let (status, screen) = approving("9\n2\nonce\n1\nlater\nquit\n");
    assert!(
        status == Some(0) && screen.contains("  3  make three\n") && screen.contains("  2  make three\n"),
        "{screen}"
    );
    assert_eq!(["make one", "make two", "make three"].map(running), [Asks, Passes, Asks]);
}

#[test]
fn watching_shows_a_call_that_comes_later_and_ignores_what_was_typed_before_it() {
    let sandbox = Sandbox::with_policy(ASK);
    let running = || call(&sandbox, OpenCode, shell(OpenCode, "make all")).effect();
    let mut terminal = Terminal::start(sandbox.command(&["approve", "--watch"]), "always\n");
    terminal.wait_for("No call is waiting.");
    assert_eq!(running(), Asks);
    terminal.wait_for("Approve? [");
    terminal.press("once\n");
    terminal.wait_for("Approved.");
    terminal.press("quit\n");
    assert_eq!(terminal.finish().0, Some(0));
    assert_eq!([running(), running()], [Passes, Asks]);
}
