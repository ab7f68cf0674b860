//! A tool call in toolgate's own terms, and the facts that travel with it.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use crate::{FileTool, HostContext};

/// A tool call in toolgate's own terms, whichever host it came from.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct ToolCall {
    /// The tool's name on its host.
    pub tool: String,
    /// What it would do.
    pub request: Request,
    /// How the tool turns a path argument into a file.
    pub path_syntax: PathSyntax,
    /// The top-level arguments of a tool that toolgate does not know, for `shellTools`. `None` is a value that is
    /// not text.
    pub arguments: BTreeMap<String, Option<String>>,
    /// The texts in the input of a tool that toolgate does not know, any of which may name a file.
    pub mentions: Mentions,
    /// What the host does on the side, with no call of its own, such as reading a file that a subagent's prompt names.
    pub side_requests: Vec<Request>,
}

/// The texts, at any depth of a tool's input, that are short enough to be a path.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Mentions {
    /// Each text, after the name of the field that holds it.
    pub texts: Vec<(String, String)>,
    /// Why some are missing, if the input is past a limit.
    pub incomplete: Option<String>,
}

impl Mentions {
    /// The kernel's limit on the length of a path.
    pub const MAX_BYTES: usize = 4096;

    /// Whether `text` is one line, and short enough to be a path.
    pub fn could_be_path(text: &str) -> bool {
        (1..=Self::MAX_BYTES).contains(&text.len()) && !text.contains(['\0', '\n'])
    }
}

/// What a call would do.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Request {
    /// Run a line of bash.
    Shell {
        /// The command line, as the host will run it.
        line: String,
        /// The working folder, if the call names one. It is read like any path argument.
        folder: Option<String>,
    },
    /// Run a line of a shell that is not analysed, such as PowerShell.
    ForeignShell {
        /// The command line, as the host will run it.
        line: String,
    },
    /// Touch files: one for most tools, several for a patch.
    Files(Vec<FileRequest>),
    /// Call an MCP server.
    Mcp {
        /// What `mcp` rules see. The first names this tool alone, and is what an approval remembers.
        targets: Vec<String>,
        /// Its path arguments.
        paths: Vec<String>,
    },
    /// Load a skill.
    Skill(String),
    /// Start a subagent.
    Task(String),
    /// Fetch these URLs.
    WebFetch(Vec<String>),
    /// Change only the host's own records, as a to-do list does. Only a rule that names the tool applies.
    Bookkeeping,
    /// Anything else, judged by the tool's name.
    Other {
        /// Its path arguments.
        paths: Vec<String>,
    },
    /// A field that matters is missing or has the wrong type. The text says which.
    Malformed(String),
}

/// One file or folder of a file tool's call.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct FileRequest {
    /// The tool whose rules apply.
    pub tool: FileTool,
    /// The path argument as given, or `.` where the tool has none.
    pub path: String,
    /// For `grep`: what it looks for and what it leaves out.
    pub search: Search,
}

impl FileRequest {
    /// A request that filters nothing.
    pub fn new(tool: FileTool, path: impl Into<String>) -> Self {
        Self { tool, path: path.into(), search: Search::default() }
    }
}

/// The scope of a search tool. It is taken to read hidden files.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Search {
    /// What it looks for.
    pub pattern: String,
    /// Its file filters, as ripgrep's `--glob` takes them.
    pub globs: Vec<String>,
    /// Whether it leaves out what git ignores.
    pub git_ignore: bool,
}

/// How a tool turns a path argument into a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum PathSyntax {
    /// `~` and `file://` are understood, `..` is removed before links are followed, and if the name is missing, other
    /// Unicode spellings of it are tried.
    Lenient,
    /// `..` is removed as text before any link is followed, and nothing else is special.
    Lexical,
    /// The path goes to the kernel as it is.
    Kernel,
    /// Not known, as for an MCP server: every one of these readings is judged.
    Any,
}

impl ToolCall {
    /// A call of `tool`. How the tool reads paths is not known, so every reading is judged.
    pub fn new(tool: impl Into<String>, request: Request) -> Self {
        Self {
            tool: tool.into(),
            request,
            path_syntax: PathSyntax::Any,
            arguments: BTreeMap::new(),
            mentions: Mentions::default(),
            side_requests: Vec::new(),
        }
    }

