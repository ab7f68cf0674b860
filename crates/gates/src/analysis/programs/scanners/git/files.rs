//! The subcommands of git whose operands are pathspecs: those that stage, overwrite, remove, search or list files.

use toolgate_domain::shell::{Risk, RiskKind, Word};
use toolgate_domain::{EntryTest, Tracking, Tree};

use crate::analysis::programs::git_query::GitQuery;
use crate::analysis::programs::parsed_args::{Operand, ParsedArgs};
use crate::analysis::programs::path_resolution::PathResolution;
use crate::analysis::programs::pathspec::{self, Pathspec};
use crate::analysis::programs::scanners::grep::printed_names;
use crate::analysis::programs::table::{OptionEffect, Role};
use crate::analysis::programs::words::splits;
use crate::analysis::programs::{FileUse, Invocation, Listing, Output, effects};
use crate::analysis::usage::Cause;

pub(super) fn add(args: &mut ParsedArgs<'_>) -> Invocation {
    let files = if args.has("--update") && args.knows_all_options() { Tracking::Tracked } else { Tracking::Both };
    let tree = pathspec::tree(files, !args.has("--force") && args.knows_all_options());
    staging(args, tree, args.has_any(&["--all", "--update", "--patch", "--interactive", "--edit"]))
}

pub(super) fn commit(args: &mut ParsedArgs<'_>) -> Invocation {
    staging(args, pathspec::tree(Tracking::Tracked, true), args.has("--all"))
}

pub(super) fn stash(args: &mut ParsedArgs<'_>) -> Invocation {
    let takes_untracked = args.has_any(&["--include-untracked", "--all"]);
    let tree = pathspec::tree(if takes_untracked { Tracking::Both } else { Tracking::Tracked }, !args.has("--all"));
    // The operands of `save` are a message.
    let has_pathspecs = args.path != "git stash save";
    args.operands.retain(|_| has_pathspecs);
    staging(args, tree, takes_untracked)
}

/// The effects of copying the modified files of `tree` into the repository, from where any command can print them.
/// With no pathspec that is nothing, or the whole working tree.
fn staging(args: &mut ParsedArgs<'_>, tree: Tree, defaults_to_all: bool) -> Invocation {
    args.set_roles(Role::Text);
    let mut invocation = effects::of(args);
    if is_dry_run(args) && !args.has("--verbose") {
        return invocation;
    }
    let tree = Tree { only_modified: true, ..tree };
    if defaults_to_all && args.operands.is_empty() {
        invocation.files.push(Pathspec::parse(&Word::known(":/")).files(Role::Read, tree.clone()));
    }
    invocation.files.extend(matched(args, Role::Read, tree, false));
    // A pattern is also checked as a name, so that `'*.env'` is denied as `.env` is.
    let patterns = args.operand_words().map(Pathspec::parse).filter(|spec| spec.is_pattern() && !spec.excludes);
    invocation.files.extend(patterns.map(|spec| FileUse::new(spec.path, Role::Read)));
    invocation.files.extend(args.has("--pathspec-from-file").then(|| FileUse::unknown(Role::Read)));
    invocation
}

/// An option that the table lacks may be `--no-dry-run`.
fn is_dry_run(args: &ParsedArgs<'_>) -> bool {
    args.has("--dry-run") && args.knows_all_options()
}

fn with_pathspecs(args: &mut ParsedArgs<'_>, role: Role) -> Invocation {
    args.set_roles(Role::Text);
    let mut invocation = effects::of(args);
    for operand in &args.operands {
        invocation.files.extend(pathspec::named(&args.words[operand.at], Some(operand.at), role));
    }
    invocation.files.extend(args.has("--pathspec-from-file").then(|| FileUse::unknown(role)));
    invocation
}

fn discards<'w>(args: &'w ParsedArgs<'_>, more_words: impl IntoIterator<Item = &'w str>) -> Risk {
    Risk::new(RiskKind::DiscardsWork, args.path.split(' ').chain(more_words))
}

