//! The answer to a call, from the check of one part to the outcome that the host is given.
//!
//! A gate describes one part of a call ([`GateDescriptor`]), and the policy answers it ([`Check`]). The two together
//! are a [`Finding`], and a call's findings are its [`Verdict`]. If the verdict asks, a [`Prompt`] gets an [`Answer`].
//! The host is then given an [`Outcome`], and the log a [`Resolution`].

mod check;
mod confinement;
mod forwarded;
mod gate;
mod offer;
mod overridable;
mod prompt;
mod remedy;
mod report;
mod settlement;
mod verdict;

pub use check::{Basis, Check};
pub use confinement::{Confinement, Ticket};
pub use forwarded::{ForwardedAsk, NonDefaultAsk};
pub use gate::{Bypass, Gate, GateDescriptor, GateError, GateResult};
pub use overridable::OverridableBy;
pub use prompt::{Answer, Prompt};
pub use remedy::{Addition, Remedy};
pub use report::{DecisionEvent, Resolution, ReviewEntry};
pub use settlement::{Evaluation, PendingCall, Settlement};
pub use verdict::{Finding, Outcome, Verdict, describe, describe_to_user};
