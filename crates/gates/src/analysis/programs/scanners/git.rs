//! git: its settings, and the subcommands whose operands are pathspecs or trees.

use toolgate_domain::shell::{Uncertainty, Word};
use toolgate_domain::{EntryTest, Tree, WalkOptions};

use super::grep::printed_names;
use super::{copying, git_config};
use crate::analysis::programs::pathspec::{self, Pathspec};
use crate::analysis::programs::placing::Placing;
use crate::analysis::programs::reading::{Given, Operand, Reading};
use crate::analysis::programs::table::{Mark, Role, Trait};
use crate::analysis::programs::words::{derived, splits};
use crate::analysis::programs::{FileUse, Invocation, Listing, Output, effects};
use crate::analysis::usage::Cause;

pub(super) fn git(reading: &mut Reading<'_>) -> Invocation {
    let mut invocation = match reading.path.strip_prefix("git ").unwrap_or_default() {
        "add" | "stage" | "commit" | "stash push" => with_pathspecs(reading, Role::Read),
        "checkout" => checkout(reading),
        "restore" if reading.has("--staged") && !reading.has("--worktree") => with_pathspecs(reading, Role::Stat),
        "restore" => with_pathspecs(reading, Role::Write),
        "rm" | "clean" => remove(reading),
        "mv" => copying::mv(reading),
        "grep" => grep(reading),
        "ls-files" => ls_files(reading),
        "diff" => diff(reading),
        "branch" | "tag" | "remote" => list_or_change(reading),
        "push" => push(reading),
        "log" | "rev-list" => log(reading),
        "rev-parse" => rev_parse(reading),
        "config" => {
            let mut invocation = effects::of(reading);
            git_config::add_file(reading, &mut invocation);
            invocation
        }
        _ => effects::of(reading),
    };
    // `-L START,END:FILE` and `-L :FUNCTION:FILE`. Either part may hold colons.
    for range in
        reading.values("-L").filter(|_| !matches!(&*reading.path, "git blame" | "git annotate" | "git merge-file"))
    {
        let paths =
            range.text.match_indices(':').filter(|(at, _)| *at > 0).take(8).map(|(at, _)| &range.text[at + 1..]);
        invocation.files.extend(paths.map(|path| FileUse::new(derived(range, path), Role::Read)));
        invocation.files.extend((range.uncertainty > Uncertainty::Number).then(|| FileUse::unknown(Role::Read)));
    }
    git_config::add_settings(reading, &mut invocation);
    invocation
}

fn with_pathspecs(reading: &mut Reading<'_>, role: Role) -> Invocation {
    reading.cast(Role::Text);
    let mut invocation = effects::of(reading);
    for operand in &reading.operands {
        invocation.files.extend(pathspec::named(&reading.words[operand.at], Some(operand.at), role));
    }
    invocation.files.extend(reading.has("--pathspec-from-file").then(|| FileUse::unknown(role)));
    invocation
}

/// Before `--` a word is a branch, unless it names a file.
fn checkout(reading: &mut Reading<'_>) -> Invocation {
    let has_mark = reading.words.iter().any(|word| word.text == "--");
    reading.operands.retain(|operand| operand.is_marked_off || !has_mark);
    let is_new_branch = reading.has_any(&["-b", "-B", "--orphan", "--detach"]);
    let mut invocation = with_pathspecs(reading, Role::Write);
    if !has_mark {
        invocation.files.retain(|_| !is_new_branch);
        invocation.files.iter_mut().filter(|file| file.argument.is_some()).for_each(pathspec::may_be_revision);
    }
    invocation
}

fn remove(reading: &mut Reading<'_>) -> Invocation {
    let mut invocation = effects::of(reading);
    let role = if reading.marked(Mark::Keeps).is_some() { Role::Stat } else { Role::Remove };
    let is_clean = reading.path == "git clean";
    let mut tree = pathspec::tracked();
    tree.walk.git_ignore = !reading.has_any(&["-x", "-X"]) && reading.is_understood();
    invocation.files.extend(matched(reading, role, tree, is_clean));
    invocation.files.extend(reading.has("--pathspec-from-file").then(|| FileUse::unknown(role)));
    invocation
}