    /// A call of `bash`.
    pub fn shell(line: impl Into<String>) -> Self {
        Self::new("bash", Request::Shell { line: line.into(), folder: None })
    }

    /// A call of a file tool that understands `~`.
    pub fn file(tool: FileTool, path: impl Into<String>) -> Self {
        let request = Request::Files(vec![FileRequest::new(tool, path)]);
        Self { path_syntax: PathSyntax::Lenient, ..Self::new(tool.surface(), request) }
    }

    /// All of the call that is judged, as text. This is what people are shown, and what an exact approval remembers.
    pub fn text(&self) -> Cow<'_, str> {
        let mut text = self.main_text();
        for request in &self.side_requests {
            *text.to_mut() += &format!("\n{}", Self::new("and", request.clone()).main_text());
        }
        text
    }

    fn main_text(&self) -> Cow<'_, str> {
        let mut words = vec![self.tool.clone()];
        match &self.request {
            Request::Shell { line, folder: None } | Request::ForeignShell { line } => return line.into(),
            Request::Shell { line, folder: Some(folder) } => return format!("(in {folder:?}) {line}").into(),
            Request::Files(files) => {
                for FileRequest { tool, path, search } in files {
                    if *tool == FileTool::Grep {
                        words.push(format!("{:?}", search.pattern));
                        words.extend(search.globs.iter().map(|glob| format!("--glob {glob:?}")));
                    }
                    words.push(path.clone());
                }
            }
            Request::Skill(name) | Request::Task(name) => words.push(name.clone()),
            Request::WebFetch(urls) => words.extend_from_slice(urls),
            Request::Mcp { paths, .. } | Request::Other { paths } if self.arguments.is_empty() => {
                words.extend_from_slice(paths);
            }
            Request::Mcp { .. } | Request::Other { .. } | Request::Bookkeeping | Request::Malformed(_) => {}
        }
        words.extend(self.arguments.iter().map(|(name, value)| match value {
            Some(text) => format!("{name}={text:?}"),
            None => format!("{name}=…"),
        }));
        words.join(" ").into()
    }
}

/// What a host says about one call, besides the call.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct CallFacts {
    /// The host's id for the call.
    pub id: Option<String>,
    /// The agent that makes it, if not the session's.
    pub agent: Option<String>,
    /// The absolute folder that its relative paths start from, if not the project root.
    pub folder: Option<PathBuf>,
    /// The subagent's session, if the call was forwarded from one.
    pub forwarded_from: Option<Requester>,
}

/// A subagent that forwards an ask.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Requester {
    /// The subagent's name.
    pub agent: Option<String>,
    /// The subagent's session.
    pub session_id: String,
}

/// What started a request.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Source {
    /// The model called a tool.
    ToolCall,
    /// The user typed `/skill:name`.
    SkillInput,
}

/// A call with its own facts. Calls run concurrently, so these travel with it and are never the session's state.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ToolCallContext {
    /// The tool and what it would do.
    pub call: ToolCall,
    /// Whether the model or the user started it.
    pub source: Source,
    /// The id that joins its prompt, events and log entries.
    pub request_id: String,
    /// The host's id for it.
    pub id: Option<String>,
    /// The agent that makes it.
    pub agent: Option<String>,
    /// The absolute folder that its relative paths start from.
    pub folder: PathBuf,
    /// The subagent that forwarded it.
    pub forwarded_from: Option<Requester>,
    /// The session that it belongs to.
    pub session: Arc<HostContext>,
    /// The start of the call's text and the digest of all of it, once an approval has needed them.
    pub(crate) exact_text: OnceLock<(Arc<str>, Arc<str>)>,
}

impl ToolCallContext {
    /// A call by the session's own agent, in the project root.
    pub fn new(call: ToolCall, session: Arc<HostContext>) -> Self {
        Self {
            call,
            source: Source::ToolCall,
            request_id: String::new(),
            id: None,
            agent: session.agent.clone(),
            folder: session.project_root.clone(),
            forwarded_from: None,
            session,
            exact_text: OnceLock::new(),
        }
    }
}
