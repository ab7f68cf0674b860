//! Text tools that use more files than their operands name: through a script, a backup suffix or a folder.

use toolgate_domain::shell::{Uncertainty, Word};
use toolgate_domain::wildcard::HOLE;
use toolgate_domain::{EntryTest, GlobSyntax, Tree, TreeFilter, WalkOptions};

use super::grep::name_test;
use crate::analysis::programs::environment::as_printenv;
use crate::analysis::programs::parsed_args::ParsedArgs;
use crate::analysis::programs::path_resolution::PathResolution;
use crate::analysis::programs::scripts::{self, Effects};
use crate::analysis::programs::table::{OptionEffect, Role};
use crate::analysis::programs::words::{assignment, joined, last_name};
use crate::analysis::programs::{FileUse, Inner, Invocation, Output, effects, jq_filter, parser};
use crate::analysis::usage::{Cause, Usage};

pub(super) fn sed(args: &mut ParsedArgs<'_>) -> Invocation {
    let mut suffix = args.value("-i").cloned();
    // BSD's `-i` takes its suffix as a word of its own. No script is empty or starts with a dot.
    let is_suffix = |text: &str| text.is_empty() || (text.starts_with('.') && !text.contains('/'));
    let follows_option = |at: usize| at > 0 && args.words[at - 1].text.ends_with(['i', 'I']);
    if let Some(&first) = args.operands.first().filter(|_| args.has("-i") && suffix.is_none())
        && follows_option(first.at)
        && is_suffix(&args.words[first.at].text)
    {
        suffix = Some(args.words[first.at].clone());
        // With `-e`, GNU's sed takes that word for a file.
        if first.role == Role::Text {
            args.operands.remove(0);
            args.operands.iter_mut().take(1).for_each(|script| script.role = Role::Text);
        }
    }
    let mut invocation = effects::of(args);
    if let (Some(suffix), Some(option)) =
        (suffix.filter(|it| !it.text.is_empty()), args.option_with(OptionEffect::InPlace))
    {
        let files = args.operands.iter().filter(|it| it.role == Role::Read).map(|it| &args.words[it.at]);
        for file in files.filter(|file| file.names.is_none() || suffix.text.contains(['*', '/'])) {
            let backup =
                if suffix.text.contains('*') { Word::unknown(Uncertainty::Text) } else { joined([file, &suffix], "") };
            invocation.files.push(FileUse::written_by(backup, option.spellings()));
        }
    }
    let script = script(args);
    add_script(&mut invocation, script.as_ref(), scripts::sed::effects);
    let prints_lines = |text: &str| text.chars().all(|it| it.is_ascii_digit() || it == HOLE || ",$pdq; ".contains(it));
    if !script.is_some_and(|it| it.uncertainty <= Uncertainty::Number && prints_lines(&it.text)) {
        invocation.output = Output::Unknown;
    }
    invocation
}

/// The awk of macOS and the BSDs skips an option that it does not know, so in `awk -bv 1 FILE` the program is `1`.
pub(super) fn awk(args: &mut ParsedArgs<'_>) -> Invocation {
    let mut invocation = gnu_awk(args);
    let (mut kept, mut words) = (Vec::new(), args.words.iter());
    while let Some(word) = words.next() {
        match word.text.as_bytes() {
            [b'-', b'F' | b'f' | b'v'] => kept.extend([word].into_iter().chain(words.next()).cloned()),
            [b'-', b'F' | b'f' | b'v', ..] => kept.push(word.clone()),
            [b'-', _, ..] if word.text != "--" => {}
            _ => kept.extend([word].into_iter().chain(words.by_ref()).cloned()),
        }
    }
    if kept.len() < args.words.len() && matches!(args.program, "awk" | "nawk") {
        let mut other = gnu_awk(&mut parser::parse(args.program, args.entry, &kept, 0));
        other.kinds.clear();
        other.files.iter_mut().for_each(|file| file.argument = None);
        invocation.merge(other);
    }
    invocation
}

fn gnu_awk(args: &mut ParsedArgs<'_>) -> Invocation {
    let is_variable = |name: &str| name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_');
    for operand in &mut args.operands {
        if assignment(&args.words[operand.at]).is_some_and(|(name, _)| is_variable(name)) {
            operand.role = Role::Text;
        }
    }
    let mut invocation = effects::of(args);
    for library in args.values("-i") {
        if !matches!(library.text.as_str(), "inplace" | "inplace.awk") {
            invocation.unknown = Some("it includes a script that is not known".into());
        }
        let files = args.operands.iter().filter(|it| it.role == Role::Read).map(|it| &args.words[it.at]);
        invocation.files.extend(files.map(|it| FileUse::written_by(it.clone(), vec!["-i".into(), "--include".into()])));
    }
    add_script(&mut invocation, script(args).as_ref(), scripts::awk::effects);
    invocation
}

