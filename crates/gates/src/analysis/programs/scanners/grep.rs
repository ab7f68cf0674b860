//! grep and ripgrep: the trees that they search, and the names that they print.

use toolgate_domain::shell::{ArgumentKind, Uncertainty, Word};
use toolgate_domain::{EntryKind, EntryTest, Glob, GlobSyntax, Tree, TreeFilter, WalkOptions};

use crate::analysis::programs::parsed_args::{ParsedArgs, ParsedOption};
use crate::analysis::programs::table::{Property, Role};
use crate::analysis::programs::{Feed, FileUse, Inner, Invocation, Listing, Output, Runs, effects};
use crate::analysis::trees::ripgrep;
use crate::analysis::usage::Cause;

pub(super) fn grep(args: &mut ParsedArgs<'_>) -> Invocation {
    search(args, false)
}

/// ugrep reads the files in a folder even without `-r`. A depth such as `-3`, or a glob with a slash, implies `-r`,
/// and it then searches the working folder even if its input is a pipe.
pub(super) fn ugrep(args: &mut ParsedArgs<'_>) -> Invocation {
    let has_slash = |name| args.values(name).any(|glob| glob.literal().is_none_or(|it| it.contains('/')));
    let implies_recursion = ["--include", "--include-dir", "-g", "--iglob"].into_iter().any(has_slash)
        || args.has_any(&["-NUM", "--depth", "--include-from"])
        || args.options.iter().any(|option| option.spec.is_none());
    if implies_recursion {
        args.entry = args.entry.with(Property::Recursive);
    }
    search(args, true)
}

fn search(args: &mut ParsedArgs<'_>, is_ugrep: bool) -> Invocation {
    let is_explicit = args.entry.is(Property::Recursive)
        || args.has_any(&["-r", "-R"])
        || args
            .values("-d")
            .any(|action| action.literal().is_none_or(|it| it.starts_with("rec") || it.starts_with("de")));
    if is_explicit {
        args.entry = args.entry.with(Property::DefaultsToCwd);
    }
    let is_recursive = is_explicit || args.is_recursive();
    // To ugrep, `!` or `^` at the start of a glob negates it, and its other globs bring more files in.
    let is_negated = |name| args.values(name).any(|glob| glob.text.starts_with(['!', '^']));
    let has_other_filters = is_ugrep
        && (["--include", "--exclude", "--exclude-dir"].into_iter().any(is_negated)
            || args.has_any(&["-g", "--iglob", "-O", "-t", "-M", "--include-from", "--exclude-from"]));
    let tree = (is_recursive || is_ugrep).then(|| {
        let follows = args.has_any(&["-R", "-S"]) || args.may_hide_option;
        Tree {
            walk: WalkOptions {
                follow_links: follows,
                max_depth: (!is_recursive).then_some(1),
                ..WalkOptions::default()
            },
            opens_links: follows,
            filter: if args.knows_all_options() && !has_other_filters {
                grep_filter(args)
            } else {
                TreeFilter::default()
            },
            leave_out: Some("--exclude='{}'"),
            ..Tree::default()
        }
    });
    let mut invocation = effects::with_trees(args, |_| tree.clone());
    if is_explicit || args.has_any(&["-l", "-L"]) {
        invocation.output = printed_names(args, &invocation, args.has_any(&["-l", "-L"]));
    } else if args.has("-c") && effects::is_plain_output(args) {
        // The count for a single file comes without its name.
        let mut files = args.operands.iter().filter(|it| it.role == Role::Read).map(|it| &args.words[it.at]);
        if files.next().is_some_and(|file| file.uncertainty < Uncertainty::Words) && files.next().is_none() {
            invocation.output = Output::Number;
        }
    }
    invocation
}

/// The last `--include` or `--exclude` that matches decides. If none does, GNU grep goes by the first one given.
fn grep_filter(args: &ParsedArgs<'_>) -> TreeFilter {
    let by_name = |word: &Word| match word.literal().map(|glob| glob.trim_end_matches('/')) {
        // GNU grep matches a name, and BSD's a path too.
        Some(glob) if !glob.contains('/') => name_test(glob, GlobSyntax::Posix, false),
        _ => EntryTest::Perhaps,
    };
    let filters = args.own_options().filter(|option| option.is("--include") || option.is("--exclude"));
    let rules: Vec<_> = filters.filter_map(|it| Some((by_name(it.value.as_deref()?), it.is("--include")))).collect();
    let folders: Vec<_> = args.values("--exclude-dir").map(by_name).collect();
    let otherwise = args.has("--exclude-from") || rules.first().is_some_and(|(_, includes)| !includes);
    TreeFilter {
        keep: (!rules.is_empty()).then_some(EntryTest::LastMatch { rules, otherwise }),
        prune: (!folders.is_empty()).then_some(EntryTest::Any(folders)),
        admit: None,
    }
}

pub(super) fn name_test(pattern: &str, syntax: GlobSyntax, ignores_case: bool) -> EntryTest {
    EntryTest::Name(Glob { pattern: pattern.to_owned(), syntax, ignores_case })
}

