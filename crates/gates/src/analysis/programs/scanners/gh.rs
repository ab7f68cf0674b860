//! GitHub's command line: the method and the host of its requests, and the files that it uploads.

use toolgate_domain::shell::{ArgumentKind, OptionUse, Uncertainty, Word};
use toolgate_domain::wildcard::HOLE;

use super::downloads::marked_file;
use crate::analysis::programs::parsed_args::ParsedArgs;
use crate::analysis::programs::table::Role;
use crate::analysis::programs::words::derived;
use crate::analysis::programs::{FileUse, Inner, Invocation, Runs, effects, hosts};

/// The hosts that a command names, other than GitHub's own: in `[HOST/]OWNER/REPO`, in a URL, or with `--hostname`.
pub(in crate::analysis::programs) fn other_hosts(words: &[Word], invocation: &Invocation) -> Vec<Word> {
    let is = |option: &&OptionUse, name: &str| option.spellings.iter().any(|it| it == name);
    let values = |name| invocation.options.iter().filter(move |it| is(it, name)).filter_map(|it| it.value.as_ref());
    let of_kind = |wanted: &'static [ArgumentKind]| {
        words.iter().zip(&invocation.kinds).filter(|(_, kind)| wanted.contains(kind)).map(|(word, _)| word)
    };
    let path: Vec<&str> = of_kind(&[ArgumentKind::Subcommand]).map(|word| word.text.as_str()).collect();
    let operand = of_kind(&[ArgumentKind::Operand, ArgumentKind::OperandOrValue, ArgumentKind::PlainOperand]).next();
    let mut hosts: Vec<Word> = values("--hostname").map(hosts::of_address).collect();
    // `gh search` takes several repositories, all on the default host.
    hosts.extend(values("--repo").filter(|_| path.first() != Some(&"search")).filter_map(repository_host));
    match (&path[..], operand) {
        (["repo", verb], Some(repository)) if !matches!(*verb, "list" | "ls" | "rename") => {
            hosts.extend(repository_host(repository))
        }
        (["pr" | "issue" | "gist", _], Some(selector)) if may_be_url(selector) => {
            hosts.push(hosts::of_address(selector))
        }
        _ => {}
    }
    hosts.retain(|host| !host.text.is_empty() && !format!(".{}", host.text).ends_with(".github.com"));
    hosts
}

fn may_be_url(word: &Word) -> bool {
    let start = word.text.split(HOLE).next().unwrap_or_default();
    start.contains("://")
        || (word.uncertainty >= Uncertainty::Text && ["https://", "http://"].iter().any(|it| it.starts_with(start)))
}

/// Unknown text before the last slash could add a host.
fn repository_host(repository: &Word) -> Option<Word> {
    let (text, is_open) = (repository.text.as_str(), repository.uncertainty >= Uncertainty::Text);
    match text.split_once('/') {
        _ if text.contains("://") => Some(hosts::of_address(repository)),
        _ if text.starts_with("git@") => Some(hosts::of_address(&derived(repository, &text.replacen(':', "/", 1)))),
        // An owner's name has no dot, and a host without one is not on the internet.
        Some((first, rest)) if !first.contains(HOLE) => {
            (rest.contains('/') || (is_open && first.contains('.'))).then(|| hosts::of_address(&Word::known(first)))
        }
        _ => is_open.then(|| Word::unknown(Uncertainty::Text)),
    }
}

/// Rules see the method and the host that a request has, as if `--method` and `--hostname` had given them.
pub(super) fn api(args: &mut ParsedArgs<'_>) -> Invocation {
    let mut invocation = fields(args);
    let mut imply = |spellings: &[&'static str], value| {
        let spellings = spellings.iter().map(|&spelling| spelling.into()).collect();
        invocation.options.push(OptionUse { spellings, value: Some(value) });
    };
    if let Some(method) = implied_method(args) {
        imply(&["-X", "--method"], method);
    }
    for endpoint in args.operand_words().filter(|word| !word.text.starts_with("https://api.github.com/")) {
        if endpoint.text.split('/').next().is_some_and(|scheme| scheme.contains([':', HOLE])) {
            let address = endpoint.text.split_once("://").map_or(&*endpoint.text, |(_, address)| address);
            imply(&["--hostname"], derived(endpoint, address.split('/').next().unwrap_or_default()));
        }
    }
    invocation
}

