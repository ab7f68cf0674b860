//! The targets that `mcp` rules see. The first names one tool alone, and the last says what kind of call it is.

/// The targets of a call of `tool` on `server`, which the host knows as `given`.
///
/// ```
/// use toolgate_adapters::mcp::call_targets;
///
/// let targets = call_targets("github", "search", "mcp__github__search");
/// assert_eq!(targets, ["github:search", "github_search", "github", "search", "mcp__github__search", "mcp_call"]);
/// ```
pub fn call_targets(server: &str, tool: &str, given: &str) -> Vec<String> {
    finish(tool_targets(server, tool).into_iter().chain([given.to_owned()]), "mcp_call")
}

/// The targets of a tool named `mcp__SERVER__TOOL`, or `None` if `name` has another form.
///
/// Hosts put `_` for characters that a tool's name cannot hold, so a server is also looked for among `servers`, the
/// names as configured.
pub fn targets_of_name(name: &str, servers: &[String]) -> Option<Vec<String>> {
    let rest = name.strip_prefix("mcp__")?;
    let configured =
        servers.iter().filter_map(|server| Some((&**server, after_server(rest, server)?.strip_prefix("__")?)));
    let readings = configured.chain([rest.split_once("__").unwrap_or((rest, ""))]);
    Some(finish(readings.flat_map(|(server, tool)| tool_targets(server, tool)).chain([name.to_owned()]), "mcp_call"))
}

/// What follows `server` at the start of `name`, where any punctuation in the server's name may have become `_`.
pub(crate) fn after_server<'n>(name: &'n str, server: &str) -> Option<&'n str> {
    let mut rest = name.chars();
    let fits = |wanted: char, found: char| found == wanted || (found == '_' && !wanted.is_ascii_alphanumeric());
    server.chars().all(|wanted| rest.next().is_some_and(|found| fits(wanted, found))).then_some(rest.as_str())
}

/// With the name that a top-level key such as `mcp__github__search` is matched against.
pub(crate) fn tool_targets(server: &str, tool: &str) -> [String; 5] {
    [
        format!("{server}:{tool}"),
        format!("{server}_{tool}"),
        server.to_owned(),
        tool.to_owned(),
        format!("mcp__{server}__{tool}"),
    ]
}

/// The targets of a call that is about a whole server, or about all of them.
pub(crate) fn server_targets(server: Option<&str>, kind: &str) -> Vec<String> {
    finish(server.into_iter().flat_map(|server| [format!("{kind}_{server}"), server.to_owned()]), kind)
}

/// Drops repeats, and puts `kind` last.
pub(crate) fn finish(targets: impl IntoIterator<Item = String>, kind: &str) -> Vec<String> {
    let mut unique: Vec<String> = Vec::new();
    for target in targets {
        if !target.is_empty() && target != kind && !unique.contains(&target) {
            unique.push(target);
        }
    }
    unique.push(kind.to_owned());
    unique
}
