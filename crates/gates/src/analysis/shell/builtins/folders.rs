//! `cd`, and the stack of `pushd` and `popd`.

use std::path::Path;
use std::rc::Rc;

use toolgate_domain::normalise;
use toolgate_domain::shell::Word;

use super::{Flags, either};
use crate::analysis::shell::commands::Call;
use crate::analysis::shell::files::absolute;
use crate::analysis::shell::globs::DISK_STEPS;
use crate::analysis::shell::interpreter::Interpreter;
use crate::analysis::shell::world::{AbstractState, Folder, Status, Value};

impl Interpreter<'_> {
    pub(super) fn cd(&mut self, call: Call<'_>, world: AbstractState) -> Vec<AbstractState> {
        let flags = Flags::read(call.arguments(), "");
        let variable =
            |name| Some(self.value(name, &world)).filter(|it| *it != Value::Unset).unwrap_or_default().word();
        let target = match flags.operands {
            _ if !flags.has_only("LPe") || (flags.has('L') && flags.has('P')) => Value::Unknown.word(),
            [] => variable("HOME"),
            [back] if back.text == "-" => variable("OLDPWD"),
            [target] => Rc::new(target.clone()),
            // Bash refuses these, and other shells take the first.
            _ => Value::Unknown.word(),
        };
        let is_physical = flags.has('P') || (world.shell.setup.options.physical && !flags.has('L'));
        self.change_folder(&target, is_physical, world)
    }

    pub(super) fn folder_stack(&mut self, call: Call<'_>, mut world: AbstractState) -> Vec<AbstractState> {
        let (here, is_physical) = (world.shell.folder.clone(), world.shell.setup.options.physical);
        let as_word = |folder: &Folder| folder.as_deref().map_or(Value::Unknown, Value::known).word();
        let (target, pops, pushes) = match (call.name.text.as_str(), call.arguments(), world.shell.pushed.last()) {
            ("dirs", [], _) => return either(world),
            ("pushd", [target], _) if !target.text.starts_with(['+', '-']) => (Rc::new(target.clone()), false, true),
            (name, [], Some(top)) if !world.shell.variables.contains_key("DIRSTACK") => {
                (as_word(top), top.is_some(), name == "pushd")
            }
            // An earlier line may have pushed a folder.
            (name, ..) => {
                world.shell_mut().pushed = vec![None];
                if name == "dirs" {
                    return either(world);
                }
                (as_word(&None), false, false)
            }
        };
        let mut worlds = self.change_folder(&target, is_physical, world);
        for world in worlds.iter_mut().filter(|world| world.status == Status::Success) {
            let pushed = &mut world.shell_mut().pushed;
            pushed.truncate(pushed.len() - usize::from(pops));
            pushed.extend(pushes.then(|| here.clone()));
        }
        worlds
    }

    /// Only a change into a folder that exists is sure to succeed.
    fn change_folder(&mut self, target: &Word, is_physical: bool, world: AbstractState) -> Vec<AbstractState> {
        let mut worlds = Vec::new();
        let (folders, is_sure) = self.destinations(target, is_physical, &world).unwrap_or((vec![None], false));
        for folder in folders {
            let mut after = world.clone().with_status(Status::Success);
            self.store("OLDPWD", self.value("PWD", &world), &mut after);
            after.shell_mut().variables.remove("PWD");
            after.shell_mut().folder = folder;
            worlds.push(after);
        }
        worlds.extend((!is_sure).then(|| world.with_status(Status::Failure)));
        worlds
    }

    fn destinations(&mut self, target: &Word, is_physical: bool, world: &AbstractState) -> Option<(Vec<Folder>, bool)> {
        let target = target.literal()?;
        let is_searched = !matches!(target.split('/').next(), Some("" | "." | ".."));
        let has_search_path = world.shell.tampered
            || world.shell.variables.get("CDPATH").is_some_and(|it| !it.value.word().text.is_empty());
        (!(is_searched && has_search_path)).then_some(())?;
        let named = absolute(target, &world.shell.folder)?;
        self.budget.spend(DISK_STEPS + named.as_os_str().len() / 4).then_some(())?;
        (!self.passes_new_link(&named.join("_"))).then_some(())?;
        let disk = self.surroundings.disk;
        // Bash takes `..` against the name before it, and follows links first only if that leads nowhere.
        let logical = normalise(&named);
        let is_real =
            |above: &Path| !above.ends_with("..") || above.parent().is_some_and(|it| disk.is_folder(&normalise(it)));
        let is_logical = !is_physical && disk.is_folder(&logical) && named.ancestors().all(is_real);
        let mut folders = vec![if is_logical { logical.clone() } else { disk.resolve(&named).ok()? }];
        let is_there = is_logical || disk.is_folder(&named);
        // The line itself may make the folder.
        if !is_there && !is_physical && folders[0] != logical {
            folders.push(logical);
        }
        let is_sure = is_there && !self.may_be_removed(&folders[0]);
        Some((folders.iter().map(|folder| folder.to_str().map(Rc::from)).collect(), is_sure))
    }
}
