//! `test` and `[`.

use toolgate_domain::shell::{Shell, Uncertainty};

use super::either;
use crate::analysis::shell::exec::commands::Call;
use crate::analysis::shell::interpreter::Interpreter;
use crate::analysis::shell::reasons;
use crate::analysis::shell::state::AbstractState;
use crate::analysis::shell::syntax::name_length;

impl Interpreter<'_> {
    pub(super) fn test_builtin(&mut self, call: Call<'_>, mut state: AbstractState) -> Vec<AbstractState> {
        let words = call.arguments();
        let text = |at: Option<usize>| at.and_then(|at| words.get(at)).map_or("", |word| word.text.as_str());
        for (at, word) in words.iter().enumerate() {
            let (before, after) = (text(at.checked_sub(1)), text(Some(at + 1)));
            let is_first = at < 2 || matches!(text(Some(at - 2)), "!" | "(" | "-a" | "-o");
            let is_file = match before.as_bytes() {
                b"-a" => is_first,
                [b'-', letter] => b"bcdefghkprsuwxGLNOS".contains(letter),
                _ => false,
            };
            if call.name.text == "[" && at + 1 == words.len() {
                break;
            } else if is_file || [before, after].iter().any(|it| matches!(*it, "-nt" | "-ot" | "-ef")) {
                self.record_stat(word, call.typed_argument(at).unwrap_or(&word.text), &state);
            } else if before == "-v" {
                self.variable_named(word, &mut state);
            }
            if self.shell() != Shell::Dash && self.may_test_subscript(call, at, &state) {
                self.findings.unknown(call.typed, reasons::SPLIT_TEST);
            }
        }
        either(state)
    }

    /// Whether unknown text could make an argument the operand of `-v`, as in `[ $(cat f) ]` where `f` holds
    /// `-v a[$(rm x)]`. Values from the user's environment are assumed to be safe.
    fn may_test_subscript(&self, call: Call<'_>, at: usize, state: &AbstractState) -> bool {
        let words = call.arguments();
        let is_inherited = |after: &str| {
            let name = after.trim_start_matches('{');
            self.is_inherited(&name[..name_length(name)], state)
        };
        let is_users =
            |typed: &str| !typed.contains(['`', '*', '?', '[', '(']) && typed.split('$').skip(1).all(is_inherited);
        let is_open = |at: usize| {
            words[at].uncertainty >= Uncertainty::Text
                && words[at].names.is_none()
                && !call.typed_argument(at).is_some_and(is_users)
        };
        let follows_operator = at > 0 && words[at - 1].could_be_option();
        (words[at].uncertainty == Uncertainty::Words && is_open(at))
            || (follows_operator && (words[at].text.contains('[') || (is_open(at - 1) && is_open(at))))
    }
}
