//! The names that Rust source uses, inside macros too, and leaving out comments, strings and test-only items.

use proc_macro2::{Delimiter, LexError, TokenStream, TokenTree};

/// One use of a path. A `use` with braces counts once for each thing that it imports.
pub(super) struct Name {
    /// Such as `std::fs::read`, `std::*`, `println!`, or `.exists()` for a method with no arguments.
    pub(super) path: String,
    pub(super) line: usize,
}

pub(super) fn in_source(source: &str) -> Result<Vec<Name>, LexError> {
    let mut names = Vec::new();
    collect(source.parse()?, "", &mut names);
    Ok(names)
}

fn collect(stream: TokenStream, prefix: &str, names: &mut Vec<Name>) {
    let tokens: Vec<_> = stream.into_iter().collect();
    let mut rest = tokens.as_slice();
    let mut path = prefix.to_owned();
    while let [token, after @ ..] = rest {
        rest = after;
        match (token, after) {
            (hash, [TokenTree::Group(attribute), item @ ..]) if is(hash, '#') && is_test_only(attribute.stream()) => {
                let is_end = |token: &TokenTree| is(token, ';') || is_group(token, Delimiter::Brace);
                rest = item.iter().position(is_end).map_or(&[], |end| &item[end + 1..]);
            }
            (dot, [TokenTree::Ident(method), TokenTree::Group(arguments), ..])
                if is(dot, '.') && arguments.delimiter() == Delimiter::Parenthesis && arguments.stream().is_empty() =>
            {
                names.push(Name { path: format!(".{method}()"), line: method.span().start().line });
            }
            (TokenTree::Ident(name), [first, second, after @ ..]) if is(first, ':') && is(second, ':') => {
                path = format!("{path}{name}::");
                rest = after;
                continue;
            }
            (TokenTree::Group(group), _) => collect(group.stream(), &path, names),
            (TokenTree::Ident(name), [bang, TokenTree::Group(_), ..]) if is(bang, '!') => {
                names.push(Name { path: format!("{name}!"), line: name.span().start().line });
            }
            (last, _) if matches!(last, TokenTree::Ident(_)) || (is(last, '*') && !path.is_empty()) => {
                let path = format!("{path}{last}");
                names.push(Name { path: path.trim_end_matches("::self").to_owned(), line: last.span().start().line });
            }
            _ => {}
        }
        prefix.clone_into(&mut path);
    }
}

fn is(token: &TokenTree, character: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == character)
}

fn is_group(token: &TokenTree, delimiter: Delimiter) -> bool {
    matches!(token, TokenTree::Group(group) if group.delimiter() == delimiter)
}

fn is_test_only(attribute: TokenStream) -> bool {
    attribute.to_string().replace(' ', "") == "cfg(test)"
}
