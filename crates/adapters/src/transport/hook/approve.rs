//! The dialog of `toolgate approve`.

use std::io::{self, BufRead, IsTerminal, Write};

use toolgate_domain::{Approver, Choice, GateError, Lifetime, PendingAsk};

use crate::hosts::{self, HostAdapter};
use crate::terminal::{Style, excerpt, visible};

const OPEN_DIALOG: &str = "If the agent's dialog for this call is open, answer there. Once is for the call's next try, \
                           so with a Yes in the dialog it could run twice.";

const MASKED: &str = "Whatever could be a secret is shown as [masked], since toolgate stores none. Read the whole call on the \
                      agent's screen before you approve it.";

/// Why `approve` will not ask here.
#[derive(Debug, thiserror::Error)]
pub enum NoPerson {
    /// Its input or output is a pipe or a file.
    #[error("approving takes a person at a terminal, and this is not one")]
    NoTerminal,
    /// An agent started it, as this variable shows.
    #[error("approving takes a person, and this is an agent's shell ({0} is set); use a terminal of your own")]
    AgentShell(&'static str),
}

/// Asks the person at the terminal.
#[derive(Debug)]
pub struct TerminalApprover {
    style: Style,
}

impl TerminalApprover {
    /// The approver on standard input and output, if a person is there.
    pub fn open() -> Result<Self, NoPerson> {
        if !(io::stdin().is_terminal() && io::stdout().is_terminal()) {
            return Err(NoPerson::NoTerminal);
        }
        match hosts::adapters().map(HostAdapter::shell_marker).find(|mark| std::env::var_os(mark).is_some()) {
            Some(mark) => Err(NoPerson::AgentShell(mark)),
            None => Ok(Self { style: Style::of(&io::stdout()) }),
        }
    }
}

impl Approver for TerminalApprover {
    fn choose(&self, ask: &PendingAsk, choices: &[Choice]) -> Result<Option<Choice>, GateError> {
        let mut screen = io::stdout().lock();
        let chosen = show(ask, choices, self.style, &mut screen)
            .and_then(|()| read_choice(choices, &mut io::stdin().lock(), &mut screen));
        chosen.map_err(|error| GateError::Prompt(error.to_string()))
    }
}

/// The word that picks a choice, and what it means.
fn wording(choice: Choice) -> (&'static str, &'static str) {
    match choice {
        Choice::Once => ("once", "this very call, one time"),
        Choice::Remember(Lifetime::Session) => ("session", "until the agent's session ends"),
        Choice::Remember(Lifetime::Project) => ("always", "in this project"),
        Choice::Remember(Lifetime::Everywhere) => ("everywhere", "let any command in any project use these hosts"),
        Choice::Refuse => ("no", "drop the request"),
    }
}

/// The call comes first, so that a long one cannot push the reasons and the choices off the screen.
fn show(ask: &PendingAsk, choices: &[Choice], style: Style, screen: &mut impl Write) -> io::Result<()> {
    let agent = ask.agent.as_ref().map(|agent| format!(" (agent {agent})")).unwrap_or_default();
    let who = format!("{}{agent}, in {}, wants to make this call:", ask.session.host.name(), ask.folder.display());
    let grants: Vec<String> = ask.approvals.iter().map(|approval| excerpt(&approval.to_string(), 200)).collect();
    let remembers = format!("To remember it is to approve, in {}:", ask.session.project_root.display());
    let sections = [
        (who.as_str(), &ask.call),
        ("Its input:", &ask.input),
        ("It asks because:", &ask.asks),
        (&remembers, &grants.join("\n")),
    ];
    for (heading, text) in sections.into_iter().filter(|(_, text)| !text.is_empty()) {
        writeln!(screen, "{}", style.bold(visible(heading)))?;
        // The margin keeps the call's own lines from passing for ours.
        text.split('\n').try_for_each(|line| writeln!(screen, "  {} {}", style.dim("│"), visible(line)))?;
        writeln!(screen)?;
    }
    if ask.is_masked {
        writeln!(screen, "{MASKED}\n")?;
    }
    if ask.is_left_to_host {
        writeln!(screen, "{OPEN_DIALOG}\n")?;
    }
    choices.iter().map(|choice| wording(*choice)).try_for_each(|(word, meaning)| {
        writeln!(screen, "  {}  {} {meaning}", style.bold(&word[..1]), format_args!("{word:8}"))
    })
}

/// `None` at the end of input. An empty line picks nothing.
fn read_choice(choices: &[Choice], keys: &mut impl BufRead, screen: &mut impl Write) -> io::Result<Option<Choice>> {
    let words: Vec<&str> = choices.iter().map(|choice| wording(*choice).0).collect();
    loop {
        write!(screen, "Approve? [{}] ", words.join("/"))?;
        screen.flush()?;
        let mut line = String::new();
        if keys.read_line(&mut line)? == 0 {
            return writeln!(screen).map(|()| None);
        }
        let typed = line.trim().to_lowercase();
        if let Some(index) = words.iter().position(|word| typed == *word || typed == word[..1]) {
            return Ok(Some(choices[index]));
        }
    }
}
