//! The dialog of `toolgate approve`.

use std::io::{self, BufRead, IsTerminal, Write};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use toolgate_domain::{Approver, Choice, GateError, Lifetime, PendingAsk, Pick};

use crate::hosts::{self, HostAdapter};
use crate::terminal::{Style, excerpt, visible};

const OPEN_DIALOG: &str = "If the agent's dialog for this call is open, answer there. Approving once here covers the \
                           next attempt, so if you also say Yes in the dialog it could run twice.";

const MASKED: &str = "Whatever could be a secret is shown as [masked], since toolgate stores none. Read the whole call on the \
                      agent's screen before you approve it.";

/// How long to wait for a key before looking for new asks.
const LIST_INTERVAL: Timespec = Timespec { tv_sec: 0, tv_nsec: 300_000_000 };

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
        chosen.map_err(failed)
    }

    fn confirm(&self, choice: Choice) -> Result<(), GateError> {
        let message = if choice == Choice::Refuse { "Not approved." } else { "Approved. Tell the agent to try again." };
        writeln!(io::stdout(), "{message}").map_err(failed)
    }

    fn list(&self, waiting: &[PendingAsk]) -> Result<(), GateError> {
        list(waiting, self.style, &mut io::stdout().lock()).map_err(failed)
    }

    /// Reading every line here also keeps what is typed while nothing waits from answering the next ask unseen.
    fn pick(&self, count: usize) -> Result<Pick, GateError> {
        let mut line = String::new();
        if poll(&mut [PollFd::new(&io::stdin(), PollFlags::IN)], Some(&LIST_INTERVAL)).is_ok_and(|ready| ready > 0) {
            if io::stdin().read_line(&mut line).map_err(failed)? == 0 || matches!(line.trim(), "q" | "quit") {
                return Ok(Pick::Quit);
            }
            match line.trim().parse() {
                Ok(number) if (1..=count).contains(&number) => return Ok(Pick::Ask(number - 1)),
                _ => ask_which(count, &mut io::stdout()).map_err(failed)?,
            }
        }
        Ok(Pick::NotYet)
    }
}

fn failed(error: io::Error) -> GateError {
    GateError::Prompt(error.to_string())
}

fn list(waiting: &[PendingAsk], style: Style, screen: &mut impl Write) -> io::Result<()> {
    writeln!(screen, "\n{}", if waiting.is_empty() { "No call is waiting." } else { "These calls are waiting:" })?;
    for (ask, number) in waiting.iter().zip(1..) {
        let dialog = if ask.is_left_to_host { ", also asked in its own dialog" } else { "" };
        let place = format!("{} in {}{dialog}", ask.session.host.title(), ask.folder.display());
        writeln!(screen, "  {}  {}", style.bold(number), excerpt(&ask.call, 100))?;
        writeln!(screen, "     {}", style.dim(visible(&place)))?;
    }
    ask_which(waiting.len(), screen)
}

fn ask_which(count: usize, screen: &mut impl Write) -> io::Result<()> {
    if count > 0 {
        write!(screen, "Which one? [1-{count}/quit] ")?;
    }
    screen.flush()
}

/// The word that picks a choice, and what it means.
fn wording(choice: Choice) -> (&'static str, &'static str) {
    match choice {
        Choice::Once => ("once", "this very call, one time"),
        Choice::Remember(Lifetime::Session) => ("session", "until the agent's session ends"),
        Choice::Remember(Lifetime::Project) => ("always", "in this project"),
        Choice::Remember(Lifetime::Everywhere) => ("everywhere", "let any command in any project use these hosts"),
        Choice::Refuse => ("no", "drop the request"),
        Choice::Later => ("later", "leave it waiting"),
    }
}

/// The call comes first, so that a long one cannot push the reasons and the choices off the screen.
fn show(ask: &PendingAsk, choices: &[Choice], style: Style, screen: &mut impl Write) -> io::Result<()> {
    let agent = ask.agent.as_ref().map(|agent| format!(" (agent {agent})")).unwrap_or_default();
    let who = format!("{}{agent}, in {}, wants to make this call:", ask.session.host.name(), ask.folder.display());
    let grants: Vec<String> = ask.approvals.iter().map(|approval| excerpt(&approval.to_string(), 200)).collect();
    let remembers = format!("Remembering it approves this, in {}:", ask.session.project_root.display());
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
