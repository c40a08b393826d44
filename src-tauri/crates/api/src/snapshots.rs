//! Snapshots of what a server offers, from a connection or a file.

use std::io::Write;
use std::path::Path;

use merak_analysis::diff::{Snapshot, Subject};
use merak_engine::catalog::{Catalog, ItemKind};
use merak_engine::{Failure, Handshake, Result};
use merak_wire::Json;
use merak_wire::json::{JsonBuf, Object};
use serde_json::json;

use crate::Visit;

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
    pub async fn snapshot(&self) -> Result<Snapshot> {
        self.connection.load(ItemKind::ALL).await?;
        let status = self.connection.status();
        status.failure.map_or(Ok(()), Err)?;
        let catalog = self.connection.catalog();
        ItemKind::ALL.iter().find_map(|&kind| catalog.listing(kind).failure.clone()).map_or(Ok(()), Err)?;
        let mut snapshot = snapshot_of(&catalog, status.handshake.as_ref());
        if status.handshake.is_some_and(|handshake| handshake.declares(&SKILLS)) {
            let listing = self.connection.skills().await?;
            listing.failure.map_or(Ok(()), Err)?;
            listing.skills.iter().for_each(|skill| snapshot.add(Subject::Skill, skill.raw.json()));
        }
        // The file is meant to be committed, and a definition may quote a secret of the profile.
        let masked = self.connection.mask(&snapshot.to_text());
        Snapshot::parse(&masked).map_err(|why| Failure::usage(format!("The snapshot cannot be made: {why}")))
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

/// Replaces the file in one step.
pub fn write_snapshot(path: &Path, snapshot: &Snapshot) -> Result<()> {
    let write = || {
        let path = std::fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        let open = |path: &Path| std::fs::File::create_new(path);
        let mut file = tempfile::Builder::new().make_in(path.parent().unwrap_or(&path), open)?;
        writeln!(file, "{}", snapshot.to_text())?;
        file.persist(&path).map(drop).map_err(|failed| failed.error)
    };
    write().map_err(|error| Failure::storage(path, error))
}
