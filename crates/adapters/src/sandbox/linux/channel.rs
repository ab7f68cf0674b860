//! The socket between the caller and its supervisor.
//!
//! The caller sends its standard input as a descriptor, the command as a line of JSON, and then one byte for each
//! signal that it gets. The supervisor answers with one line of JSON when the command has ended.

use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, IoSlice, IoSliceMut, Read, Write};
use std::mem::MaybeUninit;
use std::os::fd::{BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;

use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer, SendAncillaryMessage, SendFlags,
    recvmsg, sendmsg,
};
use serde::{Deserialize, Serialize};
use toolgate_domain::sandbox::{
    ExitStatus, Finished, Grants, PathGrant, Refusal, SandboxError, SandboxedCommand, Subject, Unavailable,
};
use toolgate_domain::{Direction, Places};

use crate::hosts;

/// Paths and arguments travel as `OsString`, which keeps bytes that are not UTF-8.
#[derive(Serialize, Deserialize)]
struct Order {
    program: OsString,
    arguments: Vec<OsString>,
    project_root: OsString,
    agent: Option<String>,
    host: Option<String>,
    paths: Vec<WirePath>,
    hosts: Vec<String>,
    variables: Vec<String>,
    places: WirePlaces,
}

/// The supervisor must find the very policy that the caller found, whatever its own variables say.
#[derive(Serialize, Deserialize)]
struct WirePlaces {
    home: OsString,
    temp: Option<OsString>,
    config: OsString,
    admin_file: Option<OsString>,
    state: OsString,
    binary: Option<OsString>,
    hosts: Vec<(String, OsString)>,
}

#[derive(Serialize, Deserialize)]
struct WirePath(OsString, #[serde(with = "WireDirection")] Direction);

#[derive(Serialize, Deserialize)]
#[serde(remote = "Direction")]
enum WireDirection {
    Read,
    Write,
    Both,
}

#[derive(Serialize, Deserialize)]
enum WireSubject {
    Path(WirePath),
    Host(String),
    Listen(String),
    Variable(String),
    Process(i32),
}

#[derive(Serialize, Deserialize)]
struct WireRefusal {
    subject: WireSubject,
    reason: String,
    can_be_granted: bool,
    is_probe: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "ExitStatus")]
enum WireStatus {
    Code(u8),
    Signal(i32),
}

#[derive(Serialize, Deserialize)]
enum Ending {
    Finished(#[serde(with = "WireStatus")] ExitStatus, Vec<WireRefusal>),
    /// The caller finds out why with its own probe.
    Unavailable(String),
    BrokenPolicy(String),
    NotFound(String),
    CannotStart(String, String),
    Setup(String),
}

pub(super) fn send_command(
    mut channel: &UnixStream,
    command: &SandboxedCommand,
    places: &Places,
    input: BorrowedFd<'_>,
) -> io::Result<()> {
    let SandboxedCommand { program, arguments, project_root, agent, host, grants } = command.clone();
    let Grants { paths, hosts, variables } = grants;
    let paths = paths.into_iter().map(|grant| WirePath(grant.path.into(), grant.direction)).collect();
    let order = Order {
        program,
        arguments,
        project_root: project_root.into(),
        agent,
        host,
        paths,
        hosts,
        variables,
        places: places.into(),
    };
    let order = serde_json::to_vec(&order)?;
    let (mut space, descriptors) = ([MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))], [input]);
    let mut control = SendAncillaryBuffer::new(&mut space);
    control.push(SendAncillaryMessage::ScmRights(&descriptors));
    sendmsg(channel, &[IoSlice::new(&order.len().to_ne_bytes())], &mut control, SendFlags::NOSIGNAL)?;
    channel.write_all(&order)
}

/// The command, and the caller's folders and standard input.
pub(super) fn receive_command(mut channel: &UnixStream) -> io::Result<(SandboxedCommand, Places, OwnedFd)> {
    let (mut space, mut length) = ([MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))], [0; size_of::<usize>()]);
    let mut control = RecvAncillaryBuffer::new(&mut space);
    recvmsg(channel, &mut [IoSliceMut::new(&mut length)], &mut control, RecvFlags::CMSG_CLOEXEC)?;
    let input = control.drain().find_map(|message| match message {
        RecvAncillaryMessage::ScmRights(mut descriptors) => descriptors.next(),
        _ => None,
    });
    let input = input.ok_or_else(|| io::Error::other("no command was sent"))?;
    let mut order = vec![0; usize::from_ne_bytes(length)];
    channel.read_exact(&mut order)?;
    let Order { program, arguments, project_root, agent, host, paths, hosts, variables, places } =
        serde_json::from_slice(&order)?;
    let paths = paths.into_iter().map(|WirePath(path, direction)| PathGrant { path: path.into(), direction }).collect();
    let grants = Grants { paths, hosts, variables };
    Ok((
        SandboxedCommand { program, arguments, project_root: project_root.into(), agent, host, grants },
        places.into(),
        input,
    ))
}

