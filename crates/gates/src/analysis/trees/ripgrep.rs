//! ripgrep's `--glob`, which `fd` and the hosts' search tools share.

use std::sync::LazyLock;

use ignore::types::{FileTypeDef, TypesBuilder};
use toolgate_domain::shell::Word;
use toolgate_domain::{EntryKind, EntryTest, Glob, GlobSyntax, TreeFilter};

/// The filter that `globs`, each with whether it ignores case, make for a search of `root`.
///
/// The last glob that matches decides, over hidden names and ignore files too. Once any glob includes, a file must
/// match one.
pub(crate) fn filter<'w>(globs: impl Iterator<Item = (&'w Word, bool)>, root: &Word) -> TreeFilter {
    let mut rules = Vec::new();
    let mut surely_includes = false;
    for (glob, ignores_case) in globs {
        match glob.literal() {
            None if glob.text.starts_with('!') => {}
            None => rules.push((EntryTest::Perhaps, true)),
            // These are lines of an ignore file, so there are comments and blanks.
            Some(line) if line.starts_with('#') || line.trim().is_empty() => {}
            Some(line) => {
                let excluded = line.strip_prefix('!');
                surely_includes |= excluded.is_none();
                rules.push((test(excluded.unwrap_or(line), ignores_case, root), excluded.is_none()));
            }
        }
    }
    if rules.is_empty() {
        return TreeFilter::default();
    }
    let last_match = |otherwise| EntryTest::LastMatch { rules: rules.clone(), otherwise };
    TreeFilter {
        keep: Some(last_match(!surely_includes)),
        prune: Some(!last_match(true)),
        admit: rules.iter().any(|(_, includes)| *includes).then(|| last_match(false)),
    }
}

/// What one glob matches. One with a slash in it starts from the working folder, not from `root`.
pub(crate) fn test(line: &str, ignores_case: bool, root: &Word) -> EntryTest {
    let glob = |pattern: &str| Glob { pattern: pattern.to_owned(), syntax: GlobSyntax::Ripgrep, ignores_case };
    let line = if line.ends_with("\\ ") { line } else { line.trim_end() };
    let folder = line.strip_suffix('/');
    let pattern = folder.unwrap_or(line);
    let name = pattern.trim_start_matches("**/");
    let test = match root.literal() {
        _ if !name.contains('/') => EntryTest::Name(glob(name)),
        Some(root) if pattern.starts_with("**/") || !(root.starts_with('/') || root.contains("..")) => {
            let folder = root.trim_start_matches("./").trim_end_matches('/');
            let start = if matches!(folder, "." | "") { String::new() } else { format!("{folder}/") };
            let pattern = pattern.strip_prefix('/').unwrap_or(pattern);
            // `dir/**` is what lies in the folder, and not the folder itself.
            let pattern = if pattern.ends_with("/**") { format!("{pattern}/*") } else { pattern.to_owned() };
            EntryTest::Path { start, glob: glob(&pattern) }
        }
        // Where the working folder lies above such a root is not known here, but the last name must still match.
        _ => match pattern.rsplit('/').next().filter(|name| !name.contains("**") && !pattern.contains(['{', '['])) {
            Some(name) => EntryTest::All(vec![EntryTest::Name(glob(name)), EntryTest::Perhaps]),
            None => EntryTest::Perhaps,
        },
    };
    if folder.is_some() { EntryTest::All(vec![EntryTest::Kind(EntryKind::Folder), test]) } else { test }
}

/// The globs of one of ripgrep's file types, from the table that ripgrep itself uses.
pub(crate) fn type_globs(name: &str) -> Option<&'static [String]> {
    static TYPES: LazyLock<Vec<FileTypeDef>> = LazyLock::new(|| TypesBuilder::new().add_defaults().definitions());
    TYPES.iter().find(|definition| definition.name() == name).map(FileTypeDef::globs)
}
