//! git's configuration: the keys of `-c`, and the files that `git config` changes.

use toolgate_domain::Direction;
use toolgate_domain::shell::{ArgumentKind, Risk, RiskKind, Word};

use crate::analysis::programs::git_state::alias;
use crate::analysis::programs::parsed_args::ParsedArgs;
use crate::analysis::programs::path_resolution::PathResolution;
use crate::analysis::programs::table::{OptionEffect, Role};
use crate::analysis::programs::variables::{does_nothing, matches_any};
use crate::analysis::programs::words::{assignment, derived};
use crate::analysis::programs::{FileUse, Inner, Invocation, effects};

/// Keys that neither run a program nor name a file. git has hundreds of others, and gains more, so any other key
/// counts as one that can run a program.
const HARMLESS: &str = "color.* advice.* column.* i18n.* user.name user.email author.* committer.* core.quotepath \
    core.abbrev core.autocrlf core.eol core.safecrlf core.filemode core.ignorecase core.longpaths core.whitespace \
    core.commentchar core.precomposeunicode core.preloadindex core.untrackedcache init.defaultbranch diff.algorithm \
    diff.renames diff.renamelimit diff.noprefix diff.mnemonicprefix diff.context diff.colormoved* diff.relative \
    diff.ignoresubmodules diff.indentheuristic log.date log.decorate log.follow log.abbrevcommit log.mailmap \
    format.pretty pretty.* grep.linenumber grep.column grep.patterntype grep.extendedregexp status.* blame.date \
    branch.sort tag.sort merge.conflictstyle merge.ff merge.renamelimit pull.rebase pull.ff rebase.autostash \
    rebase.autosquash rerere.enabled gc.auto maintenance.auto protocol.version safe.directory";

/// Keys that are harmless when they switch something off.
const SWITCHES: &str = "*.gpgsign log.showsignature core.fsmonitor credential.helper diff.external pager.* core.pager \
    core.editor sequence.editor";

/// Keys whose value is a line of shell.
const RUNNING: &str = "core.pager pager.* core.editor sequence.editor core.sshcommand core.fsmonitor core.askpass \
    core.gitproxy core.alternaterefscommand diff.external diff.*.command diff.*.textconv filter.*.clean \
    filter.*.smudge filter.*.process merge.*.driver *tool.*.cmd gpg.program gpg.*.program interactive.difffilter \
    remote.*.uploadpack remote.*.receivepack uploadpack.packobjectshook trailer.*.cmd trailer.*.command";

/// Keys that can force a push, or make `git gc` drop what the reflog still holds.
const DISCARDING: &str = "remote.*.push remote.*.mirror gc.*expire*";

/// Adds what each `-c KEY=VALUE` before the subcommand does.
pub(super) fn add_settings(args: &ParsedArgs<'_>, invocation: &mut Invocation) {
    let is_global = |is_global: bool| is_global || args.after_subcommands == 0;
    for option in args.options.iter().filter(|option| is_global(option.is_global) && option.is("-c")) {
        let Some(setting) = option.value.as_deref() else { continue };
        let (key, value) = assignment(setting).unwrap_or((&setting.text, Word::known("true")));
        let key = key.to_ascii_lowercase();
        let is_known = setting.literal().is_some() || assignment(setting).is_some();
        let is_off = value.literal().is_some_and(|it| {
            does_nothing(it) && (it != "true" || !key.contains("sign") && !key.contains("fsmonitor"))
        });
        if is_known && (matches_any(&key, HARMLESS) || (is_off && matches_any(&key, SWITCHES))) {
            if let Some(at) = option.value_at.filter(|&at| invocation.kinds[at] == ArgumentKind::Global) {
                invocation.kinds[at - 1..=at].fill(ArgumentKind::HarmlessGlobal);
            }
            continue;
        }
        invocation.hijacked_by = Some(format!("-c {}", derived(setting, &key)));
        let is_alias = key.starts_with("alias.");
        if !is_known || (is_alias && value.literal().is_none()) {
            invocation.unknown = Some("a setting of git is not known".into());
        } else if is_alias {
            invocation.inner.push(alias(&value, &args.words[args.after_subcommands..]));
        } else if let Some(line) = value.text.strip_prefix('!') {
            invocation.inner.push(Inner::script(derived(&value, line)));
        } else if matches_any(&key, DISCARDING) && matches!(&*args.path, "git push" | "git gc") {
            invocation.risks.push(Risk::new(RiskKind::DiscardsWork, args.path.split(' ').chain([&*setting.text])));
        } else if matches_any(&key, RUNNING) {
            invocation.inner.push(Inner::script(value));
        }
    }
}

/// `git config`, with the file that it reads or changes.
pub(super) fn config(args: &ParsedArgs<'_>) -> Invocation {
    let mut invocation = effects::of(args);
    let first = args.operand_words().next().map(|word| word.text.as_str());
    let only_reads = args.option_with(OptionEffect::NoWrite).is_some() || matches!(first, Some("get" | "list"));
    let changes =
        args.option_with(OptionEffect::ExactApproval).is_some() || args.operands.len() > 1 || first == Some("edit");
    let role = match (changes || args.may_hide_option, only_reads) {
        (true, false) => Role::Write,
        // In older versions `--no-get` takes `--get` back.
        (true, true) if args.options.iter().any(|option| option.written.starts_with("--no")) => Role::Output,
        (true, true) if args.may_hide_option => Role::Output,
        _ => Role::Read,
    };
    if role == Role::Read {
        invocation.folder_use = Some(Direction::Read);
    }
    let file = |path: &str, resolution| FileUse::new(Word::known(path), role).with_resolution(resolution);
    invocation.files.extend(match args.value("--file") {
        Some(path) => Some(FileUse::new(path.clone(), role)),
        // Every git command reads these.
        None if role == Role::Read => None,
        None if args.has("--global") => Some(file(".gitconfig", PathResolution::FromHome)),
        None if args.has("--system") => Some(file("/etc/gitconfig", PathResolution::AsNamed)),
        // Such a key makes nothing run later, so this counts as any other change in git's folder.
        None if sets_harmless_key(args) => Some(file(".git/*", PathResolution::FromRepository)),
        None => Some(file(".git/config", PathResolution::FromRepository)),
    });
    invocation
}

/// Whether the command is a plain `git config [set] KEY VALUE` with a [`HARMLESS`] key.
fn sets_harmless_key(args: &ParsedArgs<'_>) -> bool {
    let operands: Vec<_> = args.operand_words().skip_while(|word| word.text == "set").collect();
    let is_harmless = |key: &Word| key.literal().is_some_and(|key| matches_any(&key.to_ascii_lowercase(), HARMLESS));
    args.knows_all_options()
        && args.own_options().all(|option| option.is("--local"))
        && matches!(operands[..], [key, _] if is_harmless(key))
}
