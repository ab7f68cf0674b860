//! What is known of the shells other than bash: zsh, dash, ksh and bash 3.2.
//!
//! There is one interpreter, and it reads bash. A line is analysed once for each shell that may run it, and the results
//! are combined. For each other shell, this module lists the `syntax`, forms of `words`, `builtins` and `variables` that
//! are known to mean the same as in bash. Anything else is reported as an unknown command. So `echo *(e:'rm x':)` needs
//! no entry to be caught in zsh: extended globs are not on zsh's list.
//!
//! A few differences are too common to ask about, so the interpreter follows them where it checks
//! [`Interpreter::shell`]:
//!
//! | Shell | Difference |
//! | --- | --- |
//! | zsh | An unquoted `$x` is neither split nor globbed. `**/` descends. `2>&file` writes a file |
//! | zsh, ksh | The last stage of a pipeline runs in the shell itself |
//! | dash | Braces are text. `&>` is `&` followed by `>`. `time` is a program. `$'a\n'` is a `$` and quoted text |
//! | dash, ksh | The target of a redirect is neither split nor globbed |
//! | zsh, dash, ksh | An error in an expansion ends the script, and not only the line |
//!
//! A form that is a fatal error in a shell, as `<<<` is in dash, is on that shell's list: the shell then does a part of
//! what bash would do, and nothing more.

pub(super) mod builtins;
pub(super) mod syntax;
mod variables;
mod words;

use toolgate_domain::shell::{Shell, Shells};

use super::interpreter::Interpreter;
use super::reasons::Reason;

impl Interpreter<'_> {
    /// The shell that runs the current script.
    pub(crate) fn shell(&self) -> Shell {
        self.pieces.shell
    }

    /// Whether that shell is some version of bash.
    pub(crate) fn is_bash(&self) -> bool {
        matches!(self.shell(), Shell::Bash | Shell::Bash3)
    }

    /// Reports `typed` as an unknown command, because `what` may not mean in this shell what it means in bash.
    pub(crate) fn differs(&mut self, typed: &str, what: &str) {
        self.findings.unknown(typed, Reason::other_shell(self.shell(), what));
    }

    /// The shells that may run a script which `program` is given.
    pub(crate) fn shells_started_by(&self, program: &str, is_remote: bool) -> Shells {
        let candidates = match Shells::of_program(program) {
            Some(named) => named,
            None if is_remote => Shell::Bash.into(),
            // Programs such as `watch` and `flock` use either `sh` or the user's shell.
            None => Shells::SH.union(self.context.shells),
        };
        let has_old_bash = self.context.shells.contains(Shell::Bash3) && candidates.contains(Shell::Bash);
        if has_old_bash { candidates.union(Shell::Bash3.into()) } else { candidates }
    }
}
