//! The builtins, and the forms of their arguments, that do in each shell what they do in bash.

use toolgate_domain::shell::{Shell, Uncertainty, Word};
use toolgate_domain::wildcard::HOLE;

use crate::analysis::shell::builtins::{Flags, is_bash_builtin};
use crate::analysis::shell::exec::commands::Call;
use crate::analysis::shell::interpreter::Interpreter;
use crate::analysis::shell::state::AbstractState;
use crate::analysis::shell::syntax::{is_name, name_length};

/// zsh's builtins, reserved words and aliases that bash does not have as builtins. Those that only print, such as
/// `which`, are left out and judged as programs. The tests compare this list with the real shell's.
const ZSH_ONLY: &str = "- ! [[ { } autoload bindkey bye case chdir compadd comparguments compcall compctl compdescribe \
    compfiles compgroups compquote compset comptags comptry compvalues coproc disable do done echotc echoti elif else \
    emulate end esac fi float for foreach function functions getln history if integer limit log logout print private \
    pushln r repeat run-help sched select setopt suspend then ttyctl unfunction unhash unlimit unsetopt until vared \
    while zcompile zformat zle zmodload zparseopts zregexparse zstyle";
/// The same for ksh93 and mksh.
const KSH_ONLY: &str = "autoload bind chdir compound enum float functions global hist history integer login nameref \
    namespace newgrp print r redirect rename stop suspend";

/// The functions that zsh calls by itself.
const ZSH_HOOKS: [&str; 7] = ["TRAP", "chpwd", "command_not_found_handler", "periodic", "precmd", "preexec", "zsh"];

impl Interpreter<'_> {
    /// Checks a command that the shell resolves itself, unlike one that a program such as `env` starts.
    pub(crate) fn check_command(&mut self, call: Call<'_>, state: &AbstractState) {
        let shell = self.shell();
        let Some(name) = call.name.literal().filter(|_| shell != Shell::Bash) else { return };
        let is_listed = |names: &str| names.split_ascii_whitespace().any(|it| it == name);
        let is_known = match shell {
            _ if is_bash_builtin(name) => self.is_known_builtin(name, call.arguments(), state),
            Shell::Bash | Shell::Bash3 => true,
            // In zsh, `1=x` is an assignment and `{ls}` is a group.
            _ if name.contains('=') || name.starts_with('{') => false,
            Shell::Zsh => !is_listed(ZSH_ONLY),
            Shell::Dash => name != "chdir",
            Shell::Ksh => !is_listed(KSH_ONLY),
        };
        if !is_known {
            self.differs(call.typed, &format!("this use of `{name}`"));
        }
    }

    /// Checks the name of a function that the line defines.
    pub(crate) fn check_function(&mut self, name: &str) {
        let is_plain = name.split('-').all(is_name) && !is_bash_builtin(name);
        let is_hook = self.shell() == Shell::Zsh && ZSH_HOOKS.iter().any(|hook| name.starts_with(hook));
        if !self.is_bash() && (!is_plain || is_hook) {
            self.differs(name, "a function of this name");
        }
    }

    fn is_known_builtin(&self, name: &str, words: &[Word], state: &AbstractState) -> bool {
        let shell = self.shell();
        let flags = Flags::read(words, if name == "read" { "adnptu" } else { "" });
        let in_function = !state.env.frames.is_empty();
        if shell == Shell::Bash3 {
            return match name {
                "mapfile" | "readarray" => false,
                "declare" | "typeset" | "local" | "export" | "readonly" => has_only_options(words, "afFiprx"),
                "read" => flags.has_only("adenprstu"),
                "wait" => flags.has_only(""),
                _ => true,
            };
        }
        let has_plain_names = |words: &[Word]| words.iter().all(|word| is_name(&word.text));
        let declares = |options| has_only_options(words, options) && flags.operands.iter().all(is_plain_declaration);
        let runs_builtin = || flags.operands.first().is_some_and(|it| is_bash_builtin(&it.text));
        match (name, shell) {
            (":" | "true" | "false" | "echo" | "pwd" | "type" | "umask" | "unalias" | "disown", _) => true,
            ("eval", _) => !words.first().is_some_and(|it| it.text.starts_with('-')),
            ("[" | "test", _) => has_plain_test_operands(words, shell),
            ("printf", _) => flags.has_only("") && (shell == Shell::Dash || has_plain_printf_operands(flags.operands)),
            ("exit" | "return" | "shift", _) => shell == Shell::Dash || words.iter().all(is_number),
            // Outside a loop of its own, it may leave the loop of its caller.
            ("break" | "continue", _) => self.scope.loops > 0 && words.iter().all(is_number),
            ("ulimit", _) => flags.operands.iter().all(|it| is_number(it) || it.text == "unlimited"),
            ("wait" | "jobs", _) => flags.has_only("l"),
            ("." | "source", _) => flags.has_only("") && !words.iter().any(|it| it.text.starts_with("/dev/")),
            ("cd", _) | ("pushd" | "popd" | "dirs", Shell::Zsh) => {
                flags.has_only("LP") && flags.operands.len() < 2 && !words.iter().any(|it| it.text.starts_with('+'))
            }
            ("export" | "readonly", _) => declares("p"),
            ("local", Shell::Dash) => in_function && declares(""),
            ("local", Shell::Zsh) => in_function && declares("rx"),
            ("declare" | "typeset", Shell::Zsh) => declares("prx"),
            ("unset", _) => flags.has_only("fv") && has_plain_names(flags.operands),
            ("read", _) => {
                flags.has_only(if shell == Shell::Zsh { "dr" } else { "r" }) && has_plain_names(flags.operands)
            }
            ("getopts", _) => words.get(1).is_some_and(|it| is_name(&it.text)),
            ("let", Shell::Zsh) => true,
            // Its options are checked one by one.
            ("set", _) => true,
            // In a function, zsh runs an exit trap when the function returns.
            ("trap", _) => !in_function,
            ("alias", _) => has_only_options(words, ""),
            ("hash", _) => flags.has_only("r") && words.iter().all(|it| !it.text.contains('=')),
            // These differ in whether they can run a builtin or a function.
            ("command", _) => flags.has('v') || flags.has('V') || (flags.has_only("p") && !runs_builtin()),
            ("exec", _) => {
                let runs_function =
                    flags.operands.first().is_some_and(|it| state.env.setup.functions.contains_key(&it.text));
                flags.has_only("") && !runs_builtin() && !runs_function
            }
            ("builtin", Shell::Zsh) => flags.has_only(""),
            _ => false,
        }
    }
}

