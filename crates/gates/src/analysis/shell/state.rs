//! Abstract states, and how they are joined. Each is one situation that the shell can be in.

use std::collections::BTreeMap;
use std::rc::Rc;

use toolgate_domain::shell::{Uncertainty, Word};

use super::limits::{Budget, Limit, MAX_STATES};
use crate::analysis::programs::SwitchedBranch;

#[derive(Clone, Default, PartialEq, Eq)]
pub(crate) struct AbstractState {
    pub(crate) flow: Flow,
    pub(crate) status: Status,
    pub(crate) input: Stream,
    pub(crate) env: Rc<Environment>,
}

/// Where control goes next.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Flow {
    #[default]
    Next,
    /// Out of this many loops.
    Break(usize),
    Continue(usize),
    Return,
    /// An error drops the rest of this line of the script.
    Abort,
    Exit,
}

/// How the last command ended.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Status {
    #[default]
    Either,
    Success,
    Failure,
}

/// What is known of the text on standard input or output.
#[derive(Clone, Default, PartialEq, Eq)]
pub(crate) enum Stream {
    /// Nothing is known. It may be a terminal, or `/dev/null`.
    #[default]
    Unknown,
    /// It is a pipe or a file.
    Piped,
    /// Exactly this text and a newline.
    Text(Rc<Word>),
    /// Any number of lines, each matching one of these words: a file name or a number.
    Lines(Rc<[Word]>),
}

/// What POSIX calls the shell execution environment. A subshell gets a copy.
#[derive(Clone, Default, PartialEq, Eq)]
pub(crate) struct Environment {
    /// The absolute working folder, with links unresolved as in `$PWD`.
    pub(crate) folder: Folder,
    /// The folders that `pushd` saved, the most recent last.
    pub(crate) pushed: Vec<Folder>,
    /// The variables that the line has set. Any other is inherited from the environment.
    pub(crate) variables: BTreeMap<Rc<str>, Variable>,
    /// Whether a variable whose name is unknown has been set.
    pub(crate) has_unknown_assignment: bool,
    /// `$1` and so on.
    pub(crate) arguments: Value,
    /// `$0`.
    pub(crate) name: Value,
    /// For each running function, the variables that its locals shadow.
    pub(crate) frames: Vec<BTreeMap<Rc<str>, Option<Variable>>>,
    pub(crate) setup: Rc<Setup>,
    /// The git branch that the line has switched to, if it surely has.
    pub(crate) git_branch: Option<Rc<SwitchedBranch>>,
}

/// An absolute folder, or `None` if it is unknown.
pub(crate) type Folder = Option<Rc<str>>;

/// Definitions and options that change what later commands mean. States that differ in these are never merged.
#[derive(Clone, Default, PartialEq, Eq)]
pub(crate) struct Setup {
    pub(crate) functions: BTreeMap<String, Function>,
    pub(crate) aliases: BTreeMap<String, Rc<str>>,
    pub(crate) traps: Vec<Trap>,
    pub(crate) options: Options,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Function {
    /// Its index among the line's function definitions.
    pub(crate) definition: usize,
    pub(crate) exported: bool,
}

#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Trap {
    pub(crate) script: Rc<Word>,
    pub(crate) only_on_exit: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Options {
    pub(crate) dotglob: bool,
    pub(crate) extglob: bool,
    pub(crate) globstar: bool,
    pub(crate) lastpipe: bool,
    pub(crate) nocaseglob: bool,
    pub(crate) noglob: bool,
    pub(crate) nullglob: bool,
    pub(crate) physical: bool,
}

impl Options {
    /// The options that a child shell may inherit. They only make globs match more, so assuming them is safe.
    pub(crate) fn inherited(self) -> Self {
        Self { noglob: false, nullglob: false, physical: false, ..self }
    }
}

#[derive(Clone, Default, PartialEq, Eq)]
pub(crate) struct Variable {
    pub(crate) value: Value,
    pub(crate) exported: bool,
    /// Whether it is an array. `name=value` then keeps the other elements, even if they have become unknown.
    pub(crate) is_array: bool,
    pub(crate) attributes: Attributes,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Attributes {
    pub(crate) associative: bool,
    pub(crate) changes_case: bool,
    pub(crate) integer: bool,
    pub(crate) readonly: bool,
    pub(crate) reference: bool,
}

#[derive(Clone, Default, PartialEq, Eq)]
pub(crate) enum Value {
    /// Any value, or unset.
    #[default]
    Unknown,
    Unset,
    Text(Rc<Word>),
    /// An array without gaps. An element of [`Uncertainty::Words`] stands for any number of them.
    List(Rc<[Word]>),
}

impl Value {
    pub(crate) fn known(text: impl Into<String>) -> Self {
        Word::known(text).into()
    }

