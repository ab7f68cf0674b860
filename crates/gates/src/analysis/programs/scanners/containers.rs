//! Containers and clouds: the files of this machine that they are handed, and the commands that run there.

use toolgate_domain::Tree;
use toolgate_domain::shell::{Uncertainty, Word};
use toolgate_domain::wildcard::HOLE;

use super::remote::{expanding_home, remote_command};
use super::tasks::take_command;
use crate::analysis::programs::parsed_args::ParsedArgs;
use crate::analysis::programs::table::{self, Role};
use crate::analysis::programs::words::derived;
use crate::analysis::programs::{FileUse, Inner, Invocation, Runs, effects};

/// `docker run` and `docker exec`. A mounted folder is a tree that the container reads, and may change.
pub(super) fn container(args: &mut ParsedArgs<'_>) -> Invocation {
    let mut invocation = running_remotely(args);
    if let Some(program) = args.value("--entrypoint").filter(|program| !program.text.is_empty()) {
        let arguments = args.command.map_or(&[][..], |start| &args.words[start..]);
        invocation
            .inner
            .push(remote_command(Runs::Words(std::iter::once(program).chain(arguments).cloned().collect())));
    }
    invocation.inner.extend(image_command(args));
    let mut mount = |source: Word, is_read_only: bool| {
        let role = if is_read_only { Role::Read } else { Role::Edit };
        invocation.files.push(FileUse { tree: Some(Tree::default()), ..FileUse::new(source, role) });
    };
    for volume in args.values("-v").chain(args.values("--device")) {
        let mut parts = volume.text.split(':');
        // Any other source is the name of a volume.
        if let Some(source) = parts.next().filter(|source| source.starts_with(['/', '.', HOLE]))
            && (volume.text.contains([':', HOLE]) || source.starts_with("/dev/"))
        {
            mount(derived(volume, source), parts.nth(1).is_some_and(|modes| modes.split(',').any(|it| it == "ro")));
        }
    }
    for settings in args.values("--mount") {
        let is_read_only =
            settings.text.split(',').any(|it| matches!(it, "ro" | "readonly" | "ro=true" | "readonly=true"));
        let is_volume = |source: &Word| !settings.text.contains("bind") && !source.text.contains(['/', HOLE]);
        sources(settings).filter(|source| !is_volume(source)).for_each(|source| mount(source, is_read_only));
    }
    invocation
}

/// A tool's image starts that tool, as in `docker run hashicorp/terraform destroy`.
fn image_command(args: &ParsedArgs<'_>) -> Option<Inner> {
    let image = args.operand_words().next().filter(|_| args.path.ends_with(" run") && !args.has("--entrypoint"))?;
    let name = image.literal()?.rsplit('/').next()?.split([':', '@']).next()?;
    let name = [name, name.trim_end_matches("-cli")].into_iter().find(|it| table::risky_forms(it).next().is_some())?;
    Some(remote_command(Runs::Words([&[Word::known(name)], &args.words[args.command?..]].concat())))
}

/// The paths in a list such as `type=bind,src=PATH`.
fn sources(settings: &Word) -> impl Iterator<Item = Word> {
    let is_odd = settings.text.contains('"') || settings.uncertainty > Uncertainty::Number;
    let pairs = settings.text.split(',').filter_map(|setting| setting.split_once('='));
    let is_source =
        |key: &str| ["src", "source", "volume-opt"].iter().any(|name| key.trim().eq_ignore_ascii_case(name));
    let paths = pairs.filter(move |(key, _)| is_source(key)).map(|(_, path)| path.trim_start_matches("device="));
    paths.map(|path| derived(settings, path)).chain(is_odd.then(|| Word::unknown(Uncertainty::Text)))
}

pub(super) fn image_build(args: &mut ParsedArgs<'_>) -> Invocation {
    let mut invocation = effects::of(args);
    let keys = args.values("--ssh").filter_map(|it| Some(derived(it, it.text.split_once('=')?.1)));
    let secrets = args.values("--secret").flat_map(sources).chain(keys);
    invocation.files.extend(secrets.map(|path| FileUse::new(path, Role::Load)));
    invocation
}

