//! Scenarios for Codex.

pub(super) const SCENARIOS: &[super::Scenario] = &[];
