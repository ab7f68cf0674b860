//! Divides the files into a base and constraints. This is the one mechanism behind "can only tighten".
//!
//! A *stack* is a list of files in which later rules win. The *base* is the stack of the files that are trusted and
//! sound. A *constraint* is a stack that is evaluated by itself, and whose allows are thrown away. The answer is the
//! strictest of them all, so no constraint can loosen the base, and nothing in the base can loosen a constraint.
//!
//! With a global file G, an untrusted project file P and the administrator's file A, the base is `[G]` and the
//! constraints are `[G, P]` and `[A]`.

use std::sync::Arc;

use super::file::PolicyFile;
use super::file_set::PolicyFiles;
use crate::Layer;

/// Files, by their index in [`Stacks::files`], earliest first.
pub(super) type Stack = Vec<usize>;

#[derive(Debug)]
pub(super) struct Constraint {
    pub(super) stack: Stack,
    /// Whether it leaves the user's files out. It then says nothing where none of its own rules matches.
    pub(super) is_standalone: bool,
}

#[derive(Debug)]
pub(super) struct Stacks {
    pub(super) files: Vec<Arc<PolicyFile>>,
    pub(super) base: Stack,
    pub(super) constraints: Vec<Constraint>,
}

impl Stacks {
    pub(super) fn of(policy: &PolicyFiles) -> Self {
        let files: Vec<_> = policy.in_effect().chain(&policy.superseded).cloned().collect();
        let select = |keep: &dyn Fn(&PolicyFile) -> bool| -> Stack {
            (0..policy.files.len()).filter(|&index| keep(&files[index])).collect()
        };
        let sound = |stack: &Stack| -> Stack { stack.iter().copied().filter(|&index| !files[index].broken).collect() };
        let trusted = select(&|file| !file.layer().is_constraint() && policy.is_trusted(file));
        let base = sound(&trusted);

        // A broken file can only tighten, whatever stack it is in. So each is evaluated without and with such files.
        let mut constraints: Vec<Constraint> = Vec::new();
        let mut constrain = |stack: Stack, is_standalone: bool| {
            for stack in [sound(&stack), stack] {
                if !stack.is_empty() && stack != base && constraints.iter().all(|known| known.stack != stack) {
                    constraints.push(Constraint { stack, is_standalone });
                }
            }
        };
        constrain(select(&|file| !file.layer().is_constraint()), false);
        constrain(trusted.clone(), false);
        let superseded = files.len() - policy.superseded.len()..files.len();
        let as_trusted =
            |&index: &usize| superseded.clone().find(|&old| files[old].path() == files[index].path()).unwrap_or(index);
        constrain(trusted.iter().map(as_trusted).collect(), false);
        let mut group_start = policy.files.len();
        for group in policy.outer.iter().filter(|_| !policy.project_trusted) {
            let mut stack: Stack = trusted.iter().copied().chain(group_start..group_start + group.len()).collect();
            stack.sort_by_key(|&index| files[index].layer().precedence());
            constrain(stack, false);
            group_start += group.len();
        }
        constrain(select(&|file| file.layer() == Layer::Admin), true);
        select(&|file| file.layer() == Layer::Host).into_iter().for_each(|index| constrain(vec![index], true));
        Self { files, base, constraints }
    }
}
