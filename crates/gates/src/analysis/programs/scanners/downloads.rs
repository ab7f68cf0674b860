//! `curl` and `wget`, which name files in URLs and form fields, and save files under names taken from URLs.

use toolgate_domain::shell::{Uncertainty, Word};
use toolgate_domain::wildcard::HOLE;
use url::Url;

use crate::analysis::programs::parsed_args::ParsedArgs;
use crate::analysis::programs::table::Role;
use crate::analysis::programs::words::{derived, joined};
use crate::analysis::programs::{FileUse, Invocation, effects, hosts};

/// What starts one of curl's own patterns.
const GLOBS: [char; 2] = ['{', '['];
/// The options whose value may be `@FILE`.
const WITH_DATA: [&str; 7] = ["-d", "--data-ascii", "--data-binary", "--json", "-H", "--proxy-header", "-w"];
/// The options whose value may be `NAME@FILE`.
const WITH_NAMED_DATA: [&str; 3] = ["--data-urlencode", "--url-query", "--variable"];
/// The options whose value is one more address that curl connects to.
const PROXIES: [&str; 8] =
    ["-x", "--preproxy", "--proxy1.0", "--socks4", "--socks4a", "--socks5", "--socks5-hostname", "--doh-url"];
/// The options with which a URL's host no longer says where the request goes.
const REROUTING: [&str; 6] =
    ["--connect-to", "--resolve", "--unix-socket", "--abstract-unix-socket", "--alt-svc", "--dns-servers"];

pub(super) fn curl(args: &mut ParsedArgs<'_>) -> Invocation {
    let mut invocation = effects::of(args);
    let urls: Vec<&Word> = args.operand_words().chain(args.values("--url")).collect();
    let local = if args.has("-T") { Role::Output } else { Role::Read };
    invocation.files.extend(urls.iter().filter_map(|url| local_file(url)).map(|path| FileUse::new(path, local)));
    invocation.files.extend(sent_files(args).into_iter().map(|path| FileUse::new(path, Role::Read)));
    invocation.files.extend(saved_files(args, &urls));
    // A certificate's path may be followed by `:PASSWORD`.
    for word in args.values("--cert").chain(args.values("--proxy-cert")) {
        invocation.files.extend(word.text.split(':').next().map(|path| FileUse::new(derived(word, path), Role::Load)));
    }
    let proxies = PROXIES.iter().flat_map(|name| args.values(name));
    invocation.hosts.extend(urls.iter().copied().chain(proxies).map(hosts::of_address));
    let is_rerouted = args.has_any(&REROUTING) || !args.knows_all_options();
    // Each of these can stand for any option or URL.
    let is_indirect = args.has("-K")
        || args.options.iter().any(|option| option.written.starts_with("--expand-"))
        || args.values("--proto-default").any(|scheme| !scheme.text.starts_with("http"))
        || args.values("--url").any(|url| url.text.starts_with('@'));
    invocation.hosts.extend((is_indirect || is_rerouted).then(unknown));
    if is_indirect || args.may_hide_option {
        invocation.files.extend([FileUse::unknown(Role::Read), FileUse::unknown(Role::Output)]);
    }
    invocation
}

fn unknown() -> Word {
    Word::unknown(Uncertainty::Text)
}

/// Treats a word that is longer than any path as unknown. Copying it for every operand would take quadratic memory.
pub(super) fn bounded(word: &Word) -> Word {
    if word.text.len() > 4096 { unknown() } else { word.clone() }
}

/// The file in `text`, such as `@FILE`, if it starts with one of `marks` or may do so. `text` is a part of `word`.
pub(super) fn marked_file(word: &Word, text: &str, marks: &[char]) -> Option<Word> {
    match text.strip_prefix(marks) {
        Some(path) => (path != "-").then(|| derived(word, path)),
        None => (text.starts_with(HOLE) && word.uncertainty > Uncertainty::Number).then(unknown),
    }
}

/// The file of a URL whose scheme is, or may be, `file`.
fn local_file(url: &Word) -> Option<Word> {
    let fixed = url.text.split([HOLE, '{', '[']).next().unwrap_or_default();
    let start = fixed.to_ascii_lowercase();
    if fixed.len() < url.text.len() {
        let is_address = url.text.starts_with("[:");
        return (!is_address && (start.starts_with("file:") || "file:".starts_with(&start))).then(unknown);
    }
    // curl and the URL standard disagree on these.
    let parsed = || Url::parse(fixed).ok().filter(|_| !fixed.contains("..") && !fixed.contains('\\'));
    let path = || parsed()?.to_file_path().ok()?.to_str().filter(|path| !path.contains(HOLE)).map(Word::known);
    start.starts_with("file:").then(|| path().unwrap_or_else(unknown))
}

