//! The files of a patch, in the format that Codex and OpenCode share.

use std::collections::HashSet;

use toolgate_domain::{FileRequest, FileTool, Request};

use super::tool_input::{MAX_TARGETS, Malformed, is_javascript_space, trim_as_javascript};

const MOVE: &str = "*** Move to:";
const HEADERS: [(&str, FileTool); 4] = [
    ("*** Add File:", FileTool::Write),
    ("*** Delete File:", FileTool::Write),
    ("*** Update File:", FileTool::Edit),
    (MOVE, FileTool::Write),
];

/// A write or an edit of every file that `patch` could touch.
///
/// The hosts' parsers are lenient, each in its own way. So a header counts wherever it stands, except as a context
/// line of an update, and a name with odd spaces round it is judged as each host would trim it.
pub(super) fn request(patch: &str) -> Result<Request, Malformed> {
    let mut seen = HashSet::new();
    let mut files = Vec::new();
    let mut is_in_update = false;
    for line in patch.lines() {
        if is_in_update && line.starts_with(' ') {
            continue;
        }
        let line =
            line.trim_start_matches(|character: char| character.is_whitespace() || is_javascript_space(character));
        let header = HEADERS.iter().find_map(|(header, tool)| Some((line.strip_prefix(header)?, *tool)));
        let Some((rest, tool)) = header else { continue };
        is_in_update = tool == FileTool::Edit || (is_in_update && line.starts_with(MOVE));
        let name = rest.strip_prefix(' ').unwrap_or(rest);
        for name in [trim_as_javascript(name), name.trim(), name.trim_end(), name] {
            if !name.is_empty() && seen.insert((tool, name)) {
                files.push(FileRequest::new(tool, name));
            }
        }
        if files.len() > MAX_TARGETS {
            return Err(format!("the patch is over the limit of {MAX_TARGETS} files"));
        }
    }
    if files.is_empty() { Err("the patch names no file".to_owned()) } else { Ok(Request::Files(files)) }
}

/// The folder and the rest of a shell line that starts `cd FOLDER &&`, where bash takes the folder just as it is written.
pub(super) fn after_cd(line: &str) -> Option<(&str, &str)> {
    let (folder, rest) = line.strip_prefix("cd ")?.split_once(" && ")?;
    let is_plain = |character: char| character.is_alphanumeric() || "/._-".contains(character);
    (!folder.is_empty() && !folder.starts_with('-') && folder.chars().all(is_plain)).then_some((folder, rest))
}

/// The patch of a shell line that does nothing but hand a quoted here-document to `apply_patch`.
pub(super) fn in_shell_line(line: &str) -> Option<&str> {
    let blank = [' ', '\t'];
    let (command, rest) = line.trim_end_matches('\n').split_once('\n')?;
    let quoted = command.strip_prefix("apply_patch")?.trim_matches(blank).strip_prefix("<<")?.trim_matches(blank);
    let tag = ['\'', '"'].into_iter().find_map(|quote| quoted.strip_prefix(quote)?.strip_suffix(quote))?;
    let (patch, last) = rest.rsplit_once('\n')?;
    let is_plain = !tag.is_empty() && tag.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    (is_plain && last == tag && patch.split('\n').all(|line| line != tag)).then_some(patch)
}
