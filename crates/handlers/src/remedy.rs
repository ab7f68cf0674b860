//! Finds the smallest policy change that would allow a call, by trying it.

use std::path::Path;

use toolgate_domain::{
    AccessIntent, Addition, Basis, Decision, Finding, GateError, Grant, Layer, PathTarget, Places, PolicyFile, Remedy,
    Verdict,
};

/// An allow can uncover the next objection, such as the other direction of an access. There are never many.
const MOST_ROUNDS: usize = 8;

/// The allows that would lift the objections in `verdict`, and the objections that no added rule can lift.
///
/// `judge_with` judges the same call again with one more file after all the others. `root` is resolved.
pub fn smallest_change(
    verdict: &Verdict,
    root: &Path,
    places: &Places,
    judge_with: impl Fn(PolicyFile) -> Result<Verdict, GateError>,
) -> Result<Remedy, GateError> {
    let mut additions: Vec<Addition> = Vec::new();
    let mut verdict = verdict.clone();
    for _ in 0..MOST_ROUNDS {
        let known = additions.len();
        for addition in verdict.at_least(Decision::Defer).into_iter().filter_map(|it| addition_for(it, root, places)) {
            if !additions.iter().any(|earlier| is_same_rule(earlier, &addition)) {
                additions.push(addition);
            }
        }
        if additions.len() == known {
            break;
        }
        let add = |file: PolicyFile, it: &Addition| file.with(&it.surface, [(it.pattern.as_str(), Decision::Allow)]);
        verdict = judge_with(additions.iter().fold(PolicyFile::new(Layer::Global, None), add))?;
    }
    let obstacles: Vec<Finding> = verdict.at_least(Decision::Defer).into_iter().cloned().collect();
    let futile: Vec<_> = obstacles.iter().filter_map(|it| addition_for(it, root, places)).collect();
    additions.retain(|addition| !futile.iter().any(|it| is_same_rule(it, addition)));
    Ok(Remedy { additions, obstacles })
}

fn is_same_rule(a: &Addition, b: &Addition) -> bool {
    a.surface == b.surface && a.pattern == b.pattern
}

fn addition_for(Finding { about, check }: &Finding, root: &Path, places: &Places) -> Option<Addition> {
    if !matches!(check.basis, Basis::Rule | Basis::Fallback | Basis::Tree | Basis::Privileged) {
        return None;
    }
    let is_restricted = check.rule.as_ref().is_some_and(|rule| rule.is_restriction());
    let pattern = match (&about.intent, &about.grant) {
        // An exception to a specific rule is kept to this very command.
        (AccessIntent::Command(_), Some(prefix @ Grant::CommandPrefix(_))) if !is_restricted => prefix.to_string(),
        (AccessIntent::Command(command), _) if command.is_literal() => command.words().collect::<Vec<_>>().join(" "),
        (AccessIntent::Command(command), _) => command.typed.clone(),
        (AccessIntent::Path(path), _) => {
            let (PathTarget::Named(file) | PathTarget::InTree(file)) = &path.target else { return None };
            match file.resolved.strip_prefix(root) {
                Ok(inside) => Path::new(".").join(inside).to_string_lossy().trim_end_matches('/').to_owned(),
                Err(_) => places.abbreviate(&file.resolved),
            }
        }
        (AccessIntent::Value { values, .. }, _) => values.first()?.clone(),
        (AccessIntent::Bookkeeping(_), _) => "*".to_owned(),
        (AccessIntent::Url { host, .. }, _) => host.clone(),
        _ => return None,
    };
    let file = check.rule.as_ref().and_then(|rule| rule.origin.file.clone());
    Some(Addition { surface: check.surface.to_string(), pattern, file })
}
