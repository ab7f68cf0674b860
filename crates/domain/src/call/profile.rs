//! What the engine needs to know about a host, as plain data. The adapters supply one profile for each host.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};

use crate::shell::Shells;

/// The agent that makes a call. Two hosts are equal if they have the same name.
#[derive(Clone, Copy)]
pub enum Host {
    /// An agent that toolgate has a profile of.
    Known(&'static HostProfile),
    /// Any other agent. It has no files to protect and no permission system to defer to.
    Other,
}

/// The facts about one host.
///
/// There is no `Default`, so a new host does not compile until it has named its protected files and commands.
#[derive(Debug)]
pub struct HostProfile {
    /// Its name on the command line, in the log and in stored approvals.
    pub name: &'static str,
    /// Its name in a sentence.
    pub title: &'static str,
    /// Whether it has a permission system of its own, to which a call can be deferred.
    pub can_defer: bool,
    /// The shells that may run its command lines, when nothing is known of the user's settings.
    pub shells: Shells,
    /// The programs that its shell replaces, each with the one that runs instead, such as `("grep", "ugrep")`.
    pub replaced_programs: &'static [(&'static str, &'static str)],
    /// The names that start it in a shell: its program, and its package as `npx` takes it.
    pub programs: &'static [&'static str],
    /// Its folder of user settings, relative to the home folder, unless a variable moves it.
    pub user_folder: &'static str,
    /// The name of its folder of settings in a project.
    pub project_folder: &'static str,
    /// The files that decide whether and how it calls toolgate.
    pub protected_files: ProtectedFiles,
    /// The subcommands of its [`programs`](Self::programs) that change those files.
    pub protected_commands: &'static [ProtectedCommand],
    /// Entries of its user folder that its read tools may open although they are outside the project.
    pub readable_files: &'static [&'static str],
}

/// The files and folders of a host that an agent may change only after the user's yes.
#[derive(Debug)]
pub struct ProtectedFiles {
    /// Entries of its user folder and of its project folder. One that starts with `*` stands for every name with that ending.
    pub in_settings_folders: &'static [&'static str],
    /// Names that count in any folder, because an agent can be started anywhere.
    pub in_any_folder: &'static [&'static str],
    /// Files in the project root or above whose variables it takes for its own. A sandboxed command may not write them.
    pub loaded_at_start: &'static [&'static str],
    /// The absolute paths of its administrator's settings.
    pub system: &'static [&'static str],
}

/// A family of subcommands: any of the `groups`, followed by any of the `verbs`.
///
/// With the group `plugin` and the verbs `add` and `remove`, it stands for `plugin add …` and `plugin remove …`.
#[derive(Debug)]
pub struct ProtectedCommand {
    /// The first words after the program.
    pub groups: &'static [&'static str],
    /// The word after those. With none, the whole group is protected.
    pub verbs: &'static [&'static str],
}

static OTHER: HostProfile = HostProfile {
    name: "other",
    title: "another agent",
    can_defer: false,
    shells: Shells::SYSTEM_BASH,
    replaced_programs: &[],
    programs: &[],
    user_folder: "",
    project_folder: "",
    protected_files: ProtectedFiles { in_settings_folders: &[], in_any_folder: &[], loaded_at_start: &[], system: &[] },
    protected_commands: &[],
    readable_files: &[],
};

impl Host {
    /// All that is known about it.
    pub fn profile(self) -> &'static HostProfile {
        match self {
            Self::Known(profile) => profile,
            Self::Other => &OTHER,
        }
    }

    /// Its name on the command line and in the log.
    pub fn name(self) -> &'static str {
        self.profile().name
    }

    /// Its name in a sentence.
    pub fn title(self) -> &'static str {
        self.profile().title
    }

    /// Whether it has a permission system of its own, to which a call can be deferred.
    pub fn can_defer(self) -> bool {
        self.profile().can_defer
    }
}

impl HostProfile {
    /// The protected commands as `bash` patterns, such as `agent plugin add *`. Empty unless `program` starts this host.
    pub fn protected_patterns(&self, program: &str) -> Vec<String> {
        let mut patterns = Vec::new();
        let families = if self.programs.contains(&program) { self.protected_commands } else { &[] };
        for ProtectedCommand { groups, verbs } in families {
            for group in *groups {
                patterns.extend(verbs.is_empty().then(|| format!("{program} {group} *")));
                patterns.extend(verbs.iter().map(|verb| format!("{program} {group} {verb} *")));
            }
        }
        patterns
    }
}

impl PartialEq for Host {
    fn eq(&self, other: &Self) -> bool {
        self.name() == other.name()
    }
}

impl Eq for Host {}

impl PartialOrd for Host {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Host {
    fn cmp(&self, other: &Self) -> Ordering {
        self.name().cmp(other.name())
    }
}

impl Hash for Host {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name().hash(state);
    }
}

impl fmt::Debug for Host {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name())
    }
}
