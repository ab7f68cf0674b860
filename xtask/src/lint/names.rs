//! The paths and literals that Rust source uses, inside macros too. Comments and test-only items are left out.

use proc_macro2::{Delimiter, LexError, TokenStream, TokenTree};

/// What the lints need to know of one file.
#[derive(Default)]
pub(super) struct Source {
    pub(super) names: Vec<Name>,
    /// Each string or other literal as it is written, with its line.
    pub(super) literals: Vec<(String, usize)>,
}

/// One use of a path. A `use` with braces counts once for each thing that it imports.
pub(super) struct Name {
    /// Such as `std::fs::read`, `std::*`, `println!`, or `.exists()` for a method with no arguments.
    pub(super) path: String,
    pub(super) line: usize,
    /// The `mod name { … }` blocks around it, outermost first.
    pub(super) inline_modules: Vec<String>,
    pub(super) role: Role,
    /// The new name in `use path as name`.
    pub(super) alias: Option<String>,
}

/// The kind of item in which a name stands.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Role {
    #[default]
    Code,
    /// A private `use`.
    Import,
    /// A `use` with any kind of `pub`.
    Reexport,
}

/// Where the tokens being read stand.
#[derive(Clone, Default)]
struct Scope {
    /// The path in front of the braces of a grouped import, such as `std::` in `use std::{fs, io}`.
    prefix: String,
    inline_modules: Vec<String>,
    role: Role,
}

impl Source {
    pub(super) fn parse(text: &str) -> Result<Self, LexError> {
        let mut source = Self::default();
        source.collect(text.parse()?, &Scope::default());
        Ok(source)
    }

    fn collect(&mut self, stream: TokenStream, outer: &Scope) {
        let tokens: Vec<_> = stream.into_iter().collect();
        let mut rest = tokens.as_slice();
        let mut scope = outer.clone();
        while let [token, after @ ..] = rest {
            let before = &tokens[..tokens.len() - rest.len()];
            rest = after;
            match (token, after) {
                (hash, [TokenTree::Group(attribute), item @ ..])
                    if is(hash, '#') && is_test_only(attribute.stream()) =>
                {
                    let is_end = |token: &TokenTree| is(token, ';') || is_group(token, Delimiter::Brace);
                    rest = item.iter().position(is_end).map_or(&[], |end| &item[end + 1..]);
                }
                // The lexer turns a doc comment into the attribute `doc = "…"`.
                (doc, [equals, TokenTree::Literal(_)]) if is_word(doc, "doc") && is(equals, '=') => return,
                (keyword, [TokenTree::Ident(name), TokenTree::Group(body), after @ ..]) if is_word(keyword, "mod") => {
                    self.add(name.to_string(), token, &scope);
                    let inline_modules = [scope.inline_modules.as_slice(), &[name.to_string()]].concat();
                    self.collect(body.stream(), &Scope { inline_modules, ..Scope::default() });
                    rest = after;
                }
                (keyword, [next, ..]) if is_word(keyword, "use") && !is(next, '<') => {
                    scope.role = if ends_with_pub(before) { Role::Reexport } else { Role::Import };
                }
                (keyword, [TokenTree::Ident(alias), ..]) if is_word(keyword, "as") && scope.role != Role::Code => {
                    self.names.last_mut().into_iter().for_each(|name| name.alias = Some(alias.to_string()));
                    rest = &after[1..];
                }
                (semicolon, _) if is(semicolon, ';') => scope.role = outer.role,
                (dot, [TokenTree::Ident(method), arguments, ..]) if is(dot, '.') && is_empty_call(arguments) => {
                    self.add(format!(".{method}()"), token, &scope);
                }
                (TokenTree::Ident(name), [first, second, after @ ..]) if is(first, ':') && is(second, ':') => {
                    scope.prefix = format!("{}{name}::", scope.prefix);
                    rest = after;
                    continue;
                }
                (TokenTree::Group(group), _) => self.collect(group.stream(), &scope),
                (TokenTree::Literal(literal), _) => self.literals.push((literal.to_string(), line(token))),
                // `env!("OUT_DIR")` finds the output of a build script, and says nothing of the user's environment.
                (env, [_, TokenTree::Group(name), ..])
                    if is_word(env, "env") && name.to_string() == r#"("OUT_DIR")"# => {}
                (TokenTree::Ident(name), [bang, TokenTree::Group(_), ..]) if is(bang, '!') => {
                    self.add(format!("{name}!"), token, &scope);
                }
                // `Vec::<T>::new`: the path ends before its generic arguments.
                (angle, _) if is(angle, '<') && !scope.prefix.is_empty() => {
                    self.add(scope.prefix.trim_end_matches(':').to_owned(), token, &scope);
                }
                (last, _) if matches!(last, TokenTree::Ident(_)) || (is(last, '*') && !scope.prefix.is_empty()) => {
                    self.add(format!("{}{last}", scope.prefix).trim_end_matches("::self").to_owned(), token, &scope);
                }
                _ => {}
            }
            outer.prefix.clone_into(&mut scope.prefix);
        }
    }

    fn add(&mut self, path: String, token: &TokenTree, scope: &Scope) {
        let inline_modules = scope.inline_modules.clone();
        self.names.push(Name { path, line: line(token), inline_modules, role: scope.role, alias: None });
    }
}

fn line(token: &TokenTree) -> usize {
    token.span().start().line
}

fn is(token: &TokenTree, character: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == character)
}

fn is_word(token: &TokenTree, word: &str) -> bool {
    matches!(token, TokenTree::Ident(ident) if ident == word)
}

fn is_group(token: &TokenTree, delimiter: Delimiter) -> bool {
    matches!(token, TokenTree::Group(group) if group.delimiter() == delimiter)
}

fn is_empty_call(token: &TokenTree) -> bool {
    matches!(token, TokenTree::Group(group) if group.delimiter() == Delimiter::Parenthesis && group.stream().is_empty())
}

/// Whether the tokens end with `pub`, `pub(crate)` or the like.
fn ends_with_pub(tokens: &[TokenTree]) -> bool {
    let last = tokens.iter().rev().find(|token| !is_group(token, Delimiter::Parenthesis));
    last.is_some_and(|token| is_word(token, "pub"))
}

fn is_test_only(attribute: TokenStream) -> bool {
    attribute.to_string().replace(' ', "") == "cfg(test)"
}