/// The script: each `-e` as a line, or else the first operand.
fn script(args: &ParsedArgs<'_>) -> Option<Word> {
    match args.option_with(OptionEffect::ReplacesOperand) {
        Some(_) => Some(joined(args.values("-e"), "\n")),
        None => args.operand_words().next().cloned(),
    }
}

fn add_script(invocation: &mut Invocation, script: Option<&Word>, read: fn(&str) -> Effects) {
    let Some(script) = script else { return };
    let Effects { reads, writes, runs, variables, opaque } = Effects::of(script, read);
    invocation.files.extend(reads.into_iter().map(|path| FileUse::new(Word::known(path), Role::Read)));
    invocation.files.extend(writes.into_iter().map(|path| FileUse::new(Word::known(path), Role::Output)));
    invocation.inner.extend(runs.into_iter().map(|line| Inner::script(Word::known(line))));
    invocation.inner.extend(as_printenv(variables.into_iter().map(Word::known).collect()));
    invocation.unknown = invocation.unknown.take().or(opaque.map(Into::into));
}

pub(super) fn jq(args: &mut ParsedArgs<'_>) -> Invocation {
    let texts_from = args.own_options().find(|it| it.is("--args") || it.is("--jsonargs")).map(|it| it.operands_before);
    args.operands.iter_mut().skip(texts_from.unwrap_or(usize::MAX)).for_each(|operand| operand.role = Role::Text);
    let is_in_file = args.has("-f");
    if let Some(filter) = args.operands.first_mut().filter(|_| is_in_file) {
        filter.role = Role::Read;
    }
    let mut invocation = effects::of(args);
    let filter = args.operand_words().next().filter(|_| !is_in_file);
    invocation.inner.extend(filter.and_then(jq_filter::environment_shown));
    if is_in_file || filter.is_some_and(jq_filter::may_import) {
        invocation.files.push(FileUse::unknown(Role::Read));
    }
    invocation
}

/// Of two folders, diff reads the files at the top, or with `-r` all. Of a folder and a file, the file of that name.
pub(super) fn diff(args: &mut ParsedArgs<'_>) -> Invocation {
    let globs = args.values("-x").filter_map(Word::literal).filter(|_| args.knows_all_options());
    let excluded = EntryTest::Any(globs.map(|glob| name_test(glob, GlobSyntax::Posix, false)).collect());
    let follows = !args.has("--no-dereference");
    let tree = Tree {
        walk: WalkOptions {
            follow_links: follows,
            max_depth: (!args.is_recursive()).then_some(1),
            ..WalkOptions::default()
        },
        opens_links: follows,
        filter: TreeFilter { keep: Some(!excluded.clone()), prune: Some(excluded), admit: None },
        leave_out: Some("-x '{}'"),
        ..Tree::default()
    };
    let mut invocation = effects::with_trees(args, |_| Some(tree.clone()));
    for side in args.values("--from-file").chain(args.values("--to-file")) {
        invocation.files.push(FileUse { tree: Some(tree.clone()), ..FileUse::new(side.clone(), Role::Read) });
    }
    // An exclude does not hold for the file that is found by the other operand's name.
    if let [left, right] = &invocation.files.iter().filter(|it| it.usage != Usage::Metadata).collect::<Vec<_>>()[..]
        && args.has("-x")
    {
        let into = |folder: &FileUse, file: &FileUse| {
            let name = file.path.literal().and_then(last_name)?;
            Some(FileUse::new(folder.path.clone(), Role::Read).with_resolution(PathResolution::Into(name.to_owned())))
        };
        let found = [into(left, right), into(right, left)];
        invocation.files.extend(found.into_iter().flatten());
    }
    invocation
}

/// `@FILE` holds more arguments.
pub(super) fn strings(args: &mut ParsedArgs<'_>) -> Invocation {
    let mut invocation = effects::of(args);
    invocation.files.extend(args.words.iter().any(|it| it.text.starts_with('@')).then(|| FileUse::unknown(Role::Read)));
    invocation
}

/// The expression may be left out, or follow a subcommand, so a word is taken for it only if no file is named so.
pub(super) fn yq(args: &mut ParsedArgs<'_>) -> Invocation {
    let words = args.words;
    let skipped =
        args.operand_words().take(1).filter(|it| ["e", "eval", "ea", "eval-all"].contains(&&*it.text)).count();
    args.operands.drain(..skipped);
    let first = args.operands.first().map(|operand| operand.at);
    let mut invocation = effects::of(args);
    let expression = invocation.files.iter_mut().filter(|file| file.argument == first && file.path.literal().is_some());
    expression.filter(|file| file.cause == Cause::Purpose).for_each(|file| file.cause = Cause::Guess);
    if first.is_some_and(|at| ["load", "eval", "import"].iter().any(|it| words[at].text.contains(it))) {
        invocation.files.push(FileUse::unknown(Role::Read));
    }
    invocation
}
