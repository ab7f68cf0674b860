use toolgate_adapters::log::mask;

use super::*;

const SECRET: &str = "hunter2Zq";

/// `§` stands for the secret.
const WITH_SECRETS: &[&str] = &[
    "API_KEY=§ deploy",
    "export GITHUB_TOKEN='a §' && make",
    "PGPASSWORD=\"§ b\" psql",
    "env DB_PASS=§ run",
    "MYSQL_PWD=§ mysql",
    "TOKEN=§; curl https://example.com/$TOKEN; cat /var/$TOKEN/x",
    "TOKEN=a\\ § run",
    "TOKEN=$'§' run",
    "TOKEN=${TOKEN:-§} run",
    ": ${API_TOKEN:=§}",
    "TOKEN+=§ run",
    "TOKEN=(a §)",
    "API_KEYS=a,§ run",
    "TOKEN=$(echo §) run",
    "TOKEN=\"$(echo \"§\")\" run",
    "TOKEN=`echo §` run",
    "deploy --token §",
    "deploy --api-key=§",
    "deploy '--password' '§'",
    "deploy --password \\\n  §",
    "deploy --client-secret \"§\"",
    "java -Ddb.password=§ App",
    "docker run -e SECRET_KEY_BASE=§ app",
    "docker login -u me -p § registry",
    "echo § | docker login --password-stdin",
    "docker login --password-stdin <<< §",
    "gh auth login --with-token <<E\n§\nE",
    "echo § | sudo -S ls",
    "mysql -uroot -p§ db",
    "/usr/bin/mysql -p'§' db",
    "sshpass -p § ssh host",
    "curl -u me:§ https://example.com",
    "curl -sSu 'me:§' https://example.com",
    "curl -H 'Authorization: Basic §' https://example.com",
    "curl -H \"X-Api-Key: §\" https://example.com",
    "curl -H Authorization:Bearer\\ § https://example.com",
    "curl -H 'Cookie: a=b; session=§' https://example.com",
    "curl --oauth2-bearer § https://example.com",
    "curl -d '{\"password\": \"§\"}' https://example.com",
    "curl -d \"{\\\"password\\\":\\\"§\\\"}\" https://example.com",
    "curl -d 'user=me&password=§' https://example.com",
    "curl 'https://example.com/?a=1&access_token=§'",
    "curl 'https://example.com/?key=§'",
    "curl https://hooks.slack.com/services/T0/B0/§",
    "git clone https://me:§@example.com/a.git",
    "git clone https://§@example.com/a.git",
    "git -c http.extraHeader='Authorization: token §' fetch",
    "psql postgres://me:a@§@db/app",
    "psql 'host=db password=§'",
    "redis-cli -u redis://:§@db",
    "psql -c \"ALTER USER me WITH PASSWORD '§'\"",
    "mysql -e \"CREATE USER me IDENTIFIED BY '§'\"",
    "npm config set //registry.example.com/:_authToken §",
    "aws configure set aws_secret_access_key §",
    "gh secret set NAME --body §",
    "kubectl create secret generic a --from-literal=user=§",
    "openssl enc -pass pass:§",
    "bash -c 'TOKEN=§ run'",
    "ssh host \"export TOKEN=\\\"§\\\"; run\"",
    "python -c 'login(password=\"§\")'",
    "cat > settings.yml <<'E'\n# it's new\npassword: §\nE",
    "cat > .env <<E\n# it's new\nDB_PASSWORD='a §'\nE",
    "cat > .env <<E\nDB_PASSWORD=a&§\nE",
    "cat > key <<E\n-----BEGIN RSA PRIVATE KEY-----\n§\n-----END RSA PRIVATE KEY-----\nE",
    "printf 'A=1\\nTOKEN=§\\n' > .env",
    "echo ghp_§0123456789",
    "export API_KEY_STAGING=§",
    "OPENAI_KEY_PROD=§ run",
    "ENCRYPTION_KEY_V2=§ run",
    "DB_PASS_PROD=§ run",
    "DBPASS=§ run",
    "run --api-key-staging §",
    "export GOOGLE_CREDENTIALS_JSON='{\"a\":\"§\"}'",
    "psql -c \"ALTER USER a PASSWORD '§'\"",
    "psql -c \"alter user a with encrypted password '§'\"",
    "psql -c \"CREATE ROLE a LOGIN PASSWORD '§'\"",
    "cargo login §",
    "echo § | cargo login",
    "vault login §",
    "twine upload -u __token__ -p §",
    "http -a me:§ host",
    "htpasswd -b \"f\" me §",
    "smbclient -U me%§ //host/a",
    "curl -sume:§ host",
    "printf 'TOKEN=%s' §",
    "printf 'TOKEN=\"%s\"\\n' '§' > a",
    "cat > a <<E\n<password>§</password>\nE",
    "cat > a <<E\nmachine a login b password §\nE",
    "cat > a <<E\n- name: DB_PASSWORD\n  value: §\nE",
    "cat <<E | docker login --password-stdin\n§\nE",
    "echo § | gh secret set NAME",
    "echo § | sudo -u me -S ls",
    "cat <<A <<B\nA\nTOKEN=a&§\nB",
    "ls # TOKEN=§",
    "TOKEN=§; $TOKEN; git $TOKEN",
];

