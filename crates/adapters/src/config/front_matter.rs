//! Picks the `permission` out of an agent's Markdown file.
//!
//! The other fields belong to other programs, whose readers take much that is not YAML, so they are never parsed.
//! They are only searched for rules that were meant for us and would otherwise be lost.

use toolgate_domain::typography::{CURLY_QUOTES, has_no_width, is_false_space};
use toolgate_domain::{Decision, Diagnostic, surface};

use super::diagnostics::{Diagnostics, nearest, quoted, unknown};
use super::permission::KEY;

/// The `permission` fields of `markdown` as YAML, each line in its place. `None` if there is none.
pub(super) fn permission_yaml(markdown: &str, faults: &mut Diagnostics) -> Option<String> {
    let texts = markdown.lines().flat_map(|line| line.split('\r')).map(str::trim_end);
    let numbered = texts.zip(1..).map(|(text, number)| Line { text, number });
    let mut lines = numbered.skip_while(|line| line.text.is_empty()).peekable();
    // Text that was pasted from a chat often keeps its code fence.
    let fence = lines.next_if(|line| line.is_fence());
    let mut front = Vec::new();
    if let Some(opening) = lines.next_if(|line| line.text.trim_start() == "---") {
        let is_closing =
            |line: &Line<'_>| line.indent() <= opening.indent() && matches!(line.text.trim(), "---" | "...");
        front.extend(std::iter::from_fn(|| lines.next_if(|line| !is_closing(line))));
        if lines.next().is_none() && front.iter().any(|line| line.key() == KEY) {
            faults.note(
                Diagnostic::new("the front matter does not end", "add a line of --- after it").at(opening.number),
            );
        }
    }
    front.retain(|line| !line.text.is_empty() && !line.text.trim_start().starts_with('#'));

    let margin = front.first().map_or(0, Line::indent);
    let mut ours = Vec::new();
    for field in front.chunk_by(|_, next| next.indent() > margin || next.text.trim_start().starts_with(['-', '}', ']']))
    {
        // Front matter that is one object in braces cannot be taken apart by lines.
        if field[0].key() == KEY || (field[0].number == front[0].number && field[0].text.trim_start().starts_with('{'))
        {
            ours.extend_from_slice(field);
        } else if let Some(fault) = misplaced_rules(field, !ours.is_empty()) {
            faults.note(fault);
        }
    }
    if ours.is_empty() {
        rules_in_the_body(lines).into_iter().for_each(|fault| faults.note(fault));
        return None;
    }
    if let Some(fence) = fence {
        faults.note(
            Diagnostic::new("the front matter is inside a code fence", "remove the fence's lines").at(fence.number),
        );
    }
    Some(in_place(&ours))
}

#[derive(Clone, Copy)]
struct Line<'t> {
    text: &'t str,
    number: u32,
}

impl<'t> Line<'t> {
    fn indent(&self) -> usize {
        self.indentation().count()
    }

    /// Pasted text is often indented with other spaces than YAML's.
    fn indentation(&self) -> impl Iterator<Item = char> {
        let blanks = self.text[..self.text.len() - self.content().len()].chars().filter(|it| !has_no_width(*it));
        blanks.map(|blank| if blank == '\t' { blank } else { ' ' })
    }

    fn content(&self) -> &'t str {
        self.text.trim_start_matches(|it: char| it.is_whitespace() || is_false_space(it))
    }

    fn key(&self) -> &'t str {
        self.content().split([':', '=']).next().unwrap_or_default().trim().trim_matches(['"', '\''])
    }

    /// What follows the key, without a comment.
    fn value(&self) -> &'t str {
        let value = self.text.split_once(':').map_or("", |(_, value)| value);
        value.split_once(" #").map_or(value, |(value, _)| value).trim()
    }

    /// Whether some value on the line is exactly the name of an action.
    fn holds_an_action(&self) -> bool {
        let mut values = self.text.split([':', '=']).skip(1).filter_map(|rest| rest.split([',', '}', '#']).next());
        values.any(|value| Decision::named(unquoted(value.trim())).is_some())
    }

    fn is_fence(&self) -> bool {
        self.text.starts_with("```") || self.text.starts_with("~~~")
    }

    fn looks_like_ours(&self) -> bool {
        nearest(self.key(), &[KEY]).is_some()
    }
}

fn unquoted(text: &str) -> &str {
    text.trim_matches(|it| it == '"' || it == '\'' || CURLY_QUOTES.contains(&it))
}

/// Rules in a field that is not `permission`.
fn misplaced_rules(field: &[Line<'_>], follows_ours: bool) -> Option<Diagnostic> {
    let (head, is_prose) = (field[0], field[0].value().starts_with(['|', '>']));
    if is_prose || !field.iter().any(Line::holds_an_action) {
        return None;
    }
    let name = unquoted(head.key()).to_lowercase();
    // Any name may be a tool's, but other programs' fields do say `ask` and `allow`.
    let denies = unquoted(head.value()).eq_ignore_ascii_case(Decision::Deny.name());
    if head.looks_like_ours() {
        Some(unknown("key", head.key(), &[KEY]).at(head.number))
    } else if name == surface::FALLBACK || surface::ALL.contains(&&*name) || (follows_ours && denies) {
        Some(
            Diagnostic::new(format!("{} is outside `permission`", quoted(&name)), "indent it under that")
                .at(head.number),
        )
    } else {
        let inner = field.iter().find(|line| line.key() == KEY)?;
        Some(
            Diagnostic::new(format!("`permission` is inside {}", quoted(head.key())), "remove its indent")
                .at(inner.number),
        )
    }
}

/// A `permission` that lies outside the front matter. One in a code block is an example.
fn rules_in_the_body<'t>(lines: impl Iterator<Item = Line<'t>>) -> Option<Diagnostic> {
    let (mut is_code, mut head) = (false, None);
    for line in lines.filter(|line| !line.text.is_empty() && !line.text.starts_with('#')) {
        is_code ^= line.is_fence();
        if line.indent() == 0 {
            head = (!is_code && line.key() == KEY).then_some(line.number);
        }
        if let Some(number) = head.filter(|_| line.holds_an_action()) {
            let help = "put it between two lines of --- at the very top of the file";
            return Some(Diagnostic::new("`permission` is outside the front matter", help).at(number));
        }
    }
    None
}

fn in_place(lines: &[Line<'_>]) -> String {
    // YAML forbids indenting with tabs, but where no line uses spaces their meaning is plain.
    let tabs_only = !lines.iter().any(|line| line.indentation().any(|blank| blank == ' '));
    let (mut yaml, mut number) = (String::new(), 1);
    for line in lines {
        yaml.extend((number..line.number).map(|_| '\n'));
        number = line.number;
        yaml.extend(line.indentation().map(|blank| if tabs_only { ' ' } else { blank }));
        yaml.push_str(line.content());
    }
    yaml + "\n"
}
