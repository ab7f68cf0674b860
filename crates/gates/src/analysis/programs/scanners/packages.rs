//! Package managers and the runners that fetch a tool by its package's name.

use toolgate_domain::shell::Word;

use crate::analysis::programs::parsed_args::ParsedArgs;
use crate::analysis::programs::table::{self, Property};
use crate::analysis::programs::words::derived;
use crate::analysis::programs::{Inner, Invocation, Runs, effects};

/// The commands of npm that change something. npm accepts any unambiguous abbreviation of one.
const NPM_COMMANDS: &str = "access adduser cache config dedupe deprecate dist-tag exec explore init install link login \
    logout owner pack prune publish rebuild restart run-script token uninstall unpublish update version";

/// The settings of npm and pnpm that name a program, or a file that can.
const RUNNING_SETTINGS: [&str; 8] =
    ["script-shell", "shell", "node-options", "userconfig", "globalconfig", "git", "pnpmfile", "global-pnpmfile"];

/// `npx rimraf@5` and `uvx ruff==0.5` run `rimraf` and `ruff`.
pub(super) fn runner(args: &mut ParsedArgs<'_>) -> Invocation {
    let mut invocation = effects::of(args);
    let Some(start) = args.command else { return invocation };
    for inner in &mut invocation.inner {
        if let Runs::Words(words) = &mut inner.runs
            && let Some(package) = words.first_mut()
            && let Some((end, _)) = package.text.char_indices().skip(1).find(|(_, it)| "@=<>[".contains(*it))
            && !package.text.starts_with(['/', '.'])
        {
            *package = derived(package, &package.text[..end]);
            invocation.respellings.push([&[Word::known(args.program)], &args.words[..start], words].concat());
        }
    }
    // The package `@railway/cli` holds the program `railway`.
    let package = args.words.get(start).and_then(|word| word.text.strip_prefix('@')?.split('@').next());
    if let Some(program) = package.and_then(|name| name.strip_suffix("/cli")) {
        invocation.inner.push(Inner { in_runner: true, ..also(&[program], &args.words[start + 1..]) });
    }
    invocation
}

pub(super) fn npm(args: &mut ParsedArgs<'_>) -> Invocation {
    let mut invocation = with_settings(args);
    if let Some(at) = unlisted_subcommand(args) {
        let typed = args.words[at].text.as_str();
        let mut commands = NPM_COMMANDS.split(' ').filter(|command| command.starts_with(typed));
        if let (Some(command), None) = (commands.next().filter(|command| *command != typed), commands.next()) {
            invocation.inner.push(also(&["npm", command], &args.words[at + 1..]));
        }
    }
    invocation
}

/// To pnpm, yarn and bun, a word that is none of their commands is a script of the project, or else a program.
pub(super) fn scripts(args: &mut ParsedArgs<'_>) -> Invocation {
    if args.options.iter().any(|option| option.is("--shell-mode")) {
        args.entry = args.entry.with(Property::JoinsCommand);
    }
    let mut invocation = with_settings(args);
    if let Some(at) = unlisted_subcommand(args) {
        invocation.inner.push(also(&[args.program, "run"], &args.words[at..]));
        // The others' `run` tries a program itself.
        let program = || Inner { in_runner: true, ..Inner::new(Runs::Words(args.words[at..].to_vec())) };
        invocation.inner.extend((args.program == "pnpm").then(program));
    }
    invocation
}

/// What follows the workspace is another command of yarn.
pub(super) fn yarn_workspace(args: &mut ParsedArgs<'_>) -> Invocation {
    let mut invocation = effects::of(args);
    for inner in &mut invocation.inner {
        if let Runs::Words(words) = &mut inner.runs {
            words.insert(0, Word::known("yarn"));
        }
    }
    invocation
}

/// A setting is an option with any number of hyphens, and may be abbreviated.
fn with_settings(args: &mut ParsedArgs<'_>) -> Invocation {
    let mut invocation = runner(args);
    let runs = |name: &str| {
        let name =
            name.trim_start_matches('-').trim_start_matches("config.").to_ascii_lowercase().replace(['-', '_'], "");
        let is_start = |setting: String| setting == name || (name.len() > 2 && setting.starts_with(&name));
        name != "global" && RUNNING_SETTINGS.iter().map(|setting| setting.replace('-', "")).any(is_start)
    };
    let own = args.words[..args.command.unwrap_or(args.words.len())].iter().map(|word| word.text.as_str());
    let options = own.take_while(|text| *text != "--").filter(|text| text.starts_with('-'));
    let mut names = options.filter_map(|option| option.split('=').next());
    invocation.hijacked_by = invocation.hijacked_by.or_else(|| names.find(|name| runs(name)).map(str::to_owned));
    invocation
}

/// The index of the first subcommand, if the table has no entry for it.
fn unlisted_subcommand(args: &ParsedArgs<'_>) -> Option<usize> {
    let at = args.after_subcommands.checked_sub(1)?;
    (args.path.matches(' ').count() == 1 && table::find(&args.path).is_none()).then_some(at)
}

/// Another spelling of the command, for restrictions to see.
fn also(start: &[&str], rest: &[Word]) -> Inner {
    Inner::meant(start.iter().copied().map(Word::known).chain(rest.iter().cloned()).collect())
}

/// A toolchain may be a folder, whose programs then run.
pub(super) fn cargo(args: &mut ParsedArgs<'_>) -> Invocation {
    // `--check` may also follow `--`.
    if args.path == "cargo fmt" && args.words.iter().all(|word| word.text != "--check") {
        args.entry = args.entry.with(Property::WritesCwd);
    }
    let mut invocation = effects::of(args);
    let toolchain = args.words.first().filter(|word| word.text.starts_with('+'));
    let folder = toolchain.filter(|word| word.literal().is_none_or(|name| name.contains('/')));
    invocation.hijacked_by = invocation.hijacked_by.or(folder.map(Word::to_string));
    invocation
}

/// The linker's flags can name an external linker or archiver.
pub(super) fn go(args: &mut ParsedArgs<'_>) -> Invocation {
    let mut invocation = effects::of(args);
    if args.values("-ldflags").any(|flags| flags.text.contains("-ext")) {
        invocation.hijacked_by = Some("-ldflags".to_owned());
    }
    invocation
}