/// What the operands match as pathspecs among the files of `tree`. Without any, that may be the working folder.
fn matched(reading: &Reading<'_>, role: Role, tree: Tree, defaults_to_here: bool) -> Vec<FileUse> {
    let specs = reading.operands.iter().map(|operand| (Pathspec::parse(&reading.words[operand.at]), Some(operand)));
    let (excludes, mut includes): (Vec<_>, Vec<_>) = specs.partition(|(spec, _)| spec.excludes);
    if includes.is_empty() && (defaults_to_here || !excludes.is_empty()) {
        includes.push((Pathspec::parse(&Word::known(".")), None));
    }
    let is_literal = reading.options.iter().any(|option| option.is_global && option.written.ends_with("-pathspecs"));
    let mut files = Vec::new();
    for (spec, operand) in includes {
        let mut file = spec.files(role, tree.clone());
        let root = file.path.literal().filter(|root| file.placing == Placing::AsNamed && !root.contains(".."));
        let start = root.map(|root| format!("{}/", root.trim_end_matches('/')).trim_start_matches("./").to_owned());
        let tests = excludes.iter().take(32).filter_map(|(spec, _)| spec.exclusion(start.as_deref()?));
        if let Some(tree) = file.tree.as_mut().filter(|_| !excludes.is_empty() && !is_literal) {
            let kept = tree.filter.keep.take().into_iter().chain([!EntryTest::Any(tests.collect())]);
            tree.filter.keep = Some(EntryTest::All(kept.collect()));
        }
        let is_whole_word = operand.is_some_and(|operand| reading.words[operand.at] == file.path);
        files.push(file.at(operand.filter(|_| is_whole_word).map(|operand| operand.at)));
    }
    files.extend(reading.words.iter().any(splits).then(|| FileUse::unknown(role)));
    files
}

fn grep(reading: &mut Reading<'_>) -> Invocation {
    let mut invocation = effects::of(reading);
    let has_mark = reading.words.iter().any(|word| word.text == "--");
    let is_operator = |at: usize| ["(", ")"].contains(&reading.words[at].text.as_str()) && reading.has("-e");
    let patterns = usize::from(reading.marked(Mark::First).is_none());
    // In `git grep -- PATTERN`, the mark does not divide revisions from paths.
    let divides = has_mark && reading.operands.iter().take(patterns).all(|pattern| !pattern.is_marked_off);
    let operands = reading.operands.iter().skip(patterns).filter(|operand| !is_operator(operand.at));
    let (revisions, paths): (Vec<Operand>, Vec<Operand>) =
        operands.copied().partition(|operand| divides && !operand.is_marked_off);
    let mut names_are_plain = revisions.is_empty() && !reading.has("--full-name");
    for operand in revisions.iter().chain(paths.iter().filter(|_| !divides)) {
        let objects = pathspec::shown(&reading.words[operand.at], None, false).into_iter();
        let objects = objects.filter(|file| file.cause == Cause::Purpose && file.tree.is_none());
        let objects: Vec<_> = objects.filter(|_| !reading.words[operand.at].text.starts_with(":!")).collect();
        names_are_plain &= objects.is_empty();
        invocation.files.extend(objects.into_iter().map(|file| FileUse { tree: Some(pathspec::tracked()), ..file }));
    }
    reading.operands = paths;
    let mut tree = pathspec::tracked();
    let sees_ignored =
        reading.has("--no-exclude-standard") || (reading.has("--no-index") && !reading.has("--exclude-standard"));
    tree.walk.git_ignore = !sees_ignored && reading.is_understood();
    let mut files = matched(reading, Role::Read, tree, true);
    for file in files.iter_mut().filter(|file| !divides && file.argument.is_some()) {
        file.placing = Placing::OrHere;
    }
    let searched = Invocation { kinds: invocation.kinds.clone(), files, ..Invocation::default() };
    let lists = names_are_plain
        && reading.has_any(&["-l", "-L"])
        && searched.files.iter().all(|it| it.placing != Placing::FromRepository);
    invocation.output = printed_names(reading, &searched, lists);
    invocation.files.extend(searched.files);
    invocation
}

