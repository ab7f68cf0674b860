//! The sandbox's tickets, one file each. No sandboxed command can write the state folder, so none can forge one.

use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use toolgate_domain::text::{hex, sha256};
use toolgate_domain::{Confinement, Places, Right, StoreError, Ticket, Tickets};

use super::expiring::ExpiringFiles;
use super::stored_path;
use crate::hosts;

/// Keeps tickets in toolgate's state folder.
#[derive(Debug, Clone)]
pub struct TicketFiles {
    places: Arc<Places>,
}

#[derive(Serialize, Deserialize)]
struct Record {
    sha256: String,
    line: Option<String>,
    #[serde(with = "stored_path")]
    project: PathBuf,
    agent: Option<String>,
    host: String,
    confinement: ConfinementRecord,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
enum ConfinementRecord {
    /// With these rights, as the words of a request.
    Inside(Vec<String>),
    /// Without these folders on `PATH`.
    Outside(Vec<PathBuf>),
}

impl TicketFiles {
    /// Touches the disk only when it is used.
    pub fn new(places: Arc<Places>) -> Self {
        Self { places }
    }

    pub(super) fn files(&self) -> ExpiringFiles {
        ExpiringFiles { folder: self.places.state.join("tickets"), life: Ticket::LIFE }
    }
}

/// The name is a hash, so that listing the folder reveals no id, and no id is taken for a path.
fn file_name(id: &str) -> String {
    format!("{:.32}.json", sha256(id.as_bytes()))
}

impl Tickets for TicketFiles {
    fn issue(&self, ticket: &Ticket) -> Result<String, StoreError> {
        let files = self.files();
        let mut random = [0; 16];
        getrandom::fill(&mut random).map_err(|error| StoreError::io("get random bytes for", &files.folder, error))?;
        let Ticket { digest, line, project_root, agent, host, confinement } = ticket.clone();
        let confinement = match confinement {
            Confinement::Inside { rights } => ConfinementRecord::Inside(rights.iter().map(Right::to_word).collect()),
            Confinement::Outside { unsafe_folders } => ConfinementRecord::Outside(unsafe_folders),
            // Such a call gets no ticket. If it ever did, it must not run unconfined by it.
            Confinement::Unavailable(_) => ConfinementRecord::Inside(Vec::new()),
        };
        let (id, host) = (hex(&random), host.name().to_owned());
        files.sweep();
        files
            .write(&file_name(&id), Record { sha256: digest, line, project: project_root, agent, host, confinement })?;
        Ok(id)
    }

    fn find(&self, id: &str) -> Result<Option<Ticket>, StoreError> {
        let restore = |Record { sha256, line, project, agent, host, confinement }| {
            let confinement = match confinement {
                ConfinementRecord::Inside(words) => {
                    Confinement::Inside { rights: words.iter().filter_map(|word| Right::from_word(word)).collect() }
                }
                ConfinementRecord::Outside(unsafe_folders) => Confinement::Outside { unsafe_folders },
            };
            Ticket { digest: sha256, line, project_root: project, agent, host: hosts::named(&host), confinement }
        };
        Ok(self.files().read(file_name(id))?.map(restore))
    }

    fn remove(&self, id: &str) -> Result<bool, StoreError> {
        self.files().remove(&file_name(id))
    }
}