/// `git checkout [REVISION] [--] PATHS` overwrites files. A lone word before `--` is a branch, unless it names a file.
pub(super) fn checkout(args: &mut ParsedArgs<'_>) -> Invocation {
    let has_double_dash = args.words.iter().any(|word| word.text == "--");
    let is_new_branch = args.has_any(&["-b", "-B", "--orphan", "--detach"]);
    let words: Vec<_> = args.operand_words().collect();
    args.operands.retain(|operand| operand.after_double_dash || !has_double_dash);
    let has_paths = has_double_dash && !args.operands.is_empty();
    args.operands.retain(|it| has_paths || (!is_new_branch && !pathspec::is_computed_revision(&args.words[it.at])));
    let mut invocation = with_pathspecs(args, Role::Write);
    if !has_double_dash {
        invocation.files.iter_mut().filter(|file| file.argument.is_some()).for_each(pathspec::may_be_revision);
    }
    match words[..] {
        _ if has_paths => invocation.risks.push(discards(args, ["--"])),
        _ if is_new_branch => {}
        [] => {}
        [word] if has_double_dash => {
            invocation.git_queries.push(GitQuery::Switches { to: word.literal().map(str::to_owned), creates: false });
        }
        [word] => invocation.git_queries.push(GitQuery::BranchOrPath(word.clone())),
        [.., path] => invocation.risks.push(discards(args, [path.text.as_str()])),
    }
    invocation
}

/// With `--staged` alone, only the index changes.
pub(super) fn restore(args: &mut ParsedArgs<'_>) -> Invocation {
    let is_negated = args.own_options().any(|option| option.written.starts_with("--no-s"));
    if args.has("--staged") && !args.has("--worktree") && !is_negated {
        let mut invocation = with_pathspecs(args, Role::Stat);
        invocation.risks.extend(args.may_hide_option.then(|| Risk { is_certain: false, ..discards(args, []) }));
        return invocation;
    }
    let mut invocation = with_pathspecs(args, Role::Write);
    invocation.risks.extend((!args.has("--help")).then(|| discards(args, [])));
    invocation
}

/// `git rm` removes tracked files, and `git clean` untracked ones.
pub(super) fn remove(args: &mut ParsedArgs<'_>) -> Invocation {
    let mut invocation = effects::of(args);
    let is_negated = args.own_options().any(|option| option.written.starts_with("--no-"));
    let keeps_files = args.option_with(OptionEffect::NoWrite).is_some() && !is_negated && !args.may_hide_option;
    let role = if keeps_files { Role::Stat } else { Role::Remove };
    let is_clean = args.path == "git clean";
    let heeds_ignores = !args.has_any(&["-x", "-X"])
        && args.knows_all_options()
        && args.values("--exclude").all(|pattern| !pattern.text.starts_with('!'));
    let tree = pathspec::tree(if is_clean { Tracking::Untracked } else { Tracking::Tracked }, heeds_ignores);
    invocation.files.extend(matched(args, role, tree, is_clean));
    invocation.files.extend(args.has("--pathspec-from-file").then(|| FileUse::unknown(role)));
    // It needs no `--force` where `clean.requireForce` is off.
    invocation.risks.extend((is_clean && !keeps_files && !args.has("--help")).then(|| discards(args, [])));
    invocation
}

/// What the operands match as pathspecs among the files of `tree`. With no operand that is nothing, or the working folder.
fn matched(args: &ParsedArgs<'_>, role: Role, tree: Tree, defaults_to_cwd: bool) -> Vec<FileUse> {
    let specs = args.operands.iter().map(|operand| (Pathspec::parse(&args.words[operand.at]), Some(operand)));
    let (excludes, mut includes): (Vec<_>, Vec<_>) = specs.partition(|(spec, _)| spec.excludes);
    if includes.is_empty() && (defaults_to_cwd || !excludes.is_empty()) {
        includes.push((Pathspec::parse(&Word::known(".")), None));
    }
    let is_literal = args.options.iter().any(|option| option.is_global && option.written.ends_with("-pathspecs"));
    let mut files = Vec::new();
    for (spec, operand) in includes {
        let mut file = spec.files(role, tree.clone());
        let root =
            file.path.literal().filter(|root| file.resolution == PathResolution::AsNamed && !root.contains(".."));
        let start = root.map(|root| format!("{}/", root.trim_end_matches('/')).trim_start_matches("./").to_owned());
        let tests = excludes.iter().take(32).filter_map(|(spec, _)| spec.exclusion(start.as_deref()?));
        if let Some(tree) = file.tree.as_mut().filter(|_| !excludes.is_empty() && !is_literal) {
            let kept = tree.filter.keep.take().into_iter().chain([!EntryTest::Any(tests.collect())]);
            tree.filter.keep = Some(EntryTest::All(kept.collect()));
        }
        let is_whole_word = operand.is_some_and(|operand| args.words[operand.at] == file.path);
        files.push(file.at(operand.filter(|_| is_whole_word).map(|operand| operand.at)));
    }
    files.extend(args.words.iter().any(splits).then(|| FileUse::unknown(role)));
    files
}

