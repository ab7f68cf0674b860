//! What `toolgate grants` shows.

use std::io::{self, Write};

use serde_json::json;
use toolgate_domain::{ApprovalScope, Places, StoreError};

use super::{ApprovalRecord, DamagedFile, Listing, StoredApproval};
use crate::terminal::{excerpt, visible};

/// How much of a long command a list shows. JSON has all that is stored.
const WIDTH: usize = 200;

/// The approvals of one project, or of all.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Grants {
    /// Those to show, project by project.
    pub shown: Vec<StoredApproval>,
    /// The number of approvals in other projects.
    pub elsewhere: usize,
    /// The files that cannot be read, whichever project's they were.
    pub damaged: Vec<DamagedFile>,
}

impl Grants {
    /// The part of `listing` that holds in `project`, or else all of it.
    pub fn new(listing: Listing, project: Option<&ApprovalScope>) -> Self {
        let keys = project.map(ApprovalScope::keys);
        let is_shown = |it: &StoredApproval| {
            keys.as_ref().is_none_or(|keys| {
                it.is_for_every_project() || keys.iter().any(|key| it.project == *key.to_string_lossy())
            })
        };
        let (mut shown, others): (Vec<_>, Vec<_>) = listing.approvals.into_iter().partition(is_shown);
        shown.sort_by(|a, b| (&a.project, a.is_once, &a.session).cmp(&(&b.project, b.is_once, &b.session)));
        Self { shown, elsewhere: others.len(), damaged: listing.damaged }
    }

    /// Only those with these ids, each of which must be known.
    pub fn with_ids(mut self, ids: &[String]) -> Result<Self, StoreError> {
        if let Some(unknown) = ids.iter().find(|id| self.shown.iter().all(|it| it.id != **id)) {
            return Err(StoreError::UnknownId(unknown.clone()));
        }
        self.shown.retain(|it| ids.contains(&it.id));
        Ok(self)
    }

    /// Says that they have been revoked.
    pub fn write_revoked(&self, output: &mut impl Write) -> io::Result<()> {
        if self.shown.is_empty() {
            writeln!(output, "There was nothing to revoke.")?;
        }
        for StoredApproval { id, approval, .. } in &self.shown {
            writeln!(output, "Revoked {id}  {}", excerpt(&approval.to_string(), WIDTH))?;
        }
        self.write_damage(output)
    }

    fn write_damage(&self, output: &mut impl Write) -> io::Result<()> {
        self.damaged.iter().try_for_each(|damaged| writeln!(output, "{}", visible(&damaged.to_string())))
    }

    /// Lists them for a person.
    pub fn write(&self, places: &Places, output: &mut impl Write) -> io::Result<()> {
        for group in
            self.shown.chunk_by(|a, b| a.project == b.project && a.session == b.session && a.is_once == b.is_once)
        {
            let project = places.abbreviate(&group[0].project);
            match &group[0].session {
                None if group[0].is_for_every_project() => writeln!(output, "Always, in every project:")?,
                None if group[0].is_once => writeln!(output, "Once in {}:", visible(&project))?,
                None => writeln!(output, "Always in {}:", visible(&project))?,
                Some((host, id)) => {
                    writeln!(output, "For {} session {} in {}:", host.name(), excerpt(id, 60), visible(&project))?;
                }
            }
            for StoredApproval { id, approval, .. } in group {
                writeln!(output, "  {id}  {}", excerpt(&approval.to_string(), WIDTH))?;
            }
        }
        match (self.shown.is_empty(), self.elsewhere) {
            (true, 0) => writeln!(output, "No approvals are stored.")?,
            (true, _) => writeln!(output, "No approvals are stored for this project.")?,
            (false, _) => writeln!(output, "Revoke one with `toolgate grants --revoke ID`.")?,
        }
        if self.elsewhere > 0 {
            writeln!(output, "Other projects have {}; `toolgate grants --all` lists them.", self.elsewhere)?;
        }
        self.write_damage(output)
    }

    /// Lists them as one line of JSON.
    pub fn write_json(&self, output: &mut impl Write) -> io::Result<()> {
        let approval = |it: &StoredApproval| {
            json!({
                "id": it.id,
                "project": it.project,
                "session": it.session.as_ref().map(|(host, id)| json!({ "host": host.name(), "id": id })),
                "once": it.is_once,
                "text": it.approval.to_string(),
                "approval": ApprovalRecord::from(&it.approval),
            })
        };
        let damaged = |it: &DamagedFile| json!({ "file": it.path.to_string_lossy(), "cause": it.cause });
        let approvals: Vec<_> = self.shown.iter().map(approval).collect();
        let damaged: Vec<_> = self.damaged.iter().map(damaged).collect();
        crate::terminal::write_json(output, &json!({ "approvals": approvals, "damaged": damaged }))
    }
}