pub(super) fn send_ending(mut channel: &UnixStream, ending: Result<Finished, SandboxError>) -> io::Result<()> {
    let ending = match ending {
        Ok(Finished { status, refusals }) => {
            Ending::Finished(status, refusals.into_iter().map(WireRefusal::from).collect())
        }
        Err(SandboxError::Unavailable(reason)) => Ending::Unavailable(reason.to_string()),
        Err(SandboxError::BrokenPolicy(fault)) => Ending::BrokenPolicy(fault),
        Err(SandboxError::NotFound(program)) => Ending::NotFound(program),
        Err(SandboxError::CannotStart { program, cause }) => Ending::CannotStart(program, cause),
        Err(SandboxError::Setup(cause)) => Ending::Setup(cause),
        Err(other) => Ending::Setup(other.to_string()),
    };
    channel.write_all(&[serde_json::to_vec(&ending)?, vec![b'\n']].concat())
}

/// How the command ended. `probe` is asked if the supervisor found that it cannot sandbox.
pub(super) fn receive_ending(
    channel: &UnixStream,
    probe: fn() -> Result<(), Unavailable>,
) -> Result<Finished, SandboxError> {
    let mut line = String::new();
    BufReader::new(channel).read_line(&mut line).map_err(|_| SandboxError::SupervisorLost)?;
    Err(match serde_json::from_str(&line).map_err(|_| SandboxError::SupervisorLost)? {
        Ending::Finished(status, refusals) => {
            return Ok(Finished { status, refusals: refusals.into_iter().map(Refusal::from).collect() });
        }
        Ending::Unavailable(reason) => probe().err().map_or(SandboxError::Setup(reason), SandboxError::from),
        Ending::BrokenPolicy(fault) => SandboxError::BrokenPolicy(fault),
        Ending::NotFound(program) => SandboxError::NotFound(program),
        Ending::CannotStart(program, cause) => SandboxError::CannotStart { program, cause },
        Ending::Setup(cause) => SandboxError::Setup(cause),
    })
}

impl From<Refusal> for WireRefusal {
    fn from(Refusal { subject, reason, can_be_granted, is_probe }: Refusal) -> Self {
        let subject = match subject {
            Subject::Path(path, direction) => WireSubject::Path(WirePath(path.into(), direction)),
            Subject::Host(host) => WireSubject::Host(host),
            Subject::Listen(address) => WireSubject::Listen(address),
            Subject::Variable(name) => WireSubject::Variable(name),
            Subject::Process(pid) => WireSubject::Process(pid),
        };
        Self { subject, reason, can_be_granted, is_probe }
    }
}

impl From<WireRefusal> for Refusal {
    fn from(WireRefusal { subject, reason, can_be_granted, is_probe }: WireRefusal) -> Self {
        let subject = match subject {
            WireSubject::Path(WirePath(path, direction)) => Subject::Path(path.into(), direction),
            WireSubject::Host(host) => Subject::Host(host),
            WireSubject::Listen(address) => Subject::Listen(address),
            WireSubject::Variable(name) => Subject::Variable(name),
            WireSubject::Process(pid) => Subject::Process(pid),
        };
        Self { subject, reason, can_be_granted, is_probe }
    }
}

impl From<&Places> for WirePlaces {
    fn from(places: &Places) -> Self {
        // Every field is named, so that a new one cannot be forgotten. The agent's variables matter only to analysis.
        let Places { home, temp, config, admin_file, state, binary, hosts, agent_variables: _ } = places.clone();
        Self {
            home: home.into(),
            temp: temp.map(Into::into),
            config: config.into(),
            admin_file: admin_file.map(Into::into),
            state: state.into(),
            binary: binary.map(Into::into),
            hosts: hosts.into_iter().map(|(host, folder)| (host.name().to_owned(), folder.into())).collect(),
        }
    }
}

impl From<WirePlaces> for Places {
    fn from(places: WirePlaces) -> Self {
        Self {
            temp: places.temp.map(Into::into),
            config: places.config.into(),
            admin_file: places.admin_file.map(Into::into),
            state: places.state.into(),
            binary: places.binary.map(Into::into),
            hosts: places.hosts.into_iter().map(|(name, folder)| (hosts::named(&name), folder.into())).collect(),
            ..Self::under(places.home)
        }
    }
}
