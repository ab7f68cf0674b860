//! Programs that run a command in a way of their own.

use toolgate_domain::Direction;
use toolgate_domain::shell::{RuleRequirement, Uncertainty, Word};

use crate::analysis::programs::reading::Reading;
use crate::analysis::programs::table::{Mark, Role, Trait};
use crate::analysis::programs::words::{joined, splits};
use crate::analysis::programs::{Feed, FileUse, Inner, Invocation, Runs, effects, respellings};

pub(super) fn env(reading: &mut Reading<'_>) -> Invocation {
    let Some(split) = reading.value("-S").cloned() else {
        // A lone `-` is the old spelling of `-i`.
        reading.command = reading.command.map(|at| at + usize::from(reading.words[at].text == "-"));
        return effects::of(reading);
    };
    let rest = reading.command.take().map_or(&[][..], |at| &reading.words[at..]);
    let mut invocation = effects::of(reading);
    // `-S` splits much as a shell does, but its escapes and operators differ.
    if split.text.contains(['\\', '#', ';', '&', '|', '<', '>', '(', '`', '\n']) {
        invocation.unknown = Some("how env splits its string is not known".into());
    }
    let text = joined([&Word::known("env"), &split, &Word::known("\"$@\"")], " ");
    let parameters = std::iter::once(Word::known("env")).chain(rest.iter().cloned()).collect();
    run(reading, invocation, Inner::new(Runs::Script { text, parameters }))
}

pub(super) fn flock(reading: &mut Reading<'_>) -> Invocation {
    let script = match reading.command.map(|at| &reading.words[at..]) {
        Some([option, script, ..]) if matches!(option.text.as_str(), "-c" | "--command") => script,
        Some(_) => return effects::of(reading),
        None => {
            // Without a command, the operand is a descriptor.
            if reading.operand_words().all(|word| word.text.bytes().all(|byte| byte.is_ascii_digit())) {
                reading.cast(Role::Text);
            }
            return effects::of(reading);
        }
    };
    reading.command = None;
    run(reading, effects::of(reading), Inner::script(script.clone()))
}

pub(super) fn watch(reading: &mut Reading<'_>) -> Invocation {
    if !reading.has("-x") {
        reading.entry = reading.entry.with(Trait::Joins);
    }
    effects::of(reading)
}

