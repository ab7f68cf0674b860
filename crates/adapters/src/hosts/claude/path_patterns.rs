//! Claude Code's path patterns, which are those of `.gitignore`: a `*` stays within one name, `**` does not, a pattern
//! without a slash is at any depth, and one that matches a folder matches all that is in it.

/// The toolgate patterns that one Claude Code pattern translates to.
pub(super) struct Paths {
    pub(super) patterns: Vec<String>,
    /// Whether they match exactly the same paths as the original.
    pub(super) is_exact: bool,
}

/// Splits off where a pattern starts. `anchor` is what a single leading slash stands for.
fn start<'p>(pattern: &'p str, anchor: &'p str) -> (&'p str, &'p str) {
    let starts = [("//", ""), ("~/", "~"), ("./", "."), ("/", anchor)];
    let found = starts.into_iter().find_map(|(prefix, folder)| Some((folder, pattern.strip_prefix(prefix)?)));
    found.unwrap_or(if pattern == "~" { ("~", "**") } else { (".", pattern) })
}

/// Patterns that match no more than `pattern` does, if there are any.
pub(super) fn at_most(pattern: &str, anchor: &str) -> Option<Vec<String>> {
    let (folder, rest) = start(pattern, anchor);
    if rest.is_empty()
        || rest.contains(['?', '[', '\\', '{'])
        || rest.starts_with('!')
        || rest.matches("**/").count() > 2
        || rest.split('/').any(|name| name == "..")
    {
        return None;
    }
    let rest = rest.strip_suffix('/').map_or(rest.to_owned(), |folder| format!("{folder}/**"));
    let rest =
        if rest.contains('/') || rest == "**" || !pattern.starts_with(&*rest) { rest } else { format!("**/{rest}") };
    // Our star crosses folders, so it can stand only for `**`, or for `**/*` before the end of a name.
    let is_ending = |name: &str| name.strip_prefix('*').is_some_and(|ending| !ending.contains('*'));
    let rest = match rest.rsplit_once('/') {
        Some((above, name)) if is_ending(name) && above.rsplit('/').next() == Some("**") => {
            format!("{above}{}", &name[1..])
        }
        _ if rest.split('/').any(|name| name.contains('*') && name != "**") => return None,
        _ => rest,
    };
    let is_sound = rest.rsplit('/').skip(1).all(|name| name == "**" || !name.contains('*'));
    is_sound.then(|| at_each_depth(&rest).into_iter().map(|rest| format!("{folder}/{rest}")).collect())
}

/// Patterns that match all that `pattern` does.
pub(super) fn at_least(pattern: &str, anchor: &str) -> Paths {
    let (folder, rest) = start(pattern, anchor);
    let rest = rest.trim_end_matches('/');
    let name = rest.strip_suffix("/**").unwrap_or(rest);
    let is_at_any_depth = folder == "." && !pattern.starts_with('/') && !name.contains('/');
    let (literal, has_classes) = without_classes(if rest.is_empty() || rest == "." { "**" } else { rest });
    let rest = if is_at_any_depth { format!("**/{literal}") } else { literal };
    let mut patterns: Vec<String> = Vec::new();
    for form in at_each_depth(&rest) {
        let content = (!form.ends_with('*')).then(|| format!("{folder}/{form}/*"));
        patterns.extend([format!("{folder}/{form}")].into_iter().chain(content));
    }
    let crosses_folders =
        |name: &str| name != "**" && name.trim_start_matches('*').trim_end_matches('*').contains(['*', '?']);
    let has_lone_star =
        !rest.starts_with("**/") && rest.split('/').any(|name| name != "**" && name != "*" && name.contains('*'));
    Paths { patterns, is_exact: !has_classes && !has_lone_star && !rest.split('/').any(crosses_folders) }
}

/// `**/` is no folder or any number of them, which takes two of our patterns unless a star follows.
fn at_each_depth(pattern: &str) -> Vec<String> {
    /// Past this many forms, one wider pattern stands for them.
    const MAX_FORMS: usize = 8;
    let mut forms = vec![String::new()];
    let mut names = pattern.split('/').peekable();
    while let Some(name) = names.next() {
        let endings: Vec<String> = match (name, names.peek()) {
            ("**", Some(next)) if next.starts_with('*') => vec![String::new()],
            ("**", Some(_)) if forms.len() >= MAX_FORMS => vec!["*".to_owned()],
            ("**", Some(_)) => vec![String::new(), "*/".to_owned()],
            (_, next) => vec![name.replace("**", "*") + if next.is_some() { "/" } else { "" }],
        };
        forms = forms.iter().flat_map(|form| endings.iter().map(move |ending| format!("{form}{ending}"))).collect();
    }
    forms
}

/// With `?` for each `[…]` and `*` for each `{…}`, and without escapes.
fn without_classes(pattern: &str) -> (String, bool) {
    let (mut plain, mut has_classes) = (String::new(), false);
    let mut characters = pattern.chars();
    while let Some(character) = characters.next() {
        let (end, wildcard) = match character {
            '\\' => {
                plain.extend(characters.next());
                continue;
            }
            '[' => (']', '?'),
            '{' => ('}', '*'),
            _ => {
                plain.push(character);
                continue;
            }
        };
        match characters.as_str().split_once(end) {
            Some((_, rest)) => {
                (characters, has_classes) = (rest.chars(), true);
                plain.push(wildcard);
            }
            None => plain.push(character),
        }
    }
    (plain, has_classes)
}
