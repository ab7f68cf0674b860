//! Finds what a call would run and touch, before any gate has its say.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use toolgate_domain::shell::ShellCommand;
use toolgate_domain::{
    AccessIntent, Basis, Decision, Direction, EntryKind, FileRequest, FileSystemError, FileTool, GateError, Grant,
    PathRules, PathSpellings, PathSyntax, PathTarget, Request, Settings,
};
use url::Url;

use crate::analysis::file_access::{AccessMode, FileAccess};
use crate::analysis::path_syntax::Reader;
use crate::analysis::repeats::without_repeats;
use crate::analysis::shell::{self, Access, Analysis, AnalysisContext, Cause, Target, Usage};
use crate::analysis::trees;
use crate::gates::context::GateContext;
use crate::gates::tree_scan;

/// Four times what the kernel takes, since `..` may be removed before it sees a path.
const MAX_PATH_BYTES: usize = 16 * 1024;
/// The most paths in one call of a tool other than the shell, which has limits of its own.
const MAX_PATHS: usize = 10_000;

/// What a call would run and touch.
#[derive(Default)]
pub(crate) struct CallEffects {
    pub(crate) accesses: Vec<FileAccess>,
    /// For a shell call: its line in each folder that it can start from.
    pub(crate) analyses: Vec<Analysis>,
    /// The limit that the call is past.
    pub(crate) over_limit: Option<String>,
    /// Why the call cannot be read.
    pub(crate) malformed: Option<String>,
}

impl CallEffects {
    pub(crate) fn of(request: &Request, settings: &Settings, scene: &GateContext<'_>) -> Result<Self, GateError> {
        let mut surveyor = Surveyor { scene, survey: Self::default() };
        surveyor.request(request, settings)?;
        let mut survey = surveyor.survey;
        survey.accesses = without_repeats(survey.accesses);
        if let Err(limit) = tree_scan::add_restricted_files(&mut survey.accesses, scene) {
            survey.over_limit = Some(limit);
        }
        Ok(survey)
    }

    pub(crate) fn commands(&self) -> impl Iterator<Item = &Arc<ShellCommand>> {
        self.analyses.iter().flat_map(|analysis| &analysis.commands)
    }
}

struct Surveyor<'a> {
    scene: &'a GateContext<'a>,
    survey: CallEffects,
}

