//! Scenarios for OpenCode.

pub(super) const SCENARIOS: &[super::Scenario] = &[];
