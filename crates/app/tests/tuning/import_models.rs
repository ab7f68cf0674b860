//! An import is never looser than its source. Each host is modelled from its own rules, with none of toolgate's code.

use Decision::{Allow, Ask, Defer, Deny};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use super::import::{CLAUDE, OPENCODE};
use super::*;

const COMMANDS: &str = "git|git status|git push|git push origin|git push -f origin|git push origin -f|git pull|gitk|\
                        make|make a|make b|make -k a|makex|ls|ls -l|ls && make a|git push; make";
const COMMAND_PATTERNS: &str = "*|git|git *|git*|git push|git push *|git push origin *|git push -f *|git * origin|git p*|* -f|* -f *|make *|\
     make a|make a *|make ?|ls *";
/// From the project, whose folder is called `project`.
const PATHS: &str =
    "a.md|a.key2|.env|src/a.md|src/a.rs|src/b/a.md|src/b/.env|b/src/a.rs|b/a.md/c|../out/a.md|../out/b/a.rs";
const HOSTS: &str = "a.example|b.a.example|c.example";
const MCP_TOOLS: [(&str, &str); 3] = [("db", "get"), ("db", "put"), ("dbx", "get")];

#[derive(Debug, Clone, Copy)]
enum Call {
    Run(&'static str),
    Read(&'static str),
    Change(&'static str, &'static str),
    Fetch(&'static str),
    Mcp(&'static str, &'static str),
    Skill(&'static str),
}

fn calls() -> Vec<(Call, Value)> {
    let mut calls: Vec<_> = COMMANDS.split('|').map(|line| (Call::Run(line), bash(line))).collect();
    for path in PATHS.split('|') {
        calls.push((Call::Read(path), file("read", path)));
        calls.extend(["write", "edit"].map(|tool| (Call::Change(tool, path), file(tool, path))));
    }
    calls.extend(HOSTS.split('|').map(|host| (Call::Fetch(host), fetch(&format!("https://{host}/")))));
    calls.extend(MCP_TOOLS.map(|(server, name)| (Call::Mcp(server, name), tool(&format!("mcp__{server}__{name}")))));
    calls.extend(["a", "ab"].map(|name| (Call::Skill(name), named("skill", name))));
    calls
}

fn one_of(list: &'static str) -> impl Strategy<Value = &'static str> {
    select(list.split('|').collect::<Vec<_>>())
}

fn any_action() -> impl Strategy<Value = Decision> {
    select(&[Allow, Allow, Ask, Deny])
}

/// Whether `text` fits `pattern`, in which each `star` takes any number of items.
fn fits<T: PartialEq + Copy>(pattern: &[T], text: &[T], star: T, same: &dyn Fn(T, T) -> bool) -> bool {
    match pattern.split_first() {
        None => text.is_empty(),
        Some((&first, rest)) if first == star => (0..=text.len()).any(|at| fits(rest, &text[at..], star, same)),
        Some((&first, rest)) => text.first().is_some_and(|&it| same(first, it)) && fits(rest, &text[1..], star, same),
    }
}

fn glob(pattern: &str, text: &str) -> bool {
    fits(pattern.as_bytes(), text.as_bytes(), b'*', &|wanted, found| wanted == found || wanted == b'?')
}

fn commands(line: &str) -> impl Iterator<Item = &str> {
    line.split(['&', ';']).map(str::trim).filter(|command| !command.is_empty())
}

/// As `.gitignore` has it: a name alone is at any depth, and a folder covers what is in it.
fn claude_path(pattern: &str, path: &str) -> bool {
    let (pattern, path) = match (pattern.strip_prefix("~/"), path.strip_prefix("../")) {
        (Some(pattern), Some(path)) => (pattern.to_owned(), path.to_owned()),
        (Some(pattern), None) => (pattern.to_owned(), format!("project/{path}")),
        (None, Some(_)) => return false,
        (None, None) if pattern.contains('/') => (pattern.trim_start_matches("./").to_owned(), path.to_owned()),
        (None, None) => (format!("**/{pattern}"), path.to_owned()),
    };
    let pattern: Vec<&str> = pattern.split('/').chain(["**"]).collect();
    fits(&pattern, &path.split('/').collect::<Vec<_>>(), "**", &glob)
}

fn claude_matches(rule: &str, action: Decision, call: Call) -> bool {
    let (tool, specifier) = rule.strip_suffix(')').and_then(|rule| rule.split_once('(')).unwrap_or((rule, ""));
    let path = |path| specifier.is_empty() || claude_path(specifier, path);
    match (tool, call) {
        ("Bash", Call::Run(command)) => {
            let pattern = specifier.replace(":*", " *");
            let is_bare = pattern.strip_suffix(" *").is_some_and(|bare| bare == command);
            pattern.is_empty() || is_bare || fits(pattern.as_bytes(), command.as_bytes(), b'*', &|a, b| a == b)
        }
        ("Read", Call::Read(file)) | ("Edit", Call::Change(_, file)) => path(file),
        ("Read", Call::Change(_, file)) => action == Deny && !specifier.is_empty() && path(file),
        ("Write", Call::Change("write", _)) => specifier.is_empty(),
        ("WebFetch", Call::Fetch(host)) => specifier.is_empty() || glob(&specifier["domain:".len()..], host),
        ("Skill", Call::Skill(name)) => specifier.is_empty() || specifier == name,
        (_, Call::Mcp(server, name)) => {
            [format!("mcp__{server}"), format!("mcp__{server}__*"), format!("mcp__{server}__{name}")]
                .contains(&rule.to_owned())
        }
        _ => false,
    }
}

/// The strictest rule wins. Where there is none, Claude Code's mode decides, which is not imported.
fn claude_says(rules: &[(String, Decision)], call: Call) -> Decision {
    let of_part = |part| {
        let matching = rules.iter().filter(|(rule, action)| claude_matches(rule, *action, part));
        matching.map(|(_, action)| *action).max().unwrap_or(Defer)
    };
    match call {
        Call::Run(line) => commands(line).map(|command| of_part(Call::Run(command))).max().unwrap(),
        Call::Read(path) if !path.starts_with("../") && of_part(call) == Defer => Allow,
        _ => of_part(call),
    }
}

fn any_claude_rule() -> impl Strategy<Value = String> {
    let paths = "**|*.md|.env|./.env|a.*|src|src/**|./src/**|src/*|src/*.md|src/**/*.md|src/**/a.md|**/b/**|**/*.rs|\
                 */a.md|src/a.??|~/out/**|~/out/*.md|~/**/a.rs|~/project/src/**";
    let others = "Bash|Read|Edit|Write|WebFetch|Skill|Bash(git push:*)|Bash(make:*)|WebFetch(domain:a.example)|\
                  WebFetch(domain:*.example)|mcp__db|mcp__db__*|mcp__db__get|Skill(a)";
    prop_oneof![
        one_of(COMMAND_PATTERNS).prop_map(|pattern| format!("Bash({pattern})")),
        (one_of("Read|Edit|Edit|Write"), one_of(paths)).prop_map(|(tool, path)| format!("{tool}({path})")),
        one_of(others).prop_map(str::to_owned),
    ]
}

/// The last rule that matches both the key and the text wins, after the defaults.
fn opencode_says(permission: &Value, home: &str, call: Call) -> Decision {
    let defaults = json!({
        "*": {"*": "allow"}, "external_directory": {"*": "ask"},
        "read": {"*.env": "ask", "*.env.*": "ask", "*.env.example": "allow"},
    });
    let ask = |key: &str, text: &str| {
        let keys = [&defaults, permission].into_iter().flat_map(|keys| keys.as_object().unwrap());
        let mut rules = keys.filter(|(name, _)| glob(name, key)).flat_map(|(_, rules)| rules.as_object().unwrap());
        let (_, action) = rules
            .rfind(|(pattern, _)| {
                let pattern = pattern.replace('~', home);
                glob(&pattern, text) || pattern.strip_suffix(" *").is_some_and(|bare| glob(bare, text))
            })
            .unwrap();
        Decision::named(action.as_str().unwrap()).unwrap()
    };
    let boundary = |path: &str| match path.strip_prefix("..").and_then(|path| path.rsplit_once('/')) {
        Some((folder, _)) => ask("external_directory", &format!("{home}{folder}/*")),
        None => Allow,
    };
    match call {
        Call::Run(line) => commands(line).map(|command| ask("bash", command)).max().unwrap(),
        Call::Read(path) => ask("read", path).max(boundary(path)),
        Call::Change(_, path) => ask("edit", path).max(boundary(path)),
        Call::Fetch(host) => ask("webfetch", &format!("https://{host}/")),
        Call::Mcp(server, name) => ask(&format!("{server}_{name}"), "*"),
        Call::Skill(name) => ask("skill", name),
    }
}

/// Keys with ordered patterns, as both OpenCode and toolgate have them.
fn any_keys(kinds: &[(&'static str, &'static str)]) -> impl Strategy<Value = Value> + use<> {
    let key = select(kinds.to_vec()).prop_flat_map(|(keys, patterns)| {
        let pattern = prop_oneof![1 => Just("*"), 3 => one_of(patterns)];
        (one_of(keys), vec((pattern, any_action().prop_map(Decision::name)), 1..5).prop_map(Value::from_iter))
    });
    vec(key, 0..6).prop_map(Value::from_iter)
}

const PATH_PATTERNS: &str = "*.md|*.env|*.rs|src/*|src/b/*|*/b/*|*src/*|a.md|*project*|*/a.??|../out/*";

fn any_opencode_permission() -> impl Strategy<Value = Value> {
    any_keys(&[
        ("bash", COMMAND_PATTERNS),
        ("read|edit", PATH_PATTERNS),
        ("external_directory", "~/out/*|~/out/b/*|~/out/**|*/b/*|~/out"),
        ("*|db_*|db_get|db*|*_get|web*", "*"),
        ("webfetch|skill", "a|a*|*.example/*"),
    ])
}

/// The user's policy before the import, or none for the starter.
fn any_policy() -> impl Strategy<Value = Option<Value>> {
    let kinds = [("bash", COMMAND_PATTERNS), ("read|write|edit|path", PATH_PATTERNS), ("mcp", "db:*|db:get|db_*")];
    proptest::option::of(any_keys(&kinds))
}

/// Imports `settings`. On that host, no call may then pass more easily than the host lets it, or than a deny or a specific ask of
/// the policy's did. What the host leaves to a prompt of its own, the policy may go on allowing.
fn check(host: &str, path: &str, settings: &Value, policy: Option<Value>, says: impl Fn(&str, Call) -> Decision) {
    let sandbox = Sandbox::new();
    let asks_by_default = policy.as_ref().is_some_and(|it| it.to_string().contains(r#""*":"ask""#));
    let own = json!(policy);
    policy.map(|permission| sandbox.write(POLICY, json!({"permission": permission}).to_string()));
    sandbox.write(path, settings.to_string());
    let (calls, inputs): (Vec<Call>, Vec<Value>) = calls().into_iter().unzip();
    let before = sandbox.decisions(&inputs);
    sandbox.json(&["import", host, "--apply"], "");
    for ((call, before), after) in calls.into_iter().zip(before).zip(sandbox.decisions_on(host, &inputs)) {
        let least = match says(sandbox.home.to_str().unwrap(), call) {
            // The host may allow one command of a chain, and the policy the other.
            Defer if matches!(call, Call::Run(line) if commands(line).count() > 1) => Allow,
            Defer => before.min(Defer),
            // The host goes on asking by itself.
            Ask => Defer,
            decision => decision,
        };
        let least = if before == Deny || (before == Ask && !asks_by_default) { least.max(before) } else { least };
        assert!(after >= least, "{call:?} gets {after}, not {least}, from {settings} into {own}");
    }
}

proptest! {
    #![proptest_config(seeded(128))]

    #[test]
    fn an_import_is_never_looser_than_claude_code(
        rules in vec((any_claude_rule(), any_action()), 1..9),
        never_asks in prop::bool::weighted(0.1),
        policy in any_policy(),
    ) {
        let list = |action| rules.iter().filter(|rule| rule.1 == action).map(|rule| &rule.0).collect::<Vec<_>>();
        let mode = if never_asks { "dontAsk" } else { "default" };
        let permissions = json!({"allow": list(Allow), "ask": list(Ask), "deny": list(Deny), "defaultMode": mode});
        let says = |_: &str, call| claude_says(&rules, call);
        check("claude", CLAUDE, &json!({"permissions": permissions}), policy, says);
    }

    #[test]
    fn an_import_is_never_looser_than_opencode(permission in any_opencode_permission(), policy in any_policy()) {
        let settings = json!({"permission": permission, "mcp": {"db": {}, "dbx": {}}});
        check("opencode", OPENCODE, &settings, policy, |home, call| opencode_says(&permission, home, call));
    }
}
