//! Scenarios for Claude Code.

pub(super) const SCENARIOS: &[super::Scenario] = &[];