impl Surveyor<'_> {
    fn request(&mut self, request: &Request, settings: &Settings) -> Result<(), GateError> {
        match request {
            Request::Files(files) if files.is_empty() => self.survey.malformed = Some("it names no file".to_owned()),
            Request::Files(files) if self.are_too_many(files.len()) => {}
            Request::Mcp { paths, .. } | Request::Other { paths } if self.are_too_many(paths.len()) => {}
            Request::Files(files) => return files.iter().try_for_each(|file| self.file(file)),
            Request::Shell { line, folder } => return self.shell(line, folder.as_deref(), settings),
            Request::Mcp { paths, .. } | Request::Other { paths } => {
                let readings: Vec<_> =
                    paths.iter().flat_map(|path| self.readings(path, PathSyntax::Any, false)).collect();
                return readings.iter().try_for_each(|path| self.add(path, AccessMode::plain(Direction::Both)));
            }
            Request::WebFetch(urls) => {
                let local = urls.iter().filter_map(|url| Url::parse(url).ok()).filter(|url| url.scheme() == "file");
                let mut paths = local.filter_map(|url| url.to_file_path().ok());
                return paths.try_for_each(|path| self.add(&path, AccessMode::plain(Direction::Read)));
            }
            Request::Malformed(cause) => self.survey.malformed = Some(cause.clone()),
            Request::ForeignShell { .. } | Request::Skill(_) | Request::Task(_) | Request::Bookkeeping => {}
        }
        Ok(())
    }

    fn readings(&mut self, given: &str, syntax: PathSyntax, creates: bool) -> Vec<PathBuf> {
        if given.contains('\0') {
            self.survey.malformed = Some("a path holds a NUL character".to_owned());
            return Vec::new();
        }
        if self.is_too_long(given.len()) {
            return Vec::new();
        }
        let GateContext { call, places, disk, .. } = self.scene;
        Reader { folder: &call.folder, home: &places.home, disk: *disk }.readings(given, syntax, creates)
    }

    fn are_too_many(&mut self, paths: usize) -> bool {
        if paths > MAX_PATHS {
            self.survey.over_limit = Some(format!("the limit is {MAX_PATHS} files in a call"));
        }
        paths > MAX_PATHS
    }

    fn is_too_long(&mut self, bytes: usize) -> bool {
        if bytes > MAX_PATH_BYTES {
            self.survey.over_limit = Some(format!("the limit is {MAX_PATH_BYTES} bytes in a path"));
        }
        bytes > MAX_PATH_BYTES
    }

    fn file(&mut self, FileRequest { tool, path, search }: &FileRequest) -> Result<(), GateError> {
        for path in self.readings(path, self.scene.call.call.path_syntax, *tool == FileTool::Write) {
            let tree = (*tool == FileTool::Grep).then(|| Arc::new(trees::searched(path.clone(), search)));
            let mut manner = AccessMode { tree, ..AccessMode::of_tool(*tool) };
            // `ls FILE` shows only that the file is there.
            manner.meets_path = *tool != FileTool::Ls || self.scene.disk.kind(&path)? != Some(EntryKind::File);
            self.add(&path, manner)?;
        }
        Ok(())
    }

    fn shell(&mut self, line: &str, folder: Option<&str>, settings: &Settings) -> Result<(), GateError> {
        let GateContext { call, places, disk, .. } = *self.scene;
        if line.contains('\0') {
            self.survey.malformed = Some("the command holds a NUL character".to_owned());
            return Ok(());
        }
        let folders = match folder {
            Some(folder) => self.readings(folder, call.call.path_syntax, true),
            None => vec![call.folder.clone()],
        };
        for folder in &folders {
            let mut analysis = shell::analyse(line, AnalysisContext { folder, places, settings, disk });
            for access in std::mem::take(&mut analysis.accesses) {
                let mut manner = self.manner_of(&access, &analysis);
                match access.target {
                    Target::Path(path) if access.cause == Cause::WorkingFolder && self.is_root(&path) => {}
                    Target::Path(path) => self.add(&path, manner)?,
                    Target::Tree(tree) => {
                        manner.tree = manner.meets_path.then(|| Arc::clone(&tree));
                        self.add(&tree.root, manner)?;
                    }
                    Target::Unknown(typed) => self.survey.accesses.push(FileAccess::unknown(typed, manner)),
                }
            }
            self.survey.over_limit = analysis.over_limit.take().or(self.survey.over_limit.take());
            self.survey.analyses.push(analysis);
        }
        Ok(())
    }

    fn is_root(&self, path: &Path) -> bool {
        path.as_os_str() == self.scene.call.session.project_root
            || self.scene.resolve(path).is_ok_and(|it| *it == *self.scene.root)
    }

    fn manner_of(&self, access: &Access, analysis: &Analysis) -> AccessMode {
        let direction = access.usage.direction();
        let command = access.command.and_then(|index| analysis.commands.get(index));
        let meets_tool = match &access.cause {
            _ if !direction.writes() => None,
            Cause::Guess | Cause::WorkingFolder => None,
            Cause::Purpose => Some(PathRules::WriteVeto),
            Cause::WritingOption(spellings) if command.is_some_and(|it| self.allow_names_option(it, spellings)) => {
                Some(PathRules::WriteVeto)
            }
            Cause::WritingOption(_) | Cause::Redirect => Some(PathRules::Tool(FileTool::Write)),
        };
        AccessMode {
            meets_path: access.usage != Usage::Metadata,
            meets_tool,
            is_certain: !matches!(access.cause, Cause::Guess | Cause::WorkingFolder),
            removes: access.usage == Usage::Remove,
            ..AccessMode::plain(direction)
        }
    }

    fn allow_names_option(&self, command: &Arc<ShellCommand>, spellings: &[impl AsRef<str>]) -> bool {
        let check = self.scene.check(&AccessIntent::Command(Arc::clone(command)));
        let rule = check.rule.filter(|_| check.decision == Decision::Allow && check.basis == Basis::Rule);
        rule.is_some_and(|rule| {
            rule.pattern.split(' ').any(|token| spellings.iter().any(|spelling| names_option(token, spelling.as_ref())))
        })
    }

    fn add(&mut self, path: &Path, mut manner: AccessMode) -> Result<(), GateError> {
        let scene = self.scene;
        if self.is_too_long(path.as_os_str().len()) {
            return Ok(());
        }
        let resolved = match manner.removes {
            _ if is_stream(path) => Ok(path.to_path_buf()),
            true => scene.disk.resolve_parent(path),
            false => scene.resolve(path),
        };
        let resolved = match resolved {
            Ok(resolved) if !leads_through_process(path) => resolved,
            Ok(_) | Err(FileSystemError::LinkLoop(_)) => {
                self.survey.accesses.push(FileAccess::unknown(scene.show(path), manner));
                return Ok(());
            }
            Err(error) => return Err(error.into()),
        };
        if is_stream(&resolved) && !manner.removes {
            // No access, though a file tool still meets its own surface.
            (manner.meets_path, manner.meets_boundary) = (false, false);
        }
        let is_folder = scene.disk.kind(&resolved)? == Some(EntryKind::Folder);
        manner.tree = manner.tree.filter(|_| is_folder);
        let grant = Some(Grant::for_path(&resolved, is_folder, manner.direction, scene.home()));
        let spellings = PathSpellings::new(path, resolved);
        let leads_to = scene.show(&spellings.resolved);
        let (shown, note) = match spellings.unresolved.as_ref().map(|name| scene.show(name)) {
            Some(name) if name != leads_to => (name, Some(format!("it leads to {leads_to}"))),
            _ => (leads_to, None),
        };
        self.survey.accesses.push(FileAccess { target: PathTarget::Named(spellings), shown, note, grant, manner });
        Ok(())
    }
}

/// Whether a word of a pattern spells an option: alone, with its value, or in a cluster.
fn names_option(token: &str, spelling: &str) -> bool {
    match (spelling.as_bytes(), token.strip_prefix('-')) {
        (&[b'-', letter], Some(cluster)) => {
            cluster.bytes().take_while(u8::is_ascii_alphanumeric).any(|it| it == letter)
        }
        _ => token.strip_prefix(spelling).is_some_and(|rest| rest.is_empty() || rest.starts_with(['=', '*'])),
    }
}

fn is_stream(path: &Path) -> bool {
    path.to_str().is_some_and(|path| matches!(path, "/dev/null" | "/dev/stdin" | "/dev/stdout" | "/dev/stderr"))
}

/// `/proc/self/cwd` and its kin lead somewhere else for the agent than for toolgate.
fn leads_through_process(path: &Path) -> bool {
    let text = path.to_string_lossy();
    let mut names = text.split('/').skip_while(|name| *name != "self" && *name != "thread-self");
    text.contains("/proc/") && names.any(|name| name == "cwd" || name == "fd")
}
