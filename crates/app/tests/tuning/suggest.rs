use Decision::{Allow, Ask, Defer, Deny};

use super::*;

const FROM_INPUT: [&str; 3] = ["suggest", "--calls", "-"];
const APPLY: [&str; 4] = ["suggest", "--calls", "-", "--apply"];

fn rules(found: &Value) -> Vec<String> {
    let line = |it: &Value| format!("{} {}", it["surface"].as_str().unwrap(), it["pattern"].as_str().unwrap());
    let mut rules: Vec<String> = found["rules"].as_array().unwrap().iter().map(line).collect();
    rules.sort();
    rules
}

fn twice(calls: &[Value]) -> String {
    lines(calls).repeat(2)
}

#[test]
fn the_most_useful_rules_come_first_with_counts_and_examples() {
    let calls = ["cargo test a", "git add a", "cargo test b | head", "git add b && cargo test", "ls", "cargo doc"];
    let sandbox = Sandbox::new();
    let expected = r#"   1. bash "cargo test *": allow  3 asks
        cargo test a
        cargo test b | head
        git add b && cargo test
   2. bash "git add *": allow  2 asks
        git add a
        git add b && cargo test

2 rules would remove 4 (80.0%) of 5 asks among 6 calls.
"#;
    for text in as_people_save(&lines(&calls.map(bash))) {
        let shown = sandbox.run_with_input(&FROM_INPUT, text).stdout;
        assert!(shown.starts_with(expected), "{shown}");
    }
    assert!(!sandbox.home.join(POLICY).exists());
}

#[test]
fn rules_are_proposed_on_every_surface() {
    let calls = [
        file("read", "~/docs/a"),
        file("edit", "src/a"),
        fetch("https://docs.example/a"),
        named("skill", "review"),
        tool("mcp__notes__search"),
        tool("websearch"),
    ];
    let sandbox = Sandbox::new();
    let expected = [
        "edit ~/project/src/*",
        "external_directory_read ~/docs/*",
        "mcp notes:search",
        "skill review",
        "webfetch docs.example",
        "websearch *",
    ];
    assert_eq!(rules(&sandbox.json(&APPLY, &twice(&calls))), expected);
    assert_eq!(sandbox.decisions(&calls), [Allow; 6]);
    // Reads were asked, so writing there still is.
    assert_eq!(sandbox.decisions(&[file("write", "~/docs/a"), bash("touch ~/docs/a")]), [Defer; 2]);
}

#[test]
fn a_wider_folder_is_proposed_only_where_it_does_much_more() {
    let proposed = |paths: &str| {
        let calls: Vec<Value> = paths.split(' ').map(|path| file("write", path)).collect();
        rules(&Sandbox::new().json(&FROM_INPUT, &lines(&calls)))
    };
    assert_eq!(proposed("src/1 src/2 src/3 src/4 src/5 docs/1"), ["write ~/project/src/*"]);
    assert_eq!(proposed("notes notes .github/a .github/a"), ["write ~/project/.github/a", "write ~/project/notes"]);
    assert_eq!(proposed("src/1 src/2 docs/1 docs/2 tests/1"), ["write ~/project/*"]);
}

#[test]
fn no_wildcard_goes_over_an_interpreter_a_shell_a_runner_or_a_destructive_command() {
    let starts = "python|python3.12 -c|node|node -e|ruby|perl -e|bash|sh -e|zsh|deno run|bun|source|sudo|sudo -u|ssh|npx|\
                  npx -y|npx tsx|bunx|uvx|uv run|uv run python|pnpm exec|pnpm dlx|poetry run|bundle exec|go run|\
                  docker run|docker exec|rm|rm -rf|shred|dd|kill|pkill|chmod|git push|git reset|git clean|git checkout|\
                  git restore|git branch|git stash drop|git rm|kubectl delete|terraform destroy|\
                  stranger --quiet|stranger exec|gh repo delete|curl|mise run --quiet|npm publish|.venv/bin/python";
    let commands = starts.split('|').flat_map(|start| ["a", "b", "c"].map(|word| bash(&format!("{start} {word}"))));
    let arguments = [&FROM_INPUT[..], &["-n", "128"]].concat();
    assert_eq!(rules(&Sandbox::new().json(&arguments, &lines(&commands.collect::<Vec<_>>()))), [""; 0]);
}

