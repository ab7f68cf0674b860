//! Which shell runs a command line.

use std::fmt;
use std::str::FromStr;

/// A shell that may run a command line. The same text can mean different things in each.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Shell {
    /// bash 4 or later.
    Bash,
    /// bash 3.2, which macOS ships.
    Bash3,
    /// zsh, with its default options.
    Zsh,
    /// dash 0.5.12, or another shell with only the syntax of POSIX.
    Dash,
    /// ksh93, mksh, or another shell of the Bourne family that has no variant of its own.
    Ksh,
}

impl Shell {
    /// Every shell.
    pub const ALL: [Self; 5] = [Self::Bash, Self::Bash3, Self::Zsh, Self::Dash, Self::Ksh];

    /// The name that `check --shell` takes.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Bash => "bash",
            Self::Bash3 => "bash3",
            Self::Zsh => "zsh",
            Self::Dash => "dash",
            Self::Ksh => "ksh",
        }
    }
}

impl fmt::Display for Shell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Self::Bash3 { "bash 3.2" } else { self.name() })
    }
}

/// The error for a name that is not a [`Shell`]'s.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("unknown shell `{0}`: expected bash, bash3, zsh, dash or ksh")]
pub struct UnknownShell(String);

impl FromStr for Shell {
    type Err = UnknownShell;

    fn from_str(name: &str) -> Result<Self, UnknownShell> {
        Self::ALL.into_iter().find(|shell| shell.name() == name).ok_or_else(|| UnknownShell(name.to_owned()))
    }
}

/// The shells that may run a line. It is allowed only if it is safe in every one of them.
///
/// ```
/// use toolgate_domain::shell::{Shell, Shells};
///
/// let candidates = Shells::of_program("/bin/zsh").unwrap().union(Shells::SYSTEM_BASH);
/// assert!(candidates.contains(Shell::Zsh) && !candidates.contains(Shell::Dash));
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Shells(u8);

impl Shells {
    /// What `bash` may be on this operating system. On macOS that includes 3.2.
    pub const SYSTEM_BASH: Self =
        if cfg!(target_os = "macos") { Self::of(&[Shell::Bash, Shell::Bash3]) } else { Self::of(&[Shell::Bash]) };
    /// What `sh` may be: dash on Debian and Alpine, and bash on most other systems.
    pub const SH: Self = Self::SYSTEM_BASH.union(Self::of(&[Shell::Dash]));

    /// The set of these shells.
    pub const fn of(shells: &[Shell]) -> Self {
        match shells {
            [] => Self(0),
            [first, rest @ ..] => Self(1 << *first as u8).union(Self::of(rest)),
        }
    }

    /// What the program with this name or path may be, such as the value of `$SHELL`. `None` if it is not a shell of the
    /// Bourne family.
    pub fn of_program(program: &str) -> Option<Self> {
        let name = program.rsplit('/').next().unwrap_or_default();
        Some(match name.trim_end_matches(|it: char| it.is_ascii_digit() || matches!(it, '.' | '-')) {
            "bash" | "rbash" => Self::SYSTEM_BASH,
            "sh" => Self::SH,
            "zsh" | "rzsh" => Shell::Zsh.into(),
            // BusyBox and the newest dash have some of bash's syntax.
            "dash" | "ash" => Self::of(&[Shell::Dash, Shell::Bash]),
            "ksh" | "rksh" | "mksh" | "lksh" | "oksh" | "pdksh" | "posh" | "yash" => Shell::Ksh.into(),
            _ => return None,
        })
    }

    /// The shells that are in either set.
    #[must_use]
    pub const fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// Whether `shell` is one of them.
    pub const fn contains(self, shell: Shell) -> bool {
        self.0 & (1 << shell as u8) != 0
    }

    /// Each shell in the set.
    pub fn iter(self) -> impl Iterator<Item = Shell> {
        Shell::ALL.into_iter().filter(move |shell| self.contains(*shell))
    }
}

impl Default for Shells {
    fn default() -> Self {
        Self::SYSTEM_BASH
    }
}

impl From<Shell> for Shells {
    fn from(shell: Shell) -> Self {
        Self::of(&[shell])
    }
}

impl fmt::Debug for Shells {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.iter()).finish()
    }
}