    pub(crate) fn unknown_list() -> Self {
        Self::List(Self::Unknown.elements().into())
    }

    pub(crate) fn number() -> Self {
        Word::unknown(Uncertainty::Number).into()
    }

    pub(crate) fn elements(&self) -> Vec<Word> {
        match self {
            Self::Unknown => vec![Word::unknown(Uncertainty::Words)],
            Self::Unset => Vec::new(),
            Self::Text(word) => vec![Word::clone(word)],
            Self::List(words) => words.to_vec(),
        }
    }

    /// The words that are stored.
    pub(crate) fn words(&self) -> &[Word] {
        match self {
            Self::Unknown | Self::Unset => &[],
            Self::Text(word) => std::slice::from_ref(word),
            Self::List(words) => words,
        }
    }

    pub(crate) fn element(&self, index: usize) -> Self {
        match self {
            Self::Text(_) if index > 0 => Self::Unset,
            Self::List(words) => {
                match words.iter().take(index.saturating_add(1)).position(|it| it.uncertainty == Uncertainty::Words) {
                    None => words.get(index).map_or(Self::Unset, |word| word.clone().into()),
                    Some(at)
                        if words.len() - at < 5
                            && words[at].names.is_some()
                            && words[at..].iter().all(|it| *it == words[at]) =>
                    {
                        one_of(words[at].clone()).into()
                    }
                    Some(_) => Self::Unknown,
                }
            }
            _ => self.clone(),
        }
    }

    /// What `$name` gives.
    pub(crate) fn word(&self) -> Rc<Word> {
        match self.element(0) {
            Self::Text(word) => word,
            Self::Unset => Rc::default(),
            Self::Unknown | Self::List(_) => Word::unknown(Uncertainty::Text).into(),
        }
    }

    pub(crate) fn is_number(&self) -> bool {
        matches!(self, Self::Text(word) if word.uncertainty <= Uncertainty::Number
            && word.text.bytes().all(|byte| byte == 0 || byte.is_ascii_digit()))
    }

    fn widened(&self, other: &Self) -> Self {
        match self == other {
            true => self.clone(),
            false if self.is_number() && other.is_number() => Self::number(),
            false => Self::Unknown,
        }
    }
}

impl From<Word> for Value {
    fn from(word: Word) -> Self {
        Self::Text(word.into())
    }
}

impl AbstractState {
    pub(crate) fn env_mut(&mut self) -> &mut Environment {
        Rc::make_mut(&mut self.env)
    }

    pub(crate) fn setup_mut(&mut self) -> &mut Setup {
        Rc::make_mut(&mut self.env_mut().setup)
    }

    pub(crate) fn with_status(self, status: Status) -> Self {
        Self { status, ..self }
    }

    pub(crate) fn with_flow(self, flow: Flow) -> Self {
        Self { flow, ..self }
    }

    /// Forgets the exact text of standard input. When several commands read it, each may consume any part.
    pub(crate) fn sharing_input(self) -> Self {
        match self.input {
            Stream::Text(_) => Self { input: Stream::Piped, ..self },
            _ => self,
        }
    }

    /// About how many steps it takes to copy or compare.
    pub(crate) fn weight(&self) -> usize {
        let Environment { variables, pushed, setup, .. } = &*self.env;
        (variables.len() + pushed.len() + setup.functions.len() + setup.aliases.len() + setup.traps.len()) / 32
    }

