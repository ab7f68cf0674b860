//! What is known of programs in general, apart from any one command.

/// The one catalogue of programs. The shell analysis implements it from its table.
pub trait ProgramCatalog: Send + Sync {
    /// Every start of a command after which any code or any command can follow.
    fn code_prefixes(&self) -> Vec<CodePrefix>;

    /// A command that starts with `prefix` and that an approval would remember more narrowly than by that prefix,
    /// such as `git push --force x` for `git push`. A rule for `prefix *` is then too wide.
    fn destructive_form(&self, prefix: &str) -> Option<String>;

    /// Whether the program can send any data to any host, as `curl` can.
    fn sends_data(&self, program: &str) -> bool;

    /// What the name of a subcommand or a tool says that it does.
    fn verb(&self, name: &str) -> Verb;
}

/// The start of a command that runs whatever follows.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct CodePrefix {
    /// Its words, without a program's version: `python`, `python -c`, `uv run`.
    pub text: String,
    /// Whether what follows is another command, as after `uv run`, and not code or a script.
    pub runs_command: bool,
}

/// What the words in a name such as `delete-stack` or `runQuery` say.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Verb {
    /// It does what cannot be undone.
    pub destroys: bool,
    /// It runs the words after it, as `exec` does.
    pub runs_rest: bool,
    /// It runs code of some kind. That includes `runs_rest`.
    pub runs_code: bool,
    /// It is an action, whose object follows, and not a group such as `vm`, which any action can follow.
    pub is_action: bool,
    /// It is an action that some tools have as a group, such as `logs`.
    pub may_be_group: bool,
}
