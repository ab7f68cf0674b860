//! What a command does that cannot be undone or taken back. A rule on `bash` names a kind as `@destroys-data`.

/// A kind of harm that the table of programs knows of.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum RiskKind {
    /// Uncommitted work or history is lost, as by `git reset --hard`.
    DiscardsWork,
    /// A tree outside the project, or a disk, is removed or changed.
    DamagesSystem,
    /// A database, a volume or infrastructure is deleted or emptied.
    DestroysData,
    /// A package is published or withdrawn, or a repository or a release is deleted.
    Publishes,
    /// Code is run straight from the network, as by `curl … | sh`.
    RunsDownload,
    /// A token, a password or a key is printed, as by `gh auth token`.
    PrintsCredentials,
    /// `gh` contacts a host other than GitHub and the repository's remotes, which can carry data out.
    OtherHost,
}

impl RiskKind {
    /// Every kind.
    pub const ALL: [Self; 7] = [
        Self::DiscardsWork,
        Self::DamagesSystem,
        Self::DestroysData,
        Self::Publishes,
        Self::RunsDownload,
        Self::PrintsCredentials,
        Self::OtherHost,
    ];

    /// The pattern by which a rule names it.
    pub fn pattern(self) -> &'static str {
        match self {
            Self::DiscardsWork => "@discards-work",
            Self::DamagesSystem => "@damages-system",
            Self::DestroysData => "@destroys-data",
            Self::Publishes => "@publishes",
            Self::RunsDownload => "@runs-download",
            Self::PrintsCredentials => "@prints-credentials",
            Self::OtherHost => "@other-host",
        }
    }

    /// The kind that a rule's pattern names, if it names one.
    pub fn from_pattern(pattern: &str) -> Option<Self> {
        pattern.starts_with('@').then(|| Self::ALL.into_iter().find(|kind| kind.pattern() == pattern))?
    }
}

/// One reason for which a command is risky.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Risk {
    /// What is at stake.
    pub kind: RiskKind,
    /// The words that cause the risk, as they were typed: `push` and `-f` for `git push -f origin`.
    pub words: Vec<String>,
    /// False if it depends on what an unknown word turns out to be.
    pub is_certain: bool,
}

impl Risk {
    /// A risk that is certain, and is caused by these words.
    pub fn new(kind: RiskKind, words: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { kind, words: words.into_iter().map(Into::into).collect(), is_certain: true }
    }

    /// Whether the pattern of an allow spells out the words that make the risk, so that its author meant to allow it.
    /// For a force push, `git push --force *` does and `git push *` does not.
    pub fn is_named_by(&self, pattern: &str) -> bool {
        let is_named = |piece: &str| pieces(pattern).any(|it| it == piece);
        RiskKind::from_pattern(pattern) == Some(self.kind)
            || (!self.words.is_empty() && self.words.iter().flat_map(|word| pieces(word)).all(is_named))
    }
}

fn pieces(text: &str) -> impl Iterator<Item = &str> {
    text.split([' ', '*', '=', '/', '"', '\'']).filter(|piece| !piece.is_empty())
}
