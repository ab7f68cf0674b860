//! One state that the shell can be in. A line is followed for each, which keeps a variable's values apart.

use std::collections::BTreeMap;
use std::rc::Rc;

use toolgate_domain::shell::{Uncertainty, Word};

use super::limits::{Budget, Limit, MAX_WORLDS};

#[derive(Clone, Default, PartialEq, Eq)]
pub(super) struct AbstractState {
    pub(super) flow: Flow,
    pub(super) status: Status,
    pub(super) input: Stream,
    pub(super) shell: Rc<Shell>,
}

/// Where control goes next.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Flow {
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
pub(super) enum Status {
    #[default]
    Either,
    Success,
    Failure,
}

/// What is known of the text on a stream.
#[derive(Clone, Default, PartialEq, Eq)]
pub(super) enum Stream {
    /// Nothing. It may be a terminal, or `/dev/null`.
    #[default]
    Unknown,
    /// It is a pipe or a file.
    Piped,
    /// Exactly this and a newline.
    Text(Rc<Word>),
    /// Any number of lines, each like one of these: a name of a file, or a number.
    Lines(Rc<[Word]>),
}

#[derive(Clone, Default, PartialEq, Eq)]
pub(super) struct Shell {
    /// The absolute working folder, with links unresolved as in `$PWD`.
    pub(super) folder: Folder,
    /// What `pushd` saved, the latest last.
    pub(super) pushed: Vec<Folder>,
    /// What the line has set. Any other variable is as the environment has it.
    pub(super) variables: BTreeMap<Rc<str>, Variable>,
    /// Whether a variable whose name is unknown has been set.
    pub(super) tampered: bool,
    /// `$1` and so on.
    pub(super) arguments: Value,
    /// `$0`.
    pub(super) name: Value,
    /// For each running function, what its locals hide.
    pub(super) frames: Vec<BTreeMap<Rc<str>, Option<Variable>>>,
    pub(super) setup: Rc<Setup>,
}

/// `None` if it is unknown.
pub(super) type Folder = Option<Rc<str>>;

/// What changes the meaning of later commands. Worlds that differ in this are never merged.
#[derive(Clone, Default, PartialEq, Eq)]
pub(super) struct Setup {
    pub(super) functions: BTreeMap<String, Function>,
    pub(super) aliases: BTreeMap<String, Rc<str>>,
    pub(super) traps: Vec<Trap>,
    pub(super) options: Options,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Function {
    /// Its place among the line's definitions.
    pub(super) definition: usize,
    pub(super) exported: bool,
}

#[derive(Clone, PartialEq, Eq)]
pub(super) struct Trap {
    pub(super) script: Rc<Word>,
    pub(super) only_on_exit: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Options {
    pub(super) dotglob: bool,
    pub(super) extglob: bool,
    pub(super) globstar: bool,
    pub(super) lastpipe: bool,
    pub(super) nocaseglob: bool,
    pub(super) noglob: bool,
    pub(super) nullglob: bool,
    pub(super) physical: bool,
}

impl Options {
    /// What a new shell may have too. These only make globs match more.
    pub(super) fn inherited(self) -> Self {
        Self { noglob: false, nullglob: false, physical: false, ..self }
    }
}

#[derive(Clone, Default, PartialEq, Eq)]
pub(super) struct Variable {
    pub(super) value: Value,
    pub(super) exported: bool,
    /// Whether it has been given elements, which `name=value` leaves in place even if they are unknown by now.
    pub(super) is_array: bool,
    pub(super) attributes: Attributes,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Attributes {
    pub(super) associative: bool,
    pub(super) changes_case: bool,
    pub(super) integer: bool,
    pub(super) readonly: bool,
    pub(super) reference: bool,
}

#[derive(Clone, Default, PartialEq, Eq)]
pub(super) enum Value {
    /// Anything, or nothing.
    #[default]
    Unknown,
    Unset,
    Text(Rc<Word>),
    /// An array without gaps. An element of [`Uncertainty::Words`] stands for any number of them.
    List(Rc<[Word]>),
}

impl Value {
    pub(super) fn known(text: impl Into<String>) -> Self {
        Word::known(text).into()
    }

    pub(super) fn unknown_list() -> Self {
        Self::List(Self::Unknown.elements().into())
    }

    pub(super) fn number() -> Self {
        Word::unknown(Uncertainty::Number).into()
    }

    pub(super) fn elements(&self) -> Vec<Word> {
        match self {
            Self::Unknown => vec![Word::unknown(Uncertainty::Words)],
            Self::Unset => Vec::new(),
            Self::Text(word) => vec![Word::clone(word)],
            Self::List(words) => words.to_vec(),
        }
    }

    /// The words that are stored.
    pub(super) fn words(&self) -> &[Word] {
        match self {
            Self::Unknown | Self::Unset => &[],
            Self::Text(word) => std::slice::from_ref(word),
            Self::List(words) => words,
        }
    }

