//! `cd`, and the stack of `pushd` and `popd`.

use std::path::Path;
use std::rc::Rc;

use toolgate_domain::normalise;
use toolgate_domain::shell::Word;

use super::{Flags, either};
use crate::analysis::shell::exec::commands::Call;
use crate::analysis::shell::exec::files::absolute;
use crate::analysis::shell::expand::globs::DISK_STEPS;
use crate::analysis::shell::interpreter::Interpreter;
use crate::analysis::shell::state::{AbstractState, Folder, Status, Value};

impl Interpreter<'_> {
    pub(super) fn cd(&mut self, call: Call<'_>, state: AbstractState) -> Vec<AbstractState> {
        let flags = Flags::read(call.arguments(), "");
        let variable =
            |name| Some(self.value(name, &state)).filter(|it| *it != Value::Unset).unwrap_or_default().word();
        let target = match flags.operands {
            _ if !flags.has_only("LPe") || (flags.has('L') && flags.has('P')) => Value::Unknown.word(),
            [] => variable("HOME"),
            [back] if back.text == "-" => variable("OLDPWD"),
            [target] => Rc::new(target.clone()),
            // Bash refuses these, and other shells take the first.
            _ => Value::Unknown.word(),
        };
        let is_physical = flags.has('P') || (state.env.setup.options.physical && !flags.has('L'));
        self.change_folder(&target, is_physical, state)
    }

    pub(super) fn folder_stack(&mut self, call: Call<'_>, mut state: AbstractState) -> Vec<AbstractState> {
        let (here, is_physical) = (state.env.folder.clone(), state.env.setup.options.physical);
        let as_word = |folder: &Folder| folder.as_deref().map_or(Value::Unknown, Value::known).word();
        let (target, pops, pushes) = match (call.name.text.as_str(), call.arguments(), state.env.pushed.last()) {
            ("dirs", [], _) => return either(state),
            ("pushd", [target], _) if !target.text.starts_with(['+', '-']) => (Rc::new(target.clone()), false, true),
            (name, [], Some(top)) if !state.env.variables.contains_key("DIRSTACK") => {
                (as_word(top), top.is_some(), name == "pushd")
            }
            // An earlier line may have pushed a folder.
            (name, ..) => {
                state.env_mut().pushed = vec![None];
                if name == "dirs" {
                    return either(state);
                }
                (as_word(&None), false, false)
            }
        };
        let mut states = self.change_folder(&target, is_physical, state);
        for state in states.iter_mut().filter(|state| state.status == Status::Success) {
            let pushed = &mut state.env_mut().pushed;
            pushed.truncate(pushed.len() - usize::from(pops));
            pushed.extend(pushes.then(|| here.clone()));
        }
        states
    }

    /// Only a change into a folder that exists is sure to succeed.
    fn change_folder(&mut self, target: &Word, is_physical: bool, state: AbstractState) -> Vec<AbstractState> {
        let mut states = Vec::new();
        let (folders, is_sure) = self.destinations(target, is_physical, &state).unwrap_or((vec![None], false));
        for folder in folders {
            let mut after = state.clone().with_status(Status::Success);
            self.store("OLDPWD", self.value("PWD", &state), &mut after);
            after.env_mut().variables.remove("PWD");
            after.env_mut().folder = folder;
            states.push(after);
        }
        states.extend((!is_sure).then(|| state.with_status(Status::Failure)));
        states
    }

    fn destinations(&mut self, target: &Word, is_physical: bool, state: &AbstractState) -> Option<(Vec<Folder>, bool)> {
        let target = target.literal()?;
        let is_searched = !matches!(target.split('/').next(), Some("" | "." | ".."));
        let has_search_path = state.env.has_unknown_assignment
            || state.env.variables.get("CDPATH").is_some_and(|it| !it.value.word().text.is_empty());
        (!(is_searched && has_search_path)).then_some(())?;
        let named = absolute(target, &state.env.folder)?;
        self.budget.spend(DISK_STEPS + named.as_os_str().len() / 4).then_some(())?;
        (!self.passes_new_link(&named.join("_"))).then_some(())?;
        let disk = self.context.disk;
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
