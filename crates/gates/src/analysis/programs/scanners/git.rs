//! git: its settings, and the subcommands whose operands are pathspecs or trees.

use toolgate_domain::shell::{Uncertainty, Word};
use toolgate_domain::{EntryTest, Tree, WalkOptions};

use super::grep::printed_names;
use super::{copying, git_config};
use crate::analysis::programs::parsed_args::{Operand, ParsedArgs, ParsedOption};
use crate::analysis::programs::path_resolution::PathResolution;
use crate::analysis::programs::pathspec::{self, Pathspec};
use crate::analysis::programs::table::{OptionEffect, Property, Role};
use crate::analysis::programs::words::{derived, splits};
use crate::analysis::programs::{FileUse, Invocation, Listing, Output, effects};
use crate::analysis::usage::Cause;

pub(super) fn git(args: &mut ParsedArgs<'_>) -> Invocation {
    let mut invocation = match args.path.strip_prefix("git ").unwrap_or_default() {
        "add" | "stage" | "commit" | "stash push" => with_pathspecs(args, Role::Read),
        "checkout" => checkout(args),
        "restore" if args.has("--staged") && !args.has("--worktree") => with_pathspecs(args, Role::Stat),
        "restore" => with_pathspecs(args, Role::Write),
        "rm" | "clean" => remove(args),
        "mv" => copying::mv(args),
        "grep" => grep(args),
        "ls-files" => ls_files(args),
        "diff" => diff(args),
        "branch" | "tag" | "remote" => list_or_change(args),
        "push" => push(args),
        "log" | "rev-list" => log(args),
        "rev-parse" => rev_parse(args),
        "config" => {
            let mut invocation = effects::of(args);
            git_config::add_file(args, &mut invocation);
            invocation
        }
        _ => effects::of(args),
    };
    // `-L START,END:FILE` and `-L :FUNCTION:FILE`. Either part may hold colons.
    for range in args.values("-L").filter(|_| !matches!(&*args.path, "git blame" | "git annotate" | "git merge-file")) {
        let paths =
            range.text.match_indices(':').filter(|(at, _)| *at > 0).take(8).map(|(at, _)| &range.text[at + 1..]);
        invocation.files.extend(paths.map(|path| FileUse::new(derived(range, path), Role::Read)));
        invocation.files.extend((range.uncertainty > Uncertainty::Number).then(|| FileUse::unknown(Role::Read)));
    }
    git_config::add_settings(args, &mut invocation);
    invocation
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

/// Before `--` a word is a branch, unless it names a file.
fn checkout(args: &mut ParsedArgs<'_>) -> Invocation {
    let has_double_dash = args.words.iter().any(|word| word.text == "--");
    args.operands.retain(|operand| operand.after_double_dash || !has_double_dash);
    let is_new_branch = args.has_any(&["-b", "-B", "--orphan", "--detach"]);
    let mut invocation = with_pathspecs(args, Role::Write);
    if !has_double_dash {
        invocation.files.retain(|_| !is_new_branch);
        invocation.files.iter_mut().filter(|file| file.argument.is_some()).for_each(pathspec::may_be_revision);
    }
    invocation
}

fn remove(args: &mut ParsedArgs<'_>) -> Invocation {
    let mut invocation = effects::of(args);
    let role = if args.option_with(OptionEffect::NoWrite).is_some() { Role::Stat } else { Role::Remove };
    let is_clean = args.path == "git clean";
    let mut tree = pathspec::tracked();
    tree.walk.git_ignore = !args.has_any(&["-x", "-X"]) && args.knows_all_options();
    invocation.files.extend(matched(args, role, tree, is_clean));
    invocation.files.extend(args.has("--pathspec-from-file").then(|| FileUse::unknown(role)));
    invocation
}

/// What the operands match as pathspecs among the files of `tree`. Without any, that may be the working folder.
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

fn grep(args: &mut ParsedArgs<'_>) -> Invocation {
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
        invocation.files.extend(objects.into_iter().map(|file| FileUse { tree: Some(pathspec::tracked()), ..file }));
    }
    args.operands = paths;
    let mut tree = pathspec::tracked();
    let sees_ignored = args.has("--no-exclude-standard") || (args.has("--no-index") && !args.has("--exclude-standard"));
    tree.walk.git_ignore = !sees_ignored && args.knows_all_options();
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

fn ls_files(args: &mut ParsedArgs<'_>) -> Invocation {
    let mut invocation = effects::of(args);
    let sees_ignored = args.has("-i") || (args.has("-o") && !args.has("--exclude-standard"));
    let walk = WalkOptions { git_ignore: !sees_ignored, ..WalkOptions::default() };
    let files = matched(args, Role::Stat, Tree { walk, opens_links: true, ..pathspec::tracked() }, true);
    let listing = |file: &FileUse| {
        let tree = file.tree.clone().filter(|_| file.resolution == PathResolution::AsNamed)?;
        Some(Listing { root: file.path.clone(), tree, bare: false })
    };
    let names = files.iter().map(listing).collect::<Option<_>>().filter(|_| effects::is_plain_output(args));
    invocation.output = names.map_or(Output::Unknown, Output::Names);
    invocation.files.extend(files.into_iter().map(|file| FileUse { tree: None, ..file }));
    invocation
}

/// With `--no-index`, which a path outside a repository implies, git compares two trees on the disk.
fn diff(args: &mut ParsedArgs<'_>) -> Invocation {
    let mut invocation = effects::of(args);
    let is_explicit = args.has("--no-index");
    if is_explicit || args.operands.len() == 2 {
        let may_be_outside = |word: &Word| word.text.starts_with('/') || word.text.split('/').any(|name| name == "..");
        let is_sure = is_explicit || args.operand_words().any(may_be_outside);
        let resolution = if is_sure { PathResolution::AsNamed } else { PathResolution::OutsideRepository };
        let read = |word: &Word| FileUse { tree: Some(Tree::default()), ..FileUse::new(word.clone(), Role::Read) };
        invocation.files.extend(args.operand_words().map(|word| read(word).with_resolution(resolution.clone())));
    }
    invocation
}

/// Without a name to create, or with an option that lists, these change nothing.
fn list_or_change(args: &mut ParsedArgs<'_>) -> Invocation {
    let lists = args.has_any(&["--list", "--contains", "--no-contains", "--merged", "--no-merged", "--points-at"]);
    let changes = args.has_any(&["--no-list", "--set-upstream-to", "--unset-upstream", "--edit-description"]);
    if (lists || args.operands.is_empty()) && !changes && args.knows_all_options() {
        args.entry = args.entry.with(Property::ReadOnly);
    }
    effects::of(args)
}

/// Rules see `+main` as `--force`, `:main` as `--delete`, and `HEAD:main` as `main`.
fn push(args: &mut ParsedArgs<'_>) -> Invocation {
    let mut invocation = effects::of(args);
    for (sign, option) in [('+', "--force"), (':', "--delete")] {
        let is_implied = args.operand_words().skip(1).any(|word| word.text.len() > 1 && word.text.starts_with(sign));
        if is_implied {
            invocation.options.extend(args.implied(option));
            args.entry = args.entry.with(Property::ExactApproval);
        }
    }
    let mut words = args.words.to_vec();
    for operand in args.operands.iter().skip(1) {
        let target = args.words[operand.at].text.trim_start_matches('+').rsplit(':').next().unwrap_or_default();
        words[operand.at] = derived(&args.words[operand.at], target.trim_start_matches("refs/heads/"));
    }
    if words != args.words {
        invocation.respellings.push([vec![Word::known("git")], words].concat());
    }
    invocation
}

/// The options that choose commits and leave the output's form alone.
const CHOOSING: &str =
    "-NUM -n --all --since --until --grep --author --reverse --merges --no-merges --first-parent --skip --count";

fn log(args: &mut ParsedArgs<'_>) -> Invocation {
    let is_hash_format = |option: &ParsedOption<'_>| {
        let format = option.value.as_deref().map(|it| it.text.trim_start_matches("format:"));
        (option.is("--format") || option.is("--pretty")) && matches!(format, Some("%h" | "%H"))
    };
    let chooses = |option: &ParsedOption<'_>| CHOOSING.split(' ').any(|name| option.is(name));
    let prints_hashes = (args.path == "git rev-list" || args.own_options().any(is_hash_format))
        && args.own_options().all(|option| chooses(option) || is_hash_format(option))
        && args.knows_all_options();
    Invocation { output: if prints_hashes { Output::Number } else { Output::Unknown }, ..effects::of(args) }
}

/// A word that is no revision is printed as it is, so only these are sure to be hashes.
fn rev_parse(args: &mut ParsedArgs<'_>) -> Invocation {
    let mut invocation = effects::of(args);
    let is_head = |word: &Word| {
        word.text.strip_prefix("HEAD").is_some_and(|rest| rest.chars().all(|it| "~^0123456789".contains(it)))
    };
    if !args.has_any(&["--verify", "--short"]) && !args.operand_words().all(is_head) {
        invocation.output = Output::Unknown;
    }
    invocation
}
