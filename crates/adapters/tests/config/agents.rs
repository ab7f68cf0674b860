use toolgate_adapters::config::parse_agent;
use toolgate_domain::Layer;

use super::*;

fn read(text: &str) -> Parsed {
    parse_agent(text, Layer::Agent, None)
}

const CLEAN: &str = "---
name: reviewer
permission:
  write: deny
  bash:
    \"*\": ask
    git diff *: allow
---
Review the change.
";

#[test]
fn front_matter_gives_the_same_rules_however_it_is_saved() {
    let with_field = |field: &str| CLEAN.replace("name: reviewer", field);
    let forms = [
        CLEAN.to_owned(),
        format!("\u{feff}{}", CLEAN.replace('\n', "\r\n")),
        format!("\n\n{}", CLEAN.replace('\n', "  \n")),
        CLEAN.replace('\n', "\r"),
        CLEAN.replacen('\n', "\r", 4),
        CLEAN.replace("  ", "\t"),
        CLEAN.replace("  ", "\u{a0}\u{a0}"),
        CLEAN.replace("  write", "\u{a0} write").replace("  bash", "\u{200b}\u{2003}\u{2003}bash"),
        CLEAN.replace("  ", "    ").replace("deny", "'Deny' # no writing"),
        CLEAN.replace("  bash:", "\n# commands\n  bash:").replace("permission:", "\"permission\" :"),
        CLEAN.replace("---\nReview the change.\n", "..."),
        CLEAN.lines().map(|line| format!("  {line}\n")).collect(),
        format!("{CLEAN}---\npermission:\n  write: allow\n---\n"),
        "---\npermission: {write: deny, bash: {'*': ask, git diff *: allow}}\n---".to_owned(),
        "---\n{\n  \"name\": \"a\",\n  \"permission\": {\"write\": \"deny\", \"bash\": {\"*\": \"ask\", \"git diff *\": \"allow\"}}\n}\n---".to_owned(),
        // Other programs' fields, which are not YAML or only look like ours.
        with_field("description: Use when: a review is due. Examples: <example>\"hi</example>"),
        with_field("tools: *\ntools: [read, @mcp\nmode: ask\npermissionMode: ask\nskills:\n- a\n- b"),
        with_field("description: it's long\nand goes on unindented\npermissions: [read]"),
        with_field("prompt: |\n  ---\n  permission:\n    write: allow"),
    ];
    for form in forms {
        let parsed = read(&form);
        let expected = [r#"write "*": deny"#, r#"bash "*": ask"#, r#"bash "git diff *": allow"#].map(String::from);
        assert_eq!((rules(&parsed.file), faults(&parsed)), (expected.to_vec(), vec![]), "{form}");
    }
    assert_eq!(read(CLEAN).file.rules().iter().map(|rule| rule.origin.line).collect::<Vec<_>>(), [4, 6, 7]);
}

#[test]
fn a_file_with_no_rules_is_no_fault() {
    let texts = [
        "",
        "Just a prompt.\n---\npermission: ask the user first\n",
        "---\nname: [a\n---\n```yaml\npermission:\n  write: deny\n```\n",
        "---\npermission:\n---\n",
        "---\npermission:\n  bash:\n---\n",
    ];
    for text in texts {
        assert_eq!((rules(&read(text).file), faults(&read(text))), (vec![], vec![]), "{text}");
    }
}

#[test]
fn a_rule_that_would_be_lost_is_a_fault_on_its_line() {
    let cases = [
        ("permission:\n  read:\n    *.pem: deny", 4, "this is not YAML"),
        ("permission:\n  bash:\n    !rm x: deny", 4, "YAML takes *, & and !"),
        ("permission:\n  bash:\n    &rm x: deny", 4, "YAML takes *, & and !"),
        ("permission:\n  bash:\n    [ab]: deny", 4, "this key is not a text"),
        ("permission:\n  bash:\n    rm #x: deny", 3, r#"in "bash", "rm" is not a known action"#),
        ("permission:\n  bash:\n    rm *:", 4, r#"in "bash", a rule has no action"#),
        ("permission:\n  bash:\n    - rm: deny", 3, r#"in "bash", a list does not belong here"#),
        ("permission:\n  read: ask\n    write: deny", 4, "this is not YAML"),
        ("permission:\n  bash:\n    “*”: deny", 4, r#"in "bash", "“*”" starts with a curly quote"#),
        ("permission:\n  read:\n    ‘*.pem’: deny", 4, r#"in "read", "‘*.pem’" starts with a curly quote"#),
        ("permission:\n  “bash”: deny", 3, r#""“bash”" starts with a curly quote"#),
        ("“permission”:\n  bash: “deny”", 2, r#""“permission”" is not a known key"#),
        ("permission:\n  bash:\n    rm\u{a0}*: deny", 4, r#"in "bash", "rm"#),
        ("permission:\n  write: denny", 3, r#"in "write", "denny" is not a known action"#),
        ("permission: deny", 2, r#"in "permission", the text "deny" does not belong here"#),
        ("permission", 2, "the text \"permission\" does not belong here"),
        ("permissions:\n  write: deny", 2, r#""permissions" is not a known key"#),
        ("Permission: {write: deny}", 2, r#""Permission" is not a known key"#),
        ("permission:\nwrite: deny", 3, r#""write" is outside `permission`"#),
        ("permission:\n  read: ask\nmy_tool: deny", 4, r#""my_tool" is outside `permission`"#),
        ("name: a\n  permission:\n    write: deny", 3, r#"`permission` is inside "name""#),
        ("name: a\n---\npermission:\n  write: deny", 4, "`permission` is outside the front matter"),
    ];
    let texts = cases.map(|(front, line, problem)| (format!("---\n{front}\n---\n"), line, problem));
    let unframed = [
        (format!("# Reviewer\n{CLEAN}"), 4, "`permission` is outside the front matter"),
        ("---\npermission:\n  write: deny\n".to_owned(), 1, "the front matter does not end"),
    ];
    let mut wrong = Vec::new();
    for (text, line, problem) in texts.into_iter().chain(unframed) {
        let faults = faults(&read(&text));
        if !faults.first().is_some_and(|fault| fault.starts_with(&format!("{line}: {problem}"))) {
            wrong.push((text, faults));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}
