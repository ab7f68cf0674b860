//! The commands that change toolgate, or a host's hooks and extensions, without naming a file.

use toolgate_domain::shell::ShellCommand;
use toolgate_domain::{AccessIntent, Gate, GateDescriptor, Places};

const NAME: &str = "toolgate";

/// The `toolgate` commands that change nothing, unless they are given one of the changing options.
const READING_COMMANDS: [&str; 13] = [
    "check",
    "completions",
    "diff",
    "doctor",
    "grants",
    "help",
    "import",
    "lint",
    "log",
    "man",
    "schema",
    "suggest",
    "test",
];
const CHANGING_OPTIONS: [&str; 2] = ["--apply", "--revoke"];

/// The other `toolgate` commands that have an option with which they only show something.
const PREVIEWS: [(&str, &str); 4] =
    [("init", "--print"), ("install", "--dry-run"), ("trust", "--dry-run"), ("uninstall", "--dry-run")];

const CHANGING_VERBS: [&str; 13] = [
    "add",
    "disable",
    "enable",
    "i",
    "install",
    "link",
    "migrate",
    "reinstall",
    "remove",
    "rm",
    "uninstall",
    "update",
    "upgrade",
];

/// The hosts' groups of commands in which a changing verb loads or unloads hooks or extensions.
const HOST_GROUPS: [(&str, &[&str]); 3] = [
    ("claude", &["plugin", "plugins", "marketplace"]),
    ("codex", &["features", "mcp", "plugin", "marketplace"]),
    ("gemini", &["extension", "extensions", "hooks", "mcp"]),
];

pub(super) fn objection(command: &ShellCommand, places: &Places) -> Option<GateDescriptor> {
    let name = command.base_name();
    let is_own = name == NAME || places.binary.as_ref().and_then(|it| it.file_name()).is_some_and(|own| own == name);
    // `npx` takes the name of a host's package.
    let name = ["-code", "-cli", "-ai"].iter().find_map(|end| name.strip_suffix(end)).unwrap_or(name);
    let words = || command.arguments.iter().map(|argument| argument.word.text.as_str());
    let operands = || words().filter(|word| !word.starts_with(['-', '+']));
    let changes = match name {
        _ if is_own => changes_itself(command),
        "pi" => words().next().is_some_and(|verb| verb == "config" || CHANGING_VERBS.contains(&verb)),
        "opencode" => matches!(operands().next(), Some("plugin" | "plug")),
        "cargo" => {
            matches!(operands().next(), Some("install" | "binstall" | "uninstall")) && operands().any(is_package)
        }
        "brew" => {
            operands().next().is_some_and(|verb| verb == "unlink" || CHANGING_VERBS.contains(&verb))
                && operands().any(is_package)
        }
        _ => HOST_GROUPS.iter().filter(|(host, _)| *host == name).any(|(_, groups)| {
            let mut from_group = operands().skip_while(|word| !groups.contains(word));
            from_group.any(|word| CHANGING_VERBS.contains(&word))
        }),
    };
    // Further on, `--help` could be the value of another program's option.
    let mut before_values = words().skip_while(|word| !word.starts_with('-')).take(1);
    if !changes || before_values.any(|option| matches!(option, "--help" | "-h")) {
        return None;
    }
    let descriptor = |intent| GateDescriptor::new(Gate::Path, intent, &command.typed);
    Some(match is_own && operands().next() == Some("approve") {
        true => descriptor(AccessIntent::SelfApproval).noting("only the user may approve a call"),
        false => descriptor(AccessIntent::SelfProtection),
    })
}

fn changes_itself(command: &ShellCommand) -> bool {
    let words = || command.arguments.iter().map(|argument| &argument.word);
    let options = || words().map(|word| word.text.as_str()).take_while(|word| *word != "--");
    match words().find(|word| !word.text.starts_with('-')).and_then(|word| word.literal()) {
        None | Some("check") => false,
        Some(subcommand) if READING_COMMANDS.contains(&subcommand) => {
            options().any(|word| CHANGING_OPTIONS.iter().any(|option| word.starts_with(option)))
        }
        Some(subcommand) => !options().any(|option| PREVIEWS.contains(&(subcommand, option))),
    }
}

/// Whether a package manager's operand is toolgate, perhaps with a version or a source.
fn is_package(operand: &str) -> bool {
    operand.split('@').next().and_then(|name| name.trim_end_matches(".git").rsplit('/').next()) == Some(NAME)
}