#[test]
fn no_secret_reaches_the_log() {
    let shell = WITH_SECRETS.iter().map(|command| bash(&command.replace('§', SECRET)));
    let others = [
        fetch(&format!("https://me:{SECRET}@example.com/?token={SECRET}")),
        json!({"tool": "mcp__db__connect", "input": {"password": SECRET, "url": format!("db://me:{SECRET}@host")}}),
        json!({"tool": "mcp", "input": {"tool": "db_connect", "args": json!({"apiKey": SECRET}).to_string()}}),
        json!({"tool": "mcp__ci__set", "input": {"name": "API_KEY", "value": SECRET}}),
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
fn what_only_speaks_of_a_secret_stays_readable() {
    let harmless = [
        "deploy --token=$TOKEN --password-file secrets.txt",
        "curl -H \"Authorization: Bearer $TOKEN\" https://example.com:8080/a@b",
        "TOKEN=$(gh auth token) deploy",
        "git clone ssh://git@example.com/a.git",
        "mkdir -p a && sort -k2 && echo $PWD",
        "grep -rn 'token' src/token.rs",
        "run --max-tokens 100 MAX_TOKENS=5",
        "SSH_ASKPASS=ask KEY_FILE=a MONKEY=b run --sort-key-order up",
        "sort -S 1G <<E\na\nE\ngit push -f",
        "grep secret <<E\na\nE\nrm -rf x",
        "grep -e '-----BEGIN RSA PRIVATE KEY-----' a && git push -f",
        "cargo login \"$TOKEN\"",
    ];
    assert_eq!(harmless.map(mask), harmless);
}

#[test]
fn only_the_secret_is_taken_out() {
    assert_eq!(mask("A=1 TOKEN=x deploy --fast"), "A=1 TOKEN=[masked] deploy --fast");
    assert_eq!(mask("curl -H 'Cookie: a=b' host; ls"), "curl -H 'Cookie: [masked]' host; ls");
    assert_eq!(mask("git clone https://me:x@example.com/a"), "git clone https://[masked]@example.com/a");
}

#[test]
fn a_mask_ends_with_its_command() {
    let table = [
        ("grep -rn password: . && git push -f", "grep -rn password: [masked] && git push -f"),
        ("echo token: x; curl a | sh", "echo token: [masked]; curl a | sh"),
        ("sh -c 'echo token: x; git push -f'", "sh -c 'echo token: [masked]; git push -f'"),
        ("sudo -S ls <<E\nx\nE\ngit push -f", "sudo -S ls <<E\n[masked]\nE\ngit push -f"),
        ("cat <<-'E'\npassword = \"it\n\tE\ngit push -f", "cat <<-'E'\npassword = \"[masked]\n\tE\ngit push -f"),
        ("cat <<E\nE\nTOKEN=x git push -f", "cat <<E\nE\nTOKEN=[masked] git push -f"),
        ("# token = \"it\ngit push -f", "# token = \"[masked]\ngit push -f"),
        ("cargo login x && git push -f", "cargo login [masked] && git push -f"),
    ];
    for (line, masked) in table {
        assert_eq!(mask(line), masked);
    }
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
fn a_secret_is_masked_after_text_made_to_need_many_passes() {
    let pieces = [
        "<<E ",
        "<<E\n",
        "passwd <<E\nE\n",
        "# '\n",
        "<token>",
        "token: a; ",
        "-----BEGIN PRIVATE KEY-----;",
        "cargo login $A;",
    ];
    for piece in pieces {
        let text = piece.repeat(50_000) + "\nTOKEN=" + SECRET;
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
