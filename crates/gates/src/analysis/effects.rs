//! Collects the commands that a call would run and the files that it would touch, for the gates to check.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use toolgate_domain::shell::ShellCommand;
use toolgate_domain::{
    AccessIntent, Basis, Decision, Direction, EntryKind, FileRequest, FileSystemError, FileTool, FolderBreadth,
    GateError, PathRules, PathSpellings, PathSyntax, PathTarget, Request, Settings, normalise,
};
use url::Url;

use crate::analysis::file_access::{AccessMode, FileAccess};
use crate::analysis::path_syntax::PathArguments;
use crate::analysis::repeats::without_repeats;
use crate::analysis::risks;
use crate::analysis::shell::{self, Access, Analysis, AnalysisContext, Cause, Target, Usage};
use crate::analysis::{mentions, trees};
use crate::context::GateContext;

/// Four times the kernel's limit, because a tool may remove `..` from a path before it opens it.
const MAX_PATH_BYTES: usize = 16 * 1024;
/// The most paths in one call of a tool other than the shell, which has limits of its own.
const MAX_PATHS: usize = 10_000;

/// What a call would run and touch.
#[derive(Default)]
pub(crate) struct CallEffects {
    pub(crate) accesses: Vec<FileAccess>,
    /// For a shell call, one analysis of its line for each folder in which it may start.
    pub(crate) analyses: Vec<Analysis>,
    /// The limit that the call exceeds, as a message. The other fields are then incomplete.
    pub(crate) over_limit: Option<String>,
    /// What is wrong with the call's input, if it cannot be understood.
    pub(crate) malformed: Option<String>,
}

impl CallEffects {
    pub(crate) fn of(request: &Request, settings: &Settings, context: &GateContext<'_>) -> Result<Self, GateError> {
        let mut collector = Collector { context, effects: Self::default() };
        collector.request(request, settings)?;
        let mut effects = collector.effects;
        effects.accesses = without_repeats(effects.accesses);
        Ok(effects)
    }

    pub(crate) fn commands(&self) -> impl Iterator<Item = &Arc<ShellCommand>> {
        self.analyses.iter().flat_map(|analysis| &analysis.commands)
    }
}

/// Builds the [`CallEffects`] of one call.
struct Collector<'a> {
    context: &'a GateContext<'a>,
    effects: CallEffects,
}

