//! Hands a program the text that the line itself feeds it, so that SQL and inline code can be read from there.

use toolgate_domain::shell::Word;

use super::commands::Call;
use crate::analysis::programs::Invocation;
use crate::analysis::shell::interpreter::Interpreter;
use crate::analysis::shell::state::{AbstractState, Stream};

const MAX_TEXTS: usize = 16;

impl Interpreter<'_> {
    /// The text comes from a here-document, or from an `echo`, `printf` or `cat <<EOF` earlier in the pipeline. Stages
    /// in between may change it, so it only ever adds to what the program may do.
    pub(crate) fn pass_known_input(&mut self, invocation: &mut Invocation, state: &AbstractState) {
        let own = known_input(state);
        if invocation.interprets_input() {
            for text in own.into_iter().chain(self.piped_texts.iter().flatten().filter(|_| own.is_none())) {
                if self.budget.spend(text.text.len() / 64) {
                    invocation.read_input(text);
                }
            }
        }
    }

    /// Remembers the literal text that `call` prints, if it is a stage of a pipeline.
    pub(crate) fn note_piped_text(&mut self, call: Call<'_>, state: &AbstractState) {
        let Some(texts) = self.piped_texts.as_mut().filter(|texts| texts.len() < MAX_TEXTS) else { return };
        match call.name.text.as_str() {
            "cat" => texts.extend(known_input(state).cloned()),
            "echo" | "printf" => {
                let words =
                    call.arguments().iter().skip_while(|word| matches!(&*word.text, "-e" | "-n" | "%s" | "%s\\n"));
                let text = words.clone().map(|word| word.text.replace("\\n", "\n")).collect::<Vec<_>>().join(" ");
                texts.extend(words.map(|word| word.uncertainty).max().map(|uncertainty| Word {
                    text,
                    uncertainty,
                    names: None,
                }));
            }
            _ => {}
        }
    }
}

fn known_input(state: &AbstractState) -> Option<&Word> {
    if let Stream::Text(text) = &state.input { Some(text) } else { None }
}
