//! The forms of `${…}` that compute new text from a value: substrings, patterns and changes of case.

use brush_parser::word::{Parameter, ParameterExpr, ParameterTransformOp, SubstringMatchKind};
use toolgate_domain::shell::{Shell, Uncertainty, Word};

use super::fields::{self, joined};
use super::parameters::ParameterValue;
use super::pattern::Pattern;
use super::words::Quoting;
use crate::analysis::shell::exec::outputs::RANDOM_NAME;
use crate::analysis::shell::interpreter::Interpreter;
use crate::analysis::shell::state::{AbstractState, Value};
use crate::analysis::shell::syntax::MARK;

/// The longest value that is cut by a pattern, which takes quadratic time. The result for a longer one is unknown.
const MAX_EDITED: usize = 512;

impl Interpreter<'_> {
    /// The forms that transform each element, such as `${x%y}` and `${x/y/z}`.
    pub(super) fn edited(&mut self, expression: &ParameterExpr, state: &mut AbstractState) -> ParameterValue {
        use ParameterExpr as E;
        let (parameter, indirect, outline) = match expression {
            E::RemoveSmallestSuffixPattern { parameter, indirect, pattern }
            | E::RemoveLargestSuffixPattern { parameter, indirect, pattern }
            | E::RemoveSmallestPrefixPattern { parameter, indirect, pattern }
            | E::RemoveLargestPrefixPattern { parameter, indirect, pattern }
            | E::UppercaseFirstChar { parameter, indirect, pattern }
            | E::UppercasePattern { parameter, indirect, pattern }
            | E::LowercaseFirstChar { parameter, indirect, pattern }
            | E::LowercasePattern { parameter, indirect, pattern } => (parameter, indirect, pattern.as_deref()),
            E::ReplaceSubstring { parameter, indirect, pattern, .. } => (parameter, indirect, Some(pattern.as_str())),
            E::Transform { parameter, indirect, .. } => (parameter, indirect, None),
            _ => return ParameterValue::One(Value::Unknown),
        };
        let found = self.look_up(parameter, *indirect, state);
        let parts = self.conditional_word(outline.unwrap_or_default(), None, Quoting::Bare, state);
        let changes_case = matches!(expression, E::UppercasePattern { .. } | E::LowercasePattern { .. });
        let pattern = fields::pattern(&parts).filter(|_| !changes_case || outline.is_none_or(str::is_empty));
        // The other shells differ on quoting and on variables in a pattern or a replacement.
        let is_portable = |text: &str| !text.contains([MARK, '$', '^', '~', '<', '|']);
        let new_text =
            if let E::ReplaceSubstring { replacement, .. } = expression { replacement.as_deref() } else { None };
        let pattern =
            pattern.filter(|_| self.shell() == Shell::Bash || outline.into_iter().chain(new_text).all(is_portable));
        let is_bash = self.is_bash();
        let replacement = match expression {
            E::ReplaceSubstring { replacement: Some(text), .. } => {
                joined(self.conditional_word(text, None, Quoting::Bare, state))
            }
            _ => Word::default(),
        };
        // Versions of bash disagree on `&` in a replacement, and on an anchor that comes from a variable.
        let replacement = replacement.literal().filter(|text| !text.contains(['&', '\\']));
        let is_anchored =
            |text: &String| matches!(expression, E::ReplaceSubstring { .. }) && text.starts_with(['#', '%']);
        let pattern = pattern.filter(|text| !is_anchored(text)).and_then(|text| Pattern::new(&text, false));
        let mut edit_one = |word: &Word| {
            if matches!(expression, E::Transform { op: ParameterTransformOp::PromptExpand, .. }) {
                self.expand_prompt(word, state);
            }
            let edited = word
                .literal()
                .filter(|text| text.len() <= MAX_EDITED && !text.contains(RANDOM_NAME))
                .and_then(|text| {
                    let (pattern, replacement) = (pattern.as_ref()?, replacement?);
                    let tries = if matches!(expression, E::ReplaceSubstring { .. }) {
                        text.len().pow(2) / 4
                    } else {
                        text.len()
                    };
                    let work =
                        (tries * text.len()).saturating_mul(pattern.cost()) + text.len() * replacement.len() * 16;
                    self.budget.spend(work / 1024).then(|| edit(expression, text, pattern, replacement))?
                });
            edited.map_or_else(|| Word::unknown(word.uncertainty.max(Uncertainty::Text)), Word::known)
        };
        match found {
            ParameterValue::All { joins, .. } if !is_bash => ParameterValue::unknown_list(joins),
            ParameterValue::One(Value::Unset) if is_bash => ParameterValue::One(Value::Unset),
            ParameterValue::One(value) => ParameterValue::One(edit_one(&value.word()).into()),
            ParameterValue::All { elements, joins } => {
                ParameterValue::All { elements: elements.iter().map(edit_one).collect(), joins }
            }
        }
    }
}