fn sent_files(args: &ParsedArgs<'_>) -> Vec<Word> {
    let values = |names: &'static [&'static str]| names.iter().flat_map(|name| args.values(name));
    let mut files: Vec<Word> = values(&WITH_DATA).filter_map(|word| marked_file(word, &word.text, &['@'])).collect();
    for word in values(&WITH_NAMED_DATA) {
        let name = word.text.split('=').next().unwrap_or_default();
        files.extend(name.find(['@', HOLE]).and_then(|at| marked_file(word, &word.text[at..], &['@'])));
    }
    files.extend(args.values("-F").filter_map(form_file));
    files.extend(args.values("-b").filter(|word| !word.text.contains('=') && word.text != "-").cloned());
    let uploads = args.values("-T").filter(|word| !matches!(&*word.text, "-" | "."));
    files.extend(uploads.map(|word| if word.text.contains(GLOBS) { unknown() } else { word.clone() }));
    files.retain(|path| !path.text.is_empty());
    files
}

/// The file in `NAME=@FILE;type=…` or `NAME=<FILE`. Lists, quoted names and files of headers are left unknown.
fn form_file(field: &Word) -> Option<Word> {
    let Some((_, content)) = field.text.split_once('=').filter(|(name, _)| !name.contains(HOLE)) else {
        return field.literal().is_none().then(unknown);
    };
    let first = content.split(';').next().unwrap_or_default();
    let is_odd = first.starts_with(['@', '<']) && first.contains([',', '"']);
    if is_odd || content.to_ascii_lowercase().contains("headers=") || field.uncertainty > Uncertainty::Number {
        return Some(unknown());
    }
    marked_file(field, first, &['@', '<']).map(|path| derived(field, path.text.trim()))
}

fn saved_files(args: &ParsedArgs<'_>, urls: &[&Word]) -> Vec<FileUse> {
    let mut names: Vec<(Word, [&'static str; 2])> = Vec::new();
    for name in args.values("-o").filter(|name| name.text != "-") {
        // `#1` is what the first pattern in the URL matched.
        names.push((if name.text.contains('#') { unknown() } else { name.clone() }, ["-o", "--output"]));
    }
    if args.has_any(&["-O", "--remote-name-all"]) {
        let is_named_by_server = args.has("-J");
        let name = |url: &&Word| if is_named_by_server { Some(unknown()) } else { remote_name(url) };
        names.extend(urls.iter().filter_map(name).map(|name| (name, ["-O", "--remote-name"])));
    }
    if args.values("-w").any(|format| format.text.contains("%output{") || format.text.starts_with('@')) {
        names.push((unknown(), ["-w", "--write-out"]));
    }
    let folder = match args.value("--output-dir") {
        Some(_) if args.has("--next") => Some(unknown()),
        folder => folder.map(bounded),
    };
    let save = |(name, spellings): (Word, [&'static str; 2])| {
        FileUse::written_by(joined(folder.iter().chain([&name]), "/"), spellings.map(Into::into).into())
    };
    names.into_iter().map(save).collect()
}

/// The last name in the path of `url`.
fn remote_name(url: &Word) -> Option<Word> {
    if url.literal().is_none() || url.text.contains(GLOBS) {
        return Some(unknown());
    }
    let address = url.text.split(['?', '#']).next().unwrap_or_default();
    let (_, path) = address.split_once("://").map_or(address, |(_, rest)| rest).split_once('/')?;
    let name = path.rsplit(['/', '\\']).find(|name| !name.is_empty())?;
    Some(if name.contains('%') { unknown() } else { Word::known(name) })
}

pub(super) fn wget(args: &mut ParsedArgs<'_>) -> Invocation {
    let mut invocation = effects::of(args);
    if !args.has_any(&["-O", "--spider"]) {
        let folder = args.value("-P").map(bounded);
        for url in args.operand_words() {
            let name = remote_name(url).unwrap_or_else(|| Word::known("index.html"));
            let path = joined(folder.iter().chain([&name]), "/");
            invocation.files.push(FileUse::new(path, Role::Write));
        }
    }
    invocation.hosts.extend(args.operand_words().map(hosts::of_address));
    invocation.hosts.extend((args.has_any(&["-i", "-H", "-e", "--config"]) || !args.knows_all_options()).then(unknown));
    // A setting can do what any option does, and `--use-askpass` runs a program.
    if args.may_hide_option || args.values("-e").any(|setting| setting.text.replace(' ', "") != "robots=off") {
        invocation.unknown = Some("its settings are not known".into());
        invocation.files.push(FileUse::unknown(Role::Edit));
    }
    invocation
}
