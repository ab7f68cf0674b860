//! What the scripts of `sed` and `awk` do besides printing.

pub(crate) mod awk;
mod awk_tokens;
pub(crate) mod sed;
#[cfg(test)]
mod tests;

use toolgate_domain::shell::{Uncertainty, Word};
use toolgate_domain::wildcard::HOLE;

/// Unknown text can end the string or the pattern that it is in and add any command, so it is unsafe anywhere.
const HAS_HOLE: &str = "part of its script is not known";

/// What a script may do. No name or line here has a hole.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Effects {
    pub(crate) reads: Vec<String>,
    pub(crate) writes: Vec<String>,
    /// Lines of shell.
    pub(crate) runs: Vec<String>,
    /// The variables that it takes from the environment by name.
    pub(crate) variables: Vec<String>,
    /// Why it may also read, write or run something unknown.
    pub(crate) opaque: Option<&'static str>,
}

impl Effects {
    /// The effects that `read` finds in `script`. An unknown number, as in `"$((n + 5))p"`, cannot add a command.
    pub(crate) fn of(script: &Word, read: fn(&str) -> Self) -> Self {
        let is_harmless = || read(&script.text.replace(HOLE, "1")) == Self::default();
        if script.uncertainty == Uncertainty::Number && is_harmless() { Self::default() } else { read(&script.text) }
    }

    fn cannot_name(&mut self, why: &'static str) {
        self.opaque.get_or_insert(why);
    }

    /// Drops repeats, the standard streams, and names with unknown parts.
    fn cleaned(mut self, script: &str) -> Self {
        for list in [&mut self.reads, &mut self.writes, &mut self.runs] {
            let mut seen = std::collections::HashSet::new();
            list.retain(|text| !text.is_empty() && !text.contains(HOLE) && seen.insert(text.clone()));
        }
        self.reads.retain(|name| !matches!(&**name, "/dev/null" | "/dev/stdin"));
        self.writes.retain(|name| !matches!(&**name, "/dev/null" | "/dev/stdout" | "/dev/stderr"));
        Self { opaque: script.contains(HOLE).then_some(HAS_HOLE).or(self.opaque), ..self }
    }
}
