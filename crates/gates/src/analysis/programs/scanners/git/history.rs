//! The subcommands of git that show commits and differences. Showing a file's name or history does not read it.

use toolgate_domain::shell::{Uncertainty, Word};
use toolgate_domain::{Tracking, Tree};

use super::files::listings;
use crate::analysis::programs::git_query::GitFact;
use crate::analysis::programs::parsed_args::{ParsedArgs, ParsedOption};
use crate::analysis::programs::path_resolution::PathResolution;
use crate::analysis::programs::table::Role;
use crate::analysis::programs::words::derived;
use crate::analysis::programs::{FileUse, Invocation, Output, effects, pathspec};

/// Options that choose commits and leave the form of the output alone.
const CHOOSES_COMMITS: &str = "-NUM -n --all --since --until --grep --author --committer --reverse --merges --no-merges \
    --first-parent --skip --count --follow --full-history --branches --tags --remotes --not --ancestry-path --no-walk \
    --topo-order --date-order -i --walk-reflogs";
/// Options that choose files, or the sides of a difference.
const CHOOSES_FILES: &str = "--cached --diff-filter --merge-base -M --no-renames -r -z --root --no-commit-id \
    --ignore-submodules --no-color --no-ext-diff --exit-code -w -b";
/// Options that put names or counts in the place of a patch.
const REPLACES_PATCH: &str =
    "--stat --name-only --name-status --numstat --shortstat --summary --compact-summary --dirstat --raw --quiet -s";
/// Options that only format commits and names.
const FORMATS: &str = "--oneline --format --pretty --graph --decorate --no-decorate --date --relative-date --color \
    --abbrev --abbrev-commit --parents --source --left-right --relative --stat-width --email";

fn is_among(option: &ParsedOption<'_>, lists: &[&str]) -> bool {
    lists.iter().flat_map(|list| list.split(' ')).any(|name| option.is(name))
}

/// The effects of a command that prints a patch, unless all of its options are known not to print one. `-S` is not
/// among them: which commits it finds gives the content away.
fn showing(args: &mut ParsedArgs<'_>, has_patch_by_default: bool) -> Invocation {
    let is_safe = |option| is_among(option, &[CHOOSES_COMMITS, CHOOSES_FILES, REPLACES_PATCH, FORMATS]);
    let has_no_patch = !has_patch_by_default || args.own_options().any(|it| is_among(it, &[REPLACES_PATCH]));
    if has_no_patch && args.knows_all_options() && args.own_options().all(is_safe) {
        // `git show --stat HEAD:.env` still prints the file.
        let is_object = |at: usize| args.words[at].text.contains(':') || args.words[at].uncertainty > Uncertainty::Name;
        for operand in args.operands.iter_mut().filter(|it| it.after_double_dash || !is_object(it.at)) {
            operand.role = Role::Text;
        }
    }
    effects::of(args)
}

pub(super) fn show(args: &mut ParsedArgs<'_>) -> Invocation {
    if args.path == "git show" {
        return showing(args, true);
    }
    // `cat-file` can print an object's type or size alone.
    if args.own_options().count() == 1 && args.has_any(&["-e", "-t", "-s"]) && args.knows_all_options() {
        args.set_roles(Role::Text);
    }
    effects::of(args)
}

pub(super) fn log(args: &mut ParsedArgs<'_>) -> Invocation {
    let is_hash_format = |option: &ParsedOption<'_>| {
        let format = option.value.as_deref().map(|it| it.text.trim_start_matches("format:"));
        (option.is("--format") || option.is("--pretty")) && matches!(format, Some("%h" | "%H"))
    };
    // The last format counts, so `--oneline --format=%H` prints hashes too.
    let is_overridden = |option: &ParsedOption<'_>| option.is("--oneline") && args.path == "git log";
    let last_format = args.own_options().rfind(|option| !is_among(option, &[CHOOSES_COMMITS]));
    let prints_hashes = last_format.map_or(args.path == "git rev-list", is_hash_format)
        && matches!(&*args.path, "git log" | "git rev-list")
        && args.own_options().all(|it| is_among(it, &[CHOOSES_COMMITS]) || is_hash_format(it) || is_overridden(it))
        && args.knows_all_options();
    Invocation { output: if prints_hashes { Output::Number } else { Output::Unknown }, ..showing(args, false) }
}

