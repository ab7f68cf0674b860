//! The subcommands of git that list, move, switch and push branches.

use toolgate_domain::shell::{Risk, RiskKind, Word};

use crate::analysis::programs::git_query::{GitFact, GitQuery, Push, PushScope};
use crate::analysis::programs::git_state::pushed_branch;
use crate::analysis::programs::parsed_args::ParsedArgs;
use crate::analysis::programs::table::Property;
use crate::analysis::programs::words::derived;
use crate::analysis::programs::{Invocation, Output, effects};

/// `branch`, `tag` and `remote` change nothing if they have no name to create, or an option that lists.
pub(super) fn list_or_change(args: &mut ParsedArgs<'_>) -> Invocation {
    let lists = args.has_any(&["--list", "--contains", "--no-contains", "--merged", "--no-merged", "--points-at"]);
    let changes = args.has_any(&["--no-list", "--set-upstream-to", "--unset-upstream", "--edit-description"]);
    if (lists || args.operands.is_empty()) && !changes && args.knows_all_options() {
        args.entry = args.entry.with(Property::ReadOnly);
    }
    let mut invocation = effects::of(args);
    // `--no-points-at` takes `--points-at` back, and a rule that allows the listing would then allow a new tag.
    let negation =
        args.own_options().find(|it| it.is("--no-list") || (it.spec.is_none() && it.written.starts_with("--no")));
    if let Some(negation) = negation.filter(|_| lists && !args.operands.is_empty()) {
        invocation.hijacked_by = Some(negation.written.to_string());
    }
    if args.has("--show-current") && args.own_options().count() == 1 && args.operands.is_empty() {
        invocation.output = Output::Git(GitFact::Branch { if_detached: "" });
    }
    invocation
}

/// `describe`, and `symbolic-ref` with one operand, print the name of a ref.
pub(super) fn print_name(args: &mut ParsedArgs<'_>) -> Invocation {
    let is_describe = args.path == "git describe";
    let only_reads = is_describe || (args.operands.len() == 1 && !args.has("--delete"));
    let adds_text = args.value("--dirty").is_some();
    let output = match args.operand_words().next().and_then(Word::literal) {
        _ if !only_reads || adds_text || !args.knows_all_options() || args.operands.len() > 1 => Output::Unknown,
        Some("HEAD") if !is_describe && args.has("--short") => Output::Git(GitFact::Branch { if_detached: "" }),
        _ => Output::Git(GitFact::RefName),
    };
    Invocation { output, ..effects::of(args) }
}

/// Rules see `+main` as `--force`, `:main` as `--delete`, and `HEAD:main` as `main`.
pub(super) fn push(args: &mut ParsedArgs<'_>) -> Invocation {
    let mut invocation = effects::of(args);
    for (sign, option) in [('+', "--force"), (':', "--delete")] {
        if args.operand_words().skip(1).any(|word| word.text.len() > 1 && word.text.starts_with(sign)) {
            invocation.options.extend(args.implied(option));
            args.entry = args.entry.with(Property::ExactApproval);
        }
    }
    let mut words = args.words.to_vec();
    for operand in args.operands.iter().skip(1) {
        words[operand.at] = derived(&args.words[operand.at], pushed_branch(&args.words[operand.at].text));
    }
    if words != args.words {
        invocation.respellings.push([vec![Word::known("git")], words].concat());
    }

    let is_operand = |at: usize| args.operands.binary_search_by_key(&at, |operand| operand.at).is_ok();
    let other_words = args.words.iter().enumerate().filter(|(at, _)| !is_operand(*at)).map(|(_, word)| word.clone());
    invocation.git_queries.push(GitQuery::Push(Push {
        other_words: other_words.collect(),
        remote: args.operand_words().next().or(args.value("--repo")).cloned(),
        refspecs: args.operand_words().skip(1).cloned().collect(),
        scope: match () {
            () if args.has_any(&["--all", "--mirror"]) => PushScope::AllBranches,
            () if args.has("--tags") => PushScope::OnlyTags,
            () => PushScope::Configured,
        },
    }));
    invocation
}

/// The branch that the command checks out, and those that it moves by force.
pub(super) fn changes(subcommand: &str, args: &ParsedArgs<'_>) -> Vec<GitQuery> {
    let resets = |name: &Word, option: &str, spares_current| {
        let words = args.path.split(' ').chain([option]).filter(|word| !word.is_empty());
        GitQuery::ResetsBranch { name: name.clone(), spares_current, risk: Risk::new(RiskKind::DiscardsWork, words) }
    };
    let switches = |to: Option<&Word>, creates| {
        let to = to.and_then(Word::literal).filter(|_| args.knows_all_options() && !args.has("--detach"));
        GitQuery::Switches { to: to.map(str::to_owned), creates }
    };
    let operands: Vec<_> = args.operand_words().collect();
    let mut queries = Vec::new();
    match subcommand {
        "checkout" | "switch" => {
            let (create, reset) = if subcommand == "switch" { ("-c", "-C") } else { ("-b", "-B") };
            queries.extend(args.value(reset).map(|name| resets(name, reset, operands.is_empty())));
            match [create, reset, "--orphan"].iter().find_map(|option| args.value(option)) {
                Some(name) => queries.push(switches(Some(name), true)),
                None if args.has_any(&["--track", "--detach"]) => queries.push(switches(None, false)),
                None if subcommand == "switch" => queries.push(switches(operands.first().copied(), false)),
                None => {}
            }
        }
        "branch" if !args.has_any(&["-d", "-D"]) => {
            let renames = args.has_any(&["-m", "-M"]);
            let takes_last = renames || args.has_any(&["-c", "-C"]);
            let target = if takes_last { operands.last() } else { operands.first() };
            let force = args.own_options().find(|option| ["-f", "-M", "-C"].iter().any(|it| option.is(it)));
            let spares_current = takes_last && operands.len() == 1;
            queries.extend(target.zip(force).map(|(name, force)| resets(name, &force.written, spares_current)));
            queries.extend(renames.then(|| switches(target.copied().filter(|_| operands.len() == 1), true)));
        }
        "update-ref" => {
            let name = |word: &&Word| Some(derived(word, word.text.strip_prefix("refs/heads/")?));
            queries.extend(operands.first().and_then(name).map(|name| resets(&name, "", false)));
        }
        // `+main:main` and `--force main:main` overwrite a local branch.
        "fetch" | "pull" => {
            let forced = operands.iter().skip(1).filter(|it| it.text.starts_with('+') || args.has("--force"));
            for refspec in forced.filter(|it| it.text.contains(':') && !it.text.contains(":refs/remotes/")) {
                let name = derived(refspec, pushed_branch(&refspec.text));
                queries.push(resets(&name, if args.has("--force") { "--force" } else { &refspec.text }, false));
            }
        }
        "worktree add" => {
            queries.extend(args.value("-B").map(|name| resets(name, "-B", false)));
            queries.push(GitQuery::CreatesRepository);
        }
        "init" | "clone" | "submodule add" | "submodule update" => queries.push(GitQuery::CreatesRepository),
        "rebase" if operands.len() < 2 && !args.has_any(&["--continue", "--abort", "--skip", "--root"]) => {}
        "symbolic-ref" if operands.len() < 2 => {}
        "rebase" | "symbolic-ref" | "stash branch" | "bisect reset" => queries.push(switches(None, false)),
        _ => {}
    }
    queries
}
