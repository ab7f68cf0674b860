//! Works out the text changes that add, replace and remove members of one object or array.
//!
//! Commas and line breaks follow the members. Comments stay where they are, even beside a member that is removed.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

/// Where an object or an array and its parts lie in the text.
pub(super) struct Container {
    /// From its opening bracket to after its closing one.
    pub(super) range: Range<usize>,
    pub(super) is_object: bool,
    pub(super) members: Vec<Member>,
    /// The offset of every comma inside it, at any depth.
    pub(super) commas: Vec<usize>,
    /// Every comment inside it, at any depth.
    pub(super) comments: Vec<Range<usize>>,
}

pub(super) struct Member {
    /// Its key, or in an array its index.
    pub(super) name: String,
    /// With its key, and without its comma.
    pub(super) range: Range<usize>,
    pub(super) value: Range<usize>,
}

/// Changes to a container's members, which are named by their index before any change.
pub(super) struct Changes<V, M> {
    pub(super) removed: BTreeSet<usize>,
    /// New values.
    pub(super) replaced: BTreeMap<usize, V>,
    /// New members, by the member that they go before. An index equal to the number of members means the end.
    pub(super) inserted: BTreeMap<usize, Vec<M>>,
}

impl<V, M> Default for Changes<V, M> {
    fn default() -> Self {
        Self { removed: BTreeSet::new(), replaced: BTreeMap::new(), inserted: BTreeMap::new() }
    }
}

impl Container {
    /// `text` after `changes`. Each new member brings its own leading line break, and `closing_break` is the one that
    /// goes before the closing bracket.
    pub(super) fn apply(&self, text: &str, changes: &Changes<String, String>, closing_break: &str) -> String {
        let count = self.members.len();
        let has_trailing_comma = count.checked_sub(1).is_some_and(|last| self.comma_after(last).is_some());
        let mut remaining = count - changes.removed.len() + changes.inserted.values().map(Vec::len).sum::<usize>();
        let is_emptied = remaining == 0;
        let mut needs_comma = || {
            remaining -= 1;
            remaining > 0 || has_trailing_comma
        };
        let mut splices: Vec<(Range<usize>, String)> = Vec::new();
        // Text that is cut from here on must leave a line break behind, or a `//` comment would swallow what follows.
        let mut after_line_comment = None;
        for index in 0..=count {
            for member in changes.inserted.get(&index).into_iter().flatten() {
                let at = self.insertion_point(text, index);
                splices.push((at..at, format!("{member}{}", if needs_comma() { "," } else { "" })));
            }
            let Some(member) = self.members.get(index) else { break };
            let comma = self.comma_after(index);
            if changes.removed.contains(&index) {
                let mut cut = self.removal(text, index, &mut after_line_comment);
                if let Some(rest) =
                    text[cut.end..].strip_prefix(closing_break).filter(|_| is_emptied && index + 1 == count)
                    && (after_line_comment != Some(cut.end) || rest.starts_with(['\r', '\n']))
                {
                    cut.end += closing_break.len();
                }
                splices.extend(comma.filter(|at| !cut.contains(at)).map(|at| (at..at + 1, String::new())));
                splices.push((cut, String::new()));
                continue;
            }
            splices.extend(changes.replaced.get(&index).map(|value| (member.value.clone(), value.clone())));
            match (needs_comma(), comma) {
                (true, None) => splices.push((member.range.end..member.range.end, ",".to_owned())),
                (false, Some(at)) => splices.push((at..at + 1, String::new())),
                _ => {}
            }
        }
        if count == 0 && !is_emptied {
            let at = self.insertion_point(text, 0);
            splices.push((at..at, closing_break.to_owned()));
        }
        splices.sort_by_key(|(range, _)| (range.start, range.end));
        let (mut edited, mut copied) = (String::with_capacity(text.len()), 0);
        for (range, replacement) in splices {
            edited.extend([&text[copied..range.start.max(copied)], &replacement]);
            copied = copied.max(range.end);
        }
        edited + &text[copied..]
    }

    fn comma_after(&self, index: usize) -> Option<usize> {
        let end = self.members.get(index + 1).map_or(self.range.end, |next| next.range.start);
        let first = self.commas.partition_point(|&at| at < self.members[index].range.end);
        self.commas.get(first).copied().filter(|&at| at < end)
    }

    /// Where a new member goes so that it comes before the member `index`. A comment at the end of a line stays with
    /// that line, and a comment above a member stays above it.
    fn insertion_point(&self, text: &str, index: usize) -> usize {
        if index == self.members.len() {
            return self.start_of_space(text, self.range.end - 1);
        }
        let after = |previous| self.comma_after(previous).map_or(self.members[previous].range.end, |at| at + 1);
        let mut point = index.checked_sub(1).map_or(self.range.start + 1, after);
        while let Some(comment) = self.comment_on_line(text, point) {
            point = comment.end;
        }
        point
    }

    /// What to cut to remove a member: it, its comma, and the white space on one side.
    fn removal(&self, text: &str, index: usize, after_line_comment: &mut Option<usize>) -> Range<usize> {
        let Range { start, end } = self.members[index].range;
        let end = self.comma_after(index).filter(|&at| text[end..at].trim().is_empty()).map_or(end, |at| at + 1);
        if let Some(comment) = self.comment_on_line(text, end) {
            return start..comment.start;
        }
        let space = self.start_of_space(text, start);
        let follows_line_comment = *after_line_comment == Some(space)
            || self.comment_before(space).is_some_and(|it| it.end == space && text[it.clone()].starts_with("//"));
        if follows_line_comment && !text[end..].starts_with(['\r', '\n']) {
            return start..end;
        }
        *after_line_comment = follows_line_comment.then_some(end);
        space..end
    }

    /// The comment that follows `offset` on the same line, with only spaces between.
    fn comment_on_line(&self, text: &str, offset: usize) -> Option<&Range<usize>> {
        let next = self.comments.get(self.comments.partition_point(|comment| comment.start < offset))?;
        text[offset..next.start].chars().all(|it| matches!(it, ' ' | '\t')).then_some(next)
    }

    fn comment_before(&self, offset: usize) -> Option<&Range<usize>> {
        self.comments[..self.comments.partition_point(|comment| comment.end <= offset)].last()
    }

    /// Where the white space that ends at `end` starts. Spaces at the end of a comment belong to the comment.
    fn start_of_space(&self, text: &str, end: usize) -> usize {
        text[..end].trim_end().len().max(self.comment_before(end).map_or(0, |comment| comment.end))
    }
}
