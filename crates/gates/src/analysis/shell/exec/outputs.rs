//! The output of small programs such as `dirname` and `mktemp`, where their arguments decide it.

use toolgate_domain::shell::{Uncertainty, Word, allowed_name};

use super::commands::Call;
use super::files::absolute;
use crate::analysis::shell::expand::globs::DISK_STEPS;
use crate::analysis::shell::interpreter::Interpreter;
use crate::analysis::shell::state::{AbstractState, Stream, Value};

/// Stands for the random part of a name from `mktemp`. Cutting text that holds it gives an unknown result.
pub(crate) const RANDOM_NAME: &str = "XXXXXXXXXX";

impl Interpreter<'_> {
    /// What `call` is sure to print, in both the GNU and the BSD version of its program.
    pub(crate) fn known_output(&mut self, call: Call<'_>, state: &AbstractState) -> Option<Stream> {
        let program = allowed_name(call.name.literal()?);
        let has_only = |options: &[&str]| {
            call.arguments().len() < 2 && call.arguments().iter().all(|it| options.contains(&&*it.text))
        };
        let one_word = match program {
            "basename" | "dirname" | "mktemp" | "readlink" | "realpath" => {
                return Some(Stream::Text(Word::known(self.known_line(program, call, state)?).into()));
            }
            "id" if !call.arguments().is_empty() && has_only(&["-u", "-g"]) => Uncertainty::Number,
            "uname" if has_only(&["-s", "-m", "-r"]) => Uncertainty::Name,
            "arch" | "hostname" | "uuidgen" | "whoami" if has_only(&[]) => Uncertainty::Name,
            _ => return None,
        };
        Some(Stream::Lines([Word::unknown(one_word)].into()))
    }

    fn known_line(&mut self, program: &str, call: Call<'_>, state: &AbstractState) -> Option<String> {
        let words = call.arguments().iter().map(Word::literal).collect::<Option<Vec<_>>>()?;
        let line = match (program, words.as_slice()) {
            ("mktemp", _) => self.temporary_file(&words, state)?,
            ("readlink", ["-f", rest @ ..]) => self.real_path(only_operand(rest)?, state)?,
            ("realpath", _) => self.real_path(only_operand(&words)?, state)?,
            ("dirname", _) => dirname(only_operand(&words)?).to_owned(),
            ("basename", [path, suffix]) if !path.starts_with('-') && !path.contains(RANDOM_NAME) => {
                let name = basename(path);
                name.strip_suffix(suffix).filter(|stem| !stem.is_empty()).unwrap_or(name).to_owned()
            }
            ("basename", _) => basename(only_operand(&words)?).to_owned(),
            _ => return None,
        };
        (!line.contains('\n')).then_some(line)
    }

    /// For a missing file some versions print nothing, so the file must exist and be left in place by the line.
    fn real_path(&mut self, path: &str, state: &AbstractState) -> Option<String> {
        let (named, disk) = (absolute(path, &state.env.folder)?, self.context.disk);
        self.budget.spend(2 * DISK_STEPS + named.as_os_str().len() / 4).then_some(())?;
        let resolved = disk.resolve(&named).ok().filter(|it| disk.exists(&named) && disk.exists(it))?;
        let may_change = self.passes_new_link(&named.join("_"))
            || self.may_be_removed(&toolgate_domain::normalise(&named))
            || self.may_be_removed(&resolved);
        resolved.into_os_string().into_string().ok().filter(|_| !may_change && !path.is_empty())
    }

    fn temporary_file(&mut self, words: &[&str], state: &AbstractState) -> Option<String> {
        let (mut template, mut in_temporary_folder, mut suffix) = (None, false, "");
        for word in words {
            match *word {
                "-d" | "--directory" | "-q" | "-u" => {}
                "-t" | "-dt" | "--tmpdir" => in_temporary_folder = true,
                _ if let Some(text) = word.strip_prefix("--suffix=") => suffix = text,
                _ if word.starts_with('-') || template.replace(*word).is_some() => return None,
                _ => {}
            }
        }
        let (start, end) = template.unwrap_or("tmp.XXX").rsplit_once("XXX")?;
        (!end.contains('/') && !suffix.contains('/')).then_some(())?;
        let mut path = [start.trim_end_matches('X'), RANDOM_NAME, end, suffix].concat();
        if in_temporary_folder || template.is_none() {
            (!path.contains('/')).then_some(())?;
            path = format!("{}/{path}", self.temporary_folder(state)?.trim_end_matches('/'));
        }
        // It fails, and prints nothing, if the folder is missing. A real file with the stand-in's name could be a link.
        let (whole, disk) = (absolute(&path, &state.env.folder)?, self.context.disk);
        let is_new = self.budget.spend(2 * DISK_STEPS) && whole.parent().is_some_and(|it| disk.is_folder(it));
        (is_new && !disk.exists(&whole)).then_some(path)
    }

    fn temporary_folder(&self, state: &AbstractState) -> Option<String> {
        match self.value("TMPDIR", state) {
            Value::Unset => Some("/tmp".to_owned()),
            _ if state.env.variables.get("TMPDIR").is_some_and(|it| !it.exported) => None,
            value => value.word().literal().filter(|text| !text.is_empty()).map(str::to_owned),
        }
    }
}

fn only_operand<'w>(words: &[&'w str]) -> Option<&'w str> {
    match words {
        ["--", operand] => Some(operand),
        [operand] if !operand.starts_with('-') => Some(operand),
        _ => None,
    }
}

fn dirname(path: &str) -> &str {
    match path.trim_end_matches('/').rsplit_once('/').map(|(folder, _)| folder.trim_end_matches('/')) {
        Some(folder) if !folder.is_empty() => folder,
        _ if path.starts_with('/') => "/",
        _ => ".",
    }
}

fn basename(path: &str) -> &str {
    match path.trim_end_matches('/').rsplit('/').next() {
        Some(name) if !name.is_empty() => name,
        _ => &path[..path.len().min(1)],
    }
}
