//! Programs that put files elsewhere: the last operand is the new name, or a folder that the files go into.

use toolgate_domain::shell::{Uncertainty, Word};
use toolgate_domain::{Direction, Tree, WalkOptions};

use crate::analysis::programs::parsed_args::ParsedArgs;
use crate::analysis::programs::path_resolution::PathResolution;
use crate::analysis::programs::table::Role;
use crate::analysis::programs::words::{assignment, below, joined, last_name, splits};
use crate::analysis::programs::{FileUse, Invocation, effects};
use crate::analysis::usage::Usage;

pub(super) fn cp(args: &mut ParsedArgs<'_>) -> Invocation {
    if args.program == "install" && args.has("-d") {
        args.set_roles(Role::Write);
        return effects::of(args);
    }
    let follows = args.has("-L") || !args.knows_all_options();
    let walk = WalkOptions { follow_links: follows, ..WalkOptions::default() };
    let tree = args.is_recursive().then(|| Tree { walk, opens_links: follows, ..Tree::default() });
    // A link gives the file another name, under which the same line may change it.
    let role = if args.has_any(&["--link", "--symbolic-link"]) { Role::Edit } else { Role::Read };
    transfer(args, role, tree)
}

pub(super) fn mv(args: &mut ParsedArgs<'_>) -> Invocation {
    let mut invocation = transfer(args, Role::Remove, Some(Tree::default()));
    // What is moved can be read under its new name.
    let moved = invocation.files.iter().filter(|file| file.usage == Usage::Remove);
    let read: Vec<_> =
        moved.map(|it| FileUse { usage: Usage::Content(Direction::Read), argument: None, ..it.clone() }).collect();
    invocation.files.extend(read);
    invocation
}

pub(super) fn ln(args: &mut ParsedArgs<'_>) -> Invocation {
    let link = match args.value("-t") {
        Some(folder) => Some(joined([folder, &Word::known("")], "/")),
        None => args.operand_words().skip(1).next_back().cloned(),
    };
    let mut invocation = transfer(args, Role::Edit, None);
    if let Some(link) = link.filter(|link| args.has("-s") && !args.has("-r") && link.literal().is_some()) {
        let targets = invocation.files.iter_mut().filter(|file| file.usage == Usage::Content(Direction::Both));
        targets.for_each(|file| file.resolution = PathResolution::FromLink(link.clone()));
    }
    invocation
}

/// Uses each source in the role `from`, and writes its destination.
fn transfer(args: &mut ParsedArgs<'_>, from: Role, tree: Option<Tree>) -> Invocation {
    let words = args.words;
    let target = match (args.value("-t"), args.operands.len()) {
        (Some(folder), _) => (folder.clone(), None),
        (None, 0 | 1) => (Word::known("."), None),
        (None, count) => (words[args.operands[count - 1].at].clone(), Some(args.operands[count - 1].at)),
    };
    args.set_roles(from);
    args.operands.retain(|operand| Some(operand.at) != target.1);
    let mut invocation = effects::with_trees(args, |_| tree.clone());
    let landed = tree.is_some().then(Tree::default);
    let (target, at) = target;
    let place = |path: Word| FileUse { tree: landed.clone(), ..FileUse::new(path, Role::Write).at(at) };
    if words.iter().any(splits) {
        invocation.files.push(place(Word::unknown(Uncertainty::Text)).at(None));
    }
    let may_replace = args.has_any(&["--no-target-directory", "--no-dereference"]) && args.program == "ln"
        || args.has("--no-target-directory")
        || !args.knows_all_options();
    for source in args.operand_words() {
        let name = source.literal().and_then(last_name).filter(|_| !args.has("--no-target-directory"));
        if args.has("--parents") {
            invocation.files.push(place(below(&target, &joined([&Word::known("."), source], "/"))));
        } else if let Some(name) = name {
            invocation.files.push(place(target.clone()).with_resolution(PathResolution::Into(name.to_owned())));
        }
        // BSD's cp copies what is in `folder/`, and not the folder.
        if name.is_none() || may_replace || (args.program == "cp" && source.text.ends_with('/')) {
            invocation.files.push(place(target.clone()));
        }
    }
    invocation.files.dedup();
    invocation
}

pub(super) fn dd(args: &mut ParsedArgs<'_>) -> Invocation {
    let mut invocation = effects::of(args);
    for word in args.operand_words() {
        match assignment(word).filter(|_| !splits(word)) {
            Some(("if", path)) => invocation.files.push(FileUse::new(path, Role::Read)),
            Some(("of", path)) => invocation.files.push(FileUse::new(path, Role::Write)),
            None if word.literal().is_none() => invocation.files.push(FileUse::unknown(Role::Edit)),
            _ => {}
        }
    }
    invocation
}
