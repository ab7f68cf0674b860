//! The variables that a line may set in each shell with no effect beyond their value.
//!
//! A shell gives a meaning only to the names that it reserves, so every other name is safe. The tests compare zsh's list
//! with the real shell's.

use toolgate_domain::shell::Shell;
use toolgate_domain::wildcard;

use crate::analysis::shell::interpreter::Interpreter;
use crate::analysis::shell::state::Value;
use crate::analysis::shell::syntax::is_name;

/// From zshparam(1) and the standard modules. Left out are those that the interpreter or the program table follows
/// (`PATH`, `HOME`, `IFS`, `CDPATH`), and those that only hold text for people (`PS1`, `prompt`, `LANG`, `HOST`).
const ZSH_RESERVED: &str = "_ ARGC ARGV0 BAUD DIRSTACKSIZE EGID EPOCH* ERRNO EUID FIGNORE FPATH FUNCNEST GID HIST* \
    KEYBOARD_HACK KEYTIMEOUT LINENO LISTMAX LOGCHECK MAILCHECK MAILPATH MATCH MBEGIN MEND MODULE_PATH NULLCMD OLDPWD \
    PERIOD PPID PROMPT4 PS4 PSVAR PWD READNULLCMD REPORTMEMORY REPORTTIME SAVEHIST SHLVL STTY TIMEFMT TMOUT TMPPREFIX \
    TMPSUFFIX TRY_BLOCK_* TTYIDLE UID USERNAME WATCH* ZFTP_* ZLE_* ZSH_* aliases argv builtins cdpath commands dirstack \
    dis_* epochtime errnos fignore fpath funcfiletrace funcsourcetrace funcstack functions functions_source functrace \
    galiases histchars history historywords jobdirs jobstates jobtexts keymaps langinfo mailpath manpath mapfile match \
    mbegin mend module_path modules nameddirs options parameters patchars path pipestatus psvar reswords saliases \
    signals sysparams termcap terminfo userdirs usergroups watch widgets zle_* zsh_* chpwd_functions periodic_functions \
    precmd_functions preexec_functions zshaddhistory_functions zshexit_functions";

/// From ksh(1) and mksh(1), with the same exceptions.
const KSH_RESERVED: &str = "_ BASHPID EPOCHREALTIME EXECSHELL FCEDIT FIGNORE FPATH HIST* JOBMAX KSH* LINENO MAILCHECK \
    MAILPATH OLDPWD PGRP PIPESTATUS PPID PS4 PWD SHLVL SH_OPTIONS TMOUT USER_ID";

/// zsh and ksh evaluate what is assigned to these as arithmetic, so only a number is safe.
const NUMERIC: &str = "COLUMNS LINES OPTIND RANDOM SECONDS";

impl Interpreter<'_> {
    /// Whether the current shell gives `name` a meaning that the interpreter does not follow.
    pub(crate) fn is_reserved(&self, name: &str) -> bool {
        match self.shell() {
            Shell::Bash | Shell::Bash3 | Shell::Dash => false,
            Shell::Zsh => !is_name(name) || is_listed(name, ZSH_RESERVED),
            Shell::Ksh => !is_name(name) || is_listed(name, KSH_RESERVED),
        }
    }

    /// Checks that the line may set, declare or unset `name`.
    pub(crate) fn check_variable(&mut self, name: &str) {
        if self.is_reserved(name) {
            self.differs(name, "this variable");
        }
    }

    /// Checks that the line may give `name` this value.
    pub(crate) fn check_assignment(&mut self, name: &str, value: &Value) {
        if !matches!(self.shell(), Shell::Zsh | Shell::Ksh) {
            return;
        }
        self.check_variable(name);
        // It is read-only in zsh.
        self.expansion.may_abort |= name == "status";
        // A variable that zsh's arithmetic creates is an integer from then on.
        let is_numeric = is_listed(name, NUMERIC) || self.set_by_arithmetic.contains(name);
        if is_numeric && !value.is_number() {
            self.differs(name, "text that is assigned to a numeric variable");
        }
    }
}

fn is_listed(name: &str, patterns: &str) -> bool {
    let matches = |it: &str| it == name || (it.ends_with('*') && wildcard::matches(it, name));
    patterns.split_ascii_whitespace().any(matches)
}
