//! Wrappers such as `env`, `xargs` and `sh`, whose syntax for the inner command the table cannot express.

use toolgate_domain::Direction;
use toolgate_domain::shell::{RuleRequirement, Uncertainty, Word};

use crate::analysis::programs::parsed_args::ParsedArgs;
use crate::analysis::programs::table::{OptionEffect, Property, Role};
use crate::analysis::programs::words::{joined, splits};
use crate::analysis::programs::{Feed, FileUse, Inner, Invocation, Runs, effects, respellings};

pub(super) fn env(args: &mut ParsedArgs<'_>) -> Invocation {
    let Some(split) = args.value("-S").cloned() else {
        // A lone `-` is the old spelling of `-i`.
        args.command = args.command.map(|at| at + usize::from(args.words[at].text == "-"));
        return effects::of(args);
    };
    let rest = args.command.take().map_or(&[][..], |at| &args.words[at..]);
    let mut invocation = effects::of(args);
    // `-S` splits much as a shell does, but its escapes and operators differ.
    if split.text.contains(['\\', '#', ';', '&', '|', '<', '>', '(', '`', '\n']) {
        invocation.unknown = Some("how env splits its string is not known".into());
    }
    let text = joined([&Word::known("env"), &split, &Word::known("\"$@\"")], " ");
    let parameters = std::iter::once(Word::known("env")).chain(rest.iter().cloned()).collect();
    run(args, invocation, Inner::new(Runs::Script { text, parameters }))
}

pub(super) fn flock(args: &mut ParsedArgs<'_>) -> Invocation {
    let script = match args.command.map(|at| &args.words[at..]) {
        Some([option, script, ..]) if matches!(option.text.as_str(), "-c" | "--command") => script,
        Some(_) => return effects::of(args),
        None => {
            // Without a command, the operand is a descriptor.
            if args.operand_words().all(|word| word.text.bytes().all(|byte| byte.is_ascii_digit())) {
                args.set_roles(Role::Text);
            }
            return effects::of(args);
        }
    };
    args.command = None;
    run(args, effects::of(args), Inner::script(script.clone()))
}

pub(super) fn watch(args: &mut ParsedArgs<'_>) -> Invocation {
    if !args.has("-x") {
        args.entry = args.entry.with(Property::JoinsCommand);
    }
    effects::of(args)
}

pub(super) fn xargs(args: &mut ParsedArgs<'_>) -> Invocation {
    let mut invocation = effects::of(args);
    if args.command.is_none() {
        invocation = run(args, invocation, Inner::new(Runs::Words(vec![Word::known("echo")])));
    }
    let replacing = args.own_options().rfind(|option| ["-I", "-i", "-J"].iter().any(|name| option.is(name)));
    let placeholder = replacing.map(|option| option.value.as_deref().cloned().unwrap_or(Word::known("{}")));
    if placeholder.as_ref().is_some_and(|word| word.literal().is_none_or(str::is_empty)) {
        invocation.unknown = Some("the text that xargs replaces is not known".into());
    }
    let placeholder = placeholder.map(|word| word.text).filter(|text| !text.is_empty());
    let cuts_lines = args.values("-d").any(|it| !matches!(it.text.as_str(), "\n" | "\\n" | "\\0"));
    // GNU xargs drops `-I` for a later `-L` or `-n`, and BSD's `-J` appends if it finds no place.
    let may_append =
        placeholder.is_none() || args.has_any(&["-L", "-l", "-J"]) || args.values("-n").any(|it| it.text != "1");
    for mut inner in std::mem::take(&mut invocation.inner) {
        let ways = placeholder.clone().map(Some).into_iter().chain(may_append.then_some(None));
        if let (true, Runs::Words(words)) = (cuts_lines || args.has("-a"), &mut inner.runs) {
            feed_unknown(words, placeholder.as_deref(), may_append);
            invocation.inner.push(inner);
        } else {
            let fed = |placeholder| Inner { feed: Some(Feed { names: None, placeholder }), ..inner.clone() };
            invocation.inner.extend(ways.map(fed));
        }
    }
    invocation
}

/// Gives a command items of which nothing is known.
pub(super) fn feed_unknown(words: &mut Vec<Word>, placeholder: Option<&str>, appends: bool) {
    let hole = Word::unknown(Uncertainty::Text);
    for word in words.iter_mut() {
        if let Some(placeholder) = placeholder.filter(|placeholder| word.text.contains(placeholder)) {
            let uncertainty = word.uncertainty.max(Uncertainty::Text);
            *word = Word { text: word.text.replace(placeholder, &hole.text), uncertainty, names: None };
        }
    }
    words.extend(appends.then(|| Word::unknown(Uncertainty::Words)));
}

