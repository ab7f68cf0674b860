//! The commands that cannot work in the sandbox, because they need the user's credentials, a daemon or root.
//!
//! They are matched as a policy's restrictions are, so other spellings and global options make no difference.

use toolgate_domain::shell::{RuleRequirement, ShellCommand};
use toolgate_domain::{Settings, restriction_matches};

/// Programs that never work in the sandbox.
const PROGRAMS: &str = "\
    sudo doas su pkexec run0 mount umount crontab systemctl journalctl service launchctl apt apt-get dnf yum zypper \
    pacman apk snap flatpak brew \
    docker docker-compose podman podman-compose nerdctl kubectl oc kind minikube k3d vagrant \
    ssh scp sftp ssh-add ssh-copy-id mosh gh glab hub \
    aws gcloud gsutil bq az doctl heroku fly flyctl vercel netlify railway pulumi vault op \
    open xdg-open osascript";

/// Programs that work in the sandbox except with certain arguments, each with the patterns of those arguments.
const USES: &[(&str, &[&str])] = &[
    (
        "git",
        &[
            "push *",
            "pull *",
            "fetch *",
            "ls-remote *",
            "clone *@*:*",
            "remote update *",
            "remote prune *",
            "send-email *",
        ],
    ),
    ("npm", &["publish *", "unpublish *", "deprecate *", "login *", "whoami *"]),
    ("pnpm", &["publish *", "login *"]),
    ("yarn", &["publish *", "npm publish *", "login *"]),
    ("cargo", &["publish *", "yank *", "login *", "owner *"]),
    ("gem", &["push *", "yank *"]),
    ("twine", &["upload *"]),
    ("uv", &["publish *"]),
    ("poetry", &["publish *"]),
    ("helm", &["install *", "upgrade *", "uninstall *", "rollback *", "list *", "status *", "get *", "history *"]),
    ("terraform", &["plan *", "apply *", "destroy *", "import *", "state *", "output *"]),
    ("tofu", &["plan *", "apply *", "destroy *", "import *", "state *", "output *"]),
    ("wrangler", &["deploy *", "publish *", "secret *", "login *"]),
    ("rsync", &["*:*"]),
];

/// Whether `command` must run outside: the list above, with the user's `sandbox.outside` and without `sandbox.inside`.
pub(super) fn lists(command: &ShellCommand, settings: &Settings) -> bool {
    let is_in = |patterns: &[String]| patterns.iter().any(|pattern| restriction_matches(pattern, command));
    (is_built_in(command) || is_in(&settings.sandbox_outside)) && !is_in(&settings.sandbox_inside)
}

fn is_built_in(command: &ShellCommand) -> bool {
    let name = command.base_name();
    if matches!(&command.arguments[..], [only] if matches!(only.word.literal(), Some("--version" | "--help"))) {
        return false;
    }
    let uses = USES.iter().filter(|(program, _)| *program == name).flat_map(|(_, uses)| *uses);
    command.requirement == RuleRequirement::Privileged
        || PROGRAMS.split(' ').any(|program| program == name)
        || uses.into_iter().any(|rest| restriction_matches(&format!("{name} {rest}"), command))
}
