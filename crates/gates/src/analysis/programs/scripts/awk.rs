//! Reads an `awk` program for its redirects, pipes and calls of `system`.

use super::Effects;
use super::awk_tokens::Token::{self, End, Name, Number, Sign};
use super::awk_tokens::Tokens;

const NOT_UNDERSTOOD: &str = "its awk program is not understood";
const COMPUTED_COMMAND: &str = "its awk program computes a command";
const COMPUTED_FILE: &str = "its awk program computes a file's name";
const CHANGES_INPUT: &str = "its awk program may choose its own input files";
const LOADS_CODE: &str = "its awk program loads code or calls it indirectly";

/// What `program` may do.
pub(crate) fn effects(program: &str) -> Effects {
    let tokens = Tokens::of(program);
    let mut reader = Reader::default();
    (0..tokens.list.len()).for_each(|at| reader.token(&tokens.list[..at], &tokens.list[at..]));
    let mut effects = reader.effects;
    if tokens.is_cut_short || tokens.ambiguous.is_some_and(|rest| could_act(program, rest)) {
        effects.cannot_name(NOT_UNDERSTOOD);
    }
    // gawk hands a changed `ENVIRON` to what it runs.
    if !effects.runs.is_empty() && tokens.list.contains(&Name("ENVIRON")) {
        effects.cannot_name(COMPUTED_COMMAND);
    }
    let uses = (0..tokens.list.len()).filter(|&at| tokens.list[at] == Name("ENVIRON"));
    for at in uses {
        match (&tokens.list[..at], &tokens.list[at + 1..]) {
            (_, [Sign("["), Token::String(name), Sign("]"), ..]) if !name.contains('\\') => {
                effects.variables.push((*name).to_owned());
            }
            // `"NAME" in ENVIRON` only tests that it is set.
            ([.., Token::String(_), Name("in")], _) => {}
            // A loop, a computed name or a function's argument can show what a bare `env` does.
            _ => effects.runs.push("env".to_owned()),
        }
    }
    if effects.reads.iter().chain(&effects.writes).any(|name| name.starts_with("/inet")) {
        effects.cannot_name("its awk program opens a network connection");
    }
    effects.reads.retain(|name| name != "-");
    effects.cleaned(program)
}

/// Whether the `rest` of a program could do anything, whichever parts of it are code.
fn could_act(program: &str, rest: &str) -> bool {
    let (prints, gets) = (program.contains("print"), program.contains("getline"));
    ["system", "extension", "ARGV", "SYMTAB", "ENVIRON", "@"].iter().any(|word| rest.contains(word))
        || (prints && rest.contains('>'))
        || (gets && rest.contains('<'))
        || ((prints || gets) && rest.replace("||", "").contains('|'))
}

/// What has begun within one pair of brackets, and so makes a redirect of `>` or `<`.
#[derive(Clone, Copy, Default)]
struct Level {
    in_print: bool,
    in_getline: bool,
}

#[derive(Default)]
struct Reader {
    effects: Effects,
    level: Level,
    outer: Vec<Level>,
}

impl Reader {
    /// Reads the first token of `rest`.
    fn token(&mut self, before: &[Token<'_>], rest: &[Token<'_>]) {
        let effects = &mut self.effects;
        match rest {
            [Sign("(" | "["), ..] => self.outer.push(std::mem::take(&mut self.level)),
            [Sign(")" | "]"), ..] => self.level = self.outer.pop().unwrap_or_default(),
            [End | Sign("{" | "}"), ..] => self.level = Level::default(),
            [Name("print" | "printf"), ..] => self.level.in_print = true,
            [Name("getline"), ..] => self.level.in_getline = true,
            [Sign("&&" | "||" | ","), ..] => self.level.in_getline = false,

            [Sign(">" | ">>"), after @ ..] if self.level.in_print => match whole_string(after) {
                Some(name) => effects.writes.push(name),
                None => effects.cannot_name(COMPUTED_FILE),
            },
            [Sign("<"), after @ ..] if self.level.in_getline => {
                let after = if let [_, Sign(">" | "==" | "!=" | "&&"), ..] = after { &after[..1] } else { after };
                match whole_string(after) {
                    Some(name) => effects.reads.push(name),
                    None => effects.cannot_name(COMPUTED_FILE),
                }
            }

            [Name("system"), Sign("("), argument @ ..] => self.run(whole_string(argument)),
            [Name("system"), ..] => self.run(None),
            [Sign("|"), Name("getline"), ..] if !self.level.in_print => self.run(match before {
                [line] | [.., End | Sign("(" | "{" | "}" | "&&" | "||"), line] => whole_string(&[*line]),
                _ => None,
            }),
            // The command reads what is printed, not what awk was given.
            [Sign("|"), after @ ..] => self.run(whole_string(after).map(|line| format!(": | ({line}\n)"))),
            [Sign("|&"), ..] => self.run(None),

            [Name("ARGV"), Sign("["), Number, Sign("]"), Sign("{" | ")" | "&&" | "||"), ..]
                if matches!(before, [.., Sign("==" | "!=")]) => {}
            [Name("ARGV" | "SYMTAB"), ..] => effects.cannot_name(CHANGES_INPUT),
            [Sign("@"), ..] | [Name("extension"), Sign("("), ..] => effects.cannot_name(LOADS_CODE),
            _ => {}
        }
    }

    fn run(&mut self, line: Option<String>) {
        match line {
            Some(line) => self.effects.runs.push(line),
            None => self.effects.cannot_name(COMPUTED_COMMAND),
        }
    }
}

/// The value of the expression that `tokens` start with, if it is one string whose escapes every awk reads alike.
fn whole_string(tokens: &[Token<'_>]) -> Option<String> {
    let ([Token::String(text)] | [Token::String(text), End | Sign("}" | ")"), ..]) = tokens else { return None };
    let (mut characters, mut value) = (text.chars(), String::new());
    while let Some(character) = characters.next() {
        value.push(if character == '\\' {
            characters.next().filter(|it| matches!(it, '"' | '\\'))?
        } else {
            character
        });
    }
    Some(value)
}
