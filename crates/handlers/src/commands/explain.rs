//! `toolgate check`: the verdict on one call, and the smallest change to the policy that would allow it.

use std::path::Path;
use std::sync::Arc;

use toolgate_domain::{
    Breadth, CallFacts, CheckCall, GateError, Places, PolicyFiles, ProgramCatalog, Remedy, ToolCall, Verdict,
};

use super::remedy::RemedySearch;

/// Explains calls under one policy.
pub struct Explainer<'a> {
    /// The files in force.
    pub files: PolicyFiles,
    /// Makes a checker for those files, or for an edited copy of them.
    pub checker_for: &'a dyn Fn(Arc<PolicyFiles>) -> Arc<dyn CheckCall>,
    /// The user's own file, which takes the rules that belong in no other. It is absolute.
    pub own_file: &'a Path,
    /// The project root, resolved.
    pub root: &'a Path,
    /// For writing `~` in a pattern.
    pub places: &'a Places,
    /// Says which patterns would be too wide.
    pub programs: &'a dyn ProgramCatalog,
}

impl Explainer<'_> {
    /// What the policy says of `call`, and what would allow it.
    pub fn explain(&self, call: &ToolCall) -> Result<(Verdict, Remedy), GateError> {
        let judge_under = |files| (self.checker_for)(Arc::new(files)).check(call.clone(), CallFacts::default());
        let verdict = judge_under(self.files.clone())?;
        let breadth = &Breadth::new(self.programs);
        let search =
            RemedySearch { files: &self.files, own_file: self.own_file, root: self.root, places: self.places, breadth };
        let remedy = search.smallest_change(&verdict, judge_under)?;
        Ok((verdict, remedy))
    }
}
