//! Turns the rules that `suggest` proposed into edits.

use toolgate_domain::tuning::{Edit, Suggestion, TuningError};

/// The edits that add the rules with these numbers, counted from 1. With no numbers, they add every rule.
pub fn edits_to_adopt(proposed: &[Suggestion], numbers: &[usize]) -> Result<Vec<Edit>, TuningError> {
    let count = proposed.len();
    if let Some(number) = numbers.iter().find(|number| !(1..=count).contains(number)) {
        return Err(TuningError::NoSuchSuggestion { number: *number, count });
    }
    let chosen = (1..).zip(proposed).filter(|(number, _)| numbers.is_empty() || numbers.contains(number));
    Ok(chosen.map(|(_, suggestion)| Edit::AddYielding(suggestion.rule.clone())).collect())
}
