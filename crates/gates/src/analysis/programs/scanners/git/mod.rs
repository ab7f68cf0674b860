//! git: what its subcommands read, change and print, beyond what the table says.

mod branches;
mod config;
mod files;
mod history;

use toolgate_domain::{IgnoreDialect, Tracking, WalkOptions};

use super::copying;
use crate::analysis::programs::git_query::GitQuery;
use crate::analysis::programs::parsed_args::{ParsedArgs, ParsedOption};
use crate::analysis::programs::table;
use crate::analysis::programs::{Invocation, Output, effects};

pub(super) fn git(args: &mut ParsedArgs<'_>) -> Invocation {
    let subcommand = args.path.strip_prefix("git ").unwrap_or_default().to_owned();
    let branch_changes = branches::changes(&subcommand, args);
    let mut invocation = match subcommand.as_str() {
        "add" | "stage" => files::add(args),
        "commit" => files::commit(args),
        "stash" | "stash push" | "stash save" => files::stash(args),
        "checkout" => files::checkout(args),
        "restore" => files::restore(args),
        "rm" | "clean" => files::remove(args),
        "mv" => copying::mv(args),
        "grep" => files::grep(args),
        "ls-files" => files::ls_files(args),
        "diff" | "diff-files" | "diff-index" | "diff-tree" => history::diff(args),
        "log" | "rev-list" | "shortlog" | "whatchanged" | "reflog" | "reflog show" => history::log(args),
        "show" | "cat-file" => history::show(args),
        "rev-parse" => history::rev_parse(args),
        "branch" | "tag" | "remote" => branches::list_or_change(args),
        "describe" | "symbolic-ref" => branches::print_name(args),
        "push" => branches::push(args),
        "config" => config::config(args),
        _ => effects::of(args),
    };
    history::add_line_ranges(args, &mut invocation);
    invocation.git_queries.extend(branch_changes);
    config::add_settings(args, &mut invocation);
    add_alias(args, &mut invocation);
    let names_repository =
        |option: &ParsedOption<'_>| ["--git-dir", "--work-tree", "--bare"].iter().any(|it| option.is(it));
    if args.options.iter().any(|option| option.is_global && names_repository(option)) {
        invocation.git_queries.push(GitQuery::OtherRepository);
        forget_index(&mut invocation);
    }
    invocation
}

/// A subcommand that the table does not know may be an alias.
fn add_alias(args: &ParsedArgs<'_>, invocation: &mut Invocation) {
    let Some(name) = args.after_subcommands.checked_sub(1).and_then(|at| args.words[at].literal()) else { return };
    if args.path.split(' ').count() <= 2 && table::find(&format!("git {name}")).is_none() {
        let arguments = args.words[args.after_subcommands..].to_vec();
        invocation.git_queries.push(GitQuery::Alias { name: name.to_owned(), arguments });
    }
}

/// With another git folder, any file may be tracked.
fn forget_index(invocation: &mut Invocation) {
    for tree in invocation.files.iter_mut().filter_map(|file| file.tree.as_mut()) {
        if matches!(tree.walk.dialect, IgnoreDialect::Git(_)) {
            (tree.walk, tree.only_modified) = (WalkOptions::git(Tracking::Both, false), false);
        }
    }
    if matches!(invocation.output, Output::Names(_)) {
        invocation.output = Output::Unknown;
    }
}