/// Whether the word is a decimal number, so that evaluating it as arithmetic does nothing.
pub(crate) fn is_number(word: &Word) -> bool {
    word.uncertainty <= Uncertainty::Number && word.text.chars().all(|it| it.is_ascii_digit() || "-.\0".contains(it))
}

fn has_only_options(words: &[Word], letters: &str) -> bool {
    let mut options = words.iter().filter_map(|word| word.text.strip_prefix(['-', '+']));
    options.all(|given| given == "-" || (!given.is_empty() && given.chars().all(|it| letters.contains(it))))
}

/// `NAME` or `NAME=value`.
fn is_plain_declaration(word: &Word) -> bool {
    let (name, rest) = word.text.split_at(name_length(&word.text));
    !name.is_empty() && (rest.is_empty() || rest.starts_with('='))
}

/// zsh evaluates the operand of `-t` as arithmetic, and ksh also those of `-eq` and the like.
fn has_plain_test_operands(words: &[Word], shell: Shell) -> bool {
    let compares =
        |word: &Word| shell == Shell::Ksh && matches!(&*word.text, "-eq" | "-ne" | "-lt" | "-le" | "-gt" | "-ge");
    shell == Shell::Dash
        || words.windows(2).all(|pair| match (&pair[0], &pair[1]) {
            (left, right) if left.text == "-t" || compares(left) => {
                is_number(right) || matches!(&*right.text, "]" | "=")
            }
            (left, right) => !compares(right) || is_number(left),
        })
}

/// zsh and ksh evaluate the argument of `%d`, or of a `*` width, as arithmetic. That can run commands.
fn has_plain_printf_operands(operands: &[Word]) -> bool {
    let Some((format, arguments)) = operands.split_first() else { return true };
    let Some(takes_text) = directives(format) else {
        return format.uncertainty < Uncertainty::Words && arguments.iter().all(is_number);
    };
    let is_counted = arguments.iter().all(|it| it.uncertainty != Uncertainty::Words);
    takes_text.iter().all(|it| *it)
        || (is_counted
            && arguments.iter().zip(takes_text.iter().cycle()).all(|(it, is_text)| *is_text || is_number(it)))
}

/// For each directive of a format, whether it takes text. `None` if they cannot be matched to the arguments.
fn directives(format: &Word) -> Option<Vec<bool>> {
    let text = &format.text;
    // An escape such as `\045` or `\x25` can spell a percent sign.
    let may_be_percent = |after: &str| {
        let code = after.split(|it: char| !it.is_ascii_alphanumeric()).next().unwrap_or_default();
        code.contains("45") || code.contains("25") || after.starts_with('%')
    };
    (!text.contains(HOLE) && !text.split('\\').skip(1).any(may_be_percent)).then_some(())?;
    let text = text.replace("%%", "");
    let letters = text.split('%').skip(1).map(|it| it.trim_start_matches(|it: char| "0123456789-+. ".contains(it)));
    letters
        .map(|rest| match rest.chars().next()? {
            's' | 'b' | 'q' | 'c' => Some(true),
            'd' | 'i' | 'u' | 'o' | 'x' | 'X' | 'e' | 'f' | 'g' => Some(false),
            _ => None,
        })
        .collect()
}
