//! What arithmetic can do besides giving a number: set variables, fail, and run commands.
//!
//! Bash evaluates a variable's text as an expression in its turn, and expands any subscript in it. So
//! `x='a[$(rm y)]'; echo $((x))` runs `rm`.

use toolgate_domain::shell::{Uncertainty, Word};
use toolgate_domain::wildcard::HOLE;

use crate::analysis::shell::interpreter::Interpreter;
use crate::analysis::shell::reasons;
use crate::analysis::shell::state::{AbstractState, Value};
use crate::analysis::shell::syntax::name_length;

const ASSIGNING: [&str; 13] = ["++", "--", "<<=", ">>=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "="];
const BINARY: [&str; 19] =
    ["<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "+", "-", "*", "/", "%", "<", ">", "&", "|", "^", ","];

impl Interpreter<'_> {
    /// Expands and evaluates an expression. Returns its value only if it is a plain number.
    pub(crate) fn evaluate_outline(&mut self, outline: &str, state: &mut AbstractState) -> Option<usize> {
        self.budget.enter().then_some(())?;
        let expression = self.expand_text(outline, state);
        self.budget.leave();
        let typed = self.typed(outline);
        self.evaluate(&expression, &typed, state)
    }

    pub(crate) fn evaluate(&mut self, expression: &Word, typed: &str, state: &mut AbstractState) -> Option<usize> {
        let text = expression.text.trim();
        if text.len() < 19 && is_decimal(text) && !text.contains(HOLE) {
            return text.parse().ok();
        }
        (self.budget.spend(1 + text.len() / 8) && self.budget.enter()).then_some(())?;
        if expression.uncertainty > Uncertainty::Number {
            self.findings.unknown(typed, reasons::UNKNOWN_ARITHMETIC);
        }
        self.check_arithmetic(text, typed);
        self.expansion.may_abort |= !is_sure_to_succeed(text);
        if text.contains(['$', '`']) {
            let expanded = self.expand_again(text, state);
            if expanded.text != text {
                self.evaluate(&expanded, typed, state);
            }
        }
        self.follow_variables(text, typed, state);
        self.budget.leave();
        None
    }

    fn follow_variables(&mut self, text: &str, typed: &str, state: &mut AbstractState) {
        let assigns = ASSIGNING.iter().any(|it| text.contains(it));
        let mut at = 0;
        while let Some(found) = text[at..].find(is_operand_part) {
            let before = text[..at + found].trim_end();
            let (operand, rest) = split_operand(&text[at + found..]);
            at = text.len() - rest.len();
            if name_length(operand) == 0 && !operand.starts_with(HOLE) {
                continue;
            }
            let after = rest.trim_start();
            let is_replaced = after.starts_with('=') && !after.starts_with("==");
            let is_element = after.starts_with('[');
            let is_changed = match is_element {
                true => assigns,
                false => {
                    is_replaced
                        || ASSIGNING[..12].iter().any(|it| after.starts_with(it))
                        || before.ends_with("++")
                        || before.ends_with("--")
                }
            };
            if name_length(operand) < operand.len() {
                if name_length(operand) > 0 {
                    self.findings.unknown(typed, reasons::UNKNOWN_ARITHMETIC);
                }
                continue;
            }
            // What the line has not set comes from the user's environment, and is taken to be a number.
            let is_inherited = self.is_inherited(operand, state);
            if !is_replaced {
                self.read_variable(operand, state);
            }
            let value = self.value(operand, state);
            let is_number = is_inherited || value.is_number() || value == Value::Unset;
            if !is_number && !is_replaced {
                for element in value.elements() {
                    // A variable that names itself is an error, which the limit on nesting need not find.
                    if element.text != operand {
                        self.evaluate(&element, typed, state);
                    }
                }
            }
            if is_changed {
                // An error or a condition may skip the assignment.
                let value = if is_number && !is_element { Value::number() } else { Value::Unknown };
                self.check_variable(operand);
                self.set_by_arithmetic.insert(operand.to_owned());
                self.store(operand, value, state);
            }
        }
    }
}

fn is_operand_part(next: char) -> bool {
    next.is_ascii_alphanumeric() || matches!(next, '_' | HOLE)
}

fn split_operand(text: &str) -> (&str, &str) {
    text.split_at(text.find(|next| !is_operand_part(next)).unwrap_or(text.len()))
}

fn is_decimal(text: &str) -> bool {
    !text.is_empty() && (text == "0" || !text.starts_with('0')) && text.bytes().all(|it| it == 0 || it.is_ascii_digit())
}

/// Whether the expression is simple enough to be sure that it has no syntax error or division by zero.
fn is_sure_to_succeed(text: &str) -> bool {
    let (mut rest, mut depth) = (text, 0usize);
    let mut must_not_be_zero = false;
    loop {
        let start = rest.trim_start_matches([' ', '(', '!', '-']);
        let prefix = &rest[..rest.len() - start.len()];
        depth += prefix.matches('(').count();
        let (operand, after) = split_operand(start);
        let is_name = !operand.is_empty() && name_length(operand) == operand.len();
        let may_be_zero =
            is_name || prefix.contains(['(', '!']) || operand.starts_with(['0', HOLE]) || operand.len() > 18;
        if !(is_name || is_decimal(operand)) || (must_not_be_zero && may_be_zero) {
            return false;
        }
        let after = after.trim_start();
        let stepped = ["++", "--"].iter().find_map(|it| after.strip_prefix(it)).filter(|_| is_name);
        let after = stepped.unwrap_or(after);
        rest = after.trim_start_matches([' ', ')']);
        let Some(open) = depth.checked_sub(after[..after.len() - rest.len()].matches(')').count()) else {
            return false;
        };
        depth = open;
        if rest.is_empty() {
            return depth == 0;
        }
        let assigns = ASSIGNING[2..].iter().filter(|_| is_name && start.len() == text.len() && !rest.starts_with("=="));
        let Some(operator) = assigns.chain(&BINARY).find(|it| rest.starts_with(**it)) else { return false };
        must_not_be_zero = operator.starts_with(['/', '%']);
        rest = &rest[operator.len()..];
    }
}
