//! Words whose text may be partly unknown.

use std::fmt;
use std::sync::Arc;

use crate::Tree;
use crate::wildcard::HOLE;

/// One argument as the program gets it, after expansion and quote removal. Parts of it may be unknown.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Word {
    /// The text, with a [`HOLE`] for each unknown part.
    pub text: String,
    /// How much its holes can stand for.
    pub uncertainty: Uncertainty,
    /// If set, the word's one hole is one of these names.
    pub names: Option<Arc<Names>>,
}

/// The names of a tree's files, as a program prints them.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Names {
    /// The files that are listed.
    pub tree: Tree,
    /// What stands before each path below the root: `src` for `find src`, and nothing for `ls src`.
    pub start: String,
    /// Other trees whose names were printed with these.
    pub others: Vec<Arc<Names>>,
}

/// How much the holes of a word can stand for, from least to most.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Uncertainty {
    /// It has no holes.
    #[default]
    None,
    /// A number, as from `$?` or `$((…))`.
    Number,
    /// A name, as of a git branch or a user. It has no blanks or wildcards, and does not start with a hyphen.
    Name,
    /// Any text, within this one word.
    Text,
    /// Any number of words.
    Words,
}

impl Word {
    /// A word whose text is known.
    pub fn known(text: impl Into<String>) -> Self {
        Self { text: text.into(), uncertainty: Uncertainty::None, names: None }
    }

    /// A word that is one hole.
    pub fn unknown(uncertainty: Uncertainty) -> Self {
        Self { text: HOLE.to_string(), uncertainty, names: None }
    }

    /// The text, if all of it is known.
    pub fn literal(&self) -> Option<&str> {
        (self.uncertainty == Uncertainty::None).then_some(&self.text)
    }

    /// Whether an unknown part could make this word, or one split from it, any option.
    pub fn could_be_option(&self) -> bool {
        self.names.is_none()
            && match self.uncertainty {
                Uncertainty::None | Uncertainty::Number => false,
                Uncertainty::Name if !self.text.starts_with('-') => false,
                Uncertainty::Name | Uncertainty::Text => {
                    self.text.split('=').next().is_some_and(|name| name.starts_with([HOLE, '-']) && name.contains(HOLE))
                }
                Uncertainty::Words => true,
            }
    }
}

impl fmt::Display for Word {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text.replace(HOLE, "…"))
    }
}
