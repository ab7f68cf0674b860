//! Scenarios for Pi.

pub(super) const SCENARIOS: &[super::Scenario] = &[];
