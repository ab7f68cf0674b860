//! Programs that run commands on another machine, or copy files to and from one.

use toolgate_domain::shell::{Uncertainty, Word};
use toolgate_domain::wildcard::HOLE;
use toolgate_domain::{Direction, EntryTest, Glob, GlobSyntax, Tree, TreeFilter, WalkOptions};

use super::downloads::bounded;
use crate::analysis::programs::parsed_args::ParsedArgs;
use crate::analysis::programs::path_resolution::PathResolution;
use crate::analysis::programs::table::Role;
use crate::analysis::programs::words::{derived, joined, last_name, splits};
use crate::analysis::programs::{FileUse, Inner, Invocation, Runs, effects};
use crate::analysis::usage::{Cause, Usage};

const MAX_EXCLUDED_BYTES: usize = 16 * 1024;

/// A command that runs on another machine or in a container. It meets restrictions, but its files are not local.
pub(super) fn remote_command(runs: Runs) -> Inner {
    Inner { in_runner: true, remote: true, ..Inner::new(runs) }
}

fn remote_script(text: Word) -> Inner {
    remote_command(Runs::Script { text, parameters: Vec::new() })
}

pub(super) fn ssh(args: &mut ParsedArgs<'_>) -> Invocation {
    let mut invocation = effects::of(args);
    invocation.inner.iter_mut().for_each(|inner| inner.remote = true);
    let has_shell = args.operand_words().any(|host| !host.text.starts_with("git@"))
        && !args.has_any(&["-N", "-G", "-O", "-W", "-n"]);
    if args.command.is_none() && has_shell {
        invocation.inner.push(remote_command(Runs::Input));
    }
    with_ssh_options(args, invocation)
}

pub(super) fn scp(args: &mut ParsedArgs<'_>) -> Invocation {
    let tree = following_links(true);
    let invocation = transfer(args, tree);
    with_ssh_options(args, invocation)
}

/// Its commands come from standard input or a file, and can copy any file or, with `!`, run anything here.
pub(super) fn sftp(args: &mut ParsedArgs<'_>) -> Invocation {
    let mut invocation = with_ssh_options(args, effects::of(args));
    invocation.unknown = Some("its commands are not known".into());
    invocation.files.push(FileUse::unknown(Role::Edit));
    invocation
}

fn with_ssh_options(args: &ParsedArgs<'_>, mut invocation: Invocation) -> Invocation {
    if args.may_hide_option {
        invocation.unknown = Some(effects::HIDDEN_OPTION.into());
    }
    if args.values("-F").any(|file| !matches!(&*file.text, "/dev/null" | "none")) {
        invocation.hijacked_by = Some("-F".to_owned());
    }
    for setting in args.values("-o") {
        let (key, value) = setting.text.trim_start().split_once(['=', ' ', '\t']).unwrap_or((&setting.text, ""));
        let value = derived(setting, value.trim_start_matches(['=', ' ', '\t']));
        match key.to_ascii_lowercase().as_str() {
            _ if !key.bytes().all(|byte| byte.is_ascii_alphanumeric()) => {
                invocation.unknown = Some(effects::HIDDEN_OPTION.into());
            }
            _ if value.text == "none" => {}
            "proxycommand" | "localcommand" | "knownhostscommand" => invocation.inner.push(Inner::script(value)),
            "remotecommand" => invocation.inner.push(remote_script(value)),
            "identityfile" | "certificatefile" => invocation.files.push(FileUse::new(value, Role::Load)),
            "userknownhostsfile" => invocation.files.push(FileUse::new(value, Role::Edit)),
            "pkcs11provider" | "securitykeyprovider" | "xauthlocation" => {
                invocation.hijacked_by = Some(format!("-o {key}"));
            }
            _ => {}
        }
    }
    invocation.files = invocation.files.into_iter().map(expanding_home).collect();
    invocation
}

/// For a program that expands `~` itself.
pub(super) fn expanding_home(file: FileUse) -> FileUse {
    match file.path.text.strip_prefix("~/").filter(|_| file.resolution == PathResolution::AsNamed) {
        Some(path) => FileUse { path: derived(&file.path, path), ..file }.with_resolution(PathResolution::FromHome),
        None => file,
    }
}

pub(super) fn rsync(args: &mut ParsedArgs<'_>) -> Invocation {
    let follows = args.has_any(&["-L", "--copy-unsafe-links", "-k"]) || !args.knows_all_options();
    let tree = Tree { filter: excludes(args), leave_out: Some("--exclude='{}'"), ..following_links(follows) };
    let mut invocation = transfer(args, tree);
    for shell in args.values("-e") {
        // Plain ssh is what it would run anyway.
        let lower = shell.text.to_ascii_lowercase();
        let is_plain = lower.split(' ').next() == Some("ssh")
            && shell.text.chars().all(|it| it.is_alphanumeric() || " -=/._~@".contains(it))
            && !shell.text.split(' ').any(|word| word.starts_with('-') && word.contains(['F', 'I']))
            && !["command", "provider", "xauth"].iter().any(|key| lower.contains(key));
        invocation.inner.push(Inner { in_runner: is_plain, ..Inner::script(shell.clone()) });
    }
    invocation.inner.extend(args.values("--rsync-path").cloned().map(remote_script));
    if args.may_hide_option {
        invocation.unknown = Some(effects::HIDDEN_OPTION.into());
    }
    invocation
}