pub(super) fn xargs(reading: &mut Reading<'_>) -> Invocation {
    let mut invocation = effects::of(reading);
    if reading.command.is_none() {
        invocation = run(reading, invocation, Inner::new(Runs::Words(vec![Word::known("echo")])));
    }
    let replacing = reading.own_options().rfind(|option| ["-I", "-i", "-J"].iter().any(|name| option.is(name)));
    let placeholder = replacing.map(|option| option.value.as_deref().cloned().unwrap_or(Word::known("{}")));
    if placeholder.as_ref().is_some_and(|word| word.literal().is_none_or(str::is_empty)) {
        invocation.unknown = Some("the text that xargs replaces is not known".into());
    }
    let placeholder = placeholder.map(|word| word.text).filter(|text| !text.is_empty());
    let cuts_lines = reading.values("-d").any(|it| !matches!(it.text.as_str(), "\n" | "\\n" | "\\0"));
    // GNU xargs drops `-I` for a later `-L` or `-n`, and BSD's `-J` appends if it finds no place.
    let may_append =
        placeholder.is_none() || reading.has_any(&["-L", "-l", "-J"]) || reading.values("-n").any(|it| it.text != "1");
    for mut inner in std::mem::take(&mut invocation.inner) {
        let ways = placeholder.clone().map(Some).into_iter().chain(may_append.then_some(None));
        if let (true, Runs::Words(words)) = (cuts_lines || reading.has("-a"), &mut inner.runs) {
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

pub(super) fn shell(reading: &mut Reading<'_>) -> Invocation {
    let mut operands: Vec<Word> = reading.operand_words().cloned().collect();
    // A lone `-` ends the options.
    if operands.first().is_some_and(|word| word.text == "-") {
        operands.remove(0);
        reading.operands.remove(0);
    }
    let is_input = |word: &Word| matches!(word.text.as_str(), "/dev/stdin" | "/dev/fd/0" | "/proc/self/fd/0");
    let is_inert = reading.marked(Mark::Inert).is_some() && reading.is_understood() && !reading.has_any(&["+", "-i"]);
    let runs = match operands.split_first() {
        Some((text, rest)) if reading.has("-c") => Runs::Script { text: text.clone(), parameters: rest.to_vec() },
        Some((file, _)) if !reading.has("-s") && !is_input(file) => {
            reading.operands[0].role = Role::Read;
            let mut invocation = Invocation { folder_use: Some(Direction::Both), ..effects::of(reading) };
            if !is_inert
                && (file.could_be_option() || file.text.starts_with("/dev/") || file.text.starts_with("/proc/"))
            {
                invocation.unknown = Some("the shell's script is not known".into());
            }
            invocation.respellings.extend(respellings::as_program(&operands).filter(|_| !is_inert));
            return invocation;
        }
        None if is_inert => return effects::of(reading),
        _ => Runs::Input,
    };
    reading.cast(Role::Text);
    let mut invocation = effects::of(reading);
    if reading.options.iter().filter_map(|option| option.value.as_deref()).any(splits) {
        invocation.unknown = Some(effects::HIDDEN_OPTION.into());
    }
    // These change how the text is read, so that it may do more than it seems to.
    let changes_syntax = |option: &Word| {
        option
            .literal()
            .is_none_or(|name| ["glob", "alias", "keyword", "cdable", "lastpipe"].iter().any(|it| name.contains(it)))
    };
    if reading.has("-k") || reading.values("-O").chain(reading.values("-o")).any(changes_syntax) {
        invocation.unknown = Some("an option changes how the shell reads its script".into());
    }
    run(reading, invocation, Inner::new(runs))
}

pub(super) fn sudo(reading: &mut Reading<'_>) -> Invocation {
    if reading.has("-e") || reading.program == "sudoedit" {
        let files = reading.command.take().map_or(0..0, |at| at..reading.words.len());
        let mut invocation = effects::of(reading);
        invocation.files.extend(files.map(|at| FileUse::new(reading.words[at].clone(), Role::Edit).at(Some(at))));
        return invocation;
    }
    let mut invocation = effects::of(reading);
    if reading.has_any(&["-s", "-i"]) {
        // The shell gets the words with all but `$` escaped. Older versions, and doas, escape nothing.
        let script = reading.command.map(|at| Inner::script(joined(&reading.words[at..], " ")));
        invocation.inner.push(Inner { in_runner: true, ..script.unwrap_or(Inner::new(Runs::Input)) });
    }
    invocation.inner.iter_mut().for_each(|inner| inner.elsewhere = reading.has_any(&["-i", "-R"]));
    invocation
}

pub(super) fn su(reading: &mut Reading<'_>) -> Invocation {
    let mut invocation = effects::of(reading);
    let operands: Vec<Word> = reading.operand_words().filter(|word| word.text != "-").cloned().collect();
    let runs = match operands.split_first() {
        Some(_) if reading.has("-u") => Some(operands.clone()),
        _ if !invocation.inner.is_empty() => None,
        // What follows the user is for the shell.
        other => {
            Some(std::iter::once(Word::known("sh")).chain(other.into_iter().flat_map(|it| it.1).cloned()).collect())
        }
    };
    invocation.inner.extend(runs.map(|words| Inner { in_runner: true, ..Inner::new(Runs::Words(words)) }));
    let logs_in = reading.has("-l") || operands.len() < reading.operands.len();
    invocation.inner.iter_mut().for_each(|inner| inner.elsewhere = logs_in);
    invocation
}

fn run(reading: &Reading<'_>, mut invocation: Invocation, inner: Inner) -> Invocation {
    invocation.standing = effects::standing(reading, true);
    invocation.inner.push(Inner { in_runner: invocation.standing == RuleRequirement::Privileged, ..inner });
    invocation
}
