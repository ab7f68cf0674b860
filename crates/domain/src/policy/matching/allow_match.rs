//! Matches an allow against a command. It covers only what it names.
//!
//! `rm build/*` covers `rm build/a build/b`. It does not cover `rm build/a src/b` or `rm build/../src`, although both
//! fit it as text.

use std::cell::{LazyCell, OnceCell};

use super::command_text::{CommandText, expand_home, is_option};
use super::path_resolver::PathResolver;
use crate::shell::{Argument, ArgumentKind, ShellCommand, Word};
use crate::wildcard::{self, HOLE};

/// Whether the allow `pattern`, of the policy's `file`th file, covers the command.
pub(super) fn allow_match(pattern: &str, text: &CommandText<'_>, paths: &PathResolver, file: usize) -> bool {
    let command = text.command;
    if !text.could_be_named(pattern) || command.hijacked_by.is_some() || pattern.contains('|') {
        return false;
    }
    if !covers_hosts(pattern, command) {
        return false;
    }
    let program = pattern.split(' ').next().unwrap_or_default();
    // `git*` must not reach `git/hook`, nor `./scripts/*` climb out of its folder.
    let name = command.allowed_name();
    let is_unnamed_path = name.contains(['/', ' ']) && !program.contains('/') && !program.starts_with('*');
    if is_unnamed_path || (climbs(name) && !climbs(program)) {
        return false;
    }
    let names_program = || {
        let program = expand_home(program, text.home);
        [name, &command.program].iter().any(|name| wildcard::matches(&program, name))
    };
    if pattern.split(' ').skip(1).any(is_starred_path) {
        let tokens: Vec<&str> = pattern.split_whitespace().skip(1).collect();
        return names_program()
            && (covers_arguments(&tokens, command.arguments.iter(), paths, file)
                || covers_arguments(&tokens, command.plain_arguments(), paths, file));
    }
    let expanded = expand_home(pattern, text.home);
    // As typed, `$X` is two characters and `~` any folder. Only a pattern that is written as shell may see them so.
    let sees_typed = || {
        (expanded.contains('$') && paths.with_repository(pattern).is_empty())
            || (command.is_literal() && pattern.contains(['"', '\'', '\\', '{', '[']))
    };
    let matches = text.for_allows().any(|text| wildcard::matches(&expanded, text))
        || (wildcard::matches(pattern, &command.typed) && sees_typed());
    // The star of `*/bin/pytest` or `rm *.log` must not take in another program or file.
    matches && (!is_starred_path(program) || names_program()) && covers_every_file(&expanded, command)
}

/// Where a pattern names files by their ending and has no `*` for any other, whether it names each of the command's.
fn covers_every_file(pattern: &str, command: &ShellCommand) -> bool {
    let tokens = || pattern.split(' ').skip(1);
    let names_ending = |token: &str| !is_option(token) && token.rsplit_once('*').is_some_and(|it| it.1.contains('.'));
    let mut files = command.plain_arguments().filter(|argument| argument.file.is_some());
    !tokens().any(names_ending)
        || tokens().any(|token| token == "*")
        || files.all(|file| tokens().any(|token| wildcard::matches(token, &file.word.text)))
}

/// Where a pattern names a host, whether it names each that the command contacts. As text, `curl http://localhost:*`
/// also fits `curl http://localhost:80@example.com` and a second URL.
fn covers_hosts(pattern: &str, command: &ShellCommand) -> bool {
    let named_host = |token: &str| {
        let token = token.trim_matches(['"', '\'']);
        let (has_scheme, address) = token.split_once("://").map_or((false, token), |(_, rest)| (true, rest));
        let place = address.split(['/', '#']).next()?.rsplit('@').next()?;
        let end = if place.starts_with('[') { place.find(']').map(|at| at + 1) } else { place.find(':') };
        let host = place[..end.unwrap_or(place.len())].trim_end_matches('.').to_lowercase();
        // Without a scheme, a word is an address only if the command contacts that host: it could be a file's name.
        let is_contacted = |it: &Word| it.text == host || (it.text.contains(HOLE) && end.is_some());
        (has_scheme || command.hosts.iter().any(is_contacted) || host == "localhost" || host == "127.0.0.1")
            .then_some(host)
    };
    command.hosts.is_empty() || {
        let named: Vec<String> = pattern.split(' ').skip(1).filter_map(named_host).collect();
        named.is_empty() || command.hosts.iter().all(|host| named.iter().any(|it| wildcard::matches(it, &host.text)))
    }
}

fn is_starred_path(token: &str) -> bool {
    token.contains('*') && token.contains('/') && !token.contains("://") && !is_option(token)
}

fn climbs(path: &str) -> bool {
    path.split('/').any(|name| name == "..")
}

/// Matches word by word. A starred path takes one or more words and must cover each; `*` takes any number.
fn covers_arguments<'c>(
    tokens: &[&str],
    arguments: impl Iterator<Item = &'c Argument>,
    paths: &PathResolver,
    file: usize,
) -> bool {
    let arguments: Vec<_> = arguments.map(|argument| (argument, OnceCell::new())).collect();
    // `reached[n]`: the tokens so far can take exactly the first `n` arguments.
    let mut reached = vec![false; arguments.len() + 1];
    reached[0] = true;
    for &token in tokens {
        let expanded = expand_home(token, paths.home_text());
        let (is_path, covers) = (is_starred_path(token), LazyCell::new(|| paths.operand_test(file, token)));
        let mut next = vec![false; reached.len()];
        next[0] = reached[0] && token == "*";
        let mut after_file = false;
        for (at, (argument, resolved)) in arguments.iter().enumerate() {
            let text = argument.word.text.as_str();
            next[at + 1] = if token == "*" {
                reached[at + 1] || next[at]
            } else if !is_path {
                reached[at] && wildcard::matches(&expanded, text)
            } else if !reached[at] && !next[at] {
                false
            } else if let Some(operand) = &argument.file {
                after_file = true;
                resolved.get_or_init(|| paths.resolve_operand(operand)).as_deref().is_some_and(&*covers)
            } else {
                let is_known = !text.contains(HOLE);
                let is_covered = is_known && !climbs(text) && wildcard::matches(&expanded, text);
                // Options may follow a route or a ref. After a file, a value may be another file, so only flags pass.
                let may_follow = match argument.kind {
                    ArgumentKind::Option => !after_file || !text.contains(['=', '/']),
                    kind => !after_file && kind == ArgumentKind::OptionValue,
                };
                is_covered || (next[at] && is_known && may_follow)
            };
        }
        reached = next;
    }
    reached[arguments.len()]
}
