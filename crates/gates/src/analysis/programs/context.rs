//! The effects of a command that depend on more than its words: on its standard input, and on the repository.

use std::path::Path;

use toolgate_domain::FileSystem;
use toolgate_domain::shell::{Remembered, Risk, RiskKind, Word};

use super::invocation::InputLanguage;
use super::scanners::gh;
use super::words::base_name;
use super::{Invocation, hosts, inline_code, sql};

impl Invocation {
    /// Whether the program takes its standard input for code or SQL.
    pub(crate) fn interprets_input(&self) -> bool {
        self.input_language.is_some()
    }

    /// Adds what the program does with `text` on its standard input, as from a here-document.
    pub(crate) fn read_input(&mut self, text: &Word) {
        match self.input_language {
            Some(InputLanguage::Code) => inline_code::add_effects(&text.text, self),
            Some(InputLanguage::Sql) => {
                if let Some(risk) = sql::in_statements(text) {
                    self.risks.push(risk);
                    self.remembered = Remembered::Line;
                }
            }
            None => {}
        }
    }

    /// Notes each host that `gh` would contact, other than GitHub and the remotes of the repository round `folder`.
    pub(crate) fn check_hosts(&mut self, program: &str, words: &[Word], folder: Option<&Path>, disk: &dyn FileSystem) {
        let mut others = if base_name(program) == "gh" { gh::other_hosts(words, self) } else { return };
        if others.iter().any(|host| host.literal().is_some()) {
            let remotes = folder.map(|folder| remote_hosts(folder, disk)).unwrap_or_default();
            others.retain(|host| host.literal().is_none() || !remotes.contains(host));
        }
        let risk =
            |host: &Word| Risk { is_certain: host.literal().is_some(), ..Risk::new(RiskKind::OtherHost, [&host.text]) };
        self.risks.extend(others.iter().map(risk));
    }
}

fn remote_hosts(folder: &Path, disk: &dyn FileSystem) -> Vec<Word> {
    let Some(checkout) = disk.resolve(folder).ok().and_then(|it| disk.git().checkout(&it)) else { return Vec::new() };
    let remotes =
        disk.git().remotes(&checkout).inspect_err(|error| tracing::warn!(%error, "cannot read git's remotes"));
    let urls = remotes.into_iter().flatten().flat_map(|remote| remote.urls);
    // `git@HOST:PATH` has a colon where a URL has a slash.
    let urls = urls.map(|url| if url.contains("://") { url } else { url.replacen(':', "/", 1) });
    urls.map(|url| hosts::of_address(&Word::known(url))).collect()
}