    pub(super) fn element(&self, index: usize) -> Self {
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
    pub(super) fn word(&self) -> Rc<Word> {
        match self.element(0) {
            Self::Text(word) => word,
            Self::Unset => Rc::default(),
            Self::Unknown | Self::List(_) => Word::unknown(Uncertainty::Text).into(),
        }
    }

    pub(super) fn is_number(&self) -> bool {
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
    pub(super) fn shell_mut(&mut self) -> &mut Shell {
        Rc::make_mut(&mut self.shell)
    }

    pub(super) fn setup_mut(&mut self) -> &mut Setup {
        Rc::make_mut(&mut self.shell_mut().setup)
    }

    pub(super) fn with_status(self, status: Status) -> Self {
        Self { status, ..self }
    }

    pub(super) fn with_flow(self, flow: Flow) -> Self {
        Self { flow, ..self }
    }

    /// For input that several commands read. Each takes some, so none can count on exact text.
    pub(super) fn sharing_input(self) -> Self {
        match self.input {
            Stream::Text(_) => Self { input: Stream::Piped, ..self },
            _ => self,
        }
    }

    /// About how many steps it takes to copy or compare.
    pub(super) fn weight(&self) -> usize {
        let Shell { variables, pushed, setup, .. } = &*self.shell;
        (variables.len() + pushed.len() + setup.functions.len() + setup.aliases.len() + setup.traps.len()) / 32
    }

    /// About how many steps it takes to compare the long values that the two do not share.
    fn comparison(&self, other: &Self) -> usize {
        if Rc::ptr_eq(&self.shell, &other.shell) {
            return 0;
        }
        let [ours, theirs] = [self, other]
            .map(|it| it.shell.variables.values().map(|it| it.value.words()).chain([it.shell.arguments.words()]));
        let apart = ours.zip(theirs).filter(|(one, two)| one.len() == two.len() && !std::ptr::eq(*one, *two));
        apart.flat_map(|(words, _)| words).map(|word| 64 + word.text.len()).sum::<usize>() / 4096
    }

    /// Takes in `other`, if one world can stand for both. Unless it `widens`, no value may be lost.
    fn absorb(&mut self, other: &Self, widens: bool) -> bool {
        if self.flow != other.flow {
            return false;
        }
        if self.shell != other.shell || self.input != other.input {
            // Success and failure stay apart, or `cd x && …` would lose its folder.
            let widened = (widens && self.status == other.status).then(|| self.shell.widened(&other.shell));
            let Some(shell) = widened.flatten() else { return false };
            self.shell = shell.into();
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

impl Shell {
    /// A shell that stands for both, if there is one.
    pub(super) fn widened(&self, other: &Self) -> Option<Self> {
        if self.setup != other.setup || self.frames != other.frames {
            return None;
        }
        let mut variables = BTreeMap::new();
        for name in self.variables.keys().chain(other.variables.keys()) {
            let [one, two] = [self, other].map(|shell| shell.variables.get(name).cloned().unwrap_or_default());
            (one.attributes == two.attributes).then_some(())?;
            let value = one.value.widened(&two.value);
            let (exported, is_array) = (one.exported && two.exported, one.is_array || two.is_array);
            variables.insert(Rc::clone(name), Variable { value, exported, is_array, ..one });
        }
        Some(Self {
            folder: self.folder.clone().filter(|_| self.folder == other.folder),
            pushed: if self.pushed == other.pushed { self.pushed.clone() } else { vec![None] },
            variables,
            tampered: self.tampered || other.tampered,
            arguments: self.arguments.widened(&other.arguments),
            name: self.name.widened(&other.name),
            frames: self.frames.clone(),
            setup: Rc::clone(&self.setup),
        })
    }
}

/// Drops repeats, and widens if too many worlds remain.
pub(super) fn settle(worlds: Vec<AbstractState>, budget: &mut Budget) -> Vec<AbstractState> {
    if worlds.len() < 2 { worlds } else { merge(worlds, false, budget) }
}

/// Merges all that can be merged, making unknown whatever differs.
pub(super) fn widen(worlds: Vec<AbstractState>, budget: &mut Budget) -> Vec<AbstractState> {
    merge(worlds, true, budget)
}

fn merge(worlds: Vec<AbstractState>, widens: bool, budget: &mut Budget) -> Vec<AbstractState> {
    let mut kept: Vec<AbstractState> = Vec::new();
    let mut rest = worlds.into_iter();
    while let Some(world) = rest.next() {
        let comparisons: usize = kept.iter().map(|kept| kept.comparison(&world)).sum();
        if !budget.spend((1 + world.weight()) * (1 + kept.len() * if widens { 4 } else { 1 }) + comparisons) {
            break;
        }
        if !kept.iter_mut().any(|kept| kept.absorb(&world, widens)) {
            kept.push(world);
        }
        match kept.len() > MAX_WORLDS {
            true if widens => budget.exceed(Limit::Worlds),
            true => return widen(kept.into_iter().chain(rest).collect(), budget),
            false => {}
        }
    }
    kept
}

/// One of the words that `word` stands for.
pub(super) fn one_of(word: Word) -> Word {
    match word.uncertainty {
        Uncertainty::Words if word.names.is_some() => Word { uncertainty: Uncertainty::Text, ..word },
        Uncertainty::Words => Word::unknown(Uncertainty::Text),
        _ => word,
    }
}