pub(super) fn rg(args: &mut ParsedArgs<'_>) -> Invocation {
    let lists = args.has("--files");
    if args.has_any(&["--type-list", "--version", "--help", "--generate", "--pcre2-version"]) {
        args.set_roles(Role::Text);
        args.entry = args.entry.with_text_operands();
    }
    let mut invocation = effects::with_trees(args, |root| Some(rg_tree(args, root)));
    let names = printed_names(args, &invocation, lists || args.has_any(&["-l", "--files-without-match"]));
    let searched = listings(&invocation);
    for program in args.values("--pre").filter(|program| !program.text.is_empty()) {
        let feed = Some(Feed { names: Some(searched.clone()), placeholder: None });
        invocation.inner.retain(|inner| *inner != Inner::script(program.clone()));
        invocation.inner.push(Inner { feed, ..Inner::new(Runs::Words(vec![program.clone()])) });
    }
    let has_paths = args.operands.iter().any(|operand| operand.role != Role::Text);
    // With `-f -` the pipe holds the patterns, so the working folder is searched.
    let may_search_pipe = args.values("-f").all(|file| file.literal().is_some_and(|name| name != "-"));
    for file in invocation.files.iter_mut().filter(|file| file.tree.is_some()) {
        if lists {
            *file = FileUse::new(file.path.clone(), Role::List).at(file.argument);
        } else if !has_paths && may_search_pipe && file.path.literal().is_some() {
            file.unless_piped = true;
        }
    }
    invocation.output = names;
    invocation
}

fn rg_tree(args: &ParsedArgs<'_>, root: &Word) -> Tree {
    let leave_out = Some("-g '!{}'");
    if !args.knows_all_options() {
        let walk = WalkOptions { follow_links: true, ..WalkOptions::default() };
        return Tree { walk, opens_links: true, leave_out, ..Tree::default() };
    }
    let unrestricted = args.own_options().filter(|option| option.is("-u")).count();
    let respects_ignores = unrestricted == 0 && !args.has_any(&["--no-ignore", "--no-ignore-parent", "--ignore-file"]);
    let respects_git = !args.has_any(&["--no-ignore-vcs", "--no-ignore-exclude", "--no-ignore-global"]);
    // ripgrep adds every `--iglob` after every `--glob`.
    let folds = args.has("--glob-case-insensitive");
    let globs = args.values("-g").map(|it| (it, folds)).chain(args.values("--iglob").map(|it| (it, true)));
    let mut filter = ripgrep::filter(globs, root);
    // A line with `!` in the file of `--ignore-file` can let a hidden name in.
    let skips_hidden = unrestricted < 2 && !args.has_any(&["--hidden", "--ignore-file"]);
    let mut tree = Tree {
        walk: WalkOptions {
            git_ignore: respects_ignores && respects_git,
            dot_ignore: respects_ignores && !args.has("--no-ignore-dot"),
            skip_hidden: skips_hidden,
            follow_links: args.has("-L"),
            max_depth: args.value("--max-depth").and_then(|depth| depth.literal()?.parse().ok()),
            ..WalkOptions::default()
        },
        opens_links: args.has("-L"),
        leave_out,
        ..Tree::default()
    };
    if let Some(of_type) = type_test(args) {
        // A file of a chosen type is searched even if it is hidden, and one that a glob names whatever its type.
        let is_file = !EntryTest::Kind(EntryKind::Folder);
        let globbed = filter.admit.clone();
        if globbed.is_none() {
            filter.keep = Some(EntryTest::All(filter.keep.into_iter().chain([of_type.clone()]).collect()));
        }
        let hidden = name_test(".*", GlobSyntax::Posix, false);
        let typed = EntryTest::All(vec![is_file, hidden, of_type]);
        filter.admit = Some(EntryTest::Any(globbed.into_iter().chain([typed]).collect()))
            .filter(|_| skips_hidden)
            .or(filter.admit);
    }
    tree.filter = filter;
    tree
}

/// Whether a file is of a type that `-t` chooses.
fn type_test(args: &ParsedArgs<'_>) -> Option<EntryTest> {
    let is_redefined = args.has_any(&["--type-add", "--type-clear"]);
    let test = |option: &ParsedOption<'_>| {
        let globs = option.value.as_deref()?.literal().and_then(ripgrep::type_globs).filter(|_| !is_redefined)?;
        Some(EntryTest::Any(globs.iter().map(|glob| name_test(glob, GlobSyntax::Ripgrep, false)).collect()))
    };
    let chosen = args.own_options().filter(|option| option.is("-t"));
    let tests: Vec<_> = chosen.map(|option| test(option).unwrap_or(EntryTest::Perhaps)).collect();
    (!tests.is_empty()).then_some(EntryTest::Any(tests))
}

/// The files and trees that a search reads.
fn listings(invocation: &Invocation) -> Vec<Listing> {
    let is_operand = |at: usize| invocation.kinds[at] != ArgumentKind::OptionValue;
    let searched = invocation
        .files
        .iter()
        .filter(|it| it.cause == Cause::Purpose && (it.tree.is_some() || it.argument.is_some_and(is_operand)));
    let listing = |file: &FileUse| {
        let alone = || Tree { walk: WalkOptions { max_depth: Some(0), ..WalkOptions::default() }, ..Tree::default() };
        let mut tree = file.tree.clone().unwrap_or_else(alone);
        if file.tree.is_some() && !tree.opens_links {
            let no_link = EntryTest::Any(vec![!EntryTest::Depth(1), !EntryTest::Kind(EntryKind::Link)]);
            tree.filter.keep = Some(EntryTest::All(tree.filter.keep.into_iter().chain([no_link]).collect()));
        }
        Listing { root: file.path.clone(), tree, bare: false }
    };
    searched.map(listing).collect()
}

pub(super) fn printed_names(args: &ParsedArgs<'_>, invocation: &Invocation, prints_names: bool) -> Output {
    let is_plain = args.knows_all_options()
        && !args.has_any(&["-c", "--count-matches", "--json", "--stats", "--label", "--path-separator", "--help"]);
    match listings(invocation) {
        names if prints_names && is_plain && (!names.is_empty() || invocation.files.is_empty()) => Output::Names(names),
        _ => Output::Unknown,
    }
}