fn implied_method(args: &ParsedArgs<'_>) -> Option<Word> {
    let may_override = |header: &Word| {
        let name = header.text.split(':').next().unwrap_or_default();
        name.contains(HOLE) || name.to_ascii_lowercase().contains("method")
    };
    if args.options.iter().any(|option| option.spec.is_none()) || args.values("-H").any(may_override) {
        return Some(Word::unknown(Uncertainty::Text));
    }
    match args.value("-X") {
        Some(method) => Some(derived(method, &method.text.to_ascii_uppercase())).filter(|upper| upper != method),
        None if args.has_any(&["-f", "-F", "--input"]) && !is_graphql_query(args) => Some(Word::known("POST")),
        None => None,
    }
}

/// GraphQL is always posted, but changes nothing without a mutation.
fn is_graphql_query(args: &ParsedArgs<'_>) -> bool {
    let is_variable =
        |field: &Word| field.text.split_once('=').is_some_and(|(name, _)| name != "query" && !name.contains(HOLE));
    let is_query = |field: &Word| field.uncertainty <= Uncertainty::Number && !field.text.contains("mutation");
    // `-F` fills in files and placeholders, so its text is not the whole query.
    args.operand_words().all(|endpoint| endpoint.text == "graphql")
        && !args.has("--input")
        && args.values("-F").all(is_variable)
        && args.values("-f").all(|field| is_variable(field) || is_query(field))
}

/// `-F NAME=@FILE` sends a file.
pub(super) fn fields(args: &mut ParsedArgs<'_>) -> Invocation {
    let mut invocation = effects::of(args);
    let files = args.values("-F").filter_map(|field| match field.text.split_once('=') {
        Some((name, value)) if !name.contains(HOLE) => marked_file(field, value, &['@']),
        _ => field.literal().is_none().then(|| Word::unknown(Uncertainty::Text)),
    });
    invocation.files.extend(files.map(|path| FileUse::new(path, Role::Read)));
    invocation
}

/// gh expands patterns among the files that it uploads, and takes what follows `#` for a label.
pub(super) fn assets(args: &mut ParsedArgs<'_>) -> Invocation {
    let mut invocation = effects::of(args);
    let assets = args.operands.iter().filter(|it| it.role == Role::Read).map(|it| &args.words[it.at]);
    for asset in assets {
        match asset.text.split_once('#') {
            _ if asset.text.contains(['*', '?', '[']) => invocation.files.push(FileUse::unknown(Role::Read)),
            Some((path, _)) => invocation.files.push(FileUse::new(derived(asset, path), Role::Read)),
            None => {}
        }
    }
    invocation
}

/// What follows `--` is for `git clone`.
pub(super) fn clone(args: &mut ParsedArgs<'_>) -> Invocation {
    let flags = args.operands.extract_if(.., |operand| operand.after_double_dash);
    let flags: Vec<Word> = flags.map(|operand| args.words[operand.at].clone()).collect();
    let mut invocation = effects::of(args);
    if !flags.is_empty() {
        let runs_program = |flag: &Word| !flag.text.starts_with("--depth") && flag.text.starts_with(['-', HOLE]);
        invocation.hijacked_by = flags.iter().find(|flag| runs_program(flag)).map(Word::to_string);
        let words = ["git", "clone"].into_iter().map(Word::known).chain(flags).collect();
        invocation.inner.push(Inner { in_runner: true, ..Inner::new(Runs::Words(words)) });
    }
    invocation
}
