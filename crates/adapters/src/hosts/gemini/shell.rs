//! Gemini CLI takes a leading `bash -c` off a line before running it, and not as bash would.

use crate::hosts::tool_input::{is_javascript_space, trim_as_javascript};

/// How many wrappers Gemini CLI takes off.
const MAX_WRAPPERS: usize = 5;

/// Whether Gemini CLI may run something other than what bash makes of `line`.
///
/// For `bash -c git push`, bash runs a bare `git` and Gemini CLI runs `git push`. It unwraps `BASH -C` and `cmd /c`
/// too, on every platform. Only a shell under its plain name, with a simply quoted script, comes to the same either way.
pub(super) fn is_rewritten(mut line: &str) -> bool {
    for _ in 0..MAX_WRAPPERS {
        let (program, rest) = first_word(line);
        let (flag, script) = first_word(rest);
        let name = program.rsplit(['/', '\\']).next().unwrap_or(program).trim_matches(['"', '\'']).to_lowercase();
        match name.trim_end_matches(".exe") {
            "cmd" | "powershell" | "pwsh" => return true,
            "sh" | "bash" | "zsh" if flag.eq_ignore_ascii_case("-c") => {
                let bare = ["/bin/", "/usr/bin/"].iter().find_map(|folder| program.strip_prefix(folder));
                let is_plain = bare.unwrap_or(program) == name && flag == "-c";
                match script.strip_prefix(['"', '\'']) {
                    Some(quoted) if is_plain && !has_odd_space(line) && !is_unquoted_otherwise(script) => line = quoted,
                    _ => return true,
                }
            }
            _ => return false,
        }
    }
    false
}

/// Gemini CLI takes such a space for the end of a word, and bash for a part of one.
fn has_odd_space(line: &str) -> bool {
    line.contains(|character| is_javascript_space(character) && !matches!(character, ' ' | '\t' | '\n'))
}

/// Gemini CLI's reader of double quotes drops the braces of `${…}`, keeps two escapes that bash removes, and gives up
/// on a word that is joined from pieces.
fn is_unquoted_otherwise(script: &str) -> bool {
    let Some(inside) = script.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) else { return false };
    let has_bare_quote = inside.replace(r"\\", "").replace(r#"\""#, "").contains('"');
    let is_one_word = || shlex::split(script).is_none_or(|words| words.len() == 1);
    (has_bare_quote || ["${", "\\\n", "\\`"].iter().any(|text| inside.contains(text))) && is_one_word()
}

fn first_word(text: &str) -> (&str, &str) {
    let text = trim_as_javascript(text);
    text.split_once(is_javascript_space).map_or((text, ""), |(word, rest)| (word, trim_as_javascript(rest)))
}