pub(super) fn grep(args: &mut ParsedArgs<'_>) -> Invocation {
    let mut invocation = effects::of(args);
    let has_double_dash = args.words.iter().any(|word| word.text == "--");
    let is_operator = |at: usize| ["(", ")"].contains(&args.words[at].text.as_str()) && args.has("-e");
    let patterns = usize::from(args.option_with(OptionEffect::ReplacesOperand).is_none());
    // In `git grep -- PATTERN`, the mark does not divide revisions from paths.
    let divides = has_double_dash && args.operands.iter().take(patterns).all(|pattern| !pattern.after_double_dash);
    let operands = args.operands.iter().skip(patterns).filter(|operand| !is_operator(operand.at));
    let (revisions, paths): (Vec<Operand>, Vec<Operand>) =
        operands.copied().partition(|operand| divides && !operand.after_double_dash);
    let mut names_are_plain = revisions.is_empty() && !args.has("--full-name");
    for operand in revisions.iter().chain(paths.iter().filter(|_| !divides)) {
        let objects = pathspec::shown(&args.words[operand.at], None, false).into_iter();
        let objects = objects.filter(|file| file.cause == Cause::Purpose && file.tree.is_none());
        let objects: Vec<_> = objects.filter(|_| !args.words[operand.at].text.starts_with(":!")).collect();
        names_are_plain &= objects.is_empty();
        invocation.files.extend(
            objects.into_iter().map(|file| FileUse { tree: Some(pathspec::tree(Tracking::Both, true)), ..file }),
        );
    }
    args.operands = paths;
    let sees_ignored = args.has("--no-exclude-standard") || (args.has("--no-index") && !args.has("--exclude-standard"));
    let sees_untracked = args.has_any(&["--untracked", "--no-index"]) || !args.knows_all_options();
    let files = if sees_untracked { Tracking::Both } else { Tracking::Tracked };
    let tree = pathspec::tree(files, !sees_ignored && args.knows_all_options());
    let mut files = matched(args, Role::Read, tree, true);
    for file in files.iter_mut().filter(|file| !divides && file.argument.is_some()) {
        file.resolution = PathResolution::OrCwd;
    }
    let searched = Invocation { kinds: invocation.kinds.clone(), files, ..Invocation::default() };
    let lists = names_are_plain
        && args.has_any(&["-l", "-L"])
        && searched.files.iter().all(|it| it.resolution != PathResolution::FromRepository);
    invocation.output = printed_names(args, &searched, lists);
    invocation.files.extend(searched.files);
    invocation
}

pub(super) fn ls_files(args: &mut ParsedArgs<'_>) -> Invocation {
    let mut invocation = effects::of(args);
    let files = match (args.has_any(&["--others", "--killed"]), args.has_any(&["--cached", "--modified", "--deleted"]))
    {
        (false, _) => Tracking::Tracked,
        (true, false) => Tracking::Untracked,
        (true, true) => Tracking::Both,
    };
    let skips_ignored = args.has("--exclude-standard") && !args.has_any(&["--ignored", "--exclude", "--exclude-from"]);
    let tree = pathspec::tree(files, files == Tracking::Tracked || skips_ignored);
    let only_modified = args.has("--modified") && !args.has("--cached");
    let names = listings(args, Tree { only_modified, ..tree }).filter(|_| effects::is_plain_output(args));
    invocation.output = names.map_or(Output::Unknown, Output::Names);
    let named = matched(args, Role::Stat, Tree::default(), true);
    invocation.files.extend(named.into_iter().map(|file| FileUse { tree: None, ..file }));
    invocation
}

/// The names of the files of `tree` that the operands match, if they can be told.
pub(super) fn listings(args: &ParsedArgs<'_>, tree: Tree) -> Option<Vec<Listing>> {
    let listing = |file: FileUse| {
        let tree = file.tree.filter(|_| file.resolution == PathResolution::AsNamed)?;
        Some(Listing { root: file.path, tree, bare: false })
    };
    matched(args, Role::Stat, Tree { opens_links: true, ..tree }, true).into_iter().map(listing).collect()
}