pub(super) fn diff(args: &mut ParsedArgs<'_>) -> Invocation {
    let is_porcelain = args.path == "git diff";
    let mut invocation = showing(args, is_porcelain);
    // With `--no-index`, which a path outside a repository implies, git compares two trees on the disk.
    let may_be_outside = |word: &Word| word.text.starts_with('/') || word.text.split('/').any(|name| name == "..");
    let compares_files =
        args.has("--no-index") || (args.operands.len() == 2 && args.operand_words().any(may_be_outside));
    if is_porcelain && (compares_files || args.operands.len() == 2) {
        let resolution = if compares_files { PathResolution::AsNamed } else { PathResolution::OutsideRepository };
        let read = |word: &Word| FileUse { tree: Some(Tree::default()), ..FileUse::new(word.clone(), Role::Read) };
        let paths = args.operand_words().filter(|word| compares_files || !pathspec::is_computed_revision(word));
        invocation.files.extend(paths.map(|word| read(word).with_resolution(resolution.clone())));
    }
    let lists_names = args.has("--name-only")
        && !compares_files
        && args.knows_all_options()
        && args.own_options().all(|option| option.is("--name-only") || is_among(option, &[CHOOSES_FILES]));
    if lists_names {
        let is_against_index = !args.has("--cached") && args.operands.iter().all(|it| it.after_double_dash);
        args.operands.retain(|operand| operand.after_double_dash);
        let tree = Tree { only_modified: is_against_index, ..pathspec::tree(Tracking::Tracked, true) };
        invocation.output = listings(args, tree).map_or(Output::Unknown, Output::NamesFromTop);
    }
    invocation
}

/// A word that is no revision is printed as it is, so the output is known only for words that surely are.
pub(super) fn rev_parse(args: &mut ParsedArgs<'_>) -> Invocation {
    let mut invocation = effects::of(args);
    let Some(operands) = args.operand_words().map(Word::literal).collect::<Option<Vec<_>>>() else {
        let prints_hash = args.has_any(&["--verify", "--short"]);
        return Invocation { output: if prints_hash { invocation.output } else { Output::Unknown }, ..invocation };
    };
    let only = |names: &[&str]| {
        args.has(names[0]) && args.own_options().all(|option| names.iter().any(|name| option.is(name)))
    };
    let is_head =
        |word: &&str| word.strip_prefix("HEAD").is_some_and(|it| it.chars().all(|it| "~^0123456789".contains(it)));
    let prints_name = only(&["--abbrev-ref", "--symbolic-full-name", "--verify", "--quiet"]);
    invocation.output = match operands[..] {
        [] if only(&["--show-toplevel"]) => Output::Git(GitFact::TopLevel),
        [] if only(&["--git-dir"]) => Output::Git(GitFact::GitFolder { is_absolute: false }),
        [] if only(&["--absolute-git-dir"]) => Output::Git(GitFact::GitFolder { is_absolute: true }),
        ["HEAD" | "@"] if prints_name => Output::Git(GitFact::Branch { if_detached: "HEAD" }),
        [name]
            if prints_name && (name.ends_with('}') || name.ends_with("/HEAD")) && !name.contains([' ', '.', ':']) =>
        {
            Output::Git(GitFact::RefName)
        }
        _ if args.has_any(&["--verify", "--short"]) || operands.iter().all(is_head) => invocation.output,
        _ if invocation.output == Output::Number => {
            Output::Git(GitFact::Hashes(operands.iter().map(ToString::to_string).collect()))
        }
        _ => Output::Unknown,
    };
    invocation
}

/// Adds the files in `-L START,END:FILE` and `-L :FUNCTION:FILE`. Either part may hold colons.
pub(super) fn add_line_ranges(args: &ParsedArgs<'_>, invocation: &mut Invocation) {
    if matches!(&*args.path, "git blame" | "git annotate" | "git merge-file") {
        return;
    }
    for range in args.values("-L") {
        let colons = range.text.match_indices(':').filter(|(at, _)| *at > 0).take(8);
        invocation.files.extend(colons.map(|(at, _)| FileUse::new(derived(range, &range.text[at + 1..]), Role::Read)));
        invocation.files.extend((range.uncertainty > Uncertainty::Number).then(|| FileUse::unknown(Role::Read)));
    }
}