impl Collector<'_> {
    fn request(&mut self, request: &Request, settings: &Settings) -> Result<(), GateError> {
        match request {
            Request::Files(files) if files.is_empty() => self.effects.malformed = Some("it names no file".to_owned()),
            Request::Files(files) if self.are_too_many(files.len()) => {}
            Request::Mcp { paths, .. } | Request::Other { paths } if self.are_too_many(paths.len()) => {}
            Request::Files(files) => return files.iter().try_for_each(|file| self.file(file)),
            Request::Shell { line, folder } => return self.shell(line, folder.as_deref(), settings),
            Request::Mcp { paths, .. } | Request::Other { paths } => {
                let context = self.context;
                self.effects.over_limit.clone_from(&context.call.call.mentions.incomplete);
                let found =
                    mentions::accesses(request, paths, context, |text| self.candidates(text, PathSyntax::Any, false));
                return found.into_iter().try_for_each(|(path, mode)| self.add(&path, mode));
            }
            Request::WebFetch(urls) => {
                let local = urls.iter().filter_map(|url| Url::parse(url).ok()).filter(|url| url.scheme() == "file");
                let mut paths = local.filter_map(|url| url.to_file_path().ok());
                return paths.try_for_each(|path| self.add(&path, AccessMode::plain(Direction::Read)));
            }
            Request::Malformed(cause) => self.effects.malformed = Some(cause.clone()),
            Request::ForeignShell { .. } | Request::Skill(_) | Request::Task(_) | Request::Bookkeeping => {}
        }
        Ok(())
    }

    /// The absolute paths that a tool's path argument may mean.
    fn candidates(&mut self, given: &str, syntax: PathSyntax, creates: bool) -> Vec<PathBuf> {
        if given.contains('\0') {
            self.effects.malformed = Some("a path holds a NUL character".to_owned());
            return Vec::new();
        }
        if self.is_too_long(given.len()) {
            return Vec::new();
        }
        let GateContext { call, places, disk, .. } = self.context;
        PathArguments { folder: &call.folder, home: places.home_variable(), disk: *disk }
            .candidates(given, syntax, creates)
    }

    fn are_too_many(&mut self, paths: usize) -> bool {
        if paths > MAX_PATHS {
            self.effects.over_limit = Some(format!("the limit is {MAX_PATHS} files in a call"));
        }
        paths > MAX_PATHS
    }

    fn is_too_long(&mut self, bytes: usize) -> bool {
        if bytes > MAX_PATH_BYTES {
            self.effects.over_limit = Some(format!("the limit is {MAX_PATH_BYTES} bytes in a path"));
        }
        bytes > MAX_PATH_BYTES
    }

    fn file(&mut self, FileRequest { tool, path, search }: &FileRequest) -> Result<(), GateError> {
        for path in self.candidates(path, self.context.call.call.path_syntax, *tool == FileTool::Write) {
            let tree = (*tool == FileTool::Grep).then(|| Arc::new(trees::searched(path.clone(), search)));
            let mut mode = AccessMode { tree, ..AccessMode::of_tool(*tool) };
            // `ls FILE` shows only that the file is there.
            mode.checks_path = *tool != FileTool::Ls || self.context.disk.kind(&path)? != Some(EntryKind::File);
            self.add(&path, mode)?;
        }
        Ok(())
    }

    fn shell(&mut self, line: &str, folder: Option<&str>, settings: &Settings) -> Result<(), GateError> {
        let GateContext { call, places, disk, .. } = *self.context;
        if line.contains('\0') {
            self.effects.malformed = Some("the command holds a NUL character".to_owned());
            return Ok(());
        }
        let folders = match folder {
            Some(folder) => self.candidates(folder, call.call.path_syntax, true),
            None => vec![call.folder.clone()],
        };
        for folder in &folders {
            let (shells, replaced_programs) = (call.session.shells, call.session.host.profile().replaced_programs);
            let mut analysis =
                shell::analyse(line, AnalysisContext { folder, places, settings, replaced_programs, disk, shells });
            risks::add_to_commands(&mut analysis, self.context);
            // The check for removals that lose work needs them again.
            let removes = analysis.accesses.iter().any(|access| access.usage == Usage::Remove);
            for access in if removes { analysis.accesses.clone() } else { std::mem::take(&mut analysis.accesses) } {
                let mut mode = self.mode_of(&access, &analysis);
                match access.target {
                    Target::Path(path) if access.cause == Cause::WorkingFolder && self.is_root(&path) => {}
                    Target::Path(path) if access.cause == Cause::Remote => {
                        self.add_remote(&path, folder, mode.direction)
                    }
                    Target::Path(path) => self.add(&path, mode)?,
                    Target::Tree(tree) => {
                        mode.tree = mode.checks_path.then(|| Arc::clone(&tree));
                        self.add(&tree.root, mode)?;
                    }
                    Target::Unknown(typed) => {
                        let help = "write the path itself, or assign it earlier in this line";
                        self.effects.accesses.push(FileAccess::unknown(typed, help, mode));
                    }
                }
            }
            self.effects.over_limit = analysis.over_limit.take().or(self.effects.over_limit.take());
            self.effects.analyses.push(analysis);
        }
        Ok(())
    }

    /// Whether `path` is the project root, where running a command needs no check.
    fn is_root(&self, path: &Path) -> bool {
        path.as_os_str() == self.context.call.session.project_root
            || self.context.resolve(path).is_ok_and(|it| *it == *self.context.root)
    }

    fn mode_of(&self, access: &Access, analysis: &Analysis) -> AccessMode {
        let direction = access.usage.direction();
        let command = access.command.and_then(|index| analysis.commands.get(index));
        let tool_rules = match &access.cause {
            _ if !direction.writes() => None,
            Cause::Guess | Cause::WorkingFolder | Cause::Loaded | Cause::Mentioned | Cause::Remote => None,
            Cause::Purpose => Some(PathRules::WriteVeto),
            Cause::WritingOption(spellings) if command.is_some_and(|it| self.allow_names_option(it, spellings)) => {
                Some(PathRules::WriteVeto)
            }
            Cause::WritingOption(_) | Cause::Redirect => Some(PathRules::Tool(FileTool::Write)),
        };
        AccessMode {
            checks_path: access.usage != Usage::Metadata,
            tool_rules,
            is_certain: !matches!(access.cause, Cause::Guess | Cause::WorkingFolder | Cause::Mentioned),
            is_loaded: access.cause == Cause::Loaded,
            is_mentioned: access.cause == Cause::Mentioned,
            checks_boundary: access.cause != Cause::Mentioned,
            removes: access.usage == Usage::Remove,
            ..AccessMode::plain(direction)
        }
    }

    /// Whether the rule that allows `command` spells out this option, as `sed -i *` does. The user has then allowed the
    /// write too, so `write` need not.
    fn allow_names_option(&self, command: &Arc<ShellCommand>, spellings: &[impl AsRef<str>]) -> bool {
        let check = self.context.check(&AccessIntent::Command(Arc::clone(command)));
        let rule = check.rule.filter(|_| check.decision == Decision::Allow && check.basis == Basis::Rule);
        rule.is_some_and(|rule| {
            rule.pattern.split(' ').any(|token| spellings.iter().any(|spelling| names_option(token, spelling.as_ref())))
        })
    }

    /// Records a file in a container or on another machine, if a restriction covers its name. It is checked as if that
    /// file system were a folder of the project, which a pattern that is tied to a local place does not reach.
    fn add_remote(&mut self, path: &Path, folder: &Path, direction: Direction) {
        let shown = normalise(path.strip_prefix(folder).unwrap_or(path));
        let stand_in = self.context.root.join("(remote)").join(shown.strip_prefix("/").unwrap_or(&shown));
        let access = FileAccess {
            target: PathTarget::InTree(PathSpellings::new(&stand_in, stand_in.clone())),
            shown: shown.to_string_lossy().into_owned(),
            note: Some("it is in a container or on another machine".to_owned()),
            advice: None,
            grant: None,
            mode: AccessMode { checks_boundary: false, ..AccessMode::plain(direction) },
        };
        if self.context.check(&access.intent(PathRules::EveryAccess)).rule.is_some_and(|rule| rule.is_restriction()) {
            self.effects.accesses.push(access);
        }
    }

    /// Resolves `path` and records the access.
    fn add(&mut self, path: &Path, mut mode: AccessMode) -> Result<(), GateError> {
        let context = self.context;
        if self.is_too_long(path.as_os_str().len()) {
            return Ok(());
        }
        let resolved = match mode.removes {
            _ if is_stream(path) => Ok(path.to_path_buf()),
            true => context.disk.resolve_parent(path),
            false => context.resolve(path),
        };
        let resolved = match resolved {
            Ok(resolved) if !leads_through_process(path) => resolved,
            Ok(_) | Err(FileSystemError::LinkLoop(_)) => {
                let access = FileAccess::unknown(context.show(path), "write the file's real path", mode);
                let note = Some("its links loop or lead through a process".to_owned());
                self.effects.accesses.push(FileAccess { note, ..access });
                return Ok(());
            }
            Err(error) => return Err(error.into()),
        };
        if is_stream(&resolved) && !mode.removes {
            // A stream is no file, so only a file tool's own rules apply.
            (mode.checks_path, mode.checks_boundary) = (false, false);
        }
        let is_folder = context.disk.kind(&resolved)? == Some(EntryKind::Folder);
        mode.tree = mode.tree.filter(|_| is_folder);
        // Without a grant, a yes covers only this call, and opens the file to nothing else.
        let is_for_call = mode.is_loaded || mode.is_mentioned;
        let breadth = FolderBreadth { home: context.home(), root: &context.root };
        let grant = (!is_for_call).then(|| breadth.grant_for(&resolved, is_folder, mode.direction));
        let spellings = PathSpellings::new(path, resolved);
        let leads_to = context.show(&spellings.resolved);
        let (shown, note) = match spellings.unresolved.as_ref().map(|name| context.show(name)) {
            Some(name) if name != leads_to => (name, Some(format!("it leads to {leads_to}"))),
            _ if mode.is_loaded => (leads_to, Some("the program loads it and does not print it".to_owned())),
            _ if mode.is_mentioned => (leads_to, Some("the code names this file".to_owned())),
            _ => (leads_to, None),
        };
        self.effects.accesses.push(FileAccess {
            target: PathTarget::Named(spellings),
            shown,
            note,
            advice: None,
            grant,
            mode,
        });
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

/// Whether `path` goes through a link such as `/proc/self/cwd`, whose target differs for the agent and for toolgate.
fn leads_through_process(path: &Path) -> bool {
    let text = path.to_string_lossy();
    let mut names = text.split('/').skip_while(|name| *name != "self" && *name != "thread-self");
    text.contains("/proc/") && names.any(|name| name == "cwd" || name == "fd")
}
