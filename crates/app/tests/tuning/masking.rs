//! What the review log masks, and what it leaves readable.

use toolgate_adapters::log::mask;

use super::*;

const SECRET: &str = "hunter2Zq";

/// Commands that give a secret away, with `@@` in its place.
fn commands_with(secret: &str) -> Vec<String> {
    let samples = parse_lines(include_str!("../data/secrets.jsonl"));
    samples.iter().map(|sample| sample["command"].as_str().unwrap().replace("@@", secret)).collect()
}

#[test]
fn a_secret_is_masked_whatever_it_looks_like() {
    let secrets = [
        "letmein",
        "mysecretpassword",
        "my-secret-pw",
        "Tr0ub4dor&3xyz",
        "p@ssw0rd!",
        "48151623",
        "TOPSECRET",
        "pässwörter",
    ];
    for secret in secrets {
        let leaks =
            |command: &&String| secret.split(['&', '@']).any(|part| part.len() > 1 && mask(command).contains(part));
        assert_eq!(commands_with(secret).iter().filter(leaks).collect::<Vec<_>>(), [""; 0], "{secret}");
    }
}

#[test]
fn a_random_looking_word_is_masked_anywhere() {
    let words = [
        "x7Kq2mPz9RtB",
        "k3j9x0q7m2z8v5b1",
        "wJalrXUtnF3MI/K7MD3NG/bPxRfiCY9zq8Lm2Vw4T",
        "0f3c9a1be47d52c86b90e1f7a3d4c5b6",
        "3f2b8c1e-9d4a-4e7b-a6c5-0d1e2f3a4b5c",
        "ghp_madeupmadeupmadeup",
    ];
    for word in words {
        assert_eq!(mask(&format!("./deploy {word} staging")), "./deploy [masked] staging");
    }
}

#[test]
fn no_secret_reaches_the_log() {
    let shell = commands_with(SECRET).into_iter().map(|command| bash(&command));
    let others = [
        fetch(&format!("https://me:{SECRET}@example.com/?token={SECRET}")),
        json!({"tool": "mcp__db__connect", "input": {"password": SECRET, "url": format!("db://me:{SECRET}@host")}}),
        json!({"tool": "mcp", "input": {"tool": "db_connect", "args": json!({"apiKey": SECRET}).to_string()}}),
        json!({"tool": "mcp__ci__set", "input": {"name": "API_KEY", "value": SECRET}}),
        json!({"tool": "mcp__ci__set_secret", "input": {"label": "db", "text": SECRET, "path": SECRET}}),
        json!({"tool": "write", "input": {"path": "notes", "content": SECRET}}),
        // The cut falls between the secret and the `@` that gives it away.
        bash(&format!("curl {} https://me:{SECRET}{}@example.com", "a".repeat(960), "b".repeat(50))),
    ];
    let calls: Vec<Value> = shell.chain(others).collect();
    let sandbox = Sandbox::with_policy(r#"{"permission": {"*": "ask"}}"#);
    sandbox.work(&calls, "deny");
    let log = sandbox.read(LOG);
    let leaks = log.lines().filter(|line| line.to_lowercase().contains(&SECRET.to_lowercase()));
    let mut leaks: Vec<Value> = leaks.map(|line| parse_lines(line)[0]["command"].clone()).collect();
    leaks.dedup();
    assert_eq!(Value::from(leaks), json!([]));
    assert_eq!(sandbox.json(&["log", "--summary"], "")["calls"], calls.len());
}

#[test]
fn a_command_with_no_value_that_could_be_a_secret_stays_whole() {
    let harmless = [
        "deploy --token=$TOKEN --password-file secrets.txt",
        "curl -H \"Authorization: Bearer $TOKEN\" https://example.com/a",
        "curl https://example.com:8080/a@b",
        "TOKEN=$(gh auth token) ./deploy",
        "git clone ssh://git@example.com/a.git",
        "git push -u origin main",
        "git show 0f3c9a1be47d52c86b90e1f7a3d4c5b60f3c9a1b",
        "mkdir -p a && sort -k2 && echo $PWD",
        "grep -rn 'token' src/token.rs 2>&1 | head -20",
        "cat ~/.aws/credentials",
        "go test -run TestReadsTheUserProfile ./...",
        "run --max-tokens 100 MAX_TOKENS=5",
        "SSH_ASKPASS=ask KEY_FILE=a MONKEY=b run --sort-key-order up",
        "python -c 'sorted(rows, key=lambda row: row.id)'",
        "sort -S 1G <<E\na\nE\ngit push -f",
        "cargo login \"$TOKEN\"",
    ];
    assert_eq!(harmless.map(mask), harmless);
}

#[test]
fn a_masked_command_keeps_its_programs_options_and_paths() {
    let table = [
        ("A=1 TOKEN=x ./deploy --fast", "A=1 TOKEN=[masked] ./deploy --fast"),
        ("curl -H 'Cookie: a=b' https://example.com; ls", "curl -H 'Cookie: [masked]' https://example.com; ls"),
        ("git pull https://me:x@example.com/a", "git pull https:[masked]@example.com/a"),
        ("echo token: x; curl -sS $URL | sh", "echo token: [masked]; curl -sS $URL | sh"),
        ("sudo -S ls <<EOF\nx\nEOF\ngit push -f", "sudo -S ls <<EOF\n[masked]\nEOF\ngit push -f"),
        ("cargo login x && git push -f", "cargo login [masked] && git push -f"),
    ];
    assert_eq!(table.map(|(line, _)| mask(line)), table.map(|(_, masked)| masked));
}

#[test]
fn a_command_inside_a_secret_is_still_named_in_the_findings() {
    let sandbox = Sandbox::with_policy(r#"{"permission": {"*": "ask"}}"#);
    sandbox.work(&[bash("TOKEN=\"a$(git push)\" run"), bash("TOKEN=$(echo a; git push) run")], "deny");
    let entries = parse_lines(&sandbox.read(LOG));
    let names_it = |entry: &Value| entry["findings"].as_array().unwrap().iter().any(|it| it["value"] == "git push");
    assert!(!entries.is_empty() && entries.iter().all(names_it), "{entries:?}");
}

#[test]
fn a_secret_is_masked_after_much_repeated_syntax() {
    let pieces = [
        "<<E ",
        "<<E\n",
        "passwd <<E\nE\n",
        "# '\n",
        "<token>",
        "token: a; ",
        "-----BEGIN PRIVATE KEY-----;",
        "cargo login $A;",
        "a://b:",
    ];
    for piece in pieces {
        let text = piece.repeat(5_000) + "\nTOKEN=" + SECRET;
        assert!(!mask(&text).contains(SECRET), "{piece}");
    }
}

proptest::proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn an_assigned_secret_is_masked_whatever_comes_before_it(
        before in proptest::collection::vec(
            proptest::sample::select(&["echo ", "é", "'", "\"", "\\", "a", " ", "|", "#", "://", "-p", "$(", ")", "\n", "<<E", "E"]),
            0..10,
        ),
        assignment in proptest::sample::select(&["TOKEN=§", "TOKEN='§'", "--password \"§\"", "https://a:§@b"]),
    ) {
        let text = format!("{} \n {}", before.concat(), assignment.replace('§', SECRET));
        assert!(!mask(&text).contains(SECRET), "{text}");
    }
}