#[test]
fn a_wildcard_comes_only_after_a_harmless_act_and_never_after_a_group() {
    let calls = [
        "cloud vm list a",
        "cloud dns zones describe-zone a",
        "cloud db --name a terminate-all",
        "cloud db frob a",
        "stack apply a",
        "stack down a",
        "dropcache all a",
        "cargo test delete",
    ];
    let sandbox = Sandbox::new();
    let found = rules(&sandbox.json(&APPLY, &twice(&calls.map(bash))));
    let wildcards: Vec<_> = found.iter().filter(|rule| rule.ends_with('*')).collect();
    assert_eq!(wildcards, ["bash cargo test *", "bash cloud dns zones describe-zone *", "bash cloud vm list *"]);
}

#[test]
fn rules_for_queries_allow_no_destructive_command() {
    let pairs = [
        ("aws ec2 describe-instances", "aws ec2 terminate-instances"),
        ("aws iam list-users", "aws iam delete-user"),
        ("gcloud compute instances list", "gcloud compute instances delete vm"),
        ("az vm list", "az vm delete -n a"),
        ("terraform state list", "terraform state rm a"),
        ("flyctl apps list", "flyctl apps destroy a"),
        ("aws logs describe-log-groups", "aws logs delete-log-group"),
        ("gcloud logging logs list", "gcloud logging logs delete x"),
        ("cloud search service list", "cloud search service delete"),
        ("cloud logs tail g", "cloud logs delete g"),
        ("railway run ls", "railway run rm -rf x"),
        ("terraform apply", "terraform apply -destroy"),
        ("docker compose down", "docker compose down -v"),
    ];
    let (asked, destructive) = (pairs.map(|it| bash(it.0)), pairs.map(|it| bash(it.1)));
    let sandbox = Sandbox::new();
    sandbox.json(&APPLY, &twice(&asked));
    assert_eq!(sandbox.decisions(&asked), [Allow; 13]);
    // The guardrails ask for all but the three programs that the table lacks.
    assert_eq!(sandbox.decisions(&destructive), [&[Ask; 8][..], &[Defer; 3], &[Ask; 2]].concat());
}

#[test]
fn no_rule_opens_a_tool_that_runs_code_or_a_whole_server_or_home() {
    let calls = [
        tool("run_command"),
        tool("mcp__ide__executeCode"),
        tool("mcp__github__delete_repo"),
        json!({"tool": "mcp", "input": {"tool": "mcp_call"}}),
        named("skill", "*"),
        file("read", "~/notes"),
        file("write", "~/.config/app/settings"),
    ];
    let expected = [
        "external_directory_read ~/notes",
        "external_directory_write ~/.config/app/settings",
        "write ~/.config/app/settings",
    ];
    assert_eq!(rules(&Sandbox::new().json(&FROM_INPUT, &twice(&calls))), expected);
}

