//! Joins the effects of two ways in which a command's words may be parsed.

use foldhash::HashSet;
use toolgate_domain::Direction;
use toolgate_domain::shell::{ArgumentKind, RuleRequirement, Uncertainty, Word};

use super::{FileUse, Invocation, Output};

impl Invocation {
    /// Adds what another parse of the same words does.
    pub(super) fn merge(&mut self, other: Self) {
        for (kind, other) in self.kinds.iter_mut().zip(other.kinds) {
            if *kind == ArgumentKind::OptionValue && other == ArgumentKind::Operand {
                *kind = ArgumentKind::OperandOrValue;
            }
        }
        if self.requirement == RuleRequirement::NoRuleNeeded || other.requirement == RuleRequirement::Privileged {
            self.requirement = other.requirement;
        }
        let known: HashSet<&FileUse> = self.files.iter().collect();
        let files: Vec<FileUse> = other.files.into_iter().filter(|file| !known.contains(file)).collect();
        self.files.extend(files);
        self.risks.extend(other.risks);
        self.hosts.extend(other.hosts);
        self.variables_in_code.extend(other.variables_in_code);
        self.git_queries.extend(other.git_queries);
        self.git_queries.dedup();
        for words in other.respellings {
            if !self.respellings.contains(&words) {
                self.respellings.push(words);
            }
        }
        for inner in other.inner {
            if !self.inner.contains(&inner) {
                self.inner.push(inner);
            }
        }
        if self.enters != other.enters && !other.enters.is_empty() {
            self.enters = vec![Word::unknown(Uncertainty::Text)];
        }
        if self.folder_use != other.folder_use {
            let both = self.folder_use.and(other.folder_use).map(|_| Direction::Both);
            self.folder_use = both.or(self.folder_use).or(other.folder_use);
        }
        self.hijacked_by = self.hijacked_by.take().or(other.hijacked_by);
        self.unknown = self.unknown.take().or(other.unknown);
        if self.output != other.output {
            self.output = Output::Unknown;
        }
    }
}
