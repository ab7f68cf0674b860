//! Turns the expanded parts of one word into arguments: splitting, then globs.

use toolgate_domain::shell::{Shell, Uncertainty, Word};
use toolgate_domain::wildcard::HOLE;

use super::globs::Globbed;
use super::pattern::push_quoted;
use crate::analysis::shell::exec::outputs::RANDOM_NAME;
use crate::analysis::shell::interpreter::Interpreter;
use crate::analysis::shell::state::{AbstractState, Value};

pub(crate) struct Part {
    pub(crate) word: Word,
    pub(crate) kind: PartKind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum PartKind {
    /// Unquoted text of the line, in which globs count.
    Typed,
    Quoted,
    /// The result of an unquoted expansion, which is split too.
    Split,
    /// The output of an unquoted command substitution. zsh splits only this.
    Output,
    /// An element of `"$@"` or `"${list[@]}"`, which may stand for several.
    Element,
    /// The gap between two elements. Its text joins them where nothing is split.
    Gap,
}

/// Appends `more` to `word`. A hole keeps its list of possible file names only if it is the word's only hole.
pub(crate) fn append(word: &mut Word, more: &Word) {
    if more.uncertainty != Uncertainty::None {
        word.names = more.names.clone().filter(|_| word.uncertainty == Uncertainty::None);
        word.uncertainty = word.uncertainty.max(more.uncertainty);
    }
    word.text.push_str(&more.text);
}

/// Joins the parts into one word. A list of file names stays marked as several words, in case it is split later.
pub(crate) fn joined(parts: Vec<Part>) -> Word {
    let mut words = parts.into_iter().map(|part| part.word);
    let mut whole = words.next().unwrap_or_default();
    words.for_each(|word| append(&mut whole, &word));
    if whole.names.is_none() {
        whole.uncertainty = whole.uncertainty.min(Uncertainty::Text);
    }
    whole
}

/// The parts as a pattern, if all of it is known and it is no extended glob.
pub(crate) fn pattern(parts: &[Part]) -> Option<String> {
    let mut pattern = String::new();
    for part in parts {
        match (part.kind, part.word.literal()?) {
            (PartKind::Typed | PartKind::Split | PartKind::Output, text) if text.contains('(') => return None,
            (PartKind::Typed | PartKind::Split | PartKind::Output, text) => pattern.push_str(text),
            (_, text) => push_quoted(&mut pattern, text),
        }
    }
    Some(pattern)
}

#[derive(Default)]
struct Field {
    word: Word,
    /// Its text as a pattern, and where in the text the first wildcard is. Made only once there is one.
    glob: Option<(String, usize)>,
    /// Whether it has an unquoted backslash, which can change what a glob means.
    has_backslash: bool,
}

impl Field {
    fn push_unquoted(&mut self, text: &str) {
        if self.glob.is_none()
            && let Some(at) = text.find(['*', '?', '[', '('])
        {
            let mut pattern = String::new();
            push_quoted(&mut pattern, &self.word.text);
            self.glob = Some((pattern, self.word.text.len() + at));
        }
        self.has_backslash |= text.contains('\\');
        self.glob.iter_mut().for_each(|(pattern, _)| pattern.push_str(text));
        self.word.text.push_str(text);
    }

    fn push_quoted(&mut self, word: &Word) {
        self.glob.iter_mut().for_each(|(pattern, _)| push_quoted(pattern, &word.text));
        append(&mut self.word, word);
    }
}

#[derive(Default)]
struct Splitter {
    done: Vec<Field>,
    current: Option<Field>,
    /// Whether white space ended the last field, so that another separator next to it makes no empty one.
    after_space: bool,
}

impl Splitter {
    fn field(&mut self) -> &mut Field {
        self.after_space = false;
        self.current.get_or_insert_default()
    }

    fn split(&mut self, word: &Word, separators: &str, globs: bool) {
        // One name is taken to have no blanks, and a number or a ref has none.
        let is_plain = separators.chars().all(|it| matches!(it, ' ' | '\t' | '\n'));
        let hole = match is_plain && (word.names.is_some() || word.uncertainty <= Uncertainty::Name) {
            true => Word { text: HOLE.into(), uncertainty: word.uncertainty, names: word.names.clone() },
            false => Word::unknown(Uncertainty::Words),
        };
        let mut rest = word.text.as_str();
        while !rest.is_empty() {
            let (run, after) =
                rest.split_at(rest.find(|it| it == HOLE || separators.contains(it)).unwrap_or(rest.len()));
            match run {
                "" => {}
                _ if globs => self.field().push_unquoted(run),
                _ => self.field().push_quoted(&Word::known(run)),
            }
            let mut after = after.chars();
            match after.next() {
                None => {}
                Some(HOLE) => self.field().push_quoted(&hole),
                Some(' ' | '\t' | '\n') => {
                    self.after_space |= self.current.is_some();
                    self.done.extend(self.current.take());
                }
                Some(_) if std::mem::take(&mut self.after_space) => {}
                Some(_) => self.done.push(self.current.take().unwrap_or_default()),
            }
            rest = after.as_str();
        }
    }
}

/// Whether `shell` is known to split `word` into the same fields as bash.
fn splits_as_bash(word: &Word, separators: &str, shell: Shell) -> bool {
    let is_plain = separators.trim().is_empty();
    match shell {
        _ if !is_plain && word.text.contains(RANDOM_NAME) => false,
        Shell::Bash | Shell::Bash3 | Shell::Dash => true,
        Shell::Zsh => is_plain,
        // It also expands braces and extended globs in a value.
        Shell::Ksh => is_plain && !word.text.contains(['{', '(']),
    }
}

impl Interpreter<'_> {
    /// The characters of `IFS`, if they are known.
    pub(crate) fn separators(&self, state: &AbstractState) -> Option<String> {
        match self.value("IFS", state) {
            Value::Unset => Some(" \t\n".to_owned()),
            value => value.word().literal().filter(|text| text.len() < 64).map(str::to_owned),
        }
    }