/// The excludes that are plain names. With any other kind of rule, which may bring a file back, none counts.
fn excludes(args: &ParsedArgs<'_>) -> TreeFilter {
    let is_rule = |word: &Word| word.literal().is_none_or(|text| text == "!" || text.starts_with(['+', '-']));
    let others = ["--include", "--include-from", "--exclude-from", "-f", "-F", "--files-from"];
    // Each operand's tree gets a copy of them.
    let size: usize = args.values("--exclude").map(|word| word.text.len() + 1).sum();
    let is_large = size.saturating_mul(args.operands.len()) > MAX_EXCLUDED_BYTES;
    if is_large || !args.knows_all_options() || args.has_any(&others) || args.values("--exclude").any(is_rule) {
        return TreeFilter::default();
    }
    let names = |patterns: &mut dyn Iterator<Item = &str>| {
        let glob = |name: &str| Glob { pattern: name.to_owned(), syntax: GlobSyntax::Posix, ignores_case: false };
        EntryTest::Any(patterns.filter(|it| !it.contains(['/', '\\'])).map(|it| EntryTest::Name(glob(it))).collect())
    };
    let patterns = || args.values("--exclude").map(|word| word.text.as_str());
    TreeFilter {
        keep: Some(!names(&mut patterns())),
        prune: Some(names(&mut patterns().map(|pattern| pattern.strip_suffix('/').unwrap_or(pattern)))),
        admit: None,
    }
}

/// `docker cp`, `kubectl cp` and `aws s3 cp`.
pub(super) fn copy(args: &mut ParsedArgs<'_>) -> Invocation {
    let tree = following_links(args.program == "aws");
    transfer(args, tree)
}

fn following_links(follows: bool) -> Tree {
    Tree {
        walk: WalkOptions { follow_links: follows, ..WalkOptions::default() },
        opens_links: follows,
        ..Tree::default()
    }
}

/// The path in `HOST:PATH`, `CONTAINER:PATH` or `s3://PATH`.
fn remote_path(word: &Word) -> Option<&str> {
    word.text.split_once(':').filter(|(host, _)| !host.is_empty() && !host.contains('/')).map(|(_, path)| path)
}

/// Reads the sources that are local, and writes the target if it is local.
fn transfer(args: &mut ParsedArgs<'_>, tree: Tree) -> Invocation {
    args.set_roles(Role::Text);
    let mut invocation = effects::of(args);
    let tree = args.is_recursive().then_some(tree);
    let is_local = |word: &Word| remote_path(word).is_none() && word.text != "-";
    let file = |at: usize, role, tree| FileUse { tree, ..FileUse::new(bounded(&args.words[at]), role).at(Some(at)) };
    if args.words.iter().any(splits) {
        invocation.files.push(FileUse::unknown(Role::Edit));
    }
    let Some((target, sources)) = args.operands.split_last() else { return invocation };
    let moves = args.has("--remove-source-files") || args.path == "aws s3 mv";
    for source in sources.iter().filter(|source| is_local(&args.words[source.at])) {
        invocation.files.push(file(source.at, Role::Read, tree.clone()));
        invocation.files.extend(moves.then(|| file(source.at, Role::Remove, tree.clone())));
    }
    for source in sources.iter().map(|source| &args.words[source.at]) {
        let path = remote_path(source).filter(|path| !path.is_empty() && !path.contains(HOLE)).map(Word::known);
        invocation.files.extend(path.map(|it| FileUse::named(it, Usage::Content(Direction::Read), Cause::Remote)));
    }
    if !is_local(&args.words[target.at]) {
        return invocation;
    }
    if sources.is_empty() {
        invocation.files.push(file(target.at, Role::List, None));
    }
    // Excluded files are not written either, and only `--delete-excluded` deletes them.
    let filter = tree.as_ref().filter(|_| !args.has("--delete-excluded")).map(|tree| tree.filter.clone());
    let landed =
        tree.map(|tree| Tree { filter: filter.unwrap_or_default(), leave_out: tree.leave_out, ..Tree::default() });
    let keeps_paths = args.has_any(&["--relative", "--files-from"]) || args.program == "aws" && landed.is_some();
    let deletes = args.has_any(&["--delete", "--delete-excluded"]) && !args.has_any(&["--dry-run", "--dryrun"]);
    for source in sources.iter().map(|source| &args.words[source.at]) {
        let place = file(target.at, Role::Write, landed.clone());
        let path = remote_path(source).unwrap_or(&source.text);
        let written = match last_name(path).filter(|_| !keeps_paths && !path.ends_with('/')) {
            // The other side expands patterns.
            Some(name) if name.contains(['*', '?', '[', '{', '$', HOLE]) => {
                FileUse::new(joined([&place.path, &Word::unknown(Uncertainty::Text)], "/"), Role::Write)
            }
            Some(name) => place.with_resolution(PathResolution::Into(name.to_owned())),
            None => place,
        };
        let removed = (deletes && written.tree.is_some()).then(|| FileUse { usage: Usage::Remove, ..written.clone() });
        invocation.files.extend(std::iter::once(written).chain(removed));
    }
    invocation
}

/// With `-U` the operand is a socket on the disk.
pub(super) fn netcat(args: &mut ParsedArgs<'_>) -> Invocation {
    if args.has("-U") {
        args.set_roles(Role::Edit);
    }
    effects::of(args)
}

pub(super) fn keygen(args: &mut ParsedArgs<'_>) -> Invocation {
    let mut invocation = effects::of(args);
    let role =
        if args.has_any(&["-l", "-y", "-B", "-F"]) && args.knows_all_options() { Role::Load } else { Role::Write };
    invocation.files.extend(args.values("-f").map(|key| expanding_home(FileUse::new(key.clone(), role))));
    invocation
}
