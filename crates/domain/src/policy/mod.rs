//! The policy: files of rules, and the answer that they give to one question.
//!
//! [`Policy::check`] takes four steps, each in a module of its own:
//!
//! 1. `stacks` divides the files into a *base* and *constraints*, which can only make an answer stricter.
//! 2. `evaluator` turns the question into lookups on the surfaces that it meets, in each of those stacks.
//! 3. `lookup` finds the rule that decides on one surface. `index` narrows the rules down, and `matching` tests them.
//! 4. `combine` applies approvals and `yoloMode` to each match, and picks the strictest.

mod combine;
mod evaluator;
mod file;
mod file_set;
mod in_force;
mod index;
mod lazy_slots;
mod lookup;
mod matching;
mod rule_table;
mod settings;
mod stacks;

pub use file::{DEFAULT_PRESETS, Extension, PolicyFile, WrittenRule};
pub use file_set::PolicyFiles;
pub use in_force::Policy;
pub use index::index_keys;
pub use matching::restriction_matches;
pub use rule_table::{CompiledGroup, CompiledRule, CompiledRules};
pub use settings::{CommandEffects, CommandWrapper, OperandEffect, Settings, ShellAlias};
