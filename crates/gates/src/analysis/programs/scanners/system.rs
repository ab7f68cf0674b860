//! Small utilities whose operands have a syntax of their own.

use toolgate_domain::shell::{ArgumentKind, RuleRequirement, Uncertainty, Word};
use toolgate_domain::wildcard::HOLE;
use toolgate_domain::{EntryTest, Tree, TreeFilter, TreeFolders, WalkOptions};

use crate::analysis::programs::parsed_args::ParsedArgs;
use crate::analysis::programs::table::Role;
use crate::analysis::programs::{FileUse, Invocation, Listing, Output, effects};

pub(super) fn ls(args: &mut ParsedArgs<'_>) -> Invocation {
    let is_itself = args.has("-d");
    if is_itself {
        args.set_roles(Role::Stat);
    }
    let mut invocation = effects::of(args);
    let colours = args
        .own_options()
        .any(|it| it.is("--color") && it.value.as_ref().is_none_or(|when| !["never", "auto"].contains(&&*when.text)));
    if effects::is_plain_output(args) && !colours {
        let tree = Tree {
            walk: WalkOptions {
                max_depth: Some(usize::from(!is_itself)),
                skip_hidden: !args.has("-A"),
                ..WalkOptions::default()
            },
            opens_links: true,
            filter: TreeFilter { keep: (!is_itself).then_some(EntryTest::Depth(1)), ..TreeFilter::default() },
            folders: TreeFolders::Named,
            ..Tree::default()
        };
        let listing = |file: &FileUse| Listing { root: file.path.clone(), tree: tree.clone(), bare: !is_itself };
        invocation.output = Output::Names(invocation.files.iter().map(listing).collect());
    }
    invocation
}

/// A mode such as `-x` looks like an option, and then every operand is a file.
pub(super) fn chmod(args: &mut ParsedArgs<'_>) -> Invocation {
    if args.options.iter().any(|option| option.spec.is_none()) {
        args.set_roles(Role::Write);
    }
    effects::of(args)
}

pub(super) fn date(args: &mut ParsedArgs<'_>) -> Invocation {
    let mut invocation = effects::of(args);
    let is_numeric = |format: &str| {
        let mut fields = format.split('%');
        fields.next() == Some("+")
            && fields.all(|it| {
                it.starts_with(|it| "sNYymdHMSjF".contains(it)) && it[1..].chars().all(|it| "-_T".contains(it))
            })
    };
    if args.knows_all_options() && args.operand_words().next().and_then(Word::literal).is_some_and(is_numeric) {
        invocation.output = Output::Number;
    }
    invocation
}

/// Rules see `-s KILL` as `-9` too.
pub(super) fn kill(args: &mut ParsedArgs<'_>) -> Invocation {
    let mut invocation = effects::of(args);
    let as_option = |signal: &Word| args.implied(&format!("-{}", signal.text.to_uppercase()));
    invocation.options.extend(args.values("-s").filter_map(as_option));
    invocation
}

/// Deleting spaces leaves a number as it is.
pub(super) fn tr(args: &mut ParsedArgs<'_>) -> Invocation {
    let words: Vec<_> = args.words.iter().map(|word| word.text.as_str()).collect();
    let output = if words == ["-d", " "] { Output::InputNumbers } else { Output::Unknown };
    Invocation { output, ..effects::of(args) }
}

pub(super) fn seq(args: &mut ParsedArgs<'_>) -> Invocation {
    let is_number = |word: &Word| {
        word.uncertainty <= Uncertainty::Number && word.text.chars().all(|it| it.is_ascii_digit() || it == HOLE)
    };
    let output = if args.words.iter().all(is_number) { Output::Number } else { Output::Unknown };
    Invocation { output, ..effects::of(args) }
}

/// `test` looks at the metadata of the words that its file operators are given.
pub(super) fn test(args: &mut ParsedArgs<'_>) -> Invocation {
    let words = args.words;
    let is_unary =
        |word: &Word| matches!(word.text.as_bytes(), [b'-', letter] if b"bcdefgGhkLNOprsSuwx".contains(letter));
    let is_binary = |word: &Word| ["-nt", "-ot", "-ef"].contains(&word.text.as_str());
    let is_file = |at: usize| {
        let before = at.checked_sub(1).map(|before| &words[before]);
        before.is_some_and(|it| is_unary(it) || is_binary(it)) || words.get(at + 1).is_some_and(is_binary)
    };
    let files = (0..words.len()).filter(|&at| is_file(at) && !words[at].text.is_empty());
    let files = files.map(|at| FileUse::new(words[at].clone(), Role::Stat).at(Some(at))).collect();
    Invocation {
        kinds: vec![ArgumentKind::PlainOperand; words.len()],
        requirement: RuleRequirement::NoRuleNeeded,
        files,
        ..Invocation::default()
    }
}
