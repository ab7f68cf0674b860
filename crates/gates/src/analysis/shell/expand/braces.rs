//! Brace expansion, on a word's outline. What is quoted has been set aside, so every brace and comma here counts.

use crate::analysis::shell::limits::{Budget, Limit, MAX_EXPANSION};

/// The outlines that `outline` expands to: `a{1,2}` gives `a1` and `a2`. `None` if a limit is exceeded.
pub(crate) fn expand(outline: &str, budget: &mut Budget) -> Option<Vec<String>> {
    let mut words = vec![String::new()];
    let mut rest = outline;
    while let Some((open, close)) = first_pair(rest, budget) {
        let inside = &rest[open + 1..close];
        let choices = match inside.contains(',') {
            true => alternatives(inside, budget)?,
            false => sequence(inside).unwrap_or_else(|| vec![rest[open..=close].to_owned()]),
        };
        within_limit(words.len().saturating_mul(choices.len()), budget)?;
        let mut longer = Vec::new();
        for (word, choice) in words.iter().flat_map(|word| choices.iter().map(move |choice| (word, choice))) {
            budget.spend_text(word.len() + open + choice.len()).then_some(())?;
            longer.push([word, &rest[..open], choice].concat());
        }
        words = longer;
        rest = &rest[close + 1..];
    }
    budget.spend_text(words.len().saturating_mul(rest.len())).then_some(())?;
    Some(words.into_iter().map(|word| word + rest).collect())
}

fn within_limit(words: usize, budget: &mut Budget) -> Option<()> {
    if words > MAX_EXPANSION {
        budget.exceed(Limit::Braces);
    }
    budget.exceeded.is_none().then_some(())
}

/// As in bash, a brace closes only after a comma or `..` of its own, and a leading `{}` opens nothing.
fn first_pair(text: &str, budget: &mut Budget) -> Option<(usize, usize)> {
    for (open, _) in text.match_indices('{').filter(|&(open, _)| open > 0 || !text.starts_with("{}")) {
        let (mut depth, mut is_list) = (0usize, false);
        for at in open + 1..text.len() {
            match text.as_bytes()[at] {
                b'{' => depth += 1,
                b'}' if depth == 0 && is_list => return Some((open, at)),
                b'}' => depth = depth.saturating_sub(1),
                b',' if depth == 0 => is_list = true,
                b'.' if depth == 0 => is_list |= text[at..].starts_with("..") && !text[at..].starts_with("..}"),
                _ => {}
            }
        }
        budget.spend_text(text.len() - open).then_some(())?;
    }
    None
}

fn alternatives(inside: &str, budget: &mut Budget) -> Option<Vec<String>> {
    let mut depth = 0usize;
    let mut members = inside.split(|next| {
        depth = if next == '}' { depth.saturating_sub(1) } else { depth + usize::from(next == '{') };
        next == ',' && depth == 0
    });
    budget.enter().then_some(())?;
    let mut choices = Vec::new();
    let finished = members.try_for_each(|member| {
        choices.extend(expand(member, budget)?);
        within_limit(choices.len(), budget)
    });
    budget.leave();
    finished.map(|()| choices)
}

/// `1..9` or `a..z`, perhaps with a step. It stops just past the limit.
fn sequence(inside: &str) -> Option<Vec<String>> {
    let (first, rest) = inside.split_once("..")?;
    let (last, step) = rest.split_once("..").unwrap_or((rest, "1"));
    let step = step.parse::<i64>().ok()?.unsigned_abs().max(1);
    let values = |from: i64, to: i64| {
        let stride = i128::from(step) * if from <= to { 1 } else { -1 };
        (0..=from.abs_diff(to) / step).take(MAX_EXPANSION + 1).map(move |at| i128::from(from) + i128::from(at) * stride)
    };
    if let (&[from], &[to]) = (first.as_bytes(), last.as_bytes())
        && from.is_ascii_alphabetic()
        && to.is_ascii_alphabetic()
    {
        // Between the capitals and the small letters lies a backslash, which bash then takes for a quote.
        let letters = values(from.into(), to.into()).filter_map(|code| u8::try_from(code).ok());
        return Some(letters.map(|code| char::from(code).to_string().replace('\\', "")).collect());
    }
    let is_padded = |end: &str| end.trim_start_matches('-').strip_prefix('0').is_some_and(|rest| !rest.is_empty());
    let width = if is_padded(first) || is_padded(last) { first.len().max(last.len()) } else { 0 };
    let numbers = values(first.parse().ok()?, last.parse().ok()?);
    Some(numbers.map(|number| format!("{number:0width$}", width = width.min(256))).collect())
}
