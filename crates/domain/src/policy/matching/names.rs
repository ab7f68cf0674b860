//! Matches names and URLs. An allow matches one as written, and a restriction in every spelling that a host accepts.

use percent_encoding::percent_decode_str;

use super::subject::Match;
use crate::surface::{self, MCP_PREFIX};
use crate::{Rule, wildcard};

/// Whether a rule of `surface` matches any of `values`.
pub(super) fn matches_value(rule: &Rule, surface: &str, values: &[String]) -> Match {
    let matches_when = |spell: fn(&str) -> String| {
        let pattern = spell(&rule.pattern);
        values.iter().any(|value| wildcard::matches(&pattern, &spell(value)))
    };
    match surface {
        _ if values.iter().any(|value| wildcard::matches(&rule.pattern, value)) => Match::Yes,
        surface::MCP => names_mcp_tool(rule, values).into(),
        surface::NETWORK => values.iter().any(|value| matches_host(&rule.pattern, value)).into(),
        _ if !rule.action.restricts() => Match::No,
        // Some hosts find a skill in any letter case, and a subagent without its separators too.
        surface::SKILL | surface::TASK if matches_when(str::to_lowercase) => Match::Yes,
        // For `code-*`, `codex` may be `code-x` or an agent of its own.
        surface::TASK if matches_when(without_separators) => match wildcard::has_wildcards(&rule.pattern) {
            true => Match::Maybe,
            false => Match::Yes,
        },
        _ => Match::No,
    }
}

fn without_separators(name: &str) -> String {
    let is_kept = |it: &char| it.is_alphanumeric() || (it.is_ascii_graphic() && !"-_".contains(*it));
    name.to_lowercase().chars().filter(is_kept).collect()
}

/// A rule in the form `mcp__SERVER__TOOL` or `mcp__SERVER` means those tools however they are called.
fn names_mcp_tool(rule: &Rule, targets: &[String]) -> bool {
    let Some(name) = rule.pattern.strip_prefix(MCP_PREFIX).map(str::to_lowercase) else { return false };
    let (server, tool) = name.split_once("__").unwrap_or((&name, "*"));
    let reaches = |joint: char| {
        let pattern = format!("{server}{joint}{tool}");
        targets.iter().any(|target| wildcard::matches(&pattern, &target.to_lowercase()))
    };
    // `a_b_c` may be another server's tool, which an allow must not take in.
    reaches(':') || (rule.action.restricts() && !wildcard::has_wildcards(server) && reaches('_'))
}

/// Whether a rule of `webfetch` matches a normalised URL.
pub(super) fn matches_url(rule: &Rule, host: &str, url: &str) -> bool {
    let pattern = &*rule.pattern;
    let (scheme, rest) = match pattern.split_once("://") {
        Some(parts) => parts,
        None if matches_host(pattern, host) => return true,
        // No host has a path or a port, so the restriction can only mean a URL.
        None if rule.action.restricts() && pattern.contains(['/', ':']) => ("*", pattern),
        None => return false,
    };
    // A normalised URL has its spaces and its letters beyond ASCII escaped.
    let matches_text = |pattern: &str, text: &str| {
        wildcard::matches(pattern, text)
            || (rule.action.restricts() && wildcard::matches(pattern, &percent_decode_str(text).decode_utf8_lossy()))
    };
    if rule.action.restricts() && matches_text(pattern, url) {
        return true;
    }
    // A star in the host stays in the host: `https://*.example.com/*` must not match `https://evil/.example.com/`.
    let (url_scheme, url_rest) = url.split_once("://").unwrap_or((url, ""));
    let (url_host, url_path) = url_rest.split_once('/').unwrap_or((url_rest, ""));
    let names_site = rest.ends_with('*') || rule.action.restricts();
    let (host, path) = rest.split_once('/').unwrap_or((rest, if names_site { "*" } else { "" }));
    wildcard::matches(&scheme.to_lowercase(), url_scheme)
        && matches_host(host, url_host)
        && matches_text(path, url_path)
}

/// A normalised host is in Punycode and has no final dot. Either may be followed by a port.
fn matches_host(pattern: &str, host: &str) -> bool {
    let in_unicode = |text: &str| {
        let (name, port) = text.split_at(text.find(':').unwrap_or(text.len()));
        idna::domain_to_unicode(name).0.trim_end_matches('.').to_owned() + port
    };
    match pattern.is_ascii() {
        true => wildcard::matches(&pattern.trim_end_matches('.').to_lowercase(), host),
        false => wildcard::matches(&in_unicode(pattern), &in_unicode(host)),
    }
}