    /// About how many steps it takes to compare the long values that the two do not share.
    fn comparison(&self, other: &Self) -> usize {
        if Rc::ptr_eq(&self.env, &other.env) {
            return 0;
        }
        let [ours, theirs] = [self, other]
            .map(|it| it.env.variables.values().map(|it| it.value.words()).chain([it.env.arguments.words()]));
        let apart = ours.zip(theirs).filter(|(one, two)| one.len() == two.len() && !std::ptr::eq(*one, *two));
        apart.flat_map(|(words, _)| words).map(|word| 64 + word.text.len()).sum::<usize>() / 4096
    }

    /// Merges `other` into this state, if one state can stand for both. Values may be lost only if `widens` is set.
    fn try_merge(&mut self, other: &Self, widens: bool) -> bool {
        if self.flow != other.flow {
            return false;
        }
        if self.env != other.env || self.input != other.input {
            // Success and failure stay apart, or `cd x && …` would lose its folder.
            let widened = (widens && self.status == other.status).then(|| self.env.widened(&other.env));
            let Some(env) = widened.flatten() else { return false };
            self.env = env.into();
            if self.input != other.input {
                self.input = Stream::Unknown;
            }
        }
        if self.status != other.status {
            self.status = Status::Either;
        }
        true
    }
}

impl Environment {
    /// An environment that covers both, unless they differ in something that cannot become unknown.
    pub(crate) fn widened(&self, other: &Self) -> Option<Self> {
        if self.setup != other.setup || self.frames != other.frames {
            return None;
        }
        let mut variables = BTreeMap::new();
        for name in self.variables.keys().chain(other.variables.keys()) {
            let [one, two] = [self, other].map(|env| env.variables.get(name).cloned().unwrap_or_default());
            (one.attributes == two.attributes).then_some(())?;
            let value = one.value.widened(&two.value);
            let (exported, is_array) = (one.exported && two.exported, one.is_array || two.is_array);
            variables.insert(Rc::clone(name), Variable { value, exported, is_array, ..one });
        }
        Some(Self {
            folder: self.folder.clone().filter(|_| self.folder == other.folder),
            pushed: if self.pushed == other.pushed { self.pushed.clone() } else { vec![None] },
            variables,
            has_unknown_assignment: self.has_unknown_assignment || other.has_unknown_assignment,
            arguments: self.arguments.widened(&other.arguments),
            name: self.name.widened(&other.name),
            frames: self.frames.clone(),
            setup: Rc::clone(&self.setup),
            git_branch: self.git_branch.clone().filter(|_| self.git_branch == other.git_branch),
        })
    }
}

/// Joins the states of several branches: drops duplicates, and widens if too many remain.
pub(crate) fn join(states: Vec<AbstractState>, budget: &mut Budget) -> Vec<AbstractState> {
    if states.len() < 2 { states } else { merge(states, false, budget) }
}

/// Merges as many states as possible. `{f=a, g=1}` and `{f=b, g=1}` become `{f=unknown, g=1}`.
pub(crate) fn widen(states: Vec<AbstractState>, budget: &mut Budget) -> Vec<AbstractState> {
    merge(states, true, budget)
}

fn merge(states: Vec<AbstractState>, widens: bool, budget: &mut Budget) -> Vec<AbstractState> {
    let mut kept: Vec<AbstractState> = Vec::new();
    let mut rest = states.into_iter();
    while let Some(state) = rest.next() {
        let comparisons: usize = kept.iter().map(|kept| kept.comparison(&state)).sum();
        if !budget.spend((1 + state.weight()) * (1 + kept.len() * if widens { 4 } else { 1 }) + comparisons) {
            break;
        }
        if !kept.iter_mut().any(|kept| kept.try_merge(&state, widens)) {
            kept.push(state);
        }
        match kept.len() > MAX_STATES {
            true if widens => budget.exceed(Limit::States),
            true => return widen(kept.into_iter().chain(rest).collect(), budget),
            false => {}
        }
    }
    kept
}

/// A single word out of the several that `word` may stand for.
pub(crate) fn one_of(word: Word) -> Word {
    match word.uncertainty {
        Uncertainty::Words if word.names.is_some() => Word { uncertainty: Uncertainty::Text, ..word },
        Uncertainty::Words => Word::unknown(Uncertainty::Text),
        _ => word,
    }
}
