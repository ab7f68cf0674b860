//! Scenarios for Gemini CLI.

pub(super) const SCENARIOS: &[super::Scenario] = &[];
