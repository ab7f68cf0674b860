//! Archivers and compressors: whether a file is read or written depends on the mode.

use toolgate_domain::shell::{Uncertainty, Word};
use toolgate_domain::{EntryTest, Glob, GlobSyntax, Tree, TreeFilter, WalkOptions};

use super::grep::name_test;
use crate::analysis::programs::parsed_args::ParsedArgs;
use crate::analysis::programs::table::{OptionEffect, Role};
use crate::analysis::programs::words::{below, derived, joined};
use crate::analysis::programs::{FileUse, Inner, Invocation, effects};
use crate::analysis::usage::Usage;

pub(super) fn tar(args: &mut ParsedArgs<'_>) -> Invocation {
    let is_unsure = args.may_hide_option && !args.has_any(&["-c", "-r", "-u", "-x", "-t", "-d"]);
    let packs = args.has_any(&["-c", "-r", "-u", "-A"]) || is_unsure;
    let unpacks = (args.has("-x") && !args.has("-O")) || is_unsure;
    let mut invocation = effects::of(args);
    let role = if packs || args.has("--delete") { Role::Write } else { Role::Read };
    for option in args.own_options().filter(|option| option.is("-f")) {
        let archive = option.value.as_deref().filter(|archive| archive.text != "-");
        invocation.files.extend(archive.map(|archive| FileUse::new(archive.clone(), role).at(option.value_at)));
    }
    for action in args.values("--checkpoint-action") {
        let script = action.text.strip_prefix("exec=").or(action.literal().is_none().then_some(&action.text));
        invocation.inner.extend(script.map(|script| Inner::script(derived(action, script))));
    }

    // Each `-C` holds for the members after it, and starts from the one before.
    let mut changes = args.own_options().filter(|option| option.is("-C")).peekable();
    let mut folder = Word::known(".");
    let listed = args.has("-T").then(|| Word::unknown(Uncertainty::Text));
    let members = args.operands.iter().map(|operand| (&args.words[operand.at], Some(operand.at)));
    for (index, member) in members.chain(listed.iter().map(|word| (word, None))).map(Some).chain([None]).enumerate() {
        while let Some(change) = changes.next_if(|change| change.operands_before <= index) {
            folder = change.value.as_deref().map_or(folder.clone(), |next| below(&folder, next));
        }
        let Some((member, at)) = member else { break };
        // BSD's tar copies the members of `@ARCHIVE`.
        let member = member.text.strip_prefix('@').map_or(member.clone(), |archive| derived(member, archive));
        let (path, at) = if folder.text == "." { (member.clone(), at) } else { (below(&folder, &member), None) };
        if packs || args.has("-d") {
            let read =
                FileUse { tree: Some(tar_tree(args, &member, index)), ..FileUse::new(path.clone(), Role::Read).at(at) };
            let removed = args.has("--remove-files").then(|| FileUse { usage: Usage::Remove, ..read.clone() });
            invocation.files.extend([read].into_iter().chain(removed));
        }
        if unpacks {
            invocation.files.push(FileUse { tree: Some(Tree::default()), ..FileUse::new(path, Role::Write) });
        }
    }
    if unpacks {
        invocation.files.extend(unpacked_into(folder));
        invocation.files.extend(args.has("-P").then(|| FileUse::unknown(Role::Write)));
    }
    invocation
}

/// An archive's content is not known, so unpacking counts as writing the folder and a new file in it.
fn unpacked_into(folder: Word) -> [FileUse; 2] {
    [below(&folder, &Word::known("*")), folder].map(|path| FileUse::new(path, Role::Write))
}

/// An `--exclude` holds for the members after it, and matches any run of names at the end of a path.
fn tar_tree(args: &ParsedArgs<'_>, member: &Word, index: usize) -> Tree {
    let follows = args.has_any(&["-h", "-L"]) || !args.knows_all_options();
    let walk = WalkOptions { follow_links: follows, ..WalkOptions::default() };
    let is_plain = args.knows_all_options() && args.option_with(OptionEffect::Reformats).is_none();
    let excludes = args.own_options().filter(|it| is_plain && it.is("--exclude") && it.operands_before <= index);
    let mut tests = Vec::new();
    for pattern in excludes.filter_map(|option| option.value.as_deref()?.literal()) {
        match pattern.contains('/') {
            true => tests.extend([pattern, &format!("*/{pattern}")].map(|pattern| path_test(member, pattern))),
            false => tests.push(name_test(pattern, GlobSyntax::Posix, false)),
        }
    }
    if is_plain && args.own_options().any(|it| it.is("--exclude-vcs") && it.operands_before <= index) {
        tests.extend([".git", ".hg", ".svn"].map(|name| name_test(name, GlobSyntax::Posix, false)));
    }
    let excluded = (!tests.is_empty()).then_some(EntryTest::Any(tests));
    let filter = TreeFilter { keep: excluded.clone().map(|test| !test), prune: excluded, admit: None };
    Tree { walk, opens_links: follows, filter, leave_out: Some("--exclude='{}'"), ..Tree::default() }
}

