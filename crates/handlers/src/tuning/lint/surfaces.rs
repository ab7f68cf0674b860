//! Keys that were meant as one of our surfaces. The parser lets them pass, since any name may be a tool's.

use toolgate_domain::wildcard::has_wildcards;
use toolgate_domain::{PolicyFile, surface};

use super::Flaw;

/// What hosts call the tools that we know by another name.
const OTHER_NAMES: [(&str, &str); 17] = [
    ("shell", "bash"),
    ("run_shell_command", "bash"),
    ("exec_command", "bash"),
    ("read_file", "read"),
    ("write_file", "write"),
    ("replace", "edit"),
    ("multiedit", "edit"),
    ("notebookedit", "edit"),
    ("apply_patch", "edit"),
    ("glob", "find"),
    ("grep_search", "grep"),
    ("list", "ls"),
    ("list_directory", "ls"),
    ("web_fetch", "webfetch"),
    ("activate_skill", "skill"),
    ("agent", "task"),
    ("spawn_agent", "task"),
];

/// Real tools whose names are a letter from a surface's.
const NEAR_TOOLS: [&str; 8] = ["ask", "lsp", "batch", "patch", "math", "exit", "hash", "ready"];

pub(super) fn misspelling(key: &str, file: &PolicyFile) -> Option<Flaw> {
    let is_alias = file.settings.shell_tools.keys().any(|tool| tool.eq_ignore_ascii_case(key));
    if surface::ALL.contains(&key) || NEAR_TOOLS.contains(&key) || has_wildcards(key) || is_alias {
        return None;
    }
    let flaw = |flaw: fn(&'static str, String, String) -> Flaw, problem: String, meant: &str| {
        flaw("misspelt-surface", problem, format!("write \"{meant}\""))
    };
    if let Some((_, meant)) = OTHER_NAMES.iter().find(|(name, _)| *name == key) {
        // A host's extension may really have a tool of this name.
        return Some(flaw(Flaw::warning, format!("the hosts' tool \"{key}\" is judged as \"{meant}\""), meant));
    }
    if let Some((tool, _)) = key.split_once('(') {
        let help = format!("put the pattern in a map under \"{tool}\", or use `toolgate import`");
        return Some(Flaw::error(
            "misspelt-surface",
            format!("\"{key}\" is a rule in a host's own syntax, not a surface"),
            help,
        ));
    }
    let is_near = |name: &&str| strsim::osa_distance(key, name) <= if name.len() >= 8 { 2 } else { 1 };
    let meant = surface::ALL
        .into_iter()
        .filter(|name| name.len() > 2 && is_near(name))
        .min_by_key(|name| strsim::osa_distance(key, name))?;
    Some(flaw(
        Flaw::error,
        format!("\"{key}\" is not a surface, so its rules apply only to a tool of that name"),
        meant,
    ))
}