/// `kubectl exec POD -- COMMAND`.
pub(super) fn pod(args: &mut ParsedArgs<'_>) -> Invocation {
    take_command(args, 1);
    running_remotely(args)
}

fn running_remotely(args: &ParsedArgs<'_>) -> Invocation {
    let mut invocation = effects::of(args);
    invocation.inner.iter_mut().for_each(|inner| inner.remote = true);
    invocation
}

/// `-f` takes a list of files, folders and URLs, and `--from-file` a list of `[KEY=]PATH`.
pub(super) fn kubectl(args: &mut ParsedArgs<'_>) -> Invocation {
    let mut invocation = effects::of(args);
    invocation.respellings.extend(other_resource_names(args));
    for list in args.values("-f") {
        let paths = list.text.split(',').filter(|path| *path != "-" && !path.contains("://"));
        invocation.files.extend(paths.map(|path| FileUse::new(derived(list, path), Role::Read)));
    }
    let role =
        if args.operand_words().next().is_some_and(|kind| kind.text == "secret") { Role::Load } else { Role::Read };
    for list in args.values("--from-file") {
        let paths = list.text.split(',').map(|item| derived(list, item.split_once('=').map_or(item, |(_, path)| path)));
        let mut tree = Tree::default();
        tree.walk.max_depth = Some(1);
        invocation.files.extend(paths.map(|path| FileUse { tree: Some(tree.clone()), ..FileUse::new(path, role) }));
    }
    invocation
}

/// kubectl's short names for the kinds of resource that hold data or secrets, each with its singular.
const SHORT_NAMES: [(&str, &str); 9] = [
    ("cm", "configmap"),
    ("deploy", "deployment"),
    ("ds", "daemonset"),
    ("ns", "namespace"),
    ("po", "pod"),
    ("pv", "persistentvolume"),
    ("pvc", "persistentvolumeclaim"),
    ("sts", "statefulset"),
    ("svc", "service"),
];

/// The command under each name of its kinds of resource, so that `get secret *` reaches `get pods,secrets` and
/// `get secret/db`.
fn other_resource_names(args: &ParsedArgs<'_>) -> Vec<Vec<Word>> {
    let first = args.operands.first().filter(|_| !matches!(&*args.path, "kubectl apply" | "kubectl create"));
    let Some((at, text)) = first.and_then(|it| Some((it.at, args.words[it.at].literal()?))) else { return Vec::new() };
    let (kinds, name) = text.split_once('/').map_or((text, None), |(kind, name)| (kind, Some(name)));
    let mut spellings = Vec::new();
    for kind in kinds.to_lowercase().split(',').take(8).filter_map(|kind| kind.split('.').next()) {
        let singular = kind.strip_suffix('s').filter(|it| !it.ends_with('s')).unwrap_or(kind);
        let known = SHORT_NAMES.iter().find(|(short, long)| *short == kind || *long == singular);
        let singular = known.map_or(singular, |(_, long)| long);
        let names = [singular.to_owned(), format!("{singular}s")].into_iter().chain(known.map(|it| it.0.to_owned()));
        for kind in names.filter(|kind| kind != text) {
            let resource = [args.program, &kind].into_iter().chain(name).map(Word::known).collect::<Vec<_>>();
            spellings.push([&resource[..1], &args.words[..at], &resource[1..], &args.words[at + 1..]].concat());
        }
    }
    spellings
}

/// `terraform apply -destroy` is `terraform destroy`.
pub(super) fn terraform(args: &mut ParsedArgs<'_>) -> Invocation {
    let mut invocation = effects::of(args);
    if args.has("-destroy") && args.path.ends_with(" apply") {
        let start = [args.program, "destroy"].map(Word::known);
        invocation.respellings.push([&start, &args.words[args.after_subcommands..]].concat());
    }
    invocation
}

/// Any value may be loaded from `file://PATH` or `fileb://PATH`.
pub(super) fn aws(args: &mut ParsedArgs<'_>) -> Invocation {
    let mut invocation = effects::of(args);
    for word in args.words {
        if let Some((_, path)) = word.text.split_once("file://").or_else(|| word.text.split_once("fileb://")) {
            invocation.files.push(expanding_home(FileUse::new(derived(word, path), Role::Read)));
        }
    }
    invocation
}
