//! fd: the names that it finds, and the commands that it gives them to.

use toolgate_domain::shell::Word;
use toolgate_domain::{EntryKind, EntryTest, GlobSyntax, IgnoreDialect, Tree, TreeFilter, TreeFolders, WalkOptions};

use super::grep::name_test;
use super::wrappers::feed_unknown;
use crate::analysis::programs::parsed_args::ParsedArgs;
use crate::analysis::programs::table::Role;
use crate::analysis::programs::{Feed, Inner, Invocation, Listing, Output, Runs, effects};
use crate::analysis::trees::ripgrep;

/// The placeholders that stand for only a part of a path.
const PARTS: [&str; 4] = ["{/}", "{//}", "{.}", "{/.}"];

pub(super) fn fd(args: &mut ParsedArgs<'_>) -> Invocation {
    let mut invocation = effects::of(args);
    let operands = args.operands.iter().filter(|it| it.role == Role::List).map(|it| &args.words[it.at]);
    let mut roots: Vec<Word> = operands.chain(args.values("--search-path")).cloned().collect();
    if roots.is_empty() {
        roots.push(Word::known("."));
    }
    let names: Vec<_> = roots.into_iter().map(|root| Listing { tree: tree(args, &root), root, bare: false }).collect();
    let commands = args.options.iter().filter(|option| option.is("-x") || option.is("-X"));
    for (start, batches) in commands.filter_map(|option| Some((option.value_at?, option.is("-X")))) {
        let mut words: Vec<Word> = args.words[start..].iter().take_while(|word| word.text != ";").cloned().collect();
        if batches && words.last().is_some_and(|last| last.text == "{}") {
            words.pop();
        }
        let holds = |placeholder: &str| words.iter().any(|word| word.text.contains(placeholder));
        let placeholder = (holds("{}") || PARTS.into_iter().any(holds)).then(|| "{}".to_owned());
        PARTS.into_iter().for_each(|part| feed_unknown(&mut words, Some(part), false));
        let feed = Some(Feed { names: Some(names.clone()), placeholder });
        invocation.inner.extend((!words.is_empty()).then(|| Inner { feed, ..Inner::new(Runs::Words(words)) }));
    }
    if effects::is_plain_output(args) {
        invocation.output = Output::Names(names);
    }
    invocation
}

fn tree(args: &ParsedArgs<'_>, root: &Word) -> Tree {
    let every = Tree { opens_links: true, folders: TreeFolders::Named, leave_out: Some("-E '{}'"), ..Tree::default() };
    if !args.knows_all_options() {
        return Tree { walk: WalkOptions { follow_links: true, ..WalkOptions::default() }, ..every };
    }
    let respects_ignores = !args.has_any(&["-u", "-I", "--no-ignore-parent", "--ignore-file"]);
    let excluded = EntryTest::Any(each(args, "-E", |glob| ripgrep::test(glob, false, root)));
    let extensions =
        each(args, "-e", |it| name_test(&format!("*.{}", it.trim_start_matches('.')), GlobSyntax::Posix, true));
    let kinds = each(args, "-t", |kind| match kind {
        "f" | "file" => EntryTest::Kind(EntryKind::File),
        "d" | "dir" | "directory" => EntryTest::Kind(EntryKind::Folder),
        "l" | "symlink" => EntryTest::Kind(EntryKind::Link),
        _ => EntryTest::Perhaps,
    });
    let pattern = args.operand_words().next().and_then(Word::literal).filter(|_| !args.has("-p"));
    let choices = [extensions, kinds].into_iter().filter(|tests| !tests.is_empty()).map(EntryTest::Any);
    let keep = choices.chain([!excluded.clone(), pattern.map_or(EntryTest::Perhaps, |it| pattern_test(args, it))]);
    Tree {
        walk: WalkOptions {
            git_ignore: respects_ignores && !args.has("--no-ignore-vcs"),
            dot_ignore: respects_ignores,
            dialect: IgnoreDialect::Fd,
            skip_hidden: !args.has_any(&["-u", "-H", "--ignore-file"]),
            follow_links: args.has("-L"),
            max_depth: args.value("-d").and_then(|depth| depth.literal()?.parse().ok()),
        },
        filter: TreeFilter {
            keep: Some(EntryTest::All(keep.chain([EntryTest::Depth(1)]).collect())),
            prune: Some(excluded),
            admit: None,
        },
        ..every
    }
}

fn each(args: &ParsedArgs<'_>, option: &str, test: impl Fn(&str) -> EntryTest) -> Vec<EntryTest> {
    args.values(option).map(|value| value.literal().map_or(EntryTest::Perhaps, &test)).collect()
}

/// A glob as it is, and a regular expression if it is plain text with dots and anchors.
fn pattern_test(args: &ParsedArgs<'_>, pattern: &str) -> EntryTest {
    if args.has("-g") {
        return if args.has("--regex") { EntryTest::Perhaps } else { name_test(pattern, GlobSyntax::Ripgrep, true) };
    }
    let text = pattern.trim_start_matches('^').trim_end_matches('$').replace("\\.", ".");
    if args.has("-F") || !text.chars().all(|it| it.is_ascii_alphanumeric() || "._-".contains(it)) {
        return EntryTest::Perhaps;
    }
    let open = |is_anchored: bool| if is_anchored { "" } else { "*" };
    let glob = [open(pattern.starts_with('^')), &text.replace('.', "?"), open(pattern.ends_with('$'))].concat();
    name_test(&glob, GlobSyntax::Posix, true)
}
