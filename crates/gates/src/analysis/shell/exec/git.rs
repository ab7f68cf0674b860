//! Gives git's commands the state of their repository, and tracks the branch that a line switches to.

use std::path::Path;
use std::rc::Rc;

use super::commands::Call;
use super::files::absolute;
use crate::analysis::programs::{GitQuery, GitView, Invocation, Output};
use crate::analysis::shell::expand::globs::DISK_STEPS;
use crate::analysis::shell::interpreter::Interpreter;
use crate::analysis::shell::state::{AbstractState, Status};

/// About how many of git's files one command reads.
const GIT_FILES: usize = 20;

impl Interpreter<'_> {
    /// Fills in the parts of `invocation` that depend on git's state.
    pub(crate) fn consult_git(&mut self, call: Call<'_>, invocation: &mut Invocation, state: &AbstractState) {
        let prints_fact = matches!(invocation.output, Output::Git(_) | Output::NamesFromTop(_));
        if (invocation.git_queries.is_empty() && !prints_fact) || !self.budget.spend(GIT_FILES * DISK_STEPS) {
            return;
        }
        let start = state.env.folder.clone();
        let folder =
            invocation.enters.iter().fold(start, |from, to| Some(absolute(to.literal()?, &from)?.to_str()?.into()));
        // A setting or a variable such as `GIT_DIR` can point git at another repository.
        let is_redirected = invocation.hijacked_by.is_some()
            || invocation.git_queries.contains(&GitQuery::OtherRepository)
            || self.hijacking_variable(&call.name.text, state).is_some();
        let folder = folder.as_deref().filter(|_| !is_redirected).map(Path::new);
        let view = GitView::new(self.context.disk, folder, &mut self.changes.git, state.env.git_branch.as_deref());
        self.changes.is_switching_branch = view.answer(invocation);
    }

    /// The states after a program has run. In `git switch topic && git push`, the push knows its branch. After `;` it
    /// does not, because the switch may have failed.
    pub(crate) fn after_program(&mut self, state: AbstractState) -> Vec<AbstractState> {
        if !std::mem::take(&mut self.changes.is_switching_branch) {
            return vec![state.with_status(Status::Either)];
        }
        let mut switched = state.clone();
        Rc::make_mut(&mut switched.env).git_branch = self.changes.git.last_switch.clone().map(Rc::new);
        vec![switched.with_status(Status::Success), state.with_status(Status::Failure)]
    }
}
