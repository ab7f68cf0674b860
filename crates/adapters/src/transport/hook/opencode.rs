//! OpenCode, whose plugin sends each call to `toolgate serve`.

use std::borrow::Cow;
use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use async_trait::async_trait;
use serde_json::value::RawValue;
use toolgate_domain::{
    Answer, CallFacts, FileRequest, FileSystem, FileTool, GateError, GatePrompter, HandleCall, Outcome, PathSyntax,
    Places, Prompt, Request, ToolCall, ToolCallContext, normalise,
};

use super::CodeFiles;
use super::input::{Malformed, ToolInput, mcp_listing, mcp_resource, named_paths};
use super::prompter::CodePrompter;
use super::{patch, search};
use crate::disk::Disk;
use crate::mcp;

const BOOKKEEPING: [&str; 6] = ["invalid", "plan_enter", "plan_exit", "question", "todoread", "todowrite"];

/// The source of the plugin that runs `binary`.
pub fn plugin(binary: &Path) -> String {
    let literal = serde_json::Value::from(binary.to_string_lossy()).to_string();
    let source = include_str!("../../../shims/opencode/toolgate.js");
    source.replacen(r#"const BINARY = "toolgate";"#, &format!("const BINARY = {literal};"), 1)
}

/// The calls of one OpenCode session, and its prompter. OpenCode's own dialog is never certain to appear, so every ask
/// gets a code.
pub struct OpenCode {
    codes: CodeFiles,
    /// The inputs of the calls under way, by the call's id.
    inputs: Mutex<HashMap<Option<String>, Box<RawValue>>>,
}

impl OpenCode {
    /// A session whose codes are kept in `places`.
    pub fn new(places: &Places) -> Self {
        Self { codes: CodeFiles::new(Arc::new(places.clone())), inputs: Mutex::default() }
    }

    /// Settles a call through `handler`, whose prompter must be `self`. `mcp_servers` are those in OpenCode's settings.
    pub async fn tool_call(
        &self,
        handler: &dyn HandleCall,
        tool: &str,
        input: &RawValue,
        mcp_servers: &[String],
        facts: CallFacts,
    ) -> Outcome {
        let id = facts.id.clone();
        self.inputs().insert(id.clone(), input.to_owned());
        let call = call(tool, input, mcp_servers, facts.folder.as_deref());
        let outcome = handler.tool_call(call, facts).await;
        self.inputs().remove(&id);
        outcome
    }

    fn inputs(&self) -> MutexGuard<'_, HashMap<Option<String>, Box<RawValue>>> {
        self.inputs.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[async_trait]
impl GatePrompter for OpenCode {
    fn can_ask(&self) -> bool {
        true
    }

    async fn wait_turn(&self) {}

    async fn ask(&self, call: &ToolCallContext, prompt: &Prompt) -> Result<Answer, GateError> {
        let input = self.inputs().remove(&call.id).map_or(Cow::Borrowed(RawValue::NULL), Cow::Owned);
        Ok(CodePrompter { input, ..CodePrompter::new(self.codes.clone()) }.answer(call, prompt))
    }
}

/// What a call of one of OpenCode's tools would do in `folder`.
pub fn call(tool: &str, input: &RawValue, mcp_servers: &[String], folder: Option<&Path>) -> ToolCall {
    let input = ToolInput::new(input);
    let request = request(tool, &input, mcp_servers, folder);
    // `..` is removed from a relative path as text, but an absolute one can reach the kernel as it is.
    let is_ambiguous = named_paths(&request).iter().any(|path| path.starts_with('/') && path.contains(".."));
    input.call(tool, request, if is_ambiguous { PathSyntax::Any } else { PathSyntax::Lexical })
}

fn request(
    tool: &str,
    input: &ToolInput<'_>,
    mcp_servers: &[String],
    folder: Option<&Path>,
) -> Result<Request, Malformed> {
    let one = |file| Request::Files(vec![file]);
    Ok(match tool {
        "bash" => Request::Shell { line: input.text("command")?, folder: input.optional("workdir")? },
        "read" | "lsp" => input.file(FileTool::Read, "filePath")?,
        "write" => input.file(FileTool::Write, "filePath")?,
        "edit" | "multiedit" => input.file(FileTool::Edit, "filePath")?,
        "apply_patch" | "patch" => patch::request(&input.text("patchText")?)?,
        "list" => one(FileRequest::new(FileTool::Ls, input.folder("path")?)),
        "glob" => one(search::find(input.folder("path")?, &input.text("pattern")?)),
        "grep" => {
            let (pattern, globs) = (input.text("pattern")?, Vec::from_iter(input.optional("include")?));
            let folder = folder.ok_or("the call has no `cwd`")?;
            let searched = searched(input.folder("path")?, folder).into_iter();
            Request::Files(searched.map(|path| search::grep(path, pattern.clone(), globs.clone(), true)).collect())
        }
        "webfetch" => Request::WebFetch(vec![input.text("url")?]),
        "skill" => Request::Skill(input.text("name")?),
        "task" => Request::Task(input.text("subagent_type")?),
        "list_mcp_resources" | "list_mcp_resource_templates" => mcp_listing(input.optional("server")?),
        "read_mcp_resource" => mcp_resource(&input.text("server")?, &input.text("uri")?),
        _ if BOOKKEEPING.contains(&tool) => Request::Bookkeeping,
        _ => match mcp_targets(tool, mcp_servers) {
            Some(targets) => Request::Mcp { targets, paths: input.paths()? },
            None => input.other()?,
        },
    })
}

/// Given anything but a folder, even a missing name, `grep` searches the whole folder that it lies in.
fn searched(path: String, folder: &Path) -> Vec<String> {
    let named = normalise(&folder.join(&path));
    let found = Disk.resolve(&named).ok().filter(|resolved| Disk.exists(resolved)).unwrap_or(named);
    let around = found.parent().filter(|_| !Disk.is_folder(&found));
    [path].into_iter().chain(around.map(|folder| folder.to_string_lossy().into_owned())).collect()
}

/// An MCP tool is `<server>_<tool>`, so its name can fit several servers. Rules see each reading.
fn mcp_targets(name: &str, servers: &[String]) -> Option<Vec<String>> {
    let split = |server: &String| Some(mcp::tool_targets(server, mcp::after_server(name, server)?.strip_prefix('_')?));
    let readings: Vec<String> = servers.iter().filter_map(split).flatten().collect();
    (!readings.is_empty()).then(|| mcp::finish(readings.into_iter().chain([name.to_owned()]), "mcp_call"))
}
