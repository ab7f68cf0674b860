//! Interpreters that start other tools, edit their operands, or take file names in their code.

use toolgate_domain::shell::Word;
use toolgate_domain::wildcard::HOLE;

use super::downloads::bounded;
use crate::analysis::programs::parsed_args::ParsedArgs;
use crate::analysis::programs::table::{OptionEffect, Role};
use crate::analysis::programs::words::{derived, joined};
use crate::analysis::programs::{FileUse, Inner, Invocation, Runs, effects, inline_code};

/// `python -m pip` is a runner of `pip`.
pub(super) fn python(args: &mut ParsedArgs<'_>) -> Invocation {
    let mut invocation = effects::of(args);
    if let Some(module) = args.value("-m") {
        let name = derived(module, module.text.trim_end_matches(".__main__"));
        let words = std::iter::once(name).chain(args.operand_words().cloned()).collect();
        invocation.inner.push(Inner { in_runner: true, ..Inner::new(Runs::Words(words)) });
    }
    invocation
}

/// `perl` and `ruby`, which some options turn into a loop over the lines of their operands.
pub(super) fn line_filter(args: &mut ParsedArgs<'_>) -> Invocation {
    if !args.has_any(&["-n", "-p", "-a", "-F", "-i"]) {
        return effects::of(args);
    }
    let has_script = args.option_with(OptionEffect::ReplacesOperand).is_none() && !args.operands.is_empty();
    let script = has_script.then(|| args.operands.remove(0));
    args.set_roles(Role::Read);
    let mut invocation = effects::of(args);
    if let Some(suffix) = args.value("-i").map(bounded) {
        // In perl a star in the suffix stands for the file's name, so the backup can be anywhere.
        let backup = |file: &Word| match suffix.text.contains('*') {
            true => FileUse::unknown(Role::Output),
            false => FileUse::written_by(joined([file, &suffix], ""), vec!["-i".into()]),
        };
        invocation.files.extend(args.operand_words().map(backup));
    }
    if let Some(script) = script {
        invocation.files.push(FileUse::new(args.words[script.at].clone(), Role::Read).at(Some(script.at)));
        args.operands.insert(0, script);
    }
    invocation
}

/// SQL that reaches a file other than the database.
const WITH_FILES: [&str; 7] = ["readfile", "writefile", "fsdir", "zipfile", "load_extension", "attach ", "vacuum into"];

pub(super) fn sqlite(args: &mut ParsedArgs<'_>) -> Invocation {
    let mut invocation = effects::of(args);
    for command in args.operand_words().skip(1).chain(args.values("-cmd")) {
        let Some(dotted) = command.text.strip_prefix('.') else {
            let lower = command.text.to_ascii_lowercase();
            // DuckDB takes any quoted path for a table.
            if args.program == "duckdb" {
                inline_code::add_effects(&command.text, &mut invocation);
            }
            if WITH_FILES.iter().any(|word| lower.contains(word)) {
                invocation.files.push(FileUse::unknown(Role::Edit));
            }
            continue;
        };
        let (name, rest) = dotted.split_once(char::is_whitespace).unwrap_or((dotted, ""));
        // A command's name may be abbreviated.
        if name.len() > 1 && ["shell", "system"].iter().any(|full| full.starts_with(name)) {
            invocation.inner.push(Inner::script(derived(command, rest)));
        } else if name.contains(HOLE) || (rest.contains('|') && !name.starts_with("sep")) {
            invocation.unknown = Some("what its dot command runs is not known".into());
        } else {
            let words = rest.split_whitespace().map(|word| derived(command, word.trim_matches(['"', '\''])));
            let writes = name.len() > 1 && ["output", "once", "save", "backup"].iter().any(|it| it.starts_with(name));
            let role = if writes { Role::Write } else { Role::Guess };
            invocation.files.extend(words.map(|word| FileUse::new(word, role)));
        }
    }
    invocation
}