pub(super) fn shell(args: &mut ParsedArgs<'_>) -> Invocation {
    let mut operands: Vec<Word> = args.operand_words().cloned().collect();
    // A lone `-` ends the options.
    if operands.first().is_some_and(|word| word.text == "-") {
        operands.remove(0);
        args.operands.remove(0);
    }
    let is_input = |word: &Word| matches!(word.text.as_str(), "/dev/stdin" | "/dev/fd/0" | "/proc/self/fd/0");
    let is_inert =
        args.option_with(OptionEffect::NoCommand).is_some() && args.knows_all_options() && !args.has_any(&["+", "-i"]);
    let runs = match operands.split_first() {
        Some((text, rest)) if args.has("-c") => Runs::Script { text: text.clone(), parameters: rest.to_vec() },
        Some((file, _)) if !args.has("-s") && !is_input(file) => {
            args.operands[0].role = Role::Read;
            let mut invocation = Invocation { folder_use: Some(Direction::Both), ..effects::of(args) };
            if !is_inert
                && (file.could_be_option() || file.text.starts_with("/dev/") || file.text.starts_with("/proc/"))
            {
                invocation.unknown = Some("the shell's script is not known".into());
            }
            invocation.respellings.extend(respellings::as_program(&operands).filter(|_| !is_inert));
            return invocation;
        }
        None if is_inert => return effects::of(args),
        _ => Runs::Input,
    };
    args.set_roles(Role::Text);
    let mut invocation = effects::of(args);
    if args.options.iter().filter_map(|option| option.value.as_deref()).any(splits) {
        invocation.unknown = Some(effects::HIDDEN_OPTION.into());
    }
    if !has_only_harmless_options(args) {
        invocation.unknown = Some("an option may change how the shell reads its script".into());
    }
    run(args, invocation, Inner::new(runs))
}

/// The names for `set -o` that change neither what runs nor what a word means, in any shell.
pub(crate) const HARMLESS_SHELL_OPTIONS: &str =
    "allexport errexit errtrace monitor noclobber noexec nounset pipefail verbose xtrace";

fn has_only_harmless_options(args: &ParsedArgs<'_>) -> bool {
    const FLAGS: &str = "-c -s -e -u -x -v -f -a -p -r -C -E -l -n -o --posix --norc --noprofile --noediting \
        --restricted --verbose --version --help";
    let is_harmless = |name: &Word| HARMLESS_SHELL_OPTIONS.split(' ').any(|it| name.literal() == Some(it));
    // An interactive shell expands history in the lines that it reads, and zsh then has no comments.
    let flags = FLAGS.split_ascii_whitespace().chain(args.has("-c").then_some("-i"));
    args.options.iter().all(|option| flags.clone().any(|flag| option.is(flag))) && args.values("-o").all(is_harmless)
}

pub(super) fn sudo(args: &mut ParsedArgs<'_>) -> Invocation {
    if args.has("-e") || args.program == "sudoedit" {
        let files = args.command.take().map_or(0..0, |at| at..args.words.len());
        let mut invocation = effects::of(args);
        invocation.files.extend(files.map(|at| FileUse::new(args.words[at].clone(), Role::Edit).at(Some(at))));
        return invocation;
    }
    let mut invocation = effects::of(args);
    if args.has_any(&["-s", "-i"]) {
        // The shell gets the words with all but `$` escaped. Older versions, and doas, escape nothing.
        let script = args.command.map(|at| Inner::script(joined(&args.words[at..], " ")));
        invocation.inner.push(Inner { in_runner: true, ..script.unwrap_or(Inner::new(Runs::Input)) });
    }
    invocation.inner.iter_mut().for_each(|inner| inner.elsewhere = args.has_any(&["-i", "-R"]));
    invocation
}

pub(super) fn su(args: &mut ParsedArgs<'_>) -> Invocation {
    let mut invocation = effects::of(args);
    let operands: Vec<Word> = args.operand_words().filter(|word| word.text != "-").cloned().collect();
    let runs = match operands.split_first() {
        Some(_) if args.has("-u") => Some(operands.clone()),
        _ if !invocation.inner.is_empty() => None,
        // What follows the user is for the shell.
        other => {
            Some(std::iter::once(Word::known("sh")).chain(other.into_iter().flat_map(|it| it.1).cloned()).collect())
        }
    };
    invocation.inner.extend(runs.map(|words| Inner { in_runner: true, ..Inner::new(Runs::Words(words)) }));
    let logs_in = args.has("-l") || operands.len() < args.operands.len();
    invocation.inner.iter_mut().for_each(|inner| inner.elsewhere = logs_in);
    invocation
}

fn run(args: &ParsedArgs<'_>, mut invocation: Invocation, inner: Inner) -> Invocation {
    invocation.requirement = effects::requirement(args, true);
    invocation.inner.push(Inner { in_runner: invocation.requirement == RuleRequirement::Privileged, ..inner });
    invocation
}
