//! The programs that print variables of their environment.

use toolgate_domain::shell::Word;

use super::words::base_name;
use super::{Inner, Invocation, Runs};

/// The variables whose values a program prints.
pub(crate) enum Printed {
    /// Those that these words name. For most programs there are none.
    Named(Vec<Word>),
    All,
}

/// What `program` prints of its environment. `jq` and `awk` report theirs as an inner command: see [`as_printenv`].
pub(crate) fn printed_variables(program: &str, arguments: &[Word], invocation: &Invocation) -> Printed {
    let only_tells = || arguments.iter().any(|word| matches!(&*word.text, "--help" | "--version"));
    let prints_all = match base_name(program) {
        "printenv" | "gprintenv" if !only_tells() => {
            let names: Vec<Word> = arguments.iter().filter(|word| !word.text.starts_with('-')).cloned().collect();
            return if names.is_empty() { Printed::All } else { Printed::Named(names) };
        }
        "env" | "genv" => invocation.inner.is_empty() && !only_tells(),
        // It fills in the variables that its input names, or only those in its operand.
        "envsubst" => match arguments {
            [format] if format.literal().is_some_and(|text| !text.starts_with('-')) => {
                let names = format.text.split('$').skip(1).map(|name| Word::known(name.trim_start_matches('{')));
                return Printed::Named(names.collect());
            }
            _ => !only_tells(),
        },
        "yq" => {
            let calls = arguments.iter().flat_map(|word| word.text.split("env(").skip(1));
            return Printed::Named(calls.filter_map(|call| Some(Word::known(call.split_once(')')?.0))).collect());
        }
        "ps" => ps_shows_environment(arguments),
        _ => false,
    };
    if prints_all { Printed::All } else { Printed::Named(invocation.variables_in_code.clone()) }
}

/// The command that a script amounts to when it takes these variables. It needs no allow, but restrictions see it.
pub(super) fn as_printenv(names: Vec<Word>) -> Option<Inner> {
    let words = (!names.is_empty()).then(|| [Word::known("printenv")].into_iter().chain(names).collect())?;
    Some(Inner { in_runner: true, ..Inner::new(Runs::Words(words)) })
}

/// The `e` of options without a hyphen, as in `ps axe`, or macOS's `-E`.
fn ps_shows_environment(arguments: &[Word]) -> bool {
    let mut is_value = false;
    arguments.iter().any(|word| {
        let letters = word.text.trim_start_matches('-');
        let is_cluster = !std::mem::take(&mut is_value) && letters.bytes().all(|byte| byte.is_ascii_alphabetic());
        let is_long = word.text.starts_with("--");
        is_value = is_cluster
            && (is_long || letters.ends_with(['o', 'O', 'p', 'C', 'U', 'G', 'k']) || word.text.ends_with("-u"));
        is_cluster && !is_long && letters.contains(if word.text.starts_with('-') { 'E' } else { 'e' })
    })
}
