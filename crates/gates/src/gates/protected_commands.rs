//! Commands that change toolgate, or a host's hooks and extensions, without naming a file.
//!
//! They are written as `bash` patterns and matched as a policy's restrictions are, so no option or other spelling
//! gets past them that a user's own rule would catch.

use toolgate_domain::shell::{Argument, ArgumentKind, ShellCommand};
use toolgate_domain::{AccessIntent, Gate, GateDescriptor, Places, restriction_matches};

const NAME: &str = "toolgate";

/// toolgate's subcommands that change nothing, unless they are given one of [`CHANGING_OPTIONS`]. Any other is protected.
const READING_COMMANDS: &str =
    "check completions diff doctor grants help import lint log man policy schema suggest test";
const CHANGING_OPTIONS: [&str; 5] =
    ["lint --fix*", "grants --to-rule*", "suggest --apply*", "import --apply*", "grants --revoke*"];

/// Protected subcommands, each with the option that makes it only show what it would do.
const PREVIEWS: [(&str, &str); 7] = [
    ("allow", "--dry-run"),
    ("ask", "--dry-run"),
    ("deny", "--dry-run"),
    ("init", "--print"),
    ("install", "--dry-run"),
    ("trust", "--dry-run"),
    ("uninstall", "--dry-run"),
];

/// Package managers, with their subcommands that replace or remove a package.
const PACKAGE_MANAGERS: [(&str, &str); 2] = [
    ("cargo", "install binstall uninstall"),
    ("brew", "install reinstall upgrade update link unlink migrate remove rm uninstall"),
];

pub(super) fn objection(command: &ShellCommand, places: &Places) -> Option<GateDescriptor> {
    let name = command.base_name();
    let is_own = name == NAME || places.binary.as_ref().and_then(|it| it.file_name()).is_some_and(|own| own == name);
    let is_protected =
        if is_own { changes_itself(command) } else { changes_package(command) || changes_host(command, places) };
    // Further on, `--help` could be the value of another option.
    let first_option = command.words().find(|word| word.starts_with('-'));
    if !is_protected || matches!(first_option, Some("--help" | "-h")) {
        return None;
    }
    let descriptor = |intent| GateDescriptor::new(Gate::Path, intent, &command.typed);
    let is_own_use = |subcommand| is_own && matches_named(&format!("{name} {subcommand} *"), command);
    Some(if is_own_use("approve") {
        descriptor(AccessIntent::SelfApproval).noting("only the user may approve a call")
    } else if is_own_use("exec") {
        descriptor(AccessIntent::SelfApproval).noting("only the host may use a ticket; send the command by itself")
    } else {
        descriptor(AccessIntent::SelfProtection)
    })
}

/// Whether `pattern` reaches the command, whose first subcommand must be known. Only the user's yes overrides these
/// rules, so `agent "$PROMPT"` must not meet one for what the unknown word might be.
fn matches_named(pattern: &str, command: &ShellCommand) -> bool {
    let subcommand = pattern.split(' ').nth(1);
    command.words().any(|word| Some(word) == subcommand) && restriction_matches(pattern, command)
}

fn changes_host(command: &ShellCommand, places: &Places) -> bool {
    let mut patterns = places.hosts.iter().flat_map(|(host, _)| host.profile().protected_patterns(command.base_name()));
    patterns.any(|pattern| matches_named(&pattern, command))
}

fn changes_package(command: &ShellCommand) -> bool {
    let Some((name, verbs)) = PACKAGE_MANAGERS.iter().find(|(name, _)| *name == command.base_name()) else {
        return false;
    };
    command.words().any(is_own_package)
        && verbs.split(' ').any(|verb| restriction_matches(&format!("{name} {verb} *"), command))
}

/// Whether a word names toolgate's package, perhaps with a version or as the end of a URL or a path.
fn is_own_package(word: &str) -> bool {
    word.trim_end_matches('/').rsplit(['/', '=']).next().and_then(|name| name.split(['@', '.']).next()) == Some(NAME)
}

fn changes_itself(command: &ShellCommand) -> bool {
    let is_operand = |argument: &&Argument| !argument.word.text.starts_with('-');
    let Some(first) = command.arguments.iter().find(is_operand) else { return false };
    let Some(subcommand) = first.word.literal() else { return true };
    if READING_COMMANDS.split(' ').any(|name| name == subcommand) {
        return CHANGING_OPTIONS.iter().any(|form| matches_named(&format!("{} {form}", command.base_name()), command));
    }
    // After `--`, the option would be a part of a rule's pattern.
    let mut options = command
        .arguments
        .iter()
        .take_while(|argument| argument.word.text != "--")
        .filter(|argument| argument.kind == ArgumentKind::Option);
    !options.any(|option| PREVIEWS.contains(&(subcommand, &option.word.text)))
}
