//! The answer to a call, from the check of one part to the outcome that the host is given.

mod check;
mod gate;
mod overridable;
mod prompt;
mod remedy;
mod report;
mod verdict;

pub use check::{Basis, Check};
pub use gate::{Bypass, Gate, GateDescriptor, GateError, GateResult};
pub use overridable::OverridableBy;
pub use prompt::{Answer, Prompt};
pub use remedy::{Addition, Remedy};
pub use report::{DecisionEvent, Resolution, ReviewEntry};
pub use verdict::{Finding, Outcome, Verdict, describe};