fn path_test(root: &Word, pattern: &str) -> EntryTest {
    let glob = Glob { pattern: pattern.to_owned(), syntax: GlobSyntax::Posix, ignores_case: false };
    match root.literal().map(|root| root.trim_end_matches('/')) {
        Some(root) => EntryTest::Path { start: format!("{root}/"), glob },
        None => EntryTest::Perhaps,
    }
}

pub(super) fn zip(args: &mut ParsedArgs<'_>) -> Invocation {
    // `-x` and `-i` take every word up to the next option.
    let mut excludes: Vec<Word> = args.values("-x").cloned().collect();
    for (index, operand) in args.operands.iter_mut().enumerate() {
        let last = args.options.iter().rfind(|option| option.operands_before <= index);
        if let Some(option) = last.filter(|it| {
            index > 0
                && it.value_at.is_some()
                && (it.is("-x") || it.is("-i"))
                && !operand.after_double_dash
                && it.operands_before > 0
        }) {
            operand.role = Role::Text;
            excludes.extend(option.is("-x").then(|| args.words[operand.at].clone()));
        }
    }
    let is_plain = args.knows_all_options() && args.option_with(OptionEffect::Reformats).is_none();
    let tree = |root: &Word| {
        // zip drops a leading `./` from names and patterns.
        let patterns = excludes.iter().filter(|_| is_plain).filter_map(Word::literal);
        let tests = patterns.map(|pattern| match path_test(root, pattern.trim_start_matches("./")) {
            EntryTest::Path { start, glob } => {
                EntryTest::Path { start: start.trim_start_matches("./").to_owned(), glob }
            }
            test => test,
        });
        let follows = !args.has("-y");
        Tree {
            walk: WalkOptions { follow_links: follows, ..WalkOptions::default() },
            opens_links: follows,
            filter: TreeFilter { keep: Some(!EntryTest::Any(tests.collect())), ..TreeFilter::default() },
            leave_out: Some("-x '*{}'"),
            ..Tree::default()
        }
    };
    let mut invocation = effects::with_trees(args, |root| args.is_recursive().then(|| tree(root)));
    if args.has_any(&["-@", "-R"]) {
        let path = if args.has("-@") { Word::unknown(Uncertainty::Text) } else { Word::known(".") };
        invocation.files.push(FileUse { tree: Some(Tree::default()), ..FileUse::new(path, Role::Read) });
    }
    invocation
}

pub(super) fn unzip(args: &mut ParsedArgs<'_>) -> Invocation {
    let mut invocation = effects::of(args);
    if args.option_with(OptionEffect::NoWrite).is_none() || !args.knows_all_options() {
        let folder = args.value("-d").cloned().unwrap_or(Word::known("."));
        let members = args.operand_words().skip(1).filter(|_| !args.has("-x")).map(|it| below(&folder, it));
        invocation.files.extend(members.map(|path| FileUse::new(path, Role::Write)));
        invocation.files.extend(unpacked_into(folder));
    }
    invocation
}

/// gzip and similar programs replace each operand by a file with the suffix added or removed.
pub(super) fn compress(args: &mut ParsedArgs<'_>) -> Invocation {
    let mut invocation = effects::of(args);
    if args.option_with(OptionEffect::NoWrite).is_some() {
        return invocation;
    }
    let expands = args.has("-d") || args.program.contains("un");
    let usual = [("gz", ".gz"), ("gun", ".gz"), ("pigz", ".gz"), ("b", ".bz2"), ("zstd", ".zst"), ("unzstd", ".zst")];
    let usual = usual.iter().find(|(start, _)| args.program.starts_with(start)).map_or(".xz", |it| it.1);
    let suffix = args.value("-S").cloned().unwrap_or(Word::known(usual));
    for file in args.operand_words().filter(|file| file.text != "-") {
        let made = match file.text.rsplit_once('.').filter(|_| expands) {
            Some((stem, _)) => derived(file, stem),
            None if file.names.is_some() => continue,
            None => joined([file, &suffix], ""),
        };
        invocation.files.push(FileUse::new(made, Role::Write));
    }
    invocation
}
