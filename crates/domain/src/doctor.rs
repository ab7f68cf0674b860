//! What a look at an installation finds.

/// One thing that was looked at. The texts can hold a project's own words.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Note {
    /// It is as it should be.
    Fine(String),
    /// It works, but probably not as the user wants.
    Warning(Trouble),
    /// It does not work.
    Problem(Trouble),
}

/// Something amiss, which never comes without its mend.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Trouble {
    /// What is amiss.
    pub what: String,
    /// What to do about it.
    pub help: String,
}

impl Note {
    /// A [`Note::Warning`].
    pub fn warning(what: impl Into<String>, help: impl Into<String>) -> Self {
        Self::Warning(Trouble { what: what.into(), help: help.into() })
    }

    /// A [`Note::Problem`].
    pub fn problem(what: impl Into<String>, help: impl Into<String>) -> Self {
        Self::Problem(Trouble { what: what.into(), help: help.into() })
    }
}
