//! Snapshots of what a server offers, from a connection or a file.

use std::collections::BTreeSet;
use std::path::Path;

use merak_analysis::diff::{Snapshot, Subject};
use merak_base::{Failure, FailureCode, Result};
use merak_client::catalog::{Catalog, ItemKind};
use merak_client::{ConnectManner, Handshake};
use merak_profiles::Profile;
use merak_wire::json::{JsonBuf, Object};
use merak_wire::{Json, Revision};
use serde_json::json;

use crate::Visit;
use crate::late_ending::is_ending;

pub(crate) const SKILLS: [&str; 2] = ["extensions", "io.modelcontextprotocol/skills"];

/// Compare two of these with [`merak_analysis::diff::diff`].
pub fn snapshot_of(catalog: &Catalog, handshake: Option<&Handshake>) -> Snapshot {
    let mut snapshot = Snapshot::default();
    if let Some(Handshake { revision, name, version, instructions, capabilities, .. }) = handshake {
        let server = json!({ "name": name, "version": version });
        let about = json!({ "serverInfo": server, "protocolVersion": revision, "instructions": instructions });
        let capabilities = Json::leading(capabilities).unwrap_or(Json::EMPTY_OBJECT);
        snapshot.describe(Object::of(JsonBuf::from(about).json()).with("capabilities", capabilities).build().json());
    }
    for item in catalog.items() {
        let subject = match item.summary.kind {
            ItemKind::Tool => Subject::Tool,
            ItemKind::Resource => Subject::Resource,
            ItemKind::Template => Subject::Template,
            ItemKind::Prompt => Subject::Prompt,
        };
        snapshot.add(subject, item.raw.json());
    }
    snapshot
}

impl Visit {
    /// Lists all that the server declares. Half a list would read as removals later, so it is an error.
    /// The server may be disconnected afterwards.
    pub async fn snapshot(&self) -> Result<Snapshot> {
        self.connection.load(ItemKind::ALL).await?;
        let status = self.connection.status();
        status.failure.map_or(Ok(()), Err)?;
        let catalog = self.connection.catalog();
        ItemKind::ALL.iter().find_map(|&kind| catalog.listing(kind).failure.clone()).map_or(Ok(()), Err)?;
        let mut snapshot = snapshot_of(&catalog, status.handshake.as_ref());
        if status.handshake.as_ref().is_some_and(|handshake| handshake.declares(&SKILLS)) {
            let listing = self.connection.skills().await?;
            listing.failure.map_or(Ok(()), Err)?;
            listing.skills.iter().for_each(|skill| snapshot.add(Subject::Skill, skill.raw.json()));
        }
        if let Some(handshake) = status.handshake.filter(|_| self.server.profile.protocol.is_none()) {
            let revisions = self.supported_revisions(handshake).await?;
            snapshot.describe(JsonBuf::from(json!({ "supportedVersions": revisions })).json());
        }
        // The file is meant to be committed, and a definition may quote a secret of the profile.
        let masked = self.connection.mask(&snapshot.to_text());
        Snapshot::parse(&masked).map_err(|why| Failure::usage(format!("The snapshot cannot be made: {why}")))
    }

    /// A server need not name the revisions that it takes in `initialize`, so each is tried as its clients would.
    async fn supported_revisions(&self, handshake: Handshake) -> Result<BTreeSet<String>> {
        let is_legacy = |name: &String| name.parse().is_ok_and(|revision: Revision| !revision.is_modern());
        let mut supported: BTreeSet<_> =
            handshake.supported_versions.into_iter().filter(|name| !is_legacy(name)).collect();
        supported.insert(handshake.revision);
        // Some servers take one client at a time. But a process that Merak has started for a URL would end with this one.
        if !(self.server.profile.url.is_some() && self.server.profile.has_command()) {
            self.connection.disconnect().await;
        }
        for &revision in Revision::ALL.iter().rev().filter(|revision| !revision.is_modern()) {
            if supported.contains(revision.as_str()) {
                continue;
            }
            let untold = |failure: Failure| {
                let message = format!("Whether the server takes revision {revision} could not be told. {failure}");
                Failure { message, ..failure }.detail(["With --protocol, the server is started only once.".to_owned()])
            };
            match self.revision_answered_to(revision).await {
                Ok(answered) => supported.extend(answered),
                Err(failure) if failure.is_inconclusive() => return Err(untold(failure)),
                Err(failure) if failure.code == FailureCode::TimedOut || is_ending(&failure) => {
                    // That is a refusal only from a server that can be started again at all.
                    self.connect_once_more().await.map_err(untold)?;
                    // It does not answer `initialize` in any revision.
                    if failure.code == FailureCode::TimedOut {
                        break;
                    }
                }
                Err(_) => {}
            }
        }
        Ok(supported)
    }

    async fn connect_once_more(&self) -> Result<()> {
        let other = self.connection.beside();
        let outcome = other.connect(self.server.profile.clone(), async { None }).await;
        other.disconnect().await;
        outcome
    }

    async fn revision_answered_to(&self, wanted: Revision) -> Result<Option<String>> {
        let client = json!({ "name": "merak", "version": env!("CARGO_PKG_VERSION") });
        let params = json!({ "protocolVersion": wanted, "capabilities": {}, "clientInfo": client });
        let manner = ConnectManner { initialize_params: Some(params.into()), ..ConnectManner::default() };
        let (other, profile) =
            (self.connection.beside(), Profile { protocol: Some(wanted), ..self.server.profile.clone() });
        let outcome = other.connect_as(profile, async { None }, manner).await;
        let answered = other.status().handshake.map(|handshake| handshake.revision);
        other.disconnect().await;
        outcome.map(|()| answered)
    }
}

pub fn read_snapshot(path: &Path) -> Result<Snapshot> {
    let bytes = std::fs::read(path).map_err(|error| Failure::storage(path, error))?;
    let text = String::from_utf8(bytes).map_err(|_| {
        Failure::storage(path, "it is not UTF-8")
            .fix("Write it with `merak snapshot --output FILE`, or save it as UTF-8.")
    })?;
    Snapshot::parse(&text).map_err(|why| Failure::storage(path, why))
}

const SIGNS_OF_A_SNAPSHOT: [&str; 4] = ["\"serverInfo\"", "\"protocolVersion\"", "\"capabilities\"", "\"inputSchema\""];

/// Replaces the file in one step.
pub fn write_snapshot(path: &Path, snapshot: &Snapshot) -> Result<()> {
    // Its start tells a snapshot even where it is damaged, or has been saved as UTF-16.
    let is_snapshot = |start: &str| SIGNS_OF_A_SNAPSHOT.iter().any(|key| start.replace('\0', "").contains(key));
    crate::output_file::refuse_other_kind(path, "a snapshot", is_snapshot)?;
    crate::output_file::replace_file(path, &(snapshot.to_text() + "\n"))
}
