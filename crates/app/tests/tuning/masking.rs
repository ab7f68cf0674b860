use toolgate_adapters::review_log::mask;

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
];

#[test]
fn no_secret_reaches_the_log() {
    let shell = WITH_SECRETS.iter().map(|command| bash(&command.replace('§', SECRET)));
    let others = [
        fetch(&format!("https://me:{SECRET}@example.com/?token={SECRET}")),
        json!({"tool": "mcp__db__connect", "input": {"password": SECRET, "url": format!("db://me:{SECRET}@host")}}),
        json!({"tool": "mcp", "input": {"tool": "db_connect", "args": json!({"apiKey": SECRET}).to_string()}}),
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
    ];
    assert_eq!(harmless.map(mask), harmless);
}

#[test]
fn only_the_secret_is_taken_out() {
    assert_eq!(mask("A=1 TOKEN=x deploy --fast"), "A=1 TOKEN=[masked] deploy --fast");
    assert_eq!(mask("curl -H 'Cookie: a=b' host; ls"), "curl -H 'Cookie: [masked]' host; ls");
    assert_eq!(mask("git clone https://me:x@example.com/a"), "git clone https://[masked]@example.com/a");
}

proptest::proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn an_assigned_secret_is_masked_whatever_comes_before_it(
        before in proptest::collection::vec(
            proptest::sample::select(&["echo ", "é", "'", "\"", "\\", "a", " ", "|", "#", "://", "-p", "$(", ")", "\n"]),
            0..10,
        ),
        assignment in proptest::sample::select(&["TOKEN=§", "TOKEN='§'", "--password \"§\"", "https://a:§@b"]),
    ) {
        let text = format!("{} \n {}", before.concat(), assignment.replace('§', SECRET));
        assert!(!mask(&text).contains(SECRET), "{text}");
    }
}