    pub(crate) fn fields(&mut self, parts: Vec<Part>, state: &AbstractState, out: &mut Vec<Word>) {
        let (mut splitter, shell) = (Splitter::default(), self.shell());
        let has_gap = parts.iter().any(|part| part.kind == PartKind::Gap);
        // bash 5.2 does not split a word that ends in a lone `$`.
        let is_split = |part: &Part| matches!(part.kind, PartKind::Split | PartKind::Output);
        if parts.iter().any(is_split) && parts.iter().any(|it| it.kind == PartKind::Typed && it.word.text == "$") {
            return out.push(Word::unknown(Uncertainty::Words));
        }
        for Part { mut word, kind } in parts {
            match kind {
                PartKind::Typed => splitter.field().push_unquoted(&word.text),
                PartKind::Element => splitter.field().push_quoted(&word),
                PartKind::Quoted => {
                    word.uncertainty = word.uncertainty.min(Uncertainty::Text);
                    splitter.field().push_quoted(&word);
                }
                PartKind::Gap => splitter.done.extend(splitter.current.take()),
                PartKind::Split if shell == Shell::Zsh => splitter.split(&word, "", false),
                PartKind::Split | PartKind::Output => {
                    match self.separators(state).filter(|it| splits_as_bash(&word, it, shell)) {
                        // Each byte may be a field.
                        _ if !self.budget.spend(word.text.len() / 4) => return,
                        Some(separators) => splitter.split(&word, &separators, shell != Shell::Zsh),
                        None => splitter.field().push_quoted(&Word::unknown(Uncertainty::Words)),
                    }
                }
            }
        }
        splitter.done.extend(splitter.current);
        // If an array's unknown elements turn out to be none, the text beside them joins a different element.
        let is_glued = |it: &Field| it.word.uncertainty == Uncertainty::Words && it.word.text.len() > 1;
        if has_gap && splitter.done.iter().any(is_glued) {
            return out.push(Word::unknown(Uncertainty::Words));
        }
        for field in splitter.done {
            self.budget.spend(1);
            self.finish_field(field, state, out);
        }
    }

    /// A glob shows the names in the folders that hold its matches, as `echo ~/*` does.
    fn list_for_glob(&mut self, matches: &[String], state: &AbstractState) {
        let holder = |path: &'_ str| path.trim_end_matches('/').rfind('/').map_or(0, |slash| slash + 1);
        let mut folders: Vec<_> = matches.iter().map(|path| &path[..holder(path)]).collect();
        folders.dedup();
        for folder in folders {
            match folder {
                "" if self.has_moved(state) => self.record_stat(&Word::known("."), ".", state),
                "" => {}
                _ => self.record_stat(&Word::known(folder), folder, state),
            }
        }
    }

    fn finish_field(
        &mut self,
        Field { mut word, glob, has_backslash }: Field,
        state: &AbstractState,
        out: &mut Vec<Word>,
    ) {
        // Text next to a listing joins only its first or last name.
        if word.uncertainty == Uncertainty::Words && word.text.len() > 1 {
            word.names = None;
        }
        let mut options = state.env.setup.options;
        let Some((pattern, first)) = glob.filter(|_| !options.noglob) else { return out.push(word) };
        options.dotglob |= state.env.has_unknown_assignment || state.env.variables.contains_key("GLOBIGNORE");
        let is_extended = options.extglob && word.text.contains('(');
        let globbed = match word.literal() {
            _ if is_extended => Globbed::Unknown,
            _ if !word.text[first..].contains(['*', '?', '[']) => Globbed::Plain,
            Some(_) if !has_backslash => self.glob(&pattern, &state.env.folder, options),
            _ => Globbed::Unknown,
        };
        if let Globbed::Paths(matches) = &globbed {
            self.list_for_glob(matches, state);
        }
        // In zsh, a glob that is malformed or matches nothing is an error.
        self.expansion.may_abort |= self.shell() == Shell::Zsh
            && word.text.len() > 1
            && !matches!(&globbed, Globbed::Paths(paths) if !paths.is_empty());
        match globbed {
            Globbed::Paths(paths) if !paths.is_empty() || options.nullglob => {
                out.extend(paths.into_iter().map(Word::known))
            }
            Globbed::Paths(_) | Globbed::Plain => out.push(word),
            Globbed::Unknown => {
                word.text.truncate(if is_extended || has_backslash { 0 } else { first });
                out.push(Word { text: word.text + "\0", uncertainty: Uncertainty::Words, names: None });
            }
        }
    }
}