#[test]
fn what_the_user_refused_is_never_covered_even_if_masked_cut_or_filtered_out() {
    let sandbox = Sandbox::new();
    let approved = [
        bash("cargo test a"),
        bash("cargo test b"),
        bash("cargo build a"),
        bash("cargo build b"),
        bash("git add a"),
        bash("git add b"),
        file("read", "~/docs/a"),
        file("read", "~/docs/b"),
        named("skill", "ship"),
        named("skill", "ship"),
    ];
    sandbox.work(&approved, "approve");
    let refused = [
        bash("cargo build --token abc"),
        bash(&format!("echo {} && git add c", "a".repeat(2000))),
        file("read", "~/docs/private/c"),
        named("skill", "ship"),
    ];
    let before = sandbox.read(LOG);
    sandbox.work(&refused, "deny");
    let elsewhere = sandbox.read(LOG)[before.len()..].replace(r#""host":"pi""#, r#""host":"codex""#);
    sandbox.write(LOG, before + &elsewhere);
    let found = sandbox.json(&["suggest", "--host", "pi", "--apply"], "");
    assert_eq!(rules(&found), ["bash cargo test *"]);
    assert_eq!(found["withheld"][0]["reason"], "you refused a call that it covers");
    assert_eq!(sandbox.decisions(&refused), [Defer; 4]);
}

#[test]
fn apply_keeps_comments_order_and_line_ends_and_lifts_no_restriction() {
    let policy = r#"// Mine.
{
  "permission": {
    "bash": {
      "*": "ask", // By default.
      "git add *": "defer", // For now.
      // Too slow.
      "cargo test --release *": "ask",
      "cargo test slow": "deny"
    }
  }
}
"#;
    let expected = policy.replace(
        r#""git add *": "defer", // For now."#,
        "// For now.\n      \"git add *\": \"allow\",\n      \"cargo test *\": \"allow\",",
    );
    let calls = ["cargo test a", "cargo test b", "cargo test c", "git add a", "git add b"].map(bash);
    let restricted = ["cargo test --release", "cargo test slow"].map(bash);
    for line_end in ["\n", "\r\n"] {
        let sandbox = Sandbox::with_policy(&policy.replace('\n', line_end));
        sandbox.json(&APPLY, &(lines(&calls) + &twice(&restricted)));
        assert_eq!(sandbox.read(POLICY), expected.replace('\n', line_end));
        assert_eq!(sandbox.decisions(&restricted), [Ask, Deny]);
    }
}

#[test]
fn a_rule_that_could_lift_an_earlier_files_restriction_is_withheld() {
    let sandbox = Sandbox::with_policy(r#"{"permission": {"*": "ask"}}"#);
    let earlier = r#"{"permission": {"bash": {"cargo test --release *": "deny"}}}"#;
    sandbox.write(".pi/agent/extensions/pi-permission-system/config.json", earlier);
    let found = sandbox.json(&APPLY, &lines(&["cargo test a", "cargo test b"].map(bash)));
    assert_eq!((rules(&found), each(&found["withheld"], "pattern")), (vec![], json!(["cargo test *"])));
}

#[test]
fn a_projects_ask_does_not_lead_to_lifting_the_users_deny() {
    let sandbox = Sandbox::with_policy(r#"{"permission": {"*": "deny"}}"#);
    sandbox.write("project/.toolgate/config.json", r#"{"permission": {"*": "ask"}}"#);
    assert_eq!(sandbox.run(&["trust", "--yes"]).status, Some(0));
    let found = sandbox.json(&APPLY, &twice(&[named("skill", "a")]));
    assert_eq!((rules(&found), each(&found["withheld"], "pattern")), (vec![], json!(["a"])));
}

#[test]
fn with_no_rules_yet_apply_starts_from_the_starter() {
    for sandbox in [Sandbox::new(), Sandbox::with_policy("{ \"yoloMode\": false } // Mine.\n")] {
        sandbox.json(&APPLY, &twice(&[named("skill", "a")]));
        assert_eq!(
            sandbox.decisions(&[named("skill", "a"), file("read", "a"), file("read", ".env")]),
            [Allow, Allow, Deny]
        );
        assert!(sandbox.read(POLICY).contains("\"starter\""));
        assert_eq!(sandbox.json(&["lint"], "")["findings"], json!([]));
    }
}

#[test]
fn only_the_chosen_rules_are_added() {
    let sandbox = Sandbox::new();
    let calls = [named("skill", "a"), named("skill", "a"), named("skill", "b")];
    let wrong = sandbox.run_with_input(&[&APPLY[..], &["--only", "2,3"]].concat(), twice(&calls));
    assert!(wrong.stderr.contains("there is no rule 3") && !sandbox.home.join(POLICY).exists(), "{wrong:?}");
    sandbox.json(&[&APPLY[..], &["--only", "2"]].concat(), &twice(&calls));
    assert_eq!(sandbox.decisions(&calls), [Defer, Defer, Allow]);
}

#[test]
fn a_broken_policy_is_reported_and_left_as_it_is() {
    let policy = r#"{"permission": {"bash": "alow"}}"#;
    let sandbox = Sandbox::with_policy(policy);
    let ran = sandbox.run_with_input(&APPLY, twice(&[named("skill", "a")]));
    assert!(ran.status == Some(2) && ran.stderr.contains("config.json:1"), "{ran:?}");
    assert_eq!(sandbox.read(POLICY), policy);
}