/// `${x:offset:length}`. An inner `None` is a number that is not known.
pub(super) fn substring(
    found: ParameterValue,
    parameter: &Parameter,
    offset: Option<usize>,
    length: Option<Option<usize>>,
) -> ParameterValue {
    let range = offset.zip(length.unwrap_or(Some(usize::MAX)));
    match found {
        ParameterValue::One(value) => ParameterValue::One(
            match (value.word().literal().filter(|text| text.is_ascii() && !text.contains(RANDOM_NAME)), range) {
                (Some(text), Some((offset, length))) => {
                    Value::known(text.chars().skip(offset).take(length).collect::<String>())
                }
                _ => Value::Unknown,
            },
        ),
        ParameterValue::All { elements, joins } => {
            // The arguments count from one.
            let first = usize::from(matches!(parameter, Parameter::Special(_)));
            let is_counted = elements.iter().all(|it| it.uncertainty != Uncertainty::Words);
            let elements = match range {
                Some((offset, length)) if is_counted && offset >= first => {
                    elements.into_iter().skip(offset - first).take(length).collect()
                }
                _ => Value::Unknown.elements(),
            };
            ParameterValue::All { elements, joins }
        }
    }
}

fn edit(expression: &ParameterExpr, text: &str, pattern: &Pattern, replacement: &str) -> Option<String> {
    use ParameterExpr as E;
    let mut cuts = (0..=text.len()).filter(|&at| text.is_char_boundary(at));
    let (ends_prefix, starts_suffix) =
        (|&at: &usize| pattern.matches(&text[..at]), |&at: &usize| pattern.matches(&text[at..]));
    Some(match expression {
        E::RemoveSmallestPrefixPattern { .. } => text[cuts.find(ends_prefix).unwrap_or(0)..].to_owned(),
        E::RemoveLargestPrefixPattern { .. } => text[cuts.rfind(ends_prefix).unwrap_or(0)..].to_owned(),
        E::RemoveSmallestSuffixPattern { .. } => text[..cuts.rfind(starts_suffix).unwrap_or(text.len())].to_owned(),
        E::RemoveLargestSuffixPattern { .. } => text[..cuts.find(starts_suffix).unwrap_or(text.len())].to_owned(),
        E::UppercasePattern { .. } if text.is_ascii() => text.to_ascii_uppercase(),
        E::LowercasePattern { .. } if text.is_ascii() => text.to_ascii_lowercase(),
        E::ReplaceSubstring { match_kind, .. } => match match_kind {
            SubstringMatchKind::Prefix => {
                cuts.rfind(ends_prefix).map_or(text.to_owned(), |at| [replacement, &text[at..]].concat())
            }
            SubstringMatchKind::Suffix => {
                cuts.find(starts_suffix).map_or(text.to_owned(), |at| [&text[..at], replacement].concat())
            }
            _ if pattern.matches("") => return None,
            _ => replace(text, pattern, replacement, matches!(match_kind, SubstringMatchKind::Anywhere)),
        },
        _ => return None,
    })
}

fn replace(text: &str, pattern: &Pattern, replacement: &str, everywhere: bool) -> String {
    let (mut done, mut rest) = (String::new(), text);
    while let Some(first) = rest.chars().next() {
        let longest = (1..=rest.len()).rfind(|&end| rest.get(..end).is_some_and(|start| pattern.matches(start)));
        done.push_str(longest.map_or(&rest[..first.len_utf8()], |_| replacement));
        rest = &rest[longest.unwrap_or(first.len_utf8())..];
        if longest.is_some() && !everywhere {
            break;
        }
    }
    done + rest
}