fn ls_files(reading: &mut Reading<'_>) -> Invocation {
    let mut invocation = effects::of(reading);
    let sees_ignored = reading.has("-i") || (reading.has("-o") && !reading.has("--exclude-standard"));
    let walk = WalkOptions { git_ignore: !sees_ignored, ..WalkOptions::default() };
    let files = matched(reading, Role::Stat, Tree { walk, opens_links: true, ..pathspec::tracked() }, true);
    let listing = |file: &FileUse| {
        let tree = file.tree.clone().filter(|_| file.placing == Placing::AsNamed)?;
        Some(Listing { root: file.path.clone(), tree, bare: false })
    };
    let names = files.iter().map(listing).collect::<Option<_>>().filter(|_| effects::is_plain_output(reading));
    invocation.output = names.map_or(Output::Unknown, Output::Names);
    invocation.files.extend(files.into_iter().map(|file| FileUse { tree: None, ..file }));
    invocation
}

/// With `--no-index`, which a path outside a repository implies, git compares two trees on the disk.
fn diff(reading: &mut Reading<'_>) -> Invocation {
    let mut invocation = effects::of(reading);
    let is_told_to = reading.has("--no-index");
    if is_told_to || reading.operands.len() == 2 {
        let may_be_outside = |word: &Word| word.text.starts_with('/') || word.text.split('/').any(|name| name == "..");
        let is_sure = is_told_to || reading.operand_words().any(may_be_outside);
        let placing = if is_sure { Placing::AsNamed } else { Placing::OutsideRepository };
        let read = |word: &Word| FileUse { tree: Some(Tree::default()), ..FileUse::new(word.clone(), Role::Read) };
        invocation.files.extend(reading.operand_words().map(|word| read(word).placed(placing.clone())));
    }
    invocation
}

/// Without a name to create, or with an option that lists, these change nothing.
fn list_or_change(reading: &mut Reading<'_>) -> Invocation {
    let lists = reading.has_any(&["--list", "--contains", "--no-contains", "--merged", "--no-merged", "--points-at"]);
    let changes = reading.has_any(&["--no-list", "--set-upstream-to", "--unset-upstream", "--edit-description"]);
    if (lists || reading.operands.is_empty()) && !changes && reading.is_understood() {
        reading.entry = reading.entry.with(Trait::Reader);
    }
    effects::of(reading)
}

/// Rules see `+main` as `--force`, `:main` as `--delete`, and `HEAD:main` as `main`.
fn push(reading: &mut Reading<'_>) -> Invocation {
    let mut invocation = effects::of(reading);
    for (sign, option) in [('+', "--force"), (':', "--delete")] {
        let is_implied = reading.operand_words().skip(1).any(|word| word.text.len() > 1 && word.text.starts_with(sign));
        if is_implied {
            invocation.options.extend(reading.implied(option));
            reading.entry = reading.entry.with(Trait::Exact);
        }
    }
    let mut words = reading.words.to_vec();
    for operand in reading.operands.iter().skip(1) {
        let target = reading.words[operand.at].text.trim_start_matches('+').rsplit(':').next().unwrap_or_default();
        words[operand.at] = derived(&reading.words[operand.at], target.trim_start_matches("refs/heads/"));
    }
    if words != reading.words {
        invocation.respellings.push([vec![Word::known("git")], words].concat());
    }
    invocation
}

/// The options that choose commits and leave the output's form alone.
const CHOOSING: &str =
    "-NUM -n --all --since --until --grep --author --reverse --merges --no-merges --first-parent --skip --count";

fn log(reading: &mut Reading<'_>) -> Invocation {
    let is_hash_format = |option: &Given<'_>| {
        let format = option.value.as_deref().map(|it| it.text.trim_start_matches("format:"));
        (option.is("--format") || option.is("--pretty")) && matches!(format, Some("%h" | "%H"))
    };
    let chooses = |option: &Given<'_>| CHOOSING.split(' ').any(|name| option.is(name));
    let prints_hashes = (reading.path == "git rev-list" || reading.own_options().any(is_hash_format))
        && reading.own_options().all(|option| chooses(option) || is_hash_format(option))
        && reading.is_understood();
    Invocation { output: if prints_hashes { Output::Number } else { Output::Unknown }, ..effects::of(reading) }
}

/// A word that is no revision is printed as it is, so only these are sure to be hashes.
fn rev_parse(reading: &mut Reading<'_>) -> Invocation {
    let mut invocation = effects::of(reading);
    let is_head = |word: &Word| {
        word.text.strip_prefix("HEAD").is_some_and(|rest| rest.chars().all(|it| "~^0123456789".contains(it)))
    };
    if !reading.has_any(&["--verify", "--short"]) && !reading.operand_words().all(is_head) {
        invocation.output = Output::Unknown;
    }
    invocation
}
