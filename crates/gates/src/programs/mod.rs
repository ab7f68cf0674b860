//! What toolgate knows about programs.

mod invocation;
mod placing;
mod scripts;

pub(crate) use invocation::{Feed, FileUse, Inner, Invocation, Listing, Output, Runs};
use toolgate_domain::Settings;
use toolgate_domain::shell::{ArgumentKind, Word};

/// What `program`, a name or a path, does with `arguments`.
pub(crate) fn describe(_program: &str, arguments: &[Word], _settings: &Settings) -> Invocation {
    Invocation { kinds: vec![ArgumentKind::Operand; arguments.len()], ..Invocation::default() }
}

/// Whether setting the variable `name` to `value` can make something else run under the name of `program`.
pub(crate) fn hijacks(name: &str, _value: &Word, _program: &str) -> bool {
    name == "PATH"
}
